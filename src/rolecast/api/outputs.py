"""Validation of an output path before any work starts."""

from collections.abc import Iterable
from pathlib import Path

from rolecast.api.file_kinds import (
    KIND_DESCRIPTIONS,
    FileKind,
    detect_file_kind,
    get_format_kind,
    is_blank,
    is_readable_as,
)
from rolecast.errors import InputError
from rolecast.runs.directory import MODELS_DIRECTORY, RunDirectory
from rolecast.runs.inputs import is_run_input
from rolecast.utils.files import PathLike, is_stream, reject_input_overwrite, reject_read_only


def check_output(
    output: PathLike,
    *inputs: PathLike | None,
    kind: FileKind | None = None,
    format: str | None = None,
    allow_directory: bool = False,
) -> None:
    """Raise ``InputError`` if ``output`` cannot be written, or if writing it would destroy a file.

    Args:
        output: The path to be written. It must not be read-only, or one of a run's own files.
        inputs: The command's inputs. Neither they, nor the inputs of a run that they belong to, may be replaced.
        kind: What will be written. A file of another kind may not be replaced.
        format: The corpus format that will be written, which implies ``kind``.
        allow_directory: Whether an existing directory is accepted.
    """
    if is_stream(output):
        return
    reject_input_overwrite(output, *inputs)
    path = Path(output).resolve()
    if path.is_dir() and not allow_directory:
        raise InputError(output, None, "this is a directory", "Pass the path of a file.")
    for parent in path.parents:
        if parent.is_file():
            raise InputError(output, None, f"{parent.name} is a file, not a directory", "Choose another path.")
        if path.is_file() and (run := find_run(parent)) and not run.protected_paths.isdisjoint((path, *path.parents)):
            raise InputError(output, None, "this is one of a run's own files", "Choose another path.")
    if not path.is_file():
        return
    if any(is_run_input(run, path) for run in _find_input_runs(inputs)):
        cause = "the output would overwrite its own input, from which the run was made"
        raise InputError(output, None, cause, "Choose another output path.")
    reject_read_only(output)
    if kind := kind or (get_format_kind(format) if format else None):
        _reject_other_kind(output, kind, format)


def find_run(directory: Path) -> RunDirectory | None:
    """Return the run in ``directory``, finished or not, or None if there is none."""
    try:
        return RunDirectory.open(directory, require_finished=False)
    except InputError:  # There is no run.json, or it belongs to another program.
        return None


def _find_input_runs(inputs: Iterable[PathLike | None]) -> list[RunDirectory]:
    """Return the runs that are among ``inputs``, or whose corpus or models are."""
    paths = {Path(path).absolute() for path in inputs if path is not None}
    paths |= set(map(Path.resolve, paths))
    directories = paths | {
        path.parent.parent if path.parent.name == MODELS_DIRECTORY else path.parent for path in paths
    }
    return list(filter(None, map(find_run, directories)))


def _reject_other_kind(output: PathLike, kind: FileKind, format: str | None) -> None:
    path = Path(output)
    if is_blank(path) or (existing_kind := detect_file_kind(path)) == kind:
        return
    # A column format with no labels looks like a table or like text.
    if format and existing_kind in ("text", "table") and kind == "corpus" and is_readable_as(path, format):
        return
    cause = f"this is {KIND_DESCRIPTIONS[existing_kind]}, and the output is {KIND_DESCRIPTIONS[kind]}"
    raise InputError(output, None, cause, "Choose another output path, or delete the file first.")
