"""Validates the neural labeller's options, which ``train`` and ``transfer`` share."""

import os
from pathlib import Path

from rolecast.errors import RolecastError
from rolecast.labellers import NeuralSettings, check_neural_settings, find_labeller
from rolecast.model.options import Device
from rolecast.utils.files import PathLike


def build_neural_settings(
    neural: bool,
    encoder: PathLike | None,
    epochs: int | None,
    start_from: PathLike | None,
    device: Device,
    *,
    encoder_option: str,
    checkpoint: Path | None = None,
) -> NeuralSettings | None:
    """Return the validated training settings, or ``None`` if the labeller is not to be neural.

    Args:
        neural: Whether a neural labeller was requested. ``start_from`` implies it.
        encoder: The Hugging Face name or the directory of the encoder to fine-tune.
        epochs: The maximum number of epochs.
        start_from: A neural labeller, or a run that has one, whose weights initialize training.
        device: Where to train.
        encoder_option: The calling command's option for ``encoder``, for error messages.
        checkpoint: The file in which training saves its state, and from which it resumes.
    """
    if not neural and start_from is None:
        if (encoder, epochs) != (None, None):
            raise RolecastError(f"{encoder_option} and --epochs need a neural labeller. Add --neural.")
        return None
    initial_model = None if start_from is None else find_labeller(start_from)
    settings = NeuralSettings(os.fspath(encoder) if encoder else None, epochs, initial_model, checkpoint, device)
    check_neural_settings(settings)
    return settings
