"""A real server and Debian's Chromium. Without a browser these tests skip, unless CI is set."""

import os

import pytest
from driver import CHROMIUM, App, chromium, serving
from playwright.sync_api import expect


@pytest.fixture(scope="session")
def browser():
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH; install it or set CHROMIUM")
    expect.set_options(timeout=30_000)
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as url:
        yield url


@pytest.fixture(scope="session")
def shared_context(browser):
    """So that scripts are fetched and compiled once. Each page still gets a session of its own."""
    return browser.new_context(viewport={"width": 1440, "height": 900}, reduced_motion="reduce")


@pytest.fixture
def context(shared_context):
    """A script error on any page fails the test. No test inherits another's language or progress."""
    errors = []

    def note(event):
        errors.append(event.error.stack or str(event.error))

    shared_context.on("weberror", note)
    yield shared_context
    shared_context.remove_listener("weberror", note)
    for page in shared_context.pages:
        if page.url.startswith("http"):
            page.evaluate("localStorage.clear()")
        page.close()
    shared_context.clear_cookies()
    assert errors == []


@pytest.fixture
def app(context, server):
    opened = App(context.new_page(), server)
    yield opened
    opened.assert_sound()
