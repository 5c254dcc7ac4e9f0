"""Mounts the scripts of pages/static/, which pages/routes.py serves."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from pages.parts.frame import explained

# The data travels as bytes, since Streamlit would load pandas to ask whether a dict holds a table.
_LOADER = """export default async component => {
  const script = await import(new URL("tilescope/%s.js", location.href));
  return script.default({...component, data: JSON.parse(new TextDecoder().decode(component.data))});
};"""


def mount(script: str, key: str, data: Mapping[str, Any], **listeners: Callable[[Any], object] | None) -> None:
    """Run a script's default export here, and again whenever `data` changes. Its triggers go to the listeners."""

    def hear(event: str, listener: Callable[[Any], object]) -> None:
        # A trigger can arrive after the run that took its script off the page.
        if (value := st.session_state.get(key, {}).get(event)) is not None:
            with explained():
                listener(value)

    callbacks: dict[str, Any] = {
        f"on_{event}_change": partial(hear, event, listener) for event, listener in listeners.items() if listener
    }
    component = st.components.v2.component(f"tilescope_{script}", js=_LOADER % script, isolate_styles=False)
    component(key=key, data=json.dumps(dict(data)).encode(), **callbacks)
