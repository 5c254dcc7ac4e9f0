"""The one table between kernels and their readers."""

from __future__ import annotations

from enum import IntEnum, IntFlag
from typing import Any, NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array


class Kind(IntEnum):
    LOAD = 0
    STORE = 1
    SCALAR_LOAD = 2
    SCALAR_STORE = 3
    VECTOR = 4
    BARRIER = 5
    SCALAR_WORK = 6  # on the chip alone. Only a recording has these; its events leave them out
    MOVE = 7  # a copy between two of a Cube core's memories, or between one of them and UB
    MMAD = 8

    @property
    def verb(self) -> str:
        return self.name.lower().removeprefix("scalar_")


class Flag(IntFlag):
    ATOMIC = 1
    WHOLE_BLOCKS = 2  # a DataCopy, which moves whole 32-byte blocks
    PAD_CALL = 4  # a DataCopyPad. A copy with neither flag is whichever of the two can make it
    MULTI_DIM = 8  # an NDDMA load
    PICKED_FROM = 16  # a load of which the computation takes only some elements
    FRACTAL = 32  # it has Cube's layouts on the chip, so UB's rules for rows do not hold
    FIXPIPE = 64  # it takes a block of C out of L0C, which is its buffer
    PAST_L2 = 128  # the kernel has asked that L2 not keep this tensor
    THREADS = 256  # made by the threads of a SIMT launch, on the vector pipe


MMAD_DTYPES = ("float16", "bfloat16", "float32", "int8", "int4")


class Site(NamedTuple):
    """A call in the kernel's source. `file` is relative to the operator's folder, and empty if there is none."""

    file: str
    line: int
    operation: str
    callers: tuple[str, ...] = ()  # the "path:line" of each call that led here, innermost first
    within: str = ""  # the "path:line" of the call itself, where a library makes it for this line

    @property
    def source(self) -> str | None:
        return f"{self.file}:{self.line}" if self.file else None

    @property
    def place(self) -> dict[str, Any]:
        """As a finding holds it."""
        return {"source": self.source, "callers": list(self.callers)}

    @property
    def told(self) -> str:
        """For a message. One caller is enough to tell the uses of a shared function apart."""
        if self.within:
            return f"{self.within} (called from {self.source})"
        return f"{self.source} (called from {self.callers[0]})" if self.callers else self.source or "an unknown line"


class Events(NamedTuple):
    """Columns of int64, with a row for each event or for a run of `times` like events in one group of tiles.

    A core that stores 100 floats in each of its tiles 1 to 3, from element 100 on, has the row
    `tile=1, start=100, stop=200, elements=100, times=3, low=100, high=400, step=100`.
    """

    core: Array  # its number in the launch; see Mix
    tile: Array  # of the first event, by its number in the launch
    group: Array
    kind: Array
    site: Array  # indexes Schedule.sites
    flags: Array
    # In global memory, in elements: the first event, then the whole run.
    tensor: Array  # indexes Schedule.tensors; -1 for none
    start: Array
    stop: Array
    elements: Array
    times: Array
    low: Array
    high: Array
    step: Array  # every call starts a multiple of this from `start`
    # The copy calls of one event.
    calls: Array
    bursts: Array  # in each call
    burst_bytes: Array  # payload; for vector work, the bytes computed
    stride: Array  # bytes from one burst's start to the next
    pad: Array  # bytes of padding asked for; of a recorded vector call, the bytes of its widest element
    # On chip, in bytes.
    buffer: Array  # indexes Schedule.buffers; -1 for none
    room: Array  # in one half of the buffer
    at: Array  # from the start of that half
    span: Array  # from `at` to the end of the last row
    pitch: Array  # from one row's start to the next
    address: Array  # in the buffer's memory

    @property
    def is_copy(self) -> Array:
        return self.kind <= int(Kind.STORE)

    @property
    def is_write(self) -> Array:
        return np.asarray(self.of(Kind.STORE) | self.of(Kind.SCALAR_STORE))

    @property
    def call_bytes(self) -> Array:
        return self.bursts * self.burst_bytes

    @property
    def transfers(self) -> Array:
        """The copy calls of the whole run."""
        return np.asarray(self.times * self.calls * self.is_copy)

    @property
    def mnk(self) -> tuple[Array, Array, Array]:
        """Of an MMAD, whose `pad` indexes MMAD_DTYPES."""
        return self.bursts, self.burst_bytes // 4, self.stride

    def of(self, kind: Kind) -> Array:
        return np.asarray(self.kind == int(kind))

    def flagged(self, flag: Flag) -> Array:
        return np.asarray(self.flags & int(flag) != 0)

    def take(self, rows: Array | slice) -> Events:
        return Events(*(column[rows] for column in self))

    def row(self, number: int) -> Any:
        """One row, in which every column is a plain integer."""
        values: list[Any] = [int(column[number]) for column in self]
        return Events(*values)


class Groups(NamedTuple):
    """Like tiles, with an entry for each group. In a recording each tile is a group of its own."""

    core: Array
    tile: Array  # the first
    tiles: Array  # how many
    elements: Array  # that each moves of the leading tensor


class Transfer(NamedTuple):
    """One copy call, in elements. A multi-dimensional load has `strides`, and then `sizes` are its loops."""

    tile: int  # on its core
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


def totals(keys: Array, values: Array, count: int) -> Array:
    """The sum of the values for each key below `count`. Unlike bincount, it is exact past 2^53."""
    sums = np.zeros(count, values.dtype)
    np.add.at(sums, keys, values)
    return sums
