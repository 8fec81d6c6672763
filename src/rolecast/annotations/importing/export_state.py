"""Telling edits from the differences that an export had from the start, which must not become decisions.

A file does not record when it was exported, or with which options. Both are inferred from all its labels together.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate

from rolecast.annotations.importing.differences import Difference, iter_differences
from rolecast.annotations.importing.timestamps import get_import_timestamp
from rolecast.annotations.sentence_review import Decision, ReviewStatus

_MIN_FILTERED_COUNT = 5
_VALIDATED_RANK = 2.0
"""Above every confidence, since ``--validated`` omits even a label with confidence 1."""


class ExportState:
    """Accumulates the evidence of a file's differences. Query it after all of them were added."""

    def __init__(self) -> None:
        self._votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
        """By origin and timestamp, how many more of the run's corrections the file has than lacks."""
        self._min_retained_rank: float | None = None
        self._deleted_ranks: list[float] = []
        self._cutoffs: dict[str, str | None] = {}
        self._filter_rank: float | None = None

    def add_differences(self, predicates: Sequence[Difference]) -> None:
        """Add the differences of one sentence's ``predicates``."""
        for difference in iter_differences(predicates):
            if (old := difference.old) is None:
                continue
            if _is_correction(old) and (not difference.is_change or _is_reversal(difference)):
                self._votes[_get_origin(old)][old.timestamp or ""] += -1 if difference.is_change else 1
            if old.is_active and difference.new is None:
                self._deleted_ranks.append(_get_rank(old))
            elif old.is_active and not difference.absence:
                self._min_retained_rank = min(self._min_retained_rank or _VALIDATED_RANK, _get_rank(old) or 1e-9)

    def predates_correction(self, difference: Difference) -> bool:
        """Return whether ``difference`` only shows that the file was exported before the run's label was corrected."""
        if not (difference.old and _is_correction(difference.old) and _is_reversal(difference)):
            return False
        if (origin := _get_origin(difference.old)) not in self._cutoffs:
            # The export time is the one that explains the most of the corrections that the file has and lacks.
            votes = sorted(self._votes[origin].items())
            scores = accumulate(vote for _, vote in votes)
            score, timestamp = max(zip(scores, (timestamp for timestamp, _ in votes), strict=True))
            self._cutoffs[origin] = timestamp if score >= 0 else None
        cutoff = self._cutoffs[origin]
        return cutoff is None or (difference.old.timestamp or "") > cutoff

    def is_filtered(self, difference: Difference) -> bool:
        """Return whether the file lacks the label of ``difference`` due to ``--min-confidence`` or ``--validated``."""
        if self._filter_rank is None:
            rank = self._min_retained_rank or 0.0
            count = sum(deleted_rank < rank for deleted_rank in self._deleted_ranks)
            has_filter = count >= max(_MIN_FILTERED_COUNT, len(self._deleted_ranks) / 2) or rank == _VALIDATED_RANK
            self._filter_rank = rank if has_filter else 0.0
        return difference.new is None and difference.old is not None and _get_rank(difference.old) < self._filter_rank


def _is_correction(decision: Decision) -> bool:
    """Whether a reviewer, a rule or a group decision has made the label differ from the automatic one."""
    return (decision.label if decision.is_active else None) != decision.proposed


def _is_reversal(difference: Difference) -> bool:
    return difference.old is not None and difference.new == difference.old.proposed


def _get_origin(decision: Decision) -> str:
    """Only the page's decisions are ordered in time. An import, a rule or a group decision is in a file or not."""
    if decision.is_decided:
        return get_import_timestamp(decision) or "page"
    return str(decision.group or decision.rules)


def _get_rank(decision: Decision) -> float:
    if decision.status is ReviewStatus.ACCEPTED:
        return _VALIDATED_RANK
    return decision.provenance.confidence if decision.provenance else 1.0
