"""A matmul as its schedule shows it: which tensors are multiplied, and what one block of C takes of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.families import Pipe
from tilescope.model.tensors import Tensor
from tilescope.schedule.events import Events, Flag, Kind
from tilescope.schedule.protocol import Schedule

_TILES_BACK = 64  # looked at for a strip that L1 has kept


def pictured(schedule: Schedule, name: str) -> Tensor:
    """A program's tensors are flat. A matmul's are shown in the rows in which it copies them."""
    tensor = schedule.tensors[name]
    return as_matrix(schedule, name) if len(tensor.shape) == 1 and schedule.multiplies else tensor


def as_matrix(schedule: Schedule, name: str) -> Tensor:
    """With the width that most of its copies step by, if that divides it."""
    tensor, events = schedule.tensors[name], schedule.summary
    strides = events.stride[events.is_copy & (events.tensor == schedule.names.index(name))] // tensor.itemsize
    widths, counts = np.unique(strides[strides > 0], return_counts=True)
    width = int(widths[counts.argmax()]) if len(widths) else 0
    if not width or tensor.size % width:
        width = max(1, tensor.shape[-1]) if tensor.shape else 1
    return tensor._replace(shape=(tensor.size // width, width))


def factors(schedule: Schedule) -> list[Tensor]:
    """The two tensors of which Cube cores load most, in the order of the kernel's arguments. A bias is far smaller."""
    events = schedule.summary
    loads = events.of(Kind.LOAD) & schedule.mix.is_cube(events.core) & (events.tensor >= 0)
    loaded = np.bincount(events.tensor[loads], (events.times.astype(float) * events.elements)[loads])
    most = np.argsort(-loaded, kind="stable")[:2].tolist()
    return [as_matrix(schedule, schedule.names[one]) for one in sorted(most) if loaded[one]]


def rectangles(events: Events, matrix: Tensor) -> Array:
    """Of each copy, within the matrix: its first row, the row after its last, and the same for columns."""
    rows, width = matrix.shape
    (top, left), (bottom, right) = np.divmod(events.start, width), np.divmod(events.stop - 1, width)
    in_rows = ((events.stride == width * matrix.itemsize) | (top == bottom)) & (left <= right)
    sides = np.column_stack([top, bottom + 1, left * in_rows, np.where(in_rows, right + 1, width)])
    return np.asarray(sides.clip(0, [rows, rows, width, width]))


class Strip(NamedTuple):
    pieces: Array  # rectangles, one for each copy
    is_kept: bool = False  # an earlier block loaded it, and this one loads nothing of the tensor


class Block:
    """One block of C: the Cube core's tile that multiplies it, and the tile that stores it, which may be the same."""

    def __init__(self, schedule: Schedule, tile: int | None = None) -> None:
        self._schedule, summary = schedule, schedule.summary
        first = int(summary.tile[summary.of(Kind.MMAD)].min())
        tile = first if tile is None else tile
        on_cube = schedule.mix.is_cube(schedule.core_and_number(tile)[0])
        cube, vector = _handed_over(schedule)
        self.tile = tile if on_cube else int(np.r_[cube[vector == tile], first][0])
        self.storing = tile
        if not schedule.leads(self._events(tile)).any():
            self.storing = int(np.r_[vector[cube == self.tile], tile][0])
        self.is_chosen = on_cube or tile in vector

    def _events(self, tile: int) -> Events:
        return self._schedule.events(np.array([tile]))

    @property
    def steps(self) -> tuple[int, int, int, int]:
        """Its m and n, how many products it takes, and the greatest depth of one."""
        events = self._events(self.tile)
        products = events.take(events.of(Kind.MMAD))
        m, n, k = (int(side.max(initial=0)) for side in products.mnk)
        return m, n, int(products.calls.sum()), k

    def stored(self, matrix: Tensor) -> Strip:
        events = self._events(self.storing)
        return Strip(rectangles(events.take(self._schedule.leads(events)), matrix))

    def strip(self, matrix: Tensor) -> Strip:
        schedule, tiles = self._schedule, self._so_far()
        for tile in dict.fromkeys([*tiles[::-1][:_TILES_BACK], tiles[0]]):
            events = self._events(tile)
            loads = events.take(events.of(Kind.LOAD) & (events.tensor == schedule.names.index(matrix.name)))
            if len(loads.kind):
                break
        return Strip(rectangles(loads, matrix), tile != self.tile and len(loads.kind) > 0)

    def _so_far(self) -> Sequence[int]:
        """Its core's tiles up to this one. Work for the block's other vector core has its own part of L1."""
        schedule, graph = self._schedule, self._schedule.graph
        if graph and schedule.mix.vector and len(own := graph.lane[(graph.tile == self.tile) & (graph.pipe == Pipe.M)]):
            return list(np.unique(graph.tile[(graph.lane == own[0]) & (graph.tile <= self.tile)]).tolist())
        return range(self.tile - schedule.core_and_number(self.tile)[1], self.tile + 1)


def _handed_over(schedule: Schedule) -> tuple[Array, Array]:
    """Pairs of a Cube core's tile, and a vector core's that waits for its Fixpipe."""
    graph, pairs = schedule.graph, []
    if graph and schedule.mix.vector:
        is_fixpipe = np.r_[schedule.summary.flagged(Flag.FIXPIPE), False][graph.event]
        waits = ~schedule.mix.is_cube(graph.core[graph.waiter]) & (graph.awaited >= len(graph.core))
        for waiter, awaited in zip(graph.waiter[waits].tolist(), graph.awaited[waits].tolist(), strict=True):
            calls = graph.meetings[awaited - len(graph.core)]
            own = graph.core[calls] // schedule.mix.cores == graph.core[waiter] // schedule.mix.cores
            if len(calls := calls[is_fixpipe[calls] & own]):
                pairs.append((graph.tile[calls.max()], graph.tile[waiter]))
    cube, vector = np.array(pairs, np.int64).reshape(-1, 2).T
    return cube, vector
