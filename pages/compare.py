"""Compare: two cases side by side, and where their plans part."""

from dataclasses import replace

import streamlit as st

import tilescope
from pages.parts import binder, case_form, downloads, first_run, frame
from pages.parts.binder import Section
from pages.parts.case_controls import revise
from pages.parts.case_form import Form
from pages.parts.chart import chart
from pages.parts.frame import plain
from pages.parts.results import remembered
from tilescope import Plan, Rejected
from tilescope.cost import CAVEAT
from tilescope.figures import per_core
from tilescope.figures.pairs import per_tile_alike
from tilescope.formats import links
from tilescope.formats.drafts import Draft, split_items
from tilescope.search.comparing import Comparison
from tilescope.search.sweep.sweeping import counterpart
from tilescope.views import describe

_PREFIXES = {"A": "", "B": "b."}
_HEIGHT = 290
_TABLES = {"given": "What was changed", "figure": "Changed figures", "finding": "Changed findings"}


def show() -> None:
    forms = _forms()
    a, b = forms["A"].plan, forms["B"].plan
    compared = None
    if a and b:
        with frame.working():
            key = repr([form.params for form in forms.values()])
            compared = remembered("compare", key, lambda: tilescope.compare(a, b))
        _parting(compared)
    else:
        st.markdown("**Both cases need a plan before they can be compared.**")
    _sides(forms, compared)
    if compared:
        _changes(compared)


def _forms() -> dict[str, Form]:
    if binder.resumed():
        _take_carried_case()
    st.session_state["explored"] = "A"
    with st.sidebar:
        actions, (tab_a, tab_b) = st.container(horizontal=True), st.tabs(["Case A", "Case B"])
        with tab_a:
            a = _form("A")
        _suggest(a)
        with tab_b:
            b = _form("B")
        actions.button("Copy A to B", on_click=_rearrange, args=("A", "A"))
        actions.button("Swap", on_click=_rearrange, args=("B", "A"))
        first_run.wait_for_inputs()
    return {"A": a, "B": b}


def _take_carried_case() -> None:
    """The case from another page goes back to the side that it came from. Another operator starts afresh, as A."""
    carried, side = case_form.carried(), Section(_PREFIXES[st.session_state.get("explored", "A")])
    b = Section(_PREFIXES["B"])
    if dict(carried).get("op") != side["op"]:
        side = Section()
        b.replace([])
    elif not side.prefix and carried != side.params and b.params == st.session_state.get("suggested"):
        b.replace([])
    side.replace(carried)


def _suggest(a: Form) -> None:
    """Until B is the user's own, it is a neighbour of A, chosen anew when the operator changes."""
    b = Section(_PREFIXES["B"])
    if not a.case:
        return
    if (binder.moved("operator", a.case.op) and b.params == st.session_state.get("suggested")) or not b.params:
        b.replace(suggested := links.to_params(counterpart(a.case)))
        st.session_state["suggested"] = suggested


def _rearrange(*sources: str) -> None:
    cases = [Section(_PREFIXES[name]).params for name in sources]
    st.session_state["suggested"] = None
    for prefix, params in zip(_PREFIXES.values(), cases, strict=True):
        Section(prefix).replace(params)


def _explore(name: str, form: Form) -> None:
    st.session_state["explored"] = name
    binder.go("explore", form.params)


def _form(name: str) -> Form:
    prefix = _PREFIXES[name]
    form = case_form.show(prefix)

    def edited(typed: str) -> None:
        revise(lambda draft: replace(draft, edits=tuple(split_items(typed)), linked=()), prefix)

    edits = "; ".join(edit.replace(":", "=", 1) for edit in Draft.of(form.params).edits)
    fields = f" This plan has {', '.join(['block_dim', *form.unedited.tiling])}." if form.unedited else ""
    about = plain(f"Overwrite tiling fields, as field=value; field=value.{fields}")
    binder.text_box(f"{prefix}edits", f"Edits to {name}", edits, edited, help=about, placeholder="field=value")
    return form


def _parting(compared: Comparison) -> None:
    st.markdown(f"**{plain(compared.summary)}**")
    if parting := compared.parting:
        sides = zip(_PREFIXES, (parting.a, parting.b), strict=True)
        st.caption("  \n".join(plain(f"{name}: {side.numbers}") for name, side in sides if side and side.numbers))


def _sides(forms: dict[str, Form], compared: Comparison | None) -> None:
    drawn: dict[str, Plan] = {}
    columns = dict(zip(forms, st.columns(2), strict=True))
    headings = {name: column.container(key=f"heading-{name}", gap="xsmall") for name, column in columns.items()}
    for index, (name, form) in enumerate(forms.items()):
        with headings[name], frame.explained():
            with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
                case = f"{form.case} on {form.case.chip.name}" if form.case else "not a case yet"
                st.markdown(f"**{name}** · {plain(case)}", width="stretch")
                if form.case:
                    st.button(f"Explore {name}", on_click=_explore, args=(name, form))
            if form.plan is None:
                raise form.error or Rejected("Give a case in the sidebar.")
            verdict = f"; {compared.verdicts[index]}" if compared else ""
            st.caption(plain(f"{describe.summary(form.plan)}{verdict}. {form.plan.case.what_if or ''}"))
            drawn[name] = form.plan
    for (name, plan), tiles in zip(drawn.items(), per_tile_alike([*drawn.values()], _HEIGHT), strict=True):
        with columns[name]:
            chart(per_core(plan, height=_HEIGHT), f"cores-{name}", group=name)
            chart(tiles, f"tiles-{name}", group=name)


def _changes(compared: Comparison) -> None:
    rows = compared.rows()
    left, right = st.columns(2)
    for part, title in (_TABLES | {"field": "Changed fields of the tiling data"}).items():
        shown = [row for row in rows if row["part"] == part]
        with left if part in _TABLES else right:
            st.markdown(f"**{title}**" + ("" if shown else ": none"))
            if shown:
                columns = ["name", "A", "B", "change"] if part == "figure" else ["name", "A", "B"]
                st.dataframe(shown, column_order=columns, hide_index=True, height="content")
    left.caption(plain(f"Time: {CAVEAT.lower()}"))
    with st.container(horizontal=True):
        downloads.table("Changes as CSV", "compare", compared.rows)
        record = compared.to_dict()
        downloads.cases("Both cases as JSON Lines", "compare", lambda: [{"id": s.upper()} | record[s] for s in "ab"])
