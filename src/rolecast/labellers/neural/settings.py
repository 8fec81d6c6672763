"""The user's options for training a neural labeller."""

from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from rolecast.encoders import DEFAULT_ENCODER
from rolecast.errors import InputError, RolecastError, build_missing_extra_error, check_choice
from rolecast.labellers.storage import read_labeller_info
from rolecast.model.options import Device

_REFERENCE_SENTENCE_COUNT = 12_000
_REFERENCE_EPOCHS = 4
_MAX_EPOCHS, _MAX_ADAPTATION_EPOCHS = 40, 8


class NeuralSettings(NamedTuple):
    encoder: str | None = None
    """A Hugging Face model name or a directory. The default is that of ``start_from``, or else LaBSE."""
    epochs: int | None = None
    """The maximum number of epochs. The default decreases with corpus size."""
    start_from: Path | None = None
    """The file of a neural labeller that provides the initial weights."""
    checkpoint: Path | None = None
    """The file from which an interrupted training resumes. The caller deletes it after saving the labeller."""
    device: Device = "auto"
    max_batch_subwords: int = 448
    learning_rate_scale: float | None = None
    """The default is 1, or less with ``start_from``, so that a small corpus does not undo the earlier training."""

    def get_epoch_count(self, sentence_count: int) -> int:
        """Return ``epochs``, or the default for a corpus of ``sentence_count`` sentences."""
        scale = float((_REFERENCE_SENTENCE_COUNT / sentence_count) ** 0.6)
        max_epochs = _MAX_ADAPTATION_EPOCHS if self.start_from else _MAX_EPOCHS
        return self.epochs or min(max(round(_REFERENCE_EPOCHS * scale), 2), max_epochs)

    def get_learning_rate_scale(self) -> float:
        """Return ``learning_rate_scale``, or its default."""
        return self.learning_rate_scale or (0.5 if self.start_from else 1.0)


def check_neural_settings(settings: NeuralSettings) -> str:
    """Return the encoder that ``settings`` selects. Raises ``RolecastError`` if training cannot run with them."""
    check_choice("--device", settings.device, Device)
    if not all(map(find_spec, ("torch", "transformers"))):
        raise build_missing_extra_error("Training a neural labeller", "neural")
    if settings.epochs is not None and settings.epochs < 1:
        raise RolecastError(f"--epochs is {settings.epochs}, but must be at least 1.")
    if settings.start_from is None:
        return _resolve_encoder_name(settings.encoder or DEFAULT_ENCODER)
    base_encoder = read_labeller_info(settings.start_from).encoder
    if base_encoder is None:
        remedy = "Pass a labeller trained with --neural as --start-from."
        raise InputError(settings.start_from, None, "this labeller is not neural", remedy)
    if settings.encoder and _resolve_encoder_name(settings.encoder) != base_encoder:
        cause = f"this labeller's encoder is {base_encoder}, not {settings.encoder}"
        raise InputError(settings.start_from, None, cause, "Omit the encoder: --start-from determines it.")
    return base_encoder


def _resolve_encoder_name(encoder: str) -> str:
    """Return a name that does not depend on the working directory."""
    return str(Path(encoder).resolve()) if Path(encoder).is_dir() else encoder
