"""Initial weights of the task heads."""

from collections.abc import Mapping, Sequence

import numpy as np

from rolecast.labellers.neural.batches import RELATIONS, TAGS
from rolecast.labellers.neural.heads import (
    ATTENTION_HEAD_COUNT,
    BLOCK_COUNT,
    BOUNDARY_WIDTH,
    FUNCTION_COUNT,
    MAX_DISTANCE,
    PATH_COUNT,
    ROLE_TEXT_WIDTH,
    UNIT_WIDTH,
    WIDTH,
)
from rolecast.labellers.neural.senses import EVIDENCE_SIZE, WORD_EVIDENCE_SIZE
from rolecast.utils.model_files import Arrays

_PRIOR_SCALE = 0.5
_CANDIDATE_BIAS = 5.0


def initialize_weights(encoder_width: int, role_count: int, sense_count: int) -> Arrays:
    """Return the heads' weights for ``encoder_width`` inputs, ``role_count`` roles and ``sense_count`` senses.

    Attention is initially biased along the tree and towards adjacent tokens. The names are stored in labeller files.
    """
    rng = np.random.default_rng(0)
    layer_shapes = {
        "word": (encoder_width, 2 * WIDTH),
        "predicate": (2 * WIDTH, 1),
        "tag": (2 * WIDTH, len(TAGS)),
        "relation": (2 * WIDTH, len(RELATIONS)),
        "sense": (encoder_width, WIDTH),
        "evidence": (encoder_width, EVIDENCE_SIZE),
        "dependent": (encoder_width, WIDTH),
        "parent": (encoder_width, WIDTH),
        "attachment": (WIDTH, WIDTH),
        "argument": (encoder_width, 2 * WIDTH),
        "owner": (encoder_width, 2 * WIDTH),
        "owner_sense": (WIDTH, WIDTH),
        "path": (PATH_COUNT, WIDTH),
        "head": (WIDTH, 1),
        "role": (WIDTH, role_count),
        "edge_query": (WIDTH, 3 * BOUNDARY_WIDTH),
        "edge_key": (WIDTH, 3 * BOUNDARY_WIDTH),
    }
    distances = np.arange(-MAX_DISTANCE, MAX_DISTANCE + 1)[:, None]
    frequencies, phases = rng.normal(0, 1.5, WIDTH), rng.uniform(0, 7, WIDTH)
    weights: Arrays = {
        "sense_own": np.zeros((sense_count, WIDTH)),
        "parent_distance": -np.log1p(abs(distances)),
        "owner_distance": 0.3 * np.sin(np.arcsinh(distances) * frequencies + phases),
        "edge_distance": np.zeros((len(distances), 3)),
        "edge_tree": np.array([0, 0, 3]),
    }
    for block in (f"block{index}" for index in range(BLOCK_COUNT)):
        layer_shapes[f"{block}_attend"], layer_shapes[f"{block}_merge"] = (WIDTH, 3 * WIDTH), (WIDTH, WIDTH)
        layer_shapes[f"{block}_grow"], layer_shapes[f"{block}_shrink"] = (WIDTH, 2 * WIDTH), (2 * WIDTH, WIDTH)
        weights[f"{block}_distance"] = np.zeros((len(distances), ATTENTION_HEAD_COUNT))
        weights[f"{block}_distance"][:, 2:4] = -np.minimum(abs(distances - [-1, 1]), 4)
        weights[f"{block}_tree"] = 4 * np.eye(2, ATTENTION_HEAD_COUNT)
    for name, (input_size, output_size) in layer_shapes.items():
        weights[f"{name}_weight"] = rng.normal(0, (2 * input_size) ** -0.5, (output_size, input_size))
        weights[f"{name}_bias"] = np.zeros(output_size)
    weights["path_weight"] *= 2
    weights["evidence_weight"] *= 0
    weights["evidence_bias"][[0, 4, 5, EVIDENCE_SIZE - 2, EVIDENCE_SIZE - 1]] = _CANDIDATE_BIAS, 1.5, 1.5, -2, 5
    weights["head_bias"] -= 2.5
    weights["predicate_bias"] -= 1.5
    weights["role_weight"] *= 0.3
    weights |= _build_neutral_weights(encoder_width) | {"prior_scale": np.array([_PRIOR_SCALE])}
    return {name: array.astype(np.float32) for name, array in weights.items()}


def migrate_weights(weights: Arrays) -> Arrays:
    """Return the heads' ``weights`` of a format 1 labeller, with the layers that it lacks set to have no effect."""
    sense_count, encoder_width = len(weights["sense_own"]), weights["word_weight"].shape[1]
    float_arrays = _build_neutral_weights(encoder_width) | {
        "sense_priors": np.zeros(sense_count),
        "unit_centre": np.zeros(encoder_width),
        "unit_axes": np.zeros((UNIT_WIDTH, encoder_width)),
        "unit_vectors": np.zeros((1, UNIT_WIDTH)),
        "role_vectors": np.zeros((0, ROLE_TEXT_WIDTH)),
    }
    return weights | {
        **{name: array.astype(np.float32) for name, array in float_arrays.items()},
        "unit_ids": np.zeros(sense_count, np.int32),
        "unit_counts": np.ones(sense_count, np.int32),
        "role_entries": np.zeros((0, 3), np.int32),
        "role_counts": np.zeros(sense_count, np.int32),
    }


def _build_neutral_weights(encoder_width: int) -> Arrays:
    weights: Arrays = {
        "prior_scale": np.zeros(1),
        "unit_gain": np.zeros(UNIT_WIDTH),
        "role_functions": np.zeros((FUNCTION_COUNT, ROLE_TEXT_WIDTH)),
    }
    layer_shapes = {
        "word_evidence": (WORD_EVIDENCE_SIZE, 2 * WIDTH),
        "unit_offset": (encoder_width, UNIT_WIDTH),
        "role_query": (WIDTH, ROLE_TEXT_WIDTH),
    }
    for name, (input_size, output_size) in layer_shapes.items():
        weights |= {f"{name}_weight": np.zeros((output_size, input_size)), f"{name}_bias": np.zeros(output_size)}
    return weights


def copy_base_weights(
    weights: Arrays, base_weights: Arrays, row_labels: Mapping[str, tuple[Sequence[str], Sequence[str]]]
) -> None:
    """Overwrite ``weights`` with ``base_weights``, those of the labeller that training starts from.

    For each array with a row per role or sense, ``row_labels`` has the new and the base labels, which match the rows.
    """
    for name, values in base_weights.items():
        if name in row_labels:
            labels, base_labels = row_labels[name]
            base_rows = {label: row for row, label in enumerate(base_labels)}
            for row, label in enumerate(labels):
                if label in base_rows:
                    weights[name][row] = values[base_rows[label]]
        else:
            weights[name] = values.copy()
