"""Writer for FrameNet full-text XML that validates against the 1.7 schema and opens in NLTK.

The schema stores neither token boundaries nor annotation coverage. Where these differ from the reader's defaults,
extra layers in the sentence's first annotation set record them.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from zlib import crc32

from rolecast.formats.losses import DISCONTINUITY_LOSS, LABEL_CAPABILITIES, Capability
from rolecast.formats.streams import NO_SENSE, Sink
from rolecast.formats.tables import is_unsigned_integer
from rolecast.formats.xml import (
    DECLARATION,
    FORBIDDEN_CHARACTER,
    copy_body,
    escape_text,
    format_attributes,
    open_body_buffer,
)
from rolecast.model import Argument, Coverage, Layer, Proposition, Sentence, Span, split_tokens
from rolecast.model.lexical_entries import format_lexical_unit, get_lexical_entry

CAPABILITIES = LABEL_CAPABILITIES | {
    *(
        Capability.IDS,
        Capability.DOCUMENTS,
        Capability.SPACING,
        Capability.WORDS,
        Capability.TAGS,
        Capability.COVERAGE,
        Capability.MULTIWORD_PREDICATES,
    ),
    *(Capability.LEXICAL_UNITS, Capability.SENSE_ONLY, Capability.SPANS, Capability.UNEXPRESSED, Capability.CHARACTERS),
}
NAMESPACE = 'xmlns="http://framenet.icsi.berkeley.edu"'
ROOT_END_TAG = "</fullTextAnnotation>\n"
TAG_LAYERS = frozenset({"PENN", "BNC"})
TOKEN_LAYER, UNTOKENIZED_LAYER = "Token", "Untokenized"
DUPLICATE_TAG_SEPARATOR = "~"
COVERAGE_BY_LAYER = {f"Coverage_{coverage.value}": coverage for coverage in Coverage}
SET_PREFIX, TARGET_PREFIX = "set.", "target."
DESCRIPTION_KEYS = "corpus.description", "document.description"
UNKNOWN_NULL_KIND_LOSS = "unexpressed arguments of unknown kind (written as CNI)"

_INTEGER, _COLOR, _TEXT = re.compile(r"[0-9]{1,9}"), re.compile(r"[0-9A-Fa-f]{6}"), re.compile(r".*")
_DATE = re.compile(r"\d\d/\d\d/\d{4} \d\d:\d\d:\d\d [A-Z]{3} (Sun|Mon|Tue|Wed|Thu|Fri|Sat)")
_NULL_KIND = re.compile("APos|CNI|INI|DNI|INC")
_SENTENCE_SCHEMA = dict.fromkeys(("sentNo", "paragNo", "aPos"), _INTEGER)
_SET_SCHEMA = dict.fromkeys(("ID", "frameID", "luID", "cxnID"), _INTEGER)
_SET_SCHEMA |= {"status": _TEXT, "cxnName": _TEXT, "cDate": _DATE}
_LABEL_SCHEMA = {"cBy": _TEXT, "feID": _INTEGER, "bgColor": _COLOR, "fgColor": _COLOR, "itype": _NULL_KIND}
_MIN_GENERATED_ID = 100_000_000  # Far above FrameNet's ids, so that a generated id never collides with one.
_RANK_COUNT = 3


def _filter_attributes(
    attributes: Mapping[str, str], schema: dict[str, re.Pattern[str]], prefix: str = ""
) -> dict[str, str]:
    """Return the ``attributes`` that start with ``prefix`` and that ``schema`` allows, without the prefix."""
    candidates = ((key.removeprefix(prefix), value) for key, value in attributes.items() if key.startswith(prefix))
    return {name: value for name, value in candidates if name in schema and schema[name].fullmatch(value)}


def hash_to_id(*names: str) -> str:
    """Return a numeric id that depends only on ``names``, and is above all of FrameNet's own ids."""
    return str(_MIN_GENERATED_ID + crc32("\t".join(names).encode()) % (9 * _MIN_GENERATED_ID))


