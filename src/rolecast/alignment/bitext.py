"""Parallel text as arrays of word ids, stored on disk with one file per shard."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import chain, count, pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from rolecast.corpus.word_sequences import MAX_SENTENCE_LENGTH, Words
from rolecast.model import SkipReason, to_composed_form
from rolecast.utils.sampling import sample_evenly

PAIRS_PER_SHARD = 2000
_MAX_WORD_LENGTH = 200
"""In characters. Longer tokens, such as embedded binary data, are truncated to save encoder time and memory."""


def get_skip_reason(source: Words, target: Words) -> SkipReason | None:
    """Return the reason why the words of ``source`` and ``target`` cannot be aligned, or None if they can."""
    if not target:
        return SkipReason.NO_TRANSLATION
    if not source:
        return SkipReason.NO_SOURCE
    return SkipReason.TOO_LONG if max(len(source), len(target)) > MAX_SENTENCE_LENGTH else None


class ShardSide(NamedTuple):
    """One side of a shard. Sentence i is ``word_ids[offsets[i] : offsets[i + 1]]``, and is empty in a skipped pair."""

    word_ids: NDArray[np.int32]
    offsets: NDArray[np.int64]

    def remap_ids(self, id_map: NDArray[np.int32]) -> "ShardSide":
        """Return the same sentences with each word id replaced by its entry in ``id_map``."""
        return ShardSide(id_map[self.word_ids], self.offsets)

    def slice_sentences(self, start: int, max_count: int) -> "ShardSide":
        """Return up to ``max_count`` sentences, from index ``start``."""
        offsets = self.offsets[start : start + max_count + 1]
        return ShardSide(self.word_ids[offsets[0] : offsets[-1]], offsets - offsets[0])

    def sum_by_sentence(self, values: NDArray[Any]) -> NDArray[np.float64]:
        """Return the sum of ``values``, which has one element per token, over each sentence."""
        return np.diff(np.concatenate(([0.0], np.cumsum(values, dtype=np.float64)))[self.offsets])

    def decode_sentences(self, surface_forms: Sequence[str]) -> list[list[str]]:
        """Return the words of each sentence, given the ``surface_forms`` indexed by word id."""
        words = [surface_forms[word_id] for word_id in self.word_ids.tolist()]
        return [words[start:end] for start, end in pairwise(self.offsets.tolist())]


Shard = tuple[ShardSide, ShardSide]


class Wordlist(NamedTuple):
    """The word types of one language, indexed by word id."""

    surface_forms: list[str]
    frequencies: NDArray[np.int64]


@dataclass(frozen=True)
class Bitext:
    """A sharded bitext on disk. Only the two word lists stay in memory."""

    wordlists: tuple[Wordlist, Wordlist]
    shard_paths: list[Path]
    shard_word_counts: list[int]
    """The token count of each shard, summed over both sides."""
    pair_count: int
    """The number of sentence pairs, excluding skipped ones."""
    digest: str
    """A hash of every word and its position."""

    @classmethod
    def from_word_pairs(cls, shards: Iterable[Sequence[tuple[Words, Words]]], directory: Path) -> Self:
        """Write ``shards`` of (source, target) word sequences to ``directory``, and return the bitext."""
        id_maps: list[defaultdict[str, int]] = [defaultdict(count().__next__) for _ in range(2)]
        frequencies = [np.zeros(0, np.int64)] * 2
        shard_paths: list[Path] = []
        shard_word_counts, pair_count, hasher = [], 0, sha256()
        for word_pairs in shards:
            pairs = [((), ()) if get_skip_reason(*pair) else pair for pair in word_pairs]
            shard = [_encode_sentences([pair[side] for pair in pairs], id_maps[side]) for side in range(2)]
            shard_paths.append(directory / f"{len(shard_paths)}.npy")
            with shard_paths[-1].open("wb") as stream:
                for column in (column for text in shard for column in (text.word_ids, text.offsets)):
                    np.save(stream, column)
                    hasher.update(column.data)
            for side, text in enumerate(shard):
                previous = frequencies[side]
                frequencies[side] = np.bincount(text.word_ids, minlength=len(id_maps[side]))
                frequencies[side][: len(previous)] += previous
            shard_word_counts.append(sum(len(text.word_ids) for text in shard))
            pair_count += int(np.count_nonzero(np.diff(shard[0].offsets)))
        surface_forms = ([to_composed_form(word)[:_MAX_WORD_LENGTH] for word in id_map] for id_map in id_maps)
        source, target = map(Wordlist, surface_forms, frequencies)
        hasher.update(msgspec.json.encode((source.surface_forms, target.surface_forms)))
        return cls((source, target), shard_paths, shard_word_counts, pair_count, hasher.hexdigest())

    def read_shards(self, shard_indices: Iterable[int]) -> Iterator[Shard]:
        """Yield the shards at ``shard_indices``, reading one at a time."""
        for shard_index in shard_indices:
            with self.shard_paths[shard_index].open("rb") as stream:
                shard = ShardSide(np.load(stream), np.load(stream)), ShardSide(np.load(stream), np.load(stream))
            yield shard

    def decode_shard(self, shard: Shard) -> list[tuple[Words, Words]]:
        """Return the source and target words of each sentence pair in ``shard``."""
        source, target = (
            text.decode_sentences(wordlist.surface_forms) for text, wordlist in zip(shard, self.wordlists, strict=True)
        )
        return list(zip(source, target, strict=True))

    def sample_shard_indices(self, max_count: int, end: int | None = None) -> list[int]:
        """Return the indices of up to ``max_count`` evenly spaced non-empty shards, all below ``end`` if given."""
        return sample_evenly(np.flatnonzero(self.shard_word_counts[:end]).tolist(), max_count)


def _encode_sentences(sentences: list[Words], id_map: defaultdict[str, int]) -> ShardSide:
    offsets = np.cumsum([0, *map(len, sentences)], dtype=np.int64)
    word_ids = map(id_map.__getitem__, chain.from_iterable(sentences))
    return ShardSide(np.fromiter(word_ids, np.int32, offsets[-1]), offsets)
