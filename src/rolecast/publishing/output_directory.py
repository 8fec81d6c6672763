"""A directory of generated files that a later export may replace, unless a user has edited one of them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import Path
from tempfile import TemporaryDirectory
from unicodedata import normalize

import msgspec

from rolecast.errors import InputError
from rolecast.publishing.numbering import NUMBERS_FILE
from rolecast.utils.files import write_bytes

_DIGESTS_FILE = ".rolecast-files.json"
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)", re.IGNORECASE)
_UNSAFE_CHARACTER = re.compile(r"""[\s\x00-\x1f\x7f<>:"/\\|?*.%#&;$`]|^-""")
_MAX_STEM_BYTES = 120


def assign_file_stems(lemmas: Iterable[str]) -> dict[str, str]:
    """Return a file stem for each of ``lemmas``. The stems are valid on any system, and differ in more than case."""
    stems: dict[str, str] = {}
    used_keys: set[str] = set()
    for lemma in sorted(lemmas, key=lambda lemma: (not lemma.islower(), lemma)):
        stem = _UNSAFE_CHARACTER.sub("_", lemma).encode()[:_MAX_STEM_BYTES].decode(errors="ignore")
        if not stem or _WINDOWS_DEVICE.fullmatch(stem) or normalize("NFC", stem).casefold() in used_keys:
            stem += f"-{blake2b(lemma.encode(), digest_size=4).hexdigest()}"
        used_keys.add(normalize("NFC", stem).casefold())
        stems[lemma] = stem
    return stems


def check_generated_directory(path: Path) -> list[str]:
    """Return the names of the files that an earlier export wrote in ``path``.

    Raises ``InputError`` if one was edited since, or if ``path`` has other content and no earlier export.
    """
    if path.exists() and not path.is_dir():
        raise InputError(path, None, "this is a file, but --to frames writes a directory", "Pass a new directory.")
    if not (path / _DIGESTS_FILE).is_file():
        if any(child.name != NUMBERS_FILE for child in path.glob("[!.]*")):
            cause = "the directory is not empty, and has no earlier export of frames"
            raise InputError(path, None, cause, "Pass a new directory.")
        return []
    try:
        digests = msgspec.json.decode((path / _DIGESTS_FILE).read_bytes(), type=dict[str, str])
    except msgspec.DecodeError as error:
        raise InputError(path / _DIGESTS_FILE, None, f"it is malformed ({error})", "Pass a new directory.") from None
    existing_names = [name for name in _list_files(path) if name in digests]
    for name in existing_names:
        if _hash_file(path / name) != digests[name]:
            cause = "this file was edited after it was exported, and a new export would overwrite it"
            raise InputError(path / name, None, cause, "Pass a new directory, or move the file away.")
    return existing_names


@contextmanager
def stage_generated_directory(path: Path) -> Iterator[Path]:
    """Yield an empty directory whose files replace the earlier export in ``path`` on success. Other files remain."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as temporary_directory:
        staging_directory = Path(temporary_directory)
        yield staging_directory
        previous_names = set(check_generated_directory(path))
        digests = {name: _hash_file(staging_directory / name) for name in _list_files(staging_directory)}
        for name in sorted(digests.keys() - previous_names):
            if (path / name).exists():
                raise InputError(path / name, None, "the export would overwrite this file", "Move the file away.")
        # In this order, an interrupted replacement leaves only files that match their digests.
        for name in previous_names:
            (path / name).unlink()
        with write_bytes(path / _DIGESTS_FILE) as stream:
            stream.write(msgspec.json.encode(digests))
        for name in digests:
            (path / name).parent.mkdir(exist_ok=True)
            (staging_directory / name).replace(path / name)


def _list_files(directory: Path) -> list[str]:
    paths = (path for pattern in ("[!.]*", "[!.]*/*") for path in directory.glob(pattern) if path.is_file())
    return sorted(path.relative_to(directory).as_posix() for path in paths)


def _hash_file(path: Path) -> str:
    return blake2b(path.read_bytes(), digest_size=8).hexdigest()
