"""B-I-O spans, with a word and its tag on each line. The spans are the arguments of a predicate-less proposition."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from rolecast.formats.brackets import resolve_overlaps
from rolecast.formats.losses import DISCONTINUITY_LOSS, Capability
from rolecast.formats.streams import Sink, Source
from rolecast.formats.tables import (
    EMPTY_SENTENCE,
    Block,
    format_rows,
    get_word_column,
    read_blocks,
    split_rows,
    write_block,
)
from rolecast.model import Argument, Coverage, Proposition, Sentence, Span

CAPABILITIES = frozenset({Capability.WORDS, Capability.PROPOSITIONS, Capability.SPANS})
TAG_PATTERN = re.compile(r"O|[BIESLU]-\S+|[BI]")
_JOINED_TAG = re.compile(r"[,;](O|[BIESLU]-[^,;]+)$")
_METADATA_LINE = re.compile(r"-DOCSTART-|# ?[\w .-]+ = [^\t]*$")
_HEADER_ROW = re.compile(r"(word|token|form)s?\s.*(tag|label|ner|bio|iob)s?$", re.IGNORECASE)
_SAMPLE_SENTENCE_COUNT = 200
_MAX_COLUMN_COUNT = 12


def _read_word_blocks(source: Source) -> Iterator[Block]:
    for block_index, (first_line_number, lines) in enumerate(read_blocks(source)):
        has_header = (
            block_index == 0 and _HEADER_ROW.match(lines[0]) and not TAG_PATTERN.fullmatch(lines[0].split()[-1])
        )
        start = 1 if has_header else 0
        while start < len(lines) and _METADATA_LINE.match(lines[start]):
            start += 1
        if start < len(lines):
            yield Block(first_line_number + start, lines[start:])


def _detect_columns(source: Source) -> tuple[int, int | None]:
    """Return the indices of the word column and of the last column of tags (as in CoNLL-2003), if there is one."""
    blocks = islice(_read_word_blocks(source), _SAMPLE_SENTENCE_COUNT)
    rows = [row for block in blocks for row in split_rows(block.lines)]
    if 2 * sum(len(row) > 1 for row in rows) <= len(rows):
        if 2 * sum(bool(_JOINED_TAG.search(row[0])) for row in rows) > len(rows):
            cause = "a comma or a semicolon separates each word from its tag"
            raise source.build_error(None, cause, "Save the file with tabs between its columns.")
        return 0, None
    tag_counts = [
        sum(len(row) > index and bool(TAG_PATTERN.fullmatch(row[index])) for row in rows)
        for index in range(1, _MAX_COLUMN_COUNT)
    ]
    min_count = 0.9 * max(tag_counts)
    tag_column = max((index for index, count in enumerate(tag_counts, 1) if count >= min_count > 0), default=1)
    has_id_column = tag_column > 1 and all(row[0].isdigit() for row in rows)
    for index in range(1 + has_id_column, max(map(len, rows))):
        if index != tag_column and any(row[index] not in ("_", "-", "O") for row in rows if index < len(row)):
            source.report_unread(f"column {index + 1}")
    return int(has_id_column), tag_column


def parse_tag_column(source: Source, line_numbers: Sequence[int], tags: Iterable[str]) -> list[tuple[str, Span]]:
    """Return the roles and spans in ``tags``, which were read at ``line_numbers`` of ``source``."""
    segments: list[tuple[str, Span]] = []
    open_role = None
    for word_index, tag in enumerate(tags):
        if tag == "O":
            open_role = None
            continue
        if not TAG_PATTERN.fullmatch(tag):
            cause = f"{tag!r} is not a tag such as O, B-PER or I-PER" if tag else "the word has no tag"
            raise source.build_error(line_numbers[word_index], cause)
        role = tag[2:] or "SPAN"
        start = segments.pop()[1].start if tag[0] in "IEL" and role == open_role else word_index
        segments.append((role, Span(start, word_index + 1)))
        open_role = role if tag[0] in "BI" else None
    return segments


def read_sentences(source: Source) -> Iterator[Sentence]:
    """Return an iterator over the sentences of ``source``, whose tags may be IOB1, IOB2, BIOES or BILOU."""
    word_column, tag_column = _detect_columns(source)

    def parse_block(block: Block, default_id: str) -> Sentence:
        rows = split_rows(block.lines)
        tags = [row[tag_column] if tag_column < len(row) else "" for row in rows] if tag_column else []
        arguments = [Argument(role, spans=(span,)) for role, span in parse_tag_column(source, block.line_numbers, tags)]
        words = tuple(row[word_column] for row in rows)
        if words == EMPTY_SENTENCE:
            return Sentence(default_id, "")
        propositions = (Proposition(arguments=tuple(arguments)),) if arguments else ()
        coverage = Coverage.FULL if tag_column else Coverage.NONE
        return Sentence.from_words(default_id, words, propositions=propositions, coverage=coverage)

    return source.parse_records(_read_word_blocks(source), parse_block)


def write_sentences(sentences: Iterable[Sentence], sink: Sink) -> None:
    """Write the words of ``sentences``, with their arguments as IOB2 tags, to ``sink``."""
    for sentence in sentences:
        words = get_word_column(sentence)
        tags = ["O"] * len(words)
        for role, spans in resolve_overlaps(sentence.arguments, (), sink):
            sink.losses[DISCONTINUITY_LOSS] += len(spans) - 1
            for start, end in spans:
                tags[start:end] = [f"B-{role}", *[f"I-{role}"] * (end - start - 1)]
        write_block(format_rows([words, tags], len(words), sink, allow_spaces=False), sink)
