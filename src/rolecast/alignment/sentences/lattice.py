"""A semi-Markov conditional random field over the monotone alignments within a band.

Node (i, j) means that i source sentences and j target sentences are aligned. An edge is a link of one of
``LINK_SHAPES``, or a gap: one sentence with no counterpart. A gap that follows a link also pays an opening score, so a
missing passage is cheaper than as many separate sentences.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rolecast.alignment.hmm import Floats
from rolecast.alignment.sentences.band import Band, Indices
from rolecast.utils.jit import compile_kernel

MAX_LINK_SENTENCES = 6
"""On one side of a link."""
LINK_SHAPES = np.array(
    [
        (source_count, target_count)
        for source_count in range(1, MAX_LINK_SENTENCES + 1)
        for target_count in range(1, MAX_LINK_SENTENCES + 2 - source_count)
    ]
)
EDGE_SHAPES = np.concatenate([LINK_SHAPES, [(1, 0), (0, 1)]])
_AFTER_LINK, _AFTER_GAP = 0, 1
_MAX_LOG_RATIO = 20.0
_USUAL_GAP_RATE = 0.02
"""Runs of gaps per sentence, about as in the training data."""
_PRIOR_SENTENCE_COUNT = 20
_ADAPTATION_ITERATIONS = 2

Doubles = NDArray[np.float64]


class SentenceLink(NamedTuple):
    """Consecutive source sentences and their translation, by index. One side is empty for an unmatched sentence."""

    source: Sequence[int]
    target: Sequence[int]
    confidence: float
    """The model's probability of exactly this link."""

    def format_indices(self) -> str:
        """Return the link in the notation of Bleualign and Vecalign, such as ``[0]:[0, 1]``."""
        return f"{list(self.source)}:{list(self.target)}"


class Posteriors(NamedTuple):
    log_partition: float
    edges: Floats
    """The probability of each edge, shaped like ``Lattice.scores``."""
    gap_count: float
    """The expected number of runs of gaps."""


class Lattice(NamedTuple):
    band: Band
    scores: Floats
    """A row per node, with the score of the edge of each of ``EDGE_SHAPES`` that starts there."""
    gap_opening_score: float

    def compute_posteriors(self) -> Posteriors:
        """Return the result of the forward-backward algorithm."""
        suffix_scores = self._score_suffixes(maximize=False)
        prefix_masses, edges = np.zeros_like(suffix_scores), np.zeros_like(self.scores)
        gap_count = _propagate_mass(*self.band, EDGE_SHAPES, *self[1:], suffix_scores, prefix_masses, edges)
        return Posteriors(float(suffix_scores[0, _AFTER_LINK]), edges, gap_count)

    def adapt_to_gaps(self) -> Self:
        """Return the lattice with cheaper gaps, if the translation omits or adds sentences more often than usual."""
        adapted, sentence_count = self, min(len(self.band.starts), int(self.band.ends[-1]))
        for _ in range(_ADAPTATION_ITERATIONS):
            relative_count = adapted.compute_posteriors().gap_count / _USUAL_GAP_RATE
            odds = (relative_count + _PRIOR_SENTENCE_COUNT) / (sentence_count + _PRIOR_SENTENCE_COUNT)
            if odds <= 1:
                break
            adapted = self._replace(gap_opening_score=self.gap_opening_score + float(np.log(odds)))
        return adapted

    def decode_links(self) -> list[SentenceLink]:
        """Return the links that are expected to have the fewest errors. They cover each sentence once, in order."""
        starts, ends, offsets = self.band
        probabilities, link_count = self.compute_posteriors().edges, len(LINK_SHAPES)
        # A sentence is unmatched at whichever node the path skips it.
        for edge, indices in enumerate(self.band.get_coordinates(), link_count):
            probabilities[:, edge] = np.bincount(indices, probabilities[:, edge])[indices]
        probabilities -= 0.5  # The expected gain of an edge, in place because the array is large.
        probabilities[:, link_count:] /= 2
        best_gains = Lattice(self.band, probabilities, 0.0)._score_suffixes(maximize=True)[:, _AFTER_LINK]
        links: list[SentenceLink] = []
        row, column = 0, 0
        while (node := offsets[row] + column - starts[row]) < len(probabilities) - 1:
            edge = _select_edge(starts, ends, offsets, EDGE_SHAPES, probabilities, best_gains, row, column)
            source_count, target_count = EDGE_SHAPES[edge].tolist()
            confidence = float(probabilities[node, edge]) * (1 if edge < link_count else 2) + 0.5
            source, target = range(row, row + source_count), range(column, column + target_count)
            links.append(SentenceLink(source, target, round(min(confidence, 1.0), 3)))
            row, column = source.stop, target.stop
        return links

    def _score_suffixes(self, *, maximize: bool) -> Doubles:
        suffix_scores = np.zeros((len(self.scores), 2))
        _score_suffixes(*self.band, EDGE_SHAPES, *self[1:], maximize, suffix_scores)
        return suffix_scores


