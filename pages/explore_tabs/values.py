"""The choice of input values, which the Output and Step tabs and the report share."""

from contextlib import suppress
from dataclasses import dataclass, field

import streamlit as st

from pages.explore_tabs.focus import view
from pages.parts.frame import plain
from tilescope import Case, Rejected
from tilescope.base import limits, parse, words
from tilescope.base.translation import phrase, tr
from tilescope.model.tensors import Golden
from tilescope.values.inputs import OWN, Inputs, default_kind, illustrative_kind
from tilescope.values.uploads import Upload

_UPLOAD, _SCRIPT = "upload", "script"
_LABELS = {
    _SCRIPT: phrase("The data script's"),
    OWN: phrase("The program's own"),
    "waves": phrase("Waves"),
    "pattern": phrase("Pattern"),
    "ramp": phrase("Ramp"),
    "random": phrase("Random"),
    "special": phrase("Special values"),
    _UPLOAD: phrase("Upload .npy"),
}


@dataclass
class _Slot:
    """One input of one operator. Its files are kept here, since the widget forgets them whenever its tab is closed."""

    uploads: list[Upload] = field(default_factory=list)  # the latest, which may yet come to fit, and the one in use
    unreadable: str = ""
    turn: int = 0  # each file gets an empty widget

    def in_use(self, case: Case, name: str) -> Upload | None:
        return next((upload for upload in self.uploads if not _misfit(upload, case, name)), None)


def _misfit(upload: Upload, case: Case, name: str) -> Rejected | None:
    try:
        upload.fitted(case, name)
    except Rejected as error:
        return error
    return None


def current(case: Case) -> Inputs:
    kind = view["values"].lower() if view["values"].lower() in _kinds(case) else _default(case)
    if kind == _SCRIPT and (golden := _golden(case)):
        return Inputs(case, default_kind(case), given=golden.inputs)
    if kind != _UPLOAD:
        seed = 0
        with suppress(Rejected):
            seed = parse.integer(view["seed"] or 0)
        return Inputs(case, kind, seed)
    given = {}
    for name in case.inputs:
        if upload := _slot(case, name).in_use(case, name):
            given[name] = upload.fitted(case, name).values
    return Inputs(case, default_kind(case), given=given)


def choose(case: Case) -> Inputs:
    if not case.inputs:
        return Inputs(case)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        labels = {kind: tr(_LABELS[kind]) for kind in _kinds(case)}
        kind = view.choice("values", tr("Input values"), labels, _default(case), widget=st.radio, horizontal=True)
        if kind == "random":
            view.text("seed", tr("Seed"), "0", width=100)
            view.read("seed", parse.integer, 0)
    if kind == _UPLOAD:
        with st.container(horizontal=True):
            for name in case.inputs:
                with st.container(width=420, gap="xsmall"):
                    _uploader(case, name)
    return current(case)


def _golden(case: Case) -> Golden | None:
    return case.operator.golden_for(case) if case.operator.golden_for else None


def _kinds(case: Case) -> list[str]:
    has = {_SCRIPT: bool(_golden(case)), OWN: case.operator.is_program}
    return [kind for kind in _LABELS if has.get(kind, True)]


def _default(case: Case) -> str:
    return default_kind(case) if view["seed"] else _SCRIPT if _golden(case) else illustrative_kind(case)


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
        except Rejected as error:
            slot.unreadable = _refusal(file.name, error)
        else:
            earlier = slot.in_use(case, name) if _misfit(upload, case, name) else None
            slot.uploads, slot.unreadable = [upload, *filter(None, [earlier])], ""

    def remove() -> None:
        slot.uploads, slot.unreadable = [], ""

    about = tr("Of shape {shape}, or flat.", shape=words.shape(case.inputs[name]))
    label, most = plain(tr("{name} as .npy", name=name)), limits.UPLOAD_BYTES // 2**20
    st.file_uploader(label, key=key, help=plain(about), max_upload_size=most, on_change=take)
    if slot.unreadable:
        st.error(plain(slot.unreadable))
    if slot.uploads and (error := _misfit(slot.uploads[0], case, name)):
        st.error(plain(_refusal(slot.uploads[0].name, error)))
    with st.container(horizontal=True, vertical_alignment="center"):
        if upload := slot.in_use(case, name):
            notice = upload.fitted(case, name).notice
            used = tr("{name} comes from {file}.", name=name, file=upload.name)
            (st.warning if notice else st.caption)(plain(words.sentences(used, notice)))
        else:
            made = tr(
                "Until a file is given, {name} has {kind} values.",
                name=name,
                kind=tr(_LABELS[default_kind(case)]).lower(),
            )
            st.caption(plain(words.sentences(made, about)))
        if slot.uploads:
            st.button(tr("Remove"), key=f"remove:{name}", on_click=remove)


def _refusal(file: str, error: Rejected) -> str:
    return phrase("{file} was refused. {cause}", file=file, cause=str(error))
