"""Fitting the relabeller, and estimating its gain, by cross-validation over the reviewed sentences.

A labeller is nearly always right on its own training data. So each fold is labelled by a labeller that was trained
on the other folds, and is relabelled by classifiers that were fitted to the other folds.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from math import sqrt
from typing import NamedTuple, TypeVar

from rolecast.annotations.edits import LabelScheme
from rolecast.labellers import Labeller
from rolecast.model import Pair, Proposition, Sentence, get_confidence
from rolecast.retraining.candidates import (
    SenseMemory,
    build_predicate_candidates,
    build_sense_candidates,
    count_senses,
)
from rolecast.retraining.classifier import Classifier, Features
from rolecast.retraining.evidence import Evidence
from rolecast.retraining.judgements import ErrorCounts, Judgements, index_arguments
from rolecast.retraining.relabeller import Limits, Relabeller, predict_missing_arguments
from rolecast.utils.progress import log

Element = TypeVar("Element")

_MIN_COMPLETE_COUNT = 10
"""The sentences, or predicates, that must be judged whole before predicates, or arguments, are added."""


class ReviewedSentence(NamedTuple):
    pair: Pair
    """With the transfer's labels."""
    judgements: Judgements
    sentence: Sentence
    """The target as training data, with the judged labels as gold."""


class HeldOutScore(NamedTuple):
    """The errors on the judged labels, each sentence relabelled by models that were trained without it."""

    before: ErrorCounts
    after: ErrorCounts
    standard_error: float
    """Of the difference between the two totals, over sentences."""

    @property
    def is_gain(self) -> bool:
        """Whether the errors fell by more than one standard error."""
        return self.before.total - self.after.total > self.standard_error


_Fold = list[tuple[Evidence, Judgements]]


def fit_relabeller(
    reviewed: Sequence[ReviewedSentence],
    train: Callable[[list[Sentence]], Labeller],
    scheme: LabelScheme,
    fold_count: int,
    *,
    predicates_given: bool = False,
) -> tuple[Relabeller, HeldOutScore]:
    """Fit a relabeller by cross-validation.

    Args:
        reviewed: The sentences with decisions.
        train: Returns the run's labeller, trained further on a list of sentences.
        scheme: The run's label scheme.
        fold_count: The number of folds, which is the number of calls of ``train``.
        predicates_given: Whether the run's predicates came with its input, so that none may be added.

    Returns:
        The relabeller, for use with a labeller that was trained on all of ``reviewed``, and its held-out score.
    """
    parts = _split_into_folds(reviewed, fold_count)
    labellers, folds = [], []
    for index, part in enumerate(parts):
        log.info("Cross-validating: fold %d of %d.", index + 1, len(parts))
        labellers.append(train([entry.sentence for entry in _join_folds(parts, index)]))
        predictions = labellers[-1].label([entry.pair.target for entry in part])
        evidence_list = map(Evidence, (entry.pair for entry in part), predictions)
        folds.append(list(zip(evidence_list, (entry.judgements for entry in part), strict=True)))

    # The last index, which is that of no fold, yields the models that are fitted to all folds.
    indices, limits = range(len(folds) + 1), _find_limits(reviewed, predicates_given)
    memories = [count_senses(_join_folds(folds, index)) for index in indices]
    predicate_examples = list(map(_list_predicate_examples, folds))
    sense_examples = list(map(_list_sense_examples, folds, memories))
    relabellers = [
        Relabeller(
            scheme,
            limits,
            memories[index],
            Classifier.from_examples(_join_folds(predicate_examples, index)),
            Classifier.from_examples(_join_folds(sense_examples, index)),
        )
        for index in indices
    ]
    predicates = [
        [relabeller.select_predicates(evidence) for evidence, _ in fold]
        for fold, relabeller in zip(folds, relabellers, strict=False)
    ]
    for fold, predicate_lists, labeller in zip(folds, predicates, labellers, strict=True):
        predict_missing_arguments([evidence for evidence, _ in fold], predicate_lists, labeller)
    argument_examples = list(map(_list_argument_examples, folds, predicates, relabellers))
    relabellers = [
        relabeller._replace(
            argument_classifier=Classifier.from_examples(_join_folds(argument_examples, index)),
            prefers_predicted_spans=_compare_spans(_join_folds(folds, index)) > 0,
        )
        for index, relabeller in enumerate(relabellers)
    ]

    before, after, compare_spans = [], [], not scheme.has_heads
    for fold, predicate_lists, relabeller in zip(folds, predicates, relabellers, strict=False):
        for (evidence, judgements), predicate_list in zip(fold, predicate_lists, strict=True):
            propositions = [relabeller.add_arguments(evidence, predicate) for predicate in predicate_list]
            before.append(judgements.count_errors(evidence.target.propositions, compare_spans=compare_spans))
            after.append(judgements.count_errors(propositions, compare_spans=compare_spans))
    gains = [old.total - new.total for old, new in zip(before, after, strict=True)]
    standard_error = sqrt(max(sum(gain**2 for gain in gains) - sum(gains) ** 2 / len(gains), 0))
    return relabellers[-1], HeldOutScore(ErrorCounts.from_parts(before), ErrorCounts.from_parts(after), standard_error)


