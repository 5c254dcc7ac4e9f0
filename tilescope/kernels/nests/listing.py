"""The transfers of any window of tiles, one by one."""

from collections.abc import Callable, Iterator

import numpy as np

from tilescope.base.arithmetic import Array, strided_positions
from tilescope.kernels.nests.access import Access
from tilescope.schedule.events import Transfer

_TILES_AT_ONCE = 4096


def transfers(accesses: Callable[[Array], list[Access]], tiles: range, start: int) -> Iterator[Transfer]:
    """The copy calls of one core's tiles, in program order, from its tile `start` on."""
    for begin in range(start, len(tiles), _TILES_AT_ONCE):
        some = np.arange(begin, min(begin + _TILES_AT_ONCE, len(tiles)))
        copies = [access for access in accesses(some + tiles.start) if access.kind != "scalar"]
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
