"""Checks that run before any slow step, and the resolution of a transfer's options against its input."""

from itertools import repeat
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from rolecast.corpus.validation import collect_input_warnings, collect_language_errors, detect_untranslated_target
from rolecast.encoders.languages import check_encoder_language
from rolecast.errors import InputError
from rolecast.formats import check_links
from rolecast.inventory import Inventory
from rolecast.labellers import INPUT_SYNTAX, check_neural_settings
from rolecast.labellers.loading import find_labeller
from rolecast.labellers.storage import read_labeller_info
from rolecast.model import CorpusInfo
from rolecast.pipeline.analysis import Language
from rolecast.pipeline.config import TransferOptions
from rolecast.pipeline.reading import InputShards, InputSide
from rolecast.runs.config import AnalyzerConfig, NeuralConfig, RunConfig, TrainingConfig
from rolecast.runs.directory import RunDirectory
from rolecast.syntax import TOKENS_ONLY, load_analyzer, load_installed_analyzer
from rolecast.utils.files import PathLike
from rolecast.utils.progress import log


class TransferPlan(NamedTuple):
    config: RunConfig
    """Without the fields that depend on the results of steps."""
    source_info: CorpusInfo
    target_info: CorpusInfo
    source_labeller: Path | None
    """Set if the source has no annotation."""


def check_earlier_run(options: TransferOptions, directory: Path) -> None:
    """Raise unless ``options.using`` is None, or a run with the same languages that is not in ``directory``."""
    if options.using is None:
        return
    earlier_run = RunDirectory.open(options.using)
    if directory.exists() and earlier_run.path.samefile(directory):
        cause = "the new run would overwrite the run that --using names"
        raise InputError(options.using, None, cause, "Pass another directory as -o.")
    actual = earlier_run.manifest.source.language, earlier_run.manifest.target.language
    expected = options.source.code, options.target.code
    if actual != expected:
        cause = "this run is from {} to {}, not from {} to {}".format(*actual, *expected)
        raise InputError(options.using, None, cause, "Pass a run with the same languages as --using.")


def plan_transfer(
    options: TransferOptions, shards: InputShards, inventory: Inventory | None, model_pipeline: str | None
) -> TransferPlan:
    """Validate the input, and return the resolved configuration.

    Args:
        options: The user's options.
        shards: The input, as read.
        inventory: The inventory that ``options`` names.
        model_pipeline: The pipeline of the models that ``options.using`` supplies, if there are any.
    """
    _check_input(options, shards, inventory)
    source_labeller, source_info = None, replace(options.text.source_info, language=options.source.code)
    if not shards.source.statistics.is_annotated:
        source_labeller, source_info = _find_source_labeller(options)
    _check_inventories(options, source_info, inventory)
    # A labelled text that is stored as jsonl still names the format that it was first read from.
    export_format = "conllu" if source_labeller or source_info.format == "text" else source_info.format
    config = RunConfig(
        method=options.method,
        given=options.given,
        tokenized=options.text.tokenized,
        source_analyzer=_resolve_analyzer(shards.source, options.source),
        target_analyzer=_resolve_analyzer(shards.target, options.target),
        source_model=str(options.source_model or options.source.code) if source_labeller else None,
        translation_model=options.translation_model or _detect_translation(options.text.target),
        training=_resolve_training(options, shards, model_pipeline) if shards.has_senses else None,
        using=str(Path(options.using).resolve()) if options.using else None,
    )
    target_info = replace(source_info, language=options.target.code, format=export_format)
    return TransferPlan(config, source_info, target_info, source_labeller)


def resolve_neural_config(options: TransferOptions) -> NeuralConfig | None:
    """Return the stored form of ``options.neural``, with its encoder resolved."""
    if (settings := options.neural) is None:
        return None
    start_from = str(settings.start_from) if settings.start_from else None
    return NeuralConfig(check_neural_settings(settings), settings.epochs, start_from, settings.device)


