"""The step that labels sentences with a labeller or a global model: for ``label``, and for a raw source."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rolecast.execution.file_hash import hash_path
from rolecast.execution.shards import read_shard
from rolecast.execution.steps import Step, StepRunner
from rolecast.global_model.model import GlobalModel
from rolecast.labellers import INPUT_SYNTAX
from rolecast.labellers.batch_labelling import label_batch
from rolecast.labellers.loading import load_prepared_labeller
from rolecast.labellers.storage import read_labeller_info
from rolecast.model import Proposition, Sentence
from rolecast.model.options import Device, Given, LabellingMethod, Predicates
from rolecast.pipeline.analysis import Language
from rolecast.syntax import TOKENS_ONLY, load_analyzer
from rolecast.utils.model_files import load_cached
from rolecast.utils.workers import split_into_batches

_LABEL = Step("label", "Labelling", __name__)
_SHARD_SIZE = 500
_NEURAL_SHARD_SIZE = 128
"""Smaller, so that a short text uses every core."""


class LabellingTask(NamedTuple):
    model_path: Path
    language: Language
    """With the pipeline that the model was trained with."""
    method: LabellingMethod
    given: Given | None
    predicates: Predicates
    device: Device | None = None
    """Where a neural labeller runs. None for any other model."""


def label_sentences(runner: StepRunner, sentences: Iterable[Sentence], task: LabellingTask) -> Iterator[Sentence]:
    """Label ``sentences`` as ``task`` specifies, in shards that ``runner`` caches. Return them in input order."""
    batches = split_into_batches(sentences, _NEURAL_SHARD_SIZE if task.device else _SHARD_SIZE)
    shards = [runner.store_shard("read", batch) for batch in batches]
    labelled_shards = _label_shards(runner, _LABEL, shards, task)
    return (sentence for shard in labelled_shards for sentence in read_shard(shard, Sentence))


def label_source(
    runner: StepRunner, shards: Sequence[Path], model_path: Path, language: str, predicates: Predicates, device: Device
) -> list[Path]:
    """Return ``shards`` in ``language`` with the ``predicates`` that ``model_path`` predicts on ``device``."""
    info = read_labeller_info(model_path)
    task = LabellingTask(
        model_path, Language(language, info.pipeline), "best", None, predicates, device if info.encoder else None
    )
    return _label_shards(runner, _LABEL._replace(description="Labelling the source"), shards, task)


def _label_shards(runner: StepRunner, step: Step, shards: Sequence[Path], task: LabellingTask) -> list[Path]:
    analyzer = INPUT_SYNTAX if task.language.pipeline == INPUT_SYNTAX else task.language.identify_analyzer()
    settings = hash_path(task.model_path), analyzer, task.method, task.given, task.predicates, task.device
    with runner.use_threads() if task.device else nullcontext():
        return runner.map_shards(step, partial(_label_shard, task, runner.pool.thread_count), shards, settings=settings)


def _label_shard(task: LabellingTask, thread_count: int, shard: Path) -> list[Sentence]:
    sentences = read_shard(shard, Sentence)
    if task.method != "global":
        labeller = load_prepared_labeller(task.model_path, task.language.code, task.device or "cpu", thread_count)
        return labeller.label(sentences, task.given, task.predicates)
    uses_input_syntax = task.language.pipeline == INPUT_SYNTAX
    analyzer = load_analyzer(task.language.code, TOKENS_ONLY if uses_input_syntax else task.language.pipeline)
    predict = partial(_predict_with_global_model, task)
    return label_batch(sentences, predict, analyzer, uses_input_syntax=uses_input_syntax, given=task.given)


def _predict_with_global_model(task: LabellingTask, sentences: list[Sentence]) -> Iterator[list[Proposition]]:
    model = load_cached(GlobalModel.from_file, task.model_path)
    for sentence in sentences:
        verbs_only = task.predicates == "verbs" and sentence.tags and not task.given
        yield [
            proposition
            for proposition in model.label_sentence(sentence, task.given)
            if not verbs_only or sentence.tags[proposition.require_anchor()] == "VERB"
        ]
