"""Normalizes and matches one sentence's gold and system propositions."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rolecast.evaluation.sentence_matching import UnitMapper
from rolecast.model import Argument, normalize_role

Units = frozenset[int]
LabelSet = frozenset[tuple[str, Units]]
"""Arguments, each as its role and its units."""


class NormalizedProposition(NamedTuple):
    """A proposition in common units and with canonical roles. All plain spans form one, with no predicate."""

    predicate: Units | None = None
    sense: str | None = None
    heads: LabelSet = frozenset()
    spans: LabelSet = frozenset()
    arguments_annotated: bool = True


def normalize_propositions(mapper: UnitMapper, *, is_framenet: bool) -> list[NormalizedProposition]:
    """Return the propositions of ``mapper.sentence``, normalized for scoring.

    With ``is_framenet``, a predicate has all of its units, so targets match if they overlap. Otherwise it has only its
    head, so predicates match if their heads are equal.
    """
    normalized = []
    plain_spans: list[Argument] = []
    for proposition in mapper.sentence.propositions:
        if proposition.anchor is not None:
            target = mapper.map_spans(proposition.predicate, proposition.characters) if is_framenet else None
            predicate = target or frozenset([mapper.map_head(proposition.anchor)])
            heads, spans = _normalize_arguments(mapper, proposition.arguments, is_framenet)
            normalized.append(
                NormalizedProposition(predicate, proposition.sense, heads, spans, proposition.arguments_annotated)
            )
        elif proposition.sense is None:
            plain_spans += proposition.arguments
    if plain_spans:
        heads, spans = _normalize_arguments(mapper, plain_spans, is_framenet=False)
        normalized.append(NormalizedProposition(heads=heads, spans=spans))
    return normalized


def _normalize_arguments(
    mapper: UnitMapper, arguments: Sequence[Argument], is_framenet: bool
) -> tuple[LabelSet, LabelSet]:
    """Return the head labels and the span labels. A ``C-`` span or a repeated frame element joins its predecessor."""
    heads = set()
    spans: list[tuple[str, Units]] = []
    for argument in sorted(arguments, key=lambda argument: argument.spans):
        # PropBank 3 renamed the purpose adjunct.
        role = normalize_role(argument.role).replace("ARGM-PNC", "ARGM-PRP")
        if role in ("V", "C-V"):
            continue
        if argument.head is not None:
            heads.add((role, frozenset([mapper.map_head(argument.head)])))
        if units := mapper.map_spans(argument.spans, argument.characters):
            continued_role = role if is_framenet else role[2:] if role.startswith("C-") else None
            index = next((index for index in reversed(range(len(spans))) if spans[index][0] == continued_role), None)
            if index is None:
                spans.append((role, units))
            else:
                spans[index] = spans[index][0], spans[index][1] | units
    return frozenset(heads), frozenset(spans)


def match_propositions(
    gold: list[NormalizedProposition], system: list[NormalizedProposition]
) -> Iterator[tuple[NormalizedProposition | None, NormalizedProposition | None]]:
    """Yield each ``gold`` and ``system`` proposition once, with its match or None. Equal senses are matched first."""
    unmatched_system = list(system)
    for require_same_sense in (True, False):
        unmatched_gold = []
        for expected in gold:
            candidates = (
                candidate
                for candidate in unmatched_system
                if _has_same_predicate(expected, candidate)
                and (candidate.sense == expected.sense or not require_same_sense)
            )
            if (predicted := next(candidates, None)) is None:
                unmatched_gold.append(expected)
            else:
                unmatched_system.remove(predicted)
                yield expected, predicted
        gold = unmatched_gold
    yield from ((expected, None) for expected in gold)
    yield from ((None, predicted) for predicted in unmatched_system)


def _has_same_predicate(gold: NormalizedProposition, system: NormalizedProposition) -> bool:
    if gold.predicate and system.predicate:
        return bool(gold.predicate & system.predicate)
    return gold.predicate == system.predicate
