"""Explore's Timeline tab: estimated time, for one core and for all."""

import streamlit as st

from pages.parts import frame, linked
from tilescope.cost import CAVEAT, estimate
from tilescope.cost.perfetto import trace
from tilescope.cost.rates import rates_of
from tilescope.figures.timeline import finishing_times, lanes
from tilescope.glossary import term
from tilescope.planning import Plan

_WINDOWS = ("4", "8", "16", "32", "64", "256")


def show(plan: Plan, core: int, tile: int) -> None:
    whole, chip = estimate(plan), plan.case.chip
    st.markdown(f"**Estimated time: {whole}. Limit: {whole.limit}.** {whole.reason}", help=term("lane"))
    st.caption(frame.plain(f"{CAVEAT} {rates_of(chip).borrowed or f'It uses the constants of {chip.name}.'}"))
    one, every = st.columns([3, 2])
    with every:
        frame.chart(finishing_times(plan, core), "finishing_times")
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        link = linked.choice("timeline.", "tiles", _WINDOWS, "16")
        count = int(st.radio("Tiles shown, from the chosen one on", _WINDOWS, horizontal=True, **link))
        st.download_button(
            "Download a Perfetto trace",
            lambda: trace(plan, first=tile, count=count),
            "tilescope-trace.json",
            "application/json",
            on_click="ignore",
            help="This window of tiles on every core, as a file for Perfetto or chrome://tracing.",
        )
    with one:
        if core < plan.block_dim and plan.schedule.tiles_per_core[core]:
            frame.chart(lanes(plan, core, tile, count), "lanes")
        else:
            st.info(f"Core {core} has no tiles in this plan, so its lanes are empty.")
