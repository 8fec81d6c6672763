"""Corpus statistics for each target lemma: how often it is a predicate, and with which senses.

Nothing here is language-specific. *Pouvoir* is classified as a modal because it is mostly linked to one.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Self
from unicodedata import normalize

from msgspec import Struct, field

from rolecast.global_model.keys import AUXILIARY, UNTAGGED, VERB, LemmaKey, get_lemma_keys
from rolecast.model import Coverage, Pair, Record, to_lookup_form
from rolecast.utils.counts import CountKey, CountRow, CountTables, group_by_prefix, to_count_rows
from rolecast.utils.model_files import read_header

_MIN_PARALLELISM = 0.6
_PRIOR_WEIGHT = 2
_MODAL_LINK_FRACTION = 0.4
_VERBS_ONLY_FRACTION = 0.95
_MIN_RELIABLE_COUNT = 20

# Thresholds on a predicate rate: the fraction of a lemma's or a tag's tokens that got a predicate.
_VERB_PREDICATE_RATE, _DEFAULT_PREDICATE_RATE, _NON_PREDICATE_RATE = 0.07, 0.55, 0.03
_MIN_VERB_TAG_RATE = 0.3
"""``_VERB_PREDICATE_RATE`` applies only if the rate of all verbs exceeds this."""

_SPECIFICITY_EXPONENT, _COGNATE_FACTOR, _COGNATE_PREFIX_LENGTH = 0.3, 2.5, 4


def is_well_aligned(pair: Pair) -> bool:
    """Return whether ``pair`` is parallel enough to be training data."""
    return not pair.skipped and (pair.parallelism is None or pair.parallelism >= _MIN_PARALLELISM)


def count_lemma_occurrences(pairs: Iterable[Pair]) -> list[CountRow]:
    """Return the counts in the projected ``pairs`` that, summed over shards, build a ``LemmaStatisticsTable``."""
    tokens, predicates, auxiliary_links, senses, argument_kinds, source_tags, forms = (
        Counter[CountKey]() for _ in range(7)
    )
    for pair in filter(is_well_aligned, pairs):
        source, target = pair.source, pair.target
        keys = get_lemma_keys(target)
        anchors = set()
        for proposition in target.propositions:
            if (anchor := proposition.anchor) is None:
                continue
            anchors.add(anchor)
            if proposition.sense:
                senses[*keys[anchor], proposition.sense] += 1
            forms[*keys[anchor], to_lookup_form(target.words[anchor])] += 1
            for argument in proposition.arguments[:1]:
                argument_kinds["head",] += argument.head is not None
                argument_kinds["spans",] += bool(argument.spans)
        source_anchors = [proposition.anchor for proposition in source.propositions if proposition.anchor is not None]
        if source.tags:
            source_tags.update((source.tags[anchor],) for anchor in source_anchors)
        if source.coverage == Coverage.FULL:  # Only a fully annotated source shows that a token is not a predicate.
            tokens.update(keys)
            predicates.update(keys[anchor] for anchor in anchors)
            auxiliaries = {token for token, relation in enumerate(source.relations) if relation == "aux"}
            auxiliaries.difference_update(source_anchors)
            linked_tokens = {link.target for link in pair.links if link.sure and link.source in auxiliaries}
            auxiliary_links.update(keys[token] for token in linked_tokens if keys[token][1] == VERB)
    return to_count_rows(
        tokens=tokens,
        predicates=predicates,
        auxiliary_links=auxiliary_links,
        senses=senses,
        argument_kinds=argument_kinds,
        source_tags=source_tags,
        forms=forms,
    )


class LemmaStatistics(Record, frozen=True, array_like=True):
    """The counts of one lemma. Stored positionally in ``models/usage``, so the field order is fixed."""

    key: LemmaKey
    token_count: int
    predicate_count: int
    auxiliary_link_count: int
    """How often it was linked to a modal or an auxiliary."""
    sense_counts: dict[str, int]
    has_verb_form: bool = False
    """Whether its most frequent form also occurs as a verb, so that its tag may be wrong."""


class LemmaStatisticsTable(Struct, frozen=True, dict=True):
    """The statistics of a whole target corpus. The field names are stored in ``models/usage``."""

    lemmas: list[LemmaStatistics] = field(name="uses")
    tag_rates: dict[str, float]
    """For each part-of-speech tag, the fraction of its tokens that got a predicate."""
    verbs_only: bool
    """Whether the source's predicates are lexical verbs."""
    has_heads: bool
    has_spans: bool

    @classmethod
    def from_counts(cls, tables: CountTables) -> Self:
        """Return the statistics for ``tables``, the summed rows of :func:`count_lemma_occurrences`."""
        tokens, predicates, senses = tables["tokens"], tables["predicates"], group_by_prefix(tables["senses"])
        verb_forms = {form for _, tag, form in tables["forms"] if tag == VERB}
        verb_form_keys = {
            key for key, forms in group_by_prefix(tables["forms"]).items() if next(iter(forms)) in verb_forms
        }
        lemmas = [
            LemmaStatistics(
                (key[0], key[1]),
                token_count=tokens[key],
                predicate_count=predicates[key],
                auxiliary_link_count=tables["auxiliary_links"][key],
                sense_counts=senses.get(key, {}),
                has_verb_form=key in verb_form_keys,
            )
            for key in sorted({*senses, *predicates, *(key for key in tokens if key[1] in (VERB, AUXILIARY))})
        ]
        tokens_by_tag, predicates_by_tag = Counter[str](), Counter[str]()
        for (lemma, tag), count in tokens.items():
            tokens_by_tag[tag] += count
            predicates_by_tag[tag] += predicates[lemma, tag]
        return cls(
            lemmas,
            tag_rates={tag: predicates_by_tag[tag] / count for tag, count in sorted(tokens_by_tag.items())},
            verbs_only=tables["source_tags"][VERB,] > _VERBS_ONLY_FRACTION * tables["source_tags"].total(),
            has_heads=tables["argument_kinds"]["head",] > 0,
            has_spans=tables["argument_kinds"]["spans",] > 0,
        )

    @classmethod
    def from_file(cls, path: Path) -> Self:
        """Return the statistics stored at ``path``."""
        return read_header(path, cls)

    @cached_property
    def _lemmas_by_key(self) -> dict[LemmaKey, LemmaStatistics]:
        return {lemma.key: lemma for lemma in self.lemmas}

    @cached_property
    def _predicate_statuses(self) -> dict[LemmaKey, bool | None]:
        return {lemma.key: self._classify_lemma(lemma) for lemma in self.lemmas}

    def get_sense_counts(self, key: LemmaKey) -> dict[str, int]:
        """Return how often each sense was projected onto the lemma ``key``, in descending order."""
        return lemma.sense_counts if (lemma := self._lemmas_by_key.get(key)) else {}

    def is_predicate(self, key: LemmaKey) -> bool | None:
        """Return whether the lemma ``key`` is a predicate, or None if that depends on the sentence."""
        if key in self._predicate_statuses:
            return self._predicate_statuses[key]
        return self._classify_lemma(LemmaStatistics(key, 0, 0, 0, {})) if key[1] == VERB or self.verbs_only else None

    def find_expected_predicates(self, keys: list[LemmaKey]) -> list[int]:
        """Return the indices of the sentence's ``keys`` that should have a sense, regardless of their links."""
        statuses = self._predicate_statuses
        return [
            token for token, key in enumerate(keys) if statuses.get(key) or (key[1] == VERB and self.is_predicate(key))
        ]

    def is_rare_sense(self, key: LemmaKey, sense: str, max_fraction: float) -> bool:
        """Return whether the lemma ``key`` is frequent, and has ``sense`` once or in at most ``max_fraction``."""
        sense_counts = self.get_sense_counts(key)
        total = sum(sense_counts.values())
        return total >= _MIN_RELIABLE_COUNT and sense_counts.get(sense, 0) <= max(1, max_fraction * total)

    def get_sense_weight(self, key: LemmaKey, sense: str) -> float:
        """Return a factor that corrects the count of ``sense`` for the lemma ``key``. Its mean per lemma is 1.

        Translators often fall back on a general verb, where an annotator would pick a sense specific to the lemma.
        So specific senses and cognates are weighted up.
        """
        sense_counts = self.get_sense_counts(key)
        if sense not in sense_counts:
            return 1.0
        if key not in self._sense_weight_cache:
            weights = {
                candidate: (count / self._sense_totals[candidate]) ** _SPECIFICITY_EXPONENT
                * (_COGNATE_FACTOR if _is_cognate(key[0], candidate) else 1)
                for candidate, count in sense_counts.items()
            }
            weighted_total = sum(weights[candidate] * count for candidate, count in sense_counts.items())
            mean = weighted_total / sum(sense_counts.values())
            self._sense_weight_cache[key] = {candidate: weight / mean for candidate, weight in weights.items()}
        return self._sense_weight_cache[key][sense]

    @cached_property
    def _sense_weight_cache(self) -> dict[LemmaKey, dict[str, float]]:
        return {}

    @cached_property
    def _sense_totals(self) -> Counter[str]:
        totals = Counter[str]()
        for lemma in self.lemmas:
            totals.update(lemma.sense_counts)
        return totals

    def _classify_lemma(self, lemma: LemmaStatistics) -> bool | None:
        tag = lemma.key[1]
        prior = self.tag_rates.get(tag, 0)
        smoothed_count = lemma.token_count + _PRIOR_WEIGHT
        rate = (lemma.predicate_count + _PRIOR_WEIGHT * prior) / smoothed_count
        if lemma.auxiliary_link_count > max(lemma.predicate_count, _MODAL_LINK_FRACTION * smoothed_count):
            return False
        if self.verbs_only and tag not in (VERB, UNTAGGED) and not lemma.has_verb_form:
            return False
        # A verb is a predicate even if the source often expresses it as a noun, so its threshold is low.
        if rate >= (_VERB_PREDICATE_RATE if tag == VERB and prior > _MIN_VERB_TAG_RATE else _DEFAULT_PREDICATE_RATE):
            return True
        if self.verbs_only and tag in (VERB, AUXILIARY) and lemma.token_count:
            return False
        return False if lemma.token_count >= _MIN_RELIABLE_COUNT and rate < _NON_PREDICATE_RATE else None


def _is_cognate(lemma: str, sense: str) -> bool:
    ascii_lemma = normalize("NFD", lemma).encode("ascii", "ignore").decode()
    return len(ascii_lemma) >= _COGNATE_PREFIX_LENGTH and sense.startswith(ascii_lemma[:_COGNATE_PREFIX_LENGTH])
