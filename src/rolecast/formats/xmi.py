"""Reader for UIMA CAS XMI with DKPro Core's types, as exported by INCEpTION. No type system is required."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from msgspec import structs

from rolecast.formats.cas import ID, Annotation, Cas
from rolecast.formats.offsets import build_proposition, reject_shifted_offsets
from rolecast.formats.streams import MAX_WORD_COUNT, NO_ROLE, Source
from rolecast.formats.tables import EMPTY_SENTENCE, discard_if_blank
from rolecast.formats.text import build_raw_sentence
from rolecast.formats.trees import add_tree
from rolecast.model import CorpusInfo, Coverage, Proposition, Sentence, Span
from rolecast.utils.files import read_chunks

_LANGUAGE = re.compile(rb':Document(?:MetaData|Annotation)\s[^<>]*?\blanguage="([\w-]+)"')
_CHUNK_OVERLAP_BYTES = 2000
_TOKEN_FEATURES = {
    "words": ("form", "value"),
    "lemmas": ("lemma", "value"),
    "tags": ("pos", "coarseValue"),
    "fine_tags": ("pos", "PosValue"),
    "features": ("morph", "value"),
}
"""For each field of a sentence, the token's reference and the feature of its target."""
_KNOWN_TYPE = re.compile(
    r"Sentence|Token(Form)?|Lemma|POS(_\w+)?|MorphologicalFeatures|Dependency|SemPred|SemArg"
    r"|Document(MetaData|Annotation)|Paragraph|Heading|Div|\w+Description|CASMetadata|(Pdf|Xml)\w+"
)
"""The types that are read, and those that describe the document and are not annotators' work."""
_NO_FEATURES: Annotation = {}


class _Layer(NamedTuple):
    """The annotations of a type in text order, with their character offsets."""

    annotations: list[Annotation]
    starts: list[int]
    ends: list[int]


def _load_layer(cas: Cas, type_name: str) -> _Layer:
    annotations = cas.by_type[type_name]
    starts, ends = cas.get_offsets(annotations)
    if starts == sorted(starts):
        return _Layer(annotations, starts, ends)
    order = sorted(range(len(starts)), key=lambda index: (starts[index], annotations[index].get("order", "")))
    return _Layer([annotations[index] for index in order], sorted(starts), [ends[index] for index in order])


def read_header(source: Source) -> CorpusInfo:
    """Return metadata with the language of ``source``.

    The language can be at the end of the file, and a byte search is much cheaper than a second parse.
    """
    overlap = b""
    for chunk in read_chunks(source.path):
        if match := _LANGUAGE.search(overlap + chunk):
            return CorpusInfo(None if match[1] == b"x-unspecified" else match[1].decode())
        overlap = chunk[-_CHUNK_OVERLAP_BYTES:]
    return CorpusInfo()


def read_sentences(source: Source) -> Iterator[Sentence]:
    """Return an iterator over the sentences of ``source``. The whole document is loaded first."""
    document = _Document(Cas(source))
    return source.parse_records(range(len(document.sentences.starts)), document.parse_sentence)


