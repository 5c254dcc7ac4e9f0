"""The widgets that make a case, drawn from the operator's declaration."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from pages.parts import binder, scripts
from pages.parts.binder import Params, Section
from pages.parts.frame import plain
from tilescope import Plan, Rejected
from tilescope.base import parse
from tilescope.base.chips import CHIPS
from tilescope.base.translation import language, tr
from tilescope.formats import links
from tilescope.formats.drafts import Draft
from tilescope.formats.links import parameter_of
from tilescope.lessons.glossary import term
from tilescope.model.case import examples
from tilescope.model.declaration import Attr, Operator
from tilescope.model.registry import listing
from tilescope.model.tensors import Input

# Each slider's least value, step and usual end. Every preset is on its scale.
_SLIDERS = {"cores": (1, 1, 72), "ub_bytes": (1024, 256, 2**18)}
_FEW_CONSTANTS, _CONSTANT_WIDTH = 6, 112


def operator_labels() -> dict[str, str]:
    return {listed.name: f"{listed.label} · {tr(listed.group)}" for listed in listing()}


def revise(revision: Callable[[Draft], Draft], prefix: str = "") -> None:
    section = Section(prefix)
    section.replace(revision(Draft.of(section.params)).tidied)


class Controls:
    def __init__(self, params: Params, plan: Plan | None, error: Rejected | None, prefix: str, live: bool) -> None:
        self.draft, self.error, self.prefix = Draft.of(params), error, prefix
        self.live = live and error is None
        self.shown, self.case = self.draft.shown, plan.case if plan else None
        self.notes: Mapping[str, str] = {}
        if plan and (notes := plan.case.operator.control_notes):
            self.notes = notes(plan.case)

    def draw(self) -> None:
        operator = self.draft.operator
        # One that does not compile has no declaration, but it is still the one chosen.
        name, about = (operator.name, plain(tr(operator.summary))) if operator else (self.draft.values.get("op"), None)
        binder.picker(f"{self.prefix}op", tr("Operator"), operator_labels(), name, self._switch_operator, help=about)
        self._message("op")
        if operator is None:
            return
        self._example(operator)
        for item in operator.inputs:
            self._input(item)
        self._outputs(operator)
        self._dtypes(operator)
        for attr in operator.attrs:
            self._attr(attr)
        self._constants(operator)
        self._platform()
        if self.draft.edits:
            st.caption(tr("✎ Edited: {edits}", edits=plain(", ".join(self.draft.edits))))
            reset = partial(revise, lambda draft: draft.with_edit({}), self.prefix)
            st.button(tr("Reset edits"), key=f"{self.prefix}reset", on_click=reset)

    def _set(self, name: str, typed: object) -> None:
        revise(lambda draft: draft.with_values({name: parse.as_text(typed)}), self.prefix)

    def _switch_operator(self, name: str) -> None:
        """Each operator comes back as it was left."""
        section, left = Section(self.prefix), st.session_state.setdefault(f"{self.prefix}left", {})
        left[section["op"]] = section.params
        section.replace(left.get(name) or [("op", name)])

    def _example(self, operator: Operator) -> None:
        named = {name: links.to_params(case) for name, case in examples(operator).items()}
        unedited = self.draft.with_edit({}).params
        binder.picker(
            f"{self.prefix}example",
            tr("Example"),
            {name: tr(name) for name in named},
            next((name for name, params in named.items() if params == unedited), None),
            lambda name: Section(self.prefix).replace(named[name]),
            placeholder=tr("Your own case"),
        )

    def _input(self, item: Input) -> None:
        left_out = self.draft.leaves_out(item)
        if not left_out:
            blank = tr("follows the other shapes") if item.follows else "8,64,56"
            if self.case and self.case.operator.is_program:
                blank = parse.as_text(self.case.inputs[item.name])
            self._text(parameter_of(item.name), item.name, item.help, blank)
            self._message(item.name)
        if item.optional:
            bound = binder.bind(f"{self.prefix}without:{item.name}", left_out, partial(self._leave_out, item))
            st.checkbox(plain(tr("Leave out {name}", name=item.name)), left_out, help=plain(tr(item.help)), **bound)
        values = parameter_of(item.name, "values")
        if not left_out and (item.on_host or values in self.shown):
            self._text(
                values,
                tr("Values of {name}", name=item.name),
                tr("They are part of the case, and so of its link."),
                "1,0",
            )

    def _leave_out(self, item: Input, left_out: bool) -> None:
        revise(lambda draft: draft.without(item) if left_out else draft.including(item), self.prefix)

    def _outputs(self, operator: Operator) -> None:
        inputs = [item.name for item in operator.inputs]
        for item in operator.results:
            if item.name not in inputs and (item.shape is None or parameter_of(item.name) in self.shown):
                blank = "8,64,56" if item.shape is None else tr("inferred")
                self._text(parameter_of(item.name), tr("{name} (output)", name=item.name), item.help, blank)
                self._message(item.name)
            if (initial := parameter_of(item.name, "initial")) in self.shown:
                about = tr("A number, an input's name, or none if the kernel must fill it.")
                self._text(initial, tr("{name} starts as", name=item.name), about, "")

    def _dtypes(self, operator: Operator) -> None:
        self._choice("dtype", "dtype", {name: name for name in operator.dtypes}, term("dtype"))
        for tensor, choices in self.draft.dtype_choices.items():
            options = {name: name for name in choices}
            self._choice(parameter_of(tensor, "dtype"), tr("dtype of {name}", name=tensor), options, "")
        self._message("dtype")

    def _attr(self, attr: Attr) -> None:
        name = parameter_of(attr.name)
        if attr.kind == "choice":
            self._choice(name, attr.name, {choice: choice for choice in attr.choices}, attr.help)
        elif attr.kind == "bool":
            value = False
            with suppress(Rejected):
                value = parse.boolean(self.shown.get(name, False))
            bound = binder.bind(self.prefix + name, value, partial(self._set, name))
            st.checkbox(plain(attr.name), value, help=plain(tr(attr.help)), **bound)
        else:
            self._text(name, attr.name, attr.help, "" if attr.default is None else tr("the default"))
        self._message(attr.name)

    def _constants(self, operator: Operator) -> None:
        """A program's are all that there is to change, so they are in view."""
        every = {parameter_of(name, "set"): constant for name, constant in operator.constants.items()}
        settable = operator.constants.settable
        named = {name: constant for name, constant in every.items() if constant in settable or self.shown.get(name)}
        if not named:
            return
        is_open = operator.is_program or len(named) <= _FEW_CONSTANTS or any(map(self.shown.get, named))
        with st.expander(tr("Constants"), expanded=is_open):
            with st.container(horizontal=True):
                for name, constant in named.items():
                    about = tr(
                        "It is {value:,} at {place}. Another value goes into the build, and never into your file.",
                        value=constant.value,
                        place=constant.source,
                    )
                    self._text(name, constant.name, about, str(constant.value), width=_CONSTANT_WIDTH)
            for name in named:
                self._message(name)

    def _platform(self) -> None:
        chips = {name: tr(chip.label) for name, chip in CHIPS.items()}
        self._choice("soc", tr("Chip"), chips, tr("A preset for the cores and UB below."))
        self._message("soc")
        self._slid("cores", tr("Cores"), term("core"), parse.integer)
        self._slid("ub_bytes", tr("UB budget"), f"{term('UB')} {tr('Give bytes, or KiB.')}", parse.byte_count)

    def _slid(self, name: str, label: str, about: str, reader: Callable[[object], int]) -> None:
        """A box with a slider beside it. The slider's scale grows to hold what is typed."""
        (least, step, most), value = _SLIDERS[name], 0
        with suppress(Rejected):
            value = min(reader(self.shown.get(name, "")), 2**31)
        scale = {"least": least, "most": max(most, value), "step": step, "value": value}
        # The case is in the data so that a drag's preview ends when the page has caught up.
        data = {
            "name": name,
            "label": tr("{name} slider", name=label),
            "live": self.live,
            "case": self.draft.params,
            **scale,
        }
        data["language"] = language()
        with st.container(horizontal=True, wrap=False, vertical_alignment="bottom", key=f"slid-{self.prefix}{name}"):
            self._text(name, label, about, tr("the chip's"), width=100)
            scripts.mount("slider", f"slider-{self.prefix}{name}", data, value=partial(self._set, name))
        self._message(name)

    def _text(self, name: str, label: str, about: str, blank: str, **look: Any) -> None:
        value, keep = self.shown.get(name, ""), partial(self._set, name)
        binder.text_box(self.prefix + name, plain(label), value, keep, help=plain(tr(about)), placeholder=blank, **look)

    def _choice(self, name: str, label: str, options: Mapping[str, str], about: str) -> None:
        value, keep = self.shown.get(name), partial(self._set, name)
        binder.picker(self.prefix + name, plain(label), options, value, keep, help=plain(tr(about)))

    def _message(self, name: str) -> None:
        if self.error and self.error.field == name:
            st.error(plain(tr(str(self.error)).partition("\n")[0]))
        elif parameter_of(name, "assumed") in self.shown:
            st.caption(tr("A guess of Tilescope's."))
        elif name in self.notes:
            st.caption(plain(tr(self.notes[name])))
