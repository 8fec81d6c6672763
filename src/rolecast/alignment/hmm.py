"""Forward-backward for one sentence pair in one direction (Vogel et al. 1996; null links as in Och and Ney 2003).

Each word of the observed sentence is a time step. Its hidden state is a position in the other sentence, or null, which
preserves the previous position. Position 0 precedes the other sentence, and an EOS step moves to the position after it.

    P(position | previous position) = near[position - previous position] + far / state_count

``near`` and ``far`` depend on the class of the step's word. IBM Model 1 is the special case ``near = 0``.
Matrices are flat arrays with a row per step, and rows are zero-padded to a multiple of LANES.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rolecast.alignment.simd import LANES, broadcast_scalar, load_vector, store_vector, sum_lanes
from rolecast.utils.jit import compile_kernel

Floats = NDArray[np.float32]

MAX_BACKWARD_JUMP = 7
"""``near`` holds the LANES jump distances from -7 to +8."""
JUMP_BUCKET_COUNT = LANES + 1
"""One bucket per near jump distance, and one for far jumps."""
_PADDED_ROW_WIDTH = 3 * LANES
_EPSILON = 1e-20  # Prevents denormal numbers, which are slow on some processors.


class Jumps(NamedTuple):
    """Jump probabilities, with a row per word class."""

    near: Floats
    """Padded with LANES zeros on each side, so that any window can be loaded as a vector."""
    near_reversed: Floats
    far: Floats


class Lattice(NamedTuple):
    """The inputs, outputs and work buffers of forward-backward in one direction."""

    emission: Floats
    null_emission: Floats
    word_classes: NDArray[np.int32]
    posterior: Floats
    alpha: Floats
    """The normalized forward probabilities of the positions before each step."""
    scale: Floats
    beta: Floats
    """The backward probabilities at the current step."""
    weighted_beta: Floats
    """``beta`` times the current step's emission and scale, padded with LANES zeros on each side."""


def build_jumps(probabilities: NDArray[Any]) -> Jumps:
    """Return the kernel's layout of ``probabilities``, whose rows hold LANES near jumps and then the far jump."""
    near = np.pad(probabilities[:, :LANES], ((0, 0), (LANES, LANES))).astype(np.float32)
    return Jumps(near, near[:, ::-1].copy(), probabilities[:, LANES].astype(np.float32))


def build_monotone_prior(far_probability: float) -> NDArray[np.float64]:
    """Return an initial jump distribution that favours the distances 0 and +1, and ends with ``far_probability``."""
    distance = np.arange(LANES) - MAX_BACKWARD_JUMP
    near = 0.5 ** np.maximum(distance - 1, -distance)
    return np.append(near / near.sum() * (1 - far_probability), far_probability)


def allocate_lattice(max_length: int) -> Lattice:
    """Return a zeroed lattice for sentences of up to ``max_length`` words."""
    step_count, width = max_length + 2, get_row_width(max_length)
    return Lattice(
        emission=_allocate_aligned_array(step_count * width),
        null_emission=_allocate_aligned_array(step_count),
        word_classes=np.zeros(step_count, np.int32),
        posterior=_allocate_aligned_array(step_count * width),
        alpha=_allocate_aligned_array(step_count * width),
        scale=_allocate_aligned_array(step_count),
        beta=_allocate_aligned_array(width),
        weighted_beta=_allocate_aligned_array(width + 2 * LANES),
    )


