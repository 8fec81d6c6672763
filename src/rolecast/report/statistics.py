"""Run statistics: counts that merge across shards, and whose size does not grow with the corpus."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import groupby
from operator import add, attrgetter
from typing import Self
from zlib import crc32

from msgspec import Struct, field
from msgspec.structs import replace

from rolecast.model import Argument, Coverage, DropReason, Pair, Proposition, get_label_ids

LOW_PARALLELISM_THRESHOLD = 0.35
TYPICAL_CATEGORY = "typical"
"""The category of examples sampled from all labelled pairs."""
MERGED_CATEGORY, UNMATCHED_CATEGORY = "merged", "unmatched"
"""The categories of examples from sentence alignment. The other categories are drop reasons."""
_MIN_RANGE_LENGTH, _MAX_RANGES = 5, 20
_CONFIDENCE_BINS = 10
_MAX_TYPICAL_EXAMPLES, _MAX_EXAMPLES_PER_REASON = 12, 3
_PREFERRED_TOKEN_COUNTS, _MAX_EXAMPLE_TOKENS = range(4, 21), 120
_PRUNING_INTERVAL = 500


class LabelCounts(Struct):
    """The outcomes of the source's predicates, or of its arguments."""

    source: int = 0
    dropped: dict[str, int] = field(default_factory=dict)
    """By reason."""
    added: dict[str, int] = field(default_factory=dict)
    """Target labels with no source label, by method."""
    unexpressed: int = 0
    """Arguments that have tokens in the source and none in the target."""

    @property
    def projected(self) -> int:
        return self.source - sum(self.dropped.values()) - self.unexpressed

    def __add__(self, other: "LabelCounts") -> "LabelCounts":
        dropped, added = _add_counts(self.dropped, other.dropped), _add_counts(self.added, other.added)
        return LabelCounts(self.source + other.source, dropped, added, self.unexpressed + other.unexpressed)


class PairRange(Struct, frozen=True):
    """Consecutive pairs with low parallelism, numbered from 1. A skipped pair neither counts nor ends the range."""

    first: int
    last: int
    pair_count: int


class ExamplePair(Struct, frozen=True):
    category: str
    rank: int
    """A hash of the pair's text, so that the sample does not depend on the shard boundaries."""
    position: int
    """In the corpus, from 1."""
    pair: Pair


