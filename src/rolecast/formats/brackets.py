"""Bracket columns, in which spans cannot overlap and a discontinuous label is written as several segments.

(ARG1*)  (ARG0*)  (V*)  (C-ARG1*  *)        Prices  , he  said ,  will  rise
"""

from collections.abc import Collection, Iterable

from rolecast.formats.head_columns import sanitize_role
from rolecast.formats.losses import DISCONTINUITY_LOSS, OVERLAP_LOSS
from rolecast.formats.streams import Sink
from rolecast.formats.tables import Column, Table
from rolecast.model import Argument, Proposition, Span, build_spans

RoleSpans = tuple[str, tuple[Span, ...]]


def join_segments(segments: Iterable[tuple[str, Span]], separate_roles: Collection[str] = ()) -> list[RoleSpans]:
    """Return ``segments`` as labels. A ``C-X`` segment continues the last ``X``, unless it is in ``separate_roles``."""
    labels: list[RoleSpans] = []
    last_index_by_role: dict[str, int] = {}
    for role, span in segments:
        if role.startswith("C-") and role[2:] in last_index_by_role and role not in separate_roles:
            label_index = last_index_by_role[role[2:]]
            labels[label_index] = role[2:], (*labels[label_index][1], span)
        else:
            last_index_by_role[role] = len(labels)
            labels.append((role, (span,)))
    return labels


def split_into_segments(role: str, spans: Iterable[Span]) -> list[tuple[str, Span]]:
    """Return a segment for each of ``spans``. The first has ``role``, and the others its ``C-`` form."""
    return [(f"C-{role}" if index else role, span) for index, span in enumerate(spans)]


def parse_bracket_column(table: Table, cells: Column) -> list[RoleSpans]:
    """Return the labels in ``cells``, a column of ``table``."""
    segments = []
    open_brackets: list[tuple[str, int]] = []
    for word_index, cell in enumerate(cells):
        if cell == "*":
            continue
        if "*" not in cell and cell.endswith(")"):  # DKPro Core writes a one-word label as (A0).
            cell = cell.replace(")", "*)", 1)
        prefix, asterisk, suffix = cell.partition("*")
        leading_text, *roles = prefix.split("(")
        if not asterisk or leading_text or not all(roles):
            raise table.build_error(word_index, f"{cells[word_index]!r} is not a bracket such as (ARG0*, * or *)")
        open_brackets += [(role, word_index) for role in roles]
        for _ in range(suffix.count(")")):
            if not open_brackets:
                raise table.build_error(word_index, "a closing bracket has no matching opening bracket")
            role, start = open_brackets.pop()
            segments.append((role, Span(start, word_index + 1)))
    if open_brackets:
        role, start = open_brackets[0]
        raise table.build_error(start, f"the bracket ({role} is never closed")
    return join_segments(sorted(segments, key=lambda segment: segment[1]))


def resolve_overlaps(arguments: Iterable[Argument], reserved_tokens: Iterable[int], sink: Sink) -> list[RoleSpans]:
    """Return ``arguments`` as labels that overlap neither each other nor ``reserved_tokens``.

    A shared token is assigned to the shortest argument. Truncated arguments are counted in ``sink``.
    """
    assigned_tokens, labels = set(reserved_tokens), []
    for argument in sorted(arguments, key=lambda argument: len(argument.tokens)):
        tokens = set(argument.tokens)
        unassigned_tokens = tokens - assigned_tokens
        sink.losses[OVERLAP_LOSS] += unassigned_tokens != tokens
        if unassigned_tokens:
            labels.append((argument.role, build_spans(unassigned_tokens)))
            assigned_tokens |= unassigned_tokens
    return labels


def build_bracket_column(proposition: Proposition, row_count: int, sink: Sink) -> list[str]:
    """Return the ``row_count`` cells that encode ``proposition``, counting losses in ``sink``."""
    labels = [("V", proposition.predicate), *resolve_overlaps(proposition.arguments, proposition.tokens, sink)]
    segments = [
        segment for role, spans in labels for segment in split_into_segments(sanitize_role(role, "()*", sink), spans)
    ]
    segments.sort(key=lambda segment: segment[1])
    if len(segments) > len(labels):
        # A reader attaches a segment to the wrong argument if another argument with its role intervenes.
        decoded_spans = {spans for _, spans in join_segments(segments)}
        sink.losses[DISCONTINUITY_LOSS] += len({spans for _, spans in labels} - decoded_spans)
    cells = ["*"] * row_count
    for role, (start, end) in segments:
        cells[start] = f"({role}*"
        cells[end - 1] += ")"
    return cells
