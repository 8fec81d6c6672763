"""CoNLL-U Plus as used by Universal Propositions 2.0, which lists the arguments on their predicate's row.

4   change.01   A0:2|A1:6   A0:1-2|A1:5-6        indices are 1-based, and ranges are inclusive
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from rolecast.formats import ud
from rolecast.formats.brackets import RoleSpans, join_segments, split_into_segments
from rolecast.formats.head_columns import format_sense, index_by_anchor, sanitize_role
from rolecast.formats.losses import LABEL_CAPABILITIES, Capability
from rolecast.formats.streams import NO_SENSE, Sink, Source
from rolecast.formats.tables import Column, Table, get_word_column
from rolecast.formats.ud_columns import build_standard_columns
from rolecast.model import Argument, CorpusInfo, Proposition, Sentence, Span, build_spans, get_token_indices

CAPABILITIES = (
    ud.CAPABILITIES
    | LABEL_CAPABILITIES
    | {Capability.HEADS, Capability.SPANS, Capability.MULTIWORD_PREDICATES, Capability.PREDICATE_HEADS}
)
_LABEL_COLUMN_SUFFIXES = ("PRED", "ARGHEADS", "ARGSPANS")
_ROLE_RANGE = re.compile(r"(.+):([0-9]{1,9})(?:-([0-9]{1,9}))?")
_SECOND_SENSE = re.compile(r"([^:|]+\.[0-9]+)(?:\||$)")  # Gold files can list a second roleset before the arguments.


def _read_column_names(source: Source) -> list[str]:
    first_line = next((line for line in source.read_lines() if line.strip()), "")
    declaration = re.match(r"#\s*global\.columns\s*=(.*)", first_line)
    names = _remove_parser_namespace(declaration[1].split() if declaration else [])
    if names[:1] != ["ID"] or len(set(names)) < len(names):
        cause = "the first line does not declare distinct column names that start with ID"
        raise source.build_error(1, cause, "Start the file with a line such as '# global.columns = ID FORM UP:PRED'.")
    return names


def _remove_parser_namespace(names: list[str]) -> list[str]:
    """Return ``names`` with ``STANZA:HEAD`` as ``HEAD``. Of several columns for one UD name, the first is used."""
    names = list(names)
    for index, name in enumerate(names):
        if (suffix := name.rpartition(":")[2]) in ud.COLUMN_NAMES and suffix not in names:
            names[index] = suffix
    return names


def _find_label_column_names(names: list[str]) -> list[str | None]:
    """Return the names of the sense, head and span columns, whatever their namespace, with None for a missing one."""
    return [
        next((name for name in names if name.rpartition(":")[2] == suffix), None) for suffix in _LABEL_COLUMN_SUFFIXES
    ]


def read_header(source: Source) -> CorpusInfo:
    """Return metadata that records the column names of ``source``, and whether it is a stand-off file."""
    names = _read_column_names(source)
    return CorpusInfo(attributes={"columns": " ".join(names)} | ({} if "FORM" in names else {"words": "missing"}))


def read_sentences(source: Source) -> Iterator[Sentence]:
    """Return an iterator over the sentences of ``source``."""
    names = _read_column_names(source)
    label_names = _find_label_column_names(names)
    for name in names:
        is_second_label_column = name.rpartition(":")[2] in _LABEL_COLUMN_SUFFIXES and name not in label_names
        if is_second_label_column or (not any(label_names) and name not in ud.COLUMN_NAMES):
            source.report_unread(f"column {name}")

    def parse_labels(table: Table, columns: dict[str, Column]) -> tuple[Proposition, ...] | None:
        for row_index, extra_cells in enumerate(zip(*table.columns[len(names) :], strict=True)):
            if set(extra_cells) - {"_", ""}:
                cause = f"the line has more than the {len(names)} columns that the file declares"
                raise table.build_error(row_index, cause)
        blank_column = ("_",) * len(table.line_numbers)
        senses, heads, spans = (columns.pop(name) if name else blank_column for name in label_names)
        propositions = tuple(
            _parse_proposition(table, row_index, *row)
            for row_index, row in enumerate(zip(senses, heads, spans, strict=True))
            if row != ("_", "_", "_")
        )
        return propositions if any(label_names) else None

    return ud.read_sentences(source, names, parse_labels, columns_declared=True)


def _parse_role_ranges(table: Table, row_index: int, cell: str) -> list[tuple[str, Span]]:
    role_ranges, word_count = [], len(table.line_numbers)
    for entry in cell.split("|") if cell not in ("_", "") else ():
        if not (match := _ROLE_RANGE.fullmatch(entry)):
            cause = f"{entry!r} is not a role with an index or a range, such as A0:2 or A0:1-2"
            raise table.build_error(row_index, cause)
        span = Span(int(match[2]) - 1, int(match[3] or match[2]))
        if not 0 <= span.start < span.end <= word_count:
            raise table.build_error(row_index, f"{entry} does not lie within the sentence's {word_count} words")
        role_ranges.append((match[1], span))
    return role_ranges


def _parse_proposition(table: Table, anchor: int, sense_cell: str, head_cell: str, span_cell: str) -> Proposition:
    attributes = {}
    if second_sense := _SECOND_SENSE.match(head_cell):
        attributes, head_cell = {"second_sense": second_sense[1]}, head_cell[second_sense.end() :]
    heads = [(role, span.start) for role, span in _parse_role_ranges(table, anchor, head_cell)]
    labels = join_segments(_parse_role_ranges(table, anchor, span_cell), separate_roles={role for role, _ in heads})
    predicate_tokens, arguments = [anchor], []
    for argument in _match_heads_to_spans(heads, [(role, tuple(sorted(spans))) for role, spans in labels]):
        if argument.role in ("V", "C-V"):
            predicate_tokens += argument.tokens
        else:
            arguments.append(argument)
    head = None if anchor == min(predicate_tokens) else anchor
    sense = None if sense_cell in ("_", "", NO_SENSE) else sense_cell
    return Proposition(build_spans(predicate_tokens), sense, tuple(arguments), head, attributes=attributes)


def _match_heads_to_spans(heads: list[tuple[str, int]], labels: list[RoleSpans]) -> list[Argument]:
    """The two columns list the same arguments in the same order, unless some lack a head or a span."""
    if [role for role, _ in heads] == [role for role, _ in labels]:
        return [Argument(role, head, spans) for (role, head), (_, spans) in zip(heads, labels, strict=True)]
    arguments = []
    for role, head in heads:
        matching_indices = (
            index
            for index, (span_role, spans) in enumerate(labels)
            if span_role == role and head in get_token_indices(spans)
        )
        label_index = next(matching_indices, None)
        arguments.append(Argument(role, head, () if label_index is None else labels.pop(label_index)[1]))
    return arguments + [Argument(role, spans=spans) for role, spans in labels]


def write_sentences(sentences: Iterable[Sentence], sink: Sink) -> None:
    """Write ``sentences`` to ``sink``, with the UD columns, the label columns and any other columns of the input."""
    input_names = sink.info.attributes.get("columns", "").split()
    standard_names = (*ud.COLUMN_NAMES, *_find_label_column_names(input_names))
    extra_names = [name for name in input_names if name not in standard_names]

    def build_columns(sentence: Sentence) -> list[Sequence[str]]:
        extra_columns = (sentence.columns.get(name, ()) for name in extra_names)
        return [*build_standard_columns(sentence), *_build_label_columns(sentence, sink), *extra_columns]

    # The namespace is always UP. GOLD would be false for a corpus that was projected from a gold corpus.
    names = [*ud.COLUMN_NAMES, *(f"UP:{suffix}" for suffix in _LABEL_COLUMN_SUFFIXES), *extra_names]
    sink.stream.write(f"# global.columns = {' '.join(names)}\n")
    ud.write_sentences(sentences, sink, build_columns, has_label_columns=True)


def _build_label_columns(sentence: Sentence, sink: Sink) -> list[list[str]]:
    senses, heads, spans = ([""] * len(get_word_column(sentence)) for _ in _LABEL_COLUMN_SUFFIXES)
    for anchor, proposition in index_by_anchor(sentence, sink).items():
        arguments = [(sanitize_role(argument.role, "|", sink), argument) for argument in proposition.arguments]
        segments = [segment for role, argument in arguments for segment in split_into_segments(role, argument.spans)]
        if len(proposition.tokens) > 1:
            segments += split_into_segments("V", proposition.predicate)
        senses[anchor] = format_sense(proposition, sink)
        head_entries = [f"{role}:{argument.head + 1}" for role, argument in arguments if argument.head is not None]
        heads[anchor] = "|".join(filter(None, [proposition.attributes.get("second_sense"), *head_entries]))
        spans[anchor] = "|".join(f"{role}:{start + 1}-{end}" for role, (start, end) in segments)
    return [[cell or "_" for cell in cells] for cells in (senses, heads, spans)]