def _check_input(options: TransferOptions, shards: InputShards, inventory: Inventory | None) -> None:
    source, target = shards.source.statistics, shards.target.statistics
    languages, target_path = (options.source.code, options.target.code), options.text.target or options.text.source
    for path, statistics in ((options.text.source, source), (target_path, target)):
        if not statistics.word_count:
            raise InputError(path, None, "the input has no sentences", "Check the path.")
    if options.given and not shards.target.proposition_count:
        raise InputError(target_path, None, f"it has no labels for --given {options.given} to keep", "Omit --given.")
    if not options.skip_language_check and (errors := collect_language_errors(options.text, (source, target))):
        raise errors[0]
    if options.links is not None:  # Only the number of lines can be checked before tokenization.
        links = options.read_link_file(shards.pair_count)
        check_links(options.links, (() for _ in links), repeat((0, 0), shards.pair_count))
    for warning in detect_untranslated_target(source, target, *languages) + collect_input_warnings(
        source, None if shards.sentence_links else target, inventory
    ):
        log.warning("%s", warning)


def _check_inventories(options: TransferOptions, source_info: CorpusInfo, inventory: Inventory | None) -> None:
    """Raise unless all inputs that have senses use the source's inventory."""
    inputs = [(options.using, RunDirectory.open(options.using).manifest.source)] if options.using else []
    if options.given == "predicates" and options.text.target and options.text.corpora:
        inputs.append((options.text.target, options.text.corpora[1].info))
    if options.inventory and inventory:
        inputs.append((options.inventory, CorpusInfo(inventory=inventory.name)))
    for path, info in inputs:
        if info.inventory and source_info.inventory and info.inventory != source_info.inventory:
            cause = f"its senses are {info.inventory}'s, but the source's are {source_info.inventory}'s"
            raise InputError(path, None, cause, "PropBank and FrameNet need separate runs.")


def _find_source_labeller(options: TransferOptions) -> tuple[Path, CorpusInfo]:
    """Return the labeller for a source with no annotation, and the source's info once it is labelled."""
    language = options.source.code
    if options.source_model is None and language != "en":
        remedy = "Pass an annotated source, or a labeller for that language as --source-model."
        raise InputError(options.text.source, None, f"it is in {language!r} and has no annotation", remedy)
    path = options.source_labeller or find_labeller(language)
    info = read_labeller_info(path)
    if info.encoder and info.language != language:
        check_encoder_language(info.encoder, language)
    elif info.language != language:
        cause = f"this labeller is for {info.language!r}, but --source-lang is {language!r}"
        raise InputError(path, None, cause, "Pass a labeller for the source's language as --source-model.")
    return path, CorpusInfo(language, info.inventory, info.inventory_version, options.text.source_info.format)


def _detect_translation(target: PathLike | None) -> str | None:
    """``rolecast translate`` leaves its translation memory beside its output, but does not record the model."""
    path = Path(target or "").resolve()
    return "rolecast translate" if (path.parent / f".{path.name}.memory").is_file() else None


def _resolve_analyzer(side: InputSide, language: Language) -> AnalyzerConfig | None:
    """Raises an error that says what to install, if ``side`` needs a pipeline that is missing."""
    if not side.statistics.needs_parsing:
        return None
    analyzer = load_analyzer(language.code, language.pipeline)
    return AnalyzerConfig(analyzer.pipeline, analyzer.name)


def _resolve_training(options: TransferOptions, shards: InputShards, pipeline: str | None) -> TrainingConfig:
    source, target = options.source, options.target
    if pipeline is None:  # spaCy is preferred to the input's syntax, so that the models can label raw text.
        pipeline = load_installed_analyzer(target.code, target.pipeline).pipeline
        if pipeline == TOKENS_ONLY and not shards.target.statistics.needs_parsing:
            pipeline = INPUT_SYNTAX
    has_model_analysis = pipeline == INPUT_SYNTAX or (
        options.text.target_format == "text"
        and Language(target.code, pipeline).identify_analyzer() == target.identify_analyzer()
    )
    is_annotated = shards.source.statistics.is_annotated
    if options.neural:
        includes_source = is_annotated
    else:  # A feature labeller shares only tree features between languages, so both sides need spaCy's trees.
        default, selected = (load_installed_analyzer(source.code, name).pipeline for name in (None, source.pipeline))
        includes_source = pipeline not in (INPUT_SYNTAX, TOKENS_ONLY) and selected == default != TOKENS_ONLY
    source_model = options.source_model or source.code
    has_gold_counts = not is_annotated and source.code == "en" and source_model == "en"
    return TrainingConfig(
        pipeline=pipeline,
        reanalyzes_target=not has_model_analysis,
        includes_source=includes_source,
        gold_role_counts="en" if has_gold_counts else None,
        neural=resolve_neural_config(options),
    )
