"""Frozen embeddings of an inventory, which let a labeller score senses and roles that no training sentence has.

    sense   give.01 "transfer"           its name and definition
    units   to give, the gift            each English word that evokes it
    roles   "giver" (PAG), ...           each role's description and function

The encoder puts French *donne* near *to give*, so the units act as a bilingual dictionary for every language.
Rows are only ever appended, so a labeller that starts from another reuses its tables.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from math import log
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from rolecast.inventory import Inventory, LexicalUnit, Role, Sense
from rolecast.labellers.lexicon import Lexicon
from rolecast.labellers.neural.heads import FUNCTION_COUNT, ROLE_TEXT_WIDTH, UNIT_WIDTH, WIDTH
from rolecast.labellers.neural.senses import split_sense_name
from rolecast.model import normalize_role
from rolecast.utils.model_files import Arrays

TABLES = ("sense_names", "unit_vectors", "unit_ids", "unit_counts", "role_vectors", "role_entries", "role_counts")
_QUANTIZED_TABLES = ("sense_names", "unit_vectors", "role_vectors")
"""Tables of unit-length rows, which lose little as int8."""
_INT8_SCALE = 127
_TEMPLATES = {"VERB": ("to",), "NOUN": ("the",), "ADJ": ("very",)}
_MAX_DEFINITION_WORDS = 12
_MAX_CORE_RANK = 3
_MAX_UNIT_LOGIT = 20.0

Vectors = NDArray[np.float32]


class Phrase(NamedTuple):
    """Words to encode. The mean vector of those from ``start`` on represents it."""

    words: tuple[str, ...]
    start: int = 0


def is_frozen(name: str) -> bool:
    """Return whether training leaves the heads' array ``name`` unchanged."""
    return name in TABLES or name.endswith(("_centre", "_axes", "_priors"))


def compress_weights(weights: Arrays) -> Arrays:
    """Return the heads' ``weights`` as they are stored: float16, or int8 for the large tables."""
    compressed = {
        name: array.astype(np.float16) if array.dtype.kind == "f" else array for name, array in weights.items()
    }
    return compressed | {name: np.rint(weights[name] * _INT8_SCALE).astype(np.int8) for name in _QUANTIZED_TABLES}


def decompress_weights(weights: Arrays) -> Arrays:
    """Return the heads' stored ``weights`` in float32, except for the index tables."""
    scales = {np.dtype(np.int8): np.float32(1 / _INT8_SCALE), np.dtype(np.float16): np.float32(1)}
    return {
        name: array.astype(np.float32) * scales[array.dtype] if array.dtype in scales else array
        for name, array in weights.items()
    }


def extend_tables(
    weights: Arrays,
    sense_names: Sequence[str],
    role_names: Sequence[str],
    inventory: Inventory | None,
    embed_phrases: Callable[[Sequence[Phrase]], Vectors],
) -> None:
    """Append a row to the ``TABLES`` of ``weights`` for each of ``sense_names`` that they lack.

    Args:
        weights: The heads' weights. Projections that they lack are fitted, and initialize the layers that query them.
        sense_names: All senses by id. Those that the tables have come first.
        role_names: All roles by id.
        inventory: The senses' definitions, units and roles. Without it, a sense has only its name.
        embed_phrases: Returns a row of the base encoder for each phrase.
    """
    known_senses = inventory.senses if inventory else {}
    new_names = sense_names[len(weights.get("unit_counts", ())) :]
    senses = [known_senses.get(name) or Sense(name, "", (), ()) for name in new_names]
    if not senses:
        return
    names = embed_phrases([Phrase(tuple(split_sense_name(sense.name))) for sense in senses])
    definitions = embed_phrases([_build_definition_phrase(sense) for sense in senses])
    vectors = (names + definitions) / 2
    if _fit_projection(weights, "name", vectors, WIDTH):
        weights["sense_weight"] = weights["name_axes"] + 0.1 * weights["sense_weight"]
        weights["sense_bias"] = -weights["name_axes"] @ weights["name_centre"]
    _append_rows(weights, "sense_names", _project_vectors(weights, "name", vectors))

    units_by_sense = [list(dict.fromkeys(map(_build_unit_phrase, _list_units(sense)))) for sense in senses]
    units = _number_phrases([unit for units in units_by_sense for unit in units], len(weights.get("unit_vectors", ())))
    vectors = embed_phrases(list(units))
    if _fit_projection(weights, "unit", vectors, UNIT_WIDTH):
        norms = np.linalg.norm((vectors - weights["unit_centre"]) @ weights["unit_axes"].T, axis=1)
        # A word must stand out from more units in a larger inventory, which takes a larger logit.
        weights["unit_axes"] *= min(2.2 * log(len(units)), _MAX_UNIT_LOGIT) / max(norms.mean(), 1e-3)
    _append_rows(weights, "unit_vectors", _project_vectors(weights, "unit", vectors))
    _append_rows(weights, "unit_ids", np.array([units[unit] for row in units_by_sense for unit in row], np.int32))
    _append_rows(weights, "unit_counts", np.array(list(map(len, units_by_sense)), np.int32))

    role_ids = {normalize_role(name): role_id for role_id, name in enumerate(role_names)}
    roles_by_sense = [[role for role in sense.roles if role.name in role_ids] for sense in senses]
    phrases = [_build_role_phrase(role) for roles in roles_by_sense for role in roles]
    texts = _number_phrases([Phrase(("role",)), *phrases], len(weights.get("role_vectors", ())))
    vectors = embed_phrases(list(texts))
    _fit_projection(weights, "role", vectors, ROLE_TEXT_WIDTH)
    entries = [
        (role_ids[role.name], texts[_build_role_phrase(role)], _hash_function(role, roles))
        for roles in roles_by_sense
        for role in roles
    ]
    _append_rows(weights, "role_vectors", _project_vectors(weights, "role", vectors))
    _append_rows(weights, "role_entries", np.array(entries, np.int32).reshape(-1, 3))
    _append_rows(weights, "role_counts", np.array(list(map(len, roles_by_sense)), np.int32))


