"""Native rolesets, such as ``commencer.01``, from the source rolesets that a lemma has in the corpus.

Source rolesets become one native roleset (``begin.01`` and ``start.01``) if they are near-synonyms and have the same
roles. Rolesets of one source lemma never do, since its frame file states that they differ.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from math import sqrt

from rolecast.inventory import Inventory
from rolecast.publishing.entries import LexiconSense, collect_roles
from rolecast.publishing.numbering import RolesetNumbers, format_roleset_id
from rolecast.publishing.usage import Usage, UsageKey, merge_usages

_MIN_TRANSLATION_OVERLAP = 0.4
_FUNCTION_BY_RELATION = {"nsubj": "subject", "csubj": "subject", "nsubj:pass": "object", "obl:agent": "subject"}
_FUNCTION_BY_RELATION |= dict.fromkeys(("obj", "ccomp", "xcomp"), "object")


def build_rolesets(
    usages: Mapping[UsageKey, Usage], inventory: Inventory | None, numbers: RolesetNumbers
) -> list[LexiconSense]:
    """Return the native rolesets of ``usages`` in the order of their ids.

    ``inventory`` defines the source rolesets. Those that ``numbers`` already has keep their native roleset, and the
    others are added to it.
    """
    grouped: defaultdict[str, defaultdict[str, list[Usage]]] = defaultdict(lambda: defaultdict(list))
    tag_counts: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    lemma_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (lemma, tag, sense), usage in usages.items():
        grouped[lemma][sense].append(usage)
        tag_counts[lemma, sense][tag] += usage.count
        lemma_counts[sense][lemma] += usage.count
    rolesets = []
    for lemma, usage_lists in grouped.items():
        merged = {sense: merge_usages(usage_list) for sense, usage_list in usage_lists.items()}
        usage_by_sense = dict(sorted(merged.items(), key=lambda item: (-item[1].count, item[0])))
        groups = _group_senses(lemma, usage_by_sense, lemma_counts, inventory, numbers)
        for number, senses in sorted(groups.items()):
            usage = merge_usages([usage_by_sense[sense] for sense in senses])
            tags = sum((tag_counts[lemma, sense] for sense in senses), Counter[str]())
            rolesets.append(
                LexiconSense(
                    format_roleset_id(lemma, number),
                    lemma,
                    tuple(tag for tag, _ in tags.most_common()),
                    {sense: usage_by_sense[sense].count for sense in senses},
                    _describe_roleset(senses, inventory),
                    collect_roles(senses[0], usage, inventory),
                    usage,
                )
            )
    return rolesets


def get_source_lemma(roleset: str) -> str:
    """Return the lemma in the id ``roleset``: ``give up`` for ``give_up.07``."""
    return (roleset.rpartition(".")[0] or roleset).replace("_", " ")


def _group_senses(
    lemma: str,
    usages: dict[str, Usage],
    lemma_counts: Mapping[str, Counter[str]],
    inventory: Inventory | None,
    numbers: RolesetNumbers,
) -> dict[int, list[str]]:
    """Return the senses of ``lemma`` by native number. ``usages`` and each group are in descending order of count."""

    def can_join(sense: str, group: list[str]) -> bool:
        return (
            get_source_lemma(sense) not in map(get_source_lemma, group)
            and _are_near_synonyms(sense, group[0], lemma_counts, inventory)
            and _have_same_definitions(sense, group[0], usages, inventory)
            and _have_same_realizations(usages[sense], usages[group[0]])
        )

    groups: dict[int, list[str]] = {}
    for sense in usages:
        if (number := numbers.get_number(lemma, sense)) is not None:
            groups.setdefault(number, []).append(sense)
    for sense in usages:
        if numbers.get_number(lemma, sense) is None:
            number = next((number for number, group in groups.items() if can_join(sense, group)), None)
            groups.setdefault(numbers.assign_number(lemma, sense, number), []).append(sense)
    return {number: sorted(group, key=list(usages).index) for number, group in groups.items()}


def _are_near_synonyms(
    first: str, second: str, lemma_counts: Mapping[str, Counter[str]], inventory: Inventory | None
) -> bool:
    """One's gloss names the other, or the corpus translates both by the same lemmas."""
    for sense, other_sense in ((first, second), (second, first)):
        gloss = (inventory and inventory.describe(sense)) or ""
        phrases = (f"{phrase.strip().removeprefix('to ')} " for phrase in re.split("[,;/:]", gloss))
        if any(phrase.startswith(f"{get_source_lemma(other_sense)} ") for phrase in phrases):
            return True
    first_counts, second_counts = lemma_counts[first], lemma_counts[second]
    shared_lemmas = first_counts.keys() & second_counts.keys()
    # One shared lemma is no evidence, since it may be polysemous. The overlap is the Bhattacharyya coefficient.
    overlap = sum(sqrt(first_counts[lemma] * second_counts[lemma]) for lemma in sorted(shared_lemmas))
    threshold = _MIN_TRANSLATION_OVERLAP * sqrt(first_counts.total() * second_counts.total())
    shared_verbs = {max(re.split("[ '’]", lemma), key=len) for lemma in shared_lemmas}  # Without their clitics.
    return len(shared_verbs) > 1 and overlap >= threshold


def _have_same_definitions(sense: str, main_sense: str, usages: dict[str, Usage], inventory: Inventory | None) -> bool:
    """Each role that ``sense`` usually has must be defined with the same function tag in ``main_sense``."""
    if not (inventory and inventory.roles_of(sense) and inventory.roles_of(main_sense)):
        return True
    for role in collect_roles(sense, usages[sense], None):
        definition, main_definition = inventory.get_role(sense, role.name), inventory.get_role(main_sense, role.name)
        if definition and (main_definition is None or definition.function != main_definition.function):
            return False
    return True


def _have_same_realizations(first: Usage, second: Usage) -> bool:
    """The subject and the object must usually have the same role in both."""
    first_roles, second_roles = _find_usual_roles(first), _find_usual_roles(second)
    return all(first_roles[function] == second_roles[function] for function in first_roles.keys() & second_roles.keys())


def _find_usual_roles(usage: Usage) -> dict[str, str]:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for role, slots in usage.count_slots().items():
        for (relation, _), count in slots.items():
            if function := _FUNCTION_BY_RELATION.get(relation):
                counts[function][role] += count
    return {function: roles.most_common(1)[0][0] for function, roles in counts.items()}


def _describe_roleset(senses: list[str], inventory: Inventory | None) -> str:
    lemmas, gloss = list(map(get_source_lemma, senses)), inventory and inventory.describe(senses[0])
    if not gloss or gloss in lemmas:
        return ", ".join(lemmas)
    new_lemmas = [lemma for lemma in lemmas if not re.match(rf"{re.escape(lemma)}\b", gloss)]
    if len(new_lemmas) < len(lemmas):  # The gloss starts with a lemma, as in "stop, putting a stop to".
        return ", ".join([*new_lemmas, gloss])
    return f"{', '.join(lemmas)}: {gloss}"
