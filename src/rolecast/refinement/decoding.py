"""Joint decoding for ``best``: merges a pair's projected labels with the predictions of a corpus-trained labeller.

The labeller models typical usage, and the links are evidence about this sentence. So only a more confident prediction
overrides a projected label, and where the two agree, the confidence exceeds either one. If the target has no tree, the
labeller only adds labels.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from rolecast.global_model.keys import find_argument_head, get_lemma_keys
from rolecast.global_model.partial_annotation import (
    PLACEHOLDER_ROLE,
    add_placeholder_predicates,
    create_placeholder_predicate,
    merge_with_given,
    replace_target_propositions,
)
from rolecast.model import (
    Argument,
    Coverage,
    DropReason,
    Pair,
    Proposition,
    Sentence,
    get_confidence,
    is_core_role,
    normalize_role,
)
from rolecast.model.options import Given
from rolecast.refinement.lemma_statistics import LemmaStatisticsTable, is_well_aligned

_MIN_PREDICTION_CONFIDENCE = 0.5
_MIN_ARGUMENT_CONFIDENCE = 0.2
"""Below this, a projected argument is retained only if the labeller agrees."""
_OVERRIDE_CONFIDENCE_THRESHOLD = 0.6
"""From this confidence up, a projected argument is never overridden.

