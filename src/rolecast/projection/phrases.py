"""Search for the target span that best corresponds to a source span.

A target token raises a span's score by its links into the source span, and lowers it by its other links. So a span
bridges a few unlinked tokens, but does not cross a clause to reach one spurious link. If the target has a tree, a span
is also penalized for not being a single phrase, and for omitting an unlinked dependent such as an article.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rolecast.model import Pair, Sentence, is_punctuation, to_lookup_form
from rolecast.utils.jit import compile_kernel

CONTENT, FUNCTION, PUNCTUATION = 0, 1, 2
"""Word classes."""
_FUNCTION_TAGS = frozenset(("ADP", "AUX", "CCONJ", "DET", "PART", "SCONJ"))
_MAX_FUNCTION_WORD_LENGTH = 3

_CLASS_WEIGHTS = (1.0, 0.6, 0.3)
"""The weight of a token's links, by word class."""
_EXTERNAL_LINK_PENALTY = 0.8
_UNLINKED_PENALTY = 0.1
_OMITTED_DEPENDENT_PENALTY = 0.5
_EXTRA_PHRASE_PENALTY = 0.15
_BOUNDARY_MISMATCH_PENALTY = 1.0
_MAX_EXTENSION = 6
"""How many tokens a span may extend past its outermost links."""
_TEMPERATURE = 0.2


def _classify_words(sentence: Sentence) -> list[int]:
    """Return each token's word class. Without tags, a short lower-case token counts as a function word."""
    words = sentence.words
    if sentence.tags:
        function_flags = [tag in _FUNCTION_TAGS for tag in sentence.tags]
    else:
        function_flags = [word.islower() and len(to_lookup_form(word)) <= _MAX_FUNCTION_WORD_LENGTH for word in words]
    return [
        PUNCTUATION if is_punctuation(word) else int(is_function)
        for word, is_function in zip(words, function_flags, strict=True)
    ]


class PairArrays(NamedTuple):
    """A sentence pair as arrays, in the order of the search kernel's parameters."""

    link_weights: NDArray[np.float32]
    """A row per source token and a column per target token."""
    target_totals: NDArray[np.float32]
    """The column sums of ``link_weights``."""
    source_classes: NDArray[np.int32]
    target_classes: NDArray[np.int32]
    target_heads: NDArray[np.int32]
    """Empty if the target has no tree."""
    scratch: NDArray[np.float32]
    """Working memory, since a kernel cannot allocate."""

    @classmethod
    def from_pair(cls, pair: Pair) -> Self:
        """Return the arrays for ``pair``."""
        target_length = len(pair.target.words)
        link_weights = np.zeros((len(pair.source.words), target_length), np.float32)
        for link in pair.links:
            # A gold file's possible links have no probability of their own.
            link_weights[link.source, link.target] = link.probability if link.sure else min(link.probability, 0.5)
        return cls(
            link_weights,
            link_weights.sum(axis=0),
            np.array(_classify_words(pair.source), np.int32),
            np.array(_classify_words(pair.target), np.int32),
            np.array(pair.target.heads, np.int32),
            np.empty((6, target_length), np.float32),
        )


class ScoredSpan(NamedTuple):
    """A half-open range of target tokens, with its search score and a confidence from 0 to 1."""

    start: int
    end: int
    score: float
    confidence: float


def find_best_span(
    arrays: PairArrays, source_start: int, source_end: int, excluded: NDArray[np.bool_], whole_phrase: bool
) -> ScoredSpan | None:
    """Find the highest-scoring target span for a source span.

    Args:
        arrays: The sentence pair.
        source_start: The source span's first token.
        source_end: The source span's exclusive end.
        excluded: A mask of the target tokens that the span must not contain.
        whole_phrase: Whether the span should include its unlinked dependents, such as articles and prepositions.

    Returns:
        The span, or None if only excluded tokens are linked to the source span.
    """
    span = ScoredSpan(*_search_spans(*arrays, source_start, source_end, excluded, whole_phrase))
    return span if span.end else None


