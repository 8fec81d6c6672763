"""The rows of a delimited text file: its separator, and whether its quotation marks are CSV syntax or text."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from rolecast.formats.streams import Source
from rolecast.utils.files import MAX_LINE_CHARACTERS, get_uncompressed_name

NumberedRow = tuple[int, list[str]]
"""A row's first line number, and its cells."""

_TRIPLE_BAR = "|||"
_RAW_TSV_CELL = re.compile(r'(?:^|\t)("(?:[^"]|"")*+"|[^\t]*)')
_SAMPLE_SIZE = 100


def read_sample_lines(source: Source) -> list[str]:
    """Return the non-blank lines among the first lines of ``source``."""
    return [line for line in islice(source.read_lines(), _SAMPLE_SIZE) if line.strip()]


def get_extension(source: Source) -> str:
    """Return the lowercase extension of ``source``, ignoring a compression suffix."""
    return get_uncompressed_name(source.path).suffix.lower()


def detect_separator(source: Source) -> str | None:
    """Return the separator of the cells of ``source``, or None if it is not a table."""
    lines, extension = read_sample_lines(source), get_extension(source)
    if 2 * sum(_TRIPLE_BAR in line for line in lines) > len(lines):
        return _TRIPLE_BAR
    if lines and extension in (".csv", ".tsv") and re.fullmatch(r"sep=[,;|\t]", lines[0]):
        return lines[0][-1]
    if 2 * sum("\t" in line.strip() for line in lines) > len(lines):
        return "\t"
    if extension not in (".csv", ".tsv"):
        return None
    if extension == ".tsv" and (not lines or any("\t" in line for line in lines)):
        return "\t"

    def count_equal_width_rows(separator: str) -> int:
        rows = islice(_parse_csv(source.read_lines(), separator, strict=False), _SAMPLE_SIZE)
        return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    # Spreadsheets use semicolons where the decimal mark is a comma, and then leave commas unquoted.
    return "\t" if extension == ".tsv" else max("\t|;,", key=count_equal_width_rows)


def read_rows(source: Source, separator: str) -> Iterator[NumberedRow]:
    """Yield the rows of ``source``, whose cells are delimited by ``separator``."""
    if separator == _TRIPLE_BAR or (separator == "\t" and not _has_csv_quoting(source)):
        yield from enumerate((line.split(separator) for line in source.read_lines()), 1)
        return
    line_number = 1
    try:
        for row in _parse_csv(source.read_lines(), separator):
            yield line_number, row
            line_number += 1 + sum(cell.count("\n") for cell in row)
    except csv.Error as error:
        cause = f"the row is not valid CSV ({error})"
        raise source.build_error(line_number, cause, "Check its quotation marks.") from None


def _parse_csv(lines: Iterable[str], separator: str, *, strict: bool = True) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    terminated_lines = (line.replace("\r", " ") + "\n" for line in lines)
    return csv.reader(terminated_lines, delimiter=separator, strict=strict, skipinitialspace=separator != "\t")


def _has_csv_quoting(source: Source) -> bool:
    """Return whether the quotation marks of a TSV file are CSV syntax, which may first show in its last row.

    They are if every cell is quoted, if inner marks are doubled, or if a quoted cell contains a line break or a tab.
    """
    if not any('"' in line for line in source.read_lines()):
        return False
    raw_lines: list[str] = []

    def record_lines() -> Iterator[str]:
        for line in source.read_lines():
            raw_lines.append(line)
            yield line

    widths, spanning_widths = Counter[int](), set[int]()
    cell_count = quoted_count = 0
    has_doubled_marks = has_bare_marks = False
    try:
        for row in _parse_csv(record_lines(), "\t"):
            cells = [cell for cell in _RAW_TSV_CELL.findall("\n".join(raw_lines)) if cell.strip()]
            raw_lines.clear()
            widths[len(row)] += len(row) > 1
            cell_count += len(cells)
            for cell in cells:
                if not cell.startswith('"'):
                    has_bare_marks |= '"' in cell
                    continue
                quoted_count += 1
                has_doubled_marks |= '""' in cell
                if "\n" in cell or "\t" in cell:
                    # Two literal marks in different rows enclose both a line break and a tab.
                    spanning_widths.add(0 if "\n" in cell and "\t" in cell else len(row))
    except csv.Error:
        return False
    if not has_bare_marks and (has_doubled_marks or quoted_count == cell_count > 2):
        return True
    return spanning_widths == {width for width, _ in (+widths).most_common(1)} != set()
