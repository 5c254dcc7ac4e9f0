"""The per-core and per-tile heatmaps. Where blocks take turns, each has the colour of the core that runs it."""

import numpy as np
import plotly.graph_objects as go

from tilescope.base import words
from tilescope.base.arithmetic import Array, ranges_where
from tilescope.base.errors import BadInput
from tilescope.checks import Finding
from tilescope.figures import cells, marks
from tilescope.figures.cells import Trace
from tilescope.figures.style import FILL_SCALE, NEUTRAL, make_figure
from tilescope.host.planning import Plan
from tilescope.model.finding_kinds import STOPPING_FAULTS
from tilescope.schedule.protocol import Schedule
from tilescope.views.grid import Grid, View, in_ranges
from tilescope.views.maps import CoreMap, TileMap, thinned

Selection = tuple[int, int]  # a core and one of its tiles
_MOST_LINES = 64
_INTERACTIVE = {"dragmode": "select", "selectdirection": "d", "hovermode": "closest", "hoverdistance": 4}


def per_core(
    plan: Plan,
    *,
    view: View | None = None,
    selected: Selection | None = None,
    finding: Finding | None = None,
    height: int = 380,
    tensor: str | None = None,
) -> go.Figure:
    """A tensor on its own axes, coloured by the core that stores it or, for an input, reads it."""
    schedule = plan.schedule
    if (tensor := tensor or schedule.lead.tensor) not in schedule.tensors:
        raise BadInput(f"There is no tensor {words.quoted(tensor)}. There are {words.listed(schedule.tensors)}.")
    grid = Grid(plan.case, view, schedule.tensors[tensor])
    owners = CoreMap(schedule, grid)
    cores, tails = _cores_of(schedule, owners.core), owners.tails()
    tile_edges = cells.borders(owners.tile, _MOST_LINES, within=owners.core)
    traces = [
        _owner_cells(owners, cores),
        cells.lines("tile edges", tile_edges, "rgba(255,255,255,0.85)", 1.2),
        cells.lines("core edges", cells.borders(owners.core, _MOST_LINES + 8), "rgba(20,20,30,0.5)", 0.8),
        marks.core_labels(cores),
        marks.tail_markers(schedule, tails),
    ]
    for mark in marks.marked_ranges(schedule, tensor, finding):
        traces += mark.overlay(grid.touched_by(mark.ranges))
    if finding and (tile := marks.tile_to_mark(schedule, finding, traces)) is not None:
        traces += marks.of_finding(finding).overlay(owners.cells_of_tile(tile))
    if selected:
        traces += cells.selection(owners.cells_of_tile(schedule.tile_at(*selected)), owners.core == selected[0])
    verb = "reads" if schedule.tensors[tensor].role == "input" else "stores"
    title = f"Per core: who {verb} each part of {tensor} {words.brief_shape(grid.shape)}"
    note = "; ".join(filter(None, [grid.note, *_caveats(owners, verb), *marks.legend(traces, tails)]))
    return make_figure(
        traces, height, **cells.grid_layout(grid, title, note), **_INTERACTIVE, meta={"cell_cores": True}
    )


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
    tails, unit = shown.tails(), marks.unit_of(schedule)
    row_cores = _cores_of(schedule, np.where(shown.counts > 0, shown.rows.starts, -1))
    # Lines, because gaps between cells would take Plotly's slow way of drawing.
    edges = cells.borders(np.where(shown.exists, shown.tile, -1), marks.MOST_LABELS)
    traces = [
        _fill_cells(shown),
        cells.lines("tile edges", edges, "rgba(255,255,255,0.7)", 0.8),
        _core_strip(row_cores),
        marks.tail_markers(schedule, tails),
        *_faulty_tiles(shown, finding),
    ]
    if selected:
        whole_core = shown.exists & (shown.rows.starts == selected[0])[:, None]
        traces += cells.selection(shown.cells_of_tile(schedule.tile_at(*selected)), whole_core)
    x_axis = cells.cell_axis("tile", [*map(words.index, shown.columns.starts.tolist())])
    y_axis = cells.cell_axis(unit, [*map(words.index, shown.rows.starts.tolist())], down=True)
    return make_figure(
        traces,
        height,
        xaxis=x_axis | {"domain": [0.03, 1]},
        xaxis2={"domain": [0, 0.022], "visible": False, "fixedrange": True, "anchor": "y"},
        yaxis=y_axis | {"anchor": "x2"},
        **_empty_rows(shown),
        **cells.titled("Per tile: how full each tile is", "; ".join([*_scale_of(shown), *marks.legend(traces, tails)]))
        | cells.margins([words.index(shown.rows.window.stop)], colourbar=True),
        **_INTERACTIVE,
        meta={"row_cores": row_cores.tolist()},
    )


def _cores_of(schedule: Schedule, blocks: Array) -> Array:
    return np.where(blocks < 0, -1, blocks % max(1, schedule.case.cores))


