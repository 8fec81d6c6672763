"""The steps that train the global model of van der Plas et al. (2014), from an alignment of lemmas and senses."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from rolecast.alignment.settings import AlignerSettings
from rolecast.execution.file_hash import hash_path
from rolecast.execution.shards import read_shard
from rolecast.execution.steps import Step, StepRunner, get_shard_names
from rolecast.global_model.keys import get_linked_relations
from rolecast.global_model.model import GlobalModel, GlobalModelInfo
from rolecast.global_model.role_model import RoleModel, build_relation_mapping, count_roles
from rolecast.global_model.sense_model import (
    SenseModel,
    SenseOccurrence,
    build_alignment_units,
    extract_sense_occurrences,
)
from rolecast.labellers.loading import BUNDLED_LABELLERS
from rolecast.model import Record, Sentence
from rolecast.pipeline.alignment import ALIGN, GIVEN_LINKS, align_shards
from rolecast.pipeline.records import AlignedCorpus, PairLinks, Tokens
from rolecast.refinement.lemma_statistics import LemmaStatisticsTable
from rolecast.runs.config import TrainingConfig
from rolecast.utils.counts import CountKey, CountRow, merge_counts, to_count_rows
from rolecast.utils.model_files import load_cached, read_header
from rolecast.utils.sampling import sample_evenly

_MAX_SHARDS = 150
"""A little more than the paper's corpus. It bounds the size of the context table."""
_MIN_SHARDS_TO_REALIGN = 5

_SOURCE_UNITS = Step("source_units", "Replacing the source's predicates with senses", __name__)
_TARGET_UNITS = Step("target_units", "Replacing the translation's words with lemmas", __name__)
_REALIGN = ALIGN._replace(name="realign", description="Aligning lemmas and senses")
_COUNT = Step("contexts", "Counting sense contexts", __name__)
_TRAIN = Step("global", "Training the global model", __name__)


class _ShardContexts(Record, frozen=True):
    occurrences: list[SenseOccurrence]
    counts: list[CountRow]


class _ShardCounts(Record, frozen=True):
    """A ``_ShardContexts`` without its occurrences, which are slow to decode."""

    counts: list[CountRow]


def train_global_model(
    runner: StepRunner, corpus: AlignedCorpus, statistics_path: Path, config: TrainingConfig
) -> Path:
    """Return the path of a global model trained on ``corpus`` with ``config`` and the given lemma statistics."""
    sources = sample_evenly(corpus.sources, _MAX_SHARDS)
    targets = sample_evenly(corpus.reanalyzed_targets or corpus.targets, _MAX_SHARDS)
    links = _align_units(runner, corpus, sources, targets)
    # Equation 5's counts come from gold data, if the source's own labels are predicted and such counts are bundled.
    gold_path = BUNDLED_LABELLERS[config.gold_role_counts].with_suffix(".roles.gz") if config.gold_role_counts else None
    counts_roles = gold_path is None
    function = partial(_count_contexts, counts_roles)
    context_shards = runner.map_shards(_COUNT, function, sources, targets, links, settings=counts_roles)

    def read_occurrences() -> Iterator[list[SenseOccurrence]]:
        return (read_shard(shard, _ShardContexts)[0].occurrences for shard in context_shards)

    def write_global_model(path: Path) -> None:
        tables = merge_counts(read_shard(shard, _ShardCounts)[0].counts for shard in context_shards)
        statistics, info = load_cached(LemmaStatisticsTable.from_file, statistics_path), corpus.info
        triples = Counter(dict(read_header(gold_path, RoleModel).triples)) if gold_path else tables["roles"]
        role_model = RoleModel.from_counts(triples, build_relation_mapping(tables["relations"]))
        header = GlobalModelInfo(
            info.language or "", info.inventory, info.inventory_version, config.pipeline, statistics.has_spans
        )
        GlobalModel(header, SenseModel.from_occurrences(read_occurrences, statistics), role_model).to_file(path)

    settings = hash_path(statistics_path), corpus.info, config.pipeline, gold_path and hash_path(gold_path)
    return runner.build_file(_TRAIN, write_global_model, get_shard_names(context_shards), settings)


def _align_units(runner: StepRunner, corpus: AlignedCorpus, sources: list[Path], targets: list[Path]) -> list[Path]:
    """The user's links are reused, and so are an encoder's if there is too little text for the statistical aligner."""
    if corpus.aligner == GIVEN_LINKS or (corpus.aligner != "statistical" and len(sources) < _MIN_SHARDS_TO_REALIGN):
        return sample_evenly(corpus.links, _MAX_SHARDS)
    source_units = runner.map_shards(_SOURCE_UNITS, _extract_source_units, sources)
    target_units = runner.map_shards(_TARGET_UNITS, _extract_target_units, targets)
    settings = AlignerSettings("statistical", symmetrise="intersection")
    return align_shards(runner, list(zip(source_units, target_units, strict=True)), [], settings, step=_REALIGN).shards


def _extract_source_units(shard: Path) -> list[Tokens]:
    return [Tokens(build_alignment_units(sentence, sentence.propositions)) for sentence in read_shard(shard, Sentence)]


def _extract_target_units(shard: Path) -> list[Tokens]:
    return [Tokens(build_alignment_units(sentence)) for sentence in read_shard(shard, Sentence)]


def _count_contexts(
    counts_roles: bool, source_shard: Path, target_shard: Path, link_shard: Path
) -> list[_ShardContexts]:
    sources, targets = read_shard(source_shard, Sentence), read_shard(target_shard, Sentence)
    sense_occurrences, relations = [], Counter[CountKey]()
    for source, target, alignment in zip(sources, targets, read_shard(link_shard, PairLinks), strict=True):
        sense_occurrences += extract_sense_occurrences(source, target, alignment.links)
        relations.update(get_linked_relations(source, target, alignment.links))
    roles = count_roles(sources if counts_roles else ())
    return [_ShardContexts(sense_occurrences, to_count_rows(relations=relations, roles=roles))]
