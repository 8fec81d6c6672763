"""Expectation-maximization for the statistical aligner: mergeable counts, and the parameters estimated from them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rolecast.alignment.bitext import Shard
from rolecast.alignment.hmm import JUMP_BUCKET_COUNT, build_jumps, build_monotone_prior
from rolecast.alignment.statistical.posteriors import Parameters, SideParameters, compute_expectations
from rolecast.alignment.statistical.table import COUNT_SCALE, PairCounts, PairTable, add_pair_counts, merge_pair_counts

_NULL_PROBABILITY = 0.12
_UNSEEN_PSEUDOCOUNT = 3.0
"""Each word's pseudocount of links to unseen words. It prevents a rare word from aligning to all its neighbours."""
_CONTINUATION_EXPONENT = 0.7
_LEXICALIZED_WORD_COUNT = 400
"""This many frequent words have their own jump distribution: an adjective may follow its noun in only one language."""
_WORD_CLASS_COUNT = _LEXICALIZED_WORD_COUNT + 2  # Class 0 is the EOS step, and the last class has all other words.
_JUMP_PRIOR_WEIGHT = 20.0
_MIN_POSTERIOR_SUM = 0.05
_MIN_LINK_WEIGHT = 0.002
_MODEL_1_BATCH_SIZE = 250


class Stage(NamedTuple):
    """The hyperparameters of an EM iteration."""

    trains_jumps: bool
    agreement_exponent: float
    """The exponent applied to the product of the two directional posteriors."""
    discount: float
    """A count c becomes c² / (c + discount), since small counts arise by chance. The remainder goes to unseen pairs."""


MODEL_1 = Stage(trains_jumps=False, agreement_exponent=0.5, discount=0.1)
HMM = Stage(trains_jumps=True, agreement_exponent=0.85, discount=1.0)


class Counts(NamedTuple):
    """The expected counts of an EM iteration."""

    links: PairCounts
    nulls: PairCounts
    """Null links, keyed by side and word id."""
    jumps: NDArray[np.float64]
    """Indexed by side, word class and jump bucket."""


def sum_counts(parts: Iterable[Counts]) -> Counts:
    """Return the sum of ``parts``, which are consumed one at a time."""
    nulls, jumps = merge_pair_counts([]), np.zeros((2, _WORD_CLASS_COUNT, JUMP_BUCKET_COUNT))

    def iter_link_counts() -> Iterator[PairCounts]:
        nonlocal nulls, jumps
        for part in parts:
            nulls, jumps = add_pair_counts(nulls, part.nulls), jumps + part.jumps
            yield part.links

    return Counts(merge_pair_counts(iter_link_counts()), nulls, jumps)


def count_shard(parameters: Parameters, stage: Stage, shard: Shard) -> Counts:
    """Return the expected counts of ``shard`` under ``parameters``: the E-step of ``stage``."""
    if stage.trains_jumps:
        return _count_batch(parameters, stage, shard)
    # In Model 1 almost every word pair is initially a candidate, so small batches bound the memory use.
    source, target = shard
    batches = (
        (source.slice_sentences(start, _MODEL_1_BATCH_SIZE), target.slice_sentences(start, _MODEL_1_BATCH_SIZE))
        for start in range(0, len(source.offsets) - 1, _MODEL_1_BATCH_SIZE)
    )
    return sum_counts(_count_batch(parameters, stage, batch) for batch in batches)


def _count_batch(parameters: Parameters, stage: Stage, shard: Shard) -> Counts:
    candidates, *jumps = compute_expectations(parameters, *shard, _MIN_POSTERIOR_SUM, count_jumps=stage.trains_jumps)
    weights = (candidates.forward * candidates.backward) ** np.float32(stage.agreement_exponent)
    rows = np.flatnonzero(weights > _MIN_LINK_WEIGHT)
    source, target = (
        text.word_ids[indices[rows]] for text, indices in zip(shard, candidates.get_token_indices(shard), strict=True)
    )
    links = PairCounts.from_links(source, target, weights[rows])
    if not stage.trains_jumps:
        return sum_counts([])._replace(links=links)
    null_counts = [
        np.bincount(text.word_ids) - np.bincount(linked_ids, weights[rows], text.word_ids.max() + 1)
        for text, linked_ids in zip(shard, (source, target), strict=True)
    ]
    return Counts(links, PairCounts.from_rows(null_counts), np.array(jumps, np.float64))


def estimate_parameters(
    counts: Counts, prior: PairCounts, stage: Stage, frequencies: list[NDArray[np.float64]]
) -> Parameters:
    """Run the M-step, with Kneser-Ney-style smoothing.

    Args:
        counts: The expected counts of the previous iteration, or empty counts before the first.
        prior: Link pseudocounts to add to ``counts``.
        stage: The hyperparameters of the next iteration.
        frequencies: The source and the target frequencies, indexed by word id.

    Returns:
        The parameters for the next E-step.
    """
    links = add_pair_counts(counts.links, prior)
    word_ids, observed = (links.source, links.target), links.counts / COUNT_SCALE
    discounted = observed * observed / (observed + stage.discount)
    discounted[discounted < stage.discount / 100] = 0
    sides = []
    for side, frequency in enumerate(frequencies):
        size = len(frequency)
        total = np.bincount(word_ids[side], observed, size) + _UNSEEN_PSEUDOCOUNT
        backoff_mass = np.bincount(word_ids[side], observed - discounted, size) + _UNSEEN_PSEUDOCOUNT
        continuation = backoff_mass**_CONTINUATION_EXPONENT if len(counts.links.keys) else frequency
        null = (counts.nulls.get_row(side, size) if counts.jumps.any() else frequency) + 0.1
        sides.append(
            SideParameters(
                scale=(1 / total).astype(np.float32),
                backoff=(backoff_mass / total).astype(np.float32),
                continuation=(continuation / continuation.sum()).astype(np.float32),
                null_emission=(_NULL_PROBABILITY * null / null.sum()).astype(np.float32),
                word_classes=np.minimum(np.arange(1, size + 1, dtype=np.int32), _WORD_CLASS_COUNT - 1),
                jumps=build_jumps(_estimate_jumps(counts.jumps[side], stage)),
            )
        )
    rows = np.flatnonzero(discounted)
    values = discounted[rows].astype(np.float32)
    return Parameters(PairTable.from_entries(word_ids[0][rows], word_ids[1][rows], values, len(frequencies[0])), *sides)


def _estimate_jumps(counts: NDArray[np.float64], stage: Stage) -> NDArray[np.float64]:
    pooled = counts.sum(axis=0) + build_monotone_prior(far_probability=0.2 if stage.trains_jumps else 1.0)
    smoothed: NDArray[np.float64] = counts + _JUMP_PRIOR_WEIGHT * pooled / pooled.sum()
    smoothed /= smoothed.sum(axis=1, keepdims=True)
    return smoothed
