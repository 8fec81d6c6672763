"""``rolecast.label``."""

import dataclasses
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from rolecast.api.arguments import derive_missing_parts, get_required_parts
from rolecast.api.outputs import check_output
from rolecast.api.writing import BRACKETS_FORMAT, resolve_format, write_output
from rolecast.corpus.documents import DocumentCollection
from rolecast.corpus.export import filter_by_confidence
from rolecast.corpus.language_check import require_language
from rolecast.encoders.languages import check_encoder_language
from rolecast.errors import InputError, check_choice
from rolecast.execution.steps import StepRunner, open_pools
from rolecast.execution.work_directory import open_work_directory
from rolecast.formats import Corpus
from rolecast.formats.losses import select_unexpected_losses
from rolecast.global_model.model import read_global_model_info
from rolecast.labellers.labeller import ModelInfo
from rolecast.labellers.storage import read_labeller_info
from rolecast.model import Sentence
from rolecast.model.options import Device, Given, LabellingMethod, Predicates
from rolecast.pipeline.analysis import Language
from rolecast.pipeline.labelling import LabellingTask, label_sentences
from rolecast.pipeline.on_demand import resolve_global_model, resolve_labeller
from rolecast.syntax import check_language
from rolecast.utils.devices import resolve_device
from rolecast.utils.files import PathLike
from rolecast.utils.progress import log


class LabellingResult(NamedTuple):
    """Counts of what was written."""

    sentences: int
    predicates: int
    arguments: int


def label(
    input: PathLike = "-",
    *,
    model: PathLike,
    output: PathLike | None = None,
    lang: str | None = None,
    method: LabellingMethod = "best",
    given: Given | None = None,
    predicates: Predicates = "all",
    min_confidence: float = 0.0,
    from_: str | None = None,
    to: str | None = None,
    documents: bool = False,
    tokenized: bool = False,
    encoding: str = "utf-8",
    skip_damaged: bool = False,
    skip_language_check: bool = False,
    device: Device = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
) -> LabellingResult:
    """Label raw text or a corpus. After an interruption, a repeated call resumes.

    Args:
        input: Text with a sentence per line, a corpus, or ``-`` for standard input.
        model: ``en``, a labeller file, a Hugging Face id, or a run.
            A run trains the model on first use if it has not yet.
        output: The corpus or table to write, or ``-`` for standard output. None prints the labels in brackets.
        lang: The text's language. The default is the one that the input states, or else the labeller's.
        method: ``best`` for the labeller, or ``global`` for a run's global model.
        given: Preserve the input's ``predicates`` and senses, or the ``positions`` of its labels.
        predicates: Which predicates to label: ``verbs`` or ``all``.
        min_confidence: The confidence below which a label is removed.
        from_: The input's format. None detects it.
        to: The output's format. None selects it by the extension.
        documents: Whether the input is running text to split into sentences: plain text, Word, HTML or subtitles.
        tokenized: Whether plain text is already tokenized, with spaces between tokens.
        encoding: The input's text encoding.
        skip_damaged: Whether to leave malformed sentences empty instead of raising an error.
        skip_language_check: Whether to accept text that appears to be in another language.
        device: Where encoders run: ``cpu``, ``cuda``, or ``auto`` for a GPU if there is one.
        workers: The number of cores to use. None selects all.
        scheduler: The address of a Dask scheduler, whose workers are used instead.

    Returns:
        The numbers of sentences, predicates and arguments written.
    """
    if output is None:
        output, to = "-", to or BRACKETS_FORMAT
    format = resolve_format(output, to)
    if input == "-" and sys.stdin.isatty():
        log.info("Reading standard input. Type a sentence per line, and then Ctrl-D.")
    check_choice("--method", method, LabellingMethod)
    check_choice("--predicates", predicates, Predicates)
    if given is not None:
        check_choice("--given", given, Given)
    collection = DocumentCollection(input, lang or "", from_, tokenized, encoding, skip_damaged, splits_text=documents)
    corpus = collection.corpus or collection
    check_output(output, *corpus.files, format=format, allow_directory=True)
    if given and not any(sentence.propositions for sentence in corpus):
        raise InputError(input, None, f"it has no predicates for --given {given} to keep", "Omit --given.")

    model_path = (resolve_global_model if method == "global" else resolve_labeller)(model, workers, scheduler)
    check_output(output, model_path, allow_directory=True)
    model_info = read_global_model_info(model_path) if method == "global" else read_labeller_info(model_path)
    encoder_name = model_info.encoder if isinstance(model_info, ModelInfo) else None
    language, inventory = _resolve_language(corpus, lang, model_info.language, encoder_name), model_info.inventory
    if not collection.corpus:  # Sentence boundaries depend on the language.
        corpus = dataclasses.replace(collection, language=language)
    if not skip_language_check:
        require_language(input, corpus, language, "--lang" if lang else "the labeller's language")
    if given == "predicates" and inventory and corpus.info.inventory not in (None, inventory):
        cause = f"its senses are {corpus.info.inventory}'s, but the labeller's are {inventory}'s"
        raise InputError(input, None, cause, "Use --given positions, or another --model.")
    if predicates == "verbs" and not model_info.can_identify_verbs:
        log.warning("This labeller has no tagger, so --predicates verbs cannot tell verbs from other predicates.")

    task = LabellingTask(
        model_path,
        Language(language, model_info.pipeline),
        method,
        given,
        predicates,
        resolve_device(device, scheduler) if encoder_name else None,
    )
    info = replace(corpus.info, language=language, inventory=inventory, inventory_version=model_info.inventory_version)
    counts, losses = Counter[str](), Counter[str]()
    with (
        open_pools(workers, scheduler) as pools,
        open_work_directory(output) as work_directory,
    ):
        sentences = label_sentences(StepRunner(work_directory, *pools), corpus, task)
        sentences = _count_labels((filter_by_confidence(sentence, min_confidence) for sentence in sentences), counts)
        sentences = derive_missing_parts(sentences, get_required_parts(format), language, losses)
        losses.update(write_output(sentences, output, format, info))
    result = LabellingResult(counts["sentences"], counts["predicates"], counts["arguments"])
    if format != BRACKETS_FORMAT:
        log.info("Wrote %s. Sentences: %s; predicates: %s; arguments: %s.", output, *map("{:,}".format, result))
    if losses := select_unexpected_losses(losses):
        details = "; ".join(f"{description} ({count:,})" for description, count in losses.most_common())
        log.info("%s cannot represent: %s.", format, details)
    return result


def _resolve_language(
    corpus: Corpus | DocumentCollection, lang: str | None, model_language: str, encoder_name: str | None
) -> str:
    stated_language = corpus.info.language and check_language(corpus.info.language)
    language = check_language(lang) if lang else stated_language or model_language
    if stated_language and stated_language != language:
        raise InputError(
            corpus.path, None, f"it is in {corpus.info.language!r}, but --lang is {lang!r}", "Omit --lang."
        )
    if language != model_language and encoder_name:
        check_encoder_language(encoder_name, language)
    elif language != model_language:
        cause = f"it is in {language!r}, but the labeller is for {model_language!r}"
        raise InputError(corpus.path, None, cause, "Choose another --model.")
    return language


def _count_labels(sentences: Iterable[Sentence], counts: Counter[str]) -> Iterator[Sentence]:
    for sentence in sentences:
        counts.update(sentences=1, predicates=len(sentence.propositions), arguments=len(sentence.arguments))
        yield sentence
