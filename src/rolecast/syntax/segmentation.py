"""Sentence segmentation for any language.

ICU proposes boundaries by Unicode's rules, which cover every script and split inside quotations. A boundary after a
period is then withdrawn if sentencex, which has abbreviation lists and ordinal rules, sees none between the two words.
"""

from itertools import accumulate, pairwise

import regex

from rolecast.model import Span
from rolecast.syntax.languages import check_language

MAX_SENTENCE_CHARACTERS = 1500
"""Longer text with no boundary, such as an unpunctuated transcript, is split at a space."""
_SENTENCE = regex.compile(rf"\S.{{0,{MAX_SENTENCE_CHARACTERS - 1}}}(?=\s|$)|\S{{{MAX_SENTENCE_CHARACTERS}}}")
_CONTEXT_LENGTH = 40
_MIN_SPACE_DELIMITED_LENGTH = 40
_LINE_BREAKS = str.maketrans(dict.fromkeys("\n\r\x85\u2028\u2029", " "))
_INNER_TERMINAL = regex.compile(r"\p{Sentence_Terminal}[^\w\p{Sentence_Terminal}]*\w")
_SCRIPT_TERMINAL = regex.compile(r"[^\P{Sentence_Terminal}.?!]|\.\W*$")
_WORD_BEFORE_PERIOD = regex.compile(r"([\w.-]*\w) ?\.\s*$", regex.REVERSE)
_INITIALS = regex.compile(r"(?:[\p{Lu}\p{Lo}]\p{M}*\.-?)*[\p{Lu}\p{Lo}]\p{M}*")
_CLOSING_PUNCTUATION = regex.compile(r"(?:[»”›\p{Pe}]\s+)+")
_OPENING_PUNCTUATION = regex.compile(r"[\p{Ps}“‘]+$", regex.REVERSE)
_CONTINUATION = regex.compile(r"[\p{Pd}\s]*\p{Ll}(?<!\p{Georgian})|[,;:]|(?<=\w\.)\p{Lo}|(?<=[」』])\p{Hiragana}")
_LETTER = regex.compile(r"\p{L}")
# Thai and Lao end a sentence with a space, and have none between words.
_SPACE_DELIMITER = regex.compile(r"(?<=\p{Line_Break=Complex_Context}{8})\s+(?=\p{Line_Break=Complex_Context}{8})")


def find_sentence_spans(paragraph: str, language: str) -> list[Span]:
    """Return the character span of each sentence of ``paragraph``, in ``language``, without surrounding whitespace."""
    text = paragraph.translate(_LINE_BREAKS)
    boundaries = _find_boundaries(text, language)
    if not _SCRIPT_TERMINAL.search(text):
        boundaries = _add_space_boundaries(text, boundaries)
    spans = (
        match.span()
        for start, end in pairwise([0, *boundaries, len(text)])
        for match in _SENTENCE.finditer(text, start, end)
    )
    return [Span(start, start + len(text[start:end].rstrip())) for start, end in spans]


def find_inner_boundaries(line: str, language: str) -> list[int]:
    """Return the offset of each sentence but the first in ``line``, which is expected to be one sentence."""
    return _find_boundaries(line.translate(_LINE_BREAKS), language)


def _find_boundaries(text: str, language: str) -> list[int]:
    if not _INNER_TERMINAL.search(text):
        return []
    from icu4py.breakers import SentenceBreaker

    language, boundaries, start = check_language(language), [], 0
    for end in accumulate(map(len, SentenceBreaker(text, language))):  # ICU's own offsets count UTF-16 units.
        if closing := _CLOSING_PUNCTUATION.match(text, end):  # French has a space before a closing quotation mark.
            end = closing.end()
        elif opening := _OPENING_PUNCTUATION.match(text, start, end):  # Chinese has none before an opening one.
            end = opening.start() if text[end : end + 1].strip() else end
        if start < end < len(text) and _is_boundary(text, start, end, language):
            boundaries.append(end)
            start = end
    if boundaries and not regex.search(r"\w", text[start:]):
        boundaries.pop()
    return boundaries


def _is_boundary(text: str, start: int, end: int, language: str) -> bool:
    from sentencex import segment

    if _CONTINUATION.match(text, end) or not _LETTER.search(text, start, end):  # The latter is a list item's number.
        return False
    if not (word := _WORD_BEFORE_PERIOD.match(text, max(start, end - _CONTEXT_LENGTH), end)):
        return True
    if _INITIALS.fullmatch(word[1]):
        return False
    before = text[max(start, end - _CONTEXT_LENGTH) : word.start()] + f"{word[1]}. "
    context = regex.sub(r"[\p{Quotation_Mark}\p{Ps}\p{Pe}]", " ", before + text[end : end + _CONTEXT_LENGTH])
    offset = 0
    for sentence in segment(language, context):
        offset = context.index(sentence.strip(), offset) + len(sentence.strip())
        if offset == len(before) - 1:
            return True
    return False


def _add_space_boundaries(text: str, boundaries: list[int]) -> list[int]:
    result = []
    for start, end in pairwise([0, *boundaries, len(text)]):
        for space in _SPACE_DELIMITER.finditer(text, start, end):
            if min(space.start() - start, end - space.end()) >= _MIN_SPACE_DELIMITED_LENGTH:
                result.append(start := space.end())
        result.append(end)
    return result[:-1]
