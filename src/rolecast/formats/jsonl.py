"""Rolecast's lossless format: a header line, then one serialized ``Sentence`` per line."""

from collections.abc import Iterable, Iterator
from operator import gt

import msgspec

from rolecast.formats.losses import Capability
from rolecast.formats.streams import Sink, Source
from rolecast.formats.trees import has_cycle
from rolecast.model import ROOT, Argument, CorpusInfo, Proposition, Sentence, Span

_MAX_STORED_WORD_COUNT = 100_000
"""Above the other formats' limit, since version 0.1.0 stored corpora and runs with sentences this long."""
CAPABILITIES = frozenset(Capability)
FORMAT_VERSION = 1


class _Header(msgspec.Struct):
    version: int = msgspec.field(name="rolecast")
    info: CorpusInfo = CorpusInfo()


def _read_numbered_lines(source: Source) -> Iterator[tuple[int, str]]:
    numbered_lines = enumerate(source.read_lines(), 1)
    return ((line_number, line) for line_number, line in numbered_lines if line and not line.isspace())


def _parse_header(source: Source, lines: Iterator[tuple[int, str]]) -> CorpusInfo:
    line_number, line = next(lines, (1, ""))
    try:
        header = msgspec.json.decode(line, type=_Header)
    except (msgspec.DecodeError, RecursionError):
        header = None
    if header is None or header.version < 1:
        remedy = f'A corpus in Rolecast\'s format starts with {{"rolecast": {FORMAT_VERSION}}}.'
        raise source.build_error(line_number, "this is not a Rolecast header", remedy)
    if header.version > FORMAT_VERSION:
        cause = f"the file has format version {header.version}, but this Rolecast reads up to version {FORMAT_VERSION}"
        raise source.build_error(line_number, cause, "Upgrade Rolecast.")
    return header.info


def read_header(source: Source) -> CorpusInfo:
    """Return the metadata in the first line of ``source``."""
    return _parse_header(source, _read_numbered_lines(source))


def read_sentences(source: Source) -> Iterator[Sentence]:
    """Yield the sentences of ``source``, with every index validated."""
    decoder = msgspec.json.Decoder(Sentence)

    def parse_line(numbered_line: tuple[int, str], default_id: str) -> Sentence:
        line_number, line = numbered_line
        try:
            sentence = decoder.decode(line)
        except (msgspec.DecodeError, RecursionError) as error:
            raise source.build_error(line_number, f"this is not a valid sentence: {error}") from None
        if len(sentence.words) > _MAX_STORED_WORD_COUNT:
            raise source.build_error(line_number, f"the sentence has more than {_MAX_STORED_WORD_COUNT:,} words")
        if cause := _find_token_error(sentence) or _find_label_error(sentence):
            raise source.build_error(line_number, cause)
        return sentence

    lines = _read_numbered_lines(source)
    _parse_header(source, lines)
    yield from source.parse_records(lines, parse_line, check_size=False)


def _find_token_error(sentence: Sentence) -> str | None:
    word_count, starts, ends, heads = len(sentence.words), sentence.starts, sentence.ends, sentence.heads
    optional_columns = (
        *(sentence.lemmas, sentence.tags, sentence.fine_tags, sentence.features, heads, sentence.relations),
        *sentence.columns.values(),
    )
    if not len(starts) == len(ends) == word_count or not set(map(len, optional_columns)) <= {0, word_count}:
        return f"a column does not have a value for each of the {word_count} words"
    if word_count and (min(starts) < 0 or max(ends) > len(sentence.text) or any(map(gt, starts, ends))):
        return "a word's offsets lie outside the text"
    if heads and (min(heads) < ROOT or max(heads) >= word_count or has_cycle(heads)):
        return "the heads do not form a tree over the words"
    if sentence.multiwords and not _are_in_range([multiword.words for multiword in sentence.multiwords], word_count):
        return f"a multiword token lies outside the {word_count} words"
    return None


def _find_label_error(sentence: Sentence) -> str | None:
    word_count = len(sentence.words)

    def is_in_range(label: Argument | Proposition, spans: tuple[Span, ...]) -> bool:
        return (
            (label.head is None or 0 <= label.head < word_count)
            and (not spans or _are_in_range(spans, word_count))
            and (not label.characters or _are_in_range(label.characters, len(sentence.text)))
        )

    for proposition in sentence.propositions:
        if not is_in_range(proposition, proposition.predicate):
            return f"the predicate {proposition.sense} lies outside the {word_count} words"
        for argument in proposition.arguments:
            if not is_in_range(argument, argument.spans):
                return f"the argument {argument.role} lies outside the {word_count} words"
    return None


def _are_in_range(spans: Iterable[Span], length: int) -> bool:
    return all(0 <= start < end <= length for start, end in spans)


def write_sentences(sentences: Iterable[Sentence], sink: Sink) -> None:
    """Write the header and ``sentences`` to ``sink``."""
    encode, stream = msgspec.json.Encoder().encode, sink.stream.buffer
    stream.write(encode(_Header(FORMAT_VERSION, sink.info)) + b"\n")
    for sentence in sentences:
        stream.write(encode(sentence) + b"\n")
