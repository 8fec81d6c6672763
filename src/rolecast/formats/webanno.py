"""Reader for WebAnno TSV 3, as exported by WebAnno and INCEpTION. The header declares the columns of each layer.

1-1  0-3   The   *[1]  _          _              _           [1] joins the rows of one annotation
1-3  11-15 sold  _     ARG0;ARG1  1-1[1];1-4[2]  sell.01     a slot has a column of roles and one of targets
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

from msgspec import structs

from rolecast.formats.offsets import build_proposition, find_token_offsets
from rolecast.formats.streams import NO_ROLE, Source
from rolecast.formats.tables import Block, Column, Table, discard_if_blank, read_commented_blocks
from rolecast.formats.trees import add_tree
from rolecast.model import CorpusInfo, Coverage, Proposition, Sentence, Span

_LAYER_DECLARATION = re.compile(r"#T_(SP|CH|RL)=(.*)")
_UNIT_ID = re.compile(r"[0-9]+-[0-9]+(\.[0-9]+)?")
_TARGET = re.compile(rf"({_UNIT_ID.pattern})(?:-([0-9]{{1,9}}))?(?:\[([0-9]+)\])?")
_VALUE = re.compile(r"(.*?)(?:(?<!\\)\[([0-9_]+)\])?", re.DOTALL)
_ITEM_PATTERNS = {separator: re.compile(rf"(?:\\.|[^\\{separator}])+") for separator in "|;"}
_ESCAPE = re.compile(r"\\([\\\[\]|_;*tnrbf]|->)")
_ESCAPED_CHARACTERS = {"t": "\t", "n": "\n", "r": "\r", "b": "\b", "f": "\f"}
_TOKEN_FEATURES = {
    "lemmas": ("Lemma", "value"),
    "tags": ("POS", "coarseValue"),
    "fine_tags": ("POS", "PosValue"),
    "features": ("MorphologicalFeatures", "value"),
}
_KNOWN_LAYERS = ("Lemma", "POS", "MorphologicalFeatures", "Dependency", "SemPred", "SemArg")
_LEADING_COLUMN_COUNT = 3
_NO_SPAN = Span(-2, -1)
"""The position of an annotation in another sentence."""


@dataclass(frozen=True)
class _Layer:
    name: str
    """The short name of its type."""
    features: list[str]
    """A name per column. A slot's roles are ``ROLE_…``, followed by the type of its targets."""
    first_column: int

    @property
    def id_column(self) -> int:
        """The index of a column that has an item for every annotation. A slot's columns may not."""
        has_plain_feature_after_slot = self.features[0].startswith("ROLE_") and len(self.features) > 2
        return self.first_column + (len(self.features) - 1 if has_plain_feature_after_slot else 0)

    def find_column(self, prefix: str) -> int | None:
        """Return the index of the first column whose feature starts with ``prefix``, or None."""
        indices = (index for index, name in enumerate(self.features, self.first_column) if name.startswith(prefix))
        return next(indices, None)


def _read_layers(source: Source) -> list[_Layer]:
    header = list(takewhile(lambda line: line.startswith("#") or not line.strip(), source.read_lines()))
    if not next(filter(str.strip, header), "").startswith("#FORMAT=WebAnno TSV 3"):
        cause = "the first line is not '#FORMAT=WebAnno TSV 3'"
        raise source.build_error(1, cause, "Export the document as WebAnno TSV 3, or as UIMA CAS XMI.")
    layers, column_index = [], _LEADING_COLUMN_COUNT
    for match in filter(None, map(_LAYER_DECLARATION.fullmatch, map(str.rstrip, header))):
        type_name, *features = match[2].rstrip("|").split("|")
        layers.append(_Layer(type_name.rpartition(".")[2], features or [""], column_index))
        column_index += len(layers[-1].features)
    return layers


def read_header(source: Source) -> CorpusInfo:
    """Return metadata that names XMI, which the same tools import, as the format to write ``source`` back in."""
    _read_layers(source)
    return CorpusInfo(format="xmi")


