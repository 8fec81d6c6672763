"""The reader of every layout in ``layouts``: CoNLL-2005, 2008, 2009 and 2012, and their relatives."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from msgspec import structs

from rolecast.formats.bio import parse_tag_column
from rolecast.formats.brackets import RoleSpans, join_segments, parse_bracket_column
from rolecast.formats.head_columns import parse_propositions
from rolecast.formats.layout_detection import detect_layout, read_sample, read_word_blocks
from rolecast.formats.layouts import LAYOUTS, OPEN_SESAME, SOURCE_COLUMNS, WILDCARD, Layout
from rolecast.formats.streams import NO_ROLE, NO_SENSE, Source
from rolecast.formats.tables import EMPTY_SENTENCE, Block, Column, Table, discard_if_blank, split_rows
from rolecast.model import (
    UNIVERSAL_TAGS,
    Argument,
    CorpusInfo,
    Coverage,
    Proposition,
    Sentence,
    Span,
    build_spans,
    get_token_indices,
)

_JAVA_NULL = "null"
"""What DKPro Core, and so WebAnno and INCEpTION, write for a value that is not set."""
_WHOLE_SENSE = re.compile(r".*\..*|[A-Z].*[a-z].*")
_WORD_PLACEHOLDER = "[WORD]"
"""Every word of an OntoNotes skeleton file."""
_CONSUMED_NAMES = ("ID", "WORD_ID", "DOCUMENT", "PART", "FILLPRED", "PRED", "TARGET", "FRAMESET", "LU", WILDCARD)


def is_whole_sense(frameset: str) -> bool:
    """Return whether the cell ``frameset`` holds a roleset or a frame, as DKPro Core writes it, and not a number."""
    return bool(_WHOLE_SENSE.fullmatch(frameset))


def _require_layout(source: Source, format: str) -> tuple[Layout, list[list[Column]]]:
    sample = read_sample(source)
    if not sample:
        return next(layout for layout in LAYOUTS if layout.format == format and layout.name != OPEN_SESAME), sample
    if (layout := detect_layout(sample, format)) is None:
        remedy = "Check the file, or pass its format with --from."
        raise source.build_error(None, f"the columns match no layout of {format}", remedy)
    return layout, sample


def _get_sample_cells(layout: Layout, sample: list[list[Column]], names: Iterable[str]) -> set[str]:
    indices = [layout.leading_names.index(name) for name in names if name in layout.leading_names]
    return {cell for columns in sample for index in indices if index < len(columns) for cell in columns[index]}


def read_header(source: Source, format: str) -> CorpusInfo:
    """Return metadata with the layout of ``source``, which is in ``format``, and whether it is a stand-off file."""
    layout, sample = _require_layout(source, format)
    attributes = {"layout": layout.name} if layout.format == "conll12" else {}
    if sample and _get_sample_cells(layout, sample, ["FORM"]) <= {_WORD_PLACEHOLDER}:
        attributes["words"] = "missing"
    export_format = layout.export_format or layout.format
    return CorpusInfo(None, layout.inventory, None, None if export_format == format else export_format, attributes)


def read_sentences(source: Source, format: str) -> Iterator[Sentence]:
    """Return an iterator over the sentences of ``source``, which is in a layout of ``format``."""
    layout, sample = _require_layout(source, format)
    has_ids = layout.leading_names[0] == "ID"
    sample_tags = _get_sample_cells(layout, sample, SOURCE_COLUMNS["tags"])
    has_universal_tags = layout.format == "conll09" and sample_tags <= {*UNIVERSAL_TAGS, "_", "SPACE"}
    coverage = Coverage.FULL if _is_annotated(source, layout) else Coverage.NONE

    def parse_blocks(blocks: list[Block], default_id: str) -> Sentence:
        tables = [Table.from_block(source, block, layout.min_width) for block in blocks]
        sentence, *repetitions = (_parse_table(table, layout, default_id, has_universal_tags) for table in tables)
        if sentence.words == EMPTY_SENTENCE:
            return Sentence(default_id, "", document=sentence.document)
        propositions = [proposition for part in (sentence, *repetitions) for proposition in part.propositions]
        return structs.replace(sentence, propositions=tuple(propositions), coverage=coverage)

    return source.parse_records(_group_blocks(read_word_blocks(source, has_ids), layout), parse_blocks)


def _is_annotated(source: Source, layout: Layout) -> bool:
    """Return False for a head-based file with no predicate at all, as shared tasks distribute for blind testing."""
    if layout.notation != "heads":
        return True
    end = len(layout.leading_names)
    start = end - max(layout.optional_column_count, 1)
    rows = (row for block in read_word_blocks(source, True) for row in split_rows(block.lines))
    return any(set(row[start:end]) - {layout.blank} for row in rows)


def _group_blocks(blocks: Iterator[Block], layout: Layout) -> Iterator[list[Block]]:
    """Yield the blocks of each sentence. open-sesame repeats a sentence, with its number, for each of its frames."""
    if "SENTENCE_NUMBER" not in layout.leading_names:
        return ([block] for block in blocks)
    word_index, number_index = map(layout.leading_names.index, ("FORM", "SENTENCE_NUMBER"))

    def get_sentence_key(block: Block) -> list[list[str]]:
        return [row[word_index : number_index + 1 : number_index - word_index] for row in split_rows(block.lines)]

    return (list(group) for _, group in groupby(blocks, get_sentence_key))


def _parse_table(table: Table, layout: Layout, sentence_id: str, has_universal_tags: bool) -> Sentence:
    role_start, role_end = len(layout.leading_names), len(table.columns) - len(layout.trailing_names)
    columns = dict(zip(layout.leading_names, table.columns, strict=False))
    columns |= zip(layout.trailing_names, table.columns[role_end:], strict=True)
    for name, first_id in (("ID", 1), ("WORD_ID", 0)):
        if name in columns:
            table.check_ids(columns[name], first_id)
    if WILDCARD in columns:
        for column_index, name in enumerate(layout.leading_names):
            if name == WILDCARD and set(table.columns[column_index]) - {"-", "_", "*", "O"}:
                table.source.report_unread(f"column {column_index + 1}")
    propositions = _parse_labels(table, layout, columns, table.columns[role_start:role_end])
    document = columns.get("DOCUMENT", "-")[0]
    attributes = {layout.name: columns["PART"][0]} if "PART" in columns else {}
    for name in (*_CONSUMED_NAMES, "SENTENCE_NUMBER"):
        columns.pop(name, None)
    fields = {field: _pop_field(columns, field, layout.blank) for field in SOURCE_COLUMNS}
    heads, invalid_columns = table.parse_heads(fields["heads"], fields["relations"])
    return Sentence.from_words(
        sentence_id,
        fields["words"] or ("_",) * len(table.line_numbers),
        lemmas=fields["lemmas"],
        tags=fields["tags"] if has_universal_tags else (),
        fine_tags=() if has_universal_tags else fields["tags"],
        features=fields["features"],
        heads=heads,
        relations=fields["relations"],
        propositions=propositions,
        document=None if document == "-" else document,
        columns=columns | invalid_columns,
        attributes=attributes,
    )


def _pop_field(columns: dict[str, Column], field: str, blank: str) -> Column:
    """Return the first non-blank source of ``field``. Later sources stay in ``columns`` only if they differ from it."""
    selected: Column = ()
    for name in SOURCE_COLUMNS[field]:
        if name in columns and (not selected or columns[name] == selected):
            cells = columns.pop(name)
            is_blank = field != "words" and cells[0] == blank and cells.count(blank) == len(cells)
            selected = selected or (() if is_blank else discard_if_blank(cells))
    if field == "lemmas" and blank != "_":
        return tuple("_" if cell == blank else cell for cell in selected)
    return selected


def _build_senses(columns: dict[str, Column], row_count: int) -> Column:
    """Return each word's sense, with the layout's blank for a word that is not a predicate."""
    if "FRAMESET" not in columns:
        return columns.get("PRED") or columns.get("TARGET") or ("_",) * row_count
    if "TARGET" in columns:
        return tuple(
            f"{lemma}.{frameset}" if frameset.isdigit() and lemma != "-" else lemma
            for lemma, frameset in zip(columns["TARGET"], columns["FRAMESET"], strict=True)
        )
    return tuple(map(_join_roleset, columns["PREDICATE_LEMMA"], columns["FRAMESET"]))


def _join_roleset(lemma: str, frameset: str) -> str:
    if frameset in ("-", _JAVA_NULL):
        return "-" if frameset == "-" else NO_SENSE
    if lemma in ("-", _JAVA_NULL) or is_whole_sense(frameset):
        return frameset
    return lemma if frameset in (NO_SENSE, lemma) else f"{lemma}.{frameset}"


def _parse_labels(
    table: Table, layout: Layout, columns: dict[str, Column], role_columns: list[Column]
) -> tuple[Proposition, ...]:
    senses = _build_senses(columns, len(table.line_numbers))
    if "LU" in columns:
        return _parse_frame(table, columns["LU"], senses, role_columns)
    if layout.notation == "heads":
        if layout.blank != "_":  # PropBank.Br also writes a head as a one-word bracket.
            senses, *role_columns = (
                tuple("_" if cell in ("-", "*") else cell.strip("(*)") for cell in cells)
                for cells in (senses, *role_columns)
            )
        return parse_propositions(table, senses, role_columns, columns.get("FILLPRED", ()))
    anchors = [word_index for word_index, sense in enumerate(senses) if sense != "-"]
    spare_columns = role_columns[len(anchors) :]
    if len(anchors) > len(role_columns) or any(set(cells) - {"*", "-", "O"} for cells in spare_columns):
        cause = f"the sentence has {len(anchors)} predicates, but {len(role_columns)} columns of roles"
        raise table.build_error(anchors[0] if anchors else 0, cause)
    propositions = []
    for anchor, cells in zip(anchors, role_columns, strict=False):
        if layout.notation == "brackets":
            labels = parse_bracket_column(table, cells)
        else:
            labels = join_segments(parse_tag_column(table.source, table.line_numbers, cells))
        propositions.append(_build_span_proposition(anchor, senses, labels))
    return tuple(propositions)


def _build_span_proposition(anchor: int, senses: Column, labels: list[RoleSpans]) -> Proposition:
    verbs = [get_token_indices(spans) for role, spans in labels if role in ("V", "C-V")]
    if len(verbs) > 1 or (verbs and len(verbs[0]) == 1):  # Old WebAnno marks every predicate in every column.
        verbs = [tokens for tokens in verbs if len(tokens) > 1 or senses[tokens[0]] == "-"]
    predicate = build_spans([anchor, *(token for tokens in verbs for token in tokens)])
    arguments = tuple(
        Argument(NO_ROLE if role == _JAVA_NULL else role, spans=spans)
        for role, spans in labels
        if role not in ("V", "C-V")
    )
    sense = None if senses[anchor] == NO_SENSE else senses[anchor]
    return Proposition(predicate, sense, arguments, None if anchor == predicate[0].start else anchor)


def _parse_frame(table: Table, units: Column, frames: Column, role_columns: list[Column]) -> tuple[Proposition, ...]:
    """Parse a block with one frame, whose lexical unit is on each word of its target."""
    if len(role_columns) != 1:
        raise table.build_error(0, f"the sentence has {len(role_columns)} columns of frame elements, and not one")
    spans_by_role: dict[str, list[Span]] = {}  # A repeated frame element is a discontinuous one.
    for role, span in parse_tag_column(table.source, table.line_numbers, role_columns[0]):
        spans_by_role.setdefault(role, []).append(span)
    target = [word_index for word_index, cells in enumerate(zip(units, frames, strict=True)) if cells != ("_", "_")]
    if len({(units[token], frames[token]) for token in target}) > 1 or (spans_by_role and not target):
        raise table.build_error(target[-1] if target else 0, "the block does not have exactly one frame")
    if not target:
        return ()
    unit, frame = (None if cells[target[0]] == "_" else cells[target[0]] for cells in (units, frames))
    arguments = tuple(Argument(role, spans=tuple(spans)) for role, spans in spans_by_role.items())
    return (Proposition(build_spans(target), frame, arguments, lexical_unit=unit),)
