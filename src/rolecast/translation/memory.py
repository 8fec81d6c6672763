"""The translation memory: an SQLite cache next to an output file, so that no sentence is translated twice."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from rolecast.errors import InputError

_FORMAT_VERSION = 1
# The persistent tables' names and columns are part of the file format. `written` holds a single OutputDigests.
_SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS translations (key BLOB PRIMARY KEY, translation TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS written (only INTEGER PRIMARY KEY, made_from TEXT NOT NULL, content TEXT NOT NULL);
    CREATE TEMP TABLE source (text TEXT NOT NULL, key BLOB NOT NULL);
    PRAGMA user_version = {_FORMAT_VERSION};
"""


class OutputDigests(NamedTuple):
    """The digests recorded when the output file was written."""

    input_digest: str
    """Of the source text and the settings."""
    content_digest: str
    """Of the output's lines, before any manual correction."""


class TranslationMemory:
    """The translations in ``database`` that were produced with the settings identified by ``settings_digest``."""

    def __init__(self, database: sqlite3.Connection, settings_digest: str) -> None:
        self._database, self._settings_digest = database, settings_digest

    def _compute_key(self, text: str) -> bytes:
        return blake2b(f"{self._settings_digest}\n{text}".encode(), digest_size=16).digest()

    def _query_column(self, query: str) -> Iterator[str]:
        return (row[0] for row in self._database.execute(query))

    def set_source(self, texts: Iterable[str]) -> int:
        """Store the ``texts`` to translate, and return their count. A large corpus is read once and stays on disk."""
        with self._database:
            rows = ((text, self._compute_key(text)) for text in texts)
            return self._database.executemany("INSERT INTO source VALUES (?, ?)", rows).rowcount

    def iter_source_texts(self) -> Iterator[str]:
        """Yield the source texts, in order."""
        return self._query_column("SELECT text FROM source ORDER BY rowid")

    def iter_untranslated_texts(self) -> Iterator[str]:
        """Yield each distinct, non-empty source text that has no stored translation."""
        return self._query_column(
            "SELECT DISTINCT text FROM source WHERE text != '' AND key NOT IN (SELECT key FROM translations)"
        )

    def iter_translations(self) -> Iterator[str]:
        """Yield the translation of each source text, in order, or an empty string if it has none."""
        return self._query_column(
            "SELECT coalesce(translation, '') FROM source LEFT JOIN translations USING (key) ORDER BY source.rowid"
        )

    def add_translations(self, translations: dict[str, str]) -> None:
        """Store ``translations``, which is keyed by source text."""
        rows = [(self._compute_key(text), translation) for text, translation in translations.items()]
        with self._database:
            self._database.executemany("REPLACE INTO translations VALUES (?, ?)", rows)

    def get_output_digests(self) -> OutputDigests | None:
        """Return the digests of the last output written, or None if there was none."""
        row = self._database.execute("SELECT made_from, content FROM written").fetchone()
        return OutputDigests(*row) if row else None

    def set_output_digests(self, digests: OutputDigests) -> None:
        """Record the ``digests`` of the output that is about to be written."""
        with self._database:
            self._database.execute("REPLACE INTO written VALUES (0, ?, ?)", digests)


@contextmanager
def open_memory(path: Path | None, settings_digest: str) -> Iterator[TranslationMemory]:
    """Yield the memory at ``path``, or a temporary one if ``path`` is None, for the settings ``settings_digest``.

    A memory that is still empty on exit is deleted.
    """
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path or "")) as database:
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > _FORMAT_VERSION:
                cause = f"this translation memory has format version {version}, which is later than {_FORMAT_VERSION}"
                raise InputError(path or "", None, cause, "Upgrade Rolecast, or delete the file.")
            database.executescript(_SCHEMA)
            try:
                yield TranslationMemory(database, settings_digest)
            finally:
                is_empty = not database.execute("SELECT 1 FROM translations UNION ALL SELECT 1 FROM written").fetchone()
                if path and is_empty:
                    database.close()
                    path.unlink(missing_ok=True)
    except sqlite3.Error as error:
        remedy = "Check that its directory is writable. If the file is malformed, delete it."
        raise InputError(path or "", None, f"the translation memory cannot be used ({error})", remedy) from error
