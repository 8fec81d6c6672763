"""The step graph of a transfer.

    run_steps:     read ─ analyze ─ align ─ label source ─ reanalyze ─ train_models ─ project ─ refine ─ write

    train_models:  project (best) ─ lemma statistics ─┬─ sample ─ train               (the labeller)
                                                      └─ realign ─ contexts ─ global  (the global model)

With ``--documents``, read also aligns sentences, and ``documents`` regroups them before and after align.

A transfer trains only the models that its method applies. ``on_demand`` trains the others from ``pairs/`` when they
are first used.

To add a step, write a module with a ``Step(name, description, __name__)`` and a function that passes it to the
``StepRunner``, and call that function here. Its cache key follows from the module's imports.
"""

import shutil
from collections.abc import Set
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from rolecast.corpus.documents import ParallelDocuments
from rolecast.execution.shards import reduce_gc_frequency, verify_shard
from rolecast.execution.steps import StepRunner
from rolecast.inventory import Inventory, load_inventory
from rolecast.model import CorpusInfo
from rolecast.pipeline.alignment import LinkShards, ShardPairs, align_shards, import_links
from rolecast.pipeline.analysis import Language, analyze_sides, reanalyze_shards, tokenize_side
from rolecast.pipeline.cache_keys import compute_model_key, compute_run_key
from rolecast.pipeline.config import TransferOptions
from rolecast.pipeline.documents import concatenate_links, read_documents, split_links
from rolecast.pipeline.global_training import train_global_model
from rolecast.pipeline.inheritance import InheritedModels
from rolecast.pipeline.labeller_training import build_training_sample, check_training_data, train_target_labeller
from rolecast.pipeline.labelling import label_source
from rolecast.pipeline.lemma_statistics import build_lemma_statistics
from rolecast.pipeline.output import write_outputs
from rolecast.pipeline.preflight import TransferPlan, plan_transfer
from rolecast.pipeline.previous_run import reject_read_only_run
from rolecast.pipeline.projection import project_shards
from rolecast.pipeline.reading import InputShards, read_input
from rolecast.pipeline.records import AlignedCorpus
from rolecast.pipeline.refinement import REQUIRED_MODELS, RefinedShards, RefinementSettings, refine_shards
from rolecast.runs.config import LabellerOutcome, RunConfig, TrainingConfig
from rolecast.runs.directory import MANIFEST_FILE, PAIRS_DIRECTORY, STEPS_DIRECTORY, RunDirectory
from rolecast.runs.integrity import record_checksums, replace_editable_files
from rolecast.runs.manifest import Manifest, write_manifest
from rolecast.runs.models import ModelName, ModelPaths, find_models, replace_models
from rolecast.runs.retraining import discard_retraining
from rolecast.utils.progress import log
from rolecast.utils.workers import Pool

_RECORDED_DISTRIBUTIONS = ("rolecast", "spacy", "numpy", "numba", "ctranslate2")


class _Transfer(NamedTuple):
    """A transfer whose input has been read and validated."""

    options: TransferOptions
    plan: TransferPlan
    input: InputShards
    extra_inputs: list[InputShards]
    inventory: Inventory | None
    inherited: InheritedModels | None
    directory: Path
    previous_run: RunDirectory | None
    """What the directory held before this transfer."""


class _Result(NamedTuple):
    shards: RefinedShards
    aligner: str
    models: ModelPaths
    model_key: str


@reduce_gc_frequency()
def run_transfer(
    options: TransferOptions, directory: Path, command: str, inherited: InheritedModels | None, pools: tuple[Pool, Pool]
) -> RunDirectory:
    """Run or resume a transfer, and return the finished run.

    Args:
        options: The user's options.
        directory: The absolute path of the run directory, which the caller has locked.
        command: The command line to record.
        inherited: The models of ``options.using``.
        pools: The result of ``open_pools``.
    """
    manifest = Manifest(
        command=command,
        versions={name: version(name) for name in _RECORDED_DISTRIBUTIONS},
        inputs=options.hash_inputs(),
        file_order=options.text.file_order,
        source=replace(options.text.source_info, language=options.source.code),
        target=CorpusInfo(options.target.code),
    )
    inventory = load_inventory(str(options.inventory)) if options.inventory else None
    key = compute_run_key(options, manifest, inventory, inherited and inherited.identify_models(options.method))
    manifest = replace(manifest, key=key)
    previous_run = RunDirectory.open(directory, require_finished=False) if RunDirectory.is_run(directory) else None
    if previous_run is None:  # A previous result stays readable until the new one is ready.
        write_manifest(directory / MANIFEST_FILE, manifest)
    elif previous_run.manifest.key == key and previous_run.is_complete():
        return previous_run
    else:
        reject_read_only_run(previous_run)

    runner = StepRunner(directory / STEPS_DIRECTORY, *pools)
    try:
        keep_target_labels = options.given is not None
        if isinstance(options.text, ParallelDocuments):
            shards = read_documents(runner, options.text, options.aligner, keep_target_labels=keep_target_labels)
        else:
            shards = read_input(runner, options.text, keep_target_labels=keep_target_labels)
        extra_shards = [read_input(runner, text) for text in options.extra_texts]
        plan = plan_transfer(options, shards, inventory, inherited.get_pipeline() if inherited else None)
    except BaseException:
        if previous_run is None:  # There is nothing to resume from yet.
            shutil.rmtree(runner.cache_directory, ignore_errors=True)
            (directory / MANIFEST_FILE).unlink()
        raise
    transfer = _Transfer(options, plan, shards, extra_shards, inventory, inherited, directory, previous_run)
    return _write_run(runner, transfer, manifest, run_steps(runner, transfer))


