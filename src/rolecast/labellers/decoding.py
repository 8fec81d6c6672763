"""Constrained decoding of per-candidate role probabilities into arguments, shared by all labellers."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from rolecast.labellers.lexicon import PREDICATE_PART
from rolecast.model import normalize_role

Indices = NDArray[np.int64]
Probabilities = NDArray[np.float32]

_ROLE_THRESHOLD = 0.38
"""The F1-optimal threshold is about half the attainable F1, and so below 0.5."""
_REPEATED_ROLE_THRESHOLD = 0.9


@cache
def _is_repeatable(role: str) -> bool:
    """Adjuncts and continuations repeat freely; numbered roles and frame elements only above a higher threshold."""
    return role == PREDICATE_PART or role.startswith("C-") or "ARGM" in normalize_role(role)


def decode_roles(
    predicate_indices: Indices,
    roles: Indices,
    probabilities: Probabilities,
    role_names: Sequence[str],
    *,
    positions_given: bool,
) -> tuple[Indices, Indices]:
    """Greedily assign at most one role to each candidate, in descending order of probability.

    Args:
        predicate_indices: The predicate of each candidate.
        roles: Each candidate's top role ids, best first. Id 0 is "no role".
        probabilities: The probability of each entry of ``roles``.
        role_names: The name of each role id.
        positions_given: Whether the candidates are known to be arguments, so that each gets a role.

    Returns:
        The rows and the columns of the selected entries of ``roles``, in row order.
    """
    rows, columns = np.nonzero((roles > 0) & (probabilities > (0 if positions_given else _ROLE_THRESHOLD)))
    order = np.argsort(-probabilities[rows, columns], kind="stable")
    rows, columns = rows[order], columns[order]
    confident = probabilities[rows, columns] > _REPEATED_ROLE_THRESHOLD
    entries = np.stack([rows, columns, predicate_indices[rows], roles[rows, columns], confident])
    column_by_row: dict[int, int] = {}
    assigned_roles = set()
    for row, column, predicate_index, role, is_confident in entries.T.tolist():
        if row not in column_by_row and (
            is_confident or (predicate_index, role) not in assigned_roles or _is_repeatable(role_names[role])
        ):
            column_by_row[row] = column
            assigned_roles.add((predicate_index, role))
    if positions_given:
        column_by_row = dict.fromkeys(range(len(predicate_indices)), 0) | column_by_row
    selected = np.array(sorted(column_by_row.items()), np.int64).reshape(-1, 2)
    return selected[:, 0], selected[:, 1]


def resolve_overlaps(
    predicate_indices: Indices, heads: Indices, starts: Indices, ends: Indices, confidences: Probabilities
) -> None:
    """Where adjacent spans of one predicate overlap, move the less confident boundary.

    Args:
        predicate_indices: The predicate of each argument.
        heads: The head of each argument, ascending within a predicate.
        starts: The start of each span. Modified in place.
        ends: The exclusive end of each span. Modified in place.
        confidences: For each argument, the probabilities of its start and of its end.
    """
    same_predicate = predicate_indices[1:] == predicate_indices[:-1]
    overlapping = same_predicate & (heads[1:] > heads[:-1]) & (ends[:-1] > starts[1:])
    for left in np.flatnonzero(overlapping).tolist():
        boundary = ends[left] if confidences[left, 1] > confidences[left + 1, 0] else starts[left + 1]
        ends[left] = starts[left + 1] = min(max(boundary, heads[left] + 1), heads[left + 1])
