"""Summary statistics of a run's reviews, for the review page and the report."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import takewhile
from statistics import fmean
from typing import NamedTuple

from rolecast.annotations.agreement import Agreement, compute_agreement
from rolecast.annotations.audit import PrecisionEstimate, count_correct_labels, estimate_precision
from rolecast.annotations.groups import GroupDecision
from rolecast.annotations.revision_index import RevisionIndex
from rolecast.annotations.rules import Rule
from rolecast.annotations.sentence_review import ReviewStatus, SentenceReview, iter_decisions
from rolecast.model import Pair

_NO_CAUSE = "none given"


class ReviewSummary(NamedTuple):
    counts_by_reviewer: dict[str, Counter[str]]
    """The counts of ``finished`` and ``edited`` pairs, and of labels by display status."""
    label_causes: Counter[str]
    pair_causes: Counter[str]
    agreement: dict[tuple[str, str], Agreement]
    """That of independent judgements: settling a dispute does not change it."""
    audit: PrecisionEstimate | None
    enabled_rules: list[Rule]
    group_decisions: list[GroupDecision]
    stale_reviews: list[SentenceReview]


def summarize_reviews(
    revision_index: RevisionIndex,
    audit_order: Iterable[int],
    read_pairs: Callable[[list[int]], Iterable[Pair]],
    inventory: str | None,
) -> ReviewSummary:
    """Return the summary of a run's reviews.

    Args:
        revision_index: The reviews.
        audit_order: Pair indices in the audit's random order.
        read_pairs: Returns the pairs at a sorted list of indices.
        inventory: The name of the run's inventory.
    """

    store, stale_reviews = revision_index.store, [review for review, _ in revision_index.get_stale_reviews()]
    audit = compute_audit(revision_index, audit_order, read_pairs, inventory)
    summary = ReviewSummary(
        {}, Counter(), Counter(), {}, audit, store.read_enabled_rules(), store.read_group_decisions(), stale_reviews
    )
    for reviews in map(revision_index.get_reviews, revision_index.reviewed_pair_indices):
        independent_reviews = [review.independent_review or review for review in reviews]
        for review, independent in zip(reviews, independent_reviews, strict=True):
            _add_review_counts(independent if review.settled_digests else review, summary)
            summary.counts_by_reviewer[review.reviewer]["settled"] += bool(review.settled_digests)
        judged_reviews = [review for review in independent_reviews if not review.is_empty]
        for reviewers, agreement in compute_agreement(judged_reviews).items() if len(judged_reviews) > 1 else ():
            summary.agreement[reviewers] = summary.agreement.get(reviewers, Agreement()).add_counts(agreement)
    return summary


def compute_audit(
    revision_index: RevisionIndex,
    audit_order: Iterable[int],
    read_pairs: Callable[[list[int]], Iterable[Pair]],
    inventory: str | None,
) -> PrecisionEstimate | None:
    """Return the audit's estimate, if it has begun. The parameters are as for :func:`summarize_reviews`.

    Reviewers who finished the same pair count equally, unless a settlement has replaced their reviews.
    """

    def get_finished_reviews(pair_index: int) -> list[SentenceReview]:
        review_lists = revision_index.get_effective_reviews(pair_index), revision_index.get_reviews(pair_index)
        finished_lists = ([review for review in reviews if review.is_finished] for reviews in review_lists)
        return next(filter(None, finished_lists), [])

    # Only a finished prefix of the audit order is a random sample. Reviewers selected the other finished pairs.
    sample, counts = sorted(takewhile(get_finished_reviews, audit_order)), []
    for pair_index, pair in zip(sample, read_pairs(sample), strict=True):
        results = [count_correct_labels(pair, review, inventory) for review in get_finished_reviews(pair_index)]
        counts.append((fmean(correct_count for correct_count, _ in results), results[0][1]))
    return estimate_precision(counts)


def _add_review_counts(review: SentenceReview, summary: ReviewSummary) -> None:
    counts = summary.counts_by_reviewer.setdefault(review.reviewer, Counter())
    counts.update(finished=review.is_finished, edited=review.edited_pair is not None)
    if review.status is ReviewStatus.REJECTED:
        summary.pair_causes[review.cause or _NO_CAUSE] += 1
        return
    for parent, decision in iter_decisions(review.decisions):
        if decision.is_decided and not (parent and parent.status is ReviewStatus.REJECTED):
            counts[decision.display_status] += 1
            if decision.status is ReviewStatus.REJECTED:
                summary.label_causes[decision.cause or _NO_CAUSE] += 1
