"""A small network over hashed features: feature selection, training and prediction."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from rolecast.labellers.decoding import Indices, Probabilities
from rolecast.labellers.features import kernels
from rolecast.labellers.features.candidate_sets import CandidateSets, TrainingExamples
from rolecast.labellers.features.token_table import Column

ChunkLoader = Callable[[], TrainingExamples]
"""Builds one chunk's examples on demand, so that feature memory does not grow with the corpus."""
ARRAY_NAMES = ("keys", "vectors", "output")
"""The stored names of a network's feature keys, embeddings and output layer."""
_MAX_SAMPLED_KEYS = 40_000_000
_OUTPUT_MAGNITUDE = 0.5


class Hyperparameters(NamedTuple):
    width: int
    max_features: int
    epochs: int
    dropout: float
    embedding_rate: float
    output_rate: float
    negative_fraction: float = 1.0
    """The fraction of negative rows that feature selection counts. It counts every positive row."""
    min_feature_count: int = 2


class Network:
    """The embeddings are quantized to int8, with their scale folded into the output layer."""

    def __init__(self, keys: Column, embeddings: Column, output: Column) -> None:
        self.arrays = dict(zip(ARRAY_NAMES, (keys, embeddings, output), strict=True))
        self._embeddings, self._output = embeddings, output
        self._hash_table = kernels.build_hash_table(keys)

    def predict_top_k(self, sets: CandidateSets) -> tuple[Indices, Indices, Probabilities]:
        """Return the rows, labels and probabilities of the top predictions for each of ``sets``, best first.

        A set with too few candidates is padded with probability -1.
        """
        features = kernels.look_up_features(self._hash_table, sets.keys, 0.0, 0)
        return kernels.predict_top_k(sets, features, self._embeddings, self._output)

    def dequantize_weights(self, dropout: float) -> tuple[Column, Column]:
        """Return float embeddings and an output layer that give the same scores when trained with ``dropout``."""
        # The quantization scales are not stored, but ReLU makes any positive scale per unit equivalent. This one
        # gives each unit's output weights a fixed magnitude, for which the learning rates are tuned.
        output = self._output / np.float32(1 - dropout)
        scales = np.maximum(np.sqrt(np.mean(output**2, axis=0)), 1e-12) / np.float32(_OUTPUT_MAGNITUDE)
        return self._embeddings * scales, output / scales


def fit_network(
    loaders: Sequence[ChunkLoader],
    label_count: int,
    config: Hyperparameters,
    advance: Callable[[int], None],
    base: Network | None = None,
) -> Network:
    """Return a network with ``label_count`` outputs, trained with ``config`` on the chunks that ``loaders`` build.

    ``advance`` is the progress callback, called once per chunk and epoch. Training continues from the weights of
    ``base``, if given, whose labels keep their ids.
    """
    rng = np.random.default_rng(0)
    keys = _select_features(loaders, label_count, config, rng)
    if base:
        keys = np.concatenate([base.arrays["keys"], np.setdiff1d(keys, base.arrays["keys"])])
    hash_table = kernels.build_hash_table(keys)
    embeddings = rng.standard_normal((len(keys), config.width), np.float32) * np.float32(0.005)
    output = rng.standard_normal((label_count, config.width), np.float32) * np.float32(config.width**-0.5)
    if base:
        base_embeddings, base_output = base.dequantize_weights(config.dropout)
        embeddings[: len(base_embeddings)], output[: len(base_output)] = base_embeddings, base_output
    accumulators = np.full(len(keys), 1e-2, np.float32), np.full(label_count, 1e-1, np.float32)
    schedule = np.concatenate([rng.permutation(len(loaders)) for _ in range(config.epochs)])
    for step, chunk_index in enumerate(schedule):
        examples = loaders[chunk_index]()
        dropout_seed = int(rng.integers(2**62))
        features = kernels.look_up_features(hash_table, examples.candidate_sets.keys, config.dropout, dropout_seed)
        decay = min(1.0, 2 * (1 - step / len(schedule)))
        order = rng.permutation(np.flatnonzero(examples.weights > 0))
        learning_rates = config.embedding_rate * decay, config.output_rate * decay
        kernels.update_weights(examples, features, order, (embeddings, output), accumulators, learning_rates)
        advance(1)
    scales = np.maximum(np.abs(embeddings).max(axis=0), 1e-6) / 127
    quantized = np.round(embeddings / scales).astype(np.int8)
    return Network(keys, quantized, output * scales * np.float32(1 - config.dropout))


def cache_chunks(loaders: Sequence[ChunkLoader], max_bytes: int) -> list[ChunkLoader]:
    """Return ``loaders``, which must be deterministic, with up to ``max_bytes`` of their results kept in memory.

    Nothing is evicted: each epoch reads every chunk once, so no chunk is more useful than another.
    """
    cached: dict[int, TrainingExamples] = {}
    free_bytes = max_bytes

    def load_chunk(index: int) -> TrainingExamples:
        nonlocal free_bytes
        if index in cached:
            return cached[index]
        examples = loaders[index]()
        byte_count = sum(array.nbytes for array in (*examples.candidate_sets, *examples[1:]))
        if byte_count <= free_bytes:
            cached[index] = examples
            free_bytes -= byte_count
        return examples

    return [partial(load_chunk, index) for index in range(len(loaders))]


def _select_features(
    loaders: Sequence[ChunkLoader], label_count: int, config: Hyperparameters, rng: np.random.Generator
) -> Column:
    """Return the keys of the most frequent features, after a placeholder for unknown features."""
    sampled_keys: list[Column] = []
    for chunk_index in rng.permutation(len(loaders)):
        examples = loaders[chunk_index]()
        sets = examples.candidate_sets
        is_sampled = rng.random(len(sets.keys)) < config.negative_fraction
        is_sampled[examples.gold_rows[(examples.gold_labels > 0) | (label_count == 1)]] = True
        is_sampled &= np.repeat(examples.weights > 0, np.diff(sets.row_offsets))
        sampled_keys.append(sets.keys[is_sampled].ravel())
        if sum(map(len, sampled_keys)) > _MAX_SAMPLED_KEYS:
            break
    keys, counts = np.unique(np.concatenate(sampled_keys), return_counts=True)
    ranked = np.argsort(-counts, kind="stable")[: config.max_features]
    return np.concatenate([np.zeros(1, np.uint32), keys[ranked[counts[ranked] >= config.min_feature_count]]])
