"""What a transfer must check, and keep, of the run that its directory already holds."""

from collections import Counter
from dataclasses import replace
from math import log1p
from pathlib import Path

from rolecast.annotations.reviewed_run import open_decision_store
from rolecast.corpus.documents import ParallelDocuments
from rolecast.corpus.parallel_text import ParallelText
from rolecast.errors import InputError
from rolecast.pipeline.config import TransferOptions
from rolecast.runs.directory import MANIFEST_FILE, RunDirectory
from rolecast.runs.inputs import shares_input
from rolecast.runs.integrity import verify_file, verify_shards
from rolecast.utils.files import reject_read_only
from rolecast.utils.progress import log


def prepare_rerun(options: TransferOptions, directory: Path, *, overwrite: bool) -> TransferOptions:
    """Check that a transfer into ``directory`` destroys nothing, before it changes anything.

    Args:
        options: The user's options.
        directory: The locked run directory, which may be empty.
        overwrite: Whether a finished run of other inputs or languages may be replaced.

    Returns:
        ``options``, with the file order that the run's pairs depend on.
    """
    if not RunDirectory.is_run(directory):
        return options
    run = RunDirectory.open(directory, require_finished=False)
    if run.manifest.finished and not overwrite:
        _reject_other_transfer(run, options)
    verify_shards(run)
    if run.manifest.finished:
        for path in sorted({run.corpus_path, run.export_path}):
            verify_file(run, path)
    store = open_decision_store(run)
    has_decisions = bool(store.read_latest_revisions())
    store.read_enabled_rules()
    if overwrite or not _requires_name_order(run, options, has_decisions):
        return options
    log.warning(
        "This run reads its directories in name order (10.txt before 2.txt), as when it was created, so that its pairs "
        "and decisions stay as they are. To read them in natural order, pass --overwrite or another directory as -o."
    )
    return replace(options, text=replace(options.text, file_order="name"))


def reject_read_only_run(run: RunDirectory) -> None:
    """Raise ``InputError`` if a file of ``run`` that a rerun replaces is read-only."""
    paths = run.path / MANIFEST_FILE, run.corpus_path, run.export_path, run.report_path, run.lexicon_path
    for path in (*paths, *run.models_path.glob("*")):
        reject_read_only(path)


def _reject_other_transfer(run: RunDirectory, options: TransferOptions) -> None:
    languages = run.manifest.source.language, run.manifest.target.language
    if languages != (options.source.code, options.target.code):
        cause = "this is a finished run from {} to {}".format(*languages)
    elif not shares_input(run, filter(None, (options.text.source, options.text.target))):
        names = [input_file.path for input_file in run.manifest.inputs if input_file.role in ("source", "target")]
        cause = f"this is a finished run of other inputs ({', '.join(names)})"
    else:
        return
    remedy = "Pass another directory as -o, or pass --overwrite to replace its corpus and its models."
    raise InputError(run.path, None, cause, remedy)


def _requires_name_order(run: RunDirectory, options: TransferOptions, has_decisions: bool) -> bool:
    """Return whether ``run`` was read in name order, and natural order would break pairs that must be kept."""
    natural = options.text
    has_directory = any(path and Path(path).is_dir() for path in (natural.source, natural.target))
    if run.manifest.file_order != "name" or not has_directory or isinstance(natural, ParallelDocuments):
        return False
    by_name = replace(natural, file_order="name")
    if natural.target is None:  # Its machine translation is in name order.
        return natural.read_source_corpus().files != by_name.read_source_corpus().files
    if natural.files == by_name.files:
        return False
    if options.links is not None:
        return True
    (natural_pairs, natural_mismatch), (name_pairs, name_mismatch) = map(_summarize_pairs, (natural, by_name))
    # A decision follows its pair to any index. A translation of an export in name order fits only that order.
    return natural_pairs != name_pairs and (has_decisions or name_mismatch <= natural_mismatch)


def _summarize_pairs(text: ParallelText) -> tuple[Counter[int], float]:
    """Return the multiset of the pairs' hashes, and the sum of the squared differences of their log lengths."""
    hashes, mismatch = Counter[int](), 0.0
    for source, target in text.iter_sentence_pairs():
        hashes[hash((source.text, target.text))] += 1
        mismatch += (log1p(len(source.text)) - log1p(len(target.text))) ** 2
    return hashes, round(mismatch, 6)
