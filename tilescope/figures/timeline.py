"""Estimated time: one core's lanes, and when every core finishes."""

from collections.abc import Iterator
from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tilescope.base import words
from tilescope.base.families import Pipe
from tilescope.base.translation import tr
from tilescope.cost.model import Estimate, duration, estimate, unit_for
from tilescope.cost.spans import Lanes, Span, Window
from tilescope.cost.work import LANES
from tilescope.figures.style import CATEGORIES, NEUTRAL, CoreColours, axis, heading, make_figure, paper
from tilescope.host.planning import Plan
from tilescope.views.maps import unit_of

_MOST_LABELLED = 32  # tiles
_MOST_SPANS, _MOST_OUTLINED = 2500, 700
_VECTOR_PIPES = {Pipe.MTE2, Pipe.V, Pipe.MTE3}
_CUBE_PIPES = {Pipe.MTE2, Pipe.MTE1, Pipe.M, Pipe.FIX}


def lanes(plan: Plan, core: int = 0, first: int = 0, count: int = 16, height: int = 340) -> go.Figure:
    """A kernel's own calls and stalls or, where those are not known, its tiles with single and double buffering."""
    own = estimate(plan)
    wholes = [own] if own.played else [estimate(plan, double) for double in (False, True)]
    is_cube = plan.schedule.mix.is_cube(core)  # whose steps along K would run together without their outlines
    windows = [
        Lanes(plan, one).window(core, first, count, _MOST_OUTLINED if is_cube else _MOST_SPANS) for one in wholes
    ]
    # Two panels meet where the first tile shown is stored. From there on, the faster one pulls ahead.
    firsts = [[span for span in window.spans if span.tile == window.tiles.start] for window in windows]
    meetings = [max((span.end for span in spans), default=0) for spans in firsts]
    opening = [min((span.start for span in window.spans), default=0) for window in windows]
    meetings = opening if is_cube else meetings  # one block's steps already show the difference
    lead = max(meeting - start for meeting, start in zip(meetings, opening, strict=True))
    traces, layout, titles = [], {}, []
    domains = [(0.0, 0.84)] if own.played else [(0.53, 0.86), (0.0, 0.33)]
    for whole, window, meeting, name, domain in zip(wholes, windows, meetings, ("", "2"), domains, strict=False):
        used = {span.pipe for span in window.spans} | (_CUBE_PIPES if is_cube else _VECTOR_PIPES)
        pipes = [pipe for pipe in LANES if pipe in used]
        traces += [bars | {"yaxis": f"y{name}"} for bars in _bars(window, pipes, meeting - lead)]
        ticks: dict[str, Any] = {
            "tickvals": [*range(len(pipes))],
            "ticktext": [tr(LANES[pipe].label) for pipe in pipes],
        }
        layout[f"yaxis{name}"] = axis(domain=domain, range=[len(pipes) - 0.5, -0.5], fixedrange=True, **ticks)
        place = {"xref": "paper", "yref": "paper", "x": 0, "y": domain[1], "xanchor": "left", "yanchor": "bottom"}
        titles.append({"name": "wraps", "text": _panel_title(whole, own), "showarrow": False, **place})
    return make_figure(
        traces,
        height,
        title=heading(f"{_core_title(plan, core)}: {_shown(windows[0])}"),
        xaxis=axis(tr("Estimated µs, within this window"), anchor="y" if own.played else "y2", rangemode="tozero"),
        annotations=titles,
        uniformtext={"minsize": 10, "mode": "hide"},
        barmode="overlay",
        **layout,
    )


def _core_title(plan: Plan, core: int) -> str:
    name = tr(plan.schedule.core_name(core))
    return name[0].upper() + name[1:]


def _shown(window: Window) -> str:
    span = words.span(window.tiles.start, window.tiles.stop)
    if not window.tiles:
        return tr("no tiles")
    tiles = tr("tiles {span}", span=span) if len(window.tiles) > 1 else tr("tile {tile}", tile=span)
    return tr("the first calls of {tiles}", tiles=tiles) if window.is_cut else tiles


def _panel_title(whole: Estimate, own: Estimate) -> str:
    if whole.played:
        return tr("Calls are coloured by tile. A thin grey bar is a stall: point at it for the wait.")
    kind = tr("Double buffering") if whole.double_buffered else tr("Single buffering")
    whose = tr("this plan") if whole.double_buffered == own.double_buffered else tr("what-if, same tiles")
    return tr("<b>{kind}</b> ({whose}): the kernel takes {time}", kind=kind, whose=whose, time=str(whole))


def _bars(window: Window, pipes: list[Pipe], origin: float) -> Iterator[dict[str, Any]]:
    """A tile keeps its colour from lane to lane, so that the eye can follow it."""

    def placed(name: str, spans: list[Span], width: float) -> dict[str, Any]:
        return {
            "type": "bar",
            "name": name,
            "orientation": "h",
            "width": width,
            "y": [pipes.index(span.pipe) for span in spans],
            "base": np.array([span.start - origin for span in spans]),
            "x": np.array([span.end - span.start for span in spans]),
            "customdata": [*map(_hover, spans)],
            "hovertemplate": "%{customdata}<extra></extra>",
        }

    if stalls := [span for span in window.spans if span.awaits is not None]:
        yield placed("stalls", stalls, 0.22) | {"marker": {"color": NEUTRAL, "line": {"width": 0}}}
    work = [span for span in window.spans if span.awaits is None]
    seam = {"width": 0.5 * (len(work) <= _MOST_OUTLINED), "color": paper()}
    # A Cube core's steps are too narrow for a number, so only the end of each block has one.
    labelled = ({Pipe.FIX} if Pipe.M in pipes else pipes) if len(window.tiles) <= _MOST_LABELLED else ()
    yield placed("work", work, 0.85) | {
        "marker": {"color": [CATEGORIES[span.tile % 4] for span in work], "line": seam},
        "text": [f"{span.tile:,}" if span.pipe in labelled else "" for span in work],
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "textfont": {"color": "white"},
    }


def _hover(span: Span) -> str:
    told = {"tile": span.tile, "lane": LANES[span.pipe].label, "time": duration(span.end - span.start)}
    if span.site is None:
        elements = words.count(span.elements, "element")
        return tr("Tile {tile:,}, {elements}<br>{lane}: about {time}", elements=elements, **told)
    call = escape(f"{span.site.operation}, {span.site.source}" if span.site.source else span.site.operation)
    if span.awaits is None:
        calls = words.count(span.calls, "call")
        return tr("{call}<br>Tile {tile:,}, {calls}<br>{lane}: about {time}", call=call, calls=calls, **told)
    other = LANES[span.awaits].label
    return tr("{call}<br>Tile {tile:,}: {lane} waits about {time} for {other}", call=call, other=other, **told)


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
    offered = max(plan.schedule.launched_cores, plan.schedule.cores_at_once)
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
