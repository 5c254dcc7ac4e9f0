"""The Tiling data tab: every field, explained and open to editing."""

import streamlit as st

from pages.explore_tabs import decode
from pages.parts import binder, case_form
from pages.parts.case_controls import revise
from pages.parts.frame import plain
from tilescope import Plan
from tilescope.base.translation import tr
from tilescope.lessons.glossary import term
from tilescope.views import describe


def show(form: case_form.Form, unedited: Plan) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            tr("Tiling key **{key}**, workspace {size:,} B.", key=unedited.tiling_key, size=unedited.workspace_bytes)
            + f" {tr('Change a value and press Enter: the kernel then runs from your data.')}",
            help=plain(f"{term('tiling key')} {term('tiling data')}"),
            width="stretch",
        )
        st.button(tr("Undo all edits"), on_click=case_form.set_edit, args=({},), disabled=not form.edit)
    typed = {name.lower(): value for name, value in form.edit.items()}
    with st.container(gap="xsmall"):
        for row in describe.field_rows(unedited):
            _field(form, unedited, row, typed.get(row["field"].lower()))
    st.divider()
    decode.show(form.plan or unedited)


def _field(form: case_form.Form, unedited: Plan, row: dict[str, str], edited: str | None) -> None:
    name = row["field"]

    def change(typed: str) -> None:
        value = typed.strip()
        revise(lambda draft: draft.with_field(name, "" if value == row["value"] else value))

    label, box, meaning = st.columns([3, 4, 8], vertical_alignment="center")
    label.markdown(f"**{plain(name)}**" if edited is None else f":orange[**✎ {plain(name)}**]")
    with box:
        shown = row["value"] if edited is None else edited
        binder.text_box(f"field:{name}", plain(name), shown, change, label_visibility="collapsed")
    notes = [] if edited is None else [tr(":orange[Edited; the tiling gave {value}.]", value=plain(row["value"][:60]))]
    notes += [tr(":gray-badge[this kernel never reads it]")] * describe.is_unread(form.plan or unedited, name)
    meaning.caption(" ".join([plain(row["meaning"]), *notes]))
