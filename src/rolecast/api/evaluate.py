"""``rolecast.evaluate``: scores labels or word links against a gold standard."""

from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from rolecast.annotations.reviewed_run import ReviewedRun
from rolecast.errors import InputError, RolecastError
from rolecast.evaluation import Evaluation, score_labels, score_links
from rolecast.formats import INPUT_FORMATS, Corpus, read_corpus, read_links
from rolecast.model import Links
from rolecast.runs.directory import RunDirectory
from rolecast.runs.integrity import verify_corpus
from rolecast.utils.files import PathLike
from rolecast.utils.progress import log

_MIN_PAIRS_TO_DETECT_BASE = 20
"""Among this many linked pairs, some first token has a link. So if index 0 never occurs, indices start at 1."""


def evaluate(
    gold: PathLike,
    system: PathLike | None = None,
    *,
    reviewer: str | None = None,
    gold_format: str | None = None,
    system_format: str | None = None,
    gold_base: int | None = None,
    encoding: str = "utf-8",
    skip_damaged: bool = False,
) -> Evaluation:
    """Score a corpus or a run against a gold corpus, in any two formats, or word links against gold links.

    Args:
        gold: A gold corpus, a file of gold links, or a run, whose fully reviewed sentences are then the gold.
        system: A corpus, a file of links, or a run, whose automatic labels are then scored. If it is omitted,
            ``gold`` must be a run, and is scored against its own review decisions.
        reviewer: If ``gold`` is a run, use only this reviewer's decisions.
        gold_format: A corpus format, or ``links``. Detected by default.
        system_format: A corpus format, or ``links``. Detected by default.
        gold_base: The index, 0 or 1, of a first token in the gold links. Required only if there are too few pairs to
            detect it.
        encoding: The character encoding of both files.
        skip_damaged: Read malformed sentences as empty instead of raising an error.

    Returns:
        The scores with their confidence intervals, the sentence counts, and the evaluation's signature.
    """
    if system is None or (RunDirectory.is_run(gold) and RunDirectory.is_run(system) and Path(gold).samefile(system)):
        return _evaluate_review(gold, reviewer)
    if reviewer is not None and not RunDirectory.is_run(gold):
        raise InputError(gold, None, "only a run has review decisions", "Omit --reviewer.")
    if unknown_formats := {gold_format, system_format} - {None, "links", *INPUT_FORMATS}:
        raise RolecastError(
            f"There is no format named {unknown_formats.pop()!r}. Choose from {', '.join(INPUT_FORMATS)}, links."
        )
    gold_has_links = _has_links(gold, gold_format, encoding)
    if gold_has_links != _has_links(system, system_format, encoding):
        links_path, non_links_path = (gold, system) if gold_has_links else (system, gold)
        # An error from reading the file, such as that it does not exist, is more informative than the one below.
        next(read_links(non_links_path, encoding=encoding), None)
        cause = f"it has no links, but {links_path} does"
        raise InputError(non_links_path, None, cause, "Pass two corpora, or two files of links.")
    if gold_has_links:
        return _evaluate_links(gold, system, gold_base, encoding)

    gold_corpus = _open_corpus(gold, gold_format, encoding, skip_damaged)
    system_corpus = _open_corpus(system, system_format, encoding, skip_damaged)
    # A stand-off file is paired with the other file sentence by sentence, since it has no text to match by.
    if not system_corpus.has_words:
        system_corpus.words_corpus = gold_corpus
    elif not gold_corpus.has_words:
        gold_corpus.words_corpus = system_corpus
    gold_inventory, system_inventory = gold_corpus.info.inventory, system_corpus.info.inventory
    if len({gold_inventory, system_inventory} - {None}) > 1:
        raise RolecastError(
            f"{gold} has {gold_inventory} labels and {system} has {system_inventory} labels, which cannot be compared."
        )
    reviewed_sentences = []
    if RunDirectory.is_run(gold):
        reviewed_sentences = [sentence for sentence, _ in _open_reviewed_run(gold, reviewer).iter_gold_and_predicted()]
        if not reviewed_sentences:
            log.warning("No pair in %s is fully reviewed, so its automatic labels are used as the gold.", gold)
    evaluation = score_labels(reviewed_sentences or gold_corpus, system_corpus, inventory=gold_inventory)
    if missing_count := evaluation.sentences["missing_from_system"]:
        log.warning("%s lacks %d of the annotated gold sentences. Their labels count as missed.", system, missing_count)
    if not evaluation.roles:
        log.warning(
            "No arguments were scored: the gold has none, or one file has only heads and the other only spans. "
            "`rolecast convert FILE both.jsonl --arguments both` derives both."
        )
    return evaluation


