"""A real server and Debian's Chromium. Without a browser these tests skip, unless CI is set."""

import os
import shutil

import pytest
from driver import App, serving

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="session")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH; install it or set CHROMIUM")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as url:
        yield url


@pytest.fixture
def app(browser, server):
    context = browser.new_context(viewport={"width": 1440, "height": 900})
    opened = App(context.new_page(), server)
    yield opened
    try:
        opened.assert_sound()
    finally:
        context.close()
