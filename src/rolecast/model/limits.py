"""The size limits of a sentence. Parsing and labelling take about 100 kB per word, and a sentence is never split."""

from rolecast.model.sentence import Sentence

MAX_WORD_COUNT = 5_000
MAX_TEXT_LENGTH = 100_000
"""In characters."""


def exceeds_limits(sentence: Sentence) -> bool:
    """Return whether ``sentence`` is too long to tokenize, parse or label."""
    return len(sentence.words) > MAX_WORD_COUNT or len(sentence.text) > MAX_TEXT_LENGTH
