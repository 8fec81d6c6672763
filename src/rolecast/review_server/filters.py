"""The filters of the queues. The lemma, sense, role and method must all hold of one predicate."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rolecast.annotations.groups import get_entry_lemma
from rolecast.annotations.overlay import GROUP_METHOD, REVIEW_METHOD, RULE_METHOD, PairOverlay
from rolecast.annotations.rules import Rule
from rolecast.annotations.rules.actions import RuleAction
from rolecast.annotations.sentence_review import Decision, Label, ReviewStatus
from rolecast.corpus.query import PredicateQuery
from rolecast.model import Proposition
from rolecast.review_server.label_table import LabelTable, Mask, Rows
from rolecast.review_server.session import ReviewSession

_COLUMN_BY_FEATURE = {"predicate": "anchor_lemma", "sense": "sense", "role": "role", "method": "method"}


@dataclass(frozen=True)
class Filters:
    """An empty value is no condition."""

    text: str = ""
    lemma: str = ""
    sense: str = ""
    role: str = ""
    method: str = ""
    drop: str = ""

    @cached_property
    def query(self) -> PredicateQuery:
        return PredicateQuery(lemma=self.lemma, sense=self.sense, role=self.role)

    @property
    def constrains_labels(self) -> bool:
        return bool(self.lemma or self.sense or self.role or self.method)


def match_pairs(session: ReviewSession, filters: Filters) -> Mask:
    """Return for each pair of ``session`` whether it meets the conditions of ``filters`` on text and drop reason."""
    mask = session.index.match_text(filters.text)
    return mask & session.index.match_drop_reason(filters.drop) if filters.drop else mask.copy()


def match_label_rows(session: ReviewSession, filters: Filters) -> Mask:
    """Return for each automatic label of ``session`` whether it meets the other conditions of ``filters``.

    For the method ``rule``, the result includes every label that a rule might change: see :func:`iter_matching_paths`.
    """
    table, query = session.index.labels, filters.query
    mask = table.match_values("lemma", query.matches_lemma) if filters.lemma else np.ones(table.row_count, bool)
    if filters.method == RULE_METHOD:  # The sense and the role may be a rule's result, which the table does not have.
        return mask & match_rule_candidates(table, session.enabled_rule_set.rules)
    if filters.sense:
        has_sense = table.match_values("sense", query.matches_sense)
        for changes in session.coverage.changed_senses.values():
            for sense, rows in changes:
                has_sense[rows] |= query.matches_sense(sense)
        mask &= has_sense
    if filters.role:
        has_role = table.match_role(query)
        for changes in session.coverage.changed_roles.values():
            for role, rows in changes:
                has_role[rows] |= query.matches_slot(role, "", "")
        mask &= has_role
    if filters.method == GROUP_METHOD:
        mask &= session.coverage.is_covered
    elif filters.method:
        mask &= table.match_values("method", filters.method.__eq__)
    return mask


def match_rule_candidates(table: LabelTable, rules: Iterable[Rule]) -> Mask:
    """Return for each row of ``table`` whether one of ``rules`` may apply, as far as the table can tell."""
    mask = np.zeros(table.row_count, bool)
    condition_sets = {
        tuple(
            (_COLUMN_BY_FEATURE[feature], value)
            for feature, value in zip(rule.features, rule.values, strict=True)
            if feature in _COLUMN_BY_FEATURE and (feature != "method" or rule.action is not RuleAction.ADD)
        )
        for rule in rules
    }
    for conditions in condition_sets:
        if not conditions:
            return ~np.zeros_like(mask)
        (column, value), *other_conditions = sorted(conditions)
        rows: Rows = np.flatnonzero(table[column] == table.get_id(column, value))
        for column, value in other_conditions:
            rows = table.filter_rows(rows, column, value)
        mask[rows] = True
    return mask


def iter_matching_paths(overlay: PairOverlay, filters: Filters, *, current: bool) -> Iterator[tuple[int, ...]]:
    """Yield the paths of the labels of ``overlay`` that meet the conditions of ``filters`` on labels.

    If ``current`` is true, only the labels' current names count. Otherwise their automatic names count too.
    """
    query, sentence = filters.query, overlay.pair.target

    def get_names(decision: Decision) -> set[str]:
        if current and decision.status is ReviewStatus.REJECTED:
            return set()
        return {decision.label.name or "", (decision.label if current else decision.original_label).name or ""}

    def has_method(decision: Decision) -> bool:
        methods = {RULE_METHOD: decision.rules, GROUP_METHOD: decision.group, REVIEW_METHOD: decision.is_decided}
        provenance_method = decision.provenance and decision.provenance.method
        return not filters.method or bool(methods.get(filters.method, provenance_method == filters.method))

    for index, predicate in enumerate(overlay.decisions):
        label = predicate.label
        proposition = sentence.propositions[index] if predicate.proposed else Proposition(label.spans, head=label.head)
        if filters.lemma and not query.matches_lemma(get_entry_lemma(sentence, proposition)):
            continue
        if filters.sense and not any(map(query.matches_sense, get_names(predicate))):
            continue
        if not filters.role and label != Label() and has_method(predicate):
            yield (index,)
        for argument_index, argument in enumerate(predicate.arguments):
            if any(query.matches_slot(role, "", "") for role in get_names(argument)) and has_method(argument):
                yield index, argument_index
