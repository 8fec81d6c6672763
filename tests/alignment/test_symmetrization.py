"""The symmetrization methods on a small alignment matrix."""

import numpy as np
import pytest

from rolecast.alignment.candidates import Candidates, combine_posteriors
from rolecast.alignment.symmetrization import symmetrize_candidates

# B: both directions, f: forward only, b: backward only.
GRID = """
Bf....
..B...
..b..f
......
....b.
f.....
"""


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("probable", "0-0 1-2"),
        ("intersection", "0-0 1-2"),
        ("union", "0-0 0-1 1-2 2-2 2-5 4-4 5-0"),
        # 0-1 and 2-2 adjoin links; 4-4 joins two unlinked words; 2-5 and 5-0 each have an already linked word.
        ("grow-diag-final-and", "0-0 0-1 1-2 2-2 4-4"),
    ],
)
def test_method_selects_expected_links(method, expected):
    grid = np.array([list(row) for row in GRID.split()])
    source, target = np.array(np.nonzero(grid != "."), np.int32)
    forward, backward = (np.isin(grid[source, target], list(symbols)).astype(np.float32) for symbols in ("Bf", "Bb"))
    candidates = Candidates(np.array([0, 0, len(source)]), source, target, forward, backward)
    is_link = symmetrize_candidates(candidates, combine_posteriors(forward, backward), method)
    assert " ".join(f"{i}-{j}" for i, j in zip(source[is_link], target[is_link], strict=True)) == expected
