"""The candidate senses of each word and the allowed roles of each sense, from training corpora and an inventory."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple, Self

from msgspec import field
from msgspec.structs import replace

from rolecast.inventory import Inventory, Sense
from rolecast.labellers.corpus import Example
from rolecast.model import Record, Sentence, is_core_role, normalize_role, to_lookup_form

NO_ROLE = ""
PREDICATE_PART = "<predicate>"
"""The pseudo-role of *up* in *gave up*."""
_MAX_LEMMA_SENSES = 24
_MAX_FALLBACK_SENSES = 4
_STEM_LENGTH = 5

SenseCounts = dict[str, dict[str, int]]
"""For each key, the frequency of each sense, most frequent first."""
InventorySenses = dict[str, dict[str, tuple[str, ...]]]
"""For each lemma, its senses in the inventory, with the parts of speech under which each is listed."""


class LanguageSenses(Record, frozen=True):
    """One language's sense frequencies by lemma, by word form and by lemma prefix."""

    lemmas: SenseCounts
    words: SenseCounts
    stems: SenseCounts
    has_lemma_named_senses: bool = field(name="names_lemmas")
    """Whether senses are named after this language's lemmas, so that ``blog.01`` is a plausible sense of *blog*."""
    uses_inventory: bool
    frequent_senses: tuple[str, ...] = field(name="commonest")


class SenseCandidate(NamedTuple):
    """A possible sense of a word, and the evidence for it."""

    sense: str
    lemma_count: int = 0
    word_count: int = 0
    stem_count: int = 0
    inventory_tags: tuple[str, ...] = ()
    """The parts of speech under which the inventory lists the lemma for this sense."""
    is_generated: bool = False
    """Whether the name was generated from the lemma, as ``blog.01``."""

    def decrement_counts(self) -> Self:
        """Return the candidate with one occurrence removed from each count."""
        return self._replace(
            lemma_count=max(self.lemma_count - 1, 0),
            word_count=max(self.word_count - 1, 0),
            stem_count=max(self.stem_count - 1, 0),
        )

    @property
    def has_evidence(self) -> bool:
        return any(self[1:])


