"""A run's automatic labels as NumPy columns, so that filtering and counting millions of them takes milliseconds."""

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rolecast.corpus.query import PredicateQuery, fold_text

Rows = NDArray[np.integer]
Mask = NDArray[np.bool_]

NAME_COLUMNS = ("lemma", "anchor_lemma", "sense", "pattern", "role", "function", "method")
"""These hold indices into a vocabulary. An argument's row repeats its predicate's lemmas, sense and pattern."""
NUMBER_COLUMNS = ("pair_index", "proposition_index", "argument_index", "anchor_offset", "is_in_pattern", "is_projected")
PREDICATE_INDEX = -1
"""The ``argument_index`` of a predicate's own row."""


class LabelTable:
    """One row per label, in corpus order.

    Args:
        columns: The arrays, by name. Besides those above, there are ``confidence`` and ``uncertainty``.
        vocabularies: The values of each of ``NAME_COLUMNS``.
    """

    def __init__(self, columns: Mapping[str, np.ndarray], vocabularies: Mapping[str, list[str]]) -> None:
        self.columns, self.vocabularies = columns, vocabularies
        self.row_count = len(columns["pair_index"])
        self._ids = {name: {value: id for id, value in enumerate(values)} for name, values in vocabularies.items()}
        self._value_counts: dict[str, list[tuple[str, str, int]]] = {}

    def __getitem__(self, column: str) -> np.ndarray:
        return self.columns[column]

    @cached_property
    def is_predicate(self) -> Mask:
        return np.asarray(self["argument_index"] == PREDICATE_INDEX)

    def get_id(self, column: str, value: str) -> int:
        """Return the id of ``value`` in ``column``, or -1 if no label has it."""
        return self._ids[column].get(value, -1)

    def get_pair_rows(self, pair_index: int) -> range:
        """Return the rows of the pair at ``pair_index``."""
        return range(*self["pair_starts"][pair_index : pair_index + 2].tolist())

    def get_lemma_rows(self, lemma: str) -> Rows:
        """Return the rows of the predicates of the entry ``lemma`` and of their arguments."""
        lemma_id = self.get_id("lemma", lemma)
        start, end = self["lemma_starts"][lemma_id : lemma_id + 2] if lemma_id >= 0 else (0, 0)
        return self["lemma_order"][start:end]

    def filter_rows(self, rows: Rows, column: str, value: str) -> Rows:
        """Return those of ``rows`` that have ``value`` in ``column``."""
        return rows.compress(self[column][rows] == self.get_id(column, value))

    def match_values(self, column: str, is_match: Callable[[str], bool]) -> Mask:
        """Return for each row whether ``is_match`` holds of its value in ``column``."""
        matches = np.fromiter(map(is_match, self.vocabularies[column]), bool)
        ids = np.flatnonzero(matches).tolist()
        return np.asarray(self[column] == ids[0] if len(ids) == 1 else matches.take(self[column]))

    def match_role(self, query: PredicateQuery) -> Mask:
        """Return for each row whether it is an argument that has the role in ``query``."""
        return self.match_values("role", lambda role: bool(role) and query.matches_slot(role, "", ""))

    def count_values(self, column: str, rows: Rows) -> dict[str, int]:
        """Return how many of ``rows`` have each value in ``column``, most frequent first."""
        counts, values = np.bincount(self[column][rows]), self.vocabularies[column]
        ids = np.flatnonzero(counts)
        return {values[id]: int(counts[id]) for id in ids[np.argsort(-counts[ids], kind="stable")]}

    def get_facet_counts(self, column: str, prefix: str = "", limit: int = 50) -> dict[str, int]:
        """Return the label counts of the ``limit`` most frequent values in ``column`` that start with ``prefix``."""
        if column not in self._value_counts:
            counts = zip(self.vocabularies[column], self[f"{column}_counts"].tolist(), strict=True)
            entries = ((fold_text(value), value, count) for value, count in counts if value and count)
            self._value_counts[column] = sorted(entries, key=lambda entry: (-entry[2], entry[1]))
        prefix = fold_text(prefix)
        return dict(
            [(value, count) for key, value, count in self._value_counts[column] if key.startswith(prefix)][:limit]
        )

    def get_sense_counts(self, lemma: str) -> dict[str, int]:
        """Return the number of predicates of the entry ``lemma`` with each sense, most frequent first."""
        rows = self.get_lemma_rows(lemma)
        return self.count_values("sense", rows[self.is_predicate[rows]])

    def get_role_counts(self, sense: str) -> dict[str, int]:
        """Return the number of arguments of ``sense`` with each role, most frequent first."""
        rows = np.flatnonzero(self["sense"] == self.get_id("sense", sense))
        return self.count_values("role", rows[~self.is_predicate[rows]])
