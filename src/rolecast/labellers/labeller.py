"""The labeller base class: syntactic analysis, given labels, calibration, and conversion of predictions to records."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple, Self, get_args

from msgspec import field
from msgspec.structs import replace

from rolecast.errors import RolecastError, check_choice
from rolecast.labellers.batch_labelling import label_batch
from rolecast.labellers.calibration import Calibration, Outcomes, collect_outcomes, fit_calibration
from rolecast.labellers.card import ModelCard
from rolecast.labellers.corpus import find_argument_content_head
from rolecast.labellers.decoding import Indices, Probabilities
from rolecast.labellers.lexicon import PREDICATE_PART, Lexicon
from rolecast.model import Argument, Proposition, Provenance, Record, Sentence, Span, build_spans
from rolecast.model.normalization import restore_cedillas
from rolecast.model.options import Device, Given, Predicates
from rolecast.syntax import TOKENS_ONLY, Analyzer, check_language, load_analyzer
from rolecast.syntax.batching import batch_sentences
from rolecast.utils.progress import log

INPUT_SYNTAX = "input"
"""The ``pipeline`` value of a labeller that reads the lemmas, tags and trees of its input."""
_PROVENANCE_METHOD = "labeller"
_NOTHING_GIVEN = "nothing"
"""The stored key of the calibrations for ``given=None``."""
_BATCH_SIZE = 256


class ModelInfo(Record, frozen=True):
    """The header of a labeller file."""

    language: str
    pipeline: str
    """The source of its syntax: a spaCy pipeline, ``none`` or ``input``."""
    analyzer_name: str = field(name="analyser")
    """That pipeline's name and version at training time."""
    inventory: str | None
    inventory_version: str | None
    lexicon: Lexicon
    calibrations: dict[str, tuple[Calibration, Calibration]] = {}  # noqa: RUF012
    """The sense and role calibrations for each value of ``given``."""
    encoder: str | None = None
    """The encoder that a neural labeller was fine-tuned from. None for a feature labeller."""
    predicts_tags: bool = field(default=False, name="tags_words")
    """Whether the model itself was trained to distinguish verbs from other words."""
    card: ModelCard | None = None
    """None in a file of version 0.1.0. ``loading.read_model_card`` also reads a card file beside the labeller."""

    @property
    def can_identify_verbs(self) -> bool:
        """Whether ``predicates="verbs"`` is supported."""
        return self.predicts_tags or self.pipeline != TOKENS_ONLY


class PredicateInstance(NamedTuple):
    """A predicate at a known position in a batch."""

    sentence_index: int
    anchor: int
    sense: str | None = None
    """None if it is to be predicted."""
    argument_heads: tuple[int, ...] | None = None
    """The content heads of its arguments, or None if they are to be predicted."""


class ArgumentPredictions(NamedTuple):
    """Parallel arrays with an entry per argument. A predicate's arguments are in the given order, or left to right."""

    predicate_indices: Indices
    heads: Indices
    roles: Indices
    probabilities: Probabilities
    starts: Indices
    ends: Indices


class Predictions(NamedTuple):
    """A batch's labels with uncalibrated probabilities. Given instances keep their order."""

    instances: list[PredicateInstance]
    instance_probabilities: Probabilities
    arguments: ArgumentPredictions


