"""The candidate predicates, senses and arguments of a pair, each with its features."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from rolecast.model import Argument, Proposition, is_core_role
from rolecast.retraining.classifier import Features
from rolecast.retraining.evidence import Evidence, build_vote_features, get_lemma, scale_dense_features
from rolecast.retraining.judgements import Judgements, index_arguments

_STEM_LENGTH = 5
_MAX_SENSES_PER_KEY = 3
_MAX_DISTANCE = 5

SenseMemory = dict[tuple[str, str], Counter[str]]
"""How often reviewers chose each sense, by the name and value of a context, such as the predicate's lemma."""


class ArgumentCandidate(NamedTuple):
    head: int
    role: str
    automatic: Argument | None
    predicted: Argument | None
    features: Features


def build_predicate_candidates(evidence: Evidence) -> dict[int, Features]:
    """Return the features of each token that the transfer or the labeller in ``evidence`` has as a predicate."""
    candidates = {}
    for anchor in sorted(evidence.automatic.keys() | evidence.predicted.keys()):
        automatic, predicted = evidence.automatic.get(anchor), evidence.predicted.get(anchor)
        attributes = evidence.describe_token(anchor) | {
            "sense": (automatic or evidence.predicted[anchor]).sense or "",
            "has source": str(evidence.find_source_proposition(anchor) is not None),
            "has arguments": str([bool(label and label.arguments) for label in (automatic, predicted)]),
        }
        candidates[anchor] = build_vote_features(automatic, predicted) | _to_indicators(attributes)
    return candidates


def count_senses(examples: Iterable[tuple[Evidence, Judgements]]) -> SenseMemory:
    """Return the counts of the senses that were judged correct in ``examples``."""
    memory: SenseMemory = defaultdict(Counter)
    for evidence, judgements in examples:
        for anchor, senses in judgements.senses.items():
            for key in _list_sense_contexts(evidence, anchor):
                memory[key].update(sorted(filter(None, senses)))
    return dict(memory)


def _list_sense_contexts(evidence: Evidence, anchor: int) -> list[tuple[str, str]]:
    lemma = get_lemma(evidence.target, anchor)
    contexts = [("all", ""), ("lemma", lemma), ("stem", lemma[:_STEM_LENGTH])]
    for name, proposition in (
        ("automatic", evidence.automatic.get(anchor)),
        ("source", evidence.find_source_proposition(anchor)),
    ):
        if proposition and proposition.sense:
            contexts += [(name, proposition.sense), (f"stem and {name}", f"{lemma[:_STEM_LENGTH]} {proposition.sense}")]
    return contexts


def build_sense_candidates(evidence: Evidence, anchor: int, memory: SenseMemory) -> dict[str, Features]:
    """Return the features of each sense that ``evidence`` or ``memory`` suggests for the predicate at ``anchor``."""
    automatic, predicted = evidence.automatic.get(anchor), evidence.predicted.get(anchor)
    source = evidence.find_source_proposition(anchor)
    counts_by_context = {key[0]: memory[key] for key in _list_sense_contexts(evidence, anchor) if memory.get(key)}
    total_counts = counts_by_context.pop("all", Counter())
    senses = [label.sense for label in (automatic, predicted, source) if label and label.sense]
    senses += [sense for counts in counts_by_context.values() for sense, _ in counts.most_common(_MAX_SENSES_PER_KEY)]
    candidates = {}
    for sense in dict.fromkeys(senses):
        dense = {"source": float(bool(source and source.sense == sense)), "attested": float(sense in total_counts)}
        for name, counts in counts_by_context.items():
            dense[f"{name} share"] = counts[sense] / (counts.total() + 1)
            dense[f"{name} excludes"] = (sense not in counts) * counts.total() / (counts.total() + 1)
        votes = (label if label and label.sense == sense else None for label in (automatic, predicted))
        indicators = _to_indicators({"number": sense.rpartition(".")[2]})
        candidates[sense] = build_vote_features(*votes) | scale_dense_features(dense) | indicators
    return candidates


def build_argument_candidates(
    evidence: Evidence, anchor: int, sense: str | None, *, numbered_roles: bool
) -> list[ArgumentCandidate]:
    """Return the arguments that ``evidence`` suggests for the predicate at ``anchor`` with ``sense``.

    Unless all senses share ``numbered_roles``, the arguments of another sense are not candidates.
    """

    def is_applicable(proposition: Proposition) -> bool:
        return numbered_roles or proposition.sense == sense

    target, original = evidence.target, evidence.automatic.get(anchor)
    automatic = index_arguments(target, original) if original and is_applicable(original) else {}
    predicted = index_arguments(target, evidence.predictions_by_sense[anchor, sense])
    source = evidence.find_source_proposition(anchor)
    source_arguments = index_arguments(evidence.pair.source, source) if source and is_applicable(source) else {}
    source_roles = dict(source_arguments.keys())
    linked = {
        (link.target, source_roles[link.source])
        for link in evidence.pair.links
        if link.sure and link.source in source_roles and link.target != anchor
    }
    paths, predicate = evidence.extractor.get_paths(anchor), evidence.describe_token(anchor)
    candidates = []
    for key in sorted(automatic.keys() | predicted.keys() | linked):
        head, role = key
        attributes = evidence.describe_token(head) | {
            "votes": f"{key in automatic} {key in predicted}",
            "path": paths.get(head, ""),
            "distance": str(max(-_MAX_DISTANCE, min(head - anchor, _MAX_DISTANCE))),
            "previous": get_lemma(target, head - 1) if head else "",
            "predicate tag": f"{predicate['tag']} {predicate['source tag']}",
        }
        attributes["side and suffix"] = f"{head < anchor} {attributes['suffix']}"
        role_attributes = attributes | {"sense": sense or "", "sense and side": f"{sense} {head < anchor}", "": ""}
        dense = {"linked": float(key in linked), "core": float(is_core_role(role))}
        for name, arguments in (("automatic", automatic), ("labeller", predicted)):
            dense[f"{name} has other role"] = any(other[0] == head and other != key for other in arguments)
            dense[f"{name} has other head"] = any(other[1] == role and other != key for other in arguments)
        if original and original.sense != sense:
            dense[f"sense changed {attributes['votes']}"] = 1
        features = build_vote_features(automatic.get(key), predicted.get(key)) | scale_dense_features(dense)
        features |= _to_indicators(attributes) | _to_indicators(role_attributes, role)
        candidates.append(ArgumentCandidate(head, role, automatic.get(key), predicted.get(key), features))
    return candidates


def _to_indicators(attributes: dict[str, str], prefix: str = "") -> Features:
    return {f"{prefix}|{name}={value}": 1.0 for name, value in attributes.items()}
