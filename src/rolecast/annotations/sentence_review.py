"""The records that hold one reviewer's decisions on one sentence.

    automatic    [Elle]ARG0 <voler: fly.01> [un vélo]ARG1 [hier]ARGM-LOC
    review       fly.01 → steal.01 (accepted), ARG1 (accepted), ARGM-LOC (rejected: source label)

The review has no decision on ARG0, so that label remains automatic and a rerun may change it.

These records are stored as JSON in ``decisions.sqlite``. Their keys and enum values are a released format.
"""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Self

from msgspec import field
from msgspec.structs import replace

from rolecast.model import (
    Argument,
    Pair,
    Proposition,
    Provenance,
    Record,
    Sentence,
    Span,
    get_sentence_key,
    get_token_indices,
)

REVIEW_METHOD = "review"
"""The provenance method of a label that a reviewer accepted."""
UNPLACED = "unplaced"
"""The ``null_kind`` of a label whose words are no longer in the translation."""


class ReviewStatus(StrEnum):
    OPEN = "open"
    DROPPED = "dropped"
    """Removed by a rule or a group decision. No reviewer has decided on this label."""
    ACCEPTED = "kept"
    """Includes labels that the reviewer corrected or added."""
    REJECTED = "rejected"
    DERIVED = "derived"
    """Active but not validated: a role mapped to a new sense, or an argument of a restored predicate."""
    UNRESOLVED = "unresolved"
    """Inactive until the reviewer resolves it: a role that a new sense lacks, or a label whose words are gone."""


class RejectionCause(StrEnum):
    TRANSLATION = "translation"
    ALIGNMENT = "alignment"
    SOURCE_LABEL = "source label"
    LANGUAGES_DIFFER = "languages differ"


class Label(Record, frozen=True):
    """The name and position of a predicate or an argument. B-I-O spans are the arguments of an empty ``Label()``."""

    name: str | None = None
    spans: tuple[Span, ...] = ()
    head: int | None = None
    null_kind: str | None = None

    @classmethod
    def from_annotation(cls, annotation: Argument | Proposition) -> Self:
        """Return the label of ``annotation``. For a proposition, that is the label of its predicate."""
        if isinstance(annotation, Proposition):
            return cls(annotation.sense, annotation.predicate, annotation.anchor)
        return cls(annotation.role, annotation.spans, annotation.head, annotation.null_kind)

    @property
    def tokens(self) -> list[int]:
        return get_token_indices(self.spans) or ([] if self.head is None else [self.head])

    @property
    def position(self) -> tuple[int, ...] | str | None:
        """The token indices. As in a label id, an unexpressed role is identified by its name instead."""
        return tuple(self.tokens) or self.name

    @property
    def is_unplaced(self) -> bool:
        return self.null_kind == UNPLACED

    def overlaps(self, other: "Label") -> bool:
        """Return whether this label and ``other`` share a token."""
        return not set(self.tokens).isdisjoint(other.tokens)


class Decision(Record, frozen=True):
    """A label with its review status."""

    label: Label
    status: ReviewStatus = field(default=ReviewStatus.OPEN, name="verdict")
    proposed: Label | None = None
    """The automatic label that the decision refers to."""
    provenance: Provenance | None = field(default=None, name="origin")
    """The provenance of ``proposed``, or of a dropped source label that was restored."""
    cause: RejectionCause | None = None
    timestamp: str | None = field(default=None, name="made")
    rules: tuple[str, ...] = ()
    """Descriptions of the rules that changed ``proposed`` into ``label``."""
    arguments: tuple["Decision", ...] = ()
    note: str | None = None
    """Why the label is unresolved."""
    group: str | None = None
    """The description of the group whose decision covers the label. Like ``rules``, it is never stored."""
    is_locked: bool = False
    """Whether another reviewer has decided the label, so that no rule or group decision applies. Never stored."""

    @property
    def is_decided(self) -> bool:
        return self.status in (ReviewStatus.ACCEPTED, ReviewStatus.REJECTED)

    @property
    def is_pending(self) -> bool:
        """Whether the label results from another decision, and still needs its own."""
        return self.status in (ReviewStatus.DERIVED, ReviewStatus.UNRESOLVED)

    @property
    def is_stored(self) -> bool:
        return self.is_decided or self.is_pending

    @property
    def is_automatic(self) -> bool:
        """Whether a rule or a group decision may change the label."""
        return self.status is ReviewStatus.OPEN and not (self.is_locked or self.group)

    @property
    def is_active(self) -> bool:
        """Whether the label is included in the corpus."""
        if self.status is ReviewStatus.OPEN:
            return bool(self.proposed or self.rules)
        return self.status in (ReviewStatus.ACCEPTED, ReviewStatus.DERIVED)

    @property
    def original_label(self) -> Label:
        """The automatic label, or ``label`` if there is none."""
        return self.proposed or self.label

    @property
    def display_status(self) -> str:
        """The status for display, which distinguishes accepted, corrected and added labels."""
        if self.status is not ReviewStatus.ACCEPTED:
            return self.status.value
        if self.proposed is None:  # An automatic label that has since disappeared has left its provenance.
            return "accepted" if self.provenance and self.provenance.method != REVIEW_METHOD else "added"
        return "accepted" if self.label == self.proposed else "corrected"


