"""The Step tab: one tile of one core, through load, compute and store."""

from functools import partial

import streamlit as st

from pages.explore_tabs import events, focus, values
from pages.explore_tabs.focus import Focus, view
from pages.parts import frame
from pages.parts.chart import chart
from tilescope import Plan
from tilescope.base.translation import tr
from tilescope.figures.tensors import filling
from tilescope.figures.ub import ub_contents
from tilescope.schedule.steps import PHASES, Phase
from tilescope.views import stepping, transfer_table


def show(seen: Focus) -> None:
    phase = _position(seen) if seen.plan.kernel.tracer else None
    walk = None if phase else events.position(seen)
    if seen.tile is None:
        st.info(tr("Choose a core and tile that this plan has."))
        return
    plan, (core, tile) = seen.plan, seen.tile
    if walk:
        events.show(walk)
    elif phase:
        st.markdown(frame.plain(stepping.phase_text(plan, core, tile, phase)))
        chart(ub_contents(stepping.ub_at(plan, core, tile, phase)), "ub_contents")
        _values(plan, core, tile, phase)
    left, right = st.columns(2)
    with left:
        _origin(plan)
        _transfers(plan, core, tile)
    with right:
        chart(filling(plan, seen.grid.view, seen.grid.tensor), "filling")


def _position(seen: Focus) -> Phase:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        focus.tile_boxes(seen)
        chosen = view.choice(
            "phase", tr("Phase"), {name: tr(name).title() for name in PHASES}, widget=st.radio, horizontal=True
        )
        phase = PHASES[PHASES.index(chosen)]
        for label, direction in ((tr("◀ Back"), -1), (tr("Next ▶"), 1)):
            beside = seen.tile and stepping.next_phase(seen.plan, *seen.tile, phase, direction)
            st.button(label, on_click=_move, args=(seen.tile, beside), disabled=not beside)
    return phase


def _move(start: tuple[int, int], to: tuple[int, Phase]) -> None:
    (core, left), (tile, phase) = start, to
    (view.change if tile == left else focus.move_to)(core=core, tile=tile, phase=phase)


def _values(plan: Plan, core: int, tile: int, phase: Phase) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        step = stepping.step(plan, core, tile, values.choose(plan.case))
        label = tr("From position (of {number:,})", number=step.length)
        view.text("from", label, "0", width=200)
    rows = step.rows(view.read("from", step.position, 0), with_output=phase != "load")
    if rows and rows[0]:
        st.dataframe(rows, height=250 if len(rows) > 6 else "content", hide_index=True)
    else:
        st.caption(tr("There are no values to show here."))


def _origin(plan: Plan) -> None:
    label = frame.plain(tr("Which core and tile write this element of {tensor}?", tensor=plan.case.output_name))
    view.text("element", label, placeholder=tr("an index for each axis, or a flat one"))
    if found := view.read("element", partial(stepping.origin, plan), None):
        st.info(frame.plain(found.sentence))
        if found.core is not None and found.tile is not None:
            st.button(tr("Go to that tile"), on_click=focus.select, args=(plan, found.core, found.tile, found.element))


def _transfers(plan: Plan, core: int, tile: int) -> None:
    st.caption(
        tr("Transfers of core {core}, from tile {tile:,}. Offsets and lengths count elements.", core=core, tile=tile)
    )
    st.dataframe(transfer_table.preview(plan, core, tile), height=250, hide_index=True)
    about, make = transfer_table.download(plan, core, tile)
    st.download_button(
        tr("Download transfers as CSV"), make, "transfers.csv", "text/csv", help=about, on_click="ignore"
    )
