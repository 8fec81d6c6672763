"""Word vectors for a language that the encoder lacks, from spelling and from the statistical aligner's lexicon.

Each word prefix gets a pseudo-random vector, so names and numerals match across the languages. A target word then
adds the vectors of its translations. Cosine similarities thus approximate a bilingual dictionary, and the search and
the features are the same as with the encoder.
"""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.sparse import csr_array

from rolecast.alignment.bitext import PAIRS_PER_SHARD, Bitext, Wordlist
from rolecast.alignment.hmm import Floats
from rolecast.alignment.statistical.model import StatisticalModel
from rolecast.alignment.statistical.table import COUNT_SCALE
from rolecast.alignment.statistical.vocabulary import get_cognate_key
from rolecast.corpus.word_sequences import Words
from rolecast.model import to_lookup_form
from rolecast.utils.workers import Pool, split_into_batches

_VECTOR_BYTES = 32
_MIN_TRAINING_PAIRS = 10
_TRANSLATION_WEIGHT = 3.0
_DISCOUNT = 1.0
"""Subtracted from each link count, so that a wrong sentence pair is not evidence for itself."""


class LexicalEncoder:
    """Encodes the words in ``sides``, with a lexicon that ``pool`` trains on the sentence ``pairs``."""

    def __init__(self, sides: Sequence[Sequence[Words]], pairs: Sequence[tuple[Words, Words]], pool: Pool) -> None:
        self._sides = sides
        self._word_ids = [
            {word: index for index, word in enumerate(dict.fromkeys(word for words in side for word in words))}
            for side in sides
        ]
        self._vectors = [_hash_words(list(word_ids)) for word_ids in self._word_ids]
        if len(pairs) >= _MIN_TRAINING_PAIRS:
            self._vectors[1] += _TRANSLATION_WEIGHT * _translate_words(list(self._word_ids[1]), pairs, pool)
        # A vector's length affects only the sentence's mean, in which rare words should dominate.
        for side, word_ids, vectors in zip(sides, self._word_ids, self._vectors, strict=True):
            sentence_counts = np.bincount([word_ids[word] for words in side for word in set(words)])
            weights = np.log((len(side) + 1) / sentence_counts)
            vectors *= (weights / np.linalg.norm(vectors, axis=1))[:, None]

    def encode_side(self, side: int) -> Iterator[Floats]:
        """Yield the word vectors of each sentence of ``side``: 0 for the source, or 1 for the target."""
        word_ids, vectors = self._word_ids[side], self._vectors[side]
        return (vectors[[word_ids[word] for word in words]] for words in self._sides[side])


def _hash_words(words: Sequence[str]) -> Floats:
    keys = (get_cognate_key(to_lookup_form(word)).encode() for word in words)
    digests = b"".join(blake2b(key, digest_size=_VECTOR_BYTES).digest() for key in keys)
    return np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(len(words), -1).astype(np.float32) - np.float32(0.5)


def _translate_words(target_words: list[str], pairs: Sequence[tuple[Words, Words]], pool: Pool) -> Floats:
    """Return, for each of ``target_words``, the sum of its translations' vectors, weighted by their probability."""
    with TemporaryDirectory() as directory:
        bitext = Bitext.from_word_pairs(split_into_batches(pairs, PAIRS_PER_SHARD), Path(directory))
        model = StatisticalModel.train_on_bitext(bitext, pool)
    unit_ids, target_units = model.vocabularies[1].map_words(Wordlist(target_words, np.zeros(0, np.int64)))
    links, source_units = model.counts.links, model.vocabularies[0].units
    counts = links.counts / COUNT_SCALE
    probabilities = np.maximum(counts - _DISCOUNT, 0) / np.bincount(links.target, counts)[links.target]
    shape = len(target_units), len(source_units)
    lexicon = csr_array((probabilities.astype(np.float32), (links.target, links.source)), shape)
    return np.asarray((lexicon @ _hash_words(source_units))[unit_ids])
