"""FrameNet's valence tables, with grammatical functions and phrase types derived from Universal Dependencies."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from rolecast.corpus.predicate_records import ArgumentRecord
from rolecast.formats.xml import format_attributes
from rolecast.model import Layer, LayerLabel, Sentence, Span
from rolecast.publishing.usage import Example

_UNKNOWN = "--"
_FUNCTION_BY_RELATION = {"nsubj": "Ext", "csubj": "Ext", "obj": "Obj", "appos": "Appositive", "nummod": "Quant"}
_PHRASE_TYPE_BY_TAG = {"NOUN": "NP", "PROPN": "NP", "PRON": "NP", "NUM": "Num", "ADJ": "AJP", "ADV": "AVP", "ADP": "PP"}


class ValenceUnit(NamedTuple):
    """The field names are FrameNet's: frame element, phrase type and grammatical function."""

    FE: str
    PT: str
    GF: str


def add_valence_layers(example: Example) -> Sentence:
    """Return the sentence of ``example``, with spans on all arguments, and with GF and PT layers."""
    [proposition], sentence = example.sentence.propositions, example.sentence
    arguments, functions, phrase_types = [], dict[Span, str](), dict[Span, str]()
    for argument, record, unit in zip(
        proposition.arguments, example.record.arguments, _list_units(example), strict=True
    ):
        arguments.append(replace(argument, characters=record.characters))
        for span in record.characters:  # NLTK rejects overlapping labels in one layer.
            if unit.PT != _UNKNOWN and not any(map(span.overlaps, functions)):
                functions[span], phrase_types[span] = unit.GF, unit.PT.partition("[")[0]
    layers = tuple(
        Layer(name, tuple(LayerLabel(value, span) for span, value in values.items() if value))
        for name, values in (("GF", functions), ("PT", phrase_types))
    )
    return replace(sentence, propositions=(replace(proposition, arguments=tuple(arguments), layers=layers),))


def format_valences(examples: Sequence[Example], set_ids: Sequence[str]) -> str:
    """Return the <valences> element of ``examples``, whose annotation sets have the ids ``set_ids``."""
    tables: dict[str, defaultdict[tuple[str, ...], defaultdict[tuple[ValenceUnit, ...], list[str]]]] = {
        name: defaultdict(lambda: defaultdict(list)) for name in ("FERealization", "FEGroupRealization")
    }
    for example, set_id in zip(examples, set_ids, strict=True):
        units = tuple(sorted(_list_units(example)))
        for unit in dict.fromkeys(units):
            tables["FERealization"][unit.FE,][unit,].append(set_id)
        if units:
            tables["FEGroupRealization"][tuple(unit.FE for unit in units)][units].append(set_id)
    lines = ["<valences>"]
    for name, table in tables.items():
        for elements, patterns in sorted(table.items()):
            lines.append(f' <{name} total="{sum(map(len, patterns.values()))}">')
            lines += [f"  <FE{format_attributes({'name': element}, Counter())}/>" for element in elements]
            for units, ids in sorted(patterns.items(), key=lambda item: (-len(item[1]), item[0])):
                lines.append(f'  <pattern total="{len(ids)}">')
                lines += [f"   <valenceUnit{format_attributes(unit._asdict(), Counter())}/>" for unit in units]
                lines += [*(f'   <annoSet ID="{set_id}"/>' for set_id in ids), "  </pattern>"]
            lines.append(f" </{name}>")
    return "\n".join([*lines, "</valences>", ""])


def _list_units(example: Example) -> Iterable[ValenceUnit]:
    [proposition] = example.sentence.propositions
    predicate_tag = example.sentence.get_tag(proposition.require_anchor())
    for argument, record in zip(proposition.arguments, example.record.arguments, strict=True):
        if not record.characters:
            yield ValenceUnit(argument.role, argument.null_kind or "CNI", "")
        elif record.characters == example.record.characters:  # The target itself expresses the element.
            yield ValenceUnit(argument.role, "INC", "")
        else:
            yield ValenceUnit(argument.role, _get_phrase_type(record), _get_function(record, predicate_tag))


def _get_phrase_type(argument: ArgumentRecord) -> str:
    marker = f"[{argument.preposition}]" if argument.preposition else ""
    if argument.tag in ("VERB", "AUX") or argument.relation in ("ccomp", "advcl"):
        return ("VP" if argument.relation == "xcomp" else "S") + marker
    if argument.relation.endswith(":poss") or argument.tag == "DET":
        return "Poss"
    return f"PP{marker}" if marker else _PHRASE_TYPE_BY_TAG.get(argument.tag, _UNKNOWN)


def _get_function(argument: ArgumentRecord, predicate_tag: str) -> str:
    if not argument.relation:
        # A nominal outside the target's phrase is external, or is the noun that an adjective modifies.
        is_nominal = _get_phrase_type(argument) == "NP"
        return "" if not is_nominal else "Head" if predicate_tag == "ADJ" else "Ext"
    if _get_phrase_type(argument) == "Poss":
        return "Gen"
    return _FUNCTION_BY_RELATION.get(argument.relation.partition(":")[0], "Dep")
