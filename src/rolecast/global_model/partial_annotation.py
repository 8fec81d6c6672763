"""Partial annotation: a target's propositions with placeholders, which a corpus-level model then completes.

A placeholder predicate has a position but no sense, and a placeholder argument has a position but no role. The *given*
propositions are those that the target had in the input, whose predicates or positions ``--given`` preserves.
"""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from rolecast.global_model.keys import UNTAGGED, VERB, find_argument_head, get_lemma_keys
from rolecast.model import (
    Argument,
    Coverage,
    Drop,
    DropReason,
    Pair,
    Proposition,
    Sentence,
    Span,
    is_core_role,
    sort_propositions,
)
from rolecast.model.options import Given

PLACEHOLDER_ROLE = ""


def create_placeholder_predicate(token: int) -> Proposition:
    """Return a proposition on ``token`` with no sense, and with its arguments not annotated."""
    return Proposition((Span(token, token + 1),), arguments_annotated=False)


def add_placeholder_predicates(propositions: Sequence[Proposition], tokens: Iterable[int]) -> list[Proposition]:
    """Return ``propositions`` plus a placeholder on each of ``tokens`` that is not part of a predicate.

    If any placeholder is added, the result is in sentence order.
    """
    occupied = {token for proposition in propositions for token in proposition.tokens}
    placeholders = [create_placeholder_predicate(token) for token in tokens if token not in occupied]
    return list(sort_propositions([*propositions, *placeholders]) if placeholders else propositions)


def remove_placeholder_arguments(proposition: Proposition) -> Proposition:
    """Return ``proposition`` without placeholder arguments. If it had any, ``arguments_annotated`` becomes False."""
    labelled = tuple(argument for argument in proposition.arguments if argument.role != PLACEHOLDER_ROLE)
    if len(labelled) == len(proposition.arguments):
        return proposition
    return replace(proposition, arguments=labelled, arguments_annotated=False)


def merge_with_given(target: Sentence, given_propositions: Sequence[Proposition], given: Given) -> list[Proposition]:
    """Copy projected labels onto the given propositions.

    Args:
        target: The target sentence with its projected labels.
        given_propositions: The propositions that the target had in the input.
        given: Which part of those propositions is preserved.

    Returns:
        A proposition per given one, with placeholders where no projected label matches.
    """
    merge = _merge_with_given_positions if given == "positions" else _merge_with_given_predicate
    unmatched = list(target.propositions)
    merged = []
    for proposition in given_propositions:
        candidates = [candidate for candidate in unmatched if candidate.anchor == proposition.anchor]
        candidates = candidates or [candidate for candidate in unmatched if candidate.anchor in proposition.tokens]
        if projected := max(candidates, key=lambda candidate: candidate.sense == proposition.sense, default=None):
            unmatched.remove(projected)
        merged.append(merge(target, proposition, projected or Proposition(arguments_annotated=False)))
    return merged


def _merge_with_given_predicate(target: Sentence, given: Proposition, projected: Proposition) -> Proposition:
    if given.sense in (None, projected.sense):
        given = replace(given, sense=projected.sense, provenance=projected.provenance)
    elif not any(is_core_role(argument.role) for argument in projected.arguments):
        projected = Proposition(arguments_annotated=False)  # Frame elements are not valid in a different frame.
    return replace(given, arguments=projected.arguments, arguments_annotated=projected.arguments_annotated, layers=())


def _merge_with_given_positions(target: Sentence, given: Proposition, projected: Proposition) -> Proposition:
    unmatched = [argument for argument in projected.arguments if argument.expressed]
    arguments = []
    for position in (argument for argument in given.arguments if argument.expressed):
        match = find_matching_argument(target, position, unmatched, given.anchor)
        if match:
            unmatched.remove(match)
        label = match or Argument(PLACEHOLDER_ROLE)
        arguments.append(replace(label, head=position.head, spans=position.spans, characters=position.characters))
    return replace(
        projected,
        predicate=given.predicate,
        head=given.head,
        characters=given.characters,
        arguments=tuple(arguments),
        arguments_annotated=given.arguments_annotated,
    )


def find_matching_argument(
    sentence: Sentence, argument: Argument, candidates: Sequence[Argument], anchor: int | None
) -> Argument | None:
    """Find the candidate at the same position as ``argument``.

    Args:
        sentence: The sentence that the arguments are in.
        argument: An expressed argument.
        candidates: Expressed arguments to search.
        anchor: The token of their predicate.

    Returns:
        The first candidate with the same content head. Failing that, if ``argument`` has spans, the first that
        contains that head. Otherwise None.
    """
    head = find_argument_head(sentence, argument, anchor)
    exact = (candidate for candidate in candidates if find_argument_head(sentence, candidate, anchor) == head)
    containing = (candidate for candidate in candidates if argument.spans and head in candidate.tokens)
    return next(exact, None) or next(containing, None)


def replace_target_propositions(pair: Pair, propositions: Sequence[Proposition], reason: DropReason) -> Pair:
    """Return ``pair`` with ``propositions`` on its target, and a drop for each projected label that this removes.

    Drops have this ``reason``, except for the arguments of a removed predicate, which have ``PREDICATE_DROPPED``.
    """
    retained_ids = {
        label.provenance.source for proposition in propositions for label in proposition.labels if label.provenance
    }
    drops = list(pair.drops)
    for proposition in pair.target.propositions:
        is_removed = proposition.provenance is not None and proposition.provenance.source not in retained_ids
        for label in proposition.labels:
            if label.provenance and (source_id := label.provenance.source) and source_id not in retained_ids:
                is_orphan = is_removed and label is not proposition
                drops.append(Drop(source_id, DropReason.PREDICATE_DROPPED if is_orphan else reason))
    return replace(pair, target=replace(pair.target, propositions=tuple(propositions)), drops=tuple(drops))


def restrict_to_given(pair: Pair, given_propositions: Sequence[Proposition], given: Given) -> Pair:
    """Return ``pair`` with only the projected labels that match ``given_propositions``, as ``given`` specifies.

    This is for methods that have no model to complete placeholder arguments, so those are omitted.
    """
    merged = merge_with_given(pair.target, given_propositions, given)
    return replace_target_propositions(pair, list(map(remove_placeholder_arguments, merged)), DropReason.NOT_GIVEN)


def restrict_to_verbs(pair: Pair) -> Pair:
    """Return ``pair`` without the predicates that were projected onto a token tagged as anything but a verb."""
    keys = get_lemma_keys(pair.target)
    retained = [
        proposition
        for proposition in pair.target.propositions
        if proposition.anchor is None or keys[proposition.anchor][1] in (VERB, UNTAGGED)
    ]
    if len(retained) == len(pair.target.propositions):
        return pair
    pair = replace_target_propositions(pair, retained, DropReason.NOT_A_VERB)
    return replace(pair, target=replace(pair.target, coverage=Coverage.PARTIAL if retained else Coverage.NONE))
