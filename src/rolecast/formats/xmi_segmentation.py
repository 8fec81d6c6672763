"""Adapts a sentence's offsets to INCEpTION's consistency checks.

They reject tokens that overlap, empty tokens and sentences, and annotations that start or end with whitespace. So the
words of a multiword token, which share their offsets, each get a part of it: *du* is *d* (de) and *u* (le).
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from rolecast.formats.losses import Capability
from rolecast.formats.tables import get_word_column
from rolecast.model import Argument, Proposition, Sentence, Span, build_spans

REBUILT_TEXT_LOSS = "sentences' text, rebuilt from the words because a word has no characters of its own"
# INCEpTION also trims direction marks. XML's forbidden characters are written as spaces.
_TRIMMED = r"\s\0-\x1f\u200e\u200f\ufeff\ufffe\uffff"
_CONTENT = re.compile(rf"[^{_TRIMMED}](?:.*[^{_TRIMMED}])?", re.DOTALL)


class Segmentation(NamedTuple):
    """The text to write for a sentence, and the position of each word in it."""

    text: str
    spans: list[Span]
    orders: list[int]
    """Each word's index within its multiword token."""
    text_offset: int | None
    """The offset of ``text`` in the sentence's own text, or None if it was rebuilt from the words."""

    def get_label_spans(self, label: Argument | Proposition) -> list[Span]:
        """Return the character spans of ``label`` in ``text``."""
        if label.characters and self.text_offset is not None:
            shifted_spans = (Span(start - self.text_offset, end - self.text_offset) for start, end in label.characters)
            if spans := list(filter(None, (_trim_span(self.text, span) for span in shifted_spans))):
                return spans
        token_spans = label.predicate if isinstance(label, Proposition) else label.spans or build_spans(label.tokens)
        return [Span(self.spans[start].start, self.spans[end - 1].end) for start, end in token_spans]


def _trim_span(text: str, span: Span) -> Span | None:
    match = _CONTENT.search(text, max(span.start, 0), span.end)
    return Span(*match.span()) if match else None


def segment_sentence(sentence: Sentence, losses: Counter[str]) -> Segmentation:
    """Return a valid segmentation of ``sentence``, and count any change to its text in ``losses``."""
    offset, end = _trim_span(sentence.text, Span(0, len(sentence.text))) or (0, 0)
    text, spans = sentence.text[offset:end], []
    orders: list[int] = []
    word_spans = (Span(start - offset, end - offset) for start, end in zip(sentence.starts, sentence.ends, strict=True))
    for token_span, group in groupby(zip(word_spans, sentence.words, strict=True), lambda word: word[0]):
        words = [word for _, word in group]
        spans += _split_token(text, token_span, words)
        orders += range(len(words))
    is_disjoint = all(left.end <= right.start for left, right in pairwise(spans))
    if sentence.words and len(spans) == len(sentence.words) and is_disjoint:
        losses[Capability.SPACING.value] += text != sentence.text
        return Segmentation(text, spans, orders, offset)
    losses[REBUILT_TEXT_LOSS if sentence.words else Capability.SPACING.value] += bool(sentence.text)
    return _join_words(get_word_column(sentence))


def _split_token(text: str, span: Span, words: Sequence[str]) -> list[Span]:
    """Return a part of ``span`` for each of ``words``, or fewer if it has too few characters."""
    start, end = _trim_span(text, span) or (0, 0)
    if end - start < len(words):
        return []
    bounds = [start]
    for remaining_count, word in zip(range(len(words) - 1, 0, -1), words, strict=False):
        bounds.append(min(bounds[-1] + max(len(word), 1), end - remaining_count))
    return list(filter(None, (_trim_span(text, Span(*bound_pair)) for bound_pair in pairwise([*bounds, end]))))


def _join_words(words: Iterable[str]) -> Segmentation:
    forms = [match[0] if (match := _CONTENT.search(word)) else "_" for word in words]
    starts = accumulate((len(form) + 1 for form in forms), initial=0)
    spans = [Span(start, start + len(form)) for start, form in zip(starts, forms, strict=False)]
    return Segmentation(" ".join(forms), spans, [0] * len(forms), None)
