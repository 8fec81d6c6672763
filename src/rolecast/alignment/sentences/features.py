"""The features of candidate links. None of them depends on the language, and a gap has none.

A token's *support* in a link is its best cosine similarity with a token on the other side of the link, in excess of
its baseline in unrelated sentences, and relative to the typical support in the document. Each token pair is compared
once, however many candidate links contain it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rolecast.alignment.hmm import Floats
from rolecast.alignment.sentences.band import Band, Indices
from rolecast.alignment.sentences.lattice import LINK_SHAPES, MAX_LINK_SENTENCES
from rolecast.alignment.sentences.sides import Side, find_sentence_maxima

FEATURE_NAMES = (
    # Summed over both sides of the link.
    "support",
    "capped support",
    "strong support",
    "root of each sentence's support",
    "support of the first and last tokens",
    "tokens",
    "tokens times log of the opposite sentence count",
    "merges",
    "merges after an unfinished sentence",
    "merges inside brackets",
    "merges after a possible abbreviation",
    # Of the link as a whole.
    "length difference",
    "log length ratio",
    "different final punctuation",
    "bias",
)
_SUPPORT_CAP = 0.5
_STRONG_SUPPORT = 1.25
_EDGE_TOKEN_COUNT = 3
_LENGTH_SMOOTHING = 5
_TILE_ROWS, _TILE_COLUMNS = 24, 80


class Tile(NamedTuple):
    nodes: Indices
    features: Floats
    """Indexed by feature, node and link shape."""


class Scales(NamedTuple):
    """The typical values of a true link in one document, which make the features comparable across languages."""

    length_ratio: float
    """The length of the translation, relative to its source."""
    support: float
    """The mean support of a token."""


def measure_support(source: Side, target: Side, row: int, column: int) -> float:
    """Return a token's mean support in the link of sentence ``row`` of ``source`` and ``column`` of ``target``."""
    similarities = (
        source.vectors.read_sentences(row, row + 1)[0] @ target.vectors.read_sentences(column, column + 1)[0].T
    )
    baselines = [
        side.baselines[slice(*side.vectors.offsets[index : index + 2])]
        for side, index in ((source, row), (target, column))
    ]
    maxima = np.concatenate([similarities.max(axis=1), similarities.max(axis=0)])
    return float(np.maximum(maxima - np.concatenate(baselines), 0).mean())


def compute_tiles(
    source: Side, target: Side, rows: range, columns: range, band: Band, scales: Scales
) -> Iterator[Tile]:
    """Yield the features of the links that start at each node of ``band``.

    Args:
        source: The source side.
        target: The target side.
        rows: The indices of one document's sentences in ``source``.
        columns: The indices of its translation's sentences in ``target``.
        band: The nodes, relative to the start of ``rows`` and ``columns``.
        scales: The document's typical values.
    """
    for first_row in range(0, len(band.starts), _TILE_ROWS):
        last_row = min(first_row + _TILE_ROWS, len(band.starts))
        starts, ends, offsets = (values[first_row:last_row, None] for values in band)
        source_window = _Window(source, rows, first_row, len(starts), scales.length_ratio**0.5, scales.support)
        for first_column in range(starts[0, 0], ends[-1, 0], _TILE_COLUMNS):
            tile_columns = np.arange(first_column, min(first_column + _TILE_COLUMNS, ends[-1, 0]))
            target_window = _Window(
                target, columns, first_column, len(tile_columns), scales.length_ratio**-0.5, scales.support
            )
            in_band = (starts <= tile_columns) & (tile_columns < ends)
            node_rows, node_columns = np.nonzero(in_band)
            features = _compute_features(source_window, target_window, node_rows[:, None], node_columns[:, None])
            yield Tile((offsets + tile_columns - starts)[in_band], features)


