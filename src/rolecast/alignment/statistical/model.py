"""The statistical alignment model: training, serialization, and inference on seen or unseen text."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from rolecast.alignment.bitext import Bitext, Shard
from rolecast.alignment.candidates import MIN_POSTERIOR_SUM, Candidates
from rolecast.alignment.statistical.counts import (
    HMM,
    MODEL_1,
    Counts,
    Stage,
    count_shard,
    estimate_parameters,
    sum_counts,
)
from rolecast.alignment.statistical.posteriors import Parameters, compute_expectations
from rolecast.alignment.statistical.table import PairCounts, merge_pair_counts
from rolecast.alignment.statistical.vocabulary import Vocabulary, find_cognates
from rolecast.errors import InputError
from rolecast.utils.model_files import ModelFormat, read_model, write_model
from rolecast.utils.progress import show_progress, track_progress
from rolecast.utils.workers import Pool

_FORMAT = ModelFormat("saved aligner", 2, "Pass a file written by `rolecast align --save-model`.")
"""Version 1 is a safetensors file."""
_COGNATE_PSEUDOCOUNT = 0.5
_FULL_SUPPORT_ASSOCIATION = 0.08
"""A word pair has full support when its link count is this fraction of the geometric mean of its frequencies."""
_WARMUP_SHARD_COUNT = 10
_MAX_TRAINING_SHARDS = 1000
"""Bounds the size of the count table."""


class SeedLinks(NamedTuple):
    """Weighted links from another aligner, as pairs of the bitext's word ids."""

    source: NDArray[np.int32]
    target: NDArray[np.int32]
    weights: NDArray[np.float32]


class _Header(msgspec.Struct):
    pair_count: int = msgspec.field(name="pairs")
    vocabularies: tuple[Vocabulary, Vocabulary]


class _UnitMapping:
    """The mapping from a bitext's word ids to a model's unit ids, with the units' frequencies and cognates."""

    def __init__(self, vocabularies: tuple[Vocabulary, Vocabulary], bitext: Bitext) -> None:
        self.unit_ids, units = zip(*map(Vocabulary.map_words, vocabularies, bitext.wordlists), strict=True)
        self.frequencies = [
            np.bincount(self.unit_ids[side], bitext.wordlists[side].frequencies, len(units[side])).astype(np.float64)
            for side in range(2)
        ]
        source, target = find_cognates(*units)
        self.cognates = PairCounts.from_links(source, target, np.full(len(source), _COGNATE_PSEUDOCOUNT, np.float32))

    def map_shard(self, shard: Shard) -> Shard:
        """Return ``shard`` with unit ids instead of word ids."""
        return shard[0].remap_ids(self.unit_ids[0]), shard[1].remap_ids(self.unit_ids[1])


