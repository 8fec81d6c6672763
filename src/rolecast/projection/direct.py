"""Direct transfer as published: heads and senses by van der Plas et al. (2014, section 4), spans by Trandabăț."""

from collections.abc import Sequence

from rolecast.model import Argument, DropReason, Link, Pair, Proposition, Span, build_spans, get_token_indices
from rolecast.projection.positions import ProjectedPosition, ProjectionResult
from rolecast.projection.tagging import project_bio_spans
from rolecast.syntax import find_span_head


class DirectProjector:
    """The ``direct`` method, which follows the sure links of ``pair``. ``inventory`` is as for ``project``."""

    def __init__(self, pair: Pair, inventory: str | None) -> None:
        self._target, self._inventory = pair.target, inventory
        self._sources_by_target: list[list[int]] = [[] for _ in pair.target.words]
        self._best_links: dict[int, Link] = {}  # The most probable link of each source token.
        for link in pair.links:
            if link.sure:
                self._sources_by_target[link.target].append(link.source)
                if link.probability > self._best_links.setdefault(link.source, link).probability:
                    self._best_links[link.source] = link

    def project_predicate(self, proposition: Proposition) -> ProjectionResult:
        """See :meth:`Projector.project_predicate`."""
        anchor_link = self._best_links.get(proposition.require_anchor())
        if self._inventory == "propbank" and not any(argument.spans for argument in proposition.arguments):
            if anchor_link is None:
                return DropReason.PREDICATE_UNLINKED
            tokens = [self._best_links[token].target for token in proposition.tokens if token in self._best_links]
            return ProjectedPosition(anchor_link.probability, anchor_link.target, build_spans(tokens))
        [spans] = self._project_spans([proposition.predicate], len(proposition.predicate))
        if not spans:
            return DropReason.PREDICATE_UNLINKED
        head = anchor_link.target if anchor_link and anchor_link.target in get_token_indices(spans) else spans[0].start
        return ProjectedPosition(self._compute_confidence(proposition.tokens), head, spans)

    def project_arguments(self, proposition: Proposition, predicate: ProjectedPosition) -> list[ProjectionResult]:
        """See :meth:`Projector.project_arguments`."""
        target_spans: dict[int, tuple[Span, ...]] = {}
        for layer in _split_into_layers(proposition.arguments, set(proposition.tokens)):
            argument_spans = [proposition.arguments[index].spans for index in layer]
            is_disjoint = set(proposition.tokens).isdisjoint(get_token_indices(sum(argument_spans, ())))
            predicate_spans = proposition.predicate if is_disjoint else ()
            projected = self._project_spans([predicate_spans, *argument_spans], len(predicate_spans))
            target_spans.update(zip(layer, projected[1:], strict=True))
        return [
            self._project_argument(argument, target_spans.get(index, ()))
            for index, argument in enumerate(proposition.arguments)
        ]

    def _project_argument(self, argument: Argument, target_spans: tuple[Span, ...]) -> ProjectionResult:
        link = None if argument.head is None else self._best_links.get(argument.head)
        if not argument.spans:
            return ProjectedPosition(link.probability, link.target) if link else DropReason.ARGUMENT_UNLINKED
        if not target_spans:
            is_linked = any(token in self._best_links for token in argument.tokens)
            return DropReason.ARGUMENT_CONFLICT if is_linked else DropReason.ARGUMENT_UNLINKED
        if argument.head is None:
            head = None
        elif link and link.target in get_token_indices(target_spans):
            head = link.target
        else:
            head = find_span_head(self._target, target_spans)
        return ProjectedPosition(self._compute_confidence(argument.tokens), head, target_spans)

    def _project_spans(self, labels: Sequence[tuple[Span, ...]], predicate_span_count: int) -> list[tuple[Span, ...]]:
        """Return the target spans of each of ``labels``, which are given as their source spans."""
        source_spans = [span for label in labels for span in label]
        target_tokens = iter(project_bio_spans(source_spans, predicate_span_count, self._sources_by_target))
        return [tuple(sorted(span for _ in label for span in build_spans(next(target_tokens)))) for label in labels]

    def _compute_confidence(self, tokens: list[int]) -> float:
        """Return the mean link probability of ``tokens``. An unlinked token has half the weight of a linked one."""
        probabilities = [self._best_links[token].probability for token in tokens if token in self._best_links]
        return 2 * sum(probabilities) / (len(tokens) + len(probabilities))


def _split_into_layers(arguments: Sequence[Argument], predicate_tokens: set[int]) -> list[list[int]]:
    """Group the indices of span arguments into layers that each fit one row of B-I-O tags.

    The first layer also reserves ``predicate_tokens``.
    """
    layers: list[tuple[list[int], set[int]]] = [([], predicate_tokens)]
    for index, argument in enumerate(arguments):
        if tokens := set(get_token_indices(argument.spans)):
            if not any(tokens.isdisjoint(occupied) for _, occupied in layers):
                layers.append(([], set()))
            indices, occupied = next(layer for layer in layers if tokens.isdisjoint(layer[1]))
            indices.append(index)
            occupied |= tokens
    return [indices for indices, _ in layers if indices]
