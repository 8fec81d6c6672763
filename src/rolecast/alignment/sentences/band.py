"""The coarse search: the part of the (source sentence, target sentence) grid that can contain the alignment.

Anchors are the best monotone chain of similar sentences. A long document is first aligned in blocks of sentences, and
each finer level searches only near the anchors of the coarser one, so the time is linear. Skipping costs nothing, so a
missing chapter does not move the anchors around it.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rolecast.alignment.hmm import Floats
from rolecast.utils.jit import compile_kernel

Indices = NDArray[np.int64]

_MAX_FULL_SEARCH_CELLS = 1 << 20
_BLOCK_SIZE = 4
_SEARCH_RADIUS = 64
_ROWS_PER_TILE = 64
_MIN_ANCHOR_DEVIATIONS = 2.0
"""An anchor's similarity is at least this many standard deviations above the mean of its row."""
_MIN_SENTENCES_FOR_ANCHORS = 7
"""With fewer on a side, the band covers the whole grid."""


class Band(NamedTuple):
    """Row i contains the columns ``[starts[i], ends[i])``, and its first cell has the flat index ``offsets[i]``."""

    starts: Indices
    ends: Indices
    offsets: Indices

    @classmethod
    def from_anchors(cls, anchors: Indices, row_count: int, column_count: int, radius: int) -> Self:
        """Return the cells within ``radius`` rows and columns of the line from corner to corner via ``anchors``."""
        rows, columns = np.concatenate([[[-1, 0]], anchors, [[row_count, column_count]]]).T
        row_indices = np.arange(row_count)
        starts = np.floor(np.interp(row_indices - radius, rows, columns)).astype(np.int64) - radius
        ends = np.ceil(np.interp(row_indices + radius, rows, columns)).astype(np.int64) + radius + 1
        starts, ends = np.clip(starts, 0, column_count - 1), np.minimum(ends, column_count)
        return cls(starts, ends, np.concatenate([[0], np.cumsum(ends - starts)]))

    def get_coordinates(self) -> tuple[Indices, Indices]:
        """Return the row and the column of each cell."""
        rows = np.repeat(np.arange(len(self.starts)), self.ends - self.starts)
        return rows, np.arange(len(rows)) - (self.offsets[:-1] - self.starts)[rows]


def find_anchors(source: NDArray[np.float16], target: NDArray[np.float16]) -> Indices:
    """Return (source index, target index) rows, increasing in both, given a mean vector per sentence of each side."""
    if min(len(source), len(target)) < _MIN_SENTENCES_FOR_ANCHORS:
        return np.zeros((0, 2), np.int64)
    coarse_anchors, radius = np.zeros((0, 2), np.int64), max(len(source), len(target))
    if len(source) * len(target) > _MAX_FULL_SEARCH_CELLS and min(len(source), len(target)) > _SEARCH_RADIUS:
        coarse_anchors = find_anchors(_average_blocks(source), _average_blocks(target)) * _BLOCK_SIZE
        radius = _SEARCH_RADIUS
    band = Band.from_anchors(coarse_anchors, len(source), len(target), radius)
    gains = _compute_gains(source, target, band)
    anchors = np.zeros((len(source), 2), np.int64)
    anchor_count = _find_best_chain(*band, gains, np.zeros(len(target) + 1), np.zeros(len(gains), np.int8), anchors)
    return anchors[:anchor_count][::-1]


def _average_blocks(vectors: NDArray[np.float16]) -> NDArray[np.float16]:
    blocks = vectors[: len(vectors) // _BLOCK_SIZE * _BLOCK_SIZE].reshape(-1, _BLOCK_SIZE, vectors.shape[1])
    return np.asarray(blocks.mean(axis=1, dtype=np.float32), np.float16)


def _center_vectors(vectors: NDArray[np.float16], mean: Floats) -> Floats:
    """Return ``vectors`` minus ``mean``, which represents their language and topic, at unit length."""
    centered: Floats = vectors - mean
    centered /= np.linalg.norm(centered, axis=1, keepdims=True) + 1e-6
    return centered


def _compute_gains(source: NDArray[np.float16], target: NDArray[np.float16], band: Band) -> Floats:
    source_mean, target_mean = (vectors.mean(axis=0, dtype=np.float32) for vectors in (source, target))
    gains = np.zeros(band.offsets[-1], np.float32)
    for first_row in range(0, len(source), _ROWS_PER_TILE):
        rows = slice(first_row, first_row + _ROWS_PER_TILE)
        columns = np.arange(band.starts[first_row], band.ends[rows][-1])
        tile = _center_vectors(source[rows], source_mean) @ _center_vectors(target[columns], target_mean).T
        deviations = (tile - tile.mean(axis=1, keepdims=True)) / (tile.std(axis=1, keepdims=True) + 1e-6)
        in_band = (band.starts[rows, None] <= columns) & (columns < band.ends[rows, None])
        start = band.offsets[first_row]
        gains[start : start + in_band.sum()] = (deviations - _MIN_ANCHOR_DEVIATIONS)[in_band]
    return gains


@compile_kernel
def _find_best_chain(
    starts: Indices,
    ends: Indices,
    offsets: Indices,
    gains: Floats,
    totals: NDArray[np.float64],
    moves: NDArray[np.int8],
    anchors: Indices,
) -> int:
    """Write the weighted longest common subsequence to ``anchors`` in reverse order, and return its length.

    ``totals[j]`` is the best total gain within the first j columns. ``moves`` are 0: up, 1: left, 2: diagonal.
    """
    previous_end = 0
    for row in range(len(starts)):
        for column in range(previous_end, ends[row]):
            totals[column + 1] = totals[column]
        previous_end, diagonal_total = ends[row], totals[starts[row]]
        for column in range(starts[row], ends[row]):
            cell = offsets[row] + column - starts[row]
            matched_total, diagonal_total = diagonal_total + gains[cell], totals[column + 1]
            if totals[column] > totals[column + 1]:
                totals[column + 1], moves[cell] = totals[column], 1
            if matched_total > totals[column + 1]:
                totals[column + 1], moves[cell] = matched_total, 2
    row, column, anchor_count = len(starts) - 1, ends[-1] - 1, 0
    while row >= 0 and column >= 0:
        column = min(column, ends[row] - 1)
        move = moves[offsets[row] + column - starts[row]] if column >= starts[row] else 0
        if move == 2:
            anchors[anchor_count, 0], anchors[anchor_count, 1] = row, column
            anchor_count += 1
        row, column = row - (move != 1), column - (move != 0)
    return anchor_count
