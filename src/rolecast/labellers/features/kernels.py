"""Numba kernels for a network with one hidden layer over sparse features.

    hidden = max(0, sum of the row's feature embeddings)        score(row, label) = hidden · output[label]

The softmax is over all rows and labels of a candidate set. Sets are independent, so batching does not affect results.
"""

from typing import Any

import numpy as np
from numba import njit

from rolecast.labellers.decoding import Indices, Probabilities
from rolecast.labellers.features.candidate_sets import CandidateSets, TrainingExamples
from rolecast.labellers.features.prefetch import prefetch_element
from rolecast.labellers.features.token_table import Column

TOP_K = 3
"""The number of predictions returned for each candidate set."""
_MIN_UPDATE_ERROR = 2e-3

_compile_kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@_compile_kernel
def build_hash_table(keys: Column) -> Column:
    """Return an open-addressing table from each of ``keys`` to its index, the feature id. Id 0 means unknown."""
    size = 4
    while size < 4 * len(keys):
        size *= 2
    table = np.zeros((size, 2), np.uint32)
    for feature in range(1, len(keys)):
        slot = keys[feature] & (size - 1)
        while table[slot, 1]:
            slot = (slot + 1) & (size - 1)
        table[slot, 0], table[slot, 1] = keys[feature], feature
    return table


@_compile_kernel
def look_up_features(table: Column, keys: Column, dropout: float, seed: int) -> Column:
    """Return the feature ids in the hash ``table`` of each row of ``keys``: the known ones in order, then zeros.

    Each key is dropped with probability ``dropout``, by a generator that starts from ``seed``. Rows are compacted
    without branches, since a branch on a dropped or unknown feature would be mispredicted half of the time.
    """
    features, kept_keys = np.zeros_like(keys), np.empty(keys.shape[1], np.uint32)
    state, threshold, mask = np.uint64(seed), np.uint64(dropout * 2**32), len(table) - 1
    for row in range(len(keys)):
        kept_count = known_count = 0
        for column in range(keys.shape[1]):
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            kept_keys[kept_count] = keys[row, column]
            kept_count += (state >> np.uint64(32)) >= threshold  # type: ignore[assignment]
        for column in range(kept_count):
            prefetch_element(table, 2 * (kept_keys[column] & mask))  # type: ignore[call-arg]
        for column in range(kept_count):
            key = kept_keys[column]
            slot = key & mask
            while min(table[slot, 0] ^ key, table[slot, 1]):  # The slot is occupied by another key.
                slot = (slot + 1) & mask
            features[row, known_count] = table[slot, 1]
            known_count += table[slot, 1] != 0
    return features


@njit(inline="always")
def _allocate_buffers(sets: CandidateSets, width: int) -> Any:
    """Return buffers for the hidden layer and the probabilities of the largest set."""
    max_rows = max_labels = 1
    for set_index in range(len(sets.label_ranges)):
        max_rows = max(max_rows, sets.row_offsets[set_index + 1] - sets.row_offsets[set_index])
        max_labels = max(max_labels, sets.label_ranges[set_index, 1] - sets.label_ranges[set_index, 0])
    return np.empty((max_rows, width), np.float32), np.empty((max_rows, max_labels), np.float32)


# A function that is not inlined is optimized twice: alone, and again in its caller's module. The process that compiles
# it runs the first copy, and one that loads the cache runs the second. With fastmath, the two round differently.
@njit(forceinline=True, fastmath=True, error_model="numpy")
def _run_forward_pass(
    features: Column, labels: Indices, embeddings: Column, output: Column, hidden: Column, probabilities: Column
) -> None:
    """Fill ``hidden`` and ``probabilities`` for one candidate set."""
    width = embeddings.shape[1]
    max_score = np.float32(-1e30)
    for row in range(len(features)):
        activations = hidden[row]
        activations[:] = 0
        for column in range(features.shape[1]):
            feature = features[row, column]
            if not feature:
                break
            for unit in range(width):
                activations[unit] += np.float32(embeddings[feature, unit])
        for unit in range(width):
            activations[unit] = max(activations[unit], np.float32(0))
        for label_index in range(len(labels)):
            label, score = labels[label_index], np.float32(0)
            for unit in range(width):
                score += activations[unit] * output[label, unit]
            probabilities[row, label_index] = score
            max_score = max(max_score, score)
    total = np.float32(0)
    for row in range(len(features)):
        for label_index in range(len(labels)):
            shifted_score = probabilities[row, label_index] - max_score
            probabilities[row, label_index] = np.exp(shifted_score) if shifted_score > -12 else np.float32(0)
            total += probabilities[row, label_index]
    for row in range(len(features)):
        for label_index in range(len(labels)):
            probabilities[row, label_index] /= total


