"""The per-core and per-tile heatmaps. Where blocks take turns, each has the colour of the core that runs it."""

import numpy as np
import plotly.graph_objects as go

from tilescope.base import words
from tilescope.base.arithmetic import Array, ranges_where
from tilescope.base.errors import BadInput
from tilescope.base.translation import tr
from tilescope.checks import Finding
from tilescope.figures import cells, marks
from tilescope.figures.cells import Trace
from tilescope.figures.style import ACCENT, NEUTRAL, CoreColours, make_figure, paper
from tilescope.host.planning import Plan
from tilescope.model.finding_kinds import STOPPING_FAULTS
from tilescope.schedule.protocol import Schedule
from tilescope.views.grid import Grid, View, in_ranges
from tilescope.views.lines import SourceLine
from tilescope.views.maps import CoreMap, TileMap, thinned, unit_of
from tilescope.views.matmul import pictured

Selection = tuple[int, int]  # a core and one of its tiles
_MOST_LINES = 32  # between cells, in one direction. More would hide the colours
_MOST_BARS = 32  # in a row; narrower tiles are only fainter for being emptier
_BAR_STEPS = 400  # across the map
_AROUND = 110  # pixels of a figure's height that are not its map
_INTERACTIVE = {"dragmode": "select", "selectdirection": "d", "hovermode": "closest", "hoverdistance": 4}


