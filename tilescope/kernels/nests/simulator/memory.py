"""Global memory. Every load and store of a simulation passes through here."""

import math
from typing import Any, Protocol

import numpy as np

from tilescope.base.arithmetic import Array, strided_positions
from tilescope.base.dtypes import poison
from tilescope.kernels.nests.access import Access
from tilescope.schedule.steps import UNFILLED


class GmAccessor(Protocol):
    def read(self, offsets: Array, load: Access) -> Array:
        """One row for each offset: what a load of this form brings."""

    def stand_in(self, cause: int) -> Any:
        """The value of UB that holds no data, for one of the causes that tracing tells apart."""


def positions(offsets: Array, access: Access) -> Array:
    return np.asarray(offsets[:, None] + strided_positions([int(size) for size in access.sizes], access.strides))


def windows(flat: Array, length: int) -> Array:
    """Every run of `length` elements as one opaque item, so that indexing copies whole runs at memcpy speed."""
    return np.ndarray((flat.size - length + 1,), f"V{length * flat.itemsize}", flat.view(np.uint8), 0, (flat.itemsize,))


class Addresses:
    """A tensor in which each element is its own index. Simulating on it traces where every output comes from."""

    def read(self, offsets: Array, load: Access) -> Array:
        return positions(offsets, load)

    def stand_in(self, cause: int) -> Any:
        return cause


class FlatTensor:
    def __init__(self, flat: Array, lends: bool = False) -> None:
        """If it `lends`, a read may give the tensor's own elements, which the reader must leave as they are."""
        self._lends = lends
        self._flat = np.ascontiguousarray(flat)
        self._views: dict[tuple[Any, ...], tuple[Array | None, int]] = {}

    def stand_in(self, cause: int) -> Any:
        return poison(self._flat.dtype)

    def read(self, offsets: Array, load: Access) -> Array:
        if self._lends and (rows := self.in_place(offsets, load)) is not None and rows.flags.c_contiguous:
            return rows
        if (view := self._view(offsets, load)) is not None:
            return np.ascontiguousarray(view[offsets]).view(self._flat.dtype).reshape(len(offsets), -1)
        at = positions(offsets, load)
        inside = (at >= 0) & (at < self._flat.size)
        rows = np.full(at.shape, self.stand_in(UNFILLED))
        rows[inside] = self._flat[at[inside]]
        return rows

    def write(self, offsets: Array, store: Access, rows: Array) -> None:
        """`rows` has one row for each offset, or one for all."""
        if (view := self._view(offsets, store)) is not None:
            rows = np.ascontiguousarray(rows)
            view[offsets] = rows.view(view.dtype).reshape(len(rows), *view.shape[1:])
            return
        at = positions(offsets, store)
        inside = (at >= 0) & (at < self._flat.size)
        self._flat[at[inside]] = np.broadcast_to(rows, at.shape)[inside]

    def in_place(self, offsets: Array, access: Access, apart: bool = False) -> Array | None:
        """These transfers as one [tiles, length] view, if they are evenly spaced runs inside the tensor."""
        first, last, length = int(offsets[0]), int(offsets[-1]), int(access.elements)
        step = int(offsets[1]) - first if len(offsets) > 1 else length
        if last != first + step * (len(offsets) - 1) or not access.is_one_run or (apart and abs(step) < length):
            return None
        if min(first, last) < 0 or max(first, last) + length > self._flat.size:
            return None
        if len(offsets) > 3 and (offsets[1:] - offsets[:-1] != step).any():
            return None
        size, memory = self._flat.itemsize, self._flat.view(np.uint8)
        return np.ndarray((len(offsets), length), self._flat.dtype, memory, first * size, (step * size, size))

    def _view(self, offsets: Array, access: Access) -> Array | None:
        """The tensor indexed by a transfer's offset, unless one of these transfers leaves it."""
        form = (access.sizes, access.strides)
        if form not in self._views:
            self._views[form] = self._strided(*form)
        view, last = self._views[form]
        low, high = (offsets[0], offsets[0]) if len(offsets) == 1 else (offsets.min(), offsets.max())
        return view if low >= 0 and high <= last else None

    def _strided(self, sizes: Any, strides: tuple[int, ...]) -> tuple[Array | None, int]:
        loops = [(size, stride) for size, stride in zip(sizes, strides, strict=True) if size > 1]
        last = self._flat.size - 1 - sum((size - 1) * stride for size, stride in loops)
        if last < 0 or any(stride < 0 for _, stride in loops):
            return None, -1
        run = 1
        while loops and loops[-1][1] == run:
            run *= loops.pop()[0]
        items = self._flat if run == 1 else windows(self._flat, run)
        shape = (last + 1, *(size for size, _ in loops))
        steps = [self._flat.itemsize * stride for stride in (1, *(stride for _, stride in loops))]
        if math.prod(shape) * items.itemsize >= 2**63:
            return None, -1
        return np.ndarray(shape, items.dtype, self._flat.view(np.uint8), 0, steps), last
