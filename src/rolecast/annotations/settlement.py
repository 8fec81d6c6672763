"""Settling a dispute in favour of one reviewer, without losing anyone's undisputed decisions."""

from collections.abc import Sequence

from msgspec.structs import replace

from rolecast.annotations.agreement import (
    Judgements,
    get_parent_key,
    is_disputed,
    merge_reviews,
    remap_to_common_sentence,
)
from rolecast.annotations.sentence_review import Decision, Decisions, ReviewStatus, SentenceReview, iter_decisions
from rolecast.utils.hashing import compute_digest


def filter_effective_reviews(reviews: Sequence[SentenceReview]) -> list[SentenceReview]:
    """Return the ``reviews`` of one pair that no settlement replaces. A review that was edited since counts again."""
    digests = {digest for review in reviews for digest in review.settled_digests}
    return [review for review in reviews if not digests or compute_digest(review) not in digests]


def settle_dispute(
    review: SentenceReview, preferred: SentenceReview, reviews: Sequence[SentenceReview]
) -> SentenceReview:
    """Return the adjudicator's ``review`` as the settlement of ``reviews``, which are all the reviews of one pair.

    It has every decision of ``preferred``, and every other decision that ``preferred`` does not contradict.
    """
    opposed = [peer for peer in filter_effective_reviews(reviews) if peer.reviewer != preferred.reviewer]
    *opposed, preferred = remap_to_common_sentence([*opposed, preferred])
    judgements = Judgements(preferred)
    corrected = {decision.proposed for _, decision in iter_decisions(preferred.decisions) if decision.is_decided}

    def remove_contradictions(decisions: Decisions, parent: Decision | None) -> Decisions:
        retained = []
        for decision in decisions:
            key, arguments = get_parent_key(parent), remove_contradictions(decision.arguments, decision)
            is_contradicted = judgements.is_correct((key, decision.label)) == (not decision.is_active)
            is_superseded = decision.proposed in corrected and decision.proposed is not None
            if is_superseded and judgements.is_correct((key, decision.original_label)) is not None:
                is_contradicted = True
            if decision.is_stored and not is_contradicted:
                retained.append(replace(decision, arguments=arguments))
            elif arguments:
                retained.append(Decision(decision.original_label, proposed=decision.proposed, arguments=arguments))
        return tuple(retained)

    remaining = [
        replace(peer, decisions=remove_contradictions(peer.decisions, None), status=ReviewStatus.OPEN, cause=None)
        for peer in opposed
    ]
    settled = merge_reviews([*remaining, preferred])
    is_complete = any(peer.status is ReviewStatus.ACCEPTED for peer in opposed) and not is_disputed(remaining)
    is_complete = is_complete and not any(decision.is_pending for _, decision in iter_decisions(settled.decisions))
    return replace(
        review,
        sentence=settled.sentence,
        decisions=settled.decisions,
        edited_pair=settled.edited_pair,
        status=ReviewStatus.ACCEPTED if is_complete and not preferred.is_finished else preferred.status,
        cause=preferred.cause,
        settled_digests=tuple(compute_digest(peer) for peer in reviews if peer.reviewer != review.reviewer),
    )
