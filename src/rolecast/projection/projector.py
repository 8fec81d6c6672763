"""Builds the annotated target sentence from projected positions. Every source label is projected or dropped."""

from msgspec.structs import replace

from rolecast.model import (
    Argument,
    Coverage,
    Drop,
    DropReason,
    Pair,
    Proposition,
    Provenance,
    get_confidence,
    get_label_ids,
    sort_propositions,
)
from rolecast.projection.positions import ProjectedPosition, ProjectionResult, Projector
from rolecast.projection.registry import ProjectionMethod, get_projector_factory

_INVENTORY_ATTRIBUTES = ("frameID", "feID")  # These identify the frame or the role, so they are language-independent.
_UNEXPRESSED = ProjectedPosition(1.0)


def project(pair: Pair, method: ProjectionMethod = "best", inventory: str | None = None) -> Pair:
    """Project the source's labels over the word links.

    Args:
        pair: The aligned sentence pair. Any labels of its target are replaced.
        method: The name of a registered projection method.
        inventory: ``propbank``, ``framenet``, or None for plain spans.

    Returns:
        The pair with the projected labels on its target, and a drop for each source label that was not projected.
    """
    create_projector = get_projector_factory(method)
    source, source_ids = pair.source, get_label_ids(pair.source)
    if pair.skipped or not source.propositions:
        drops = [
            Drop(label_id, DropReason.PAIR_SKIPPED)
            for label_ids in source_ids
            for label_id in (label_ids.proposition, *label_ids.arguments)
        ]
        coverage = Coverage.NONE if pair.skipped else source.coverage
        return replace(pair, target=replace(pair.target, propositions=(), coverage=coverage), drops=tuple(drops))

    projector = create_projector(pair, inventory)
    predicates = [
        projector.project_predicate(proposition) if proposition.predicate else _UNEXPRESSED
        for proposition in source.propositions
    ]
    if inventory == "propbank":  # A token has one roleset, though it may evoke several frames.
        anchors = [proposition.anchor for proposition in source.propositions]
        _resolve_head_conflicts(anchors, predicates, DropReason.PREDICATE_CONFLICT)
    parallelism = 1.0 if pair.parallelism is None else pair.parallelism

    def build_provenance(label: Proposition | Argument, label_id: str, confidence: float) -> Provenance:
        return Provenance(method, round(confidence * get_confidence(label) * parallelism, 3), label_id)

    propositions, drops = [], []
    for proposition, label_ids, predicate in zip(source.propositions, source_ids, predicates, strict=True):
        if isinstance(predicate, DropReason):
            drops.append(Drop(label_ids.proposition, predicate))
            drops += [Drop(argument_id, DropReason.PREDICATE_DROPPED) for argument_id in label_ids.arguments]
            continue
        arguments = []
        results = _project_arguments(projector, proposition, predicate)
        for argument, argument_id, result in zip(proposition.arguments, label_ids.arguments, results, strict=True):
            if isinstance(result, DropReason):
                drops.append(Drop(argument_id, result))
                continue
            provenance = build_provenance(argument, argument_id, result.confidence * predicate.confidence)
            attributes = _select_inventory_attributes(argument.attributes)
            arguments.append(
                Argument(argument.role, result.head, result.spans, (), argument.null_kind, provenance, attributes)
            )
        projected = Proposition(
            predicate.spans,
            proposition.sense,
            tuple(arguments),
            head=predicate.head if predicate.spans and predicate.head != predicate.spans[0].start else None,
            arguments_annotated=proposition.arguments_annotated,
            provenance=build_provenance(proposition, label_ids.proposition, predicate.confidence),
            attributes=_select_inventory_attributes(proposition.attributes),
        )
        propositions.append(projected)
    # If a predicate was dropped, its translation may be in the target without a label.
    is_complete = len(propositions) == len(source.propositions) and source.coverage == Coverage.FULL
    coverage = Coverage.FULL if is_complete else Coverage.PARTIAL if propositions else Coverage.NONE
    ordered = sort_propositions(propositions) if inventory == "propbank" else tuple(propositions)
    return replace(pair, target=replace(pair.target, propositions=ordered, coverage=coverage), drops=tuple(drops))


def _select_inventory_attributes(attributes: dict[str, str]) -> dict[str, str]:
    return {name: attributes[name] for name in _INVENTORY_ATTRIBUTES if name in attributes} if attributes else {}


def _project_arguments(
    projector: Projector, proposition: Proposition, predicate: ProjectedPosition
) -> list[ProjectionResult]:
    """Return a result per argument of ``proposition``, unexpressed ones included, with head conflicts resolved."""
    expressed = tuple(argument for argument in proposition.arguments if argument.expressed)
    # The predicate takes part in conflict resolution and always wins, as no argument's confidence exceeds 1.
    results: list[ProjectionResult] = [
        *projector.project_arguments(replace(proposition, arguments=expressed), predicate),
        predicate._replace(confidence=2.0),
    ]
    source_heads = [*(argument.head for argument in expressed), proposition.anchor]
    _resolve_head_conflicts(source_heads, results, DropReason.ARGUMENT_CONFLICT)
    resolved = iter(results)
    return [next(resolved) if argument.expressed else _UNEXPRESSED for argument in proposition.arguments]


def _resolve_head_conflicts(
    source_heads: list[int | None], results: list[ProjectionResult], reason: DropReason
) -> None:
    """Where different source heads project to one target token, keep the most confident result.

    The other entries of ``results`` are replaced with ``reason``, in place.
    """
    source_head_by_target: dict[int, int] = {}
    positions = [(index, result) for index, result in enumerate(results) if isinstance(result, ProjectedPosition)]
    for index, position in sorted(positions, key=lambda item: -item[1].confidence):
        source_head = source_heads[index]
        if position.head is None or source_head is None:
            continue
        if source_head_by_target.setdefault(position.head, source_head) != source_head:
            results[index] = reason
