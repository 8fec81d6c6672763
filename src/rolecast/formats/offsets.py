"""Conversion from a file's character offsets to the model's token spans."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from unicodedata import combining, is_normalized, normalize

from rolecast.formats.streams import Source
from rolecast.model import Argument, Proposition, Sentence, Span, build_spans, get_token_indices

CROSS_SENTENCE_LABELS = "the parts of labels that lie outside their predicate's sentence"
_NON_BMP_CHARACTER = re.compile("[\U00010000-\U0010ffff]")

LabelLocation = tuple[tuple[Span, ...], tuple[Span, ...]]
"""A label's token spans and character spans. The latter are empty where they coincide with the tokens."""


def locate_label(sentence: Sentence, character_spans: Iterable[Span]) -> LabelLocation:
    """Return the spans of the tokens of ``sentence`` that ``character_spans`` overlap, and the exact characters."""
    segments = tuple(sorted(set(character_spans)))
    if len(segments) == 1 and (span := sentence.get_token_span(segments[0])):  # The usual case, done directly.
        return (span,), () if segments[0] == (sentence.starts[span.start], sentence.ends[span.end - 1]) else segments
    token_spans = tuple(filter(None, map(sentence.get_token_span, segments)))
    if len(token_spans) > 1:
        token_spans = build_spans(get_token_indices(token_spans))
    return token_spans, () if not token_spans or sentence.get_character_spans(token_spans) == segments else segments


def reject_shifted_offsets(source: Source, line_number: int | None, text: str, spans: Iterable[Span | None]) -> None:
    """Raise ``InputError`` at ``line_number`` of ``source`` if ``spans`` match the NFC form of ``text`` better.

    This happens when an editor decomposes the accents of an annotated file, which shifts every later offset.
    """
    if is_normalized("NFC", text):
        return
    character_spans = list(filter(None, spans))
    if _count_bad_boundaries(text, character_spans) > _count_bad_boundaries(normalize("NFC", text), character_spans):
        cause = "the text's accents were decomposed after annotation, so the character offsets no longer match"
        raise source.build_error(line_number, cause, "Use the original file, or convert this one to Unicode NFC.")


def _count_bad_boundaries(text: str, spans: list[Span]) -> int:
    """Count the spans that start or end with whitespace, and the boundaries just before a combining mark."""
    padded_count = sum(text[start:end] != text[start:end].strip() for start, end in spans)
    return padded_count + sum(any(map(combining, text[offset : offset + 1])) for span in spans for offset in span)


class Utf16Index:
    """Converts the offsets that Java and JavaScript programs write, in UTF-16 code units, to offsets in ``text``."""

    def __init__(self, text: str) -> None:
        matches = _NON_BMP_CHARACTER.finditer(text)
        self._surrogate_offsets = [match.start() + preceding_count for preceding_count, match in enumerate(matches)]

    def convert_offsets(self, offsets: list[int]) -> list[int]:
        """Return the character offset of each of the UTF-16 ``offsets``."""
        if not self._surrogate_offsets:
            return offsets
        return [offset - bisect_left(self._surrogate_offsets, offset) for offset in offsets]


def build_proposition(
    source: Source,
    sentence: Sentence,
    predicate: list[Span],
    sense: str | None,
    links: Iterable[tuple[str, list[Span]]],
) -> Proposition:
    """Return a proposition from annotations that are positioned by characters.

    Args:
        source: The file, which is told of the labels that lie outside the sentence.
        sentence: The sentence that contains the predicate.
        predicate: The predicate's character spans, relative to the sentence.
        sense: Its roleset or frame.
        links: Each argument's role and character spans. A ``C-X`` link continues the last ``X``.
    """
    labels: list[tuple[str, list[Span]]] = []
    last_segments_by_role = {"V": predicate}
    for role, segments in links:
        if role.startswith("C-") and role[2:] in last_segments_by_role:
            last_segments_by_role[role[2:]] += segments
        else:
            last_segments_by_role[role] = segments = list(segments)
            labels.append((role, segments))

    def locate_segments(segments: list[Span]) -> LabelLocation:
        length = len(sentence.text)
        if any(start < 0 or end > length for start, end in segments):
            source.report_unread(CROSS_SENTENCE_LABELS)
            segments = [Span(max(start, 0), min(end, length)) for start, end in segments]
        return locate_label(sentence, [span for span in segments if span.start < span.end])

    spans, characters = locate_segments(predicate)
    arguments = tuple([Argument(role, None, *locate_segments(segments)) for role, segments in labels])
    return Proposition(spans, sense or None, arguments, characters=characters)


def find_token_offsets(text: str, forms: Iterable[str]) -> tuple[list[int], list[int]] | None:
    """Return the start and end offsets of ``forms`` in ``text``, or None if it does not contain them in order."""
    starts, ends, end = [], [], 0
    try:
        for form in forms:
            start = text.index(form, end)
            end = start + len(form)
            starts.append(start)
            ends.append(end)
    except ValueError:
        return None
    return starts, ends
