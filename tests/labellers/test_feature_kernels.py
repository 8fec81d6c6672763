"""The feature labeller's kernels and example cache."""

import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from rolecast.labellers.features import kernels
from rolecast.labellers.features.candidate_sets import TrainingExamples, build_uniform_sets
from rolecast.labellers.features.network import cache_chunks

# Sums over 32 or more labels are vectorized, so their rounding depends on the generated code.
TRAINING_SCRIPT = """
import sys
import numpy as np
from rolecast.labellers.features.candidate_sets import TrainingExamples, build_uniform_sets
from rolecast.labellers.features.kernels import update_weights

rng, rows = np.random.default_rng(0), np.arange(500)
features = rng.integers(1, 100, (500, 20), np.uint32)
sets = build_uniform_sets(features, np.arange(501), 40)
examples = TrainingExamples(sets, rows, rng.integers(0, 40, 500), np.ones(500, np.float32))
weights = tuple(rng.standard_normal((row_count, 64), np.float32) / 8 for row_count in (100, 40))
update_weights(examples, features, rows, weights, (np.ones(100, np.float32), np.ones(40, np.float32)), (0.03, 0.01))
sys.stdout.buffer.write(weights[1].tobytes())
"""


def test_compiled_and_cached_kernels_train_identical_weights(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    compiled, cached = (
        subprocess.check_output([sys.executable, "-c", TRAINING_SCRIPT], env=environment) for _ in range(2)
    )
    assert list(tmp_path.rglob("*update_weights*"))
    assert len(compiled) == 40 * 64 * 4
    assert compiled == cached


def test_lookup_puts_known_features_first_in_their_order():
    table = kernels.build_hash_table(np.array([0, 5, 21, 37], np.uint32))  # The keys collide in a table of 16 slots.
    keys = np.array([[53, 37, 0, 5], [21, 21, 5, 37], [1, 2, 3, 4]], np.uint32)
    assert kernels.look_up_features(table, keys, 0.0, 0).tolist() == [[3, 1, 0, 0], [2, 2, 1, 3], [0, 0, 0, 0]]


def test_lookup_drops_the_requested_fraction_of_features():
    table = kernels.build_hash_table(np.arange(51, dtype=np.uint32))
    features = kernels.look_up_features(table, np.tile(np.arange(1, 51, dtype=np.uint32), (400, 1)), 0.3, 7)
    assert np.mean(features == 0) == pytest.approx(0.3, abs=0.02)
    assert all(np.all(np.diff(np.trim_zeros(row, "b").astype(int)) > 0) for row in features)


def test_only_chunks_beyond_the_byte_limit_are_rebuilt():
    built_indices = []

    def build_chunk(index):
        built_indices.append(index)
        sets = build_uniform_sets(np.full((1, 1000), index, np.uint32), np.arange(2), 2)
        return TrainingExamples(sets, np.zeros(1, np.int64), np.zeros(1, np.int64), np.ones(1, np.float32))

    loaders = cache_chunks([partial(build_chunk, index) for index in range(3)], max_bytes=10_000)
    assert [load().candidate_sets.keys[0, 0] for load in loaders * 2] == [0, 1, 2, 0, 1, 2]
    assert built_indices == [0, 1, 2, 2]
