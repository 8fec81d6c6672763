"""``rolecast.convert``: converts a corpus, or a run's result, to another format."""

from collections import Counter
from collections.abc import Iterable
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from rolecast.annotations.reviewed_run import read_reviewed_corpus
from rolecast.api.arguments import derive_missing_parts, get_required_parts
from rolecast.api.export_files import check_export, plan_output_paths, stage_parts
from rolecast.api.lexicon_export import CorpusWriter
from rolecast.api.writing import FRAMES_FORMAT, resolve_format
from rolecast.corpus.data_statement import ExportStatistics, render_data_statement
from rolecast.corpus.export import assign_splits, filter_by_confidence, parse_split_ratios, require_confidences
from rolecast.corpus.statement_file import write_statement
from rolecast.errors import InputError, RolecastError
from rolecast.execution.shards import reduce_gc_frequency
from rolecast.formats import read_corpus
from rolecast.formats.framenet import assign_frame_ids, read_frame_ids
from rolecast.formats.losses import format_losses
from rolecast.model import Sentence
from rolecast.publishing.statement_sections import describe_method, describe_sources
from rolecast.runs.directory import RunDirectory
from rolecast.syntax import check_language
from rolecast.utils.files import PathLike, get_uncompressed_name, is_stream
from rolecast.utils.progress import log, show_progress, track_progress


class ConversionResult(NamedTuple):
    files: list[Path]
    """The paths that were written, with the data statement last."""
    sentences: int
    losses: Counter[str]
    """Counts of what the output format cannot represent, keyed by a description."""


def convert(
    input: PathLike,
    output: PathLike,
    *,
    from_: str | None = None,
    to: str | None = None,
    lang: str | None = None,
    arguments: str | None = None,
    min_confidence: float | None = None,
    validated: bool = False,
    reviewer: str | None = None,
    split: str | None = None,
    statement: PathLike | None = None,
    words: PathLike | None = None,
    frame_index: PathLike | None = None,
    inventory: PathLike | None = None,
    native_senses: bool = False,
    tokenized: bool = False,
    encoding: str = "utf-8",
    skip_damaged: bool = False,
    overwrite: bool = False,
) -> ConversionResult:
    """Write a corpus or a run's result in another format, deriving heads or spans where the format requires them.

    Args:
        input: A corpus file, a directory of them, a run, or ``-`` for standard input. A run is read with its review
            decisions and rules applied.
        output: A file, ``-`` for standard output, or a path ending in a separator for one file per document.
        from_: The input's format. Detected by default.
        to: The output's format: a corpus format, a table (``csv``, ``tsv`` or ``parquet``), or ``frames`` for a
            directory of frame files. Inferred from the extension of ``output`` by default.
        lang: The language in which to tokenize and parse sentences that have no tree.
        arguments: What every argument must have: ``heads``, ``spans`` or ``both``.
        min_confidence: Omit labels whose confidence is below this value, from 0 to 1.
        validated: For a run, write only the labels that a reviewer validated.
        reviewer: For a run, apply only this reviewer's decisions.
        split: The proportions of a train, dev and test split by document, such as ``80/10/10``.
        statement: The path of a data statement. For a run, one is written next to ``output`` by default.
        words: The corpus that has the words of a stand-off ``input``.
        frame_index: A FrameNet release, or its ``frameIndex.xml``, whose frame ids the output uses.
        inventory: The frame files that define the senses, or a name from ``fetch``. By default, those of the run.
        native_senses: Replace each roleset by the lemma's own, as ``to="frames"`` names it.
        tokenized: Text input is already tokenized at spaces.
        encoding: The input's character encoding.
        skip_damaged: Read malformed sentences as empty instead of raising an error.
        overwrite: Replace a text file, or remove a stale part of a split, although it has other sentences.

    Returns:
        The paths written, the sentence count, and the counts of what the output format cannot represent.
    """
    format = FRAMES_FORMAT if to == FRAMES_FORMAT else resolve_format(output, to)
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise RolecastError(f"--min-confidence is {min_confidence}, but it must be between 0 and 1.")
    required_parts = get_required_parts(format, arguments)
    proportions = None if split is None else parse_split_ratios(split)
    run = RunDirectory.open(input) if RunDirectory.is_run(input) else None
    if run:
        corpus = read_reviewed_corpus(run, validated=validated, reviewer=reviewer)
    elif validated or reviewer:
        raise InputError(input, None, "only a run has review decisions", "Omit --validated and --reviewer.")
    else:
        corpus = read_corpus(
            input, from_, tokenized=tokenized, encoding=encoding, skip_damaged=skip_damaged, words=words
        )
    if not corpus.has_words:
        log.warning(f"{input} is a stand-off file, with no words. Pass --words with the corpus that contains them.")
    info = structs.replace(corpus.info, language=check_language(lang)) if lang else corpus.info
    if corpus.info.language not in (None, info.language):
        log.warning(f"{input} says that it is in {corpus.info.language!r}, and is taken to be in {info.language!r}.")
    output_paths, stale_paths = plan_output_paths(output, proportions)
    if statement is None and run and not is_stream(output):
        statement = Path(output).parent / f"{get_uncompressed_name(output).name}.statement.md"
    check_export(corpus, format, output_paths.values(), stale_paths, statement, frame_index, overwrite=overwrite)
    if min_confidence is not None and not run:
        require_confidences(corpus)

    sentence_splits = None if proportions is None else assign_splits(corpus, proportions)
    ids_by_frame = read_frame_ids(frame_index) if frame_index else {}
    parse_all = lang is not None and format != "text"
    contents, losses = ExportStatistics(), Counter[str]()

    def prepare_sentences(sentences: Iterable[Sentence], losses: Counter[str]) -> Iterable[Sentence]:
        if min_confidence is not None:
            sentences = (filter_by_confidence(sentence, min_confidence) for sentence in sentences)
        if ids_by_frame:
            sentences = (assign_frame_ids(sentence, ids_by_frame) for sentence in sentences)
        return derive_missing_parts(sentences, required_parts, info.language, losses, parse_all=parse_all)

    writer = CorpusWriter(
        corpus, run, info, format, inventory, frame_index, native_senses, lambda: prepare_sentences(corpus, Counter())
    )
    writer.check_options(output, split)
    with stage_parts(output_paths, stale_paths) as staged_paths, reduce_gc_frequency():
        for split_name, path in output_paths.items():
            sentences: Iterable[Sentence] = corpus
            if sentence_splits is not None:
                sentences = compress(sentences, map(split_name.__eq__, sentence_splits))
            with show_progress("Converting") as advance:
                sentences = track_progress(prepare_sentences(sentences, losses), advance)
                sentences = contents.count_sentences(sentences, Path(path).name)
                losses.update(writer.write_sentences(sentences, staged_paths[split_name]))
    if statement:
        options: dict[str, object] = {
            "Minimum confidence": min_confidence,
            "Validated labels only": validated,
            "Split": split,
        }
        options["Output"] = format == FRAMES_FORMAT and "a lexicon, with examples, of the corpus that is counted above"
        method = describe_method(run, options | {"One reviewer's decisions only": reviewer is not None})
        sources = describe_sources(corpus, run, writer.definitions)
        write_statement(statement, render_data_statement(contents, writer.output_info, sources, method, losses))
    files = [Path(path) for path in (*output_paths.values(), statement) if path]
    log.info(f"Wrote {contents.sentence_counts.total():,} sentences as {format}: {', '.join(map(str, files))}")
    for line in format_losses(losses, format):
        log.info("%s", line)
    return ConversionResult(files, contents.sentence_counts.total(), losses)
