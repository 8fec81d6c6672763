"""Helpers for the column formats, which have one word per line and an empty line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, repeat
from typing import NamedTuple, Self

from rolecast.errors import InputError
from rolecast.formats.losses import REPLACED_CHARACTER_LOSS
from rolecast.formats.streams import MAX_RECORD_SIZE, MAX_ROW_COUNT, Sink, Source
from rolecast.formats.trees import has_cycle, is_placeholder_tree
from rolecast.model import ROOT, Sentence, split_tokens
from rolecast.utils.files import read_line_batches
from rolecast.utils.progress import log

Column = tuple[str, ...]

EMPTY_SENTENCE = ("-EMPTY-",)
"""The word column of a sentence with no words. Omitting the sentence would shift all later sentences."""
_ID_TEXTS = tuple(map(str, range(1001)))
_HEAD_INDEX_BY_ID = {text: word_id - 1 for word_id, text in enumerate(_ID_TEXTS)}
_DELIMITER = re.compile(r"[\t\r\n\0]")
_DELIMITER_OR_SPACE = re.compile(r"[ \t\r\n\0]")


class Block(NamedTuple):
    """Consecutive non-empty lines."""

    first_line_number: int
    lines: list[str]

    @property
    def line_numbers(self) -> range:
        return range(self.first_line_number, self.first_line_number + len(self.lines))


def read_blocks(source: Source, keep_tabs: bool = False) -> Iterator[Block]:
    """Yield the blocks of ``source`` without trailing whitespace. With ``keep_tabs``, rows keep their trailing tabs."""
    pending_lines: list[str] = []
    first_line_number = 1  # Of pending_lines.
    for batch in chain(read_line_batches(source.path, source.encoding), [[""]]):
        stripped_lines = list(map(str.rstrip, batch, repeat(" \t\r")))
        if keep_tabs:
            stripped_lines = [
                stripped_line if stripped_line[:1] in "#" else line.rstrip(" \r")
                for line, stripped_line in zip(batch, stripped_lines, strict=True)
            ]
        lines, start = pending_lines + stripped_lines, 0
        for _ in range(stripped_lines.count("")):
            end = lines.index("", start)
            if end - start > MAX_ROW_COUNT:
                break
            if end > start:
                yield Block(first_line_number + start, lines[start:end])
            start = end + 1
        pending_lines, first_line_number = lines[start:], first_line_number + start
        if len(pending_lines) > MAX_ROW_COUNT or sum(map(len, pending_lines)) > MAX_RECORD_SIZE:
            raise source.build_size_error(first_line_number, "Put an empty line after each sentence.")


def read_commented_blocks(source: Source, keep_tabs: bool = False) -> Iterator[tuple[list[str], Block]]:
    """Yield the comment lines and the rows of each sentence of ``source``. ``keep_tabs`` is as in ``read_blocks``."""
    comments: list[str] = []
    for first_line_number, lines in read_blocks(source, keep_tabs):
        comment_count = 0
        while comment_count < len(lines) and lines[comment_count][0] == "#":
            comment_count += 1
        comments += lines[:comment_count]
        if len(comments) > MAX_ROW_COUNT:
            raise source.build_size_error(first_line_number, "Remove the comments that belong to no sentence.")
        if comment_count < len(lines):
            yield comments, Block(first_line_number + comment_count, lines[comment_count:])
            comments = []


def _has_padded_cell(text: str) -> bool:
    return " " in text and (" \t" in text or "\t " in text or text[0] == " ")


def split_regular_columns(lines: list[str]) -> list[Column]:
    """Return the columns of ``lines`` if they are tab-separated, equally wide and numbered from 1, or else [].

    This is the fast path: it splits all the lines in a single call.
    """
    text, width = "\t".join(lines), lines[0].count("\t") + 1
    cells = tuple(text.split("\t"))
    if cells[::width] != build_id_column(1, len(lines)) or len(cells) != width * len(lines) or _has_padded_cell(text):
        return []
    return [cells[column_index::width] for column_index in range(width)]


def split_rows(lines: list[str]) -> list[list[str]]:
    """Return the cells of each of ``lines``, split at tabs or, in a line with no tab, at spaces."""
    rows = [line.split("\t") for line in lines]
    if _has_padded_cell("\t".join(lines)) or 1 in map(len, rows):
        return [[cell.strip(" ") for cell in row] if len(row) > 1 else split_tokens(row[0]) for row in rows]
    return rows


def build_id_column(first_id: int, row_count: int) -> Column:
    """Return ``row_count`` consecutive word ids, starting at ``first_id`` (0 or 1)."""
    if row_count < len(_ID_TEXTS) - 1:
        return _ID_TEXTS[first_id : first_id + row_count]
    return tuple(map(str, range(first_id, first_id + row_count)))


def is_unsigned_integer(text: str) -> bool:
    """Return whether ``text`` consists of one to nine ASCII digits."""
    return text.isascii() and text.isdigit() and len(text) < 10


@dataclass(slots=True)
class Table:
    """A sentence's cells by column, with each row's line number for error messages."""

    source: Source
    line_numbers: Sequence[int]
    columns: list[Column]

    @classmethod
    def from_rows(cls, source: Source, line_numbers: Sequence[int], rows: list[list[str]], min_width: int) -> Self:
        """Return the table of ``rows``, read at ``line_numbers`` of ``source``. It must have ``min_width`` columns."""
        table = cls(source, line_numbers, [])
        try:
            table.columns = list(zip(*rows, strict=True))
        except ValueError:
            common_width = Counter(map(len, rows)).most_common(1)[0][0]
            for row_index, row in enumerate(rows):
                if len(row) < common_width or set(row[common_width:]) - {"_", ""}:
                    cause = f"the line has {len(row)} columns, and others have {common_width}"
                    raise table.build_error(row_index, cause) from None
            table.columns = list(zip(*rows, strict=False))
        if len(table.columns) < min_width:
            cause = f"the line has {len(table.columns)} columns, but at least {min_width} are required"
            raise source.build_error(line_numbers[0], cause, "Correct it, or pass the file's format with --from.")
        return table

    @classmethod
    def from_block(cls, source: Source, block: Block, min_width: int) -> Self:
        """Return the table of a ``block`` of ``source``. It must have ``min_width`` columns."""
        return cls.from_rows(source, block.line_numbers, split_rows(block.lines), min_width)

    def build_error(self, row_index: int, cause: str) -> InputError:
        """Return an error with ``cause``, located at the line of row ``row_index``."""
        return self.source.build_error(self.line_numbers[row_index], cause)

    def check_ids(self, ids: Column, first_id: int = 1) -> None:
        """Raise ``InputError`` unless ``ids`` are consecutive from ``first_id``."""
        if ids != (expected_ids := build_id_column(first_id, len(ids))):
            row_index = next(index for index, cell in enumerate(ids) if cell != expected_ids[index])
            cause = f"word {expected_ids[row_index]} is numbered {ids[row_index]!r}"
            remedy = "Check for a missing line, or a missing empty line after a sentence."
            raise self.source.build_error(self.line_numbers[row_index], cause, remedy)

    def parse_heads(self, cells: Column, relations: Column) -> tuple[tuple[int, ...], dict[str, Column]]:
        """Return 0-based head indices from ``cells``, which are 1-based with 0 for the root, and extra columns.

        There are no heads if ``cells`` are blank, are a placeholder given ``relations``, or have a cycle. Cycles occur
        even in gold files, so those cells are returned as an entry for ``Sentence.columns``, to be written back.
        """
        if not discard_if_blank(cells):
            return (), {}
        try:
            heads = tuple(map(_HEAD_INDEX_BY_ID.__getitem__, cells))
        except KeyError:
            heads = tuple(int(cell) - 1 if is_unsigned_integer(cell) else len(cells) for cell in cells)
        if max(heads) >= len(cells):
            row_index = heads.index(max(heads))
            cause = f"the head is {cells[row_index]!r}, but the sentence has {len(cells)} words"
            raise self.build_error(row_index, cause)
        if not has_cycle(heads):
            return () if is_placeholder_tree(heads, relations) else heads, {}
        _warn_about_cycles(str(self.source.path))
        return (), {"HEAD": cells}


@cache  # Warn once per file.
def _warn_about_cycles(path: str) -> None:
    log.warning(f"Some sentences of {path} have a dependency cycle. They are read without a tree.")


def discard_if_blank(cells: Column) -> Column:
    """Return ``cells``, or an empty column if every cell is an underscore."""
    return cells if cells and (cells[0] != "_" or cells.count("_") < len(cells)) else ()


def get_word_column(sentence: Sentence) -> Column:
    """Return the words of ``sentence``, or ``EMPTY_SENTENCE`` if it has none."""
    return sentence.words or EMPTY_SENTENCE


def build_head_column(sentence: Sentence) -> Sequence[str]:
    """Return the 1-based heads of ``sentence``, or the cells that ``Table.parse_heads`` stored."""
    return [str(head - ROOT) for head in sentence.heads] or sentence.columns.get("HEAD", ())


def format_rows(
    columns: Iterable[Sequence[str]], row_count: int, sink: Sink, *, allow_spaces: bool = True
) -> list[str]:
    """Return ``row_count`` tab-separated lines from ``columns``. An empty column or cell becomes an underscore.

    Delimiters inside a cell, which include spaces unless ``allow_spaces``, are replaced and counted in ``sink``.
    """
    forbidden, replacement = (_DELIMITER, " ") if allow_spaces else (_DELIMITER_OR_SPACE, "_")
    filled_columns = [column or ("_",) * row_count for column in columns]
    lines = list(map("\t".join, zip(*filled_columns, strict=True)))
    text = "\t".join(lines)
    invalid_substrings = "\r", "\n", "\0", "\t\t", *((" \t", "\t ") if allow_spaces else " ")
    if (
        text.count("\t") == row_count * len(filled_columns) - 1
        and text == text.strip()
        and not any(substring in text for substring in invalid_substrings)
    ):
        return lines

    def sanitize_cell(cell: str) -> str:
        sanitized_cell = forbidden.sub(replacement, cell).strip(" ") or "_"
        sink.losses[REPLACED_CHARACTER_LOSS] += sanitized_cell != (cell or "_")
        return sanitized_cell

    return ["\t".join(map(sanitize_cell, row)) for row in zip(*filled_columns, strict=True)]


def write_block(lines: Iterable[str], sink: Sink) -> None:
    """Write ``lines``, followed by an empty line, to ``sink``."""
    sink.stream.write("\n".join(lines) + "\n\n")
