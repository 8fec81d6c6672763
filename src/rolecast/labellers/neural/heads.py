"""The task heads above the encoder, written once for both backends: PyTorch in training, and NumPy in inference.

The word vectors yield predicate scores and a soft dependency tree: a distribution over each word's parent. The tree is
supervised where a training corpus has one, and is never an input. Then, for each predicate, two small attention blocks
compute predicate-conditioned states, which score each word as an argument head.

Parameter names are stored in labeller files. In them, ``owner`` is the predicate, ``edge`` a span boundary,
``sense_own`` the trained part of a sense embedding, and ``grow`` and ``shrink`` a block's feed-forward layers.

Shapes: S sentences of N words, P predicates, A arguments.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from rolecast.labellers.decoding import Indices

Array = Any
"""A NumPy array or a PyTorch tensor."""

WIDTH = 192
BOUNDARY_WIDTH = 32
UNIT_WIDTH = 256
ROLE_TEXT_WIDTH = 64
FUNCTION_COUNT = 251
BLOCK_COUNT = 2
ATTENTION_HEAD_COUNT = 4
PATH_COUNT = 8
MAX_DISTANCE = 24
MASKED_SCORE = -1e4
_UNIT_OFFSET_SCALE = 0.1
"""Slows the training of the unit query, which would otherwise fit English at the cost of other languages."""


class Backend(NamedTuple):
    """The operations whose API differs between NumPy and PyTorch."""

    from_numpy: Callable[[Array], Array]
    linear: Callable[[Array, Array, Array | None], Array]
    gather_rows: Callable[[Array, Indices], Array]
    add_at: Callable[[Array, Indices, Indices, Array], Array]
    """Returns a copy of a matrix, with values added at distinct rows and columns."""
    pool_columns: Callable[[Array, Indices, Indices], Array]
    """Selects columns by id, and returns the log-sum-exp of each consecutive group, given the groups' sizes."""
    stack: Callable[[list[Array], int], Array]
    relu: Callable[[Array], Array]
    layer_norm: Callable[[Array], Array]
    softmax: Callable[[Array], Array]
    dropout: Callable[[Array], Array]


def softmax(scores: Array) -> Array:
    """Return the softmax of the NumPy array ``scores`` over its last axis."""
    exponentials = np.exp(scores - scores.max(-1, keepdims=True))
    return exponentials / exponentials.sum(-1, keepdims=True)


def _apply_linear(states: Array, weight: Array, bias: Array | None) -> Array:
    product = (states.reshape(-1, states.shape[-1]) @ weight.T).reshape(*states.shape[:-1], len(weight))
    return product if bias is None else product + bias


def _apply_layer_norm(states: Array) -> Array:
    centered = states - states.mean(-1, keepdims=True)
    return centered / np.sqrt((centered * centered).mean(-1, keepdims=True) + 1e-5)


def _add_at(matrix: Array, rows: Indices, columns: Indices, values: Array) -> Array:
    matrix = matrix.copy()
    matrix[rows, columns] += values
    return matrix


def _pool_columns(scores: Array, column_ids: Indices, group_sizes: Indices) -> Array:
    max_scores = scores.max(1, keepdims=True)
    exponentials = np.exp(np.maximum(scores - max_scores, -60)).take(column_ids, 1)
    return np.log(np.add.reduceat(exponentials, group_sizes.cumsum() - group_sizes, 1)) + max_scores


NUMPY_BACKEND = Backend(
    from_numpy=np.asarray,
    linear=_apply_linear,
    gather_rows=lambda table, indices: table[indices],
    add_at=_add_at,
    pool_columns=_pool_columns,
    stack=np.stack,
    relu=lambda states: np.maximum(states, 0),
    layer_norm=_apply_layer_norm,
    softmax=softmax,
    dropout=lambda states: states,
)


class SoftParse(NamedTuple):
    vectors: Array
    """(S, N, encoder width)."""
    padding_mask: Array
    """(S, N): 0 for a word, and ``MASKED_SCORE`` for padding."""
    parent_scores: Array
    """(S, N, N). The root is its own parent."""
    parent_probabilities: Array
    """(S, N, N), with a zero diagonal."""


