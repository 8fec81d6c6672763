"""The step that merges the shards' lemma counts into the corpus's lemma statistics."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

from rolecast.execution.shards import read_shard
from rolecast.execution.steps import Step, StepRunner, get_shard_names
from rolecast.refinement.lemma_statistics import LemmaStatisticsTable
from rolecast.utils.counts import CountRow, merge_counts
from rolecast.utils.model_files import write_model

_MERGE = Step("lemma_statistics", "Merging lemma counts", __name__)


def build_lemma_statistics(runner: StepRunner, count_shards: Sequence[Path]) -> Path:
    """Return the path of the lemma statistics of ``count_shards``, in ``runner``'s cache."""

    def write_statistics(path: Path) -> None:
        write_model(
            path,
            LemmaStatisticsTable.from_counts(
                merge_counts(read_shard(shard, cast(type[CountRow], CountRow)) for shard in count_shards)
            ),
        )

    return runner.build_file(_MERGE, write_statistics, get_shard_names(count_shards))
