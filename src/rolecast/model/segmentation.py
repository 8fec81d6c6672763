"""Word segmentation that needs no language: at spaces and punctuation, and by ICU in scripts without spaces.

他在2004年卖掉了房子。    becomes    他 在 2004 年 卖掉 了 房子 。
"""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from rolecast.model.normalization import normalize_with_offsets

UNSPACED_CHARACTER = re.compile(
    "[\u0e00-\u0eff\u0f00-\u0fff\u1000-\u109f\u1361\u1780-\u17ff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    "\uff66-\uff9f\U00020000-\U000323af]"
)
"""Thai, Lao, Tibetan, Myanmar, the Ethiopic word separator, Khmer, kana and Han."""

# The class lists punctuation rather than letters, because \w excludes the combining marks that many scripts need.
_PUNCTUATION = r"!-/:-@\[-^`{-~¡«»¿\u2010-\u2027\u2030-\u205e\u3001-\u3003\u3008-\u3011！，：；？"
_PROVISIONAL_TOKEN = re.compile(rf"[^\s{_PUNCTUATION}]+|\S")


def segment_words(text: str) -> list[tuple[int, int]]:
    """Return the character range of each word and punctuation mark that ICU finds in ``text``."""
    from icu4py.breakers import WordBreaker

    # ICU selects a dictionary by script, whatever the locale. Its own offsets count UTF-16 code units.
    boundaries = accumulate(map(len, WordBreaker(text, "und")), initial=0)
    return [(start, end) for start, end in pairwise(boundaries) if not text[start:end].isspace()]


def iter_provisional_tokens(text: str) -> Iterator[tuple[int, int]]:
    """Return an iterator over the character ranges of the tokens of ``text``, whose language is unknown."""
    matches = _PROVISIONAL_TOKEN.finditer(text)
    if text.isascii() or not UNSPACED_CHARACTER.search(text):
        return map(re.Match.span, matches)
    return (span for match in matches for span in _segment_match(match))


def _segment_match(match: re.Match[str]) -> list[tuple[int, int]]:
    if not UNSPACED_CHARACTER.search(match[0]):
        return [match.span()]
    text, offsets = normalize_with_offsets(match[0])
    spans = ((match.start() + offsets[start], match.start() + offsets[end]) for start, end in segment_words(text))
    return [(start, end) for start, end in spans if start < end]
