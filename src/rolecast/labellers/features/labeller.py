"""Inference with the feature labeller: its four networks run in sequence."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np
from msgspec.structs import replace

from rolecast.labellers.decoding import Indices, Probabilities, decode_roles, resolve_overlaps
from rolecast.labellers.features.boundaries import build_boundary_sets
from rolecast.labellers.features.network import ARRAY_NAMES, Network
from rolecast.labellers.features.predicates import NO_SENSE, PredicateFeaturizer
from rolecast.labellers.features.roles import RoleFeaturizer
from rolecast.labellers.features.token_table import TokenTable, hash_text
from rolecast.labellers.labeller import ArgumentPredictions, Labeller, ModelInfo, PredicateInstance, Predictions
from rolecast.labellers.lexicon import PREDICATE_PART, Lexicon
from rolecast.labellers.storage import write_labeller_file
from rolecast.model import Argument, Proposition, Sentence, Span
from rolecast.model.options import Predicates
from rolecast.syntax import find_argument_spans
from rolecast.utils.model_files import Arrays

# The prefixes of the stored array names.
PREDICATE_NETWORK = "predicates"
SENSE_NETWORK = "senses"
ROLE_NETWORK = "roles"
BOUNDARY_NETWORK = "edges"

_PREDICATE_THRESHOLD = 0.45


class FeatureLabeller(Labeller):
    """A labeller over hashed syntactic features. It has no boundary network if it was trained on heads only."""

    def __init__(self, info: ModelInfo, networks: dict[str, Network]) -> None:
        super().__init__(info)
        self.networks = networks
        self._predicate_featurizer = PredicateFeaturizer(info.lexicon)
        self._role_featurizer = RoleFeaturizer(info.lexicon)

    @classmethod
    def from_arrays(cls, info: ModelInfo, arrays: Arrays) -> Self:
        """Return the labeller of a file with the header ``info`` and these ``arrays``."""
        prefixes = {name.partition(".")[0] for name in arrays}
        return cls(
            info, {prefix: Network(*(arrays[f"{prefix}.{name}"] for name in ARRAY_NAMES)) for prefix in prefixes}
        )

    def save(self, path: Path) -> None:
        arrays = {
            f"{prefix}.{name}": array
            for prefix, network in self.networks.items()
            for name, array in network.arrays.items()
        }
        write_labeller_file(path, self.info, arrays, compressed=True)

    def replace_lexicon(self, lexicon: Lexicon) -> Self:
        return type(self)(replace(self.info, lexicon=lexicon), self.networks)

    def predict_labels(
        self, sentences: Sequence[Sentence], instances: list[PredicateInstance] | None, predicates: Predicates
    ) -> Predictions:
        table = TokenTable([self.info.language] * len(sentences), sentences)
        predicates_given = instances is not None
        if instances is None:
            instances, predicate_probabilities = self._identify_predicates(table, predicates)
        else:
            predicate_probabilities = np.ones(len(instances), np.float32)
        instances, sense_probabilities = self._predict_senses(table, instances, require_sense=predicates_given)
        has_sense = np.array([instance.sense != NO_SENSE for instance in instances], np.bool_)
        instances = list(compress(instances, has_sense))
        predicate_probabilities = predicate_probabilities[has_sense]
        predicate_indices, heads, roles, probabilities = self._predict_roles(table, instances, predicate_probabilities)
        starts, ends = self._predict_spans(table, instances, predicate_indices, heads, roles)
        offsets = table.starts[table.sentence_indices[heads]]
        arguments = ArgumentPredictions(
            predicate_indices, heads - offsets, roles, probabilities, starts - offsets, ends - offsets
        )
        return Predictions(instances, predicate_probabilities * sense_probabilities[has_sense], arguments)

    def _identify_predicates(
        self, table: TokenTable, predicates: Predicates
    ) -> tuple[list[PredicateInstance], Probabilities]:
        tokens = table.token_indices[table.get_column("punctuation")[table.token_indices] == 0]
        if predicates == "verbs":
            is_tagged = np.array([bool(sentence.tags) for sentence in table.sentences], np.bool_)
            is_verb = table.get_column("tag")[tokens] == hash_text("VERB")
            tokens = tokens[~is_tagged[table.sentence_indices[tokens]] | is_verb]
        sets = self._predicate_featurizer.build_predicate_sets(table, tokens)
        _, labels, top_probabilities = self.networks[PREDICATE_NETWORK].predict_top_k(sets)
        probabilities = np.where(labels[:, 0] == 1, top_probabilities[:, 0], top_probabilities[:, 1])
        is_predicate = probabilities > _PREDICATE_THRESHOLD
        sentence_indices = table.sentence_indices[tokens[is_predicate]]
        anchors = tokens[is_predicate] - table.starts[sentence_indices]
        return list(map(PredicateInstance, sentence_indices.tolist(), anchors.tolist())), probabilities[is_predicate]

    def _predict_senses(
        self, table: TokenTable, instances: list[PredicateInstance], *, require_sense: bool
    ) -> tuple[list[PredicateInstance], Probabilities]:
        """An instance with no candidate in the lexicon gets ``NO_SENSE``, unless ``require_sense`` is set."""
        pending = [index for index, instance in enumerate(instances) if not instance.sense]
        sets, row_senses = self._predicate_featurizer.build_sense_sets(
            table, _locate_anchors(table, instances)[pending], require_sense=require_sense
        )
        rows, _, top_probabilities = self.networks[SENSE_NETWORK].predict_top_k(sets)
        # If NO_SENSE, the last row of a set, ranks first, use the second prediction where there is one.
        ranks = ((rows[:, 0] == sets.row_offsets[1:] - 1) & (top_probabilities[:, 1] >= 0)).astype(np.int64)
        set_indices = np.arange(len(pending))
        probabilities = np.ones(len(instances), np.float32)
        probabilities[pending] = top_probabilities[set_indices, ranks]
        instances = list(instances)
        for index, row in zip(pending, rows[set_indices, ranks].tolist(), strict=True):
            sentence_index, anchor, _, argument_heads = instances[index]
            instances[index] = PredicateInstance(sentence_index, anchor, row_senses[row], argument_heads)
        return instances, probabilities

    def _predict_roles(
        self, table: TokenTable, instances: list[PredicateInstance], predicate_probabilities: Probabilities
    ) -> tuple[Indices, Indices, Indices, Probabilities]:
        """Return the predicate index, head, role id and probability of each argument."""
        anchors = _locate_anchors(table, instances)
        positions_given = any(instance.argument_heads is not None for instance in instances)
        if positions_given:
            positions = [
                (index, table.starts[instance.sentence_index] + head)
                for index, instance in enumerate(instances)
                for head in instance.argument_heads or ()
            ]
            predicate_indices, heads = np.array(positions, np.int64).reshape(-1, 2).T.copy()
        else:
            predicate_indices, heads = self._role_featurizer.find_candidates(table, anchors)
        senses = [instance.sense for instance in instances]
        sets = self._role_featurizer.build_role_sets(table, anchors, senses, predicate_indices, heads)
        if positions_given:
            sets.label_ranges[:, 0] += 2  # Exclude NO_ROLE and PREDICATE_PART.
        _, roles, probabilities = self.networks[ROLE_NETWORK].predict_top_k(sets)
        probabilities *= predicate_probabilities[predicate_indices, None] ** 0.5
        rows, ranks = decode_roles(
            predicate_indices, roles, probabilities, self.info.lexicon.roles, positions_given=positions_given
        )
        confidences = probabilities[rows, ranks] * predicate_probabilities[predicate_indices[rows]] ** 0.5
        return predicate_indices[rows], heads[rows], roles[rows, ranks], confidences

    def _predict_spans(
        self,
        table: TokenTable,
        instances: list[PredicateInstance],
        predicate_indices: Indices,
        heads: Indices,
        roles: Indices,
    ) -> tuple[Indices, Indices]:
        if BOUNDARY_NETWORK in self.networks:
            anchors = _locate_anchors(table, instances)
            sets, boundaries = build_boundary_sets(table, anchors, predicate_indices, heads, roles)
            rows, _, probabilities = self.networks[BOUNDARY_NETWORK].predict_top_k(sets)
            starts, ends = boundaries[rows[0::2, 0]], boundaries[rows[1::2, 0]] + 1
            confidences = probabilities[:, 0].reshape(-1, 2)
        else:
            starts, ends = self._find_subtree_spans(table, instances, predicate_indices, heads, roles)
            confidences = np.ones((len(heads), 2), np.float32)
        is_part = roles == self.info.lexicon.roles.index(PREDICATE_PART)
        starts[is_part], ends[is_part], confidences[is_part] = heads[is_part], heads[is_part] + 1, 1
        resolve_overlaps(predicate_indices, heads, starts, ends, confidences)
        return starts, ends

    def _find_subtree_spans(
        self,
        table: TokenTable,
        instances: list[PredicateInstance],
        predicate_indices: Indices,
        heads: Indices,
        roles: Indices,
    ) -> tuple[Indices, Indices]:
        """Derive spans from the dependency tree, for a labeller that was trained on heads only."""
        offsets = table.starts[table.sentence_indices[heads]]
        arguments_by_instance: list[list[Argument]] = [[] for _ in instances]
        for index, head, role in zip(
            predicate_indices.tolist(), (heads - offsets).tolist(), roles.tolist(), strict=True
        ):
            arguments_by_instance[index].append(Argument(self.info.lexicon.roles[role], head))
        spans = []
        for instance, arguments in zip(instances, arguments_by_instance, strict=True):
            sentence = table.sentences[instance.sentence_index]
            proposition = Proposition((Span(instance.anchor, instance.anchor + 1),), instance.sense, tuple(arguments))
            spans += [find_argument_spans(sentence, argument.tokens[0], proposition)[0] for argument in arguments]
        starts, ends = np.array(spans, np.int64).reshape(-1, 2).T
        return starts + offsets, ends + offsets


def _locate_anchors(table: TokenTable, instances: list[PredicateInstance]) -> Indices:
    """Return the index in ``table`` of each instance's anchor."""
    offsets: Indices = table.starts[[instance.sentence_index for instance in instances]]
    return offsets + np.array([instance.anchor for instance in instances], np.int64)
