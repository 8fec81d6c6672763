"""The file of a data statement, which users complete by hand. A checksum in a Markdown comment reveals edits."""

import re
from pathlib import Path

from rolecast.errors import InputError
from rolecast.utils.files import PathLike, is_stream, read_lines, rename_to_backup, write_text
from rolecast.utils.hashing import compute_digest
from rolecast.utils.progress import log

_TITLE = "# Data statement"
_CHECKSUM_COMMENT = re.compile(r"<!-- Rolecast never replaces this file once it is edited\. Checksum: (\w+) -->")


def is_statement(path: PathLike) -> bool:
    """Return whether the text file ``path`` starts with a data statement's title."""
    return next(read_lines(path), "").startswith(_TITLE)


def check_statement(path: PathLike) -> None:
    """Raise ``InputError`` if ``path`` is a data statement that was edited after it was written."""
    text = _read_text(path)
    match = _CHECKSUM_COMMENT.search(text)
    is_edited = match[1] != _compute_checksum(text) if match else text.strip() and not is_statement(path)
    if is_edited:
        remedy = "Move it away and export again, or pass another path as --statement."
        raise InputError(
            path, None, "this file was written or edited by hand, and the statement would replace it", remedy
        )


def write_statement(path: PathLike, text: str) -> None:
    """Write the data statement ``text`` to ``path``. An earlier one with no checksum, as of 0.1.0, is renamed."""
    check_statement(path)
    if (previous_text := _read_text(path)).strip() and not _CHECKSUM_COMMENT.search(previous_text):
        log.warning("The previous %s may have manual edits, so it is kept as %s.", path, rename_to_backup(Path(path)))
    with write_text(path) as stream:
        comment = f"<!-- Rolecast never replaces this file once it is edited. Checksum: {_compute_checksum(text)} -->"
        stream.write(f"{text}\n{comment}\n")


def _read_text(path: PathLike) -> str:
    return "\n".join(read_lines(path)) if Path(path).is_file() and not is_stream(path) else ""


def _compute_checksum(text: str) -> str:
    return compute_digest(_CHECKSUM_COMMENT.sub("", text).strip())
