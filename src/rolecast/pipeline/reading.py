"""The step that splits the input files into shards."""

from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from rolecast.alignment.bitext import PAIRS_PER_SHARD
from rolecast.corpus.parallel_text import ParallelText
from rolecast.corpus.validation import CorpusStatistics
from rolecast.execution.steps import StepRunner
from rolecast.model import Coverage, Sentence
from rolecast.utils.progress import show_progress
from rolecast.utils.workers import split_into_batches


@dataclass
class InputSide:
    """The source or the target, as read."""

    shards: list[Path] = field(default_factory=list)
    statistics: CorpusStatistics = field(default_factory=CorpusStatistics)
    proposition_count: int = 0

    def add_shard(self, runner: StepRunner, sentences: list[Sentence]) -> None:
        """Store ``sentences`` as the next shard in ``runner``'s cache, and count them."""
        self.shards.append(runner.store_shard("read", sentences))
        for sentence in sentences:
            self.statistics.add_sentence(sentence)
            self.proposition_count += len(sentence.propositions)


@dataclass
class InputShards:
    source: InputSide = field(default_factory=InputSide)
    target: InputSide = field(default_factory=InputSide)
    pair_count: int = 0
    sentence_links: list[Path] = field(default_factory=list)
    """Only for documents, whose sides are not parallel by index."""

    @property
    def has_senses(self) -> bool:
        """Whether the source has rolesets or frames, or will have them once it is labelled."""
        return bool(self.source.statistics.sense_counts) or not self.source.statistics.is_annotated


def read_input(runner: StepRunner, text: ParallelText, *, keep_target_labels: bool = False) -> InputShards:
    """Return ``text`` as shards in ``runner``'s cache. The target's labels remain only with ``keep_target_labels``."""
    shards, is_plain_text = InputShards(), text.target_format == "text"
    with runner.measure_time("read"), show_progress("Reading") as advance:
        for pairs in split_into_batches(text.iter_sentence_pairs(), PAIRS_PER_SHARD):
            targets = [_prepare_target(target, source, is_plain_text, keep_target_labels) for source, target in pairs]
            shards.source.add_shard(runner, [source for source, _ in pairs])
            shards.target.add_shard(runner, targets)
            shards.pair_count += len(pairs)
            advance(len(pairs))
    return shards


def _prepare_target(target: Sentence, source: Sentence, is_plain_text: bool, keep_labels: bool) -> Sentence:
    """A line of plain text gets its source's id, so that the two corpora can be joined on it."""
    target = replace(target, id=source.id if is_plain_text else target.id, document=target.document or source.document)
    return target if keep_labels else replace(target, propositions=(), coverage=Coverage.NONE)
