"""One core's lanes, tile by tile, for any window of its tiles."""

from dataclasses import dataclass

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.errors import BadInput
from tilescope.cost.model import Estimate, estimate
from tilescope.cost.tiles import busy_by_pipe, stages
from tilescope.cost.work import costs_of
from tilescope.host.planning import Plan
from tilescope.schedule.events import totals

MOST_TILES = 2**14  # in one window
_LEAD_IN = 32  # tiles played before a window, so that it opens with the pipeline already running


@dataclass(frozen=True, eq=False)
class Timeline:
    """`starts` and `ends` have a row for each lane and a column for each tile, in microseconds from the launch."""

    core: int
    tiles: range
    double_buffered: bool
    starts: Array
    ends: Array
    elements: Array  # that each tile moves of the leading tensor


def timeline(
    plan: Plan, core: int = 0, first: int = 0, count: int = 16, double_buffered: bool | None = None
) -> Timeline:
    """`count` tiles from `first` on, or the core's last `count` where fewer are left."""
    return timeline_within(plan, estimate(plan, double_buffered), core, first, count)


def window_of(plan: Plan, core: int, first: int, count: int) -> range:
    schedule = plan.schedule
    if not 0 <= core < schedule.launched_cores:
        raise BadInput(
            f"Core {core:,} is not in this launch, whose last core is {schedule.launched_cores - 1:,}.", "core"
        )
    if first < 0 or not 1 <= count <= MOST_TILES:
        raise BadInput(f"A window starts at tile 0 or later, and has from 1 to {MOST_TILES:,} tiles.")
    total = int(schedule.tiles_per_core[core])
    return range(total)[max(0, min(first, total - count)) :][:count]


def timeline_within(plan: Plan, whole: Estimate, core: int, first: int, count: int) -> Timeline:
    schedule, window = plan.schedule, window_of(plan, core, first, count)
    if not window:
        return Timeline(core, window, whole.double_buffered, np.zeros((3, 0)), np.zeros((3, 0)), np.zeros(0, int))
    played = np.arange(max(0, window.start - _LEAD_IN), window.stop)
    events = schedule.events(played + schedule.tile_at(core, 0))
    load, computing, store = stages(schedule, busy_by_pipe(events, costs_of(schedule, events), len(played)))
    lengths = np.array([load * whole.slowdown[core], computing, store * whole.slowdown[core]]) / 1000
    ends = _play(lengths, depth=1 + whole.double_buffered)
    # Earlier tiles are not played: they are taken to have gone at the core's average pace.
    ends += whole.starts[core] + (whole.finishes[core] - whole.starts[core]) * (
        played[0] / schedule.tiles_per_core[core]
    )
    shown = slice(-len(window), None)
    elements = totals(events.group, events.elements * schedule.leads(events), len(played))[shown]
    return Timeline(core, window, whole.double_buffered, (ends - lengths)[:, shown], ends[:, shown], elements)


def _play(lengths: Array, depth: int) -> Array:
    """Each step waits for its lane, for its data, and for a buffer that the tile `depth` back has finished with."""
    loaded, computed, stored = ([0.0] * depth for _ in lengths)
    for load, vector, store in lengths.T.tolist():
        loaded.append(max(loaded[-1], computed[-depth]) + load)
        computed.append(max(computed[-1], loaded[-1], stored[-depth]) + vector)
        stored.append(max(stored[-1], computed[-1]) + store)
    return np.array([loaded, computed, stored])[:, depth:]
