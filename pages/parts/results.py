"""The session's last few results of a search, so that a click or a download does not run it again."""

from collections.abc import Callable, Hashable
from typing import TypeVar

import streamlit as st

from tilescope.engine.reloading import saves_so_far

_T = TypeVar("_T")


def remembered(name: str, key: Hashable, compute: Callable[[], _T], keep: int = 3) -> _T:
    """After a save of an operator's file, it is computed anew."""
    key = (key, saves_so_far())
    kept: dict[Hashable, _T] = st.session_state.setdefault(f"results:{name}", {})
    kept[key] = kept.pop(key) if key in kept else compute()
    if len(kept) > keep:
        del kept[next(iter(kept))]
    return kept[key]
