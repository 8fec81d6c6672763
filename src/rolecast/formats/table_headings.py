"""What a column's heading says: a side, a language, or that the column is metadata.

source_text, Translation (human)      a side
en-US, English (United States)        a language
source_id, Translator's notes         metadata
"""

import re
from typing import NamedTuple

from rolecast.formats.language_tags import get_language_code, normalize_language_tag

_SIDE_BY_WORD = {
    **dict.fromkeys(("source", "src", "original", "orig"), 0),
    **dict.fromkeys(("target", "tgt", "trg", "translation", "translated"), 1),
}
_TEXT_WORDS = {"text", "sentence", "sent", "segment", "seg", "content", "string", "col", "column", "field"}
_QUALIFIERS = {"lang", "language", "in", "american", "british", "brazilian", "european", "canadian", "standard"}
_QUALIFIERS |= {"simplified", "traditional", "modern"}
_METADATA_WORD = re.compile(
    r"(id|nr|num|number|index|idx|key|code|locale|url|uri|file|filename|path|doc|document|score|licen[cs]e|credit"
    r"|attribution|copyright|author|translator|speaker|date|comment|note|remark|link|alignment|status|count|length"
    r"|type|domain|genre|topic|category|name|context)s?"
)
_LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,3}([-_]([A-Z]{2}|[a-z]{2}|[A-Za-z]{4}|\d{3})){1,2}")
_PARENTHESIS = re.compile(r"[(\[][^()\[\]]*[)\]]")
_WORD = re.compile(r"[^\W\d_]+")
_MAX_WORD_COUNT = 4
_MAX_LENGTH = 80


class Heading(NamedTuple):
    tag: str
    """The whole cell, for comparison with a language tag."""
    side: int | None = None
    """0 for the source, and 1 for the target."""
    language: str | None = None
    is_generic: bool = False
    """Whether it only says that the column is text: ``sentence``."""
    is_metadata: bool = False
    is_certain: bool = False
    """Whether every word is known. ``English tea`` names a language too, but may be a sentence."""
    is_plausible: bool = False
    """Whether it is short and is not punctuated as a sentence."""


def parse_heading(cell: str, expected_codes: set[str]) -> Heading:
    """Return the meaning of ``cell`` as a heading. ``expected_codes`` are the ISO 639 codes of the two languages."""
    cell = cell.strip()
    tag = normalize_language_tag(cell)
    if len(cell) > _MAX_LENGTH:
        return Heading(tag)
    if _LANGUAGE_TAG.fullmatch(cell) and not tag.endswith(("-id", "-text", "-lang", "-code")):
        code = get_language_code(cell)
        if code and (len(code) == 2 or code in expected_codes) and tag[:3] not in _SIDE_BY_WORD:
            return Heading(tag, language=code, is_certain=True, is_plausible=True)
    name = _PARENTHESIS.sub(" ", cell).strip()
    words = _WORD.findall(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    if len(words) > _MAX_WORD_COUNT or re.search(r"[.!?。](\s|$)", name):
        return Heading(tag)

    side = language = None
    is_text = is_metadata = False
    unknown_count = 0
    for word in words:
        lowercase = word.lower()
        if lowercase in _SIDE_BY_WORD:
            side = _SIDE_BY_WORD[lowercase] if side is None else side
        elif lowercase in _TEXT_WORDS:
            is_text = True
        elif _METADATA_WORD.fullmatch(lowercase) and not (name == "id" and "id" in expected_codes):
            is_metadata = True
        elif lowercase in _QUALIFIERS:
            continue
        elif language is None and (language := _find_language(word, expected_codes)):
            is_code = len(word) <= 3
        elif len(word) > 1 and not (language and word.isupper()):  # Neither the b of text_b, nor a region.
            unknown_count += 1
    if language and is_code and unknown_count and " " in name:  # "He is" is neither Hebrew nor Icelandic.
        language = None
    if language is None and not unknown_count:
        language = _find_language("".join(_PARENTHESIS.findall(cell))[1:-1], expected_codes)
    is_known = side is not None or language is not None or is_text
    is_generic = is_text and side is None and language is None
    return Heading(tag, side, language, is_generic, is_metadata, is_known and not unknown_count, is_plausible=True)


def _find_language(word: str, expected_codes: set[str]) -> str | None:
    """Thousands of short words are codes or names of rare languages, which count only if they are expected."""
    code = get_language_code(word) if word else None
    is_capitalized_code = len(word) <= 3 and word.istitle()
    return code if code in expected_codes or (code and len(code) == 2 and not is_capitalized_code) else None
