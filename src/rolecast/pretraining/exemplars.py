"""The annotated example sentences inside PropBank's and FrameNet's frame files.

An exemplar annotates one predicate. Exemplars cover rare senses, but say nothing about how frequent a sense is.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from lxml import etree
from lxml.etree import _Element as Element
from msgspec.structs import replace

from rolecast.formats.text import build_raw_sentence
from rolecast.inventory import Inventory
from rolecast.inventory.archives import read_members
from rolecast.model import (
    Argument,
    Coverage,
    Proposition,
    Sentence,
    Span,
    build_spans,
    get_token_indices,
    to_lookup_form,
)

_TRACE = re.compile(r"\*")
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}", "``": '"', "''": '"'}
_RENAMED_ROLES = {"ARGM-PNC": "ARGM-PRP"}
_NO_ELEMENT = re.compile(r"R-|ARGM-(MOD|NEG|DIS|LVB)")
_EXAMPLE = re.compile(r"<ex>(.*?)</ex>", re.DOTALL)
_TAG = re.compile(r"<(/?)(\w+)(?: name=\"([^\"]*)\")?[^>]*>")


def restore_brackets(sentence: Sentence) -> Sentence:
    """Return the tokenized ``sentence`` with ordinary brackets and quotes in place of the Penn Treebank's escapes."""
    return replace(sentence, words=tuple(_BRACKETS.get(word, word) for word in sentence.words))


def read_propbank_exemplars(archive: Path) -> Iterator[Sentence]:
    """Yield the examples in the PropBank 3.4 frame files of ``archive``, except those with traces or bad offsets.

    Examples from the English Web Treebank are left out too, since they may be in its evaluation sets.
    """
    for frameset in _parse_xml_files(archive, "frames"):
        for roleset in frameset.iter("roleset"):
            for index, example in enumerate(roleset.iterfind("example")):
                text = " ".join((example.findtext("text") or "").split())
                sentence = Sentence.from_line(f"{roleset.get('id')}-{index}", text, coverage=Coverage.PARTIAL)
                proposition = _parse_propbank_example(example, sentence, roleset.get("id", ""))
                is_from_ewt = "ewt" in example.get("src", "").lower()
                if proposition and not _TRACE.search(text) and not is_from_ewt:
                    yield restore_brackets(replace(sentence, propositions=(proposition,)))


def read_framenet_exemplars(archive: Path) -> Iterator[Sentence]:
    """Yield the untokenized examples in the definitions of the frames and frame elements of ``archive``.

    Such an example often marks only the element that it illustrates, so its other elements count as unannotated.
    """
    for frame in _parse_xml_files(archive, "frame"):
        elements = frame.findall("{*}FE")
        roles = {
            element.get(key, "").lower(): element.get("name", "") for key in ("abbrev", "name") for element in elements
        }
        for owner in (frame, *elements):
            for index, markup in enumerate(_EXAMPLE.findall(owner.findtext("{*}definition") or "")):
                sentence_id = f"{frame.get('name')}-{owner.get('name')}-{index}"
                if sentence := _parse_framenet_example(sentence_id, markup, frame.get("name", ""), roles):
                    yield sentence


def map_to_frames(sentences: Iterable[Sentence], propbank_archive: Path, framenet: Inventory) -> Iterator[Sentence]:
    """Yield PropBank ``sentences`` with frames in place of rolesets, by the links in ``propbank_archive``.

    A roleset maps to a frame where exactly one linked frame of ``framenet`` lists its lemma. Its roles map where they
    link to exactly one of that frame's elements. Other labels are removed.
    """
    mappings = dict(_read_frame_links(propbank_archive, framenet))
    for sentence in sentences:
        propositions = []
        for proposition in sentence.propositions:
            if mapping := mappings.get(proposition.sense or ""):
                frame, roles = mapping
                arguments = tuple(
                    replace(item, role=roles[item.role]) for item in proposition.arguments if item.role in roles
                )
                is_complete = all(item.role in roles or _NO_ELEMENT.match(item.role) for item in proposition.arguments)
                propositions.append(
                    replace(proposition, sense=frame, arguments=arguments, arguments_annotated=is_complete)
                )
        if propositions:
            yield replace(sentence, propositions=tuple(propositions), coverage=Coverage.PARTIAL)


