"""What a plain Cube kernel is given: one Cube core, with its memories and the four calls that pass data through."""

from typing import SupportsIndex

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import is_float
from tilescope.base.families import Memory
from tilescope.kernels.fractals import FRACTAL_BYTES, SUM_BYTES, padded
from tilescope.kernels.python.core import AnyCore, counted, near
from tilescope.kernels.python.ub import LocalBuffer
from tilescope.schedule.events import MMAD_DTYPES, Flag, Kind

_MEMORIES = {memory.name: memory for memory in (Memory.L1, Memory.L0A, Memory.L0B, Memory.L0C)}
_FRACTAL = int(Flag.FRACTAL)


class CubeCore(AnyCore):
    """A matrix on the chip is a view of its buffer, which may be sliced and passed on but not computed with."""

    def buffer(
        self, name: str, length: SupportsIndex, memory: str, dtype: object = None, depth: int = 1
    ) -> LocalBuffer:
        """Reserve part of L1, L0A, L0B or L0C. By default L0C holds the sums of the case's dtype."""
        if memory not in _MEMORIES:
            raise ValueError(f"memory is {words.listed(map(repr, _MEMORIES), 'or')}, not {words.quoted(memory)}")
        if dtype is None and memory == "L0C":
            dtype = "int32" if self.dtype.startswith("int") else "float32"
        return self._reserve(name, length, dtype, depth, _MEMORIES[memory])

    def load(
        self,
        into: LocalBuffer,
        tensor: str,
        offset: SupportsIndex,
        shape: tuple[SupportsIndex, SupportsIndex],
        stride: SupportsIndex,
    ) -> Array:
        """Copy a matrix, whose rows lie `stride` apart in GM, to the next half of a buffer in L1."""
        source, offset, stride = self._memory[tensor], near(offset), counted(stride, "stride")
        rows, columns = (counted(side, "A matrix's side") for side in shape)
        _require(into, "A load goes", Memory.L1)
        if into.dtype != source.dtype:
            raise TypeError(f"{tensor} is {source.dtype} and the buffer is {into.dtype}, and a copy does not convert")
        if rows and columns:
            size, length = source.itemsize, columns * source.itemsize
            in_gm = source.number, offset * size, rows, length, near(stride) * size * (rows > 1)
            self._log.event(Kind.LOAD, "DataCopy", *in_gm, into.number, 0, length, 0, _FRACTAL)
        place = self._matrix_in(into, rows, columns, "DataCopy")
        if place.size:
            place[...] = source.read(offset, rows, columns, stride)
        return place.view(self._ub.array_type)

    def move(self, into: LocalBuffer, matrix: Array) -> Array:
        """Copy a matrix, or a slice or the transpose of one, from L1 to the next half of a buffer in L0A or L0B."""
        _require(into, "A move goes", Memory.L0A, Memory.L0B)
        values = self._values(matrix, "A move takes its matrix", Memory.L1)
        if into.dtype != values.dtype:
            raise TypeError(f"The matrix is {values.dtype} and the buffer is {into.dtype}, and a move does not convert")
        rows, columns = values.shape
        height, width = padded(into.memory, rows, columns, values.itemsize)
        if fractals := height * width * values.itemsize // FRACTAL_BYTES:
            moved = fractals, FRACTAL_BYTES, 0, into.number, 0, FRACTAL_BYTES, 0, _FRACTAL
            self._log.event(Kind.MOVE, "LoadData", -1, 0, *moved)
        place = self._matrix_in(into, rows, columns, "LoadData")
        place[...] = values
        return place.view(self._ub.array_type)

    def mmad(self, into: LocalBuffer, a: Array, b: Array, *, add: bool = False) -> Array:
        """Multiply into the next half of a buffer in L0C or, with `add`, on to the sums in its present half."""
        _require(into, "Mmad's sums go", Memory.L0C)
        left, right = self._values(a, "Mmad takes a", Memory.L0A), self._values(b, "Mmad takes b", Memory.L0B)
        (m, k), n = left.shape, right.shape[1]
        if len(right) != k:
            raise ValueError(f"Mmad cannot multiply {words.shape(left.shape)} by {words.shape(right.shape)}")
        dtype, sum_dtype = left.dtype.name, "float32" if is_float(left.dtype) else "int32"
        if dtype not in MMAD_DTYPES or (right.dtype.name, into.dtype.name) != (dtype, sum_dtype):
            raise TypeError("Mmad multiplies two matrices of one float dtype into float32, or two of int8 into int32")
        if m * n * k:
            product = m, n * SUM_BYTES, k, into.number, 0, n * SUM_BYTES, MMAD_DTYPES.index(dtype), _FRACTAL
            self._log.event(Kind.MMAD, "Mmad", -1, 0, *product)
        sums = self._matrix_in(into, m, n, "Mmad", turn=not add)
        if k:
            wide = np.float32 if is_float(left.dtype) else np.float64  # which is exact for int8, and fast
            terms = (left.astype(wide) @ right.astype(wide)).astype(sums.dtype, copy=False)
            sums[...] = sums + terms if add else terms
        return sums.view(self._ub.array_type)

    def fixpipe(
        self, tensor: str, offset: SupportsIndex, sums: Array, stride: SupportsIndex, *, atomic: bool = False
    ) -> None:
        """Store sums from L0C in the tensor's dtype, with their rows `stride` apart. `atomic` adds them to GM."""
        target, offset, stride = self._writable(tensor), near(offset), near(counted(stride, "stride"))
        values = self._values(sums, "Fixpipe takes its sums", Memory.L0C)
        if values.size and (found := self._ub.find(sums)):
            size, (rows, columns), flags = target.itemsize, values.shape, _FRACTAL | Flag.FIXPIPE | Flag.ATOMIC * atomic
            in_gm = target.number, offset * size, rows, columns * size, stride * size * (rows > 1)
            self._log.event(Kind.STORE, "Fixpipe", *in_gm, found[0].buffer.number, found[1], columns * size, 0, flags)
            target.write(offset, stride, values.astype(target.dtype), np.add if atomic else None)

    def _matrix_in(self, buffer: LocalBuffer, rows: int, columns: int, operation: str, turn: bool = True) -> Array:
        if turn:
            buffer.next_half()
        height, width = padded(buffer.memory, rows, columns, buffer.dtype.itemsize)
        if height * width > len(buffer):
            message = (
                f"A matrix of {rows:,} × {columns:,} takes {height * width:,} elements in {buffer.memory.label}, with "
                f"its padding, and the buffer {buffer.name} holds {len(buffer):,}."
            )
            self._log.fault("buffer_overrun", message, self._log.site(operation))
        return buffer.reaching(height * width)[: height * width].reshape(height, width)[:rows, :columns]

    def _values(self, matrix: object, what: str, memory: Memory) -> Array:
        if isinstance(matrix, np.ndarray) and matrix.ndim == 2:
            found = self._ub.find(matrix)
            if not matrix.size or (found and found[0].buffer.memory == memory):
                return matrix.view(np.ndarray)
        raise TypeError(f"{what} from {memory.label}: give what the call that put it there has returned")


def _require(buffer: object, what: str, *memories: Memory) -> None:
    if not (isinstance(buffer, LocalBuffer) and buffer.memory in memories):
        raise TypeError(f"{what} into a buffer in {words.listed((one.label for one in memories), 'or')}")
