"""Pictures of values: a tensor, where an output is wrong, and the output filling up."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from tilescope.base import words
from tilescope.base.arithmetic import Array, ranges_where
from tilescope.base.translation import tr
from tilescope.checks import Finding
from tilescope.engine.running import Run
from tilescope.figures import cells
from tilescope.figures.marks import of_finding
from tilescope.figures.style import NEUTRAL, SEVERITY_COLOURS, VALUE_SCALE, WARNING, CoreColours, make_figure
from tilescope.host.planning import Plan
from tilescope.views.grid import Grid, View
from tilescope.views.maps import CoreMap, thinned, unit_of
from tilescope.views.matmul import pictured

_READABLE = (20, 12)  # rows and columns in which values still fit their cells
_FRAMES = 24
_HEIGHT = 260
_LEAST_SHARE = 0.125  # of a colour scale
_LETTERS = 32  # across a picture, of which three may share a row


def run_pictures(run: Run, grid: Grid, finding: Finding | None = None) -> dict[str, go.Figure]:
    """The inputs beside the grid's output and, if there is any, its difference from the definition.

    They share one colour scale, except for an input so much larger or smaller that one of them would be blank.
    """
    case, name = run.plan.case, grid.tensor
    alike = View(grid.axes, grid.view.index) if case.operator.picture_axes else None
    inputs = {
        own: (tensor, Grid(case, grid.view if tensor.shape == grid.shape else alike, own))
        for own, tensor in run.inputs.items()
    }
    output = run.outputs[name], grid
    sharing = [own for own, shown in inputs.items() if _comparable(_value_range(shown), _value_range(output))]
    shared = _value_range(output, *(inputs[own] for own in sharing))
    pictures = {}
    for own, shown in inputs.items():
        limits, note = (shared, "") if own in sharing else (_value_range(shown), tr("its own colour scale"))
        pictures[f"{own}-before" if own == name else own] = _values(*shown, limits, tr("Input"), note, finding)
    # The output follows the inputs that it can be compared with.
    first = {key: pictures[key] for key, own in zip(pictures, inputs, strict=True) if own in sharing} or pictures
    pictures = first | {name: _values(*output, shared, tr("Output"), "", finding)} | pictures
    if run.has_expected and run.differences[name].any():
        pictures["difference"] = _difference(
            run.differences[name], grid, SEVERITY_COLOURS[finding.severity] if finding else WARNING
        )
    return pictures


def _comparable(one: tuple[float, float], other: tuple[float, float]) -> bool:
    """Whether each of two ranges would still take a fair part of a scale that holds both."""
    whole = max(one[1], other[1]) - min(one[0], other[0])
    return min(one[1] - one[0], other[1] - other[0]) >= _LEAST_SHARE * whole


def _value_range(*tensors: tuple[Array, Grid]) -> tuple[float, float]:
    """One colour range for several pictures, from the finite values that they show."""
    shown = np.concatenate([_sampled(tensor, grid).astype(np.float64).ravel() for tensor, grid in tensors])
    finite = np.clip(shown[np.isfinite(shown)], -1e37, 1e37)
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    return (low, high) if low < high else (low - max(1, abs(low)), high + max(1, abs(high)))


def _sampled(tensor: Array, grid: Grid) -> Array:
    return np.asarray(tensor.reshape(-1)[grid.elements] if grid.size else np.zeros(grid.elements.shape))


def _values(
    tensor: Array, grid: Grid, limits: tuple[float, float], role: str, note: str, finding: Finding | None
) -> go.Figure:
    """NaN shows as a grey gap."""
    shown = _sampled(tensor, grid)
    z = np.where(grid.elements < 0, np.nan, shown.astype(np.float64))
    trace: dict[str, Any] = {
        "type": "heatmap",
        "z": np.clip(z, *limits).astype(np.float32),
        "colorscale": VALUE_SCALE,
        "zmin": limits[0],
        "zmax": limits[1],
        "colorbar": {"thickness": 8, "outlinewidth": 0, "xpad": 4, "tickformat": ".3~g", "nticks": 6},
        "hovertemplate": f"<b>%{{z:.7~g}}</b><br>{cells.grid_hover(grid)}<extra></extra>",
    }
    if z.size <= 2048:
        exact = np.where(grid.elements < 0, "", [[words.value(item) for item in row] for row in shown])
        trace |= {"customdata": exact.tolist(), "hovertemplate": trace["hovertemplate"].replace("z:.7~g", "customdata")}
    traces = [trace, *_written_values(shown, grid, (np.clip(z, *limits) - limits[0]) / (limits[1] - limits[0]))]
    legend = tr("grey is NaN") if np.isnan(z[grid.elements >= 0]).any() else ""
    if finding and finding.marked == grid.tensor and (touched := grid.touched_by(finding.marks)).any():
        traces += of_finding(finding).overlay(touched)
        legend = f"● {tr(words.spoken(finding.name))}"
    note = tr(words.clauses(grid.note, note, legend))
    layout = cells.grid_layout(
        grid, f"{role} {grid.tensor} {words.brief_shape(grid.shape)}", note, _LETTERS, colourbar=True
    )
    return make_figure(traces, _HEIGHT, **layout, plot_bgcolor=NEUTRAL, dragmode=False)


def _written_values(shown: Array, grid: Grid, brightness: Array) -> list[cells.Trace]:
    if not grid.size or shown.shape[0] > _READABLE[0] or shown.shape[1] > _READABLE[1]:
        return []
    rows, columns = np.nonzero(grid.elements >= 0)
    text = [words.value(item, digits=3) for item in shown[rows, columns]]
    colours = [
        "#888" if np.isnan(level) else "#111" if level > 0.55 else "white" for level in brightness[rows, columns]
    ]
    place = {"x": cells.compact(columns), "y": cells.compact(rows), "textfont": {"size": 10, "color": colours}}
    return [{"type": "scatter", "name": "values", "mode": "text", "text": text, "hoverinfo": "skip", **place}]


def _difference(differs: Array, grid: Grid, colour: str) -> go.Figure:
    """A cell is marked if any of its elements differs from the definition."""
    touched = grid.touched_by(ranges_where(differs.reshape(-1)))
    base = {
        "type": "heatmap",
        "z": touched.astype(np.uint8),
        "colorscale": [[0, NEUTRAL], [1, colour]],
        "zmin": 0,
        "zmax": 1,
        "showscale": False,
        "hovertemplate": f"{cells.grid_hover(grid)}<extra></extra>",
    }
    note = grid.note if touched.any() else tr("the differences lie outside this view")
    layout = cells.grid_layout(grid, tr("{tensor} against the definition", tensor=grid.tensor), note, _LETTERS)
    return make_figure(
        [base, *cells.fault_overlay("differs", tr("differs"), touched, colour)[1:]], _HEIGHT, **layout, dragmode=False
    )


def filling(plan: Plan, view: View | None = None, tensor: str | None = None) -> go.Figure:
    """An animation, played in the browser, in which every core goes through its tiles in step."""
    shown = pictured(plan.schedule, tensor or plan.schedule.lead.tensor)
    grid, done_to = Grid(plan.case, view, shown, cells=(56, 64)), tr("read") if shown.role == "input" else tr("stored")
    owners = CoreMap(plan.schedule, grid)
    longest = int(plan.schedule.tiles_per_core.max())
    done = thinned(longest + 1, _FRAMES).tolist()

    def after(tiles: int) -> cells.Trace:
        return {"type": "heatmap", "z": ((owners.number < 0) | (owners.number >= tiles)).astype(np.uint8)}

    cover = {
        "colorscale": [[0, "rgba(0,0,0,0)"], [1, "rgba(128,131,138,0.88)"]],
        "zmin": 0,
        "zmax": 1,
        "showscale": False,
    }
    cores = np.maximum(owners.core, 0) % max(1, plan.schedule.cores_at_once)
    base = cells.core_cells(cores, CoreColours.of(plan))
    pace = {
        "frame": {"duration": max(120, 1500 // len(done)), "redraw": True},
        "transition": {"duration": 0},
        "mode": "immediate",
    }
    play = {"label": tr("▶ Play"), "method": "animate", "args": [None, pace]}
    steps = [{"label": words.large(tiles), "method": "animate", "args": [[str(tiles)], pace]} for tiles in done]
    layout = cells.grid_layout(
        grid, tr("{tensor}, tile by tile; grey is not yet {done}", tensor=shown.name, done=done_to)
    )
    layout["margin"]["b"] = 150  # for the button and the slider
    below = {"y": -0.2, "yanchor": "top"}
    figure = make_figure(
        [base | {"hoverinfo": "skip"}, after(0) | cover | {"hoverinfo": "skip"}],
        440,
        **layout,
        updatemenus=[
            {
                "type": "buttons",
                "buttons": [play],
                "x": 0,
                "xanchor": "left",
                "bgcolor": "#dfe8f5",
                "font": {"color": "#111"},
                **below,
            }
        ],
        sliders=[
            {
                "steps": steps,
                "currentvalue": {
                    "prefix": tr("tiles {done} by each {unit}: ", done=done_to, unit=unit_of(plan.schedule))
                },
                "x": 0.25,
                "len": 0.75,
                **below,
            }
        ],
        dragmode=False,
    )
    figure.frames = [{"name": str(tiles), "data": [after(tiles)], "traces": [1]} for tiles in done]
    return figure
