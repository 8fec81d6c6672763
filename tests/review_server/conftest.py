import re
import shutil
import subprocess
import sys
import threading

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright
from review_tabs import TOKEN, Tab, create_test_app

from rolecast.review_server.server import create_listener

expect.set_options(timeout=15_000)


@pytest.fixture
def command_factory():
    """A function that starts ``rolecast review`` on a free loopback port, and returns its process and URL."""
    processes = []

    def start_command(run, *options):
        command = [sys.executable, "-m", "rolecast", "review", run.path, "--no-open", "--port", "0"]
        process = subprocess.Popen([*command, "--reviewer", "ana", *options], stderr=subprocess.PIPE, text=True)
        processes.append(process)
        for line in process.stderr:
            if match := re.search(r"http://\S+", line):
                return process, match[0]
        pytest.fail("the server did not start")

    yield start_command
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def serve():
    """A function that serves a run from a thread, which starts faster than the command, and returns its URL."""
    servers = []

    def start_server(run, inventory=None):
        listener = create_listener("127.0.0.1", 0)
        server = uvicorn.Server(uvicorn.Config(create_test_app(run, inventory), log_level="warning", ws="none"))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        servers.append((server, thread))
        return f"http://127.0.0.1:{listener.getsockname()[1]}/?token={TOKEN}"

    yield start_server
    for server, thread in servers:
        server.should_exit = server.force_exit = True
        thread.join()


@pytest.fixture(scope="module")
def browser_context():
    """Every test has a server on its own port, and so an origin with its own storage."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_context(viewport={"width": 1366, "height": 768})


@pytest.fixture
def open_tab(browser_context, serve):
    """A function that opens a URL in a new tab. The test fails if any tab has a script error."""
    errors = []

    def open_url(url):
        page = browser_context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: "Failed to load resource" in message.text or errors.append(message.text))
        page.on("response", lambda response: response.status in (404, 422, 500) and errors.append(response.url))
        page.on("dialog", lambda dialog: errors.append(dialog.message))
        page.goto(url)
        return Tab(page)

    yield open_url
    for page in browser_context.pages:
        page.close()
    assert not errors
