"""How a run was made, for its data statement and for ``rolecast info``. Paths are reduced to file names."""

from pathlib import Path

from rolecast.inventory import Inventory
from rolecast.labellers.card import BUNDLED_DIRECTORY, TrainingData, read_card_file
from rolecast.runs.directory import TRANSLATION_FILE, RunDirectory
from rolecast.utils.hashing import compute_digest


def describe_settings(run: RunDirectory) -> dict[str, str]:
    """Return the settings that determined the corpus of ``run``, by heading."""
    config = run.manifest.config
    captions = config.format_captions()
    captions.pop("Labeller", None)  # Advice on using the run's labeller, which says nothing about the corpus.
    if config.source_model:
        captions["Source labels"] = f"model-labelled, by {_remove_directories(config.source_model)}"
    if config.using:
        captions["Models"] = f"those of the run {_remove_directories(config.using)}"
    settings = {heading: _remove_directories(text) for heading, text in captions.items()}
    if translator := _find_translator(run):
        settings = {"Target text": f"machine-translated, by {_remove_directories(translator)}"} | settings
    return {"Source language": run.manifest.source.language or "not recorded"} | settings


def describe_inventory(inventory: Inventory) -> str:
    """Return the version and size of ``inventory``, and a digest, which identifies files that state no version."""
    version = f"version {inventory.version}" if inventory.version else "files that state no version"
    return f"{version}, {len(inventory.senses):,} senses, digest {compute_digest(list(inventory.senses.values()))}"


def get_source_training_data(run: RunDirectory) -> tuple[TrainingData, ...]:
    """Return the training data of the labeller that labelled the source of ``run``, if that is a bundled one."""
    model = run.manifest.config.source_model or ""
    card = read_card_file(BUNDLED_DIRECTORY / f"{model}.labeller") if model.isalnum() else None
    return card.training_data if card else ()


def _find_translator(run: RunDirectory) -> str | None:
    """A run of version 0.1.0 records no model, but its target is its own translation file."""
    target_names = [Path(file.path).name for file in run.manifest.inputs if file.role == "target"]
    has_own_translation = target_names == [TRANSLATION_FILE] and (run.path / TRANSLATION_FILE).exists()
    return run.manifest.config.translation_model or ("a model that was not recorded" if has_own_translation else None)


def _remove_directories(text: str) -> str:
    """A full path can disclose information about the user. A hub id, ``OWNER/NAME``, stays whole."""
    path = Path(text)
    return path.name if path.is_absolute() or len(path.parts) > 2 or text.startswith((".", "~")) else text
