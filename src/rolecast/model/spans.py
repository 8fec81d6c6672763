"""Ranges of token indices or character offsets."""

from collections.abc import Iterable
from typing import NamedTuple


class Span(NamedTuple):
    """The half-open range ``[start, end)``."""

    start: int
    end: int

    def overlaps(self, other: "Span") -> bool:
        """Return whether this span and ``other`` intersect."""
        return self.start < other.end and other.start < self.end


def get_token_indices(spans: Iterable[Span]) -> list[int]:
    """Return the token indices that ``spans`` cover, in the order of ``spans``."""
    return [token for start, end in spans for token in range(start, end)]


def build_spans(tokens: Iterable[int]) -> tuple[Span, ...]:
    """Return the minimal sorted spans that cover exactly the token indices ``tokens``."""
    spans: list[Span] = []
    for token in sorted(set(tokens)):
        if spans and spans[-1].end == token:
            spans[-1] = Span(spans[-1].start, token + 1)
        else:
            spans.append(Span(token, token + 1))
    return tuple(spans)
