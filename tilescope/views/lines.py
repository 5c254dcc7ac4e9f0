"""What one line of a kernel does, as cells of the two maps."""

import numpy as np

from tilescope.base import parse, words
from tilescope.base.arithmetic import Array, expand_counts
from tilescope.base.errors import BadInput
from tilescope.base.translation import tr
from tilescope.host.planning import Plan
from tilescope.schedule.events import Events
from tilescope.views.maps import CoreMap, TileMap
from tilescope.views.source import Source

_MOST_TILES = 2**14  # of more, only those that a map shows are looked at
_MOST_BURSTS = 2**20


class SourceLine:
    """A line that does some work, named as `file:line`."""

    def __init__(self, plan: Plan, named: str) -> None:
        self.file, _, number = named.rpartition(":")
        self.number, self._schedule = parse.integer(number), plan.schedule
        files = {file.name: file for file in Source(plan).files.values()}
        remarks = files[self.file].lines.get(self.number) if self.file in files else None
        if not (remarks and remarks.sites):
            raise BadInput(tr("Nothing runs at {line} in this plan.", line=words.quoted(named)))
        self._sites = list(remarks.sites)

    @property
    def tensors(self) -> list[str]:
        """Those that it moves."""
        moved = self._own(self._schedule.summary).tensor
        return [self._schedule.names[number] for number in np.unique(moved[moved >= 0]).tolist()]

    @property
    def legend(self) -> str:
        return tr("lit: line {line}", line=self.number)

    def tiles_in(self, shown: TileMap) -> Array:
        """The cells with a tile that runs it."""
        return shown.cells_of_tile(self._events(shown.tile[shown.exists]).tile)

    def cells_in(self, shown: CoreMap) -> Array:
        """The cells with an element that it moves or, of a line that only computes, those of the tiles that run it."""
        schedule, tensor = self._schedule, shown.grid.tensor
        events = self._events(shown.tile[shown.tile >= 0])
        if not self.tensors:
            return np.isin(shown.tile, events.tile)
        moves = events.take(events.tensor == schedule.names.index(tensor))
        return shown.grid.touched_by(_ranges(moves, schedule.tensors[tensor].itemsize))

    def _own(self, events: Events) -> Events:
        return events.take(np.isin(events.site, self._sites))

    def _events(self, shown: Array) -> Events:
        n_tiles = self._schedule.n_tiles
        return self._own(self._schedule.events(np.arange(n_tiles) if n_tiles <= _MOST_TILES else np.unique(shown)))


def _ranges(moves: Events, itemsize: int) -> Array:
    """A flat range for each burst. An event of several calls, or one of very many bursts, gives its whole reach."""
    apart = (moves.calls == 1) & (moves.stride > moves.burst_bytes) & (moves.bursts.sum() <= _MOST_BURSTS)
    event, nth = expand_counts(np.where(apart, moves.bursts, 1))
    start = moves.start[event] + nth * (moves.stride[event] // itemsize)
    return np.column_stack(
        [start, np.where(apart[event], start + moves.burst_bytes[event] // itemsize, moves.stop[event])]
    )
