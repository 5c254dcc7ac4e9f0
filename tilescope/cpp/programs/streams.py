"""Which launches a program has not yet waited for. On a device they may still be running."""

from collections import defaultdict
from typing import NamedTuple

from tilescope.cpp.programs.allocations import Allocation

_EVERY_STREAM = -1


class PendingUse(NamedTuple):
    kernel: str
    allocation: Allocation
    extent: range
    writes: bool


class Streams:
    """A handle is a stream's or an event's."""

    def __init__(self) -> None:
        self._before: defaultdict[int, set[PendingUse]] = defaultdict(set)

    def add(self, stream: int, use: PendingUse) -> None:
        self._before[stream].add(use)

    def follow(self, handle: int, earlier: int) -> None:
        self._before[handle] |= self._before[earlier]

    def wait(self, handle: int) -> None:
        if handle == _EVERY_STREAM:
            self._before.clear()
        done = self._before.pop(handle, set())
        for uses in self._before.values():
            uses -= done

    def in_the_way(self, allocation: Allocation, extent: range, writes: bool) -> PendingUse | None:
        """One with which the host's own access would race."""
        for use in set().union(*self._before.values()):
            meets = max(use.extent.start, extent.start) < min(use.extent.stop, extent.stop)
            if use.allocation is allocation and meets and (writes or use.writes):
                return use
        return None
