"""Inter-annotator agreement between the reviews of one sentence, and merging them into one review."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from msgspec.structs import replace

from rolecast.annotations.remapping import remap_decisions
from rolecast.annotations.sentence_review import (
    Decision,
    Decisions,
    Label,
    ReviewStatus,
    SentenceReview,
    iter_decisions,
)

_LabelKey = tuple[object, Label]
"""The position of a label's predicate (None for a predicate itself), and the label."""


class Agreement(NamedTuple):
    """Counts over the labels that both of two reviewers judged."""

    agreed: int = 0
    disputed: int = 0

    def add_counts(self, counts: "Agreement") -> "Agreement":
        """Return the sum of these counts and ``counts``."""
        return Agreement(self.agreed + counts.agreed, self.disputed + counts.disputed)


class Judgements:
    """The labels that one review judges correct and incorrect."""

    def __init__(self, review: SentenceReview) -> None:
        self._is_finished = review.is_finished
        self.correct: set[_LabelKey] = set()
        self.incorrect: set[_LabelKey] = set()
        self.original_positions: dict[_LabelKey, object] = {}
        """The automatic position of each label, so that a moved label is counted once."""
        for parent, decision in iter_decisions(review.decisions):
            parent_key = get_parent_key(parent)
            if proposed := decision.proposed:
                position = parent and (parent.original_label.position,), proposed.position
                self.original_positions[parent_key, decision.label] = position
                self.original_positions[parent_key, proposed] = position
            if decision.is_decided:
                is_correct = decision.status is ReviewStatus.ACCEPTED and review.status is not ReviewStatus.REJECTED
                (self.correct if is_correct else self.incorrect).add((parent_key, decision.label))
                if proposed and proposed != decision.label:
                    self.incorrect.add((parent_key, proposed))
        self.incorrect -= self.correct
        self._judged_positions = set(map(_get_position, self.correct | self.incorrect))

    def is_correct(self, key: _LabelKey) -> bool | None:
        """Return whether the label ``key`` was judged correct, or None if it was not judged."""
        if key in self.correct:
            return True
        return False if self._is_finished or _get_position(key) in self._judged_positions else None


def get_parent_key(parent: Decision | None) -> object:
    """Return the part of a label's key that identifies its predicate, ``parent``."""
    return parent and (parent.label.position,)


def _get_position(key: _LabelKey) -> object:
    parent_key, label = key
    return parent_key, label.position


def remap_to_common_sentence(reviews: Sequence[SentenceReview]) -> list[SentenceReview]:
    """Return ``reviews``, oldest first, remapped to the latest edited translation, or else edited links."""
    base = max(reversed(reviews), key=lambda review: (review.is_retranslated, review.edited_pair is not None))
    return [
        replace(
            base,
            reviewer=review.reviewer,
            decisions=remap_decisions(review.decisions, review.current_sentence, base.current_sentence),
            status=review.status,
            cause=review.cause,
        )
        for review in reviews
    ]


def compute_agreement(reviews: Sequence[SentenceReview]) -> dict[tuple[str, str], Agreement]:
    """Return the agreement between each two reviewers of ``reviews``, which are of one sentence, oldest first.

    A label with different names or positions is one dispute, and so are two different edits of the translation.
    """
    agreement = {}
    translations = {review.reviewer: review.current_sentence.text for review in reviews if review.is_retranslated}
    sorted_reviews = sorted(remap_to_common_sentence(reviews), key=lambda review: review.reviewer)
    for first_review, second_review in combinations(sorted_reviews, 2):
        first, second = Judgements(first_review), Judgements(second_review)
        agreed, disputed = set[object](), set[object]()
        original_positions = first.original_positions | second.original_positions
        for key in first.correct | first.incorrect | second.correct | second.incorrect:
            votes = {first.is_correct(key), second.is_correct(key)}
            if None not in votes:
                (agreed if len(votes) == 1 else disputed).add(original_positions.get(key, _get_position(key)))
        statuses = {first_review.status, second_review.status}
        has_status_conflict = statuses == {ReviewStatus.ACCEPTED, ReviewStatus.REJECTED} and not disputed
        reviewers = first_review.reviewer, second_review.reviewer
        has_text_conflict = len({translations[reviewer] for reviewer in reviewers if reviewer in translations}) > 1
        disputed_count = len(disputed) + has_status_conflict + has_text_conflict
        agreement[reviewers] = Agreement(len(agreed - disputed), disputed_count)
    return agreement


def is_disputed(reviews: Sequence[SentenceReview]) -> bool:
    """Return whether any two of ``reviews`` contradict each other."""
    return len(reviews) > 1 and any(agreement.disputed for agreement in compute_agreement(reviews).values())


def merge_reviews(reviews: Sequence[SentenceReview]) -> SentenceReview:
    """Return a review with every decision in ``reviews`` that none contradicts. A disputed label remains automatic."""
    if len(reviews) == 1:
        return reviews[0]
    has_dispute, reviews = is_disputed(reviews), remap_to_common_sentence(reviews)
    predicates = [decision for review in reviews for decision in review.decisions]
    decisions = _merge_decisions(predicates, None, list(map(Judgements, reviews)))
    if has_dispute:
        return replace(reviews[-1], decisions=decisions, status=ReviewStatus.OPEN, cause=None)
    return replace(max(reviews, key=lambda review: review.is_finished), decisions=decisions)


def _merge_decisions(decisions: list[Decision], parent: Decision | None, judgements: list[Judgements]) -> Decisions:
    """Merge all reviewers' ``decisions`` on the arguments of ``parent``, or on the predicates if it is None."""
    accepted = [decision for decision in decisions if decision.status is ReviewStatus.ACCEPTED]

    def get_votes(label: Label) -> set[bool | None]:
        return {judgement.is_correct((get_parent_key(parent), label)) for judgement in judgements}

    def get_accepted_labels(proposed: Label | None) -> set[Label]:
        return {decision.label for decision in accepted if proposed and decision.proposed == proposed}

    merged: dict[Label, Decision] = {}
    for decision in accepted:
        if False not in get_votes(decision.label) and len(get_accepted_labels(decision.proposed)) < 2:
            merged.setdefault(decision.label, decision)
    resolved = {*merged, *(decision.proposed for decision in merged.values())}
    rejected: dict[Label, Decision] = {}
    for decision in decisions:
        original = decision.original_label
        is_rejection = decision.status is ReviewStatus.REJECTED and original not in resolved
        if is_rejection and not get_accepted_labels(original) and True not in get_votes(original):
            rejected.setdefault(original, decision)
    for decision in decisions:
        original = decision.original_label
        if original in resolved or original in rejected:
            continue
        # A pending role follows from its predicate's new sense, and must not revert to a role of the old sense.
        if decision.is_pending and parent and parent.status is ReviewStatus.ACCEPTED:
            merged.setdefault(original, decision)
        elif decision.proposed or original == Label():
            merged.setdefault(original, Decision(original, proposed=decision.proposed))

    def merge_arguments(predicate: Decision) -> Decision:
        arguments = [
            argument
            for decision in decisions
            if predicate.label == decision.label or (decision.proposed and predicate.proposed == decision.proposed)
            if decision.status is not ReviewStatus.REJECTED
            for argument in decision.arguments
        ]
        return replace(predicate, arguments=_merge_decisions(arguments, predicate, judgements))

    with_arguments = map(merge_arguments, merged.values())
    return (*(decision for decision in with_arguments if decision.is_stored or decision.arguments), *rejected.values())
