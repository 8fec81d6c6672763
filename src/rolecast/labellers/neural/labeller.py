"""Inference with a neural labeller. The heads process one sentence at a time, so batching does not affect results."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
from msgspec import field
from msgspec.structs import replace
from scipy.special import expit

from rolecast.encoders.encoder import Encoder
from rolecast.encoders.languages import check_encoder_language
from rolecast.labellers.calibration import Calibration
from rolecast.labellers.decoding import Probabilities, decode_roles, resolve_overlaps
from rolecast.labellers.labeller import ArgumentPredictions, Labeller, ModelInfo, PredicateInstance, Predictions
from rolecast.labellers.lexicon import PREDICATE_PART, Lexicon
from rolecast.labellers.neural.batches import RELATIONS, TAGS
from rolecast.labellers.neural.encoding import encode_words, load_tuned_encoder
from rolecast.labellers.neural.heads import MASKED_SCORE, NUMPY_BACKEND, Array, TaskHeads, softmax
from rolecast.labellers.neural.initialization import migrate_weights
from rolecast.labellers.neural.inventory_tables import decompress_weights
from rolecast.labellers.neural.lemmas import Lemmatizer
from rolecast.labellers.neural.senses import GENERATED_SENSE_ID, SenseQuery, SenseVocabulary
from rolecast.labellers.neural.trees import decode_tree
from rolecast.labellers.storage import write_labeller_file
from rolecast.model import ROOT, Record, Sentence
from rolecast.model.options import Device, Predicates
from rolecast.syntax import check_language
from rolecast.utils.model_files import Arrays, select_arrays

MAX_WINDOW_SIZE = 160
"""In a longer sentence, each predicate is labelled within a window of this many words."""
_PREDICATE_THRESHOLD = 0.45
_VERB_THRESHOLD = 0.5
_ARGUMENT_THRESHOLD = 0.2
_TOP_ROLE_COUNT = 3
_METADATA_KEY = "design"

_NO_INDICES = np.zeros(0, np.int64)
_NO_PROBABILITIES = np.zeros(0, np.float32)
_NO_ARGUMENTS = ArgumentPredictions(_NO_INDICES, _NO_INDICES, _NO_INDICES, _NO_PROBABILITIES, _NO_INDICES, _NO_INDICES)


class NeuralMetadata(Record, frozen=True):
    """What a neural labeller stores in addition to its ``ModelInfo`` and weights."""

    senses: tuple[str, ...]
    lemmatizers: dict[str, Lemmatizer] = field(name="lemmatisers")
    predicts_spans: bool = field(name="knows_spans")
    encoder_revision: str | None = None
    """The commit of the encoder on the model hub. None if the file contains the encoder."""
    cross_lingual_calibrations: dict[str, tuple[Calibration, Calibration]] = {}  # noqa: RUF012
    """As in ``ModelInfo``, for languages other than the labeller's own."""


