"""The records that all packages share. Token indices start at 0, and spans are half-open."""

from rolecast.model.label_ids import LabelIds, get_label_ids, get_sentence_key
from rolecast.model.labels import (
    Argument,
    Layer,
    LayerLabel,
    Proposition,
    Provenance,
    Record,
    get_confidence,
    is_core_role,
    normalize_role,
    sort_propositions,
)
from rolecast.model.links import Link, Links
from rolecast.model.pairs import Drop, DropReason, Pair, SentenceLinkInfo, SkipReason
from rolecast.model.sentence import ROOT, CorpusInfo, Coverage, Multiword, Sentence
from rolecast.model.spans import Span, build_spans, get_token_indices
from rolecast.model.words import (
    UNIVERSAL_TAGS,
    get_token_offsets,
    is_punctuation,
    split_tokens,
    to_composed_form,
    to_lookup_form,
)

__all__ = [
    "ROOT",
    "UNIVERSAL_TAGS",
    "Argument",
    "CorpusInfo",
    "Coverage",
    "Drop",
    "DropReason",
    "LabelIds",
    "Layer",
    "LayerLabel",
    "Link",
    "Links",
    "Multiword",
    "Pair",
    "Proposition",
    "Provenance",
    "Record",
    "Sentence",
    "SentenceLinkInfo",
    "SkipReason",
    "Span",
    "build_spans",
    "get_confidence",
    "get_label_ids",
    "get_sentence_key",
    "get_token_indices",
    "get_token_offsets",
    "is_core_role",
    "is_punctuation",
    "normalize_role",
    "sort_propositions",
    "split_tokens",
    "to_composed_form",
    "to_lookup_form",
]
