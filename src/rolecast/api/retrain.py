"""``rolecast.retrain``: retrains a run's labeller on the review decisions, and relabels what is undecided."""

from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rolecast.annotations.reviewed_run import detect_label_scheme
from rolecast.errors import InputError, RolecastError
from rolecast.execution.locking import lock_directory
from rolecast.execution.shards import read_shard
from rolecast.inventory import Inventory, load_inventory
from rolecast.labellers import (
    INPUT_SYNTAX,
    Labeller,
    NeuralSettings,
    TrainingCorpus,
    check_neural_settings,
    train_labeller,
)
from rolecast.labellers.adaptation import adapt_labeller
from rolecast.labellers.storage import read_labeller_info
from rolecast.model import Pair, Sentence
from rolecast.pipeline.on_demand import ensure_models
from rolecast.retraining.cross_validation import HeldOutScore, fit_relabeller
from rolecast.retraining.run_update import Relabelling, update_run
from rolecast.retraining.training_data import collect_training_data
from rolecast.runs.directory import STEPS_DIRECTORY, RunDirectory
from rolecast.runs.models import ModelName, copy_model
from rolecast.runs.retraining import get_retrained_labeller_path, get_shard_paths, read_label_versions
from rolecast.utils.files import PathLike
from rolecast.utils.progress import log

MIN_REVIEWED_SENTENCES = 20
"""With fewer, the gain cannot be measured."""
_FEATURE_FOLD_COUNT, _NEURAL_FOLD_COUNT = 5, 2
_MAX_BASE_SENTENCES = 20_000


class RetrainingResult(NamedTuple):
    sentence_count: int
    """The sentences with decisions that the labeller was trained on."""
    score: HeldOutScore | None
    """None if there are too few to hold any out."""
    is_relabelled: bool


