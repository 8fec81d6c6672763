"""Parallelism: how likely two sentences are to be translations, estimated from their coverage by confident links."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rolecast.alignment.bitext import Bitext, Shard, Wordlist
from rolecast.alignment.candidates import Candidates

_UNRELATED_COVERAGE, _PARALLEL_COVERAGE = 0.15, 0.55
_COMMON_WORD_RELATIVE_FREQUENCY = 0.001


class ParallelismScorer:
    """Scores the sentence pairs of ``bitext``, weighting words by their length and their frequency in it."""

    def __init__(self, bitext: Bitext) -> None:
        self._word_weights = [_compute_word_weights(wordlist) for wordlist in bitext.wordlists]
        self._word_lengths = [np.fromiter(map(len, wordlist.surface_forms), np.int32) for wordlist in bitext.wordlists]

    def measure_lengths(self, shard: Shard) -> list[NDArray[np.float64]]:
        """Return the character count of each sentence on each side of ``shard``."""
        return [
            text.sum_by_sentence(word_lengths[text.word_ids])
            for text, word_lengths in zip(shard, self._word_lengths, strict=True)
        ]

    def score_pairs(self, shard: Shard, candidates: Candidates, confidence: NDArray[Any]) -> NDArray[np.float64]:
        """Return a score from 0 to 1 for each pair in ``shard``, given the ``confidence`` of its ``candidates``."""
        coverage = np.zeros(len(candidates.offsets) - 1)
        token_indices = candidates.get_token_indices(shard)
        for text, word_weights, indices in zip(shard, self._word_weights, token_indices, strict=True):
            link_mass = np.minimum(np.bincount(indices, confidence, len(text.word_ids)), 1)
            weights = word_weights[text.word_ids]
            coverage += text.sum_by_sentence(link_mass * weights) / np.maximum(text.sum_by_sentence(weights), 0.5) / 2
        return np.interp(coverage, (_UNRELATED_COVERAGE, _PARALLEL_COVERAGE), (0, 1))


def _compute_word_weights(wordlist: Wordlist) -> NDArray[np.float32]:
    """Short and common words align even in unrelated sentences, so long and rare words get higher weights."""
    lengths = np.minimum(np.fromiter(map(len, wordlist.surface_forms), np.float32), 8)
    is_common = wordlist.frequencies > max(wordlist.frequencies.sum() * _COMMON_WORD_RELATIVE_FREQUENCY, 20)
    return np.where(is_common, np.float32(0.5), lengths)
