"""The sense lexicon, and sense disambiguation by a verb's context (van der Plas et al. 2014, sections 3 and 5.1).

Equations 1 to 4 are as printed, for a verb's candidate labels L and the content words F of its sentences:

    gw(F) = 1 - sum(p log p) / n      over the n labels seen with F                 (1)
    p = count(F, L) / N               where N features were seen with L             (2)
    lw(F, L) = log count(F, L)                                                      (3)
    score(L) = mean of gw(F) lw(F, L) over the features that a context shares with L (4)
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from rolecast.global_model.keys import UNTAGGED, VERB, LemmaKey, get_lemma_keys
from rolecast.model import Links, Proposition, Record, Sentence

_MIN_SENSE_FRACTION = 0.01
_CONTENT_TAGS = frozenset(("NOUN", "PROPN", "VERB", "ADJ", "ADV"))
_MIN_CONTENT_WORD_LENGTH = 4


class PredicateClassifier(Protocol):
    """The corpus statistics that decide which lemmas enter the lexicon."""

    @property
    def verbs_only(self) -> bool:
        """Whether the source's predicates are lexical verbs."""
        ...

    def is_predicate(self, key: LemmaKey) -> bool | None:
        """Return whether the lemma ``key`` is a predicate, or None if that depends on the sentence."""
        ...


def build_alignment_units(sentence: Sentence, propositions: Iterable[Proposition] = ()) -> tuple[str, ...]:
    """Return the units to align in ``sentence``: ``lemma_TAG``, or the sense at the anchors of ``propositions``."""
    formatted = list(map(_format_key, get_lemma_keys(sentence)))
    for proposition in propositions:
        if proposition.sense and proposition.anchor is not None:
            formatted[proposition.anchor] = proposition.sense
    return tuple(formatted)


def _format_key(key: LemmaKey) -> str:
    return "_".join(key) if key[1] else key[0]


def _extract_context(keys: Sequence[LemmaKey], anchor: int) -> list[str]:
    """Return the context features of the token ``anchor``: the sentence's other content words."""
    return [
        _format_key((lemma, tag))
        for token, (lemma, tag) in enumerate(keys)
        if token != anchor and (tag in _CONTENT_TAGS or (tag == UNTAGGED and len(lemma) >= _MIN_CONTENT_WORD_LENGTH))
    ]


class SenseOccurrence(Record, frozen=True, array_like=True):
    """A target token that is linked to a source predicate."""

    key: LemmaKey
    sense: str
    context: list[str]


def extract_sense_occurrences(source: Sentence, target: Sentence, links: Links) -> list[SenseOccurrence]:
    """Return an occurrence for each sure link in ``links`` from a ``source`` predicate to a ``target`` token."""
    senses = {proposition.anchor: proposition.sense for proposition in source.propositions if proposition.sense}
    predicate_links = [link for link in links if link.source in senses and link.sure]
    keys = get_lemma_keys(target) if predicate_links else []
    return [
        SenseOccurrence(keys[link.target], senses[link.source], _extract_context(keys, link.target))
        for link in predicate_links
    ]


class SenseEntry(Record, frozen=True, array_like=True):
    """A lemma in the lexicon. Stored positionally in ``models/global``, so the field order is fixed."""

    key: LemmaKey
    senses: dict[str, int]
    """The link count of each candidate sense, in descending order."""
    is_predicate: bool
    """False if the lemma gets a sense only where other evidence has identified it as a predicate."""


