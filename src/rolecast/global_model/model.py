"""The sense and role models as one: used alone (``global``), or to complete direct transfer (``combined``)."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from msgspec import field
from msgspec.structs import replace

from rolecast.global_model.keys import LemmaKey, get_dependents, get_lemma_keys
from rolecast.global_model.partial_annotation import (
    PLACEHOLDER_ROLE,
    add_placeholder_predicates,
    find_matching_argument,
    merge_with_given,
    remove_placeholder_arguments,
    replace_target_propositions,
)
from rolecast.global_model.role_model import CORE_RELATIONS, PROVENANCE_METHOD, RoleModel
from rolecast.global_model.sense_model import SenseEntry, SenseModel
from rolecast.model import Argument, Coverage, DropReason, Pair, Proposition, Provenance, Record, Sentence
from rolecast.model.options import Given
from rolecast.syntax import TOKENS_ONLY, find_argument_spans
from rolecast.utils.model_files import read_header, read_model, write_model


class GlobalModelInfo(Record, frozen=True):
    """A global model's metadata. The field names are stored in ``models/global``."""

    language: str
    inventory: str | None
    inventory_version: str | None
    pipeline: str
    """The pipeline that analyzes the text to be labelled, as for a labeller."""
    has_spans: bool

    @property
    def can_identify_verbs(self) -> bool:
        """Whether the pipeline has the part-of-speech tags that identify verbs."""
        return self.pipeline != TOKENS_ONLY


class _InfoHeader(Record, frozen=True):
    """The part of the file's header that can be decoded without the lexicon."""

    info: GlobalModelInfo = field(name="about")


class _Header(_InfoHeader, frozen=True):
    entries: list[SenseEntry]
    features: list[str]
    roles: RoleModel


class GlobalModel(NamedTuple):
    """The contents of a run's ``models/global``."""

    info: GlobalModelInfo
    senses: SenseModel
    roles: RoleModel

    def to_file(self, path: Path) -> None:
        """Write the model to ``path``."""
        header = _Header(self.info, self.senses.entries, self.senses.features, self.roles)
        write_model(path, header, keys=self.senses.weight_keys, weights=self.senses.weights)

    @classmethod
    def from_file(cls, path: Path) -> Self:
        """Return the model stored at ``path``."""
        header, arrays = read_model(path, _Header, required_arrays=("keys", "weights"))
        weight_keys, weights = np.asarray(arrays["keys"]), np.asarray(arrays["weights"])
        return cls(header.info, SenseModel(header.entries, header.features, weight_keys, weights), header.roles)

    def label_sentence(self, sentence: Sentence, given: Given | None = None) -> list[Proposition]:
        """Return the propositions of an analyzed ``sentence``, using no source sentence.

        ``given`` is the part of the sentence's existing propositions to preserve. With None, they are ignored.
        """
        partial = merge_with_given(replace(sentence, propositions=()), sentence.propositions, given) if given else []
        return self.complete_propositions(sentence, partial, given, detect_predicates=not given)

    def complete_propositions(
        self,
        sentence: Sentence,
        propositions: Sequence[Proposition],
        given: Given | None,
        *,
        detect_predicates: bool = False,
    ) -> list[Proposition]:
        """Complete a partial annotation.

        Args:
            sentence: The analyzed sentence.
            propositions: Its partial annotation.
            given: With ``positions``, no argument is added.
            detect_predicates: Whether to add a predicate on every token that the lexicon lists as one.

        Returns:
            The propositions with predicted senses and roles. A placeholder argument that gets no role is removed.
        """
        keys = get_lemma_keys(sentence)
        if detect_predicates:
            anchors = [token for token, key in enumerate(keys) if key in self.senses.predicate_keys]
            propositions = add_placeholder_predicates(propositions, anchors)
        completed = []
        for proposition in propositions:
            if proposition.anchor is not None:
                if not proposition.sense:
                    proposition = self._assign_sense(proposition, keys)
                if given != "positions":
                    proposition = self._add_placeholder_arguments(proposition, sentence)
                proposition = self.roles.assign_roles(sentence, proposition)
            completed.append(remove_placeholder_arguments(proposition))
        return completed

    def _assign_sense(self, proposition: Proposition, keys: list[LemmaKey]) -> Proposition:
        anchor = proposition.require_anchor()
        if keys[anchor] not in self.senses:
            return proposition
        sense, confidence = self.senses.predict_sense(keys, anchor)
        source_id = proposition.provenance.source if proposition.provenance else None
        provenance = Provenance(PROVENANCE_METHOD, round(confidence, 3), source_id)
        return replace(proposition, sense=sense, provenance=provenance)

    def _add_placeholder_arguments(self, proposition: Proposition, sentence: Sentence) -> Proposition:
        """The paper assumes given argument positions. Without them, the predicate's core dependents are used."""
        is_projected = proposition.provenance and proposition.provenance.source
        if not sentence.relations or (is_projected and not proposition.arguments_annotated):
            return proposition
        occupied = {token for label in proposition.labels for token in (*label.tokens, label.head)}
        placeholders = [
            Argument(PLACEHOLDER_ROLE, dependent)
            for dependent in get_dependents(sentence, proposition.require_anchor())
            if sentence.relations[dependent] in CORE_RELATIONS and dependent not in occupied
        ]
        if self.info.has_spans:
            extended = replace(proposition, arguments=(*proposition.arguments, *placeholders))
            placeholders = [
                replace(argument, spans=find_argument_spans(sentence, argument.tokens[0], extended))
                for argument in placeholders
            ]
            placeholders = [argument for argument in placeholders if occupied.isdisjoint(argument.tokens)]
        return replace(proposition, arguments=(*proposition.arguments, *placeholders))


