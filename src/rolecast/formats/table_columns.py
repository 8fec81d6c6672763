"""Which row of a table is its header, and which columns are the source and the target.

Both the headings and the cells are evidence: a column named ``source`` may hold ``web`` in every row. Where the
evidence fits more than one choice, it is an error that names ``--columns``.
"""

import re
from collections import Counter
from itertools import zip_longest
from typing import NamedTuple

from rolecast.errors import InputError
from rolecast.formats.language_tags import get_language_code, is_same_language, normalize_language_tag
from rolecast.formats.streams import Source
from rolecast.formats.table_headings import Heading, parse_heading
from rolecast.formats.table_rows import NumberedRow

LanguagePair = tuple[str | None, str | None]

_NON_TEXT_CELL = re.compile(
    r"[\d\s.,:/%+p?TZ-]*"  # Numbers, dates and word links.
    r"|(?=[!-~]*[\d_])[!-~]*[A-Za-z\d]"  # Identifiers.
    r"|(https?://|www\.)\S+|true|false|True|False|TRUE|FALSE"
)
_CREDIT = re.compile(r"^CC[- ]?(BY|0)|attribution:|©|^\(c\)|^copyright\b|^public domain|rights reserved", re.IGNORECASE)
_LABEL = re.compile(r".{0,39}[^\s.!?…。！？\"”»]")
_MAX_TITLE_ROW_COUNT = 20
_TEMPLATE_LENGTH = 10
_SIDE_OPTIONS = ("source", "--source-lang"), ("target", "--target-lang")


class TableLayout(NamedTuple):
    header_index: int
    """The header's index in the sample, or -1 if there is none."""
    columns: tuple[int, int]
    """The indices of the source and target columns."""
    width: int


def find_layout(source: Source, sample: list[NumberedRow], languages: LanguagePair, columns: str | None) -> TableLayout:
    """Return the layout of a table.

    Args:
        source: The file, for error messages.
        sample: Its first rows.
        languages: The tags of the source and target languages, where known.
        columns: The value of ``--columns``: two headings or 1-based numbers, separated by a comma.
    """
    rows = [[cell.strip() for cell in row] for _, row in sample]
    codes = [language and get_language_code(language) for language in languages]
    expected_codes = set(filter(None, codes))
    selectors = [] if columns is None else [name.strip().casefold() for name in columns.split(",")]
    header_index = _find_header(rows, expected_codes, {name for name in selectors if not name.isdecimal()})
    header, body = rows[header_index] if header_index >= 0 else [], rows[header_index + 1 :]
    widths = Counter(len(row) for row in body if len(row) > 1)
    width = max(len(header), max(widths, key=widths.__getitem__, default=2))
    table = _Table(source, sample[max(header_index, 0)][0], header, _get_columns(body, width))
    if columns is not None:
        return TableLayout(header_index, _resolve_selectors(table, selectors), width)
    headings = [parse_heading(cell, expected_codes) for cell in header + [""] * (width - len(header))]
    selected = _select_columns(table, headings, languages, codes)
    for index, code, (side, option) in zip(selected, codes, _SIDE_OPTIONS, strict=True):
        if code and (language := headings[index].language) and not is_same_language(code, language):
            cause = f"the {side} column's header indicates {language!r}, but {option} is {code!r}"
            raise source.build_error(table.line_number, cause, "Correct that option, or pass --columns.")
    return TableLayout(header_index, selected, width)


class _Table(NamedTuple):
    source: Source
    line_number: int
    header: list[str]
    columns: list[list[str]]
    """The non-empty cells of each column."""

    def build_error(self, cause: str) -> InputError:
        """Return an error with ``cause`` that lists the columns to choose from."""
        names = self.header or [cells[0][:30] if cells else "" for cells in self.columns]
        listing = ", ".join(f"{number} {name!r}" for number, name in enumerate(names, 1) if name)
        remedy = f"Pass --columns SOURCE,TARGET with two of these numbers or headings: {listing}."
        return self.source.build_error(self.line_number, cause, remedy)


def _get_columns(rows: list[list[str]], width: int) -> list[list[str]]:
    columns: list[list[str]] = [[] for _ in range(width)]
    for row in rows:
        for cells, cell in zip(columns, row, strict=False):
            if cell:
                cells.append(cell)
    return columns


def _find_header(rows: list[list[str]], expected_codes: set[str], names: set[str]) -> int:
    """Return the header's row index, or -1. ``names`` are headings that the user has named."""
    first_data_width = 0
    for index, row in enumerate(rows[:_MAX_TITLE_ROW_COUNT]):
        cells = list(filter(None, row))
        if len(cells) < 2:
            continue
        if names and names <= {cell.casefold() for cell in cells}:
            return index
        # A cell that the next row repeats, such as a language code, is data.
        next_row = rows[index + 1] if index + 1 < len(rows) and rows[index + 1] != row else []
        headings = [
            Heading(cell) if cell == next_cell else parse_heading(cell, expected_codes)
            for cell, next_cell in zip_longest(row, next_row)
            if cell
        ]
        named = [heading for heading in headings if heading.language or heading.side is not None]
        is_plausible = all(heading.is_plausible for heading in headings)
        meanings = {(heading.language, heading.side) for heading in named if heading.is_certain}
        if first_data_width:  # Lines such as "Exported | 2024-05-01" are set apart from the table, or are narrower.
            if len(meanings) > 1 and (len(cells) > first_data_width or not any(rows[index - 1])):
                return index
            continue
        if len(meanings) > 1 or (is_plausible and len({(heading.language, heading.side) for heading in named}) > 1):
            return index
        # A two-letter code alone may be a word of a sentence, or a cell of a column of codes.
        has_name = any(
            heading.is_certain and (len(heading.tag) > 2 or heading.tag in expected_codes) for heading in headings
        )
        if is_plausible and (has_name or _has_heading_over_numbers(row, rows[index + 1 :])):
            return index
        first_data_width = len(cells)
    return -1


