"""Contextual subword vectors from a multilingual encoder."""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import ctranslate2
import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from rolecast.model import to_composed_form
from rolecast.model.options import Device
from rolecast.utils.devices import select_device
from rolecast.utils.model_files import Arrays
from rolecast.utils.model_hub import evict_converted_models, get_converted_model
from rolecast.utils.workers import split_into_batches

_CONVERSION_VERSION = 2
_MAX_WORD_LENGTH = 200
_MAX_BATCH_SUBWORDS = 1024
_MAX_CACHED_TUNED_ENCODERS = 6
"""Every training yields another, of about 450 MB on LaBSE."""


class EncodedSentence(NamedTuple):
    """The encoder's output for one sentence."""

    vectors: NDArray[np.float32]
    """A row per subword."""
    word_offsets: NDArray[np.intp]
    """The index of each word's first row. Every word has at least one row."""


class _Window(NamedTuple):
    sentence_index: int
    start: int
    subword_ids: list[int]


class Encoder:
    """The converted encoder in ``directory``. It serves ``thread_count`` concurrent calls, each on one core.

    Attributes:
        bos_id: The token id that precedes a sequence.
        eos_id: The token id that follows a sequence.
        max_length: The maximum number of subwords in a sequence, excluding BOS and EOS.
        tokenize_word: A cached function that returns the subword ids of a word.
    """

    def __init__(self, directory: Path, thread_count: int, device: Device = "cpu") -> None:
        self._tokenizer = Tokenizer.from_file(str(directory / "tokenizer.json"))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        special_ids = self._tokenizer.encode("_").ids
        self.bos_id: int = special_ids[0]
        self.eos_id: int = special_ids[-1]
        self._placeholder_ids = special_ids[1:-1]
        self.max_length = json.loads((directory / "config.json").read_bytes())["positions"] - 2
        self.tokenize_word = lru_cache(maxsize=1 << 18)(self._tokenize_word)
        self._model = ctranslate2.Encoder(
            str(directory), device=select_device(device), inter_threads=thread_count, intra_threads=1
        )

    def encode_sentences(self, sentences: Sequence[Sequence[str]]) -> list[EncodedSentence]:
        """Return the vectors of ``sentences``, each a non-empty sequence of words.

        A sentence's vectors do not depend on the other sentences. A sentence longer than ``max_length`` is encoded in
        overlapping windows.
        """
        tokenized = [[self.tokenize_word(word) for word in words] for words in sentences]
        # Padding would change int8 results, so all windows in a batch have the same length.
        windows_by_length: defaultdict[int, list[_Window]] = defaultdict(list)
        for sentence_index, ids_by_word in enumerate(tokenized):
            subword_ids = list(chain.from_iterable(ids_by_word))
            for start in self._get_window_starts(len(subword_ids)):
                window = _Window(sentence_index, start, subword_ids[start : start + self.max_length])
                windows_by_length[len(window.subword_ids)].append(window)

        vectors: dict[int, NDArray[np.float32]] = {}
        for length, windows in windows_by_length.items():
            for batch in split_into_batches(windows, max(1, _MAX_BATCH_SUBWORDS // length)):
                inputs = [[self.bos_id, *window.subword_ids, self.eos_id] for window in batch]
                output = self._model.forward_batch(inputs)
                for window, states in zip(batch, np.array(output.last_hidden_state)[:, 1:-1], strict=True):
                    if window.start:  # Consecutive windows are joined at the midpoint of their overlap.
                        previous = vectors[window.sentence_index]
                        midpoint = (window.start + len(previous)) // 2
                        states = np.concatenate((previous[:midpoint], states[midpoint - window.start :]))
                    vectors[window.sentence_index] = states
        return [
            EncodedSentence(vectors[sentence_index], np.cumsum([0, *map(len, ids_by_word[:-1])]))
            for sentence_index, ids_by_word in enumerate(tokenized)
        ]

    def _tokenize_word(self, word: str) -> list[int]:
        # A word of invisible characters has no subwords, but still needs a vector.
        text = to_composed_form(word)[:_MAX_WORD_LENGTH]
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids or self._placeholder_ids)

    def _get_window_starts(self, length: int) -> list[int]:
        last_start = max(length - self.max_length, 0)
        return [*range(0, last_start, max(1, self.max_length * 3 // 4)), last_start]


def load_encoder(
    name: str,
    depth: float,
    thread_count: int = 1,
    device: Device = "cpu",
    *,
    revision: str | None = None,
    updates: Arrays | None = None,
) -> Encoder:
    """Load an encoder, downloading and converting it on first use.

    Args:
        name: A Hugging Face hub name or a checkpoint directory.
        depth: The fraction of the layers to run.
        thread_count: The number of concurrent calls to support.
        device: Where to run it.
        revision: Its commit on the hub.
        updates: Replacement tensors, and low-rank adapters to merge into its weights.

    Returns:
        The encoder, which is shared by calls with the same arguments.
    """

    def convert_checkpoint(output_directory: Path) -> None:
        from rolecast.encoders.conversion import convert_encoder

        convert_encoder(name, depth, output_directory, revision=revision, updates=updates)

    variant = f"depth{depth:.2f}-v{_CONVERSION_VERSION}"
    if revision or updates:
        hasher = blake2b((revision or "").encode(), digest_size=8)
        for key, array in sorted((updates or {}).items()):
            hasher.update(key.encode() + array.tobytes())
        variant += f"-tuned-{hasher.hexdigest()}"
    directory = get_converted_model(name, variant, convert_checkpoint)
    if revision or updates:
        evict_converted_models(directory, f"*-v{_CONVERSION_VERSION}-tuned-*", _MAX_CACHED_TUNED_ENCODERS)
    return _load_converted_encoder(directory, thread_count, device)


@lru_cache(maxsize=2)
def _load_converted_encoder(directory: Path, thread_count: int, device: Device) -> Encoder:
    return Encoder(directory, thread_count, device)
