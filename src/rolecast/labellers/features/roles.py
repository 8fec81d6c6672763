"""Candidate argument heads, and features for role classification.

Template names, which are hashed and so cannot change:

    p, a, top                       the predicate, the candidate, and their lowest common ancestor
    path, short_path, tag_path      the dependency path: as relations, without the predicate's conjuncts, and as tags
    steps, near, slot               its upward and downward lengths, whether it is at most one arc, and its last arc
    far                             whether the candidate is a gold argument that pruning would have removed
    gap                             the distance from the predicate to the candidate's subtree
    between, verbs, commas          the intervening tags, and the number of intervening verbs and punctuation tokens
    rivals                          the number of intervening tokens with the candidate's relation
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numba import njit

from rolecast.labellers.decoding import Indices
from rolecast.labellers.features.candidate_sets import CandidateSets, FeatureTemplates, bucket_values, combine_hashes
from rolecast.labellers.features.token_table import Column, TokenTable, hash_text
from rolecast.labellers.lexicon import Lexicon

_TEMPLATES = FeatureTemplates("""
    path+side path+p.tag+a.tag path+p.voice+p.form path+p.host.frame+side short_path+p.subjected+p.voice+side
    tag_path+side steps+side+a.relation+far steps+p.relation+a.relation+p.subjected
    p.language+short_path+a.subtype+side sense sense+short_path+p.voice sense+a.marker.lemma+near
    sense+side+a.tag+near sense+a.lemma sense+slot+p.voice+p.frame roleset roleset+short_path+p.voice
    roleset+a.marker.lemma+near roleset+slot+p.frame+p.voice p.lemma+short_path p.lemma+a.marker.lemma
    p.fine+p.relation+p.voice p.host.frame+p.tag p.marker.lemma+p.relation p.previous.word+side p.next.word+side
    p.auxiliary.lemma+p.fine a.lemma a.word+side a.lemma+short_path a.lemma+a.marker.lemma a.lemma+p.tag+distance
    a.ending+a.tag a.fine+a.shape+side a.marker.lemma+short_path a.marker.lemma+a.tag+p.tag a.tag+a.form+a.relation
    a.frame+a.relation+a.form a.first.word+a.relation a.first.next.word a.determiner.lemma+a.marker.lemma
    a.previous.word a.next.word a.last.word+side a.previous.fine+a.fine+a.next.fine a.first.previous.word+side
    a.last.next.word+side a.parent.lemma+a.relation top.lemma+short_path top.frame+short_path
    top.tag+top.relation+steps p.parent.lemma+p.relation+steps distance+a.fine+p.fine distance+a.relation+p.relation
    gap+side+a.relation verbs+commas+side+a.relation between+side+a.tag rivals+slot+side
    short_path distance side+near p.lemma p.tag p.fine p.form p.voice p.frame p.relation top.relation
    a.tag a.fine a.frame a.relation a.subtype a.marker.lemma a.parent.tag a.parent.relation
