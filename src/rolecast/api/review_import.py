"""``rolecast.review(run, import_=...)``: records the edits in an exported corpus as review decisions."""

import os
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from rolecast.annotations.importing.importer import Importer, ImportResult
from rolecast.annotations.reviewed_run import ReviewedRun
from rolecast.annotations.role_definitions import load_review_inventory
from rolecast.api.arguments import derive_missing_parts, get_required_parts
from rolecast.errors import InputError
from rolecast.formats import Corpus, get_file_extension, read_corpus, write_corpus
from rolecast.inventory import load_inventory
from rolecast.model import CorpusInfo, Sentence
from rolecast.report.review_section import update_review_section
from rolecast.runs.directory import RunDirectory
from rolecast.utils.files import PathLike
from rolecast.utils.progress import log

_MAX_LISTED_COUNT = 10


def import_review(
    run_path: PathLike, path: PathLike, reviewer: str, inventory: PathLike | None, *, accept: bool, allow_invalid: bool
) -> ImportResult:
    """Import the corpus ``path`` into the run ``run_path``, log a summary and return it. See ``rolecast.review``."""
    run, corpus = RunDirectory.open(run_path), read_corpus(path)
    corpus.require_words()
    expected, actual = run.manifest.target.inventory, corpus.info.inventory
    if expected and actual and expected != actual:
        cause = f"its labels are {actual}'s, but the run's are {expected}'s"
        raise InputError(path, None, cause, "Pass an export of this run.")
    importer = Importer(
        run,
        corpus,
        partial(_export_and_read, corpus, run.manifest.target),
        load_inventory(os.fspath(inventory)) if inventory else load_review_inventory(run),
        accept=accept,
        allow_invalid=allow_invalid,
    )
    result = importer.import_decisions(reviewer)
    if result.changed_sentence_count:
        update_review_section(run, ReviewedRun(run).compute_summary())
    _log_result(result, reviewer)
    return result


def _export_and_read(corpus: Corpus, info: CorpusInfo, sentences: list[Sentence]) -> list[Sentence]:
    """Return ``sentences`` as ``convert`` would write them in the format and the layout of ``corpus``."""
    info = replace(info, format=corpus.format, attributes=corpus.header.attributes)
    # A writer may reorder sentences by document, and needs distinct ids.
    numbered = (replace(sentence, id=str(number), document=None) for number, sentence in enumerate(sentences, 1))
    complete = derive_missing_parts(numbered, get_required_parts(corpus.format), info.language, Counter())
    with TemporaryDirectory() as directory:
        path = Path(directory, f"export{get_file_extension(corpus.format)}")
        write_corpus(complete, path, corpus.format, info=info)
        return list(read_corpus(path, corpus.format))


def _log_result(result: ImportResult, reviewer: str) -> None:
    total = f"{result.sentence_count:,}"
    if result.changed_sentence_count:
        kinds = ("corrected", "added", "rejected", "accepted")
        counts = ", ".join(f"{result.decision_counts[kind]:,} {kind}" for kind in kinds)
        changed = f"{result.changed_sentence_count:,}"
        log.info("Recorded decisions by %s in %s of %s sentences. Labels: %s.", reviewer, changed, total, counts)
    else:
        log.info("Sentences compared: %s. There is nothing new to record for %s.", total, reviewer)
    if result.filtered_count:
        message = "Missing labels taken as omitted by --validated or --min-confidence, and not as deleted: %s. %s"
        log.warning(message, f"{result.filtered_count:,}", "--accept rejects them.")
    if result.outdated_ids:
        message = "The run's corrections stay where the file seems to predate them (sentences %s). %s"
        log.warning(message, _format_list(result.outdated_ids), "--accept replaces them with the file's labels.")
    if result.unmatched_ids:
        message = "Skipped sentences whose words are not in the run: %s. Correct a translation on the review page."
        log.warning(message, _format_list(result.unmatched_ids))
    if result.problems:
        lines = [f"sentence {sentence_id}: {problem}" for sentence_id, problem in result.problems]
        message = "Skipped predicates with invalid labels: %s. Correct them, or pass --allow-invalid.\n  %s"
        log.warning(message, f"{len(lines):,}", _format_list(lines, "\n  "))


def _format_list(entries: Sequence[str], separator: str = ", ") -> str:
    omitted_count = len(entries) - _MAX_LISTED_COUNT
    return separator.join([*entries[:_MAX_LISTED_COUNT], *[f"and {omitted_count:,} more"] * (omitted_count > 0)])
