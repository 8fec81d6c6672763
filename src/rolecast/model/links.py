"""Word alignment links between a sentence and its translation."""

from rolecast.model.labels import Record


class Link(Record, frozen=True, array_like=True, order=True):
    """A link between a source token index and a target token index."""

    source: int
    target: int
    probability: float = 1.0
    sure: bool = True
    """False for a possible link in a gold file, and for a candidate link that the aligner did not select."""


Links = tuple[Link, ...]
"""A pair's links, sorted by source index and then by target index."""