Decisions = tuple[Decision, ...]


class SentenceReview(Record, frozen=True):
    """One reviewer's decisions on one sentence pair."""

    reviewer: str
    review_id: str = field(name="address")
    """The stable id of ``sentence``. It is unique among one reviewer's reviews."""
    source_text: str
    sentence: Sentence
    """The run's target sentence at the time of the review, with only its text and tokens."""
    decisions: Decisions = ()
    status: ReviewStatus = field(default=ReviewStatus.OPEN, name="verdict")
    """The status of the whole sentence. Accepted: it has only the labels accepted here. Rejected: it is unusable."""
    cause: RejectionCause | None = None
    edited_pair: Pair | None = field(default=None, name="mended")
    """The pair with the reviewer's links or translation, and with its labels reprojected."""
    resolved_review_ids: tuple[str, ...] = field(default=(), name="settles")
    """The ids of stale reviews, of earlier versions of the sentence, that the reviewer has applied or dismissed."""
    settled_digests: tuple[str, ...] = ()
    """If this review settles a dispute, the digests of the other reviews, which it replaces."""
    independent_review: "SentenceReview | None" = None
    """The review as it was when its author was first shown another's decisions, if it has changed since."""

    @classmethod
    def create_empty(cls, reviewer: str, pair: Pair) -> Self:
        """Return a review of ``pair`` by ``reviewer`` that has no decisions."""
        return cls(reviewer, get_sentence_key(pair.target), pair.source.text, strip_annotations(pair.target))

    @property
    def is_finished(self) -> bool:
        return self.status is not ReviewStatus.OPEN

    @property
    def progress(self) -> str:
        """The status for display."""
        return {ReviewStatus.ACCEPTED: "accepted", ReviewStatus.REJECTED: "rejected"}.get(self.status, "started")

    @property
    def is_empty(self) -> bool:
        has_content = self.decisions or self.is_finished or self.edited_pair or self.resolved_review_ids
        return not (has_content or self.settled_digests)

    @property
    def current_sentence(self) -> Sentence:
        """The sentence that the decisions' token indices refer to."""
        return self.edited_pair.target if self.edited_pair else self.sentence

    @property
    def is_retranslated(self) -> bool:
        return self.current_sentence.text != self.sentence.text


def strip_annotations(sentence: Sentence) -> Sentence:
    """Return ``sentence`` with only its id, text and tokens."""
    return Sentence(sentence.id, sentence.text, sentence.words, sentence.starts, sentence.ends)


def iter_decisions(predicates: Iterable[Decision]) -> Iterator[tuple[Decision | None, Decision]]:
    """Yield ``(parent, decision)`` for each of ``predicates`` and their arguments. A predicate's parent is None.

    The active arguments of a rejected or dropped predicate inherit its status.
    """
    for predicate in predicates:
        if predicate.label != Label():
            yield None, predicate
        is_removed = predicate.status in (ReviewStatus.REJECTED, ReviewStatus.DROPPED)
        for argument in predicate.arguments:
            inherits_status = is_removed and argument.is_active
            yield predicate, replace(argument, status=predicate.status) if inherits_status else argument


def filter_decided(decisions: Decisions) -> Decisions:
    """Return the part of ``decisions`` that is stored in a review.

    An open predicate is retained, with its automatic label, if one of its arguments is decided.
    """
    decided = []
    for decision in decisions:
        arguments = filter_decided(decision.arguments)
        if decision.is_stored:
            decided.append(replace(decision, arguments=arguments, rules=(), group=None, is_locked=False))
        elif arguments:
            decided.append(Decision(decision.original_label, proposed=decision.proposed, arguments=arguments))
    return tuple(decided)
