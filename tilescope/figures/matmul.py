"""A matmul's own pictures: the three matrices with one block's strips, and the roofline."""

import math
from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tilescope.base import words
from tilescope.base.arithmetic import Array
from tilescope.base.errors import BadInput
from tilescope.base.translation import tr
from tilescope.cost.roofline import roofline_of
from tilescope.figures import cells
from tilescope.figures.cells import Trace
from tilescope.figures.heatmaps import Selection
from tilescope.figures.style import ACCENT, INK, NEUTRAL, WARNING, CoreColours, axis, make_figure, paper
from tilescope.host.planning import Plan
from tilescope.model.tensors import Tensor
from tilescope.views.grid import Grid
from tilescope.views.maps import CoreMap
from tilescope.views.matmul import Block, Strip, as_matrix, factors
from tilescope.views.stepping import tile_name

_CELLS = (64, 64)
_APART = 1.2  # from one panel's corner to the next one's; each is a unit square, whatever its shape
_MOST_PIECES = 32  # of a strip, that are outlined one by one
_LOADS_SCALE = ((0, "#e4d9f2"), (1, "#7f5ab8"))  # unlike any core's colour
_GREY = "#888"


class _Panel:
    """One matrix, in the unit square with this corner."""

    def __init__(self, plan: Plan, matrix: Tensor, x: float, y: float) -> None:
        self.matrix, self.x, self.y = matrix, x, y
        self.grid = Grid(plan.case, None, matrix, _CELLS, upright=True)

    @property
    def placed(self) -> Trace:
        """For a heatmap of its cells, of which the last may be narrower."""
        (rows, columns), grid = self.matrix.shape, self.grid
        x, y = np.r_[grid.columns.starts, columns] / columns, np.r_[grid.rows.starts, rows] / rows
        return {"x": self.x + x, "y": self.y + y}

    def at_cells(self, x: Array, y: Array) -> tuple[Array, Array]:
        """Of points on the edges of cells."""
        edges = self.placed
        across, down = (np.interp(at + 0.5, range(len(edges[one])), edges[one]) for at, one in ((x, "x"), (y, "y")))
        return across, down

    def label(self, more: str = "") -> dict[str, Any]:
        text = f"<b>{escape(self.matrix.name)}</b> {words.brief_shape(self.matrix.shape)}{more}"
        place = {"x": self.x, "y": self.y, "xanchor": "left", "yanchor": "bottom", "borderpad": 0, "yshift": 2}
        return {"text": text, "showarrow": False, "font": {"size": 11}, **place}

    def outlines(self, strip: Strip) -> list[Trace]:
        if not len(pieces := strip.pieces):
            return []
        if len(pieces) > _MOST_PIECES:
            pieces = np.array([[pieces[:, 0].min(), pieces[:, 1].max(), pieces[:, 2].min(), pieces[:, 3].max()]])
        rows, columns = self.matrix.shape
        gap = np.full((len(pieces), 1), np.nan)
        x = np.hstack([self.x + pieces[:, [2, 3, 3, 2, 2]] / columns, gap]).ravel()
        y = np.hstack([self.y + pieces[:, [0, 0, 1, 1, 0]] / rows, gap]).ravel()
        fill = {"fill": "toself", "fillcolor": WARNING}
        return [cells.lines("halo", (x, y), WARNING, 4), cells.lines("strip", (x, y), INK, 1) | fill]

    def element_at(self, x: float, y: float) -> int | None:
        (rows, columns), down, across = self.matrix.shape, y - self.y, x - self.x
        return int(down * rows) * columns + int(across * columns) if 0 <= down < 1 and 0 <= across < 1 else None


def _require_product(plan: Plan) -> None:
    if not plan.schedule.multiplies:
        raise BadInput("This picture is of a matmul, and no Cube core multiplies in this plan.")


