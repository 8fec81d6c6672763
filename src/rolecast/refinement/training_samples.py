"""Selects and reweights the target labeller's training sentences, so that it does not learn projection errors."""

from collections.abc import Iterable
from math import log
from operator import itemgetter
from zlib import crc32

from msgspec.structs import replace

from rolecast.global_model.keys import LIGHT_VERB_SUFFIX, VERB, LemmaKey, get_dependents, get_lemma_keys
from rolecast.global_model.partial_annotation import add_placeholder_predicates, create_placeholder_predicate
from rolecast.model import Coverage, Pair, Proposition, Provenance, Sentence
from rolecast.refinement.lemma_statistics import LemmaStatisticsTable, is_well_aligned

_RARE_SENSE_FRACTION = 0.03
_ARGUMENT_WEIGHT = 3.0
"""Projection omits arguments more often than it adds spurious ones, so a positive example outweighs a negative one."""
_ARGUMENT_RELATIONS = frozenset(("nsubj", "csubj", "obj", "iobj", "obl", "ccomp", "xcomp", "advcl", "advmod"))


def sample_training_sentences(
    pairs: Iterable[Pair], statistics: LemmaStatisticsTable, max_count: int
) -> list[Sentence]:
    """Draw a weighted sample that favours rare predicates. It is deterministic, as the draws are hashes of the text.

    Args:
        pairs: Projected pairs.
        statistics: The lemma statistics of the whole corpus.
        max_count: The maximum sample size.

    Returns:
        The sampled target sentences in corpus order, with unreliable labels removed and the rest reweighted.
    """
    candidates: list[tuple[float, int, Pair, list[LemmaKey]]] = []
    for pair in filter(is_well_aligned, pairs):
        anchors = [proposition.anchor for proposition in pair.target.propositions if proposition.anchor is not None]
        if anchors:
            keys = get_lemma_keys(pair.target)
            frequencies = [sum(statistics.get_sense_counts(keys[anchor]).values()) for anchor in anchors]
            weight = sum(max(frequency, 1) ** -0.5 for frequency in frequencies)
            uniform_draw = (crc32(pair.target.text.encode()) + 1) / 2**32
            candidates.append((-log(uniform_draw) / weight, len(candidates), pair, keys))
    sample = sorted(sorted(candidates)[:max_count], key=itemgetter(1))
    return [_build_training_sentence(pair, keys, statistics) for *_, pair, keys in sample]


def count_trainable_predicates(statistics: LemmaStatisticsTable) -> int:
    """Return how many of the predicates counted in ``statistics`` have a sense that is reliable enough to train on."""
    return sum(
        count
        for lemma in statistics.lemmas
        if statistics.is_predicate(lemma.key) is not False
        for sense, count in lemma.sense_counts.items()
        if not _is_unreliable_sense(lemma.key, sense, statistics)
    )


def _is_unreliable_sense(key: LemmaKey, sense: str, statistics: LemmaStatisticsTable) -> bool:
    # A light verb's sense only refers to its noun, which is not labelled in a corpus of verbs only.
    is_light_verb = statistics.verbs_only and sense.endswith(LIGHT_VERB_SUFFIX)
    return is_light_verb or statistics.is_rare_sense(key, sense, _RARE_SENSE_FRACTION)


def _build_training_sentence(pair: Pair, keys: list[LemmaKey], statistics: LemmaStatisticsTable) -> Sentence:
    """Return the target as training data.

    A predicate with an unreliable sense becomes a placeholder, which trains only predicate detection. One with
    incomplete arguments gets ``arguments_annotated=False``, so that it yields no negative examples.
    """
    incomplete_ids = {drop.source.rpartition("/")[0] for drop in pair.drops}
    propositions = []
    for proposition in pair.target.propositions:
        if (anchor := proposition.anchor) is None or statistics.is_predicate(keys[anchor]) is False:
            continue
        sense, provenance = proposition.sense or "", proposition.provenance
        if sense and _is_unreliable_sense(keys[anchor], sense, statistics):
            propositions.append(create_placeholder_predicate(anchor))
            continue
        has_dropped_argument = provenance is not None and provenance.source in incomplete_ids
        is_complete = not (has_dropped_argument or _has_unlabelled_dependent(pair.target, proposition))
        weighted = _reweight_proposition(proposition, statistics.get_sense_weight(keys[anchor], sense))
        propositions.append(replace(weighted, arguments_annotated=proposition.arguments_annotated and is_complete))
    coverage = pair.target.coverage
    if pair.source.coverage == Coverage.FULL:
        propositions = add_placeholder_predicates(propositions, statistics.find_expected_predicates(keys))
        coverage = Coverage.FULL if statistics.verbs_only and pair.target.tags else coverage
    return replace(pair.target, propositions=tuple(propositions), coverage=coverage)


def _reweight_proposition(proposition: Proposition, sense_weight: float) -> Proposition:
    """Scale the confidences. Training weights a label by its confidence, and a non-argument by its predicate's."""
    arguments = tuple(
        replace(argument, provenance=_scale_confidence(argument.provenance, sense_weight * _ARGUMENT_WEIGHT))
        for argument in proposition.arguments
        if argument.expressed
    )
    return replace(proposition, arguments=arguments, provenance=_scale_confidence(proposition.provenance, sense_weight))


def _scale_confidence(provenance: Provenance | None, factor: float) -> Provenance | None:
    return provenance and replace(provenance, confidence=round(provenance.confidence * factor, 3))


def _has_unlabelled_dependent(sentence: Sentence, proposition: Proposition) -> bool:
    """Return whether a verb has a complement or modifier with no role, probably rephrased in the source."""
    anchor = proposition.require_anchor()
    if not (sentence.relations and sentence.tags) or sentence.tags[anchor] != VERB:
        return False
    labelled_tokens = {token for label in proposition.labels for token in label.tokens}
    return any(
        dependent not in labelled_tokens and sentence.get_relation(dependent) in _ARGUMENT_RELATIONS
        for dependent in get_dependents(sentence, anchor)
    )
