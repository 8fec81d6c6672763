"""Overlaying a review on the automatic labels, which a rerun may have changed, and building the resulting sentence."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from rolecast.annotations.remapping import remap_decisions
from rolecast.annotations.sentence_review import REVIEW_METHOD as REVIEW_METHOD
from rolecast.annotations.sentence_review import Decision, Decisions, Label, ReviewStatus, SentenceReview
from rolecast.model import Argument, Coverage, Pair, Proposition, Provenance, Sentence, sort_propositions

GROUP_METHOD, RULE_METHOD = "group", "rule"
"""The provenance methods of a label that a group decision covers, and of one that a rule changed."""
_OWN_LABEL_STATUSES = (ReviewStatus.ACCEPTED, ReviewStatus.DERIVED, ReviewStatus.UNRESOLVED)
"""With any other status, a decision has the automatic label."""
_ADDED_BY_RULE_CONFIDENCE = 0.7


class PairOverlay(NamedTuple):
    """A pair with a ``Decision`` for every label, whether decided or open."""

    pair: Pair
    decisions: Decisions
    status: ReviewStatus = ReviewStatus.OPEN

    def get_decision(self, path: Sequence[int]) -> Decision:
        """Return the decision at ``path``: a predicate's index, followed for an argument by the argument's."""
        predicate = self.decisions[path[0]]
        return predicate.arguments[path[1]] if len(path) > 1 else predicate


def overlay_review(pair: Pair, review: SentenceReview | None, inventory: str | None) -> PairOverlay:
    """Return the labels of ``pair`` with ``review`` applied. ``inventory`` is the name of the run's inventory."""
    if review and review.edited_pair:
        target = replace(review.edited_pair.target, id=pair.target.id, document=pair.target.document)
        pair = replace(review.edited_pair, target=target)
    proposals = tuple(
        replace(_create_proposal(proposition), arguments=tuple(map(_create_proposal, proposition.arguments)))
        for proposition in pair.target.propositions
    )
    if review is None:
        return PairOverlay(pair, proposals)
    decisions = remap_decisions(review.decisions, review.current_sentence, pair.target)
    is_accepted = review.status is ReviewStatus.ACCEPTED
    return PairOverlay(
        pair, _overlay_decisions(proposals, decisions, inventory == "propbank", is_accepted), review.status
    )


def _create_proposal(annotation: Argument | Proposition) -> Decision:
    label = Label.from_annotation(annotation)
    return Decision(label, proposed=label, provenance=annotation.provenance)


def _overlay_decisions(
    proposals: Decisions, decisions: Decisions, one_label_per_position: bool, is_sentence_accepted: bool
) -> Decisions:
    matches = _match_decisions(proposals, decisions, one_label_per_position)
    combined = []
    for proposal_index, proposal in enumerate(proposals):
        is_matched = proposal_index in matches
        decision = decisions[matches[proposal_index]] if is_matched else proposal
        arguments = _overlay_decisions(
            proposal.arguments, decision.arguments if is_matched else (), one_label_per_position, is_sentence_accepted
        )
        if not decision.is_stored:  # An accepted sentence has only the labels that were accepted.
            is_excluded = is_sentence_accepted and proposal.label != Label()
            decision = replace(proposal, status=ReviewStatus.REJECTED) if is_excluded else proposal
        label = decision.label if decision.status in _OWN_LABEL_STATUSES else proposal.label
        combined.append(
            replace(decision, label=label, proposed=proposal.label, provenance=proposal.provenance, arguments=arguments)
        )
    unmatched = (decision for index, decision in enumerate(decisions) if index not in matches.values())
    return (*combined, *map(_detach_proposal, unmatched))


def _detach_proposal(decision: Decision) -> Decision:
    """A decision still applies without its automatic label. A rejection is retained in case the label reappears."""
    label = decision.label if decision.status in _OWN_LABEL_STATUSES else decision.original_label
    arguments = tuple(map(_detach_proposal, decision.arguments))
    provenance = decision.provenance if decision.status in _OWN_LABEL_STATUSES else None
    return replace(decision, label=label, proposed=None, provenance=provenance, arguments=arguments)


