"""Trandabăț's rules, which give each target token the B-I-O tag of the source tokens that it is linked to."""

from collections.abc import Sequence
from typing import NamedTuple

from rolecast.model import Span


class _Tag(NamedTuple):
    span_index: int
    is_begin: bool


def project_bio_spans(
    spans: Sequence[Span], predicate_span_count: int, sources_by_target: Sequence[Sequence[int]]
) -> list[list[int]]:
    """Project one row of B-I-O tags.

    Args:
        spans: Source spans that do not overlap.
        predicate_span_count: How many of ``spans``, from the start, belong to the predicate.
        sources_by_target: The linked source tokens of each target token, in order. An unlinked source token
            (one-to-zero, many-to-zero) is in none of these lists, so it projects nothing.

    Returns:
        The target tokens of each span.
    """
    source_tags = {
        token: _Tag(index, token == span.start) for index, span in enumerate(spans) for token in range(*span)
    }
    target_tags: list[_Tag | None] = []
    started_spans = set()
    for sources in sources_by_target:
        # Many-to-one. The paper leaves many-to-many undefined: here the same rule applies to each target token.
        first, last = (source_tags.get(sources[0]), source_tags.get(sources[-1])) if sources else (None, None)
        tag = first if last is None or (first is not None and first.span_index < predicate_span_count) else last
        if tag is not None and tag.is_begin:  # One-to-many: only the first of a token's translations is tagged B.
            tag = _Tag(tag.span_index, tag.span_index not in started_spans)
            started_spans.add(tag.span_index)
        target_tags.append(tag)
    tokens_by_span: list[list[int]] = [[] for _ in spans]
    for token, tag in enumerate(target_tags):
        # Zero-to-one, and zero-to-many token by token.
        if not sources_by_target[token] and 0 < token < len(target_tags) - 1:
            previous_tag, next_tag = target_tags[token - 1], target_tags[token + 1]
            is_inside = previous_tag is not None and next_tag == _Tag(previous_tag.span_index, is_begin=False)
            tag = next_tag if is_inside else None
        if tag is not None:
            tokens_by_span[tag.span_index].append(token)
    return tokens_by_span
