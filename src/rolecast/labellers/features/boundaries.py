"""Features for the boundaries of argument spans. Learning them corrects many of the parser's attachment errors.

Template names, which are hashed and so cannot change:

    p, a                the predicate, and the argument's head
    in, out             the tokens just inside and just outside the boundary
    kept, cut           the roots of the last included constituent, and of the largest excluded one
    inside, outside     whether ``in`` and ``out`` are outside the head's subtree, in it, or the head itself
    crossed             the number of dependency arcs that cross the boundary
    above               whether the head dominates the predicate
    room, blocker       the distance to the span's limit, and whether an argument or the predicate sets that limit
    marks               the number of punctuation tokens between the head and the boundary
"""

import numpy as np
from numba import njit

from rolecast.labellers.decoding import Indices
from rolecast.labellers.features.candidate_sets import (
    CandidateSets,
    FeatureTemplates,
    bucket_values,
    build_uniform_sets,
)
from rolecast.labellers.features.token_table import Column, TokenTable

_TEMPLATES = FeatureTemplates("""
    side+inside+outside+crossed side+role+inside+outside side+role+length side+a.relation+inside+outside+above
    side+in.word side+out.word side+in.fine+out.fine side+in.relation+out.relation side+in.word+outside
    side+out.word+inside side+out.fine+out.next.fine side+in.fine+in.previous.fine side+in.tag+in.next.tag
    side+out.tag+out.previous.tag side+kept.relation+inside+above side+cut.relation+outside+above
    side+cut.relation+cut.marker.lemma+outside side+kept.relation+kept.marker.lemma+inside
    side+role+cut.relation+outside+p.relation side+role+kept.relation+p.relation side+a.tag+length+crossed
    side+a.lemma+out.word side+p.lemma+out.word side+role+out.word side+role+in.word side+room+blocker+out.tag
    side+room+role+blocker side+marks+in.punctuation+out.punctuation side+a.fine+out.fine+outside
    side+cut.lemma+outside side+above+p.tag+p.relation+in.relation
""")
_MAX_HEAD_DISTANCE = 80
_MAX_CROSSED_ARCS = 1


def build_boundary_sets(
    table: TokenTable, anchors: Indices, predicate_indices: Indices, heads: Indices, roles: Indices
) -> tuple[CandidateSets, Indices]:
    """Build two candidate sets per argument: one for its first token, and one for its last.

    A span excludes the predicate and the heads of the predicate's other arguments.

    Args:
        table: The batch, which all token indices refer to.
        anchors: The token of each predicate.
        predicate_indices: Each argument's index into ``anchors``, in ascending order.
        heads: Each argument's head token.
        roles: Each argument's role id.

    Returns:
        The candidate sets, and the boundary token of each row.
    """
    predicates = anchors[predicate_indices]
    sentence_indices = table.sentence_indices[heads]
    left_limits = np.maximum(table.starts[sentence_indices], heads - _MAX_HEAD_DISTANCE)
    right_limits = np.minimum(table.ends[sentence_indices] - 1, heads + _MAX_HEAD_DISTANCE)
    limits = np.stack([left_limits, right_limits], axis=1)
    punctuation = table.get_column("punctuation")
    rows, row_offsets = _enumerate_boundaries(
        predicates, predicate_indices, heads, limits, table.links["parent"], punctuation
    )
    argument, side, boundary, inside, outside, crossed, dominates, included, excluded, margin, limit_kind = rows.T
    head = heads[argument]
    punctuation_counts = np.cumsum(punctuation, dtype=np.int64)
    columns = {
        "side": side,
        "inside": inside,
        "outside": outside,
        "crossed": crossed,
        "above": dominates,
        "blocker": limit_kind,
        "role": roles[argument],
        "length": bucket_values(boundary - head),
        "room": np.minimum(margin, 3),
        "marks": np.minimum(np.abs(punctuation_counts[boundary] - punctuation_counts[head]), 3),
    }
    tokens = {
        "p": predicates[argument],
        "a": head,
        "in": boundary,
        "out": boundary + side,
        "kept": included,
        "cut": excluded,
    }
    return build_uniform_sets(_TEMPLATES.compute_keys(table, tokens, columns), row_offsets, 1), boundary


@njit(inline="always")
def _find_constituent(token: int, head: int, parents: Indices) -> tuple[int, int]:
    """Return the position of ``token``, and the root of its constituent.

    The position is 0 outside the subtree of ``head``, 1 inside it, and 2 for ``head`` itself.
    """
    while token and token != head:
        parent = parents[token]
        if parent == head:
            return 1, token
        if _is_ancestor(parent, head, parents):
            break
        token = parent
    return 2 * (token == head), token


@njit(inline="always")
def _is_ancestor(ancestor: int, token: int, parents: Indices) -> bool:
    while token and token != ancestor:
        token = parents[token]
    return token == ancestor


@njit(cache=True, nogil=True)
def _enumerate_boundaries(
    predicates: Indices,
    predicate_indices: Indices,
    heads: Indices,
    limits: Indices,
    parents: Indices,
    punctuation: Column,
) -> tuple[Indices, Indices]:
    """Return a row of attributes for each candidate boundary, and the row offsets of the sets."""
    rows = np.empty((np.sum(limits[:, 1] - limits[:, 0] + 2), 11), np.int64)
    row_offsets, row_count = np.zeros(2 * len(heads) + 1, np.int64), 0
    for argument, head in enumerate(heads):
        predicate, predicate_index = predicates[argument], predicate_indices[argument]
        dominates = np.int64(_is_ancestor(head, predicate, parents))
        first_sibling = np.searchsorted(predicate_indices, predicate_index)
        sibling_heads = heads[first_sibling : np.searchsorted(predicate_indices, predicate_index + 1)]
        for side_index, side in enumerate((-1, 1)):
            limit, limit_kind = limits[argument, side_index], 0
            for sibling_head in sibling_heads:
                if 0 < (sibling_head - head) * side <= (limit - head) * side and head != predicate:
                    limit, limit_kind = sibling_head - side, 1
            if 0 < (predicate - head) * side <= (limit - head) * side:
                limit, limit_kind = predicate - side, 2
            # A difference array of the arcs that cross each boundary, except arcs that reach or pass the head.
            crossing_deltas = np.zeros(abs(limit - head) + 2, np.int64)
            for token in range(head + side, limit + side, side):
                distance, parent_distance = (token - head) * side, (parents[token] - head) * side
                if parents[token] and parent_distance > 0 and not punctuation[token]:
                    crossing_deltas[min(distance, parent_distance)] += 1
                    crossing_deltas[min(max(distance, parent_distance), len(crossing_deltas) - 1)] -= 1
            crossed = 0
            for length in range(abs(limit - head) + 1):
                boundary, crossed = head + side * length, crossed + crossing_deltas[length]
                if crossed <= _MAX_CROSSED_ARCS or boundary == limit:
                    inside, included = _find_constituent(boundary, head, parents)
                    outside, excluded = _find_constituent(boundary + side, head, parents)
                    values = (
                        argument,
                        side,
                        boundary,
                        inside,
                        outside,
                        crossed,
                        dominates,
                        included,
                        excluded,
                        abs(limit - boundary),
                        limit_kind,
                    )
                    for column, value in enumerate(values):
                        rows[row_count, column] = value
                    row_count += 1
            row_offsets[2 * argument + side_index + 1] = row_count
    return rows[:row_count], row_offsets
