"""Role assignment from the predicate and the argument's dependency relation (van der Plas et al. 2014, section 5.2).

    P(role | predicate, relation) = count(predicate, relation, role) / count(predicate, relation)       (5)

The counts come from the source language. They apply to the target once source relations are mapped to target ones.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from rolecast.global_model.keys import find_argument_head, get_dependents, has_feature
from rolecast.global_model.partial_annotation import PLACEHOLDER_ROLE
from rolecast.model import Argument, Proposition, Provenance, Sentence, is_core_role, normalize_role
from rolecast.utils.counts import CountKey, group_by_prefix

PROVENANCE_METHOD = "global"
CORE_RELATIONS = frozenset(
    ("nsubj", "nsubj:pass", "csubj", "csubj:pass", "obj", "iobj", "ccomp", "xcomp", "obl:agent", "obl:arg")
)
_RELATIVE_TAGS = frozenset(("WDT", "WP", "WRB"))
_NOMINAL_TAGS = frozenset(("NOUN", "PROPN", "PRON"))
_DEFAULT_ROLE = "ARG1"


def count_roles(sentences: Iterable[Sentence]) -> Counter[CountKey]:
    """Return the counts of (sense, relation, role) triples in ``sentences``.

    As in the paper, the ``R-`` prefix is stripped, since a rule restores it, and ``C-`` arguments are skipped.
    """
    return Counter(
        (
            proposition.sense,
            _get_relation(sentence, find_argument_head(sentence, argument, proposition.anchor)),
            argument.role.removeprefix("R-"),
        )
        for sentence in sentences
        for proposition in sentence.propositions
        if proposition.sense
        for argument in proposition.arguments
        if argument.expressed and not argument.role.startswith("C-")
    )


def _get_relation(sentence: Sentence, token: int) -> str:
    return sentence.relations[token] if sentence.relations else ""


def build_relation_mapping(link_counts: Counter[CountKey]) -> dict[str, list[str]]:
    """Return the target relations for each source relation, from the ``link_counts`` of (source, target) relations.

    Each source relation maps to the target relation that it is most often linked to. A target relation that remains
    unmapped, such as French ``obl:arg`` beside ``obl:mod``, is added to its own most frequent source relation.
    """
    mapping = {source: [next(iter(targets))] for (source,), targets in group_by_prefix(link_counts).items()}
    mapped_targets = {targets[0] for targets in mapping.values()}
    for (target,), sources in group_by_prefix(
        Counter({key[::-1]: count for key, count in link_counts.items()})
    ).items():
        if target not in mapped_targets:
            mapping[next(iter(sources))].append(target)
    return mapping


class RoleModel(Struct, frozen=True, dict=True):
    """The counts of equation 5. Stored in ``models/global``, and bundled for English."""

    triples: list[tuple[CountKey, int]]
    """Each (sense, relation, role) with its count, sorted."""

    @classmethod
    def from_counts(cls, triple_counts: Counter[CountKey], relation_map: dict[str, list[str]] | None = None) -> Self:
        """Return the model for ``triple_counts``, with their relations translated by ``relation_map``.

        With no ``relation_map``, the relations are already those of the text to be labelled.
        """
        mapped_counts = Counter[CountKey]()
        for (sense, relation, role), count in triple_counts.items():
            for target_relation in [relation] if relation_map is None else relation_map.get(relation, [""]):
                mapped_counts[sense, target_relation, role] += count
        return cls(sorted(mapped_counts.items()))

    @cached_property
    def _role_counts(self) -> tuple[dict[CountKey, dict[str, int]], ...]:
        """Role counts by sense and relation, by relation, and by sense."""
        by_relation, by_sense = Counter[CountKey](), Counter[CountKey]()
        for (sense, relation, role), count in self.triples:
            by_relation[relation, role] += count
            by_sense[sense, role] += count
        return group_by_prefix(Counter(dict(self.triples))), group_by_prefix(by_relation), group_by_prefix(by_sense)

    @cached_property
    def _default_role(self) -> str | None:
        """``A1`` in the source's notation. None for frames, which share no roles."""
        roles = sorted({role for (_, _, role), _ in self.triples})
        return next((role for role in roles if normalize_role(role) == _DEFAULT_ROLE), None)

    def assign_roles(self, sentence: Sentence, proposition: Proposition) -> Proposition:
        """Return ``proposition``, which is in ``sentence``, with roles for its placeholder arguments.

        Roles are assigned from left to right, nouns of other clauses last. Only adjunct roles may repeat.
        """
        arguments, anchor = list(proposition.arguments), proposition.require_anchor()
        placeholders = [
            (find_argument_head(sentence, argument, anchor), index)
            for index, argument in enumerate(arguments)
            if argument.role == PLACEHOLDER_ROLE
        ]
        for head, index in sorted(placeholders, key=lambda item: (_is_nonlocal_noun(sentence, item[0], anchor), item)):
            prefix = "R-" if self._default_role and _is_relative_pronoun(sentence, head) else ""
            relation = _get_relation_to_predicate(sentence, head, anchor)
            ranked = self._rank_roles(proposition.sense or "", relation)
            if self._default_role and (relation in CORE_RELATIONS or _is_nonlocal_noun(sentence, head, anchor)):
                # The paper is given core roles only.
                ranked = ((role, probability) for role, probability in ranked if is_core_role(role))
            available = (
                (prefix + role, probability)
                for role, probability in ranked
                if _is_role_available(prefix + role, arguments)
            )
            role, probability = next(available, (PLACEHOLDER_ROLE, 0.0))
            provenance = Provenance(PROVENANCE_METHOD, round(probability, 3))
            arguments[index] = replace(arguments[index], role=role, provenance=provenance)
        return replace(proposition, arguments=tuple(arguments)) if placeholders else proposition

    def _rank_roles(self, sense: str, relation: str) -> Iterable[tuple[str, float]]:
        """Yield roles with their probabilities: by equation 5, and then by each back-off."""
        by_sense_and_relation, by_relation, by_sense = self._role_counts
        sense_counts, relation_counts = by_sense.get((sense,), {}), by_relation.get((relation,), {})
        if not self._default_role:
            relation_counts = {role: count for role, count in relation_counts.items() if role in sense_counts}
        default_counts = {self._default_role: 0} if self._default_role else {}
        for counts in (by_sense_and_relation.get((sense, relation), {}), relation_counts, default_counts, sense_counts):
            total = sum(counts.values()) or 1
            yield from ((role, count / total) for role, count in counts.items())


