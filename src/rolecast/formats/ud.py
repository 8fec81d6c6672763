"""The Universal Dependencies sentence layout, shared by CoNLL-U and CoNLL-U Plus."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from rolecast.formats.losses import SYNTAX_CAPABILITIES, Capability
from rolecast.formats.offsets import find_token_offsets
from rolecast.formats.streams import Sink, Source
from rolecast.formats.tables import (
    EMPTY_SENTENCE,
    Block,
    Column,
    Table,
    discard_if_blank,
    format_rows,
    read_commented_blocks,
    split_regular_columns,
    split_rows,
    write_block,
)
from rolecast.formats.text import replace_line_breaks
from rolecast.model import Coverage, Multiword, Proposition, Sentence, Span

COLUMN_NAMES = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
CAPABILITIES = SYNTAX_CAPABILITIES | {
    Capability.IDS,
    Capability.DOCUMENTS,
    Capability.SPACING,
    Capability.WORDS,
    Capability.UD_LINES,
    Capability.COVERAGE,
}

_METADATA = re.compile(r"#\s*(sent_id|text|sentence-text|newdoc(?: id)?|propbank|global\.columns)\s*(?:[=:]\s*(.*))?")
_COVERAGE_BY_MARKER = {"no-up": Coverage.NONE, "partial": Coverage.PARTIAL}
_MARKER_BY_COVERAGE = {coverage: marker for marker, coverage in _COVERAGE_BY_MARKER.items()}
_MULTIWORD_ID = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")
_EMPTY_NODE_ID = re.compile(r"([0-9]{1,9})\.[0-9]+")

LabelParser = Callable[[Table, dict[str, Column]], tuple[Proposition, ...] | None]
"""Receives a table and its columns by name, and removes the columns that it parses. Returns None if unannotated."""


def read_sentences(
    source: Source, column_names: Sequence[str], parse_labels: LabelParser, *, columns_declared: bool = False
) -> Iterator[Sentence]:
    """Read a file in the UD layout.

    Args:
        source: The file.
        column_names: The names of its leading columns.
        parse_labels: Parses a sentence's propositions.
        columns_declared: Whether the file declares its columns, so that an extra column on some lines is an error.

    Returns:
        An iterator over the sentences.
    """
    document: str | None = None

    def parse_block(record: tuple[list[str], Block], default_id: str) -> Sentence:
        nonlocal document
        comment_lines, block = record
        metadata, comments = {}, []
        for comment in comment_lines:
            if (match := _METADATA.fullmatch(comment)) and (match[1] != "propbank" or match[2] in _COVERAGE_BY_MARKER):
                metadata[match[1]] = match[2]
            else:
                comments.append(comment)
        if "newdoc id" in metadata or "newdoc" in metadata:
            document = metadata.get("newdoc id")
        if columns_declared:
            _reject_extra_column(source, block, len(column_names))
        table, multiwords, empty_nodes = _parse_table(source, block, column_names)
        columns = dict(zip(column_names, table.columns, strict=False))
        blank_column = ("_",) * len(columns.pop("ID"))
        propositions = parse_labels(table, columns)
        coverage = Coverage.NONE if propositions is None else Coverage.FULL
        coverage = _COVERAGE_BY_MARKER.get(metadata.get("propbank", ""), coverage)
        sentence_id, words = metadata.get("sent_id") or default_id, columns.pop("FORM", blank_column)
        if words == EMPTY_SENTENCE:
            return Sentence(sentence_id, "", coverage=coverage, document=document, comments=tuple(comments))
        text = metadata.get("text") or metadata.get("sentence-text") or ""
        if (offsets := _find_offsets(text, words, multiwords)) is None:
            if text:
                comments.append(f"# text_as_given = {text}")
            text = _reconstruct_text(words, multiwords, columns.get("MISC", blank_column))
            offsets = _find_offsets(text, words, multiwords) or ((), ())
        relations = discard_if_blank(columns.pop("DEPREL", ()))
        heads, invalid_columns = table.parse_heads(columns.pop("HEAD", ()), relations)
        columns |= invalid_columns
        return Sentence(
            sentence_id,
            text,
            words,
            *offsets,
            lemmas=discard_if_blank(columns.pop("LEMMA", ())),
            tags=discard_if_blank(columns.pop("UPOS", ())),
            fine_tags=discard_if_blank(columns.pop("XPOS", ())),
            features=discard_if_blank(columns.pop("FEATS", ())),
            heads=heads,
            relations=relations,
            propositions=propositions or (),
            coverage=coverage,
            document=document,
            multiwords=multiwords,
            empty_nodes=empty_nodes,
            comments=tuple(comments),
            columns={name: cells for name, cells in columns.items() if discard_if_blank(cells)},
        )

    return source.parse_records(read_commented_blocks(source, keep_tabs=columns_declared), parse_block)


def _reject_extra_column(source: Source, block: Block, width: int) -> None:
    is_too_wide = [line.count("\t") >= width for line in block.lines]
    if any(is_too_wide) and not all(is_too_wide):
        cause = f"the line has more than the {width} columns that the file declares"
        raise source.build_error(block.first_line_number + is_too_wide.index(True), cause)


def _parse_table(
    source: Source, block: Block, column_names: Sequence[str]
) -> tuple[Table, tuple[Multiword, ...], Column]:
    """Separate the rows of ``block`` into a table of words, the multiword tokens and the empty nodes."""
    if block.lines[-1].startswith(f"{len(block.lines)}\t"):
        columns = split_regular_columns(block.lines)
        if len(columns) >= len(column_names):
            return Table(source, block.line_numbers, columns), (), ()
    word_rows: list[list[str]] = []
    word_line_numbers, multiwords, empty_nodes = [], [], []
    multiword_end = multiword_line_number = 0
    for line_number, row in zip(block.line_numbers, split_rows(block.lines), strict=True):
        if row[0].isdigit() or not ((id_range := _MULTIWORD_ID.fullmatch(row[0])) or _EMPTY_NODE_ID.fullmatch(row[0])):
            word_rows.append(row)
            word_line_numbers.append(line_number)
            continue
        cells = dict(zip(column_names, row, strict=False))
        if not id_range:
            empty_nodes.append("\t".join(cells.get(name) or "_" for name in COLUMN_NAMES))
        elif int(id_range[1]) != len(word_rows) + 1 or not multiword_end < int(id_range[1]) <= int(id_range[2]):
            cause = f"the multiword token {row[0]} does not directly precede its words, or overlaps another"
            raise source.build_error(line_number, cause)
        else:
            multiword_end, multiword_line_number = int(id_range[2]), line_number
            span = Span(len(word_rows), multiword_end)
            multiwords.append(Multiword(span, cells.get("FORM") or "_", cells.get("MISC") or "_"))
    if multiword_end > len(word_rows) or not word_rows:
        cause = "the line refers to words that the sentence does not have"
        raise source.build_error(multiword_line_number or block.first_line_number, cause)
    table = Table.from_rows(source, word_line_numbers, word_rows, len(column_names))
    table.check_ids(table.columns[0])
    return table, tuple(multiwords), tuple(empty_nodes)


def _reconstruct_text(words: Column, multiwords: tuple[Multiword, ...], misc_column: Column) -> str:
    tokens = list(zip(words, misc_column, strict=True))
    for multiword in reversed(multiwords):
        tokens[slice(*multiword.words)] = [(multiword.form, multiword.misc)]
    return "".join(form if "SpaceAfter=No" in misc else form + " " for form, misc in tokens).removesuffix(" ")


def _find_offsets(
    text: str, words: Column, multiwords: tuple[Multiword, ...]
) -> tuple[tuple[int, ...], tuple[int, ...]] | None:
    """Return the start and end offsets of ``words`` in ``text``, or None if it does not contain them in order."""
    forms = list(words)
    for multiword in reversed(multiwords):
        forms[slice(*multiword.words)] = [multiword.form]
    if (token_offsets := find_token_offsets(text, forms)) is None:
        return None
    starts, ends = token_offsets
    for multiword in multiwords:
        start_index, end_index = multiword.words
        for offsets in (starts, ends):
            offsets[start_index : start_index + 1] *= end_index - start_index
    return tuple(starts), tuple(ends)


def write_sentences(
    sentences: Iterable[Sentence],
    sink: Sink,
    build_columns: Callable[[Sentence], list[Sequence[str]]],
    *,
    has_label_columns: bool,
) -> None:
    """Write a file in the UD layout.

    Args:
        sentences: The sentences to write.
        sink: The output.
        build_columns: Returns all the columns of a sentence.
        has_label_columns: Whether every sentence has label columns, so that an unannotated one needs a marker.
    """
    document = None
    for sentence in sentences:
        # UD's validator requires an id with no whitespace, and a text that consists of the rows' words.
        sentence_id = "_".join(sentence.id.split())
        sink.losses[Capability.IDS.value] += sentence_id != sentence.id
        text = sentence.text.strip() if sentence.words else EMPTY_SENTENCE[0]
        comments = [f"# sent_id = {sentence_id}", f"# text = {text}", *sentence.comments]
        sink.losses[Capability.SPACING.value] += sentence.text != sentence.text.strip() or (
            not sentence.words and bool(sentence.text)
        )
        if sentence.document != document:
            document = sentence.document
            comments.insert(0, f"# newdoc id = {document}" if document else "# newdoc")
        marker = _MARKER_BY_COVERAGE.get(sentence.coverage)
        if marker and (has_label_columns or sentence.propositions or sentence.coverage != Coverage.NONE):
            comments.append(f"# propbank = {marker}")
        columns = build_columns(sentence)
        lines = format_rows(columns, len(columns[0]), sink)
        if sentence.multiwords or sentence.empty_nodes:
            lines = _insert_non_word_lines(sentence, lines, len(columns), sink)
        write_block([*(replace_line_breaks(comment, sink) for comment in comments), *lines], sink)


def _insert_non_word_lines(sentence: Sentence, word_lines: list[str], width: int, sink: Sink) -> list[str]:
    """Merge the lines of empty nodes and multiword tokens, in that order, before the word that follows them."""
    padding = "\t_" * (width - len(COLUMN_NAMES))
    keyed_lines = [((word_index, 2), line) for word_index, line in enumerate(word_lines)]
    for node in sentence.empty_nodes:
        if match := _EMPTY_NODE_ID.match(node):
            keyed_lines.append(((int(match[1]), 0), replace_line_breaks(node, sink) + padding))
    for multiword in sentence.multiwords:
        start, end = multiword.words
        cells = [f"{start + 1}-{end}", multiword.form, *"_______", multiword.misc]
        keyed_lines.append(((start, 1), format_rows([[cell] for cell in cells], 1, sink)[0] + padding))
    return [line for _, line in sorted(keyed_lines, key=lambda keyed_line: keyed_line[0])]
