"""Detection of line offsets (drift) between two parallel files, from sentence lengths alone.

A translation's length is proportional to its source's (Gale and Church 1993). Each source line is compared with the
target lines near its own index, and the Viterbi algorithm finds the best sequence of shifts, with a cost per change.
A line's cost is a log-likelihood ratio, with the spread of the length differences estimated from the text itself.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rolecast.utils.jit import compile_kernel

_MAX_SHIFT = 5
_SHIFT_CHANGE_COST = 3.0
"""In addition to half the logarithm of the line count, so that false alarms do not multiply with the corpus's size."""
_MIN_LINE_COUNT = 15
"""Fewer lines are not enough to estimate the spread."""
_OUTLIER_PROBABILITY = 0.1
_MISSING_LINE_COST = 1.0
_MIN_SPREAD, _MAX_SPREAD_RATIO = 0.05, 0.4


class Drift(NamedTuple):
    """A change in the offset between the two files."""

    line_number: int
    """Starts at 1."""
    shift: int
    """The line number of each translation minus that of its source, from ``line_number`` on."""

    def __str__(self) -> str:
        offset = f"{abs(self.shift)} line{'s' * (abs(self.shift) > 1)} too {'late' if self.shift > 0 else 'early'}"
        state = offset if self.shift else "aligned again"
        remedy = " Correct the files, or pass --documents to align their sentences." if self.shift else ""
        return f"From about sentence {self.line_number:,}, the translations appear to be {state}.{remedy}"


def detect_drift(source_lengths: Sequence[int], target_lengths: Sequence[int]) -> list[Drift]:
    """Return each change of offset. ``source_lengths`` and ``target_lengths`` are in characters, and 0 if empty."""
    if min(np.count_nonzero(source_lengths), np.count_nonzero(target_lengths)) < _MIN_LINE_COUNT:
        return []
    source, target = _normalize_lengths(source_lengths), _normalize_lengths(target_lengths)
    line_count, shift_count = len(source), 2 * _MAX_SHIFT + 1
    padded_target = np.pad(target, (_MAX_SHIFT, _MAX_SHIFT + max(line_count - len(target), 0)), constant_values=np.nan)
    shifts, backpointers = np.zeros(line_count, np.int8), np.zeros((line_count, shift_count), np.int8)
    nonempty_source, nonempty_target = source[~np.isnan(source)], target[~np.isnan(target)]
    unrelated_spread = _estimate_spread(nonempty_source, np.resize(nonempty_target[::-1], len(nonempty_source)))
    spread = min(
        _estimate_spread(source, padded_target[_MAX_SHIFT:][:line_count]), _MAX_SPREAD_RATIO * unrelated_spread
    )
    change_cost = _SHIFT_CHANGE_COST + np.log(line_count) / 2
    costs = np.zeros(shift_count)
    _run_viterbi(source, padded_target, spread, unrelated_spread, change_cost, backpointers, costs, shifts)
    shifts -= _MAX_SHIFT
    return [Drift(index + 1, int(shifts[index])) for index in np.flatnonzero(np.diff(shifts, prepend=0)).tolist()]


def _normalize_lengths(lengths: Sequence[int]) -> NDArray[np.float32]:
    """Return the logarithm of each length relative to the mean, or NaN for an empty sentence."""
    values = np.array(lengths, np.float32)
    return np.where(values > 0, np.log(values / values[values > 0].mean() + 0.1), np.nan).astype(np.float32)


def _estimate_spread(source: NDArray[np.float32], target: NDArray[np.float32]) -> float:
    """Return the scale of a Laplace distribution of the differences."""
    differences = np.abs(source - target)
    differences = differences[~np.isnan(differences)]
    return max(float(np.median(differences) / np.log(2)) if len(differences) else 0.0, _MIN_SPREAD)


@compile_kernel
def _run_viterbi(
    source: NDArray[np.float32],
    padded_target: NDArray[np.float32],
    spread: float,
    unrelated_spread: float,
    shift_change_cost: float,
    backpointers: NDArray[np.int8],
    costs: NDArray[np.float64],
    path: NDArray[np.int8],
) -> None:
    """Write the minimum-cost state sequence to ``path``. A state is a shift plus ``_MAX_SHIFT``."""
    costs[:] = shift_change_cost
    costs[_MAX_SHIFT], best_state = 0, _MAX_SHIFT
    for line_index in range(len(source)):
        previous_best, change_cost = best_state, costs[best_state] + shift_change_cost
        for state in range(len(costs)):
            difference = abs(source[line_index] - padded_target[line_index + state])
            ratio = unrelated_spread / spread * np.exp(difference / unrelated_spread - difference / spread)
            line_cost = -np.log(_OUTLIER_PROBABILITY + (1 - _OUTLIER_PROBABILITY) * ratio)
            if np.isnan(difference):
                is_one_sided = np.isnan(source[line_index]) != np.isnan(padded_target[line_index + state])
                line_cost = _MISSING_LINE_COST * is_one_sided
            backpointers[line_index, state] = previous_best if change_cost < costs[state] else state
            costs[state] = min(change_cost, costs[state]) + line_cost
        for state in range(len(costs)):
            best_state = state if costs[state] < costs[best_state] else best_state
    for line_index in range(len(source) - 1, -1, -1):
        path[line_index], best_state = best_state, backpointers[line_index, best_state]