class Lexicon(Record, frozen=True):
    """The senses and roles that a labeller can predict."""

    languages: dict[str, LanguageSenses]
    roles: tuple[str, ...]
    """Role names by id, starting with ``NO_ROLE`` and ``PREDICATE_PART``."""
    corpus_roles: dict[str, tuple[str, ...]] = field(name="seen_roles")
    """The roles of each sense in the training corpora."""
    inventory_senses: InventorySenses = field(name="listed_senses")
    inventory_roles: dict[str, tuple[str, ...]] = field(name="listed_roles")
    inventory_functions: dict[str, str] = field(name="listed_functions")
    """Each roleset's function tags, as in ``ARG0=PAG ARG1=PPT``. Rolesets with equal tags realize roles similarly."""
    numbered_roles: bool
    """Whether all senses share one set of role names, as in PropBank."""
    identifiers: dict[str, dict[str, str]]
    """FrameNet's numeric ids, as attributes, keyed by ``frame`` and by ``frame element``."""

    def get_inventory_senses(self, language: str, lemma: str) -> dict[str, tuple[str, ...]]:
        """Return the inventory's senses of ``lemma`` with their tags, or none if it does not cover ``language``."""
        return self.inventory_senses.get(lemma, {}) if self.languages[language].uses_inventory else {}

    def find_sense_candidates(
        self, language: str, lemma: str, word: str, gold_sense: str | None = None
    ) -> list[SenseCandidate]:
        """Find the possible senses of a word.

        Args:
            language: The word's language.
            lemma: The lookup form of its lemma.
            word: The lookup form of the word.
            gold_sense: In training, the occurrence's label. It is subtracted from the counts (leave-one-out), so that
                they are distributed as they are for unseen text.

        Returns:
            The candidates that have any evidence. Empty for an unknown word.
        """
        counts = self.languages[language]
        by_lemma, by_word = counts.lemmas.get(lemma, {}), counts.words.get(word, {})
        inventory_senses = self.get_inventory_senses(language, lemma)
        # A lemma that occurs once is treated as unknown too, so that training learns how reliable the fallbacks are.
        is_rare = sum(by_lemma.values()) <= 1 and not inventory_senses
        by_stem = counts.stems.get(lemma[:_STEM_LENGTH], {}) if is_rare else {}
        can_generate = is_rare and counts.has_lemma_named_senses and lemma.replace("-", "").isalpha()
        generated = [f"{lemma}.01"] if can_generate else []
        senses = [
            *list(by_lemma)[:_MAX_LEMMA_SENSES],
            *list(by_word)[:_MAX_FALLBACK_SENSES],
            *inventory_senses,
            *generated,
            *list(by_stem)[:_MAX_FALLBACK_SENSES],
        ]
        candidates = []
        for sense in dict.fromkeys(senses):
            candidate = SenseCandidate(
                sense,
                lemma_count=by_lemma.get(sense, 0),
                word_count=by_word.get(sense, 0),
                stem_count=by_stem.get(sense, 0),
                inventory_tags=inventory_senses.get(sense, ()),
                is_generated=sense in generated,
            )
            candidates.append(candidate.decrement_counts() if sense == gold_sense else candidate)
        return [candidate for candidate in candidates if candidate.has_evidence]

    def get_allowed_role_ids(self, sense: str | None) -> list[int]:
        """Return the ids of the roles that ``sense`` allows, starting with that of ``NO_ROLE``."""
        inventory_roles = self.inventory_roles.get(sense or "")
        pseudo_roles = {NO_ROLE, PREDICATE_PART}
        known_roles = {*self.corpus_roles.get(sense or "", ()), *(inventory_roles or ()), *pseudo_roles}
        if self.numbered_roles:
            return [
                role_id
                for role_id, role in enumerate(self.roles)
                if inventory_roles is None or not is_core_role(role) or _to_base_role(role) in known_roles
            ]
        return [
            role_id for role_id, role in enumerate(self.roles) if role in known_roles or known_roles == pseudo_roles
        ]


def _to_base_role(role: str) -> str:
    return normalize_role(role).removeprefix("R-").removeprefix("C-")


def get_lemma_and_form(sentence: Sentence, token: int) -> tuple[str, str]:
    """Return the lexicon keys of ``token`` in ``sentence``. If there are no lemmas, the form is also the lemma."""
    return to_lookup_form((sentence.lemmas or sentence.words)[token]), to_lookup_form(sentence.words[token])


def build_lexicon(examples: Sequence[Example], inventory: Inventory | None) -> Lexicon:
    """Return the lexicon of the senses and roles in ``examples``, extended with those of ``inventory``."""
    counts_by_language: dict[str, Counter[tuple[str, str, str]]] = {example.language: Counter() for example in examples}
    roles_by_sense: defaultdict[str, set[str]] = defaultdict(set)
    identifiers = {}
    for language, sentence, _, is_exemplar in examples:
        for proposition in sentence.propositions:
            roles_by_sense[proposition.sense or ""].update(argument.role for argument in proposition.arguments)
            if "frameID" in proposition.attributes:
                identifiers[proposition.sense or ""] = {"frameID": proposition.attributes["frameID"]}
                for argument in proposition.arguments:
                    if "feID" in argument.attributes:
                        identifiers[f"{proposition.sense} {argument.role}"] = {"feID": argument.attributes["feID"]}
            if proposition.sense and proposition.anchor is not None and not is_exemplar:
                counts_by_language[language][*get_lemma_and_form(sentence, proposition.anchor), proposition.sense] += 1
    inventory_senses: InventorySenses = {}
    senses = inventory.senses.values() if inventory else ()
    for sense in senses:
        for unit in sense.units:
            tags_by_sense = inventory_senses.setdefault(to_lookup_form(unit.lemma).partition(" ")[0], {})
            tags_by_sense[sense.name] = tuple(dict.fromkeys((*tags_by_sense.get(sense.name, ()), unit.tag)))
    role_names = sorted(set().union(*roles_by_sense.values()))
    numbered_roles = any(map(is_core_role, role_names))
    return Lexicon(
        languages={
            language: _build_language_senses(counts, inventory_senses)
            for language, counts in counts_by_language.items()
        },
        roles=(NO_ROLE, PREDICATE_PART, *role_names),
        corpus_roles={
            sense: tuple(sorted(set(map(_to_base_role, roles)) if numbered_roles else roles))
            for sense, roles in roles_by_sense.items()
            if sense
        },
        inventory_senses=inventory_senses,
        inventory_roles={
            sense.name: tuple(role.name for role in sense.roles if role.core or not numbered_roles) for sense in senses
        },
        inventory_functions={sense.name: functions for sense in senses if (functions := _format_functions(sense))},
        numbered_roles=numbered_roles,
        identifiers=identifiers,
    )


