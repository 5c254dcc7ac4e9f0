"""The `io` that a tile body calls, and the record of what it asked for."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import mul
from typing import Any, Literal

import numpy as np

from tilescope.base.arithmetic import Array, Ints, row_major_strides
from tilescope.base.lazy import lazy
from tilescope.model.tensors import WORKSPACE, Tensor


@dataclass(frozen=True, eq=False)
class Operand:
    """Loaded data on its way to a computation. Positions count loaded elements and leave out padding."""

    load: int  # which of the tile's accesses
    start: Ints = 0
    table: Callable[..., Array] | None = None
    keys: tuple[Ints, ...] = ()
    is_whole: bool = False
    kept_in: str | None = None

    def at(self, start: Ints) -> Operand:
        """The data from position `start` on."""
        return replace(self, start=start)

    def gather(self, table: Callable[..., Array], *keys: Ints) -> Operand:
        """Output element i takes position `table(*keys)[i]`. `table` is called with plain integers."""
        return replace(self, table=table, keys=keys)

    def via(self, buffer: str) -> Operand:
        """Each load is laid out in this single buffer, so it serves later tiles whichever half they use."""
        return replace(self, kept_in=buffer)

    def whole(self) -> Operand:
        """All that was loaded, however long the store is: for a sum or any other step that mixes elements."""
        return replace(self, is_whole=True)

    @property
    def is_plain(self) -> bool:
        return self.table is None and isinstance(self.start, int) and self.start == 0


@dataclass(frozen=True, eq=False)
class Access:
    """One statement of the tile body, for many tiles: nested loops over a tensor, outermost first."""

    kind: Literal["load", "store", "scalar"]
    tensor: str
    buffer: str
    offset: Ints
    sizes: tuple[Ints, ...]
    strides: tuple[int, ...]
    call_loops: int = 0  # this many outer loops are separate copy calls
    dense: bool = False  # a multi-dimensional load, which fills UB with no padding between bursts
    pitch: int | None = None
    when: bool | Array = True
    pad: Ints = 0
    compute: Callable[..., Any] | None = None
    operands: tuple[Operand, ...] = ()
    computed: Ints | None = None
    line: tuple[str, int] = ("", 0)  # the file and line of the call

    @property
    def elements(self) -> Ints:
        return _product(self.sizes)

    @property
    def happens(self) -> bool | Array:
        return self.when & (self.elements > 0)

    @property
    def calls(self) -> Ints:
        return _product(self.sizes[: self.call_loops])

    @property
    def bursts(self) -> Ints:
        """In each call."""
        return 1 if self.dense else _product(self.sizes[self.call_loops : -1])

    @property
    def call_elements(self) -> Ints:
        """What each call moves. A multi-dimensional load counts an element that it repeats once."""
        loops = zip(self.sizes[self.call_loops :], self.strides[self.call_loops :], strict=True)
        return _product([size for size, stride in loops if stride or not self.dense])

    @property
    def reach(self) -> tuple[Ints, Ints]:
        """The first element touched and one past the last, from `offset`."""
        if self.strides == (1,):
            return 0, self.sizes[0]
        spans = [((size - 1) * stride, stride) for size, stride in zip(self.sizes, self.strides, strict=True)]
        return sum(s for s, stride in spans if stride < 0), sum(s for s, stride in spans if stride > 0) + 1

    @lazy
    def is_one_run(self) -> bool:
        """Whether one tile's transfer is contiguous in its tensor."""
        loops = zip(self.sizes, self.strides, row_major_strides([int(size) for size in self.sizes]), strict=True)
        return all(size == 1 or stride == packed for size, stride, packed in loops)

    def ub_rows(self, block: int) -> tuple[Ints, Ints, Ints]:
        """How the data lies in UB: rows, the elements of each, and the distance between their starts."""
        rows, length = (1, self.elements) if self.dense else (_product(self.sizes[:-1]), self.sizes[-1])
        return rows, length, -(-length // block) * block if self.pitch is None else self.pitch

    def rows(self, chosen: Array | slice | int) -> Access:
        """The same statement for some of its tiles. For a single tile, every value is a plain integer."""
        return replace(
            self,
            offset=pick(self.offset, chosen),
            sizes=tuple(pick(size, chosen) for size in self.sizes),
            when=pick(self.when, chosen),
            pad=pick(self.pad, chosen),
            computed=pick(self.computed, chosen),
        )


def pick(values: Any, chosen: Array | slice | int) -> Any:
    if not isinstance(values, np.ndarray):
        return values
    return values[chosen].item() if isinstance(chosen, int) else values[chosen]


def _product(sizes: Sequence[Ints]) -> Ints:
    return reduce(mul, sizes) if sizes else 1


def _whole(value: Any) -> Ints:
    if type(value) is int:
        return value
    array = np.asarray(value)
    if array.dtype.kind not in "iu":
        raise TypeError(f"offsets and lengths are whole numbers, but this one is {array.dtype.name}; use // for /")
    return array.astype(np.int64, copy=False) if array.ndim else int(array)


def _condition(value: Any) -> bool | Array:
    return np.asarray(value, bool) if np.ndim(value) else bool(value)


class TileIO:
    """A tile body's only way to global memory. Offsets and lengths count elements; a length of 0 does nothing."""

    def __init__(self, core: Array, number: Array, tensors: Mapping[str, Tensor], buffers: Collection[str]) -> None:
        self.core = core
        self.number = number  # of each tile on its core, from 0
        self.accesses: list[Access] = []
        self._tensors, self._buffers = tensors, buffers

    def load(
        self,
        tensor: str,
        offset: Ints,
        length: Ints,
        *,
        buffer: str | None = None,
        when: bool | Array = True,
        bursts: Ints | None = None,
        calls: Ints | None = None,
        stride: int = 0,
        pitch: int | None = None,
        pad: Ints = 0,
    ) -> Operand:
        """Copy into the buffer named like the tensor. Where `when` is false the buffer keeps its last load.

        `bursts` repeats the copy within one call, and `calls` as separate calls. Repeats start `stride` apart in the
        tensor and `pitch` apart in UB (by default, the next 32-byte block). `pad` is the padding asked for.
        """
        loops = _loops(length, bursts, calls, stride)
        access = Access(
            "load", tensor, buffer or tensor, _whole(offset), *loops, False, pitch, _condition(when), _whole(pad)
        )
        return self._add(access)

    def load_nd(
        self,
        tensor: str,
        offset: Ints,
        sizes: Sequence[Ints],
        strides: Sequence[int],
        *,
        call_loops: int = 0,
        buffer: str | None = None,
        when: bool | Array = True,
    ) -> Operand:
        """A multi-dimensional (NDDMA) load. A stride of 0 repeats data; the outer `call_loops` are separate calls."""
        loops = tuple(map(_whole, sizes)), tuple(map(int, strides)), call_loops
        return self._add(Access("load", tensor, buffer or tensor, _whole(offset), *loops, True, None, _condition(when)))

    def scalar(self, tensor: str, offset: Ints = 0) -> Operand:
        """Read one value for the whole tile. This is not a transfer."""
        return self._add(Access("scalar", tensor, "", _whole(offset), (1,), (1,)))

    def store(
        self,
        tensor: str,
        offset: Ints,
        length: Ints,
        compute: Callable[..., Any] | None,
        *operands: Operand,
        buffer: str | None = None,
        when: bool | Array = True,
        bursts: Ints | None = None,
        calls: Ints | None = None,
        stride: int = 0,
        pitch: int | None = None,
        computed: Ints | None = None,
    ) -> None:
        """Store `compute(*operands)`, or the one operand itself. Each operand arrives as a [tiles, length] array.

        `computed` is how many elements the vector unit works on, where that is not the number stored.
        """
        if not all(isinstance(operand, Operand) for operand in operands) or (compute is None and len(operands) != 1):
            raise TypeError("store takes a function and then values that io.load or io.scalar returned")
        loops = _loops(length, bursts, calls, stride)
        work = compute, operands, None if computed is None else _whole(computed)
        self._add(
            Access("store", tensor, buffer or tensor, _whole(offset), *loops, False, pitch, _condition(when), 0, *work)
        )

    def _add(self, access: Access) -> Operand:
        role = "output" if access.kind == "store" else "input"
        if access.tensor not in self._tensors or self._tensors[access.tensor].role not in (role, "updated"):
            names = [name for name, tensor in self._tensors.items() if tensor.role in (role, "updated")]
            if access.tensor == WORKSPACE:
                raise ValueError("the tiles of loop nests are independent, so a workspace needs a plain kernel")
            if role == "output" and len(names) == 1:
                raise ValueError(f"the output is named {names[0]!r}, not {access.tensor!r}")
            raise ValueError(f"there is no {role} {access.tensor!r}; the {role}s are {names}")
        if access.kind != "scalar" and access.buffer not in self._buffers:
            raise ValueError(f"there is no buffer {access.buffer!r}; the buffers are {list(self._buffers)}")
        caller = sys._getframe(2)
        vars(access)["line"] = caller.f_code.co_filename, caller.f_lineno
        self.accesses.append(access)
        return Operand(len(self.accesses) - 1)


def _loops(
    length: Ints, bursts: Ints | None, calls: Ints | None, stride: int
) -> tuple[tuple[Ints, ...], tuple[int, ...], int]:
    if bursts is not None and calls is not None:
        raise ValueError("give bursts or calls, not both")
    if (repeats := calls if bursts is None else bursts) is None:
        return (_whole(length),), (1,), 0
    return (_whole(repeats), _whole(length)), (int(stride), 1), int(calls is not None)
