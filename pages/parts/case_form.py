"""The controls that make a case. The address keeps what was typed, so a mistake in one field costs no other."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st

import tilescope
from pages.parts import binder
from pages.parts.binder import Params, Section
from pages.parts.frame import plain
from tilescope import Case, Plan, Rejected
from tilescope.base import parse
from tilescope.base.chips import CHIPS
from tilescope.formats import links
from tilescope.formats.drafts import Draft
from tilescope.lessons.glossary import term
from tilescope.model.case import examples
from tilescope.model.declaration import Attr, Operator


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
            form.unedited = tilescope.plan(form.case)
            form.plan = tilescope.plan(form.case, form.edit) if form.edit else form.unedited
        except Rejected as error:
            form.error = error
        return form


def carried() -> Params:
    """The case that was last shown, which goes with the user from page to page."""
    params: Params = st.session_state.get("carried", [])
    return params or Draft.first_example(next(iter(tilescope.operators().values()))).params


def carried_operator() -> str | None:
    operator = Draft.of(st.session_state.get("carried", [])).operator
    return operator.name if operator else None


def revise(revision: Callable[[Draft], Draft], prefix: str = "") -> None:
    section = Section(prefix)
    section.replace(revision(Draft.of(section.params)).tidied)


def set_edit(edit: Mapping[str, Any], prefix: str = "") -> None:
    revise(lambda draft: draft.with_edit(edit), prefix)


def open_in_explore(case: Case, edit: Mapping[str, Any] | None = None) -> None:
    binder.go("explore", links.to_params(case, edit))


def explore_button(label: str, case: Case, edit: Mapping[str, Any] | None = None, key: str = "", **look: Any) -> None:
    """The case is part of the button, so one left on the screen from an earlier run still opens its own."""
    identity = f"explore-{key}-{hash((label, links.link(case, edit))):x}"
    st.button(label, key=identity, on_click=open_in_explore, args=(case, edit), **look)


def show(prefix: str = "") -> Form:
    section = Section(prefix)
    if binder.resumed() or not section.params:
        section.replace(carried())
    form = Form.of(section.params)
    section.replace(form.params)
    if not prefix:
        st.session_state["carried"] = form.params
    _Controls(form, prefix).draw()
    return form


class _Controls:
    def __init__(self, form: Form, prefix: str) -> None:
        self.draft, self.form, self.prefix = Draft.of(form.params), form, prefix
        self.shown = self.draft.shown
        self.notes: Mapping[str, str] = {}
        if form.unedited and (notes := form.unedited.case.operator.control_notes):
            self.notes = notes(form.unedited.case)

    def draw(self) -> None:
        operator = self.draft.operator
        labels = {name: f"{known.label} · {known.group}" for name, known in tilescope.operators().items()}
        name, about = (operator.name, plain(operator.summary)) if operator else (None, None)
        binder.picker(f"{self.prefix}op", "Operator", labels, name, self._switch_operator, help=about)
        self._message("op")
        if operator is None:
            return
        self._example(operator)
        for item in operator.inputs:
            self._text(item.name, item.name, item.help, "follows the other shapes" if item.follows else "8,64,56")
        self._choice("dtype", "dtype", {name: name for name in operator.dtypes}, term("dtype"))
        for attr in operator.attrs:
            self._attr(attr)
        self._platform()
        if self.draft.edits:
            st.caption(f"✎ Edited: {plain(', '.join(self.draft.edits))}")
            st.button("Reset edits", key=f"{self.prefix}reset", on_click=set_edit, args=({}, self.prefix))

    def _set(self, name: str, typed: object) -> None:
        revise(lambda draft: draft.with_values({name: parse.as_text(typed)}), self.prefix)

    def _switch_operator(self, name: str) -> None:
        """Each operator comes back as it was left."""
        section, left = Section(self.prefix), st.session_state.setdefault(f"{self.prefix}left", {})
        if operator := Draft.of(section.params).operator:
            left[operator.name] = section.params
        section.replace(left.get(name) or Draft.first_example(tilescope.operators()[name]).params)

    def _example(self, operator: Operator) -> None:
        named = examples(operator)
        binder.picker(
            f"{self.prefix}example",
            "Example",
            {name: name for name in named},
            next((name for name, case in named.items() if case == self.form.case), None),
            lambda name: Section(self.prefix).replace(links.to_params(named[name])),
            placeholder="Your own case",
        )

    def _attr(self, attr: Attr) -> None:
        if attr.kind == "choice":
            self._choice(attr.name, attr.name, {choice: choice for choice in attr.choices}, attr.help)
        elif attr.kind == "bool":
            value = False
            with suppress(Rejected):
                value = parse.boolean(self.shown.get(attr.name, False))
            bound = binder.bind(self.prefix + attr.name, value, partial(self._set, attr.name))
            st.checkbox(plain(attr.name), value, help=plain(attr.help), **bound)
            self._message(attr.name)
        else:
            self._text(attr.name, attr.name, attr.help, "" if attr.default is None else "the default")

    def _platform(self) -> None:
        chips = {name: chip.label for name, chip in CHIPS.items()}
        self._choice("soc", "Chip", chips, "A preset for the cores and UB below.")
        self._text("cores", "Cores", term("core"), "the chip's")
        self._text("ub_bytes", "UB budget", f"{term('UB')} Give bytes, or KiB.", "the chip's")

    def _text(self, name: str, label: str, about: str, placeholder: str) -> None:
        value, keep = self.shown.get(name, ""), partial(self._set, name)
        binder.text_box(self.prefix + name, plain(label), value, keep, help=plain(about), placeholder=placeholder)
        self._message(name)

    def _choice(self, name: str, label: str, options: Mapping[str, str], about: str) -> None:
        value, keep = self.shown.get(name), partial(self._set, name)
        binder.picker(self.prefix + name, plain(label), options, value, keep, help=plain(about))
        self._message(name)

    def _message(self, name: str) -> None:
        if self.form.error and self.form.error.field == name:
            st.error(plain(self.form.error))
        elif name in self.notes:
            st.caption(plain(self.notes[name]))