class StatisticalModel(NamedTuple):
    """A trained aligner. It stores counts, from which the parameters are estimated for each bitext."""

    vocabularies: tuple[Vocabulary, Vocabulary]
    counts: Counts
    pair_count: int
    """The number of training sentence pairs."""

    @classmethod
    def train_on_bitext(cls, bitext: Bitext, pool: Pool, seed_links: Iterable[SeedLinks] = ()) -> Self:
        """Return a model trained on ``bitext`` by the workers of ``pool``, with ``seed_links`` as a prior."""
        vocabularies = Vocabulary.from_wordlist(bitext.wordlists[0]), Vocabulary.from_wordlist(bitext.wordlists[1])
        mapping = _UnitMapping(vocabularies, bitext)
        seed_counts = merge_pair_counts(
            PairCounts.from_links(mapping.unit_ids[0][source], mapping.unit_ids[1][target], weights)
            for source, target, weights in seed_links
        )
        prior = merge_pair_counts([mapping.cognates, seed_counts])
        counts, schedule = sum_counts([]), _build_schedule(bitext)
        with show_progress("Training the aligner", sum(len(shard_indices) for _, shard_indices in schedule)) as advance:
            for stage, shard_indices in schedule:
                e_step = partial(count_shard, estimate_parameters(counts, prior, stage, mapping.frequencies), stage)
                shards = map(mapping.map_shard, bitext.read_shards(shard_indices))
                counts = sum_counts(track_progress(pool.map(e_step, shards), advance))
        return cls(
            vocabularies, counts._replace(links=merge_pair_counts([counts.links, seed_counts])), bitext.pair_count
        )

    def create_scorer(self, bitext: Bitext) -> "CandidateScorer":
        """Return a scorer that applies this model to the shards of ``bitext``."""
        mapping = _UnitMapping(self.vocabularies, bitext)
        parameters = estimate_parameters(self.counts, mapping.cognates, HMM, mapping.frequencies)
        return CandidateScorer(parameters, self.counts.links, mapping)

    def to_file(self, path: Path) -> None:
        """Write the model to ``path``."""
        header = _Header(self.pair_count, self.vocabularies)
        links, nulls, jumps = self.counts
        # The array names, and the row order (keys, counts) of a PairCounts, are part of the file format.
        write_model(path, header, _FORMAT, pairs=np.array(links), nulls=np.array(nulls), jumps=jumps)

    @classmethod
    def from_file(cls, path: Path) -> Self:
        """Return the model stored at ``path``, in any format version up to the current one."""
        header, arrays = read_model(path, _Header, _FORMAT, ("pairs", "nulls", "jumps"))
        counts = Counts(PairCounts(*arrays["pairs"]), PairCounts(*arrays["nulls"]), arrays["jumps"])
        model = cls(header.vocabularies, counts, header.pair_count)
        if not model._is_consistent():  # The kernels do not check bounds.
            cause = "this saved aligner is malformed: its arrays do not match its header"
            raise InputError(path, None, cause, "Retrain it with `rolecast align --save-model`.")
        return model

    def _is_consistent(self) -> bool:
        links, _, jumps = self.counts
        source_size, target_size = (len(set(vocabulary.units)) for vocabulary in self.vocabularies)
        in_bounds = (links.keys >= 0) & (links.source < source_size) & (links.target < target_size)
        return bool(in_bounds.all()) and jumps.shape == sum_counts([]).jumps.shape


class CandidateScorer(NamedTuple):
    """A model's parameters, estimated for the vocabulary of one bitext."""

    parameters: Parameters
    link_counts: PairCounts
    mapping: _UnitMapping

    def find_candidates(self, shard: Shard) -> Candidates:
        """Return the candidate links of ``shard``."""
        source, target = self.mapping.map_shard(shard)
        return compute_expectations(self.parameters, source, target, MIN_POSTERIOR_SUM, count_jumps=False).candidates

    def compute_support(self, shard: Shard, candidates: Candidates) -> NDArray[np.float64]:
        """Return how strongly other sentence pairs support each of the ``candidates`` of ``shard``, from 0 to 1.

        Posteriors are normalized, so an HMM assigns high ones even to links between unrelated sentences.
        """
        source, target = candidates.get_word_ids(self.mapping.map_shard(shard))
        leave_one_out_counts = np.maximum(self.link_counts.get_counts(source, target) - 1, 0)
        mean_frequencies = np.sqrt(self.mapping.frequencies[0][source] * self.mapping.frequencies[1][target])
        is_cognate = self.mapping.cognates.get_counts(source, target) > 0
        return np.minimum(leave_one_out_counts / mean_frequencies / _FULL_SUPPORT_ASSOCIATION + is_cognate, 1)


def _build_schedule(bitext: Bitext) -> list[tuple[Stage, list[int]]]:
    """Return the stage and shard indices of each iteration.

    Early iterations estimate only the frequent words and the jumps, for which a sample suffices.
    """
    warmup_indices = bitext.sample_shard_indices(_WARMUP_SHARD_COUNT)
    full_indices = bitext.sample_shard_indices(_MAX_TRAINING_SHARDS)
    full_iteration_count = 3 if bitext.pair_count < 100_000 else 2
    return [(MODEL_1, warmup_indices)] * 2 + [(HMM, warmup_indices)] * 3 + [(HMM, full_indices)] * full_iteration_count