def read_global_model_info(path: Path) -> GlobalModelInfo:
    """Return the metadata of the global model stored at ``path``."""
    return read_header(path, _InfoHeader).info


def apply_combined_method(
    pair: Pair, model: GlobalModel, given_propositions: Sequence[Proposition], given: Given | None
) -> Pair:
    """Complete the projected labels with the global model (section 5.3). They are retained, and constrain the rest.

    Args:
        pair: A pair after direct projection.
        model: The target language's global model.
        given_propositions: The propositions that the target had in the input.
        given: Which part of those is preserved, if any.

    Returns:
        The pair with its final target labels and drops.
    """
    target = pair.target
    partial = merge_with_given(target, given_propositions, given) if given else target.propositions
    detect_predicates = not given and _is_fully_annotated(pair)
    propositions = model.complete_propositions(target, partial, given, detect_predicates=detect_predicates)
    return _update_target(pair, propositions, DropReason.NOT_GIVEN, full_coverage=detect_predicates)


def apply_global_method(
    pair: Pair, model: GlobalModel, given_propositions: Sequence[Proposition], given: Given | None
) -> Pair:
    """Label the target with the global model alone. A source label counts as projected if the prediction equals it.

    The parameters and the result are those of :func:`apply_combined_method`.
    """
    target, detect_predicates = pair.target, not given and _is_fully_annotated(pair)
    if detect_predicates or given:
        predicted = model.label_sentence(replace(target, propositions=tuple(given_propositions)), given)
    else:  # The source is only partly annotated, so only the projected predicates' tokens are labelled.
        anchors = {proposition.anchor for proposition in target.propositions if proposition.anchor is not None}
        completed = model.complete_propositions(target, add_placeholder_predicates([], anchors), None)
        predicted = [proposition for proposition in completed if proposition.sense]
    propositions = list(_attach_source_ids(target, predicted))
    return _update_target(pair, propositions, DropReason.OVERRIDDEN, full_coverage=detect_predicates)


def _is_fully_annotated(pair: Pair) -> bool:
    return not pair.skipped and pair.source.coverage == Coverage.FULL


def _update_target(pair: Pair, propositions: list[Proposition], reason: DropReason, *, full_coverage: bool) -> Pair:
    pair = replace_target_propositions(pair, propositions, reason)
    return replace(pair, target=replace(pair.target, coverage=Coverage.FULL)) if full_coverage else pair


def _attach_source_ids(target: Sentence, predicted: list[Proposition]) -> Iterator[Proposition]:
    """Yield ``predicted``, with the source id and attributes of each equal label that was projected to ``target``."""
    projected_by_key = {(proposition.anchor, proposition.sense): proposition for proposition in target.propositions}
    for proposition in predicted:
        if projected := projected_by_key.pop((proposition.anchor, proposition.sense), None):
            unmatched = [argument for argument in projected.arguments if argument.expressed]
            arguments = []
            for argument in proposition.arguments:
                candidates = [candidate for candidate in unmatched if candidate.role == argument.role]
                if match := find_matching_argument(target, argument, candidates, proposition.anchor):
                    unmatched.remove(match)
                    provenance = _merge_provenance(argument, match)
                    argument = replace(argument, provenance=provenance, attributes=match.attributes)
                arguments.append(argument)
            provenance = _merge_provenance(proposition, projected)
            proposition = replace(
                proposition, arguments=tuple(arguments), provenance=provenance, attributes=projected.attributes
            )
        yield proposition


def _merge_provenance(predicted: Argument | Proposition, projected: Argument | Proposition) -> Provenance | None:
    if predicted.provenance and projected.provenance:
        return replace(predicted.provenance, source=projected.provenance.source)
    return projected.provenance
