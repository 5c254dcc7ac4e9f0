"""Mounts the scripts of pages/static/, which pages/routes.py serves."""

import json
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from pages.parts.frame import explained

# The data travels as bytes, since Streamlit would load pandas to ask whether a dict holds a table.
# Imports that wait for one file end in any order, so older data may arrive after newer.
_LOADER = """export default async component => {
  const script = await import(new URL("tilescope/%s.js", location.href));
  const [changedAt, data] = JSON.parse(new TextDecoder().decode(component.data));
  if (changedAt < component.parentElement.changedAt) return;
  component.parentElement.changedAt = changedAt;
  return script.default({...component, data});
};"""


def _stamped(key: str, data: Mapping[str, Any]) -> bytes:
    """The data, after the time at which it last changed. So the same data is no news to the browser."""
    text, last = json.dumps(dict(data)), st.session_state.setdefault("script_data", {})
    if key not in last or last[key][0] != hash(text):
        last[key] = hash(text), time.time()
    return f"[{last[key][1]},{text}]".encode()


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
    component(key=key, data=_stamped(key, data), **callbacks)
