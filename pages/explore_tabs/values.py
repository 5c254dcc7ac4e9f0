"""The choice of input values, which the Output and Step tabs and the report share."""

from contextlib import suppress
from dataclasses import dataclass

import streamlit as st

from pages.explore_tabs.focus import view
from pages.parts.frame import plain
from tilescope import Case, Rejected
from tilescope.base import limits, parse, words
from tilescope.values.inputs import Inputs, default_kind, telling_kind
from tilescope.values.uploads import Upload

_UPLOAD = "upload"
_LABELS = {
    "waves": "Waves",
    "pattern": "Pattern",
    "ramp": "Ramp",
    "random": "Random",
    "special": "Special values",
    _UPLOAD: "Upload .npy",
}


@dataclass
class _Slot:
    """One input of one operator. Its file is kept here, since the widget forgets it whenever its tab is closed."""

    upload: Upload | None = None
    refusal: str = ""
    turn: int = 0  # each file gets an empty widget


def current(case: Case) -> Inputs:
    kind = view["values"].lower()
    if kind != _UPLOAD:
        seed = 0
        with suppress(Rejected):
            seed = parse.integer(view["seed"] or 0)
        return Inputs(case, kind if kind in _LABELS else _default(case), seed)
    given = {}
    for name in case.inputs:
        with suppress(Rejected):
            if upload := _slot(case, name).upload:
                given[name] = upload.fitted(case, name).values
    return Inputs(case, default_kind(case), given=given)


def choose(case: Case) -> Inputs:
    if not case.inputs:
        return Inputs(case)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = view.choice("values", "Input values", _LABELS, _default(case), widget=st.radio, horizontal=True)
        if kind == "random":
            view.text("seed", "Seed", "0", width=100)
            view.read("seed", parse.integer, 0)
    if kind == _UPLOAD:
        with st.container(horizontal=True):
            for name in case.inputs:
                with st.container(width=420, gap="xsmall"):
                    _uploader(case, name)
    return current(case)


def _default(case: Case) -> str:
    return default_kind(case) if view["seed"] else telling_kind(case)


def _slot(case: Case, name: str) -> _Slot:
    slot: _Slot = st.session_state.setdefault("uploads", {}).setdefault((case.op, name), _Slot())
    return slot


def _uploader(case: Case, name: str) -> None:
    slot = _slot(case, name)
    key = f"upload:{case.op}:{name}:{slot.turn}"

    def take() -> None:
        if (file := st.session_state[key]) is None:
            return
        slot.turn += 1
        try:
            upload = Upload.read(file.name, file.getvalue())
            upload.fitted(case, name)
            slot.upload, slot.refusal = upload, ""
        except Rejected as error:
            slot.refusal = f"{file.name} was refused. {error}"

    def remove() -> None:
        slot.upload, slot.refusal = None, ""

    about = f"Of shape {words.shape(case.inputs[name])}, or flat."
    most = limits.UPLOAD_BYTES // 2**20
    st.file_uploader(plain(f"{name} as .npy"), key=key, help=plain(about), max_upload_size=most, on_change=take)
    if slot.refusal:
        st.error(plain(slot.refusal))
    if slot.upload is None:
        st.caption(plain(f"Until a file is given, {name} has {default_kind(case)} values. {about}"))
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        _say_what_is_used(case, name, slot.upload)
        st.button("Remove", key=f"remove:{name}", on_click=remove)


def _say_what_is_used(case: Case, name: str, upload: Upload) -> None:
    try:
        notice = upload.fitted(case, name).notice
    except Rejected as error:
        st.error(plain(f"{upload.name} does not fit this case, so {name} has {default_kind(case)} values. {error}"))
    else:
        (st.warning if notice else st.caption)(plain(f"{name} comes from {upload.name}. {notice}"))
