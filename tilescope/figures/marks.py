"""What the two heatmaps mark on their cells: tails, faults and each core's number."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array
from tilescope.checks import Finding
from tilescope.figures import cells
from tilescope.figures.cells import Trace
from tilescope.figures.style import FAULT, TAIL
from tilescope.schedule.protocol import Schedule
from tilescope.views.maps import Extents, Tails, thinned

MOST_LABELS = 72
_OVERLAP = "#6a1fb5"
_SYMBOLS = {"triangle-left": "◀", "x": "✕", "diamond": "◆", "circle": "●"}
_SEEN_IN_COVERAGE = ("unwritten_output", "write_overlap")


class Overlay(NamedTuple):
    name: str
    ranges: Array
    colour: str
    symbol: str

    def overlay(self, touched: Array) -> list[Trace]:
        return cells.fault_overlay(self.name, touched, self.colour, self.symbol)


def unit_of(schedule: Schedule) -> str:
    """What a row of tiles belongs to."""
    return "block" if schedule.takes_turns else "core"


def of_finding(finding: Finding) -> Overlay:
    return Overlay(finding.name, finding.marks, FAULT if finding.severity == "error" else TAIL, "circle")


def marked_ranges(schedule: Schedule, tensor: str, finding: Finding | None) -> Iterator[Overlay]:
    role, marks = schedule.tensors[tensor].role, []
    if role == "output":
        marks.append(Overlay("unwritten", schedule.coverage(tensor).gaps, FAULT, "x"))
    if role != "input":
        marks.append(Overlay("overlap", schedule.coverage(tensor).overlaps, _OVERLAP, "diamond"))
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
    in_plan = 0 <= finding.core < schedule.block_dim and 0 <= finding.tile < schedule.tiles_per_core[finding.core]
    return schedule.tile_at(finding.core, finding.tile) if in_plan else None


def legend(traces: list[Trace], tails: Tails) -> list[str]:
    names = {} if tails.complete else {"tail": "some of the tails, one a row"}
    drawn = [trace for trace in traces if trace.get("mode") == "markers" and len(trace["x"])]
    return [
        f"{_SYMBOLS[trace['marker']['symbol']]} {names.get(trace['name'], words.spoken(trace['name']))}"
        for trace in drawn
    ]


def tail_markers(schedule: Schedule, tails: Tails) -> Trace:
    core, unit = schedule.core_of(tails.tiles), unit_of(schedule)
    facts = np.column_stack([core, tails.tiles - schedule.core_first[core], Extents(schedule, tails.tiles).elements])
    texts = [f"<b>{unit} {c}, tile {t:,}</b><br>a tail of {words.count(n, 'element')}" for c, t, n in facts.tolist()]
    return cells.tail_markers(tails.rows, tails.columns, texts)


def core_labels(core: Array) -> Trace:
    """Each core's number inside its region, staggered over thin bands. One that has no room is left out."""
    present = np.unique(core[core >= 0])
    present = present[thinned(len(present), MOST_LABELS)]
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
