"""Divergences: roles that have a different grammatical function in the two languages.

[Mary]subject liked [the idea]object
[L'idée]subject a plu [à Marie]oblique
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from rolecast.corpus.predicate_records import is_participant
from rolecast.global_model.keys import find_argument_head, get_dependents
from rolecast.model import Pair, Proposition, Sentence
from rolecast.model.lexical_entries import get_lexical_entry
from rolecast.utils.counts import CountKey, group_by_prefix

_SUBJECT = "subject"
_FUNCTIONS_BY_RELATION = {
    **dict.fromkeys(("nsubj", "csubj"), _SUBJECT),
    **dict.fromkeys(("obj", "ccomp", "xcomp"), "object"),
    **dict.fromkeys(("iobj", "obl"), "oblique"),
}
_MIN_SHIFT_COUNT = 3


class FunctionShift(NamedTuple):
    lemma: str
    sense: str
    role: str
    source_function: str
    target_function: str
    occurrence_count: int
    """How often the role changed in this way, out of ``total_count``."""
    total_count: int

    @property
    def involves_subject(self) -> bool:
        return _SUBJECT in (self.source_function, self.target_function)


def count_functions(pairs: Iterable[Pair]) -> Counter[CountKey]:
    """Return counts of each projected role in ``pairs``, by lemma, sense, role and its functions on both sides.

    Passives are excluded, since they change functions within one language.
    """
    counts = Counter[CountKey]()
    for pair in pairs:
        source, target = pair.source, pair.target
        sources_by_sense: dict[str | None, Proposition | None] = {}
        for proposition in source.propositions:  # A repeated sense is ambiguous, and maps to None.
            sources_by_sense[proposition.sense] = None if proposition.sense in sources_by_sense else proposition
        for projected in target.propositions:
            original = sources_by_sense.get(projected.sense)
            if not (original and projected.sense and projected.provenance and projected.provenance.source):
                continue
            source_functions = _get_role_functions(source, original)
            target_functions = _get_role_functions(target, projected) if source_functions else {}
            if roles := sorted(source_functions.keys() & target_functions.keys()):
                lemma = get_lexical_entry(target, projected).lemma
                for role in roles:
                    counts[lemma, projected.sense, role, f"{source_functions[role]} {target_functions[role]}"] += 1
    return counts


def find_function_shifts(counts: Counter[CountKey]) -> list[FunctionShift]:
    """Return the roles in ``count_functions``'s ``counts`` that usually change function, most frequent first."""
    shifts = []
    for (lemma, sense, role), change_counts in group_by_prefix(counts).items():
        (change, count), total_count = next(iter(change_counts.items())), sum(change_counts.values())
        source_function, target_function = change.split()
        if source_function != target_function and count >= _MIN_SHIFT_COUNT and 2 * count > total_count:
            shifts.append(FunctionShift(lemma, sense, role, source_function, target_function, count, total_count))
    return shifts


def _get_role_functions(sentence: Sentence, proposition: Proposition) -> dict[str, str]:
    if (anchor := proposition.anchor) is None or not sentence.relations or not proposition.arguments:
        return {}
    relations = {index: sentence.relations[index] for index in get_dependents(sentence, anchor)}
    if any(relation.endswith((":pass", ":agent")) for relation in relations.values()):
        return {}
    heads = {
        argument.role: find_argument_head(sentence, argument, anchor)
        for argument in proposition.arguments
        if is_participant(argument)
    }
    return {
        role: function
        for role, head in heads.items()
        if (function := _FUNCTIONS_BY_RELATION.get(relations.get(head, "").partition(":")[0]))
    }
