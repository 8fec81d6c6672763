"""The latest revision of each stored review, indexed by the pair of the run that it refers to."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from rolecast.annotations.agreement import merge_reviews
from rolecast.annotations.matching import PairMatch, PairRow, match_reviews
from rolecast.annotations.sentence_review import SentenceReview
from rolecast.annotations.settlement import filter_effective_reviews
from rolecast.annotations.store import DecisionStore, Revision
from rolecast.model import Pair

_ReviewKey = tuple[str, str]
"""A reviewer and a review id."""


class RevisionIndex:
    """An in-memory index of ``store``.

    ``find_rows`` returns the run's pairs, or at least all that share a sentence id or a source text with one of the
    reviews passed to it.
    """

    def __init__(self, store: DecisionStore, find_rows: Callable[[list[SentenceReview]], Iterable[PairRow]]) -> None:
        self.store, self._find_rows = store, find_rows
        self._last_revision_id = 0
        self._matches: dict[_ReviewKey, PairMatch] = {}
        self._revisions_by_pair: defaultdict[int, dict[str, Revision]] = defaultdict(dict)
        self._stale_reviews: dict[_ReviewKey, SentenceReview] = {}
        self.load_new_revisions()

    def load_new_revisions(self) -> set[int]:
        """Load the revisions that any process has saved since the last call, and return their pair indices."""
        revisions = self.store.read_latest_revisions(self._last_revision_id)
        if new_reviews := [revision.review for revision in revisions if _get_key(revision.review) not in self._matches]:
            matches = match_reviews(new_reviews, self._find_rows(new_reviews))
            self._matches.update(zip(map(_get_key, new_reviews), matches, strict=True))
        changed_indices = set()
        for revision in revisions:
            self._last_revision_id, review = revision.id, revision.review
            pair_index, is_current = self._matches[_get_key(review)]
            if is_current and pair_index is not None:
                self._revisions_by_pair[pair_index].pop(review.reviewer, None)  # Reinsert, to keep chronological order.
                self._revisions_by_pair[pair_index][review.reviewer] = revision
                changed_indices.add(pair_index)
            else:
                self._stale_reviews[_get_key(review)] = review
        return changed_indices

    @property
    def reviewed_pair_indices(self) -> list[int]:
        """The sorted indices of the pairs that have decisions."""
        return sorted(pair_index for pair_index in self._revisions_by_pair if self.get_reviews(pair_index))

    def get_revision(self, pair_index: int, reviewer: str) -> Revision | None:
        """Return the latest revision of the pair at ``pair_index`` by ``reviewer``, if any."""
        return self.get_revisions(pair_index).get(reviewer)

    def get_revisions(self, pair_index: int) -> dict[str, Revision]:
        """Return each reviewer's latest revision of the pair at ``pair_index``."""
        return self._revisions_by_pair.get(pair_index, {})

    def get_reviews(self, pair_index: int) -> list[SentenceReview]:
        """Return the non-empty reviews of the pair at ``pair_index``, oldest first."""
        revisions = self.get_revisions(pair_index).values()
        return [revision.review for revision in revisions if not revision.review.is_empty]

    def get_effective_reviews(self, pair_index: int) -> list[SentenceReview]:
        """Return the reviews of the pair at ``pair_index`` that exports use: all but those replaced by a settlement."""
        return filter_effective_reviews(self.get_reviews(pair_index))

    def iter_reviews(self) -> Iterator[SentenceReview]:
        """Yield every review that is not stale."""
        return (revision.review for revisions in self._revisions_by_pair.values() for revision in revisions.values())

    def get_review(self, pair_index: int, reviewer: str | None = None) -> SentenceReview | None:
        """Return the review of the pair at ``pair_index`` by ``reviewer``, or by default all its reviews merged."""
        if reviewer is not None:
            return next((review for review in self.get_reviews(pair_index) if review.reviewer == reviewer), None)
        return merge_reviews(reviews) if (reviews := self.get_effective_reviews(pair_index)) else None

    def create_review(self, reviewer: str, pair: Pair) -> SentenceReview:
        """Return an empty review of ``pair`` by ``reviewer``, with an unused id."""
        review = SentenceReview.create_empty(reviewer, pair)
        while _get_key(review) in self._matches:  # A stale review retains its id.
            review = replace(review, review_id=f"{review.review_id}~")
        return review

    def get_stale_reviews(self) -> list[tuple[SentenceReview, int | None]]:
        """Return the unresolved reviews whose sentence has changed, each with the index of the replacing pair."""
        unresolved = []
        for key, review in self._stale_reviews.items():
            pair_index = self._matches[key].pair_index
            successor = None if pair_index is None else self.get_revision(pair_index, review.reviewer)
            if not review.is_empty and not (successor and review.review_id in successor.review.resolved_review_ids):
                unresolved.append((review, pair_index))
        return unresolved


def _get_key(review: SentenceReview) -> _ReviewKey:
    return review.reviewer, review.review_id
