"""Features for predicate identification and sense disambiguation.

Template names, which are hashed and so cannot change:

    p                                   the predicate
    seen, object_seen                   how often its lemma, and its object's, was a predicate in training
    listed                              whether the inventory lists the lemma, and under this part of speech
    with_lemma, with_word, with_stem    the sense's frequency with the lemma, the form and the lemma prefix
    total, share, rank                  the lemma's frequency, and the sense's fraction of it and rank
    number, named                       the roleset's number, and how closely its name matches the lemma
    phrasal                             where the second word of a name such as ``give_up.07`` occurs
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from rolecast.labellers.decoding import Indices
from rolecast.labellers.features.candidate_sets import (
    CandidateSets,
    FeatureTemplates,
    bucket_values,
    build_uniform_sets,
)
from rolecast.labellers.features.token_table import Column, TokenTable, hash_text
from rolecast.labellers.lexicon import Lexicon, SenseCandidate

_PREDICATE_TEMPLATES = FeatureTemplates("""
    p.language+p.tag p.word p.lemma p.lemma+p.tag p.fine+p.shape p.ending+p.tag p.form+p.relation+p.tag
    p.language+p.tag+p.subtype p.lemma+p.relation p.tag+p.frame+p.relation p.tag+p.parent.tag+p.relation
    p.language+p.tag+seen+listed seen+listed+p.relation listed+p.fine+p.ending p.previous.word p.next.word
    p.previous.fine+p.fine p.fine+p.next.fine p.next.next.fine p.previous.previous.fine p.lemma+p.next.word
    p.lemma+p.previous.word p.lemma+p.next.tag p.lemma+p.previous.tag p.parent.lemma+p.relation p.lemma+p.parent.lemma
    p.tag+p.determiner.lemma p.tag+p.oblique.marker.lemma p.tag+p.auxiliary.lemma+p.relation
    p.lemma+p.oblique.marker.lemma p.tag+p.marker.lemma
""")
_SENSE_TEMPLATES = FeatureTemplates("""
    sense sense+p.word sense+p.lemma sense+p.tag sense+p.relation sense+p.frame+p.voice sense+p.fine
    sense+p.object.lemma sense+p.object.tag sense+p.host.subject.lemma sense+p.particle.lemma
    sense+p.oblique.marker.lemma sense+p.oblique.lemma sense+p.next.word sense+p.previous.word sense+p.next.fine
    sense+p.next.next.word sense+p.parent.lemma sense+p.relation+p.parent.fine sense+p.clause.relation+p.clause.form
    sense+p.clause.lemma sense+p.object.determiner.lemma sense+p.auxiliary.lemma sense+p.object.oblique.marker.lemma
    p.language+with_lemma+share with_lemma+with_word+total share+rank+listed number+listed+total with_stem+total+named
    listed+named+p.tag+total phrasal+listed+with_lemma phrasal+particle+listed number+p.tag+named
    number+p.object.lemma number+p.object.ending object_seen+number
