"""Head-based propositions in CoNLL-2009 and UP 1.0: a sense column, then a role column per predicate.

Mary   _            ARG0
gave   give_up.01   V
up     _            C-V
"""

from collections.abc import Sequence

from rolecast.formats.losses import DUPLICATE_ANCHOR_LOSS, NO_PREDICATE_LOSS, REPLACED_CHARACTER_LOSS
from rolecast.formats.streams import NO_ROLE, NO_SENSE, Sink
from rolecast.formats.tables import Column, Table, get_word_column
from rolecast.model import Argument, Proposition, Sentence, Span, build_spans

_BLANK_CELLS = frozenset({"_", ""})


def parse_propositions(
    table: Table, senses: Column, role_columns: list[Column], flags: Column = ()
) -> tuple[Proposition, ...]:
    """Parse a sentence's label columns.

    Args:
        table: The sentence's table, for error messages.
        senses: The sense column.
        role_columns: A column per predicate, or none if only the senses are annotated.
        flags: A column with Y for each predicate. A flagged predicate may lack a sense.

    Returns:
        The propositions, in word order.
    """
    anchors = [word_index for word_index, sense in enumerate(senses) if sense not in _BLANK_CELLS]
    if flags.count("Y") > len(anchors):
        anchors = sorted({*anchors, *(word_index for word_index, flag in enumerate(flags) if flag == "Y")})
    has_roles = bool(role_columns)
    if has_roles and len(role_columns) != len(anchors):
        extra_columns = role_columns[len(anchors) :]
        if not extra_columns or not all(map(_BLANK_CELLS.issuperset, extra_columns)):
            cause = f"the sentence has {len(anchors)} predicates, but {len(role_columns)} columns of roles"
            raise table.build_error(anchors[0] if anchors else 0, cause)
    propositions = []
    for anchor, cells in zip(anchors, role_columns or [()] * len(anchors), strict=False):
        predicate_tokens, arguments = [anchor], []
        for word_index, cell in enumerate(cells):
            if cell == "_":
                continue
            for role in cell.split("|"):
                if role == "V" or role == "C-V":
                    if word_index != anchor:
                        predicate_tokens.append(word_index)
                elif role:
                    arguments.append(Argument(role, word_index))
        spans = (Span(anchor, anchor + 1),) if len(predicate_tokens) == 1 else build_spans(predicate_tokens)
        sense = None if senses[anchor] in _BLANK_CELLS or senses[anchor] == NO_SENSE else senses[anchor]
        head = None if anchor == spans[0].start else anchor
        propositions.append(Proposition(spans, sense, tuple(arguments), head, arguments_annotated=has_roles))
    return tuple(propositions)


def index_by_anchor(sentence: Sentence, sink: Sink) -> dict[int, Proposition]:
    """Return the first proposition of ``sentence`` on each anchor, in word order. The rest are counted in ``sink``."""
    proposition_by_anchor: dict[int, Proposition] = {}
    for proposition in sentence.propositions:
        if (anchor := proposition.anchor) is None:
            sink.losses[NO_PREDICATE_LOSS] += 1
        elif anchor in proposition_by_anchor:
            sink.losses[DUPLICATE_ANCHOR_LOSS] += 1
        else:
            proposition_by_anchor[anchor] = proposition
    return dict(sorted(proposition_by_anchor.items()))


def format_sense(proposition: Proposition, sink: Sink, blank: str = "_") -> str:
    """Return the sense cell of ``proposition``. A sense that would be read as ``blank`` is counted in ``sink``."""
    if proposition.sense is not None and proposition.sense.strip() in ("", blank):
        sink.losses[REPLACED_CHARACTER_LOSS] += 1
        return NO_SENSE
    return proposition.sense or NO_SENSE


def sanitize_role(role: str, reserved_characters: str, sink: Sink) -> str:
    """Return ``role`` with underscores for the format's ``reserved_characters``, counting the changes in ``sink``."""
    if role.strip() in _BLANK_CELLS:  # It would be read as no argument.
        sink.losses[REPLACED_CHARACTER_LOSS] += 1
        return NO_ROLE
    for character in reserved_characters:
        if character in role:
            sink.losses[REPLACED_CHARACTER_LOSS] += 1
            role = role.replace(character, "_")
    return role


def _find_argument_head(argument: Argument, heads: Sequence[int]) -> int:
    if argument.head is not None:
        return argument.head
    tokens = argument.tokens
    token_set = set(tokens)
    return next((token for token in tokens if heads and heads[token] not in token_set), tokens[0])


def build_proposition_columns(
    sentence: Sentence, sink: Sink, *, mark_predicate: bool
) -> tuple[list[str], list[list[str]]]:
    """Return the sense column of ``sentence`` and a role column per predicate, counting losses in ``sink``.

    With ``mark_predicate``, the predicate's own words have the roles ``V`` and ``C-V``.
    """
    row_count = len(get_word_column(sentence))
    senses, role_columns = ["_"] * row_count, []
    for anchor, proposition in index_by_anchor(sentence, sink).items():
        senses[anchor] = format_sense(proposition, sink)
        cells = ["_"] * row_count
        if mark_predicate:
            for word_index in proposition.tokens:
                cells[word_index] = "C-V"
            cells[anchor] = "V"
        for argument in proposition.arguments:
            if argument.expressed:
                head, role = _find_argument_head(argument, sentence.heads), sanitize_role(argument.role, "|", sink)
                cells[head] = role if cells[head] in ("_", "V") else f"{cells[head]}|{role}"
        role_columns.append(cells)
    return senses, role_columns


def build_flag_column(senses: list[str]) -> list[str]:
    """Return a column with Y for each non-blank cell of ``senses``."""
    return ["_" if sense == "_" else "Y" for sense in senses]
