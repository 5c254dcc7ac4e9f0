"""Compare: two cases side by side, and where their plans part."""

import streamlit as st

import tilescope
from pages.parts import address, case_form, downloads, frame
from pages.parts.case_form import Form
from pages.parts.frame import plain
from pages.parts.settings import remembered, split_items
from tilescope import Plan, Rejected
from tilescope.cost import CAVEAT
from tilescope.figures import per_core
from tilescope.figures.pairs import per_tile_alike
from tilescope.formats import links
from tilescope.search.comparing import Comparison
from tilescope.search.sweep.sweeping import counterpart
from tilescope.views import describe

_PREFIXES = {"A": "", "B": "b."}
_HEIGHT = 290
_TABLES = {"given": "What was changed", "figure": "Changed figures", "finding": "Changed findings"}


def show() -> None:
    forms = _forms()
    address.write({prefix: forms[name].params for name, prefix in _PREFIXES.items()})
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
    with st.sidebar:
        actions, (tab_a, tab_b) = st.container(horizontal=True), st.tabs(["Case A", "Case B"])
        with tab_a:
            a = _form("A")
        _suggest(a)
        with tab_b:
            b = _form("B")
        if b.case != st.session_state.get("suggested") or b.edit:
            st.session_state["suggested"] = None
        actions.button("Copy A to B", on_click=_load, args=(a, a))
        actions.button("Swap", on_click=_load, args=(b, a))
    return {"A": a, "B": b}


def _suggest(a: Form) -> None:
    """Until B is the user's own, it is a neighbour of A, chosen anew when the page opens or the operator changes."""
    linked = address.changed() and address.read(_PREFIXES["B"])
    last = st.session_state.get("suggested", a.case)
    if a.case and last and not linked and (address.changed() or last is a.case or last.op != a.case.op):
        st.session_state["suggested"] = counterpart(a.case)
        case_form.load(links.to_params(st.session_state["suggested"]), _PREFIXES["B"])


def _load(*forms: Form) -> None:
    for form, prefix in zip(forms, _PREFIXES.values(), strict=True):
        case_form.load(form.params, prefix)


def _form(name: str) -> Form:
    prefix, key = _PREFIXES[name], f"edits-{name}"
    form = case_form.show(prefix)

    def edited() -> None:
        edits = [("edit", item) for item in split_items(st.session_state[key])]
        case_form.load([pair for pair in form.params if pair[0] != "edit"] + edits, prefix)

    st.session_state[key] = "; ".join(value.replace(":", "=", 1) for param, value in form.params if param == "edit")
    fields = f" This plan has {', '.join(['block_dim', *form.unedited.tiling])}." if form.unedited else ""
    about = plain(f"Overwrite tiling fields, as field=value; field=value.{fields}")
    st.text_input(f"Edits to {name}", key=key, on_change=edited, help=about, placeholder="field=value")
    return form


def _parting(compared: Comparison) -> None:
    st.markdown(f"**{plain(compared.summary)}**")
    if parting := compared.parting:
        sides = zip(_PREFIXES, (parting.a, parting.b), strict=True)
        st.caption("  \n".join(plain(f"{name}: {side.numbers}") for name, side in sides if side and side.numbers))


def _sides(forms: dict[str, Form], compared: Comparison | None) -> None:
    drawn: dict[str, Plan] = {}
    headings, pictures = (dict(zip(forms, st.columns(2), strict=True)) for _ in range(2))
    for index, (name, form) in enumerate(forms.items()):
        with headings[name], frame.explained():
            with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
                st.markdown(f"**{name}** · {plain(form.case or 'not a case yet')}", width="stretch")
                if form.case and st.button(f"Explore {name}"):
                    case_form.open_in_explore(form.case, form.edit)
            if form.plan is None:
                raise form.error or Rejected("Give a case in the sidebar.")
            verdict = f"; {compared.verdicts[index]}" if compared else ""
            st.caption(plain(f"{describe.summary(form.plan)}{verdict}. {form.plan.case.what_if or ''}"))
            drawn[name] = form.plan
    for (name, plan), tiles in zip(drawn.items(), per_tile_alike([*drawn.values()], _HEIGHT), strict=True):
        with pictures[name]:
            frame.chart(per_core(plan, height=_HEIGHT), f"cores-{name}")
            frame.chart(tiles, f"tiles-{name}")


def _changes(compared: Comparison) -> None:
    rows = compared.rows()
    left, right = st.columns(2)
    for part, title in (_TABLES | {"field": "Changed fields of the tiling data"}).items():
        shown = [row for row in rows if row["part"] == part]
        with left if part in _TABLES else right:
            st.markdown(f"**{title}**" + ("" if shown else ": none"))
            if shown:
                columns = ["name", "A", "B", *["change"] * (part == "figure")]
                st.dataframe(shown, column_order=columns, hide_index=True, height="content")
    left.caption(plain(f"Time: {CAVEAT.lower()}"))
    with st.container(horizontal=True):
        downloads.table("Changes as CSV", "compare", compared.rows)
        record = compared.to_dict()
        downloads.cases("Both cases as JSON Lines", "compare", lambda: [{"id": s.upper()} | record[s] for s in "ab"])
