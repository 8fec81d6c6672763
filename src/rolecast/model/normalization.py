"""Normalization of the text that models see. The user's text never changes.

    ap<U+00AD>proved    ﬁled     don´t    &apos;t    e<U+0301>
    approved            filed    don't    't         é

Zero-width joiners and non-joiners are part of the spelling in Persian, in Indic scripts and in emoji, so they are
removed only after a Latin letter.
"""

import html
import re
import unicodedata
from collections.abc import Sequence

_INVISIBLE = "\u00ad\u034f\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff"
_SOUTHEAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_REPLACEABLE = re.compile(
    rf"(?P<word_break>(?<=[{_SOUTHEAST_ASIAN}])\u200b++(?=[{_SOUTHEAST_ASIAN}]))"
    rf"|(?P<invisible>[{_INVISIBLE}]+|(?<=[A-Za-z\u00c0-\u024f])[\u200c\u200d]+)"
    r"|(?P<escape>&(?:amp;){0,3}(?:amp|apos|quot|lt|gt|#0?39|#91|#93|#124);)"
    r"|(?P<hyphen>(?<!\S)@-@(?!\S))"
    # Ligatures and presentation forms, except those that expand to text with spaces.
    r"|(?P<ligature>[\u0132\u0133\ufb00-\ufc5d\ufc64-\ufdf9\ufe80-\ufefc])"
)
_REPLACEABLE_START = re.compile(rf"[{_INVISIBLE}\u200c\u200d&@\u0132\u0133\ufb00-\ufefc]")
"""A prefilter, which is several times as fast as ``_REPLACEABLE``."""
# Elsewhere these are quotation marks, primes or letters. They are apostrophes inside a word, or in a clitic token.
# After o and g, U+2018 is an ordinary part of Uzbek's letters.
_LOOK_ALIKE = r"(?:[`\u0092\u02b9\u02bc\u201b\u2032\uff07]|\u2018(?:(?<![ogOG].)|(?=s\b)))"
_AMBIGUOUS_APOSTROPHE = re.compile(_LOOK_ALIKE)
_INNER_APOSTROPHE = re.compile(rf"(?<=[^\W\d]){_LOOK_ALIKE}(?=[^\W\d])")
_CLITIC = re.compile(rf"{_LOOK_ALIKE}[A-Za-z]{{1,2}}|[A-Za-z]{{1,7}}{_LOOK_ALIKE}")
_MAX_COMPOSED_LENGTH = 200
"""NFC takes quadratic time on a run of combining marks, so longer text is composed one cluster at a time."""
_MAX_CLUSTER_LENGTH = 32


def normalize_text(text: str) -> str:
    """Return ``text`` in NFC, without invisible characters, ligatures, Moses escapes or apostrophe look-alikes.

    Case is preserved. A token that consists only of invisible characters is returned unchanged.
    """
    if text.isascii() and text.isalnum():
        return text
    if len(text) > _MAX_COMPOSED_LENGTH:
        return normalize_with_offsets(text)[0] or text
    replaced = _REPLACEABLE.sub(_get_replacement, text) if _REPLACEABLE_START.search(text) else text
    return _unify_apostrophes(unicodedata.normalize("NFC", replaced)) or text


def normalize_with_offsets(text: str) -> tuple[str, Sequence[int]]:
    """Return the normalized ``text``, and the offset in ``text`` for each offset in it, including its end.

    A removed character belongs to the token that it touches, preferably the one before it.
    """
    offsets: Sequence[int] = range(len(text) + 1)
    if _REPLACEABLE_START.search(text):
        text, offsets = _replace_with_offsets(text)
    if not unicodedata.is_normalized("NFC", text):
        text, composed_offsets = _compose_with_offsets(text)
        offsets = [offsets[offset] for offset in composed_offsets]
    return _unify_apostrophes(text), offsets


def unify_cedillas(text: str) -> str:
    """Return ``text`` with a comma below for the cedilla of ``ş`` and ``ţ``. Romanian is typed with either."""
    return text.replace("ş", "ș").replace("ţ", "ț").replace("Ş", "Ș").replace("Ţ", "Ț")


def restore_cedillas(form: str, original: str) -> str:
    """Return ``form``, which was derived from a lookup form, with the cedillas that ``original`` is written with."""
    letters = normalize_text(original).lower()
    for cedilla, comma_below in ("şș", "ţț"):
        if cedilla in letters and comma_below not in letters:
            form = form.replace(comma_below, cedilla)
    return form


def _get_replacement(match: re.Match[str]) -> str:
    if match.lastgroup == "escape":
        return html.unescape(re.sub("(?:amp;)+(?=.)", "", match[0]))
    if match.lastgroup == "ligature":
        return unicodedata.normalize("NFKC", match[0])
    return {"word_break": " ", "hyphen": "-", "invisible": ""}[match.lastgroup or ""]


def _unify_apostrophes(text: str) -> str:
    text = text.replace("’", "'").replace("´", "'")
    if not _AMBIGUOUS_APOSTROPHE.search(text):
        return text
    return (_AMBIGUOUS_APOSTROPHE if _CLITIC.fullmatch(text) else _INNER_APOSTROPHE).sub("'", text)


def _replace_with_offsets(text: str) -> tuple[str, list[int]]:
    offsets: list[int] = []
    leading_removals: dict[int, int] = {}
    position = 0
    for match in _REPLACEABLE.finditer(text):
        start, end = match.span()
        offsets += range(position, start)
        if match.lastgroup == "invisible" and not text[start - 1 : start].strip() and text[end : end + 1].strip():
            leading_removals[len(offsets)] = start
        offsets += [end if match.lastgroup == "word_break" else start] * len(_get_replacement(match))
        position = end
    offsets += range(position, len(text) + 1)
    for index, start in leading_removals.items():
        offsets[index] = start
    return _REPLACEABLE.sub(_get_replacement, text), offsets


def _compose_with_offsets(text: str) -> tuple[str, list[int]]:
    clusters: list[str] = []
    offsets: list[int] = []
    start = 0
    for end in range(1, len(text) + 1):
        is_last = end == len(text) or end - start >= _MAX_CLUSTER_LENGTH
        if not is_last and unicodedata.combining(text[end]):
            continue
        cluster = unicodedata.normalize("NFC", text[start:end])
        if is_last or len(unicodedata.normalize("NFC", text[start : end + 1])) > len(cluster):
            clusters.append(cluster)
            offsets += [start] * len(cluster)
            start = end
    return "".join(clusters), [*offsets, len(text)]