class RunStatistics(Struct):
    """``from_pairs(first) + from_pairs(second)`` equals ``from_pairs(first + second)``."""

    pair_count: int = 0
    unannotated_count: int = 0
    """Pairs whose source sentence has no annotation to project."""
    skipped: dict[str, int] = field(default_factory=dict)
    link_shapes: dict[str, int] = field(default_factory=dict)
    """The links of sentence alignment, by their source and target sentence counts, such as ``2:1``."""
    predicates: LabelCounts = field(default_factory=LabelCounts)
    arguments: LabelCounts = field(default_factory=LabelCounts)
    roles: dict[str, int] = field(default_factory=dict)
    dropped_roles: dict[str, int] = field(default_factory=dict)
    confidence_histogram: list[int] = field(default_factory=lambda: [0] * _CONFIDENCE_BINS)
    candidate_ranges: list[PairRange] = field(default_factory=list)
    """The longest ranges, and those at either end, which an adjacent shard may extend."""
    first_parallel: int | None = None
    """The position of the first pair whose parallelism reaches the threshold."""
    last_parallel: int | None = None
    examples: list[ExamplePair] = field(default_factory=list)

    @classmethod
    def from_pairs(cls, pairs: Iterable[Pair]) -> Self:
        """Return the statistics of ``pairs``."""
        statistics = cls()
        for pair in pairs:
            statistics._add_pair(pair)
        statistics._prune_candidates()
        return statistics

    def __add__(self, other: "RunStatistics") -> "RunStatistics":
        offset = self.pair_count
        left = list(self.candidate_ranges)
        right = [
            replace(pair_range, first=pair_range.first + offset, last=pair_range.last + offset)
            for pair_range in other.candidate_ranges
        ]
        if left and right and self._is_at_end(left[-1]) and other._is_at_start(other.candidate_ranges[0]):
            head, tail = left.pop(), right.pop(0)
            left.append(PairRange(head.first, tail.last, head.pair_count + tail.pair_count))
        other_examples = [replace(example, position=example.position + offset) for example in other.examples]
        total = RunStatistics(
            pair_count=self.pair_count + other.pair_count,
            unannotated_count=self.unannotated_count + other.unannotated_count,
            skipped=_add_counts(self.skipped, other.skipped),
            link_shapes=_add_counts(self.link_shapes, other.link_shapes),
            predicates=self.predicates + other.predicates,
            arguments=self.arguments + other.arguments,
            roles=_add_counts(self.roles, other.roles),
            dropped_roles=_add_counts(self.dropped_roles, other.dropped_roles),
            confidence_histogram=list(map(add, self.confidence_histogram, other.confidence_histogram)),
            candidate_ranges=left + right,
            first_parallel=self.first_parallel or (other.first_parallel and other.first_parallel + offset),
            last_parallel=other.last_parallel + offset if other.last_parallel else self.last_parallel,
            examples=self.examples + other_examples,
        )
        total._prune_candidates()
        return total

    @property
    def misaligned_ranges(self) -> list[PairRange]:
        """The longest ranges of pairs with low parallelism, in corpus order."""
        ranges = [candidate for candidate in self.candidate_ranges if candidate.pair_count >= _MIN_RANGE_LENGTH]
        ranges.sort(key=attrgetter("pair_count"), reverse=True)
        return sorted(ranges[:_MAX_RANGES], key=attrgetter("first"))

    def _add_pair(self, pair: Pair) -> None:
        self.pair_count += 1
        if pair.skipped:
            _increment_count(self.skipped, pair.skipped.value)
        else:
            self.unannotated_count += pair.source.coverage is Coverage.NONE and not pair.source.propositions
        if (link := pair.sentence_link) and pair.target.id not in link.target_ids[1:]:
            _increment_count(self.link_shapes, f"{len(link.source_ids)}:{len(link.target_ids)}")
        self._count_source_labels(pair)
        self._count_target_labels(pair)
        self._track_parallelism(pair.parallelism)
        self._add_example_candidates(pair)
        if self.pair_count % _PRUNING_INTERVAL == 0:
            self._prune_candidates()

    def _count_source_labels(self, pair: Pair) -> None:
        for proposition in pair.source.propositions:
            self.predicates.source += bool(proposition.predicate or proposition.sense)
            self.arguments.source += len(proposition.arguments)
            for argument in proposition.arguments:
                _increment_count(self.roles, argument.role)
        unexpressed_ids = {
            argument.provenance.source
            for argument in pair.target.arguments
            if argument.provenance and not argument.expressed
        }
        if not pair.drops and not unexpressed_ids:
            return
        reasons = {drop.source: drop.reason.value for drop in pair.drops}
        for proposition, label_ids in zip(pair.source.propositions, get_label_ids(pair.source), strict=True):
            if label_ids.proposition in reasons and (proposition.predicate or proposition.sense):
                _increment_count(self.predicates.dropped, reasons[label_ids.proposition])
            for argument, label_id in zip(proposition.arguments, label_ids.arguments, strict=True):
                if label_id in reasons:
                    _increment_count(self.arguments.dropped, reasons[label_id])
                    _increment_count(self.dropped_roles, argument.role)
                elif argument.expressed and label_id in unexpressed_ids:
                    self.arguments.unexpressed += 1
                    _increment_count(self.dropped_roles, argument.role)

    def _count_target_labels(self, pair: Pair) -> None:
        for proposition in pair.target.propositions:
            if proposition.predicate or proposition.sense:
                self._count_provenance(proposition, self.predicates)
            for argument in proposition.arguments:
                self._count_provenance(argument, self.arguments)

    def _count_provenance(self, label: Argument | Proposition, counts: LabelCounts) -> None:
        if provenance := label.provenance:
            self.confidence_histogram[min(int(provenance.confidence * _CONFIDENCE_BINS), _CONFIDENCE_BINS - 1)] += 1
            if provenance.source is None:
                _increment_count(counts.added, provenance.method)

    def _track_parallelism(self, parallelism: float | None) -> None:
        position, ranges = self.pair_count, self.candidate_ranges
        if parallelism is None:
            return
        if parallelism >= LOW_PARALLELISM_THRESHOLD:
            self.first_parallel, self.last_parallel = self.first_parallel or position, position
            return
        current = ranges.pop() if ranges and self._is_at_end(ranges[-1]) else PairRange(position, position, 0)
        ranges.append(PairRange(current.first, position, current.pair_count + 1))

    def _is_at_start(self, pair_range: PairRange) -> bool:
        return self.first_parallel is None or pair_range.last < self.first_parallel

    def _is_at_end(self, pair_range: PairRange) -> bool:
        return self.last_parallel is None or pair_range.first > self.last_parallel

    def _add_example_candidates(self, pair: Pair) -> None:
        token_count = max(len(pair.source.words), len(pair.target.words))
        if token_count > _MAX_EXAMPLE_TOKENS:
            return
        categories = {drop.reason.value for drop in pair.drops} - {DropReason.PREDICATE_DROPPED}
        if pair.target.propositions:
            categories.add(TYPICAL_CATEGORY)
        if (link := pair.sentence_link) and link.is_merged:
            categories.add(MERGED_CATEGORY)
        elif link and not (link.source_ids and link.target_ids):
            categories.add(UNMATCHED_CATEGORY)
        for category in categories:
            length_penalty = token_count not in _PREFERRED_TOKEN_COUNTS
            rank = length_penalty << 32 | crc32(f"{category} {pair.source.text or pair.target.text}".encode())
            self.examples.append(ExamplePair(category, rank, self.pair_count, pair))

    def _prune_candidates(self) -> None:
        longest_ranges = set(self.misaligned_ranges)
        self.candidate_ranges = [
            candidate
            for candidate in self.candidate_ranges
            if candidate in longest_ranges or self._is_at_start(candidate) or self._is_at_end(candidate)
        ]
        ranked = sorted(self.examples, key=attrgetter("category", "rank", "position"))
        self.examples = []
        for category, examples in groupby(ranked, attrgetter("category")):
            max_count = _MAX_EXAMPLES_PER_REASON if category in tuple(DropReason) else _MAX_TYPICAL_EXAMPLES
            self.examples += [next(duplicates) for _, duplicates in groupby(examples, attrgetter("rank"))][:max_count]


def _increment_count(counts: dict[str, int], key: str) -> None:
    counts[key] = counts.get(key, 0) + 1


def _add_counts(first: Mapping[str, int], second: Mapping[str, int]) -> dict[str, int]:
    return dict(Counter(first) + Counter(second))
