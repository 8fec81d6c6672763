"""Fit the weights in alignment/sentences/weights.py on the three gold sets, and check them by leaving each set out.

The objective is the conditional likelihood of the gold links. Each set has the same total weight.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

import numpy as np
from common import print_table
from scipy.optimize import minimize
from sentence_sets import SET_NAMES, CachedEncoder, GoldDocument, read_gold_set, score_links

from rolecast.alignment.sentences.band import Band
from rolecast.alignment.sentences.features import FEATURE_NAMES
from rolecast.alignment.sentences.lattice import EDGE_SHAPES, LINK_SHAPES, Lattice
from rolecast.alignment.sentences.lexicon import LexicalEncoder
from rolecast.alignment.sentences.scoring import BAND_RADIUS, LinkModel, LinkScorer, get_document_ranges
from rolecast.alignment.sentences.vectors import TokenVectors, encode_sentences
from rolecast.alignment.sentences.weights import ENCODER_MODEL, LEXICAL_MODEL
from rolecast.formats.text import build_raw_sentence
from rolecast.utils.workers import Pool

POOL = Pool(None, 1)
LEXICAL_BAND_RADIUS = 16
REGULARIZATION = 0.3
FORBIDDEN_SCORE = -1000.0
MIN_EDGE_PROBABILITY = 1e-7
PRUNING_TEMPERATURE = 2.0


class Example(NamedTuple):
    """One document's lattice, without the links that the current weights rule out."""

    document: GoldDocument
    band: Band
    edges: np.ndarray
    """Flat indices into the lattice's scores."""
    features: np.ndarray
    is_gold: np.ndarray
    """Whether each edge is consistent with the gold. Where the lattice lacks a gold link, any edge is."""

    def build_lattice(self, weights: np.ndarray, *, gold_only: bool = False) -> Lattice:
        """Return the lattice for ``weights``, whose last element is the gap opening score."""
        scores = np.full((self.band.offsets[-1], len(EDGE_SHAPES)), -np.inf, np.float32)
        scores.flat[self.edges] = self.features @ weights[:-1] + FORBIDDEN_SCORE * (gold_only & ~self.is_gold)
        return Lattice(self.band, scores, weights[-1])


def mark_gold_edges(document: GoldDocument, band: Band) -> np.ndarray:
    """Return whether each edge of each node in ``band`` is consistent with the links of ``document``."""
    rows, columns = band.get_coordinates()
    is_gold = np.zeros((len(rows), len(EDGE_SHAPES)), bool)
    # 0: in a link that the lattice lacks. 1: in a link that it has. 2: unmatched.
    states = [np.zeros(len(side) + 10, int) for side in (document.source, document.target)]
    shapes = EDGE_SHAPES.tolist()
    for link in document.links:
        shape = list(map(len, link))
        if shape in shapes and all(list(side) == list(range(side[0], side[-1] + 1)) for side in link if side):
            for side_states, side in zip(states, link, strict=True):
                side_states[list(side)] = 1 if all(link) else 2
            if all(link):
                is_gold[(rows == link[0][0]) & (columns == link[1][0]), shapes.index(shape)] = True
    totals = [np.cumsum([0, *side_states]) for side_states in states]
    for edge, (row_count, column_count) in enumerate(shapes):
        state_sum = (
            totals[0][rows + row_count] - totals[0][rows] + totals[1][columns + column_count] - totals[1][columns]
        )
        is_gold[:, edge] |= state_sum == 0 if edge < len(LINK_SHAPES) else state_sum != 1
    return is_gold


