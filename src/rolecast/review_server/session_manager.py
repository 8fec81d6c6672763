"""Access to the review session from the server's threads."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

from rolecast.report.review_section import update_review_section
from rolecast.review_server.session import ReviewSession
from rolecast.runs.directory import MANIFEST_FILE, RunDirectory


class SessionManager:
    """Gives one request at a time access to the review session, and reopens the run after ``transfer`` changes it.

    ``inventory`` and ``workers`` are as for :class:`ReviewSession`.
    """

    def __init__(self, run_path: Path, inventory: str | None = None, workers: int | None = None) -> None:
        self.run_path, self._inventory, self._workers, self._lock = run_path, inventory, workers, Lock()
        self._session = self._open_session()
        self._manifest_mtime = self._read_manifest_mtime()

    def _open_session(self) -> ReviewSession:
        return ReviewSession(RunDirectory.open(self.run_path), self._inventory, self._workers)

    def _read_manifest_mtime(self) -> int:
        return (self.run_path / MANIFEST_FILE).stat().st_mtime_ns

    @contextmanager
    def lock_session(self) -> Iterator[ReviewSession]:
        """Yield the session, up to date with the run and the store, while holding its lock."""
        with self._lock:
            if (mtime := self._read_manifest_mtime()) != self._manifest_mtime:
                self._session, self._manifest_mtime = self._open_session(), mtime
            self._session.load_changes()
            yield self._session

    def update_report(self) -> Path:
        """Rewrite the review section of the run's report, and return the report's path."""
        with self.lock_session() as session:
            update_review_section(session.run, session.compute_summary())
            return session.run.report_path