def read_sentences(source: Source) -> Iterator[Sentence]:
    """Return an iterator over the sentences of ``source``."""
    layers = _read_layers(source)
    return source.parse_records(read_commented_blocks(source), partial(_parse_sentence, source, layers))


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: _ESCAPED_CHARACTERS.get(match[1], match[1]), text) if "\\" in text else text


def _split_items(cell: str, separator: str) -> list[str]:
    return [] if cell == "_" else _ITEM_PATTERNS[separator].findall(cell)


def _parse_value(item: str) -> tuple[str | None, str | None]:
    """Return the value of ``item``, or None if it is not set, and the id that joins it to other rows."""
    match = _VALUE.fullmatch(item)
    value, annotation_id = match.groups() if match else (item, None)
    return None if value in ("*", "_", "") else _unescape(value), annotation_id


def _get_item(table: Table, column_index: int | None, row_index: int, stack_index: int = 0) -> str:
    """Return one of the stacked items in a cell, or ``_`` if it or its column is absent."""
    items = [] if column_index is None else _split_items(table.columns[column_index][row_index], "|")
    return items[stack_index] if stack_index < len(items) else "_"


def _parse_sentence(source: Source, layers: list[_Layer], record: tuple[list[str], Block], default_id: str) -> Sentence:
    comments, block = record
    table = Table.from_block(source, block, _LEADING_COLUMN_COUNT + sum(len(layer.features) for layer in layers))
    unit_ids, _, forms = table.columns[:_LEADING_COLUMN_COUNT]
    for row_index, unit_id in enumerate(unit_ids):
        if not _UNIT_ID.fullmatch(unit_id) or ("." in unit_id and not row_index):
            raise table.build_error(row_index, f"{unit_id!r} is not a token's id, such as 1-2")
    layer_by_name = {layer.name: layer for layer in layers}
    for layer in layers:
        if layer.name not in _KNOWN_LAYERS and discard_if_blank(table.columns[layer.id_column]):
            source.report_unread(f"layer {layer.name}")
    token_rows = [row_index for row_index, unit_id in enumerate(unit_ids) if "." not in unit_id]

    token_table = Table(source, [table.line_numbers[row_index] for row_index in token_rows], [])
    token_table.check_ids(tuple(unit_ids[row_index].partition("-")[2] for row_index in token_rows))

    def build_column(layer_name: str, feature: str) -> Column:
        column_index = layer_by_name[layer_name].find_column(feature) if layer_name in layer_by_name else None
        return discard_if_blank(
            tuple(_parse_value(_get_item(table, column_index, row))[0] or "_" for row in token_rows)
        )

    ids = [comment.partition("=")[2] for comment in comments if comment.startswith("#Sentence.id=")]
    sentence = Sentence.from_words(
        ids[-1] if ids and ids[-1] else default_id,
        [_unescape(forms[row_index]) for row_index in token_rows],
        **{field: build_column(*location) for field, location in _TOKEN_FEATURES.items()},
    )
    # The words are searched for, because the offset column counts UTF-16 units and other tools often miscount them.
    text = "\n".join(_unescape(comment[len("#Text=") :]) for comment in comments if comment.startswith("#Text="))
    if offsets := find_token_offsets(text, sentence.words):
        sentence = structs.replace(sentence, text=text, starts=tuple(offsets[0]), ends=tuple(offsets[1]))
    if "Dependency" in layer_by_name:
        sentence = _add_dependencies(sentence, table, layer_by_name["Dependency"], token_rows)
    if "SemPred" not in layer_by_name:
        return sentence
    propositions = _parse_propositions(sentence, table, layers, layer_by_name["SemPred"])
    return structs.replace(sentence, propositions=tuple(propositions), coverage=Coverage.FULL)


