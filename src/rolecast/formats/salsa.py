"""Reader for SALSA/TIGER XML, in which frames and frame elements refer to the nodes of a constituency tree."""

import json
from collections.abc import Iterator
from functools import partial

from msgspec import structs

from rolecast.formats.offsets import LabelLocation, locate_label
from rolecast.formats.salsa_writer import (
    ATTRIBUTE_BY_COLUMN,
    FLAGS_KEY,
    NULL_KIND_BY_FLAG,
    PHRASES_KEY,
    SENSE_ONLY_FLAG,
    Phrases,
    collect_terminals,
)
from rolecast.formats.streams import MAX_ROW_COUNT, MAX_WORD_COUNT, NO_SENSE, Source
from rolecast.formats.tables import Column, discard_if_blank
from rolecast.formats.xml import Element, iter_elements
from rolecast.model import Argument, Coverage, Proposition, Sentence, Span, build_spans, get_token_indices


def read_sentences(source: Source) -> Iterator[Sentence]:
    """Return an iterator over the sentences of ``source``."""
    return source.parse_records(iter_elements(source, "s"), partial(_parse_sentence, source))


def _parse_sentence(source: Source, element: Element, default_id: str) -> Sentence:
    terminals, nonterminals = element.findall(".//{*}t"), element.findall(".//{*}nt")
    if len(terminals) > MAX_WORD_COUNT or len(nonterminals) > MAX_ROW_COUNT:
        raise source.build_size_error(element.sourceline, "Split it.")
    node_index_by_id = {node.get("id"): index for index, node in enumerate(terminals + nonterminals)}

    def resolve_node(reference: Element) -> int:
        if (node_id := reference.get("idref")) not in node_index_by_id:
            raise source.build_error(reference.sourceline, f"the sentence has no node {node_id!r}")
        return node_index_by_id[node_id]

    phrases: Phrases = [
        (phrase.get("cat", ""), [(edge.get("label", "--"), resolve_node(edge)) for edge in phrase.iterfind("{*}edge")])
        for phrase in nonterminals
    ]
    metadata = {entry.get("type"): entry.get("param") for entry in element.iterfind("{*}sem/{*}globals/{*}global")}
    sentence = Sentence.from_words(
        element.get("id") or default_id,
        [terminal.get("word") or "_" for terminal in terminals],
        document=metadata.get("DOCUMENT"),
        attributes={PHRASES_KEY: json.dumps(phrases, ensure_ascii=False)} if phrases else {},
        **{column: _parse_column(terminals, attribute) for column, attribute in ATTRIBUTE_BY_COLUMN.items()},
    )
    part_span_by_id = {}
    for compound in element.iterfind(".//{*}splitword"):  # The parts of a compound can be labelled separately.
        word_spans = sentence.get_character_spans(
            Span(token, token + 1) for token in collect_terminals([resolve_node(compound)], phrases, sentence)
        )
        for part in compound if word_spans else ():
            form = part.get("word", "").lower()
            start = sentence.text.lower().find(form, *word_spans[0])
            part_span_by_id[part.get("id")] = Span(start, start + len(form)) if start >= 0 and form else word_spans[0]

    def locate_element(label: Element | None) -> LabelLocation:
        nodes, part_spans = [], []
        for reference in () if label is None else label.iterfind("{*}fenode"):
            node_id = reference.get("idref")
            if node_id in part_span_by_id:
                part_spans.append(part_span_by_id[node_id])
            # SemEval-2010 links a null instantiation to its antecedent, which may be in another sentence.
            elif node_id in node_index_by_id or (node_id or "").startswith(f"{sentence.id}_"):
                nodes.append(resolve_node(reference))
        token_spans = build_spans(collect_terminals(nodes, phrases, sentence))
        return locate_label(sentence, [*sentence.get_character_spans(token_spans), *part_spans])

    propositions = []
    for frame in element.iterfind("{*}sem/{*}frames/{*}frame"):
        target = frame.find("{*}target")
        predicate, characters = locate_element(target)
        head = None if target is None else node_index_by_id.get(target.get("head"))
        flags = _parse_flags(frame)
        propositions.append(
            Proposition(
                predicate,
                None if frame.get("name", NO_SENSE) == NO_SENSE else frame.get("name"),
                tuple(_parse_argument(role, *locate_element(role)) for role in frame.iterfind("{*}fe")),
                head if head in get_token_indices(predicate)[1:] else None,
                characters,
                None if target is None else target.get("lemma") or None,
                arguments_annotated=SENSE_ONLY_FLAG not in flags,
                attributes=_encode_flags([flag for flag in flags if flag != SENSE_ONLY_FLAG]),
            )
        )
    is_single_lemma = bool(element.getroottree().getroot().get("target"))  # Each SALSA file annotates one lemma.
    default_coverage = Coverage.NONE if not propositions else Coverage.PARTIAL if is_single_lemma else Coverage.FULL
    coverage = next((value for value in Coverage if value == metadata.get("COVERAGE")), default_coverage)
    return structs.replace(sentence, propositions=tuple(propositions), coverage=coverage)


def _parse_column(terminals: list[Element], attribute: str) -> Column:
    values = (terminal.get(attribute, "") for terminal in terminals)
    return discard_if_blank(tuple("_" if value in ("", "--") else value for value in values))


def _parse_flags(element: Element) -> list[str]:
    return [flag.get("name", "") for flag in element.iterfind("{*}flag")]


def _encode_flags(flags: list[str]) -> dict[str, str]:
    return {FLAGS_KEY: "|".join(flags)} if flags else {}


def _parse_argument(element: Element, spans: tuple[Span, ...], characters: tuple[Span, ...]) -> Argument:
    flags = _parse_flags(element)
    null_kind = None if spans else next((kind for flag, kind in NULL_KIND_BY_FLAG.items() if flag in flags), None)
    extra_flags = [flag for flag in flags if null_kind is None or NULL_KIND_BY_FLAG.get(flag) != null_kind]
    return Argument(element.get("name", ""), None, spans, characters, null_kind, attributes=_encode_flags(extra_flags))
