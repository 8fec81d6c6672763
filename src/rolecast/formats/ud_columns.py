"""The ten CoNLL-U columns of a sentence."""

from collections.abc import Sequence

from rolecast.formats.tables import EMPTY_SENTENCE, build_head_column, build_id_column
from rolecast.model import Sentence

_EMPTY_SENTENCE_ROW = ("1", *EMPTY_SENTENCE, "_", "X", "_", "_", "0", "root", "_", "_")
"""UD's validator requires a tag and a root even here."""


def build_standard_columns(sentence: Sentence) -> list[Sequence[str]]:
    """Return the ten CoNLL-U columns of ``sentence``. A column with no values is empty."""
    if not sentence.words:
        return [[cell] for cell in _EMPTY_SENTENCE_ROW]
    return [
        build_id_column(1, len(sentence.words)),
        sentence.words,
        sentence.lemmas,
        sentence.tags,
        sentence.fine_tags,
        sentence.features,
        build_head_column(sentence),
        sentence.relations,
        sentence.columns.get("DEPS", ()),
        sentence.columns.get("MISC") or _build_spacing_column(sentence),
    ]


def _build_spacing_column(sentence: Sentence) -> list[str]:
    cells = [
        "SpaceAfter=No" if end == next_start else "_"
        for end, next_start in zip(sentence.ends, (*sentence.starts[1:], -1), strict=False)
    ]
    for multiword in sentence.multiwords:  # The token's own line has its spacing.
        cells[multiword.words.end - 1] = "_"
    return cells
