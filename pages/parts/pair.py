"""While one side of a comparison is in Explore, the other rides along in the address, under `a.` or `b.`."""

import streamlit as st

from pages.parts import binder
from pages.parts.binder import Params, Section

_PREFIXES = {"A": "a.", "B": "b."}


def explore(shown: Params, other_side: str, other: Params) -> None:
    binder.go("explore", shown + [(_PREFIXES[other_side] + name, value) for name, value in other])


def follow(resumed: bool) -> None:
    """Notes the side that Explore's address holds. A page that stands as it was left may have outlived that pair."""
    for side, prefix in _PREFIXES.items():
        if resumed and side not in st.session_state.get("pair", {}):
            Section(prefix).replace([])
    st.session_state["pair"] = {side: kept for side, prefix in _PREFIXES.items() if (kept := Section(prefix).params)}


def take() -> dict[str, Params]:
    """The side that is not being explored, if there is one. Compare holds both from here on."""
    waiting: dict[str, Params] = st.session_state.pop("pair", {})
    return waiting
