"""Counts of the data that is lost when a corpus is written in a given format.

Each format declares its capabilities, and ``count_losses`` counts the data that needs any other. A loss that depends
on the labels' values, such as an overlap, is counted by the writer. The keys of the counts are display texts.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from enum import StrEnum

from rolecast.model import Argument, Coverage, Proposition, Sentence, split_tokens


class Capability(StrEnum):
    """A kind of data that a format may be able to store."""

    IDS = "sentence ids"
    DOCUMENTS = "sentences' document names"
    SPACING = "sentences' original spacing"
    WORDS = "sentences' word boundaries"
    LEMMAS = "sentences' lemmas"
    TAGS = "sentences' universal tags"
    FINE_TAGS = "sentences' language-specific tags"
    FEATURES = "sentences' morphological features"
    TREES = "dependency trees"
    UD_LINES = "multiword tokens, empty nodes and comments"
    EXTRAS = "format-specific columns, layers and attributes"
    COVERAGE = "sentences' annotation coverage"
    PROPOSITIONS = "propositions"
    PREDICATES = "predicates and their senses"
    MULTIWORD_PREDICATES = "additional words of multiword predicates"
    PREDICATE_HEADS = "heads of multiword predicates"
    LEXICAL_UNITS = "lexical units"
    SENSE_ONLY = "flags that a predicate's arguments are unannotated"
    HEADS = "argument heads"
    SPANS = "argument spans"
    UNEXPRESSED = "unexpressed arguments"
    CHARACTERS = "label boundaries inside a word"
    PROVENANCE = "labels' provenance and confidence"


SYNTAX_CAPABILITIES = frozenset(
    {Capability.LEMMAS, Capability.TAGS, Capability.FINE_TAGS, Capability.FEATURES, Capability.TREES}
)
LABEL_CAPABILITIES = frozenset({Capability.PROPOSITIONS, Capability.PREDICATES})

REPLACED_CHARACTER_LOSS = "characters that the format forbids (replaced)"
OVERLAP_LOSS = "overlapping parts of arguments"
DISCONTINUITY_LOSS = "connections between the segments of a discontinuous label"
DUPLICATE_ANCHOR_LOSS = "propositions on a word that already has one"
NO_PREDICATE_LOSS = "propositions with no predicate"

_EXPECTED_LOSSES = SYNTAX_CAPABILITIES | {
    *(
        Capability.IDS,
        Capability.DOCUMENTS,
        Capability.SPACING,
        Capability.WORDS,
        Capability.UD_LINES,
        Capability.EXTRAS,
    ),
    *(Capability.PREDICATE_HEADS, Capability.LEXICAL_UNITS, Capability.HEADS, Capability.SPANS, Capability.PROVENANCE),
}
"""The losses that the choice of a format implies. Every label keeps its role and its position."""


def select_unexpected_losses(losses: Counter[str]) -> Counter[str]:
    """Return the entries of ``losses`` that change a label or the text."""
    return Counter({loss: count for loss, count in losses.items() if loss not in _EXPECTED_LOSSES})


def format_losses(losses: Counter[str], format: str) -> list[str]:
    """Return log lines for the ``losses`` of ``format``: one for all expected losses, then a count of each other."""
    unsupported = [
        capability.removeprefix("sentences' ")
        for capability in Capability
        if capability in _EXPECTED_LOSSES and losses[capability]
    ]
    lines = [f"{format} does not store: {'; '.join(unsupported)}."] if unsupported else []
    if unexpected_losses := select_unexpected_losses(losses):
        lines.append(f"Lost in conversion to {format}:")
        lines += [f"{count:>10,}  {loss}" for loss, count in unexpected_losses.most_common()]
    return lines


def _list_labels(sentence: Sentence) -> list[Argument | Proposition]:
    return [*sentence.propositions, *sentence.arguments]


_SENTENCE_COUNTERS: dict[Capability, Callable[[Sentence], int]] = {
    Capability.DOCUMENTS: lambda sentence: sentence.document is not None,
    Capability.SPACING: lambda sentence: sentence.text != " ".join(sentence.words),
    Capability.WORDS: lambda sentence: sentence.tokenized and list(sentence.words) != split_tokens(sentence.text),
    Capability.LEMMAS: lambda sentence: bool(sentence.lemmas),
    Capability.TAGS: lambda sentence: bool(sentence.tags),
    Capability.FINE_TAGS: lambda sentence: bool(sentence.fine_tags),
    Capability.FEATURES: lambda sentence: bool(sentence.features),
    Capability.TREES: lambda sentence: bool(sentence.heads),
    Capability.UD_LINES: lambda sentence: len(sentence.multiwords) + len(sentence.empty_nodes) + len(sentence.comments),
    Capability.PROPOSITIONS: lambda sentence: len(sentence.propositions),
}
_LABEL_COUNTERS: dict[Capability, Callable[[Sentence], int]] = {
    Capability.COVERAGE: lambda sentence: sentence.coverage != Coverage.FULL,
    Capability.PREDICATES: lambda sentence: sum(
        bool(label.predicate or label.sense) for label in sentence.propositions
    ),
    Capability.MULTIWORD_PREDICATES: lambda sentence: sum(len(label.tokens[1:]) for label in sentence.propositions),
    Capability.PREDICATE_HEADS: lambda sentence: sum(label.head is not None for label in sentence.propositions),
    Capability.LEXICAL_UNITS: lambda sentence: sum(label.lexical_unit is not None for label in sentence.propositions),
    Capability.SENSE_ONLY: lambda sentence: sum(not label.arguments_annotated for label in sentence.propositions),
    Capability.HEADS: lambda sentence: sum(argument.head is not None for argument in sentence.arguments),
    Capability.SPANS: lambda sentence: sum(bool(argument.spans) for argument in sentence.arguments),
    Capability.UNEXPRESSED: lambda sentence: sum(not argument.expressed for argument in sentence.arguments),
    Capability.CHARACTERS: lambda sentence: sum(bool(label.characters) for label in _list_labels(sentence)),
    Capability.PROVENANCE: lambda sentence: sum(label.provenance is not None for label in _list_labels(sentence)),
}


def count_losses(
    sentences: Iterable[Sentence], capabilities: Collection[Capability], losses: Counter[str]
) -> Iterator[Sentence]:
    """Yield ``sentences`` unchanged, and add to ``losses`` the data that a format with ``capabilities`` would lose."""
    counters = _SENTENCE_COUNTERS | _LABEL_COUNTERS if Capability.PROPOSITIONS in capabilities else _SENTENCE_COUNTERS
    loss_counters = [
        (capability.value, count_items)
        for capability, count_items in counters.items()
        if capability not in capabilities
    ]
    uncounted_coverages = {Coverage.FULL} if Capability.COVERAGE in counters else {Coverage.FULL, Coverage.PARTIAL}
    proposition_count = annotated_count = 0
    for sentence_number, sentence in enumerate(sentences, 1):
        proposition_count += len(sentence.propositions)
        annotated_count += sentence.coverage in uncounted_coverages
        for loss, count_items in loss_counters:
            losses[loss] += count_items(sentence)
        if Capability.IDS not in capabilities and sentence.id != str(sentence_number):
            losses[Capability.IDS.value] += 1
        if Capability.EXTRAS not in capabilities and (sentence.columns or sentence.layers or sentence.attributes):
            losses[Capability.EXTRAS.value] += 1
        yield sentence
    if (
        Capability.COVERAGE not in capabilities and not proposition_count
    ):  # A file with no labels is read as unannotated.
        losses[Capability.COVERAGE.value] += annotated_count