@compile_kernel
def _search_spans(
    link_weights: NDArray[np.float32],
    target_totals: NDArray[np.float32],
    source_classes: NDArray[np.int32],
    classes: NDArray[np.int32],
    heads: NDArray[np.int32],
    scratch: NDArray[np.float32],
    source_start: int,
    source_end: int,
    excluded: NDArray[np.bool_],
    whole_phrase: bool,
) -> tuple[int, int, float, float]:
    """Return the fields of the best ``ScoredSpan``, or zeros. ``i`` indexes source tokens and ``j`` target tokens."""
    # Per target token: its score, its link weight into the source span, and the cost of omitting it as a dependent.
    token_scores, support, omission_costs = scratch[0], scratch[1], scratch[2]
    # Per target token: the omission cost of all its dependents, and the cost and count of those already in the span.
    dependent_costs, included_costs, included_counts = scratch[3], scratch[4], scratch[5]
    target_length, first_linked, last_linked = len(classes), len(classes), -1
    dependent_costs[:] = 0
    for j in range(target_length):
        internal = 0.0
        for i in range(source_start, source_end):
            internal += link_weights[i, j]
        support[j], external = min(internal, 1.0), min(target_totals[j] - internal, 1.0)
        unlinked = max(1.0 - support[j] - external, 0.0)
        token_scores[j] = _CLASS_WEIGHTS[classes[j]] * (
            support[j] - _EXTERNAL_LINK_PENALTY * external * (1 - support[j]) - _UNLINKED_PENALTY * unlinked
        )
        omission_costs[j] = (1 - external) * (whole_phrase and classes[j] != PUNCTUATION and not excluded[j])
        if len(heads) and heads[j] >= 0:
            dependent_costs[heads[j]] += omission_costs[j]
        if internal > 0:
            first_linked, last_linked = min(first_linked, j), j

    # ``normalizer`` is the softmax denominator over all candidate spans, relative to ``best_score``.
    best_start, best_end, best_score, normalizer = 0, 0, -1e9, 0.0
    source_start_class, source_end_class = source_classes[source_start], source_classes[source_end - 1]
    for start in range(max(first_linked - _MAX_EXTENSION, 0), last_linked + 1):
        total_score = total_support = omitted = phrase_count = 0.0
        included_counts[:] = included_costs[:] = 0
        start_mismatch = classes[start] > source_start_class and (classes[start] == PUNCTUATION or not whole_phrase)
        for j in range(start, min(last_linked + _MAX_EXTENSION + 1, target_length)):
            if excluded[j]:
                break
            total_score, total_support = total_score + token_scores[j], total_support + support[j]
            if len(heads):
                is_attached = start <= heads[j] < j
                omitted += dependent_costs[j] - included_costs[j] - omission_costs[j] * is_attached
                phrase_count += (not is_attached and classes[j] != PUNCTUATION) - included_counts[j]
                if heads[j] > j:
                    included_costs[heads[j]] += omission_costs[j]
                    included_counts[heads[j]] += classes[j] != PUNCTUATION
            if total_support > 0:
                score = (
                    total_score
                    - _OMITTED_DEPENDENT_PENALTY * omitted
                    - _EXTRA_PHRASE_PENALTY * max(phrase_count - 1, 0)
                )
                # A function word may end a phrase if it is linked into the source span: "my bicycle", "bicicleta mea".
                end_mismatch = (classes[j] > source_end_class) * (1 - support[j] * (classes[j] == FUNCTION))
                score -= _BOUNDARY_MISMATCH_PENALTY * (
                    start_mismatch * _CLASS_WEIGHTS[classes[start]] + end_mismatch * _CLASS_WEIGHTS[classes[j]]
                )
                if score > best_score:
                    normalizer = normalizer * np.exp((best_score - score) / _TEMPERATURE)
                    best_start, best_end, best_score = start, j + 1, score
                normalizer += np.exp((score - best_score) / _TEMPERATURE)

    covered_weight = source_weight = 0.0
    for i in range(source_start, source_end):
        internal = 0.0
        for j in range(best_start, best_end):
            internal += link_weights[i, j]
        covered_weight += _CLASS_WEIGHTS[source_classes[i]] * min(internal, 1.0)
        source_weight += _CLASS_WEIGHTS[source_classes[i]]
    if best_end == 0:
        return 0, 0, 0.0, 0.0
    return best_start, best_end, best_score, np.sqrt(covered_weight / source_weight) / normalizer
