"""Chooses between the transfer's labels and the retrained labeller's, with classifiers fitted to the decisions.

The labeller alone would discard what the source says about each sentence, and the transfer alone what the reviewers
taught. So the two are stacked (Wolpert 1992): predicates first, then their senses, then their arguments.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from rolecast.annotations.edits import LabelScheme, set_label_head
from rolecast.annotations.sentence_review import Label
from rolecast.global_model.partial_annotation import replace_target_propositions
from rolecast.labellers import Labeller
from rolecast.model import (
    Argument,
    Coverage,
    DropReason,
    Pair,
    Proposition,
    Provenance,
    get_confidence,
    is_core_role,
    sort_propositions,
)
from rolecast.retraining.candidates import (
    ArgumentCandidate,
    SenseMemory,
    build_argument_candidates,
    build_predicate_candidates,
    build_sense_candidates,
)
from rolecast.retraining.classifier import Classifier
from rolecast.retraining.evidence import Evidence

RETRAINED_METHOD = "retrained"
"""The provenance method of a label that retraining added or changed."""
_MIN_PREDICATE_PROBABILITY = 0.4
_MIN_ARGUMENT_PROBABILITY = 0.4
"""Below the 0.5 that minimizes errors, since a reviewer rejects a label faster than adding one, and F1 is higher."""


class Limits(NamedTuple):
    """The changes that the decisions are evidence for. Single uncertain labels say nothing about the others."""

    adds_predicates: bool
    adds_arguments: bool
    max_confidence: float
    """A label with a higher confidence than any that was judged is not changed."""


class RelabellingRequest(NamedTuple):
    pair: Pair
    """With the transfer's labels."""
    fixed_predicates: Sequence[Proposition] = ()
    """The predicates that keep their senses."""


class Relabeller(NamedTuple):
    scheme: LabelScheme
    limits: Limits
    memory: SenseMemory
    predicate_classifier: Classifier
    sense_classifier: Classifier
    argument_classifier: Classifier = Classifier({})
    prefers_predicted_spans: bool = False
    """Whether the labeller's spans are correct more often than the transfer's, where both have an argument."""

    def select_predicates(self, evidence: Evidence) -> list[Proposition]:
        """Return the predicates of the target in ``evidence``, with their senses and no arguments."""
        propositions = []
        for anchor, features in build_predicate_candidates(evidence).items():
            automatic = evidence.automatic.get(anchor)
            proposition = replace(automatic or evidence.predicted[anchor], arguments=())
            if automatic and self._is_fixed(automatic):
                propositions.append(proposition)
                continue
            probability = self.predicate_classifier.predict_probability(features)
            if probability < _MIN_PREDICATE_PROBABILITY or not (automatic or self._can_add(evidence, proposition)):
                continue
            candidates = build_sense_candidates(evidence, anchor, self.memory)
            scores = {sense: self.sense_classifier.predict_probability(candidates[sense]) for sense in candidates}
            sense = max(scores, key=scores.__getitem__, default=None)
            is_same = automatic is not None and sense == automatic.sense
            if sense != proposition.sense:
                proposition = replace(proposition, sense=sense, attributes={}, layers=())
            provenance = _build_provenance(automatic, probability * scores.get(sense or "", 1), is_same=is_same)
            propositions.append(replace(proposition, provenance=provenance))
        return propositions

    def _is_fixed(self, label: Argument | Proposition) -> bool:
        """A label with no provenance was given with the input."""
        return label.provenance is None or get_confidence(label) > self.limits.max_confidence

    def _can_add(self, evidence: Evidence, proposition: Proposition) -> bool:
        predicate_tokens = {token for label in evidence.automatic.values() for token in label.tokens}
        return self.limits.adds_predicates and predicate_tokens.isdisjoint(proposition.tokens)

    def list_argument_candidates(self, evidence: Evidence, predicate: Proposition) -> list[ArgumentCandidate]:
        """Return the candidate arguments of ``predicate``, for which ``evidence`` has the labeller's arguments."""
        numbered_roles = self.scheme.inventory == "propbank"
        anchor = predicate.require_anchor()
        return build_argument_candidates(evidence, anchor, predicate.sense, numbered_roles=numbered_roles)

    def add_arguments(self, evidence: Evidence, predicate: Proposition) -> Proposition:
        """Return ``predicate``, a result of ``select_predicates``, with the best arguments in ``evidence``."""
        original = evidence.automatic.get(predicate.require_anchor())
        is_comparable = original and (self.scheme.inventory == "propbank" or original.sense == predicate.sense)
        candidates = self.list_argument_candidates(evidence, predicate)
        automatic_by_head = {candidate.head: candidate.automatic for candidate in candidates if candidate.automatic}
        scored = [
            (1.0, candidate)
            if candidate.automatic and self._is_fixed(candidate.automatic)
            else (self.argument_classifier.predict_probability(candidate.features), candidate)
            for candidate in candidates
            if self.limits.adds_arguments or not is_comparable or candidate.head in automatic_by_head
        ]
        selected: list[tuple[ArgumentCandidate, Argument]] = []
        for probability, candidate in sorted(scored, key=lambda entry: -entry[0]):
            if probability < _MIN_ARGUMENT_PROBABILITY:
                break
            replaced = candidate.automatic or automatic_by_head.get(candidate.head)
            argument = self._build_argument(evidence, predicate, candidate, replaced, probability)
            if not any(self._has_conflict((candidate, argument), other) for other in selected):
                selected.append((candidate, argument))
        arguments = sorted((argument for _, argument in selected), key=lambda argument: argument.tokens[0])
        roles = {argument.role for argument in arguments}
        unexpressed = [
            argument
            for argument in (original.arguments if original and is_comparable else ())
            if not argument.expressed and argument.role not in roles
        ]
        return replace(predicate, arguments=(*arguments, *unexpressed))

    def _build_argument(
        self,
        evidence: Evidence,
        predicate: Proposition,
        candidate: ArgumentCandidate,
        replaced: Argument | None,
        probability: float,
    ) -> Argument:
        """``replaced`` is the transfer's argument on the candidate's head, which may have another role."""
        if replaced and candidate.automatic and self._is_fixed(replaced):
            return replaced
        options = (candidate.predicted, replaced) if self.prefers_predicted_spans else (replaced, candidate.predicted)
        if positioned := next(filter(None, options), None):
            head = positioned.head if self.scheme.has_heads else None
            spans = positioned.spans if self.scheme.has_spans else ()
        else:
            label = set_label_head(
                Label(), candidate.head, evidence.target, self.scheme, Label.from_annotation(predicate)
            )
            head, spans = label.head, label.spans
        if (automatic := candidate.automatic) and (automatic.head, automatic.spans) == (head, spans):
            return replace(automatic, provenance=_build_provenance(automatic, probability, is_same=True))
        provenance = _build_provenance(replaced, probability, is_same=False)
        return Argument(candidate.role, head, spans, provenance=provenance)

    def _has_conflict(
        self, first: tuple[ArgumentCandidate, Argument], second: tuple[ArgumentCandidate, Argument]
    ) -> bool:
        if all(
            candidate.automatic and candidate.automatic.spans == label.spans for candidate, label in (first, second)
        ):
            return False  # The transfer has both, as the source may repeat a role or nest two arguments.
        role = first[0].role
        is_unique_role = is_core_role(role) or self.scheme.inventory != "propbank"
        return (
            first[0].head == second[0].head
            or (is_unique_role and role == second[0].role)
            or not set(first[1].tokens).isdisjoint(second[1].tokens)
        )

    def relabel_pairs(self, requests: Sequence[RelabellingRequest], labeller: Labeller) -> list[list[Proposition]]:
        """Return the new propositions for each of ``requests``, given the retrained ``labeller``."""
        pairs = [request.pair for request in requests]
        evidence_list = list(map(Evidence, pairs, labeller.label([pair.target for pair in pairs])))
        predicate_lists = []
        for evidence, (_, fixed) in zip(evidence_list, requests, strict=True):
            predicates = {label.anchor: label for label in (*self.select_predicates(evidence), *fixed)}
            predicate_lists.append(list(predicates.values()))
        predict_missing_arguments(evidence_list, predicate_lists, labeller)
        return [
            [self.add_arguments(evidence, predicate) for predicate in predicates]
            for evidence, predicates in zip(evidence_list, predicate_lists, strict=True)
        ]