def retrain(
    run: PathLike,
    *,
    undo: bool = False,
    epochs: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> RetrainingResult:
    """Train a run's labeller further on its review decisions, and relabel what is undecided if that is a gain.

    Args:
        run: The run directory, which is updated in place. Its decisions are not modified.
        undo: Restore the labels and the labeller of the transfer instead.
        epochs: For a neural labeller, the number of epochs. The default depends on the number of decisions.
        workers: The number of cores to use. Defaults to all.
        scheduler: The address of a Dask scheduler, whose workers relabel the run instead.

    Returns:
        The number of reviewed sentences, the errors on held-out decisions before and after, and whether the run was
        relabelled.
    """
    directory = _open_run(run)
    inventory = load_inventory(str(directory.inventory_path)) if directory.inventory_path.exists() else None
    if undo:
        with lock_directory(directory.path):
            update_run(_open_run(run), None, inventory, workers, scheduler)
            get_retrained_labeller_path(directory).unlink(missing_ok=True)
        log.info("Restored the labels and the labeller of the transfer. The decisions are unchanged.")
        return RetrainingResult(0, None, False)
    if directory.manifest.target.inventory is None:
        raise InputError(run, None, "a labeller needs rolesets or frames, and this run has none", "Use rules instead.")
    if directory.manifest.config.given == "positions":
        cause = "this run keeps the positions of --given positions, which retraining would change"
        raise InputError(run, None, cause, "Train a labeller with `rolecast train RUN` instead.")
    data = collect_training_data(directory)
    if not (data.reviewed or data.group_sentences):
        remedy = "Correct some labels with `rolecast review RUN`, or import them with --import."
        raise InputError(run, None, "this run has no decisions to learn from", remedy)
    models = ensure_models(directory, {ModelName.LABELLER}, workers, scheduler)
    with lock_directory(directory.path):
        if _open_run(run).manifest.shards != directory.manifest.shards:
            raise InputError(run, None, "another command has just changed this run", "Run the command again.")
        work_directory = directory.path.absolute() / STEPS_DIRECTORY / "retraining"
        work_directory.mkdir(parents=True, exist_ok=True)
        base_path = models.get(ModelName.LABELLER) or _train_base(directory, work_directory, inventory, workers)
        is_neural = read_labeller_info(base_path).encoder is not None
        if is_neural:
            check_neural_settings(NeuralSettings(epochs=epochs, start_from=base_path))
        elif epochs is not None:
            raise RolecastError("--epochs needs a neural labeller, and this run has a feature labeller. Omit it.")

        def train(sentences: list[Sentence]) -> Labeller:
            sentences, info = [*sentences, *data.group_sentences], directory.manifest.target
            return adapt_labeller(base_path, sentences, info=info, inventory=inventory, epochs=epochs, workers=workers)

        relabeller, score = None, None
        if len({entry.sentence.words for entry in data.reviewed}) >= MIN_REVIEWED_SENTENCES:
            fold_count = _NEURAL_FOLD_COUNT if is_neural else _FEATURE_FOLD_COUNT
            scheme, predicates_given = detect_label_scheme(directory), directory.manifest.config.given is not None
            relabeller, score = fit_relabeller(
                data.reviewed, train, scheme, fold_count, predicates_given=predicates_given
            )
            log.info("%s", _format_score(score, len(data.reviewed)))
        labeller_path = work_directory / "labeller"
        train([entry.sentence for entry in data.reviewed]).save(labeller_path)
        copy_model(labeller_path, get_retrained_labeller_path(directory))
        log.info("`rolecast label --model %s` now uses the retrained labeller.", directory.path)
        is_relabelled = bool(relabeller and score and score.is_gain)
        if relabeller and is_relabelled:
            update_run(directory, Relabelling(relabeller, labeller_path, data.protected), inventory, workers, scheduler)
            log.info("Relabelled what is undecided. `rolecast retrain %s --undo` reverts that.", directory.path)
        elif score:
            log.info("The run's labels are unchanged, since the gain is not above its standard error.")
        else:
            message = "The run's labels are unchanged: measuring a gain needs decisions in %d sentences, not %d."
            log.info(message, MIN_REVIEWED_SENTENCES, len(data.reviewed))
        labeller_path.unlink(missing_ok=True)
    return RetrainingResult(len(data.reviewed), score, is_relabelled)


def _open_run(path: PathLike) -> RunDirectory:
    """A run is also unfinished after an interrupted retraining, which this one completes."""
    run = RunDirectory.open(path, require_finished=False)
    return run if len(read_label_versions(run)) > 1 else RunDirectory.open(path)


def _train_base(run: RunDirectory, directory: Path, inventory: Inventory | None, workers: int | None) -> Path:
    """Return a labeller in ``directory`` for a ``run`` that is too small to have its own. It has only to be a start."""
    config, info = run.manifest.config, run.manifest.target
    shards = get_shard_paths(run, read_label_versions(run)[0])
    targets = (pair.target for shard in shards for pair in read_shard(shard, Pair) if pair.target.propositions)
    corpus = TrainingCorpus(info.language or "", list(islice(targets, _MAX_BASE_SENTENCES)))
    pipeline = config.target_analyzer.pipeline if config.target_analyzer else INPUT_SYNTAX
    pipeline = config.training.pipeline if config.training else pipeline
    path = directory / "base"
    train_labeller([corpus], info=info, pipeline=pipeline, inventory=inventory, workers=workers).save(path)
    return path


def _format_score(score: HeldOutScore, sentence_count: int) -> str:
    before, after = score.before, score.after
    rows = [
        ("Predicates", before.predicates, after.predicates),
        ("Arguments", before.arguments, after.arguments),
        ("All", before.total, after.total),
    ]
    lines = [f"Errors on the decisions in {sentence_count:,} sentences, each held out from training in turn:"]
    lines.append(f"{'':<12}{'Transfer':>10}{'Retrained':>11}{'Removed':>9}")
    lines += [f"{name:<12}{old:>10,}{new:>11,}{(old - new) / max(old, 1):>9.1%}" for name, old, new in rows]
    lines[-1] += f" ± {score.standard_error / max(before.total, 1):.1%}"
    lines.append(f"{'F1':<12}{before.f1:>10.1f}{after.f1:>11.1f}")
    return "\n".join(lines)
