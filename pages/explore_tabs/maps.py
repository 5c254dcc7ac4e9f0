"""The two heatmaps and the memories, and a matmul's strips, with their clicks, zoom and choice of axes."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.explore_tabs import focus
from pages.explore_tabs.focus import Focus, view
from pages.parts import binder, frame
from pages.parts.chart import chart
from tilescope import figures
from tilescope.base import parse
from tilescope.base.translation import tr
from tilescope.figures.matmul import picked
from tilescope.formats import links
from tilescope.views.grid import Grid
from tilescope.views.maps import CoreMap, TileMap
from tilescope.views.stepping import selection_text

_HEIGHT, _HEIGHT_BY_SOURCE = 330, 300
STACKED_HEIGHT = 2 * _HEIGHT_BY_SOURCE


def pictures(seen: Focus) -> dict[str, Any]:
    """The figures by their charts' names, for the page and for a slider's preview alike."""
    plan, (cores, tiles) = seen.plan, seen.window
    shared: dict[str, Any] = {"selected": seen.selected, "finding": seen.finding, "line": seen.line}
    shared["height"] = _HEIGHT_BY_SOURCE if seen.has_own_source else _HEIGHT
    drawn = {
        "per_core": figures.per_core(plan, view=seen.grid.view, tensor=seen.grid.tensor, **shared),
        "per_tile": figures.per_tile(plan, cores=cores, tiles=tiles, **shared),
    }
    if not plan.schedule.multiplies:
        return drawn | {"ub_bar": figures.ub_bar(plan)}
    strips = figures.strips(plan, selected=seen.selected, height=_HEIGHT)
    return drawn | {"strips": strips, "ub_bar": figures.ub_bar(plan, height=_HEIGHT)}


def show(seen: Focus) -> DeltaGenerator | None:
    """Returns the place for a user's own source, beside which the maps stand one above the other."""
    drawn, subject = pictures(seen), links.link(seen.plan.case, seen.plan.edit)
    left, right = st.columns([5, 6] if seen.has_own_source else 2, gap="xsmall" if seen.has_own_source else "small")
    for key, column in (("per_core", left), ("per_tile", left if seen.has_own_source else right)):
        with column:
            listeners: dict[str, Any] = {"on_click": partial(_select, seen, key), "on_box": partial(_zoom, seen, key)}
            chart(drawn[key], key, group="maps", subject=subject, **listeners)
    _controls(seen)
    if "strips" in drawn:
        product, memories = st.columns(2)
        with product:
            chart(drawn["strips"], "strips", subject=subject, on_click=partial(_select, seen, "strips"))
    with memories if "strips" in drawn else nullcontext():
        chart(drawn["ub_bar"], "ub_bar", subject=subject)
    return right if seen.has_own_source else None


def _select(seen: Focus, key: str, x: float, y: float) -> None:
    schedule = seen.plan.schedule
    if key == "per_core" and (tile := CoreMap(schedule, seen.grid).pick(x, y)):
        focus.select(seen.plan, *tile, element=-1)
    if key == "per_tile" and (tile := TileMap(schedule, *seen.window).pick(x, y)):
        focus.select(seen.plan, *tile)
    if key == "strips" and (tile := picked(seen.plan, x, y)):
        focus.select(seen.plan, *tile)


def _zoom(seen: Focus, key: str, x: Sequence[float], y: Sequence[float]) -> None:
    if key == "per_core":
        focus.zoom("zoom", seen.grid.rows.between(y), seen.grid.columns.between(x))
    else:
        rows, columns = TileMap.lines(seen.plan.schedule, *seen.window)
        focus.zoom("window", rows.between(y), columns.between(x))


def _controls(seen: Focus) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        _tensor(seen)
        _axes(seen.grid)
        if view["zoom"] or view["window"]:
            st.button(tr("Zoom out"), on_click=partial(view.change, zoom=None, window=None))
        if view["core"] or view["tile"] or view["finding"] or view["line"]:
            st.button(tr("Clear selection"), on_click=partial(focus.move_to, None, None, finding=None, line=None))
        with st.container(key="selection", width="stretch"):
            hint = tr("Click a cell to select its core and tile. Drag a box to zoom, down to single elements.")
            hint = hint if seen.plan.stats.tiles else tr("There are no tiles to select.")
            st.caption(frame.plain(selection_text(seen.plan, *seen.selected)) if seen.selected else hint)
            for problem in seen.problems:
                st.warning(frame.plain(problem))


def _tensor(seen: Focus) -> None:
    tensors = seen.plan.schedule.tensors.values()
    roles = {"input": tr("input"), "output": tr("output")}
    labels = {one.name: f"{one.name} ({roles[one.role]})" if one.role in roles else one.name for one in tensors}
    if len(labels) > 1:
        look: dict[str, Any] = {"label_visibility": "collapsed", "width": 160}
        binder.picker("view.tensor", tr("Tensor shown"), labels, seen.grid.tensor, focus.show_tensor, **look)


def _axes(grid: Grid) -> None:
    if len(grid.choices) < 2:
        return
    binder.picker(
        "view.axes",
        tr("Axes"),
        {
            Grid.axes_name(axes): tr(" by ").join(grid.axis_titles(axes)) if axes[0] else tr("flat")
            for axes in grid.choices
        },
        Grid.axes_name(grid.axes),
        lambda name: view.change(axes=name, slice=None, zoom=None),
        label_visibility="collapsed",
        width=220,
    )
    if grid.sliced:
        st.caption(frame.plain(tr("at {axes} =", axes=grid.slice_names)), width="content")
        first = parse.as_text([0] * len(grid.sliced))
        width = 90 if len(view.get("slice", first)) < 9 else 220
        view.text("slice", tr("Slice"), first, label_visibility="collapsed", width=width)
