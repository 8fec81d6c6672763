"""Training examples for each of the four networks. Missing annotation never yields a negative example."""

from collections.abc import Sequence

import numpy as np

from rolecast.labellers.corpus import Example, require_head
from rolecast.labellers.features.boundaries import build_boundary_sets
from rolecast.labellers.features.candidate_sets import TrainingExamples
from rolecast.labellers.features.predicates import PredicateFeaturizer
from rolecast.labellers.features.roles import RoleFeaturizer
from rolecast.labellers.features.token_table import TokenTable
from rolecast.labellers.lexicon import PREDICATE_PART, Lexicon
from rolecast.model import Coverage, get_confidence

_ARGUMENT_DTYPE = np.dtype(
    [("predicate_index", "i8"), ("head", "i8"), ("role", "i8"), ("first", "i8"), ("last", "i8"), ("weight", "f4")]
)
_ARGUMENT_DROPOUT = 0.3


class ExampleBuilder:
    """Holds the gold labels of one chunk of sentences, and computes their features on demand."""

    def __init__(
        self,
        examples: Sequence[Example],
        lexicon: Lexicon,
        predicate_featurizer: PredicateFeaturizer,
        role_featurizer: RoleFeaturizer,
    ) -> None:
        self._table = TokenTable([example.language for example in examples], [example.sentence for example in examples])
        self._predicate_featurizer, self._role_featurizer = predicate_featurizer, role_featurizer
        self._negative_weights = np.array(
            [example.weight * (example.sentence.coverage == Coverage.FULL) for example in examples], np.float32
        )
        role_ids = {role: role_id for role_id, role in enumerate(lexicon.roles)}
        propositions = [
            (proposition, offset, weight)
            for (_, sentence, weight, _), offset in zip(examples, self._table.starts.tolist(), strict=True)
            for proposition in sentence.propositions
        ]
        self._anchors = np.array(
            [offset + proposition.require_anchor() for proposition, offset, _ in propositions], np.int64
        )
        self._senses = [proposition.sense for proposition, _, _ in propositions]
        self._weights = np.array(
            [weight * get_confidence(proposition) for proposition, _, weight in propositions], np.float32
        )
        self._is_complete = np.array([proposition.arguments_annotated for proposition, _, _ in propositions], np.bool_)
        rows = []
        for index, (proposition, offset, weight) in enumerate(propositions):
            for argument in proposition.arguments:
                head = require_head(argument)
                bounds = next(
                    ((offset + start, offset + end - 1) for start, end in argument.spans if start <= head < end), (0, 0)
                )
                rows.append((index, offset + head, role_ids[argument.role], *bounds, weight * get_confidence(argument)))
            parts = [offset + token for token in proposition.tokens if token != proposition.anchor]
            rows += [(index, part, role_ids[PREDICATE_PART], 0, 0, self._weights[index]) for part in parts]
        self._arguments = np.array(rows, _ARGUMENT_DTYPE)
        self._rng = np.random.default_rng(len(rows))
        self.has_spans = bool(self._arguments["first"].any())

    def build_predicate_examples(self) -> TrainingExamples:
        """Return an example for each gold predicate, and for each other word of a fully annotated sentence."""
        table = self._table
        gold_counts = np.bincount(self._anchors, minlength=table.size)
        weights = self._negative_weights[table.sentence_indices] * (table.get_column("punctuation") == 0)
        weights[self._anchors] = self._weights
        tokens = table.token_indices[weights[table.token_indices] > 0]
        sets = self._predicate_featurizer.build_predicate_sets(table, tokens, gold_counts[tokens])
        return TrainingExamples(sets, np.arange(len(tokens)), np.minimum(gold_counts[tokens], 1), weights[tokens])

    def build_sense_examples(self) -> TrainingExamples:
        """Return an example for each predicate with a sense. If that is not a candidate, ``NO_SENSE`` is gold."""
        indices = [index for index, sense in enumerate(self._senses) if sense]
        gold_senses = [sense for sense in self._senses if sense]
        sets, row_senses = self._predicate_featurizer.build_sense_sets(self._table, self._anchors[indices], gold_senses)
        row_offsets = sets.row_offsets.tolist()
        gold_rows = [
            next((row for row in range(start, end) if row_senses[row] == sense), end - 1)
            for sense, start, end in zip(gold_senses, row_offsets, row_offsets[1:], strict=False)
        ]
        gold_labels = np.zeros(len(gold_rows), np.int64)
        return TrainingExamples(sets, np.array(gold_rows, np.int64), gold_labels, self._weights[indices])

    def build_role_examples(self) -> TrainingExamples:
        """Return an example for each gold argument, and for each other candidate of a fully annotated predicate."""
        table, gold = self._table, self._arguments
        predicate_indices, heads = self._role_featurizer.find_candidates(table, self._anchors)
        candidate_ids = predicate_indices * table.size + heads
        gold_ids = gold["predicate_index"] * table.size + gold["head"]
        is_negative = self._is_complete[predicate_indices] & ~np.isin(candidate_ids, gold_ids)
        is_pruned = np.append(~np.isin(gold_ids, candidate_ids), np.zeros(is_negative.sum(), np.bool_))
        labels = np.append(gold["role"], np.zeros(is_negative.sum(), np.int64))
        weights = np.append(gold["weight"], self._weights[predicate_indices[is_negative]])
        predicate_indices = np.append(gold["predicate_index"], predicate_indices[is_negative])
        heads = np.append(gold["head"], heads[is_negative])
        sets = self._role_featurizer.build_role_sets(
            table, self._anchors, self._senses, predicate_indices, heads, is_pruned
        )
        # A partially annotated predicate trains role classification but not identification, so exclude NO_ROLE.
        sets.label_ranges[:, 0] += ~self._is_complete[predicate_indices]
        return TrainingExamples(sets, np.arange(len(heads)), labels, weights)

    def build_boundary_examples(self) -> TrainingExamples:
        """Return examples for the first and last tokens of a new random sample of the gold arguments."""
        # Some arguments are missed at inference, so the network must not rely on their heads to limit adjacent spans.
        gold = self._arguments[self._rng.random(len(self._arguments)) >= _ARGUMENT_DROPOUT]
        predicate_indices, heads, roles = (
            np.ascontiguousarray(gold[name]) for name in ("predicate_index", "head", "role")
        )
        sets, boundaries = build_boundary_sets(self._table, self._anchors, predicate_indices, heads, roles)
        set_indices = np.repeat(np.arange(2 * len(gold)), np.diff(sets.row_offsets))
        gold_boundaries = np.stack([gold["first"], gold["last"]], axis=1).ravel()
        matching_rows = np.flatnonzero(boundaries == gold_boundaries[set_indices])
        matching_sets = set_indices[matching_rows]
        gold_rows, weights = np.zeros(2 * len(gold), np.int64), np.zeros(2 * len(gold), np.float32)
        gold_rows[matching_sets], weights[matching_sets] = matching_rows, gold["weight"][matching_sets // 2]
        return TrainingExamples(sets, gold_rows, np.zeros_like(gold_rows), weights)
