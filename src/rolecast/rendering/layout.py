"""The grid layout of tokens and labels.

The HTML has no script that could measure text, so each token gets a column of estimated width. Labels span those
columns, and links end at their centres.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple, Self

from rolecast.model import Span

# Font sizes in pixels, as in drawing.css.
_WORD_FONT_SIZE = 16
_LABEL_FONT_SIZE = 11.5
_BOLD_WIDTH_FACTOR = 1.1
_PADDING = 12
_LABEL_MARGIN = 4
_DIRECTION_BY_BIDI_CLASS = {"L": "L", "R": "R", "AL": "R"}


class ColumnLayout(NamedTuple):
    """The grid columns of one sentence."""

    token_columns: list[int]
    """Each token's column index, from the left."""
    widths: list[int]
    """Each column's width in pixels."""

    @classmethod
    def from_words(cls, words: Sequence[str]) -> Self:
        """Return a layout with a column for each of ``words``, in visual order."""
        order = _get_visual_order(words)
        token_columns = sorted(range(len(words)), key=order.__getitem__)
        return cls(token_columns, [_estimate_text_width(words[token], _WORD_FONT_SIZE) for token in order])

    def compute_centers(self) -> list[float]:
        """Return the x coordinate of each token's centre, in pixels."""
        edges = list(accumulate(self.widths, initial=0))
        return [edges[column] + self.widths[column] / 2 for column in self.token_columns]

    def fit_label(self, columns: Span, text: str) -> None:
        """Widen ``columns`` in place until a label with this ``text`` fits them."""
        required_width = _estimate_text_width(text, _LABEL_FONT_SIZE * _BOLD_WIDTH_FACTOR) + _LABEL_MARGIN
        if (deficit := required_width - sum(self.widths[columns.start : columns.end])) > 0:
            for column in range(*columns):
                self.widths[column] += -(-deficit // (columns.end - columns.start))


def is_right_to_left(words: Sequence[str]) -> bool:
    """Return whether most ``words`` are right-to-left. The first is no guide: Hebrew may start with a Latin name."""
    directions = list(map(_get_direction, words))
    return directions.count("R") > directions.count("L")


def assign_lanes(extents: Iterable[set[int]]) -> list[int]:
    """Return for each label the first lane (grid row) where it overlaps no earlier one. ``extents`` are column sets."""
    occupied: list[set[int]] = []
    lanes = []
    for extent in extents:
        lane = next((index for index, columns in enumerate(occupied) if not columns & extent), len(occupied))
        if lane == len(occupied):
            occupied.append(set())
        occupied[lane] |= extent
        lanes.append(lane)
    return lanes


def _estimate_text_width(text: str, font_size: float) -> int:
    return round(font_size * sum(map(_estimate_em_width, text))) + _PADDING


def _estimate_em_width(character: str) -> float:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    if unicodedata.east_asian_width(character) in "WF" or character in "mwMW@%œæ—жшщюыЖШЩЮ":
        return 1
    if character in "fijlrtI.,:;!'’ ()-":
        return 0.36
    # South and South-East Asian letters are wider than average.
    return 0.85 if "\u0900" <= character <= "\u17ff" else 0.72 if character.isupper() else 0.6


def _get_direction(word: str) -> str | None:
    """Return ``L`` or ``R`` for the first strongly directional character of ``word``, or None if it has none."""
    return next(filter(None, map(_DIRECTION_BY_BIDI_CLASS.get, map(unicodedata.bidirectional, word))), None)


def _get_visual_order(words: Sequence[str]) -> list[int]:
    """Return the token indices from left to right. An opposite-direction run, such as a name, keeps its own order."""
    base_direction = "R" if is_right_to_left(words) else "L"
    directions = list(map(_get_direction, words))
    # Punctuation and digits belong to an opposite-direction run only if they are inside it.
    preceding, following = _fill_forward(directions), _fill_forward(reversed(directions))[::-1]
    order: list[int] = []
    for is_opposite, run in groupby(
        range(len(words)), lambda token: preceding[token] == following[token] not in (None, base_direction)
    ):
        order += sorted(run, reverse=is_opposite)
    return order[::-1] if base_direction == "R" else order


def _fill_forward(directions: Iterable[str | None]) -> list[str | None]:
    previous = None
    return [previous := direction or previous for direction in directions]
