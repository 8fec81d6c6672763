"""Matches gold sentences with system sentences, and maps the labels of both to common units.

Two files may tokenize the same text differently:

    gold     Je | l' | ai | vu | .
    system   Je | l'ai | vu.

A label is then the set of the gold text's words (runs of letters and digits) that it overlaps.
"""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rolecast.model import Sentence, Span, get_token_indices

UNSPACED_SCRIPT_RANGES = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
"""The scripts that are written without spaces, as ranges for a regular expression's character class."""
_COMBINING_MARK_RANGES = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_UNSPACED_LETTER = f"[{UNSPACED_SCRIPT_RANGES}]"
_LETTER_PATTERN = re.compile(r"\w")
# In a script without spaces, each letter counts as a word.
_WORD_PATTERN = re.compile(
    rf"(?=\w){_UNSPACED_LETTER}|(?!{_UNSPACED_LETTER})\w(?:(?!{_UNSPACED_LETTER})[\w{_COMBINING_MARK_RANGES}])*"
)

_MatchKey = str | tuple[str, ...]


def match_sentences(
    gold: Iterable[Sentence], system: Iterable[Sentence]
) -> Iterator[tuple[Sentence | None, Sentence | None]]:
    """Yield (gold, system) pairs, with None on the missing side: unmatched ``system`` sentences, then all ``gold``.

    A gold sentence matches the first system sentence with the same letters or the same tokens. Only the gold sentences
    are held in memory, so a small sample can be scored against a large run.
    """
    gold_sentences = [sentence for sentence in gold if sentence.words]
    indices_by_key: defaultdict[_MatchKey, deque[int]] = defaultdict(deque)
    for index, sentence in enumerate(gold_sentences):
        for key in _get_match_keys(sentence):
            indices_by_key[key].append(index)
    matches: dict[int, Sentence] = {}
    for sentence in system:
        for key in _get_match_keys(sentence):
            candidates = indices_by_key.get(key)
            while candidates and candidates[0] in matches:
                candidates.popleft()
            if candidates:
                matches[candidates.popleft()] = sentence
                break
        else:
            if sentence.words:
                yield None, sentence
    yield from ((sentence, matches.get(index)) for index, sentence in enumerate(gold_sentences))


def _extract_letters(text: str) -> str:
    """Return the letters and digits of ``text`` without diacritics, which files encode in more than one way."""
    letters = _LETTER_PATTERN.findall(text)
    return "".join(letters if text.isascii() else (unicodedata.normalize("NFD", letter)[0] for letter in letters))


def _get_match_keys(sentence: Sentence) -> tuple[_MatchKey, ...]:
    return _extract_letters(sentence.text) or sentence.text, sentence.words


class UnitMapper(NamedTuple):
    """Maps positions in a sentence to the units that it shares with its match: tokens, or else words."""

    sentence: Sentence
    unit_count: int
    letter_offsets: list[int] | None = None
    """The character offset of each letter. None if the units are tokens."""
    word_indices: tuple[int, ...] = ()
    """The word index of each letter."""

    def map_spans(self, spans: Iterable[Span], characters: tuple[Span, ...] = ()) -> frozenset[int]:
        """Return the units of a label with these token ``spans`` and, if it has them, exact ``characters``."""
        if self.letter_offsets is None:
            return frozenset(get_token_indices(spans))
        return frozenset(self._get_word_indices(characters or self.sentence.get_character_spans(spans)))

    def map_head(self, token: int) -> int:
        """Return the unit of ``token``. If it contains several words, that is the longest: *idée* in *l'idée*."""
        if self.letter_offsets is None:
            return token
        words = self._get_word_indices(self.sentence.get_character_spans([Span(token, token + 1)]))
        # A symbol has no letters, so it gets a negative id from the number of letters before it.
        return max(words, key=words.count, default=-1 - bisect_left(self.letter_offsets, self.sentence.starts[token]))

    def _get_word_indices(self, characters: Iterable[Span]) -> list[int]:
        """Return the word index of each letter in ``characters``."""
        offsets = self.letter_offsets or []
        return [
            word
            for start, end in characters
            for word in self.word_indices[bisect_left(offsets, start) : bisect_left(offsets, end)]
        ]


def build_unit_mappers(gold: Sentence, system: Sentence, *, by_words: bool) -> tuple[UnitMapper, UnitMapper]:
    """Return the mappers for a matched ``gold`` and ``system`` sentence.

    The units are words if the tokens differ or ``by_words`` is set, provided that the texts have the same letters.
    """
    if (gold.words == system.words and not by_words) or _extract_letters(gold.text) != _extract_letters(system.text):
        return UnitMapper(gold, len(gold.words)), UnitMapper(system, len(gold.words))
    words = _WORD_PATTERN.findall(gold.text)
    word_indices = tuple(index for index, word in enumerate(words) for _ in _LETTER_PATTERN.findall(word))

    def build_mapper(sentence: Sentence) -> UnitMapper:
        letter_offsets = [letter.start() for letter in _LETTER_PATTERN.finditer(sentence.text)]
        return UnitMapper(sentence, len(words), letter_offsets, word_indices)

    return build_mapper(gold), build_mapper(system)
