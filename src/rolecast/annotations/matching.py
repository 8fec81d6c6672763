"""Matching each review to its pair, in a run that may have been regenerated from different input files."""

from collections import defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

from rolecast.annotations.sentence_review import SentenceReview
from rolecast.model import Pair

_REWORDING_SIMILARITY_THRESHOLD = 0.5


class PairRow(NamedTuple):
    """The fields that identify a pair of the run."""

    pair_index: int
    sentence_id: str
    source_text: str
    target_text: str


class PairMatch(NamedTuple):
    pair_index: int | None
    is_current: bool
    """False if the sentence has changed. ``pair_index`` is then the pair that replaced it, if any."""


def match_reviews(reviews: list[SentenceReview], rows: Iterable[PairRow]) -> list[PairMatch]:
    """Return the match among ``rows`` for each of ``reviews``, which are in chronological order.

    A review is current if a pair has both its texts: preferably under the same sentence id, or else under another, as
    after a line was inserted. A pair matches at most one review per reviewer, and later reviews take precedence.
    """
    sentence_ids = {review.sentence.id for review in reviews}
    source_texts = {review.source_text for review in reviews}
    rows_by_id: dict[str, PairRow] = {}
    rows_by_source: defaultdict[str, list[PairRow]] = defaultdict(list)
    for row in rows:
        if row.sentence_id in sentence_ids:
            rows_by_id[row.sentence_id] = row
        if row.source_text in source_texts:
            rows_by_source[row.source_text].append(row)

    matches: dict[int, PairMatch] = {}
    assigned: defaultdict[str, set[int]] = defaultdict(set)
    latest_first = list(enumerate(reviews))[::-1]
    for review_index, review in latest_first:
        id_row = rows_by_id.get(review.sentence.id)
        if id_row and _has_same_texts(id_row, review) and id_row.pair_index not in assigned[review.reviewer]:
            matches[review_index] = PairMatch(id_row.pair_index, True)
            assigned[review.reviewer].add(id_row.pair_index)
    for review_index, review in latest_first:
        if review_index in matches:
            continue
        source_rows = rows_by_source[review.source_text]
        target_texts = review.sentence.text, review.current_sentence.text
        unassigned_rows = (row for row in source_rows if row.pair_index not in assigned[review.reviewer])
        if moved_row := next((row for row in unassigned_rows if row.target_text in target_texts), None):
            matches[review_index] = PairMatch(moved_row.pair_index, True)
            assigned[review.reviewer].add(moved_row.pair_index)
        else:
            id_row = rows_by_id.get(review.sentence.id)
            successor = source_rows[0] if source_rows and id_row not in source_rows and review.source_text else id_row
            matches[review_index] = PairMatch(successor.pair_index if successor else None, False)
    return [matches[review_index] for review_index in range(len(reviews))]


def is_rewording(pair: Pair, review: SentenceReview) -> bool:
    """Return whether ``pair`` is a reworded version of the pair in ``review``, rather than an unrelated pair."""
    sides = (review.source_text.split(), pair.source.text.split()), (review.current_sentence.words, pair.target.words)
    similarities = (SequenceMatcher(None, old, new, autojunk=False).ratio() for old, new in sides if old)
    return any(similarity > _REWORDING_SIMILARITY_THRESHOLD for similarity in similarities)


def _has_same_texts(row: PairRow, review: SentenceReview) -> bool:
    # The same source has different whitespace when it is read from another format.
    has_same_source = "".join(row.source_text.split()) == "".join(review.source_text.split())
    return has_same_source and row.target_text == review.sentence.text
