"""``rolecast.review``."""

import getpass
import os
from pathlib import Path

from rolecast.annotations.importing.importer import ImportResult
from rolecast.errors import RolecastError
from rolecast.review_server.exports import ExportResult
from rolecast.review_server.routing import MAX_REVIEWER_LENGTH
from rolecast.review_server.server import create_listener, resolve_token, run_server
from rolecast.review_server.session_manager import SessionManager
from rolecast.utils.files import PathLike


def review(
    run: PathLike,
    *,
    import_: PathLike | None = None,
    accept: bool = False,
    allow_invalid: bool = False,
    port: int | None = None,
    no_open: bool = False,
    reviewer: str | None = None,
    inventory: PathLike | None = None,
    host: str = "127.0.0.1",
    token: str | None = None,
    workers: int | None = None,
) -> ImportResult | None:
    """Serve a page for checking and correcting a run's labels until interrupted, or import an edited export.

    Args:
        run: The run directory.
        import_: An export of the run, or of part of it, that was edited elsewhere. Its edits are recorded as the
            decisions of ``reviewer``, and no page is served.
        accept: With ``import_``, accept each of its sentences whole, including the unchanged labels.
        allow_invalid: With ``import_``, also record edits such as a repeated core role or a name outside the inventory.
        port: The TCP port. Defaults to 8765, or to any free port if that is in use.
        no_open: Do not open a browser.
        reviewer: The name to record with decisions. Defaults to the login name.
        inventory: The inventory that describes senses and roles. Defaults to the run's, if it has one.
        host: The address to listen on.
        token: The access token that every request requires. By default, a random one is generated.
        workers: The number of processes that build the search index.

    Returns:
        With ``import_``, what was recorded and what was skipped.
    """

    def export_run(path: Path, format: str, validated: bool) -> ExportResult:
        from rolecast.api.convert import convert

        return convert(run, path, to=format, validated=validated)

    reviewer = (reviewer or getpass.getuser()).strip()
    if not 0 < len(reviewer) <= MAX_REVIEWER_LENGTH:
        raise RolecastError(f"--reviewer must have 1 to {MAX_REVIEWER_LENGTH} characters, but has {len(reviewer)}.")
    if import_ is not None:
        from rolecast.api.review_import import import_review

        return import_review(run, import_, reviewer, inventory, accept=accept, allow_invalid=allow_invalid)
    if accept or allow_invalid:
        raise RolecastError("--accept and --allow-invalid need --import.")
    token = resolve_token(token)
    with create_listener(host, port) as listener:
        manager = SessionManager(Path(run), None if inventory is None else os.fspath(inventory), workers)
        run_server(manager, listener, reviewer, export_run, token, open_browser=not no_open)
    return None
