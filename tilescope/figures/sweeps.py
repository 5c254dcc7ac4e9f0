"""A sweep's curves over bands of mode, and its map."""

import itertools
import math
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tilescope.base import words
from tilescope.base.arithmetic import Array
from tilescope.base.translation import phrase, tr
from tilescope.figures import cells
from tilescope.figures.cells import Trace
from tilescope.figures.modes import mode_colour
from tilescope.figures.style import ACCENT, FAULT, FILL_SCALE, axis, make_figure, stepped
from tilescope.search.measures import MEASURES, TIME, measured
from tilescope.search.sweep.points import Point
from tilescope.search.sweep.spans import ValueRange
from tilescope.search.sweep.sweeping import Sweep

_NO_PLAN = "#a0a0a0"
_SHARES = ("balance", "ub_fill", "l0c_fill")
_UNITS = {"median_transfer_bytes": ", B", TIME: ", µs"}
_WIDE_RANGING = ("median_transfer_bytes", "transfers", TIME)
_LEGEND = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemclick": False, "itemdoubleclick": False}
_MARKS = {
    phrase("refused"): {"symbol": "line-ne", "size": 5, "line": {"color": "#666", "width": 1.3}},
    phrase("not checked"): {"symbol": "circle-open", "size": 6, "color": "#666"},
    phrase("fault"): {"symbol": "x", "size": 7, "color": FAULT, "line": {"color": "white", "width": 0.6}},
}
_STRIP, _GAP = 0.07, 0.03  # of the height: the strip of modes, and the space between curves
_HOVER_CHARACTERS = 36  # for each cell of a map, which bounds the figure's size


def curves(sweep: Sweep, height: int = 490) -> go.Figure:
    """One curve for each figure. The worst cliffs are numbered as in `sweep.cliffs`."""
    (span,), points = sweep.spans, sweep.curve
    x, colours = _positions(span, points), _colours(points)
    values = [span.show(point.values[span.variable.name]) for point in points]
    strip = {
        "type": "scatter",
        "name": "modes",
        "mode": "markers",
        "x": x,
        "y": np.zeros(len(x), np.uint8),
        "marker": {"opacity": 0},
        "text": [escape(f"{value}: {_state(point)}") for value, point in zip(values, points, strict=True)],
        "hovertemplate": "<b>%{text}</b><extra></extra>",
        "showlegend": False,
    }
    traces = [strip, *_legend(colours), *_marks(points, x, np.zeros(len(x)))]
    layout: dict[str, Any] = {"yaxis": {"domain": [1 - _STRIP, 1], "visible": False, "fixedrange": True}}
    shapes, notes = _bands(span, points, x, colours)
    names = measured(any("l0c_fill" in point.figures for point in points))
    pitch = (1 - _STRIP) / len(names)
    for row, name in enumerate(names):
        bottom, y = max(0, 1 - _STRIP - (row + 1) * pitch), _values(points, name)
        traces.append(_curve(name, x, y) | {"yaxis": f"y{row + 2}"})
        layout[f"yaxis{row + 2}"] = _scale(name, y) | {"domain": [bottom, bottom + pitch - _GAP]}
        place = {"xref": "paper", "yref": "paper", "x": 1, "y": bottom + pitch / 2, "xanchor": "left", "xshift": 4}
        title = "<b>{}</b>".format(_title(name).replace(" ", "<br>", len(_title(name)) > 12))
        notes.append({"text": title, "showarrow": False, "align": "left", "yanchor": "middle", **place})
    for rank, cliff in enumerate(sweep.cliffs[: len(names)]):
        at = float(_positions(span, [cliff.after])[0])
        line = {"color": "rgba(128,128,128,0.9)", "width": 1, "dash": "dot"}
        shapes.append({"type": "line", "x0": at, "x1": at, "yref": "paper", "y0": 0, "y1": 1 - _STRIP, "line": line})
        # Each number takes the gap above another curve, so that those of close cliffs do not collide.
        notes.append(_note(span, at, 1 - _STRIP - rank * pitch - _GAP / 2, f"#{rank + 1}") | {"xanchor": "left"})
    across = axis(escape(tr(span.variable.label)), anchor=f"y{len(names) + 1}", type="log" if span.log else "linear")
    across["minorloglabels"] = "complete"
    if span.variable.kind == "choice":
        across |= cells.cell_axis(tr(span.variable.label), [*map(escape, values)]) | {"dtick": 1, "automargin": True}
    elif x[0] < x[-1]:
        across["range"] = np.log10(x[[0, -1]]).tolist() if span.log else x[[0, -1]].tolist()
    layout |= {
        "hovermode": "x",
        "hoversubplots": "axis",
        "hoverdistance": -1,
        "margin": {"l": 8, "r": 90, "t": 28, "b": 8},
    }
    return make_figure(
        traces, height, xaxis=across, shapes=shapes, annotations=notes, showlegend=True, legend=_LEGEND, **layout
    )


