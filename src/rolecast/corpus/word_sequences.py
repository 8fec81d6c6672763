"""Sentences as plain word sequences, the form in which they are aligned."""

from collections.abc import Sequence

Words = Sequence[str]

MAX_SENTENCE_LENGTH = 1000
"""In words. Longer sentences are not aligned, since the time is proportional to the product of the two lengths."""
