"""The rows of an Excel workbook.

openpyxl streams them. calamine is faster, but allocates the whole rectangle up to the most distant cell.
"""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from rolecast.errors import InputError
from rolecast.formats.streams import Source
from rolecast.utils.files import PathLike, read_chunks

MAX_WORKBOOK_BYTES = 500_000_000
"""The limit after decompression."""
_MAX_ROW_COUNT = 1_048_576  # Excel's own limit.
_EXTENSIONS = (".xlsx", ".xlsm")
_SHEET_SAMPLE_SIZE = 1000
_ESCAPED_CONTROL_CHARACTER = re.compile(r"_x00[01][0-9A-F]_")


def is_workbook(path: PathLike) -> bool:
    """Return whether ``path`` has the extension of an Excel workbook."""
    return Path(path).suffix.lower() in _EXTENSIONS


def read_workbook_rows(source: Source, sheet: str | None) -> Iterator[list[str]]:
    """Yield the cells of each row of the worksheet named ``sheet``. None selects the only one that has a table."""
    with _open_workbook(source) as workbook:
        for row_number, row in enumerate(_read_sheet(_select_sheet(source, workbook, sheet)), 1):
            if row_number > _MAX_ROW_COUNT:
                raise source.build_error(None, f"the sheet has more than {_MAX_ROW_COUNT:,} rows", "Save it as CSV.")
            yield row


@contextmanager
def _open_workbook(source: Source) -> Iterator[Any]:
    from openpyxl import load_workbook

    next(read_chunks(source.path), None)  # Reports a missing or unreadable file.
    try:
        with ZipFile(source.path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                cause = f"the workbook decompresses to more than {MAX_WORKBOOK_BYTES:,} bytes"
                raise source.build_error(None, cause, "Save it as CSV in UTF-8.")
        with warnings.catch_warnings(action="ignore"):  # They concern styles and extensions, which are not read.
            workbook = load_workbook(source.path, read_only=True, data_only=True, keep_links=False)
        with closing(workbook):
            yield workbook
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on the exceptions of zipfile, zlib, its XML parser and its validators.
        remedy = "It may be truncated or protected by a password. Save it again, or as CSV in UTF-8."
        raise source.build_error(None, f"the workbook cannot be read ({error})", remedy) from None


def _select_sheet(source: Source, workbook: Any, name: str | None) -> Any:
    sheets = {sheet.title: sheet for sheet in workbook.worksheets}
    if name is not None:
        if name not in sheets:
            remedy = f"Choose --sheet from {', '.join(map(repr, sheets))}."
            raise source.build_error(None, f"there is no sheet named {name!r}", remedy)
        return sheets[name]
    names = [title for title, sheet in sheets.items() if sheet.sheet_state == "visible" and _has_table(sheet)]
    if not names:
        remedy = "Put each sentence beside its translation, or save a single column as text."
        raise source.build_error(None, "no sheet has two columns", remedy)
    if len(names) > 1:
        remedy = f"Choose --sheet from {', '.join(map(repr, names))}."
        raise source.build_error(None, f"{len(names)} sheets have a table", remedy)
    return sheets[names[0]]


def _has_table(sheet: Any) -> bool:
    return any(sum(map(bool, row)) > 1 for row in islice(_read_sheet(sheet), _SHEET_SAMPLE_SIZE))


def _read_sheet(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs declare too small a range, which would truncate the table.
    for row in sheet.iter_rows():
        yield [_format_cell(cell) for cell in row]


def _format_cell(cell: Any) -> str:
    """An error value, such as the ``#N/A`` of a failed look-up, is a missing text."""
    if cell.value is None or cell.data_type == "e":
        return ""
    return _ESCAPED_CONTROL_CHARACTER.sub(" ", str(cell.value).replace("_x000D_", "\r"))