@dataclass
class FrameNetSerializer:
    """Serializes sentences, and collects the documents and frames that headers and indexes must list."""

    losses: Counter[str]
    language: str | None
    documents: dict[str | None, tuple[dict[str, str], dict[str, str]]] = field(default_factory=dict)
    """The attributes of the <corpus> and <document> elements, by document name."""
    frame_ids: dict[str, str] = field(default_factory=dict)
    last_id: int = _MIN_GENERATED_ID

    def format_header(self, documents: Iterable[str | None]) -> str:
        """Return the XML that precedes the first sentence of a file with ``documents``."""
        corpora = self.format_corpora(documents)
        return f"{DECLARATION}<fullTextAnnotation {NAMESPACE}>\n<header>\n{corpora}</header>\n"

    def format_corpora(self, documents: Iterable[str | None]) -> str:
        """Return the <corpus> elements that list ``documents``, each of which must have a formatted sentence."""
        entries_by_corpus: dict[str, list[str]] = {}
        for corpus, document in map(self.documents.__getitem__, documents):
            entry = f"  <document{format_attributes(document, self.losses)}/>\n"
            entries_by_corpus.setdefault(format_attributes(corpus, self.losses), []).append(entry)
        return "".join(
            f" <corpus{corpus}>\n{''.join(entries)} </corpus>\n" for corpus, entries in entries_by_corpus.items()
        )

    def format_sentence(self, sentence: Sentence) -> str:
        """Return the <sentence> element for ``sentence``, and register its document and its frames."""
        corpus, document = self.documents.get(sentence.document) or self._add_document(sentence)
        attributes = {"corpID": corpus["ID"], "docID": document["ID"]}
        attributes |= _filter_attributes(sentence.attributes, _SENTENCE_SCHEMA)
        if is_unsigned_integer(sentence.id):
            attributes["ID"] = sentence.id
        else:
            attributes |= {"ID": self._allocate_id(), "externalID": sentence.id}
        start_tag = f"<sentence{format_attributes(attributes, self.losses)}>"
        annotation_sets = self._format_sentence_sets(sentence)
        annotation_sets += [self._format_frame_set(sentence, proposition) for proposition in sentence.propositions]
        text = escape_text(sentence.text, self.losses)
        return f"{start_tag}\n <text>{text}</text>\n{''.join(annotation_sets)}</sentence>\n"

    def _allocate_id(self) -> str:
        self.last_id += 1
        return str(self.last_id)

    def _add_document(self, sentence: Sentence) -> tuple[dict[str, str], dict[str, str]]:
        corpus_name, separator, document_name = (sentence.document or "corpus").partition("__")
        if not separator:
            corpus_name, document_name = "Rolecast", corpus_name
        elif self.language and "docID" not in sentence.attributes:  # Distinguish a translation from its original.
            corpus_name = f"{corpus_name.removesuffix(f'-{self.language}')}-{self.language}"
        input_ids = _filter_attributes(sentence.attributes, {"corpID": _INTEGER, "docID": _INTEGER})
        document_id = input_ids.get("docID")
        if document_id is None or any(document_id == document["ID"] for _, document in self.documents.values()):
            document_id = self._allocate_id()
        corpus_id = input_ids.get("corpID") or hash_to_id(corpus_name)
        corpus_description, document_description = (sentence.attributes.get(key, "") for key in DESCRIPTION_KEYS)
        self.documents[sentence.document] = (
            {"description": corpus_description, "name": corpus_name, "ID": corpus_id},
            {"description": document_description, "name": document_name, "ID": document_id},
        )
        return self.documents[sentence.document]

    def _format_sentence_sets(self, sentence: Sentence) -> list[str]:
        """Return the annotation sets that have no frame: tags, tokens, coverage and preserved layers."""
        annotation_sets: list[tuple[dict[str, str], list[str]]] = []
        for layer in sentence.layers:
            if not annotation_sets or SET_PREFIX + "ID" in layer.attributes:
                annotation_sets.append((_filter_attributes(layer.attributes, _SET_SCHEMA, SET_PREFIX), []))
            if layer.name in TAG_LAYERS and not layer.labels:
                annotation_sets[-1][1].append(self._format_tag_layer(layer.name, sentence))
            else:
                annotation_sets[-1][1].append(self._format_preserved_layer(layer))
        if not sentence.layers or sentence.layers[0].name not in TAG_LAYERS | {"NER", "WSL"}:
            annotation_sets.insert(0, ({}, []))
        first_attributes, first_layers = annotation_sets[0]
        first_attributes["status"] = "UNANN"
        if not any(layer.name in TAG_LAYERS for layer in sentence.layers):
            first_layers.insert(0, self._format_tag_layer("PENN", sentence))
        if not sentence.tokenized:
            first_layers.append(self._format_layer(UNTOKENIZED_LAYER, []))
        elif sentence.tags or list(sentence.words) != split_tokens(FORBIDDEN_CHARACTER.sub(" ", sentence.text)):
            first_layers.append(self._format_token_layer(sentence))
        if sentence.coverage != (Coverage.FULL if sentence.propositions else Coverage.NONE):
            first_layers.append(self._format_layer(f"Coverage_{sentence.coverage.value}", []))
        return [self._format_set(attributes, layers) for attributes, layers in annotation_sets]

    def _format_token_layer(self, sentence: Sentence) -> str:
        labels = [  # NLTK rejects duplicate labels, which the words of a multiword token could produce.
            self._format_label(f"{tag}{DUPLICATE_TAG_SEPARATOR}{index + 1}" if tag in tags[:index] else tag, span, {})
            for span, tags in _group_tags_by_span(sentence).items()
            for index, tag in enumerate(tags)
        ]
        return self._format_layer(TOKEN_LAYER, labels)

    def _format_tag_layer(self, name: str, sentence: Sentence) -> str:
        """Return the layer from which other programs read tags, with one label per surface token."""
        tags_by_span = _group_tags_by_span(sentence) if sentence.tags else {}
        labels = [self._format_label("+".join(tags), span, {}) for span, tags in tags_by_span.items()]
        return self._format_layer(name, labels)

    def _format_frame_set(self, sentence: Sentence, proposition: Proposition) -> str:
        frame, provenance = proposition.sense or NO_SENSE, proposition.provenance
        lexical_unit = proposition.lexical_unit or _build_lexical_unit_name(sentence, proposition)
        attributes = _filter_attributes(proposition.attributes, _SET_SCHEMA)
        frame_id = self.frame_ids[frame] = attributes.get("frameID") or self.frame_ids.get(frame) or hash_to_id(frame)
        if provenance is not None:  # Of the source label's attributes, only the frame id applies to this label.
            attributes = {"status": "MANUAL" if provenance.method == "review" else "AUTO"}
        attributes = {"luID": hash_to_id(frame, lexical_unit), "frameID": frame_id, "status": "MANUAL"} | attributes
        attributes |= {"luName": lexical_unit, "frameName": frame}
        if not proposition.arguments_annotated:
            attributes["status"] = "PARTIAL" if proposition.arguments else "UNANN"
        target_attributes = (
            {} if provenance else _filter_attributes(proposition.attributes, _LABEL_SCHEMA, TARGET_PREFIX)
        )
        target_labels = [
            self._format_label("Target", span, target_attributes)
            for span in sentence.get_label_character_spans(proposition)
        ]
        layers = [self._format_layer("Target", target_labels)]
        for rank, labels in enumerate(self._format_labels_by_rank(sentence, proposition.arguments), 1):
            layers.append(self._format_layer("FE", labels, str(rank)))
        return self._format_set(attributes, [*layers, *map(self._format_preserved_layer, proposition.layers)])

    def _format_labels_by_rank(self, sentence: Sentence, arguments: Iterable[Argument]) -> list[list[str]]:
        """Return the frame element labels of each rank.

        An element is moved to a higher rank if it overlaps another, or would be read as a segment of another.
        """
        assigned: list[list[tuple[Argument, tuple[Span, ...]]]] = [[] for _ in range(_RANK_COUNT)]
        labels_by_rank: list[dict[str, None]] = [{} for _ in assigned]
        for argument in arguments:
            spans = sentence.get_label_character_spans(argument)
            min_rank = {"2": 1, "3": 2}.get(argument.attributes.get("rank", ""), 0)
            unambiguous_ranks = [
                rank
                for rank in range(min_rank, _RANK_COUNT)
                if not any(_has_same_key(argument, assigned_argument) for assigned_argument, _ in assigned[rank])
            ]
            overlap_free_ranks = [
                rank
                for rank in unambiguous_ranks
                if not any(_has_overlap(spans, assigned_spans) for _, assigned_spans in assigned[rank])
            ]
            self.losses[DISCONTINUITY_LOSS] += not unambiguous_ranks
            rank = (overlap_free_ranks or unambiguous_ranks or [min_rank])[0]
            assigned[rank].append((argument, spans))
            schema = {"feID": _INTEGER} if argument.provenance else _LABEL_SCHEMA
            attributes = _filter_attributes(argument.attributes, schema)
            if _NULL_KIND.fullmatch(argument.null_kind or ""):
                attributes["itype"] = str(argument.null_kind)
            elif not spans:
                attributes["itype"] = "CNI"
                self.losses[UNKNOWN_NULL_KIND_LOSS] += 1
            labels_by_rank[rank] |= dict.fromkeys(
                self._format_label(argument.role, span, attributes) for span in spans or [None]
            )
        while len(labels_by_rank) > 1 and not labels_by_rank[-1]:
            labels_by_rank.pop()
        return [list(labels) for labels in labels_by_rank]

    def _format_set(self, attributes: dict[str, str], layers: list[str]) -> str:
        attributes = attributes if "ID" in attributes else attributes | {"ID": self._allocate_id()}
        return f" <annotationSet{format_attributes(attributes, self.losses)}>\n{''.join(layers)} </annotationSet>\n"

    def _format_preserved_layer(self, layer: Layer) -> str:
        labels = [
            self._format_label(
                label.name, label.characters, label.attributes and _filter_attributes(label.attributes, _LABEL_SCHEMA)
            )
            for label in layer.labels
        ]
        rank = layer.attributes.get("rank", "1")
        return self._format_layer(layer.name, labels, rank if is_unsigned_integer(rank) else "1")

    def _format_layer(self, name: str, labels: list[str], rank: str = "1") -> str:
        tag_prefix = f'  <layer rank="{rank}" name="{escape_text(name, self.losses)}"'
        return f"{tag_prefix}>\n{''.join(labels)}  </layer>\n" if labels else f"{tag_prefix}/>\n"

    def _format_label(self, name: str, span: Span | None, attributes: dict[str, str]) -> str:
        offsets = f' start="{span.start}" end="{span.end - 1}"' if span else ""
        extra_attributes = format_attributes(attributes, self.losses) if attributes else ""
        return f'   <label name="{escape_text(name, self.losses)}"{offsets}{extra_attributes}/>\n'


