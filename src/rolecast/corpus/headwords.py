"""Headwords: one name for all occurrences of a lexicon entry, learned from the corpus.

- Spellings with the same lookup form get the most frequent spelling. A fixed phrase gets its most frequent form.
- A verb that the lemmatizer left inflected (*demande*) gets the lemma that it gives elsewhere (*demander*).
- A particle is joined to its verb (*zurückkehren*) if the corpus also writes particle verbs that way.
- A pronominal verb gets the clitic that the corpus writes next to infinitives (*se souvenir*, *s'agir*).
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Self

from msgspec.structs import replace

from rolecast.model import Proposition, Sentence, to_lookup_form
from rolecast.model.lexical_entries import (
    PRONOMINAL_SUFFIX,
    VERB_PLACEHOLDER,
    LexicalEntry,
    format_lexical_unit,
    get_lexical_entry,
)

_MIN_JOINED_FRACTION = 0.15
"""Of the particle verbs, how many must also occur as one word with the same sense."""

_MIN_CITATION_ENDING_SHARE = 0.3
_ENDING_LENGTH, _MIN_ROOT_LENGTH, _MAX_INFLECTION_LENGTH = 2, 4, 3

EntryCounts = Mapping[tuple[LexicalEntry, str | None], int]
"""The number of predicates by entry and sense."""


class Headwords:
    """The headwords of the entries in ``counts``."""

    def __init__(self, counts: EntryCounts) -> None:
        self._corrected_stems = _correct_verb_stems(counts)
        self._joins_particles = _detect_joined_particles(counts)
        self._templates = _learn_reflexive_templates({entry for entry, _ in counts})
        spelling_counts: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for (entry, _), count in counts.items():
            spelling = self._compose_lemma(entry)
            spelling_counts[to_lookup_form(spelling), entry.tag][entry.phrase or spelling] += count
        self._spellings = {key: _select_spelling(spellings) for key, spellings in spelling_counts.items()}

    @classmethod
    def from_sentences(cls, sentences: Iterable[Sentence]) -> Self:
        """Return the headwords of the predicates in ``sentences``."""
        return cls(
            Counter(
                (get_lexical_entry(sentence, proposition), proposition.sense)
                for sentence in sentences
                for proposition in sentence.propositions
            )
        )

    def get_lemma(self, entry: LexicalEntry) -> str:
        """Return the headword of ``entry``."""
        spelling = self._compose_lemma(entry)
        return self._spellings.get((to_lookup_form(spelling), entry.tag), spelling)

    def assign_lexical_units(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        """Yield ``sentences`` with each predicate's headword as its ``lexical_unit``, such as ``se souvenir.v``."""
        for sentence in sentences:
            propositions = tuple(self._assign_lexical_unit(sentence, label) for label in sentence.propositions)
            yield replace(sentence, propositions=propositions)

    def _assign_lexical_unit(self, sentence: Sentence, proposition: Proposition) -> Proposition:
        entry = get_lexical_entry(sentence, proposition)
        is_input_unit = proposition.lexical_unit and not proposition.provenance
        if is_input_unit or not entry.stem:
            return proposition
        return replace(proposition, lexical_unit=format_lexical_unit(self.get_lemma(entry), entry.tag))

    def _compose_lemma(self, entry: LexicalEntry) -> str:
        lemma = self._corrected_stems.get(entry.stem, entry.stem) if entry.tag == "VERB" else entry.stem
        # Such a capital only starts a sentence. The lower case of I depends on the language.
        if entry.tag in ("VERB", "ADV") and lemma.istitle() and lemma[0] not in "Iİ":
            lemma = lemma[0].lower() + lemma[1:]
        if entry.particle:
            lemma = entry.particle.lower() + lemma if self._joins_particles else f"{lemma} {entry.particle}"
        if not entry.reflexive:
            return lemma
        template = self._templates.get(lemma[:1].lower()) or self._templates.get("")
        return template.replace(VERB_PLACEHOLDER, lemma) if template else lemma + PRONOMINAL_SUFFIX


def _select_spelling(counts: Counter[str]) -> str:
    """A capital may only mark the start of a sentence, so a tie goes to lower case."""
    return max(counts, key=lambda spelling: (counts[spelling], spelling.islower(), spelling))


def _correct_verb_stems(counts: EntryCounts) -> dict[str, str]:
    """Map each verb with a rare ending to one with the same root and sense, and the usual ending of lemmas."""
    stems_by_sense: defaultdict[tuple[str | None, str], Counter[str]] = defaultdict(Counter)
    for (entry, sense), count in counts.items():
        if entry.tag == "VERB" and sense and " " not in entry.stem and len(entry.stem) >= _MIN_ROOT_LENGTH:
            stems_by_sense[sense, entry.stem[:_MIN_ROOT_LENGTH].lower()][entry.stem] += count
    all_stems = {stem for stems in stems_by_sense.values() for stem in stems}
    ending_counts = Counter(stem[-_ENDING_LENGTH:] for stem in all_stems)

    def is_inflection(stem: str, lemma: str) -> bool:
        stem_count, lemma_count = ending_counts[stem[-_ENDING_LENGTH:]], ending_counts[lemma[-_ENDING_LENGTH:]]
        return (
            lemma_count >= _MIN_CITATION_ENDING_SHARE * len(all_stems)
            and lemma_count >= (3 if lemma.startswith(stem.lower()) else 10) * stem_count
            and lemma.startswith(stem[:-_MAX_INFLECTION_LENGTH].lower())
            and len(lemma) <= len(stem) + _ENDING_LENGTH
        )

    candidates: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for stems in stems_by_sense.values():
        for stem, (lemma, count) in product(stems, stems.items()):
            if is_inflection(stem, lemma):
                candidates[stem][lemma] += count
    return {stem: _select_spelling(lemmas) for stem, lemmas in candidates.items()}


def _detect_joined_particles(counts: EntryCounts) -> bool:
    """Requiring the same sense keeps *set up* apart from *upset*."""
    single_words = {(to_lookup_form(entry.stem), sense) for entry, sense in counts if not entry.particle}
    joined_forms = {(to_lookup_form(entry.particle + entry.stem), sense) for entry, sense in counts if entry.particle}
    attested_count = len({form for form, _ in joined_forms & single_words})
    return attested_count > _MIN_JOINED_FRACTION * len({form for form, _ in joined_forms})


def _learn_reflexive_templates(entries: Iterable[LexicalEntry]) -> dict[str, str]:
    """Return the template that most verbs have, under ``""``, and by the verb's first letter, which decides elision."""
    verb_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for entry in entries:
        if entry.reflexive not in ("", VERB_PLACEHOLDER):
            for initial in ("", entry.stem[:1].lower()):
                verb_counts[initial][entry.reflexive] += 1
    templates = {initial: _select_spelling(counts) for initial, counts in verb_counts.items()}
    # Another first character means another clitic or word order, which is noise and not elision.
    return {initial: template for initial, template in templates.items() if template[0] == templates[""][0]}
