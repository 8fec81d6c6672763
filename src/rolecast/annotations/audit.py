"""Estimating the precision of the automatic labels from a random sample of finished sentences."""

from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b
from math import sqrt
from typing import NamedTuple

from rolecast.annotations.overlay import build_reviewed_sentence, overlay_review
from rolecast.annotations.sentence_review import SentenceReview
from rolecast.model import Pair, Sentence

_Z_95 = 1.96


class PrecisionEstimate(NamedTuple):
    """Precision in percent, with a 95% confidence interval."""

    sentence_count: int
    label_count: int
    precision: float
    lower_bound: float
    upper_bound: float


def hash_sentence(sentence_id: str, text: str) -> int:
    """Return a 48-bit hash of ``sentence_id`` and ``text``. The audit sorts by it, so its order survives a rerun."""
    return int.from_bytes(blake2b(f"{sentence_id} {text}".encode(), digest_size=6).digest())


def count_correct_labels(pair: Pair, review: SentenceReview, inventory: str | None) -> tuple[int, int]:
    """Return how many automatic labels of ``pair`` were accepted unchanged in ``review``, and how many there are.

    ``inventory`` is the name of the run's inventory.
    """
    predicted = _count_labels(pair.target)
    validated = _count_labels(build_reviewed_sentence(overlay_review(pair, review, inventory), validated=True))
    return (predicted & validated).total(), predicted.total()


def _count_labels(sentence: Sentence) -> Counter[tuple[str | None, ...]]:
    """Labels are keyed by text, because editing the translation shifts token indices."""
    counts: Counter[tuple[str | None, ...]] = Counter()
    for proposition in sentence.propositions:
        predicate = sentence.label_text(proposition)
        counts.update([(predicate, proposition.sense)] if predicate or proposition.sense else [])
        for argument in proposition.arguments:
            head = None if argument.head is None else sentence.words[argument.head]
            counts[predicate, argument.role, sentence.label_text(argument), head] += 1
    return counts


def estimate_precision(counts: Sequence[tuple[float, int]]) -> PrecisionEstimate | None:
    """Return the estimate from each sentence's ``counts`` of correct and of all labels, or None if there are no labels.

    The interval is Wilson's, with the effective sample size reduced to the extent that errors cluster in sentences.
    """
    correct_count, label_count = sum(correct for correct, _ in counts), sum(total for _, total in counts)
    if not label_count:
        return None
    precision, sample_size = correct_count / label_count, float(len(counts))
    if len(counts) > 1 and 0 < correct_count < label_count:
        squared_error = sum((correct - precision * total) ** 2 for correct, total in counts)
        variance = squared_error * sample_size / (sample_size - 1) / label_count**2
        sample_size = min(label_count, precision * (1 - precision) / variance) if variance else label_count
    denominator = 1 + _Z_95**2 / sample_size
    center = (precision + _Z_95**2 / (2 * sample_size)) / denominator
    margin = _Z_95 * sqrt(precision * (1 - precision) / sample_size + _Z_95**2 / (4 * sample_size**2)) / denominator
    lower_bound, upper_bound = max(center - margin, 0), min(center + margin, 1)
    return PrecisionEstimate(len(counts), label_count, 100 * precision, 100 * lower_bound, 100 * upper_bound)
