"""CoNLL-U: plain, in either layout of Universal Propositions 1.0, or with the labels of the Finnish PropBank.

The English layout has the ten UD columns, the roleset, and a role column per predicate. The French layout, which the
other languages share, replaces DEPS and MISC with a Y flag and the roleset. The Finnish PropBank has
``PBSENSE=ostaa.1`` in a predicate's MISC, and ``2:PBArg_0`` or ``2:PBArgM_tmp`` in an argument's DEPS.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from rolecast.formats import ud
from rolecast.formats.head_columns import build_flag_column, build_proposition_columns, parse_propositions
from rolecast.formats.losses import LABEL_CAPABILITIES, Capability
from rolecast.formats.streams import Sink, Source
from rolecast.formats.tables import Column, Table, split_rows
from rolecast.formats.ud_columns import build_standard_columns
from rolecast.model import Argument, CorpusInfo, Coverage, Proposition, Sentence, Span

CAPABILITIES = (
    ud.CAPABILITIES
    | LABEL_CAPABILITIES
    | {Capability.HEADS, Capability.MULTIWORD_PREDICATES, Capability.PREDICATE_HEADS}
)
_FRENCH_LAYOUT = "up1-french"
_SAMPLE_LINE_COUNT = 5000
_SENSE_KEY = "PBSENSE="
_INLINE_ROLE = re.compile(r"([0-9]{1,9}):PBArg_?(.+)")
_UNKNOWN_LABEL = re.compile(r"(?<![^\W\d])(?:A(?:RG|rg)-?[0-9M]|AM-[A-Z]{3}|[Rr]oleset=|[Ff]rame=|pb=)|[:=]A[0-5]\b")


def read_header(source: Source) -> CorpusInfo:
    """Return metadata that records whether ``source`` has the French layout."""
    lines = islice(source.read_lines(), _SAMPLE_LINE_COUNT)
    rows = split_rows([line for line in lines if "Y" in line and line[0] != "#"])
    return CorpusInfo(attributes={"layout": _FRENCH_LAYOUT} if any(row[8:9] == ["Y"] for row in rows) else {})


def read_sentences(source: Source) -> Iterator[Sentence]:
    """Return an iterator over the sentences of ``source``."""
    is_french_layout = bool(read_header(source).attributes)
    sample_lines = [line for line in islice(source.read_lines(), _SAMPLE_LINE_COUNT) if line[:1].isdigit()]
    has_inline_labels = any(_SENSE_KEY in line for line in sample_lines)

    def parse_labels(table: Table, columns: dict[str, Column]) -> tuple[Proposition, ...] | None:
        extra_columns = table.columns[len(ud.COLUMN_NAMES) :]
        if is_french_layout or "Y" in columns["DEPS"]:
            return parse_propositions(table, columns.pop("MISC"), extra_columns, columns.pop("DEPS"))
        if extra_columns and not (has_inline_labels and set(extra_columns[0]) <= {"_", ""}):
            return parse_propositions(table, extra_columns[0], extra_columns[1:])
        if has_inline_labels or _SENSE_KEY in "".join(columns["MISC"]):
            return _parse_inline_labels(table, columns)
        for name in ("DEPS", "MISC"):
            if _UNKNOWN_LABEL.search(" ".join(set(columns[name]))):
                source.report_unread(f"the labels in column {name}")
        return None

    return ud.read_sentences(source, ud.COLUMN_NAMES, parse_labels)


def _parse_inline_labels(table: Table, columns: dict[str, Column]) -> tuple[Proposition, ...]:
    """Return the Finnish PropBank's propositions, and remove their entries from ``columns``."""
    sense_by_anchor: dict[int, str] = {}
    arguments_by_anchor: dict[int, list[Argument]] = {}
    other_deps, other_misc = [], []
    for word_index, (deps, misc) in enumerate(zip(columns["DEPS"], columns["MISC"], strict=True)):
        deps_entries, misc_entries = deps.split("|"), misc.split("|")
        for entry in misc_entries:
            if entry.startswith(_SENSE_KEY):
                sense_by_anchor[word_index] = entry.removeprefix(_SENSE_KEY)
        for match in filter(None, map(_INLINE_ROLE.fullmatch, deps_entries)):
            if not 0 < int(match[1]) <= len(table.line_numbers):
                raise table.build_error(word_index, f"{match[0]} refers to a word that the sentence does not have")
            role = "ARG" + match[2].upper().replace("_", "-")
            arguments_by_anchor.setdefault(int(match[1]) - 1, []).append(Argument(role, word_index))
        other_deps.append("|".join(entry for entry in deps_entries if not _INLINE_ROLE.fullmatch(entry)) or "_")
        other_misc.append("|".join(entry for entry in misc_entries if not entry.startswith(_SENSE_KEY)) or "_")
    columns |= {"DEPS": tuple(other_deps), "MISC": tuple(other_misc)}
    return tuple(
        Proposition(
            (Span(anchor, anchor + 1),), sense_by_anchor.get(anchor) or None, tuple(arguments_by_anchor.get(anchor, ()))
        )
        for anchor in sorted({*sense_by_anchor, *arguments_by_anchor})
    )


def write_sentences(sentences: Iterable[Sentence], sink: Sink) -> None:
    """Write ``sentences`` to ``sink``, in the French layout only if the corpus was read in it."""
    is_french_layout = sink.info.attributes.get("layout") == _FRENCH_LAYOUT
    has_label_columns = is_french_layout or sink.info.inventory is not None

    def build_columns(sentence: Sentence) -> list[Sequence[str]]:
        columns = build_standard_columns(sentence)
        if not (has_label_columns or sentence.propositions or sentence.coverage != Coverage.NONE):
            return columns
        senses, role_columns = build_proposition_columns(sentence, sink, mark_predicate=not is_french_layout)
        if not is_french_layout:
            return [*columns, senses, *role_columns]
        sink.losses[Capability.MULTIWORD_PREDICATES.value] += sum(
            len(proposition.tokens[1:]) for proposition in sentence.propositions
        )
        sink.losses[Capability.EXTRAS.value] += bool(sentence.columns)
        return [*columns[:-2], build_flag_column(senses), senses, *role_columns]

    ud.write_sentences(sentences, sink, build_columns, has_label_columns=has_label_columns)
