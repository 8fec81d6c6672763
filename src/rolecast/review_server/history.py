"""Undo and redo of one reviewer's edits to one pair, derived from the log of revisions."""

from itertools import pairwise

from rolecast.annotations.descriptions import format_label
from rolecast.annotations.overlay import overlay_review
from rolecast.annotations.sentence_review import SentenceReview, iter_decisions
from rolecast.annotations.store import Revision
from rolecast.model import Pair

_MAX_DESCRIBED_LABELS = 3


def find_redo_review(history: list[Revision]) -> SentenceReview | None:
    """Return the review that a redo restores, or None if there is none. ``history`` has its revisions, oldest first."""
    undone: list[SentenceReview] = []
    for previous, revision in pairwise(history):
        if revision.undo_revision_id != previous.id:  # Only an undo does not point to the revision before it.
            undone.append(previous.review)
        elif undone and undone[-1] == revision.review:
            undone.pop()
        else:
            undone.clear()
    return undone[-1] if undone else None


def describe_edit(pair: Pair, before: SentenceReview, after: SentenceReview, inventory: str | None) -> str:
    """Return a phrase for the edit of ``pair`` from ``before`` to ``after``, in a run with ``inventory``."""
    old, new = (overlay_review(pair, review, inventory) for review in (before, after))
    if before.settled_digests != after.settled_digests:
        return "settled the dispute"
    if before.resolved_review_ids != after.resolved_review_ids:
        return "resolved the decisions on an earlier version"
    if old.pair.target.text != new.pair.target.text:
        return f"changed the translation to “{new.pair.target.text}”"
    old_links, new_links = (
        {(link.source, link.target) for link in side.pair.links if link.sure} for side in (old, new)
    )
    for source, target in sorted(old_links ^ new_links):
        action = "linked" if (source, target) in new_links else "unlinked"
        return f"{action} “{new.pair.source.words[source]}” and “{new.pair.target.words[target]}”"
    if after.is_finished and (before.status, before.cause) != (after.status, after.cause):
        return f"{after.progress} the pair"
    old_labels, new_labels = (
        {
            (parent and parent.label.position, decision.label, decision.status, decision.cause): (
                decision.display_status,
                format_label(overlay.pair.target, decision.label),
            )
            for parent, decision in iter_decisions(overlay.decisions)
            if decision.is_decided
        }
        for overlay in (old, new)
    )
    phrases = [" ".join(parts) for key, parts in new_labels.items() if key not in old_labels]
    phrases = phrases or [f"reset {text}" for key, (_, text) in old_labels.items() if key not in new_labels]
    if len(phrases) > _MAX_DESCRIBED_LABELS:
        phrases[_MAX_DESCRIBED_LABELS:] = [f"{len(phrases) - _MAX_DESCRIBED_LABELS} more"]
    return ", ".join(phrases) or ("reopened the pair" if before.is_finished != after.is_finished else "edited a label")
