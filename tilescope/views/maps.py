"""The cells of the two heatmaps: who stores each part of the output, and how full each tile is."""

import numpy as np

from tilescope.base.arithmetic import Array, expand_counts, unravel
from tilescope.schedule.events import totals
from tilescope.schedule.protocol import Schedule
from tilescope.views.grid import Grid, Line

_MOST_TAILS = 256
_MOST_TILE_CELLS = 8192


class Extents:
    """What some tiles move of one tensor, by default the leading one: how many elements, between which offsets."""

    def __init__(self, schedule: Schedule, tiles: Array, tensor: str | None = None) -> None:
        led = tensor in (None, schedule.lead.tensor)
        events = schedule.events(tiles, schedule.lead.kind if led else None)
        leads = schedule.leads(events)
        self.elements = totals(events.group, events.elements * leads, len(tiles))
        self.is_tail = (self.elements > 0) & (self.elements < schedule.groups.elements.max(initial=0))
        rows = leads
        if tensor and not led:
            is_input = schedule.tensors[tensor].role == "input"
            rows = (events.tensor == schedule.names.index(tensor)) & (events.is_write != is_input)
        self.start, self.stop = np.zeros((2, len(tiles)), np.int64)
        group, start, stop = events.group[rows], events.start[rows], events.stop[rows]
        self.start[group], self.stop[group] = start, stop
        np.minimum.at(self.start, group, start)
        np.maximum.at(self.stop, group, stop)

    @classmethod
    def start_of(cls, schedule: Schedule, core: int, number: int, tensor: str | None = None) -> int:
        return int(cls(schedule, np.array([schedule.tile_at(core, number)]), tensor).start[0])


def _tail_groups(schedule: Schedule) -> Array:
    elements = schedule.groups.elements
    return np.flatnonzero((elements > 0) & (elements < elements.max(initial=0)))


