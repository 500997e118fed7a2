"""Fixtures and helpers that drive the page in headless Chromium, against a real server.

A test module imports the fixtures and marks its tests::

    from web.browser import chromium, open_page, start_server  # noqa: F401

    pytestmark = pytest.mark.browser
"""

import atexit
import os
import shutil
import threading
from contextlib import ExitStack
from functools import cache

import pytest
from playwright.sync_api import expect, sync_playwright

from askless.labeling.service import LabelingService
from askless.web.server import PageServer

TIMEOUT_MS = 60_000
CHROMIUM_PATH = shutil.which("chromium") or shutil.which("chromium-browser")
IS_READY_SCRIPT = """() => !document.querySelector(
    document.querySelector("dialog[open]")
        ? "body[data-guarded]"
        : "body[data-guarded], [aria-busy=true], .loading-state"
)"""

expect.set_options(timeout=TIMEOUT_MS)


class ServerThread:
    """A server on a loopback port, which can be stopped and started again."""

    def __init__(self, project, overlap=0.0):
        self._project = project
        self._overlap = overlap
        self.start(port=0)

    def start(self, port=None):
        self.service = LabelingService(self._project, self._overlap)
        self._server = PageServer(self.service, "127.0.0.1", port, "annotator-1")
        self.url = self._server.url
        self._thread = threading.Thread(target=self._server.serve_until_stopped, args=[str])
        self._thread.start()

    def stop(self):
        self._server.should_exit = True
        self._thread.join()


def require_chromium():
    """Skip the test if there is no Chromium, or fail it in CI."""
    if CHROMIUM_PATH is None:
        report = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        report("chromium is not on PATH")


@cache
def launch_chromium():
    """Launch one browser for the process. Each module that imports a fixture gets its own copy."""
    playwright = sync_playwright().start()
    atexit.register(playwright.stop)
    browser = playwright.chromium.launch(executable_path=CHROMIUM_PATH, chromium_sandbox=False)
    atexit.register(browser.close)
    return browser


@pytest.fixture
def chromium():
    require_chromium()
    return launch_chromium()


@pytest.fixture
def start_server(tmp_path, monkeypatch):
    """Return a function that serves a project until the test ends."""
    monkeypatch.setenv("ASKLESS_STATE", str(tmp_path / "state"))
    with ExitStack() as stack:

        def start(project, overlap=0.0):
            server = ServerThread(project, overlap)
            stack.callback(server.stop)
            return server

        yield start


@pytest.fixture
def open_page(chromium, start_server):
    """Return a function that opens the page of a project or a `ServerThread` in a new browser.

    The test fails on an uncaught JavaScript error, or a request to another origin. List the
    fixture of the project before this one, so that the server stops before the project closes.
    """
    errors = []
    with ExitStack() as stack:

        def open_in_new_context(target, **context_options):
            server = target if isinstance(target, ServerThread) else start_server(target)
            origin = server.url.partition("?")[0]
            context = stack.enter_context(chromium.new_context(**context_options))
            context.set_default_timeout(TIMEOUT_MS)
            context.on("weberror", lambda error: errors.append(error.error))
            context.on("request", lambda r: r.url.startswith(origin) or errors.append(r.url))
            page = context.new_page()
            page.goto(server.url)
            wait_until_ready(page)
            return page

        yield open_in_new_context
    assert errors == []


def wait_until_ready(page):
    """Wait until nothing is being saved or loaded, and the page accepts input."""
    page.wait_for_function(IS_READY_SCRIPT, polling=20)


def press_keys(page, *keys):
    """Press each key as a deliberate person does: once the page is ready for it."""
    for key in keys:
        wait_until_ready(page)
        page.keyboard.press(key)
    wait_until_ready(page)


def click_button(scope, name):
    """Click the first button called `name` in a page or a locator, and wait for the effect."""
    button = scope.get_by_role("button", name=name, exact=True).first
    button.click()
    wait_until_ready(button.page)


def double_click_slowly(button):
    """Deliver the second click of a double click after the first has replaced the content."""
    page = button.page
    button.click()
    wait_until_ready(page)
    button.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    wait_until_ready(page)


def open_tab(page, title):
    page.get_by_role("navigation").get_by_role("button", name=title).click()
    wait_until_ready(page)


def expect_answer_count(page, count):
    expect(page.locator("#count")).to_have_text(f"{count} answered")


def expect_notice(page, text):
    expect(page.locator("#notice")).to_contain_text(text)


def type_text(page, text):
    """Type `text` once the page is ready, and press Enter."""
    wait_until_ready(page)
    page.keyboard.type(text)
    press_keys(page, "Enter")


def hold_request(page, route_name):
    """Delay the next request to an API route, and return a function that sends it."""
    held_routes = []
    page.route(f"**/api/{route_name}", lambda route: held_routes.append(route), times=1)

    def release_request():
        while not held_routes:
            page.evaluate("null")  # Lets Playwright deliver the request.
        held_routes.pop().continue_()

    return release_request
