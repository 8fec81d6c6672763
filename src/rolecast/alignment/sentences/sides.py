"""What the link features need to know about each sentence of one language."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex

from rolecast.alignment.hmm import Floats
from rolecast.alignment.sentences.band import Indices
from rolecast.alignment.sentences.vectors import TokenVectors
from rolecast.utils.sampling import sample_evenly

_BASELINE_SENTENCE_COUNT = 32
_MIN_BASELINE_SAMPLE_SIZE = 10
_BASELINE_PERCENTILE = 70
_SENTENCES_PER_BLOCK = 64
_FINAL_PUNCTUATION = regex.compile(
    r"(?:([?？؟])|([!！])|([\p{Sentence_Terminal}…]))[\p{Quotation_Mark}\p{Pe}\s]*$", regex.REVERSE
)
_OPEN_BRACKET = regex.compile(r"[(（][^)）]*$", regex.REVERSE)
_ABBREVIATION = regex.compile(r"\b\p{Lu}\p{Ll}{0,2} ?\.$", regex.REVERSE)
_CLOSING_BRACKET = regex.compile(r"[^(（)）]{4,}[)）]")  # A shorter prefix is a list item's number.


class Side(NamedTuple):
    """The sentences of all documents in one language."""

    vectors: TokenVectors
    baselines: Floats
    """For each token, the best similarity that it typically reaches in an unrelated sentence."""
    lengths: Floats
    """In characters other than whitespace."""
    final_punctuation: Indices
    """0: none, 1: question mark, 2: exclamation mark, 3: any other terminal."""
    is_unfinished: Floats
    """1 if a sentence has no terminal punctuation, or if the next one starts in lower case."""
    ends_in_brackets: Floats
    ends_in_abbreviation: Floats


def build_side(texts: Sequence[str], vectors: TokenVectors, opposite: TokenVectors, default_baseline: float) -> Side:
    """Return the side with these ``texts`` and ``vectors``.

    Baselines are measured against a sample of the ``opposite`` side. If that has so few sentences that the translation
    would dominate it, it is padded with ``default_baseline``.
    """
    matches = map(_FINAL_PUNCTUATION.match, texts)
    final_punctuation = np.array([match.lastindex if match else 0 for match in matches], np.int64)
    neighbors = list(pairwise([*texts, ""]))
    precedes_lower_case = np.array([following[:1].islower() for _, following in neighbors])
    ends_in_brackets = [_OPEN_BRACKET.match(text) or _CLOSING_BRACKET.match(following) for text, following in neighbors]
    return Side(
        vectors,
        _measure_baselines(vectors, opposite, default_baseline),
        np.array([max(len("".join(text.split())), 1) for text in texts], np.float32),
        final_punctuation,
        ((final_punctuation == 0) | precedes_lower_case).astype(np.float32),
        np.array(list(map(bool, ends_in_brackets)), np.float32),
        np.array([bool(_ABBREVIATION.match(text)) for text in texts], np.float32),
    )


def find_sentence_maxima(similarities: Floats, offsets: Indices) -> Floats:
    """Return the maximum of ``similarities`` over the rows of each sentence. Sentences start at ``offsets``."""
    return np.array([similarities[start:end].max(axis=0) for start, end in pairwise([*offsets.tolist(), None])])


def _measure_baselines(vectors: TokenVectors, opposite: TokenVectors, default_baseline: float) -> Floats:
    sample_indices = sample_evenly(range(len(opposite)), _BASELINE_SENTENCE_COUNT)
    sample = [opposite.read_sentences(index, index + 1)[0] for index in sample_indices]
    sample_vectors, sample_offsets = np.concatenate(sample), np.cumsum([0, *map(len, sample[:-1])])
    padding = (0, max(_MIN_BASELINE_SAMPLE_SIZE - len(sample), 0)), (0, 0)
    baselines = []
    for start in range(0, len(vectors), _SENTENCES_PER_BLOCK):
        block, _ = vectors.read_sentences(start, min(start + _SENTENCES_PER_BLOCK, len(vectors)))
        maxima = find_sentence_maxima(sample_vectors @ block.T, sample_offsets)
        maxima = np.sort(np.pad(maxima, padding, constant_values=default_baseline), axis=0)
        baselines.append(maxima[len(maxima) * _BASELINE_PERCENTILE // 100 - 1].copy())
    return np.concatenate(baselines)
