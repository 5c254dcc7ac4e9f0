"""Lets a new tab show its inputs first. The browser has one thread, and would draw them only after all the rest."""

import time

import streamlit as st

from pages.parts import frame, scripts

_MOST_SECONDS = 10


def wait_for_inputs() -> None:
    """The browser's word starts a new run, which ends this one. Without it, the page goes on after a while."""
    place = frame.unseen("ready")
    if "opened" in st.session_state or not st.context.url:  # a test of the script alone has no browser
        return
    st.session_state["opened"] = True
    with place:
        scripts.mount("ready", "ready", {}, ready=lambda _: None)
    give_up = time.monotonic() + _MOST_SECONDS
    while time.monotonic() < give_up and st.session_state["opened"]:  # reading the state is where a run can end
        time.sleep(0.05)
