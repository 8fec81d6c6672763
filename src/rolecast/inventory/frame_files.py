"""Parsers for the XML frame files of PropBank and FrameNet."""

import re
from collections.abc import Iterator
from html import unescape

from lxml.etree import _Element as Element

from rolecast.inventory.senses import LexicalUnit, Role, Sense

_PROPBANK_TAGS = {"v": "VERB", "n": "NOUN", "j": "ADJ", "l": "VERB", "r": "ADV", "p": "ADP"}
_FRAMENET_TAGS = {
    "V": "VERB",
    "N": "NOUN",
    "A": "ADJ",
    "ADV": "ADV",
    "AVP": "ADP",
    "PREP": "ADP",
    "NUM": "NUM",
    "ART": "DET",
    "C": "CCONJ",
    "SCON": "SCONJ",
    "PRON": "PRON",
    "INTJ": "INTJ",
}


def parse_rolesets(frameset: Element, file_name: str) -> Iterator[Sense]:
    """Yield the rolesets of a PropBank ``frameset`` element.

    From version 3, a roleset lists its lemmas and parts of speech as aliases. In earlier versions the part of speech
    comes from ``file_name``, such as ``give-v.xml``.
    """
    tag_match = re.search(r"-([vnj])\.xml$", file_name)
    file_tag = _PROPBANK_TAGS[tag_match[1] if tag_match else "v"]
    for predicate in frameset.iterfind("predicate"):
        for roleset in predicate.iterfind("roleset"):
            aliases = [(alias.text, _PROPBANK_TAGS.get(alias.get("pos", ""), "X")) for alias in roleset.iter("alias")]
            tagged_lemmas = aliases or [(predicate.get("lemma"), file_tag)]
            units = dict.fromkeys(
                LexicalUnit(lemma.strip().replace("_", " "), tag) for lemma, tag in tagged_lemmas if lemma
            )
            roles = filter(None, map(_parse_propbank_role, roleset.iterfind("roles/role")))
            yield Sense(roleset.get("id", "").strip(), roleset.get("name", "").strip(), tuple(roles), tuple(units))


def _parse_propbank_role(role: Element) -> Role | None:
    number, function = role.get("n", "").strip().upper(), role.get("f", "").strip().upper()
    description = role.get("descr", "").strip()
    if re.fullmatch(r"[0-9A]", number):
        return Role(f"ARG{number}", True, description, function)
    return Role(f"ARGM-{function}", False, description) if number == "M" and function else None


def parse_frame(root: Element) -> Sense:
    """Return the frame that the ``root`` element of a FrameNet frame file defines."""
    roles = (
        Role(element.get("name", ""), element.get("coreType", "").startswith("Core"), _parse_definition(element))
        for element in root.iterfind("{*}FE")
    )
    return Sense(
        root.get("name", ""),
        _parse_definition(root),
        tuple(roles),
        tuple(dict.fromkeys(map(_parse_lexical_unit, root.iterfind("{*}lexUnit")))),
    )


def _parse_lexical_unit(unit: Element) -> LexicalUnit:
    # A name may include a gloss that is not part of the lemma: "cast_((acting)).v", "bank [river].n".
    lemma = re.sub(r"\(+[^)]*\)+|\[[^]]*]", " ", unit.get("name", "").rsplit(".", 1)[0])
    return LexicalUnit(" ".join(lemma.replace("_", " ").split()), _FRAMENET_TAGS.get(unit.get("POS", ""), "X"))


def _parse_definition(element: Element) -> str:
    """Return the text of the element's definition, without its escaped markup and its trailing examples."""
    prose = (element.findtext("{*}definition") or "").partition("<ex>")[0]
    return " ".join(unescape(re.sub(r"<[^>]*>", "", prose)).split())