class _Window:
    """The sentences of ``document`` in the links that start at ``node_count`` nodes from ``first_node``.

    The document's last sentence stands in for those past its end, which only links that leave the band contain.
    """

    def __init__(
        self, side: Side, document: range, first_node: int, node_count: int, length_scale: float, typical_support: float
    ) -> None:
        self.node_count, self.typical_support = node_count, typical_support
        indices = np.minimum(document.start + first_node + np.arange(node_count + MAX_LINK_SENTENCES - 1), document[-1])
        start, end = indices[0], indices[-1] + 1
        self.vectors, self.offsets = side.vectors.read_sentences(start, end)
        self.indices = indices - start
        """For each sentence, its index in ``offsets``."""
        self.baselines = side.baselines[side.vectors.offsets[start] : side.vectors.offsets[end]]
        self.token_counts = side.vectors.offsets[indices + 1] - side.vectors.offsets[indices]
        self.lengths, self.final_punctuation = side.lengths[indices] * length_scale, side.final_punctuation[indices]
        self.ends_in_abbreviation = side.ends_in_abbreviation[indices]
        self.is_unfinished, self.ends_in_brackets = side.is_unfinished[indices], side.ends_in_brackets[indices]


def _sum_ranges(values: Floats | Indices, starts: Indices, counts: Indices) -> Floats:
    totals = np.concatenate([[0], np.cumsum(values)], dtype=np.float32)
    return np.asarray(totals[starts + counts] - totals[starts])


def _compute_side_features(
    window: _Window, opposite: _Window, similarities: Floats, starts: Indices, opposite_starts: Indices, shapes: Indices
) -> list[Floats]:
    """Return one side's part of the summed features. ``similarities`` has a row per token of ``opposite``."""
    counts, opposite_counts = shapes.T
    support = np.maximum(find_sentence_maxima(similarities, opposite.offsets) - window.baselines, 0)[opposite.indices]
    support /= window.typical_support
    # Indexed by the opposite sentence count minus 1, the first opposite sentence, and the token.
    link_support = np.array([support[shift : shift + opposite.node_count] for shift in range(MAX_LINK_SENTENCES)])
    for shift in range(1, MAX_LINK_SENTENCES):
        np.maximum(link_support[shift - 1], link_support[shift], out=link_support[shift])
    totals, capped_totals, strong_totals = (
        np.add.reduceat(values, window.offsets, axis=2)[:, :, window.indices]
        for values in (
            link_support,
            np.minimum(link_support, _SUPPORT_CAP),
            np.maximum(link_support - _STRONG_SUPPORT, 0),
        )
    )
    cumulative = np.pad(
        np.cumsum([totals, capped_totals, strong_totals, np.sqrt(totals)], axis=3), [(0, 0)] * 3 + [(1, 0)]
    )
    sums = cumulative[:, opposite_counts - 1, opposite_starts, starts + counts]
    sums -= cumulative[:, opposite_counts - 1, opposite_starts, starts]

    first_tokens, max_steps = window.offsets[window.indices, None], window.token_counts[:, None] - 1
    steps = np.minimum(np.arange(_EDGE_TOKEN_COUNT), max_steps)
    head, tail = (support[:, first_tokens + positions].mean(axis=2) for positions in (steps, max_steps - steps))
    token_counts = _sum_ranges(window.token_counts, starts, counts)
    return [
        *sums,
        head[opposite_starts, starts] + tail[opposite_starts + opposite_counts - 1, starts + counts - 1],
        token_counts,
        token_counts * np.log(opposite_counts, dtype=np.float32),
        (counts - 1).astype(np.float32),
        _sum_ranges(window.is_unfinished, starts, counts - 1),
        _sum_ranges(window.ends_in_brackets, starts, counts - 1),
        _sum_ranges(window.ends_in_abbreviation, starts, counts - 1),
    ]


def _compute_features(source: _Window, target: _Window, rows: Indices, columns: Indices) -> Floats:
    similarities = source.vectors @ target.vectors.T
    source_counts, target_counts = LINK_SHAPES.T
    source_length = _sum_ranges(source.lengths, rows, source_counts) + _LENGTH_SMOOTHING
    target_length = _sum_ranges(target.lengths, columns, target_counts) + _LENGTH_SMOOTHING
    features = np.broadcast_arrays(
        *map(
            np.add,
            _compute_side_features(source, target, np.ascontiguousarray(similarities.T), rows, columns, LINK_SHAPES),
            _compute_side_features(target, source, similarities, columns, rows, LINK_SHAPES[:, ::-1]),
        ),
        np.abs(source_length - target_length) / np.sqrt(source_length + target_length),  # As in Gale and Church (1993).
        np.abs(np.log(source_length / target_length)),
        source.final_punctuation[rows + source_counts - 1] != target.final_punctuation[columns + target_counts - 1],
        1,
    )
    return np.array(features, np.float32)
