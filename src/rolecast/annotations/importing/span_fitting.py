"""Fitting the spans that are derived for a file of heads between a predicate's other labels."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from rolecast.annotations.sentence_review import Label
from rolecast.model import build_spans


def fit_spans(labels: Sequence[Label], derived_indices: Collection[int], predicate: Label) -> list[Label]:
    """Return the arguments ``labels`` of ``predicate``, none overlapping those at ``derived_indices``.

    A derived span yields to another span, unless its head is inside that span.
    """
    fitted, heads = list(labels), {label.head for label in labels}
    for index in derived_indices:
        fitted[index] = _exclude_tokens(fitted[index], {*heads, *predicate.tokens})
        for other_index, other in enumerate(fitted):
            label = fitted[index]
            if other.head != label.head and label.head in other.tokens:
                fitted[other_index] = _exclude_tokens(other, label.tokens)
            elif other.head != label.head:
                fitted[index] = _exclude_tokens(label, other.tokens)
    return fitted


def _exclude_tokens(label: Label, excluded: Collection[int | None]) -> Label:
    """Return ``label`` with only the run of tokens around its head that are not ``excluded``."""
    tokens = [token for token in label.tokens if token == label.head or token not in excluded]
    if label.head is None or len(tokens) == len(label.tokens):
        return label
    return replace(label, spans=tuple(span for span in build_spans(tokens) if span.start <= label.head < span.end))
