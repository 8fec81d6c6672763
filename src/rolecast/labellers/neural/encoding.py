"""A neural labeller's encoder, and the word vectors that it computes."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rolecast.encoders.encoder import Encoder, load_encoder
from rolecast.model.options import Device
from rolecast.utils.model_files import Arrays, select_arrays

LAYER_FRACTION = 2 / 3
"""The fraction of the encoder's layers that is used. The top layers are specialized for its pretraining task."""


def load_tuned_encoder(name: str, revision: str | None, arrays: Arrays, thread_count: int, device: Device) -> Encoder:
    """Return the encoder that a labeller's ``arrays`` contain, or else ``name`` at ``revision`` with their updates."""
    if files := select_arrays(arrays, "files."):
        with TemporaryDirectory() as directory:
            for file_name, content in files.items():
                content.tofile(Path(directory, Path(file_name).name))
            return Encoder(Path(directory), thread_count, device)
    updates = select_arrays(arrays, "encoder.")
    return load_encoder(name, LAYER_FRACTION, thread_count, device, revision=revision, updates=updates)


def normalize_case(encoder: Encoder, words: Sequence[str]) -> Sequence[str]:
    """Return ``words`` with those in capitals lowercased, except acronyms, which ``encoder`` knows best in capitals."""
    if not any(len(word) > 1 and word.isupper() for word in words):
        return words
    is_all_capitals = len(words) > 2 and not any(map(str.islower, "".join(words)))

    def is_emphasized(word: str) -> bool:
        return is_all_capitals or len(encoder.tokenize_word(word.lower())) < len(encoder.tokenize_word(word))

    return [word.lower() if len(word) > 1 and word.isupper() and is_emphasized(word) else word for word in words]


def encode_words(encoder: Encoder, sentences: Sequence[Sequence[str]]) -> list[NDArray[np.float32]]:
    """Return a matrix for each of the non-empty ``sentences``, with the mean of each word's subword vectors."""
    matrices: list[NDArray[Any]] = []
    for vectors, word_offsets in encoder.encode_sentences([normalize_case(encoder, words) for words in sentences]):
        subword_counts = np.diff(word_offsets, append=len(vectors)).astype(np.float32)
        matrices.append(np.add.reduceat(vectors, word_offsets) / subword_counts[:, None])
    return matrices
