"""Which load a buffer holds when a tile does not load it afresh.

A double buffer is loaded in tiles 0, 1 and 4 of six. Each tile reads the half of its own parity, so they hold the loads
of tiles 0, 1, 0, 1, 4 and 1. With a single buffer they would hold 0, 1, 1, 1, 4 and 4.
"""

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.kernels.nests.access import Access, Operand
from tilescope.kernels.nests.order import Places
from tilescope.kernels.nests.schedule import NestSchedule

_RECENT_TILES = 4096


def halves(schedule: NestSchedule, load: Access, operand: Operand) -> int:
    """Among how many slots a tile's number chooses the one that it reads."""
    buffer = schedule.declared[load.buffer]
    return 1 if operand.kept_in or buffer.turns_per_load else buffer.depth


def holders(loaded: Array, core: Array, number: Array, slots: int) -> Array:
    """For each of some ascending tiles, the row of the last one that loaded its slot, or -1."""
    rows = np.where(loaded, np.arange(len(loaded)), -1)
    held = np.maximum.accumulate(rows)
    for slot in range(slots if slots > 1 else 0):
        mine = number % slots == slot
        held[mine] = np.maximum.accumulate(rows[mine])
    return np.where(core[held] == core, held, -1)


def earlier_loads(schedule: NestSchedule, tile: int) -> list[int]:
    """The tiles before this one, on its core, whose conditional loads may still be in UB."""
    conditional = [index for index, load in schedule.census.of_kind("load") if load.when is not True]
    core, number = schedule.core_and_number(tile) if conditional else (0, 0)
    if number == 0:
        return []
    candidates = np.arange(tile - min(number, _RECENT_TILES), tile)
    if number > _RECENT_TILES:
        far = _box_predecessors(schedule, core, tile)
        candidates = np.union1d(far[far < tile], candidates)
    accesses = schedule.accesses(candidates)
    found: list[int] = []
    for index in conditional:
        loading = candidates[np.broadcast_to(accesses[index].when, candidates.shape)]
        depth = schedule.declared[accesses[index].buffer].depth
        found += [last for slot in range(depth) for last in loading[loading % depth == slot][-1:].tolist()]
    return found


def _box_predecessors(schedule: NestSchedule, core: int, tile: int) -> Array:
    """For each of the core's boxes, tiles that include its last two before `tile`: some loops match, one is behind."""
    census, order = schedule.census, schedule.order
    boxes = np.flatnonzero(census.core == core)
    low = census.first[:, boxes]
    high = low + census.count[:, boxes] - 1
    here = np.array(order.places(np.array([tile])).positions)
    found = []
    for loop in range(order.n_loops):
        for back in (1, 2):
            behind = np.vstack([np.broadcast_to(here, low.shape)[: loop + 1], high[loop + 1 :]])
            behind[loop] -= back
            at_end = high.copy()
            at_end[loop] -= back - 1
            found += [order.tiles(Places(census.nest[boxes], list(np.clip(at, low, high)))) for at in (behind, at_end)]
    return np.concatenate(found)
