"""Where a run's input files are now, from any working directory."""

import os
import shlex
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from rolecast.execution.file_hash import hash_path
from rolecast.runs.directory import RunDirectory
from rolecast.runs.manifest import InputFile
from rolecast.utils.files import PathLike, is_stream


def locate_input(run: RunDirectory, input_file: InputFile) -> set[Path]:
    """Return the resolved paths that ``input_file`` of ``run`` may have: as recorded, or moved along with the run."""
    if is_stream(input_file.path):
        return set()
    paths = [Path(input_file.absolute_path or input_file.path)]
    output = _get_output_argument(run)
    if output and Path(output).is_absolute() == Path(input_file.path).is_absolute():
        paths.append(run.path.resolve() / os.path.relpath(input_file.path, output))
    return {path.resolve() for path in paths}


def is_run_input(run: RunDirectory, file: Path) -> bool:
    """Return whether the existing ``file`` is an input of ``run``, or is in an input directory."""
    for input_file in run.manifest.inputs:
        paths = [path for path in locate_input(run, input_file) if path.exists()]
        if any(path.samefile(file) or file.resolve().is_relative_to(path) for path in paths):
            return True
        if not paths and hash_path(file) == input_file.sha256:  # It was moved or renamed.
            return True
    return False


def shares_input(run: RunDirectory, paths: Iterable[PathLike]) -> bool:
    """Return whether any of ``paths`` has the path or the content of the source or the target of ``run``."""
    input_files = [input_file for input_file in run.manifest.inputs if input_file.role in ("source", "target")]
    locations = {path for input_file in input_files for path in locate_input(run, input_file)}
    hashes = {input_file.sha256 for input_file in input_files}
    return any(Path(path).resolve() in locations or hash_path(path) in hashes for path in paths)


def _get_output_argument(run: RunDirectory) -> str | None:
    with suppress(ValueError):
        return dict(pairwise(shlex.split(run.manifest.command))).get("--output")
    return None
