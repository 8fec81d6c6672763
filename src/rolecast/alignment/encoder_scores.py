"""Encoder scores for whole shards, stored on disk until they are combined with the statistical posteriors."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from rolecast.alignment.bitext import Bitext, Shard
from rolecast.alignment.candidates import MIN_POSTERIOR_SUM, Candidates
from rolecast.alignment.hmm import Floats
from rolecast.alignment.link_scoring import MixtureWeights, score_links
from rolecast.alignment.similarity import ENCODER_DEPTH, EncoderScores, compute_encoder_scores, compute_margin
from rolecast.alignment.statistical.model import SeedLinks
from rolecast.corpus.word_sequences import Words
from rolecast.encoders.encoder import Encoder, load_encoder
from rolecast.model.options import Device
from rolecast.utils.files import write_bytes
from rolecast.utils.progress import show_progress
from rolecast.utils.workers import Pool, split_into_batches

_PAIRS_PER_TASK = 48
_MAX_PROBE_PAIRS = 100
_UNSUPPORTED_LANGUAGE_MARGIN, _SUPPORTED_LANGUAGE_MARGIN = 0.09, 0.2


class EncodedShards:
    """The scores of the encoder ``encoder_name`` for shards of ``bitext``, with a file per shard in ``directory``."""

    def __init__(self, bitext: Bitext, encoder_name: str, device: Device, pool: Pool, directory: Path) -> None:
        self._bitext, self._pool, self._directory = bitext, pool, directory
        self._load_encoder = partial(load_encoder, encoder_name, ENCODER_DEPTH, pool.size, device)
        self._load_encoder()  # Convert it once here, not in every worker.

    def estimate_reliability(self, shard_indices: list[int]) -> float:
        """Return how well the encoder supports the language pair, from 0 to 1, on a sample of ``shard_indices``."""
        shards = self._bitext.read_shards(shard_indices[:: len(shard_indices) // 4 + 1])
        pairs = [pair for shard in shards for pair in self._bitext.decode_shard(shard) if pair[0]]
        encoder = self._load_encoder()
        margin = compute_margin(encoder, pairs[:: len(pairs) // _MAX_PROBE_PAIRS + 1])
        if margin is None:
            return 1.0
        return float(np.interp(margin, (_UNSUPPORTED_LANGUAGE_MARGIN, _SUPPORTED_LANGUAGE_MARGIN), (0, 1)))

    def encode_shards(self, shard_indices: list[int]) -> None:
        """Compute and store the scores of the shards at ``shard_indices``, skipping those already stored."""
        missing_indices = [index for index in shard_indices if not self._get_path(index).exists()]
        word_count = sum(self._bitext.shard_word_counts[index] for index in missing_indices)
        score_batch = partial(_score_batch, self._load_encoder)
        with show_progress("Encoding words", word_count) as advance:
            for shard_index, shard in zip(missing_indices, self._bitext.read_shards(missing_indices), strict=True):
                pairs = self._bitext.decode_shard(shard)
                # The encoder batches only sentences of equal length, so each task gets similar lengths.
                order = [index for index, (source, _) in enumerate(pairs) if source]
                order.sort(key=lambda index: len(pairs[index][0]))
                scores_by_pair: dict[int, EncoderScores] = {}
                for batch in self._pool.map(
                    score_batch, split_into_batches((pairs[index] for index in order), _PAIRS_PER_TASK)
                ):
                    for scores in batch:
                        scores_by_pair[order[len(scores_by_pair)]] = scores
                        advance(sum(scores.shape[1:]))
                with write_bytes(self._get_path(shard_index)) as stream:
                    np.save(stream, np.concatenate([scores_by_pair[index].ravel() for index in sorted(scores_by_pair)]))

    def read_scores(self, shard_index: int, shard: Shard) -> Iterator[EncoderScores]:
        """Yield the stored scores of each pair in ``shard`` (at ``shard_index``), including skipped pairs."""
        values, start = np.load(self._get_path(shard_index)), 0
        for source_length, target_length in zip(*(np.diff(text.offsets).tolist() for text in shard), strict=True):
            end = start + 3 * source_length * target_length
            yield values[start:end].reshape(3, source_length, target_length)
            start = end

    def iter_seed_links(self, shard_indices: list[int], reliability: float) -> Iterator[SeedLinks]:
        """Yield the encoder's links for each shard in ``shard_indices``, with weights scaled by ``reliability``."""
        for shard_index, shard in zip(shard_indices, self._bitext.read_shards(shard_indices), strict=True):
            candidates, _ = _to_candidates(
                [scores.astype(np.float32) for scores in self.read_scores(shard_index, shard)]
            )
            yield SeedLinks(*candidates.get_word_ids(shard), candidates.forward * candidates.backward * reliability)

    def rescore_candidates(
        self, shard_index: int, shard: Shard, statistical: Candidates, mixture: MixtureWeights
    ) -> tuple[Candidates, Floats]:
        """Combine a shard's stored encoder scores with the statistical aligner's posteriors.

        Args:
            shard_index: The index of ``shard`` in the bitext.
            shard: The sentence pairs.
            statistical: The statistical aligner's candidates for ``shard``.
            mixture: The weights of the two aligners.

        Returns:
            The combined candidates, and the final probability of each.
        """
        results = []
        scored_pairs = zip(self.read_scores(shard_index, shard), self._bitext.decode_shard(shard), strict=True)
        for pair_index, (scores, pair) in enumerate(scored_pairs):
            posteriors = statistical.to_matrices(pair_index, scores.shape[1:])
            results.append(
                score_links(scores, posteriors, mixture, *pair) if scores.size else scores.astype(np.float32)
            )
        return _to_candidates(results)

    def _get_path(self, shard_index: int) -> Path:
        return self._directory / f"encoded-{shard_index}.npy"


def _score_batch(load: Callable[[], Encoder], pairs: list[tuple[Words, Words]]) -> list[EncoderScores]:
    return compute_encoder_scores(load(), pairs)


def _to_candidates(pair_scores: list[Floats]) -> tuple[Candidates, Floats]:
    """Select candidates by each pair's forward and backward matrix, and return them with their values in the third."""
    cells = [np.nonzero(scores[0] + scores[1] > MIN_POSTERIOR_SUM) for scores in pair_scores]
    values = np.concatenate(
        [scores[:, rows, columns] for scores, (rows, columns) in zip(pair_scores, cells, strict=True)], axis=1
    )
    source, target = np.concatenate(cells, axis=1, dtype=np.int32)
    offsets = np.cumsum([0, *(len(rows) for rows, _ in cells)], dtype=np.int64)
    return Candidates(offsets, source, target, values[0], values[1]), values[2]