""")
_TAG_BITS = {"VERB": 1, "AUX": 1, "NOUN": 2, "PROPN": 2, "ADJ": 4}
_DEFAULT_TAG_BIT = 8
_COUNT_COLUMNS = ("with_lemma", "with_word", "with_stem", "total", "rank")
_CANDIDATE_COLUMNS = ("sense", "number", "particle_hash", "named", "tag_mask", *_COUNT_COLUMNS)
_PARTICLE_PATHS = ("particle.word", "next.word", "next.next.word", "oblique.marker.word", "object.word")
NO_SENSE = ""
"""The last candidate of every word. It reserves probability for senses that the lexicon lacks."""


def _to_tag_mask(tags: Sequence[str]) -> int:
    return sum({_TAG_BITS.get(tag, _DEFAULT_TAG_BIT) for tag in tags})


def _match_inventory_tags(tag_masks: Column, tags: Column) -> Column:
    """Return 0 if the inventory lacks the word, 1 if it has it as another part of speech, and 2 if as this one."""
    tag_bits = np.select([tags == hash_text(tag) for tag in _TAG_BITS], list(_TAG_BITS.values()), _DEFAULT_TAG_BIT)
    return np.asarray((tag_masks > 0).astype(np.int64) + (tag_masks & tag_bits > 0))


class PredicateFeaturizer:
    """In training, a token's gold label is subtracted from the lexicon's counts, to match the counts of unseen text."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._get_lemma_evidence = lru_cache(1 << 16)(self._compute_lemma_evidence)
        self._get_sense_rows = lru_cache(1 << 15)(self._compute_sense_rows)

    def build_predicate_sets(self, table: TokenTable, tokens: Indices, gold_counts: Column | int = 0) -> CandidateSets:
        """Return a binary candidate set for each of ``tokens`` in ``table``.

        In training, ``gold_counts`` is the number of gold propositions on each token.
        """
        predicate_counts, tag_masks = self._get_evidence_columns(table)[:, tokens]
        columns = {
            "seen": bucket_values(np.minimum(predicate_counts - gold_counts, 10)),
            "listed": _match_inventory_tags(tag_masks, table.get_column("tag")[tokens]),
        }
        keys = _PREDICATE_TEMPLATES.compute_keys(table, {"p": tokens}, columns)
        return build_uniform_sets(keys, np.arange(len(tokens) + 1), 2)

    def build_sense_sets(
        self, table: TokenTable, anchors: Indices, gold_senses: Sequence[str] = (), *, require_sense: bool = False
    ) -> tuple[CandidateSets, list[str]]:
        """Build a set of candidate senses for each predicate.

        Args:
            table: The batch.
            anchors: The token of each predicate.
            gold_senses: In training, the label of each predicate.
            require_sense: Whether an unknown word gets the most frequent senses as candidates.

        Returns:
            The candidate sets, and the sense of each row.
        """
        candidates = [
            self._get_sense_rows(*lookup_key, require_sense, gold_sense)
            for lookup_key, gold_sense in zip(
                table.get_lookup_keys(anchors), gold_senses or [NO_SENSE] * len(anchors), strict=True
            )
        ]
        set_sizes = np.array([len(senses) for senses, _ in candidates], np.int64)
        values = np.frombuffer(b"".join(rows for _, rows in candidates), np.int64).reshape(-1, len(_CANDIDATE_COLUMNS))
        columns: dict[str, Column] = dict(zip(_CANDIDATE_COLUMNS, values.T, strict=True))
        row_anchors = np.repeat(anchors, set_sizes)
        particle_matches = sum(
            (table.get_column(path)[row_anchors] == columns["particle_hash"]) << bit
            for bit, path in enumerate(_PARTICLE_PATHS)
        )
        object_counts = self._get_evidence_columns(table)[0, table.links["object"][row_anchors]]
        columns |= {
            "phrasal": np.where(columns["particle_hash"] > 0, 1 + particle_matches, 0),
            "particle": table.links["particle"][row_anchors] > 0,
            "listed": _match_inventory_tags(columns["tag_mask"], table.get_column("tag")[row_anchors]),
            "share": 6 * columns["with_lemma"] // (columns["total"] + 1),
            "object_seen": bucket_values(np.minimum(object_counts, 5)),
        }
        columns |= {name: bucket_values(columns[name]) for name in _COUNT_COLUMNS}
        keys = _SENSE_TEMPLATES.compute_keys(table, {"p": row_anchors}, columns)
        row_senses = [sense for senses, _ in candidates for sense in senses]
        return build_uniform_sets(keys, np.append(0, np.cumsum(set_sizes)), 1), row_senses

    def _get_evidence_columns(self, table: TokenTable) -> Column:
        """Return each token's lemma frequency as a predicate, and the mask of the lemma's tags in the inventory."""
        if "evidence" not in table.columns:
            lemmas = table.get_column("lemma")[table.token_indices]
            _, first_indices, lemma_ids = np.unique(lemmas, return_index=True, return_inverse=True)
            lookup_keys = table.get_lookup_keys(table.token_indices[first_indices])
            evidence = [self._get_lemma_evidence(language, lemma) for language, lemma, _ in lookup_keys]
            table.columns["evidence"] = table.insert_padding(np.array(evidence, np.int64).reshape(-1, 2)[lemma_ids].T)
        return table.get_column("evidence")

    def _compute_lemma_evidence(self, language: str, lemma: str) -> tuple[int, int]:
        inventory_tags = [tag for tags in self._lexicon.get_inventory_senses(language, lemma).values() for tag in tags]
        return sum(self._lexicon.languages[language].lemmas.get(lemma, {}).values()), _to_tag_mask(inventory_tags)

    def _compute_sense_rows(
        self, language: str, lemma: str, word: str, require_sense: bool, gold_sense: str
    ) -> tuple[list[str], bytes]:
        """Return the candidate senses, and a packed row of ``_CANDIDATE_COLUMNS`` for each."""
        candidates = self._lexicon.find_sense_candidates(language, lemma, word, gold_sense)
        if require_sense and not candidates:
            candidates = [SenseCandidate(sense) for sense in self._lexicon.languages[language].frequent_senses]
        candidates.append(SenseCandidate(NO_SENSE))
        total = sum(candidate.lemma_count for candidate in candidates)
        rows = []
        for sense, lemma_count, word_count, stem_count, tags, _ in candidates:
            name, _, roleset_number = sense.rpartition(".")
            first_word, _, suffix = (name or sense).lower().partition("_")
            name_match = (first_word == lemma) + (first_word[:4] == lemma[:4])
            rank = sum(candidate.lemma_count > lemma_count for candidate in candidates)
            number_hash = hash_text(roleset_number if name else "frame" if sense else NO_SENSE)
            particle_hash = hash_text(f"{language} {suffix.partition('_')[0]}") if suffix and name else 0
            counts = lemma_count, word_count, stem_count, total, rank
            rows.append([hash_text(sense), number_hash, particle_hash, name_match, _to_tag_mask(tags), *counts])
        return [candidate.sense for candidate in candidates], np.array(rows, np.int64).tobytes()
