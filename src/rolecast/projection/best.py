"""Projection that scores all links, sure and possible, and takes span boundaries from the target's syntax."""

from math import hypot
from typing import NamedTuple

import numpy as np

from rolecast.model import Argument, DropReason, Pair, Proposition, Span, build_spans, get_token_indices
from rolecast.projection.heads import AlignedToken, HeadAligner
from rolecast.projection.phrases import CONTENT, PairArrays, ScoredSpan, find_best_span
from rolecast.projection.positions import ProjectedPosition, ProjectionResult
from rolecast.syntax import find_argument_spans

_MAX_ALTERNATIVE_ORDERS = 8
_MIN_CONTINUATION_SUPPORT = 0.7
_UNEXPRESSED_PRONOUN_CONFIDENCE, _UNEXPRESSED_PHRASE_CONFIDENCE = 0.7, 0.3
"""The confidence that an argument is absent. Many languages drop pronouns; otherwise a link may have been missed."""


class _SpanQuery(NamedTuple):
    """One contiguous source span of an argument, with the constraints on its target span."""

    argument_index: int
    span: Span
    whole_phrase: bool
    excludes_predicate: bool
    excluded_tokens: list[int]


class BestProjector:
    """The ``best`` method, for one sentence ``pair``."""

    def __init__(self, pair: Pair) -> None:
        self._source, self._target = pair.source, pair.target
        self._arrays = PairArrays.from_pair(pair)
        self._aligner = HeadAligner(pair, self._arrays)

    def project_predicate(self, proposition: Proposition) -> ProjectionResult:
        """See :meth:`Projector.project_predicate`."""
        aligned = self._aligner.align_predicate(proposition)
        if aligned is None:
            return DropReason.PREDICATE_UNLINKED
        tokens = self._aligner.find_predicate_tokens(proposition, aligned.token)
        return ProjectedPosition(aligned.confidence, aligned.token, build_spans(tokens))

    def project_arguments(self, proposition: Proposition, predicate: ProjectedPosition) -> list[ProjectionResult]:
        """See :meth:`Projector.project_arguments`."""
        arguments, aligner = proposition.arguments, self._aligner
        heads = [aligner.align_argument(argument, proposition, predicate) for argument in arguments]
        predicate_tokens = set(proposition.tokens)
        queries = []
        for index, argument in enumerate(arguments):
            if aligner.is_dropped_pronoun(argument):
                heads[index] = None
                continue
            spans = argument.spans
            if not spans and heads[index] is None:  # The head is unlinked, but the rest of its phrase may be linked.
                spans = find_argument_spans(self._source, argument.tokens[0], proposition)
            for span in spans:
                if span.end - span.start == 1 and len(spans) > 1 and aligner.is_inflected_pronoun(span.start):
                    continue
                whole_phrase = bool(predicate_tokens) and not predicate_tokens.issuperset(range(*span))
                excludes_predicate = predicate_tokens.isdisjoint(range(*span))
                excluded_tokens = aligner.find_shared_function_words(span, proposition, predicate)
                queries.append(_SpanQuery(index, span, whole_phrase, excludes_predicate, excluded_tokens))
        spans_by_argument: list[list[ScoredSpan]] = [[] for _ in arguments]
        assignment = self._assign_spans(queries, predicate)
        for query, scored in zip(queries, assignment, strict=True):
            if scored:
                spans_by_argument[query.argument_index] += self._extend_span(query, scored, assignment, predicate)
        return [
            self._build_result(proposition, predicate, argument, head, scored_spans)
            for argument, head, scored_spans in zip(arguments, heads, spans_by_argument, strict=True)
        ]

    def _assign_spans(self, queries: list[_SpanQuery], predicate: ProjectedPosition) -> list[ScoredSpan | None]:
        """Return a target span per query, such that spans that are disjoint in the source stay disjoint.

        Conflicts are resolved greedily in several orders, and the assignment with the highest total score wins.
        """
        empty_mask, predicate_mask = np.zeros((2, len(self._target.words)), np.bool_)
        predicate_mask[get_token_indices(predicate.spans)] = True

        def search_span(query: _SpanQuery, occupied: list[ScoredSpan]) -> ScoredSpan | None:
            excluded = predicate_mask if query.excludes_predicate else empty_mask
            if occupied or query.excluded_tokens:
                excluded = excluded.copy()
                excluded[query.excluded_tokens] = True
                for span in occupied:
                    excluded[span.start : span.end] = True
            return find_best_span(self._arrays, *query.span, excluded, query.whole_phrase)

        def assign_in_order(order: list[int]) -> list[ScoredSpan | None]:
            assignment: list[ScoredSpan | None] = [None] * len(queries)
            for index in order:
                preferred, source_span = unconstrained[index], queries[index].span
                occupied = [
                    span
                    for query, span in zip(queries, assignment, strict=True)
                    if span and not _has_overlap(query.span, source_span)
                ]
                has_conflict = preferred and any(_has_overlap(preferred, span) for span in occupied)
                assignment[index] = search_span(queries[index], occupied) if has_conflict else preferred
            return assignment

        unconstrained = [search_span(query, []) for query in queries]
        if len(queries) < 2:
            return unconstrained
        order = sorted(range(len(queries)), key=lambda index: -span.score if (span := unconstrained[index]) else 0)
        greedy = assign_in_order(order)
        displaced = [index for index in order if greedy[index] != unconstrained[index]][:_MAX_ALTERNATIVE_ORDERS]
        alternatives = (assign_in_order([first, *(index for index in order if index != first)]) for first in displaced)
        return max([greedy, *alternatives], key=lambda assignment: sum(1 + span.score for span in assignment if span))

    def _extend_span(
        self, query: _SpanQuery, scored: ScoredSpan, assignment: list[ScoredSpan | None], predicate: ProjectedPosition
    ) -> list[ScoredSpan]:
        """Return ``scored``, and its continuation on the far side of an adjacent ``predicate`` if there is one.

        A modifier may be inside its argument: *good [seaside hotels]*, *[hoteluri] bune [la mare]*.
        """
        is_phrase = query.excludes_predicate and query.span.end - query.span.start > 1
        if not is_phrase or len(predicate.spans) != 1 or not self._aligner.is_possible_modifier(predicate):
            return [scored]
        start, end = predicate.spans[0]
        if start != scored.end and end != scored.start:
            return [scored]
        excluded = np.zeros(len(self._target.words), np.bool_)
        excluded[query.excluded_tokens] = True
        for span in filter(None, assignment):
            excluded[span.start : span.end] = True
        excluded[slice(end) if start == scored.end else slice(start, None)] = True
        continuation = find_best_span(self._arrays, *query.span, excluded, query.whole_phrase)
        if continuation is None or (continuation.start != end and continuation.end != start):
            return [scored]
        columns = slice(continuation.start, continuation.end)
        support = self._arrays.link_weights[slice(*query.span), columns].sum(axis=0)
        if not (support[self._arrays.target_classes[columns] == CONTENT] > _MIN_CONTINUATION_SUPPORT).any():
            return [scored]
        # A confidence is the square root of the covered fraction of the source span, and the two fractions add.
        confidence = min(hypot(scored.confidence, continuation.confidence), 1.0)
        return [span._replace(confidence=confidence) for span in (scored, continuation)]

    def _build_result(
        self,
        proposition: Proposition,
        predicate: ProjectedPosition,
        argument: Argument,
        head: AlignedToken | None,
        scored_spans: list[ScoredSpan],
    ) -> ProjectionResult:
        if argument.spans and set(argument.tokens) == set(proposition.tokens):  # The predicate incorporates the role.
            return ProjectedPosition(1.0, None if argument.head is None else predicate.head, predicate.spans)
        if not scored_spans:
            if head and not argument.spans:
                return ProjectedPosition(head.confidence, head.token)
            is_linked = self._arrays.link_weights[argument.tokens].max() > 0.5
            if not proposition.predicate:
                return DropReason.ARGUMENT_CONFLICT if is_linked else DropReason.ARGUMENT_UNLINKED
            if self._aligner.is_pronoun(argument):
                return ProjectedPosition(_UNEXPRESSED_PRONOUN_CONFIDENCE)
            return DropReason.ARGUMENT_CONFLICT if is_linked else ProjectedPosition(_UNEXPRESSED_PHRASE_CONFIDENCE)
        spans = build_spans(get_token_indices(Span(span.start, span.end) for span in scored_spans))
        confidence = min(span.confidence for span in scored_spans)
        if argument.head is None:
            return ProjectedPosition(confidence, None, spans)
        target_head = self._aligner.find_head_in_spans(spans, head)
        return ProjectedPosition(confidence, target_head, spans if argument.spans else ())


def _has_overlap(first: Span | ScoredSpan, second: Span | ScoredSpan) -> bool:
    return first.start < second.end and second.start < first.end
