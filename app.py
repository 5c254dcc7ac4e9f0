"""The Streamlit app: the navigation between its pages."""

import importlib
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import streamlit as st
from starlette.middleware import Middleware

from pages.access import OwnSiteOnly
from pages.parts import binder, frame, saves
from pages.routes import ROUTES
from tilescope.model.registry import listing

PAGES = ("explore", "sweep", "hunt", "compare", "cases", "learn")


def show(name: str) -> None:
    binder.begin(name)
    with saves.following(), frame.explained():
        importlib.import_module(f"pages.{name}").show()


def main() -> None:
    frame.set_up()
    pages = st.session_state["pages"] = {
        name: st.Page(partial(show, name), title=name.title(), url_path=name, default=name == PAGES[0])
        for name in PAGES
    }
    st.navigation(list(pages.values()), position="top").run()


def _load_first_page() -> None:
    importlib.import_module(f"pages.{PAGES[0]}")
    listing()


@asynccontextmanager
async def _warming_up(_: object) -> AsyncIterator[None]:
    """The first page and the operators load while the browser is still fetching Streamlit."""
    threading.Thread(target=_load_first_page, daemon=True).start()
    yield


# An App, not a plain script: otherwise a deep link to a cold server would run a file of pages/ on its own.
app = st.App(main, routes=ROUTES, middleware=[Middleware(OwnSiteOnly)], lifespan=_warming_up)
