"""Turning the differences of one sentence into one reviewer's decisions."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from rolecast.annotations.importing.differences import Difference
from rolecast.annotations.sentence_review import Decision, Decisions, Label, ReviewStatus


class Recorder(NamedTuple):
    timestamp: str
    accept: bool
    """Whether the file's unchanged labels are accepted too."""
    counts: Counter[str]
    """Updated with the number of new decisions, by display status."""

    def record_differences(self, decisions: Decisions, differences: Sequence[Difference]) -> Decisions:
        """Return ``decisions``, the reviewer's overlay of predicates or of arguments, with ``differences`` decided."""
        result, matched_indices = list(decisions), set[int]()
        for difference in differences:
            is_decided = difference.is_change or (self.accept and difference.absence != "partial")
            index = _find_decision(decisions, difference, matched_indices)
            if index is not None:
                matched_indices.add(index)
            if index is None and difference.new is None and not difference.is_change:
                continue
            if not is_decided and not any(argument.is_change for argument in difference.arguments):
                continue
            label = difference.new or (difference.old.label if difference.old else Label())
            decision = Decision(label) if index is None else result[index]
            if difference.new is not None:
                arguments = self.record_differences(decision.arguments, difference.arguments)
                decision = replace(decision, arguments=arguments)
            # As on the page, accepting an argument accepts its predicate.
            if label != Label() and (
                is_decided or any(child.is_change and child.new for child in difference.arguments)
            ):
                decision = self._decide_label(decision, difference.new)
            if index is None:
                result.append(decision)
            else:
                result[index] = decision
        for index, decision in enumerate(decisions if self.accept else ()):
            if index not in matched_indices and decision.is_active and decision.label != Label():
                result[index] = self._decide_label(decision, None)  # Only this reviewer's view has it.
        return tuple(result)

    def _decide_label(self, decision: Decision, label: Label | None) -> Decision:
        """Accept ``decision`` as ``label``, or reject it if that is None. An equal decision keeps its timestamp."""
        status = ReviewStatus.REJECTED if label is None else ReviewStatus.ACCEPTED
        if decision.status is status and label in (None, decision.label):
            return decision
        decision = replace(
            decision,
            label=label or decision.original_label,
            status=status,
            cause=None,
            timestamp=self.timestamp,
            note=None,
        )
        self.counts[decision.display_status] += 1
        return decision


def _find_decision(decisions: Decisions, difference: Difference, excluded_indices: set[int]) -> int | None:
    """The export may have other reviewers' decisions, or earlier automatic labels, so labels are matched again."""
    old, new = difference.old, difference.new
    candidates = [(index, decision) for index, decision in enumerate(decisions) if index not in excluded_indices]
    label = old.label if old else new
    matches = (
        (index for index, decision in candidates if old and old.proposed and decision.proposed == old.proposed),
        (index for index, decision in candidates if decision.label in (label, new)),
        (index for index, decision in candidates if old and old.proposed and _is_successor(decision, old.proposed)),
    )
    return next((index for indices in matches for index in indices), None)


def _is_successor(decision: Decision, proposed: Label) -> bool:
    return decision.proposed is not None and decision.proposed.position == proposed.position
