"""Symmetrization: combining the forward and backward alignments into one set of links (Koehn et al. 2003)."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rolecast.alignment.candidates import Candidates
from rolecast.alignment.settings import Symmetrization

_NEIGHBOR_OFFSETS = ((-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1))
Cell = tuple[int, int]
"""A (source index, target index) cell of the alignment matrix."""


def symmetrize_candidates(
    candidates: Candidates, probability: NDArray[np.float32], method: Symmetrization
) -> NDArray[np.bool_]:
    """Return a mask of the ``candidates`` that ``method`` selects as links.

    ``probable`` selects those whose ``probability`` exceeds 0.5. The other methods combine the directional alignments,
    which consist of the candidates whose posterior in that direction exceeds 0.5.
    """
    if method == "probable":
        return probability > 0.5
    forward, backward = candidates.forward > 0.5, candidates.backward > 0.5
    if method == "intersection":
        return forward & backward
    if method == "union":
        return forward | backward
    cells = list(zip(candidates.source.tolist(), candidates.target.tolist(), strict=True))
    is_link: list[bool] = []
    for start, end in pairwise(candidates.offsets.tolist()):
        pair_cells = cells[start:end]
        links = _apply_grow_diag_final_and(
            *({pair_cells[index] for index in np.flatnonzero(mask[start:end])} for mask in (forward, backward))
        )
        is_link += [cell in links for cell in pair_cells]
    return np.array(is_link, np.bool_)


def _apply_grow_diag_final_and(forward: set[Cell], backward: set[Cell]) -> set[Cell]:
    links = forward & backward
    linked_sources, linked_targets = {i for i, _ in links}, {j for _, j in links}
    unidirectional = sorted(forward ^ backward)

    def add_link(i: int, j: int) -> None:
        links.add((i, j))
        linked_sources.add(i)
        linked_targets.add(j)

    previous_count = -1
    while previous_count < len(links):
        previous_count = len(links)
        for i, j in unidirectional:
            has_unlinked_word = i not in linked_sources or j not in linked_targets
            if has_unlinked_word and any((i + di, j + dj) in links for di, dj in _NEIGHBOR_OFFSETS):
                add_link(i, j)
    for i, j in sorted(unidirectional, key=backward.__contains__):
        if i not in linked_sources and j not in linked_targets:
            add_link(i, j)
    return links
