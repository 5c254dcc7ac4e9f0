"""The schedule: the single description of what a kernel does. Pictures, checks, costs and the simulator all read it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tilescope.base import limits
from tilescope.base.arithmetic import BLOCK_BYTES, Array
from tilescope.base.blame import blaming
from tilescope.base.dtypes import numpy_dtype
from tilescope.base.errors import Rejected, TooLarge
from tilescope.kernels.nests.access import Access, TileIO
from tilescope.kernels.nests.census import Census, take_census
from tilescope.kernels.nests.coverage import Coverage, coverage_of
from tilescope.kernels.nests.footprint import Footprint
from tilescope.kernels.nests.order import Places, TileOrder
from tilescope.kernels.nests.program import Buffer, Launch, TilingData
from tilescope.model.case import OUTPUT, Case


class Slot(NamedTuple):
    """A buffer, or one half of it, at its place in UB."""

    buffer: Buffer
    half: int
    address: int

    @property
    def label(self) -> str:
        if self.buffer.depth == 1:
            return self.buffer.name
        return f"{self.buffer.name} {('ping', 'pong')[self.half] if self.buffer.depth == 2 else self.half}"


class Schedule:
    """A tile is known by its number in the launch, which `tile_at` and `core_and_number` convert."""

    def __init__(self, case: Case, key: int, block_dim: int, tiling: Mapping[str, Any]) -> None:
        self.case, self.block_dim = case, block_dim
        self.sizes = case.sizes
        if max(self.sizes.values()) > limits.SCHEDULED_ELEMENTS:
            raise TooLarge("A tensor has more than 2^56 elements, so there is a plan but no picture of its kernel.")
        self.dtypes = {name: numpy_dtype(case.dtype_of(name)) for name in self.sizes}
        attrs = {attr.name: case.attrs[attr.name] for attr in case.operator.attrs if attr.on_device}
        self._tiling = TilingData(tiling)
        with blaming(case.operator.kernel):
            self.program = case.operator.kernel(Launch(key, case.dtype, block_dim, self._tiling, attrs))
            self.buffers = {buffer.name: buffer for buffer in self.program.buffers}
            total = sum(int(buffer.n_bytes * buffer.depth) for buffer in self.program.buffers)
        if any(buffer.n_bytes < 0 or buffer.depth < 1 for buffer in self.buffers.values()):
            raise Rejected("a UB buffer would have a negative size.")
        self.ub_bytes_used = total if self.program.ub_bytes is None else self.program.ub_bytes
        with blaming(self.program.loops):
            self.order = TileOrder(self.program, block_dim)
        with blaming(self.program.tile):
            self.census: Census = take_census(self.order, self.accesses_at, self.program.regular)

    def accesses_at(self, places: Places, tiles: Array | None = None) -> list[Access]:
        tiles = self.order.tiles(places) if tiles is None else tiles
        core = np.broadcast_to(self.order.core[places.nest], tiles.shape)
        number = tiles - self.order.core_first[self.order.core[places.nest]]
        io = TileIO(core, number, list(self.case.inputs), list(self.buffers))
        with blaming(self.program.tile), np.errstate(divide="raise"):
            self.program.tile(io, *self.order.indices(places))
        return io.accesses

    def accesses(self, tiles: Array) -> list[Access]:
        """What the tile body does in these tiles, of which there is at least one."""
        return self.accesses_at(self.order.places(tiles), tiles)

    @property
    def tiles_per_core(self) -> Array:
        return np.diff(self.order.core_first)

    def tile_at(self, core: int, number: int) -> int:
        if not (0 <= core < self.block_dim and 0 <= number < self.tiles_per_core[core]):
            raise Rejected(f"Core {core} has no tile {number}.")
        return int(self.order.core_first[core]) + number

    def core_and_number(self, tile: int) -> tuple[int, int]:
        core = int(self.order.core_of(np.asarray(tile)))
        return core, tile - int(self.order.core_first[core])

    def itemsize(self, access: Access) -> int:
        return self.dtypes[access.tensor].itemsize

    def block_elements(self, access: Access) -> int:
        return BLOCK_BYTES // self.itemsize(access)

    def capacity(self, access: Access) -> int:
        """The elements that fit in the buffer that an access uses."""
        if access.kind == "scalar":
            return 1
        buffer = self.buffers[access.buffer]
        return int(buffer.n_bytes // self.itemsize(access) if buffer.holds is None else buffer.holds)

    @property
    def tile_capacity(self) -> int:
        """The output elements that one tile has room for."""
        return max(1, sum(self.capacity(access) for access in self.census.accesses if access.kind == "store"))

    @property
    def fields_read(self) -> set[str]:
        return self._tiling.read

    @cached_property
    def slots(self) -> list[Slot]:
        halves = [(buffer, half) for buffer in self.buffers.values() for half in range(buffer.depth)]
        if self.program.pooled:
            halves.sort(key=lambda item: item[1])
        addresses = np.cumsum([0, *(buffer.n_bytes for buffer, _ in halves)]).tolist()
        return [Slot(buffer, half, address) for (buffer, half), address in zip(halves, addresses, strict=False)]

    @cached_property
    def footprint(self) -> Footprint:
        return Footprint(self.census, self.order)

    @cached_property
    def coverage(self) -> Coverage:
        return coverage_of(self.footprint, self.sizes[OUTPUT], self.census.verified)
