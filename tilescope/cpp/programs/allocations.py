"""A program's memory as ACL hands it out. An allocation is the only tensor that there is."""

from bisect import bisect_right, insort
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from tilescope.base.arithmetic import Array, round_up
from tilescope.cpp.programs.calls import Launched
from tilescope.schedule.intervals import intersection, no_ranges, union

# Nothing is mapped here, so host code that uses such an address crashes, as it would beside a device.
# Its halves are unlike any usual number, so that a word of data is not taken for a pointer.
_FIRST_ADDRESS = 0x6D3B_A5C0_0000
_GUARD_BYTES = 2**20  # either side, in which a stray pointer still belongs to the allocation
Side = Literal["device", "host", "both"]


def span(start: int, stop: int) -> Array:
    return np.array([[start, stop]], np.int64) if start < stop else no_ranges()


def joined(*ranges: Array) -> Array:
    return union(*np.concatenate(ranges).T)


@dataclass(eq=False)
class Allocation:
    address: int
    n_bytes: int
    side: Side
    data: Array | None = None  # it is replaced and never changed, once a launch has it
    unset: Array = field(default_factory=no_ranges)
    name: str = ""  # that of the last parameter that it was passed as
    is_freed: bool = False
    writer: tuple[Launched, int] | None = None  # the launch that answers for its contents, and its buffer there
    is_shared: bool = False  # a launch holds `data`

    def __str__(self) -> str:
        return self.name or f"an allocation of {self.n_bytes:,} B"

    def get(self, start: int, stop: int, fresh_byte: int) -> tuple[Array, Array]:
        """Some bytes, and the ranges among them that are unset."""
        data = np.full(stop - start, fresh_byte, np.uint8) if self.data is None else self.data[start:stop]
        return data, intersection(self.unset, span(start, stop)) - start

    def put(self, start: int, data: Array, unset: Array, fresh_byte: int) -> None:
        stop = start + len(data)
        if self.data is None or self.is_shared:
            self.data = np.full(self.n_bytes, fresh_byte, np.uint8) if self.data is None else self.data.copy()
        self.data[start:stop], self.is_shared = data, False
        kept = intersection(self.unset, joined(span(0, start), span(stop, self.n_bytes)))
        self.unset = joined(kept, unset + start)
        self.writer = None if len(data) == self.n_bytes else self.writer


class Allocations:
    def __init__(self) -> None:
        self._at: dict[int, Allocation] = {}
        self._addresses: list[int] = []
        self._next = _FIRST_ADDRESS

    def on_device(self, n_bytes: int) -> Allocation:
        """Addresses are never used twice, so a freed one is always known as such."""
        made = self.add(Allocation(self._next, n_bytes, "device", unset=span(0, n_bytes)))
        self._next += round_up(n_bytes, _GUARD_BYTES) + 2 * _GUARD_BYTES
        return made

    def add(self, allocation: Allocation) -> Allocation:
        if allocation.address not in self._at:
            insort(self._addresses, allocation.address)
        self._at[allocation.address] = allocation
        return allocation

    def forget(self, allocation: Allocation) -> None:
        del self._at[allocation.address]
        self._addresses.remove(allocation.address)

    def holding(self, address: int) -> Allocation | None:
        guard = _GUARD_BYTES if _FIRST_ADDRESS - _GUARD_BYTES <= address < self._next else 0
        position = bisect_right(self._addresses, address + guard) - 1
        found = self._at[self._addresses[position]] if position >= 0 else None
        return found if found and address < found.address + max(found.n_bytes + guard, 1) else None

    def pointed_to(self, content: Array) -> Iterator[tuple[int, Allocation, int]]:
        """Each word of these bytes that is an address of device memory: where it is, whose, and the offset."""
        words = content[: len(content) // 8 * 8].view(np.int64)
        for at, address in enumerate(words.tolist()):
            if (found := self.holding(address)) and found.side != "host":
                yield 8 * at, found, address - found.address
