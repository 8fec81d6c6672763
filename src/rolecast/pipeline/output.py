"""The step that writes the corpus, the lexicon and the report from the final pairs."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec import Raw, Struct, json

from rolecast.execution.shards import read_shard, reduce_gc_frequency
from rolecast.execution.steps import StepRunner
from rolecast.formats import write_corpus
from rolecast.formats.losses import select_unexpected_losses
from rolecast.inventory import Inventory
from rolecast.model import Record, Sentence
from rolecast.pipeline.records import EncodedPair
from rolecast.report.findings import ShardSummary, merge_summaries
from rolecast.report.lexicon_csv import write_lexicon
from rolecast.report.review_section import build_review_section
from rolecast.report.summary import format_summary, write_report
from rolecast.runs.directory import RunDirectory
from rolecast.utils.files import stage_output
from rolecast.utils.progress import log

_MIN_SHARDS_FOR_PARALLEL_EXPORT = 3


class _PairTarget(Record, frozen=True):
    target: Sentence


class _EncodedWords(Struct):
    words: Raw = Raw()
    """Empty for a sentence with no tokens, since defaults are not stored."""


def write_outputs(
    runner: StepRunner, run: RunDirectory, summary_shards: Sequence[Path], inventory: Inventory | None
) -> str:
    """Write ``run``'s corpus files, lexicon and report, and return the summary for the terminal.

    ``summary_shards`` come from refinement, ``inventory`` describes the senses, and ``runner`` supplies a worker.
    """
    with runner.measure_time("write"):
        executor = runner.pool.executor if len(run.shard_paths) >= _MIN_SHARDS_FOR_PARALLEL_EXPORT else None
        export = executor.submit(_export_corpus, run) if executor else None
        _write_jsonl_corpus(run)
        statistics, findings = merge_summaries(read_shard(shard, ShardSummary)[0] for shard in summary_shards)
        write_report(
            run.report_path,
            statistics,
            title=f"{run.manifest.source.language} → {run.manifest.target.language}",
            captions=run.manifest.config.format_captions(),
            sections=[build_review_section(run)],
            inventory=inventory,
            findings=findings,
        )
        if findings.lexicon:
            write_lexicon(run.lexicon_path, findings.lexicon, inventory)
        else:
            run.lexicon_path.unlink(missing_ok=True)
        losses = export.result() if export else _export_corpus(run)
    if losses := select_unexpected_losses(losses):
        details = "; ".join(f"{description} ({count:,})" for description, count in losses.most_common())
        log.info("Only %s can represent: %s.", run.corpus_path.name, details)
    return format_summary(statistics)


def _write_jsonl_corpus(run: RunDirectory) -> None:
    """Shards and ``jsonl`` encode a sentence identically, so each line is copied without decoding it."""
    decode_words = json.Decoder(_EncodedWords).decode
    with stage_output(run.corpus_path) as path:
        write_corpus((), path, "jsonl", info=run.manifest.target)  # The header line.
        with path.open("ab") as stream:
            for shard in run.shard_paths:
                targets = (pair.target for pair in read_shard(shard, EncodedPair))
                stream.writelines(bytes(target) + b"\n" for target in targets if len(decode_words(target).words))


def _export_corpus(run: RunDirectory) -> Counter[str]:
    """Write the corpus in the source's format, and return counts of what that format cannot represent."""
    if run.export_path == run.corpus_path:
        return Counter()
    info = run.manifest.target
    targets = (pair.target for shard in run.shard_paths for pair in read_shard(shard, _PairTarget))
    with reduce_gc_frequency():
        return write_corpus((target for target in targets if target.words), run.export_path, info.format, info=info)
