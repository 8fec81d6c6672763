"""The E-step kernel: link posteriors in both directions for a shard of sentence pairs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rolecast.alignment.bitext import ShardSide
from rolecast.alignment.candidates import Candidates
from rolecast.alignment.hmm import (
    JUMP_BUCKET_COUNT,
    Floats,
    Jumps,
    Lattice,
    allocate_lattice,
    get_row_width,
    run_forward_backward,
)
from rolecast.alignment.simd import LANES, broadcast_scalar, load_vector, store_vector
from rolecast.alignment.statistical.table import PairTable, look_up_values
from rolecast.utils.jit import compile_kernel


class SideParameters(NamedTuple):
    """The parameters of one language. All but ``jumps`` are indexed by word id.

    For an observed ``word`` and a ``state`` word in the other language:

        P(word | state) = table[word, state] * scale[state] + backoff[state] * continuation[word]
    """

    scale: Floats
    backoff: Floats
    """The probability mass that a word reserves for unseen translations."""
    continuation: Floats
    """The distribution of the backoff mass over words."""
    null_emission: Floats
    word_classes: NDArray[np.int32]
    jumps: Jumps


class Parameters(NamedTuple):
    """The parameters of both directions, which share a ``table`` of discounted link counts."""

    table: PairTable
    source: SideParameters
    target: SideParameters


class Expectations(NamedTuple):
    """The result of an E-step. Jump counts are indexed by word class and jump bucket."""

    candidates: Candidates
    source_jump_counts: Floats
    target_jump_counts: Floats


def compute_expectations(
    parameters: Parameters, source: ShardSide, target: ShardSide, min_posterior_sum: float, *, count_jumps: bool
) -> Expectations:
    """Run forward-backward in both directions on every sentence pair.

    Args:
        parameters: The model's parameters.
        source: The source sentences, as the model's ids.
        target: The target sentences, as the model's ids.
        min_posterior_sum: A word pair is a candidate if the sum of its two posteriors exceeds this.
        count_jumps: Whether to accumulate expected jump counts.

    Returns:
        The candidate links and the jump counts, which are empty without ``count_jumps``.
    """
    source_lengths, target_lengths = np.diff(source.offsets), np.diff(target.offsets)
    max_length = int(max(source_lengths.max(initial=0), target_lengths.max(initial=0)))
    # The posteriors of a sentence pair sum to at most 1 per word, which bounds its number of candidates.
    max_counts = np.minimum(source_lengths * target_lengths, (source_lengths + target_lengths) / min_posterior_sum)
    capacity = int(max_counts.sum()) + 1
    indices, posteriors = np.empty((2, capacity), np.int32), np.empty((2, capacity), np.float32)
    output = Candidates(np.zeros(len(source.offsets), np.int64), *indices, *posteriors)
    source_jump_counts, target_jump_counts = (
        np.zeros((len(side.jumps.far) if count_jumps else 0, JUMP_BUCKET_COUNT), np.float32)
        for side in (parameters.source, parameters.target)
    )
    _fill_expectations(
        parameters,
        source,
        target,
        np.float32(min_posterior_sum),
        allocate_lattice(max_length),
        allocate_lattice(max_length),
        np.zeros((2, get_row_width(max_length)), np.float32),
        output,
        source_jump_counts,
        target_jump_counts,
    )
    row_count = output.offsets[-1]
    candidates = Candidates(output.offsets, *indices[:, :row_count].copy(), *posteriors[:, :row_count].copy())
    return Expectations(candidates, source_jump_counts, target_jump_counts)


@compile_kernel
def _smooth_emissions(
    lattice: Lattice,
    observed_side: SideParameters,
    observed_ids: NDArray[np.int32],
    state_side: SideParameters,
    state_ids: NDArray[np.int32],
    buffer: Floats,
) -> None:
    """Convert the table values in ``lattice.emission`` to P(word | state), and set the lattice's other inputs."""
    width, emission = get_row_width(len(state_ids)), lattice.emission
    for i in range(width):
        is_word = 0 < i <= len(state_ids)
        buffer[0, i] = state_side.scale[state_ids[i - 1]] if is_word else 0
        buffer[1, i] = state_side.backoff[state_ids[i - 1]] if is_word else 0
    for step, word_id in enumerate(observed_ids):
        lattice.null_emission[step] = observed_side.null_emission[word_id]
        lattice.word_classes[step] = observed_side.word_classes[word_id]
        for i in range(0, width, LANES):
            discounted = load_vector(emission, step * width + i) * load_vector(buffer, i)
            backoff = broadcast_scalar(observed_side.continuation[word_id]) * load_vector(buffer, buffer.shape[1] + i)
            store_vector(emission, step * width + i, discounted + backoff)


@compile_kernel
def _fill_expectations(
    parameters: Parameters,
    source: ShardSide,
    target: ShardSide,
    min_posterior_sum: np.float32,
    source_lattice: Lattice,
    target_lattice: Lattice,
    buffer: Floats,
    output: Candidates,
    source_jump_counts: Floats,
    target_jump_counts: Floats,
) -> None:
    """``source_lattice`` has a step per source word, and ``target_lattice`` a step per target word."""
    row_count = 0
    for pair_index in range(len(source.offsets) - 1):
        source_ids = source.word_ids[source.offsets[pair_index] : source.offsets[pair_index + 1]]
        target_ids = target.word_ids[target.offsets[pair_index] : target.offsets[pair_index + 1]]
        source_length, target_length = len(source_ids), len(target_ids)
        if source_length and target_length:
            source_width, target_width = get_row_width(source_length), get_row_width(target_length)
            for i in range(source_length):
                offset = i * target_width + 1
                look_up_values(parameters.table, source_ids[i], target_ids, source_lattice.emission, offset)
                for j in range(target_length):
                    value = source_lattice.emission[np.uintp(offset + j)]
                    target_lattice.emission[np.uintp(j * source_width + i + 1)] = value
            _smooth_emissions(source_lattice, parameters.source, source_ids, parameters.target, target_ids, buffer)
            _smooth_emissions(target_lattice, parameters.target, target_ids, parameters.source, source_ids, buffer)
            run_forward_backward(
                source_lattice, source_length, target_length, parameters.source.jumps, source_jump_counts
            )
            run_forward_backward(
                target_lattice, target_length, source_length, parameters.target.jumps, target_jump_counts
            )
            for i in range(source_length):
                for j in range(target_length):
                    forward = target_lattice.posterior[np.uintp(j * source_width + i + 1)]
                    backward = source_lattice.posterior[np.uintp(i * target_width + j + 1)]
                    # Branchless filter: the row is always written, and is overwritten unless row_count advances.
                    row = np.uintp(row_count)
                    output.source[row], output.target[row] = i, j
                    output.forward[row], output.backward[row] = forward, backward
                    row_count += forward + backward > min_posterior_sum
        output.offsets[pair_index + 1] = row_count
