"""What a plain kernel is given: one core, with its UB and its copy instructions."""

from collections.abc import Mapping
from operator import index as whole
from typing import Any, SupportsIndex

import numpy as np

from tilescope.base import limits, words
from tilescope.base.arithmetic import BLOCK_BYTES, Array, round_up
from tilescope.base.dtypes import dtype_name, numpy_dtype
from tilescope.base.families import Memory
from tilescope.kernels.launch import Launch
from tilescope.kernels.python.log import hand_back
from tilescope.kernels.python.memory import GlobalMemory, GmTensor
from tilescope.kernels.python.ub import LocalBuffer, Ub
from tilescope.kernels.watching import in_tensor
from tilescope.schedule.events import Flag, Kind

_ATOMICS: Mapping[object, np.ufunc | None] = {
    False: None,
    True: np.add,
    "add": np.add,
    "max": np.maximum,
    "min": np.minimum,
}
_FARTHEST = 2**56  # an offset is recorded as no larger, so that sums of bytes stay inside int64
_ATOMIC, _WHOLE_BLOCKS = int(Flag.ATOMIC), int(Flag.WHOLE_BLOCKS)


class AnyCore:
    """Offsets, counts, strides and pitches are in elements. The shapes are not here: only the host knows them."""

    def __init__(self, index: int, launch: Launch, memory: GlobalMemory, ub: Ub) -> None:
        self.index, self.count = index, launch.block_dim
        self.tiling, self.key, self.attrs = launch.tiling, launch.key, launch.attrs
        self.dtype, self.itemsize, self.dtypes = launch.dtype, launch.itemsize, launch.dtypes
        self._memory, self._ub, self._log = memory, ub, ub.log

    def barrier(self) -> None:
        """Wait until every core is at a barrier, as SyncAll does."""
        self._log.event(Kind.BARRIER, "SyncAll", -1, 0, 1, 0, 0, -1, 0, 0, 0, 0)
        hand_back(at_barrier=True)

    def _writable(self, name: str) -> GmTensor:
        if (tensor := self._memory[name]).is_input:
            raise ValueError(f"{name} is an input. To update it in place, declare an Output of the same name")
        return tensor

    def _reserve(self, name: str, length: SupportsIndex, dtype: object, depth: int, memory: Memory) -> LocalBuffer:
        if not isinstance(name, str):
            raise TypeError('A buffer needs a name first, as in core.buffer("x", length)')
        if not 1 <= whole(depth) <= limits.BUFFER_DEPTH:
            raise ValueError(f"A buffer's depth is from 1 to {limits.BUFFER_DEPTH:,}, not {depth:,}")
        named = self.dtypes.get(name, self.dtype) if dtype is None else dtype_name(dtype)
        return LocalBuffer(
            self._ub, name, min(counted(length, "length"), 2**40), numpy_dtype(named), whole(depth), memory
        )


