"""The timestamp that all decisions of one import share, which identifies that import.

It has microseconds, whereas an edit on the review page replaces it with one in whole seconds.
"""

from datetime import UTC, datetime

from rolecast.annotations.sentence_review import Decision


def create_import_timestamp() -> str:
    """Return the timestamp for the decisions of a new import."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def get_import_timestamp(decision: Decision) -> str | None:
    """Return the timestamp of the import that made ``decision``, or None if it was not imported."""
    return decision.timestamp if decision.timestamp and "." in decision.timestamp else None