def _compute_distance_ids(origins: Indices, word_count: int) -> Indices:
    """Return the clipped signed distance from each of ``origins`` to each word, as a non-negative embedding index."""
    return np.asarray(np.clip(np.arange(word_count) - origins[:, None], -MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE)


class TaskHeads:
    def __init__(self, weights: Mapping[str, Array], backend: Backend) -> None:
        """``weights`` has the backend's arrays, except for integer tables, which are always NumPy's."""
        self._weights, self._backend = weights, backend
        self.sense_embeddings = weights["sense_names"] + weights["sense_own"]
        """(senses, WIDTH): each sense's frozen name embedding plus its trained offset."""
        self._role_offsets = weights["role_counts"].cumsum() - weights["role_counts"]

    def apply_linear(self, name: str, states: Array) -> Array:
        """Return the output of the linear layer ``name`` for ``states``."""
        return self._backend.linear(states, self._weights[f"{name}_weight"], self._weights[f"{name}_bias"])

    def _apply_hidden(self, name: str, states: Array) -> Array:
        return self._backend.dropout(self._backend.relu(self.apply_linear(name, states)))

    def _embed_distances(self, name: str, origins: Indices, word_count: int) -> Array:
        return self._backend.gather_rows(self._weights[name], _compute_distance_ids(origins, word_count))

    def _build_mask(self, is_masked: Array) -> Array:
        return self._backend.from_numpy(np.where(is_masked, MASKED_SCORE, 0).astype(np.float32))

    def compute_word_states(self, vectors: Array, word_evidence: Array) -> Array:
        """Return the input of the ``predicate``, ``tag`` and ``relation`` layers.

        ``word_evidence`` has the lexicon's evidence that each of the word ``vectors`` can be a predicate.
        """
        backend = self._backend
        shift = self.apply_linear("word_evidence", backend.from_numpy(word_evidence))
        return backend.dropout(backend.relu(self.apply_linear("word", vectors) + shift))

    def score_senses(self, vectors: Array, uses_prior: Array) -> Array:
        """Return the (P, senses) scores that hold in any language, for predicates with these anchor ``vectors``.

        ``uses_prior`` is 1 for a predicate in running text, and 0 where frequent senses are no likelier than others.
        """
        backend, weights = self._backend, self._weights
        queries = backend.linear(vectors - weights["unit_centre"], weights["unit_axes"], None)
        queries = queries * (1 + weights["unit_gain"]) + _UNIT_OFFSET_SCALE * self.apply_linear("unit_offset", vectors)
        unit_scores = backend.linear(queries, weights["unit_vectors"], None)
        scores = backend.pool_columns(unit_scores, weights["unit_ids"], weights["unit_counts"])
        scores = scores + backend.linear(self.apply_linear("sense", vectors), self.sense_embeddings, None)
        return scores + backend.from_numpy(uses_prior)[:, None] * (weights["prior_scale"] * weights["sense_priors"])

    def add_lexicon_scores(self, scores: Array, vectors: Array, candidates: tuple[Indices, Indices, Array]) -> Array:
        """Return ``scores`` plus a score for each of the lexicon's ``candidates``, weighted by the anchor ``vectors``.

        ``candidates`` has parallel arrays: the predicate, the sense id and the evidence vector.
        """
        backend, (predicate_indices, sense_ids, evidence) = self._backend, candidates
        evidence_weights = backend.gather_rows(self.apply_linear("evidence", vectors), predicate_indices)
        candidate_scores = (evidence_weights * backend.from_numpy(evidence)).sum(-1)
        return backend.add_at(scores, predicate_indices, sense_ids, candidate_scores)

    def score_roles(self, states: Array, sense_ids: Indices) -> Array:
        """Return the (A, roles) scores of arguments with these ``states``, whose predicates have ``sense_ids``.

        A role scores by its name and, where the inventory defines it for the sense, by its description and function.
        """
        backend, weights = self._backend, self._weights
        counts = weights["role_counts"][sense_ids]
        rows = np.repeat(np.arange(len(counts)), counts)
        entry_indices = np.arange(len(rows)) + (self._role_offsets[sense_ids] - counts.cumsum() + counts)[rows]
        role_ids, text_ids, function_ids = weights["role_entries"][entry_indices].T.astype(np.int64)
        entries = backend.gather_rows(weights["role_vectors"], text_ids)
        entries = entries + backend.gather_rows(weights["role_functions"], function_ids)
        entry_scores = (backend.gather_rows(self.apply_linear("role_query", states), rows) * entries).sum(-1)
        return backend.add_at(self.apply_linear("role", states), rows, role_ids, entry_scores)

    def parse_sentences(self, vectors: Array, lengths: Indices) -> SoftParse:
        """Return the soft dependency trees of sentences with these padded word ``vectors`` and ``lengths``."""
        backend, positions = self._backend, np.arange(vectors.shape[1])
        is_word = positions < lengths[:, None]
        padding_mask = self._build_mask(~is_word)
        dependents = self.apply_linear("attachment", self._apply_hidden("dependent", vectors))
        scores = dependents @ self._apply_hidden("parent", vectors).swapaxes(1, 2) * WIDTH**-0.5
        scores = scores + self._embed_distances("parent_distance", positions, len(positions))[..., 0]
        scores = scores + padding_mask[:, None]
        is_arc = is_word[:, :, None] & (positions[:, None] != positions)
        probabilities = backend.softmax(scores) * backend.from_numpy(is_arc.astype(np.float32))
        return SoftParse(vectors, padding_mask, scores, probabilities)

    def compute_argument_states(
        self, parse: SoftParse, sentence_indices: Indices, anchors: Indices, senses: Array
    ) -> Array:
        """Return (P, N, WIDTH): the state of each word, conditioned on each predicate.

        Args:
            parse: The result of ``parse_sentences``.
            sentence_indices: The sentence of each predicate.
            anchors: The token of each predicate.
            senses: (P, WIDTH): the embedding of each predicate's sense.
        """
        backend, (vectors, padding_mask, _, up) = self._backend, parse
        positions = np.arange(vectors.shape[1])
        words = self.apply_linear("argument", vectors)
        predicates = self.apply_linear("owner", vectors[sentence_indices, anchors])
        shift = predicates[:, :WIDTH] + self.apply_linear("owner_sense", backend.dropout(senses))
        states = backend.gather_rows(words[..., :WIDTH], sentence_indices) + shift[:, None]
        states = states + backend.gather_rows(words[..., WIDTH:], sentence_indices) * predicates[:, None, WIDTH:]
        down, up_twice = up.swapaxes(1, 2), up @ up
        # From the predicate to a child, parent, sibling, grandparent, grandchild, aunt, niece, great-grandparent.
        paths = [down, up, up @ down, up_twice, down @ down, up_twice @ down, up @ down @ down, up_twice @ up]
        path_probabilities = backend.stack([path[sentence_indices, anchors] for path in paths], -1)
        states = states + self.apply_linear("path", path_probabilities)
        states = states + self._embed_distances("owner_distance", anchors, len(positions))
        for block in (f"block{index}" for index in range(BLOCK_COUNT)):
            distance_bias = self._embed_distances(f"{block}_distance", positions, len(positions))
            parent_weight, child_weight = self._weights[f"{block}_tree"][:, :, None, None]
            bias = distance_bias.swapaxes(0, 2) + parent_weight * up[:, None] + child_weight * down[:, None]
            bias = backend.gather_rows(bias + padding_mask[:, None, None], sentence_indices)
            states = self._apply_block(block, states, bias)
        return backend.layer_norm(states)

    def _apply_block(self, name: str, states: Array, attention_bias: Array) -> Array:
        backend, head_width = self._backend, WIDTH // ATTENTION_HEAD_COUNT
        projections = self.apply_linear(f"{name}_attend", backend.layer_norm(states))
        projections = projections.reshape(*states.shape[:2], 3 * ATTENTION_HEAD_COUNT, head_width).swapaxes(1, 2)
        queries, keys, values = (
            projections[:, index * ATTENTION_HEAD_COUNT : (index + 1) * ATTENTION_HEAD_COUNT] for index in range(3)
        )
        attended = backend.softmax(queries @ keys.swapaxes(2, 3) * head_width**-0.5 + attention_bias) @ values
        merged = self.apply_linear(f"{name}_merge", attended.swapaxes(1, 2).reshape(states.shape))
        states = states + backend.dropout(merged)
        hidden = self._apply_hidden(f"{name}_grow", backend.layer_norm(states))
        return states + self.apply_linear(f"{name}_shrink", hidden)

    def score_boundaries(
        self, parse: SoftParse, states: Array, sentence_indices: Indices, predicate_indices: Indices, heads: Indices
    ) -> tuple[Array, Array]:
        """Return two (A, N) arrays: each word's score as the first word of each argument, and as the last.

        Args:
            parse: The result of ``parse_sentences``.
            states: The result of ``compute_argument_states``.
            sentence_indices: The sentence of each predicate.
            predicate_indices: The predicate of each argument.
            heads: The head token of each argument.
        """
        backend, positions = self._backend, np.arange(states.shape[1])
        queries = self.apply_linear("edge_query", states[predicate_indices, heads])
        queries = queries.reshape(len(heads), 1, 3, BOUNDARY_WIDTH)
        keys = backend.gather_rows(self.apply_linear("edge_key", states), predicate_indices)
        keys = keys.reshape(len(heads), len(positions), 3, BOUNDARY_WIDTH)
        scores = (queries * keys).sum(-1) * BOUNDARY_WIDTH**-0.5
        transitions = parse.parent_probabilities
        ancestors = transitions + backend.from_numpy(np.eye(len(positions), dtype=np.float32))
        for _ in range(3):  # Each iteration doubles the maximum path length.
            transitions = transitions @ transitions
            ancestors = ancestors + ancestors @ transitions
        in_subtree = ancestors.swapaxes(1, 2)[sentence_indices[predicate_indices], heads].clip(0, 1)
        scores = scores + self._embed_distances("edge_distance", heads, len(positions))
        scores = scores + self._weights["edge_tree"] * (in_subtree - 0.5)[..., None]
        # A span's score also includes the inside score of each word that it covers.
        inside_scores = scores[..., 2]
        padding_mask = backend.gather_rows(parse.padding_mask, sentence_indices[predicate_indices])
        cumulative_scores = inside_scores.cumsum(-1)
        first_scores = scores[..., 0] + inside_scores - cumulative_scores + self._build_mask(positions > heads[:, None])
        last_scores = scores[..., 1] + cumulative_scores + self._build_mask(positions < heads[:, None]) + padding_mask
        return first_scores, last_scores
