"""Binding the socket and running the review server until it is interrupted."""

import re
import signal
import socket
import threading
import webbrowser
from contextlib import suppress
from secrets import token_urlsafe

import uvicorn

from rolecast.errors import RolecastError
from rolecast.review_server.app import create_app
from rolecast.review_server.exports import ExportFunction, ExportStore
from rolecast.review_server.security import SecurityMiddleware, is_loopback
from rolecast.review_server.session_manager import SessionManager
from rolecast.utils.progress import log

DEFAULT_PORT = 8765
_MIN_TOKEN_LENGTH = 16


def resolve_token(token: str | None) -> str:
    """Return ``token`` after validating it, or a new token if it is None."""
    if token is not None and not re.fullmatch(rf"[\w-]{{{_MIN_TOKEN_LENGTH},}}", token, re.ASCII):
        raise RolecastError(f"--token must have at least {_MIN_TOKEN_LENGTH} letters, digits or dashes, or be omitted.")
    return token or token_urlsafe()


def create_listener(host: str, port: int | None) -> socket.socket:
    """Return a socket that listens on ``host`` and ``port``. None selects ``DEFAULT_PORT``, or else any free port."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if port is None:
        with suppress(OSError):
            return socket.create_server((host, DEFAULT_PORT), family=family)
    try:
        return socket.create_server((host, port or 0), family=family)
    except (OSError, OverflowError) as error:
        raise RolecastError(f"Cannot listen on {host}, port {port or 0}: {error}. Change --host or --port.") from error


def run_server(
    manager: SessionManager,
    listener: socket.socket,
    default_reviewer: str,
    export_run: ExportFunction,
    token: str,
    open_browser: bool,
) -> None:
    """Serve the review page until SIGINT or SIGTERM, and then update the run's report.

    Args:
        manager: Provides the review session.
        listener: The listening socket.
        default_reviewer: The reviewer name that the page starts with.
        export_run: Writes the file for an export request.
        token: The access token.
        open_browser: Whether to open the page in the default browser.
    """
    host, port = listener.getsockname()[:2]
    # With Nagle's algorithm, each response body waits 40 ms for the headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    hostname = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    url, security = f"http://{hostname}:{port}/?token=", SecurityMiddleware(token, not is_loopback(host))
    app = create_app(manager, default_reviewer, exports := ExportStore(export_run), security)
    log.info("Reviewing at %s\nEach decision is saved immediately. Press Ctrl+C to end the review.", url + token)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[url + security.create_launch_token()], daemon=True).start()
    is_main_thread = threading.current_thread() is threading.main_thread()
    # Uvicorn re-raises the signal after shutdown, and SIGTERM's default handler would skip the report update.
    previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler) if is_main_thread else None
    try:
        with suppress(KeyboardInterrupt):
            uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off", ws="none")).run([listener])
    finally:
        exports.delete_exports()
        if is_main_thread:
            signal.signal(signal.SIGTERM, previous_handler)
    log.info("Updated the review section of %s", manager.update_report())