class _Document:
    """The layers of ``cas`` as columns over the whole document, of which each sentence takes a slice."""

    def __init__(self, cas: Cas) -> None:
        self.cas, source = cas, cas.source
        self.sentences, self.tokens = _load_layer(cas, "Sentence"), _load_layer(cas, "Token")
        self.predicates = _load_layer(cas, "SemPred")
        if cas.text.strip() and not self.sentences.starts:
            remedy = "Export it with its Sentence layer."
            raise source.build_error(None, "the document is not split into sentences", remedy)
        tokens = self.tokens.annotations
        reject_shifted_offsets(source, None, cas.text, map(Span, self.tokens.starts, self.tokens.ends))
        self.token_ranges, self.predicate_ranges = map(self._split_by_sentence, (self.tokens, self.predicates))
        self.argument_spans = cas.get_span_by_id(cas.by_type["SemArg"])
        references = {reference for reference, _ in _TOKEN_FEATURES.values()}
        targets = {name: [cas.by_id.get(token.get(name, ""), _NO_FEATURES) for token in tokens] for name in references}
        self.columns = {
            field: tuple([target.get(feature) or "_" for target in targets[reference]])
            for field, (reference, feature) in _TOKEN_FEATURES.items()
        }
        arcs = {arc.get("Dependent"): arc for arc in cas.by_type["Dependency"] if arc.get("flavor") != "enhanced"}
        token_arcs = [arcs.get(token.get(ID), _NO_FEATURES) for token in tokens]
        index_by_id = {token.get(ID): index for index, token in enumerate(tokens)}
        self.governors = [index_by_id.get(arc.get("Governor", ""), -1) for arc in token_arcs]
        self.relations = tuple([arc.get("DependencyType") or "_" for arc in token_arcs])
        self.has_multiword_tokens = any(token.get("order", "0") != "0" for token in tokens)
        tag_ids = {token.get("pos") for token in tokens}  # Older versions have a type for each tag.
        for type_name, annotations in cas.by_type.items():
            is_layer = annotations and "end" in annotations[0] and annotations[0].get(ID, "") not in tag_ids
            if is_layer and not _KNOWN_TYPE.fullmatch(type_name):
                source.report_unread(f"layer {type_name}")

    def _split_by_sentence(self, layer: _Layer) -> list[slice]:
        bounds = [bisect_left(layer.starts, start) for start in self.sentences.starts[1:]]
        return [slice(*bound_pair) for bound_pair in pairwise([0, *bounds, len(layer.starts)])]

    def parse_sentence(self, sentence_index: int, default_id: str) -> Sentence:
        """Return the sentence at ``sentence_index``, with ``default_id`` if it has no id."""
        annotation, offset = self.sentences.annotations[sentence_index], self.sentences.starts[sentence_index]
        text = self.cas.text[offset : self.sentences.ends[sentence_index]]
        sentence_id, token_range = annotation.get("id") or default_id, self.token_ranges[sentence_index]
        if text == EMPTY_SENTENCE[0]:
            return Sentence(sentence_id, "")
        if token_range.stop - token_range.start > MAX_WORD_COUNT:
            raise self.cas.source.build_size_error(self.cas.find_location(annotation)[1], "Split it.")
        if text.strip() and token_range.start == token_range.stop:
            sentence = build_raw_sentence(sentence_id, text)
        else:
            sentence = self._parse_tokens(sentence_id, text, offset, token_range)
        predicate_range = self.predicate_ranges[sentence_index]
        propositions = [
            self._parse_proposition(sentence, offset, index)
            for index in range(predicate_range.start, predicate_range.stop)
        ]
        coverage = Coverage.FULL if self.predicates.starts and sentence.words else Coverage.NONE
        sentence = structs.replace(sentence, propositions=tuple(propositions), coverage=coverage)
        if self.has_multiword_tokens:
            return _merge_multiword_offsets(sentence, self.tokens.annotations[token_range])
        return sentence

    def _parse_tokens(self, sentence_id: str, text: str, offset: int, token_range: slice) -> Sentence:
        starts = tuple([start - offset for start in self.tokens.starts[token_range]])
        ends = tuple([end - offset for end in self.tokens.ends[token_range]])
        if starts and (starts[0] < 0 or max(ends) > len(text)):
            token = self.tokens.annotations[token_range.start + (0 if starts[0] < 0 else ends.index(max(ends)))]
            raise self.cas.build_error(token, "does not lie within a Sentence")
        columns: dict[str, Any] = {field: discard_if_blank(cells[token_range]) for field, cells in self.columns.items()}
        words = [text[start:end] or "_" for start, end in zip(starts, ends, strict=True)]
        if forms := columns.pop("words"):
            words = [word if form == "_" else form for word, form in zip(words, forms, strict=True)]
        sentence = Sentence(sentence_id, text, tuple(words), starts, ends, **columns)
        governors = [governor - token_range.start for governor in self.governors[token_range]]
        return add_tree(sentence, governors, discard_if_blank(self.relations[token_range]))

    def _parse_proposition(self, sentence: Sentence, offset: int, predicate_index: int) -> Proposition:
        cas, predicate = self.cas, self.predicates.annotations[predicate_index]
        links, link_ids = [], predicate.get("arguments", "").split()
        if len(link_ids) == 1:  # An array that other annotations may share is an element of its own.
            link_ids = cas.resolve_reference(predicate, link_ids[0]).get("elements", link_ids[0]).split()
        for link_id in link_ids:
            link = cas.resolve_reference(predicate, link_id)
            segments = []
            if (target_id := link.get("target", "0")) != "0":  # Id 0 is the null reference.
                if target_id not in self.argument_spans:
                    self.argument_spans |= cas.get_span_by_id([cas.resolve_reference(link, target_id)])
                start, end = self.argument_spans[target_id]
                segments.append(Span(start - offset, end - offset))
            links.append((link.get("role") or NO_ROLE, segments))
        span = Span(self.predicates.starts[predicate_index] - offset, self.predicates.ends[predicate_index] - offset)
        return build_proposition(cas.source, sentence, [span], predicate.get("category"), links)


def _merge_multiword_offsets(sentence: Sentence, tokens: list[Annotation]) -> Sentence:
    """Give each word of a multiword token the whole token's offsets. A word's ``order`` is its index in the token."""
    starts, ends = list(sentence.starts), list(sentence.ends)
    later_words = [
        index
        for index in range(1, len(tokens))
        if tokens[index].get("order", "0") != "0" and starts[index] <= ends[index - 1]
    ]
    for index in later_words:
        starts[index] = starts[index - 1]
    for index in reversed(later_words):
        ends[index - 1] = max(ends[index - 1], ends[index])
    return structs.replace(sentence, starts=tuple(starts), ends=tuple(ends)) if later_words else sentence
