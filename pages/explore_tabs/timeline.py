"""Explore's Timeline tab: estimated time, for one core and for all."""

import streamlit as st

from pages.explore_tabs import focus
from pages.parts import frame
from tilescope.cost import CAVEAT, estimate
from tilescope.cost.rates import rates_of
from tilescope.figures.timeline import finishing_times, lanes
from tilescope.formats.perfetto import trace
from tilescope.host.planning import Plan
from tilescope.lessons.glossary import term

_WINDOWS = ("4", "8", "16", "32", "64", "256")


def show(plan: Plan, core: int, tile: int) -> None:
    whole, chip = estimate(plan), plan.case.chip
    st.markdown(f"**Estimated time: {whole}. Limit: {whole.limit}.** {whole.reason}", help=term("lane"))
    st.caption(frame.plain(f"{CAVEAT} {rates_of(chip).borrowed or f'It uses the constants of {chip.name}.'}"))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Core", width=90, **focus.bound("core", focus.text("core", str(core))))
        st.text_input("From tile", width=150, **focus.bound("tile", focus.text("tile", str(tile))))
        shown = focus.bound("tiles", focus.one_of("tiles", _WINDOWS, "16"))
        count = int(st.radio("Tiles shown", _WINDOWS, horizontal=True, **shown))
        st.download_button(
            "Download a Perfetto trace",
            lambda: trace(plan, first=tile, count=count),
            "tilescope-trace.json",
            "application/json",
            on_click="ignore",
            help="This window of tiles on every core, as a file for Perfetto or chrome://tracing.",
        )
    one, every = st.columns([3, 2])
    with one:
        frame.chart(lanes(plan, core, tile, count), "lanes")
    with every:
        frame.chart(finishing_times(plan, core), "finishing_times")
