"""The choice of input values, which the Output and Step tabs share."""

import streamlit as st

from pages.explore_tabs.focus import view
from pages.parts.frame import plain
from tilescope import Case, Rejected
from tilescope.base import limits, parse, words
from tilescope.base.arithmetic import Array
from tilescope.values.inputs import Inputs, default_kind, from_npy, read_data

_UPLOAD = "upload"
_LABELS = {
    "random": "Random",
    "ramp": "Ramp",
    "special": "Special values",
    "pattern": "Pattern",
    _UPLOAD: "Upload .npy",
}


def choose(case: Case) -> Inputs:
    if not case.inputs:
        return Inputs(case)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = view.choice("values", "Input values", _LABELS, default_kind(case), widget=st.radio, horizontal=True)
        if kind == "random":
            view.text("seed", "Seed", "0", width=100)
    if kind != _UPLOAD:
        return Inputs(case, kind, view.read("seed", parse.integer, 0))
    given: dict[str, Array] = {}
    for column, name in zip(st.columns(len(case.inputs)), case.inputs, strict=True):
        with column:
            given |= _upload(case, name)
    return Inputs(case, default_kind(case), given=given)


def _upload(case: Case, name: str) -> dict[str, Array]:
    # Kept apart from the widget, which forgets its file whenever its tab is closed.
    kept, key = st.session_state.setdefault("uploads", {}), f"upload:{name}"
    st.file_uploader(
        plain(f"{name} as .npy, of shape {words.shape(case.inputs[name])}"),
        key=key,
        max_upload_size=limits.UPLOAD_BYTES // 2**20,
        on_change=lambda: kept.update({name: st.session_state[key]}),
    )
    if (file := kept.get(name)) is None:
        st.caption(plain(f"Until a file is given, {name} has {default_kind(case)} values."))
        return {}
    try:
        given = read_data(case, {name: from_npy(file.getvalue())})
    except Rejected as error:
        st.error(plain(f"{file.name} cannot be used, so {name} has {default_kind(case)} values. {error}"))
        return {}
    st.caption(plain(f"{name} comes from {file.name}."))
    return given