def _add_dependencies(sentence: Sentence, table: Table, layer: _Layer, token_rows: list[int]) -> Sentence:
    index_by_id = {table.columns[0][row_index]: index for index, row_index in enumerate(token_rows)}
    relation_column, flavor_column, governor_column = map(layer.find_column, ("DependencyType", "flavor", "BT_"))
    governors, relations = [], []
    for row_index in token_rows:
        stack_index = 0
        while _parse_value(_get_item(table, flavor_column, row_index, stack_index))[0] == "enhanced":
            stack_index += 1
        governor_id = _parse_value(_get_item(table, governor_column, row_index, stack_index))[0]
        governors.append(index_by_id.get(governor_id or "", -1))
        relations.append(_parse_value(_get_item(table, relation_column, row_index, stack_index))[0] or "_")
    return add_tree(sentence, governors, discard_if_blank(tuple(relations)))


def _get_unit_spans(sentence: Sentence, table: Table) -> list[Span]:
    """Return the character span of each row, which is a token or, after it, a part of it."""
    spans, token_spans, token_span, token_offset = [], map(Span, sentence.starts, sentence.ends), Span(0, 0), ""
    for unit_id, offsets, form in zip(*table.columns[:_LEADING_COLUMN_COUNT], strict=True):
        offset = offsets.partition("-")[0]
        if "." not in unit_id:
            token_span, token_offset = next(token_spans), offset
            spans.append(token_span)
            continue
        distance = int(offset) - int(token_offset) if offset.isdecimal() and token_offset.isdecimal() else 0
        part = _unescape(form)
        start = sentence.text.rfind(
            part, token_span.start, min(token_span.start + distance + len(part), token_span.end)
        )
        spans.append(Span(start, start + len(part)) if start >= 0 else token_span)
    return spans


def _parse_propositions(sentence: Sentence, table: Table, layers: list[_Layer], layer: _Layer) -> Iterator[Proposition]:
    unit_spans = _get_unit_spans(sentence, table)
    span_by_unit_id = dict(zip(table.columns[0], unit_spans, strict=True))
    span_by_annotation: dict[tuple[str, str], Span] = {}
    for span_layer in layers:
        for (start, end), cell in zip(unit_spans, table.columns[span_layer.id_column], strict=True):
            for _, annotation_id in map(_parse_value, _split_items(cell, "|")):
                if annotation_id:
                    known_span = span_by_annotation.get((span_layer.name, annotation_id), Span(start, end))
                    span_by_annotation[span_layer.name, annotation_id] = Span(known_span.start, end)
    role_column, sense_column = layer.find_column("ROLE_"), layer.find_column("category")

    def parse_links(row_index: int, stack_index: int) -> Iterator[tuple[str, list[Span]]]:
        if role_column is None or role_column + 1 == layer.first_column + len(layer.features):
            return
        roles, targets = (_get_item(table, column, row_index, stack_index) for column in (role_column, role_column + 1))
        if _parse_value(targets)[0] is None:
            return
        target_type = layer.features[role_column + 1 - layer.first_column]
        role_items, target_items = _split_items(roles, ";"), _split_items(targets, ";")
        if len(role_items) != len(target_items):
            raise table.build_error(row_index, f"there are {len(role_items)} roles, but {len(target_items)} targets")
        for role, target in zip(role_items, target_items, strict=True):
            if not (match := _TARGET.fullmatch(target)) or int(match[3] or 0) > len(layers):
                raise table.build_error(row_index, f"{target!r} is not a target such as 1-2 or 1-2[3]")
            # A slot that accepts any type names its target's layer by number.
            layer_name = layers[int(match[3]) - 1].name if match[3] else target_type.rpartition(".")[2]
            span = span_by_annotation.get((layer_name, match[4]))
            yield _parse_value(role)[0] or NO_ROLE, [span or span_by_unit_id.get(match[1], _NO_SPAN)]

    parsed_ids = set()
    for row_index, cell in enumerate(table.columns[layer.id_column if sense_column is None else sense_column]):
        for stack_index, (value, annotation_id) in enumerate(map(_parse_value, _split_items(cell, "|"))):
            if annotation_id is None or annotation_id not in parsed_ids:
                parsed_ids.add(annotation_id)
                span = span_by_annotation.get((layer.name, annotation_id or ""), unit_spans[row_index])
                sense = None if sense_column is None else value
                yield build_proposition(table.source, sentence, [span], sense, parse_links(row_index, stack_index))
