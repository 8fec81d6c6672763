"""The probability that a label is wrong, which orders the queues and the lexicon entries."""

import numpy as np

from rolecast.model import DropReason, Pair
from rolecast.review_server.label_table import LabelTable, Mask

_SENSE_EXPONENT, _ROLE_EXPONENT = 0.5, 0.25
_MISSING_LABEL_PROBABILITY = 0.5
"""A dropped source label is as likely to be missing from the translation as to be inapplicable to it."""
_IGNORED_DROP_REASONS = (DropReason.OVERRIDDEN, DropReason.NOT_A_VERB, DropReason.PREDICATE_DROPPED)
"""The first two are intentional, and the last is counted with its predicate."""


def estimate_missing_count(pair: Pair) -> float:
    """Return the expected number of labels that the target of ``pair`` lacks."""
    if pair.skipped:
        return 0.0
    return _MISSING_LABEL_PROBABILITY * sum(drop.reason not in _IGNORED_DROP_REASONS for drop in pair.drops)


def estimate_uncertainty(table: LabelTable) -> np.ndarray:
    """Return a score from 0 to 1 for each label of ``table``, which approximates the probability that it is wrong.

    A label's confidence is discounted where the corpus disagrees with it: a sense that is rare for its lemma, or a
    role that is rare for its syntactic function.
    """
    confidence, is_predicate = table["confidence"], table.is_predicate
    # A projected predicate's confidence is that of its link, and a weak link usually means a different word.
    predicate_scores = np.where(table["is_projected"], confidence**2, confidence)
    predicate_scores *= _compute_shares(table["sense"], table["lemma"], is_predicate) ** _SENSE_EXPONENT
    role_shares = _compute_shares(table["role"], table["function"], ~is_predicate)
    role_shares[table["function"] == table.get_id("function", "")] = 1
    scores = np.where(is_predicate, predicate_scores, confidence * role_shares**_ROLE_EXPONENT)
    return np.asarray(1 - scores, np.float32)


def _compute_shares(values: np.ndarray, contexts: np.ndarray, mask: Mask) -> np.ndarray:
    """Return, for each row in ``mask``, the share of such rows with its context that have its value. Others get 1."""
    contexts, shares = contexts[mask].astype(np.int64), np.ones(len(mask), np.float32)
    _, inverse, counts = np.unique(contexts << 32 | values[mask], return_inverse=True, return_counts=True)
    # A label counts half towards its own share, so that a lemma's single instance is not certain.
    shares[mask] = (counts[inverse] - 0.5) / np.bincount(contexts)[contexts]
    return shares