def build_examples(name: str, encoder: CachedEncoder | None, model: LinkModel) -> list[Example]:
    """Return the examples of the set ``name``. With no ``encoder``, the lexicon is trained on its gold 1:1 links."""
    documents = read_gold_set(name)
    texts = [[text for document in documents for text in document[side]] for side in (1, 2)]
    words = [[build_raw_sentence("", text).words for text in side] for side in texts]
    ranges = get_document_ranges([(len(document.source), len(document.target)) for document in documents])
    if encoder:
        encoded = [encode_sentences(encoder, side, POOL) for side in words]
    else:
        pairs = [
            (words[0][rows[source[0]]], words[1][columns[target[0]]])
            for document, (rows, columns) in zip(documents, ranges, strict=True)
            for source, target in document.links
            if len(source) == len(target) == 1
        ]
        # Half of the gold stands in for the incomplete links of an earlier iteration.
        encoded = map(LexicalEncoder(words, pairs[::2], POOL).encode_side, range(2))
    examples = []
    with TemporaryFile() as source_file, TemporaryFile() as target_file:
        scorer = LinkScorer(texts, list(map(TokenVectors, encoded, (source_file, target_file))), ranges, model)
        for document, (band, tiles) in zip(
            documents, scorer.iter_features(BAND_RADIUS if encoder else LEXICAL_BAND_RADIUS), strict=True
        ):
            features = np.zeros((band.offsets[-1], len(EDGE_SHAPES), len(FEATURE_NAMES)), np.float32)
            for nodes, tile_features in tiles:
                features[nodes, : len(LINK_SHAPES)] = tile_features.transpose(1, 2, 0)
            is_gold = mark_gold_edges(document, band)
            scores = features @ np.array(list(model.weights.values()), np.float32) / PRUNING_TEMPERATURE
            is_retained = is_gold | (Lattice(band, scores, 0.0).compute_posteriors().edges > MIN_EDGE_PROBABILITY)
            is_retained[:, len(LINK_SHAPES) :] = True
            examples.append(
                Example(document, band, np.flatnonzero(is_retained), features[is_retained], is_gold[is_retained])
            )
    return examples


def fit_weights(
    sets: list[list[Example]], initial_weights: np.ndarray, is_free: np.ndarray | bool = True
) -> np.ndarray:
    """Return the weights that fit ``sets``. Those that ``is_free`` excludes keep their ``initial_weights``."""
    scales = np.append(np.concatenate([example.features[example.is_gold] for example in sets[0]]).std(axis=0), 1) + 0.1
    link_counts = [sum(len(example.document.links) for example in examples) for examples in sets]

    def compute_loss(scaled_weights: np.ndarray) -> tuple[float, np.ndarray]:
        weights = scaled_weights / scales
        loss, gradient = REGULARIZATION * weights @ weights / 2, REGULARIZATION * weights
        for examples, link_count in zip(sets, link_counts, strict=True):
            for example in examples:
                for sign, gold_only in ((1, False), (-1, True)):
                    posteriors = example.build_lattice(weights, gold_only=gold_only).compute_posteriors()
                    expectations = posteriors.edges.flat[example.edges] @ example.features
                    factor = sign * np.mean(link_counts) / link_count
                    loss += factor * posteriors.log_partition
                    gradient += factor * np.append(expectations, posteriors.gap_count)
        return loss, gradient / scales * is_free

    result = minimize(
        compute_loss, initial_weights * scales, jac=True, method="L-BFGS-B", options={"ftol": 2e-5, "maxcor": 30}
    )
    return result.x / scales


def evaluate_weights(examples: list[Example], weights: np.ndarray) -> float:
    """Return the strict F1 of ``weights`` on ``examples``."""
    predicted = [example.build_lattice(weights).adapt_to_gaps().decode_links() for example in examples]
    return score_links([example.document for example in examples], predicted)["strict_f1"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lexical", action="store_true", help="fit the model for languages that the encoder lacks")
    parser.add_argument("--cache", type=Path, help="a directory that keeps the encoder's vectors between runs")
    arguments = parser.parse_args()
    model = LEXICAL_MODEL if arguments.lexical else ENCODER_MODEL
    with TemporaryDirectory() as directory:
        encoder = None if arguments.lexical else CachedEncoder(arguments.cache or Path(directory))
        sets = [build_examples(name, encoder, model) for name in SET_NAMES]
    weights = fit_weights(sets, np.array([*model.weights.values(), model.gap_opening_score]))
    print(dict(zip((*FEATURE_NAMES, "gap opening"), weights.round(3).tolist(), strict=True)))
    rows = []
    for name, examples in zip(SET_NAMES, sets, strict=True):
        held_out_weights = fit_weights([other for other in sets if other is not examples], weights)
        rows.append([name, evaluate_weights(examples, weights), evaluate_weights(examples, held_out_weights)])
    print_table(["Strict F1", "Fitted on all", "Fitted on the other two"], rows)


if __name__ == "__main__":
    main()
