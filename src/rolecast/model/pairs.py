"""A sentence pair, with the outcome of projection for every source label."""

from enum import StrEnum

from rolecast.model.display import get_renderer
from rolecast.model.labels import Record
from rolecast.model.links import Links
from rolecast.model.sentence import Sentence


class SkipReason(StrEnum):
    """Why a pair was not aligned. The values are stored in runs and must not change."""

    NO_TRANSLATION = "no translation"
    NO_SOURCE = "no source"
    TOO_LONG = "too long"
    NOT_PARALLEL = "not a translation"


class DropReason(StrEnum):
    """Why a source label was not projected. The values are stored in runs and must not change."""

    PAIR_SKIPPED = "pair skipped"
    PREDICATE_UNLINKED = "predicate has no link"
    PREDICATE_CONFLICT = "another predicate took its word"
    PREDICATE_DROPPED = "its predicate was dropped"
    ARGUMENT_UNLINKED = "argument has no link"
    ARGUMENT_CONFLICT = "another label took its words"
    NOT_A_VERB = "predicate landed on no verb"
    NOT_GIVEN = "the given labels have no place for it"
    OVERRIDDEN = "the corpus contradicts it"
    OTHER_SENTENCE = "in another sentence than its predicate"

    @property
    def description(self) -> str:
        """The text to display."""
        return _DROP_DESCRIPTIONS.get(self, self.value)


_DROP_DESCRIPTIONS = {
    DropReason.PREDICATE_CONFLICT: "conflict with another predicate",
    DropReason.ARGUMENT_CONFLICT: "conflict with another label",
    DropReason.NOT_A_VERB: "projected predicate is not a verb",
    DropReason.NOT_GIVEN: "no matching given label",
    DropReason.OVERRIDDEN: "overridden by corpus statistics",
}


class Drop(Record, frozen=True):
    """A source label that was not projected."""

    source: str
    """The label id of the source label."""
    reason: DropReason


class SentenceLinkInfo(Record, frozen=True):
    """The result of sentence alignment that a pair belongs to. It has one pair for each target sentence."""

    source_ids: tuple[str, ...]
    target_ids: tuple[str, ...]
    confidence: float

    @property
    def is_merged(self) -> bool:
        """Whether a side has several sentences."""
        return len(self.source_ids) > 1 or len(self.target_ids) > 1


class Pair(Record, frozen=True):
    """A source sentence and its translation.

    Each source label id occurs exactly once: in the provenance of a target label, or in ``drops``.
    """

    source: Sentence
    target: Sentence
    links: Links = ()
    drops: tuple[Drop, ...] = ()
    skipped: SkipReason | None = None
    parallelism: float | None = None
    """The sentence-level alignment score, from 0 to 1."""
    sentence_link: SentenceLinkInfo | None = None
    """Set by ``--documents``. ``source`` has all of its source text, but only the propositions for this target."""

    def __str__(self) -> str:
        return get_renderer().to_text(self)

    def _repr_html_(self) -> str:
        return get_renderer().to_html(self)