def _has_heading_over_numbers(row: list[str], body: list[list[str]]) -> bool:
    if any(map(_NON_TEXT_CELL.fullmatch, filter(None, row))):
        return False
    columns = _get_columns(body, len(row))
    return len(row) > 2 and any(len(cells) > 1 and all(map(_NON_TEXT_CELL.fullmatch, cells)) for cells in columns)


def _find_text_columns(columns: list[list[str]]) -> list[int]:
    """Return the indices of the columns that are not mostly numbers, identifiers, credits or a few repeated labels."""

    def is_text(cells: list[str]) -> bool:
        return 2 * sum(bool(_NON_TEXT_CELL.fullmatch(cell) or _CREDIT.search(cell)) for cell in cells) < len(cells)

    distinct_counts = {index: len(set(cells)) for index, cells in enumerate(columns) if is_text(cells)}

    def is_categorical(index: int) -> bool:
        is_repetitive = 2 * distinct_counts[index] <= min(len(columns[index]), max(distinct_counts.values()))
        return is_repetitive and all(map(_LABEL.fullmatch, columns[index]))

    return [index for index in distinct_counts if not is_categorical(index)]


def _select_columns(
    table: _Table, headings: list[Heading], languages: LanguagePair, codes: list[str | None]
) -> tuple[int, int]:
    text_indices = [index for index in _find_text_columns(table.columns) if not headings[index].is_metadata]
    # A named column may still be empty in the first rows.
    empty_indices = [
        index for index, cells in enumerate(table.columns) if not cells and not headings[index].is_metadata
    ]
    eligible = {index: headings[index] for index in sorted(text_indices + empty_indices)}
    candidates = _match_headings(eligible, languages, codes)
    candidates = [[index for index in indices if index in text_indices] or indices for indices in candidates]
    for indices, (side, _) in zip(candidates, _SIDE_OPTIONS, strict=True):
        if len(indices) > 1:
            raise table.build_error(f"{len(indices)} columns could be the {side}")
    named = [indices[0] for indices in candidates if indices]
    unnamed = [index for index in text_indices if index not in named]
    if len(named) + len(unnamed) > 2:  # Credits and references repeat a formula, and sentences do not.
        unnamed = [index for index in unnamed if len({cell[:_TEMPLATE_LENGTH] for cell in table.columns[index]}) > 1]
        if len(named) < 2 and len(named) + len(unnamed) != 2:
            raise table.build_error(f"there are {len({*named, *text_indices})} columns of text")
    if len(named) + len(unnamed) < 2:
        if len(table.columns) == 2 and not (len(text_indices) == 1 and all(table.columns)):
            return 0, 1
        raise table.build_error(f"there is {'one' if text_indices else 'no'} column of text, beside ids or labels")
    source_index, target_index = (indices[0] if indices else unnamed.pop(0) for indices in candidates)
    if source_index == target_index:
        raise table.build_error("the same column fits the source and the target")
    return source_index, target_index


def _match_headings(headings: dict[int, Heading], languages: LanguagePair, codes: list[str | None]) -> list[list[int]]:
    """Return the columns whose headings fit the source, and those that fit the target."""
    by_language = []
    for language, code in zip(languages, codes, strict=True):
        tag = normalize_language_tag(language or "")
        exact = [index for index, heading in headings.items() if "-" in tag and heading.tag == tag]
        by_language.append(exact or [index for index, heading in headings.items() if code and heading.language == code])
    if by_language[0] == by_language[1]:
        by_language = [[], []]
    if all(by_language):
        return by_language
    by_side = [
        [index for index, heading in headings.items() if heading.side == side and index not in by_language[1 - side]]
        for side in range(2)
    ]
    if not by_language[0] and (by_side[1] or by_language[1]):  # As in "text | translation".
        by_side[0] += [index for index, heading in headings.items() if heading.is_generic]
    return [sorted({*first, *second}) for first, second in zip(by_language, by_side, strict=True)]


def _resolve_selectors(table: _Table, selectors: list[str]) -> tuple[int, int]:
    indices = []
    for selector in selectors:
        matches = [index for index, name in enumerate(table.header) if name.casefold() == selector]
        if selector.isdecimal():
            matches = [index for index in range(len(table.columns)) if str(index + 1) == selector]
        if len(matches) != 1:
            raise table.build_error(f"--columns has {selector!r}, which matches {len(matches)} columns")
        indices += matches
    if len(indices) != 2 or indices[0] == indices[1]:
        raise table.build_error("--columns must select two different columns")
    return indices[0], indices[1]
