"""The lexicon of a FrameNet release: ``frame/``, ``lu/`` and their indexes, in the schema of FrameNet 1.7."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lxml import etree
from msgspec.structs import replace

from rolecast.errors import InputError
from rolecast.formats.directories import sanitize_file_name, write_xml
from rolecast.formats.framenet_writer import NAMESPACE, FrameNetSerializer, hash_to_id
from rolecast.formats.xml import escape_text, format_attributes
from rolecast.model import Coverage, Sentence
from rolecast.model.lexical_entries import FRAMENET_SUFFIX_BY_TAG, format_lexical_unit
from rolecast.publishing.entries import Lexicon, LexiconSense
from rolecast.publishing.valences import add_valence_layers, format_valences

MAX_EXEMPLARS = 100
_STATUS_DESCRIPTIONS = {
    "Model_labelled": "No occurrence was validated by a reviewer",
    "Validated": "An occurrence was validated by a reviewer, or was annotated in the input",
}
# The schema requires a creation date. A constant keeps the files reproducible.
_CREATION = {"cBy": "Rolecast", "cDate": "01/01/1970 00:00:00 UTC Thu"}
_COLORS = "0072B2", "D55E00", "009E73", "8E44AD", "B8860B", "C2185B", "00838F", "5D4037"
_MIN_EXEMPLAR_ID = 1_100_000_000  # Above the ids that full text gets.
_RELEASE_FILES = "frRelation.xml", "semTypes.xml"

_escape = partial(escape_text, losses=Counter[str]())
_format_attributes = partial(format_attributes, losses=Counter[str]())


class _WrittenUnit(NamedTuple):
    sense: LexiconSense
    attributes: dict[str, str]
    """Those of its <lexUnit> elements."""
    frame_id: str
    exemplar_count: int
    element_ids: dict[str, str]


def write_lexical_units(lexicon: Lexicon, directory: Path, release: Path | None) -> None:
    """Write the lexical units and frames of ``lexicon`` in ``directory``.

    If the FrameNet ``release`` is given, its frames, relations and semantic types are copied, with the lexicon's units
    in place of its own. Otherwise the frames are written from the lexicon's definitions.
    """
    for name in ("frame", "lu"):
        (directory / name).mkdir(exist_ok=True)
    serializer, units_by_frame = (
        FrameNetSerializer(Counter(), lexicon.language),
        defaultdict[str, list[_WrittenUnit]](list),
    )
    serializer.last_id = _MIN_EXEMPLAR_ID
    used_ids: set[str] = set()
    for sense in lexicon.senses:
        frame_units = units_by_frame[sense.name]
        frame_id = frame_units[0].frame_id if frame_units else None
        frame_units.append(_write_unit(sense, directory, serializer, used_ids, frame_id))
    legend = [{"name": name, "description": description} for name, description in _STATUS_DESCRIPTIONS.items()]
    index_entries = (
        {
            **{name: unit.attributes[name] for name in ("ID", "name", "status")},
            **{"frameName": frame, "frameID": unit.frame_id, "hasAnnotation": "true"},
            "numAnnotInstances": str(unit.exemplar_count),
        }
        for frame, units in units_by_frame.items()
        for unit in units
    )
    content = f"<legend>\n{_format_elements('statusType', legend)}</legend>\n{_format_elements('lu', index_entries)}"
    write_xml(directory / "luIndex.xml", "luIndex", content)
    frame_ids = _copy_release(release, directory, units_by_frame) if release else {}
    for frame, units in units_by_frame.items():
        if frame not in frame_ids:
            frame_ids[frame] = units[0].frame_id
            _write_frame(frame, units, directory)
    frame_entries = ({"ID": frame_id, "name": frame} for frame, frame_id in sorted(frame_ids.items()))
    write_xml(directory / "frameIndex.xml", "frameIndex", _format_elements("frame", frame_entries))
    for name, root in (("frRelation", "frameRelations"), ("semTypes", "semTypes"), ("fulltextIndex", "fulltextIndex")):
        if not (directory / f"{name}.xml").exists():  # NLTK opens these.
            write_xml(directory / f"{name}.xml", root, "")


def _format_elements(name: str, attribute_dicts: Iterable[Mapping[str, str]]) -> str:
    return "".join(f" <{name}{_format_attributes(attributes)}/>\n" for attributes in attribute_dicts)


def _write_unit(
    sense: LexiconSense, directory: Path, serializer: FrameNetSerializer, used_ids: set[str], frame_id: str | None
) -> _WrittenUnit:
    examples, name = sense.usage.select_examples(MAX_EXEMPLARS), format_lexical_unit(sense.lemma, sense.tags[0])
    propositions = [example.sentence.propositions[0] for example in examples]
    frame_id = frame_id or _find_id(label.attributes.get("frameID") for label in propositions) or hash_to_id(sense.name)
    input_id = _find_id(label.attributes.get("luID") for label in propositions if not label.provenance)
    unit_id = input_id or hash_to_id(sense.name, name)
    while unit_id in used_ids:
        unit_id = str(int(unit_id) + 1)
    used_ids.add(unit_id)
    pos = FRAMENET_SUFFIX_BY_TAG.get(sense.tags[0], "idio").upper()
    status = "Validated" if sense.usage.validated_count else "Model_labelled"
    attributes = {"ID": unit_id, "name": name, "POS": pos, "status": status}

    fragments, set_ids = [], []
    for example in examples:
        sentence = _prepare_exemplar(add_valence_layers(example), name, {"frameID": frame_id, "luID": unit_id})
        fragments.append(serializer.format_sentence(sentence))
        set_ids.append(str(serializer.last_id))  # The frame's annotation set is the sentence's last.
    corpora = serializer.format_corpora(dict.fromkeys(example.sentence.document for example in examples))
    elements = _format_elements("FE", _list_frame_elements(sense, "type"))
    content = (
        f"<header>\n{corpora}{f'<frame>{elements}</frame>' if elements else ''}\n</header>\n{_format_definition(sense)}"
        f"{_format_lexemes(sense, pos)}{format_valences(examples, set_ids)}"
        f'<subCorpus name="rolecast">\n{"".join(fragments)}</subCorpus>\n'
    )
    root_attributes = attributes | {"frame": sense.name, "frameID": frame_id, "totalAnnotated": str(len(examples))}
    write_xml(directory / "lu" / f"lu{unit_id}.xml", "lexUnit", content, _format_attributes(root_attributes))
    arguments = (argument for proposition in propositions for argument in proposition.arguments)
    element_ids = {label.role: id for label in arguments if (id := _find_id([label.attributes.get("feID")]))}
    return _WrittenUnit(sense, attributes, frame_id, len(examples), element_ids)


def _find_id(values: Iterable[str | None]) -> str | None:
    return next((value for value in values if value and value.isascii() and value.isdigit() and len(value) < 10), None)


def _prepare_exemplar(sentence: Sentence, name: str, attributes: dict[str, str]) -> Sentence:
    proposition = replace(sentence.propositions[0], lexical_unit=name, attributes=attributes)
    return replace(sentence, propositions=(proposition,), coverage=Coverage.PARTIAL)


def _list_frame_elements(sense: LexiconSense, type_attribute: str) -> list[dict[str, str]]:
    return [
        {
            **{"name": role.name, "abbrev": role.name, type_attribute: "Core" if role.core else "Peripheral"},
            **{"bgColor": _COLORS[index % len(_COLORS)], "fgColor": "FFFFFF"},
        }
        for index, role in enumerate(sense.roles)
    ]


def _format_definition(sense: LexiconSense) -> str:
    usage = sense.usage
    return (
        f"<definition>Occurrences: {usage.count}; projected: {usage.projected_count};"
        f" validated: {usage.validated_count}; mean confidence: {usage.mean_confidence:.2f}</definition>\n"
    )


def _format_lexemes(sense: LexiconSense, pos: str) -> str:
    words = sense.lemma.split() or [sense.lemma]
    return _format_elements(
        "lexeme", ({"order": str(order), "POS": pos, "name": word} for order, word in enumerate(words, 1))
    )


def _format_frame_units(units: list[_WrittenUnit]) -> str:
    return "".join(
        f"<lexUnit{_format_attributes(attributes | _CREATION | {'lemmaID': hash_to_id(attributes['name'])})}>\n"
        f'{_format_definition(sense)}<sentenceCount annotated="{exemplar_count}" total="{sense.usage.count}"/>\n'
        f"{_format_lexemes(sense, attributes['POS'])}</lexUnit>\n"
        for sense, attributes, _, exemplar_count, _ in units
    )


def _write_frame(frame: str, units: list[_WrittenUnit], directory: Path) -> None:
    if frame != sanitize_file_name(frame):  # NLTK finds a frame's file by its name.
        return
    sense, element_ids = units[0].sense, {role: id for unit in units for role, id in unit.element_ids.items()}
    content = f"<definition>{_escape(sense.description or '-')}</definition>\n"
    for role, attributes in zip(sense.roles, _list_frame_elements(sense, "coreType"), strict=True):
        attributes |= {"ID": element_ids.get(role.name) or hash_to_id(frame, role.name), **_CREATION}
        content += (
            f"<FE{_format_attributes(attributes)}><definition>{_escape(role.description or '-')}</definition></FE>\n"
        )
    content += f'<frameRelation type="Inherits from"/>\n{_format_frame_units(units)}'
    attributes = {"ID": units[0].frame_id, "name": frame, **_CREATION}
    write_xml(directory / "frame" / f"{frame}.xml", "frame", content, _format_attributes(attributes))


def _copy_release(release: Path, directory: Path, units_by_frame: Mapping[str, list[_WrittenUnit]]) -> dict[str, str]:
    """Return the id of each copied frame."""
    frame_ids, parser = {}, etree.XMLParser(resolve_entities=False, remove_pis=True)
    for path in sorted((release / "frame").glob("*.xml")):
        try:
            root = etree.fromstring(path.read_bytes(), parser)
        except etree.XMLSyntaxError as error:
            raise InputError(path, error.lineno, "the XML cannot be parsed", "Correct the file.") from None
        frame = root.get("name", "")
        frame_ids[frame] = root.get("ID", "")
        etree.strip_elements(root, "{*}lexUnit")
        root.extend(
            etree.fromstring(f"<frame {NAMESPACE}>{_format_frame_units(units_by_frame.get(frame, []))}</frame>")
        )
        (directory / "frame" / path.name).write_bytes(etree.tostring(root, encoding="UTF-8", xml_declaration=True))
    for name in _RELEASE_FILES:
        if (release / name).is_file():
            shutil.copyfile(release / name, directory / name)
    return frame_ids