def _allocate_aligned_array(size: int) -> Floats:
    """Return ``size`` zeros that start on a cache line."""
    buffer = np.zeros(size + LANES, np.float32)
    return buffer[-buffer.ctypes.data // 4 % LANES :][:size]


@compile_kernel
def get_row_width(state_count: int) -> int:
    """Return the padded width of a row for ``state_count`` words and the two boundary positions."""
    return (state_count + 2 + LANES - 1) // LANES * LANES


@compile_kernel
def _sum_windows(weights: Floats, offset: int, first: int, end: int, table: Floats, start: int, stride: int) -> Any:
    """Sum ``weights[offset + k] * load_vector(table, start + stride * k)`` over k in ``range(first, end)``."""
    even = odd = broadcast_scalar(0.0)  # Two accumulators, so that consecutive additions are independent.
    for k in range(first, end - 1, 2):
        even += broadcast_scalar(weights[np.uintp(offset + k)]) * load_vector(table, start + stride * k)
        odd += broadcast_scalar(weights[np.uintp(offset + k + 1)]) * load_vector(table, start + stride * (k + 1))
    if (end - first) & 1:
        even += broadcast_scalar(weights[np.uintp(offset + end - 1)]) * load_vector(table, start + stride * (end - 1))
    return even + odd


@compile_kernel
def run_forward_backward(
    lattice: Lattice, word_count: int, state_count: int, jumps: Jumps, jump_counts: Floats
) -> None:
    """Write the link posteriors to ``lattice.posterior[word, 1 + state]``.

    Args:
        lattice: The buffers, with ``emission``, ``null_emission`` and ``word_classes`` set for each observed word.
        word_count: The length of the observed sentence.
        state_count: The length of the other sentence.
        jumps: The jump probabilities.
        jump_counts: An accumulator of expected jump counts by word class and bucket, or an empty array to skip them.
    """
    emission, null_emission, word_classes, posterior, alpha, scale, beta, weighted_beta = lattice
    near, near_reversed, far = jumps
    width, position_count = get_row_width(state_count), state_count + 2
    for i in range(width):
        emission[word_count * width + i] = i == state_count + 1
        alpha[i] = i == 0
        beta[i] = 1
    null_emission[word_count] = word_classes[word_count] = 0

    for step in range(word_count + 1):
        row, word_class, mass = step * width, word_classes[step], broadcast_scalar(0.0)
        jump_offset = word_class * _PADDED_ROW_WIDTH + LANES + MAX_BACKWARD_JUMP
        far_transition = broadcast_scalar(far[word_class] / np.float32(state_count))
        for i in range(0, width, LANES):
            first, end = max(i + MAX_BACKWARD_JUMP + 1 - LANES, 0), min(i + LANES + MAX_BACKWARD_JUMP, position_count)
            transition = far_transition + _sum_windows(alpha, row, first, end, near, jump_offset + i, -1)
            linked = transition * load_vector(emission, row + i)
            store_vector(posterior, row + i, linked)
            mass += linked
        scale[step] = np.float32(1) / (sum_lanes(mass) + null_emission[step])
        for i in range(row, row + width, LANES):
            unscaled = load_vector(posterior, i) + broadcast_scalar(null_emission[step]) * load_vector(alpha, i)
            store_vector(alpha, i + width, unscaled * broadcast_scalar(scale[step]) + broadcast_scalar(_EPSILON))

    store_vector(weighted_beta, LANES + width, broadcast_scalar(0.0))
    for step in range(word_count, -1, -1):
        row, word_class, mass = step * width, word_classes[step], broadcast_scalar(0.0)
        for i in range(0, width, LANES):
            weight = load_vector(beta, i) * broadcast_scalar(scale[step])
            store_vector(posterior, row + i, load_vector(posterior, row + i) * weight)
            store_vector(weighted_beta, LANES + i, load_vector(emission, row + i) * weight)
            mass += load_vector(weighted_beta, LANES + i)
        far_mass = sum_lanes(mass) * far[word_class] / np.float32(state_count)
        jump_offset = word_class * _PADDED_ROW_WIDTH + 2 * LANES - 1 - MAX_BACKWARD_JUMP
        for i in range(0, width, LANES):
            first, end = max(i - MAX_BACKWARD_JUMP, 0), min(i + 2 * LANES - 1 - MAX_BACKWARD_JUMP, position_count)
            near_mass = _sum_windows(weighted_beta, LANES, first, end, near_reversed, jump_offset + i, -1)
            linked = broadcast_scalar(far_mass) + near_mass
            store_vector(beta, i, linked + broadcast_scalar(null_emission[step] * scale[step]) * load_vector(beta, i))
        if jump_counts.size:
            by_distance = _sum_windows(alpha, row, 0, state_count + 1, weighted_beta, LANES - MAX_BACKWARD_JUMP, 1)
            near_probabilities = load_vector(near, word_class * _PADDED_ROW_WIDTH + LANES)
            offset = word_class * JUMP_BUCKET_COUNT
            store_vector(jump_counts, offset, load_vector(jump_counts, offset) + by_distance * near_probabilities)
            jump_counts[word_class, LANES] += far_mass


def compute_link_posteriors(emission: Floats, null_emission: Floats, jumps: Jumps) -> Floats:
    """Run :func:`run_forward_backward` on unpadded arrays, with a single word class.

    Args:
        emission: The emission scores, with a row per observed word and a column per state.
        null_emission: The null state's emission score for each observed word.
        jumps: The jump probabilities, of which the first row applies to every word.

    Returns:
        The link posteriors, in the shape of ``emission``.
    """
    word_count, state_count = emission.shape
    lattice, width = allocate_lattice(max(emission.shape)), get_row_width(state_count)
    lattice.emission[: word_count * width].reshape(word_count, width)[:, 1 : state_count + 1] = emission
    lattice.null_emission[:word_count] = null_emission
    run_forward_backward(lattice, word_count, state_count, jumps, np.zeros((0, JUMP_BUCKET_COUNT), np.float32))
    return lattice.posterior[: word_count * width].reshape(word_count, width)[:, 1 : state_count + 1]
