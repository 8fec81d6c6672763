"""Reader for FrameNet XML: full-text annotation, and the example sentences of a lexical unit.

Offsets are in characters, and ``end`` is inclusive. A sentence's first annotation set has its tags, and no frame.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import structs

from rolecast.formats.framenet_writer import (
    COVERAGE_BY_LAYER,
    DESCRIPTION_KEYS,
    DUPLICATE_TAG_SEPARATOR,
    SET_PREFIX,
    TAG_LAYERS,
    TARGET_PREFIX,
    TOKEN_LAYER,
    UNTOKENIZED_LAYER,
)
from rolecast.formats.offsets import locate_label, reject_shifted_offsets
from rolecast.formats.streams import MAX_WORD_COUNT, NO_SENSE, Source
from rolecast.formats.tables import discard_if_blank
from rolecast.formats.text import build_raw_sentence
from rolecast.formats.xml import Element, get_local_name, iter_elements
from rolecast.model import Argument, Coverage, Layer, LayerLabel, Proposition, Sentence, Span
from rolecast.utils.files import PathLike

_INHERITED_ATTRIBUTES = {"frameName": "frame", "frameID": "frameID", "luName": "name", "luID": "ID"}
"""For each annotation set attribute, the attribute of a <lexUnit> root that supplies its default."""
_ROLECAST_LAYERS = (TOKEN_LAYER, UNTOKENIZED_LAYER, *COVERAGE_BY_LAYER)


def read_sentences(source: Source) -> Iterator[Sentence]:
    """Return an iterator over the sentences of ``source``."""
    document_by_id: dict[str | None, str | None] = {}
    descriptions_by_document: dict[str | None, dict[str, str]] = {}

    def iter_sentence_elements() -> Iterator[Element]:
        for element in iter_elements(source, "sentence", "header"):
            if get_local_name(element) == "sentence":
                yield element
                continue
            for document_element in element.iterfind("{*}corpus/{*}document"):
                corpus_element = document_element.getparent()
                name = f"{corpus_element.get('name')}__{document_element.get('name')}"
                document = None if name == "Rolecast__corpus" else name.removeprefix("Rolecast__")
                document_by_id[document_element.get("ID")] = document
                descriptions = corpus_element.get("description", ""), document_element.get("description", "")
                descriptions_by_document[document] = dict(zip(DESCRIPTION_KEYS, descriptions, strict=True))

    def parse_element(element: Element, default_id: str) -> Sentence:
        attributes = dict(element.attrib)
        sentence_id = attributes.pop("externalID", attributes.pop("ID", default_id))
        default_document = next(iter(document_by_id.values())) if len(document_by_id) == 1 else None
        document = document_by_id.get(attributes.get("docID"), default_document)
        attributes |= descriptions_by_document.pop(document, {})  # Only a document's first sentence stores them.
        return _parse_sentence(source, element, sentence_id, document=document, attributes=attributes)

    return source.parse_records(iter_sentence_elements(), parse_element)


def read_frame_ids(index_path: PathLike) -> dict[str, str]:
    """Return the frame ids by frame name from ``index_path``: a FrameNet release or its ``frameIndex.xml``."""
    source = Source(Path(index_path) / "frameIndex.xml" if Path(index_path).is_dir() else index_path)
    if ids := {frame.get("name"): frame.get("ID") for frame in iter_elements(source, "frame") if frame.get("ID")}:
        return ids
    raise source.build_error(None, "the file lists no frames", "Pass the frameIndex.xml of a FrameNet release.")


def assign_frame_ids(sentence: Sentence, id_by_frame: dict[str, str]) -> Sentence:
    """Return ``sentence`` with each proposition's ``frameID`` attribute set from ``id_by_frame``."""

    def assign_frame_id(proposition: Proposition) -> Proposition:
        frame_id = id_by_frame.get(proposition.sense or "")
        if frame_id in (None, proposition.attributes.get("frameID")):
            return proposition
        # A release with a different frame id also has a different lexical unit id.
        attributes = {name: value for name, value in proposition.attributes.items() if name != "luID"}
        return structs.replace(proposition, attributes=attributes | {"frameID": frame_id})

    return structs.replace(sentence, propositions=tuple(map(assign_frame_id, sentence.propositions)))