def _is_nonlocal_noun(sentence: Sentence, token: int, anchor: int) -> bool:
    """Return whether ``token`` is a noun of another clause, such as an antecedent or the subject of a modal."""
    if not (sentence.heads and sentence.tags):
        return False
    return sentence.heads[token] != anchor and sentence.tags[token] in _NOMINAL_TAGS


def _get_relation_to_predicate(sentence: Sentence, token: int, anchor: int) -> str:
    """Return the relation of ``token``. That of a preceding nonlocal noun is uninformative, so it counts as subject."""
    relation = _get_relation(sentence, token)
    if not (relation == "nsubj" or (relation and token < anchor and _is_nonlocal_noun(sentence, token, anchor))):
        return relation
    is_participle = _get_relation(sentence, anchor) == "acl" and has_feature(sentence, anchor, "Tense=Past")
    is_passive = is_participle or any(
        sentence.relations[dependent] == "aux:pass" for dependent in get_dependents(sentence, anchor)
    )
    return "nsubj:pass" if is_passive else "nsubj"


def _is_relative_pronoun(sentence: Sentence, token: int) -> bool:
    has_relative_tag = bool(sentence.fine_tags) and sentence.fine_tags[token] in _RELATIVE_TAGS
    return has_relative_tag or has_feature(sentence, token, "PronType=Rel")


def _is_role_available(role: str, arguments: Sequence[Argument]) -> bool:
    is_adjunct = not is_core_role(role) and "ARGM" in normalize_role(role)
    return is_adjunct or all(argument.role != role for argument in arguments)
