"""The Streamlit app: the navigation between its pages."""

import importlib
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import streamlit as st
from starlette.middleware import Middleware

from pages.access import OwnSiteOnly
from pages.parts import binder, frame, language, saves
from pages.routes import ROUTES
from tilescope.base.translation import phrase, speaking, tr
from tilescope.model.registry import listing, own_listing

PAGES = {
    "explore": phrase("Explore"),
    "operators": phrase("Operators"),
    "sweep": phrase("Sweep"),
    "hunt": phrase("Hunt"),
    "compare": phrase("Compare"),
    "cases": phrase("Cases"),
    "learn": phrase("Learn"),
}
_FIRST = "explore"


def show(name: str) -> None:
    binder.begin(name)
    language.follow_link()
    with speaking(language.current()):
        language.switch()
        saves.follow()
        with frame.explained():
            importlib.import_module(f"pages.{name}").show()
        language.credit()


def main() -> None:
    frame.set_up(language.script())
    with speaking(language.current()):
        pages = st.session_state["pages"] = {
            name: st.Page(partial(show, name), title=tr(title), url_path=name, default=name == _FIRST)
            for name, title in PAGES.items()
            if name != "operators" or len(own_listing()) > 1
        }
    st.navigation(list(pages.values()), position="top").run()


def _load_first_page() -> None:
    importlib.import_module(f"pages.{_FIRST}")
    listing()


@asynccontextmanager
async def _warming_up(_: object) -> AsyncIterator[None]:
    """The first page and the operators load while the browser is still fetching Streamlit."""
    threading.Thread(target=_load_first_page, daemon=True).start()
    yield


# An App, not a plain script: otherwise a deep link to a cold server would run a file of pages/ on its own.
app = st.App(main, routes=ROUTES, middleware=[Middleware(OwnSiteOnly)], lifespan=_warming_up)
