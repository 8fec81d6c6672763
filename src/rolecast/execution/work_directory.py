"""Intermediate files of a command whose result is one file, which let the same command resume."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from rolecast.errors import RolecastError
from rolecast.execution.locking import lock_directory
from rolecast.utils.files import PathLike, is_stream


@contextmanager
def open_work_directory(output: PathLike) -> Iterator[Path]:
    """Yield a locked, hidden directory beside ``output``. It persists only if the block is interrupted."""
    if is_stream(output):
        with TemporaryDirectory(prefix="rolecast-") as temporary_directory:
            yield Path(temporary_directory)
        return
    output_path = Path(output).absolute()
    directory = output_path.with_name(f".{output_path.name}.rolecast-partial")
    with lock_directory(directory):
        try:
            yield directory
        except RolecastError:
            shutil.rmtree(directory, ignore_errors=True)
            raise
        shutil.rmtree(directory, ignore_errors=True)