def _parse_sentence(source: Source, element: Element, sentence_id: str, **fields: Any) -> Sentence:
    root = element.getroottree().getroot()
    lexical_unit = root if get_local_name(root) == "lexUnit" else None
    frame_sets, layers = [], []
    for annotation_set in element.iterchildren("{*}annotationSet"):
        layer_names = {layer.get("name", "").lower() for layer in annotation_set}
        if "frameName" in annotation_set.attrib or ("target" in layer_names and "cxnName" not in annotation_set.attrib):
            frame_sets.append(annotation_set)
            continue
        # The first layer of a set stores the set's attributes, so that the writer can restore the grouping.
        set_attributes = {SET_PREFIX + "ID": ""} | {SET_PREFIX + name: value for name, value in annotation_set.items()}
        layers += [
            _parse_layer(source, layer, {} if index else set_attributes) for index, layer in enumerate(annotation_set)
        ]
    layer_by_name = {layer.name: layer for layer in layers}
    fields["layers"] = tuple(layer for layer in layers if layer.name not in _ROLECAST_LAYERS)
    text = element.findtext("{*}text") or ""
    label_spans = (_parse_label(source, label)[1] for label in element.iter("{*}label"))
    reject_shifted_offsets(source, element.sourceline, text, label_spans)
    if TOKEN_LAYER in layer_by_name:
        sentence = _apply_token_layer(source, element, sentence_id, text, layer_by_name[TOKEN_LAYER], fields)
    elif UNTOKENIZED_LAYER not in layer_by_name and (source.tokenized or layer_by_name.keys() & TAG_LAYERS):
        sentence = Sentence.from_line(sentence_id, text, **fields)
    else:
        sentence = build_raw_sentence(sentence_id, text, **fields)
    if len(sentence.words) > MAX_WORD_COUNT:
        raise source.build_size_error(element.sourceline, "Split it.")
    default_coverage = Coverage.NONE if not frame_sets else Coverage.FULL if lexical_unit is None else Coverage.PARTIAL
    coverage = next((value for name, value in COVERAGE_BY_LAYER.items() if name in layer_by_name), default_coverage)
    propositions = tuple(_parse_proposition(source, frame_set, sentence, lexical_unit) for frame_set in frame_sets)
    return structs.replace(sentence, propositions=propositions, coverage=coverage)


def _apply_token_layer(
    source: Source, element: Element, sentence_id: str, text: str, layer: Layer, fields: dict[str, Any]
) -> Sentence:
    spans = [label.characters for label in layer.labels if label.characters and label.characters.end <= len(text)]
    if len(spans) < len(layer.labels) or spans != sorted(spans):
        raise source.build_error(element.sourceline, f"the offsets of the {TOKEN_LAYER} layer do not match the text")
    words = tuple(text[start:end] for start, end in spans)
    starts, ends = tuple(span.start for span in spans), tuple(span.end for span in spans)
    tags = discard_if_blank(tuple(label.name.partition(DUPLICATE_TAG_SEPARATOR)[0] for label in layer.labels))
    return Sentence(sentence_id, text, words, starts, ends, tags=tags, **fields)


def _parse_label(source: Source, label: Element) -> tuple[str, Span | None, dict[str, str]]:
    """Return the name, the character span and the remaining attributes of ``label``."""
    attributes = dict(label.items())
    try:
        start, inclusive_end = int(attributes.pop("start", -1)), int(attributes.pop("end", -1))
    except ValueError:
        raise source.build_error(label.sourceline, "the label's start or end is not an integer") from None
    attributes.pop("ID", None)  # Not in FrameNet's schema.
    span = Span(start, inclusive_end + 1) if 0 <= start <= inclusive_end else None
    return attributes.pop("name", ""), span, attributes


def _parse_layer(source: Source, layer: Element, attributes: dict[str, str]) -> Layer:
    rank = layer.get("rank", "1")
    labels = tuple([LayerLabel(*_parse_label(source, label)) for label in layer])
    return Layer(layer.get("name", ""), labels, attributes if rank == "1" else attributes | {"rank": rank})


def _parse_proposition(
    source: Source, annotation_set: Element, sentence: Sentence, lexical_unit: Element | None
) -> Proposition:
    attributes = dict(annotation_set.attrib)
    if lexical_unit is not None:
        defaults = {name: value for name, key in _INHERITED_ATTRIBUTES.items() if (value := lexical_unit.get(key))}
        attributes = defaults | attributes
    target_segments, layers = [], []
    # Keyed by name, rank and null kind: a name that repeats within a rank is one discontinuous frame element.
    frame_elements: dict[tuple[str, str, str | None], tuple[list[Span], dict[str, str]]] = {}
    for layer in annotation_set:
        layer_name, rank = layer.get("name", "").lower(), layer.get("rank", "1")
        if layer_name not in ("target", "fe"):
            layers.append(_parse_layer(source, layer, {}))
            continue
        for label in layer:
            name, span, label_attributes = _parse_label(source, label)
            if span and span.start >= len(sentence.text):
                cause = f"{name} starts at character {span.start}, but the text has {len(sentence.text)} characters"
                raise source.build_error(label.sourceline, cause, "Check whether the text changed after annotation.")
            segments = [Span(span.start, min(span.end, len(sentence.text)))] if span else []
            if layer_name == "target":
                target_segments += segments
                attributes |= {TARGET_PREFIX + key: value for key, value in label_attributes.items()}
                continue
            element_key = name, rank, label_attributes.pop("itype", None)
            if rank != "1":
                label_attributes["rank"] = rank
            frame_elements.setdefault(element_key, ([], label_attributes))[0].extend(segments)
    arguments = tuple(
        Argument(name, None, *locate_label(sentence, segments), null_kind, attributes=label_attributes)
        for (name, _, null_kind), (segments, label_attributes) in frame_elements.items()
    )
    predicate, characters = locate_label(sentence, target_segments)
    sense = attributes.pop("frameName", NO_SENSE)
    return Proposition(
        predicate,
        None if sense == NO_SENSE else sense,
        arguments,
        characters=characters,
        lexical_unit=attributes.pop("luName", None),
        arguments_annotated=attributes.get("status") not in ("UNANN", "PARTIAL"),
        layers=tuple(layers),
        attributes=attributes,
    )