def _result(plan: Plan) -> _Panel:
    return _Panel(plan, as_matrix(plan.schedule, plan.schedule.lead.tensor), _APART, _APART)


def strips(plan: Plan, *, selected: Selection | None = None, height: int = 380) -> go.Figure:
    """A to the left of C and B above it, shaded by how often each part is loaded, with what one block takes."""
    _require_product(plan)
    schedule, result = plan.schedule, _result(plan)
    block = Block(schedule, schedule.tile_at(*selected) if selected else None)
    corners = ((0, _APART), (_APART, 0))
    panels = [_Panel(plan, one, *at) for one, at in zip(factors(schedule), corners, strict=False) if one.size]
    counts = [schedule.times_loaded(one.matrix.name, one.grid.elements.ravel()) for one in panels]
    most, taken = max((int(one.max()) for one in counts), default=0), [block.strip(one.matrix) for one in panels]
    traces, labels = [], []
    if result.matrix.size:
        traces += [*_blocks(plan, result), *result.outlines(block.stored(result.matrix))]
        labels.append(result.label())
    for panel, loaded, strip in zip(panels, counts, taken, strict=True):
        traces += [_loads(panel, loaded, most), *panel.outlines(strip)]
        labels.append(panel.label())
    told = [_block_told(plan, block), *(_loads_told(*each) for each in zip(panels, counts, taken, strict=True))]
    corner = {"name": "wraps", "x": 0, "y": 0, "xanchor": "left", "yanchor": "top", "showarrow": False}
    note = tr("orange is the block and its strips; darker is loaded more often; not to scale")
    if schedule.estimated:
        note = tr(words.clauses(note, tr("only the cores that were run are counted")))
    return make_figure(
        traces,
        height,
        **cells.titled(tr("One block of C, and what it multiplies"), note),
        xaxis={"visible": False, "fixedrange": True, "range": [-0.02, _APART + 1.02]},
        yaxis={"visible": False, "fixedrange": True, "range": [_APART + 1.02, 1 - _APART]},
        annotations=[*labels, corner | {"text": escape(tr(words.sentences(*told))), "font": {"size": 11}}],
        hovermode="closest",
        dragmode=False,
        meta={"note_share": 0.5},
    )


def picked(plan: Plan, x: float, y: float) -> Selection | None:
    """The core and tile that a click on `strips` means."""
    result = _result(plan)
    if (element := result.element_at(x, y)) is None:
        return None
    tile = int(plan.schedule.owners(result.matrix.name, np.array([element])).last[0])
    return plan.schedule.core_and_number(tile) if tile >= 0 else None


def _blocks(plan: Plan, panel: _Panel) -> list[Trace]:
    owners = CoreMap(plan.schedule, panel.grid)
    cores = np.where(owners.core < 0, -1, owners.core % plan.schedule.cores_at_once)
    who = tr("{unit} {core}, tile {tile}", unit=tr("core"), core="%{z}", tile="%{customdata:,d}")
    hover = {"customdata": cells.compact(np.maximum(owners.number, 0)), "hovertemplate": f"{who}<extra></extra>"}
    return [
        cells.core_cells(cores, CoreColours.of(plan)) | panel.placed | hover,
        cells.lines("tile edges", panel.at_cells(*cells.borders(owners.tile, 24)), paper(0.55), 1),
    ]


def _loads(panel: _Panel, counts: Array, most: int) -> Trace:
    z = np.where(counts > 0, counts, np.nan).reshape(panel.grid.elements.shape).astype(np.float32)
    hover = tr("Loads of this part of {tensor}: {number}", tensor=escape(panel.matrix.name), number="%{z:,d}")
    scale = {
        "colorscale": _LOADS_SCALE,
        "zmin": 0,
        "zmax": max(1.25 * most, 4),
        "showscale": False,
        "hoverongaps": False,
    }
    return (
        {"type": "heatmap", "name": "loads", "z": z, "hovertemplate": f"{hover}<extra></extra>"} | scale | panel.placed
    )


