"""Errors that the user can correct. The command line prints them without a traceback."""

from os import PathLike
from typing import get_args


class RolecastError(Exception):
    """Base class of user errors. The message states the cause and the remedy."""


class InputError(RolecastError):
    """An error in an input file, formatted as ``dev.align:212: cause. Remedy.``

    Args:
        path: The file or directory.
        line: The 1-based line number, or None if the error concerns the whole file.
        cause: A lowercase clause with no final period.
        remedy: One or more complete sentences.
    """

    def __init__(self, path: str | PathLike[str], line: int | None, cause: str, remedy: str) -> None:
        super().__init__(path, line, cause, remedy)  # Unpickling an error from a worker process needs all four.
        self.path, self.line, self.cause, self.remedy = path, line, cause, remedy

    def __str__(self) -> str:
        location = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{location}: {self.cause}. {self.remedy}"


def check_choice(option: str, value: object, choices: object) -> None:
    """Raise ``RolecastError``, naming ``option``, unless ``value`` is a member of the ``Literal`` type ``choices``.

    The command line validates choices itself, but a Python caller can pass any value.
    """
    if value not in get_args(choices):
        raise RolecastError(f"{option} cannot be {value!r}. Choose from: {', '.join(get_args(choices))}.")


def build_missing_extra_error(feature: str, extra: str) -> RolecastError:
    """Return the error to raise when ``feature`` requires the optional dependency group ``extra``."""
    return RolecastError(
        f'{feature} requires the extra `{extra}`. In Rolecast\'s source directory, run: pip install ".[{extra}]"'
    )
