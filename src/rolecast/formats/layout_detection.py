"""Selection of the layout that fits the first sentences of a column file."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import dropwhile, groupby, islice
from statistics import fmean, mode

from rolecast.formats.bio import TAG_PATTERN
from rolecast.formats.layouts import LAYOUTS, WILDCARD, Layout
from rolecast.formats.streams import Source
from rolecast.formats.tables import Block, Column, read_blocks, split_rows

_SAMPLE_LINE_COUNT = 1000
_DOCUMENT_MARKERS = ("#begin document", "#end document")
_DOCUMENT_START = re.compile(r"#begin document \((.*)\);")
_VERB_LABEL = re.compile(r"\(V\*|^[BIS]-V$", re.MULTILINE)
_BRACKET = r"(\([^\s()*]+)*(\*[^\s(*]*|(?<=\w)\)+)"
_NUMBER = re.compile(r"\d+")
_NUMERIC_CELL = re.compile(r"\d[\d.,E+]*")
_RELATION = re.compile(r"(?!\d+$|.+\.\d+$).+")
_ROLE_PATTERNS = {"heads": re.compile(".*"), "brackets": re.compile(_BRACKET), "tags": TAG_PATTERN}
_CELL_PATTERNS = {
    **dict.fromkeys(("ID", "WORD_ID", "PART", "SENTENCE_NUMBER"), _NUMBER),
    **dict.fromkeys(("HEAD", "PHEAD"), re.compile(r"\d+|_")),
    **dict.fromkeys(("PARSE", "NAMES"), re.compile(rf"[-_]|{_BRACKET}")),
    "DEPREL": _RELATION,
    "FEAT": re.compile(r"(?!\d+$).*"),  # CoNLL-U has its heads in this column.
    "FILLPRED": re.compile(r"[YN_-]?"),
    "LU": re.compile(r"_|.+\.\w+"),
    "PREDICATE_LEMMA": re.compile(r"(?!\d+$).+"),
    "WORD_SENSE": re.compile(r"[^*(]+"),
}
_TREE_PATTERNS = {"HEAD": _NUMBER, "DEPREL": re.compile(r"(?![\d_-]+$).+")}
_SENSE_NUMBER = re.compile(r"-|\d+|[A-Z]{2}")


def read_word_blocks(source: Source, skip_comments: bool) -> Iterator[Block]:
    """Yield the rows of each sentence of ``source``. Without ``skip_comments``, a row may start with the word ``#``."""
    document = ""
    for first_line_number, lines in read_blocks(source):
        word_lines = lines
        if any(line[0] == "#" for line in lines):
            document = next((match[1] for line in lines if (match := _DOCUMENT_START.match(line))), document)
            word_lines = [line for line in lines if not line.startswith(_DOCUMENT_MARKERS)]
            if skip_comments:
                word_lines = list(dropwhile(lambda line: line[0] == "#", word_lines))
        if not word_lines:
            continue
        first_line_number += lines.index(word_lines[0])
        if " " in document:  # DKPro Core writes the name verbatim, although spaces separate its columns.
            word_lines = [line.replace(document, "_".join(document.split()), 1) for line in word_lines]
        yield Block(first_line_number, word_lines)


def read_sample(source: Source) -> list[list[Column]]:
    """Return the columns of the first sentences of ``source``, without the rows that have an unusual width."""
    lines = [line.rstrip(" \t\r") for line in islice(source.read_lines(), _SAMPLE_LINE_COUNT)]
    documents = [match[1] for line in lines if (match := _DOCUMENT_START.match(line))]
    for document in {document for document in documents if " " in document}:
        lines = [line.replace(document, "_", 1) for line in lines]
    sentences = []
    for has_text, block_lines in groupby(lines, bool):
        if has_text and (rows := split_rows([line for line in block_lines if line[0] != "#"])):
            width = mode(map(len, rows))
            sentences.append(list(zip(*(row for row in rows if len(row) == width), strict=True)))
    return sentences


