"""Resolving a labeller's name or path, and loading it."""

import re
from functools import lru_cache
from os import PathLike
from pathlib import Path
from threading import Lock

from msgspec import structs

from rolecast.errors import InputError
from rolecast.labellers.card import CARD_SUFFIX, ModelCard, read_card_file
from rolecast.labellers.features import FeatureLabeller
from rolecast.labellers.labeller import Labeller
from rolecast.labellers.storage import PATH_REMEDY, read_labeller_file, read_labeller_info
from rolecast.model.options import Device
from rolecast.utils.model_files import load_cached
from rolecast.utils.model_hub import download_model

BUNDLED_LABELLERS = {"en": Path(__file__).with_name("bundled") / "en.labeller"}
_PREPARATION_LOCK = Lock()
RETRAINED_LABELLER_FILE = "retrained-labeller"
"""In a run's ``models/``, it takes precedence over the labeller of the transfer."""
_HUB_ID = re.compile(r"[A-Za-z0-9][\w-]*/[A-Za-z0-9][\w.-]*", re.ASCII)


def find_labeller(model: str | PathLike[str]) -> Path:
    """Return the labeller file for ``model``: a bundled labeller's name, a file, a run directory, or a hub id.

    ``en`` is a name, and ``./en`` is a path. A labeller on the Hugging Face hub is downloaded on first use.
    """
    if isinstance(model, str) and model in BUNDLED_LABELLERS:
        return BUNDLED_LABELLERS[model]
    path = (
        download_model(str(model), ["labeller", "*.labeller", f"*{CARD_SUFFIX}"]) if is_hub_id(model) else Path(model)
    )
    named_files = list(path.glob("*.labeller"))
    run_files = path / "models" / RETRAINED_LABELLER_FILE, path / "models" / "labeller"
    for candidate in (path, *run_files, path / "labeller", *named_files[: len(named_files) == 1]):
        if candidate.is_file():
            # In the hub's cache a file is a link to a blob, beside which there is no card.
            return candidate.parent.resolve() / candidate.name
    if named_files:
        raise InputError(path, None, "this directory contains several labellers", "Pass the file of one.")
    if path.is_dir():
        remedy = (
            "A run needs enough training data for one. Unless its method is best, it trains it on first use: "
            "run `rolecast label --model RUN` once."
        )
        raise InputError(path, None, "this directory contains no labeller", remedy)
    raise InputError(path, None, "no such labeller", PATH_REMEDY)


def is_hub_id(model: str | PathLike[str]) -> bool:
    """Return whether ``model`` is a string ``OWNER/NAME`` that cannot be meant as a path: no ``OWNER`` exists here."""
    if not isinstance(model, str) or not _HUB_ID.fullmatch(model) or model.endswith(".labeller"):
        return False
    return not Path(model).parent.exists()


def read_model_card(path: Path) -> ModelCard:
    """Return the card of the labeller file ``path``. A field of a card file beside it overrides the stored one."""
    card, card_file = read_labeller_info(path).card or ModelCard(), read_card_file(path) or ModelCard()
    return structs.replace(card, **{name: value for name, value in structs.asdict(card_file).items() if value})


def load_labeller(model: str | PathLike[str]) -> Labeller:
    """Return the labeller for ``model``, which is as for ``find_labeller``.

    The result is cached in this process until its file changes.
    """
    return load_cached(_read_labeller, find_labeller(model))


def load_prepared_labeller(
    path: Path, language: str | None, device: Device = "auto", thread_count: int = 1
) -> Labeller:
    """Return the labeller in ``path`` for ``language`` or its own, ready for ``thread_count`` threads on ``device``."""
    with _PREPARATION_LOCK:  # Threads that start together would each load an encoder.
        return _prepare_labeller(load_labeller(path), language, device, thread_count)


@lru_cache(4)
def _prepare_labeller(labeller: Labeller, language: str | None, device: Device, thread_count: int) -> Labeller:
    return labeller.for_language(language or labeller.info.language).prepare_inference(device, thread_count)


def _read_labeller(path: Path) -> Labeller:
    info, arrays = read_labeller_file(path)
    if info.encoder is None:
        return FeatureLabeller.from_arrays(info, arrays)
    from rolecast.labellers.neural.labeller import NeuralLabeller

    return NeuralLabeller.from_arrays(info, arrays)
