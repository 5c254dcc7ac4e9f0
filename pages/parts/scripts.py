"""Mounts the scripts of pages/static/, which pages/routes.py serves."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st

_LOADER = """export default async component =>
  (await import(new URL("tilescope/%s.js", location.href))).default(component);"""


def mount(script: str, key: str, data: Mapping[str, Any], **listeners: Callable[[Any], object] | None) -> None:
    """Run a script's default export here, and again whenever `data` changes. Its triggers go to the listeners."""

    def hear(event: str, listener: Callable[[Any], object]) -> None:
        if (value := st.session_state[key].get(event)) is not None:
            listener(value)

    callbacks: dict[str, Any] = {
        f"on_{event}_change": partial(hear, event, listener) for event, listener in listeners.items() if listener
    }
    component = st.components.v2.component(f"tilescope_{script}", js=_LOADER % script, isolate_styles=False)
    component(key=key, data=dict(data), **callbacks)
