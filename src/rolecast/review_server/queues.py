"""Review queues: filtered and ordered lists of pairs or of labels, a page at a time.

Every pair or label has a fixed position in its queue's order, which serves as the cursor. So a decision, which removes
an item, moves no other, and a walk through the queue sees each item once.
"""

import time
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from rolecast.annotations.agreement import is_disputed
from rolecast.annotations.descriptions import format_label
from rolecast.annotations.overlay import RULE_METHOD
from rolecast.annotations.revision_index import RevisionIndex
from rolecast.review_server.filters import Filters, iter_matching_paths, match_label_rows, match_pairs
from rolecast.review_server.label_table import Mask, Rows
from rolecast.review_server.progress import find_label_path
from rolecast.review_server.session import ReviewSession

QueueName = Literal["uncertain", "labels", "corpus", "audit", "reviewed", "disputed", "changed"]
PAGE_SIZE = 40
SCAN_SECONDS = 0.04
"""The time after which a request that has to apply rules to pair after pair returns what it has found so far."""
_EXCERPT_LENGTH = 160
_ORDER_COLUMNS = {"uncertain": "pair_order", "labels": "label_order", "audit": "audit_order"}
"""The work queues, which omit what the reviewer has finished. The others are in corpus order."""


class QueueQuery(NamedTuple):
    name: QueueName
    filters: Filters
    cursor: int = -1
    """The position that the page starts after."""
    center: int | None = None
    """The position to center the page on, instead of ``cursor``."""
    page_size: int = PAGE_SIZE


class QueueItem(Struct, frozen=True, rename="camel"):
    position: int
    pair_index: int
    source_text: str
    target_text: str
    expected_errors: float
    progress: str
    label_id: str | None = None
    label_text: str | None = None


class QueuePage(Struct, frozen=True, rename="camel"):
    items: list[QueueItem]
    next_cursor: int | None
    total_count: int | None
    """None if the labels that rules change are requested, since counting those takes a scan."""
    finished_count: int
    """The pairs that match and that the reviewer has finished. Only a work queue omits them from ``total_count``."""


def get_progress(revision_index: RevisionIndex, pair_index: int, reviewer: str) -> str:
    """Return the display status in ``revision_index`` of the pair at ``pair_index`` for ``reviewer``."""
    review = revision_index.get_review(pair_index, reviewer)
    return "new" if review is None else review.progress


def query_queue(session: ReviewSession, query: QueueQuery, reviewer: str) -> QueuePage:
    """Return the page of ``session``'s queue that ``query`` describes, with the progress of ``reviewer``."""
    if query.name == "audit":  # Filters would bias the sample.
        query = query._replace(filters=Filters())
    progress, finished_count = session.progress.get_progress(reviewer), 0
    if query.name == "labels":
        mask = _select_labels(session, query.filters) & ~progress.is_label_decided
    else:
        mask = _select_pairs(session, query)
        finished_count = int(np.count_nonzero(mask & progress.is_pair_finished))
        mask = mask & ~progress.is_pair_finished if query.name in _ORDER_COLUMNS else mask
    order = session.index.labels[_ORDER_COLUMNS[query.name]] if query.name in _ORDER_COLUMNS else None
    positions = np.flatnonzero(mask if order is None else mask.take(order))
    needs_scan = query.filters.method == RULE_METHOD
    if query.center is None:
        start = int(np.searchsorted(positions, query.cursor, "right"))
    else:
        start = max(int(np.searchsorted(positions, query.center)) - query.page_size // 2, 0)
    items, next_cursor = _build_items(session, query, reviewer, positions[start:], order)
    return QueuePage(items, next_cursor, None if needs_scan else len(positions), finished_count)


def _select_labels(session: ReviewSession, filters: Filters) -> Mask:
    table, mask = session.index.labels, match_label_rows(session, filters)
    if filters.text or filters.drop:
        mask &= np.repeat(match_pairs(session, filters), np.diff(table["pair_starts"]))
    return mask if filters.method else mask & ~session.coverage.is_covered


def _select_pairs(session: ReviewSession, query: QueueQuery) -> Mask:
    revision_index, filters, mask = session.revision_index, query.filters, match_pairs(session, query.filters)
    if query.name in ("reviewed", "disputed", "changed"):
        if query.name == "changed":
            indices = [pair_index for _, pair_index in revision_index.get_stale_reviews() if pair_index is not None]
        else:
            indices = revision_index.reviewed_pair_indices
        if query.name == "disputed":
            indices = [index for index in indices if is_disputed(revision_index.get_effective_reviews(index))]
        mask &= _build_mask(indices, len(mask))
    if not filters.constrains_labels:
        return mask
    if query.name == "reviewed":  # Here the filters match the labels as their reviewers left them.
        for pair_index in np.flatnonzero(mask).tolist():
            overlays = (
                session.build_overlay(pair_index, review.reviewer) for review in revision_index.get_reviews(pair_index)
            )
            mask[pair_index] = any(any(iter_matching_paths(overlay, filters, current=True)) for overlay in overlays)
        return mask
    return mask & _build_mask(session.index.labels["pair_index"][match_label_rows(session, filters)], len(mask))


def _build_mask(indices: Rows | list[int], length: int) -> Mask:
    mask = np.zeros(length, bool)
    mask[indices] = True
    return mask


def _build_items(
    session: ReviewSession, query: QueueQuery, reviewer: str, positions: Rows, order: Rows | None
) -> tuple[list[QueueItem], int | None]:
    """Return the items at the first of ``positions``, and the cursor of the next page."""
    items, deadline = list[QueueItem](), time.monotonic() + SCAN_SECONDS
    for index, position in enumerate(map(int, positions)):
        is_late = query.filters.method == RULE_METHOD and index > 0 and time.monotonic() > deadline
        if len(items) == query.page_size or is_late:
            return items, position - 1
        if item := _build_item(session, query, reviewer, position, position if order is None else int(order[position])):
            items.append(item)
    return items, None


def _build_item(session: ReviewSession, query: QueueQuery, reviewer: str, position: int, row: int) -> QueueItem | None:
    """``row`` is a pair index or a row of the label table. Returns None if it fails the filter for rules."""
    table, is_label = session.index.labels, query.name == "labels"
    pair_index = int(table["pair_index"][row]) if is_label else row
    pair, label_id, label_text = session.index.read_pair(pair_index), None, None
    review = session.revision_index.get_review(pair_index, reviewer)
    if is_label or query.filters.method == RULE_METHOD:
        overlay = session.build_overlay(pair_index, reviewer)
        path = find_label_path(table, row, pair, overlay) if is_label else None
        if query.filters.method == RULE_METHOD:
            paths = list(iter_matching_paths(overlay, query.filters, current=False))
            if not (path in paths if is_label else paths):
                return None
        if path:
            label_id = ".".join(map(str, path))
            label_text = format_label(overlay.pair.target, overlay.get_decision(path).label)
    return QueueItem(
        position,
        pair_index,
        pair.source.text[:_EXCERPT_LENGTH],
        (review.current_sentence if review else pair.target).text[:_EXCERPT_LENGTH],
        float(table["uncertainty" if is_label else "expected_errors"][row]),
        "new" if is_label else get_progress(session.revision_index, pair_index, reviewer),
        label_id,
        label_text,
    )