def compute_sense_priors(lexicon: Lexicon, sense_names: Sequence[str]) -> Vectors:
    """Return the smoothed log frequency of each of ``sense_names`` in all languages of ``lexicon``."""
    counts = Counter[str]()
    for language in lexicon.languages.values():
        for sense_counts in language.lemmas.values():
            counts.update(sense_counts)
    return np.log1p([2 * counts[name] for name in sense_names]).astype(np.float32)


def _list_units(sense: Sense) -> Sequence[LexicalUnit]:
    return sense.units or [LexicalUnit(" ".join(split_sense_name(sense.name)), "X")]


def _build_unit_phrase(unit: LexicalUnit) -> Phrase:
    prefix = _TEMPLATES.get(unit.tag, ())
    return Phrase((*prefix, *(unit.lemma.split() or [""])), len(prefix))


def _build_definition_phrase(sense: Sense) -> Phrase:
    return Phrase((*split_sense_name(sense.name), *sense.description.replace("_", " ").split()[:_MAX_DEFINITION_WORDS]))


def _build_role_phrase(role: Role) -> Phrase:
    name = [] if role.name.startswith("ARG") else [*role.name.lower().split("_"), ":"]
    words = (*name, *role.description.lower().replace("_", " ").split()[: _MAX_DEFINITION_WORDS - len(name)])
    return Phrase(words or ("role",))


def _hash_function(role: Role, roles: list[Role]) -> int:
    """A frame element has no function tag, but its rank among the core elements is a similar signal."""
    rank = min([other for other in roles if other.core].index(role), _MAX_CORE_RANK) if role.core else None
    return crc32((role.function or f"rank {rank}").encode()) % FUNCTION_COUNT


def _number_phrases(phrases: Sequence[Phrase], first_id: int) -> dict[Phrase, int]:
    return {phrase: phrase_id for phrase_id, phrase in enumerate(dict.fromkeys(phrases), first_id)}


def _fit_projection(weights: Arrays, name: str, vectors: Vectors, width: int) -> bool:
    """Add the principal components of ``vectors``, unless ``weights`` has them. Return whether they were added."""
    if f"{name}_axes" in weights:
        return False
    mean = vectors.mean(0)
    components = np.linalg.svd(vectors - mean, full_matrices=False)[2][:width]
    weights[f"{name}_centre"] = mean
    weights[f"{name}_axes"] = np.pad(components, ((0, width - len(components)), (0, 0)))
    return True


def _project_vectors(weights: Arrays, name: str, vectors: Vectors) -> Vectors:
    projected = (vectors - weights[f"{name}_centre"]) @ weights[f"{name}_axes"].T
    return np.asarray(projected / (np.linalg.norm(projected, axis=1, keepdims=True) + 1e-6), np.float32)


def _append_rows(weights: Arrays, name: str, rows: NDArray[np.generic]) -> None:
    weights[name] = np.concatenate([weights[name], rows]) if name in weights else rows
