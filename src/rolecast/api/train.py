"""``rolecast.train``: trains a labeller on annotated corpora."""

import os
from collections.abc import Sequence
from pathlib import Path

from rolecast.annotations.reviewed_run import read_reviewed_corpus
from rolecast.api.neural import build_neural_settings
from rolecast.api.outputs import check_output
from rolecast.corpus.language_check import require_language
from rolecast.errors import InputError, RolecastError
from rolecast.formats import Corpus, read_corpus
from rolecast.inventory import load_inventory
from rolecast.inventory.catalog import find_credit
from rolecast.labellers import Labeller, TrainingCorpus, train_labeller
from rolecast.labellers.card import TrainingData
from rolecast.labellers.corpus import has_senses, is_annotated
from rolecast.labellers.training_card import describe_training_data
from rolecast.model.options import Device
from rolecast.runs.directory import RunDirectory
from rolecast.syntax import TOKENS_ONLY, check_language, get_analyzer_name
from rolecast.utils.files import PathLike
from rolecast.utils.progress import log


def train(
    corpora: PathLike | Sequence[PathLike],
    *,
    lang: str | Sequence[str],
    output: PathLike,
    inventory: PathLike | None = None,
    pipeline: str | None = None,
    neural: bool = False,
    encoder: PathLike | None = None,
    epochs: int | None = None,
    start_from: PathLike | None = None,
    validated: bool = False,
    from_: str | None = None,
    encoding: str = "utf-8",
    skip_damaged: bool = False,
    skip_language_check: bool = False,
    device: Device = "auto",
    workers: int | None = None,
) -> Labeller:
    """Train a labeller on corpora or runs, and save it.

    Args:
        corpora: Annotated corpora or runs. A run is read with its review decisions and rules applied.
        lang: The labeller's language, or one language for each corpus, of which the first is the labeller's.
        output: The labeller file to write.
        inventory: PropBank or FrameNet frame files, or a name from ``fetch``.
        pipeline: A spaCy pipeline, ``none`` for tokens only, or ``input`` for the corpora's own trees. Defaults to
            the language's pipeline.
        neural: Fine-tune an encoder. An interrupted training resumes from ``{output}.checkpoint``.
        encoder: With ``neural``, the Hugging Face name or the directory of the encoder.
        epochs: With ``neural``, the maximum number of epochs. The default depends on the corpus size.
        start_from: With ``neural``, a neural labeller whose weights initialize training.
        validated: For a run, use only the labels that a reviewer validated.
        from_: The corpora's format. Detected by default.
        encoding: The corpora's character encoding.
        skip_damaged: Skip malformed sentences instead of raising an error.
        skip_language_check: Whether to accept text that appears to be in another language.
        device: Where a neural labeller is trained: ``cpu``, ``cuda``, or ``auto`` for a GPU if there is one.
        workers: The number of CPU cores to use. Defaults to all.

    Returns:
        The trained labeller.
    """
    checkpoint = Path(f"{os.fspath(output)}.checkpoint")
    settings = build_neural_settings(
        neural, encoder, epochs, start_from, device, encoder_option="--encoder", checkpoint=checkpoint
    )
    paths = [os.fspath(path) for path in ([corpora] if isinstance(corpora, str | os.PathLike) else corpora)]
    runs = {path: RunDirectory.open(path) for path in paths if RunDirectory.is_run(path)}
    if validated and not runs:
        raise RolecastError("--validated requires a run, because only a run has review decisions.")
    input_corpora = [
        read_reviewed_corpus(runs[path], validated=validated)
        if path in runs
        else read_corpus(path, from_, encoding=encoding, skip_damaged=skip_damaged)
        for path in paths
    ]
    languages = _resolve_languages([lang] if isinstance(lang, str) else lang, input_corpora)
    initial_model = settings.start_from if settings else None
    check_output(
        output, inventory, initial_model, *(file for corpus in input_corpora for file in corpus.files), kind="labeller"
    )
    if not settings and pipeline is None and get_analyzer_name(languages[0]) == TOKENS_ONLY:
        log.info(
            "No spaCy pipeline for %s is installed, so the labeller uses tokens only. See --pipeline.", languages[0]
        )
    sense_inventory = None if inventory is None else load_inventory(os.fspath(inventory))
    inventory_names = {corpus.info.inventory for corpus in input_corpora} | {sense_inventory and sense_inventory.name}
    if {"propbank", "framenet"} <= inventory_names:
        raise RolecastError("The corpora and the inventory mix PropBank with FrameNet. Train a labeller for each.")
    training_corpora = [
        _load_training_corpus(corpus, language) for corpus, language in zip(input_corpora, languages, strict=True)
    ]
    if not skip_language_check:
        for path, training_corpus in zip(paths, training_corpora, strict=True):
            if path not in runs:  # A run's transfer checked its language, or was told not to.
                require_language(path, training_corpus.sentences, training_corpus.language, "--lang")
    labeller = train_labeller(
        training_corpora,
        info=input_corpora[0].info,
        pipeline=pipeline,
        inventory=sense_inventory,
        neural=settings,
        workers=workers,
        training_data=_describe_inputs(paths, training_corpora, inventory),
    )
    labeller.save(Path(output))
    if settings:
        checkpoint.unlink(missing_ok=True)
    log.info(f"Wrote {output} ({Path(output).stat().st_size / 1e6:.1f} MB).")
    return labeller


def _resolve_languages(codes: Sequence[str], corpora: list[Corpus]) -> list[str]:
    """Return the language of each of ``corpora``, from the ``--lang`` values ``codes`` and the corpora's metadata."""
    languages = [check_language(code) for code in codes]
    if len(languages) == len(corpora) > 1:
        return languages
    if len(languages) != 1 or not corpora:
        raise RolecastError(
            f"--lang is given {len(codes)} times for {len(corpora)} corpora. Pass it once, or once for each corpus."
        )
    declared_language = corpora[0].info.language
    if declared_language and check_language(declared_language) != languages[0]:
        cause = f"it is in {declared_language!r}, but --lang is {languages[0]!r}"
        raise InputError(corpora[0].path, None, cause, "List a corpus in the labeller's language first.")
    return [corpus.info.language or languages[0] for corpus in corpora]


def _describe_inputs(
    paths: Sequence[PathLike], corpora: Sequence[TrainingCorpus], inventory: PathLike | None
) -> list[TrainingData]:
    """The card names files without their directories, which can disclose information about the user."""
    training_data = [
        describe_training_data(Path(path).resolve().name, corpus.language, corpus.sentences, find_credit(path))
        for path, corpus in zip(paths, corpora, strict=True)
    ]
    if inventory is not None:
        name = f"frame files {Path(inventory).resolve().name}"
        training_data.append(TrainingData(name, licence=find_credit(inventory)))
    return training_data


def _load_training_corpus(corpus: Corpus, language: str) -> TrainingCorpus:
    corpus.require_words()
    sentences = list(filter(is_annotated, corpus))
    if not has_senses(sentences):
        cause = "it has no predicate with a roleset or a frame, so there is nothing to learn from"
        raise InputError(corpus.path, None, cause, "Pass a corpus with semantic roles.")
    return TrainingCorpus(language, sentences)