def _block_told(plan: Plan, block: Block) -> str:
    m, n, steps, k = block.steps
    who = tile_name(plan.schedule, *plan.schedule.core_and_number(block.tile))
    if not steps:
        return tr("{tile} multiplies nothing.", tile=who)
    sizes = {"m": m, "n": n, "steps": words.count(steps, "step"), "k": k}
    told = tr("{tile}: {m:,} × {n:,} sums, in {steps} of up to {k:,} along K.", tile=who, **sizes)
    return told if block.is_chosen else words.sentences(tr("The selected tile waits for no block of C."), told)


def _loads_told(panel: _Panel, counts: Array, strip: Strip) -> str:
    least, most, name = int(counts[counts > 0].min(initial=counts.max())), int(counts.max()), panel.matrix.name
    told = tr("{tensor} is loaded {times}.", tensor=name, times=words.count(most, "time"))
    if least < most:
        told = tr("Parts of {tensor} are loaded {least:,} to {most:,} times.", tensor=name, least=least, most=most)
    return words.sentences(told, tr("This block finds its strip in L1.") if strip.is_kept else "")


def roofline(plan: Plan, *, height: int = 340) -> go.Figure:
    """The speed that the chip allows for each ratio of arithmetic to bytes, and where this plan lies."""
    _require_product(plan)
    roof = roofline_of(plan)
    low = min(roof.intensity, roof.peak / roof.l2) / 4
    high = max(roof.most_intensity, roof.peak / roof.memory) * 4

    def bound(name: str, rate: float, dash: str) -> Trace:
        x = np.array([low, roof.peak / rate, high])
        label = tr("{memory}, {rate:.3g} TB/s", memory=name, rate=rate)
        return cells.lines(label, (x, np.minimum(x * rate, roof.peak)), _GREY, 2) | {
            "line": {"color": _GREY, "dash": dash}
        }

    def point(name: str, x: float, y: float, **marker: Any) -> Trace:
        told = tr("{speed:,.3g} TFLOPS at {intensity:,.1f} operations a byte", speed=y, intensity=x)
        hover = {"hovertemplate": f"<b>{name}</b><br>{told}<extra></extra>"}
        return {"type": "scatter", "mode": "markers", "name": name, "x": [x], "y": [y], "marker": marker, **hover}

    at_best = min(roof.peak, roof.most_intensity * roof.memory)
    traces = [
        bound("GM", roof.memory, "solid"),
        bound("L2", roof.l2, "dot"),
        point(tr("each byte moved once"), roof.most_intensity, at_best, symbol="diamond-open", size=11, color=_GREY),
        point(tr("this plan"), roof.intensity, roof.speed, size=12, color=ACCENT),
    ]
    share = words.percent(roof.speed / roof.peak)
    note = tr(
        "estimated at {share} of the {peak:,.0f} TFLOPS of {cores}",
        share=share,
        peak=roof.peak,
        cores=words.count(plan.case.cube_cores, "Cube core"),
    )

    def logarithmic(title: str, least: float, most: float) -> dict[str, Any]:
        ends, ticks = (
            [math.log10(least), math.log10(most)],
            {"dtick": 1 if most > 300 * least else "D2", "tickformat": ",~g"},
        )
        return axis(title, type="log", range=ends, showgrid=True, gridcolor=NEUTRAL, fixedrange=True, **ticks)

    return make_figure(
        traces,
        height,
        **cells.titled(tr("Roofline"), note),
        xaxis=logarithmic(tr("Operations for each byte loaded or stored"), low, high),
        yaxis=logarithmic(tr("Estimated TFLOPS"), min(roof.speed, low * roof.memory) / 2, roof.peak * 2),
        showlegend=True,
        legend={"x": 1, "y": 0.02, "xanchor": "right", "yanchor": "bottom", "bgcolor": paper(0.6)},
    )