class SenseModel:
    """The lexicon, and a sparse matrix of the weights gw(F) lw(F, L).

    Args:
        entries: The lexicon. Its (lemma, sense) candidates are indexed consecutively in this order.
        features: The context features, in index order.
        weight_keys: Sorted matrix coordinates: a candidate index in the upper 32 bits, a feature index in the lower.
        weights: The weight at each of ``weight_keys``.
    """

    def __init__(
        self,
        entries: list[SenseEntry],
        features: list[str],
        weight_keys: NDArray[np.int64],
        weights: NDArray[np.float32],
    ) -> None:
        self.entries, self.features, self.weight_keys, self.weights = entries, features, weight_keys, weights
        self.predicate_keys = {entry.key for entry in entries if entry.is_predicate}
        self._candidates = _index_candidates(entries)
        self._feature_indices = {feature: index for index, feature in enumerate(features)}

    @classmethod
    def from_occurrences(
        cls, read_shards: Callable[[], Iterable[list[SenseOccurrence]]], classifier: PredicateClassifier
    ) -> Self:
        """Return the model trained on the occurrences from ``read_shards``, for the lemmas that ``classifier`` allows.

        ``read_shards`` is called twice: to build the lexicon, and then to count the contexts of its entries.
        """
        from scipy.sparse import coo_array, csr_array

        entries = _build_lexicon(itertools.chain.from_iterable(read_shards()), classifier)
        candidate_indices = {
            (key, sense): index
            for key, candidates in _index_candidates(entries).items()
            for index, sense in enumerate(candidates.senses, candidates.first_index)
        }
        feature_indices: defaultdict[str, int] = defaultdict(itertools.count().__next__)
        shape = len(candidate_indices) or 1, 2**31 - 1
        counts = csr_array(shape, dtype=np.int32)
        for shard in read_shards():
            contexts = [
                (candidate_indices[candidate], occurrence.context)
                for occurrence in shard
                if (candidate := (occurrence.key, occurrence.sense)) in candidate_indices
            ]
            columns = np.array([feature_indices[feature] for _, context in contexts for feature in context], np.int32)
            rows = np.array([row for row, _ in contexts], np.int32).repeat([len(context) for _, context in contexts])
            counts += coo_array((np.ones(len(columns), np.int32), (rows, columns)), shape).tocsr()
        counts.sort_indices()
        entry_indices = np.repeat(np.arange(len(entries)), [len(entry.senses) for entry in entries])
        feature_counts = np.diff(counts.indptr)
        cell_rows = np.repeat(np.arange(shape[0]), feature_counts)
        group_ids = entry_indices[cell_rows] << 32 | counts.indices
        weights = compute_feature_weights(counts.data, feature_counts[cell_rows], group_ids)
        return cls(entries, list(feature_indices), cell_rows << 32 | counts.indices, weights)

    def __contains__(self, key: LemmaKey) -> bool:
        return key in self._candidates

    def predict_sense(self, keys: Sequence[LemmaKey], anchor: int) -> tuple[str, float]:
        """Return the best sense for the token ``anchor``, and that sense's fraction of the lemma's links.

        ``keys`` are those of the whole sentence, and ``keys[anchor]`` must be in the lexicon. A tie goes to the more
        frequent sense.
        """
        first_index, senses, link_fractions = self._candidates[keys[anchor]]
        indices = self._feature_indices
        columns = sorted({indices[feature] for feature in _extract_context(keys, anchor) if feature in indices})
        if len(senses) == 1 or not columns:
            return senses[0], link_fractions[0]
        query_keys = np.arange(first_index, first_index + len(senses))[:, None] << 32 | np.array(columns)
        offsets = np.minimum(self.weight_keys.searchsorted(query_keys), len(self.weight_keys) - 1)
        is_shared = self.weight_keys[offsets] == query_keys
        scores = (self.weights[offsets] * is_shared).sum(axis=1) / np.maximum(is_shared.sum(axis=1), 1)
        best_index = int(scores.argmax())
        return senses[best_index], link_fractions[best_index]


def compute_feature_weights(
    counts: NDArray[np.int32], feature_counts: NDArray[np.int32], group_ids: NDArray[np.int64]
) -> NDArray[np.float32]:
    """Apply equations 1 to 3 to parallel arrays that have an element per (F, L).

    Args:
        counts: count(F, L).
        feature_counts: N, the number of features seen with L.
        group_ids: An id that is shared by the elements with the same feature and verb.

    Returns:
        gw(F) lw(F, L).
    """
    p = counts / feature_counts
    _, group_indices, label_counts = np.unique(group_ids, return_inverse=True, return_counts=True)
    global_weights = 1 - np.bincount(group_indices, p * np.log(p)) / label_counts
    return np.asarray(global_weights[group_indices] * np.log(counts), np.float32)


def _build_lexicon(sense_occurrences: Iterable[SenseOccurrence], classifier: PredicateClassifier) -> list[SenseEntry]:
    """Return the sorted entries, without the lemmas that ``classifier`` rejects, such as modals and the copula."""
    sense_counts: defaultdict[LemmaKey, Counter[str]] = defaultdict(Counter)
    for occurrence in sense_occurrences:
        sense_counts[occurrence.key][occurrence.sense] += 1
    entries = []
    for key, counts in sorted(sense_counts.items()):
        status, threshold = classifier.is_predicate(key), _MIN_SENSE_FRACTION * counts.total()
        senses = {sense: count for sense, count in counts.most_common() if count > threshold}
        if status is not False and senses:
            tag = key[1]
            is_predicate = tag == VERB or bool(status and (tag == UNTAGGED or not classifier.verbs_only))
            entries.append(SenseEntry(key, senses, is_predicate))
    return entries


class _SenseCandidates(NamedTuple):
    first_index: int
    senses: list[str]
    link_fractions: list[float]


def _index_candidates(entries: list[SenseEntry]) -> dict[LemmaKey, _SenseCandidates]:
    candidates, first_index = {}, 0
    for entry in entries:
        total = sum(entry.senses.values())
        link_fractions = [count / total for count in entry.senses.values()]
        candidates[entry.key] = _SenseCandidates(first_index, list(entry.senses), link_fractions)
        first_index += len(entry.senses)
    return candidates
