"""Compare: two cases side by side, and where their plans part."""

from dataclasses import replace
from itertools import zip_longest

import streamlit as st

import tilescope
from pages.parts import binder, case_form, downloads, first_run, frame, pair
from pages.parts.binder import Section
from pages.parts.case_controls import revise
from pages.parts.case_form import Form
from pages.parts.chart import chart
from pages.parts.frame import plain
from pages.parts.results import remembered
from tilescope import Plan, Rejected
from tilescope.base import words
from tilescope.base.translation import Phrase, phrase, tr
from tilescope.cost import CAVEAT
from tilescope.figures import per_core
from tilescope.figures.pairs import per_tile_alike
from tilescope.figures.style import CoreColours
from tilescope.formats import links
from tilescope.formats.drafts import Draft, split_items
from tilescope.search.comparing import Comparison
from tilescope.search.sweep.sweeping import counterpart
from tilescope.views import describe

_PREFIXES = {"A": "", "B": "b."}
_HEIGHT = 290
_TABLES = {
    "given": phrase("What was changed"),
    "figure": phrase("Changed figures"),
    "finding": phrase("Changed findings"),
    "field": phrase("Changed fields of the tiling data"),
}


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
        st.markdown(tr("**Both cases need a plan before they can be compared.**"))
    _sides(forms, compared)
    if compared:
        _changes(compared)


def _forms() -> dict[str, Form]:
    waiting = pair.take()
    if binder.resumed():
        _take_carried_case(waiting)
    with st.sidebar:
        actions, (tab_a, tab_b) = st.container(horizontal=True), st.tabs([tr("Case A"), tr("Case B")])
        with tab_a:
            a = _form("A")
        _suggest(a)
        with tab_b:
            b = _form("B")
        actions.button(tr("Copy A to B"), on_click=_rearrange, args=("A", "A"))
        actions.button(tr("Swap"), on_click=_rearrange, args=("B", "A"))
        first_run.wait_for_inputs()
    return {"A": a, "B": b}


def _take_carried_case(waiting: dict[str, binder.Params]) -> None:
    """The case from another page goes back to the side that it came from. Any other becomes A."""
    carried, a, b = case_form.carried(), Section(), Section(_PREFIXES["B"])
    if "A" in waiting:
        a.replace(waiting["A"])
        b.replace(carried)
        return
    b.replace(waiting.get("B", b.params if dict(carried).get("op") == a["op"] else []))
    if carried != a.params and b.params == st.session_state.get("suggested"):
        b.replace([])
    a.replace(carried)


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


def _explore(name: str) -> None:
    other = "B" if name == "A" else "A"
    pair.explore(Section(_PREFIXES[name]).params, other, Section(_PREFIXES[other]).params)


def _form(name: str) -> Form:
    prefix = _PREFIXES[name]
    form = case_form.show(prefix)

    def edited(typed: str) -> None:
        revise(lambda draft: replace(draft, edits=tuple(split_items(typed)), linked=()), prefix)

    edits = "; ".join(edit.replace(":", "=", 1) for edit in Draft.of(form.params).edits)
    names = ["block_dim", *form.unedited.tiling] if form.unedited else []
    fields = tr("This plan has {fields}.", fields=", ".join(names)) if names else ""
    about = plain(words.sentences(tr("Overwrite tiling fields, as field=value; field=value."), fields))
    label = tr("Edits to {side}", side=name)
    binder.text_box(f"{prefix}edits", label, edits, edited, help=about, placeholder="field=value")
    return form


def _parting(compared: Comparison) -> None:
    st.markdown(f"**{plain(compared.summary)}**")
    if parting := compared.parting:
        sides = zip(_PREFIXES, (parting.a, parting.b), strict=True)
        st.caption("  \n".join(plain(f"{name}: {tr(side.numbers)}") for name, side in sides if side and side.numbers))


def _sides(forms: dict[str, Form], compared: Comparison | None) -> None:
    drawn: dict[str, Plan] = {}
    columns = dict(zip(forms, st.columns(2), strict=True))
    headings = {name: column.container(key=f"heading-{name}", gap="xsmall") for name, column in columns.items()}
    for index, (name, form) in enumerate(forms.items()):
        with headings[name], frame.explained():
            with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
                case = (
                    tr("{case} on {chip}", case=form.case, chip=form.case.chip.name)
                    if form.case
                    else tr("not a case yet")
                )
                st.markdown(f"**{name}** · {plain(case)}", width="stretch")
                if form.case:
                    st.button(tr("Explore {side}", side=name), on_click=_explore, args=(name,))
            if form.plan is None:
                raise form.error or Rejected(tr("Give a case in the sidebar."))
            told = words.clauses(describe.summary(form.plan), compared.verdicts[index] if compared else "")
            st.caption(plain(words.sentences(tr(told) + tr("."), form.plan.case.what_if)))
            drawn[name] = form.plan
    reports = compared.reports if compared and len(drawn) == 2 else []
    findings = [describe.worst(report) if report else None for report in reports]
    tile_maps, colours = per_tile_alike([*drawn.values()], _HEIGHT, findings), CoreColours.of(*drawn.values())
    for (name, plan), tiles, finding in zip_longest(drawn.items(), tile_maps, findings):
        with columns[name]:
            chart(per_core(plan, height=_HEIGHT, finding=finding, colours=colours), f"cores-{name}", group=name)
            chart(tiles, f"tiles-{name}", group=name)


def _changes(compared: Comparison) -> None:
    rows = compared.rows()
    left, right = st.columns(2)
    headings = {"name": tr("name"), "A": "A", "B": "B"}
    for part, title in _TABLES.items():
        columns = headings | {"change": tr("change")} if part == "figure" else headings
        shown = [{label: _cell(row[name]) for name, label in columns.items()} for row in rows if row["part"] == part]
        with right if part == "field" else left:
            st.markdown(f"**{tr(title)}**" if shown else tr("**{title}**: none", title=title))
            if shown:
                st.dataframe(shown, hide_index=True, height="content")
    left.caption(plain(tr("Time: {caveat}", caveat=tr(CAVEAT).lower())))
    with st.container(horizontal=True):
        downloads.table(tr("Changes as CSV"), "compare", compared.rows)
        record = compared.to_dict()
        downloads.cases(
            tr("Both cases as JSON Lines"), "compare", lambda: [{"id": s.upper()} | record[s] for s in "ab"]
        )


def _cell(text: str) -> str:
    return tr(text) if isinstance(text, Phrase) else text
