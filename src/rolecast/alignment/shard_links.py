"""The links of a shard of sentence pairs, as columns."""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rolecast.alignment.candidates import Candidates
from rolecast.alignment.settings import Symmetrization
from rolecast.alignment.symmetrization import symmetrize_candidates
from rolecast.formats.links import append_probabilities, format_link, format_link_line
from rolecast.model import Link, Links

_MIN_POSSIBLE_LINK_PROBABILITY = 0.1
_NO_SCORES = np.zeros(0)


class Alignment(NamedTuple):
    """Pair i has rows ``offsets[i]`` to ``offsets[i + 1]``. A row that is not ``sure`` is a possible link."""

    offsets: NDArray[np.int64]
    source: NDArray[np.int32]
    target: NDArray[np.int32]
    probability: NDArray[np.float32]
    sure: NDArray[np.bool_]
    parallelism: NDArray[np.float64] = _NO_SCORES
    """A score per sentence pair, or empty if parallelism was not scored."""
    is_nonparallel: NDArray[np.bool_] = _NO_SCORES.astype(np.bool_)
    """Likewise, whether each pair is evidently not a translation."""

    @classmethod
    def from_candidates(cls, candidates: Candidates, probability: NDArray[np.float32], method: Symmetrization) -> Self:
        """Return the ``candidates`` that ``method`` selects as sure links, plus possible links by ``probability``."""
        sure = symmetrize_candidates(candidates, probability, method)
        rows = np.flatnonzero(sure | (probability > _MIN_POSSIBLE_LINK_PROBABILITY))
        columns = candidates.source[rows], candidates.target[rows], np.minimum(probability[rows], 1), sure[rows]
        return cls(np.searchsorted(rows, candidates.offsets), *columns)

    def to_links(self) -> list[Links]:
        """Return the sure and possible links of each sentence pair."""
        columns = self.source, self.target, self.probability.astype(float).round(3), self.sure
        links = list(map(Link, *(column.tolist() for column in columns)))
        return [tuple(links[start:end]) for start, end in pairwise(self.offsets.tolist())]

    def to_pharaoh(self, include_probabilities: bool = False) -> str:
        """Return the sure links in Pharaoh format, a line per pair: ``0-1:0.98`` with ``include_probabilities``."""
        rows = np.flatnonzero(self.sure)
        width = int(self.target.max(initial=0)) + 1
        codes = self.source[rows] * width + self.target[rows]
        distinct_codes = np.flatnonzero(np.bincount(codes))  # Formatting millions of links one by one would be slow.
        text_by_code = np.empty(codes.max(initial=0) + 1, object)
        text_by_code[distinct_codes] = [format_link(*divmod(code, width)) for code in distinct_codes.tolist()]
        fields = text_by_code[codes].tolist()
        if include_probabilities:
            fields = append_probabilities(fields, self.probability[rows].tolist())
        offsets = np.searchsorted(rows, self.offsets).tolist()
        return "".join([format_link_line(fields[start:end]) for start, end in pairwise(offsets)])
