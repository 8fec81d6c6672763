"""Fit the weights in alignment/link_scoring.py on XL-WA and the NAACL trial set, and cross-validate by language."""

import re
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from common import print_table
from link_sets import XL_WA, LinkSet, prepare_naacl_trial, prepare_remaining_hansards, prepare_xl_wa, read_lines
from sklearn.linear_model import LogisticRegression

from rolecast.alignment.aligner import compute_statistical_weight
from rolecast.alignment.bitext import PAIRS_PER_SHARD, Bitext
from rolecast.alignment.encoder_scores import EncodedShards
from rolecast.alignment.link_scoring import (
    FEATURE_WEIGHTS,
    MIN_MEAN_POSTERIOR,
    MixtureWeights,
    compute_link_features,
    interpolate_posteriors,
)
from rolecast.alignment.statistical.model import StatisticalModel
from rolecast.corpus.parallel_text import ParallelText
from rolecast.encoders import DEFAULT_ENCODER
from rolecast.utils.workers import Pool, open_thread_pool, split_into_batches


class Examples(NamedTuple):
    """The candidate links of one gold set: a row of features for each, and whether it is a sure or a possible link."""

    features: np.ndarray
    sure: np.ndarray
    possible: np.ndarray
    gold_sure_count: int
    """Includes the sure links that are not candidates."""

    def compute_aer(self, weights: np.ndarray) -> float:
        """Return the alignment error rate of the candidates that ``weights`` score above 0."""
        predicted = self.features @ weights > 0
        match_count = self.sure[predicted].sum() + self.possible[predicted].sum()
        return 100 * (1 - match_count / (predicted.sum() + self.gold_sure_count))


def build_examples(gold: LinkSet, extra_bitext: list[Path], pool: Pool) -> Examples:
    """Return the candidate links of ``gold``. The statistical model is also trained on ``extra_bitext``."""
    texts = [ParallelText(*files, tokenized=True) for files in ((gold.source, gold.target), extra_bitext) if files]
    with TemporaryDirectory() as temporary_directory:
        bitext = Bitext.from_word_pairs(
            (shard for text in texts for shard in split_into_batches(text.iter_word_pairs(), PAIRS_PER_SHARD)),
            Path(temporary_directory),
        )
        encoded = EncodedShards(bitext, DEFAULT_ENCODER, pool, Path(temporary_directory))
        encoded.encode_shards([0])
        [shard] = bitext.read_shards([0])
        statistical = (
            StatisticalModel.train_on_bitext(bitext, pool, encoded.iter_seed_links([0], 1.0))
            .create_scorer(bitext)
            .find_candidates(shard)
        )
        evidence = list(encoded.read_scores(0, shard))
    rows, link_types, gold_sure_count = [], [], 0
    for pair_index, (encoder_scores, pair, line) in enumerate(
        zip(evidence, bitext.decode_shard(shard), read_lines(gold.gold), strict=True)
    ):
        links = {
            (int(source) - gold.base, int(target) - gold.base): link_type
            for source, link_type, target in re.findall(r"(\d+)([-p])(\d+)", line)
        }
        posteriors = interpolate_posteriors(
            encoder_scores,
            statistical.to_matrices(pair_index, encoder_scores.shape[1:]),
            MixtureWeights(compute_statistical_weight(bitext.pair_count)),
        )
        feature_values = compute_link_features(*posteriors, encoder_scores[2].astype(np.float32), *pair)
        for source_index, target_index in np.argwhere(feature_values[0] > MIN_MEAN_POSTERIOR).tolist():
            rows.append(feature_values[:, source_index, target_index])
            link_types.append(links.get((source_index, target_index), ""))
        gold_sure_count += list(links.values()).count("-")
    return Examples(np.array(rows), np.array(link_types) == "-", np.array(link_types) != "", gold_sure_count)


def fit_weights(sets: list[Examples]) -> np.ndarray:
    """Return the feature weights fitted on ``sets``. Links that are possible but not sure are excluded."""
    rows = np.concatenate([link_set.features[link_set.sure == link_set.possible] for link_set in sets])
    labels = np.concatenate([link_set.sure[link_set.sure == link_set.possible] for link_set in sets])
    return LogisticRegression(C=10, fit_intercept=False, solver="newton-cholesky").fit(rows, labels).coef_[0].round(1)


def main(work_directory: Path, pool: Pool) -> None:
    sets = {language: build_examples(prepare_xl_wa(work_directory, language), [], pool) for language in XL_WA}
    sets["trial"] = build_examples(
        prepare_naacl_trial(work_directory), prepare_remaining_hansards(work_directory), pool
    )
    print_table(
        ["Feature", "Weight"],
        list(map(list, zip(FEATURE_WEIGHTS, fit_weights(list(sets.values())).tolist(), strict=True))),
    )
    held_out_aers = [
        sets[language].compute_aer(fit_weights([link_set for name, link_set in sets.items() if name != language]))
        for language in XL_WA
    ]
    print_table([*XL_WA, "mean"], [[*held_out_aers, mean(held_out_aers)]])


if __name__ == "__main__":
    with TemporaryDirectory() as temporary_directory, open_thread_pool(None) as threads:
        main(Path(temporary_directory), threads)
