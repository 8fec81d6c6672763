"""The interface between ``Analyzer`` and an NLP library. ``spacy_backend`` implements it for spaCy."""

from collections.abc import Callable, Sequence
from typing import Protocol

from rolecast.model import Sentence

TokenOffsetFinder = Callable[[str], Sequence[tuple[int, int]]]
"""Takes a text, and returns the half-open character range of each of its tokens."""


class Parser(Protocol):
    """A tagger, lemmatizer and dependency parser for tokenized text."""

    def parse(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """Return the non-empty, tokenized ``sentences`` with new lemmas, tags, features and trees.

        Tokens and labels must not change, and a result must not depend on the rest of the batch. A tree has one root,
        and follows Universal Dependencies. A column that the parser cannot predict is empty.
        """
        ...


class ParserBackend(Protocol):
    """Loads one pipeline's tokenizer and parser. Constructing a backend must not load a model."""

    @property
    def name(self) -> str:
        """The pipeline's name and version, which analyzed sentences and cache keys record."""
        ...

    @property
    def pipeline(self) -> str:
        """The value of the ``pipeline`` option that selects this backend."""
        ...

    def load_tokenizer(self) -> TokenOffsetFinder:
        """Return the pipeline's tokenizer."""
        ...

    def load_parser(self) -> Parser | None:
        """Return the pipeline's parser, or None if it only tokenizes."""
        ...
