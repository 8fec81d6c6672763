"""The interface of a projection method: it maps each source label to a target position or to a drop reason."""

from typing import NamedTuple, Protocol

from rolecast.model import DropReason, Proposition, Span


class ProjectedPosition(NamedTuple):
    """A label's position in the target sentence. With no ``head`` and no ``spans``, the label is unexpressed."""

    confidence: float
    head: int | None = None
    spans: tuple[Span, ...] = ()


ProjectionResult = ProjectedPosition | DropReason


class Projector(Protocol):
    """A projection method, bound to one sentence pair."""

    def project_predicate(self, proposition: Proposition) -> ProjectionResult:
        """Return the result for the predicate of the source ``proposition``, which must have one."""
        ...

    def project_arguments(self, proposition: Proposition, predicate: ProjectedPosition) -> list[ProjectionResult]:
        """Return a result per argument of ``proposition``, given the target position of its ``predicate``.

        All of the arguments must be expressed.
        """
        ...
