"""The sense inventory. PropBank and FrameNet use the same records.

           sense     evoked by              core roles
PropBank   give.01   give (VERB), giving    ARG0 giver, ARG1 thing given, ARG2 entity given to
FrameNet   Giving    give (VERB), gift      Donor, Theme, Recipient
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import msgspec

from rolecast.errors import InputError
from rolecast.model import Record, normalize_role, to_lookup_form
from rolecast.utils.files import write_bytes

FORMAT_VERSION = 1
# Every roleset allows these adjuncts, so the frame files omit them.
_ADJUNCT_DESCRIPTIONS = {
    "ADJ": "adjectival modifier",
    "ADV": "adverbial",
    "CAU": "cause",
    "COM": "companion",
    "CXN": "construction",
    "DIR": "direction",
    "DIS": "discourse marker",
    "DSP": "direct speech",
    "EXT": "extent",
    "GOL": "goal",
    "LOC": "location",
    "LVB": "light verb",
    "MNR": "manner",
    "MOD": "modal",
    "NEG": "negation",
    "PNC": "purpose",
    "PRD": "secondary predication",
    "PRP": "purpose",
    "PRR": "predicate of a light verb",
    "REC": "reciprocal",
    "TMP": "time",
}
_FALLBACK_TAGS = {"AUX": "VERB", "PROPN": "NOUN"}
"""Inventories list auxiliaries as verbs and proper nouns as nouns."""


# Role, LexicalUnit and Sense are stored as arrays, so the order of their fields must not change.
class Role(Record, frozen=True, array_like=True):
    """A PropBank role or a FrameNet frame element."""

    name: str
    core: bool
    description: str
    function: str = ""
    """A numbered role's function tag, which is comparable across rolesets: ``PAG`` for an agent, ``GOL`` for a goal."""


class LexicalUnit(Record, frozen=True, array_like=True):
    """A word that evokes a sense: a PropBank alias or a FrameNet lexical unit."""

    lemma: str
    """Multiword lemmas are separated by spaces: ``give up``."""
    tag: str
    """A universal part of speech, or ``X``."""


class Sense(Record, frozen=True, array_like=True):
    """A roleset or a frame."""

    name: str
    description: str
    roles: tuple[Role, ...]
    units: tuple[LexicalUnit, ...]


class _Header(Record, frozen=True):
    format_version: int = msgspec.field(name="rolecast_inventory")


class _StoredInventory(_Header, frozen=True):
    name: str
    version: str | None
    senses: tuple[Sense, ...]


class Inventory:
    """Senses by name and by lemma. Looking up an unknown lemma, sense or role returns an empty tuple or None.

    Args:
        name: ``propbank`` or ``framenet``.
        version: The release, or None if it is unknown.
        senses: The rolesets or frames. Senses with the same name are merged.
    """

    def __init__(self, name: str, version: str | None, senses: Iterable[Sense]) -> None:
        self.name, self.version = name, version
        self.senses: dict[str, Sense] = {}
        for sense in senses:
            existing = self.senses.get(sense.name)
            self.senses[sense.name] = sense if existing is None else _merge_senses(existing, sense)
        self._senses_by_lemma: defaultdict[str, list[tuple[str, Sense]]] = defaultdict(list)
        for sense in self.senses.values():
            for unit in sense.units:
                self._senses_by_lemma[_normalize_lemma(unit.lemma)].append((unit.tag, sense))

    def __repr__(self) -> str:
        return f"<Inventory {self.name} {self.version or '(version unknown)'}: {len(self.senses):,} senses>"

    def senses_for(self, lemma: str, tag: str | None = None) -> tuple[Sense, ...]:
        """Return the senses that a lemma can evoke.

        Args:
            lemma: For example ``give``, ``give up`` or ``give_up``.
            tag: A universal part of speech, or None for any.
        """
        tags = (tag, _FALLBACK_TAGS.get(tag or ""))
        candidates = self._senses_by_lemma.get(_normalize_lemma(lemma), ())
        return tuple({sense.name: sense for unit_tag, sense in candidates if tag is None or unit_tag in tags}.values())

    def roles_of(self, sense: str) -> tuple[Role, ...]:
        """Return the roles that ``sense`` lists. PropBank adjuncts are valid for any sense, so few senses list them."""
        return self.senses[sense].roles if sense in self.senses else ()

    def get_role(self, sense: str, role: str) -> Role | None:
        """Return the definition of ``role``, or None if ``sense`` does not allow it.

        A PropBank role may be in any notation: ``A0``, ``R-ARG0``, ``AM-TMP``.
        """
        if self.name == "propbank":
            role = re.sub(r"^([RC]-)+", "", normalize_role(role))
        for definition in self.roles_of(sense):
            if definition.name == role:
                return definition
        if self.name == "propbank" and role.startswith("ARGM-") and role[5:] in _ADJUNCT_DESCRIPTIONS:
            return Role(role, False, _ADJUNCT_DESCRIPTIONS[role[5:]])
        return None

    def describe(self, sense: str, role: str | None = None) -> str | None:
        """Return the description of ``sense``, or of its ``role`` if one is passed. Return None if there is none."""
        definition = self.senses.get(sense) if role is None else self.get_role(sense, role)
        return definition.description if definition and definition.description else None

    def to_json(self) -> bytes:
        """Return the inventory in its stored JSON format."""
        stored = _StoredInventory(FORMAT_VERSION, self.name, self.version, tuple(self.senses.values()))
        return msgspec.json.encode(stored)

    @classmethod
    def from_json(cls, content: bytes, origin: str | Path = "inventory") -> Self:
        """Return the inventory that :meth:`to_json` encoded as ``content``. Errors name ``origin`` as the file."""
        try:
            format_version = msgspec.json.decode(content, type=_Header).format_version
            if format_version > FORMAT_VERSION:
                cause = f"the inventory has format version {format_version}, but this Rolecast reads up to"
                raise InputError(origin, None, f"{cause} {FORMAT_VERSION}", "Upgrade Rolecast.")
            stored = msgspec.json.decode(content, type=_StoredInventory)
        except msgspec.DecodeError as error:
            cause = f"not an inventory that Rolecast saved ({error})"
            raise InputError(origin, None, cause, "Load the frame files again.") from error
        return cls(stored.name, stored.version, stored.senses)

    def save(self, path: str | Path) -> None:
        """Write the inventory to ``path`` as one JSON file, which :func:`load_inventory` reads."""
        with write_bytes(path) as file:
            file.write(self.to_json())


def _normalize_lemma(lemma: str) -> str:
    return to_lookup_form(lemma).replace("_", " ")


def _merge_senses(first: Sense, second: Sense) -> Sense:
    """In PropBank 2, noun and verb rolesets can share a name, and corpus labels do not distinguish them."""
    role_names = {role.name for role in first.roles}
    roles = first.roles + tuple(role for role in second.roles if role.name not in role_names)
    return Sense(first.name, first.description, roles, tuple(dict.fromkeys(first.units + second.units)))
