"""Widgets whose value lives in the address, so that Back, a reload and a pasted link all bring it back."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from pages.parts import address, frame
from tilescope.base import words


def choice(prefix: str, name: str, options: Sequence[str], default: str) -> dict[str, Any]:
    """The `key` and `on_change` for a widget over `options`. A value in the address that is not one gets a warning."""
    key, given = prefix + name, dict(address.read(prefix)).get(name, default)
    known = {option.lower(): option for option in options}
    if given.strip().lower() not in known:
        takes = words.listed(options, "or")
        st.warning(frame.plain(f"The link sets {name} to {words.quoted(given)}, not {takes}. Showing {default}."))
    st.session_state[key] = known.get(given.strip().lower(), default)

    def keep() -> None:
        address.write({prefix: (dict(address.read(prefix)) | {name: st.session_state[key]}).items()})

    return {"key": key, "on_change": keep}