class NeuralLabeller(Labeller):
    """A labeller on an adapted encoder.

    The names in ``arrays`` start with ``heads.`` for the task heads, ``encoder.`` for the updates to the encoder, and
    ``files.`` for the converted encoder, if it is not from the model hub.
    """

    def __init__(self, info: ModelInfo, metadata: NeuralMetadata, arrays: Arrays) -> None:
        super().__init__(info)
        self.metadata, self.arrays = metadata, arrays
        self._device: Device = "cpu"
        self._thread_count = 1
        self._vocabulary = SenseVocabulary(metadata.senses, info.lexicon, metadata.lemmatizers)

    @classmethod
    def from_arrays(cls, info: ModelInfo, arrays: Arrays) -> Self:
        """Return the labeller of a file with the header ``info`` and these ``arrays``."""
        metadata = msgspec.json.decode(arrays[_METADATA_KEY].tobytes(), type=NeuralMetadata)
        return cls(info, metadata, {name: array for name, array in arrays.items() if name != _METADATA_KEY})

    def save(self, path: Path) -> None:
        metadata = np.frombuffer(msgspec.json.encode(self.metadata), np.uint8)
        write_labeller_file(
            path,
            self.info,
            {_METADATA_KEY: metadata, **self.arrays},
            compressed=self.metadata.encoder_revision is not None,
        )

    def replace_lexicon(self, lexicon: Lexicon) -> Self:
        return type(self)(replace(self.info, lexicon=lexicon), self.metadata, self.arrays)

    def for_language(self, language: str) -> Self:
        """Return the same weights as a labeller for ``language``. Raises ``RolecastError`` if the encoder lacks it."""
        if (language := check_language(language)) == self.info.language:
            return self
        check_encoder_language(self.info.encoder or "", language)
        info = replace(self.info, language=language, calibrations=self.get_calibrations(language))
        return type(self)(info, self.metadata, self.arrays)

    def prepare_inference(self, device: Device, thread_count: int) -> Self:
        labeller = type(self)(self.info, self.metadata, self.arrays)
        labeller._device, labeller._thread_count = device, thread_count
        with ThreadPoolExecutor(1) as executor:  # Reading the encoder releases the GIL.
            encoder = executor.submit(getattr, labeller, "encoder")
            labeller._heads = self._heads
            labeller.encoder = encoder.result()
        return labeller

    def get_calibrations(self, language: str) -> dict[str, tuple[Calibration, Calibration]]:
        """Return the calibrations that suit text in ``language``."""
        return self.info.calibrations if language == self.info.language else self.metadata.cross_lingual_calibrations

    @cached_property
    def encoder(self) -> Encoder:
        name, revision = self.info.encoder or "", self.metadata.encoder_revision
        return load_tuned_encoder(name, revision, self.arrays, self._thread_count, self._device)

    @cached_property
    def _heads(self) -> TaskHeads:
        weights = decompress_weights(select_arrays(self.arrays, "heads."))
        return TaskHeads(weights if "unit_vectors" in weights else migrate_weights(weights), NUMPY_BACKEND)

    def predict_syntax(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """Return the tokenized, non-empty ``sentences`` with the tags and the UD tree that the heads predict."""
        parsed = []
        for sentence, vectors in zip(
            sentences, encode_words(self.encoder, [item.words for item in sentences]), strict=True
        ):
            states = self._compute_word_states(sentence.words, vectors)
            parse = self._heads.parse_sentences(vectors[None], np.array([len(vectors)]))
            heads = decode_tree(softmax(parse.parent_scores[0]))
            relation_scores = self._heads.apply_linear("relation", states)
            relation_scores[:, RELATIONS.index("root")] = np.where(np.array(heads) == ROOT, np.inf, -np.inf)
            tags = tuple(TAGS[tag_id] for tag_id in self._heads.apply_linear("tag", states).argmax(1))
            relations = tuple(RELATIONS[relation_id] for relation_id in relation_scores.argmax(1))
            parsed.append(replace(sentence, tags=tags, heads=heads, relations=relations))
        return parsed

    def _compute_word_states(self, words: Sequence[str], vectors: Array) -> Array:
        return self._heads.compute_word_states(
            vectors, self._vocabulary.collect_word_evidence(self.info.language, words, {})
        )

    def predict_labels(
        self, sentences: Sequence[Sentence], instances: list[PredicateInstance] | None, predicates: Predicates
    ) -> Predictions:
        given_by_sentence: dict[int, list[PredicateInstance]] = {}
        for instance in instances or ():
            given_by_sentence.setdefault(instance.sentence_index, []).append(instance)
        if instances is None:
            sentence_indices = [index for index, sentence in enumerate(sentences) if sentence.words]
        else:
            sentence_indices = list(given_by_sentence)
        encodings = encode_words(self.encoder, [sentences[index].words for index in sentence_indices])
        labelled: list[PredicateInstance] = []
        probabilities, arguments = [_NO_PROBABILITIES], [_NO_ARGUMENTS]
        for sentence_index, vectors in zip(sentence_indices, encodings, strict=True):
            words = sentences[sentence_index].words
            if instances is None:
                pending, predicate_probabilities = self._identify_predicates(sentence_index, words, vectors, predicates)
            else:
                pending = given_by_sentence[sentence_index]
                predicate_probabilities = np.ones(len(pending), np.float32)
            for selection, start, end in _split_windows(pending, len(vectors)):
                window_instances, sense_probabilities = self._predict_senses(words, vectors, pending[selection])
                predicted = self._predict_arguments(
                    vectors[start:end], start, window_instances, predicate_probabilities[selection]
                )
                arguments.append(predicted._replace(predicate_indices=predicted.predicate_indices + len(labelled)))
                probabilities.append(predicate_probabilities[selection] * sense_probabilities)
                labelled += window_instances
        columns = map(np.concatenate, zip(*arguments, strict=True))
        return Predictions(labelled, np.concatenate(probabilities), ArgumentPredictions(*columns))

    def _identify_predicates(
        self, sentence_index: int, words: Sequence[str], vectors: Array, predicates: Predicates
    ) -> tuple[list[PredicateInstance], Probabilities]:
        states = self._compute_word_states(words, vectors)
        probabilities = expit(self._heads.apply_linear("predicate", states)[:, 0])
        if predicates == "verbs" and self.info.predicts_tags:
            # The verb probability is evidence too, since a projected corpus lacks the verbs that translate nouns.
            verb_probabilities = softmax(self._heads.apply_linear("tag", states))[:, TAGS.index("VERB")]
            probabilities = np.sqrt(probabilities * verb_probabilities) * (verb_probabilities > _VERB_THRESHOLD)
        anchors = np.flatnonzero(probabilities > _PREDICATE_THRESHOLD)
        return [PredicateInstance(sentence_index, anchor) for anchor in anchors.tolist()], probabilities[anchors]

    def _predict_senses(
        self, words: Sequence[str], vectors: Array, instances: list[PredicateInstance]
    ) -> tuple[list[PredicateInstance], Probabilities]:
        anchors = [instance.anchor for instance in instances]
        queries = [SenseQuery(self.info.language, words, anchor) for anchor in anchors]
        scores = self._heads.score_senses(vectors[anchors], np.ones(len(anchors), np.float32))
        scores = self._heads.add_lexicon_scores(scores, vectors[anchors], self._vocabulary.collect_evidence(queries))
        generated_senses = list(map(self._vocabulary.get_generated_sense, queries))
        scores[[sense is None for sense in generated_senses], GENERATED_SENSE_ID] = MASKED_SCORE
        labelled = []
        for instance, generated, sense_id in zip(instances, generated_senses, scores.argmax(1).tolist(), strict=True):
            sense = generated if sense_id == GENERATED_SENSE_ID else self.metadata.senses[sense_id]
            labelled.append(instance._replace(sense=instance.sense or sense))
        return labelled, np.where([bool(instance.sense) for instance in instances], 1, softmax(scores).max(1))

    def _predict_arguments(
        self, vectors: Array, offset: int, instances: list[PredicateInstance], predicate_probabilities: Probabilities
    ) -> ArgumentPredictions:
        """``vectors`` covers the window that starts at token ``offset``."""
        role_names, positions_given = self.info.lexicon.roles, instances[0].argument_heads is not None
        parse = self._heads.parse_sentences(vectors[None], np.array([len(vectors)]))
        sentence_indices = np.zeros(len(instances), np.int64)
        anchors = np.array([instance.anchor for instance in instances]) - offset
        sense_ids = np.array([self._vocabulary.ids.get(item.sense or "", GENERATED_SENSE_ID) for item in instances])
        states = self._heads.compute_argument_states(
            parse, sentence_indices, anchors, self._heads.sense_embeddings[sense_ids]
        )
        role_masks = np.array([self._vocabulary.get_role_mask(instance.sense) for instance in instances])
        if positions_given:
            positions = [
                (index, head - offset)
                for index, instance in enumerate(instances)
                for head in instance.argument_heads or ()
            ]
            predicate_indices, heads = np.array(positions, np.int64).reshape(-1, 2).T
            head_probabilities = np.ones((len(heads), 1), np.float32)
            role_masks[:, role_names.index(PREDICATE_PART)] = MASKED_SCORE
        else:
            token_probabilities = expit(self._heads.apply_linear("head", states))
            predicate_indices, heads = np.nonzero(token_probabilities[..., 0] > _ARGUMENT_THRESHOLD)
            head_probabilities = (
                token_probabilities[predicate_indices, heads] * predicate_probabilities[predicate_indices, None] ** 0.5
            )
        role_scores = self._heads.score_roles(states[predicate_indices, heads], sense_ids[predicate_indices])
        role_scores += role_masks[predicate_indices]
        probabilities = head_probabilities * softmax(role_scores)
        roles = np.argsort(-probabilities, kind="stable")[:, :_TOP_ROLE_COUNT]
        probabilities = np.take_along_axis(probabilities, roles, 1)
        rows, ranks = decode_roles(predicate_indices, roles, probabilities, role_names, positions_given=positions_given)
        predicate_indices, heads, roles = predicate_indices[rows], heads[rows], roles[rows, ranks]
        starts, ends = heads.copy(), heads + 1
        if self.metadata.predicts_spans and len(heads):
            boundary_scores = self._heads.score_boundaries(parse, states, sentence_indices, predicate_indices, heads)
            boundary_probabilities = softmax(np.stack(boundary_scores, 1))
            is_part, boundary_confidences = roles == role_names.index(PREDICATE_PART), boundary_probabilities.max(2)
            starts, ends = np.where(is_part, heads, boundary_probabilities.argmax(2).T) + np.array([[0], [1]])
            boundary_confidences[is_part] = 1
            resolve_overlaps(predicate_indices, heads, starts, ends, boundary_confidences)
        confidences = probabilities[rows, ranks] * predicate_probabilities[predicate_indices] ** 0.5
        return ArgumentPredictions(
            predicate_indices, heads + offset, roles, confidences, starts + offset, ends + offset
        )


def _split_windows(instances: list[PredicateInstance], word_count: int) -> Iterator[tuple[slice, int, int]]:
    """Yield a slice of ``instances``, and the start and end of the token window that they are labelled in."""
    if word_count <= MAX_WINDOW_SIZE and instances:
        yield slice(None), 0, word_count
    elif word_count > MAX_WINDOW_SIZE:
        for index, instance in enumerate(instances):
            start = min(max(instance.anchor - MAX_WINDOW_SIZE // 2, 0), word_count - MAX_WINDOW_SIZE)
            heads = instance.argument_heads or ()
            yield slice(index, index + 1), min((start, *heads)), max((start + MAX_WINDOW_SIZE - 1, *heads)) + 1
