"""What ``retrain`` adds to a run's ``models/``: the retrained labeller, and the versions of the run's labels."""

from pathlib import Path

import msgspec

from rolecast.errors import InputError
from rolecast.labellers.loading import RETRAINED_LABELLER_FILE
from rolecast.runs.directory import PAIRS_DIRECTORY, RunDirectory
from rolecast.runs.models import ModelName, ModelPaths
from rolecast.utils.files import write_bytes
from rolecast.utils.progress import log

FORMAT_VERSION = 1
_HISTORY_FILE = "retraining.json"

ShardNames = tuple[str, ...]


class _History(msgspec.Struct, frozen=True):
    format_version: int
    run_key: str
    versions: list[ShardNames]


def get_retrained_labeller_path(run: RunDirectory) -> Path:
    """Return the path of the retrained labeller of ``run``, which may not exist."""
    return run.models_path / RETRAINED_LABELLER_FILE


def get_shard_paths(run: RunDirectory, version: ShardNames) -> list[Path]:
    """Return the absolute paths of the shards of ``version``, one of the label versions of ``run``."""
    return [run.path.absolute() / PAIRS_DIRECTORY / name for name in version]


def read_label_versions(run: RunDirectory) -> list[ShardNames]:
    """Return the stored versions of the pairs of ``run``, the transfer's first. One of them is the current version."""
    path = run.models_path / _HISTORY_FILE
    if not path.exists():
        return [run.manifest.shards]
    try:
        history = msgspec.json.decode(path.read_bytes(), type=_History)
    except msgspec.DecodeError as error:
        raise InputError(path, None, f"this file is malformed ({error})", "Restore it from a backup.") from error
    if history.format_version > FORMAT_VERSION:
        cause = f"it has format version {history.format_version}, but the latest supported is {FORMAT_VERSION}"
        raise InputError(path, None, cause, "Upgrade Rolecast.")
    is_current = history.run_key == run.manifest.key and run.manifest.shards in history.versions
    return history.versions if is_current else [run.manifest.shards]


def write_label_versions(run: RunDirectory, versions: list[ShardNames]) -> None:
    """Record ``versions`` as the result of ``read_label_versions`` for ``run``."""
    run.models_path.mkdir(exist_ok=True)
    with write_bytes(run.models_path / _HISTORY_FILE) as stream:
        stream.write(msgspec.json.encode(_History(FORMAT_VERSION, run.manifest.key, versions)))


def find_retrained_models(run: RunDirectory) -> ModelPaths:
    """Return the models of ``run`` that replace those of the transfer."""
    path = get_retrained_labeller_path(run)
    return {ModelName.LABELLER: path.resolve()} if path.exists() else {}


def discard_retraining(run: RunDirectory) -> None:
    """Delete what ``retrain`` added to the models of ``run``, which a transfer is replacing."""
    if (path := get_retrained_labeller_path(run)).exists():
        log.warning(
            "This transfer replaces the retrained labels. Run `rolecast retrain` again: the decisions are kept."
        )
        path.unlink()
    (run.models_path / _HISTORY_FILE).unlink(missing_ok=True)
