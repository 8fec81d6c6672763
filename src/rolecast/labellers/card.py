"""A labeller's model card: what it was trained on, under which licences, and how accurate it was measured to be.

Field names are stored, in a labeller's header or in a JSON file beside it.
"""

from pathlib import Path

import msgspec

from rolecast.errors import InputError
from rolecast.model import Record

CARD_SUFFIX = ".card.json"
BUNDLED_DIRECTORY = Path(__file__).with_name("bundled")


class TrainingData(Record, frozen=True):
    """A corpus or another resource that a labeller was trained on."""

    name: str
    language: str | None = None
    sentence_count: int | None = None
    labels: str | None = None
    """Who or what made the labels, such as ``model-labelled`` or the name of a project."""
    licence: str | None = None
    """None if it is not recorded."""
    url: str | None = None


class Measurement(Record, frozen=True):
    """A score on one evaluation set."""

    dataset: str
    metric: str
    value: float
    """In percent."""
    language: str | None = None
    method: str | None = None
    """How it was measured, and any caveat."""


class ModelCard(Record, frozen=True):
    """What a labeller's header does not already say about it. Every field is optional."""

    description: str | None = None
    languages: str | None = None
    """The language coverage of a multilingual labeller."""
    licence: str | None = None
    base_model: str | None = None
    """The pretrained model that it was initialized from, with that model's licence."""
    training_data: tuple[TrainingData, ...] = ()
    accuracy: tuple[Measurement, ...] = ()
    limits: tuple[str, ...] = ()
    rolecast_version: str | None = None


def format_training_data(data: TrainingData) -> str:
    """Return ``data`` as one line of text."""
    size = data.sentence_count is not None and f"{data.sentence_count:,} sentences"
    licence = data.licence or "licence not recorded"
    return "; ".join(filter(None, (data.name, data.language, size or None, data.labels, licence, data.url)))


def read_card_file(labeller_path: Path) -> ModelCard | None:
    """Return the card in the file beside ``labeller_path`` (``en.card.json`` for ``en.labeller``), or None."""
    path = labeller_path.with_name(labeller_path.name.removesuffix(".labeller") + CARD_SUFFIX)
    if not path.is_file():
        return None
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=ModelCard)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(path, None, f"this is not a model card ({error})", "Correct it, or delete it.") from error