def detect_layout(sample: list[list[Column]], format: str | None = None, *, strict: bool = False) -> Layout | None:
    """Return the layout of a file, with its wildcard expanded, or None if no layout fits.

    Args:
        sample: The result of ``read_sample``.
        format: The file's format, if it is known.
        strict: Whether most sentences must fit in every cell. Otherwise the best fit is accepted as a last resort, so
            that a malformed line is reported with its line number.
    """
    if not sample:
        return None
    best_layout, best_score = None, 0.5
    for template in LAYOUTS:
        if (layout := _expand_wildcard(template, sample)) is None:
            continue
        role_texts = ("\n".join(cells) for columns in sample for cells in columns[len(layout.leading_names) :])
        if layout.requires_verb_label and layout.format != format and not any(map(_VERB_LABEL.search, role_texts)):
            continue
        scores = [_score_sentence(layout, columns) for columns in sample]
        if 2 * scores.count(1) > len(scores):
            return layout
        if fmean(scores) > best_score:
            best_layout, best_score = layout, fmean(scores)
    return None if strict else best_layout


def _expand_wildcard(layout: Layout, sample: list[list[Column]]) -> Layout | None:
    """Repeat the wildcard so that TARGET is the last column before the role columns."""
    if WILDCARD not in layout.leading_names:
        return layout
    pattern = _ROLE_PATTERNS[layout.notation]

    def count_leading_columns(columns: list[Column]) -> int:
        width = len(columns) - len(layout.trailing_names)
        while width > 1 and _get_match_ratio(pattern, columns[width - 1]) > 0.5:
            width -= 1
        return width

    column_count = mode(map(count_leading_columns, sample)) - len(layout.leading_names) + 1
    if column_count < 0:
        return None
    return replace(layout, columns=layout.columns.replace(WILDCARD, f"{WILDCARD} " * column_count))


def _get_match_ratio(pattern: re.Pattern[str], cells: Column) -> float:
    return 1 - sum(cells.count(cell) for cell in set(cells) if not pattern.fullmatch(cell)) / len(cells)


def _score_sentence(layout: Layout, columns: list[Column]) -> float:
    """Return the lowest share of valid cells in any column."""
    if len(columns) < layout.min_width:
        return 0
    role_end = len(columns) - len(layout.trailing_names)
    role_columns = columns[len(layout.leading_names) : role_end]
    if "LU" in layout.leading_names and len(role_columns) != 1:
        return 0
    named_columns: Iterable[tuple[str, Column]] = (
        *zip(layout.leading_names, columns, strict=False),
        *zip(layout.trailing_names, columns[role_end:], strict=True),
    )
    score = 1.0
    for name, cells in named_columns:
        if not (score := min(score, _score_column(layout, name, cells))):
            return 0
    return min([score, *(_get_match_ratio(_ROLE_PATTERNS[layout.notation], cells) for cells in role_columns)])


def _score_column(layout: Layout, name: str, cells: Column) -> float:
    if layout.requires_tree and name in _TREE_PATTERNS:
        return _get_match_ratio(_TREE_PATTERNS[name], cells)
    if name == "TARGET":
        return len(cells) < 3 or "-" in cells
    if name == "SENNA_PARSE":
        return cells[0].startswith("(S1")
    if layout.requires_verb_label and name == "FRAMESET":
        return len(cells) < 3 or ("-" in cells and _get_match_ratio(_SENSE_NUMBER, cells))
    if layout.requires_verb_label and name == "FORM":  # A column of ids or document names is not the words.
        is_numeric = all(map(_NUMERIC_CELL.fullmatch, cells))
        return len(cells) < 2 or not (is_numeric or (len(set(cells)) == 1 and cells[0] != "_"))
    return _get_match_ratio(_CELL_PATTERNS[name], cells) if name in _CELL_PATTERNS else 1
