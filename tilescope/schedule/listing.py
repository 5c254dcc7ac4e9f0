"""The transfers of any window of tiles, one by one."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tilescope.base.arithmetic import strided_positions
from tilescope.kernels.nests.access import Access
from tilescope.kernels.nests.schedule import Schedule

_TILES_AT_ONCE = 4096


class Transfer(NamedTuple):
    """One copy call, in elements. A multi-dimensional load has `strides`, and then `sizes` are its loops."""

    tile: int
    kind: str
    tensor: str
    offset: int
    sizes: tuple[int, ...]  # otherwise (bursts, burst length)
    stride: int
    strides: tuple[int, ...] | None

    def as_record(self) -> list[Any]:
        if self.strides is None:
            return [self.kind, self.tensor, self.offset, *self.sizes, self.stride]
        return [self.kind, self.tensor, self.offset, list(self.sizes), list(self.strides)]


def transfers(schedule: Schedule, core: int, start: int = 0, stop: int | None = None) -> Iterator[Transfer]:
    """A core's copy calls in program order, for its tiles from `start` up to `stop`."""
    if core >= schedule.block_dim:
        return
    numbers = range(schedule.tiles_per_core[core])[start:stop]
    for begin in numbers[::_TILES_AT_ONCE]:
        some = np.arange(begin, min(begin + _TILES_AT_ONCE, numbers.stop))
        copies = [a for a in schedule.accesses(some + schedule.order.core_first[core]) if a.kind != "scalar"]
        columns = [[np.broadcast_to(v, some.shape).tolist() for v in (a.happens, a.offset, *a.sizes)] for a in copies]
        for number, *rows in zip(some.tolist(), *(zip(*column, strict=True) for column in columns), strict=True):
            for access, (happens, offset, *sizes) in zip(copies, rows, strict=True):
                if happens:
                    yield from _calls(number, access, offset, sizes)


def _calls(tile: int, access: Access, offset: int, sizes: list[int]) -> Iterator[Transfer]:
    outer = access.call_loops
    shifts = strided_positions(sizes[:outer], access.strides[:outer]).tolist() if outer else [0]
    loops = tuple(sizes[outer:]) if access.dense else (1, *sizes[outer:])[-2:]
    stride = access.strides[0] if not access.dense and loops[0] > 1 else 0
    strides = access.strides[outer:] if access.dense else None
    for shift in shifts:
        yield Transfer(tile, access.kind, access.tensor, offset + shift, loops, stride, strides)
