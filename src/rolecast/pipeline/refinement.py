"""The step that produces the final pairs: projected labels, refined by the corpus-level models.

It collects the report's statistics in the same pass, while the pairs are decoded.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from rolecast.execution.file_hash import hash_path
from rolecast.execution.shards import read_shard
from rolecast.execution.steps import Step, StepRunner
from rolecast.global_model.model import GlobalModel, apply_combined_method, apply_global_method
from rolecast.global_model.partial_annotation import replace_target_propositions, restrict_to_given, restrict_to_verbs
from rolecast.labellers import load_labeller
from rolecast.model import DropReason, Pair, Proposition, Sentence
from rolecast.model.options import Given, TransferMethod
from rolecast.pipeline.records import AlignedCorpus, get_model_inputs, replace_target_analysis
from rolecast.refinement.decoding import build_partial_annotation, merge_predictions
from rolecast.refinement.lemma_statistics import LemmaStatisticsTable
from rolecast.report.findings import ShardSummary, summarize_shard
from rolecast.runs.models import ModelName, ModelPaths
from rolecast.syntax.sentence_boundaries import confine_labels
from rolecast.utils.model_files import load_cached

_REFINE = Step("refine", "Refining the labels", __name__)

REQUIRED_MODELS: dict[TransferMethod, frozenset[ModelName]] = {
    "best": frozenset({ModelName.LEMMA_STATISTICS, ModelName.LABELLER}),
    "direct": frozenset(),
    "global": frozenset({ModelName.GLOBAL_MODEL}),
    "combined": frozenset({ModelName.GLOBAL_MODEL}),
}
"""The models that each method applies. If they cannot be trained, the method only projects."""


class RefinementSettings(NamedTuple):
    method: TransferMethod
    given: Given | None
    verbs_only: bool
    """Whether to drop predicates that were projected to a token that is not a verb."""


class RefinedShards(NamedTuple):
    pairs: list[Path]
    summaries: list[Path]


def refine_shards(
    runner: StepRunner,
    corpus: AlignedCorpus,
    pair_shards: Sequence[Path],
    settings: RefinementSettings,
    models: ModelPaths,
    output_directory: Path,
) -> RefinedShards:
    """Return the final pairs, and a ``ShardSummary`` for each shard.

    Args:
        runner: Runs and caches the step.
        corpus: The input of projection. With ``settings.given``, its targets have the labels to preserve.
        pair_shards: The output of projection.
        settings: The method and its options.
        models: The available models. Only those that the method requires are applied.
        output_directory: Where to write the final pairs.
    """
    models = {name: path for name, path in models.items() if name in REQUIRED_MODELS[settings.method]}
    inputs = get_model_inputs(pair_shards, corpus.reanalyzed_targets or (corpus.targets if settings.given else None))
    model_hashes = {name.value: hash_path(path) for name, path in models.items()}
    languages = corpus.source_language or "und", corpus.info.language or "und"
    function = partial(_refine_shard, settings, models, languages)
    return RefinedShards(
        *runner.map_shards_to_many(
            _REFINE,
            function,
            *inputs,
            settings=(settings, model_hashes, languages),
            directories=[output_directory, None],
        )
    )


def _refine_shard(
    settings: RefinementSettings,
    models: ModelPaths,
    languages: tuple[str, str],
    pair_shard: Path,
    analysis_shard: Path | None = None,
) -> tuple[list[Pair], list[ShardSummary]]:
    projected = read_shard(pair_shard, Pair)
    if analysis_shard is None:
        pairs = _refine_pairs(projected, [()] * len(projected), settings, models)
    else:
        analyses = read_shard(analysis_shard, Sentence)
        given_labels = [analysis.propositions if settings.given else () for analysis in analyses]
        pairs = _refine_pairs(list(map(replace_target_analysis, projected, analyses)), given_labels, settings, models)
        if settings.given:
            pairs = [
                replace(pair, target=replace(pair.target, coverage=analysis.coverage))
                for pair, analysis in zip(pairs, analyses, strict=True)
            ]
        pairs = list(map(replace_target_analysis, pairs, (pair.target for pair in projected)))
    if not settings.given:
        pairs = [_confine_target_labels(pair, *languages) for pair in pairs]
    return pairs, [summarize_shard(pairs, projected)]


def _confine_target_labels(pair: Pair, source_language: str, target_language: str) -> Pair:
    if (propositions := confine_labels(pair.target, target_language)) == pair.target.propositions:
        return pair
    # If the source's own annotation crosses such a boundary, its annotators took the line for one sentence.
    if confine_labels(replace(pair.source, heads=()), source_language) != pair.source.propositions:
        return pair
    return replace_target_propositions(pair, propositions, DropReason.OTHER_SENTENCE)


def _refine_pairs(
    pairs: list[Pair], given_labels: Sequence[Sequence[Proposition]], settings: RefinementSettings, models: ModelPaths
) -> list[Pair]:
    given = settings.given
    inputs = list(zip(map(restrict_to_verbs, pairs) if settings.verbs_only else pairs, given_labels, strict=True))
    if ModelName.LABELLER in models and ModelName.LEMMA_STATISTICS in models:
        statistics = load_cached(LemmaStatisticsTable.from_file, models[ModelName.LEMMA_STATISTICS])
        annotations = [build_partial_annotation(pair, statistics, labels, given) for pair, labels in inputs]
        predictions = load_labeller(models[ModelName.LABELLER]).label(annotations, given or "predicates")
        return [
            merge_predictions(pair, annotation, prediction, statistics, given)
            for (pair, _), annotation, prediction in zip(inputs, annotations, predictions, strict=True)
        ]
    if ModelName.GLOBAL_MODEL in models:
        model = load_cached(GlobalModel.from_file, models[ModelName.GLOBAL_MODEL])
        apply_model = apply_combined_method if settings.method == "combined" else apply_global_method
        return [apply_model(pair, model, labels, given) for pair, labels in inputs]
    return [restrict_to_given(pair, labels, given) if given else pair for pair, labels in inputs]