class Labeller(ABC):
    """A trained semantic role labeller for one language."""

    def __init__(self, info: ModelInfo) -> None:
        self.info = info

    @abstractmethod
    def predict_labels(
        self, sentences: Sequence[Sentence], instances: list[PredicateInstance] | None, predicates: Predicates
    ) -> Predictions:
        """Return the predictions for ``instances`` in the analyzed ``sentences``.

        If ``instances`` is None, predicates of the kind that ``predicates`` names are identified first.
        """

    @abstractmethod
    def save(self, path: Path) -> None:
        """Write the labeller to the file ``path``."""

    @abstractmethod
    def replace_lexicon(self, lexicon: Lexicon) -> Self:
        """Return a labeller with the same weights that uses ``lexicon``."""

    @cached_property
    def analyzer(self) -> Analyzer:
        """The analyzer used in training. No other will do, since relation names and heads differ between parsers."""
        if self.info.pipeline == INPUT_SYNTAX:
            return load_analyzer(self.info.language, TOKENS_ONLY)
        analyzer = load_analyzer(self.info.language, self.info.pipeline)
        if analyzer.name != self.info.analyzer_name:
            log.warning(
                "The labeller was trained with %s, but %s is installed.", self.info.analyzer_name, analyzer.name
            )
        return analyzer

    def label(
        self, sentences: Iterable[Sentence], given: Given | None = None, predicates: Predicates = "all"
    ) -> list[Sentence]:
        """Label sentences.

        Args:
            sentences: The input. Sentences that the labeller's analyzer has not processed are analyzed first.
            given: What to keep of the input's annotation: its ``predicates`` with their senses, the ``positions`` of
                its predicates and arguments, or nothing.
            predicates: Whether to identify ``all`` predicates or only ``verbs``, if none are given.

        Returns:
            The sentences with their propositions replaced. Syntax that came with the input is preserved.
        """
        if given is not None:
            check_choice("given", given, Given)
        check_choice("predicates", predicates, Predicates)
        predict = partial(self._predict_propositions, given=given, predicates=predicates)
        uses_input_syntax = self.info.pipeline == INPUT_SYNTAX
        return [
            sentence
            for batch in batch_sentences(sentences, _BATCH_SIZE)
            for sentence in label_batch(batch, predict, self.analyzer, uses_input_syntax=uses_input_syntax, given=given)
        ]

    def for_language(self, language: str) -> Self:
        """Return a labeller with the same weights for ``language``. Only a neural labeller has other languages."""
        if check_language(language) != self.info.language:
            raise RolecastError(
                f"This labeller is for {self.info.language!r}, not {language!r}. "
                "Choose another model. Only a neural labeller can label other languages than its own."
            )
        return self

    def prepare_inference(self, device: Device, thread_count: int) -> Self:
        """Return a labeller with everything loaded, which ``thread_count`` threads can run on ``device``."""
        return self

    def calibrate_confidences(self, held_out: Sequence[Sentence]) -> tuple[Outcomes, Outcomes]:
        """Fit the calibrations in ``info`` to the accuracy on ``held_out``, gold sentences not used in training.

        Returns:
            The outcomes of the senses and of the arguments, with nothing given.
        """
        self.info = replace(self.info, calibrations={})
        calibrations = {}
        outcomes = {
            given: collect_outcomes(held_out, self.label(held_out, given)) for given in (None, *get_args(Given))
        }
        for given, (sense_outcomes, role_outcomes) in outcomes.items():
            calibrations[given or _NOTHING_GIVEN] = fit_calibration(sense_outcomes), fit_calibration(role_outcomes)
        self.info = replace(self.info, calibrations=calibrations)
        return outcomes[None]

    def _predict_propositions(
        self, sentences: list[Sentence], given: Given | None, predicates: Predicates
    ) -> list[list[Proposition]]:
        given_propositions: list[Proposition] = []
        instances = []
        for sentence_index, sentence in enumerate(sentences):
            for proposition in sentence.propositions:
                if given and proposition.anchor is not None:
                    given_propositions.append(proposition)
                    instances.append(_build_instance(sentence, sentence_index, proposition, given))
        predictions = self.predict_labels(sentences, instances if given else None, predicates)
        propositions: list[list[Proposition]] = [[] for _ in sentences]
        for index, proposition in enumerate(self._build_propositions(predictions, given)):
            sentence_index = predictions.instances[index].sentence_index
            if not (given == "predicates" and given_propositions[index].sense):
                proposition = self._respell_generated_sense(proposition, sentences[sentence_index])
            if given:
                proposition = _restore_given(proposition, given_propositions[index], given)
            propositions[sentence_index].append(proposition)
        return propositions

    def _respell_generated_sense(self, proposition: Proposition, sentence: Sentence) -> Proposition:
        """A sense that the lexicon lacks was named after a lookup form, which is never shown."""
        sense, lexicon = proposition.sense or "", self.info.lexicon
        if sense.isascii() or sense in lexicon.corpus_roles or sense in lexicon.inventory_roles:
            return proposition
        lemma = (sentence.lemmas or sentence.words)[proposition.require_anchor()]
        return replace(proposition, sense=restore_cedillas(sense, lemma))

    def _build_propositions(self, predictions: Predictions, given: Given | None) -> list[Proposition]:
        """Return a proposition with calibrated confidences for each instance."""
        lexicon, identity = self.info.lexicon, Calibration()
        calibrate_senses, calibrate_roles = self.info.calibrations.get(given or _NOTHING_GIVEN, (identity, identity))
        arguments: list[list[Argument]] = [[] for _ in predictions.instances]
        predicate_parts: dict[int, list[int]] = {}
        predicate_indices, heads, roles, probabilities, starts, ends = predictions.arguments
        columns = (column.tolist() for column in (predicate_indices, heads, roles, starts, ends))
        for index, head, role_id, start, end, confidence in zip(*columns, calibrate_roles(probabilities), strict=True):
            if (role := lexicon.roles[role_id]) == PREDICATE_PART:
                predicate_parts.setdefault(index, []).append(head)
            else:
                provenance = Provenance(_PROVENANCE_METHOD, confidence)
                arguments[index].append(Argument(role, head, (Span(start, end),), provenance=provenance))
        propositions = []
        confidences = calibrate_senses(predictions.instance_probabilities)
        for index, (instance, confidence) in enumerate(zip(predictions.instances, confidences, strict=True)):
            anchor, parts = instance.anchor, predicate_parts.get(index)
            predicate = build_spans([anchor, *parts]) if parts else (Span(anchor, anchor + 1),)
            head = None if predicate[0].start == anchor else anchor
            provenance = Provenance(_PROVENANCE_METHOD, confidence)
            proposition = Proposition(predicate, instance.sense, tuple(arguments[index]), head, provenance=provenance)
            if lexicon.identifiers:
                proposition = _add_identifiers(proposition, lexicon.identifiers)
            propositions.append(proposition)
        return propositions


