"""Plain text, with one sentence per line."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from rolecast.errors import InputError
from rolecast.formats.losses import REPLACED_CHARACTER_LOSS, Capability
from rolecast.formats.streams import Sink, Source
from rolecast.model import Sentence, split_tokens
from rolecast.model.limits import MAX_TEXT_LENGTH, MAX_WORD_COUNT
from rolecast.model.segmentation import iter_provisional_tokens

CAPABILITIES = frozenset({Capability.SPACING})

_NAACL_SENTENCE = re.compile(r"<s snum=\d+>(.*)</s>\s*")
_LINE_BREAK = re.compile(r"[\r\n\0]")


def build_raw_sentence(id: str, text: str, **fields: Any) -> Sentence:
    """Return a sentence with ``id``, ``text``, any other ``fields``, and ``tokenized=False``.

    Its words are a provisional split at spaces and punctuation, which a language-specific tokenizer should replace.
    """
    offsets = list(iter_provisional_tokens(text))
    starts, ends = zip(*offsets, strict=True) if offsets else ((), ())
    return Sentence(id, text, tuple([text[start:end] for start, end in offsets]), starts, ends, False, **fields)


def find_size_error(source: Source, line_number: int, text: str) -> InputError | None:
    """Return an error if ``text``, at ``line_number`` of ``source``, exceeds the limits of a sentence."""
    if len(text) <= MAX_WORD_COUNT:
        return None
    tokenize = split_tokens if source.tokenized else iter_provisional_tokens
    if len(text) <= MAX_TEXT_LENGTH and len(list(tokenize(text))) <= MAX_WORD_COUNT:
        return None
    cause = f"the sentence has more than {MAX_WORD_COUNT:,} words or {MAX_TEXT_LENGTH:,} characters"
    return source.build_error(line_number, cause, "Split it into sentences, or pass --documents or --skip-damaged.")


def _extract_text(line: str) -> str:
    if line.startswith("<s snum=") and (match := _NAACL_SENTENCE.fullmatch(line)):
        line = match[1]
    return line.strip(" \t")


def read_sentences(source: Source) -> Iterator[Sentence]:
    """Return an iterator over the sentences of ``source``. An empty line is a sentence with no words."""
    build_sentence = Sentence.from_line if source.tokenized else build_raw_sentence

    def parse_line(line: str, default_id: str) -> Sentence:
        if error := find_size_error(source, int(default_id), line):
            raise error
        return build_sentence(default_id, _extract_text(line))

    return source.parse_records(source.read_lines(), parse_line)


def read_token_lists(source: Source) -> Iterator[list[str]]:
    """Yield the tokens of each line of a tokenized ``source``, several times as fast as ``read_sentences``."""
    for line_number, line in enumerate(source.read_lines(), 1):
        if error := find_size_error(source, line_number, line):
            raise error
        words = _extract_text(line).split(" ")
        if "\t" in line or "" in words:
            words = split_tokens(_extract_text(line))
        yield words


def replace_line_breaks(text: str, sink: Sink) -> str:
    """Return ``text`` with a space for each line break or NUL, and count the replacements in ``sink``."""
    line, replacement_count = _LINE_BREAK.subn(" ", text)
    sink.losses[REPLACED_CHARACTER_LOSS] += replacement_count
    return line


def write_sentences(sentences: Iterable[Sentence], sink: Sink) -> None:
    """Write the text of ``sentences`` to ``sink``, one per line."""
    for sentence in sentences:
        sink.stream.write(replace_line_breaks(sentence.text, sink) + "\n")
