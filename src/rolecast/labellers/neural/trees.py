"""Decoding a dependency tree from each word's parent probabilities."""

import numpy as np

from rolecast.labellers.decoding import Probabilities
from rolecast.model import ROOT


def decode_tree(probabilities: Probabilities) -> tuple[int, ...]:
    """Return each word's parent in one tree. Row i of ``probabilities`` is word i's, and the root is its own parent.

    Starting from the likeliest root, the likeliest arc from an unattached word to an attached one is added in turn.
    """
    word = int(probabilities.diagonal().argmax())
    parents, best = np.full(len(probabilities), ROOT), np.full(len(probabilities), -1.0)
    is_pending = np.ones(len(probabilities), bool)
    for _ in range(len(probabilities) - 1):
        is_pending[word] = False
        is_better = is_pending & (probabilities[:, word] > best)
        parents[is_better], best[is_better] = word, probabilities[is_better, word]
        word = int(np.where(is_pending, best, -2).argmax())
    return tuple(parents.tolist())
