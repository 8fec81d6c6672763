"""A logistic model of link probability, over the encoder's scores and any statistical posteriors."""

from typing import NamedTuple

import numpy as np

from rolecast.alignment.candidates import combine_posteriors
from rolecast.alignment.hmm import Floats
from rolecast.alignment.similarity import EncoderScores
from rolecast.corpus.word_sequences import Words
from rolecast.model import is_punctuation

# Shared by all languages, in the order of `compute_link_features`. benchmarks/tune_aligner.py fits and prints them.
FEATURE_WEIGHTS = {
    "mean posterior": 3.5,
    "similarity": 4.2,
    "similarity relative to the row and column maxima": 0.9,
    "both words linked elsewhere": -1.6,
    "unlinked word before a linked one": 0.9,
    "punctuation with a word": -2.8,
    "word length": 0.7,
    "bias": -4.7,
}
MIN_MEAN_POSTERIOR = 0.05
"""The logistic model scores only word pairs whose mean posterior exceeds this."""


class MixtureWeights(NamedTuple):
    """The weights with which the hybrid aligner combines its two components."""

    statistical_weight: float = 0.0
    """The weight of the statistical aligner in each direction's posterior."""
    encoder_reliability: float = 1.0
    """How well the encoder supports the language pair. At 0, only the statistical posteriors are used."""


def interpolate_posteriors(scores: EncoderScores, statistical: Floats, mixture: MixtureWeights) -> Floats:
    """Return the forward and backward posteriors of ``scores`` and ``statistical``, interpolated by ``mixture``."""
    weight = 1 - mixture.encoder_reliability * (1 - mixture.statistical_weight)
    return (1 - weight) * scores[:2].astype(np.float32) + weight * statistical


def compute_link_features(
    forward: Floats, backward: Floats, similarity: Floats, source: Words, target: Words
) -> Floats:
    """Compute the features of every word pair in a sentence pair.

    Args:
        forward: The forward posteriors. Every matrix has a row per source word and a column per target word.
        backward: The backward posteriors.
        similarity: The encoder's cosine similarities.
        source: The source words.
        target: The target words.

    Returns:
        A matrix per feature, in the order of ``FEATURE_WEIGHTS``.
    """
    agreement = np.sqrt(forward * backward)
    source_linked_elsewhere = np.minimum(agreement.sum(axis=1, keepdims=True) - agreement, 1)
    target_linked_elsewhere = np.minimum(agreement.sum(axis=0, keepdims=True) - agreement, 1)
    # Detects an article or a preposition that has no counterpart in the other language.
    precedes_linked_word = np.zeros_like(agreement)
    precedes_linked_word[:-1] += agreement[1:] * (1 - source_linked_elsewhere[:-1])
    precedes_linked_word[:, :-1] += agreement[:, 1:] * (1 - target_linked_elsewhere[:, :-1])
    return np.array(
        [
            (forward + backward) / 2,
            similarity,
            2 * similarity - similarity.max(axis=0) - similarity.max(axis=1, keepdims=True),
            source_linked_elsewhere * target_linked_elsewhere,
            precedes_linked_word,
            np.not_equal.outer(*(list(map(is_punctuation, words)) for words in (source, target))),
            np.add.outer(*([min(len(word), 8) / 8 for word in words] for words in (source, target))),
            np.ones_like(agreement),
        ],
        np.float32,
    )


def score_links(
    scores: EncoderScores, statistical: Floats, mixture: MixtureWeights, source: Words, target: Words
) -> Floats:
    """Score every word pair in a sentence pair.

    Args:
        scores: The encoder's scores.
        statistical: The statistical aligner's forward and backward posteriors, or zeros.
        mixture: The weights of the two aligners.
        source: The source words.
        target: The target words.

    Returns:
        Three matrices: forward posterior, backward posterior and final link probability.
    """
    forward, backward = interpolate_posteriors(scores, statistical, mixture)
    features = compute_link_features(forward, backward, scores[2].astype(np.float32), source, target)
    odds = np.exp(np.tensordot(np.array(list(FEATURE_WEIGHTS.values()), np.float32), features, 1))
    predicted = odds / (1 + odds) * (features[0] > MIN_MEAN_POSTERIOR)
    reliability = mixture.encoder_reliability
    probability = reliability * predicted + (1 - reliability) * combine_posteriors(forward, backward)
    return np.array([forward, backward, probability], np.float32)
