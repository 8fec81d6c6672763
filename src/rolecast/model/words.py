"""Whitespace tokenization, and the normalized forms that models use as keys."""

import re

from rolecast.model.normalization import normalize_text, unify_cedillas

UNIVERSAL_TAGS = (
    *("VERB", "ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN"),
    *("NUM", "PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "X"),
)
"""Trained models store indices into this tuple, so the order must not change."""

_TOKEN = re.compile(r"[^ \t]+")


def split_tokens(line: str) -> list[str]:
    """Return the tokens of a tokenized ``line``. Only spaces and tabs are separators: a no-break space is not."""
    return list(filter(None, line.replace("\t", " ").split(" ")))


def get_token_offsets(line: str) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return the start offsets and the end offsets of the tokens that :func:`split_tokens` finds in ``line``."""
    matches = list(_TOKEN.finditer(line))
    return tuple(map(re.Match.start, matches)), tuple(map(re.Match.end, matches))


def is_punctuation(word: str) -> bool:
    """Return whether ``word`` has no letter or digit."""
    return not (word.isalpha() or any(map(str.isalnum, word)))


def to_composed_form(text: str) -> str:
    """Return the form of ``text`` that models see: normalized, with cedillas unified and case preserved."""
    normalized = normalize_text(text)
    return normalized if normalized.isascii() else unify_cedillas(normalized)


def to_lookup_form(word: str) -> str:
    """Return the lowercase composed form of ``word``. Models use it as a key; it is never displayed or exported."""
    return to_composed_form(word.lower())
