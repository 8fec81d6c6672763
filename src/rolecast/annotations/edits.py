"""The edits that a reviewer can make to the labels of a sentence."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import replace

from rolecast.annotations.edit_checks import check_label_name, check_no_conflict, check_tokens, list_unresolved_labels
from rolecast.annotations.overlay import REVIEW_METHOD, PairOverlay
from rolecast.annotations.sentence_review import (
    Decision,
    Decisions,
    Label,
    RejectionCause,
    ReviewStatus,
    SentenceReview,
    filter_decided,
    strip_annotations,
)
from rolecast.errors import RolecastError
from rolecast.model import Proposition, Provenance, Sentence, build_spans
from rolecast.syntax import find_argument_spans, find_span_head

NonNegativeInt = Annotated[int, Meta(ge=0)]
LabelPath = Annotated[tuple[NonNegativeInt, ...], Meta(min_length=1, max_length=2)]
"""A predicate's index in the overlay, followed for an argument by its index under that predicate."""
NullKind = Literal["DNI", "INI", "CNI", "INC"]


class LabelScheme(NamedTuple):
    """A corpus's inventory, and whether its arguments are annotated with heads, spans or both."""

    inventory: str | None
    has_heads: bool
    has_spans: bool


class Edit(Struct, frozen=True, tag_field="type", forbid_unknown_fields=True):
    """The base class of the edits that the review page sends as JSON."""


class Accept(Edit, frozen=True, tag="accept"):
    path: LabelPath | None = None
    """None for the whole sentence, as in ``Reject`` and ``Reopen``."""


class Reject(Edit, frozen=True, tag="reject"):
    path: LabelPath | None = None
    cause: RejectionCause | None = None


class Reopen(Edit, frozen=True, tag="reopen"):
    path: LabelPath | None = None
    with_arguments: bool = False
    """Also reset a predicate's arguments. Otherwise it stays accepted while one of them is."""


class Rename(Edit, frozen=True, tag="rename"):
    path: LabelPath
    name: str


class SetTokens(Edit, frozen=True, tag="set_tokens"):
    path: LabelPath
    tokens: tuple[NonNegativeInt, ...]
    null_kind: NullKind | None = None


class SetHead(Edit, frozen=True, tag="set_head"):
    path: LabelPath
    token: NonNegativeInt


class Add(Edit, frozen=True, tag="add"):
    name: str
    tokens: tuple[NonNegativeInt, ...]
    predicate_index: NonNegativeInt | None = None
    """The predicate of a new argument, or None to add a predicate."""
    null_kind: NullKind | None = None
    source_id: str | None = None
    """The label id of the dropped source label that this restores."""


LabelEdit = Accept | Reject | Reopen | Rename | SetTokens | SetHead | Add


def get_timestamp() -> str:
    """Return the current UTC time in ISO 8601 format."""
    return datetime.now(UTC).isoformat(timespec="seconds")


def apply_label_edit(
    review: SentenceReview, overlay: PairOverlay, edit: LabelEdit, scheme: LabelScheme
) -> SentenceReview:
    """Return ``review`` after ``edit``, whose path refers to ``overlay``. New labels conform to ``scheme``."""
    decisions, status, cause = overlay.decisions, review.status, review.cause
    if isinstance(edit, Add | Rename):
        check_label_name(edit.name)
    if isinstance(edit, Add) or edit.path is not None:
        decisions = _edit_decisions(overlay, edit, scheme)
        if status is ReviewStatus.REJECTED or isinstance(edit, Reopen):
            status, cause = ReviewStatus.OPEN, None
    elif isinstance(edit, Accept):
        if unresolved := list_unresolved_labels(overlay):
            raise RolecastError(f"Resolve these labels before you accept the pair: {', '.join(unresolved)}.")
        decisions, status, cause = _decide_open_labels(decisions), ReviewStatus.ACCEPTED, None
    else:
        status, cause = (ReviewStatus.REJECTED, edit.cause) if isinstance(edit, Reject) else (ReviewStatus.OPEN, None)
    sentence = review.sentence if review.edited_pair else strip_annotations(overlay.pair.target)
    return replace(review, sentence=sentence, decisions=filter_decided(decisions), status=status, cause=cause)


def _decide_open_labels(decisions: Decisions) -> Decisions:
    """Accept every active label, and reject every label that a rule or a group decision dropped."""
    decided = []
    for decision in decisions:
        if not decision.is_decided and (decision.is_active or decision.status is ReviewStatus.DROPPED):
            decision = _set_status(decision, ReviewStatus.ACCEPTED if decision.is_active else ReviewStatus.REJECTED)
        if decision.is_active:
            decision = replace(decision, arguments=_decide_open_labels(decision.arguments))
        decided.append(decision)
    return tuple(decided)


def _set_status(
    decision: Decision, status: ReviewStatus, label: Label | None = None, cause: RejectionCause | None = None
) -> Decision:
    label = label or decision.label
    return replace(decision, label=label, status=status, cause=cause, timestamp=get_timestamp(), note=None)


