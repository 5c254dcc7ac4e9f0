"""The cells of the two heatmaps: who stores each part of the output, and how full each tile is."""

import numpy as np

from tilescope.base.arithmetic import Array, expand_counts, unravel
from tilescope.kernels.nests.census import stored_elements
from tilescope.kernels.nests.order import Places
from tilescope.kernels.nests.schedule import Schedule
from tilescope.views.grid import Grid, Line

_MOST_TAILS = 256
_MOST_TILE_CELLS = 8192


class Stores:
    """What some tiles store: how many elements, between which flat offsets."""

    def __init__(self, schedule: Schedule, tiles: Array) -> None:
        accesses = schedule.accesses(tiles) if len(tiles) else []
        self.elements = stored_elements(accesses, len(tiles))
        self.start, self.stop = np.zeros((2, len(tiles)), np.int64)
        for store in reversed([access for access in accesses if access.kind == "store"]):
            self.start = np.where(store.happens, store.offset + store.reach[0], self.start)
            self.stop = np.where(store.happens, store.offset + store.reach[1], self.stop)
        self.is_tail = (self.elements > 0) & (self.elements < schedule.census.stored.max(initial=0))

    @classmethod
    def of_tile(cls, schedule: Schedule, core: int, number: int) -> int:
        """The first element that one tile stores."""
        return int(cls(schedule, np.array([schedule.tile_at(core, number)])).start[0])


def some_tails(schedule: Schedule) -> Array:
    """All the tail tiles or, if they are many, an even choice that has the first and last of each kind."""
    census = schedule.census
    stored = census.stored
    boxes = np.flatnonzero((stored > 0) & (stored < stored.max(initial=0)))
    if not len(boxes):
        return boxes
    boxes = boxes[thinned(len(boxes), 4 * _MOST_TAILS)]
    tiles = census.tiles[boxes]
    taken = np.minimum(tiles, max(2, _MOST_TAILS // len(boxes)))
    which, nth = expand_counts(taken)
    rest = np.where(nth == taken[which] - 1, tiles[which] - 1, tiles[which] // taken[which] * nth)
    positions = []
    for first, count in zip(census.first[::-1, boxes[which]], census.count[::-1, boxes[which]], strict=True):
        rest, within = np.divmod(rest, count)
        positions.append(first + within)
    return schedule.order.tiles(Places(census.nest[boxes[which]], positions[::-1]))


def all_tails_marked(schedule: Schedule) -> bool:
    stored = schedule.census.stored
    return bool(schedule.census.tiles[(stored > 0) & (stored < stored.max(initial=0))].sum() <= _MOST_TAILS)


def thinned(count: int, most: int) -> Array:
    """Up to `most` evenly spaced numbers below `count`, with the first and the last."""
    return np.unique(np.linspace(0, count - 1, min(count, most)).astype(np.int64))


class CoreMap:
    """Arrays have the grid's shape, and hold -1 where no tile stores."""

    def __init__(self, schedule: Schedule, grid: Grid) -> None:
        self.schedule, self.grid = schedule, grid
        # A tail is often too short to be the first element of any cell, so the end of each row is looked at too.
        asked = np.hstack([grid.elements, grid.at(grid.rows.starts[:, None], grid.columns.window.stop - 1)])
        found = np.where(asked < 0, -1, schedule.footprint.writers(asked.ravel()).last.reshape(asked.shape))
        self.tile, self._row_ends = found[:, :-1], found[:, -1]
        self.core = np.where(self.tile < 0, -1, schedule.order.core_of(self.tile))
        self.number = np.where(self.tile < 0, -1, self.tile - schedule.order.core_first[self.core])

    def tails(self) -> tuple[Array, Array, Array]:
        """The row, column and tile of tails in view, at most one for a cell."""
        tiles = np.union1d(some_tails(self.schedule), self._row_ends[self._row_ends >= 0])
        stores = Stores(self.schedule, tiles)
        rows, columns, seen = self.grid.cells_of((stores.stop - 1)[stores.is_tail])
        distinct = np.unique(rows * len(self.grid.columns) + columns, return_index=True)[1]
        distinct = distinct[thinned(len(distinct), _MOST_TAILS)]
        return rows[distinct], columns[distinct], tiles[stores.is_tail][seen][distinct]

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
        self.tile = schedule.order.core_first[core][:, None] + self.columns.starts
        self.stores = Stores(schedule, self.tile[self.exists])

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
        core = self.schedule.order.core_of(tiles)
        row, in_rows = self.rows.cell_of(core)
        column, in_columns = self.columns.cell_of(tiles - self.schedule.order.core_first[core])
        seen = in_rows & in_columns
        return row[seen], column[seen], tiles[seen]

    def tails(self) -> tuple[Array, Array, Array]:
        sampled = self.tile[self.exists][self.stores.is_tail]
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
