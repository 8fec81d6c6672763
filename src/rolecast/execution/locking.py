"""Exclusive locks on directories. The operating system releases them if the process dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from rolecast.errors import InputError
from rolecast.utils.files import name_write_errors
from rolecast.utils.progress import log

LOCK_FILE = ".lock"


@contextmanager
def lock_directory(directory: Path, *, blocking: bool = False) -> Iterator[None]:
    """Create and lock ``directory`` for the block. If it is already locked, wait if ``blocking``, or else raise."""
    directory.mkdir(parents=True, exist_ok=True)
    lock = FileLock(directory / LOCK_FILE)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        if not blocking:
            remedy = "Wait for it to finish, or choose another output."
            raise InputError(directory, None, "the directory is locked by another process", remedy) from None
        log.info("Waiting for another process to unlock %s.", directory)
        lock.acquire()
    try:
        with name_write_errors(directory):
            yield
    finally:
        lock.release()
