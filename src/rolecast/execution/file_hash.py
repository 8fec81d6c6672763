"""Content hashes of input files and models, for cache keys."""

from hashlib import file_digest, sha256
from pathlib import Path

from rolecast.errors import InputError
from rolecast.utils.files import PathLike, is_stream, read_chunks


def hash_path(path: PathLike) -> str:
    """Return the SHA-256 of the file or stream ``path``. For a directory, it covers the files' names and hashes."""
    content_hash = sha256()
    if Path(path).is_dir():
        for file in sorted(file for file in Path(path).rglob("*") if file.is_file()):
            content_hash.update(f"{file.relative_to(path)} {hash_path(file)}\n".encode(errors="surrogateescape"))
    elif is_stream(path):
        for chunk in read_chunks(path):
            content_hash.update(chunk)
    elif not Path(path).exists():
        raise InputError(path, None, "there is no such file", "Check the path.")
    else:
        with Path(path).open("rb") as stream:
            return file_digest(stream, "sha256").hexdigest()
    return content_hash.hexdigest()