class Core(AnyCore):
    """A vector core."""

    def buffer(self, name: str, length: SupportsIndex, dtype: object = None, depth: int = 1) -> LocalBuffer:
        """Reserve UB, as InitBuffer does. The dtype is by default that of the tensor of this name, or the case's."""
        return self._reserve(name, length, dtype, depth, Memory.UB)

    def load(
        self,
        into: LocalBuffer | Array,
        tensor: str,
        offset: SupportsIndex,
        count: SupportsIndex,
        *,
        bursts: SupportsIndex | None = None,
        stride: SupportsIndex | None = None,
        pitch: SupportsIndex | None = None,
        pad: float | None = None,
        whole_blocks: bool = False,
    ) -> Array:
        """Copy from GM into a buffer's next half, or to where a view begins, and give a view of what arrived.

        With `bursts` the view has a row for each. The rest of a row's last 32-byte block is filled with `pad`, and is
        then part of the view; without `pad` it holds junk.
        """
        source, count = self._memory[tensor], counted(count, "count")
        rows = 1 if bursts is None else counted(bursts, "bursts")
        padded = round_up(count, BLOCK_BYTES // source.itemsize)
        count = padded if whole_blocks else count
        shown = count if pad is None else padded
        if isinstance(into, LocalBuffer):
            into.next_half()
        if not rows or not count:
            return np.empty(shown if bursts is None else (rows, shown), source.dtype).view(self._ub.array_type)
        steps = _steps(rows, count if stride is None else stride, padded if pitch is None else pitch)
        offset, flags = near(offset), _WHOLE_BLOCKS * whole_blocks
        place, buffer = self._copy(Kind.LOAD, into, source, offset, rows, count, *steps, shown - count, flags)
        if count < padded:
            place[:, count:] = pad if pad is not None else _junk_as(buffer, source)
        place[:, :count] = source.read(offset, rows, count, steps[0])
        return (place[0, :shown] if bursts is None else place[:, :shown]).view(self._ub.array_type)

    def store(
        self,
        tensor: str,
        offset: SupportsIndex,
        source: LocalBuffer | Array,
        count: SupportsIndex | None = None,
        *,
        bursts: SupportsIndex | None = None,
        stride: SupportsIndex | None = None,
        pitch: SupportsIndex | None = None,
        atomic: bool | str = False,
        whole_blocks: bool = False,
    ) -> None:
        """Copy from a buffer, or a view of one, to GM. Without `count` it is all of it, with a burst for each row."""
        target = self._writable(tensor)
        if atomic not in _ATOMICS:
            raise ValueError(f"atomic is True, 'add', 'max' or 'min', not {words.quoted(atomic)}")
        if not isinstance(source, LocalBuffer | np.ndarray):
            raise _not_in_ub()
        if count is None:
            count = source.shape[-1] if source.ndim else 1
        if source.ndim == 2:
            bursts = len(source) if bursts is None else bursts
            pitch = source.strides[0] // source.itemsize if pitch is None else pitch
        count, rows = counted(count, "count"), 1 if bursts is None else counted(bursts, "bursts")
        padded = round_up(count, BLOCK_BYTES // target.itemsize)
        count = padded if whole_blocks else count
        if rows and count:
            steps = _steps(rows, count if stride is None else stride, padded if pitch is None else pitch)
            offset, flags = near(offset), _WHOLE_BLOCKS * whole_blocks | _ATOMIC * bool(atomic)
            place, _ = self._copy(Kind.STORE, source, target, offset, rows, count, *steps, 0, flags)
            target.write(offset, steps[0], place[:, :count], _ATOMICS[atomic])

    def get_value(self, tensor: str, offset: SupportsIndex) -> Any:
        """Read one element of GM with the scalar unit. An integer comes as a Python int, which cannot overflow."""
        source, offset = self._memory[tensor], near(offset)
        self._scalar(Kind.SCALAR_LOAD, "GetValue", source, offset)
        value = source.read(offset, 1, 1, 0)[0, 0]
        return int(value) if source.dtype.kind in "iu" else value

    def set_value(self, tensor: str, offset: SupportsIndex, value: Any) -> None:
        """Write one element of GM with the scalar unit."""
        target, offset = self._writable(tensor), near(offset)
        self._scalar(Kind.SCALAR_STORE, "SetValue", target, offset)
        target.write(offset, 0, np.asarray(value).astype(target.dtype).reshape(1, 1))

    def _scalar(self, kind: Kind, operation: str, tensor: GmTensor, offset: int) -> None:
        size = tensor.itemsize
        self._log.event(kind, operation, tensor.number, offset * size, 1, size, 0, -1, 0, 0, 0, 0)
        if (log := self._ub.accesses) is not None:
            element = in_tensor(tensor.position, size, offset)
            log.note(*([element], None) if kind == Kind.SCALAR_LOAD else ([], element))

    def _copy(
        self,
        kind: Kind,
        local: LocalBuffer | Array,
        tensor: GmTensor,
        offset: int,
        rows: int,
        count: int,
        stride: int,
        pitch: int,
        pad: int,
        flags: int,
    ) -> tuple[Array, LocalBuffer]:
        """Record a copy. Gives its rows in UB, each to the end of its last block, and their buffer."""
        buffer, at, memory = self._locate(local, tensor)
        size, padded = tensor.itemsize, round_up(count, BLOCK_BYTES // tensor.itemsize)
        if max(rows * count, rows * stride, rows * pitch) > _FARTHEST:
            raise OverflowError("This copy spans more than 2^56 elements")
        operation = "DataCopy" if flags & _WHOLE_BLOCKS else "DataCopyPad"
        in_gm = tensor.number, offset * size, rows, count * size, stride * size
        self._log.event(kind, operation, *in_gm, buffer.number, at, pitch * size, pad * size, flags)
        if flags & _WHOLE_BLOCKS and stride * size % BLOCK_BYTES:
            message = f"A copy of whole blocks has bursts {stride * size:,} B apart, which is not whole blocks."
            self._log.fault("unsupported_copy", message, self._log.site(operation), "Leave out whole_blocks.")
        self._ub.check_room(rows * count * size)
        end = at + ((rows - 1) * pitch + padded) * size
        if memory is None or end > memory.nbytes:
            memory = buffer.reaching(-(-end // buffer.dtype.itemsize))
        place = np.ndarray((rows, padded), tensor.dtype, memory, at, (pitch * size, size))
        if (log := self._ub.accesses) is not None:
            far, near = in_tensor(tensor.position, size, offset, rows, count, stride), log.runs(place[:, :count])
            log.note(*([far], near) if kind == Kind.LOAD else ([near, far] if flags & _ATOMIC else [near], far))
        return place, buffer

    def _locate(self, local: LocalBuffer | Array, tensor: GmTensor) -> tuple[LocalBuffer, int, Array | None]:
        """A buffer, the bytes from the start of its half, and for a view that half's memory."""
        found = self._ub.find(local) if isinstance(local, np.ndarray) else None
        if not found and not isinstance(local, LocalBuffer):
            raise _not_in_ub()
        if local.dtype != tensor.dtype:
            raise TypeError(
                f"{tensor.name} is {tensor.dtype} and the buffer is {local.dtype}, and a copy does not convert. "
                f"Go through a buffer of {tensor.dtype}"
            )
        if isinstance(local, LocalBuffer):
            return local, 0, None
        assert found
        if local.ndim > 2 or (local.ndim and local.shape[-1] > 1 and local.strides[-1] != local.itemsize):
            raise ValueError("A copy takes a row, or rows, of neighbouring elements. Rearrange them in a buffer first")
        return found[0].buffer, found[1], found[0].values


def _not_in_ub() -> TypeError:
    return TypeError("A copy goes to or from a buffer, and this value is in none. Put it there first: y[:n] = value")


def _junk_as(buffer: LocalBuffer, tensor: GmTensor) -> Any:
    """The buffer's junk, for a load into a view of it that has another dtype too."""
    if buffer.dtype == tensor.dtype:
        return buffer.junk
    return np.full(8, buffer.junk, buffer.dtype).view(tensor.dtype)[0]


def counted(value: SupportsIndex, what: str) -> int:
    if (number := whole(value)) < 0:
        raise ValueError(f"{what} is {number:,}, and cannot be negative")
    return number


def near(offset: SupportsIndex) -> int:
    number = whole(offset)
    return number if -_FARTHEST <= number <= _FARTHEST else _FARTHEST if number > 0 else -_FARTHEST


def _steps(rows: int, stride: SupportsIndex, pitch: SupportsIndex) -> tuple[int, int]:
    return (counted(stride, "stride"), counted(pitch, "pitch")) if rows > 1 else (0, 0)
