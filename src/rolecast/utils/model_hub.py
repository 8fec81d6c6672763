"""Downloads of pretrained models, and the cache of their converted forms."""

import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from tempfile import TemporaryDirectory

from rolecast.errors import RolecastError
from rolecast.utils.files import get_cache_directory
from rolecast.utils.progress import log

_PINNED_REVISIONS = {"sentence-transformers/LaBSE": "836121a0533e5664b21c7aacc5d22951f2b8b25b"}
"""The pretrained labellers' adapters fit these weights and no others."""


def get_model_fingerprint(name: str) -> str:
    """Return an identifier, valid as a file name, for the model ``name`` (a hub id or a directory).

    A directory's fingerprint changes with its files, so a retrained model is converted again. Translation memories
    store digests of the result, so the formula must not change.
    """
    directory = Path(name)
    identity = name
    if directory.is_dir():
        files = sorted((path.name, path.stat()) for path in directory.iterdir() if path.is_file())
        identity = repr([directory.resolve(), [(file, stat.st_size, stat.st_mtime_ns) for file, stat in files]])
    safe_name = re.sub(r"[^A-Za-z0-9.-]", "_", directory.name)
    return f"{safe_name}-{blake2b(identity.encode(), digest_size=6).hexdigest()}"


def download_model(name: str, patterns: Sequence[str], revision: str | None = None) -> Path:
    """Return the local directory of a model, downloading it if necessary.

    Args:
        name: A directory, or a model id on the Hugging Face hub.
        patterns: Glob patterns of the files to download.
        revision: The commit on the hub. The default is the pinned one, or else the latest.
    """
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download

    try:
        return Path(
            snapshot_download(name, revision=revision or _PINNED_REVISIONS.get(name), allow_patterns=list(patterns))
        )
    except Exception as error:  # huggingface_hub also propagates the exceptions of its HTTP library.
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise RolecastError(
            f"{name} is not a directory, and could not be downloaded from the Hugging Face hub ({cause}). "
            "Check the name and the network connection, or pass a directory that contains the model."
        ) from error


def get_converted_model(name: str, variant: str, convert: Callable[[Path], None]) -> Path:
    """Return the cache directory of a converted model, converting it on first use.

    Args:
        name: A directory, or a model id on the Hugging Face hub.
        variant: Distinguishes different conversions of the same model.
        convert: Writes the converted model to the empty directory that it receives.
    """
    cache_directory = get_cache_directory() / "converted"
    model_directory = cache_directory / f"{get_model_fingerprint(name)}-{variant}"
    if not model_directory.is_dir():
        log.info("Converting %s. The result is cached.", name)
        cache_directory.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=cache_directory, prefix=".") as temporary_directory:
            staging_directory = Path(temporary_directory) / "model"
            staging_directory.mkdir()
            convert(staging_directory)
            if not model_directory.is_dir():  # Another process may have finished first.
                staging_directory.rename(model_directory)
    return model_directory


def evict_converted_models(model_directory: Path, pattern: str, max_count: int) -> None:
    """Mark ``model_directory`` as used, and keep only the ``max_count`` most recently used that match ``pattern``."""
    with suppress(OSError):  # The cache may be read-only, or another process may be evicting too.
        model_directory.touch()
        directories = sorted(model_directory.parent.glob(pattern), key=lambda path: -path.stat().st_mtime_ns)
        for directory in directories[max_count:]:
            # Renamed first, so that no process finds a partly deleted model.
            shutil.rmtree(directory.rename(directory.with_name(f".{directory.name}")))
