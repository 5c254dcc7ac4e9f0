"""One core's UB, or a Cube core's memories: real memory, and arrays that record the NumPy work done on them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from tilescope.base import words
from tilescope.base.arithmetic import BLOCK_BYTES, Array, round_up
from tilescope.base.families import Memory
from tilescope.kernels.python.log import Log
from tilescope.kernels.python.memory import junk_value
from tilescope.kernels.recorded.recording import RecordedBuffer
from tilescope.kernels.watching import AccessLog, Watched, views
from tilescope.model.unwritten import Region, Unwritten
from tilescope.schedule.events import Kind

_VECTOR = int(Kind.VECTOR)
_LEAST_ROOM = 2**24


class _Half(NamedTuple):
    start: int  # its address in this process
    stop: int
    buffer: LocalBuffer
    values: Array


class Ub:
    """Each half is memory of its own, which grows under an access past its end, so that a run can go on."""

    def __init__(
        self, log: Log, unwritten: Unwritten, ub_bytes: int, accesses: AccessLog | None, is_cube: bool
    ) -> None:
        self.log, self.unwritten, self.accesses = log, unwritten, accesses
        self.array_type = UbArray if accesses is None else Watched
        self.room = max(4 * ub_bytes, _LEAST_ROOM)  # for a kernel that is over its budget, but not wildly
        self._reserved, self._is_cube = Counter[Memory](), is_cube
        self._halves: list[_Half] = []
        self._latest: tuple[Array | None, int] = None, 0  # the last result, and the count of events after it

    def reserve(self, name: str, n_bytes: int, depth: int, memory: Memory) -> int:
        place = self._reserved[memory], self.log.site("InitBuffer"), memory
        entry = RecordedBuffer(name, round_up(n_bytes, BLOCK_BYTES), depth, *place)
        self._reserved[memory] += entry.n_bytes * depth
        return self.log.buffers.setdefault(entry, len(self.log.buffers))

    def check_room(self, n_bytes: int) -> None:
        if (needed := max(0, n_bytes, *self._reserved.values())) > self.room:
            memory = "one of its memories" if self._is_cube else "UB"
            raise MemoryError(f"It needs {words.size(needed)} of {memory}, too far past the end to go on")

    def make_half(self, buffer: LocalBuffer, length: int) -> Array:
        self.check_room(length * buffer.dtype.itemsize)
        values = np.full(length, buffer.junk, buffer.dtype)
        start = values.ctypes.data
        self._halves.append(_Half(start, start + values.nbytes, buffer, values))
        return values

    def release(self) -> None:
        """Buffers and their UB refer to each other, and thousands of blocks cannot wait for the collector."""
        self._halves.clear()

    def find(self, view: Array) -> tuple[_Half, int] | None:
        """The half in which a view begins, and how many bytes into it."""
        if view.base is not None:
            address = view.ctypes.data
            for half in self._halves:
                if half.start <= address < half.stop:
                    return half, address - half.start
        return None

    def compute(self, operation: str, n_bytes: int, result: Any) -> None:
        """Record vector work. Its result may be in a buffer, a temporary array or a scalar."""
        if self._is_cube:
            raise TypeError(f"A Cube core has no vector unit for this {operation}. It multiplies with core.mmad")
        buffer, at = -1, 0
        if isinstance(result, np.ndarray):
            if not result.size:
                return
            if result.base is not None and (found := self.find(result)):
                buffer, at, n_bytes = found[0].buffer.number, found[1], result.nbytes
            self._latest = result if result.nbytes == n_bytes else None, self.log.count + 1
        self.log.event(_VECTOR, operation, -1, 0, 1, n_bytes, 0, buffer, at, 0, 0, 0)

    def assign(self, destination: Array, value: Any) -> None:
        """`y[:n] = a + b` is one instruction, which writes to y, and not an Add and then a copy."""
        latest, count = self._latest
        dtype = getattr(value, "dtype", destination.dtype)
        if latest is not None and count == self.log.count and dtype == destination.dtype:
            is_temporary = latest.base is None
            if is_temporary and getattr(value, "base", None) is latest and (found := self.find(destination)):
                self.log.place_last(found[0].buffer.number, found[1], destination.nbytes)
                return
            if not is_temporary and _is_same_view(value, destination):
                return  # `y[:n] += 1` ends by assigning the view to itself
        is_scalar = not isinstance(value, list | tuple) and not getattr(value, "ndim", 0)
        operation = "fill" if is_scalar else "copy" if dtype == destination.dtype else "cast"
        self.compute(operation, destination.nbytes, destination)


def _is_same_view(one: object, other: Array) -> bool:
    alike = isinstance(one, np.ndarray) and (one.shape, one.strides) == (other.shape, other.strides)
    return alike and np.asarray(one).ctypes.data == other.ctypes.data


current_ub: ContextVar[Ub | None] = ContextVar("current_ub", default=None)


def _plain(value: Any) -> Any:
    if isinstance(value, UbArray):
        return value.view(np.ndarray)
    return value.__array__() if isinstance(value, LocalBuffer) else value


def _watched(value: Any) -> Any:
    return value.view(UbArray) if type(value) is np.ndarray else value


def _apply(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
    operands, given = [_plain(value) for value in inputs], options.get("out")
    if given:
        options["out"] = tuple(map(_plain, given))
    if "where" in options:
        options["where"] = _plain(options["where"])
    result = getattr(ufunc, method)(*operands, **options)
    if ub := current_ub.get():
        n_bytes = max(getattr(result, "nbytes", 0), getattr(operands[0], "nbytes", 0))
        ub.compute(ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}", n_bytes, result)
    if given and len(given) == 1:
        return given[0]
    return tuple(map(_watched, result)) if isinstance(result, tuple) else _watched(result)


class UbArray(np.ndarray[Any, np.dtype[Any]]):
    """A view of UB, or a value computed from one."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return _apply(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        ub = current_ub.get()
        before = ub.log.count if ub else 0
        result = super().__array_function__(function, types, arguments, options)
        made = arguments[0] if function is np.copyto and arguments else result
        is_new = function is np.copyto or (isinstance(made, np.ndarray) and made.flags.owndata)
        if ub and is_new and ub.log.count == before:  # np.where and its kin call no ufunc
            ub.compute(function.__name__, made.nbytes, made)
        return _watched(result)

    def __setitem__(self, where: Any, value: Any) -> None:
        plain = self.view(np.ndarray)
        plain[where] = value = views(value) if isinstance(value, LocalBuffer) else value
        if (ub := current_ub.get()) and isinstance(destination := plain[where], np.ndarray):
            ub.assign(destination, value)

    def fill(self, value: Any) -> None:
        self[...] = value

    def astype(self, *arguments: Any, **options: Any) -> Any:
        plain = self.view(np.ndarray)
        result = plain.astype(*arguments, **options)
        if (ub := current_ub.get()) and result.dtype != plain.dtype:
            ub.compute("cast", max(result.nbytes, plain.nbytes), result)
        return _watched(result)

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))

    def __str__(self) -> str:
        return str(self.view(np.ndarray))