def sweep_map(sweep: Sweep, figure: str | None = None, height: int = 470) -> go.Figure:
    """Coloured by mode, or by the figure of that name. Borders between modes, refusals and faults are always marked."""
    (across, up), points = sweep.spans, sweep.points
    shape, colours = (len(up.values), len(across.values)), _colours(points)
    numbers = {state: number for number, state in enumerate(colours)}
    modes = np.array([numbers[point.state] for point in points]).reshape(shape)
    if figure is None:
        paint = {"z": cells.compact(modes), **stepped(list(colours.values()))}
        texts = [_state(point) for point in points]
    else:
        paint, show = _shades(figure, _values(points, figure).reshape(shape)), MEASURES[figure].show
        texts = [
            f"{show(point.figures[figure])}, {_state(point)}" if figure in point.figures else _state(point)
            for point in points
        ]
    if len(points) > 64 * 64:
        texts = [text[:_HOVER_CHARACTERS] for text in texts]
    hover = f"<b>%{{text}}</b><br>{escape(across.variable.name)} = %{{x}}<br>{escape(up.variable.name)} = %{{y}}"
    text = np.array([escape(text[: 2 * _HOVER_CHARACTERS]) for text in texts]).reshape(shape).tolist()
    rows, columns = np.divmod(np.arange(len(points)), shape[1])
    traces = [
        {"type": "heatmap", "name": "map", "text": text, "hovertemplate": hover + "<extra></extra>", **paint},
        cells.lines("borders", cells.borders(modes), "rgba(20,20,30,0.8)", 1) | {"showlegend": False},
        *(_legend(colours) if figure is None else []),
        *_marks(points, columns, rows),
    ]
    names = []
    for number in numbers.values():
        inside = np.flatnonzero(modes.ravel() == number)
        distance = np.hypot(rows[inside] - np.median(rows[inside]), columns[inside] - np.median(columns[inside]))
        middle = int(inside[distance.argmin()])
        label = {
            "text": _short(points[middle]),
            "font": {"size": 11, "color": "#111"},
            "bgcolor": "rgba(255,255,255,0.8)",
        }
        names.append(
            {"x": int(columns[middle]), "y": int(rows[middle]), "name": "optional", "showarrow": False, **label}
        )
    x_axis, y_axis = (
        cells.cell_axis(tr(span.variable.label), [escape(span.show(value)) for value in span.values], down=span is up)
        for span in sweep.spans
    )
    y_axis["range"].reverse()
    x_axis["dtick"] = math.ceil(shape[1] * (len(across.show(across.values[-1])) + 6) / 100)
    axes = {"xaxis": x_axis | {"automargin": True}, "yaxis": y_axis | {"automargin": True}}
    return make_figure(traces, height, **axes, annotations=names, showlegend=True, legend=_LEGEND)


def point_under(sweep: Sweep, x: float, y: float) -> Point:
    """The point that a click at these coordinates of either figure means."""
    if len(sweep.spans) == 1:
        return sweep.curve[int(np.abs(_positions(sweep.spans[0], sweep.curve) - x).argmin())]
    width, height = (len(span.values) for span in sweep.spans)
    return sweep.at(min(round(x), width - 1), min(round(y), height - 1))


def _positions(span: ValueRange, points: Sequence[Point]) -> Array:
    values = [point.values[span.variable.name] for point in points]
    return np.array([*map(span.values.index, values)] if span.variable.kind == "choice" else values, np.float64)


def _values(points: Sequence[Point], name: str) -> Array:
    return np.array([point.figures.get(name, np.nan) for point in points])


def _colours(points: Sequence[Point]) -> dict[str, str]:
    planned = {(point.tiling_key, point.state, point.mode) for point in points if point.tiling_key is not None}
    colours = {state: mode_colour(points[0].case.operator, mode) for _, state, mode in sorted(planned)}
    return colours | {point.state: _NO_PLAN for point in points if point.tiling_key is None}


def _state(point: Point) -> str:
    faults = words.joined([*map(words.spoken, point.faults)])
    caveats = {faults: faults, tr("not checked"): point.is_unchecked, tr("sampled figures"): point.estimated}
    return tr(words.clauses(*(text for text, holds in caveats.items() if holds), point.state))


def _short(point: Point) -> str:
    return tr(point.state) if point.tiling_key is None else tr("key {key}", key=point.tiling_key)


