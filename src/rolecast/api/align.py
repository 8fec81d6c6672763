"""``rolecast.align``."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TextIO

from rolecast.alignment.bitext import PAIRS_PER_SHARD, Bitext, get_skip_reason
from rolecast.alignment.settings import DEFAULT_MINUTES, AlignerName, AlignerSettings, Symmetrization
from rolecast.alignment.statistical.model import StatisticalModel
from rolecast.api.outputs import check_output
from rolecast.corpus.parallel_text import ParallelText
from rolecast.corpus.validation import collect_drift_warnings
from rolecast.corpus.word_sequences import Words
from rolecast.encoders import DEFAULT_ENCODER
from rolecast.errors import RolecastError
from rolecast.execution.work_directory import open_work_directory
from rolecast.model.options import Device
from rolecast.pipeline.alignment import ALIGN, resume_aligner
from rolecast.syntax import TOKENS_ONLY, load_analyzer
from rolecast.utils.devices import resolve_device
from rolecast.utils.files import PathLike, get_uncompressed_name, is_stream, write_text
from rolecast.utils.model_hub import get_model_fingerprint
from rolecast.utils.progress import log, show_progress
from rolecast.utils.workers import open_cluster_pool, open_thread_pool, split_into_batches

WordPairs = list[tuple[Words, Words]]


class AlignmentResult(NamedTuple):
    aligner: str
    pairs: int
    """The number of pairs, including skipped ones."""
    skipped: Counter[str]
    """By reason. A skipped pair has an empty line."""
    tokens: tuple[Path, ...]
    """For raw text, the files of source and target tokens that the links refer to."""


def align(
    source: PathLike,
    target: PathLike | None = None,
    *,
    output: PathLike,
    tokenized: bool = False,
    source_lang: str | None = None,
    target_lang: str | None = None,
    bitext: Sequence[tuple[PathLike, PathLike]] | None = None,
    aligner: AlignerName = "auto",
    encoder: PathLike = DEFAULT_ENCODER,
    minutes: float = DEFAULT_MINUTES,
    symmetrise: Symmetrization = "probable",
    probabilities: bool = False,
    model: PathLike | None = None,
    save_model: PathLike | None = None,
    from_: str | None = None,
    target_format: str | None = None,
    encoding: str = "utf-8",
    skip_damaged: bool = False,
    device: Device = "auto",
    columns: str | None = None,
    sheet: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> AlignmentResult:
    """Write word links in Pharaoh format: source index first, counted from 0, with a line per input line.

    Args:
        source: Text with a sentence per line, a corpus, or one file with both sides.
        target: The translation, unless ``source`` has both sides.
        output: The links file. For raw text, the tokens are written beside it.
        tokenized: Whether plain text is already tokenized, with spaces between tokens.
        source_lang: The language code that selects the source's tokenizer.
        target_lang: The language code that selects the target's tokenizer.
        bitext: Additional (source, target) files to train on.
        aligner: ``auto``, ``statistical``, ``encoder`` or ``hybrid``.
        encoder: The encoder, as a Hugging Face name or a directory.
        minutes: The encoder's time budget, for ``auto`` and ``hybrid``.
        symmetrise: How the two alignment directions are combined.
        probabilities: Whether to write each link as ``0-1:0.98``.
        model: A saved statistical model to apply instead of training one.
        save_model: Where to save the statistical model.
        from_: The source's format. None detects it.
        target_format: The target's format. None detects it.
        encoding: The text encoding of both sides, or one for each: ``utf-8,cp1252``.
        skip_damaged: Whether to skip malformed sentences instead of raising an error.
        device: Where encoders run: ``cpu``, ``cuda``, or ``auto`` for a GPU if there is one.
        columns: The source and target columns of a table, by heading or 1-based number: ``2,4``. None detects them.
        sheet: The sheet of a workbook that has several tables.
        workers: The number of cores to use. None selects all.
        scheduler: The address of a Dask scheduler, whose workers are used instead.

    Returns:
        The aligner that ran, the pair counts, and the paths of any token files.
    """
    settings = AlignerSettings(aligner, str(encoder), minutes, symmetrise, resolve_device(device, scheduler))
    if aligner == "encoder" and (model or save_model):
        raise RolecastError("The encoder aligner has no model to save or apply. Choose another --aligner.")
    languages = source_lang, target_lang
    text = ParallelText(
        source, target, languages, (from_, target_format), tokenized, encoding, skip_damaged, columns, sheet
    )
    extra_texts = [ParallelText(*paths, languages, tokenized=tokenized, encoding=encoding) for paths in bitext or ()]
    token_paths = _get_token_paths(output) if text.untokenized_sides else ()
    output_paths = [Path(path) for path in (output, save_model, *token_paths) if path]
    input_paths = [model, *text.files, *(file for extra_text in extra_texts for file in extra_text.files)]
    check_output(output, *input_paths, kind="links")
    if save_model:
        check_output(save_model, *input_paths, kind="aligner")
    for path in token_paths:
        check_output(path, *input_paths)
    if len(set(map(Path.resolve, output_paths))) < len(output_paths):
        raise RolecastError("--save-model would overwrite the links or their tokens. Choose another path for it.")
    saved_model = StatisticalModel.from_file(Path(model)) if model else None

    with ExitStack() as stack:
        pool = stack.enter_context(open_cluster_pool(scheduler) if scheduler else open_thread_pool(workers))
        work_directory = stack.enter_context(open_work_directory(output))
        link_stream, *token_streams = (stack.enter_context(write_text(path)) for path in (output, *token_paths))
        shard_sizes: list[int] = []
        skipped: Counter[str] = Counter()
        shards = _record_shards(_read_shards(text), shard_sizes, skipped, token_streams)
        corpus = Bitext.from_word_pairs(chain(shards, *map(_read_shards, extra_texts)), work_directory)
        shard_count = len(shard_sizes)
        cache = work_directory / ALIGN.compute_key(
            corpus.digest, shard_count, settings, get_model_fingerprint(settings.encoder)
        )
        word_aligner = resume_aligner(corpus, shard_count, settings, pool, cache, cache / "model", saved_model)
        for alignment in word_aligner.align_shards(range(shard_count), score_parallelism=False):
            link_stream.write(alignment.to_pharaoh(probabilities))
        if save_model and word_aligner.model:
            word_aligner.model.to_file(Path(save_model))
    if skipped:
        log.info("Skipped pairs: %s.", ", ".join(f"{count:,} ({reason})" for reason, count in skipped.items()))
    if not all(languages[side] for side in text.untokenized_sides):
        log.info(
            "The text was tokenized at spaces and punctuation. "
            "For links that `transfer --links` can use on the same files, pass --source-lang and --target-lang."
        )
    return AlignmentResult(word_aligner.name, sum(shard_sizes), skipped, token_paths)


def _get_token_paths(output: PathLike) -> tuple[Path, ...]:
    if is_stream(output):
        raise RolecastError("Links of raw text need token files beside them. Pass a file as -o, or pass --tokenized.")
    return tuple(Path(output).with_name(f"{get_uncompressed_name(output)}.{side}.txt") for side in ("source", "target"))


def _read_shards(text: ParallelText) -> Iterator[WordPairs]:
    if not text.untokenized_sides or not any(text.languages):
        yield from split_into_batches(text.iter_word_pairs(), PAIRS_PER_SHARD)
        return
    for pairs in split_into_batches(text.iter_sentence_pairs(), PAIRS_PER_SHARD):
        sources, targets = (
            load_analyzer(language, TOKENS_ONLY).tokenize(sentences) if language else sentences
            for language, sentences in zip(text.languages, zip(*pairs, strict=True), strict=True)
        )
        yield [(source.words, target.words) for source, target in zip(sources, targets, strict=True)]


def _record_shards(
    shards: Iterable[WordPairs], shard_sizes: list[int], skipped: Counter[str], token_streams: list[TextIO]
) -> Iterator[WordPairs]:
    """Yield ``shards`` while counting them and writing their tokens. At the end, warn of drift between the sides."""
    lengths = array("i"), array("i")
    with show_progress("Reading") as advance:
        for shard in shards:
            shard_sizes.append(len(shard))
            skipped.update(reason.value for pair in shard if (reason := get_skip_reason(*pair)))
            for side, side_lengths in enumerate(lengths):
                side_lengths.extend([len(" ".join(pair[side])) for pair in shard])
            for side, stream in enumerate(token_streams):
                # A space inside a token would shift every link after it.
                lines = (" ".join(["_".join(word.split()) or "_" for word in pair[side]]) for pair in shard)
                stream.writelines(f"{line}\n" for line in lines)
            advance(len(shard))
            yield shard
    for warning in collect_drift_warnings(*lengths):
        log.warning("%s", warning)
