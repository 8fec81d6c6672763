"""The token vectors of all sentences in one language. They stay on disk, since a book has gigabytes of them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import IO

import numpy as np
from numpy.typing import NDArray

from rolecast.alignment.hmm import Floats
from rolecast.alignment.similarity import normalize_vectors
from rolecast.corpus.word_sequences import Words
from rolecast.encoders.encoder import Encoder
from rolecast.utils.progress import show_progress
from rolecast.utils.workers import Pool, split_into_batches

MAX_TOKEN_COUNT = 256
"""Only this many tokens of a sentence are compared, which bounds the size of a similarity matrix."""
_SENTENCES_PER_TASK = 512
_QUANTIZATION_SCALE = 127


class TokenVectors:
    """Stores ``sentences``, each a matrix with a vector per token, as int8 in the empty binary ``file``.

    Attributes:
        offsets: The index of each sentence's first token, followed by the token count.
        means: The mean vector of each sentence.
    """

    def __init__(self, sentences: Iterable[Floats], file: IO[bytes]) -> None:
        self._file = file
        token_counts, means = [0], []
        for vectors in sentences:
            vectors = vectors[:MAX_TOKEN_COUNT]
            scales = _QUANTIZATION_SCALE / np.abs(vectors).max(axis=1, keepdims=True)
            file.write(np.rint(vectors * scales).astype(np.int8).tobytes())
            token_counts.append(len(vectors))
            means.append(vectors.mean(axis=0).astype(np.float16))
        self.offsets: NDArray[np.int64] = np.cumsum(token_counts)
        self.means: NDArray[np.float16] = np.array(means)

    def __len__(self) -> int:
        return len(self.means)

    def read_sentences(self, start: int, end: int) -> tuple[Floats, NDArray[np.int64]]:
        """Return the unit vectors of the sentences ``[start, end)``, and the row at which each sentence starts."""
        width, first_token = self.means.shape[1], self.offsets[start]
        self._file.seek(int(first_token) * width)
        content = self._file.read(int(self.offsets[end] - first_token) * width)
        vectors = np.frombuffer(content, np.int8).reshape(-1, width).astype(np.float32)
        vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
        return vectors, self.offsets[start:end] - first_token


def encode_sentences(encoder: Encoder, sentences: Sequence[Words], pool: Pool) -> Iterator[Floats]:
    """Yield the unit subword vectors of each of the non-empty ``sentences``. ``pool`` must be a thread pool."""
    batches = split_into_batches((words[:MAX_TOKEN_COUNT] for words in sentences), _SENTENCES_PER_TASK)
    with show_progress("Encoding sentences", len(sentences)) as advance:
        for batch in pool.map(partial(_encode_batch, encoder), batches):
            yield from batch
            advance(len(batch))


def _encode_batch(encoder: Encoder, sentences: list[Words]) -> list[Floats]:
    return [normalize_vectors(sentence.vectors) for sentence in encoder.encode_sentences(sentences)]
