"""The part of labelling that every model shares: analysis before prediction, and merging the result into the input."""

from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from rolecast.errors import RolecastError
from rolecast.model import Coverage, Proposition, Sentence
from rolecast.model.options import Given
from rolecast.syntax import Analyzer
from rolecast.syntax.analyzer import merge_analysis
from rolecast.syntax.reanalysis import reanalyze_sentences
from rolecast.syntax.sentence_boundaries import confine_labels


def label_batch(
    sentences: Sequence[Sentence],
    predict: Callable[[list[Sentence]], Iterable[Iterable[Proposition]]],
    analyzer: Analyzer,
    *,
    uses_input_syntax: bool,
    given: Given | None,
) -> list[Sentence]:
    """Return ``sentences`` with predicted propositions in place of their own. The input's syntax is preserved.

    Args:
        sentences: Raw, tokenized or parsed sentences.
        predict: Takes analyzed sentences, and returns the propositions of each.
        analyzer: The analyzer that the model was trained with.
        uses_input_syntax: Whether the model reads the input's trees, so that ``analyzer`` only tokenizes.
        given: Which of the input's labels ``predict`` preserves. If set, coverage is unchanged.
    """
    tokenized = analyzer.tokenize(sentences)
    if uses_input_syntax:
        require_trees(tokenized)
    analyzed = tokenized if uses_input_syntax else reanalyze_sentences(analyzer, tokenized)
    labelled = []
    for sentence, analysis, propositions in zip(tokenized, analyzed, predict(analyzed), strict=True):
        coverage = sentence.coverage if given or not sentence.words else Coverage.FULL
        merged = sentence if sentence is analysis else merge_analysis(sentence, analysis)
        result = replace(merged, propositions=tuple(propositions), coverage=coverage)
        labelled.append(result if given else replace(result, propositions=confine_labels(result, analyzer.language)))
    return labelled


def require_trees(sentences: Iterable[Sentence]) -> None:
    """Raise ``RolecastError`` if any of ``sentences`` has words but no dependency tree."""
    if unparsed := next((sentence for sentence in sentences if sentence.words and not sentence.heads), None):
        raise RolecastError(
            f"Sentence {unparsed.id} has no tree, but a labeller with --pipeline input reads the syntax of its input. "
            "Pass CoNLL-U from the parser that produced the training corpus, or train with another --pipeline."
        )
