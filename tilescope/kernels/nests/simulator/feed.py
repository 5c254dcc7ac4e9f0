"""One operand of a group of tiles: from global memory, through its UB buffer, to the vector unit."""

from dataclasses import dataclass, field, replace

import numpy as np

from tilescope.base.arithmetic import Array, Ints
from tilescope.kernels.nests.access import Access, pick
from tilescope.kernels.nests.schedule import NestSchedule
from tilescope.kernels.nests.simulator.memory import GmAccessor, windows
from tilescope.schedule.steps import LOST, OUTSIDE_BUFFER, UNFILLED


def not_fitting(schedule: NestSchedule, access: Access) -> Array | None:
    """Which elements of one tile's transfer leave their buffer or are overwritten by its next row, if any do."""
    rows, length, pitch = map(int, access.ub_rows(schedule.block_elements(access)))
    capacity = schedule.capacity(access)
    if (rows - 1) * pitch + length <= capacity and (rows == 1 or pitch >= length):
        return None
    row, column = np.arange(rows)[:, None], np.arange(length)
    return np.asarray((row * pitch + column >= capacity) | ((column >= pitch) & (row < rows - 1))).ravel()


@dataclass
class Feed:
    load: Access  # its sizes are the same for the whole group; with no elements, nothing was ever loaded
    offsets: Array  # for each tile, of the load that its buffer holds
    resident: bool
    width: int | None  # elements that the computation takes; None for all that were loaded
    start: Ints
    table: Array | None
    capacity: int
    lost: Array | None
    _kept: tuple[int, Array] | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self.tensor = self.load.tensor
        self.loaded = int(self.load.elements)
        table, width = self.table, self.width or self.loaded
        self._reach = (0, width) if table is None else (int(table.min(initial=0)), int(table.max(initial=0)) + 1)
        # Where every tile takes a piece of what its load brought whole, UB need not be copied to find it.
        whole = self.resident and table is None and self.lost is None and self.load.is_one_run
        self._piece = None
        if whole and self.width and np.min(self.start) >= 0 and self.reach <= self.loaded:
            self._piece = replace(self.load, sizes=(self.width,), strides=(1,), call_loops=0)

    @property
    def reach(self) -> int:
        """One past the furthest position that a tile reads."""
        return self._reach[1] + int(np.max(self.start))

    @property
    def is_lent_or_kept(self) -> bool:
        """Whether reading it copies nothing for each tile."""
        if self.resident:
            return isinstance(self.start, int) and self.offsets.min() == self.offsets.max()
        return self.table is None and self.load.is_one_run and self.width is not None

    def read(self, memory: GmAccessor, part: slice) -> Array:
        """[tiles, width], or one row for all the tiles where they share it."""
        offsets, start = self.offsets[part], pick(self.start, part)
        if not self.resident:
            return self._arrange(memory, self._fill_ub(memory, offsets), None, start)
        if self._piece and not isinstance(start, int):
            return memory.read(offsets + start, self._piece)
        fresh = offsets[1:] != offsets[:-1]
        if isinstance(start, int) and not fresh.any():
            if self._kept is None or self._kept[0] != offsets[0]:
                self._kept = offsets[0], self._arrange(memory, self._fill_ub(memory, offsets[:1]), None, start)
                self._kept[1].flags.writeable = False
            return self._kept[1]
        row_of = np.concatenate([[0], np.cumsum(fresh)])
        return self._arrange(memory, self._fill_ub(memory, offsets[np.concatenate([[True], fresh])]), row_of, start)

    def _fill_ub(self, memory: GmAccessor, offsets: Array) -> Array:
        if self.loaded == 0:
            return np.full((len(offsets), 1), memory.stand_in(UNFILLED))
        ub = memory.read(offsets, self.load)
        if self.lost is not None:
            return np.where(self.lost, memory.stand_in(LOST), ub)
        return ub

    def _arrange(self, memory: GmAccessor, ub: Array, row_of: Array | None, start: Ints) -> Array:
        """Take the computation's elements from UB, which has a row for each load."""
        if self.width is None:
            return ub if row_of is None else ub[row_of]
        low, high = (start, start) if isinstance(start, int) else (int(start.min()), int(start.max()))
        inside = low + self._reach[0] >= 0 and high + self._reach[1] <= self.loaded
        if inside and low == high:
            taken = ub[:, low : low + self.width] if self.table is None else ub.take(self.table + low, 1, mode="clip")
            return taken if row_of is None else taken[row_of]
        rows = np.arange(len(ub)) if row_of is None else row_of
        if inside and self.table is None:
            runs = windows(np.ascontiguousarray(ub).reshape(-1), self.width)[rows * self.loaded + start]
            return np.asarray(runs.view(ub.dtype).reshape(-1, self.width))
        at = np.reshape(start, (-1, 1)) + (np.arange(self.width) if self.table is None else self.table)
        taken = ub[rows[:, None], np.clip(at, 0, ub.shape[1] - 1)]
        at = np.broadcast_to(at, taken.shape)
        taken[at >= self.loaded] = memory.stand_in(UNFILLED)
        taken[(at < 0) | (at >= max(self.capacity, self.loaded))] = memory.stand_in(OUTSIDE_BUFFER)
        return np.asarray(taken)
