"""The cells of the two heatmaps: who stores each part of the output, and how full each tile is."""

from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array, expand_counts, unravel
from tilescope.base.translation import tr
from tilescope.schedule.events import totals
from tilescope.schedule.protocol import Schedule
from tilescope.views.grid import Grid, GridAxis

_MOST_TAILS = 256
_MOST_TILE_CELLS = 8192


def unit_of(schedule: Schedule) -> str:
    """What a row of tiles belongs to."""
    return tr("block") if schedule.takes_turns else tr("core")


class Tails(NamedTuple):
    """The tails that a map marks, at most one for a cell."""

    rows: Array
    columns: Array
    tiles: Array
    complete: bool

    @classmethod
    def among(cls, rows: Array, columns: Array, tiles: Array, complete: bool) -> "Tails":
        """Of a sample, or of too many, only the last in each row: a sample's own pattern would pass for the plan's."""
        kept = np.unique(rows * (columns.max(initial=0) + 1) + columns, return_index=True)[1]
        if not complete or len(kept) > _MOST_TAILS:
            kept, complete = kept[np.diff(rows[kept], append=-1) != 0], False
        return cls(rows[kept], columns[kept], tiles[kept], complete)

    def at(self, row: int, column: int) -> list[int]:
        return list(self.tiles[(self.rows == row) & (self.columns == column)].tolist())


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

    def tails(self) -> Tails:
        schedule, exact = self.schedule, self.grid.rows.step * self.grid.columns.step == 1
        asked = np.r_[self._row_ends, self.tile.ravel()] if exact else self._row_ends
        tiles = np.union1d(some_tails(schedule), asked[asked >= 0])
        extents = Extents(schedule, tiles, self.grid.tensor)
        rows, columns, seen = self.grid.cells_of((extents.stop - 1)[extents.is_tail])
        return Tails.among(rows, columns, tiles[extents.is_tail][seen], exact or all_tails_marked(schedule))

    def cells_of_tile(self, tile: int) -> Array:
        """True where a tile shows. One that is smaller than a cell still has the cell in which it starts."""
        extents, chosen = Extents(self.schedule, np.array([tile]), self.grid.tensor), self.tile == tile
        chosen[self.grid.cells_of(extents.start[extents.start < extents.stop])[:2]] = True
        return np.asarray(chosen)

    def pick(self, x: float, y: float) -> tuple[int, int] | None:
        """The core and tile that a click means: a marked tail if the cell has one."""
        row, column = self.grid.rows.nearest(y), self.grid.columns.nearest(x)
        tile = int([*self.tails().at(row, column), self.tile[row, column]][0])
        return self.schedule.core_and_number(tile) if tile >= 0 else None


class TileMap:
    """Cores down and tiles across. Arrays have one entry for each cell, about its first tile."""

    def __init__(self, schedule: Schedule, cores: range | None = None, tiles: range | None = None) -> None:
        self.schedule = schedule
        self.rows, self.columns = self.lines(schedule, cores, tiles)
        core = np.minimum(self.rows.starts, schedule.launched_cores)
        self.counts = np.r_[schedule.tiles_per_core, 0][core]
        self.exists = self.columns.starts < self.counts[:, None]
        self.tile = schedule.core_first[core][:, None] + self.columns.starts
        self.extents = Extents(schedule, self.tile[self.exists])

    @staticmethod
    def lines(schedule: Schedule, cores: range | None, tiles: range | None) -> tuple[GridAxis, GridAxis]:
        """A window may reach past the plan's own cores and tiles, so that two plans can share their scales."""
        rows = GridAxis(max(schedule.cores_at_once, schedule.launched_cores, cores.stop if cores else 0), cores, 128)
        longest = max(1, int(schedule.tiles_per_core.max()), tiles.stop if tiles else 0)
        return rows, GridAxis(longest, tiles, min(128, _MOST_TILE_CELLS // len(rows)))

    @property
    def is_exact(self) -> bool:
        """Each cell is one tile."""
        return self.rows.step * self.columns.step == 1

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

    def cells_of_tile(self, tile: int | Array) -> Array:
        chosen = np.zeros(self.exists.shape, bool)
        chosen[self.cells_of(np.atleast_1d(tile))[:2]] = True
        return chosen

    def tails(self) -> Tails:
        schedule, groups = self.schedule, _tail_groups(self.schedule)
        groups = groups[thinned(len(groups), 4 * _MOST_TAILS)]
        last_of_each_kind = schedule.tiles_of(groups, schedule.groups.tiles[groups] - 1) if len(groups) else groups
        found = np.r_[some_tails(schedule), last_of_each_kind, self.tile[self.exists][self.extents.is_tail]]
        complete = self.is_exact or all_tails_marked(schedule)
        return Tails.among(*self.cells_of(found), complete)

    def pick(self, x: float, y: float) -> tuple[int, int] | None:
        row, column = self.rows.nearest(y), self.columns.nearest(x)
        if marked := self.tails().at(row, column):
            return self.schedule.core_and_number(marked[0])
        if not self.counts[row]:
            return None
        return int(self.rows.starts[row]), int(min(self.columns.starts[column], self.counts[row] - 1))


def index_text(element: int, shape: tuple[int, ...]) -> str:
    return f"[{','.join(map(str, unravel(element, shape)))}]" if 0 not in shape else f"[{element}]"