""")
_PARSED_WINDOW = 3
_UNPARSED_WINDOW = 14
_MAX_DISTANCE = 80
_FUNCTION_RELATIONS = np.array(
    [hash_text(name) for name in ("det", "case", "cc", "mark", "aux", "aux:pass", "cop", "fixed")], np.uint32
)
_CONJUNCT = hash_text("conj")


class RoleFeaturizer:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._get_sense_values = lru_cache(1 << 15)(self._compute_sense_values)

    def find_candidates(self, table: TokenTable, anchors: Indices) -> tuple[Indices, Indices]:
        """Return the index into ``anchors`` and the token in ``table`` of each candidate argument head.

        A candidate is close to its predicate in the tree or in the text.
        """
        sentence_indices = table.sentence_indices[anchors]
        windows = np.where(table.is_parsed[sentence_indices], _PARSED_WINDOW, _UNPARSED_WINDOW)
        starts = np.maximum(table.starts[sentence_indices], anchors - _MAX_DISTANCE)
        ends = np.minimum(table.ends[sentence_indices], anchors + _MAX_DISTANCE)
        is_function_word = np.isin(table.get_column("relation"), _FUNCTION_RELATIONS)
        predicate_indices, heads = _enumerate_candidates(
            anchors, starts, ends, windows, table.links["parent"], table.depths, is_function_word
        )
        is_word = table.get_column("punctuation")[heads] == 0
        return predicate_indices[is_word], heads[is_word]

    def build_role_sets(
        self,
        table: TokenTable,
        anchors: Indices,
        senses: Sequence[str | None],
        predicate_indices: Indices,
        heads: Indices,
        is_pruned: Column | bool = False,
    ) -> CandidateSets:
        """Return a candidate set of the allowed roles for each candidate argument.

        Args:
            table: The batch, which all token indices refer to.
            anchors: The token of each predicate.
            senses: The sense of each predicate.
            predicate_indices: Each candidate's index into ``anchors``.
            heads: Each candidate's token.
            is_pruned: In training, whether each candidate is a gold argument that ``find_candidates`` omits.
        """
        sense_values = [self._get_sense_values(sense) for sense in senses]
        rows = [(sense_hash, roleset_hash, len(role_ids)) for sense_hash, roleset_hash, role_ids in sense_values]
        sense_hashes, roleset_hashes, label_counts = np.array(rows, np.int64).reshape(-1, 3).T
        labels = np.concatenate([np.zeros(0, np.int64), *(role_ids for _, _, role_ids in sense_values)])
        label_ends = np.cumsum(label_counts)
        predicates = anchors[predicate_indices]
        relations, tags = table.get_column("relation"), table.get_column("tag")
        ancestors, up_steps, down_steps, path, short_path, tag_path, between, same_relation_counts = _compute_paths(
            predicates, heads, table.links["parent"], table.depths, relations, tags
        )
        verb_counts = np.cumsum(table.get_column("verbal"), dtype=np.int64)
        punctuation_counts = np.cumsum(table.get_column("punctuation"), dtype=np.int64)
        left = np.minimum(predicates, heads)
        right = np.maximum(np.maximum(predicates, heads) - 1, left)
        nearest_boundary = np.where(heads < predicates, table.links["last"][heads], table.links["first"][heads])
        is_parsed = table.get_column("parsed")[predicates]
        distance = bucket_values(heads - predicates)
        # Without a tree, the intervening tags and the distance substitute for the path.
        path, short_path = np.where(is_parsed, path, between), np.where(is_parsed, short_path, distance)
        columns = {
            "sense": sense_hashes[predicate_indices],
            "roleset": roleset_hashes[predicate_indices],
            "path": path,
            "short_path": short_path,
            "tag_path": tag_path,
            "steps": np.minimum(up_steps, 5) * 8 + np.minimum(down_steps, 5),
            "near": up_steps + down_steps <= 1,
            "slot": np.where(down_steps == 1, relations[heads], 0) + np.minimum(up_steps, 2),
            "far": np.broadcast_to(is_pruned, predicates.shape),
            "side": np.sign(heads - predicates),
            "distance": distance,
            "gap": bucket_values(nearest_boundary - predicates),
            "verbs": np.minimum(verb_counts[right] - verb_counts[left], 3),
            "commas": np.minimum(punctuation_counts[right] - punctuation_counts[left], 2),
            "between": between,
            "rivals": same_relation_counts,
        }
        keys = _TEMPLATES.compute_keys(table, {"p": predicates, "a": heads, "top": ancestors}, columns)
        label_ranges = np.stack([label_ends - label_counts, label_ends], axis=1)[predicate_indices]
        return CandidateSets(keys, np.arange(len(heads) + 1), labels, label_ranges)

    def _compute_sense_values(self, sense: str | None) -> tuple[int, int, Indices]:
        """Return the hashes of ``sense`` and of its roles in the inventory, and its allowed role ids."""
        lexicon, name = self._lexicon, sense or ""
        signature = lexicon.inventory_functions.get(name) or " ".join(lexicon.inventory_roles.get(name, ()))
        return hash_text(name), hash_text(signature), np.array(lexicon.get_allowed_role_ids(sense), np.int64)


@njit(inline="always")
def _find_common_ancestor(first: int, second: int, parents: Indices, depths: Indices) -> tuple[int, int, int]:
    """Return the lowest common ancestor, and its distances from ``first`` and from ``second``."""
    up_steps = down_steps = 0
    while first != second:
        if depths[first] >= depths[second]:
            first, up_steps = parents[first], up_steps + 1
        else:
            second, down_steps = parents[second], down_steps + 1
    return first, up_steps, down_steps


@njit(cache=True, nogil=True)
def _enumerate_candidates(
    anchors: Indices,
    starts: Indices,
    ends: Indices,
    windows: Indices,
    parents: Indices,
    depths: Indices,
    is_function_word: Column,
) -> tuple[Indices, Indices]:
    predicate_indices = np.empty(np.sum(ends - starts), np.int64)
    heads, count = np.empty_like(predicate_indices), 0
    for predicate_index, anchor in enumerate(anchors):
        for token in range(starts[predicate_index], ends[predicate_index]):
            ancestor, up_steps, down_steps = _find_common_ancestor(anchor, token, parents, depths)
            if is_function_word[token]:
                is_candidate = (ancestor and down_steps <= 1 and up_steps <= 2) or abs(token - anchor) <= 1
            else:
                is_candidate = abs(token - anchor) <= windows[predicate_index] or (
                    ancestor
                    and (down_steps <= 1 or (down_steps == 2 and up_steps <= 2) or (down_steps == 3 and up_steps == 0))
                )
            if is_candidate:
                predicate_indices[count], heads[count] = predicate_index, token
                count += 1
    return predicate_indices[:count], heads[:count]


@njit(cache=True, nogil=True)
def _compute_paths(
    predicates: Indices, heads: Indices, parents: Indices, depths: Indices, relations: Column, tags: Column
) -> Indices:
    """Return eight attributes of the path from each predicate to its candidate, in the tree and in the text."""
    attributes = np.zeros((8, len(heads)), np.int64)
    for row in range(len(heads)):
        predicate, head = predicates[row], heads[row]
        ancestor, up_steps, down_steps = _find_common_ancestor(predicate, head, parents, depths)
        path = short_path = tag_path = between = np.uint32(1)
        for origin in (predicate, head):
            token = origin
            while token != ancestor:
                path, tag_path = combine_hashes(path, relations[token]), combine_hashes(tag_path, tags[token])
                if relations[token] != _CONJUNCT or origin == head:
                    short_path = combine_hashes(short_path, relations[token])
                token = parents[token]
            path = combine_hashes(path, np.uint32(1))
            short_path = combine_hashes(short_path, np.uint32(1))
            tag_path = combine_hashes(tag_path, tags[ancestor])
        same_relation_count = 0
        left, right = min(predicate, head), max(predicate, head)
        for token in range(left + 1, right):
            same_relation_count += relations[token] == relations[head]
            if right - left <= 4 or token == left + 1 or token == right - 1:
                between = combine_hashes(between, tags[token])
        attributes[0, row], attributes[1, row], attributes[2, row] = ancestor, up_steps, down_steps
        attributes[3, row], attributes[4, row], attributes[5, row] = path, short_path, tag_path
        attributes[6, row], attributes[7, row] = between + (right - left > 4), min(same_relation_count, 2)
    return attributes