def predict_missing_arguments(
    evidence_list: Sequence[Evidence], predicate_lists: Sequence[Sequence[Proposition]], labeller: Labeller
) -> None:
    """Add to each of ``evidence_list`` the arguments that ``labeller`` gives those predicates that it lacks."""
    pending = []
    for evidence, predicates in zip(evidence_list, predicate_lists, strict=True):
        known = evidence.predictions_by_sense
        if missing := tuple(label for label in predicates if (label.anchor, label.sense) not in known):
            pending.append((evidence, replace(evidence.target, propositions=missing)))
    predictions = labeller.label([sentence for _, sentence in pending], "predicates")
    for (evidence, sentence), prediction in zip(pending, predictions, strict=True):
        for given, predicted in zip(sentence.propositions, prediction.propositions, strict=True):
            evidence.predictions_by_sense[given.require_anchor(), given.sense] = predicted


def replace_propositions(pair: Pair, propositions: Sequence[Proposition], retained: Sequence[Proposition]) -> Pair:
    """Return ``pair`` with ``propositions``, except on the anchors of ``retained``, which it has instead."""
    # The relabeller handles one proposition per anchor, so a word that evokes several frames keeps them all.
    counts = Counter(proposition.anchor for proposition in pair.target.propositions)
    shared_anchors = {anchor for anchor in counts if anchor is None or counts[anchor] > 1}
    shared_anchors -= {proposition.anchor for proposition in retained}
    retained = [*retained, *(label for label in pair.target.propositions if label.anchor in shared_anchors)]
    retained_anchors = {proposition.anchor for proposition in retained}
    merged = [*retained, *(label for label in propositions if label.anchor not in retained_anchors)]
    pair = replace_target_propositions(pair, sort_propositions(merged), DropReason.OVERRIDDEN)
    if merged and pair.target.coverage is Coverage.NONE:
        return replace(pair, target=replace(pair.target, coverage=Coverage.PARTIAL))
    return pair


def _build_provenance(original: Argument | Proposition | None, probability: float, *, is_same: bool) -> Provenance:
    provenance = original.provenance if original else None
    method = provenance.method if provenance and is_same else RETRAINED_METHOD
    return Provenance(method, round(probability, 3), provenance.source if provenance else None)
