"""Detection of plain text that has a paragraph on each line."""

from itertools import islice

from rolecast.corpus.parallel_text import ParallelText
from rolecast.formats import Corpus
from rolecast.syntax.segmentation import find_inner_boundaries

_SAMPLE_LINE_COUNT = 200
_MIN_PARAGRAPH_COUNT = 3


def has_paragraphs(corpus: Corpus, language: str | None) -> bool:
    """Return whether ``corpus`` is plain text in ``language`` in which most lines have several sentences."""
    if corpus.format != "text":
        return False
    lines = [line.text for line in islice(corpus, _SAMPLE_LINE_COUNT) if line.words]
    paragraph_count = sum(bool(find_inner_boundaries(line, language or "und")) for line in lines)
    return paragraph_count >= _MIN_PARAGRAPH_COUNT and 2 * paragraph_count > len(lines)


def is_paragraph_aligned(text: ParallelText) -> bool:
    """Return whether both sides of ``text`` have paragraphs. Raises ``RolecastError`` if their counts differ."""
    if not text.corpora or not all(map(has_paragraphs, text.corpora, text.languages)):
        return False
    return sum(1 for _ in text.iter_word_pairs()) > 0
