"""Counts of linked word pairs: sorted arrays for merging and serialization, and a hash table for lookup."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rolecast.utils.jit import compile_kernel

COUNT_SCALE = 4095
"""The fixed-point value of one link. Counts are integers, so their sum does not depend on the order of addition."""
_COUNT_BITS, _WORD_ID_BITS = 12, 25
_EMPTY_SLOT = -2


class PairCounts(NamedTuple):
    """A sparse matrix of fixed-point counts, indexed by source and target word id."""

    keys: NDArray[np.int64]
    """The packed source and target word ids, in ascending order."""
    counts: NDArray[np.int64]

    @classmethod
    def from_links(cls, source: NDArray[np.int32], target: NDArray[np.int32], weights: NDArray[np.float32]) -> Self:
        """Return the sum of ``weights``, each from 0 to 1, for each distinct pair of ``source`` and ``target`` id."""
        packed = (source.astype(np.int64) << _WORD_ID_BITS | target) << _COUNT_BITS
        packed |= np.rint(np.minimum(weights, 1) * COUNT_SCALE).astype(np.int64)
        packed.sort()
        keys = packed >> _COUNT_BITS
        group_starts = np.flatnonzero(np.diff(keys, prepend=-1))
        return cls(keys[group_starts], np.add.reduceat(packed & COUNT_SCALE, group_starts))

    @classmethod
    def from_rows(cls, rows: list[NDArray[Any]]) -> Self:
        """Return the positive counts in ``rows``, which has a dense row per source id."""
        keys = [source_id << _WORD_ID_BITS | np.flatnonzero(row > 0) for source_id, row in enumerate(rows)]
        counts = np.concatenate([row[row > 0] for row in rows])
        return cls(np.concatenate(keys), np.rint(counts * COUNT_SCALE).astype(np.int64))

    def get_counts(self, source: NDArray[np.int32], target: NDArray[np.int32]) -> NDArray[np.float64]:
        """Return the link count of each pair of ``source`` and ``target`` id, or 0 for an absent pair."""
        keys = source.astype(np.int64) << _WORD_ID_BITS | target
        if not len(self.keys):
            return np.zeros(len(keys))
        indices = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[indices] == keys, self.counts[indices] / COUNT_SCALE, 0)

    def get_row(self, source_id: int, min_length: int) -> NDArray[Any]:
        """Return the counts of ``source_id`` as a dense row of at least ``min_length`` elements."""
        in_row = self.source == source_id
        return np.bincount(self.target[in_row], self.counts[in_row] / COUNT_SCALE, min_length)

    @property
    def source(self) -> NDArray[np.int32]:
        """The source id of each entry."""
        return (self.keys >> _WORD_ID_BITS).astype(np.int32)

    @property
    def target(self) -> NDArray[np.int32]:
        """The target id of each entry."""
        return (self.keys & ((1 << _WORD_ID_BITS) - 1)).astype(np.int32)


def merge_pair_counts(parts: Iterable[PairCounts]) -> PairCounts:
    """Return the sum of ``parts``. Similar sizes are merged first, so a large table is not copied once per shard."""
    stack = [PairCounts(np.zeros(0, np.int64), np.zeros(0, np.int64))]
    for part in parts:
        while stack and len(stack[-1].keys) <= 2 * len(part.keys):
            part = add_pair_counts(stack.pop(), part)
        stack.append(part)
    while len(stack) > 1:
        stack.append(add_pair_counts(stack.pop(), stack.pop()))
    return stack[0]


def add_pair_counts(left: PairCounts, right: PairCounts) -> PairCounts:
    """Return the sum of ``left`` and ``right``."""
    keys, counts = np.empty((2, len(left.keys) + len(right.keys)), np.int64)
    size = _merge_entries(keys, counts, left, right)
    return PairCounts(keys[:size], counts[:size])


@compile_kernel
def _merge_entries(keys: NDArray[np.int64], counts: NDArray[np.int64], left: PairCounts, right: PairCounts) -> int:
    """Write the merged entries to ``keys`` and ``counts``, and return their number."""
    input_size, sentinel = len(keys), 1 << 62
    i = j = size = 0
    while i + j < input_size:
        left_key, left_count = (left.keys[i], left.counts[i]) if i < len(left.keys) else (sentinel, 0)
        right_key, right_count = (right.keys[j], right.counts[j]) if j < len(right.keys) else (sentinel, 0)
        from_left, from_right = left_key <= right_key, right_key <= left_key
        keys[size], counts[size] = min(left_key, right_key), left_count * from_left + right_count * from_right
        i, j, size = i + from_left, j + from_right, size + 1
    return size


class PairTable(NamedTuple):
    """A linear-probing hash table per source word, so that a rare word's lookups stay within one cache line."""

    offsets: NDArray[np.int64]
    slots: NDArray[np.int32]
    """Rows of (tag, float32 bits). The tag is twice the target id, plus 1 if a probe continues to the next slot."""

    @classmethod
    def from_entries(
        cls, source: NDArray[np.int32], target: NDArray[np.int32], values: NDArray[np.float32], row_count: int
    ) -> Self:
        """Return a table from pairs of ``source`` id (below ``row_count``) and ``target`` id to ``values``."""
        capacities = 2 ** np.ceil(np.log2(2 * np.bincount(source, minlength=row_count) + 1)).astype(np.int64)
        offsets = np.concatenate(([0], np.cumsum(capacities)))
        table = cls(offsets, np.full((offsets[-1], 2), _EMPTY_SLOT, np.int32))
        _insert_entries(table, source, target, values.view(np.int32))
        return table


@compile_kernel
def _insert_entries(
    table: PairTable, source: NDArray[np.int32], target: NDArray[np.int32], value_bits: NDArray[np.int32]
) -> None:
    for index in range(len(source)):
        start = table.offsets[source[index]]
        mask = table.offsets[source[index] + 1] - start - 1
        probe = target[index] & mask
        while table.slots[start + probe, 0] != _EMPTY_SLOT:
            table.slots[start + probe, 0] |= 1
            probe = (probe + 1) & mask
        table.slots[start + probe, 0], table.slots[start + probe, 1] = 2 * target[index], value_bits[index]


@compile_kernel
def look_up_values(
    table: PairTable, source_id: int, target_ids: NDArray[np.int32], output: NDArray[np.float32], offset: int
) -> None:
    """Write the value in ``table`` of ``source_id`` with each of ``target_ids``, or 0, to ``output[offset:]``."""
    slots, start = table.slots, table.offsets[source_id]
    mask = table.offsets[source_id + 1] - start - 1
    for j in range(len(target_ids)):
        probe, expected_tag = target_ids[j] & mask, 2 * target_ids[j]
        difference = slots[np.uintp(start + probe), 0] ^ expected_tag
        # A single, rarely true condition: a branch on hit or miss would often be mispredicted.
        while (difference & 1) * (difference ^ 1):
            probe = (probe + 1) & mask
            difference = slots[np.uintp(start + probe), 0] ^ expected_tag
        value_bits = np.int32(slots[np.uintp(start + probe), 1] & -np.int32(difference >> 1 == 0))
        output[np.uintp(offset + j)] = value_bits.view(np.float32)
