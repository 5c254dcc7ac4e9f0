"""The controls that make a case. The form keeps text as it was typed, so a mistake in one field costs no other."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

import tilescope
from pages.parts import address
from pages.parts.frame import plain, put
from tilescope import Case, Plan, Rejected
from tilescope.base import parse
from tilescope.base.chips import CHIPS, find_chip
from tilescope.formats import links
from tilescope.formats.drafts import Draft
from tilescope.lessons.glossary import term
from tilescope.model.case import examples
from tilescope.model.declaration import Attr, Operator


@dataclass
class Form:
    params: address.Params
    case: Case | None = None
    unedited: Plan | None = None
    plan: Plan | None = None
    error: Rejected | None = None
    edit: dict[str, str] = field(default_factory=dict)


def load(params: address.Params, prefix: str = "") -> None:
    """Set a form from a link's parameters."""
    _keep(Draft.of(params), prefix)


def set_edit(edit: Mapping[str, Any], prefix: str = "") -> None:
    _keep(_draft(prefix).with_edit(edit), prefix)


def tidy() -> None:
    """Drop what a link held that the form has no field for."""
    _keep(_draft("").with_values({}), "")


def open_in_explore(case: Case, edit: Mapping[str, Any] | None = None) -> None:
    load(params := links.to_params(case, edit))
    st.session_state["focus"] = {}
    st.switch_page(st.session_state["explore_page"], query_params=params)


def operator_shown() -> str | None:
    """The operator of the form on the other pages, once one has been opened."""
    draft: Draft | None = st.session_state.get("draft")
    return draft.operator.name if draft and draft.operator else None


def show(prefix: str = "") -> Form:
    if address.changed() and (linked := address.read(prefix)):
        st.session_state[f"{prefix}draft"] = Draft.of(linked)
    draft = _draft(prefix)
    form = _evaluate(draft)
    _Controls(draft, form, prefix).draw()
    return form


def _draft(prefix: str) -> Draft:
    draft: Draft | None = st.session_state.get(f"{prefix}draft") or st.session_state.get("draft")
    return draft or Draft.first_example(next(iter(tilescope.operators().values())))


def _keep(draft: Draft, prefix: str) -> None:
    st.session_state[f"{prefix}draft"] = draft
    address.hold()


def _evaluate(draft: Draft) -> Form:
    form = Form(draft.params)
    try:
        form.case, form.edit = links.from_params(draft.params)
        form.params = links.to_params(form.case, form.edit)
        form.unedited = tilescope.plan(form.case)
        form.plan = tilescope.plan(form.case, form.edit) if form.edit else form.unedited
    except Rejected as error:
        form.error = error
    return form


class _Controls:
    def __init__(self, draft: Draft, form: Form, prefix: str) -> None:
        self.draft, self.form, self.prefix = draft, form, prefix
        self.shown = dict(form.params) | draft.values
        self.notes: Mapping[str, str] = {}
        if form.unedited and (notes := form.unedited.case.operator.control_notes):
            self.notes = notes(form.unedited.case)

    def draw(self) -> None:
        operator = self.draft.operator
        known = tilescope.operators()
        _select(
            "Operator",
            known,
            format_func=lambda name: f"{known[name].label} · {known[name].group}",
            help=plain(operator.summary) if operator else None,
            **self._bound("op", operator.name if operator else None, self._switch_operator),
        )
        self._message("op")
        if operator is None:
            return
        self._example(operator)
        for item in operator.inputs:
            self._text(item.name, item.name, item.help, "follows the other shapes" if item.follows else "8,64,56")
        self._choice("dtype", "dtype", list(operator.dtypes), term("dtype"))
        for attr in operator.attrs:
            self._attr(attr)
        self._platform()
        if self.draft.edits:
            st.caption(f"✎ Edited: {plain(', '.join(self.draft.edits))}")
            st.button("Reset edits", key=f"{self.prefix}reset", on_click=set_edit, args=({}, self.prefix))

    def _bound(self, name: str, value: object, on_change: Any = None) -> dict[str, Any]:
        """Widget arguments that show `value` and pass a change on to the draft."""
        key = f"{self.prefix}form:{name}"
        put(key, value)

        def change(typed: Any) -> Draft:
            return _draft(self.prefix).with_values({name: parse.as_text(typed)})

        def changed() -> None:
            if (typed := st.session_state[key]) is not None:
                _keep((on_change or change)(typed), self.prefix)

        return {"key": key, "on_change": changed}

    def _switch_operator(self, name: str) -> Draft:
        left = st.session_state.setdefault(f"{self.prefix}drafts", {})
        if self.draft.operator:
            left[self.draft.operator.name] = self.draft
        return left.get(name) or Draft.first_example(tilescope.operators()[name])

    def _example(self, operator: Operator) -> None:
        named = examples(operator)
        current = next((name for name, case in named.items() if case == self.form.case), None)
        bound = self._bound("example", current, lambda name: Draft.of(links.to_params(named[name])))
        _select("Example", named, placeholder="Your own case", **bound)

    def _attr(self, attr: Attr) -> None:
        if attr.kind == "choice":
            self._choice(attr.name, attr.name, list(attr.choices), attr.help)
        elif attr.kind == "bool":
            value = False
            with suppress(Rejected):
                value = parse.boolean(self.shown.get(attr.name, False))
            st.checkbox(plain(attr.name), help=plain(attr.help), **self._bound(attr.name, value))
            self._message(attr.name)
        else:
            self._text(attr.name, attr.name, attr.help, "" if attr.default is None else "the default")

    def _platform(self) -> None:
        def use_preset(name: str) -> Draft:
            chip = find_chip(name)
            return _draft(self.prefix).with_values(
                {"soc": name, "cores": str(chip.cores), "ub_bytes": str(chip.ub_bytes)}
            )

        _select(
            "Chip",
            CHIPS,
            format_func=lambda name: CHIPS[name].label,
            help="A preset for the cores and UB below.",
            **self._bound("soc", self.form.case.chip.name if self.form.case else None, use_preset),
        )
        self._message("soc")
        self._text("cores", "Cores", term("core"), "the chip's")
        self._text("ub_bytes", "UB budget", f"{term('UB')} Give bytes, or KiB.", "the chip's")

    def _text(self, name: str, label: str, about: str, placeholder: str) -> None:
        bound = self._bound(name, self.draft.values.get(name, self.shown.get(name, "")))
        st.text_input(plain(label), help=plain(about), placeholder=placeholder, autocomplete="off", **bound)
        self._message(name)

    def _choice(self, name: str, label: str, options: list[str], about: str) -> None:
        value = dict(self.form.params).get(name)
        bound = self._bound(name, value if value in options else None)
        _select(plain(label), options, help=plain(about), **bound)
        self._message(name)

    def _message(self, name: str) -> None:
        if self.form.error and self.form.error.field == name:
            st.error(plain(self.form.error))
        elif name in self.notes:
            st.caption(plain(self.notes[name]))


def _select(label: str, options: Any, **arguments: Any) -> None:
    """A box that can be empty, but that offers to be cleared only while it is."""
    st.selectbox(label, options, index=None if st.session_state[arguments["key"]] is None else 0, **arguments)
