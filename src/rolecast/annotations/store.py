"""The decisions database: an append-only SQLite log that is synced to disk before an edit is acknowledged."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from rolecast.annotations.edits import get_timestamp
from rolecast.annotations.groups import GroupDecision, GroupKey
from rolecast.annotations.rules import Rule
from rolecast.annotations.sentence_review import SentenceReview
from rolecast.errors import InputError, RolecastError
from rolecast.execution.locking import lock_directory
from rolecast.utils.files import stage_output

RecordType = TypeVar("RecordType")

FORMAT_VERSION = 2
"""Version 2 adds the table of group decisions, and statuses and fields of reviews. The first write upgrades a file."""
# The table and column names are a released format. `address` is a review id, `made` a timestamp, `sheet` a
# SentenceReview as JSON, and `switches` the log of enabled and disabled rules, each identified by its JSON text.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS revisions (
    id INTEGER PRIMARY KEY,
    reviewer TEXT NOT NULL,
    address TEXT NOT NULL,
    made TEXT NOT NULL,
    undoes_to INTEGER NOT NULL,  -- The revision that an undo restores, or 0 for an empty review.
    sheet TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS by_sheet ON revisions (reviewer, address, id);
CREATE TABLE IF NOT EXISTS switches (
    id INTEGER PRIMARY KEY, reviewer TEXT NOT NULL, made TEXT NOT NULL, is_on INTEGER NOT NULL, rule TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS group_revisions (
    id INTEGER PRIMARY KEY,
    reviewer TEXT NOT NULL,
    made TEXT NOT NULL,
    group_key TEXT NOT NULL,
    decision TEXT  -- NULL if the group's decision was removed.
);
CREATE INDEX IF NOT EXISTS by_group_key ON group_revisions (group_key, id);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_RESTORE_REMEDY = "Restore it from a backup, or delete it to discard the decisions."


class ConflictError(RolecastError):
    """An edit was based on an outdated version of its ``subject``."""

    def __init__(self, subject: str = "pair") -> None:
        super().__init__(
            f"This {subject} was changed in another tab or by a rerun, so your edit was not saved."
            " This is its current state."
        )


class Revision(NamedTuple):
    id: int
    timestamp: str
    undo_revision_id: int
    """The revision that an undo restores, or 0 for an empty review."""
    review: SentenceReview


class ReviewUpdate(NamedTuple):
    """The arguments of one call of :meth:`DecisionStore.save_review`."""

    review: SentenceReview
    base_revision_id: int
    undo_revision_id: int


class DecisionStore:
    """The database at ``path``. Several processes may share it, and reading never creates it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._is_verified = False

    def read_latest_revisions(self, after_id: int = 0) -> list[Revision]:
        """Return the latest revision of each review that has changed since revision ``after_id``, oldest first."""
        latest_ids = "SELECT max(id) FROM revisions NOT INDEXED WHERE id > ? GROUP BY reviewer, address"
        return self._select_revisions(f"id IN ({latest_ids})", after_id)

    def read_revision(self, revision_id: int) -> Revision | None:
        """Return the revision with ``revision_id``, or None if there is none."""
        return next(iter(self._select_revisions("id = ?", revision_id)), None)

    def read_history(self, review: SentenceReview) -> list[Revision]:
        """Return every revision of ``review``, oldest first."""
        return self._select_revisions("reviewer = ? AND address = ?", review.reviewer, review.review_id)

    def save_review(self, review: SentenceReview, *, base_revision_id: int, undo_revision_id: int) -> None:
        """Append ``review`` as a revision whose undo restores ``undo_revision_id``.

        Raises ``ConflictError`` unless the review's latest revision is ``base_revision_id`` (0 for a new review).
        """
        self.save_reviews([ReviewUpdate(review, base_revision_id, undo_revision_id)])

    def save_reviews(self, updates: Iterable[ReviewUpdate]) -> None:
        """Save all of ``updates`` as :meth:`save_review` does, or none if one has a conflict."""
        with self._begin_transaction() as database:
            for review, base_revision_id, undo_revision_id in updates:
                key = review.reviewer, review.review_id
                query = "SELECT max(id) FROM revisions WHERE reviewer = ? AND address = ?"
                if (database.execute(query, key).fetchone()[0] or 0) != base_revision_id:
                    raise ConflictError
                row = *key, get_timestamp(), undo_revision_id, msgspec.json.encode(review).decode()
                database.execute("INSERT INTO revisions VALUES (NULL, ?, ?, ?, ?, ?)", row)

    def read_enabled_rules(self) -> list[Rule]:
        """Return the rules that are currently enabled."""
        rows = self._fetch_rows(
            "SELECT id, rule FROM switches WHERE is_on AND id IN (SELECT max(id) FROM switches GROUP BY rule)"
        )
        return [self._decode_row(row_id, rule_json, Rule) for row_id, rule_json in rows]

    def read_rules_version(self) -> int:
        """Return a counter that increases whenever a rule is enabled or disabled."""
        return next((max_id or 0 for (max_id,) in self._fetch_rows("SELECT max(id) FROM switches")), 0)

    def save_rule_states(self, rules: list[Rule], enabled: bool, reviewer: str) -> None:
        """Record that ``reviewer`` has enabled ``rules``, or disabled them if ``enabled`` is false."""
        with self._begin_transaction() as database:
            rows = ((reviewer, get_timestamp(), enabled, msgspec.json.encode(rule).decode()) for rule in rules)
            database.executemany("INSERT INTO switches VALUES (NULL, ?, ?, ?, ?)", rows)

    def read_group_decisions(self) -> list[GroupDecision]:
        """Return the current group decisions, oldest first."""
        latest_ids = "SELECT max(id) FROM group_revisions GROUP BY group_key"
        query = f"SELECT id, decision FROM group_revisions WHERE decision NOT NULL AND id IN ({latest_ids}) ORDER BY id"
        return [
            self._decode_row(row_id, text, GroupDecision) for row_id, text in self._fetch_rows(query, min_version=2)
        ]

    def read_groups_version(self) -> int:
        """Return a counter that increases whenever a group decision is saved or removed."""
        rows = self._fetch_rows("SELECT max(id) FROM group_revisions", min_version=2)
        return next((max_id or 0 for (max_id,) in rows), 0)

    def save_group_decision(
        self, key: GroupKey, decision: GroupDecision | None, base: GroupDecision | None, reviewer: str
    ) -> None:
        """Record ``decision`` by ``reviewer`` on the group ``key``, or remove the group's decision if it is None.

        Raises ``ConflictError`` unless the group's current decision is ``base``.
        """
        key_json = msgspec.json.encode(key).decode()
        with self._begin_transaction() as database:
            query = "SELECT decision FROM group_revisions WHERE group_key = ? ORDER BY id DESC LIMIT 1"
            [current_json] = database.execute(query, [key_json]).fetchone() or [None]
            if (current_json and msgspec.json.decode(current_json, type=GroupDecision)) != base:
                raise ConflictError("entry")
            row = reviewer, get_timestamp(), key_json, decision and msgspec.json.encode(decision).decode()
            database.execute("INSERT INTO group_revisions VALUES (NULL, ?, ?, ?, ?)", row)

    def _select_revisions(self, condition: str, *parameters: object) -> list[Revision]:
        query = f"SELECT id, made, undoes_to, sheet FROM revisions WHERE {condition} ORDER BY id"
        return [
            Revision(
                revision_id, timestamp, undo_revision_id, self._decode_row(revision_id, review_json, SentenceReview)
            )
            for revision_id, timestamp, undo_revision_id, review_json in self._fetch_rows(query, *parameters)
        ]

    def _decode_row(self, row_id: int, text: str, record_type: type[RecordType]) -> RecordType:
        try:
            return msgspec.json.decode(text, type=record_type)
        except (msgspec.DecodeError, TypeError) as error:
            cause = f"the {record_type.__name__} in row {row_id} of the decisions database is malformed ({error})"
            raise InputError(self.path, None, cause, _RESTORE_REMEDY) from error

    def _fetch_rows(self, query: str, *parameters: object, min_version: int = 1) -> list[sqlite3.Row]:
        if not self.path.exists():
            return []
        with self._open_database() as (database, version):
            return database.execute(query, parameters).fetchall() if version >= min_version else []

    @contextmanager
    def _begin_transaction(self) -> Iterator[sqlite3.Connection]:
        if not self.path.exists():
            self._create_database()
        with self._open_database() as (database, version):
            database.execute("PRAGMA synchronous = EXTRA")
            if version < FORMAT_VERSION:
                database.executescript(_SCHEMA)
            with database:
                database.execute("BEGIN IMMEDIATE")
                yield database

    def _create_database(self) -> None:
        """The file appears with its tables, so that one without them is known to be truncated."""
        with self._report_errors(), lock_directory(self.path.parent, blocking=True):
            if not self.path.exists():
                with stage_output(self.path) as path, closing(sqlite3.connect(path)) as database:
                    database.executescript(_SCHEMA)

    @contextmanager
    def _open_database(self) -> Iterator[tuple[sqlite3.Connection, int]]:
        # SQLite's default journal, unlike its write-ahead log, works on a network drive and leaves one file to copy.
        with self._report_errors(), closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as database:
            [version] = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                cause = f"the decisions database has format version {version}, from a later Rolecast"
                raise InputError(self.path, None, cause, "Upgrade Rolecast.")
            if not self._is_verified:
                [page_size], [status] = (
                    database.execute(f"PRAGMA {name}").fetchone() for name in ("page_size", "quick_check")
                )
                if version == 0 or status != "ok" or self.path.stat().st_size % page_size:
                    raise InputError(self.path, None, "the decisions database is truncated or corrupt", _RESTORE_REMEDY)
                self._is_verified = True
            yield database, version

    @contextmanager
    def _report_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            cause = f"the decisions database cannot be read or written ({error})"
            remedy = "Check the disk and the file's permissions, or restore the file from a backup."
            raise InputError(self.path, None, cause, remedy) from error
