"""The Step tab for a kernel that is recorded, or runs on Cube: a tile's events, each with its line."""

from dataclasses import replace

import streamlit as st

from pages.explore_tabs import focus, source
from pages.explore_tabs.focus import Focus, view
from pages.parts.chart import chart
from pages.parts.frame import plain
from tilescope.base.translation import tr
from tilescope.figures.lane_maps import lane_map
from tilescope.figures.listing import excerpt
from tilescope.figures.ub import ub_contents
from tilescope.views.walk import Walk


def position(seen: Focus) -> Walk | None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        focus.tile_boxes(seen)
        if seen.tile is None:
            return None
        walk = Walk(seen.plan, *seen.tile)
        view.text("event", tr("Event (of {number:,})", number=walk.length), "0", width=150)
        walk = replace(walk, at=view.read("event", walk.position, 0))
        for label, direction in ((tr("◀ Back"), -1), (tr("Next ▶"), 1)):
            beside = walk.beside(direction)
            st.button(label, on_click=_move, args=(walk.core, beside), disabled=not beside)
    return walk


def _move(core: int, to: tuple[int, int]) -> None:
    focus.move_to(core, to[0], event=to[1])


def show(walk: Walk) -> None:
    st.markdown(plain(walk.sentence))
    left, right = st.columns([2, 3])
    with left:
        rows = [{name: plain(text) for name, text in row.items()} for row in walk.rows]
        with st.container(key="events"):
            st.table(rows, border="horizontal", hide_index=True)
    with right:
        if file := walk.source:
            with source.reading(file):
                st.html(excerpt(file))
    for number, lanes in enumerate(walk.lanes):
        chart(lane_map(lanes), f"lanes{number}")
        st.caption(plain(lanes.sentence))
    if contents := walk.contents:
        chart(ub_contents(contents), "ub_contents")