@_compile_kernel
def predict_top_k(
    sets: CandidateSets, features: Column, embeddings: Column, output: Column
) -> tuple[Indices, Indices, Probabilities]:
    """Return the rows, labels and probabilities of the ``TOP_K`` best predictions for each of ``sets``.

    ``features`` has the feature ids of each row. ``embeddings`` and ``output`` are the weights of the two layers.
    """
    set_count = len(sets.label_ranges)
    top_rows, top_labels = np.zeros((set_count, TOP_K), np.int64), np.zeros((set_count, TOP_K), np.int64)
    top_probabilities = np.full((set_count, TOP_K), -1, np.float32)
    hidden, probabilities = _allocate_buffers(sets, embeddings.shape[1])
    for set_index in range(set_count):
        start, end = sets.row_offsets[set_index], sets.row_offsets[set_index + 1]
        labels = sets.labels[sets.label_ranges[set_index, 0] : sets.label_ranges[set_index, 1]]
        _run_forward_pass(features[start:end], labels, embeddings, output, hidden, probabilities)
        for row in range(end - start):
            for label_index in range(len(labels)):
                rank = TOP_K
                while rank and probabilities[row, label_index] > top_probabilities[set_index, rank - 1]:
                    rank -= 1
                    if rank + 1 < TOP_K:
                        top_rows[set_index, rank + 1] = top_rows[set_index, rank]
                        top_labels[set_index, rank + 1] = top_labels[set_index, rank]
                        top_probabilities[set_index, rank + 1] = top_probabilities[set_index, rank]
                if rank < TOP_K:
                    top_rows[set_index, rank], top_labels[set_index, rank] = start + row, labels[label_index]
                    top_probabilities[set_index, rank] = probabilities[row, label_index]
    return top_rows, top_labels, top_probabilities


@njit(inline="always")
def _apply_adagrad(
    weights: Column, accumulators: Column, row: int, direction: Column, step_size: Any, squared_gradient: Any
) -> None:
    """Update ``weights[row]`` by AdaGrad, with one accumulator for the whole row."""
    accumulators[row] += squared_gradient
    scale = np.float32(step_size / np.sqrt(accumulators[row]))
    for unit in range(len(direction)):
        weights[row, unit] -= scale * direction[unit]


@njit(inline="always")
def _compute_mean_square(vector: Column) -> Any:
    total = np.float32(0)
    for unit in range(len(vector)):
        total += vector[unit] * vector[unit]
    return total / len(vector)


@_compile_kernel
def update_weights(
    examples: TrainingExamples,
    features: Column,
    order: Indices,
    weights: tuple[Column, Column],
    accumulators: tuple[Column, Column],
    learning_rates: tuple[float, float],
) -> None:
    """Take one gradient step on the log loss of each candidate set.

    Args:
        examples: The candidate sets and their gold labels.
        features: The result of ``look_up_features`` for the rows.
        order: The indices of the sets to train on, in order.
        weights: The embeddings and the output layer. Modified in place.
        accumulators: The AdaGrad sums of those two layers. Modified in place.
        learning_rates: The rates of those two layers.
    """
    sets, (embeddings, output) = examples.candidate_sets, weights
    hidden, probabilities = _allocate_buffers(sets, embeddings.shape[1])
    gradient = np.empty(embeddings.shape[1], np.float32)
    for set_index in order:
        start, end = sets.row_offsets[set_index], sets.row_offsets[set_index + 1]
        labels = sets.labels[sets.label_ranges[set_index, 0] : sets.label_ranges[set_index, 1]]
        _run_forward_pass(features[start:end], labels, embeddings, output, hidden, probabilities)
        for row in range(start, end):
            activations, has_gradient = hidden[row - start], False
            for label_index in range(len(labels)):
                label = labels[label_index]
                is_gold = row == examples.gold_rows[set_index] and label == examples.gold_labels[set_index]
                error = probabilities[row - start, label_index] - is_gold
                if abs(error) < _MIN_UPDATE_ERROR:
                    continue
                if not has_gradient:
                    gradient[:], has_gradient, activation_square = 0, True, _compute_mean_square(activations)
                error = np.float32(error * examples.weights[set_index])
                for unit in range(len(activations)):
                    gradient[unit] += error * output[label, unit] * np.float32(activations[unit] > 0)
                step_size = learning_rates[1] * error
                _apply_adagrad(
                    output, accumulators[1], label, activations, step_size, error * error * activation_square
                )
            if has_gradient:
                gradient_square = _compute_mean_square(gradient)
                for feature in features[row]:
                    if not feature:
                        break
                    _apply_adagrad(embeddings, accumulators[0], feature, gradient, learning_rates[0], gradient_square)