def _match_decisions(proposals: Decisions, decisions: Decisions, one_label_per_position: bool) -> dict[int, int]:
    """Map the indices of the automatic ``proposals`` to those of their ``decisions``. Stricter criteria apply first."""

    def is_conflict(first: Label, second: Label) -> bool:
        same_position = first.position == second.position or (first.head is not None and first.head == second.head)
        return same_position and (one_label_per_position or first.name == second.name)

    def has_same_source(proposal: Decision, decision: Decision) -> bool:
        source_id = proposal.provenance and proposal.provenance.source
        return bool(source_id and decision.provenance and decision.provenance.source == source_id)

    criteria: tuple[Callable[[Decision, Decision], bool], ...] = (
        lambda proposal, decision: proposal.label == decision.proposed,
        lambda proposal, decision: proposal.label == decision.label,
        lambda proposal, decision: (
            decision.status is ReviewStatus.ACCEPTED and is_conflict(proposal.label, decision.label)
        ),
        lambda proposal, decision: (
            proposal.label.position == decision.original_label.position
            and is_conflict(proposal.label, decision.original_label)
        ),
        # Without these two, a label that was projected again to other tokens would duplicate the reviewer's.
        lambda proposal, decision: decision.status in _OWN_LABEL_STATUSES and has_same_source(proposal, decision),
        lambda proposal, decision: (
            decision.status in _OWN_LABEL_STATUSES
            and proposal.label.name == decision.label.name
            and proposal.label.overlaps(decision.label)
        ),
    )
    matches: dict[int, int] = {}
    for is_match in criteria:
        for decision_index, decision in enumerate(decisions):
            if decision_index in matches.values():
                continue
            for proposal_index, proposal in enumerate(proposals):
                if proposal_index not in matches and is_match(proposal, decision):
                    matches[proposal_index] = decision_index
                    break
    return matches


def build_reviewed_sentence(overlay: PairOverlay, *, validated: bool = False) -> Sentence:
    """Return the target sentence of ``overlay`` with its active labels, or if ``validated`` only the accepted ones."""
    target, is_accepted = overlay.pair.target, overlay.status is ReviewStatus.ACCEPTED
    if overlay.status is ReviewStatus.REJECTED:
        return replace(target, propositions=(), coverage=Coverage.NONE)

    def is_included(decision: Decision) -> bool:
        return decision.status is ReviewStatus.ACCEPTED if validated else decision.is_active

    originals = {Label.from_annotation(proposition): proposition for proposition in target.propositions}
    propositions = []
    for predicate in overlay.decisions:
        arguments = tuple(filter(is_included, predicate.arguments))
        if arguments if predicate.label == Label() else is_included(predicate):
            original = originals.get(predicate.proposed) if predicate.proposed else None
            proposition = _build_proposition(predicate, arguments, original)
            if is_accepted and (arguments or not predicate.proposed):
                proposition = replace(proposition, arguments_annotated=True)
            elif validated and not is_accepted:
                proposition = replace(proposition, arguments_annotated=False)
            propositions.append(proposition)
    is_full = is_accepted or (target.coverage is Coverage.FULL and not validated)
    coverage = Coverage.FULL if is_full else Coverage.PARTIAL if propositions else Coverage.NONE
    return replace(target, propositions=sort_propositions(propositions), coverage=coverage)


def _build_proposition(predicate: Decision, decisions: Decisions, original: Proposition | None) -> Proposition:
    label = predicate.label
    # The attributes of automatic labels, such as a frame's id, are valid only while the name is unchanged.
    same_sense = original if original and original.sense == label.name else None
    originals = {Label.from_annotation(argument): argument for argument in same_sense.arguments} if same_sense else {}
    arguments = tuple(
        _build_argument(decision, originals.get(decision.proposed) if decision.proposed else None)
        for decision in decisions
    )
    if original and label == predicate.proposed:
        return replace(original, arguments=arguments, provenance=_build_provenance(predicate))
    return Proposition(
        label.spans,
        label.name,
        arguments,
        head=label.head if label.spans and label.head != label.spans[0].start else None,
        arguments_annotated=original.arguments_annotated if original else not label.spans,
        provenance=_build_provenance(predicate),
        attributes=same_sense.attributes if same_sense else {},
    )


def _build_argument(decision: Decision, original: Argument | None) -> Argument:
    label, provenance = decision.label, _build_provenance(decision)
    if original and label == decision.proposed:
        return replace(original, provenance=provenance)
    attributes = original.attributes if original and original.role == label.name else {}
    return Argument(label.name or "", label.head, label.spans, (), label.null_kind, provenance, attributes)


def _build_provenance(decision: Decision) -> Provenance | None:
    original = decision.provenance
    source_id = original.source if original else None
    if decision.status is ReviewStatus.ACCEPTED:
        return Provenance(REVIEW_METHOD, 1.0, source_id)
    if decision.rules or decision.group:
        method = GROUP_METHOD if decision.group else RULE_METHOD
        return Provenance(method, original.confidence if original else _ADDED_BY_RULE_CONFIDENCE, source_id)
    return original
