"""A run's search index. It is a cache that holds no decisions, and it is rebuilt if it is missing or out of date."""

import io
import re
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path

import msgspec
import numpy as np

from rolecast.annotations.audit import hash_sentence
from rolecast.annotations.edits import LabelScheme
from rolecast.annotations.matching import PairRow
from rolecast.annotations.sentence_review import SentenceReview
from rolecast.corpus.query import split_search_words
from rolecast.errors import RolecastError
from rolecast.model import Pair
from rolecast.review_server.index_building import DROP_BITS, build_index
from rolecast.review_server.label_table import LabelTable, Mask
from rolecast.runs.directory import RunDirectory
from rolecast.utils.hashing import compute_digest
from rolecast.utils.version import __version__

FORMAT_VERSION = 5
_PAIR_DECODER = msgspec.json.Decoder(Pair)


class SearchIndex:
    """The search index of ``run``. Opening it builds it if necessary, with ``workers`` processes."""

    def __init__(self, run: RunDirectory, workers: int | None = None) -> None:
        path, cache_key = (
            run.review_path / "index.sqlite",
            compute_digest(FORMAT_VERSION, __version__, DROP_BITS, run.manifest.shards),
        )
        if _read_cache_key(path) != cache_key:
            build_index(run, path, cache_key, workers)
        self._database = sqlite3.connect(path, check_same_thread=False)
        [(scheme, vocabularies)] = self._database.execute("SELECT scheme, vocabularies FROM metadata")
        arrays = {
            name: np.load(io.BytesIO(content)) for name, content in self._database.execute("SELECT * FROM arrays")
        }
        self.scheme = msgspec.json.decode(scheme, type=LabelScheme)
        self.labels = LabelTable(arrays, msgspec.json.decode(vocabularies))
        """Also has the columns with a value per pair, and the orders of the queues."""
        self.pair_count = len(arrays["pair_order"])
        self.read_pair = lru_cache(4096)(self._read_pair)
        self.match_text = lru_cache(8)(self._match_text)

    def _read_pair(self, pair_index: int) -> Pair:
        """Return the pair at ``pair_index``, with its automatic labels."""
        if not 0 <= pair_index < self.pair_count:
            raise RolecastError(f"Pair index {pair_index} is out of range: the run has {self.pair_count:,} pairs.")
        query = "SELECT * FROM blocks WHERE first_index <= ? ORDER BY first_index DESC LIMIT 1"
        [(first_index, block)] = self._database.execute(query, [pair_index])
        return _PAIR_DECODER.decode(zlib.decompress(block).split(b"\n")[pair_index - first_index])

    def find_pair_rows(self, reviews: list[SentenceReview]) -> Iterator[PairRow]:
        """Yield the rows of the pairs that share a sentence id or a source text with one of ``reviews``."""
        query = (
            "SELECT pair_index FROM pairs"
            " WHERE sentence_id IN (SELECT value FROM json_each(?)) OR source_hash IN (SELECT value FROM json_each(?))"
        )
        sentence_ids = [review.sentence.id for review in reviews]
        source_hashes = [hash_sentence("", review.source_text) for review in reviews]
        parameters = [msgspec.json.encode(values).decode() for values in (sentence_ids, source_hashes)]
        for (pair_index,) in sorted(self._database.execute(query, parameters)):
            pair = self.read_pair(pair_index)
            yield PairRow(pair_index, pair.target.id, pair.source.text, pair.target.text)

    def iter_audit_order(self) -> Iterator[int]:
        """Yield the indices of the labelled pairs in the audit's random order."""
        return map(int, self.labels["audit_order"])

    def _match_text(self, text: str) -> Mask:
        """Return for each pair whether it has every word and "quoted phrase" in ``text``, in either language."""
        if not (match_query := _build_match_query(text)):
            return np.ones(self.pair_count, bool)
        [(pair_indices,)] = self._database.execute("SELECT group_concat(rowid) FROM search(?)", [match_query])
        mask = np.zeros(self.pair_count, bool)
        if pair_indices:
            mask[np.fromstring(pair_indices, np.int64, sep=",")] = True
        return mask

    def match_drop_reason(self, reason: str) -> Mask:
        """Return for each pair whether a source label was dropped for ``reason``."""
        return np.asarray(self.labels["drop_bits"] & DROP_BITS.get(reason, 0) != 0)

    def count_drop_reasons(self) -> dict[str, int]:
        """Return the number of pairs with each drop reason that occurs."""
        return {reason: count for reason in DROP_BITS if (count := int(self.match_drop_reason(reason).sum()))}


def _build_match_query(text: str) -> str:
    """A word of at least three letters may end in ``*`` for a prefix search."""
    terms = []
    for phrase, word in re.findall(r'"([^"]*)"|([^\s"]+)', text):
        if words := split_search_words(phrase or word):
            wildcard = " *" if re.search(r"\w{3}\*$", word) else ""
            terms.append(f'"{" ".join(words)}"{wildcard}')
    return " ".join(terms)


def _read_cache_key(path: Path) -> str | None:
    """Return None if the file is missing or malformed."""
    if path.exists():
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path)) as database:
            return str(database.execute("SELECT cache_key FROM metadata").fetchone()[0])
    return None
