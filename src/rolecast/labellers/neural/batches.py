"""Training batches as padded arrays. Missing annotation has loss weight 0."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rolecast.labellers.corpus import Example, require_head
from rolecast.labellers.decoding import Indices
from rolecast.labellers.lexicon import PREDICATE_PART
from rolecast.labellers.neural.senses import (
    GENERATED_SENSE_ID,
    WORD_EVIDENCE_SIZE,
    CandidateEvidence,
    SenseQuery,
    SenseVocabulary,
)
from rolecast.model import ROOT, Coverage, Proposition, Sentence, get_confidence

TAGS = "VERB ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM X".split()  # noqa: SIM905
RELATIONS = """
    acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse dislocated expl fixed
    flat goeswith iobj list mark nmod nsubj nummod obj obl orphan parataxis punct reparandum root vocative xcomp
""".split()  # noqa: SIM905
IGNORE_INDEX = -100
"""The target value that PyTorch's losses ignore."""
_PARTIAL_NEGATIVE_WEIGHT = 0.5
"""Projection without a tagger yields only partial sentences. With no negatives, every word would be a predicate."""
_WORD_EVIDENCE_DROPOUT = 0.25
"""Most languages have no lexicon, so predicates must be found without one too."""
_NO_LANGUAGE = ""
_TAG_IDS = {tag: tag_id for tag_id, tag in enumerate(TAGS)}
_RELATION_IDS = {relation: relation_id for relation_id, relation in enumerate(RELATIONS)}
_PREDICATE_DTYPE = np.dtype(
    [("sentence_index", "i8"), ("anchor", "i8"), ("sense", "i8"), ("weight", "f4"), ("is_complete", "?")]
)
_ARGUMENT_DTYPE = np.dtype(
    [("predicate_index", "i8"), ("head", "i8"), ("role", "i8"), ("first", "i8"), ("last", "i8"), ("weight", "f4")]
)

Weights = NDArray[np.float32]
Columns = dict[str, NDArray[Any]]


class TokenizedExample(NamedTuple):
    example: Example
    subwords: Sequence[Sequence[int]]
    """The subword ids of each word."""
    subword_count: int
    is_noisy: bool = False
    """Whether it is model-labelled, so that labels may be missing whatever its ``coverage`` is."""


class Batch(NamedTuple):
    subwords: list[list[int]]
    pooling: Weights
    """Shape (sentences, words, subwords). It averages each word's subword vectors."""
    lengths: Indices
    syntax: Indices
    """Shape (3, sentences, words): each word's tag, relation and parent, or ``IGNORE_INDEX``."""
    negative_weights: Weights
    """Each word's loss weight as a non-predicate."""
    word_evidence: Weights
    is_noisy: NDArray[np.bool_]
    is_exemplar: NDArray[np.bool_]
    predicates: Columns
    sense_candidates: CandidateEvidence
    role_masks: Weights
    arguments: Columns


def plan_batches(lengths: Indices, max_subwords: int, rng: np.random.Generator) -> list[list[int]]:
    """Return the example indices of each batch of one epoch, shuffled with ``rng``.

    Examples of similar ``lengths`` are batched together to minimize padding, up to ``max_subwords`` per batch.
    """
    batches: list[list[int]] = [[]]
    for index in np.argsort(lengths + 2 * rng.random(len(lengths)), kind="stable").tolist():
        if batches[-1] and (len(batches[-1]) + 1) * (lengths[index] + 2) > max_subwords:
            batches.append([])
        batches[-1].append(index)
    return [batches[index] for index in rng.permutation(len(batches)) if batches[index]]