def per_core(
    plan: Plan,
    *,
    view: View | None = None,
    selected: Selection | None = None,
    finding: Finding | None = None,
    height: int = 380,
    tensor: str | None = None,
    line: SourceLine | None = None,
    colours: CoreColours | None = None,
) -> go.Figure:
    """A tensor on its own axes, coloured by the core that stores it or, for an input, reads it."""
    schedule, colours = plan.schedule, colours or CoreColours.of(plan)
    if (tensor := tensor or schedule.lead.tensor) not in schedule.tensors:
        raise BadInput(f"There is no tensor {words.quoted(tensor)}. There are {words.listed(schedule.tensors)}.")
    grid = Grid(plan.case, view, pictured(schedule, tensor))
    owners, faults = CoreMap(schedule, grid), list[Trace]()
    for mark in marks.marked_ranges(schedule, tensor, finding):
        faults += mark.overlay(grid.touched_by(mark.ranges))
    if finding and (tile := marks.tile_to_mark(schedule, finding, faults)) is not None:
        faults += marks.of_finding(finding).overlay(owners.cells_of_tile(tile))
    cores = _cores_of(schedule, owners.core)
    traces = [
        _owner_cells(owners, cores, colours),
        cells.lines("tile edges", cells.borders(owners.tile, _MOST_LINES, within=owners.core), paper(0.55), 1),
        cells.lines("core edges", cells.borders(owners.core, _MOST_LINES // 2), paper(), 2),
        marks.core_labels(cores, colours, height - _AROUND),
        marks.tail_markers(schedule, owners.tails()),
        *_unlit(line.cells_in(owners) if line else None),
        *([marks.core_key(colours)] if (cores >= 0).any() else []),
        *faults,
    ]
    if selected:
        traces += cells.selection(owners.cells_of_tile(schedule.tile_at(*selected)), owners.core == selected[0])
    shown, is_input = f"{tensor} {words.brief_shape(grid.shape)}", schedule.tensors[tensor].role == "input"
    title = tr("Per core: who stores each part of {tensor}", tensor=shown)
    if is_input:
        title = tr("Per core: who reads each part of {tensor}", tensor=shown)
    note = words.clauses(grid.note, *_caveats(owners, is_input), *marks.legend(traces), line.legend if line else "")
    layout = cells.grid_layout(grid, title, tr(note), colourbar=True)
    return make_figure(traces, height, **layout, **_INTERACTIVE, meta={"cell_cores": True})


def per_tile(
    plan: Plan,
    *,
    cores: range | None = None,
    tiles: range | None = None,
    selected: Selection | None = None,
    finding: Finding | None = None,
    height: int = 380,
    line: SourceLine | None = None,
    colours: CoreColours | None = None,
) -> go.Figure:
    """Cores down and their tiles across. Each tile has its core's colour as far as it fills its buffer."""
    schedule = plan.schedule
    shown = TileMap(schedule, cores, tiles)
    row_cores = _cores_of(schedule, np.where(shown.counts > 0, shown.rows.starts, -1))
    fill = shown.spread(np.minimum(1, shown.extents.elements / max(1, schedule.tile_capacity)), 1, np.float64)
    tails, has_bars = shown.tails(), len(shown.columns) <= _MOST_BARS
    # Lines, because gaps between cells would take Plotly's slow way of drawing.
    edges = cells.borders(np.where(shown.exists, shown.tile, -1), _MOST_BARS)
    traces = [
        _tile_cells(shown, row_cores, fill, colours or CoreColours.of(plan)),
        _empty_parts(fill, _BAR_STEPS // len(shown.columns) if has_bars else 1),
        *_unlit(line.tiles_in(shown) if line else None),
        cells.lines("tile edges", edges, paper(), 2 if max(fill.shape) <= _MOST_BARS // 2 else 1),
        # Bars show many tails better than marks would, unless a tail lies within a cell.
        *(
            []
            if has_bars and shown.is_exact and len(tails.tiles) > marks.FEW_TAILS
            else [marks.tail_markers(schedule, tails)]
        ),
        *_faulty_tiles(shown, finding),
    ]
    if selected:
        whole_core = shown.exists & (shown.rows.starts == selected[0])[:, None]
        traces += cells.selection(shown.cells_of_tile(schedule.tile_at(*selected)), whole_core)
    faint = tr("faint is unused") if (fill < 1).any() else ""
    note = words.clauses(
        _scale_of(shown), faint, _kinds_of_core(schedule), *marks.legend(traces), line.legend if line else ""
    )
    return make_figure(
        traces,
        height,
        xaxis=cells.cell_axis(tr("tile"), [*map(words.index, shown.columns.starts.tolist())]),
        yaxis=cells.cell_axis(unit_of(schedule), [*map(words.index, shown.rows.starts.tolist())], down=True),
        **_empty_rows(shown),
        **cells.titled(tr("Per tile: how full each tile is"), tr(note))
        | cells.margins([words.index(shown.rows.window.stop)]),
        **_INTERACTIVE,
        meta={"row_cores": row_cores.tolist()},
    )


def _kinds_of_core(schedule: Schedule) -> str:
    return tr("each Cube core is followed by its vector cores") if schedule.mix.cube and schedule.mix.vector else ""


def _cores_of(schedule: Schedule, blocks: Array) -> Array:
    return np.where(blocks < 0, -1, blocks % max(1, schedule.cores_at_once))


def _unlit(lit: Array | None) -> list[Trace]:
    return [] if lit is None else [cells.fade("unlit", ~lit, 0.88), cells.outline("lit", lit, ACCENT, 2)]


def _owner_cells(owners: CoreMap, cores: Array, colours: CoreColours) -> Trace:
    facts = np.maximum(owners.number, 0)
    who = tr("{unit} {core}, tile {tile}", unit=tr("core"), core="%{z}", tile="%{customdata:,d}")
    if owners.schedule.takes_turns:
        facts, block, tile = (
            np.dstack([np.maximum(owners.core, 0), facts]),
            "%{customdata[0]:,d}",
            "%{customdata[1]:,d}",
        )
        who = tr("block {block} on core {core}, tile {tile}", block=block, core="%{z}", tile=tile)
    hover = f"<b>{who}</b><br>{cells.grid_hover(owners.grid)}<extra></extra>"
    return cells.core_cells(cores, colours) | {"customdata": cells.compact(facts), "hovertemplate": hover}


def _caveats(owners: CoreMap, is_input: bool) -> list[str]:
    several = tr("of several cores, the first is shown") if is_input else tr("of several cores, the last is shown")
    nobody = tr("nobody reads it") if is_input else tr("nobody stores it")
    caveats = {
        several: owners.shared.any(),
        tr("from a sample of the tiles, so a blank may be read too"): owners.sampled,
        nobody: owners.grid.size and not owners.sampled and (owners.tile < 0).all(),
    }
    return [text for text, holds in caveats.items() if holds]


def _tile_cells(shown: TileMap, row_cores: Array, fill: Array, colours: CoreColours) -> Trace:
    schedule, extents = shown.schedule, shown.extents
    ends = [shown.spread(values, 0, np.int64) for values in (extents.start, extents.stop - 1)]
    span = {"first": "%{customdata[0]:,d}", "last": "%{customdata[1]:,d}"}
    moves = tr("loads flat elements {first} to {last}", **span)
    if schedule.lead.kind.verb == "store":
        moves = tr("stores flat elements {first} to {last}", **span)
    who = tr("{unit} {core}, tile {tile}", unit=unit_of(schedule), core="%{y}", tile="%{x}")
    fills = tr("fills {share} of its buffer", share="%{text:.3~p}")
    return cells.core_cells(np.where(shown.exists, row_cores[:, None], -1), colours) | {
        "customdata": cells.compact(np.dstack(ends)),
        "text": fill.astype(np.float32),
        "hovertemplate": f"<b>{who}</b><br>{moves}<br>{fills}<extra></extra>",
    }


def _empty_parts(fill: Array, steps: int) -> Trace:
    """Each cell is cut into `steps` from left to right, and those past its fill are faded. Any fill at all shows."""
    reach = np.where(fill > 0, np.maximum(fill * steps, 1 if steps > 1 else 0), 0)
    empty = np.clip(np.arange(1, steps + 1) - reach[..., None], 0, 1).reshape(len(fill), -1)
    return cells.fade("empty", empty) | {"x0": 0.5 / steps - 0.5, "dx": 1 / steps}


def _faulty_tiles(shown: TileMap, finding: Finding | None) -> list[Trace]:
    schedule, extents, tensor = shown.schedule, shown.extents, shown.schedule.lead.tensor
    overrun = shown.spread(extents.elements > schedule.tile_capacity, False, bool)
    traces = cells.fault_overlay("overrun", tr("overrun"), overrun)
    for mark in marks.marked_ranges(schedule, tensor, finding):
        touched = shown.spread(in_ranges(extents.start, extents.stop, mark.ranges), False, bool)
        writers = schedule.owners(tensor, mark.ranges[thinned(len(mark.ranges), 256), 0]).last
        touched[shown.cells_of(writers[writers >= 0])[:2]] = True
        traces += mark.overlay(touched)
    if finding and (tile := marks.tile_to_mark(schedule, finding, traces)) is not None:
        traces += marks.of_finding(finding).overlay(shown.cells_of_tile(tile))
    return traces


def _units(schedule: Schedule, number: int) -> str:
    return words.count(number, "block") if schedule.takes_turns else words.count(number, "core")


def _scale_of(shown: TileMap) -> str:
    rows, columns, capacity = shown.rows.step, shown.columns.step, shown.schedule.tile_capacity
    sizes = [_units(shown.schedule, rows)] * (rows > 1) + [words.count(columns, "tile")] * (columns > 1)
    if sizes:
        return tr("a cell is {size}, and shows the first", size=" × ".join(map(tr, sizes)))
    return tr("a full buffer holds {elements}", elements=words.count(capacity, "element")) if capacity > 1 else ""


def _empty_rows(shown: TileMap) -> dict[str, list[Trace]]:
    """Idle cores get a grey band. Rows that are there only to match another plan's stay blank."""
    schedule = shown.schedule
    offered = shown.rows.starts < max(schedule.cores_at_once, schedule.launched_cores)
    has_stopped = any(fault.name in STOPPING_FAULTS for fault in schedule.faults)
    across = {"xref": "paper", "yref": "y"}
    shapes, texts = [], []
    for start, stop in ranges_where(offered & (shown.counts == 0)).tolist():
        band = {"x0": 0, "x1": 1, "y0": start - 0.5, "y1": stop - 0.5, "fillcolor": NEUTRAL, "line": {"width": 0}}
        shapes.append({"type": "rect", **band, **across})
        idle = tr("idle")
        if shown.rows.step == 1:
            idle = tr(
                words.count(stop - start, "idle block")
                if schedule.takes_turns
                else words.count(stop - start, "idle core")
            )
        if has_stopped and shown.rows.starts[start] < schedule.launched_cores:
            idle = tr("no tiles before the kernel stopped")
        elif schedule.was_run_in_part and shown.rows.starts[start] < schedule.launched_cores:
            idle = tr("not run")
        texts.append((start, stop, idle))
    for start, stop in ranges_where(~offered).tolist():
        texts.append((start, stop, tr("there are only {cores}", cores=words.count(schedule.cores_at_once, "core"))))
    look = {"name": "optional", "x": 0.5, "showarrow": False, "font": {"size": 11}, **across}
    notes = [
        {"text": text, "y": (start + stop - 1) / 2, **look}
        for start, stop, text in texts
        if stop - start >= len(shown.rows) / 32
    ]
    return {"shapes": shapes, "annotations": notes}
