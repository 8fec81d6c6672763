"""Scores and bootstrap confidence intervals, derived from counts.

All are percentages, or None if there was nothing to score. The field names of these records are the documented keys of
``rolecast evaluate --json``.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

RESAMPLE_COUNT = 1000
Interval = tuple[float, float]


class Counts(NamedTuple):
    """The numbers of true positives, gold labels and system labels."""

    right: int = 0
    gold: int = 0
    system: int = 0


class Score(Struct, frozen=True):
    """Precision, recall and F1, with the ``Counts`` that they are derived from."""

    precision: float | None
    recall: float | None
    f1: float | None
    interval: Interval | None
    """The 95% confidence interval of ``f1``, from bootstrap resamples of the sentences."""
    right: int
    gold: int
    system: int


class Rate(Struct, frozen=True):
    """A metric with a single value, such as the alignment error rate."""

    value: float | None
    interval: Interval | None = None


class SentenceCounts(Struct, frozen=True):
    """One sentence's counts, by metric."""

    id: str
    counts: dict[str, Counts]


class Evaluation(Struct, frozen=True):
    """The result of comparing a system's output with gold data."""

    signature: str
    """The settings that the scores depend on. Only scores with the same signature are comparable."""
    sentences: dict[str, int]
    """How many sentences were scored, and how many were not, by reason."""
    scores: dict[str, Score]
    rates: dict[str, Rate]
    roles: dict[str, Score]
    per_sentence: list[SentenceCounts]


def compute_percentage(numerator: float, denominator: float) -> float | None:
    """Return ``numerator`` as a percentage of ``denominator``, or None if that is 0."""
    return 100 * numerator / denominator if denominator else None


def compute_score(counts: Counts, interval: Interval | None = None) -> Score:
    """Return precision, recall and F1 for ``counts``. ``interval`` is the F1's confidence interval, if known."""
    correct, gold, system = counts
    precision, recall = compute_percentage(correct, system), compute_percentage(correct, gold)
    return Score(precision, recall, compute_percentage(2 * correct, gold + system), interval, *counts)


class Bootstrap:
    """The totals of ``metrics`` over ``sentences``, and over seeded resamples that all metrics share."""

    def __init__(self, sentences: Sequence[SentenceCounts], metrics: Sequence[str]) -> None:
        rows = [[count for name in metrics for count in sentence.counts.get(name, (0, 0, 0))] for sentence in sentences]
        table = np.array(rows, dtype=np.float64).reshape(len(sentences), -1)
        # Sentences with equal counts form one multinomial category, so the cost barely grows with the corpus size.
        unique_rows, frequencies = np.unique(table, axis=0, return_counts=True)
        rng = np.random.default_rng(0)
        draws = [rng.multinomial(len(table), frequencies / len(table)) @ unique_rows for _ in range(RESAMPLE_COUNT)]
        self._resamples = dict(zip(metrics, np.array(draws).T.reshape(-1, 3, RESAMPLE_COUNT), strict=True))
        totals = table.sum(axis=0).astype(int).reshape(-1, 3).tolist()
        self.totals = {name: Counts(*total) for name, total in zip(metrics, totals, strict=True)}

    def score_metric(self, metric: str) -> Score:
        """Return the score of ``metric`` over all sentences, with its confidence interval."""
        correct, gold, system = self._resamples[metric]
        is_defined = gold + system > 0
        if not is_defined.any():
            return compute_score(self.totals[metric])
        low, high = np.percentile(200 * correct[is_defined] / (gold + system)[is_defined], (2.5, 97.5))
        return compute_score(self.totals[metric], (float(low), float(high)))
