"""The sense vocabulary of a neural labeller, and the lexicon's evidence for each word's candidate senses.

Every sense is scored for every word, by the similarity of the word's vector to that of the sense's name. This labels
words that are absent from the training corpora. For the lexicon's candidates, a score from its counts is added.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import log1p
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rolecast.labellers.decoding import Indices
from rolecast.labellers.lexicon import Lexicon, SenseCandidate
from rolecast.labellers.neural.heads import MASKED_SCORE
from rolecast.labellers.neural.lemmas import Lemmatizer
from rolecast.model import to_lookup_form

EVIDENCE_SIZE = 14
WORD_EVIDENCE_SIZE = 7
GENERATED_SENSE_ID = 0
"""The id of an out-of-vocabulary sense whose name is generated from the lemma: ``blog.01`` for *blog*."""
_PARTICLE_WINDOW = 4


class SenseQuery(NamedTuple):
    language: str
    words: Sequence[str]
    anchor: int
    gold_sense: str | None = None
    """In training, the label to subtract from the lexicon's counts, to match the counts of unseen text."""


class CandidateEvidence(NamedTuple):
    """Parallel arrays with a row per candidate sense of each query."""

    query_indices: Indices
    sense_ids: Indices
    evidence: NDArray[np.float32]


class _WordCandidates(NamedTuple):
    """The context-independent part of a word's candidates."""

    sense_ids: list[int]
    evidence: list[list[float]]
    particles: list[str]
    generated_sense: str | None
    word_evidence: tuple[bool, ...]


def list_sense_names(lexicon: Lexicon, base_names: Sequence[str] = ()) -> tuple[str, ...]:
    """Return senses by id: a placeholder for ``GENERATED_SENSE_ID``, ``base_names``, and the rest of ``lexicon``."""
    return tuple(dict.fromkeys(["", *base_names, *sorted({*lexicon.corpus_roles, *lexicon.inventory_roles})]))


def split_sense_name(sense: str) -> list[str]:
    """Return the words in the name of ``sense``: *give*, *up* for ``give_up.01``."""
    return (sense.rpartition(".")[0] or sense).lower().split("_")


class SenseVocabulary:
    def __init__(self, names: Sequence[str], lexicon: Lexicon, lemmatizers: dict[str, Lemmatizer]) -> None:
        self.lexicon, self._lemmatizers = lexicon, lemmatizers
        self.ids = {name: sense_id for sense_id, name in enumerate(names)}
        self._get_word_candidates = lru_cache(1 << 16)(self._compute_word_candidates)
        self.get_role_mask = lru_cache(1 << 12)(self._compute_role_mask)

    def collect_evidence(self, queries: Sequence[SenseQuery]) -> CandidateEvidence:
        """Return the lexicon's candidate senses for ``queries``, with an evidence vector for each."""
        query_indices, sense_ids, rows = [], [], []
        for query_index, query in enumerate(queries):
            candidates = self._get_candidates(query)
            following = query.words[query.anchor + 1 : query.anchor + 1 + _PARTICLE_WINDOW]
            for evidence, particle in zip(candidates.evidence, candidates.particles, strict=True):
                rows.append([*evidence, bool(particle), bool(particle) and particle in map(to_lookup_form, following)])
            query_indices += [query_index] * len(candidates.sense_ids)
            sense_ids += candidates.sense_ids
        return CandidateEvidence(
            np.array(query_indices, np.int64),
            np.array(sense_ids, np.int64),
            np.array(rows, np.float32).reshape(-1, EVIDENCE_SIZE),
        )

    def collect_word_evidence(
        self, language: str, words: Sequence[str], gold_senses: Mapping[int, str | None]
    ) -> NDArray[np.float32]:
        """Return a row for each of ``words``: whether the lexicon of ``language`` has it as a predicate.

        ``gold_senses`` has the training labels by anchor, as in ``SenseQuery``.
        """
        if language not in self.lexicon.languages:
            return np.zeros((len(words), WORD_EVIDENCE_SIZE), np.float32)
        queries = (SenseQuery(language, words, index, gold_senses.get(index)) for index in range(len(words)))
        return np.array([self._get_candidates(query).word_evidence for query in queries], np.float32)

    def get_generated_sense(self, query: SenseQuery) -> str | None:
        """Return the sense that ``GENERATED_SENSE_ID`` denotes for ``query``, if any."""
        return self._get_candidates(query).generated_sense

    def _get_candidates(self, query: SenseQuery) -> _WordCandidates:
        return self._get_word_candidates(query.language, to_lookup_form(query.words[query.anchor]), query.gold_sense)

    def _compute_word_candidates(self, language: str, word: str, gold_sense: str | None) -> _WordCandidates:
        candidates: list[SenseCandidate] = []
        if counts := self.lexicon.languages.get(language):
            inventory_senses = self.lexicon.inventory_senses if counts.uses_inventory else {}
            lemma = self._lemmatizers[language].predict_lemma(word, counts.lemmas, inventory_senses)
            candidates = self.lexicon.find_sense_candidates(language, lemma, word, gold_sense)
        generated_sense = next(
            (candidate.sense for candidate in candidates if candidate.is_generated and not candidate.lemma_count), None
        )
        lemma_total = sum(candidate.lemma_count for candidate in candidates)
        word_total = sum(candidate.word_count for candidate in candidates)
        evidence = [
            [
                1,
                *(log1p(count) / 2 for count in (candidate.lemma_count, candidate.word_count, candidate.stem_count)),
                candidate.lemma_count / (lemma_total + 1),
                candidate.word_count / (word_total + 1),
                bool(candidate.inventory_tags),
                *(tag in candidate.inventory_tags for tag in ("VERB", "NOUN", "ADJ")),
                candidate.is_generated,
                candidate.sense.endswith(".01"),
            ]
            for candidate in candidates
        ]
        senses = [candidate.sense for candidate in candidates]
        sense_ids = [GENERATED_SENSE_ID if sense == generated_sense else self.ids[sense] for sense in senses]
        particles = ["".join(split_sense_name(sense)[1:2]) if "." in sense else "" for sense in senses]
        tags = {tag for candidate in candidates for tag in candidate.inventory_tags}
        is_listed = (tag in tags for tag in ("VERB", "NOUN", "ADJ"))
        word_evidence = (True, lemma_total > 0, word_total > 0, bool(tags), *is_listed)
        return _WordCandidates(sense_ids, evidence, particles, generated_sense, word_evidence)

    def _compute_role_mask(self, sense: str | None) -> NDArray[np.float32]:
        """Return an additive mask over role scores that excludes ``NO_ROLE`` and the roles that ``sense`` disallows."""
        mask = np.full(len(self.lexicon.roles), MASKED_SCORE, np.float32)
        mask[self.lexicon.get_allowed_role_ids(sense)[1:]] = 0
        return mask
