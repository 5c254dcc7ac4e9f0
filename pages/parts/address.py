"""The address bar. A case's parameters have plain names; a page's own have a dot, such as `view.core` or `sweep.x`."""

from collections.abc import Collection, Iterable, Mapping

import streamlit as st

from pages.parts.frame import plain
from tilescope.base import words

Params = list[tuple[str, str]]


def _all() -> Params:
    return [(name, value) for name in st.query_params for value in st.query_params.get_all(name)]


def read(prefix: str = "") -> Params:
    """The parameters under a prefix such as "sweep.", without it. With no prefix, the case's."""
    return [(name.removeprefix(prefix), value) for name, value in _all() if _under(name, prefix)]


def warn_of_unknown(prefix: str, known: Collection[str]) -> None:
    for name in dict(read(prefix)):
        if name not in known:
            st.warning(plain(f"The link's {words.quoted(prefix + name)} is not a setting of this page."))


def write(parts: Mapping[str, Iterable[tuple[str, str]]]) -> None:
    """Replace the parameters under each prefix. Call it once in a run: each change is a step for the Back button."""
    now = _all()
    kept = [(name, value) for name, value in now if not any(_under(name, prefix) for prefix in parts)]
    wanted = [(prefix + name, value) for prefix, params in parts.items() for name, value in params] + kept
    if sorted(wanted) != sorted(now):
        grouped: dict[str, list[str]] = {}
        for name, value in wanted:
            grouped.setdefault(name, []).append(value)
        st.query_params.from_dict(grouped)
    st.session_state["address"] = wanted
    st.session_state["address_held"] = False


def hold() -> None:
    """Call this when the user changes something: until the next `write`, the address is the older of the two."""
    st.session_state["address_held"] = True


def changed() -> bool:
    """Whether the address is not the one last written: after a pasted link, a reload, Back, or a change of page."""
    if st.session_state.get("address_held"):
        return False
    return "address" not in st.session_state or sorted(st.session_state["address"]) != sorted(_all())


def _under(name: str, prefix: str) -> bool:
    return name.startswith(prefix) if prefix else "." not in name
