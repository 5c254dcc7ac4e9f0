"""The Step tab: one tile of one core, through load, compute and store."""

from functools import partial

import streamlit as st

from pages.explore_tabs import focus, values
from pages.parts import frame
from tilescope import Plan
from tilescope.figures.tensors import filling
from tilescope.figures.ub import ub_contents
from tilescope.schedule.steps import PHASES, Phase
from tilescope.views import stepping, transfer_table
from tilescope.views.grid import Grid


def show(plan: Plan, grid: Grid, core: int, tile: int) -> None:
    phase: Phase = PHASES[PHASES.index(focus.one_of("phase", PHASES))]
    _position(plan, core, tile, phase)
    st.markdown(frame.plain(stepping.phase_text(plan, core, tile, phase)))
    frame.chart(ub_contents(stepping.ub_at(plan, core, tile, phase)), "ub_contents")
    _values(plan, core, tile, phase)
    left, right = st.columns(2)
    with left:
        _origin(plan)
        _transfers(plan, core, tile)
    with right:
        frame.chart(filling(plan, grid.view), "filling")


def _position(plan: Plan, core: int, tile: int, phase: Phase) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Core", width=90, **focus.bound("core", focus.text("core", str(core))))
        st.text_input("Tile", width=150, **focus.bound("tile", focus.text("tile", str(tile))))
        st.radio("Phase", PHASES, format_func=str.title, horizontal=True, **focus.bound("phase", phase))
        for label, direction in (("◀ Back", -1), ("Next ▶", 1)):
            beside = stepping.next_phase(plan, core, tile, phase, direction)
            move = partial(focus.change, core=core, tile=beside[0], phase=beside[1]) if beside else None
            st.button(label, on_click=move, disabled=not beside)


def _values(plan: Plan, core: int, tile: int, phase: Phase) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        step = stepping.step(plan, core, tile, values.choose(plan.case))
        label = f"From position (of {step.length:,})"
        st.text_input(label, width=200, **focus.bound("from", focus.text("from", "0")))
    rows = step.rows(focus.get("from", step.position, 0), with_output=phase != "load")
    if rows and rows[0]:
        st.dataframe(rows, height=250 if len(rows) > 6 else "content", hide_index=True)
    else:
        st.caption("There are no values to show here.")


def _origin(plan: Plan) -> None:
    label = "Which core and tile write this element of y?"
    st.text_input(
        label, placeholder="an index for each axis, or a flat one", **focus.bound("element", focus.text("element"))
    )
    if found := focus.get("element", partial(stepping.origin, plan), None):
        st.info(frame.plain(found.sentence))
        if found.core is not None and found.tile is not None:
            st.button("Go to that tile", on_click=focus.select, args=(plan, found.core, found.tile, found.element))


def _transfers(plan: Plan, core: int, tile: int) -> None:
    st.caption(f"Transfers of core {core}, from tile {tile:,}. Offsets and lengths count elements.")
    st.dataframe(transfer_table.preview(plan, core, tile), height=250, hide_index=True)
    about, make = transfer_table.download(plan, core, tile)
    st.download_button("Download transfers as CSV", make, "transfers.csv", "text/csv", help=about, on_click="ignore")
