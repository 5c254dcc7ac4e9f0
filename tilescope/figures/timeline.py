"""Estimated time: one core's lanes, and when every core finishes."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from tilescope.base import words
from tilescope.base.translation import tr
from tilescope.cost.model import duration, estimate, unit_for
from tilescope.cost.timeline import LANES, Timeline, timeline
from tilescope.figures.style import CATEGORIES, NEUTRAL, CoreColours, axis, heading, make_figure
from tilescope.host.planning import Plan
from tilescope.views.maps import unit_of

_MOST_LABELLED = 32  # tiles


def lanes(plan: Plan, core: int = 0, first: int = 0, count: int = 16, height: int = 340) -> go.Figure:
    """The same tiles with single and with double buffering, on one time axis."""
    own = estimate(plan).double_buffered
    lines = [timeline(plan, core, first, count, double) for double in (False, True)]
    # The two meet where the first tile shown is stored. From there on, the faster one pulls ahead.
    lead = max(np.ptp([line.starts[:, 0], line.ends[:, 0]]) for line in lines) if lines[0].tiles else 0
    traces, layout, titles = [], {}, []
    for line, name, domain in zip(lines, ("", "2"), ((0.53, 0.86), (0.0, 0.33)), strict=True):
        traces.append(_bars(line, lead) | {"yaxis": f"y{name}"})
        layout[f"yaxis{name}"] = axis(
            domain=domain, range=[2.5, -0.5], tickvals=[0, 1, 2], ticktext=[*map(tr, LANES.values())], fixedrange=True
        )
        kind = tr("Double buffering") if line.double_buffered else tr("Single buffering")
        whose = tr("this plan") if line.double_buffered == own else tr("what-if, same tiles")
        time = str(estimate(plan, line.double_buffered))
        text = tr("<b>{kind}</b> ({whose}): the kernel takes {time}", kind=kind, whose=whose, time=time)
        place = {"xref": "paper", "yref": "paper", "x": 0, "y": domain[1], "xanchor": "left", "yanchor": "bottom"}
        titles.append({"name": "wraps", "text": text, "showarrow": False, **place})
    tiles = lines[0].tiles
    span = words.span(tiles.start, tiles.stop)
    shown = (
        tr("tiles {span}", span=span) if len(tiles) > 1 else tr("tile {tile}", tile=span) if tiles else tr("no tiles")
    )
    return make_figure(
        traces,
        height,
        title=heading(f"{unit_of(plan.schedule).title()} {core}: {shown}"),
        xaxis=axis(tr("Estimated µs, within this window"), anchor="y2", rangemode="tozero"),
        annotations=titles,
        uniformtext={"minsize": 10, "mode": "hide"},
        bargap=0.15,
        **layout,
    )


def _bars(line: Timeline, lead: float) -> dict[str, Any]:
    """A tile keeps its colour from lane to lane, so that the eye can follow it."""
    lane, column = np.nonzero(line.ends > line.starts)
    starts, ends = line.starts[lane, column], line.ends[lane, column]
    tiles = [line.tiles[index] for index in column]
    labelled = len(line.tiles) <= _MOST_LABELLED
    return {
        "type": "bar",
        "orientation": "h",
        "y": lane,
        "base": starts - line.ends[-1, :1] + lead,
        "x": ends - starts,
        "marker": {"color": [CATEGORIES[tile % 4] for tile in tiles], "line": {"width": 0}},
        "text": [f"{tile:,}" if labelled else "" for tile in tiles],
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "textfont": {"color": "white"},
        "customdata": [
            tr(
                "Tile {tile:,}, {elements}<br>{lane}: about {time}",
                tile=tile,
                elements=words.count(int(line.elements[index]), "element"),
                lane=[*LANES.values()][row],
                time=duration(end - start),
            )
            for tile, index, row, start, end in zip(tiles, column, lane, starts, ends, strict=True)
        ],
        "hovertemplate": "%{customdata}<extra></extra>",
    }


def finishing_times(plan: Plan, core: int | None = None, height: int = 340) -> go.Figure:
    """A bar for each core: grey while it waits to start, then its own colour. `core` is pointed out."""
    whole, cores = estimate(plan), range(plan.schedule.launched_cores)
    who, colours = unit_of(plan.schedule).title(), CoreColours.of(plan)
    scale, unit = unit_for(whole.microseconds)
    starts, finishes = whole.starts / scale, whole.finishes / scale
    waiting = {"type": "bar", "y": starts, "marker": {"color": NEUTRAL}}
    starting = tr("{who} starts after about {time}", who=f"{who} %{{x}}", time=f"%{{y:,.3r}} {unit}")
    finishing = tr("{who} finishes after about {time}", who=f"{who} %{{x}}", time=f"%{{customdata:,.3r}} {unit}")
    waiting["hovertemplate"] = f"{starting}<extra></extra>"
    running = {
        "type": "bar",
        "y": finishes - starts,
        "customdata": finishes,
        "marker": {"color": [colours.colour(each % plan.schedule.cores_at_once) for each in cores]},
        "hovertemplate": f"{finishing}<extra></extra>",
    }
    pointer = {"text": "▼", "showarrow": False, "yanchor": "bottom"}
    offered = max(plan.block_dim, plan.case.cores)
    return make_figure(
        [waiting, running],
        height,
        title=heading(tr("When each {unit} finishes", unit=who.lower())),
        barmode="stack",
        bargap=0.15 * (offered <= 128),
        xaxis=axis(who, range=[-0.5, offered - 0.5], **({"dtick": 1} if offered <= 12 else {})),
        yaxis=axis(tr("Estimated {unit} (grey: launch)", unit=unit), range=[0, finishes.max() * 1.12]),
        annotations=[pointer | {"x": core, "y": float(finishes[core])}] if core in cores else [],
    )
