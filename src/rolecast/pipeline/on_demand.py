"""Training a finished run's models when they are first used.

``pairs/`` has both analyses, the source's labels and the links, and the manifest has the training settings. The
result therefore equals the model that the transfer itself would have trained, and ``steps/`` is not needed. It is
stored in the run's ``models/``, or in the user's cache directory if the run is read-only.
"""

import os
import shutil
from collections.abc import Set
from pathlib import Path

from msgspec import Raw

from rolecast.errors import InputError
from rolecast.execution.locking import LOCK_FILE, lock_directory
from rolecast.execution.shards import read_shard, reduce_gc_frequency
from rolecast.execution.steps import Step, StepRunner, open_pools
from rolecast.inventory import load_inventory
from rolecast.labellers.loading import BUNDLED_LABELLERS, RETRAINED_LABELLER_FILE, find_labeller
from rolecast.pipeline.labeller_training import check_training_data
from rolecast.pipeline.records import AlignedCorpus, EncodedPair, PairLinks
from rolecast.runs.config import TrainingConfig
from rolecast.runs.directory import MODELS_DIRECTORY, RunDirectory
from rolecast.runs.models import ModelName, ModelPaths, copy_model, find_models
from rolecast.utils.files import PathLike, get_cache_directory
from rolecast.utils.hashing import compute_digest
from rolecast.utils.progress import log

_SPLIT = Step("split", "Reading the run's pairs", __name__)
_WORK_DIRECTORY = ".training"


def resolve_labeller(model: PathLike, workers: int | None = None, scheduler: str | None = None) -> Path:
    """Return the labeller file that ``model`` names: a bundled labeller, a file, or a run.

    A run's labeller is trained first if necessary, with ``workers`` or ``scheduler``.
    """
    is_bundled = isinstance(model, str) and model in BUNDLED_LABELLERS
    run_files = (Path(model, MODELS_DIRECTORY, name) for name in (RETRAINED_LABELLER_FILE, ModelName.LABELLER))
    if is_bundled or not RunDirectory.is_run(model) or any(map(Path.exists, run_files)):
        return find_labeller(model)
    models = ensure_models(RunDirectory.open(model), {ModelName.LABELLER}, workers, scheduler)
    if ModelName.LABELLER not in models:
        remedy = "A run trains one only from enough data with rolesets or frames."
        raise InputError(model, None, "this run has no labeller", remedy)
    return models[ModelName.LABELLER]


def resolve_global_model(model: PathLike, workers: int | None = None, scheduler: str | None = None) -> Path:
    """Return the global model file of the run ``model``, trained if necessary with ``workers`` or ``scheduler``."""
    if not RunDirectory.is_run(model):
        remedy = "Pass the directory that `rolecast transfer` wrote as --model."
        raise InputError(model, None, "--method global requires a run's models, and this is not a run", remedy)
    models = ensure_models(RunDirectory.open(model), {ModelName.GLOBAL_MODEL}, workers, scheduler)
    if ModelName.GLOBAL_MODEL not in models:
        raise InputError(model, None, "this run has no global model", "Pass a run whose source has rolesets or frames.")
    return models[ModelName.GLOBAL_MODEL]


def ensure_models(
    run: RunDirectory, required: Set[ModelName], workers: int | None, scheduler: str | None
) -> ModelPaths:
    """Return all of ``run``'s models, after training those of ``required`` that are missing and can be trained.

    Training uses ``workers`` local cores, or the Dask ``scheduler``.
    """
    models, config = _find_run_models(run), run.manifest.config
    if not (config.training and run.manifest.model_key and _has_missing_models(required, models)):
        return models
    if config.using:
        return ensure_models(_open_used_run(run, config.using), required, workers, scheduler) | models
    directory = run.path.absolute() if _is_writable(run) else _get_fallback_directory(run)
    with lock_directory(directory, blocking=True):
        if RunDirectory.open(run.path).manifest.key != run.manifest.key:
            raise InputError(run.path, None, "another transfer has just replaced this run", "Run the command again.")
        models = _find_run_models(run)  # Another process may have trained them while this one waited.
        if _has_missing_models(required, models):
            log.info("Training %s's models on first use. They will be in %s.", run.path, directory / MODELS_DIRECTORY)
            with open_pools(workers, scheduler) as pools:
                runner = StepRunner(directory / _WORK_DIRECTORY, *pools)
                trained_models = _train_from_pairs(runner, run, config.training, required, models)
            for name in trained_models.keys() - models.keys():
                copy_model(trained_models[name], directory / MODELS_DIRECTORY / name)
            shutil.rmtree(runner.cache_directory, ignore_errors=True)  # After an interruption, it stays for resuming.
    return _find_run_models(run)


def _find_run_models(run: RunDirectory) -> ModelPaths:
    return find_models(_get_fallback_directory(run) / MODELS_DIRECTORY) | find_models(run.models_path)


def _get_fallback_directory(run: RunDirectory) -> Path:
    return get_cache_directory().absolute() / "runs" / compute_digest(run.manifest.model_key or run.manifest.key)


def _is_writable(run: RunDirectory) -> bool:
    paths = run.path, run.models_path, run.path / LOCK_FILE
    return all(os.access(path, os.W_OK) for path in paths if path.exists())


def _has_missing_models(required: Set[ModelName], models: ModelPaths) -> bool:
    """A labeller that is known to have too little training data does not count as missing."""
    missing = required - models.keys()
    if missing == {ModelName.LABELLER} and ModelName.LEMMA_STATISTICS in models:
        return check_training_data(models[ModelName.LEMMA_STATISTICS]) is None
    return bool(missing)


def _open_used_run(run: RunDirectory, path: str) -> RunDirectory:
    """Return the run at ``path`` from which ``run`` inherits its models, if it still has the same training data."""
    if RunDirectory.is_run(path) and not run.path.samefile(path):
        used_run = RunDirectory.open(path)
        if used_run.manifest.model_key == run.manifest.model_key:
            return used_run
    cause = f"this model must be trained from the pairs of --using {path}, but that run has moved or changed"
    raise InputError(run.path, None, cause, "Restore that run, or use it directly at its new path.")


@reduce_gc_frequency()
def _train_from_pairs(
    runner: StepRunner, run: RunDirectory, config: TrainingConfig, required: Set[ModelName], available: ModelPaths
) -> ModelPaths:
    from rolecast.pipeline.transfer import add_reanalysis, train_models  # Slow to import, and rarely needed.

    manifest, pair_shards = run.manifest, [path.absolute() for path in run.shard_paths]
    sources, targets, links = runner.map_shards_to_many(
        _SPLIT, _split_pairs, pair_shards, settings=None, directories=[None] * 3
    )
    aligner, source_language = manifest.config.aligner or "", manifest.source.language or ""
    corpus = AlignedCorpus(sources, targets, links, aligner, manifest.target, source_language)
    inventory = load_inventory(str(run.inventory_path)) if run.inventory_path.exists() else None
    return train_models(runner, add_reanalysis(runner, corpus, config), config, inventory, required, available)


def _split_pairs(shard: Path) -> tuple[list[Raw], list[Raw], list[PairLinks]]:
    """The targets keep their final labels, which projection replaces and training ignores."""
    pairs = read_shard(shard, EncodedPair)
    return [pair.source for pair in pairs], [pair.target for pair in pairs], read_shard(shard, PairLinks)
