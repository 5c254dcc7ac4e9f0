"""The two heatmaps, with their clicks, zoom and choice of axes."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pages.explore_tabs import focus
from pages.parts import frame
from pages.parts.clicks import clicked
from tilescope import Finding, Plan, figures
from tilescope.base import parse
from tilescope.views.grid import Grid, Line
from tilescope.views.maps import CoreMap, TileMap
from tilescope.views.stepping import selection_text

_HEIGHT = 390


def take_clicks(plan: Plan) -> None:
    if (cell := clicked("per_core")) and (tile := CoreMap(plan.schedule, focus.grid(plan)).pick(*cell)):
        focus.select(plan, *tile, element=-1)
    if (cell := clicked("per_tile")) and (tile := TileMap(plan.schedule, *focus.tile_window(plan)).pick(*cell)):
        focus.select(plan, *tile)


def show(plan: Plan, grid: Grid, selected: tuple[int, int] | None, finding: Finding | None) -> None:
    cores, tiles = focus.tile_window(plan)
    # Both are made before either is sent, so that they reach the browser together.
    per_core = figures.per_core(plan, view=grid.view, selected=selected, finding=finding, height=_HEIGHT)
    per_tile = figures.per_tile(plan, cores=cores, tiles=tiles, selected=selected, finding=finding, height=_HEIGHT)
    left, right = st.columns(2)
    with left:
        _chart(per_core, "per_core", "zoom", lambda: (grid.rows, grid.columns))
    with right:
        _chart(per_tile, "per_tile", "window", lambda: TileMap.lines(plan.schedule, cores, tiles))
    with st.container(horizontal=True, vertical_alignment="center"):
        _axes(grid)
        if focus.text("zoom") or focus.text("window"):
            st.button("Zoom out", on_click=partial(focus.change, zoom=None, window=None))
        if selected or finding:
            st.button("Clear selection", on_click=partial(focus.change, core=None, tile=None, finding=None))
        with st.container(key="selection", width="stretch"):
            hint = "Click a cell to select its core and tile. Drag a box to zoom, down to single elements."
            hint = hint if plan.stats.tiles else "There are no tiles to select."
            st.caption(frame.plain(selection_text(plan, *selected)) if selected else hint)


def _chart(figure: object, key: str, name: str, lines: Callable[[], tuple[Line, Line]]) -> None:
    # Streamlit keeps the callback of every figure that it has ever shown, so the callback must hold no plan.
    st.session_state[f"lines:{key}"] = lines
    frame.chart(figure, key, on_select=partial(_zoom, key, name), selection_mode="box")


def _zoom(key: str, name: str) -> None:
    for box in st.session_state[key].selection.box[:1]:
        rows, columns = st.session_state[f"lines:{key}"]()
        focus.zoom(name, rows.between(box["y"]), columns.between(box["x"]))


def _axes(grid: Grid) -> None:
    if len(grid.choices) < 2:
        return
    choices = {Grid.axes_name(axes): axes for axes in grid.choices}
    bound = focus.bound("axes", Grid.axes_name(grid.axes))
    st.selectbox(
        "Axes",
        choices,
        format_func=lambda name: " by ".join(grid.axis_titles(choices[name])) if choices[name][0] else "flat",
        label_visibility="collapsed",
        width=250,
        key=bound["key"],
        on_change=lambda: focus.change(axes=st.session_state[bound["key"]], slice=None, zoom=None),
    )
    if grid.sliced:
        st.caption(frame.plain(f"at {grid.slice_names} ="), width="content")
        shown = focus.text("slice", parse.as_text([0] * len(grid.sliced)))
        width = 90 if len(shown) < 9 else 220
        st.text_input("Slice", label_visibility="collapsed", width=width, **focus.bound("slice", shown))
