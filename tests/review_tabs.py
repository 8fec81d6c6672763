"""The review application for tests, and a driver for its page."""

from fastapi.testclient import TestClient

import rolecast
from rolecast.review_server.app import create_app
from rolecast.review_server.exports import ExportStore
from rolecast.review_server.security import SecurityMiddleware
from rolecast.review_server.session_manager import SessionManager

TOKEN = "a-token-for-this-test"


def create_test_app(run, inventory=None, allow_any_host=False):
    """Return the application for ``run``. Its state has the session manager and the security middleware."""
    manager, security = SessionManager(run.path, inventory, 1), SecurityMiddleware(TOKEN, allow_any_host)
    exports = ExportStore(lambda path, format, validated: rolecast.convert(run, path, to=format, validated=validated))
    app = create_app(manager, "ana", exports, security)
    app.state.manager, app.state.security = manager, security
    return app


def create_client(run, inventory=None, token=TOKEN, allow_any_host=False):
    """Return an in-process HTTP client of the application for ``run``, which presents ``token``."""
    app, headers = create_test_app(run, inventory, allow_any_host), {"Authorization": f"Bearer {token}"}
    return TestClient(app, base_url="http://127.0.0.1:8765", headers=headers)


class Tab:
    def __init__(self, page):
        self.page = page
        self.wait_until_idle()

    def wait_until_idle(self):
        """Wait until the page has no pending action, or waits for input in a dialog."""
        self.page.wait_for_function("() => document.querySelector('body[aria-busy=false], dialog[open]')")

    def press_keys(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)
        self.wait_until_idle()

    def submit_dialog(self, key, text):
        """Press ``key`` to open a dialog, and submit ``text`` in it."""
        self.page.keyboard.press(key)
        self.page.locator("dialog[open] :is(input, textarea)").fill(text)
        self.close_dialog("Enter")

    def close_dialog(self, key):
        """Close the open dialog with ``key``, and wait for the result, which may be another dialog."""
        self.page.evaluate(
            "() => { window.isClosed = false;"
            " document.querySelector('dialog[open]').addEventListener('close', () => (isClosed = true), {once: true}) }"
        )
        self.page.keyboard.press(key)
        self.page.wait_for_function("() => isClosed")
        self.wait_until_idle()

    def locate_command(self, name):
        return self.page.locator(f'[data-command="{name}"]:visible')

    def click_command(self, name):
        self.locate_command(name).click()
        self.wait_until_idle()

    def select_queue(self, name):
        self.page.get_by_label("Queue").select_option(name)
        self.wait_until_idle()

    def locate_token(self, token, side="target"):
        return self.page.locator(f'#drawing [data-side="{side}"] [data-token="{token}"]')

    def get_text(self, selector):
        return self.page.locator(selector).inner_text()

    def assert_rows(self, *expected):
        script = (
            "rows => rows.map(row =>"
            " [row.children[0].textContent, row.children[1].textContent, row.dataset.state].join(' '))"
        )
        rows = tuple(self.page.locator(".row").evaluate_all(script))
        assert rows == expected, rows
