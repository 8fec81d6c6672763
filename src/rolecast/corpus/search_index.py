"""An SQLite index of a corpus's predicates. It is a cache, which is rebuilt when its key changes.

The distinct entries and argument slots are few, so ``PredicateQuery`` itself selects their ids. The full-text table
only narrows the candidates for a text condition.
"""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from rolecast.corpus.headwords import Headwords
from rolecast.corpus.predicate_records import ArgumentRecord, PredicateRecord, describe_predicate
from rolecast.corpus.query import PredicateQuery, split_search_words
from rolecast.model import Record, Sentence
from rolecast.model.lexical_entries import LexicalEntry, get_lexical_entry
from rolecast.utils.files import stage_output
from rolecast.utils.progress import show_progress
from rolecast.utils.workers import split_into_batches

_BATCH_SIZE = 2000
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE metadata (cache_key);
CREATE TABLE sentences (sentence_index INTEGER PRIMARY KEY, id, text);
CREATE TABLE predicates (predicate_index INTEGER PRIMARY KEY, sentence_index, entry_id, record);
CREATE TABLE entries (entry_id INTEGER PRIMARY KEY, lemma, sense, predicate_count);
CREATE TABLE slots (slot_id INTEGER PRIMARY KEY, role, relation, preposition);
CREATE TABLE arguments (slot_id, predicate_index, entry_id, PRIMARY KEY (slot_id, predicate_index)) WITHOUT ROWID;
CREATE VIRTUAL TABLE words USING fts5(text, content = '', columnsize = 0, tokenize = 'ascii');
"""
_BUILD_INDEXES = """
CREATE INDEX by_entry ON predicates (entry_id);
CREATE INDEX by_sentence ON predicates (sentence_index);
"""
_ID_LIST = "(SELECT value FROM json_each(:{}))"


class SearchMatch(Record, frozen=True, omit_defaults=False):
    """A predicate that matches a query, with its sentence's id and text."""

    sentence_id: str
    text: str
    predicate: PredicateRecord
    matching_arguments: tuple[ArgumentRecord, ...]
    """Empty if no condition is about an argument."""