def _add_identifiers(proposition: Proposition, identifiers: dict[str, dict[str, str]]) -> Proposition:
    sense = proposition.sense or ""
    arguments = (
        replace(argument, attributes=identifiers.get(f"{sense} {argument.role}", {}))
        for argument in proposition.arguments
    )
    return replace(proposition, arguments=tuple(arguments), attributes=identifiers.get(sense, {}))


def _build_instance(
    sentence: Sentence, sentence_index: int, proposition: Proposition, given: Given
) -> PredicateInstance:
    anchor = proposition.require_anchor()
    if given == "predicates":
        return PredicateInstance(sentence_index, anchor, sense=proposition.sense)
    heads = (
        find_argument_content_head(sentence, argument, anchor)
        for argument in proposition.arguments
        if argument.expressed
    )
    return PredicateInstance(sentence_index, anchor, argument_heads=tuple(heads))


def _restore_given(predicted: Proposition, original: Proposition, given: Given) -> Proposition:
    """Return ``predicted``, with the given fields exactly as they are in ``original``."""
    if given == "predicates":
        return replace(
            original,
            sense=predicted.sense,
            arguments=predicted.arguments,
            provenance=original.provenance if original.sense else predicted.provenance,
            arguments_annotated=True,
            layers=(),
        )
    given_arguments = (argument for argument in original.arguments if argument.expressed)
    arguments = tuple(
        replace(
            argument,
            head=argument.head if given_argument.head is None else given_argument.head,
            spans=given_argument.spans or build_spans([*argument.tokens, *given_argument.tokens]),
            characters=given_argument.characters,
        )
        for argument, given_argument in zip(predicted.arguments, given_arguments, strict=True)
    )
    return replace(
        predicted,
        predicate=original.predicate,
        head=original.head,
        characters=original.characters,
        arguments=arguments,
        arguments_annotated=original.arguments_annotated,
    )
