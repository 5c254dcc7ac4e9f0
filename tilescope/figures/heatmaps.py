"""The per-core and per-tile heatmaps."""

from collections.abc import Iterator

import numpy as np
import plotly.graph_objects as go

from tilescope.base import words
from tilescope.base.arithmetic import Array, ranges_where
from tilescope.base.errors import BadInput
from tilescope.checks import Finding
from tilescope.figures import cells
from tilescope.figures.cells import Trace
from tilescope.figures.style import FAULT, FILL_SCALE, NEUTRAL, TAIL, make_figure
from tilescope.host.planning import Plan
from tilescope.schedule.protocol import Schedule
from tilescope.views.grid import Grid, Line, View, in_ranges
from tilescope.views.maps import CoreMap, Extents, TileMap, all_tails_marked, thinned

Selection = tuple[int, int]  # a core and one of its tiles
_OVERLAP = "#6a1fb5"
_SYMBOLS = {"triangle-left": "◀", "x": "✕", "diamond": "◆", "circle": "●"}
_MOST_LINES = 64
_MOST_LABELS = 72
_INTERACTIVE = {"dragmode": "select", "selectdirection": "d", "hovermode": "closest", "hoverdistance": 4}


def per_core(
    plan: Plan,
    *,
    tensor: str | None = None,
    view: View | None = None,
    selected: Selection | None = None,
    finding: Finding | None = None,
    height: int = 380,
) -> go.Figure:
    """A tensor on its own axes, coloured by the core that stores it or, for an input, reads it."""
    schedule = plan.schedule
    if (tensor := tensor or schedule.lead.tensor) not in schedule.tensors:
        raise BadInput(f"There is no tensor {words.quoted(tensor)}. There are {words.listed(schedule.tensors)}.")
    grid = Grid(plan.case, view, schedule.tensors[tensor])
    owners = CoreMap(schedule, grid)
    unowned = owners.core < 0
    base = {
        "type": "heatmap",
        "name": "cores",
        "z": np.where(unowned, np.nan, owners.core).astype(np.float32) if unowned.any() else cells.compact(owners.core),
        "customdata": cells.compact(np.maximum(owners.number, 0)),
        "hovertemplate": f"<b>core %{{z}}, tile %{{customdata:,d}}</b><br>{cells.grid_hover(grid)}<extra></extra>",
        "hoverongaps": False,
        **cells.core_scale(owners.core),
    }
    rows, columns, tails = owners.tails()
    traces = [
        base,
        cells.lines(
            "tile edges", cells.borders(owners.tile, _MOST_LINES, within=owners.core), "rgba(255,255,255,0.85)", 1.2
        ),
        cells.lines("core edges", cells.borders(owners.core, _MOST_LINES + 8), "rgba(20,20,30,0.5)", 0.8),
        _core_labels(owners.core),
        cells.tail_markers(rows, columns, _tail_texts(schedule, tails)),
    ]
    for name, ranges, colour, symbol in _marked_ranges(schedule, tensor, finding):
        traces += cells.fault_overlay(name, grid.touched_by(ranges), colour, symbol)
    if selected:
        traces += _selection_on_output(owners, selected)
    note = "; ".join(filter(None, [grid.note, *_legend(traces, schedule, grid.rows, grid.columns)]))
    verb = "reads" if schedule.tensors[tensor].role == "input" else "stores"
    layout = cells.grid_layout(
        grid, f"Per core: who {verb} each part of {tensor} {words.brief_shape(grid.shape)}", note
    )
    return make_figure(traces, height, **layout, **_INTERACTIVE)


