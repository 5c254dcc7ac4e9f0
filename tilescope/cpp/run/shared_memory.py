"""The file in memory that holds the arrays of one exchange with a worker. A large tensor is run on where it lies."""

import mmap
import os

import numpy as np

from tilescope.base.arithmetic import Array, round_up
from tilescope.base.errors import TooLarge
from tilescope.cpp.run.launch import NO_MEMORY

MAPPED_BYTES = 2**18  # a smaller array is quicker to copy than to map
_ALIGNMENT = 2**16  # of those that may be mapped, at both ends; no system has larger pages


class SharedMemory:
    def __init__(self, descriptor: int, start: mmap.mmap | None = None) -> None:
        """`start` is a lasting map of the file's first bytes, through which a copy takes half as long."""
        self.descriptor, self._end, self._start = descriptor, 0, np.frombuffer(start or b"", np.uint8)
        self._mapped: dict[int, tuple[int, Array]] = {}  # by address. An array that is kept keeps its address

    def put(self, flat: Array) -> int:
        """Where these bytes lie, after they have been copied there if need be."""
        if (at := self.offset_of(flat)) < 0:
            at = self._room_for(flat.size)
            if 0 < at + flat.size <= len(self._start):
                self._start[at : at + flat.size] = flat
            elif os.pwrite(self.descriptor, flat.data, at) < flat.size:
                raise TooLarge(NO_MEMORY, "memory")
        return at

    def copy(self, at: int, n_bytes: int) -> Array:
        if at + n_bytes <= len(self._start):
            return self._start[at : at + n_bytes].copy()
        array = np.empty(n_bytes, np.uint8)
        os.preadv(self.descriptor, [array.data], at)
        return array

    def view(self, at: int, n_bytes: int) -> Array:
        """For the worker, which then puts nothing over it."""
        if n_bytes < MAPPED_BYTES:
            return self.copy(at, n_bytes)
        self._end = max(self._end, round_up(at + n_bytes, _ALIGNMENT))
        array = np.frombuffer(mmap.mmap(self.descriptor, n_bytes, prot=mmap.PROT_READ, offset=at), np.uint8)
        self.note_mapped(array, at)
        return array

    def place_for(self, n_bytes: int, contents: Array | None) -> int:
        """Where a tensor is to be mapped from, or -1 if it is not to be."""
        if n_bytes < MAPPED_BYTES:
            return -1
        at = self._room_for(n_bytes) if contents is None else self.offset_of(contents)
        try:  # a page for which there is no room would otherwise crash the kernel that first touches it
            status = os.fstat(self.descriptor)
            if min(status.st_size, 512 * status.st_blocks) < self._end:
                os.posix_fallocate(self.descriptor, 0, self._end)
        except OSError:
            raise TooLarge(NO_MEMORY, "memory") from None
        return at

    def note_mapped(self, array: Array, at: int) -> None:
        self._mapped[array.ctypes.data] = at, array

    def offset_of(self, array: Array) -> int:
        return self._mapped.get(array.ctypes.data, (-1,))[0] if array.nbytes >= MAPPED_BYTES else -1

    def _room_for(self, n_bytes: int) -> int:
        alignment = _ALIGNMENT if n_bytes >= MAPPED_BYTES else 1
        at = round_up(self._end, alignment)
        self._end = round_up(at + n_bytes, alignment)
        return at
