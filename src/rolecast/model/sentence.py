"""A sentence, stored as columns, and corpus-level metadata."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from enum import StrEnum
from itertools import accumulate
from typing import Any, Self

from msgspec import field

from rolecast.model.display import get_renderer
from rolecast.model.labels import Argument, Layer, Proposition, Record
from rolecast.model.spans import Span
from rolecast.model.words import get_token_offsets, split_tokens

ROOT = -1
"""The value in ``Sentence.heads`` for the root of the dependency tree."""


class Coverage(StrEnum):
    """How much of a sentence was annotated: "not annotated" is not "has no predicates"."""

    NONE = "none"
    PARTIAL = "partial"
    """The propositions are correct, but the sentence may have unannotated predicates."""
    FULL = "full"


class Multiword(Record, frozen=True):
    """A multiword token: one surface form for several words, such as *du* for *de le*."""

    words: Span
    form: str
    misc: str = "_"


class Sentence(Record, frozen=True):
    """A sentence with its analysis and annotation. Each column has one value per word, or is empty if unknown."""

    id: str
    text: str
    words: tuple[str, ...] = ()
    starts: tuple[int, ...] = ()
    ends: tuple[int, ...] = ()
    """With ``starts``, each word's character offsets in ``text``. The words of a multiword token share offsets."""
    tokenized: bool = True
    """False if ``words`` is a reader's provisional tokenization of raw text, which a tokenizer should replace."""
    lemmas: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    """Universal part-of-speech tags."""
    fine_tags: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    heads: tuple[int, ...] = ()
    relations: tuple[str, ...] = ()
    analyzer: str | None = field(default=None, name="analyser")
    """The analyzer that produced the lemmas, tags and tree. None if they were in the input."""
    propositions: tuple[Proposition, ...] = ()
    coverage: Coverage = Coverage.NONE
    document: str | None = None
    multiwords: tuple[Multiword, ...] = ()
    empty_nodes: tuple[str, ...] = ()
    """The lines of CoNLL-U empty nodes, verbatim."""
    comments: tuple[str, ...] = ()
    columns: dict[str, tuple[str, ...]] = {}
    """Other columns of the input file by name, such as MISC, preserved for round trips."""
    layers: tuple[Layer, ...] = ()
    attributes: dict[str, str] = {}
    document_span: Span | None = None
    """The character offsets of ``text`` in the document, if Rolecast split the document into sentences."""

    @classmethod
    def from_words(cls, id: str, words: Sequence[str], **fields: Any) -> Self:
        """Return a sentence with this ``id`` and these ``fields``, whose text is ``words`` joined by spaces."""
        starts = tuple(accumulate((len(word) + 1 for word in words), initial=0))
        ends = tuple(start - 1 for start in starts[1:])
        return cls(id, " ".join(words), tuple(words), starts[:-1], ends, **fields)

    @classmethod
    def from_line(cls, id: str, line: str, **fields: Any) -> Self:
        """Return a sentence with this ``id`` and these ``fields``, tokenizing ``line`` at spaces and tabs."""
        return cls(id, line, tuple(split_tokens(line)), *get_token_offsets(line), **fields)

    @property
    def arguments(self) -> list[Argument]:
        """The arguments of all propositions."""
        return [argument for proposition in self.propositions for argument in proposition.arguments]

    def get_tag(self, token_index: int) -> str:
        """Return the universal tag at ``token_index``, or ``""`` if the sentence has no tags."""
        return self.tags[token_index] if self.tags else ""

    def get_relation(self, token_index: int) -> str:
        """Return the base relation at ``token_index`` (``nsubj`` for ``nsubj:pass``), or ``""`` if there is no tree."""
        return self.relations[token_index].partition(":")[0] if self.relations else ""

    def get_character_spans(self, spans: Iterable[Span]) -> tuple[Span, ...]:
        """Return the character span of each of the token ``spans``."""
        return tuple(Span(self.starts[start], self.ends[end - 1]) for start, end in spans)

    def get_token_span(self, characters: Span) -> Span | None:
        """Return the span of the tokens that overlap the span ``characters``, or None if no token does."""
        start, end = bisect_right(self.ends, characters.start), bisect_left(self.starts, characters.end)
        return Span(start, end) if start < end else None

    def get_label_character_spans(self, label: Argument | Proposition) -> tuple[Span, ...]:
        """Return the exact character spans of ``label``. For a proposition, they are those of its predicate."""
        if label.characters:
            return label.characters
        if isinstance(label, Proposition):
            return self.get_character_spans(label.predicate)
        return self.get_character_spans(label.spans or [Span(token, token + 1) for token in label.tokens])

    def label_text(self, label: Argument | Proposition) -> str:
        """Return the text of ``label``, with ``…`` between discontinuous parts."""
        return " … ".join(self.text[start:end] for start, end in self.get_label_character_spans(label))

    def __str__(self) -> str:
        return get_renderer().to_text(self)

    def _repr_html_(self) -> str:
        return get_renderer().to_html(self)


class CorpusInfo(Record, frozen=True):
    """Corpus-level metadata."""

    language: str | None = None
    inventory: str | None = None
    """``propbank`` or ``framenet``. None for plain spans, and for text with no labels."""
    inventory_version: str | None = None
    format: str | None = None
    """The format that the corpus was originally read from."""
    attributes: dict[str, str] = {}
    """The data that a writer needs to reproduce that format's layout and header."""