def _open_reviewed_run(run_directory: PathLike, reviewer: str | None) -> ReviewedRun:
    return ReviewedRun(RunDirectory.open(run_directory), reviewer=reviewer)


def _evaluate_review(run_directory: PathLike, reviewer: str | None) -> Evaluation:
    """Score the automatic transfer against its validated result, as in Trandabăț's evaluation."""
    if not RunDirectory.is_run(run_directory):
        raise InputError(run_directory, None, "only a reviewed run can be scored by itself", "Pass SYSTEM as well.")
    reviewed_run = _open_reviewed_run(run_directory, reviewer)
    fully_reviewed = list(reviewed_run.iter_gold_and_predicted())
    comparable = [(gold, predicted) for gold, predicted in fully_reviewed if gold.words == predicted.words]
    if not comparable:
        cause = "no pair is fully reviewed, undisputed and still in its original translation, so there is no gold"
        raise InputError(run_directory, None, cause, "Accept or reject some whole pairs in `rolecast review`.")
    evaluation = score_labels(
        (gold for gold, _ in comparable),
        (predicted for _, predicted in comparable),
        inventory=RunDirectory.open(run_directory).manifest.target.inventory,
    )
    excluded_counts = {  # These keys are part of the JSON output.
        "unfinished_or_disputed": len(reviewed_run.revision_index.reviewed_pair_indices) - len(fully_reviewed),
        "with_a_mended_translation": len(fully_reviewed) - len(comparable),
    }
    return replace(evaluation, sentences=evaluation.sentences | excluded_counts)


def _open_corpus(path: PathLike, format: str | None, encoding: str, skip_damaged: bool) -> Corpus:
    """Open a corpus, or a run's automatic labels."""
    if RunDirectory.is_run(path):
        verify_corpus(run := RunDirectory.open(path))
        return read_corpus(run.corpus_path)
    return read_corpus(path, format, encoding=encoding, skip_damaged=skip_damaged)


def _has_links(path: PathLike, format: str | None, encoding: str) -> bool:
    if format or Path(path).is_dir():
        return format == "links"
    try:
        return any(read_links(path, encoding=encoding))
    except InputError:
        return False


def _evaluate_links(gold: PathLike, system: PathLike, gold_base: int | None, encoding: str) -> Evaluation:
    gold_links = list(read_links(gold, encoding=encoding))
    system_links = list(islice(read_links(system, encoding=encoding), len(gold_links)))
    if not any(gold_links):
        raise InputError(gold, None, "it has no links", "Pass the gold file first, then the system's.")
    if len(system_links) < len(gold_links):
        cause = f"it has links for {len(system_links):,} pairs, but the gold has {len(gold_links):,}"
        raise InputError(system, None, cause, "Each pair needs a line, empty if it has no links.")
    detected_base = _detect_index_base(gold_links)
    if gold_base is None:
        if detected_base is None:
            raise InputError(gold, None, "no link has index 0, so they may count from 1", "Pass --gold-base 0 or 1.")
        gold_base = detected_base
    elif gold_base not in (0, 1) or (gold_base == 1 and detected_base == 0):
        raise InputError(gold, None, f"its link indices cannot start at {gold_base}", "Omit --gold-base.")
    system_base = _detect_index_base(system_links)
    if system_base is None:
        system_base = 0
        if any(system_links):
            log.warning(
                "No link in %s has index 0, but there are too few pairs to detect the index base. "
                "The links are taken to count from 0.",
                system,
            )
    if _is_probably_reversed(gold_links, system_links, gold_base - system_base):
        log.warning("The links in %s seem reversed: they fit the gold far better as target-source.", system)
    return score_links(gold_links, system_links, gold_base=gold_base, system_base=system_base)


def _is_probably_reversed(gold_links: list[Links], system_links: list[Links], index_offset: int) -> bool:
    forward_matches = reversed_matches = 0
    for expected, predicted in zip(gold_links, system_links, strict=True):
        expected_indices = {(link.source - index_offset, link.target - index_offset) for link in expected}
        forward_matches += sum((link.source, link.target) in expected_indices for link in predicted)
        reversed_matches += sum((link.target, link.source) in expected_indices for link in predicted)
    return reversed_matches > 1.2 * forward_matches + 5


def _detect_index_base(links_by_pair: list[Links]) -> int | None:
    """Return the index of a first token, 0 or 1, or ``None`` if there are too few linked pairs to detect it."""
    if any(0 in (link.source, link.target) for links in links_by_pair for link in links):
        return 0
    return 1 if sum(map(bool, links_by_pair)) >= _MIN_PAIRS_TO_DETECT_BASE else None
