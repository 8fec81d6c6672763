"""Which pairs and which rows of the label table have decisions, as masks that the queues and the lexicon subtract."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from rolecast.annotations.groups import GroupDecision, GroupDecisionSet, GroupKey
from rolecast.annotations.overlay import PairOverlay, overlay_review
from rolecast.annotations.revision_index import RevisionIndex
from rolecast.annotations.role_definitions import RoleDefinitions
from rolecast.annotations.sentence_review import Decision, ReviewStatus
from rolecast.model import Pair
from rolecast.review_server.index import SearchIndex
from rolecast.review_server.label_table import PREDICATE_INDEX, LabelTable, Mask, Rows


class Progress(NamedTuple):
    is_pair_finished: Mask
    is_label_decided: Mask


class ProgressTracker:
    """The progress of each reviewer through the run that ``index`` and ``revision_index`` describe."""

    def __init__(self, index: SearchIndex, revision_index: RevisionIndex) -> None:
        self._index, self._revision_index = index, revision_index
        self._entries: dict[str | None, tuple[Progress, set[int]]] = {}

    def invalidate_pairs(self, pair_indices: set[int]) -> None:
        """Note that the reviews of the pairs at ``pair_indices`` have changed."""
        for _, outdated_indices in self._entries.values():
            outdated_indices |= pair_indices

    def get_progress(self, reviewer: str | None) -> Progress:
        """Return the progress of ``reviewer``, or of all reviewers together if that is None."""
        if reviewer not in self._entries:
            progress = Progress(np.zeros(self._index.pair_count, bool), np.zeros(self._index.labels.row_count, bool))
            self._entries[reviewer] = progress, set(self._revision_index.reviewed_pair_indices)
        progress, outdated_indices = self._entries[reviewer]
        while outdated_indices:
            self._update_pair(progress, outdated_indices.pop(), reviewer)
        return progress

    def _update_pair(self, progress: Progress, pair_index: int, reviewer: str | None) -> None:
        review, rows = (
            self._revision_index.get_review(pair_index, reviewer),
            self._index.labels.get_pair_rows(pair_index),
        )
        is_finished = review is not None and review.is_finished
        progress.is_pair_finished[pair_index] = progress.is_label_decided[rows.start : rows.stop] = is_finished
        if review is None or is_finished:
            return
        pair = self._index.read_pair(pair_index)
        overlay = overlay_review(pair, review, self._index.scheme.inventory)
        for row in rows:
            path = find_label_path(self._index.labels, row, pair, overlay)
            progress.is_label_decided[row] = (
                path is None
                or overlay.get_decision(path).is_decided
                or overlay.decisions[path[0]].status is ReviewStatus.REJECTED
            )


def find_label_path(table: LabelTable, row: int, pair: Pair, overlay: PairOverlay) -> tuple[int, ...] | None:
    """Return the path in ``overlay`` of the label of ``pair`` in this ``row`` of ``table``, or None if it is gone."""
    proposition_index, argument_index = int(table["proposition_index"][row]), int(table["argument_index"][row])
    path = (proposition_index,) if argument_index == PREDICATE_INDEX else (proposition_index, argument_index)
    if overlay.pair is pair:
        return path

    # The links or the translation were edited, so the labels were projected again.
    def get_identity(decision: Decision) -> object:
        return decision.proposed and decision.proposed.name, decision.provenance and decision.provenance.source

    automatic, siblings, new_path = overlay_review(pair, None, None), overlay.decisions, []
    for depth in range(len(path)):
        identities = list(map(get_identity, siblings))
        if (identity := get_identity(automatic.get_decision(path[: depth + 1]))) not in identities:
            return None
        new_path.append(identities.index(identity))
        siblings = siblings[new_path[-1]].arguments
    return tuple(new_path)


def select_group_rows(table: LabelTable, key: GroupKey, exceptions: Iterable[str] = ()) -> Rows:
    """Return the rows of ``table`` for the predicates of the group ``key`` and their arguments, less ``exceptions``."""
    rows = table.get_lemma_rows(key.lemma)
    for column, value in (("sense", key.sense), ("pattern", key.pattern)):
        rows = rows if value is None else table.filter_rows(rows, column, value)
    if excluded := [tuple(map(int, instance_id.split("/"))) for instance_id in exceptions]:
        text_hashes = table["text_hash"][table["pair_index"][rows]]
        is_excluded = np.isin(text_hashes, [text_hash for text_hash, _ in excluded])
        for index in np.flatnonzero(is_excluded):
            is_excluded[index] = (text_hashes[index], table["anchor_offset"][rows[index]]) in excluded
        rows = rows[~is_excluded]
    return rows


def iter_undefined_roles(
    table: LabelTable, roles: RoleDefinitions, decision: GroupDecision
) -> Iterator[tuple[str, str | None, Rows]]:
    """Yield each role of the group of ``decision`` that its new sense lacks in ``roles``.

    With it come its counterpart, if any, and its rows of ``table``.
    """
    if decision.sense is None:
        return
    rows = select_group_rows(table, decision.key, decision.exceptions)
    rows = rows[~table.is_predicate[rows]]
    for old_sense in table.count_values("sense", rows):
        sense_rows = table.filter_rows(rows, "sense", old_sense)
        role_map = roles.map_roles(table.count_values("role", sense_rows), old_sense, decision.sense)
        for role, counterpart in role_map.items():
            yield role, counterpart, table.filter_rows(sense_rows, "role", role)


class GroupCoverage:
    """The rows of ``table`` that group decisions cover. ``roles`` has the roles of the senses that they give."""

    def __init__(self, table: LabelTable, roles: RoleDefinitions) -> None:
        self._table, self._roles, self._groups = table, roles, GroupDecisionSet(())
        self.is_covered = np.zeros(table.row_count, bool)
        self.changed_senses: dict[str, list[tuple[str, Rows]]] = {}
        """For each lemma, the senses that decisions give, each with the rows that get it."""
        self.changed_roles: dict[str, list[tuple[str, Rows]]] = {}
        """The same for roles."""

    def update_groups(self, groups: GroupDecisionSet) -> None:
        """Make ``groups`` the current decisions. Only the lemmas whose decisions have changed are computed again."""
        previous, self._groups = self._groups.by_lemma, groups
        for lemma in previous.keys() | groups.by_lemma.keys():
            if (decisions := groups.by_lemma.get(lemma, {})) != previous.get(lemma):
                self.is_covered[self._table.get_lemma_rows(lemma)], self.changed_senses[lemma] = False, []
                self.changed_roles[lemma] = []
                for decision in decisions.values():
                    self._add_decision(decision)

    def _add_decision(self, decision: GroupDecision) -> None:
        table, key = self._table, decision.key
        rows = select_group_rows(table, key, decision.exceptions)
        if decision.sense not in (None, key.sense):
            self.changed_senses[key.lemma].append((decision.sense or "", rows))
        for _, counterpart, role_rows in iter_undefined_roles(table, self._roles, decision):
            if counterpart:
                self.changed_roles[key.lemma].append((counterpart, role_rows))
        for slot, new_role in decision.slot_roles.items():
            if new_role:
                role, _, function = slot.partition("=")
                role_rows = table.filter_rows(table.filter_rows(rows, "role", role), "function", function)
                self.changed_roles[key.lemma].append((new_role, role_rows[table["is_in_pattern"][role_rows] != 0]))
        is_covered = table.is_predicate[rows] & decision.decides_predicate
        is_covered |= decision.is_rejected if key.pattern is None else table["is_in_pattern"][rows] != 0
        self.is_covered[rows[is_covered]] = True