def _edit_decisions(overlay: PairOverlay, edit: LabelEdit, scheme: LabelScheme) -> Decisions:
    sentence, decisions = overlay.pair.target, list(overlay.decisions)
    if isinstance(edit, Add):
        if scheme.inventory is None and not decisions:
            decisions.append(Decision(Label()))
        parent_index = 0 if scheme.inventory is None and decisions[0].label == Label() else edit.predicate_index
        label_index = None
    else:
        *parent_path, label_index = edit.path or ()
        parent_index = parent_path[0] if parent_path else None
    parent = None if parent_index is None else _get_decision(decisions, parent_index)
    siblings = list(parent.arguments) if parent else decisions

    if isinstance(edit, Add):
        label = _set_tokens(Label(edit.name, null_kind=edit.null_kind), edit.tokens, sentence, scheme, parent is None)
        provenance = Provenance(REVIEW_METHOD, 1.0, edit.source_id) if edit.source_id else None
        if provenance and any(_get_source_id(sibling) == edit.source_id for sibling in siblings if sibling.is_active):
            raise RolecastError(f"{edit.name} is already in the translation. Move that label instead.")
        siblings.append(_set_status(Decision(label, provenance=provenance), ReviewStatus.ACCEPTED))
    elif label_index is not None:
        siblings[label_index] = _edit_decision(_get_decision(siblings, label_index), edit, sentence, scheme, parent)
    edited = siblings[-1 if label_index is None else label_index]
    one_sense_per_token = scheme.inventory == "propbank"
    check_no_conflict(edited, siblings, one_sense_per_token and parent is None)
    if parent and parent_index is not None:
        # A role is defined only relative to its sense, so accepting an argument also accepts its predicate.
        accepts_parent = edited.status is ReviewStatus.ACCEPTED and parent.status is not ReviewStatus.ACCEPTED
        accepts_parent = accepts_parent and not parent.label.is_unplaced
        new_parent = _set_status(parent, ReviewStatus.ACCEPTED) if accepts_parent else parent
        decisions[parent_index] = replace(new_parent, arguments=tuple(siblings))
        if not parent.is_active:
            check_no_conflict(decisions[parent_index], decisions, one_sense_per_token)
    return tuple(decisions)


def _get_source_id(decision: Decision) -> str | None:
    return decision.provenance.source if decision.provenance else None


def _get_decision(decisions: Sequence[Decision], index: int) -> Decision:
    if index >= len(decisions):
        raise RolecastError(f"The sentence has no such label: index {index} is out of range.")
    return decisions[index]


def _edit_decision(
    decision: Decision, edit: LabelEdit, sentence: Sentence, scheme: LabelScheme, parent: Decision | None
) -> Decision:
    label = decision.label
    match edit:
        case Reject(cause=cause) if decision.proposed or decision.rules or not decision.is_stored:
            return _set_status(
                decision, ReviewStatus.REJECTED, decision.proposed if decision.is_pending else None, cause
            )
        case Reopen(with_arguments=False) if decision.proposed:
            reset = Decision(decision.proposed, proposed=decision.proposed, provenance=decision.provenance)
            is_accepted = any(argument.status is ReviewStatus.ACCEPTED for argument in decision.arguments)
            reset = replace(reset, arguments=decision.arguments)
            return _set_status(reset, ReviewStatus.ACCEPTED) if is_accepted else reset
        case Reject() | Reopen():
            return Decision(decision.original_label, proposed=decision.proposed)
        case Accept() | Rename() if label.is_unplaced:
            if decision.proposed is None:
                raise RolecastError(f"{label.name or 'The predicate'} has no words. Select them, and move it there.")
            label = replace(decision.proposed, name=edit.name if isinstance(edit, Rename) else label.name)
        case Rename(name=name):
            label = replace(label, name=name)
        case SetTokens(tokens=tokens, null_kind=null_kind):
            label = _set_tokens(replace(label, null_kind=null_kind), tokens, sentence, scheme, parent is None)
        case SetHead(token=token):
            check_tokens([token], sentence)
            label = set_label_head(label, token, sentence, scheme, parent.label if parent else None)
    return _set_status(decision, ReviewStatus.ACCEPTED, label)


def _set_tokens(
    label: Label, tokens: Sequence[int], sentence: Sentence, scheme: LabelScheme, is_predicate: bool
) -> Label:
    """Return ``label`` on ``tokens``, with a head, spans or both. An argument with no tokens is unexpressed."""
    check_tokens(tokens, sentence)
    if not tokens:
        if is_predicate:
            raise RolecastError("A predicate requires at least one token. Select one first.")
        return Label(label.name, null_kind=label.null_kind)
    spans, head = build_spans(tokens), label.head
    if head not in tokens:
        head = find_span_head(sentence, spans) if is_predicate or scheme.has_heads else None
    return Label(label.name, spans if is_predicate or scheme.has_spans else (), head)


def set_label_head(label: Label, token: int, sentence: Sentence, scheme: LabelScheme, predicate: Label | None) -> Label:
    """Return ``label`` with ``token`` as its head. If the token is outside the label's spans, they move to include it.

    Args:
        label: The label to change.
        token: The index of the new head in ``sentence``.
        sentence: The labelled sentence.
        scheme: Determines whether an argument has a head and spans.
        predicate: The label's predicate, or None if the label is a predicate.
    """
    spans = label.spans
    if predicate is None and token not in label.tokens:
        spans = build_spans([token])
    elif predicate and scheme.has_spans and token not in label.tokens:
        is_adjacent = token - 1 in label.tokens or token + 1 in label.tokens
        proposition = Proposition(predicate.spans, head=predicate.head)
        spans = (
            build_spans([token, *label.tokens]) if is_adjacent else find_argument_spans(sentence, token, proposition)
        )
    return Label(label.name, spans, token if predicate is None or scheme.has_heads else None)
