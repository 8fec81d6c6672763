"""Keeps from spaCy's tokenizers the text that they cannot handle.

The rule-based tokenizer does not split a script without spaces. It also strips one affix at a time and searches the
rest of the whitespace-delimited chunk again, which takes quadratic time on a long run of punctuation.
"""

import re

from rolecast.model.segmentation import UNSPACED_CHARACTER, segment_words
from rolecast.syntax.parser import TokenOffsetFinder

_MAX_SYMBOLIC_CHUNK_LENGTH = 40
_MAX_CHUNK_LENGTH = 400
"""Long enough for nearly every URL, which spaCy keeps whole."""
_MAX_SYMBOL_FRACTION = 0.3
_WINDOW_LENGTH = 4000
"""Sudachi, the Japanese tokenizer, rejects input of over 49,149 bytes."""
_CHUNK = re.compile(r"\S+")
_LONG_CHUNK = re.compile(rf"(?<!\S)\S{{{_MAX_SYMBOLIC_CHUNK_LENGTH + 1}}}")
_SYMBOL = re.compile(r"[!-/:-@\[-`{-~\u00a1-\u00bf\u2010-\u2bff\u3001-\u303f\uff01-\uff0f\U0001f000-\U0001faff]")


def find_tokens_by_chunk(find_token_offsets: TokenOffsetFinder, text: str) -> list[tuple[int, int]]:
    """Return the token ranges of ``text``, from ``find_token_offsets`` for ordinary chunks and from ICU for others."""
    if not _LONG_CHUNK.search(text) and (text.isascii() or not UNSPACED_CHARACTER.search(text)):
        return list(find_token_offsets(text))
    offsets: list[tuple[int, int]] = []
    position = 0

    def add_tokens(find_offsets: TokenOffsetFinder, range_end: int) -> None:
        nonlocal position
        if text[position:range_end].strip():
            offsets.extend((position + start, position + end) for start, end in find_offsets(text[position:range_end]))
        position = range_end

    for chunk in _CHUNK.finditer(text):
        if _needs_icu(chunk[0]):
            add_tokens(find_token_offsets, chunk.start())
            add_tokens(_segment_chunk, chunk.end())
    add_tokens(find_token_offsets, len(text))
    return offsets


def find_tokens_by_window(find_token_offsets: TokenOffsetFinder, text: str) -> list[tuple[int, int]]:
    """Return the token ranges of ``text``, from calls of ``find_token_offsets`` on windows of bounded length."""
    offsets: list[tuple[int, int]] = []
    position = 0
    while position < len(text):
        window_end = position + _WINDOW_LENGTH
        tokens = [(position + start, position + end) for start, end in find_token_offsets(text[position:window_end])]
        # The window may end inside its last token, so the next window starts with that token.
        position = tokens.pop()[0] if window_end < len(text) and len(tokens) > 1 else window_end
        offsets += tokens
    return offsets


def _needs_icu(chunk: str) -> bool:
    if len(chunk) > _MAX_CHUNK_LENGTH or UNSPACED_CHARACTER.search(chunk):
        return True
    return len(chunk) > _MAX_SYMBOLIC_CHUNK_LENGTH and len(_SYMBOL.findall(chunk)) > _MAX_SYMBOL_FRACTION * len(chunk)


def _segment_chunk(chunk: str) -> list[tuple[int, int]]:
    """Return ICU's segments, with each run of one symbol, such as a rule of hyphens, as a single token."""
    offsets: list[tuple[int, int]] = []
    for start, end in segment_words(chunk):
        continues_run = (
            offsets and end == start + 1 and chunk[start] == chunk[start - 1] and _SYMBOL.match(chunk, start)
        )
        offsets.append((offsets.pop()[0] if continues_run else start, end))
    return offsets