def run_steps(runner: StepRunner, transfer: _Transfer) -> _Result:
    """Run the steps of ``transfer`` from analysis to refinement with ``runner``, and return the pairs and models."""
    options, plan, training = transfer.options, transfer.plan, transfer.plan.config.training
    inherited_models = transfer.inherited.copy_to_cache(runner) if transfer.inherited else {}
    # An explicit --neural is a request to train, whatever the method.
    required_models = REQUIRED_MODELS[options.method] | ({ModelName.LABELLER} if options.neural else set())
    verbs_only = bool(plan.source_labeller) and options.predicates == "verbs" and options.method != "best"
    settings = RefinementSettings(options.method, options.given, verbs_only and not options.given)

    sources, targets = analyze_sides(
        runner,
        (transfer.input.source, options.source, "the source"),
        (transfer.input.target, options.target, "the translation"),
    )
    sentence_links = transfer.input.sentence_links
    if sentence_links:
        shard_pairs = concatenate_links(runner, sentence_links, sources, targets)
    else:
        shard_pairs = list(zip(sources, targets, strict=True))
    links = _link_words(runner, transfer, shard_pairs, inherited_models.get(ModelName.ALIGNER))
    if plan.source_labeller:
        sources = label_source(
            runner, sources, plan.source_labeller, options.source.code, options.predicates, options.aligner.device
        )
    corpus = AlignedCorpus(sources, targets, links.shards, links.aligner, plan.target_info, options.source.code)
    if sentence_links:
        corpus = split_links(runner, sentence_links, corpus)
    if training and (required_models or settings.verbs_only or settings.given):
        corpus = add_reanalysis(runner, corpus, training)

    models: ModelPaths = {}
    model_key = ""
    if training and transfer.inherited:
        models, model_key = inherited_models, transfer.inherited.run.manifest.model_key
    elif training:
        model_key = compute_model_key(corpus, training, transfer.inventory)
        reusable_models = _find_reusable_models(transfer.previous_run, model_key)
        models = train_models(runner, corpus, training, transfer.inventory, required_models, reusable_models)
    if ModelName.GLOBAL_MODEL in required_models - models.keys():
        log.warning("--method %s requires rolesets or frames in the source; using --method direct.", options.method)

    # With `best`, these arguments equal those in train_models, so the projection is computed once.
    count_lemmas = options.method == "best" and training is not None and transfer.inherited is None
    projected = project_shards(
        runner, corpus, "best" if options.method == "best" else "direct", count_lemmas=count_lemmas
    )
    refined = refine_shards(runner, corpus, projected.pairs, settings, models, transfer.directory / PAIRS_DIRECTORY)

    models = {name: path for name, path in models.items() if name is not ModelName.ALIGNER}
    if links.model_path:
        models[ModelName.ALIGNER] = links.model_path
    return _Result(refined, links.aligner, models, model_key)


def train_models(
    runner: StepRunner,
    corpus: AlignedCorpus,
    config: TrainingConfig,
    inventory: Inventory | None,
    required: Set[ModelName],
    available: ModelPaths,
) -> ModelPaths:
    """Train the models that are missing, and return them together with ``available``.

    Training always uses the ``best`` projection, so the models do not depend on the run's method.

    Args:
        runner: Runs and caches the steps.
        corpus: The training data, after ``add_reanalysis``.
        config: The training settings.
        inventory: The role sets of senses, for the labeller.
        required: The models to return. The labeller is omitted if there is too little data.
        available: Models that were already trained on the same data.
    """
    models, missing = dict(available), required - available.keys()
    if missing and ModelName.LEMMA_STATISTICS not in models:
        projected = project_shards(runner, corpus, "best", count_lemmas=True)
        models[ModelName.LEMMA_STATISTICS] = build_lemma_statistics(runner, projected.lemma_counts)
    if ModelName.GLOBAL_MODEL in missing:
        models[ModelName.GLOBAL_MODEL] = train_global_model(runner, corpus, models[ModelName.LEMMA_STATISTICS], config)
    if ModelName.LABELLER in missing and not check_training_data(models[ModelName.LEMMA_STATISTICS]):
        projected = project_shards(runner, corpus, "best", count_lemmas=True)
        sample = build_training_sample(runner, corpus, projected.pairs, models[ModelName.LEMMA_STATISTICS])
        models[ModelName.LABELLER] = train_target_labeller(runner, corpus, sample, config, inventory)
    return models


