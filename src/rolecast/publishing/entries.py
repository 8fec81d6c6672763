"""The entries of a published lexicon, which frame files and pages render."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from rolecast.inventory import Inventory, Role
from rolecast.publishing.usage import Usage, UsageKey

_RARE_COUNT, _FREQUENT_COUNT = 3, 10
_MIN_ROLE_SHARE = 0.05


class LexiconSense(NamedTuple):
    """A native roleset, or a lexical unit."""

    name: str
    """The native roleset's id, or the frame."""
    lemma: str
    tags: tuple[str, ...]
    """Most frequent first. A lexical unit has one."""
    source_counts: dict[str, int]
    """The corpus's senses that it stands for, with their counts, most frequent first."""
    description: str
    roles: tuple[Role, ...]
    usage: Usage


class Lexicon(NamedTuple):
    language: str | None
    inventory_name: str
    inventory_version: str | None
    senses: list[LexiconSense]
    omitted_count: int
    """The number of rare and doubtful pairs of a lemma and a sense that were left out."""

    def group_by_lemma(self) -> dict[str, list[LexiconSense]]:
        """Return the senses of each lemma, in their order in ``senses``."""
        groups: dict[str, list[LexiconSense]] = {}
        for sense in self.senses:
            groups.setdefault(sense.lemma, []).append(sense)
        return groups


def select_reliable_usages(usages: Mapping[UsageKey, Usage], inventory_name: str | None) -> dict[UsageKey, Usage]:
    """Return ``usages`` without those that are rare and doubtful, which are mostly alignment and labelling errors.

    ``inventory_name`` matters because a frame, unlike a roleset, is shared by many lemmas.
    """
    lemma_counts, sense_counts = Counter[tuple[str, str]](), Counter[str]()
    for key, usage in usages.items():
        lemma_counts[key.lemma, key.tag] += usage.count
        sense_counts[key.sense] += usage.count

    def is_reliable(key: UsageKey, usage: Usage) -> bool:
        if usage.validated_count or usage.group_decided_count:
            return True
        if not any(map(str.isalpha, key.lemma)):
            return False
        # An error pairs a lemma with a sense that usually belongs to other lemmas, or the reverse.
        share_of_lemma = usage.count / lemma_counts[key.lemma, key.tag]
        share_of_sense = usage.count / sense_counts[key.sense]
        if usage.count < _RARE_COUNT:
            is_usual_lemma = share_of_sense >= 0.1 or (inventory_name == "framenet" and usage.mean_confidence >= 0.8)
            return share_of_lemma >= 0.3 and is_usual_lemma and usage.mean_confidence >= 0.5
        if usage.count < _FREQUENT_COUNT and usage.mean_confidence < 0.4:
            return False
        return share_of_lemma >= 0.2 or share_of_sense >= 0.2 or min(share_of_lemma, share_of_sense) >= 0.03

    return {key: usage for key, usage in usages.items() if is_reliable(key, usage)}


def collect_roles(sense: str, usage: Usage, inventory: Inventory | None) -> tuple[Role, ...]:
    """Return the roles that ``inventory`` defines for ``sense``. If it has none, those that are usual in ``usage``."""
    if inventory and (roles := inventory.roles_of(sense)):
        return roles
    counts = {role: slots.total() for role, slots in usage.count_slots().items()}
    return tuple(Role(role, True, "") for role, count in counts.items() if count >= _MIN_ROLE_SHARE * usage.count)


def build_lexical_units(usages: Mapping[UsageKey, Usage], inventory: Inventory | None) -> list[LexiconSense]:
    """Return a lexical unit for each of ``usages``, with the definitions in ``inventory``, by lemma and frequency."""
    attested_roles: defaultdict[str, set[str]] = defaultdict(set)
    for key, usage in usages.items():
        attested_roles[key.sense].update(usage.count_slots())
    units = []
    for (lemma, tag, frame), usage in sorted(usages.items(), key=lambda item: (item[0].lemma, -item[1].count, item[0])):
        roles = inventory.roles_of(frame) if inventory else ()
        undefined_roles = sorted(attested_roles[frame] - {role.name for role in roles})
        roles += tuple(Role(name, False, "") for name in undefined_roles)
        description = (inventory and inventory.describe(frame)) or ""
        units.append(LexiconSense(frame, lemma, (tag,), {frame: usage.count}, description, roles, usage))
    return units