def merge_lexicons(base: Lexicon, lexicon: Lexicon) -> Lexicon:
    """Return the senses and roles of both lexicons. Role ids stay those of ``base``, in the notation of ``lexicon``."""
    is_short = any(role != normalize_role(role) for role in lexicon.roles)
    notation = {normalize_role(role): role for role in lexicon.roles}
    canonical_roles = map(normalize_role, base.roles)
    base_roles = [notation.get(role, role.replace("ARG", "A", 1) if is_short else role) for role in canonical_roles]
    languages = base.languages | lexicon.languages
    for language in base.languages.keys() & lexicon.languages.keys():
        old, new = base.languages[language], lexicon.languages[language]
        tables = {name: _merge_counts(getattr(old, name), getattr(new, name)) for name in ("lemmas", "words", "stems")}
        languages[language] = replace(old, **tables)
    corpus_roles = {
        sense: tuple(sorted({*base.corpus_roles.get(sense, ()), *roles}))
        for sense, roles in lexicon.corpus_roles.items()
    }
    return Lexicon(
        languages=languages,
        roles=tuple(dict.fromkeys([*base_roles, *lexicon.roles])),
        corpus_roles=base.corpus_roles | corpus_roles,
        inventory_senses=base.inventory_senses | lexicon.inventory_senses,
        inventory_roles=base.inventory_roles | lexicon.inventory_roles,
        inventory_functions=base.inventory_functions | lexicon.inventory_functions,
        numbered_roles=base.numbered_roles or lexicon.numbered_roles,
        identifiers=base.identifiers | lexicon.identifiers,
    )


def _merge_counts(base: SenseCounts, counts: SenseCounts) -> SenseCounts:
    """Take the larger of two counts, since the same corpus may be in both."""
    merged = {key: Counter(base.get(key, {})) | Counter(senses) for key, senses in counts.items()}
    return base | {key: dict(senses.most_common()) for key, senses in merged.items()}


def _format_functions(sense: Sense) -> str:
    return " ".join(f"{role.name}={role.function}" for role in sense.roles if role.function)


def _build_language_senses(counts: Counter[tuple[str, str, str]], inventory_senses: InventorySenses) -> LanguageSenses:
    """``counts`` is keyed by lemma, word form and sense."""
    tables: list[defaultdict[str, Counter[str]]] = [defaultdict(Counter) for _ in range(3)]
    for (lemma, word, sense), count in counts.items():
        for table, key in zip(tables, (lemma, word, lemma[:_STEM_LENGTH]), strict=True):
            table[key][sense] += count
    lemmas, words, stems = ({key: dict(senses.most_common()) for key, senses in table.items()} for table in tables)
    lemma_named_count = sum(sense == f"{lemma}.01" for lemma, _, sense in counts)
    inventory_count = sum(sense in inventory_senses.get(lemma, ()) for lemma, _, sense in counts)
    frequent_senses = Counter(sense for _, _, sense in counts).most_common(_MAX_LEMMA_SENSES)
    threshold = len(counts) / 8  # Names and loanwords match across languages, but never this often.
    return LanguageSenses(
        lemmas,
        words,
        stems,
        has_lemma_named_senses=lemma_named_count > threshold,
        uses_inventory=inventory_count > threshold,
        frequent_senses=tuple(dict(frequent_senses)),
    )
