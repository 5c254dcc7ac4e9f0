"""Explore's Timeline tab: estimated time, for one core and for all."""

import streamlit as st

from pages.explore_tabs import focus
from pages.explore_tabs.focus import Focus, view
from pages.parts import frame
from pages.parts.chart import chart
from tilescope.base import words
from tilescope.base.translation import tr
from tilescope.cost import CAVEAT, estimate
from tilescope.cost.rates import rates_of
from tilescope.figures.matmul import roofline
from tilescope.figures.timeline import finishing_times, lanes
from tilescope.formats.perfetto import trace
from tilescope.lessons.glossary import term

_WINDOWS = ("4", "8", "16", "32", "64", "256")


def show(seen: Focus) -> None:
    plan = seen.plan
    whole, chip = estimate(plan), plan.case.chip
    time = tr("Estimated time: {time}. Limit: {limit}.", time=str(whole), limit=tr(whole.limit))
    st.markdown(f"**{time}** {frame.plain(whole.reason)}", help=term("lane"))
    constants = rates_of(chip).borrowed or tr("It uses the constants of {chip}.", chip=chip.name)
    untimed = tr(
        "No rate is published for {calls}, so each counts as the quickest call would.",
        calls=words.listed(whole.untimed, "or"),
    )
    st.caption(frame.plain(words.sentences(CAVEAT, constants, untimed if whole.untimed else "")))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        focus.tile_boxes(seen, tr("From tile"))
        count = int(view.choice("tiles", tr("Tiles shown"), _WINDOWS, "16", widget=st.radio, horizontal=True))
        if seen.tile is None:
            return
        core, tile = seen.tile
        st.download_button(
            tr("Download a Perfetto trace"),
            lambda: trace(plan, first=tile, count=count),
            "tilescope-trace.json",
            "application/json",
            on_click="ignore",
            help=tr("This window of tiles on every core, as a file for Perfetto or chrome://tracing."),
        )
    if plan.schedule.multiplies:  # whose many steps need the whole width
        chart(lanes(plan, core, tile, count), "lanes")
    one, every = st.columns([3, 2])
    with one:
        if plan.schedule.multiplies:
            chart(roofline(plan), "roofline")
        else:
            chart(lanes(plan, core, tile, count), "lanes")
    with every:
        chart(finishing_times(plan, core), "finishing_times")
