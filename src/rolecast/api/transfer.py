"""``rolecast.transfer``."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rolecast.alignment.settings import DEFAULT_MINUTES, AlignerName, AlignerSettings, Symmetrization
from rolecast.api.neural import build_neural_settings
from rolecast.corpus.documents import ParallelDocuments
from rolecast.corpus.paragraphs import is_paragraph_aligned
from rolecast.corpus.parallel_text import ParallelText
from rolecast.encoders import DEFAULT_ENCODER
from rolecast.errors import RolecastError, check_choice
from rolecast.execution.steps import open_pools
from rolecast.formats import is_parallel
from rolecast.labellers import find_labeller
from rolecast.model.options import Device, Given, Predicates, TransferMethod
from rolecast.pipeline.analysis import Language
from rolecast.pipeline.config import TransferOptions
from rolecast.pipeline.inheritance import InheritedModels
from rolecast.pipeline.on_demand import ensure_models, resolve_labeller
from rolecast.pipeline.preflight import check_earlier_run
from rolecast.pipeline.previous_run import prepare_rerun
from rolecast.pipeline.refinement import REQUIRED_MODELS
from rolecast.pipeline.transfer import run_transfer
from rolecast.pipeline.translation import translate_source
from rolecast.runs.directory import RunDirectory
from rolecast.runs.locking import lock_run_directory
from rolecast.runs.retraining import find_retrained_models
from rolecast.syntax import check_language
from rolecast.utils.devices import resolve_device
from rolecast.utils.files import PathLike
from rolecast.utils.progress import log


def transfer(
    source: PathLike,
    target: PathLike | None = None,
    *,
    source_lang: str,
    target_lang: str,
    output: PathLike,
    method: TransferMethod = "best",
    using: PathLike | None = None,
    given: Given | None = None,
    documents: bool = False,
    segmented: bool = False,
    tokenized: bool = False,
    bitext: Sequence[tuple[PathLike, PathLike]] | None = None,
    aligner: AlignerName = "auto",
    encoder: PathLike = DEFAULT_ENCODER,
    minutes: float = DEFAULT_MINUTES,
    symmetrise: Symmetrization = "probable",
    links: PathLike | None = None,
    one_based: bool = False,
    translation_model: str | None = None,
    source_model: PathLike | None = None,
    predicates: Predicates = "verbs",
    inventory: PathLike | None = None,
    neural: bool = False,
    neural_encoder: PathLike | None = None,
    epochs: int | None = None,
    start_from: PathLike | None = None,
    source_pipeline: str | None = None,
    target_pipeline: str | None = None,
    from_: str | None = None,
    target_format: str | None = None,
    encoding: str = "utf-8",
    skip_damaged: bool = False,
    skip_language_check: bool = False,
    device: Device = "auto",
    columns: str | None = None,
    sheet: str | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> RunDirectory:
    """Project a corpus's annotation onto its translation. A repeated call resumes, or does nothing if it is current.

    Args:
        source: An annotated corpus, raw text to label first, or one file with both sides.
        target: The translation. If there is none, the source is machine-translated.
        source_lang: The source's language code.
        target_lang: The target's language code.
        output: The run directory.
        method: ``best``, or one of the published methods: ``direct``, ``global`` or ``combined``.
        using: An earlier run, whose models are applied instead of training new ones.
        given: Preserve the target's own ``predicates`` and senses, or the ``positions`` of its labels.
        documents: Whether the input is running text, to be split into sentences and aligned: plain text, Word, HTML or
            subtitles, as files or as two directories paired by name. The source may be an annotated corpus instead.
        segmented: Like ``documents``, but each line is already one sentence.
        tokenized: Whether plain text is already tokenized, with spaces between tokens.
        bitext: Additional (source, target) files to train the aligner on.
        aligner: ``auto``, ``statistical``, ``encoder`` or ``hybrid``.
        encoder: The aligner's encoder, as a Hugging Face name or a directory.
        minutes: The encoder's time budget, for ``auto`` and ``hybrid``.
        symmetrise: How the two alignment directions are combined.
        links: A file of word links to use instead of an aligner.
        one_based: Whether the indices in ``links`` count from 1.
        translation_model: The model that translates a source with no ``target``.
        source_model: The labeller for a source with no annotation: ``en`` or a path.
        predicates: Which predicates to label in such a source: ``verbs`` or ``all``.
        inventory: The name or path of the rolesets or frames.
        neural: Whether to train a neural labeller instead of a feature labeller.
        neural_encoder: The encoder that it fine-tunes.
        epochs: The maximum number of its training epochs.
        start_from: A neural labeller to initialize it from.
        source_pipeline: The source's spaCy pipeline, or ``none`` to tokenize only.
        target_pipeline: The target's spaCy pipeline, or ``none``.
        from_: The source's format. None detects it.
        target_format: The target's format. None detects it.
        encoding: The text encoding of both sides, or one for each: ``utf-8,cp1252``.
        skip_damaged: Whether to skip and count malformed sentences instead of raising an error.
        skip_language_check: Whether to accept text that appears to be in another language.
        device: Where encoders run: ``cpu``, ``cuda``, or ``auto`` for a GPU if there is one.
        columns: The source and target columns of a table, by heading or 1-based number: ``2,4``. None detects them.
        sheet: The sheet of a workbook that has several tables.
        overwrite: Whether to replace a finished run that has other languages, or neither of these inputs.
        workers: The number of cores to use. None selects all.
        scheduler: The address of a Dask scheduler, whose workers are used instead.

    Returns:
        The finished run.
    """
    command = _format_command(dict(locals()))
    check_choice("--method", method, TransferMethod)
    check_choice("--predicates", predicates, Predicates)
    if given is not None:
        check_choice("--given", given, Given)
    if (neural or start_from) and using is not None:
        raise RolecastError("--using applies an earlier run's labeller, so there is none for --neural to train.")
    languages, directory = (source_lang, target_lang), Path(output)
    text = ParallelText(
        source, target, languages, (from_, target_format), tokenized, encoding, skip_damaged, columns, sheet
    )
    if documents or segmented:
        if links is not None:
            raise RolecastError(
                "--links refers to sentence pairs. Run `rolecast align-sentences` instead of --documents."
            )
        text = ParallelDocuments.from_text(text, segmented=segmented)
    elif target is not None and links is None and is_paragraph_aligned(text):
        log.info("The lines are paragraphs, so they are split into sentences, as with --documents.")
        text = ParallelDocuments.from_text(text)
    needs_translation = target is None and not is_parallel(source, encoding=encoding)
    options = TransferOptions(
        text=text,
        extra_texts=tuple(
            ParallelText(*paths, languages, tokenized=tokenized, encoding=encoding) for paths in bitext or ()
        ),
        source=Language(check_language(source_lang), source_pipeline),
        target=Language(check_language(target_lang), target_pipeline),
        method=method,
        aligner=AlignerSettings(aligner, str(encoder), minutes, symmetrise, resolve_device(device, scheduler)),
        links=links,
        one_based=one_based,
        source_model=source_model,
        predicates=predicates,
        inventory=inventory,
        using=using,
        given=given,
        skip_language_check=skip_language_check,
        neural=build_neural_settings(
            neural, neural_encoder, epochs, start_from, device, encoder_option="--neural-encoder"
        ),
    )
    check_earlier_run(options, directory)
    input_paths = [path for _, path in options.list_inputs()]
    if start_from:
        input_paths.append(find_labeller(start_from))
    if source_model:
        source_labeller = resolve_labeller(source_model, workers, scheduler)
        options = replace(options, source_labeller=source_labeller)
        input_paths.append(source_labeller)
    with open_pools(workers, scheduler) as pools, lock_run_directory(directory, input_paths):
        options = prepare_rerun(options, directory, overwrite=overwrite)
        if needs_translation:
            options = translate_source(options, directory, command, translation_model, workers, device)
        inherited = None
        if using:
            earlier_run = RunDirectory.open(using)
            models = ensure_models(earlier_run, REQUIRED_MODELS[method], workers, scheduler)
            inherited = InheritedModels(earlier_run, models | find_retrained_models(earlier_run))
        return run_transfer(options, directory.absolute(), command, inherited, pools)


def _format_command(arguments: dict[str, Any]) -> str:
    """Return the command line that is equivalent to calling ``transfer`` with ``arguments``."""
    words = ["rolecast", "transfer", arguments.pop("source"), *filter(None, [arguments.pop("target")])]
    for paths in arguments.pop("bitext") or ():
        words += ["--bitext", *paths]
    for name, value in arguments.items():
        if value != (transfer.__kwdefaults__ or {}).get(name):
            words += [f"--{name.strip('_').replace('_', '-')}", *([] if value is True else [value])]
    return shlex.join(map(str, words))