A labeller favours typical syntax, so it would override exactly the cases where the languages diverge.
"""
_RARE_SENSE_FRACTION, _RARE_GOLD_SENSE_FRACTION = 0.05, 0.01
_GOLD_CONFIDENCE_THRESHOLD = 0.9
"""A gold predicate that was projected with a higher confidence is retained, however rare its sense."""


def build_partial_annotation(
    pair: Pair, statistics: LemmaStatisticsTable, given_propositions: Sequence[Proposition], given: Given | None
) -> Sentence:
    """Decide which predicates the target will have.

    Args:
        pair: A projected pair.
        statistics: The lemma statistics of the whole corpus.
        given_propositions: The propositions that the target had in the input.
        given: Which part of those is preserved, if any.

    Returns:
        The target with its final predicates. Those whose sense the labeller is to predict are placeholders.
    """
    target, keys, is_gold = pair.target, get_lemma_keys(pair.target), _has_gold_source(pair)
    max_fraction = _RARE_GOLD_SENSE_FRACTION if is_gold else _RARE_SENSE_FRACTION
    can_override_sense = bool(target.heads) and given != "predicates"
    propositions = []
    for proposition in target.propositions:
        anchor, sense = proposition.anchor, proposition.sense
        if anchor is None or (is_gold and get_confidence(proposition) > _GOLD_CONFIDENCE_THRESHOLD):
            propositions.append(proposition)
        elif given or statistics.is_predicate(keys[anchor]) is not False:
            is_overridden = can_override_sense and sense and statistics.is_rare_sense(keys[anchor], sense, max_fraction)
            propositions.append(create_placeholder_predicate(anchor) if is_overridden else proposition)
    coverage = target.coverage
    if given:
        propositions = merge_with_given(replace(target, propositions=tuple(propositions)), given_propositions, given)
    elif not pair.skipped and pair.source.coverage == Coverage.FULL:
        expected_anchors = [
            token
            for token in statistics.find_expected_predicates(keys)
            if not (is_gold and _is_aligned_to_unlabelled(pair, token))
        ]
        anchors_with_senses = [token for token in expected_anchors if statistics.get_sense_counts(keys[token])]
        propositions = add_placeholder_predicates(propositions, anchors_with_senses)
        predicate_tokens = {token for proposition in propositions for token in proposition.tokens}
        # Without tags, there is no evidence that the remaining tokens are not predicates.
        is_complete = predicate_tokens.issuperset(expected_anchors) and (bool(target.tags) or coverage == Coverage.FULL)
        coverage = Coverage.FULL if is_complete else Coverage.PARTIAL if propositions else Coverage.NONE
    return replace(target, propositions=tuple(propositions), coverage=coverage)


def merge_predictions(
    pair: Pair, partial: Sentence, predicted: Sentence, statistics: LemmaStatisticsTable, given: Given | None
) -> Pair:
    """Merge the labeller's predictions with the projected labels.

    Args:
        pair: A projected pair.
        partial: The result of :func:`build_partial_annotation` for ``pair``.
        predicted: The labeller's output for ``partial``.
        statistics: The lemma statistics of the whole corpus.
        given: Which part of the target's input annotation is preserved, if any.

    Returns:
        The pair with its final target labels, and a drop for each projected label that was removed.
    """
    predictions = iter(predicted.propositions)
    propositions = []
    for proposition in partial.propositions:
        if proposition.anchor is None:
            propositions.append(proposition)
        elif given == "positions":
            propositions.append(_merge_roles(pair, proposition, next(predictions)))
        else:
            propositions.append(_merge_arguments(pair, proposition, next(predictions), statistics))
    if given:
        pair = replace_target_propositions(pair, partial.propositions, DropReason.NOT_GIVEN)
    pair = replace_target_propositions(pair, propositions, DropReason.OVERRIDDEN)
    return replace(pair, target=replace(pair.target, coverage=partial.coverage))


def _merge_roles(pair: Pair, partial: Proposition, prediction: Proposition) -> Proposition:
    """Merge two propositions whose arguments have the same, given, positions."""
    if partial.provenance is None or (partial.sense != prediction.sense and not _has_numbered_roles(prediction)):
        return prediction
    arguments = []
    for projected, predicted in zip(partial.arguments, prediction.arguments, strict=True):
        if projected.role == predicted.role:
            arguments.append(_combine_confidences(projected, predicted))
        elif projected.role != PLACEHOLDER_ROLE and (
            get_confidence(projected) >= get_confidence(predicted) or not pair.target.heads
        ):
            arguments.append(projected)
        else:
            arguments.append(replace(predicted, head=projected.head, spans=projected.spans))
    return replace(partial, sense=partial.sense or prediction.sense, arguments=tuple(arguments))


def _merge_arguments(
    pair: Pair, partial: Proposition, prediction: Proposition, statistics: LemmaStatisticsTable
) -> Proposition:
    """Merge two propositions that have the same predicate, but whose argument positions may differ."""
    target, anchor = pair.target, partial.anchor
    is_projected = bool(partial.provenance and partial.provenance.source)
    candidates = {
        find_argument_head(target, argument, anchor): _match_argument_format(argument, statistics)
        for argument in prediction.arguments
    }
    expressed, unexpressed = [], []
    for argument in partial.arguments:
        if not argument.expressed:
            unexpressed.append(argument)
            continue
        head = find_argument_head(target, argument, anchor)
        if head in candidates and candidates[head].role == argument.role:
            expressed.append(_combine_confidences(argument, candidates.pop(head)))
        elif not target.heads or get_confidence(argument) >= _OVERRIDE_CONFIDENCE_THRESHOLD:
            expressed.append(argument)
        else:
            conflicts = [candidate for candidate in candidates.values() if _has_conflict(candidate, argument)]
            min_confidence = 0 if _has_gold_source(pair) else _MIN_ARGUMENT_CONFIDENCE
            if get_confidence(argument) >= max(map(get_confidence, conflicts), default=min_confidence):
                expressed.append(argument)
    if is_projected and not partial.arguments_annotated:
        candidates = {}
    for head, candidate in sorted(candidates.items(), key=lambda item: -get_confidence(item[1])):
        if get_confidence(candidate) < _MIN_PREDICTION_CONFIDENCE:
            continue
        if any(_has_conflict(candidate, argument) for argument in expressed):
            continue
        if unlinked := next((argument for argument in unexpressed if argument.role == candidate.role), None):
            if unlinked.null_kind:
                continue
            unexpressed.remove(unlinked)  # Projection found no link for this role, but the labeller located it.
            source_id = unlinked.provenance and unlinked.provenance.source
            provenance = candidate.provenance and replace(candidate.provenance, source=source_id)
            candidate = replace(candidate, provenance=provenance)
        elif is_projected and _has_gold_source(pair) and _is_aligned_to_unlabelled(pair, head, partial):
            continue
        expressed.append(candidate)
    return replace(
        partial if partial.sense else replace(prediction, provenance=partial.provenance or prediction.provenance),
        arguments=(*sorted(expressed, key=lambda argument: argument.tokens[0]), *unexpressed),
        arguments_annotated=partial.arguments_annotated if is_projected else bool(target.heads),
    )


def _has_gold_source(pair: Pair) -> bool:
    """Return whether ``pair`` is well aligned and its source labels came with the input, not from a labeller."""
    return is_well_aligned(pair) and all(proposition.provenance is None for proposition in pair.source.propositions)


def _is_aligned_to_unlabelled(pair: Pair, token: int, proposition: Proposition | None = None) -> bool:
    """Return whether the target ``token`` is linked to an unlabelled source token with the same tag.

    Unlabelled means in no predicate or, if ``proposition`` is passed, in no argument of a predicate with its sense.
    """
    source, target = pair.source, pair.target
    aligned_tokens = {link.source for link in pair.links if link.sure and link.target == token}
    if source.tags and target.tags:
        aligned_tokens = {aligned for aligned in aligned_tokens if source.tags[aligned] == target.tags[token]}
    labels: Sequence[Proposition | Argument] = source.propositions
    if proposition is not None:
        same_sense = (candidate for candidate in source.propositions if candidate.sense == proposition.sense)
        labels = [argument for candidate in same_sense for argument in candidate.arguments]
    return bool(aligned_tokens.difference(*(label.tokens for label in labels)))


def _has_numbered_roles(proposition: Proposition) -> bool:
    return any("ARG" in normalize_role(argument.role) for argument in proposition.arguments)


def _has_conflict(first: Argument, second: Argument) -> bool:
    """Return whether two arguments overlap, or share a role that a predicate can have only once."""
    is_unique_role = is_core_role(first.role) or "ARG" not in normalize_role(first.role)
    if is_unique_role and first.role == second.role:
        return True
    if first.spans and second.spans:
        return any(first_span.overlaps(second_span) for first_span in first.spans for second_span in second.spans)
    return first.head == second.head


def _match_argument_format(argument: Argument, statistics: LemmaStatisticsTable) -> Argument:
    """A labeller predicts both a head and a span. Retain only those that the source corpus has."""
    if statistics.has_heads and statistics.has_spans:
        return argument
    return replace(argument, head=None) if statistics.has_spans else replace(argument, spans=())


def _combine_confidences(projected: Argument, predicted: Argument) -> Argument:
    """Return ``projected`` with the noisy-OR of the two confidences."""
    uncertainty = (1 - get_confidence(projected)) * (1 - get_confidence(predicted))
    provenance = projected.provenance and replace(projected.provenance, confidence=round(1 - uncertainty, 3))
    return replace(projected, provenance=provenance)
