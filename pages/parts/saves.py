"""Runs the page again when a file of the user's operator is saved.

The browser asks a route for the files' edition. A fragment on a timer would keep the page running for ever.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from pages.parts import frame, scripts
from tilescope.model.registry import watched
from tilescope.model.saves import edition_of, stamps_of


@contextmanager
def following() -> Iterator[None]:
    """The stamps are those from before the run, so that a save during it is not missed."""
    before = stamps_of(watched(_operator()))
    yield
    if stamps := {path: before.get(path, stamp) for path, stamp in watched(_operator()).items()}:
        with frame.unseen("saves"):
            data = {"op": _operator(), "edition": edition_of(stamps), "run": time.time()}
            scripts.mount("saves", "saves", data, saved=lambda edition: None)


def _operator() -> str:
    return str(dict(st.session_state.get("carried", [])).get("op", ""))