def _split_into_folds(reviewed: Sequence[ReviewedSentence], fold_count: int) -> list[list[ReviewedSentence]]:
    """Repetitions of a sentence share a fold."""
    ranks = {words: rank for rank, words in enumerate(dict.fromkeys(entry.sentence.words for entry in reviewed))}
    return [
        [entry for entry in reviewed if ranks[entry.sentence.words] % fold_count == index]
        for index in range(fold_count)
    ]


def _join_folds(folds: Iterable[Iterable[Element]], excluded_index: int) -> list[Element]:
    return list(chain.from_iterable(fold for index, fold in enumerate(folds) if index != excluded_index))


def _find_limits(reviewed: Sequence[ReviewedSentence], predicates_given: bool) -> Limits:
    has_complete_sentences = sum(entry.judgements.is_exhaustive for entry in reviewed) >= _MIN_COMPLETE_COUNT
    has_complete_predicates = sum(len(entry.judgements.complete_anchors) for entry in reviewed) >= _MIN_COMPLETE_COUNT
    confidences = [0.0]
    for pair, judgements, _ in reviewed:
        for proposition in pair.target.propositions:
            if (anchor := proposition.anchor) is not None and judgements.check_predicate(anchor) is not None:
                confidences.append(get_confidence(proposition))
                confidences += (
                    get_confidence(argument)
                    for (head, role), argument in index_arguments(pair.target, proposition).items()
                    if judgements.check_argument(anchor, head, role) is not None
                )
    max_confidence = 1.0 if has_complete_sentences else max(confidences)
    return Limits(has_complete_sentences and not predicates_given, has_complete_predicates, max_confidence)


def _list_predicate_examples(fold: _Fold) -> list[tuple[Features, bool]]:
    return [
        (features, is_correct)
        for evidence, judgements in fold
        for anchor, features in build_predicate_candidates(evidence).items()
        if (is_correct := judgements.check_predicate(anchor)) is not None
        and (judgements.is_exhaustive or anchor in evidence.automatic)  # Otherwise, only positives are judged.
    ]


def _list_sense_examples(fold: _Fold, memory: SenseMemory) -> list[tuple[Features, bool]]:
    return [
        (features, sense in senses)
        for evidence, judgements in fold
        for anchor, senses in judgements.senses.items()
        if senses
        for sense, features in build_sense_candidates(evidence, anchor, memory).items()
    ]


def _list_argument_examples(
    fold: _Fold, predicate_lists: list[list[Proposition]], relabeller: Relabeller
) -> list[tuple[Features, bool]]:
    examples = []
    for (evidence, judgements), predicates in zip(fold, predicate_lists, strict=True):
        for predicate in predicates:
            senses = judgements.senses.get(anchor := predicate.require_anchor())
            # The classifier gives an argument's probability if its predicate is right. Only a frame includes its roles.
            if senses and (relabeller.scheme.inventory == "propbank" or predicate.sense in senses):
                for head, role, *_, features in relabeller.list_argument_candidates(evidence, predicate):
                    if (is_correct := judgements.check_argument(anchor, head, role)) is not None:
                        examples.append((features, is_correct))
    return examples


def _compare_spans(examples: _Fold) -> int:
    """Return how many more correct spans the labeller has than the transfer, on the arguments that both have."""
    difference = 0
    for evidence, judgements in examples:
        for anchor in judgements.arguments.keys() & evidence.automatic.keys() & evidence.predicted.keys():
            expected = judgements.arguments[anchor]
            automatic = index_arguments(evidence.target, evidence.automatic[anchor])
            predicted = index_arguments(evidence.target, evidence.predicted[anchor])
            for key in expected.keys() & automatic.keys() & predicted.keys():
                difference += (predicted[key].spans == expected[key]) - (automatic[key].spans == expected[key])
    return difference
