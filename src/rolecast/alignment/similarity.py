"""Word alignment scores from the contextual vectors of a multilingual encoder.

Subword similarities are the emission scores of an HMM with a weak monotonicity prior. The prior distinguishes one
*the* from another, and the subwords of Estonian *raamatukogus* can align separately to *in*, *the* and *library*.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rolecast.alignment.hmm import Floats, build_jumps, build_monotone_prior, compute_link_posteriors
from rolecast.corpus.word_sequences import Words
from rolecast.encoders.encoder import EncodedSentence, Encoder
from rolecast.model import to_lookup_form

ENCODER_DEPTH = 0.5
"""The fraction of the encoder's layers to run. Deeper layers take more time and do not improve alignment."""
_CENTERING_WEIGHT = 0.5
"""The fraction of a sentence's mean vector to subtract. The mean represents the language and topic, not the word."""
_TEMPERATURE = 0.04
_NULL_SIMILARITY = 0.16
_MIN_MARGIN_WORD_COUNT = 200
_JUMPS = build_jumps(build_monotone_prior(far_probability=0.2)[None])

EncoderScores = NDArray[np.float16]
"""Three matrices with a row per source word: forward posterior, backward posterior and cosine similarity."""


def compute_encoder_scores(encoder: Encoder, pairs: Sequence[tuple[Words, Words]]) -> list[EncoderScores]:
    """Return the scores of ``encoder`` for each of the (source, target) ``pairs``."""
    encoded = encoder.encode_sentences([words for pair in pairs for words in pair])
    return [score_pair(source, target) for source, target in zip(encoded[::2], encoded[1::2], strict=True)]


def compute_margin(encoder: Encoder, pairs: Sequence[tuple[Words, Words]]) -> float | None:
    """Return how much more similar a source word is to its translation than to an unrelated sentence, on average.

    The margin is near 0 if ``encoder`` does not support a language, and None if ``pairs`` has too few words.
    """
    pairs = list({tuple(target): (source, target) for source, target in pairs}.values())
    sources, targets = (encoder.encode_sentences([pair[side] for pair in pairs]) for side in range(2))
    margins: list[float] = []
    for index, (source, target) in enumerate(pairs if len(pairs) > 1 else ()):
        parallel, unrelated = (
            _compute_similarities(sources[index], targets[target_index]).max(axis=1)
            for target_index in (index, index - len(pairs) // 2)
        )
        target_forms = set(map(to_lookup_form, target))  # Copied names and numerals match in any language.
        is_translated = [to_lookup_form(word) not in target_forms for word in source]
        margins += (parallel - unrelated)[sources[index].word_offsets][is_translated].tolist()
    return float(np.mean(margins)) if len(margins) >= _MIN_MARGIN_WORD_COUNT else None


def normalize_vectors(vectors: Floats) -> Floats:
    """Return the subword ``vectors`` of one sentence, centered and scaled to unit length."""
    centered: Floats = vectors - np.float32(_CENTERING_WEIGHT) * vectors.mean(axis=0)
    centered /= np.linalg.norm(centered, axis=1, keepdims=True)
    return centered


def _compute_similarities(source: EncodedSentence, target: EncodedSentence) -> Floats:
    return normalize_vectors(source.vectors) @ normalize_vectors(target.vectors).T


def _compute_posteriors(similarities: Floats) -> Floats:
    """Return the probability that each row's subword aligns to each column's subword."""
    row_maxima = np.maximum(similarities.max(axis=1), _NULL_SIMILARITY)
    emission = np.exp((similarities - row_maxima[:, None]) / _TEMPERATURE)
    return compute_link_posteriors(emission, np.exp((_NULL_SIMILARITY - row_maxima) / _TEMPERATURE), _JUMPS)


def score_pair(source: EncodedSentence, target: EncodedSentence) -> EncoderScores:
    """Return the scores of the word pairs of an encoded ``source`` sentence and its encoded ``target``."""
    similarities = _compute_similarities(source, target)
    sum_by_word, max_by_word = np.add.reduceat, np.maximum.reduceat
    forward = max_by_word(
        sum_by_word(_compute_posteriors(similarities.T).T, source.word_offsets, 0), target.word_offsets, 1
    )
    backward = max_by_word(
        sum_by_word(_compute_posteriors(similarities), target.word_offsets, 1), source.word_offsets, 0
    )
    word_similarities = max_by_word(max_by_word(similarities, source.word_offsets, 0), target.word_offsets, 1)
    return np.array([forward, backward, word_similarities], np.float16)