def add_reanalysis(runner: StepRunner, corpus: AlignedCorpus, config: TrainingConfig) -> AlignedCorpus:
    """Return ``corpus`` with its targets analyzed by ``config``'s pipeline too, unless that is their analysis."""
    if not config.reanalyzes_target:
        return corpus
    language = Language(corpus.info.language or "", config.pipeline)
    return corpus._replace(reanalyzed_targets=reanalyze_shards(runner, corpus.targets, language))


def _link_words(runner: StepRunner, transfer: _Transfer, shards: ShardPairs, model_path: Path | None) -> LinkShards:
    options = transfer.options
    if options.links is not None:
        read_links = partial(options.read_link_file, transfer.input.pair_count)
        return import_links(runner, shards, options.links, read_links, options.text.untokenized_sides)
    extra_shards: ShardPairs = []
    for extra_input in transfer.extra_inputs:
        sources = tokenize_side(runner, extra_input.source, options.source, "the bitext's source")
        targets = tokenize_side(runner, extra_input.target, options.target, "the bitext's translation")
        extra_shards += zip(sources, targets, strict=True)
    return align_shards(runner, shards, extra_shards, options.aligner, model_path=model_path)


def _find_reusable_models(previous_run: RunDirectory | None, model_key: str) -> ModelPaths:
    """An unfinished run's ``models/`` may still hold the files of the run before it."""
    if previous_run and previous_run.manifest.finished and previous_run.manifest.model_key == model_key:
        return find_models(previous_run.models_path)
    return {}


def _get_labeller_outcome(config: RunConfig, result: _Result) -> LabellerOutcome:
    if config.training is None:
        return LabellerOutcome("no_senses")
    if ModelName.LABELLER in result.models:
        return LabellerOutcome("inherited" if config.using else "trained")
    statistics_path = result.models.get(ModelName.LEMMA_STATISTICS)
    shortage = check_training_data(statistics_path) if statistics_path else None
    if config.using:
        return LabellerOutcome("inherited" if result.model_key and not shortage else "not_inherited")
    return shortage or LabellerOutcome("deferred")


def _write_run(runner: StepRunner, transfer: _Transfer, manifest: Manifest, result: _Result) -> RunDirectory:
    """Replace the directory's previous result. The manifest says "unfinished" until every file is written."""
    plan, directory, previous_run = transfer.plan, transfer.directory, transfer.previous_run
    labeller = _get_labeller_outcome(plan.config, result)
    encoder = transfer.options.aligner.encoder if result.aligner in ("encoder", "hybrid") else None
    manifest = replace(
        manifest,
        config=replace(plan.config, aligner=result.aligner, encoder=encoder, labeller=labeller),
        source=plan.source_info,
        target=plan.target_info,
        shards=tuple(path.name for path in result.shards.pairs),
        model_key=result.model_key,
    )
    for path in result.shards.summaries:  # A malformed one would otherwise be found with the run half replaced.
        verify_shard(path)
    write_manifest(directory / MANIFEST_FILE, manifest)
    run = RunDirectory(directory, manifest)
    replace_models(run.models_path, result.models)
    discard_retraining(run)
    if transfer.inventory:
        transfer.inventory.save(run.inventory_path)
    else:
        run.inventory_path.unlink(missing_ok=True)
    with replace_editable_files(previous_run, run):
        summary = write_outputs(runner, run, result.shards.summaries, transfer.inventory)
    outputs = {run.corpus_path, run.export_path, run.report_path, run.lexicon_path, *run.models_path.glob("[!.]*")}
    manifest = replace(
        record_checksums(run),
        outputs=tuple(sorted(path.relative_to(directory).as_posix() for path in outputs if path.exists())),
        summary=f"{summary}\n{'Labeller':<12}{labeller.caption}",
        seconds=runner.seconds,
        finished=True,
    )
    write_manifest(directory / MANIFEST_FILE, manifest)
    runner.remove_stale_files(directory / PAIRS_DIRECTORY)
    return RunDirectory(directory, manifest)
