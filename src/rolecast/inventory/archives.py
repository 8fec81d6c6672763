"""Reading the files of a directory or an archive without extracting them."""

import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from rolecast.errors import InputError


def read_members(path: Path, include: Callable[[PurePosixPath], bool]) -> Iterator[tuple[PurePosixPath, bytes]]:
    """Yield the relative path and the content of regular files. An archive's links and devices are skipped.

    Args:
        path: A directory, a zip archive or a tar archive.
        include: Returns whether to read the file with a given relative path.
    """
    try:
        if path.is_dir():
            for file in sorted(path.rglob("*")):
                if include(name := PurePosixPath(file.relative_to(path).as_posix())) and file.is_file():
                    yield name, file.read_bytes()
        elif zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as zip_archive:
                for entry in zip_archive.infolist():
                    if not entry.is_dir() and include(name := PurePosixPath(entry.filename)):
                        yield name, zip_archive.read(entry)
        else:
            with tarfile.open(path) as tar_archive:
                for member in tar_archive:
                    if member.isfile() and include(name := PurePosixPath(member.name)):
                        stream = tar_archive.extractfile(member)
                        assert stream is not None
                        yield name, stream.read()
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        remedy = "Pass a directory, or a complete .zip or .tar.gz file."
        raise InputError(path, None, "not an archive, or a malformed archive", remedy) from error
