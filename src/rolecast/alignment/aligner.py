"""Selection and execution of the word aligner for a bitext."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rolecast.alignment.bitext import Bitext, Shard
from rolecast.alignment.candidates import Candidates, combine_posteriors
from rolecast.alignment.hmm import Floats
from rolecast.alignment.nonparallel import find_nonparallel_pairs
from rolecast.alignment.parallelism import ParallelismScorer
from rolecast.alignment.settings import ENCODED_WORDS_PER_MINUTE, AlignerSettings, Symmetrization
from rolecast.alignment.shard_links import Alignment
from rolecast.alignment.statistical.model import CandidateScorer, StatisticalModel
from rolecast.utils.progress import log, show_progress, track_progress
from rolecast.utils.workers import Pool

if TYPE_CHECKING:
    from rolecast.alignment.encoder_scores import EncodedShards

_MIN_ENCODED_FRACTION = 0.25
"""If the time limit covers a smaller fraction of the words, the corpus is large enough for the statistical aligner."""


def compute_statistical_weight(pair_count: int) -> float:
    """Return the statistical aligner's weight in the hybrid, which grows with its training ``pair_count``."""
    return 0.15 + 0.35 * pair_count / (pair_count + 5000)


class Aligner:
    """A word aligner for one bitext. Construction runs the encoder and trains the statistical model, as required.

    Args:
        bitext: The shards to align, followed by any that are only training data.
        aligned_shard_count: The number of leading shards to align.
        settings: The aligner options.
        pool: The workers for encoding, training and aligning.
        work_directory: Where encoder scores are stored. Existing scores are reused.
        model: A statistical model to apply instead of training one.

    Attributes:
        name: The selected aligner: ``statistical``, ``encoder`` or ``hybrid``.
        model: The statistical model, or None for the encoder aligner.
    """

    def __init__(
        self,
        bitext: Bitext,
        aligned_shard_count: int,
        settings: AlignerSettings,
        pool: Pool,
        work_directory: Path,
        model: StatisticalModel | None = None,
    ) -> None:
        self._bitext, self._settings, self._pool = bitext, settings, pool
        self._encoded: EncodedShards | None = None
        self._encoded_indices = self._select_shards_to_encode(aligned_shard_count)
        self._encoder_reliability = 1.0
        if self._encoded_indices:
            self._run_encoder(work_directory)
        self.name = "statistical" if not self._encoded else "encoder" if settings.aligner == "encoder" else "hybrid"
        if model is None and self.name != "encoder":
            seed_links = (
                self._encoded.iter_seed_links(self._encoded_indices, self._encoder_reliability) if self._encoded else ()
            )
            model = StatisticalModel.train_on_bitext(bitext, pool, seed_links)
        self.model = None if self.name == "encoder" else model

    def _select_shards_to_encode(self, shard_count: int) -> list[int]:
        bitext, name, minutes = self._bitext, self._settings.aligner, self._settings.minutes
        word_count = sum(bitext.shard_word_counts[:shard_count])
        if name == "statistical" or not word_count:
            return []
        fraction = 1.0 if name == "encoder" else min(minutes * ENCODED_WORDS_PER_MINUTE / word_count, 1.0)
        if name == "auto":
            if fraction < _MIN_ENCODED_FRACTION:
                log.info(f"Aligner: statistical, since {word_count:,} words cannot be encoded in {minutes:g} minutes.")
                return []
            amount = "all" if fraction == 1 else f"{fraction:.0%}"
            log.info(
                f"Aligner: hybrid, since {amount} of the {word_count:,} words can be encoded in {minutes:g} minutes."
            )
        nonempty_count = sum(map(bool, bitext.shard_word_counts[:shard_count]))
        return bitext.sample_shard_indices(max(1, int(fraction * nonempty_count)), shard_count)

    def _run_encoder(self, work_directory: Path) -> None:
        from rolecast.alignment.encoder_scores import EncodedShards

        encoded = EncodedShards(self._bitext, self._settings.encoder, self._settings.device, self._pool, work_directory)
        if self._settings.aligner != "encoder":
            self._encoder_reliability = encoded.estimate_reliability(self._encoded_indices)
        if self._encoder_reliability == 0:
            log.warning(
                "The encoder %s scores these sentences as no more similar to their translations than to unrelated "
                "sentences; using the statistical aligner. The encoder may not support one of the languages, or the "
                "lines may not be parallel.",
                self._settings.encoder,
            )
            return
        encoded.encode_shards(self._encoded_indices)
        self._encoded = encoded

    def align_shards(self, shard_indices: Sequence[int], *, score_parallelism: bool = True) -> Iterator[Alignment]:
        """Yield the alignment of each shard in ``shard_indices``, in order.

        With ``score_parallelism``, each alignment also has a parallelism score per sentence pair.
        """
        bitext = self._bitext
        scorer = self.model.create_scorer(bitext) if self.model else None
        align_shard = partial(
            _align_shard, scorer, self._settings.symmetrise, ParallelismScorer(bitext) if score_parallelism else None
        )
        shards = bitext.read_shards(shard_indices)
        with show_progress("Aligning", len(shard_indices)) as advance:
            if self._encoded is None:
                yield from track_progress(self._pool.map(align_shard, shards), advance)
                return
            from rolecast.alignment.link_scoring import MixtureWeights

            mixture = MixtureWeights(
                compute_statistical_weight(self.model.pair_count) if self.model else 0.0, self._encoder_reliability
            )
            for shard_index, shard in track_progress(zip(shard_indices, shards, strict=True), advance):
                rescore = partial(self._encoded.rescore_candidates, shard_index, shard, mixture=mixture)
                is_encoded = shard_index in self._encoded_indices
                yield align_shard(shard, rescore, self._encoder_reliability) if is_encoded else align_shard(shard)


def _align_shard(
    scorer: CandidateScorer | None,
    method: Symmetrization,
    parallelism_scorer: ParallelismScorer | None,
    shard: Shard,
    rescore: Callable[[Candidates], tuple[Candidates, Floats]] | None = None,
    encoder_reliability: float = 0.0,
) -> Alignment:
    candidates = scorer.find_candidates(shard) if scorer else Candidates.create_empty(len(shard[0].offsets) - 1)
    if rescore:
        candidates, probability = rescore(candidates)
    else:
        probability = combine_posteriors(candidates.forward, candidates.backward)
    alignment = Alignment.from_candidates(candidates, probability, method)
    if parallelism_scorer is None:
        return alignment
    confidence = probability * (scorer.compute_support(shard, candidates) if scorer and not rescore else probability)
    parallelism = parallelism_scorer.score_pairs(shard, candidates, confidence)
    is_nonparallel = find_nonparallel_pairs(parallelism, parallelism_scorer.measure_lengths(shard), encoder_reliability)
    return alignment._replace(parallelism=parallelism, is_nonparallel=is_nonparallel)
