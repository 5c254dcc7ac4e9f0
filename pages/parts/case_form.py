"""The case on a page. The address keeps what was typed, so a mistake in one field costs no other."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import streamlit as st

import tilescope
from pages.parts import binder, frame
from pages.parts.binder import Params, Section
from pages.parts.case_controls import Controls, revise
from tilescope import Case, Plan, Rejected
from tilescope.formats import links
from tilescope.formats.drafts import Draft
from tilescope.model.declaration import Operator
from tilescope.model.registry import listing


@dataclass
class Form:
    params: Params
    case: Case | None = None
    unedited: Plan | None = None
    plan: Plan | None = None
    error: Rejected | None = None
    edit: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, params: Params) -> "Form":
        form = cls(params)
        try:
            form.case, form.edit = links.from_params(params)
            form.params = links.to_params(form.case, form.edit)
            form.unedited = _planned(form.case.operator, links.link(form.case))
            form.plan = _planned(form.case.operator, links.link(form.case, form.edit))
        except Rejected as error:
            form.error = error
        return form


@lru_cache(maxsize=4)
def _planned(operator: Operator, link: str) -> Plan:
    """A plan holds its schedule, which a change of tab then need not work out again. A save makes a new operator."""
    return tilescope.plan(*links.from_link(link))


def carried() -> Params:
    """The case that was last shown, which goes with the user from page to page."""
    params: Params = st.session_state.get("carried", [])
    return params or [("op", listing()[0].name)]


def carried_operator() -> str | None:
    name = dict(st.session_state.get("carried", [])).get("op")
    return next((listed.name for listed in listing() if listed.name == name), None)


def set_edit(edit: Mapping[str, Any], prefix: str = "") -> None:
    revise(lambda draft: draft.with_edit(edit), prefix)


def open_in_explore(case: Case, edit: Mapping[str, Any] | None = None) -> None:
    binder.go("explore", links.to_params(case, edit))


def explore_button(label: str, case: Case, edit: Mapping[str, Any] | None = None, key: str = "", **look: Any) -> None:
    """The case is part of the button, so one left on the screen from an earlier run still opens its own."""
    identity = f"explore-{key}-{hash((label, links.link(case, edit))):x}"
    st.button(label, key=identity, on_click=open_in_explore, args=(case, edit), **look)


def show(prefix: str = "", live: bool = False, resumed: bool = False) -> Form:
    """With `live`, Explore's maps follow the sliders while they are dragged.

    A `resumed` page takes the carried case.
    """
    section = Section(prefix)
    if resumed or not section.params:
        section.replace(carried())
    with frame.working():  # a C++ operator is compiled when it is first used
        draft = Draft.of(section.params)
        if draft.operator and len(section.params) == 1:
            draft = Draft.first_example(draft.operator)
        form = Form.of(draft.params)
    section.replace(form.params)
    if not prefix:
        st.session_state["carried"] = form.params
    Controls(form.params, form.unedited, form.error, prefix, live).draw()
    return form
