"""Predicates and their arguments. PropBank and FrameNet use the same records.

[Mary] liked [the idea]              PropBank  like.01             ARG0         ARG1
                                     FrameNet  Experiencer_focus   Experiencer  Content
"""

import re
from collections.abc import Iterable

from msgspec import Struct

from rolecast.model.spans import Span, get_token_indices

_CORE_ROLE = re.compile(r"([RC]-)?ARG[0-9A]")
_SHORT_ROLE = re.compile(r"^((?:[RC]-)?)A(?=[0-9A]$|M-|M$)")


class Record(Struct, frozen=True, omit_defaults=True, gc=False):
    """Base class of immutable records. Fields that have their default value are not serialized.

    Decoding ignores unknown keys, so renaming a stored field requires ``msgspec.field(name="old key")``.
    """


class Provenance(Record, frozen=True):
    """The method, confidence and source label of a label that Rolecast produced."""

    method: str
    confidence: float
    source: str | None = None
    """The label id of the source label that it was projected from."""


class LayerLabel(Record, frozen=True):
    """A label of a :class:`Layer`, positioned by character offsets."""

    name: str
    characters: Span | None = None
    attributes: dict[str, str] = {}


class Layer(Record, frozen=True):
    """A FrameNet layer that Rolecast passes through, such as grammatical functions or named entities."""

    name: str
    labels: tuple[LayerLabel, ...] = ()
    attributes: dict[str, str] = {}


class Argument(Record, frozen=True):
    """A role with a head token, token spans or both. With neither, the argument is unexpressed."""

    role: str
    head: int | None = None
    spans: tuple[Span, ...] = ()
    characters: tuple[Span, ...] = ()
    """Exact character spans, set only if they differ from those of ``spans``: a label may end inside a token."""
    null_kind: str | None = None
    """FrameNet's kind of null instantiation, such as DNI, INI or CNI."""
    provenance: Provenance | None = None
    attributes: dict[str, str] = {}
    """Other attributes from the input file, preserved for round trips."""

    @property
    def tokens(self) -> list[int]:
        """The token indices of ``spans``, or ``head`` if there are no spans."""
        return get_token_indices(self.spans) or ([] if self.head is None else [self.head])

    @property
    def expressed(self) -> bool:
        """Whether the argument has a position in the sentence."""
        return self.head is not None or bool(self.spans)


class Proposition(Record, frozen=True):
    """A predicate, its roleset or frame, and its arguments. Plain B-I-O spans have no predicate and no sense."""

    predicate: tuple[Span, ...] = ()
    sense: str | None = None
    arguments: tuple[Argument, ...] = ()
    head: int | None = None
    """The index of the token that has the sense, set only if it is not the predicate's first token."""
    characters: tuple[Span, ...] = ()
    """As in :class:`Argument`."""
    lexical_unit: str | None = None
    arguments_annotated: bool = True
    """False if only the sense was annotated. A missing argument is then not a negative example."""
    provenance: Provenance | None = None
    layers: tuple[Layer, ...] = ()
    attributes: dict[str, str] = {}

    @property
    def tokens(self) -> list[int]:
        """The token indices of the predicate."""
        return get_token_indices(self.predicate)

    @property
    def labels(self) -> "tuple[Proposition | Argument, ...]":
        """The proposition, followed by its arguments."""
        return (self, *self.arguments)

    @property
    def anchor(self) -> int | None:
        """The index of the predicate's main token (*gave* in *gave up*), or None if there is no predicate."""
        if self.head is not None:
            return self.head
        return self.predicate[0].start if self.predicate else None

    def require_anchor(self) -> int:
        """Return ``anchor``. Raises ``ValueError`` for a proposition with no predicate."""
        if (anchor := self.anchor) is None:
            raise ValueError("the proposition has no predicate, so it has no anchor")
        return anchor


def sort_propositions(propositions: Iterable[Proposition]) -> tuple[Proposition, ...]:
    """Return ``propositions`` in the order of their anchors, after any that have no predicate."""
    return tuple(sorted(propositions, key=lambda proposition: -1 if (anchor := proposition.anchor) is None else anchor))


def normalize_role(role: str) -> str:
    """Return the long form of a PropBank ``role``: ``ARG0`` for ``A0``, and ``R-ARGM-LOC`` for ``R-AM-LOC``."""
    return _SHORT_ROLE.sub(r"\1ARG", role)


def is_core_role(role: str) -> bool:
    """Return whether ``role`` is a numbered PropBank role, or the ``R-`` or ``C-`` form of one."""
    return bool(_CORE_ROLE.fullmatch(normalize_role(role)))


def get_confidence(label: Argument | Proposition) -> float:
    """Return the confidence of ``label``. An input label has no provenance, and has confidence 1."""
    return label.provenance.confidence if label.provenance else 1.0
