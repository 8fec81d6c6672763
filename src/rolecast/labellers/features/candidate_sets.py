"""The input of the networks: candidate sets, from each of which one row and one label are selected.

    task                        rows                            labels
    predicate identification    one, the token                  two
    sense disambiguation        one per candidate sense         one
    role classification         one, the candidate argument     the roles that the sense allows
    span boundaries             one per candidate boundary      one

Features are defined by templates: ``p.lemma+path`` conjoins the predicate's lemma and the path to the candidate.
A template's text seeds its hash, so renaming anything in a template invalidates every saved labeller.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from rolecast.labellers.decoding import Indices, Probabilities
from rolecast.labellers.features.token_table import Column, TokenTable, hash_text

_BUCKET_BOUNDS = np.array([0, 1, 2, 3, 4, 5, 7, 10, 15, 25, 50, 200])


class CandidateSets(NamedTuple):
    keys: Column
    """A feature hash for each row and template."""
    row_offsets: Indices
    """The first row of each set, followed by the row count."""
    labels: Indices
    label_ranges: Indices
    """For each set, the half-open range of ``labels`` that it allows."""


class TrainingExamples(NamedTuple):
    """Candidate sets with a gold row, a gold label and a loss weight for each. Sets with weight 0 are skipped."""

    candidate_sets: CandidateSets
    gold_rows: Indices
    gold_labels: Indices
    weights: Probabilities


def build_uniform_sets(keys: Column, row_offsets: Indices, label_count: int) -> CandidateSets:
    """Return candidate sets with these ``keys`` and ``row_offsets`` that all allow the same ``label_count`` labels."""
    label_ranges = np.tile(np.array([0, label_count]), (len(row_offsets) - 1, 1))
    return CandidateSets(keys, row_offsets, np.arange(label_count), label_ranges)


def bucket_values(values: Column) -> Column:
    """Return the signed bucket of each of ``values``. Buckets widen with magnitude."""
    return np.asarray(np.searchsorted(_BUCKET_BOUNDS, np.abs(values)) * np.sign(values))


class FeatureTemplates:
    """Whitespace-separated templates, each a conjunction of attributes joined by ``+``."""

    def __init__(self, text: str) -> None:
        templates = text.split()
        self._names = list(dict.fromkeys(name for template in templates for name in template.split("+")))
        self._seeds = np.array([hash_text(template) for template in templates], np.uint32)
        max_arity = max(template.count("+") for template in templates) + 1
        self._attribute_ids = np.full((len(templates), max_arity), -1)
        for attribute_ids, template in zip(self._attribute_ids, templates, strict=True):
            attribute_ids[: template.count("+") + 1] = [self._names.index(name) for name in template.split("+")]

    def compute_keys(self, table: TokenTable, tokens: Mapping[str, Indices], columns: Mapping[str, Column]) -> Column:
        """Return a feature hash for each row and template.

        ``tokens`` has each row's index in ``table`` for the tokens that templates name, such as ``p`` in ``p.lemma``.
        ``columns`` has the values of all other attributes.
        """
        attributes = np.empty((len(self._names), len(tokens["p"])), np.uint32)
        for values, name in zip(attributes, self._names, strict=True):
            token_name, _, path = name.partition(".")
            values[:] = table.get_column(path)[tokens[token_name]] if path else columns[name]
        return _hash_rows(attributes, self._seeds, self._attribute_ids)


@njit(inline="always")
def combine_hashes(key: Any, value: Any) -> Any:
    """Return the 32-bit hash ``key`` extended with ``value``."""
    mixed = np.uint32(np.uint32(key ^ value) * np.uint32(0x9E3779B1))
    return np.uint32(mixed ^ (mixed >> np.uint32(15)))


@njit(cache=True, nogil=True)
def _hash_rows(attributes: Column, seeds: Column, attribute_ids: Indices) -> Column:
    keys = np.empty((attributes.shape[1], len(seeds)), np.uint32)
    block = np.empty(256, np.uint32)
    for start in range(0, len(keys), len(block)):
        size = min(len(block), len(keys) - start)
        for template in range(len(seeds)):
            block[:] = seeds[template]
            for attribute_id in attribute_ids[template]:
                if attribute_id >= 0:
                    values = attributes[attribute_id, start : start + size]
                    for row in range(size):
                        block[row] = combine_hashes(block[row], values[row])
            for row in range(size):
                keys[start + row, template] = block[row]
    return keys
