"""The Streamlit app: the navigation between its pages."""

import importlib
from functools import partial

import streamlit as st

from pages.parts import frame

PAGES = ("explore", "sweep", "hunt", "compare", "cases", "learn")


def _show(name: str) -> None:
    with frame.explained():
        importlib.import_module(f"pages.{name}").show()


def main() -> None:
    frame.set_up()
    pages = [
        st.Page(partial(_show, name), title=name.title(), url_path=name, default=name == PAGES[0]) for name in PAGES
    ]
    st.session_state["explore_page"] = pages[0]
    st.navigation(pages, position="top").run()


# An App, not a plain script: otherwise a deep link to a cold server would run a file of pages/ on its own.
app = st.App(main)