@compile_kernel
def _find_node(starts: Indices, ends: Indices, offsets: Indices, row: int, column: int) -> int:
    """Return the flat index of a node, or -1 if it is outside the band."""
    if row >= len(starts) or column < starts[row] or column >= ends[row]:
        return -1
    return int(offsets[row] + column - starts[row])


@compile_kernel
def _add_scores(first: float, second: float, maximize: bool) -> float:
    high, low = max(first, second), min(first, second)
    return high if maximize or not low - high > -_MAX_LOG_RATIO else high + float(np.log1p(np.exp(low - high)))


@compile_kernel
def _score_suffixes(
    starts: Indices,
    ends: Indices,
    offsets: Indices,
    shapes: Indices,
    scores: Floats,
    gap_opening_score: float,
    maximize: bool,
    suffix_scores: Doubles,
) -> None:
    """Write the log-sum, or the maximum, of the scores of all paths from each node and state to the last node."""
    for row in range(len(starts) - 1, -1, -1):
        for column in range(ends[row] - 1, starts[row] - 1, -1):
            node = offsets[row] + column - starts[row]
            if node == len(scores) - 1:
                continue
            link_total, gap_total = -np.inf, -np.inf
            for edge in range(len(shapes)):
                successor = _find_node(starts, ends, offsets, row + shapes[edge, 0], column + shapes[edge, 1])
                if successor < 0:
                    continue
                if shapes[edge, 0] and shapes[edge, 1]:
                    total = scores[node, edge] + suffix_scores[successor, _AFTER_LINK]
                    link_total = _add_scores(link_total, total, maximize)
                else:
                    total = scores[node, edge] + suffix_scores[successor, _AFTER_GAP]
                    gap_total = _add_scores(gap_total, total, maximize)
            suffix_scores[node, _AFTER_LINK] = _add_scores(link_total, gap_total + gap_opening_score, maximize)
            suffix_scores[node, _AFTER_GAP] = _add_scores(link_total, gap_total, maximize)


@compile_kernel
def _propagate_mass(
    starts: Indices,
    ends: Indices,
    offsets: Indices,
    shapes: Indices,
    scores: Floats,
    gap_opening_score: float,
    suffix_scores: Doubles,
    masses: Doubles,
    edges: Floats,
) -> float:
    """Write each edge's probability to ``edges``, and return the expected number of gap openings."""
    masses[0, _AFTER_LINK], gap_count = 1.0, 0.0
    for row in range(len(starts)):
        for column in range(starts[row], ends[row]):
            node = offsets[row] + column - starts[row]
            for state in range(2):
                if masses[node, state] < 1e-9:
                    continue
                for edge in range(len(shapes)):
                    successor = _find_node(starts, ends, offsets, row + shapes[edge, 0], column + shapes[edge, 1])
                    if successor < 0:
                        continue
                    next_state = _AFTER_LINK if shapes[edge, 0] and shapes[edge, 1] else _AFTER_GAP
                    opens_gap = state == _AFTER_LINK and next_state == _AFTER_GAP
                    total = scores[node, edge] + opens_gap * gap_opening_score + suffix_scores[successor, next_state]
                    mass = masses[node, state] * np.exp(total - suffix_scores[node, state])
                    masses[successor, next_state] += mass
                    edges[node, edge] += mass
                    gap_count += opens_gap * mass
    return gap_count


@compile_kernel
def _select_edge(
    starts: Indices,
    ends: Indices,
    offsets: Indices,
    shapes: Indices,
    scores: Floats,
    suffix_scores: Doubles,
    row: int,
    column: int,
) -> int:
    node, best_edge, best_total = _find_node(starts, ends, offsets, row, column), 0, -np.inf
    for edge in range(len(shapes)):
        successor = _find_node(starts, ends, offsets, row + shapes[edge, 0], column + shapes[edge, 1])
        if successor >= 0 and scores[node, edge] + suffix_scores[successor] > best_total:
            best_edge, best_total = edge, scores[node, edge] + suffix_scores[successor]
    return best_edge
