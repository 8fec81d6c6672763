"""The compiled kernels, compared with naive reference implementations."""

from collections import Counter

import numpy as np
import pytest

from rolecast.alignment.bitext import ShardSide
from rolecast.alignment.hmm import JUMP_BUCKET_COUNT, MAX_BACKWARD_JUMP, build_jumps
from rolecast.alignment.statistical.posteriors import Parameters, SideParameters, compute_expectations
from rolecast.alignment.statistical.table import COUNT_SCALE, PairCounts, PairTable, look_up_values, merge_pair_counts

VOCABULARY_SIZE, CLASS_COUNT = 60, 3


def run_reference_hmm(emission, null_emission, jumps):
    """Return the link posteriors and per-step jump counts of an HMM with a linked and a null state per position."""
    word_count, state_count = emission.shape
    size = state_count + 2
    emission = np.vstack([np.pad(emission, ((0, 0), (1, 1))), np.eye(size)[-1]])
    null_emission = [*null_emission, 0]

    def build_transitions(step):
        """Return transition times emission probabilities, indexed by jump bucket, previous position and position."""
        transitions = np.zeros((JUMP_BUCKET_COUNT, size, size))
        transitions[-1] = jumps[step][-1] / state_count
        for bucket in range(JUMP_BUCKET_COUNT - 1):
            transitions[bucket] = jumps[step][bucket] * np.eye(size, k=bucket - MAX_BACKWARD_JUMP)
        return transitions * emission[step]

    step_matrices = [
        np.tile(np.hstack([build_transitions(step).sum(axis=0), null_emission[step] * np.eye(size)]), (2, 1))
        for step in range(word_count + 1)
    ]
    alphas, betas = [np.eye(2 * size)[0]], [np.ones(2 * size)]
    for forward_matrix, backward_matrix in zip(step_matrices, reversed(step_matrices), strict=True):
        alphas.append(alphas[-1] @ forward_matrix)
        betas.insert(0, backward_matrix @ betas[0])
    likelihood = alphas[-1].sum()
    joint = np.array([(alphas[step + 1] * betas[step + 1])[1 : state_count + 1] for step in range(word_count)])
    jump_counts = [
        (alphas[step][:size] + alphas[step][size:]) @ build_transitions(step) @ betas[step + 1][:size] / likelihood
        for step in range(word_count + 1)
    ]
    return joint / likelihood, jump_counts


def sample_side_parameters(rng):
    jumps = rng.dirichlet(np.ones(JUMP_BUCKET_COUNT), CLASS_COUNT)
    columns = [rng.uniform(0.001, 0.1, VOCABULARY_SIZE).astype(np.float32) for _ in range(4)]
    word_classes = rng.integers(CLASS_COUNT, size=VOCABULARY_SIZE, dtype=np.int32)
    return SideParameters(*columns, word_classes, build_jumps(jumps)), jumps


@pytest.mark.parametrize("lengths", [(1, 1), (1, 9), (14, 15), (15, 3), (31, 30), (47, 20), (2, 70)])
def test_expectations_match_reference_hmm(lengths):
    rng = np.random.default_rng(lengths)
    shape = VOCABULARY_SIZE, VOCABULARY_SIZE
    values = (rng.uniform(0, 9, shape) * (rng.random(shape) < 0.3)).astype(np.float32)
    rows, columns = np.array(np.nonzero(values), np.int32)
    sides, jumps = zip(sample_side_parameters(rng), sample_side_parameters(rng), strict=True)
    parameters = Parameters(PairTable.from_entries(rows, columns, values[rows, columns], VOCABULARY_SIZE), *sides)
    word_ids = [rng.integers(VOCABULARY_SIZE, size=length, dtype=np.int32) for length in lengths]
    # A longer pair comes first, to leave stale values in the work buffers.
    long_sentence = np.arange(80, dtype=np.int32) % VOCABULARY_SIZE
    shard = [ShardSide(np.concatenate([long_sentence, ids]), np.array([0, 80, 80 + len(ids)])) for ids in word_ids]
    both_pairs = compute_expectations(parameters, *shard, 1e-12, count_jumps=True)
    first_pair = compute_expectations(
        parameters, *(ShardSide(text.word_ids, text.offsets[:2]) for text in shard), 0.5, count_jumps=True
    )

    forward, backward = both_pairs.candidates.to_matrices(1, lengths)
    for side, table, posteriors in ((0, values, backward), (1, values.T, forward.T)):
        observed_side, state_side = sides[side], sides[1 - side]
        observed_ids, state_ids = word_ids[side], word_ids[1 - side]
        emission = table[np.ix_(observed_ids, state_ids)] * state_side.scale[state_ids]
        emission += np.outer(observed_side.continuation[observed_ids], state_side.backoff[state_ids])
        word_classes = [*observed_side.word_classes[observed_ids], 0]
        expected_posteriors, step_counts = run_reference_hmm(
            emission.astype(float), observed_side.null_emission[observed_ids], jumps[side][word_classes]
        )
        assert posteriors == pytest.approx(expected_posteriors, abs=1e-5)
        expected_counts = np.zeros((CLASS_COUNT, JUMP_BUCKET_COUNT))
        np.add.at(expected_counts, word_classes, step_counts)
        assert both_pairs[1 + side] - first_pair[1 + side] == pytest.approx(expected_counts, abs=1e-3)


def test_table_lookup_handles_hash_collisions():
    rng = np.random.default_rng(0)
    target_ids = np.unique(np.concatenate([np.arange(0, 4096, 64), rng.integers(5000, size=40)])).astype(np.int32)
    values = rng.random(len(target_ids)).astype(np.float32)
    table = PairTable.from_entries(np.ones_like(target_ids), target_ids, values, 3)
    actual, expected = np.ones(5000, np.float32), np.zeros(5000, np.float32)
    look_up_values(table, 2, np.arange(5000, dtype=np.int32), actual, 0)
    assert not actual.any()
    look_up_values(table, 1, np.arange(5000, dtype=np.int32), actual, 0)
    expected[target_ids] = values
    assert actual.tolist() == expected.tolist()


def test_merged_counts_equal_their_sum_in_any_order():
    rng = np.random.default_rng(0)
    link_batches = [rng.integers(12, size=(2, size), dtype=np.int32) for size in (300, 0, 7, 90, 1)]
    parts = [PairCounts.from_links(*links, np.ones(links.shape[1], np.float32)) for links in link_batches]
    expected = sorted(Counter(map(tuple, np.hstack(link_batches).T.tolist())).items())
    for merged in (merge_pair_counts(parts), merge_pair_counts(parts[::-1])):
        word_pairs = zip(merged.source, merged.target, strict=True)
        assert list(zip(word_pairs, merged.counts / COUNT_SCALE, strict=True)) == expected
