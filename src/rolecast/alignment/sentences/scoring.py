"""Builds the lattice of each document from the token vectors of both sides."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from rolecast.alignment.sentences.band import Band, Indices, find_anchors
from rolecast.alignment.sentences.features import FEATURE_NAMES, Scales, Tile, compute_tiles, measure_support
from rolecast.alignment.sentences.lattice import EDGE_SHAPES, LINK_SHAPES, MAX_LINK_SENTENCES, Lattice, SentenceLink
from rolecast.alignment.sentences.sides import Side, build_side
from rolecast.alignment.sentences.vectors import TokenVectors
from rolecast.utils.sampling import sample_evenly

DocumentRanges = tuple[range, range]
"""The indices of a document's source sentences and of its target sentences. Neither is empty."""

BAND_RADIUS = 7
_MAX_ANCHOR_STEP = MAX_LINK_SENTENCES
_MIN_STEPS_FOR_LENGTH_RATIO = 20
_MAX_SAMPLED_ANCHORS = 200
_PRIOR_ANCHOR_COUNT = 5


class LinkModel(NamedTuple):
    """The parameters for one kind of token vectors."""

    weights: dict[str, float]
    """A weight for each of ``FEATURE_NAMES``."""
    gap_opening_score: float
    default_baseline: float
    """A typical baseline, for documents that are too short to measure it."""
    default_support: float
    """Likewise, the typical support of a token in a true link."""


def get_document_ranges(sentence_counts: Sequence[tuple[int, int]]) -> list[DocumentRanges]:
    """Return the ranges of consecutive documents, given the (source, target) ``sentence_counts`` of each."""
    starts = np.cumsum([(0, 0), *sentence_counts], axis=0).tolist()
    return [(range(start[0], end[0]), range(start[1], end[1])) for start, end in pairwise(starts)]


class LinkScorer:
    """Computes the features of the candidate links in ``documents``, given each side's ``texts`` and ``vectors``.

    Attributes:
        support: The mean support of a token at the anchors. It is low if the vectors do not match across the languages.
    """

    def __init__(
        self,
        texts: Sequence[Sequence[str]],
        vectors: Sequence[TokenVectors],
        documents: Sequence[DocumentRanges],
        model: LinkModel,
    ) -> None:
        self._documents, self._model = documents, model
        self._sides = (
            build_side(texts[0], vectors[0], vectors[1], model.default_baseline),
            build_side(texts[1], vectors[1], vectors[0], model.default_baseline),
        )
        self._anchors = [
            find_anchors(vectors[0].means[rows.start : rows.stop], vectors[1].means[columns.start : columns.stop])
            for rows, columns in documents
        ]
        global_anchors = [
            anchors + np.array([rows.start, columns.start])
            for anchors, (rows, columns) in zip(self._anchors, documents, strict=True)
        ]
        supports = [
            [measure_support(*self._sides, *anchor) for anchor in sample_evenly(anchors.tolist(), _MAX_SAMPLED_ANCHORS)]
            for anchors in global_anchors
        ]
        self.support = _estimate_mean(list(chain.from_iterable(supports)), model.default_support)
        length_ratio = _estimate_length_ratio(self._sides, global_anchors)
        self._scales = [Scales(length_ratio, _estimate_mean(values, self.support)) for values in supports]

    def iter_features(self, radius: int = BAND_RADIUS) -> Iterator[tuple[Band, Iterator[Tile]]]:
        """Yield, for each document, the nodes within ``radius`` sentences of its anchors, and their features."""
        for (rows, columns), anchors, scales in zip(self._documents, self._anchors, self._scales, strict=True):
            band = Band.from_anchors(anchors, len(rows) + 1, len(columns) + 1, radius)
            yield band, compute_tiles(*self._sides, rows, columns, band, scales)

    def align_documents(self, radius: int = BAND_RADIUS) -> Iterator[list[SentenceLink]]:
        """Yield the links of each document, with indices from its start. ``radius`` is that of the search band."""
        weights = np.array([self._model.weights[name] for name in FEATURE_NAMES], np.float32)
        for band, tiles in self.iter_features(radius):
            scores = np.zeros((band.offsets[-1], len(EDGE_SHAPES)), np.float32)
            for nodes, features in tiles:
                scores[nodes, : len(LINK_SHAPES)] = np.tensordot(weights, features, 1)
            yield Lattice(band, scores, self._model.gap_opening_score).adapt_to_gaps().decode_links()


def _estimate_mean(values: list[float], prior_mean: float) -> float:
    return (sum(values) + _PRIOR_ANCHOR_COUNT * prior_mean) / (len(values) + _PRIOR_ANCHOR_COUNT)


def _estimate_length_ratio(sides: Sequence[Side], anchors_by_document: list[Indices]) -> float:
    """Compare the text between nearby anchors, since the totals would include passages that one side lacks."""
    totals = [np.cumsum(side.lengths, dtype=np.float64) for side in sides]
    steps = np.concatenate(
        [
            np.diff([totals[0][anchors[:, 0]], totals[1][anchors[:, 1]]]).T[
                np.diff(anchors, axis=0).max(axis=1) <= _MAX_ANCHOR_STEP
            ]
            for anchors in anchors_by_document
        ]
    )
    if len(steps) < _MIN_STEPS_FOR_LENGTH_RATIO:
        return float(sides[1].lengths.mean() / sides[0].lengths.mean())
    return float(np.median(steps[:, 1] / steps[:, 0]))
