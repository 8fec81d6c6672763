"""Hard-wrapped plain text, whose lines end at a fixed width instead of at the end of a sentence or paragraph."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import regex

from rolecast.model import Span

_MIN_WIDTH, _MAX_WIDTH = 30, 200
_FULL_LINE_FRACTION = 0.85
_MIN_FULL_LINE_FRACTION = 0.7
_MIN_UNFINISHED_FRACTION = 0.5
_MIN_UNFINISHED_LINES = 2
_SAMPLE_LINE_COUNT = 2000
_SHORT_LINE_FRACTION = 0.7

_WIDE_CHARACTER = regex.compile(r"[\p{East_Asian_Width=Wide}\p{East_Asian_Width=Fullwidth}]")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}\p{East_Asian_Width=Fullwidth}、-〿ー]"
_UNSPACED_JOINT = regex.compile(rf"{_UNSPACED}{{2}}|\p{{L}}[-\xad]\p{{L}}")
_FINISHED_LINE = regex.compile(r"[\p{Sentence_Terminal}…:;][\p{Quotation_Mark}\p{Pe}\s]*$", regex.REVERSE)
_INNER_SENTENCE_END = regex.compile(
    r"[.?!:]\p{Quotation_Mark}?\s+[\p{Lu}\p{Lo}\p{Georgian}]|(?:[^\P{Sentence_Terminal}.?!]|[།፡])\W{0,2}\w"
)


def is_hard_wrapped(lines: Sequence[str]) -> bool:
    """Return whether most line breaks in ``lines`` are in the middle of a sentence, where the next word did not fit.

    Unpunctuated sentences of similar length look the same, so a sentence must also end inside a line or a paragraph.
    """
    lines = lines[:_SAMPLE_LINE_COUNT]
    line_pairs = [(line, following) for line, following in pairwise(lines) if line.strip() and following.strip()]
    width = _estimate_width(lines)
    if not _MIN_WIDTH <= width <= _MAX_WIDTH:
        return False
    # A paragraph's last line may be short, and need not be followed by a blank line.
    unfinished = [pair for pair in line_pairs if not _FINISHED_LINE.match(pair[0])]
    full_count = sum(_measure_with_next_word(*pair) >= _FULL_LINE_FRACTION * width for pair in unfinished)
    continuation_count = sum(not following.lstrip()[0].isupper() for _, following in unfinished)
    return (
        full_count >= max(_MIN_UNFINISHED_LINES, _MIN_FULL_LINE_FRACTION * len(unfinished))
        and len(unfinished) >= _MIN_UNFINISHED_FRACTION * len(line_pairs)
        and 2 * continuation_count >= len(unfinished)
        and 20 * sum(bool(_INNER_SENTENCE_END.search(line)) for line in lines) >= len(unfinished)
    )


def find_paragraphs(lines: Sequence[str], *, is_wrapped: bool) -> list[Span]:
    """Return the character span of each paragraph in the text that has these ``lines``, joined by ``\\n``.

    Each line is a paragraph, unless the text ``is_wrapped``: then one ends at a blank line or at a short line.
    """
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    min_width = _SHORT_LINE_FRACTION * _estimate_width(lines) if is_wrapped else 0
    paragraphs, start = [], 0
    for index, (line, following) in enumerate(pairwise([*lines, ""])):
        continues = is_wrapped and line.strip() and following.strip()
        if continues and (_measure_with_next_word(line, following) >= min_width or following.lstrip()[0].islower()):
            continue
        paragraphs.append(Span(start, starts[index + 1] - 1))
        start = starts[index + 1]
    return paragraphs


def join_wrapped_lines(text: str) -> str:
    """Return ``text`` as one stripped line. No space is added after a hyphen, or in a script that has no spaces."""
    parts: list[str] = []
    for line in filter(None, map(str.strip, text.split("\n"))):
        if parts and not any(_UNSPACED_JOINT.fullmatch(parts[-1][-length:] + line[0]) for length in (1, 2)):
            parts.append(" ")
        parts.append(line)
    return "".join(parts)


def _measure_width(line: str) -> int:
    return len(line) + (0 if line.isascii() else len(_WIDE_CHARACTER.findall(line)))


def _measure_with_next_word(line: str, following: str) -> int:
    return _measure_width(line.rstrip()) + 1 + min(len(following.split(maxsplit=1)[0]), 20)


def _estimate_width(lines: Sequence[str]) -> int:
    """A high percentile instead of the maximum, since a URL or a table row may exceed the margin."""
    widths = sorted(_measure_width(line.rstrip()) for line in lines if line.strip())
    return widths[len(widths) * 9 // 10] if widths else 0
