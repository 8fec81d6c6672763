"""Training a labeller on in-memory corpora."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from rolecast.errors import RolecastError
from rolecast.inventory import Inventory
from rolecast.labellers.batch_labelling import require_trees
from rolecast.labellers.card import TrainingData
from rolecast.labellers.corpus import (
    TrainingCorpus,
    build_examples,
    has_senses,
    is_annotated,
    is_model_labelled,
    merge_heads_and_spans,
)
from rolecast.labellers.features import fine_tune_feature_labeller, fit_feature_labeller
from rolecast.labellers.gold import (
    find_corrections,
    prioritize_gold_senses,
    remove_superseded_sentences,
    split_with_corrections,
)
from rolecast.labellers.labeller import INPUT_SYNTAX, Labeller, ModelInfo
from rolecast.labellers.lexicon import build_lexicon, merge_lexicons
from rolecast.labellers.neural import NeuralSettings, check_neural_settings
from rolecast.labellers.training_card import build_card, describe_training_data
from rolecast.model import CorpusInfo, Coverage, Sentence
from rolecast.syntax import TOKENS_ONLY, check_language, load_analyzer
from rolecast.syntax.reanalysis import reanalyze_sentences
from rolecast.utils.progress import log, show_progress
from rolecast.utils.workers import Pool, open_process_pool, resolve_worker_count, split_into_batches

_SHARD_SIZE = 1000


def train_labeller(
    corpora: Sequence[TrainingCorpus],
    *,
    info: CorpusInfo | None = None,
    pipeline: str | None = None,
    inventory: Inventory | None = None,
    neural: NeuralSettings | None = None,
    workers: int | None = 1,
    training_data: Sequence[TrainingData] = (),
) -> Labeller:
    """Train a labeller for the language of the first corpus.

    Args:
        corpora: The annotated corpora. Those in other languages are auxiliary training data. Gold labels take
            precedence over machine labels.
        info: Names the inventory of the labels, and its version.
        pipeline: The language's spaCy pipeline, ``none`` for tokens only, or ``input`` for the corpora's trees.
            Sentences that the pipeline has already analyzed are not analyzed again.
        inventory: Adds senses and roles to those of the corpora.
        neural: The settings of a neural labeller, or None for a feature labeller. A neural labeller reads only
            tokens, and uses ``pipeline`` only in training, to find the heads of spans.
        workers: The number of processes and threads, or None for the default.
        training_data: What the labeller's card says that it was trained on. By default, the corpora without names.

    Returns:
        The calibrated labeller.
    """
    if neural:
        check_neural_settings(neural)
    corpora = _merge_corpora(remove_superseded_sentences(corpora))
    if not corpora or not has_senses(corpora[0].sentences):
        raise RolecastError("There are no training examples: the corpus has no predicate with a roleset or a frame.")
    language = corpora[0].language
    training_data = training_data or [describe_training_data("corpus", *corpus[:2]) for corpus in corpora]
    model_pipeline, analyzer_name = _resolve_pipeline(language, TOKENS_ONLY if neural else pipeline)
    pipeline = pipeline if neural else model_pipeline
    # Auxiliary languages get the same kind of analysis as the labeller's: their default parser, or none.
    auxiliary_pipeline = pipeline if pipeline in (INPUT_SYNTAX, TOKENS_ONLY) else None
    with open_process_pool(workers) as pool:
        prepare_corpus = _parse_for_span_heads if neural else _analyze_corpus
        corpora = [
            prepare_corpus(corpus, pipeline if corpus.language == language else auxiliary_pipeline, pool)
            for corpus in corpora
        ]
    examples = build_examples(corpora)
    if not any(
        sentence.coverage == Coverage.FULL or (neural and is_model_labelled(sentence)) for _, sentence, *_ in examples
    ):
        log.warning("No sentence is fully annotated, so the labeller will label every known word as a predicate.")
    training_examples, held_out = split_with_corrections(examples, language)
    corrections = find_corrections(training_examples, language)
    full_lexicon = build_lexicon(examples, inventory)
    info = info or CorpusInfo()
    model_info = ModelInfo(
        language,
        model_pipeline,
        analyzer_name,
        inventory=info.inventory or (inventory.name if inventory else None),
        inventory_version=info.inventory_version or (inventory.version if inventory else None),
        lexicon=replace(build_lexicon(training_examples, inventory), roles=full_lexicon.roles),
    )
    thread_count = resolve_worker_count(workers)
    labeller: Labeller
    if neural:
        from rolecast.labellers.neural.training import fit_neural_labeller

        labeller = fit_neural_labeller(
            model_info, full_lexicon, training_examples, held_out, inventory, neural, thread_count
        )
        full_lexicon = merge_lexicons(labeller.info.lexicon, full_lexicon)  # It may include its base's.
    else:
        labeller = fit_feature_labeller(model_info, training_examples, thread_count)
        if corrections:  # No weight lets a few gold labels outvote thousands of machine labels, so they come last.
            labeller = labeller.replace_lexicon(prioritize_gold_senses(model_info.lexicon, corrections))
            labeller = fine_tune_feature_labeller(labeller, corrections, thread_count)
    held_out_sentences = [example.sentence for example in held_out]
    outcomes = labeller.calibrate_confidences(held_out_sentences) if held_out else ([], [])
    card = build_card(training_data, language, held_out_sentences, outcomes, neural.start_from if neural else None)
    labeller.info = replace(labeller.info, card=card)
    return labeller.replace_lexicon(prioritize_gold_senses(full_lexicon, find_corrections(examples, language)))


def _resolve_pipeline(language: str, pipeline: str | None) -> tuple[str, str]:
    """Return the ``pipeline`` and the ``analyzer_name`` of a ``ModelInfo``."""
    if pipeline == INPUT_SYNTAX:
        return INPUT_SYNTAX, INPUT_SYNTAX
    analyzer = load_analyzer(language, pipeline)
    return analyzer.pipeline, analyzer.name


def _merge_corpora(corpora: Sequence[TrainingCorpus]) -> list[TrainingCorpus]:
    """Return one corpus of annotated sentences per language and weight."""
    groups: dict[tuple[str, float], list[Sentence]] = {}
    for language, sentences, weight in corpora:
        groups.setdefault((check_language(language), weight), []).extend(filter(is_annotated, sentences))
    return [
        TrainingCorpus(language, merge_heads_and_spans(sentences), weight)
        for (language, weight), sentences in groups.items()
    ]


def _needs_parse(sentence: Sentence) -> bool:
    return not sentence.heads and any(argument.spans and argument.head is None for argument in sentence.arguments)


def _parse_for_span_heads(corpus: TrainingCorpus, pipeline: str | None, pool: Pool) -> TrainingCorpus:
    """Tokenize ``corpus``, keeping its syntax. Only a sentence with no tree and a headless span is parsed."""
    sentences = load_analyzer(corpus.language, TOKENS_ONLY).tokenize(corpus.sentences)
    pending = list(filter(_needs_parse, sentences))
    if pending and pipeline not in (INPUT_SYNTAX, TOKENS_ONLY):
        parsed = iter(_analyze_corpus(corpus._replace(sentences=pending), pipeline, pool).sentences)
        sentences = [next(parsed) if _needs_parse(sentence) else sentence for sentence in sentences]
    return corpus._replace(sentences=sentences)


def _analyze_corpus(corpus: TrainingCorpus, pipeline: str | None, pool: Pool) -> TrainingCorpus:
    if pipeline == INPUT_SYNTAX:
        require_trees(corpus.sentences)
        return corpus

    def analyze_in_parallel(sentences: list[Sentence]) -> list[Sentence]:
        analyze_shard = partial(_analyze_shard, corpus.language, pipeline)
        analyzed: list[Sentence] = []
        with show_progress(f"Analyzing {corpus.language}", len(sentences)) as advance:
            for shard in pool.map(analyze_shard, split_into_batches(sentences, _SHARD_SIZE)):
                analyzed += shard
                advance(len(shard))
        return analyzed

    analyzer = load_analyzer(corpus.language, pipeline)
    return corpus._replace(sentences=reanalyze_sentences(analyzer, corpus.sentences, analyze_in_parallel))


def _analyze_shard(language: str, pipeline: str | None, shard: list[Sentence]) -> list[Sentence]:
    return load_analyzer(language, pipeline).analyze(shard, keep_existing=False)
