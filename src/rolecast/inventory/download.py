"""Atomic installation of a catalog resource: download, verify, extract and convert."""

import logging
import re
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import pooch

from rolecast.errors import RolecastError
from rolecast.inventory.archives import read_members
from rolecast.inventory.catalog import INVENTORY_FILE_NAME, RemoteFile, Resource
from rolecast.inventory.loading import read_frame_files
from rolecast.utils.progress import show_progress

_TIMEOUT_SECONDS = 60
_CHUNK_BYTES = 1 << 18


def download_resource(resource: Resource, directory: Path) -> None:
    """Install ``resource`` in ``directory``, which must be new or empty. On failure, ``directory`` is unchanged.

    An inventory is also saved there as JSON, which loads faster than its frame files.
    """
    directory.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{directory.name}.", dir=directory.parent) as temporary_directory:
        staging_directory = Path(temporary_directory, "content")
        staging_directory.mkdir()
        for remote_file in resource.files:
            path = _download_file(remote_file, Path(temporary_directory))
            if remote_file.member_pattern:
                _extract_archive(path, remote_file.member_pattern, staging_directory, remote_file.url)
            else:  # Copied, because pooch creates a file that only its owner can read.
                shutil.copyfile(path, staging_directory / PurePosixPath(remote_file.url).name)
        if resource.postprocess:
            resource.postprocess(staging_directory)
        if resource.inventory_version:
            inventory = read_frame_files(staging_directory)
            inventory.version = resource.inventory_version
            inventory.save(staging_directory / INVENTORY_FILE_NAME)
        if directory.exists():
            directory.rmdir()
        staging_directory.rename(directory)


class _ProgressBar(ExitStack):
    """Adapts Rolecast's progress bar to the tqdm-like interface of pooch, which sets ``total`` before ``update``."""

    def __init__(self, description: str) -> None:
        super().__init__()
        self.total = 0
        self._description = description
        self._advance: Callable[[int], None] | None = None

    def update(self, byte_count: int) -> None:
        if self._advance is None:
            self._advance = self.enter_context(show_progress(self._description, self.total or None))
        self._advance(byte_count)

    def reset(self) -> None:
        self.close()
        self._advance = None


def _download_file(remote_file: RemoteFile, directory: Path) -> Path:
    url = remote_file.url
    # At the INFO level, pooch logs temporary paths and advice for programmers.
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        with _ProgressBar(PurePosixPath(url).name) as bar:
            downloader = pooch.HTTPDownloader(progressbar=bar, chunk_size=_CHUNK_BYTES, timeout=_TIMEOUT_SECONDS)
            return Path(pooch.retrieve(url, remote_file.sha256, path=directory, downloader=downloader))
    except OSError as error:  # The base class of all network and HTTP errors in `requests`.
        remedy = "Check the network connection and the free disk space, or download it manually and pass its path."
        raise RolecastError(f"Could not download {url}: {error}. {remedy}") from error
    except ValueError as error:
        raise RolecastError(f"{url} failed checksum verification. {error} Try again.") from error


def _extract_archive(archive: Path, member_pattern: str, directory: Path, url: str) -> None:
    def is_included(name: PurePosixPath) -> bool:
        if name.is_absolute() or ".." in name.parts or re.search(r"[\\:]", str(name)):
            raise RolecastError(f"{url} contains {name}, which is outside the output directory. Nothing was installed.")
        return bool(re.fullmatch(member_pattern, "/".join(name.parts[1:])))

    for name, content in read_members(archive, is_included):
        path = directory.joinpath(*name.parts[1:])
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