def per_tile(
    plan: Plan,
    *,
    cores: range | None = None,
    tiles: range | None = None,
    selected: Selection | None = None,
    finding: Finding | None = None,
    height: int = 380,
) -> go.Figure:
    """Cores down and their tiles across, coloured by how much of its buffer each tile fills."""
    schedule = plan.schedule
    shown = TileMap(schedule, cores, tiles)
    stores, lead = shown.extents, schedule.lead
    fill = 100 * stores.elements / max(1, schedule.tile_capacity)
    ranges = np.dstack([shown.spread(values, 0, np.int64) for values in (stores.start, stores.stop - 1)])
    base = {
        "type": "heatmap",
        "name": "tiles",
        "z": shown.spread(np.minimum(fill, 100), np.nan, np.float32),
        "customdata": cells.compact(ranges),
        "hovertemplate": f"<b>core %{{y}}, tile %{{x}}</b><br>{lead.kind.verb}s flat elements %{{customdata[0]:,d}} to "
        "%{customdata[1]:,d}<br>fills %{z:.3~r}% of its buffer<extra></extra>",
        "hoverongaps": False,
        "colorscale": FILL_SCALE,
        "zmin": 0,
        "zmax": 100,
        "colorbar": {"thickness": 9, "ticksuffix": "%", "outlinewidth": 0, "tickvals": [0, 50, 100], "xpad": 6},
    }
    rows, columns, tails = shown.tails()
    # Lines, because gaps between cells would take Plotly's slow way of drawing.
    edges = cells.borders(np.where(shown.exists, shown.tile, -1), _MOST_LABELS)
    traces = [
        base,
        cells.lines("tile edges", edges, "rgba(255,255,255,0.7)", 0.8),
        _core_strip(shown),
        cells.tail_markers(rows, columns, _tail_texts(schedule, tails)),
    ]
    traces += cells.fault_overlay("overrun", shown.spread(stores.elements > schedule.tile_capacity, False, bool))
    for name, marked, colour, symbol in _marked_ranges(schedule, lead.tensor, finding):
        touched = shown.spread(in_ranges(stores.start, stores.stop, marked), False, bool)
        writers = schedule.owners(lead.tensor, marked[thinned(len(marked), 256), 0]).last
        touched[shown.cells_of(writers[writers >= 0])[:2]] = True
        traces += cells.fault_overlay(name, touched, colour, symbol)
    if selected:
        chosen = np.zeros(shown.exists.shape, bool)
        chosen[shown.cells_of(np.array([schedule.tile_at(*selected)]))[:2]] = True
        whole_core = shown.exists & (shown.rows.starts == selected[0])[:, None]
        traces += cells.selection(chosen, whole_core)

    steps = [(shown.rows.step, "cores"), (shown.columns.step, "tiles")]
    many = " × ".join(f"{step:,} {noun}" for step, noun in steps if step > 1)
    room = [f"a full buffer holds {words.count(schedule.tile_capacity, 'element')}"] * (schedule.tile_capacity > 1)
    note = ([f"a cell is {many}"] if many else room) + _legend(traces, schedule, shown.rows, shown.columns)
    x_axis, y_axis = (
        cells.cell_axis(title, [*map(words.index, line.starts.tolist())], down=title == "core")
        for title, line in (("tile", shown.columns), ("core", shown.rows))
    )
    return make_figure(
        traces,
        height,
        xaxis=x_axis | {"domain": [0.03, 1]},
        xaxis2={"domain": [0, 0.022], "visible": False, "fixedrange": True, "anchor": "y"},
        yaxis=y_axis | {"anchor": "x2"},
        **_idle_bands(shown),
        **cells.titled("Per tile: how full each tile is", "; ".join(note))
        | cells.margins([str(shown.rows.window.stop)], colourbar=True),
        **_INTERACTIVE,
    )


def _legend(traces: list[Trace], schedule: Schedule, *lines: Line) -> list[str]:
    sampled = any(line.step > 1 for line in lines) and not all_tails_marked(schedule)
    names = {"tail": "some of the tails"} if sampled else {}
    drawn = [trace for trace in traces if trace.get("mode") == "markers" and len(trace["x"])]
    return [f"{_SYMBOLS[trace['marker']['symbol']]} {names.get(trace['name'], trace['name'])}" for trace in drawn]


