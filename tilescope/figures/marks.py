"""What the two heatmaps mark on their cells: tails, faults, each core's number, and the key to the colours."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array, ceil_div, ranges_where
from tilescope.base.translation import tr
from tilescope.checks import Finding
from tilescope.figures import cells
from tilescope.figures.cells import Trace
from tilescope.figures.style import FAULT, INK, SEVERITY_COLOURS, CoreColours, stepped
from tilescope.schedule.protocol import Schedule
from tilescope.views.maps import Extents, Tails, thinned, unit_of

FEW_TAILS = 12  # more get smaller marks
_MOST_LABELS = 128
_NARROWEST = 250  # pixels across a map on a phone
_SYMBOLS = {"triangle-left": "◀", "x": "✕", "diamond": "◆", "circle": "●"}
_SEEN_IN_COVERAGE = ("unwritten_output", "write_overlap")


class Overlay(NamedTuple):
    name: str
    label: str
    ranges: Array
    colour: str
    symbol: str

    def overlay(self, touched: Array) -> list[Trace]:
        return cells.fault_overlay(self.name, self.label, touched, self.colour, self.symbol)


def of_finding(finding: Finding) -> Overlay:
    label = tr(words.spoken(finding.name))
    return Overlay(finding.name, label, finding.marks, SEVERITY_COLOURS[finding.severity], "circle")


def marked_ranges(schedule: Schedule, tensor: str, finding: Finding | None) -> Iterator[Overlay]:
    role, marks = schedule.tensors[tensor].role, []
    # Gaps and overlaps that rest on an assumption are no more certain than the doubt that tells of them.
    colour = SEVERITY_COLOURS["doubt"] if finding and finding.severity == "doubt" else FAULT
    if role == "output":
        marks.append(Overlay("unwritten", tr("unwritten"), schedule.coverage(tensor).gaps, colour, "x"))
    if role != "input":
        marks.append(Overlay("overlap", tr("overlap"), schedule.coverage(tensor).overlaps, colour, "diamond"))
    if finding and finding.marked == tensor and finding.name not in _SEEN_IN_COVERAGE:
        marks.append(of_finding(finding))
    return (mark for mark in marks if len(mark.ranges))


def tile_to_mark(schedule: Schedule, finding: Finding | None, traces: list[Trace]) -> int | None:
    """Where a finding has left no mark on a map, the tile in which it first happens."""
    if finding is None or finding.core is None or finding.tile is None:
        return None
    names = (finding.name, "unwritten", "overlap") if finding.name in _SEEN_IN_COVERAGE else (finding.name,)
    if any(trace["name"] in names for trace in traces):
        return None
    in_plan = 0 <= finding.core < schedule.launched_cores and 0 <= finding.tile < schedule.tiles_per_core[finding.core]
    return schedule.tile_at(finding.core, finding.tile) if in_plan else None


def legend(traces: list[Trace]) -> list[str]:
    drawn = [trace for trace in traces if trace.get("mode") == "markers" and "meta" in trace and len(trace["x"])]
    return [f"{_SYMBOLS[trace['marker']['symbol']]} {trace['meta']}" for trace in drawn]


def tail_markers(schedule: Schedule, tails: Tails) -> Trace:
    core, unit = schedule.core_of(tails.tiles), unit_of(schedule)
    facts = np.column_stack([core, tails.tiles - schedule.core_first[core], Extents(schedule, tails.tiles).elements])
    texts = [
        f"<b>{tr('{unit} {core}, tile {tile}', unit=unit, core=core, tile=f'{tile:,}')}</b><br>"
        + tr("a tail of {elements}", elements=words.count(elements, "element"))
        for core, tile, elements in facts.tolist()
    ]
    look = (
        {"size": 8, "line": {"color": INK, "width": 0.8}} if len(texts) <= FEW_TAILS else {"size": 4, "opacity": 0.75}
    )
    marker = {"symbol": "triangle-left", "color": "white", **look}
    label = tr("tail") if tails.complete else tr("some of the tails, one a row")
    return cells.markers("tail", tails.rows, tails.columns, marker, texts) | {"meta": label}


def core_key(colours: CoreColours) -> Trace:
    """A colour bar with core 0 at the top, as in both maps."""
    last, shown = colours.cores - 1, thinned(colours.cores, 128).tolist()
    step = 1 if last < 12 else 2 ** (ceil_div(colours.cores, 8) - 1).bit_length()
    ticks = [*range(0, last - step // 2, step), last]
    bar = {
        "title": {"text": tr("core"), "font": {"size": 12}},
        "tickvals": [len(shown) * (1 - (core + 0.5) / colours.cores) - 0.5 for core in ticks],
        "ticktext": [*map(str, ticks)],
        "thickness": 11,
        "outlinewidth": 0,
        "xpad": 6,
        "ypad": 0,
        "y": 1,
        "yanchor": "top",
        "len": min(1, 0.15 + 0.1 * colours.cores),
    }
    scale = stepped([colours.colour(core) for core in shown[::-1]])
    marker = {"colorscale": scale["colorscale"], "cmin": scale["zmin"], "cmax": scale["zmax"], "color": [0]}
    nowhere = {"type": "scatter", "name": "key", "mode": "markers", "x": [None], "y": [None], "hoverinfo": "skip"}
    return nowhere | {"marker": marker | {"showscale": True, "colorbar": bar}}


def core_labels(cores: Array, colours: CoreColours, pixels_down: int) -> Trace:
    """A core's number on each of its patches that has room. If most cores have none, the key does for all."""
    size = 13 if colours.cores <= 12 else 10
    down = ceil_div(size * cores.shape[0], pixels_down)
    across = ceil_div((2 + round(0.6 * size) * len(str(colours.cores - 1))) * cores.shape[1], _NARROWEST)
    roomy = _wholly(_wholly(cores, down).T, across).T
    is_most = len(np.unique(roomy[roomy >= 0])) > len(np.unique(cores[cores >= 0])) / 2
    places = [*islice(_middles(roomy), _MOST_LABELS + 1)] if is_most else []
    places = places if len(places) <= _MOST_LABELS else []
    numbers = [int(roomy[int(row), int(column)]) for row, column in places]
    x, y = [column + (across - 1) / 2 for _, column in places], [row + (down - 1) / 2 for row, _ in places]
    text = {"text": [*map(str, numbers)], "textfont": {"size": size, "color": [*map(colours.ink, numbers)]}}
    # On a disc of the core's own colour, which hides any tile's edge behind the number.
    disc = {"marker": {"size": size + 2, "color": [*map(colours.colour, numbers)]}, "mode": "markers+text"}
    steady = {"hoverinfo": "skip", "unselected": {"marker": {"opacity": 1}}}
    return {"type": "scatter", "name": "core numbers", "x": x, "y": y, **text, **disc, **steady}


def _wholly(cores: Array, rows: int) -> Array:
    """For each cell, the core that has it and the next cells down, so many in all; otherwise -1."""
    windows = np.lib.stride_tricks.sliding_window_view(cores, min(rows, len(cores)), axis=0)
    return np.where(windows.min(axis=-1) == windows.max(axis=-1), windows[..., 0], -1)


def _middles(cores: Array) -> Iterator[tuple[float, float]]:
    """The row and column in the middle of each patch of one core."""
    around = np.pad(cores, ((1, 0), (1, 0)), constant_values=-1)
    for top, first in np.argwhere((cores >= 0) & (cores != around[:-1, 1:]) & (cores != around[1:, :-1])).tolist():
        own = cores == cores[top, first]
        left, right = _run_through(own[top], first)
        if top == 0 or not own[top - 1, left:right].any():  # or else the patch began further up
            upper, lower = _run_through(own[:, (left + right) // 2], top)
            left, right = _run_through(own[(upper + lower - 1) // 2], (left + right) // 2)
            yield (upper + lower - 1) / 2, (left + right - 1) / 2


def _run_through(cells: Array, cell: int) -> tuple[int, int]:
    return next((start, stop) for start, stop in ranges_where(cells).tolist() if start <= cell < stop)