def some_tails(schedule: Schedule) -> Array:
    """All the tail tiles or, if they are many, an even choice that has the first and last of each kind."""
    if not len(groups := _tail_groups(schedule)):
        return groups
    groups = groups[thinned(len(groups), 4 * _MOST_TAILS)]
    tiles = schedule.groups.tiles[groups]
    taken = np.minimum(tiles, max(2, _MOST_TAILS // len(groups)))
    which, nth = expand_counts(taken)
    spread = np.where(nth == taken[which] - 1, tiles[which] - 1, tiles[which] // taken[which] * nth)
    return schedule.tiles_of(groups[which], spread)


def all_tails_marked(schedule: Schedule) -> bool:
    return bool(schedule.groups.tiles[_tail_groups(schedule)].sum() <= _MOST_TAILS)


def thinned(count: int, most: int) -> Array:
    """Up to `most` evenly spaced numbers below `count`, with the first and the last."""
    return np.unique(np.linspace(0, count - 1, min(count, most)).astype(np.int64))


class CoreMap:
    """Arrays have the grid's shape, and hold -1 where no tile stores its tensor or, if that is an input, reads it."""

    def __init__(self, schedule: Schedule, grid: Grid) -> None:
        self.schedule, self.grid = schedule, grid
        # A tail is often too short to be the first element of any cell, so the end of each row is looked at too.
        asked = np.hstack([grid.elements, grid.at(grid.rows.starts[:, None], grid.columns.window.stop - 1)])
        owners = schedule.owners(grid.tensor, asked.ravel())
        # The last writer's value is the one that stays; of an input's readers, the first is shown.
        shown = owners.first if schedule.tensors[grid.tensor].role == "input" else owners.last
        found = np.where(asked < 0, -1, shown.reshape(asked.shape))
        self.sampled = owners.sampled
        self.shared = (schedule.core_of(owners.first) != schedule.core_of(owners.last)).reshape(asked.shape)[:, :-1]
        self.tile, self._row_ends = found[:, :-1], found[:, -1]
        self.core = np.where(self.tile < 0, -1, schedule.core_of(self.tile))
        self.number = np.where(self.tile < 0, -1, self.tile - schedule.core_first[self.core])

    def tails(self) -> tuple[Array, Array, Array]:
        """The row, column and tile of tails in view, at most one for a cell."""
        tiles = np.union1d(some_tails(self.schedule), self._row_ends[self._row_ends >= 0])
        extents = Extents(self.schedule, tiles, self.grid.tensor)
        rows, columns, seen = self.grid.cells_of((extents.stop - 1)[extents.is_tail])
        distinct = np.unique(rows * len(self.grid.columns) + columns, return_index=True)[1]
        distinct = distinct[thinned(len(distinct), _MOST_TAILS)]
        return rows[distinct], columns[distinct], tiles[extents.is_tail][seen][distinct]

    def pick(self, x: float, y: float) -> tuple[int, int] | None:
        """The core and tile that a click means: a marked tail if the cell has one."""
        row, column = self.grid.rows.nearest(y), self.grid.columns.nearest(x)
        rows, columns, tails = self.tails()
        tile = int([*tails[(rows == row) & (columns == column)], self.tile[row, column]][0])
        return self.schedule.core_and_number(tile) if tile >= 0 else None


class TileMap:
    """Cores down and tiles across. Arrays have one entry for each cell, about its first tile."""

    def __init__(self, schedule: Schedule, cores: range | None = None, tiles: range | None = None) -> None:
        self.schedule = schedule
        self.rows, self.columns = self.lines(schedule, cores, tiles)
        core = np.minimum(self.rows.starts, schedule.block_dim)
        self.counts = np.r_[schedule.tiles_per_core, 0][core]
        self.exists = self.columns.starts < self.counts[:, None]
        self.tile = schedule.core_first[core][:, None] + self.columns.starts
        self.extents = Extents(schedule, self.tile[self.exists])

    @staticmethod
    def lines(schedule: Schedule, cores: range | None, tiles: range | None) -> tuple[Line, Line]:
        """A window may reach past the plan's own cores and tiles, so that two plans can share their scales."""
        rows = Line(max(schedule.case.cores, schedule.block_dim, cores.stop if cores else 0), cores, 128)
        longest = max(1, int(schedule.tiles_per_core.max()), tiles.stop if tiles else 0)
        return rows, Line(longest, tiles, min(128, _MOST_TILE_CELLS // len(rows)))

    def spread(self, values: Array, blank: float, dtype: type) -> Array:
        """Values of the cells that have a tile, on the whole grid."""
        cells: Array = np.full(self.exists.shape, blank, dtype)
        cells[self.exists] = values
        return cells

    def cells_of(self, tiles: Array) -> tuple[Array, Array, Array]:
        core = self.schedule.core_of(tiles)
        row, in_rows = self.rows.cell_of(core)
        column, in_columns = self.columns.cell_of(tiles - self.schedule.core_first[core])
        seen = in_rows & in_columns
        return row[seen], column[seen], tiles[seen]

    def tails(self) -> tuple[Array, Array, Array]:
        sampled = self.tile[self.exists][self.extents.is_tail]
        rows, columns, tiles = self.cells_of(np.r_[some_tails(self.schedule), sampled[thinned(len(sampled), 1024)]])
        distinct = np.unique(rows * len(self.columns) + columns, return_index=True)[1]
        return rows[distinct], columns[distinct], tiles[distinct]

    def pick(self, x: float, y: float) -> tuple[int, int] | None:
        row, column = self.rows.nearest(y), self.columns.nearest(x)
        rows, columns, tails = self.tails()
        if len(marked := tails[(rows == row) & (columns == column)]):
            return self.schedule.core_and_number(int(marked[0]))
        if not self.counts[row]:
            return None
        return int(self.rows.starts[row]), int(min(self.columns.starts[column], self.counts[row] - 1))


def index_text(element: int, shape: tuple[int, ...]) -> str:
    return f"[{','.join(map(str, unravel(element, shape)))}]" if 0 not in shape else f"[{element}]"
