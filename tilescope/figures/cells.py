"""The parts of a figure whose axes count cells: labels, outlines, overlays and markers."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.translation import tr
from tilescope.figures.style import FAULT, INK, CoreColours, axis, heading, paper
from tilescope.views.grid import Grid
from tilescope.views.maps import thinned

Trace = dict[str, Any]
_MOST_SEGMENTS = 1500


def cell_axis(title: str, labels: Sequence[str], *, down: bool = False, letters: int = 44) -> dict[str, Any]:
    """Ticks and hover show `labels`, as text, so that an index past 2^53 stays exact. `letters` fit across."""
    most_ticks = 8 if down else max(1, min(16, letters // (max(map(len, labels)) + 2)))
    ends = [-0.5, len(labels) - 0.5]
    return axis(
        escape(title),
        range=ends[::-1] if down else ends,
        labelalias={str(cell): label for cell, label in enumerate(labels) if label != str(cell)},
        tickmode="linear",
        tick0=0,
        dtick=next(
            step for step in (1, 2, 4, 5, 8, 10, 16, 20, 32, 64, len(labels)) if len(labels) <= step * most_ticks
        ),
        tickangle=0,
        ticklabeloverflow="allow",
        automargin=False,
    )


def titled(title: str, note: str) -> dict[str, Any]:
    small = f'<br><span style="font-size:11px;font-weight:normal;color:#888">{escape(note)}</span>' if note else ""
    # From the figure's own edge, so that wide tick labels do not push a title out at the other.
    top = {"xref": "container", "y": 1, "yanchor": "top", "pad": {"t": 16 if note else 8, "l": 8}}
    return {"title": heading(escape(title) + small) | top, "margin": {"l": 8, "r": 8, "t": 47, "b": 8, "pad": 0}}


def margins(row_labels: Sequence[str], colourbar: bool = False) -> dict[str, Any]:
    """Room for a `cell_axis` on two sides. Left to find it, Plotly draws the whole figure twice."""
    left = 36 + round(6.4 * max(map(len, row_labels)))
    return {"margin": {"l": left, "r": 62 if colourbar else 16, "t": 47, "b": 44, "pad": 0, "autoexpand": False}}


def centred(text: str) -> dict[str, Any]:
    place = {"xref": "paper", "yref": "paper", "x": 0.5, "y": 0.5}
    return {"annotations": [{"text": escape(text), "showarrow": False, **place}]}


def grid_layout(grid: Grid, title: str, note: str = "", letters: int = 44, colourbar: bool = False) -> dict[str, Any]:
    if not grid.size:
        hidden = {"xaxis": {"visible": False}, "yaxis": {"visible": False}}
        return hidden | titled(title, "") | centred(tr("{tensor} has no elements", tensor=grid.tensor))
    down, across = grid.axis_titles()
    axes = {
        "xaxis": cell_axis(across, grid.labels(1), letters=letters),
        "yaxis": cell_axis(down, grid.labels(0), down=True),
    }
    if not grid.axes[0] and grid.size <= len(grid.columns):
        axes["yaxis"]["visible"] = False
    return axes | titled(title, note or grid.note) | margins(grid.labels(0), colourbar)


def grid_hover(grid: Grid) -> str:
    down, across = map(escape, grid.axis_titles())
    where = f"{down} = %{{y}}<br>{across} = %{{x}}" if grid.axes[0] else tr("element {index}", index="%{y} + %{x}")
    first = tr(
        "the first of this cell's {rows:,} × {columns:,} elements", rows=grid.rows.step, columns=grid.columns.step
    )
    return f"{where}<br>{first}" if grid.rows.step * grid.columns.step > 1 else where


def core_cells(cores: Array, colours: CoreColours) -> Trace:
    """A heatmap that gives each of these cores its colour, and leaves -1 blank."""
    stops = np.unique(np.r_[0, cores[cores >= 0], 1]).tolist()
    scale = [[round(core / stops[-1], 6), colours.colour(core)] for core in stops]
    z = np.where(cores < 0, np.nan, cores).astype(np.float32) if (cores < 0).any() else compact(cores)
    look = {"colorscale": scale, "zmin": 0, "zmax": stops[-1], "showscale": False, "hoverongaps": False}
    return {"type": "heatmap", "name": "cores", "z": z, **look}


def wash(name: str, strength: Array, colour: str, clear: str = "rgba(0,0,0,0)") -> Trace:
    """A colour laid over the cells, as strongly as each says, from 0 to 1."""
    scale = {"colorscale": [[0, clear], [1, colour]], "zmin": 0, "zmax": 255, "showscale": False}
    return {
        "type": "heatmap",
        "name": name,
        "z": np.round(255 * strength).astype(np.uint8),
        "hoverinfo": "skip",
        **scale,
    }


def fade(name: str, strength: Array, opacity: float = 0.78) -> Trace:
    """Cells faded into the page."""
    return wash(name, strength, paper(opacity), paper(0))


def compact(values: Array) -> Array:
    """Whole numbers in the smallest type that travels as binary."""
    low, high = values.min(initial=0), values.max(initial=0)
    return values.astype(np.float64 if low < 0 or high >= 2**32 else np.min_scalar_type(high))


def borders(regions: Array, most_lines: float = np.inf, within: Array | None = None) -> tuple[Array, Array]:
    """Lines between cells that differ, `within` larger regions. Over `most_lines`, a smear, none are drawn."""
    xs, ys = [np.zeros(0)], [np.zeros(0)]
    larger = np.zeros_like(regions) if within is None else within
    for cells, groups, along, across in ((regions, larger, xs, ys), (regions.T, larger.T, ys, xs)):
        together = groups[1:] == groups[:-1]
        differs = (cells[1:] != cells[:-1]) & together
        if len(cells) > most_lines and differs.sum() > 0.9 * together.sum():
            continue  # the regions are finer than the cells
        line, edge = np.nonzero(np.diff(differs, axis=1, prepend=False, append=False))
        is_dust = differs.shape[1] > most_lines and len(line) // 2 > 0.8 * differs.sum()  # nearly all are one cell long
        if not is_dust and differs.sum(axis=0).mean() <= most_lines and len(line) <= 2 * _MOST_SEGMENTS:
            gap = np.full((len(line) // 2, 1), np.nan)
            along.append(np.hstack([edge.reshape(-1, 2) - 0.5, gap]).ravel())
            across.append(np.hstack([line.reshape(-1, 2) + 0.5, gap]).ravel())
    return np.concatenate(xs).astype(np.float32), np.concatenate(ys).astype(np.float32)


def lines(name: str, coordinates: tuple[Array, Array], colour: str, width: float) -> Trace:
    x, y = coordinates
    line = {"color": colour, "width": width}
    return {"type": "scatter", "name": name, "mode": "lines", "x": x, "y": y, "line": line, "hoverinfo": "skip"}


def outline(name: str, chosen: Array, colour: str, width: float) -> Trace:
    x, y = borders(np.pad(chosen, 1))
    return lines(name, (x - 1, y - 1), colour, width)


def selection(tile: Array, core: Array) -> list[Trace]:
    """Dark on a light halo, which stands out from any colour."""
    halo = [outline("halo", core, "white", 3), outline("halo", tile, "white", 6)]
    return [*halo, outline("selected core", core, INK, 1), outline("selected", tile, INK, 3)]


def markers(name: str, rows: Array, columns: Array, marker: dict[str, Any], texts: Sequence[str] = ()) -> Trace:
    hover = {"text": list(texts), "hovertemplate": "%{text}<extra></extra>"} if texts else {"hoverinfo": "skip"}
    place = {"x": compact(columns), "y": compact(rows), "cliponaxis": False}
    steady = {"unselected": {"marker": {"opacity": 1}}}
    return {"type": "scatter", "name": name, "mode": "markers", "marker": marker, **place, **hover, **steady}


def fault_overlay(name: str, label: str, touched: Array, colour: str = FAULT, symbol: str = "x") -> list[Trace]:
    """Cells painted over. A symbol begins each patch and dots a large one, so that colour is not the only cue."""
    outside = ~np.pad(touched, ((1, 0), (1, 0)))
    signed = touched & outside[:-1, 1:] & outside[1:, :-1]
    lattice = tuple(slice(cells // 12, None, max(1, cells // 6)) for cells in touched.shape)
    signed[lattice] |= touched[lattice]
    rows, columns = np.nonzero(signed)
    if not len(rows):
        return []
    some = thinned(len(rows), 36)
    marker = {"symbol": symbol, "size": 8, "color": "white", "line": {"color": colour, "width": 1.5}}
    signs = markers(name, rows[some], columns[some], marker, [escape(label)] * len(some))
    return [wash(name, touched, colour) | {"opacity": 0.85}, signs | {"meta": label}]
