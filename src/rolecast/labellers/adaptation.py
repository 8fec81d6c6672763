"""Training an existing labeller further on corrected sentences, without its original training data."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from rolecast.inventory import Inventory
from rolecast.labellers.corpus import TrainingCorpus, build_examples
from rolecast.labellers.features import FeatureLabeller, fine_tune_feature_labeller
from rolecast.labellers.gold import find_corrections, prioritize_gold_senses, weight_gold_labels
from rolecast.labellers.labeller import INPUT_SYNTAX, Labeller
from rolecast.labellers.lexicon import build_lexicon, merge_lexicons
from rolecast.labellers.loading import load_labeller, read_model_card
from rolecast.labellers.neural import NeuralSettings
from rolecast.labellers.training import train_labeller
from rolecast.labellers.training_card import describe_training_data
from rolecast.model import CorpusInfo, Sentence
from rolecast.syntax import TOKENS_ONLY
from rolecast.syntax.reanalysis import reanalyze_sentences
from rolecast.utils.workers import resolve_worker_count


def adapt_labeller(
    base_path: Path,
    sentences: Sequence[Sentence],
    *,
    info: CorpusInfo,
    inventory: Inventory | None = None,
    epochs: int | None = None,
    workers: int | None = 1,
) -> Labeller:
    """Continue the training of a labeller of either kind from its weights.

    Args:
        base_path: The labeller's file.
        sentences: Tokenized sentences with gold labels, and possibly machine labels too.
        info: Their language and inventory.
        inventory: The definitions of senses and roles, if known.
        epochs: For a neural labeller, the number of epochs. The default depends on the number of sentences.
        workers: The number of threads, or None for the default.

    Returns:
        A new labeller, which prefers the gold senses of each word in ``sentences``.
    """
    base, language = load_labeller(base_path), info.language or ""
    card = read_model_card(base_path)
    training_data = (*card.training_data, describe_training_data("review decisions", language, sentences))
    labeller: Labeller
    if isinstance(base, FeatureLabeller):
        if base.info.pipeline != INPUT_SYNTAX:
            sentences = reanalyze_sentences(base.analyzer, sentences)
        examples = build_examples([TrainingCorpus(language, sentences)])
        lexicon = prioritize_gold_senses(merge_lexicons(base.info.lexicon, build_lexicon(examples, None)), examples)
        weighted = list(map(weight_gold_labels, examples))
        labeller = fine_tune_feature_labeller(base.replace_lexicon(lexicon), weighted, resolve_worker_count(workers))
    else:
        corpora, settings = [TrainingCorpus(language, sentences)], NeuralSettings(epochs=epochs, start_from=base_path)
        labeller = train_labeller(
            corpora, info=info, pipeline=TOKENS_ONLY, inventory=inventory, neural=settings, workers=workers
        )
        examples = build_examples(corpora)
        if not find_corrections(examples, language):  # Training cannot know that the base's counts are not gold.
            labeller = labeller.replace_lexicon(prioritize_gold_senses(labeller.info.lexicon, examples))
    labeller.info = replace(labeller.info, card=replace(card, training_data=training_data, accuracy=()))
    return labeller