class SearchIndex:
    """Answers queries from ``database``. Create one with ``in_memory`` or ``open_file``, and ``close`` it."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    @classmethod
    def in_memory(cls, sentences: Iterable[Sentence]) -> "SearchIndex":
        """Return an index of ``sentences`` that has no file."""
        database = sqlite3.connect(":memory:")
        _fill_index(database, sentences, "")
        return cls(database)

    @classmethod
    def open_file(cls, path: Path, cache_key: str, read_sentences: Callable[[], Iterable[Sentence]]) -> "SearchIndex":
        """Return the index in ``path``. Unless it has ``cache_key``, it is first built from ``read_sentences()``."""
        if _read_cache_key(path) != cache_key:
            with stage_output(path) as temporary_path, closing(sqlite3.connect(temporary_path)) as database:
                _fill_index(database, read_sentences(), cache_key)
        return cls(sqlite3.connect(path))

    def close(self) -> None:
        """Close the database."""
        self._database.close()

    def has_syntax(self) -> bool:
        """Return whether any argument has a relation or a preposition."""
        return bool(self._database.execute("SELECT 1 FROM slots WHERE relation != '' OR preposition != ''").fetchone())

    def find_matches(self, query: PredicateQuery) -> Iterator[SearchMatch]:
        """Yield the matches of ``query`` in corpus order."""
        entries, decode = self._select_entries(query), msgspec.msgpack.Decoder(PredicateRecord).decode
        parameters = {"entries": _to_json(list(entries))}
        conditions = [f"entry_id IN {_ID_LIST.format('entries')}"] if query.lemma or query.sense else []
        if query.constrains_argument:
            parameters["slots"] = _to_json(self._select_slot_ids(query))
            argument_conditions = " AND ".join([f"slot_id IN {_ID_LIST.format('slots')}", *conditions])
            conditions = [f"predicate_index IN (SELECT predicate_index FROM arguments WHERE {argument_conditions})"]
        if query.text:
            phrases = [f'"{phrase}"{" *" * is_prefix}' for phrase, is_prefix in query.phrases]
            parameters["phrases"] = " OR ".join(phrases) or '""'
            conditions.append("sentence_index IN (SELECT rowid FROM words(:phrases))")
        sql = (
            "SELECT id, text, entry_id, record FROM predicates CROSS JOIN sentences USING (sentence_index)"
            f" WHERE {' AND '.join(conditions) or 1} ORDER BY predicate_index"
        )
        for sentence_id, text, entry_id, encoded_record in self._database.execute(sql, parameters):
            record = replace(decode(encoded_record), lemma=entries[entry_id][0])
            if (arguments := query.match_arguments(record, text)) is not None:
                yield SearchMatch(sentence_id, text, record, tuple(arguments))

    def count_matches(self, query: PredicateQuery) -> Counter[tuple[str, str | None]]:
        """Return the number of predicates that match ``query``, by lemma and sense."""
        if query.text:
            return Counter((match.predicate.lemma, match.predicate.sense) for match in self.find_matches(query))
        entries, counts = self._select_entries(query), Counter[tuple[str, str | None]]()
        sql = "SELECT entry_id, predicate_count FROM entries"
        if query.constrains_argument:
            sql = (
                f"SELECT entry_id, count(DISTINCT predicate_index) FROM arguments WHERE slot_id IN"
                f" {_ID_LIST.format('slots')} AND entry_id IN {_ID_LIST.format('entries')} GROUP BY entry_id"
            )
        parameters = {"slots": _to_json(self._select_slot_ids(query)), "entries": _to_json(list(entries))}
        for entry_id, count in self._database.execute(sql, parameters):
            if entry_id in entries:
                counts[entries[entry_id]] += count
        return counts

    def _select_entries(self, query: PredicateQuery) -> dict[int, tuple[str, str | None]]:
        rows = self._database.execute("SELECT entry_id, lemma, sense FROM entries").fetchall()
        lemmas = set(filter(query.matches_lemma, {lemma for _, lemma, _ in rows}))
        senses = set(filter(query.matches_sense, {sense for _, lemma, sense in rows if lemma in lemmas}))
        return {entry_id: (lemma, sense) for entry_id, lemma, sense in rows if lemma in lemmas and sense in senses}

    def _select_slot_ids(self, query: PredicateQuery) -> list[int]:
        rows = self._database.execute("SELECT * FROM slots") if query.constrains_argument else ()
        return [slot_id for slot_id, *slot in rows if query.matches_slot(*slot)]


def _to_json(ids: list[int]) -> str:
    return msgspec.json.encode(ids).decode()


def _read_cache_key(path: Path) -> str | None:
    """Return None if the file is missing or malformed."""
    if path.exists():
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path)) as database:
            return next((str(key) for (key,) in database.execute("SELECT cache_key FROM metadata")), None)
    return None


def _fill_index(database: sqlite3.Connection, sentences: Iterable[Sentence], cache_key: str) -> None:
    database.executescript(_SCHEMA)
    entry_ids: dict[tuple[LexicalEntry, str | None], int] = {}
    slot_ids: dict[tuple[str, str, str], int] = {}
    predicate_counts, predicate_index, encode = Counter[int](), 0, msgspec.msgpack.Encoder().encode
    labelled_sentences = enumerate(sentence for sentence in sentences if sentence.propositions)
    with show_progress("Indexing") as advance:
        for batch in split_into_batches(labelled_sentences, _BATCH_SIZE):
            predicate_rows, argument_rows = [], []
            for sentence_index, sentence in batch:
                for proposition in sentence.propositions:
                    entry_key = get_lexical_entry(sentence, proposition), proposition.sense
                    entry_id = entry_ids.setdefault(entry_key, len(entry_ids))
                    predicate_counts[entry_id] += 1
                    predicate_index += 1
                    record = describe_predicate(sentence, proposition, lemma="")  # The headword is not known yet.
                    predicate_rows.append((predicate_index, sentence_index, entry_id, encode(record)))
                    for argument in record.arguments:
                        slot = argument.role, argument.relation, argument.preposition
                        argument_rows.append((slot_ids.setdefault(slot, len(slot_ids)), predicate_index, entry_id))
            sentence_rows = [(index, sentence.id, sentence.text) for index, sentence in batch]
            word_rows = [(index, " ".join(split_search_words(text))) for index, _, text in sentence_rows]
            database.executemany("INSERT INTO sentences VALUES (?, ?, ?)", sentence_rows)
            database.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", word_rows)
            database.executemany("INSERT INTO predicates VALUES (?, ?, ?, ?)", predicate_rows)
            database.executemany("INSERT OR IGNORE INTO arguments VALUES (?, ?, ?)", sorted(argument_rows))
            advance(len(batch))
    headwords = Headwords({key: predicate_counts[entry_id] for key, entry_id in entry_ids.items()})
    entry_rows = (
        (entry_id, headwords.get_lemma(entry), sense, predicate_counts[entry_id])
        for (entry, sense), entry_id in entry_ids.items()
    )
    database.executemany("INSERT INTO entries VALUES (?, ?, ?, ?)", entry_rows)
    database.executemany("INSERT INTO slots VALUES (?, ?, ?, ?)", ((id, *slot) for slot, id in slot_ids.items()))
    database.execute("INSERT INTO metadata VALUES (?)", [cache_key])
    database.executescript(_BUILD_INDEXES)