def build_batch(
    examples: Sequence[TokenizedExample], vocabulary: SenseVocabulary, rng: np.random.Generator | None
) -> Batch:
    """Return ``examples`` as padded arrays, with the sense and role ids of ``vocabulary``.

    ``rng`` is None for validation. A training batch is in the lexicon's counts, so its gold senses are subtracted.
    """
    lengths = np.array([len(example.subwords) for example in examples])
    max_subword_count = max(example.subword_count for example in examples)
    pooling = np.zeros((len(examples), lengths.max(), max_subword_count), np.float32)
    syntax = np.full((3, *pooling.shape[:2]), IGNORE_INDEX)
    negative_weights = np.zeros(pooling.shape[:2], np.float32)
    word_evidence = np.zeros((*pooling.shape[:2], WORD_EVIDENCE_SIZE), np.float32)
    role_ids = {role: role_id for role_id, role in enumerate(vocabulary.lexicon.roles)}
    predicates: list[tuple[int, int, int, float, bool]] = []
    arguments, queries, role_masks = [], [], []
    for index, (example, subwords, subword_count, is_noisy) in enumerate(examples):
        sentence, weight = example.sentence, example.weight
        language = _NO_LANGUAGE if example.is_exemplar else example.language
        gold_senses = {proposition.require_anchor(): proposition.sense for proposition in sentence.propositions if rng}
        if rng is None or rng.random() > _WORD_EVIDENCE_DROPOUT:
            word_evidence[index, : len(subwords)] = vocabulary.collect_word_evidence(
                language, sentence.words, gold_senses
            )
        word_sizes = np.array(list(map(len, subwords)))
        word_indices = np.repeat(np.arange(len(word_sizes)), word_sizes)
        pooling[index, word_indices, np.arange(subword_count)] = np.repeat(1 / word_sizes, word_sizes)
        for task_index, targets in enumerate(_encode_syntax(sentence)):
            syntax[task_index, index, : len(targets)] = targets
        negative_weight = 1 if sentence.coverage == Coverage.FULL else _PARTIAL_NEGATIVE_WEIGHT * is_noisy
        negative_weights[index, : len(word_sizes)] = weight * negative_weight
        for proposition in sentence.propositions:
            anchor, sense = proposition.require_anchor(), proposition.sense
            query = SenseQuery(language, sentence.words, anchor, gold_senses.get(anchor))
            if not sense:
                sense_id = IGNORE_INDEX
            elif sense == vocabulary.get_generated_sense(query):
                sense_id = GENERATED_SENSE_ID
            else:
                sense_id = vocabulary.ids.get(sense, IGNORE_INDEX)
            arguments += _encode_arguments(proposition, len(predicates), role_ids, weight)
            predicate_weight = weight * get_confidence(proposition)
            predicates.append((index, anchor, sense_id, predicate_weight, proposition.arguments_annotated))
            queries.append(query)
            role_masks.append(vocabulary.get_role_mask(sense))
    return Batch(
        subwords=[list(chain.from_iterable(example.subwords)) for example in examples],
        pooling=pooling,
        lengths=lengths,
        syntax=syntax,
        negative_weights=negative_weights,
        word_evidence=word_evidence,
        is_noisy=np.array([example.is_noisy for example in examples]),
        is_exemplar=np.array([entry.example.is_exemplar for entry in examples]),
        predicates=_to_columns(np.array(predicates, _PREDICATE_DTYPE)),
        sense_candidates=vocabulary.collect_evidence(queries),
        role_masks=np.array(role_masks, np.float32).reshape(-1, len(role_ids)),
        arguments=_to_columns(np.array(arguments, _ARGUMENT_DTYPE)),
    )


def _encode_syntax(sentence: Sentence) -> tuple[list[int], list[int], list[int]]:
    """Return the tag ids, relation ids and parents. The root is its own parent. An empty relation marks no arc."""
    parents = [token if head == ROOT else head for token, head in enumerate(sentence.heads)]
    for token, relation in enumerate(sentence.relations):
        if parents and not relation:
            parents[token] = IGNORE_INDEX
    return (
        [_TAG_IDS.get(tag, IGNORE_INDEX) for tag in sentence.tags],
        [_RELATION_IDS.get(relation.partition(":")[0], IGNORE_INDEX) for relation in sentence.relations],
        parents,
    )


def _encode_arguments(
    proposition: Proposition, predicate_index: int, role_ids: dict[str, int], weight: float
) -> list[tuple[int, int, int, int, int, float]]:
    """Return a row of ``_ARGUMENT_DTYPE`` for each argument, and for each predicate token except the anchor."""
    no_bounds = IGNORE_INDEX, IGNORE_INDEX
    rows = []
    for argument in proposition.arguments:
        head = require_head(argument)
        bounds = next(((start, end - 1) for start, end in argument.spans if start <= head < end), no_bounds)
        rows.append((predicate_index, head, role_ids[argument.role], *bounds, weight * get_confidence(argument)))
    part_weight = weight * get_confidence(proposition)
    parts = (token for token in proposition.tokens if token != proposition.anchor)
    return rows + [(predicate_index, part, role_ids[PREDICATE_PART], *no_bounds, part_weight) for part in parts]


def _to_columns(rows: NDArray[Any]) -> Columns:
    return {name: rows[name].copy() for name in rows.dtype.names or ()}
