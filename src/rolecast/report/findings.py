"""Everything that the report needs from the pairs, collected per shard and then merged."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from rolecast.global_model.keys import get_linked_relations
from rolecast.model import Pair
from rolecast.report.divergences import FunctionShift, count_functions, find_function_shifts
from rolecast.report.lexicon import (
    ExamplesBySense,
    LemmaEntry,
    RankedExample,
    build_lexicon,
    count_entries,
    merge_examples,
)
from rolecast.report.statistics import RunStatistics
from rolecast.utils.counts import CountKey, CountRow, group_by_prefix, merge_counts, to_count_rows


class ShardSummary(Struct, frozen=True):
    statistics: RunStatistics
    counts: list[CountRow]
    examples: list[tuple[CountKey, list[RankedExample]]]


class Findings(NamedTuple):
    """The linguistic sections of the report."""

    lexicon: list[LemmaEntry]
    relations: dict[str, dict[str, int]]
    """Link counts by source relation and then by target relation."""
    shifts: list[FunctionShift]


def summarize_shard(final_pairs: Sequence[Pair], projected_pairs: Sequence[Pair]) -> ShardSummary:
    """Return the summary of a shard's ``final_pairs``.

    Divergences are counted in ``projected_pairs``, before a model could regularize them.
    """
    relations = Counter[CountKey]()
    for pair in projected_pairs:
        relations.update(get_linked_relations(pair.source, pair.target, pair.links))
    patterns, projected, examples = count_entries(pair.target for pair in final_pairs)
    functions = count_functions(projected_pairs)
    counts = to_count_rows(patterns=patterns, projected=projected, relations=relations, functions=functions)
    return ShardSummary(RunStatistics.from_pairs(final_pairs), counts, list(examples.items()))


def merge_summaries(summaries: Iterable[ShardSummary]) -> tuple[RunStatistics, Findings]:
    """Return the corpus's statistics and findings from its shards' ``summaries``, which must be in corpus order."""
    statistics = RunStatistics()
    examples: ExamplesBySense = {}

    def consume_summaries() -> Iterator[list[CountRow]]:
        nonlocal statistics
        for summary in summaries:
            statistics += summary.statistics
            merge_examples(examples, summary.examples)
            yield summary.counts

    tables = merge_counts(consume_summaries())
    relations = {source: targets for (source,), targets in group_by_prefix(tables["relations"]).items()}
    lexicon = build_lexicon(tables["patterns"], tables["projected"], examples)
    return statistics, Findings(lexicon, relations, find_function_shifts(tables["functions"]))
