"""The step that projects labels over each pair's links. It can count lemma statistics in the same pass."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from rolecast.alignment.bitext import get_skip_reason
from rolecast.execution.shards import read_shard
from rolecast.execution.steps import Step, StepRunner
from rolecast.model import Pair, Sentence
from rolecast.pipeline.records import AlignedCorpus, PairLinks, apply_reanalysis, get_model_inputs
from rolecast.projection import ProjectionMethod, project
from rolecast.refinement.lemma_statistics import count_lemma_occurrences
from rolecast.utils.counts import CountRow

_PROJECT = Step("project", "Projecting labels", __name__)


class ProjectedShards(NamedTuple):
    pairs: list[Path]
    lemma_counts: list[Path]
    """The shards are empty unless ``count_lemmas`` was set."""


def project_shards(
    runner: StepRunner, corpus: AlignedCorpus, method: ProjectionMethod, *, count_lemmas: bool
) -> ProjectedShards:
    """Return ``corpus``'s pairs with labels projected by ``method``, and with ``count_lemmas`` their lemma counts."""
    settings = method, corpus.info.inventory, count_lemmas
    reanalyzed_targets = corpus.reanalyzed_targets if count_lemmas else None
    inputs = get_model_inputs(corpus.sources, corpus.targets, corpus.links, reanalyzed_targets)
    function = partial(_project_shard, *settings)
    return ProjectedShards(
        *runner.map_shards_to_many(_PROJECT, function, *inputs, settings=settings, directories=[None, None])
    )


def _project_shard(
    method: ProjectionMethod,
    inventory: str | None,
    count_lemmas: bool,
    source_shard: Path,
    target_shard: Path,
    link_shard: Path,
    reanalyzed_shard: Path | None = None,
) -> tuple[list[Pair], list[CountRow]]:
    sources, targets = read_shard(source_shard, Sentence), read_shard(target_shard, Sentence)
    pairs = []
    for source, target, alignment in zip(sources, targets, read_shard(link_shard, PairLinks), strict=True):
        skipped = get_skip_reason(source.words, target.words)
        parallelism = None if skipped else alignment.parallelism
        pair = Pair(
            source, target, alignment.links, (), skipped or alignment.skipped, parallelism, alignment.sentence_link
        )
        pairs.append(project(pair, method, inventory))
    return pairs, count_lemma_occurrences(apply_reanalysis(pairs, reanalyzed_shard)) if count_lemmas else []
