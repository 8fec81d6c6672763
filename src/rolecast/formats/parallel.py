"""Parallel text in a single file: ``source ||| target`` lines, TSV, CSV, an Excel workbook or TMX."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from rolecast.errors import InputError
from rolecast.formats.detection import detect_input_format, detect_xml_format
from rolecast.formats.registry import find_format_by_extension
from rolecast.formats.streams import Source
from rolecast.formats.table_columns import LanguagePair, find_layout
from rolecast.formats.table_rows import NumberedRow, detect_separator, read_rows
from rolecast.formats.text import find_size_error
from rolecast.formats.text_validation import reject_markup
from rolecast.formats.tmx import read_tmx, unwrap_lines
from rolecast.formats.workbooks import is_workbook, read_workbook_rows
from rolecast.utils.files import PathLike

NumberedPair = tuple[int, str, str]
"""A line number, a source text and a target text."""

_SAMPLE_SIZE = 1000


def is_parallel(path: PathLike, *, encoding: str = "utf-8") -> bool:
    """Return whether the file ``path``, in ``encoding``, contains both sides of a parallel text."""
    if Path(path).is_dir():
        return False
    if is_workbook(path):
        return True
    if xml_format := detect_xml_format(path):
        return xml_format == "tmx"
    source = Source(path, encoding)
    return (
        find_format_by_extension(path) in (None, "text")
        and detect_input_format(source) == "text"
        and detect_separator(source) is not None
    )


def read_parallel(
    path: PathLike,
    source_language: str | None = None,
    target_language: str | None = None,
    *,
    encoding: str = "utf-8",
    tokenized: bool = False,
    columns: str | None = None,
    sheet: str | None = None,
    skipped_errors: list[InputError] | None = None,
) -> Iterator[tuple[str, str]]:
    """Read a file that contains both sides of a parallel text.

    Args:
        path: The file.
        source_language: Selects the source among a TMX file's variants, or among the columns of a header row.
        target_language: Selects the target in the same way.
        encoding: The character encoding.
        tokenized: Whether spaces separate the tokens, for the limit on their number.
        columns: A table's source and target columns, by heading or 1-based number: ``2,4``. None detects them.
        sheet: The name of a workbook's sheet. None selects the only one that has a table.
        skipped_errors: Collects the errors of malformed rows and units, which are then read as empty pairs. If None,
            the first error is raised.

    Returns:
        An iterator over (source, target) texts. A missing side is empty, so that later pairs keep their indices.
    """
    source = Source(path, encoding, tokenized, skipped_errors)
    return _check_sizes(source, _read_numbered_pairs(source, (source_language, target_language), columns, sheet))


def _check_sizes(source: Source, pairs: Iterator[NumberedPair]) -> Iterator[tuple[str, str]]:
    for line_number, source_text, target_text in pairs:
        if error := find_size_error(source, line_number, source_text) or find_size_error(
            source, line_number, target_text
        ):
            _skip_or_raise(source, error)
            source_text = target_text = ""
        yield source_text, target_text


def _skip_or_raise(source: Source, error: InputError) -> None:
    if source.skipped_errors is None:
        raise error
    source.skipped_errors.append(error)


def _read_numbered_pairs(
    source: Source, languages: LanguagePair, columns: str | None, sheet: str | None
) -> Iterator[NumberedPair]:
    if is_workbook(source.path):
        return _extract_pairs(source, enumerate(read_workbook_rows(source, sheet), 1), languages, columns)
    if sheet is not None:
        raise source.build_error(None, "this is not a workbook", "Omit --sheet.")
    if detect_xml_format(source.path) == "tmx":
        if columns is not None:
            remedy = "Omit --columns, and select the sides with --source-lang and --target-lang."
            raise source.build_error(None, "a translation memory has no columns", remedy)
        return read_tmx(source, *languages)
    if (separator := detect_separator(source)) is None:
        remedy = "Separate each sentence from its translation with ||| or a tab, or pass two files."
        raise source.build_error(1, "this is not parallel text", remedy)
    reject_markup(source, is_table=True)
    return _extract_pairs(source, read_rows(source, separator), languages, columns)


def _extract_pairs(
    source: Source, rows: Iterator[NumberedRow], languages: LanguagePair, columns: str | None
) -> Iterator[NumberedPair]:
    sample = list(islice(rows, _SAMPLE_SIZE))
    if sample and "".join(sample[0][1]) == "sep=":  # Excel's separator declaration.
        del sample[0]
    if not sample:
        return
    if all(len(row) < 2 for _, row in sample):
        remedy = "Separate the cells with tabs, or with commas or semicolons in a file named *.csv."
        raise source.build_error(sample[0][0], "the table has only one column", remedy)
    header_index, (source_column, target_column), width = find_layout(source, sample, languages, columns)
    header = sample[header_index][1] if header_index >= 0 else None
    start_index = header_index + 1 or _count_title_rows(sample)
    is_ragged = is_workbook(source.path)  # A workbook has no separators to misplace, and omits trailing empty cells.
    pending_blank_count = 0
    for line_number, row in chain(sample[start_index:], rows):
        cells = [unwrap_lines(cell) for cell in row]
        if row == header:  # Concatenated files repeat it.
            continue
        if not is_ragged and any(map(str.strip, cells)) and _is_malformed(cells, width):
            cause = f"the row has {len(cells)} cells, but other rows have {width}"
            remedy = (
                "Check for a missing separator, or a separator or line break in a sentence, or pass --skip-damaged."
            )
            _skip_or_raise(source, source.build_error(line_number, cause, remedy))
            cells = []
        cells += [""] * (width - len(cells))
        if not (cells[source_column].strip() or cells[target_column].strip()):
            pending_blank_count += 1  # Trailing rows with no text, such as a total, are not pairs.
            continue
        yield from [(line_number, "", "")] * pending_blank_count
        pending_blank_count = 0
        yield line_number, cells[source_column], cells[target_column]


def _count_title_rows(sample: list[NumberedRow]) -> int:
    """With no header, titles are the rows above an empty row that have one cell and are not punctuated as sentences."""
    title_row_count, has_title = 0, False
    for row_count, (_, row) in enumerate(sample, 1):
        cells = [cell.strip() for cell in row if cell.strip()]
        if len(cells) > 1 or (cells and not cells[0][-1].isalnum()):
            return title_row_count
        has_title |= bool(cells)
        if has_title and not cells:
            title_row_count = row_count
    return 0


def _is_malformed(cells: list[str], width: int) -> bool:
    """A row may omit its last cells, unless an unclosed quotation mark shows that it continues on the next line."""
    if len(cells) < width:
        return len(cells) < 2 or cells[-1].count('"') % 2 == 1
    return any(cells[width:])