def _title(name: str) -> str:
    label = tr(MEASURES[name].label)
    return label[0].upper() + label[1:] + _UNITS.get(name, "")


def _legend(colours: dict[str, str]) -> list[Trace]:
    swatch = {"type": "scatter", "mode": "markers", "x": [None], "y": [None], "hoverinfo": "skip"}
    return [
        swatch | {"name": escape(tr(state)), "marker": {"symbol": "square", "size": 12, "color": colour}}
        for state, colour in colours.items()
        if state != "refused"
    ]


def _marks(points: Sequence[Point], x: Array, y: Array) -> list[Trace]:
    marked = {
        "refused": [bool(point.rejected) for point in points],
        "not checked": [point.is_unchecked for point in points],
        "fault": [bool(point.faults) for point in points],
    }
    return [
        {
            "type": "scatter",
            "name": tr(name),
            "mode": "markers",
            "x": x[marked[name]],
            "y": cells.compact(y[marked[name]]),
        }
        | {"marker": marker, "hoverinfo": "skip"}
        for name, marker in _MARKS.items()
        if any(marked[name])
    ]


def _curve(name: str, x: Array, y: Array) -> Trace:
    number = ".0%" if name in _SHARES else ",.3~r" if name == TIME else ",d"
    return {
        "type": "scatter",
        "name": tr(MEASURES[name].label),
        "mode": "lines+markers",
        "x": x,
        "y": y,
        "line": {"color": ACCENT, "width": 1.5},
        "marker": {"size": 3},
        "hovertemplate": f"{_title(name)}: %{{y:{number}}}<extra></extra>",
        "showlegend": False,
    }


def _scale(name: str, y: Array) -> dict[str, Any]:
    scale = axis(showgrid=True, fixedrange=True, nticks=4, tickfont={"size": 10})
    positive = y[y > 0]
    if name in _SHARES:
        top = max(1.0, float(positive.max(initial=0)))  # a plan that overflows UB fills more than all of it
        return scale | {"range": [-0.05 * top, 1.08 * top], "tickformat": ".0%", "dtick": math.ceil(top) / 2}
    if name in _WIDE_RANGING and len(positive) and (decades := math.log10(positive.max() / positive.min())) > 1.5:
        return scale | {"type": "log", "dtick": math.ceil(decades / 3)}
    return scale | {"rangemode": "tozero"}


def _note(span: ValueRange, x: float, y: float, text: str) -> Trace:
    at = math.log10(x) if span.log else x
    return {
        "name": "optional",
        "x": at,
        "y": y,
        "yref": "paper",
        "yanchor": "middle",
        "text": text,
        "showarrow": False,
        "font": {"size": 11},
    }


def _bands(
    span: ValueRange, points: Sequence[Point], x: Array, colours: dict[str, str]
) -> tuple[list[Trace], list[Trace]]:
    """Each run of one mode, tinted behind the curves and named in the strip if there is room."""
    scaled = np.log10(x) if span.log else x
    margin = 0.5 * (span.variable.kind == "choice" or len(x) == 1)
    edges = np.r_[scaled[0] - margin, (scaled[1:] + scaled[:-1]) / 2, scaled[-1] + margin]
    shapes, names = [], []
    for state, run in itertools.groupby(range(len(points)), lambda index: points[index].state):
        inside = list(run)
        low, high = edges[inside[0]], edges[inside[-1] + 1]
        x0, middle, x1 = (float(10**at if span.log else at) for at in (low, (low + high) / 2, high))
        paint = {"fillcolor": colours[state], "opacity": 0.22, "line": {"width": 0}, "layer": "below"}
        shapes.append({"type": "rect", "x0": x0, "x1": x1, "yref": "paper", "y0": 0, "y1": 1, **paint})
        if high - low > (edges[-1] - edges[0]) / 16:
            names.append(_note(span, middle, 1 - _STRIP / 4, _short(points[inside[0]])))
    return shapes, names


def _shades(name: str, values: Array) -> Trace:
    bar: dict[str, Any] = {"title": {"text": _title(name), "side": "right"}, "thickness": 10, "outlinewidth": 0}
    scale: Trace = {"colorscale": FILL_SCALE, "colorbar": bar}
    if name in _SHARES:
        bar["tickformat"] = ".0%"
        scale |= {"zmin": 0, "zmax": 1}
    elif name in _WIDE_RANGING and (values > 0).any():
        values = np.log10(np.where(values > 0, values, np.nan))
        ticks = np.unique(np.linspace(np.nanmin(values), np.nanmax(values), 5))
        bar |= {"tickvals": ticks.tolist(), "ticktext": [f"{float(f'{10**tick:.3g}'):,.12g}" for tick in ticks]}
    return scale | {"z": values.astype(np.float32)}
