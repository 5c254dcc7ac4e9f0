"""Which launches and copies a program has not yet waited for. On a device they may still be running."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from tilescope.base.arithmetic import Array
from tilescope.cpp.programs.allocations import Allocation, span
from tilescope.schedule.intervals import intersection

_EVERY_STREAM = -1


@dataclass(frozen=True)
class Use:
    user: str
    allocation: Allocation
    extent: range
    writes: bool
    is_atomic: bool = False
    exactly: Callable[[], Array] | None = field(default=None, compare=False)  # the bytes, if not all of the extent

    def conflicts_with(self, other: "Use") -> bool:
        meets = max(self.extent.start, other.extent.start) < min(self.extent.stop, other.extent.stop)
        matters = (self.writes or other.writes) and not (self.is_atomic and other.is_atomic)
        is_near = self.allocation is other.allocation and meets and matters
        return is_near and len(intersection(self._ranges(), other._ranges())) > 0

    def _ranges(self) -> Array:
        return self.exactly() if self.exactly else span(self.extent.start, self.extent.stop)


class Streams:
    """A handle is a stream's or an event's. Its clock counts, for each stream, the uses that come before it."""

    def __init__(self) -> None:
        self._clocks: defaultdict[int, Counter[int]] = defaultdict(Counter)
        self._pending: defaultdict[int, dict[Use, int]] = defaultdict(dict)  # by stream, each with its latest time

    def add(self, stream: int, use: Use) -> None:
        self._clocks[stream][stream] += 1
        self._pending[stream][use] = self._clocks[stream][stream]

    def follow(self, handle: int, earlier: int) -> None:
        self._clocks[handle] |= self._clocks[earlier]

    def wait(self, handle: int) -> None:
        if handle == _EVERY_STREAM:
            self._pending.clear()
        for stream, done in self._clocks[handle].items():
            self._pending[stream] = {use: time for use, time in self._pending[stream].items() if time > done}

    def pending(self, stream: int | None = None) -> Iterator[Use]:
        """Those that may run beside the next work of this stream, or else of the host."""
        known = Counter[int]() if stream is None else self._clocks[stream]
        for other, uses in self._pending.items():
            yield from (use for use, time in (uses.items() if other != stream else ()) if time > known[other])

    def in_the_way(self, use: Use, stream: int | None) -> Use | None:
        return next(filter(use.conflicts_with, self.pending(stream)), None)
