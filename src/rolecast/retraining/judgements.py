"""What reviewers have judged in one sentence, as a test of any label that a model proposes for it.

Arguments are identified by their content heads, so a difference of head convention is not an error.
"""

from collections.abc import Iterable
from typing import NamedTuple, Self

from rolecast.annotations.overlay import PairOverlay
from rolecast.annotations.sentence_review import Decision, Label, ReviewStatus
from rolecast.model import Argument, Proposition, Sentence, Span
from rolecast.syntax import find_content_head, find_span_head


class ErrorCounts(NamedTuple):
    """False positives plus false negatives. A wrong sense or role is one of each."""

    predicates: int = 0
    arguments: int = 0
    label_count: int = 0
    """The judged labels of the system plus those of the reviewers: the denominator of F1."""

    @classmethod
    def from_parts(cls, parts: Iterable["ErrorCounts"]) -> Self:
        """Return the sum of ``parts``."""
        return cls(*map(sum, zip(*parts, strict=True)))

    @property
    def total(self) -> int:
        return self.predicates + self.arguments

    @property
    def f1(self) -> float:
        """F1 over predicates and arguments, from 0 to 100."""
        return 100 * (1 - self.total / self.label_count) if self.label_count else 100.0


class Judgements:
    """The judgements in ``overlay``.

    With ``is_exhaustive``, the whole sentence was checked: the labels that are still open are correct, and no other is.
    """

    def __init__(self, overlay: PairOverlay, *, is_exhaustive: bool) -> None:
        self._sentence, self.is_exhaustive = overlay.pair.target, is_exhaustive
        self.senses: dict[int, set[str]] = {}
        """The correct senses by anchor. The set is empty for a word that is no predicate."""
        self.arguments: dict[int, dict[tuple[int, str], tuple[Span, ...]]] = {}
        """By anchor, the spans of each correct head and role."""
        self.complete_anchors: set[int] = set()
        """The predicates whose arguments are all known."""
        self._judged_heads: set[tuple[int, int]] = set()
        for predicate in overlay.decisions:
            if (anchor := predicate.label.head) is not None and self._is_judged(predicate):
                for label in (predicate.label, predicate.original_label):
                    self.senses.setdefault(anchor if label.head is None else label.head, set())
                if predicate.is_active:
                    self.senses[anchor].add(predicate.label.name or "")
                    self._add_arguments(anchor, predicate)

    def _is_judged(self, decision: Decision) -> bool:
        return decision.is_decided or (self.is_exhaustive and decision.status is not ReviewStatus.UNRESOLVED)

    def _add_arguments(self, anchor: int, predicate: Decision) -> None:
        def find_head(label: Label) -> int:
            return find_key_token(self._sentence, label, anchor)

        correct = self.arguments.setdefault(anchor, {})
        for argument in filter(self._is_judged, predicate.arguments):
            labels = (label for label in (argument.label, argument.original_label) if label.tokens)
            self._judged_heads.update((anchor, find_head(label)) for label in labels)
            if argument.is_active and argument.label.tokens:
                correct[find_head(argument.label), argument.label.name or ""] = argument.label.spans
        if (predicate.arguments or self.is_exhaustive) and all(map(self._is_judged, predicate.arguments)):
            self.complete_anchors.add(anchor)

    def check_predicate(self, anchor: int) -> bool | None:
        """Return whether the token ``anchor`` is a predicate, or None if that was not judged."""
        return bool(self.senses.get(anchor)) if self.is_exhaustive or anchor in self.senses else None

    def check_argument(self, anchor: int, head: int, role: str) -> bool | None:
        """Return whether the predicate at ``anchor`` has ``role`` on the token ``head``, or None if not judged."""
        if anchor in self.complete_anchors or (anchor, head) in self._judged_heads:
            return (head, role) in self.arguments[anchor]
        return False if self.check_predicate(anchor) is False else None

    def count_errors(self, propositions: Iterable[Proposition], *, compare_spans: bool) -> ErrorCounts:
        """Return the errors of ``propositions``. With ``compare_spans``, an argument needs the exact spans too."""
        senses, arguments = set(), set()
        for proposition in propositions:
            if (anchor := proposition.anchor) is None or self.check_predicate(anchor) is None:
                continue
            senses.add((anchor, proposition.sense or ""))
            for (head, role), argument in index_arguments(self._sentence, proposition).items():
                if self.check_argument(anchor, head, role) is not None:
                    arguments.add((anchor, head, role, argument.spans if compare_spans else ()))
        expected_senses = {(anchor, sense) for anchor, names in self.senses.items() for sense in names}
        expected_arguments = {
            (anchor, head, role, spans if compare_spans else ())
            for anchor, spans_by_key in self.arguments.items()
            for (head, role), spans in spans_by_key.items()
        }
        label_count = len(senses) + len(expected_senses) + len(arguments) + len(expected_arguments)
        return ErrorCounts(len(senses ^ expected_senses), len(arguments ^ expected_arguments), label_count)


def find_key_token(sentence: Sentence, argument: Argument | Label, anchor: int) -> int:
    """Return the content head in ``sentence`` of ``argument`` of the predicate at ``anchor``.

    It may be outside the spans: a reviewer who annotates heads selects only the preposition.
    """
    if argument.head is None:
        return find_span_head(sentence, argument.spans)
    return find_content_head(sentence, argument.head, anchor)


def index_arguments(sentence: Sentence, proposition: Proposition) -> dict[tuple[int, str], Argument]:
    """Return the expressed arguments of ``proposition`` in ``sentence``, keyed by content head and role."""
    anchor = proposition.require_anchor()
    return {
        (find_key_token(sentence, argument, anchor), argument.role): argument
        for argument in proposition.arguments
        if argument.expressed
    }