def _parse_xml_files(archive: Path, directory_name: str) -> Iterator[Element]:
    parser = etree.XMLParser(recover=True, resolve_entities=False)
    files = read_members(archive, lambda name: name.suffix == ".xml" and name.parent.name == directory_name)
    return (etree.fromstring(content, parser) for _, content in sorted(files))


def _parse_propbank_example(example: Element, sentence: Sentence, sense: str) -> Proposition | None:
    def has_text(element: Element, tokens: list[int]) -> bool:
        is_in_range = bool(tokens) and max(tokens) < len(sentence.words)
        return is_in_range and [sentence.words[token] for token in tokens] == (element.text or "").split()

    relation = example.find("propbank/rel")
    if relation is None or not re.fullmatch(r"\d+( \d+)*", relation.get("relloc", "")):
        return None
    tokens = [int(offset) for offset in relation.get("relloc", "").split()]
    if not has_text(relation, tokens):
        return None
    arguments = []
    for element in example.iterfind("propbank/arg"):
        start, last, role = (element.get(key, "") for key in ("start", "end", "type"))
        if not (start.isdigit() and last.isdigit() and has_text(element, list(range(int(start), int(last) + 1)))):
            return None
        arguments.append(Argument(_RENAMED_ROLES.get(role, role), spans=(Span(int(start), int(last) + 1),)))
    return Proposition(build_spans(tokens), sense, tuple(arguments))


def _parse_framenet_example(sentence_id: str, markup: str, frame: str, roles: dict[str, str]) -> Sentence | None:
    markup = " ".join(markup.split())
    text, position = "", 0
    open_tags: list[tuple[str, int]] = []
    characters: defaultdict[str, list[Span]] = defaultdict(list)
    for tag in _TAG.finditer(markup):
        text, position = text + markup[position : tag.start()], tag.end()
        if not tag[1]:
            open_tags.append((tag[2] if tag[2] == "t" else roles.get((tag[3] or "").lower(), ""), len(text)))
        elif open_tags:
            name, start = open_tags.pop()
            characters[name].append(Span(start, len(text)))
    sentence = build_raw_sentence(sentence_id, text + markup[position:], coverage=Coverage.PARTIAL)
    spans = {
        name: build_spans(get_token_indices(filter(None, map(sentence.get_token_span, ranges))))
        for name, ranges in characters.items()
    }
    predicate = spans.pop("t", ())
    arguments = tuple(Argument(role, spans=role_spans) for role, role_spans in spans.items() if role and role_spans)
    proposition = Proposition(predicate, frame, arguments, arguments_annotated=False)
    return replace(sentence, propositions=(proposition,)) if predicate else None


def _read_frame_links(archive: Path, framenet: Inventory) -> Iterator[tuple[str, tuple[str, dict[str, str]]]]:
    for frameset in _parse_xml_files(archive, "frames"):
        for roleset in frameset.iter("roleset"):
            sense = roleset.get("id", "")
            linked = {link.get("class") for link in roleset.iterfind("lexlinks/lexlink[@resource='FrameNet']")}
            frames = [frame for frame in framenet.senses_for(sense.rpartition(".")[0]) if frame.name in linked]
            if len(frames) != 1:
                continue
            elements = {to_lookup_form(role.name): role.name for role in frames[0].roles}
            roles = {"ARGM-TMP": "time", "ARGM-LOC": "place", "ARGM-MNR": "manner", "ARGM-PRP": "purpose"}
            for role in roleset.iterfind("roles/role"):
                names = {link.text for link in role.iter("rolelink") if link.get("class") == frames[0].name}
                if len(names) == 1:
                    roles[f"ARG{role.get('n')}"] = to_lookup_form(names.pop() or "")
            yield sense, (frames[0].name, {role: elements[name] for role, name in roles.items() if name in elements})
