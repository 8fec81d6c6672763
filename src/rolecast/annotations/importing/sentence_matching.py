"""Finding the run's pair for each sentence of an edited export, which may have lost its ids and its spacing."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from msgspec import Raw, json

from rolecast.execution.shards import read_shard
from rolecast.model import Pair, Record, Sentence, to_lookup_form
from rolecast.runs.directory import RunDirectory


class _Target(Record, frozen=True):
    id: str
    text: str
    words: tuple[str, ...] = ()


class _PairTarget(Record, frozen=True):
    target: _Target


class SentenceMatcher:
    """Matches sentences to the pairs of ``run`` by their letters. Each pair is matched at most once.

    ``translations`` has the sentences that reviewers have corrected, by pair index.
    """

    def __init__(self, run: RunDirectory, translations: Mapping[int, Sentence]) -> None:
        self._indices_by_key: defaultdict[int, list[int]] = defaultdict(list)
        self._index_by_key_and_id: dict[tuple[int, str], int] = {}
        self._previous_index = -1
        self._shard_starts = [0]
        for path in run.shard_paths:
            targets = [pair.target for pair in read_shard(path, _PairTarget)]
            for pair_index, original in enumerate(targets, self._shard_starts[-1]):
                target = translations.get(pair_index, original)
                # The two differ for multiword tokens, and a format stores one or the other.
                for key in {_hash_letters(target.text), _hash_letters("".join(target.words))}:
                    self._indices_by_key[key].append(pair_index)
                    self._index_by_key_and_id[key, original.id] = pair_index
            self._shard_starts.append(self._shard_starts[-1] + len(targets))
        self._matched_indices: set[int] = set()

    def match_sentence(self, sentence: Sentence, *, has_ids: bool) -> int | None:
        """Return the index of the pair for ``sentence``, or None if no unmatched pair has its letters.

        Among repetitions, that is the pair with its id if the format ``has_ids``, or else the next in corpus order.
        """
        key = _hash_letters(sentence.text)
        candidates = self._indices_by_key.get(key)
        if not candidates:
            return None
        pair_index = self._index_by_key_and_id.get((key, sentence.id)) if has_ids else None
        if pair_index is None or pair_index in self._matched_indices:
            start = bisect_right(candidates, self._previous_index)
            ordered = (candidates[(start + offset) % len(candidates)] for offset in range(len(candidates)))
            pair_index = next((index for index in ordered if index not in self._matched_indices), None)
        if pair_index is not None:
            self._matched_indices.add(pair_index)
            self._previous_index = pair_index
        return pair_index

    def read_pairs(self, shard_paths: Sequence[Path], pair_indices: Iterable[int]) -> dict[int, Pair]:
        """Return the pairs at ``pair_indices`` by index, from the ``shard_paths`` of one version of the run."""
        pairs: dict[int, Pair] = {}
        for shard_index, indices in groupby(
            sorted(pair_indices), lambda index: bisect_right(self._shard_starts, index)
        ):
            shard, start = read_shard(shard_paths[shard_index - 1], Raw), self._shard_starts[shard_index - 1]
            pairs |= {index: json.decode(shard[index - start], type=Pair) for index in indices}
        return pairs


def _hash_letters(text: str) -> int:
    """Punctuation is ignored, since formats escape it, unless ``text`` has nothing else."""
    return hash("".join(filter(str.isalnum, to_lookup_form(text))) or "".join(text.split()))
