"""Candidate links with their posteriors in both directions: the intermediate result of every aligner."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rolecast.alignment.bitext import Shard

MIN_POSTERIOR_SUM = 0.1
"""A word pair is a candidate if the sum of its forward and backward posteriors exceeds this."""


class Candidates(NamedTuple):
    """The candidate links of a batch of sentence pairs, as columns.

    Pair i has rows ``offsets[i]`` to ``offsets[i + 1]``, sorted by source token index.
    """

    offsets: NDArray[np.int64]
    source: NDArray[np.int32]
    target: NDArray[np.int32]
    forward: NDArray[np.float32]
    """The posterior probability that the target word aligns to the source word."""
    backward: NDArray[np.float32]
    """The posterior probability that the source word aligns to the target word."""

    @classmethod
    def create_empty(cls, pair_count: int) -> Self:
        """Return a batch of ``pair_count`` sentence pairs without candidates."""
        indices, posteriors = np.zeros(0, np.int32), np.zeros(0, np.float32)
        return cls(np.zeros(pair_count + 1, np.int64), indices, indices, posteriors, posteriors)

    def to_matrices(self, pair_index: int, shape: tuple[int, ...]) -> NDArray[np.float32]:
        """Return the forward and backward posteriors of the pair at ``pair_index`` as two dense matrices.

        ``shape`` is (source length, target length).
        """
        rows = slice(self.offsets[pair_index], self.offsets[pair_index + 1])
        posteriors = np.zeros((2, *shape), np.float32)
        posteriors[:, self.source[rows], self.target[rows]] = self.forward[rows], self.backward[rows]
        return posteriors

    def get_token_indices(self, shard: Shard) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return each candidate's index into the source and into the target ``word_ids`` of ``shard``."""
        source_starts, target_starts = (np.repeat(text.offsets[:-1], np.diff(self.offsets)) for text in shard)
        return source_starts + self.source, target_starts + self.target

    def get_word_ids(self, shard: Shard) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Return each candidate's source and target word id in ``shard``."""
        source_indices, target_indices = self.get_token_indices(shard)
        return shard[0].word_ids[source_indices], shard[1].word_ids[target_indices]


def combine_posteriors(forward: NDArray[np.float32], backward: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return link probabilities that are high only where the ``forward`` and ``backward`` posteriors agree.

    A link that only one direction supports gets a small nonzero probability.
    """
    return np.asarray(0.75 * np.sqrt(forward * backward) + 0.125 * (forward + backward))