def _marked_ranges(schedule: Schedule, tensor: str, finding: Finding | None) -> Iterator[tuple[str, Array, str, str]]:
    role, marks = schedule.tensors[tensor].role, []
    if role == "output":
        marks.append(("unwritten", schedule.coverage(tensor).gaps, FAULT, "x"))
    if role != "input":
        marks.append(("overlap", schedule.coverage(tensor).overlaps, _OVERLAP, "diamond"))
    if finding and finding.marked == tensor and finding.name not in ("unwritten_output", "write_overlap"):
        marks.append((finding.name, finding.marks, FAULT if finding.severity == "error" else TAIL, "circle"))
    return (mark for mark in marks if len(mark[1]))


def _tail_texts(schedule: Schedule, tiles: Array) -> list[str]:
    core = schedule.core_of(tiles)
    facts = np.column_stack([core, tiles - schedule.core_first[core], Extents(schedule, tiles).elements])
    return [f"<b>core {c}, tile {t:,}</b><br>a tail of {words.count(n, 'element')}" for c, t, n in facts.tolist()]


def _core_labels(core: Array) -> Trace:
    """Each core's number inside its region, staggered over thin bands. One that has no room is left out."""
    present = np.unique(core[core >= 0])
    present = present[thinned(len(present), _MOST_LABELS)]
    placed: dict[int, tuple[float, int]] = {}
    # About the size of a label, in cells.
    height, width = core.shape[0] / 32, core.shape[1] / 45 * len(str(present.max(initial=0)))
    for nth, one in enumerate(present.tolist()):
        rows, columns = np.nonzero(core == one)
        row = rows[len(rows) // 2]
        mine = columns[rows == row]
        wide = len(mine) > core.shape[1] / 3 and len(present) > 12
        place = (nth % 6 + 0.5) / 7 if wide else 0.5
        cell, within = divmod(place * len(mine), 1)
        column = float(mine[int(cell)]) + (within - 0.5) * wide
        if all(abs(row - y) >= height or abs(column - x) >= width for x, y in placed.values()):
            placed[one] = column, int(row)
    x, y = [x for x, _ in placed.values()], [y for _, y in placed.values()]
    text = {
        "text": [*map(str, placed)],
        "textfont": {"size": 10 if len(present) > 12 else 13, "color": "#111"},
        "cliponaxis": False,
    }
    return {"type": "scatter", "name": "core numbers", "mode": "text", "x": x, "y": y, "hoverinfo": "skip", **text}


def _selection_on_output(owners: CoreMap, selected: Selection) -> list[Trace]:
    tile = owners.schedule.tile_at(*selected)
    stores = Extents(owners.schedule, np.array([tile]), owners.grid.tensor)
    chosen = owners.tile == tile
    chosen[owners.grid.cells_of(stores.start[stores.start < stores.stop])[:2]] = True
    return cells.selection(chosen, owners.core == selected[0])


def _core_strip(shown: TileMap) -> Trace:
    cores = np.where(shown.counts > 0, shown.rows.starts, -1)
    z = np.where(cores < 0, np.nan, cores).astype(np.float32)[:, None]
    return {
        "type": "heatmap",
        "name": "core colours",
        "z": z,
        "xaxis": "x2",
        "hoverinfo": "skip",
        **cells.core_scale(cores),
    }


def _idle_bands(shown: TileMap) -> dict[str, list[Trace]]:
    bands = ranges_where(shown.counts == 0).tolist()
    across = {"xref": "paper", "yref": "y"}
    shapes = [
        {
            "type": "rect",
            "x0": 0,
            "x1": 1,
            "y0": start - 0.5,
            "y1": stop - 0.5,
            "fillcolor": NEUTRAL,
            "line": {"width": 0},
        }
        for start, stop in bands
    ]
    texts = [
        {
            "text": words.count(stop - start, "idle core") if shown.rows.step == 1 else "idle cores",
            "x": 0.5,
            "y": (start + stop - 1) / 2,
            "showarrow": False,
            "font": {"size": 11},
        }
        for start, stop in bands
        if stop - start >= len(shown.rows) / 32
    ]
    return {"shapes": [shape | across for shape in shapes], "annotations": [text | across for text in texts]}