def _group_tags_by_span(sentence: Sentence) -> dict[Span, list[str]]:
    """Return the words' tags by character span. The words of a multiword token share a span."""
    tags_by_span: dict[Span, list[str]] = {}
    for word_index, span in enumerate(map(Span, sentence.starts, sentence.ends)):
        tags_by_span.setdefault(span, []).append(sentence.tags[word_index] if sentence.tags else "_")
    return tags_by_span


def _has_same_key(first: Argument, second: Argument) -> bool:
    """Return whether the reader would merge the two arguments if they had the same rank."""
    return (first.role, first.null_kind) == (second.role, second.null_kind)


def _has_overlap(first_spans: tuple[Span, ...], second_spans: tuple[Span, ...]) -> bool:
    return any(first.overlaps(second) for first in first_spans for second in second_spans)


def _build_lexical_unit_name(sentence: Sentence, proposition: Proposition) -> str:
    lemma, tag = (entry := get_lexical_entry(sentence, proposition)).lemma, entry.tag
    return format_lexical_unit(lemma if sentence.lemmas else lemma.lower(), tag) if lemma else NO_SENSE


def write_sentences(sentences: Iterable[Sentence], sink: Sink) -> None:
    """Write ``sentences`` to ``sink`` as one full-text file."""
    serializer = FrameNetSerializer(sink.losses, sink.info.language)
    with open_body_buffer() as body:
        body.writelines(map(serializer.format_sentence, sentences))
        sink.stream.write(serializer.format_header(serializer.documents))
        copy_body(body, sink.stream)
    sink.stream.write(ROOT_END_TAG)
