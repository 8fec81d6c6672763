"""Detection of degenerate translations, and restoration of characters that are not in the model's vocabulary."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from rolecast.translation.subwords import REPLACEMENT_CHARACTER

LONG_SEGMENT_LENGTH = 50
"""In characters. From this length, a segment's length ratio is checked, and it is bisected if translation fails."""
_MIN_LENGTH_RATIO = 0.6
_WORD = re.compile(rf"[\w{REPLACEMENT_CHARACTER}]+")
_MAX_LOOP_PERIOD, _MIN_LOOP_REPETITIONS = 24, 4


def has_repetition_loop(subwords: Sequence[str], source_subwords: Sequence[str]) -> bool:
    """Return whether an n-gram repeats consecutively in ``subwords``, more often than any in ``source_subwords``."""
    repetitions = _count_max_repetitions(subwords)
    return repetitions >= _MIN_LOOP_REPETITIONS and repetitions > _count_max_repetitions(source_subwords) + 1


def _count_max_repetitions(subwords: Sequence[str]) -> int:
    max_repetitions = 1
    for period in range(1, min(_MAX_LOOP_PERIOD, len(subwords) // 2) + 1):
        run_length = 0
        for earlier, later in zip(subwords, subwords[period:], strict=False):
            run_length = run_length + 1 if earlier == later else 0
            max_repetitions = max(max_repetitions, 1 + run_length // period)
    return max_repetitions


def is_truncated(translation: str, source: str) -> bool:
    """Return whether ``translation`` is too short for ``source``, or ends in an unknown token.

    A dense script uses few characters and the Latin script few bytes, but no complete translation has few of both.
    """
    ratio = max(len(translation) / len(source), len(translation.encode()) / len(source.encode()))
    ends_in_unknown = translation.endswith(f" {REPLACEMENT_CHARACTER}") and REPLACEMENT_CHARACTER not in source
    return len(source) >= LONG_SEGMENT_LENGTH and (ratio < _MIN_LENGTH_RATIO or ends_in_unknown)


def restore_source_characters(translation: str, source: str, is_in_vocabulary: Callable[[str], bool]) -> str:
    """Return ``translation`` with unknown characters copied from ``source``: ``Mu�oz`` becomes *Muñoz*.

    ``is_in_vocabulary`` returns whether the model can represent a character.
    """
    unknown = re.escape("".join(sorted({character for character in source if not is_in_vocabulary(character)})))
    if not unknown:
        return translation
    unknown_run = re.compile(f"[{unknown}]+")
    unmatched_words: list[str] = [word for word in re.findall(rf"[\w{unknown}]+", source) if unknown_run.search(word)]

    def restore_word(match: re.Match[str]) -> str:
        for index, word in enumerate(unmatched_words):
            if unknown_run.sub(REPLACEMENT_CHARACTER, word) == match[0]:
                return unmatched_words.pop(index)
        return match[0]

    fragments = _WORD.sub(restore_word, translation).split(REPLACEMENT_CHARACTER)
    remaining_runs = unknown_run.findall(" ".join(unmatched_words))  # From words that the translation inflects.
    if len(remaining_runs) != len(fragments) - 1:
        return REPLACEMENT_CHARACTER.join(fragments)
    return "".join(map(str.__add__, fragments, [*remaining_runs, ""]))


def restore_capitals(translation: str, letters: Sequence[str], select_prefix: Callable[[list[str]], int]) -> str:
    """Restore unknown capital letters: ``�ara`` becomes *Țara* if *țara* is the model's most likely word there.

    Args:
        translation: The text to repair.
        letters: The lowercase letters whose capitals are not in the model's vocabulary.
        select_prefix: Returns the index of the most likely of several candidate prefixes of the translation.

    Returns:
        The translation, with a capital for each ``�`` that starts a word or is in an uppercase word.
    """
    for word in _WORD.finditer(translation):
        if REPLACEMENT_CHARACTER not in word[0]:
            continue
        scripts = {_get_script(character) for character in word[0] if character.isalpha()}
        candidates = [letter for letter in letters if _get_script(letter) in scripts]
        for offset in range(*word.span()) if candidates else ():
            if translation[offset] == REPLACEMENT_CHARACTER and (word[0].isupper() or offset == word.start()):
                prefix, word_suffix = translation[:offset], translation[offset + 1 : word.end()]
                letter = candidates[select_prefix([prefix + candidate + word_suffix for candidate in candidates])]
                translation = prefix + letter.upper() + translation[offset + 1 :]
    return translation


def _get_script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