class LocalBuffer(NDArrayOperatorsMixin):
    """A part of UB, which `core.buffer` reserves. It acts as a flat NumPy array: the half that is in use."""

    __hash__ = object.__hash__  # so that one given in a tensor's place gets a message of ours

    def __init__(self, ub: Ub, name: str, length: int, dtype: np.dtype[Any], depth: int, memory: Memory) -> None:
        self._ub, self._length, self._depth = ub, length, depth
        self._halves: dict[int, Array] = {}
        self._half = -1
        self.name, self.dtype, self.memory = name, dtype, memory
        self.number = ub.reserve(name, length * dtype.itemsize, depth, memory)
        self.junk = junk_value(ub.unwritten.junk_in(Region("buffer", name)), dtype)

    def alloc(self, length: int | None = None) -> Array:
        """Move on to the next half, as AllocTensor does, and give a view of its first `length` elements."""
        self.next_half()
        view: Array = self[:length]
        return view

    def next_half(self) -> None:
        self._half = (self._half + 1) % self._depth

    def reaching(self, length: int = 0) -> Array:
        """The memory of the half in use, in whole blocks and at least this long."""
        self._half = max(self._half, 0)
        known = self._halves.get(self._half)
        if known is not None and length <= len(known):
            return known
        length = round_up(max(length, self._length, 1), BLOCK_BYTES // self.dtype.itemsize)
        values = self._halves[self._half] = self._ub.make_half(self, length)
        if known is not None:
            values[: len(known)] = known
        return values

    def half_in_use(self, where: Any = None) -> Array:
        """NumPy would cut short a slice that passes the end. A device does not, so here it is an overrun."""
        length = self._length
        if type(where) is slice and where.stop is not None and where.stop > length:
            length = int(where.stop)
            if length > round_up(self._length, BLOCK_BYTES // self.dtype.itemsize):
                n_bytes = min(length * self.dtype.itemsize, 2**56)
                self._ub.log.event(_VECTOR, "slice", -1, 0, 1, n_bytes, 0, self.number, 0, 0, 0, 0)
        return self.reaching(length)[:length].view(self._ub.array_type)

    def __getitem__(self, where: Any) -> Any:
        return self.half_in_use(where)[where]

    def __setitem__(self, where: Any, value: Any) -> None:
        self.half_in_use(where)[where] = value

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Any]:
        return iter(self.half_in_use())

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.half_in_use(), name)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.reaching()[: self._length], dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if self._ub.accesses is not None:
            return self.half_in_use().__array_ufunc__(ufunc, method, *inputs, **options)  # type: ignore[arg-type]
        return _apply(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        return function(*map(views, arguments), **{name: views(value) for name, value in options.items()})

    def __repr__(self) -> str:
        return f"{self.name} = {self.half_in_use()}"
