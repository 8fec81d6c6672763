"""Reprojecting the labels of an edited pair, so that only those that the edit affects change.

A run's labels depend on more than its links: corpus-level models have chosen senses, and added and overridden labels.
So the pair is projected before and after the edit, and a label is replaced only where the two projections differ.
"""

from collections.abc import Iterator
from typing import TypeVar

from msgspec.structs import replace

from rolecast.annotations.remapping import build_token_map, remap_label, remap_predicate
from rolecast.annotations.sentence_review import Label
from rolecast.model import Argument, Drop, DropReason, Pair, Proposition, get_label_ids, is_core_role, sort_propositions
from rolecast.projection import ProjectionMethod, project

AnnotationT = TypeVar("AnnotationT", Argument, Proposition)


def reproject_pair(old: Pair, new: Pair, method: ProjectionMethod, inventory: str | None) -> Pair:
    """Return ``new`` with the labels of ``old``, except for those that the edit affects, which are projected again.

    Args:
        old: The pair before the edit, with its labels.
        new: The pair with the edited links or translation.
        method: The projection method.
        inventory: The name of the run's inventory.
    """
    before, after = project(old, method, inventory), project(new, method, inventory)
    mapping = build_token_map(old.target, new.target)
    old_labels = {source_id: remap_label(label, mapping, new.target) for source_id, label in _iter_projected(before)}
    new_labels = dict(_iter_projected(after))
    source_ids = old_labels.keys() | new_labels.keys()
    changed_ids = {source_id for source_id in source_ids if old_labels.get(source_id) != new_labels.get(source_id)}
    projected = {_get_source_id(proposition): proposition for proposition in after.target.propositions}

    def remap_unaffected(annotation: AnnotationT) -> AnnotationT | None:
        if _get_source_id(annotation) in changed_ids:
            return None
        remap = remap_label if isinstance(annotation, Argument) else remap_predicate
        label = remap(Label.from_annotation(annotation), mapping, new.target)
        if label is None or old.target.words == new.target.words:
            return None if label is None else annotation
        if isinstance(annotation, Argument):
            return replace(annotation, spans=label.spans, head=label.head, characters=())
        head = None if annotation.head is None else label.head
        return replace(annotation, predicate=label.spans, head=head, characters=(), layers=())

    propositions = [proposition for source_id, proposition in projected.items() if source_id in changed_ids]
    occupied_anchors = {proposition.anchor for proposition in propositions} if inventory == "propbank" else set()
    for proposition in filter(None, map(remap_unaffected, old.target.propositions)):
        if proposition.anchor not in occupied_anchors:
            candidates = projected.get(_get_source_id(proposition), Proposition()).arguments
            reprojected = [argument for argument in candidates if _get_source_id(argument) in changed_ids]
            unaffected = filter(None, map(remap_unaffected, proposition.arguments))
            retained = (argument for argument in unaffected if not _is_superseded(argument, reprojected))
            propositions.append(replace(proposition, arguments=(*retained, *reprojected)))
    coverage = after.target.coverage if changed_ids else old.target.coverage
    pair = replace(after, target=replace(after.target, propositions=sort_propositions(propositions), coverage=coverage))
    return replace(pair, drops=tuple(_iter_drops(pair, (*old.drops, *after.drops))))


def _get_source_id(annotation: Argument | Proposition) -> str | None:
    return annotation.provenance.source if annotation.provenance else None


def _iter_projected(pair: Pair) -> Iterator[tuple[str, Label]]:
    """Yield each projected target label, after the id of its source label."""
    for proposition in pair.target.propositions:
        for annotation in proposition.labels:
            if source_id := _get_source_id(annotation):
                yield source_id, Label.from_annotation(annotation)


def _is_superseded(argument: Argument, reprojected: list[Argument]) -> bool:
    """An argument that a model added is superseded by a reprojected one that overlaps it or has its core role."""
    return _get_source_id(argument) is None and any(
        set(candidate.tokens) & set(argument.tokens)
        or (candidate.expressed and candidate.role == argument.role and is_core_role(candidate.role))
        for candidate in reprojected
    )


def _iter_drops(pair: Pair, known_drops: tuple[Drop, ...]) -> Iterator[Drop]:
    projected, reasons = dict(_iter_projected(pair)), {drop.source: drop.reason for drop in known_drops}
    for label_ids in get_label_ids(pair.source):
        for source_id in (label_ids.proposition, *label_ids.arguments):
            if source_id not in projected:
                yield Drop(source_id, reasons.get(source_id, DropReason.OVERRIDDEN))
