"""Detection of sentence pairs that are not translations of each other, and so must get no labels.

Neighbouring sentences share names and topic words, so a pair that is off by one line can score as high as a free
translation. The evidence is therefore summed over consecutive pairs.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rolecast.corpus.drift import detect_drift

_MAX_STATISTICAL_SCORE, _MAX_ENCODER_SCORE = 0.1, 0.3
"""For a single pair. The statistical aligner also gives low scores to translations with rare words."""
_MAX_RUN_SCORE = 0.55
"""Like those, a fraction of the typical score of a translation."""
_RUN_COST = 1.5
_MIN_TYPICAL_SCORE = 0.5
"""Below this, the aligner has had too little text to recognize a translation."""
_MAX_SHIFTED_SCORE = 0.9


def find_nonparallel_pairs(
    parallelism: NDArray[np.float64], lengths: list[NDArray[np.float64]], encoder_reliability: float
) -> NDArray[np.bool_]:
    """Return whether each pair of a shard is evidently not a translation.

    Args:
        parallelism: The score of each pair.
        lengths: The character count of each source sentence and of each target sentence. A skipped pair has 0.
        encoder_reliability: How well the encoder supports the languages, or 0 if it did not score this shard.
    """
    is_nonparallel, is_aligned = np.zeros(len(parallelism), np.bool_), lengths[0] > 0
    scores = parallelism[is_aligned]
    typical_score = max(float(np.median(scores)), encoder_reliability) if len(scores) else 0.0
    if typical_score >= _MIN_TYPICAL_SCORE:
        max_score = max(_MAX_STATISTICAL_SCORE, _MAX_ENCODER_SCORE * encoder_reliability)
        scores = scores / typical_score
        is_nonparallel[is_aligned] = (scores < max_score) | _find_runs(_MAX_RUN_SCORE - scores)
    for drift, following in pairwise([*detect_drift(lengths[0].tolist(), lengths[1].tolist()), None]):
        if drift and drift.shift:
            shifted = slice(drift.line_number - 1, following and following.line_number - 1)
            is_nonparallel[shifted] |= is_aligned[shifted] & (parallelism[shifted] < _MAX_SHIFTED_SCORE)
    return is_nonparallel


def _find_runs(gains: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Return the runs that maximize the sum of their ``gains``, less a cost for each run (Viterbi, two states)."""
    advantages, advantage = [], -_RUN_COST  # Of ending inside a run, over ending outside one.
    for gain in gains.tolist():
        advantage = min(max(advantage, -_RUN_COST), 0) + gain
        advantages.append(advantage)
    in_run, is_inside = np.zeros(len(gains), np.bool_), False
    for index in reversed(range(len(gains))):
        in_run[index] = is_inside = advantages[index] > (-_RUN_COST if is_inside else 0)
    return in_run
