"""The JSON representation of a pair for the review page."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from rolecast.annotations.agreement import is_disputed
from rolecast.annotations.descriptions import abbreviate_text, format_decisions, format_label, get_label_text
from rolecast.annotations.matching import is_rewording
from rolecast.annotations.overlay import PairOverlay, overlay_review
from rolecast.annotations.sentence_review import Decision, Label, ReviewStatus, SentenceReview, iter_decisions
from rolecast.annotations.validity import find_problems
from rolecast.inventory import Inventory
from rolecast.model import DropReason, Pair, Sentence, Span
from rolecast.model.normalization import restore_cedillas
from rolecast.rendering import describe_sentence_link, render_pair_html
from rolecast.rendering.html import get_label_hue
from rolecast.rendering.label_views import LabelView, build_label_views
from rolecast.rendering.layout import ColumnLayout, is_right_to_left
from rolecast.review_server.editor import PairState
from rolecast.review_server.queues import get_progress
from rolecast.review_server.session import ReviewSession

JsonObject = dict[str, Any]
_EXTRA_SYMBOLS = {"group": "≡", "derived": "↪", "unresolved": "⚠"}


def serialize_pair(session: ReviewSession, state: PairState, adjudicating: bool = False) -> JsonObject:
    """Return everything that the page displays for ``state``, including other reviews of the pair in ``session``.

    ``adjudicating`` is as for :meth:`ReviewSession.get_visible_reviews`.
    """
    overlay, review, pair_index = state.pair_overlay, state.review, state.pair_index
    restored_ids = {
        decision.provenance.source
        for _, decision in iter_decisions(overlay.decisions)
        if decision.provenance and (decision.is_active or decision.is_pending)
    }
    pair = replace(overlay.pair, drops=tuple(drop for drop in overlay.pair.drops if drop.source not in restored_ids))
    source_groups = build_label_views(pair.source, pair.drops, session.inventory)
    source_views = {view.label_id: view for group in source_groups for view in group}
    groups = [list(build_decision_views(overlay, index, session.inventory)) for index in range(len(overlay.decisions))]
    groups = sorted(filter(None, groups), key=lambda group: group[0][0].tokens[:1])
    target_groups = [[view for view, _ in group if view.text != "?" or view.tokens] for group in groups]
    problems = defaultdict(list)
    for message, paths in find_problems(overlay, session.scheme, session.inventory):
        for path in paths:
            problems[".".join(map(str, path))].append(message)
    reviews = session.revision_index.get_reviews(pair_index)
    drawn_pair = replace(pair, sentence_link=None)  # The page has its own notice for the sentence link.
    return {
        "pairIndex": pair_index,
        "id": pair.target.id,
        "version": state.version,
        "drawing": str(
            render_pair_html(drawn_pair, inventory=session.inventory, include_style=False, target_labels=target_groups)
        ),
        "source": _serialize_sentence(pair.source),
        "target": _serialize_sentence(pair.target),
        "links": [(link.source, link.target, link.sure) for link in pair.links],
        "sourceGroups": [list(map(_serialize_label, group)) for group in source_groups],
        "groups": [
            [
                _serialize_target_label(pair.target, view, decision, source_views)
                | {"problems": problems[view.label_id]}
                for view, decision in group
            ]
            for group in groups
        ],
        "droppedLabels": list(_serialize_dropped_labels(overlay, source_groups)),
        "sentenceLink": describe_sentence_link(session.index.read_pair(pair_index)),
        "skipReason": pair.skipped,
        "progress": get_progress(session.revision_index, pair_index, review.reviewer),
        "cause": review.cause,
        "isEdited": review.edited_pair is not None,
        "isSettlement": bool(review.settled_digests),
        "disputes": [
            _serialize_dispute(session, state, peer_review)
            for peer_review in session.get_visible_reviews(state, adjudicating)
        ],
        "peerReviewers": [peer_review.reviewer for peer_review in reviews if peer_review.reviewer != review.reviewer],
        "staleReviews": [
            _serialize_stale_review(stale_review, pair)
            for stale_review, successor_index in session.revision_index.get_stale_reviews()
            if successor_index == pair_index
        ],
    }


def _serialize_sentence(sentence: Sentence) -> JsonObject:
    return {
        "text": sentence.text,
        "words": sentence.words,
        "tokenOffsets": list(map(Span, sentence.starts, sentence.ends)),
        "tokenColumns": ColumnLayout.from_words(sentence.words).token_columns,
        "isRightToLeft": is_right_to_left(sentence.words),
    }


def build_decision_views(
    overlay: PairOverlay, predicate_index: int, inventory: Inventory | None
) -> Iterator[tuple[LabelView, Decision]]:
    """Yield the view and the decision of the predicate at ``predicate_index`` in ``overlay``, and of its arguments.

    The id of each view is its label path, such as "0.2". ``inventory`` supplies descriptions.
    """
    predicate, sentence = overlay.decisions[predicate_index], overlay.pair.target
    has_predicate, sense = predicate.label != Label(), predicate.label.name
    if has_predicate and not _is_displayed(predicate):
        return
    paths = [f"{predicate_index}"] if has_predicate else []
    paths += (f"{predicate_index}.{argument_index}" for argument_index in range(len(predicate.arguments)))
    entries = zip(paths, iter_decisions([predicate]), strict=True)
    for path, (parent, decision) in sorted(entries, key=lambda entry: _get_display_order(*entry[1])):
        if not _is_displayed(decision):
            continue
        label, status = decision.label, decision.display_status
        if decision.status is ReviewStatus.OPEN:
            status = "group" if decision.group else "rule" if decision.rules else status
        status = "rejected" if overlay.status is ReviewStatus.REJECTED else status
        description = inventory.describe(sense, label.name if parent else None) if inventory and sense else None
        provenance = decision.provenance if status in ("open", "rule") else None
        name, text = label.name or "predicate", get_label_text(sentence, label)
        view = LabelView(name, not parent, path, label.tokens, label.head, text, description, provenance, None, status)
        yield view, decision


def _is_displayed(decision: Decision) -> bool:
    return bool(decision.proposed) or decision.is_active or decision.is_pending


def _get_display_order(parent: Decision | None, decision: Decision) -> tuple[bool, bool, list[int]]:
    """The predicate comes first, then its expressed arguments in token order, then its unexpressed arguments."""
    return parent is not None, not decision.label.tokens, decision.label.tokens


def _serialize_target_label(
    sentence: Sentence, view: LabelView, decision: Decision, source_views: dict[str, LabelView]
) -> JsonObject:
    provenance, proposed = decision.provenance, decision.proposed
    source_view = source_views.get(provenance.source or "") if provenance else None
    return {
        **_serialize_label(view),
        "headWord": sentence.words[view.head] if view.head is not None and len(view.tokens) > 1 else None,
        "description": view.description,
        "status": view.state,
        "symbol": "≡" if decision.group else _EXTRA_SYMBOLS.get(view.state or "", view.symbol),
        "cause": decision.cause,
        "timestamp": decision.timestamp,
        "isStored": decision.is_stored,
        "note": decision.note,
        "provenance": provenance if proposed or not decision.is_decided else None,
        "source": source_view and _serialize_label(source_view),
        "original": format_label(sentence, proposed) if proposed and proposed != decision.label else None,
        "rules": [restore_cedillas(rule, sentence.text) for rule in decision.rules],
        "group": decision.group and restore_cedillas(decision.group, sentence.text),
    }


def _serialize_label(view: LabelView) -> JsonObject:
    return {
        "id": view.label_id,
        "name": view.name,
        "isPredicate": view.is_predicate,
        "isDropped": view.drop_reason is not None,
        "hue": get_label_hue(view),
        "tokens": view.tokens,
        "head": view.head,
        "text": view.text,
        "abbreviatedText": abbreviate_text(view.text),
    }


def _serialize_dropped_labels(overlay: PairOverlay, source_groups: list[list[LabelView]]) -> Iterator[JsonObject]:
    """The arguments of a dropped predicate are listed only once it is restored."""
    predicate_indices = {
        predicate.provenance.source: index
        for index, predicate in enumerate(overlay.decisions)
        if predicate.provenance and predicate.is_active
    }
    for group in source_groups:
        for view in group:
            predicate = group[0] if group[0].is_predicate and view is not group[0] else None
            if view.drop_reason in (None, DropReason.PAIR_SKIPPED) or (predicate and predicate.drop_reason):
                continue
            yield _serialize_label(view) | {
                "reason": view.drop_reason and view.drop_reason.description,
                "predicateIndex": predicate_indices.get(predicate.label_id) if predicate else None,
                "predicateName": predicate.name if predicate else None,
            }


def _serialize_dispute(session: ReviewSession, state: PairState, peer_review: SentenceReview) -> JsonObject:
    peer_overlay = overlay_review(session.index.read_pair(state.pair_index), peer_review, session.scheme.inventory)
    reviews = session.revision_index.get_effective_reviews(state.pair_index)
    opponents = [review for review in reviews if review is not peer_review and is_disputed([review, peer_review])]
    # Only the decisions that some opponent lacks are in dispute.
    line_sets = [
        set(format_decisions(review.current_sentence, review.decisions)) for review in opponents or [state.review]
    ]
    shared_lines = set.intersection(*line_sets)
    return {
        "reviewer": peer_review.reviewer,
        "conflictingReviewers": [review.reviewer for review in opponents],
        "progress": peer_review.progress,
        "targetText": peer_overlay.pair.target.text,
        "decisions": [
            line
            for line in format_decisions(peer_overlay.pair.target, peer_overlay.decisions)
            if line not in shared_lines
        ],
    }


def _serialize_stale_review(review: SentenceReview, pair: Pair) -> JsonObject:
    return {
        "reviewer": review.reviewer,
        "reviewId": review.review_id,
        "isPairRemoved": not is_rewording(pair, review),
        "sourceText": review.source_text,
        "targetText": review.current_sentence.text,
        "progress": review.progress,
        "decisions": format_decisions(review.current_sentence, review.decisions),
    }
