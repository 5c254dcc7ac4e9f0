"""A page's own controls, kept as they were typed: in the address, and in the session while another page is open."""

import re
from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

import streamlit as st

from pages.parts import address
from pages.parts.frame import plain
from tilescope.base import words

_T = TypeVar("_T")


class Settings:
    """Each `scope`, such as an operator, keeps its own values."""

    def __init__(self, prefix: str, defaults: Mapping[str, str], scope: str = "") -> None:
        self._prefix = prefix
        self.values: dict[str, str] = st.session_state.setdefault(f"{prefix}settings:{scope}", dict(defaults))
        if address.changed() and (linked := dict(address.read(prefix))):
            self.values.update({name: linked.get(name, default) for name, default in defaults.items()})
            address.warn_of_unknown(prefix, defaults)

    def __getitem__(self, name: str) -> str:
        return self.values[name].strip()

    @property
    def params(self) -> address.Params:
        return [(name, value) for name, value in self.values.items() if value]

    def text(self, name: str, label: str, about: str, placeholder: str = "") -> str:
        st.text_input(label, help=about, placeholder=placeholder, autocomplete="off", **self._bound(name))
        return self[name]

    def choice(self, name: str, label: str, options: Mapping[str, str], about: str = "", clears: str = "") -> str:
        """`options` maps values to labels. A value that is not among them gives way to the first, with a warning."""
        known = {option.lower(): option for option in options}
        if self[name] and self[name].lower() not in known:
            first = next(iter(options.values()))
            st.warning(plain(f"{words.quoted(self[name])} is not a choice for “{label}”. Showing {first}."))
        self.values[name] = known.get(self[name].lower(), next(iter(options)))
        st.selectbox(label, options, format_func=options.__getitem__, help=about, **self._bound(name, clears))
        return self[name]

    def _bound(self, name: str, clears: str = "") -> dict[str, Any]:
        key = f"{self._prefix}setting:{name}"
        st.session_state[key] = self.values[name]

        def changed() -> None:
            self.values.update({name: st.session_state[key] or ""} | ({clears: ""} if clears else {}))
            address.hold()

        return {"key": key, "on_change": changed}


def split_items(text: str) -> list[str]:
    """The name=value items in one line of text. A comma may also be part of a value."""
    items = re.split(r"[;；]|[,，\s](?=\s*[A-Za-z_]\w*\s*[=:])", text)
    return [clean for item in items if (clean := item.strip(" ,，"))]


def remembered(name: str, key: Hashable, compute: Callable[[], _T], keep: int = 3) -> _T:
    """The session's last few results of a search, so that a click or a download does not run it again."""
    kept: dict[Hashable, _T] = st.session_state.setdefault(f"results:{name}", {})
    kept[key] = kept.pop(key) if key in kept else compute()
    if len(kept) > keep:
        del kept[next(iter(kept))]
    return kept[key]
