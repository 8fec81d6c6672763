"""Queries for predicates, as ``rolecast search`` and the review page's filters express them.

    PredicateQuery(sense="give.*", role="ARG0", preposition="von")

All conditions hold of one predicate, and ``role``, ``relation`` and ``preposition`` hold of one of its arguments. Case
and accents are ignored. In a value, ``*`` matches any characters and ``|`` separates alternatives.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from rolecast.corpus.predicate_records import ArgumentRecord, PredicateRecord, describe_predicate
from rolecast.model import Proposition, Sentence, normalize_role, to_lookup_form

_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f\u0670]")
"""Includes Hebrew and Arabic vowel points. Other combining marks, such as Indic vowel signs, count as letters."""
_UNSPACED_LETTER = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"
_WORD = re.compile(rf"{_UNSPACED_LETTER}|(?:(?!{_UNSPACED_LETTER})(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff]))+")
_LEMMA_SEPARATOR = re.compile("[ ']")


def fold_text(text: str) -> str:
    """Return ``text`` without case, accents and look-alike variants. It is compared, and never displayed."""
    if text.isascii():
        return text.lower()
    return to_lookup_form(_ACCENTS.sub("", unicodedata.normalize("NFD", text))).casefold().replace("ı", "i")


def split_search_words(text: str) -> list[str]:
    """Return the folded words of ``text``. In a script without spaces, each letter is a word."""
    return _WORD.findall(fold_text(text))


@lru_cache(1 << 16)
def _fold_name(name: str) -> str:
    return fold_text(name).replace("_", " ")


class NamePattern:
    """The ``value`` of one condition, with its wildcards and alternatives. None and ``""`` match every name."""

    def __init__(self, value: str | None) -> None:
        alternatives = [_fold_name(part.strip()) for part in (value or "").split("|")]
        self._matches_all, self._names = not value, set(filter(None, alternatives))
        self._alternatives = [alternative.split("*") for alternative in alternatives if "*" in alternative]

    def matches(self, name: str) -> bool:
        """Return whether all of ``name`` matches."""
        if self._matches_all:
            return True
        folded_name = _fold_name(name)
        return folded_name in self._names or (
            bool(name and self._alternatives)
            and any(_match_segments(folded_name, parts) for parts in self._alternatives)
        )


def _match_segments(name: str, segments: list[str]) -> bool:
    """Match the literal ``segments`` between wildcards in linear time, which a regular expression would not do."""
    offset = len(segments[0])
    for segment in segments[1:-1]:
        if (offset := name.find(segment, offset)) < 0:
            return False
        offset += len(segment)
    return name.startswith(segments[0]) and name[offset:].endswith(segments[-1])


@dataclass(frozen=True)
class PredicateQuery:
    """Conditions on one predicate. A condition that is None or empty is ignored.

    Args:
        lemma: The lexicon entry, or one of its words: ``souvenir`` also finds ``se souvenir``.
        sense: The roleset or frame.
        role: An argument's role, in either PropBank notation.
        relation: That argument's dependency relation. ``obl`` also finds ``obl:agent``.
        preposition: The lemma of that argument's adposition or conjunction.
        text: Consecutive words, of which the last may end in ``*``. They are in that argument or, if no condition is
            about an argument, anywhere in the sentence.
    """

    lemma: str | None = None
    sense: str | None = None
    role: str | None = None
    relation: str | None = None
    preposition: str | None = None
    text: str | None = None

    @property
    def constrains_argument(self) -> bool:
        """Whether any condition is about an argument."""
        return bool(self.role or self.relation or self.preposition)

    @cached_property
    def phrases(self) -> list[tuple[str, bool]]:
        """For each alternative of ``text``, its folded words, and whether the last is a prefix."""
        alternatives = (part.strip() for part in (self.text or "").split("|"))
        return [(" ".join(words), part.endswith("*")) for part in alternatives if (words := split_search_words(part))]

    @cached_property
    def _patterns(self) -> dict[str, NamePattern]:
        roles = self.role and "|".join(_normalize_role_name(role.strip()) for role in self.role.split("|"))
        values = {"lemma": self.lemma, "sense": self.sense, "relation": self.relation, "preposition": self.preposition}
        return {name: NamePattern(value) for name, value in (values | {"role": roles}).items()}

    @cached_property
    def _match_slot_cached(self) -> Callable[[str, str, str], bool]:
        return lru_cache(4096)(self.matches_slot)

    def matches_lemma(self, lemma: str) -> bool:
        """Return whether the entry named ``lemma`` satisfies the lemma condition."""
        pattern = self._patterns["lemma"]
        return pattern.matches(lemma) or any(map(pattern.matches, _LEMMA_SEPARATOR.split(_fold_name(lemma))))

    def matches_sense(self, sense: str | None) -> bool:
        """Return whether ``sense`` satisfies the sense condition."""
        return self._patterns["sense"].matches(sense or "")

    def matches_slot(self, role: str, relation: str, preposition: str) -> bool:
        """Return whether an argument with this ``role``, ``relation`` and ``preposition`` satisfies the query."""
        patterns = self._patterns
        return (
            patterns["role"].matches(_normalize_role_name(role))
            and (patterns["relation"].matches(relation) or patterns["relation"].matches(relation.partition(":")[0]))
            and patterns["preposition"].matches(preposition)
        )

    def matches_text(self, text: str) -> bool:
        """Return whether ``text`` satisfies the text condition."""
        if not self.text:
            return True
        words = f" {' '.join(split_search_words(text))} "
        return any(f" {phrase}{'' if is_prefix else ' '}" in words for phrase, is_prefix in self.phrases)

    def match_record(self, record: PredicateRecord, text: str) -> list[ArgumentRecord] | None:
        """Return the matching arguments of ``record``, whose sentence is ``text``, or None if it does not match.

        The list is empty if no condition is about an argument.
        """
        is_candidate = self.matches_sense(record.sense) and self.matches_lemma(record.lemma)
        return self.match_arguments(record, text) if is_candidate else None

    def match_arguments(self, record: PredicateRecord, text: str) -> list[ArgumentRecord] | None:
        """Return what ``match_record`` does for ``record`` and ``text``, ignoring the lemma and sense conditions."""
        if not self.constrains_argument:
            return [] if self.matches_text(text) else None
        return [
            argument
            for argument in record.arguments
            if self._match_slot_cached(argument.role, argument.relation, argument.preposition)
            and (not self.text or self.matches_text(" ".join(text[start:end] for start, end in argument.characters)))
        ] or None

    def find_propositions(self, sentence: Sentence) -> Iterator[Proposition]:
        """Yield the propositions of ``sentence`` that match."""
        for proposition in sentence.propositions:
            if self.match_record(describe_predicate(sentence, proposition), sentence.text) is not None:
                yield proposition


@lru_cache(4096)
def _normalize_role_name(role: str) -> str:
    return normalize_role(role.upper())