def _owner_cells(owners: CoreMap, cores: Array) -> Trace:
    facts, who = np.maximum(owners.number, 0), "core %{z}, tile %{customdata:,d}"
    if owners.schedule.takes_turns:
        facts = np.dstack([np.maximum(owners.core, 0), facts])
        who = "block %{customdata[0]:,d} on core %{z}, tile %{customdata[1]:,d}"
    return {
        "type": "heatmap",
        "name": "cores",
        "z": np.where(cores < 0, np.nan, cores).astype(np.float32) if (cores < 0).any() else cells.compact(cores),
        "customdata": cells.compact(facts),
        "hovertemplate": f"<b>{who}</b><br>{cells.grid_hover(owners.grid)}<extra></extra>",
        "hoverongaps": False,
        **cells.core_scale(cores),
    }


def _caveats(owners: CoreMap, verb: str) -> list[str]:
    caveats = {
        f"of several cores, the {'first' if verb == 'reads' else 'last'} is shown": owners.shared.any(),
        "from a sample of the tiles, so a blank may be read too": owners.sampled,
        f"nobody {verb} it": owners.grid.size and not owners.sampled and (owners.tile < 0).all(),
    }
    return [text for text, holds in caveats.items() if holds]


def _fill_cells(shown: TileMap) -> Trace:
    schedule, extents = shown.schedule, shown.extents
    fill = np.minimum(100, 100 * extents.elements / max(1, schedule.tile_capacity))
    ranges = np.dstack([shown.spread(values, 0, np.int64) for values in (extents.start, extents.stop - 1)])
    return {
        "type": "heatmap",
        "name": "tiles",
        "z": shown.spread(fill, np.nan, np.float32),
        "customdata": cells.compact(ranges),
        "hovertemplate": f"<b>{marks.unit_of(schedule)} %{{y}}, tile %{{x}}</b><br>{schedule.lead.kind.verb}s flat "
        "elements %{customdata[0]:,d} to %{customdata[1]:,d}<br>fills %{z:.3~r}% of its buffer<extra></extra>",
        "hoverongaps": False,
        "colorscale": FILL_SCALE,
        "zmin": 0,
        "zmax": 100,
        "colorbar": {"thickness": 9, "ticksuffix": "%", "outlinewidth": 0, "tickvals": [0, 50, 100], "xpad": 6},
    }


def _faulty_tiles(shown: TileMap, finding: Finding | None) -> list[Trace]:
    schedule, extents, tensor = shown.schedule, shown.extents, shown.schedule.lead.tensor
    traces = cells.fault_overlay("overrun", shown.spread(extents.elements > schedule.tile_capacity, False, bool))
    for mark in marks.marked_ranges(schedule, tensor, finding):
        touched = shown.spread(in_ranges(extents.start, extents.stop, mark.ranges), False, bool)
        writers = schedule.owners(tensor, mark.ranges[thinned(len(mark.ranges), 256), 0]).last
        touched[shown.cells_of(writers[writers >= 0])[:2]] = True
        traces += mark.overlay(touched)
    if finding and (tile := marks.tile_to_mark(schedule, finding, traces)) is not None:
        traces += marks.of_finding(finding).overlay(shown.cells_of_tile(tile))
    return traces


def _scale_of(shown: TileMap) -> list[str]:
    steps = {marks.unit_of(shown.schedule): shown.rows.step, "tile": shown.columns.step}
    if many := " × ".join(words.count(step, noun) for noun, step in steps.items() if step > 1):
        return [f"a cell is {many}, and shows the first"]
    capacity = shown.schedule.tile_capacity
    return [f"a full buffer holds {words.count(capacity, 'element')}"] if capacity > 1 else []


def _core_strip(cores: Array) -> Trace:
    z = np.where(cores < 0, np.nan, cores).astype(np.float32)[:, None]
    strip = {"type": "heatmap", "name": "core colours", "z": z, "xaxis": "x2", "hoverinfo": "skip"}
    return strip | cells.core_scale(cores)


def _empty_rows(shown: TileMap) -> dict[str, list[Trace]]:
    """Idle cores get a grey band. Rows that are there only to match another plan's stay blank."""
    schedule, unit = shown.schedule, marks.unit_of(shown.schedule)
    offered = shown.rows.starts < max(schedule.case.cores, schedule.block_dim)
    has_stopped = any(fault.name in STOPPING_FAULTS for fault in schedule.faults)
    across = {"xref": "paper", "yref": "y"}
    shapes, texts = [], []
    for start, stop in ranges_where(offered & (shown.counts == 0)).tolist():
        band = {"x0": 0, "x1": 1, "y0": start - 0.5, "y1": stop - 0.5, "fillcolor": NEUTRAL, "line": {"width": 0}}
        shapes.append({"type": "rect", **band, **across})
        idle = words.count(stop - start, f"idle {unit}") if shown.rows.step == 1 else f"idle {unit}s"
        if has_stopped and shown.rows.starts[start] < schedule.block_dim:
            idle = "no tiles before the kernel stopped"
        texts.append((start, stop, idle))
    for start, stop in ranges_where(~offered).tolist():
        texts.append((start, stop, f"there are only {words.count(schedule.case.cores, 'core')}"))
    look = {"name": "optional", "x": 0.5, "showarrow": False, "font": {"size": 11}, **across}
    notes = [
        {"text": text, "y": (start + stop - 1) / 2, **look}
        for start, stop, text in texts
        if stop - start >= len(shown.rows) / 32
    ]
    return {"shapes": shapes, "annotations": notes}
