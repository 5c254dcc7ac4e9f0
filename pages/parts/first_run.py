"""Lets a new tab show its inputs first.

Streamlit draws a new kind of widget only when nothing else is happening, and while a run lasts something always is.
"""

import streamlit as st

from pages.parts import frame, scripts


def wait_for_inputs() -> None:
    """Ends a tab's first run here. The browser asks for the next as soon as the inputs are on the screen."""
    place = frame.unseen("ready")
    if "opened" in st.session_state or not st.context.url:  # a test of the script alone has no browser
        return
    st.session_state["opened"] = True
    with place:
        scripts.mount("ready", "ready", {}, ready=lambda _: None)
    st.stop()
