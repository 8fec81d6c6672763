"""The steps that sample projected sentences and train the target's labeller on them."""

import sys
from collections.abc import Iterator, Sequence
from functools import partial
from math import ceil
from pathlib import Path

from msgspec.structs import replace

from rolecast.execution.file_hash import hash_path
from rolecast.execution.shards import read_shard
from rolecast.execution.steps import Step, StepRunner, get_shard_names
from rolecast.inventory import Inventory
from rolecast.labellers import NeuralSettings, TrainingCorpus, train_labeller
from rolecast.model import Pair, Sentence
from rolecast.pipeline.records import AlignedCorpus, apply_reanalysis, get_model_inputs
from rolecast.refinement.lemma_statistics import LemmaStatisticsTable
from rolecast.refinement.training_samples import count_trainable_predicates, sample_training_sentences
from rolecast.runs.config import LabellerOutcome, NeuralConfig, TrainingConfig
from rolecast.utils.model_files import load_cached
from rolecast.utils.model_hub import get_model_fingerprint
from rolecast.utils.progress import log
from rolecast.utils.sampling import sample_evenly

MIN_TRAINING_PREDICATES = 1000
"""With fewer, a labeller would be wrong more often than right."""
_MAX_TRAINING_SENTENCES = 40_000
_MAX_TARGET_SHARDS, _MAX_SOURCE_SHARDS = 500, 8
_MAX_THREADS = 4

_SAMPLE = Step("sample", "Sampling training sentences", __name__)
_TRAIN = Step("train", "Training a labeller", __name__)


def check_training_data(statistics_path: Path) -> LabellerOutcome | None:
    """Return why the lemma statistics in ``statistics_path`` rule out a labeller, or None if there is enough data."""
    predicate_count = count_trainable_predicates(load_cached(LemmaStatisticsTable.from_file, statistics_path))
    if predicate_count >= MIN_TRAINING_PREDICATES:
        return None
    return LabellerOutcome("too_little_data", predicate_count, MIN_TRAINING_PREDICATES)


def identify_neural_config(config: NeuralConfig | None) -> object:
    """Return ``config``'s part of a cache key, with model contents in place of paths."""
    if config is None:
        return None
    start_hash = config.start_from and hash_path(config.start_from)
    return config.encoder, get_model_fingerprint(config.encoder), config.epochs, start_hash, config.device


def build_training_sample(
    runner: StepRunner, corpus: AlignedCorpus, pair_shards: Sequence[Path], statistics_path: Path
) -> list[Path]:
    """Return shards of training sentences from ``corpus``'s projected ``pair_shards``, given its lemma statistics."""
    inputs = [
        sample_evenly(shards, _MAX_TARGET_SHARDS) for shards in get_model_inputs(pair_shards, corpus.reanalyzed_targets)
    ]
    sentences_per_shard = ceil(_MAX_TRAINING_SENTENCES / len(inputs[0]))
    function = partial(_sample_shard, statistics_path, sentences_per_shard)
    return runner.map_shards(_SAMPLE, function, *inputs, settings=(hash_path(statistics_path), sentences_per_shard))


def train_target_labeller(
    runner: StepRunner,
    corpus: AlignedCorpus,
    sample_shards: Sequence[Path],
    config: TrainingConfig,
    inventory: Inventory | None,
) -> Path:
    """Return the path of a labeller trained on ``sample_shards`` and, if ``config`` says so, ``corpus``'s sources.

    ``inventory`` supplies the role sets of senses.
    """
    source_shards = sample_evenly(corpus.sources, _MAX_SOURCE_SHARDS) if config.includes_source else []

    def write_labeller(path: Path) -> None:
        log.info("%s.", _TRAIN.description)
        corpora = [TrainingCorpus(corpus.info.language or "", list(_read_interned(sample_shards)))]
        if source_shards:
            corpora.append(TrainingCorpus(corpus.source_language, list(_read_interned(source_shards))))
        neural = None
        if config.neural:
            start_from = Path(config.neural.start_from) if config.neural.start_from else None
            checkpoint = path.with_suffix(".checkpoint")  # Removed as a stale file when the run finishes.
            neural = NeuralSettings(
                config.neural.encoder, config.neural.epochs, start_from, checkpoint, config.neural.device
            )
        threads = min(runner.pool.size, _MAX_THREADS)
        labeller = train_labeller(
            corpora, info=corpus.info, pipeline=config.pipeline, inventory=inventory, neural=neural, workers=threads
        )
        labeller.save(path)

    settings = corpus.info, corpus.source_language, config.pipeline, identify_neural_config(config.neural)
    shard_names = get_shard_names(sample_shards), get_shard_names(source_shards)
    return runner.build_file(_TRAIN, write_labeller, shard_names, settings, inventory and inventory.to_json())


def _sample_shard(
    statistics_path: Path, max_sentences: int, pair_shard: Path, reanalyzed_shard: Path | None = None
) -> list[Sentence]:
    pairs = apply_reanalysis(read_shard(pair_shard, Pair), reanalyzed_shard)
    return sample_training_sentences(pairs, load_cached(LemmaStatisticsTable.from_file, statistics_path), max_sentences)


def _read_interned(shards: Sequence[Path]) -> Iterator[Sentence]:
    """With interned strings, a sentence takes a quarter of the memory."""
    columns = ("words", "lemmas", "tags", "fine_tags", "features", "relations")
    for shard in shards:
        for sentence in read_shard(shard, Sentence):
            yield replace(sentence, **{name: tuple(map(sys.intern, getattr(sentence, name))) for name in columns})
