"""Locking a run directory, after checking that writing to it destroys none of the user's files."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rolecast.errors import InputError
from rolecast.execution.locking import LOCK_FILE, lock_directory
from rolecast.runs.directory import CORPUS_STEM, GENERATED_NAMES, RunDirectory
from rolecast.utils.files import PathLike


@contextmanager
def lock_run_directory(directory: Path, inputs: Iterable[PathLike]) -> Iterator[None]:
    """Lock ``directory`` for the block. It must be new, empty or a run, and a run must not overwrite ``inputs``."""
    is_occupied = directory.is_file() or any(not path.name.startswith(".") for path in directory.glob("*"))
    if is_occupied and not RunDirectory.is_run(directory):
        raise InputError(directory, None, "this exists and is not a run", "Pass a new or empty directory as -o.")
    generated_paths = {
        path.resolve() for pattern in (f"{CORPUS_STEM}.*", *GENERATED_NAMES) for path in directory.glob(pattern)
    }
    resolved_directory = directory.resolve()
    for input_path in inputs:
        path = Path(input_path).resolve()
        if generated_paths & {path, *path.parents} or resolved_directory.is_relative_to(path):
            cause = f"the run in {directory} would overwrite this input"
            raise InputError(input_path, None, cause, "Pass another directory as -o.")
    is_new = not directory.exists()
    with lock_directory(directory):
        try:
            yield
        finally:
            if is_new and all(path.name == LOCK_FILE for path in directory.iterdir()):  # The input was rejected.
                shutil.rmtree(directory, ignore_errors=True)
