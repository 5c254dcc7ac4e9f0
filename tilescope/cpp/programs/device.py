"""The device, as a program's host code finds it through ACL. include/program/acl.h makes the requests."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tilescope.base import limits, words
from tilescope.base.arithmetic import BLOCK_BYTES, Array, round_up
from tilescope.base.errors import TooLarge
from tilescope.cpp.opdef.tiling_struct import Described
from tilescope.cpp.programs.allocations import Allocation, Allocations, joined, span
from tilescope.cpp.programs.building import BuiltProgram, name_of
from tilescope.cpp.programs.calls import (
    DeviceBuffer,
    KernelCall,
    KernelParameter,
    Launched,
    is_only_padding,
    parameters_of,
)
from tilescope.cpp.programs.gm_alloc import hand_to_host, take_from_host
from tilescope.cpp.programs.process import HostProcess
from tilescope.cpp.programs.streams import Streams, Use
from tilescope.cpp.run.jobs import HostFault
from tilescope.cpp.run.launch import JUNK_BYTES, BytesArgument, Pointer
from tilescope.model.finding_kinds import Severity
from tilescope.model.unwritten import Junk
from tilescope.schedule.events import Flag, Site
from tilescope.schedule.intervals import complement, intersection, no_ranges

_INVALID = 100000  # ACL_ERROR_INVALID_PARAM
_LARGEST_TABLE_BYTES = 4096  # an allocation up to this size may hold pointers to others
_MOST_WATCHED = 64  # gaps of an allocation: the host looks through them at each of its accesses
Place = Callable[[], Site]  # it takes a while to look one up


class Layouts(NamedTuple):
    """What a library says of itself."""

    sites: Sequence[Described]
    structs: Sequence[Described]
    offered: int | None = None  # the site that is there for Python

    @classmethod
    def of(cls, announced: Sequence[Described]) -> "Layouts":
        sites = [item["struct"] for item in announced if item["owner"] == "<<<"]
        structs = {item["struct"]["name"]: item["struct"] for item in announced if "<<<" not in item["owner"]}
        offered = next((item["struct"]["n_bytes"] for item in announced if item["owner"] == "<<< offered"), None)
        return cls(sites, list(structs.values()), offered)


class Device:
    """Each request is a method, which is given its place and its numbers. What is found gathers in `events`."""

    def __init__(self, built: BuiltProgram, host: HostProcess, fill: Junk) -> None:
        self._built, self._host, self._fill = built, host, fill
        self.allocations, self._streams = Allocations(), Streams()
        self.layouts = Layouts((), ())
        self.events: list[Launched | HostFault] = []
        self.with_unwritten_copies: dict[Launched, None] = {}  # the host has copied back bytes that hold nothing
        self._told: set[Use] = set()  # copies that the host has been seen to race with
        self._with_gaps: dict[Allocation, None] = {}  # of GmAlloc, whose gaps the host has not yet touched
        self._captured: list[Callable[[int], object]] | None = None
        self._graphs: dict[int, list[Callable[[int], object]]] = {}

    def _fault(self, place: Place, name: str, message: str, severity: Severity = "error") -> int:
        self.events.append(HostFault(name, message, place(), severity))
        return _INVALID

    # Memory

    def allocate(self, place: Place, n_bytes: int) -> int:
        if not 0 < n_bytes <= limits.ALLOCATION_BYTES:
            raise TooLarge(
                f"{place().source} allocates {words.size(n_bytes % 2**64)}, "
                f"and one allocation may have up to {words.size(limits.ALLOCATION_BYTES)}.",
                "memory",
            )
        return self.allocations.on_device(n_bytes).address

    def note_host(self, place: Place, address: int, n_bytes: int, is_for_both: int) -> None:
        made = self.allocations.add(Allocation(address, n_bytes, "both" if is_for_both else "host"))
        if is_for_both:
            made.unset = span(0, n_bytes)
            hand_to_host(self._host, made)

    def free(self, place: Place, address: int) -> int:
        found = self.allocations.holding(address)
        if found and found.side == "device" and found.address == address and not found.is_freed:
            found.is_freed, found.data, found.writer = True, None, None
            return 0
        cause = f"{found}, which is freed already" if found and found.is_freed else "what aclrtMalloc did not give"
        return self._fault(place, "host_error", f"aclrtFree is given {cause}.", "warning") if address else _INVALID

    def free_host(self, place: Place, address: int) -> int:
        found = self.allocations.holding(address)
        if found and found.side != "device" and found.address == address:
            self._use(place, Use("The host", found, range(found.n_bytes), True), None)
            self._with_gaps.pop(found, None)
            self.allocations.forget(found)
            return 0
        message = "This frees host memory that is freed already, or that ACL did not give."
        return self._fault(place, "host_error", message, "warning") if address else _INVALID

    def copy(self, place: Place, to: int, room: int, source: int, n_bytes: int, stream: int | None = None) -> int:
        if self._is_captured(stream, partial(self.copy, place, to, room, source, n_bytes)):
            return 0
        extents = (source, n_bytes, False), (to, n_bytes, True)
        if not n_bytes or not self._fits(place, room, n_bytes, extents):
            return n_bytes and _INVALID
        origin, target = self._accessed(place, extents, stream)
        if origin is None:
            data, unset = self._host.read(source, n_bytes), no_ranges()
        else:
            start = source - origin.address
            data, unset = origin.get(start, min(start + n_bytes, origin.n_bytes), JUNK_BYTES[self._fill])
            if target is None:
                self._copied_back(place, origin, span(start, start + len(data)))
        self._store(to, target, data, unset)
        return 0

    def fill(self, place: Place, to: int, room: int, byte: int, n_bytes: int, stream: int | None = None) -> int:
        if self._is_captured(stream, partial(self.fill, place, to, room, byte, n_bytes)):
            return 0
        if not n_bytes or not self._fits(place, room, n_bytes, [(to, n_bytes, True)]):
            return n_bytes and _INVALID
        (target,) = self._accessed(place, [(to, n_bytes, True)], stream)
        self._store(to, target, np.full(n_bytes, byte % 256, np.uint8), no_ranges())
        return 0

    def _store(self, address: int, target: Allocation | None, data: Array, unset: Array) -> None:
        if target is None:
            self._host.write(address, data)
        else:
            start = address - target.address
            kept = data[: max(0, target.n_bytes - start)]
            target.put(start, kept, intersection(unset, span(0, len(kept))), JUNK_BYTES[self._fill])

    def _fits(self, place: Place, room: int, n_bytes: int, extents: Sequence[tuple[int, int, bool]]) -> bool:
        if n_bytes % 2**64 > room % 2**64:
            message = f"ACL refuses to write {n_bytes % 2**64:,} B, since it is told that there is room for {room:,} B."
            return not self._fault(place, "host_error", message)
        for address, _, writes in extents:
            verb, found = "write" if writes else "read", self.allocations.holding(address)
            if not address or (found and found.is_freed):
                what = f"{found}, which is freed" if address else "a null pointer"
                return not self._fault(place, "host_error", f"The host asks ACL to {verb} {what}.")
            if found is None:
                continue
            start = address - found.address
            if (beyond := max(-start, start + n_bytes % 2**64 - found.n_bytes)) > 0:
                message = (
                    f"The host {verb}s {beyond:,} B {'before the start' if start < 0 else 'past the end'} of {found}."
                )
                spare = round_up(found.n_bytes, BLOCK_BYTES) + BLOCK_BYTES - found.n_bytes
                if found.side != "device" or not 0 <= start < found.n_bytes or beyond > spare:
                    return not self._fault(place, f"{verb}_out_of_bounds", message)
                self._fault(place, "rounded_tail", f"{message} That is within what ACL adds to it.", "warning")
        return True

    def _accessed(
        self, place: Place, extents: Sequence[tuple[int, int, bool]], stream: int | None
    ) -> list[Allocation | None]:
        """The device's allocation for each extent of a copy. One from or to pageable memory is over when it returns."""
        found = [self.allocations.holding(address) for address, _, _ in extents]
        user = "The host" if stream is None else "An asynchronous copy"
        for allocation, (address, n_bytes, writes) in zip(found, extents, strict=True):
            if allocation:
                start = address - allocation.address
                self._use(place, use := Use(user, allocation, range(start, start + n_bytes), writes), stream)
                if stream is not None and all(found):
                    self._streams.add(stream, use)
        return [one if one and one.side == "device" else None for one in found]

    def _use(self, place: Place, use: Use, stream: int | None) -> None:
        if not (other := self._streams.in_the_way(use, stream)):
            return
        self._told.add(other)
        rival = other.user if other.exactly else other.user.lower()
        cure = (
            "Work on a stream returns at once: call aclrtSynchronizeStream on that stream first."
            if stream is None
            else "They are on different streams: make this one wait for an event that the other records."
        )
        self._fault(
            place,
            "missing_sync",
            f"{use.user} {'writes' if use.writes else 'reads'} {use.allocation} while {rival} may still be "
            f"{'writing' if other.writes else 'reading'} it. {cure}",
        )

    def watched(self) -> list[tuple[int, int, bool]]:
        """The host's memory that a copy may be using, and the gaps in what it shares with the device."""
        busy = [
            (use.allocation.address + use.extent.start, use.allocation.address + use.extent.stop, use.writes)
            for use in self._streams.pending()
            if use.allocation.side == "host" and use not in self._told
        ]
        gaps = [one.address + one.unset[:_MOST_WATCHED] for one in self._with_gaps]
        return busy + [(start, stop, True) for some in gaps for start, stop in some.tolist()]

    def touch(self, place: Place, address: int, n_bytes: int, writes: int) -> None:
        """The host's own code is about to use some of the bytes that are watched."""
        if (found := self.allocations.holding(address)) is None:
            return
        start = address - found.address
        self._use(place, Use("The host", found, range(start, start + n_bytes), bool(writes)), None)
        if found in self._with_gaps:
            del self._with_gaps[found]
            if writes:
                found.unset = intersection(found.unset, complement(span(start, start + n_bytes), found.n_bytes))
            else:
                self._copied_back(place, found, span(start, min(start + n_bytes, found.n_bytes)))

    def _copied_back(self, place: Place, allocation: Allocation, copied: Array) -> None:
        lost = intersection(allocation.unset, copied)
        if allocation.writer is None:
            if len(lost):
                message = (
                    f"The host copies back {int(np.diff(lost).sum()):,} B of {allocation} that nothing has written."
                )
                self._fault(place, "unwritten_output", message, "warning" if is_only_padding(lost, copied) else "error")
            return
        launched, index = allocation.writer
        not_since_filled = joined(complement(launched.ran.unset(index), allocation.n_bytes), allocation.unset)
        launched.wanted[index] = joined(launched.wanted.get(index, no_ranges()), intersection(copied, not_since_filled))
        if len(lost) and index not in launched.copied_at:
            launched.copied_at[index], self.with_unwritten_copies[launched] = place(), None

    # Streams

    def wait(self, place: Place, handle: int) -> None:
        self._streams.wait(handle)

    def follow(self, place: Place, handle: int, earlier: int) -> None:
        self._streams.follow(handle, earlier)

    def begin_graph(self, place: Place, stream: int) -> None:
        self._captured = []

    def end_graph(self, place: Place, graph: int) -> None:
        self._graphs[graph], self._captured = self._captured or [], None

    def run_graph(self, place: Place, graph: int, stream: int) -> None:
        for work in self._graphs.get(graph, ()):
            work(stream)

    def _is_captured(self, stream: int | None, work: Callable[[int], object]) -> bool:
        if stream is None or self._captured is None:
            return False
        self._captured.append(work)
        return True

    # Launches

    def launch(self, place: Place, site: int, text: int, length: int, blocks: int, stream: int, *values: int) -> None:
        name = name_of(self._host.read(text, length).tobytes().decode(errors="replace"))
        if not 0 <= site < len(self.layouts.sites):
            self._fault(place, "host_error", f"{name} is launched before main() begins.")
        elif not 1 <= blocks <= limits.BLOCKS:
            message = f"{name} is launched on {blocks:,} blocks. CANN takes from 1 to {limits.BLOCKS:,}, so none runs."
            self._fault(place, "too_many_blocks" if blocks else "host_error", message)
        else:
            parameters = parameters_of(self.layouts.sites[site], self._built.program.kernels.get(name))
            contents = [self._host.read(at, one.n_bytes) for at, one in zip(values, parameters, strict=True)]
            work = partial(self._run, place, name, site, blocks, parameters, contents)
            if not self._is_captured(stream, work):
                work(stream)

    def _run(
        self,
        place: Place,
        name: str,
        site: int,
        blocks: int,
        parameters: Sequence[KernelParameter],
        contents: list[Array],
        stream: int,
    ) -> None:
        given = _Given(self.allocations, self._host)
        values = [given.value(parameter, content) for parameter, content in zip(parameters, contents, strict=True)]
        kernel, chip = self._built.kernel(name), self._built.program.chip
        call = KernelCall(
            name, kernel, site, blocks, parameters, values, given.buffers, chip, self.layouts.structs, self._fill
        )
        launched = Launched(call, ran := call.run({}))
        uses = []
        for allocation, index in given.indices.items():
            data = ran.states[index].data
            if data is not None:
                allocation.data, allocation.unset = data, joined(ran.unset(index))
            if data is not None or (allocation.writer is None and len(allocation.unset)):
                allocation.writer = launched, index
            if allocation.side == "device":
                uses += [_use_by(launched, allocation, index, writes) for writes in (False, True)]
                continue
            self._with_gaps[allocation] = None
            if data is not None:
                launched.wanted[index] = complement(allocation.unset, len(data))
                hand_to_host(self._host, allocation, self._fill)
        for use in uses:
            self._use(place, use, stream)
            self._streams.add(stream, use)
        self.events.append(launched)


def _use_by(launched: Launched, allocation: Allocation, index: int, writes: bool) -> Use:
    ran = launched.ran
    is_atomic = writes and bool((ran.rows(index, writes)["flags"] & Flag.ATOMIC).all())
    exactly = partial(ran.touched, index, writes, allocation.n_bytes)
    return Use(launched.call.name, allocation, ran.extent(index, writes), writes, is_atomic, exactly)


class _Given:
    """The buffers that a launch's arguments lead to."""

    def __init__(self, allocations: Allocations, host: HostProcess) -> None:
        self._allocations, self._host = allocations, host
        self.buffers: list[DeviceBuffer] = []
        self.indices: dict[Allocation, int] = {}

    def value(self, parameter: KernelParameter, content: Array) -> BytesArgument:
        dtype = parameter.dtype if parameter.is_pointer and parameter.dtype != "uint8" else ""
        pointers = self._pointers(content, parameter.name, dtype)
        if parameter.is_pointer and not pointers and content.any():
            instead = "not device memory: allocate it with aclrtMalloc, and copy to it"
            self.buffers.append(DeviceBuffer(parameter.name, 0, None, no_ranges(), instead=instead))
            pointers = [(0, len(self.buffers) - 1, 0)]
        return BytesArgument(content.tobytes(), pointers=pointers)

    def _pointers(self, content: Array, name: str, dtype: str = "") -> list[Pointer]:
        found = list(self._allocations.pointed_to(content))
        names = [name] if len(content) == 8 else [f"{name}_{number}" for number in range(len(found))]
        return [
            (at, self._index(one, own, dtype), offset) for (at, one, offset), own in zip(found, names, strict=False)
        ]

    def _index(self, allocation: Allocation, name: str, dtype: str) -> int:
        if allocation not in self.indices:
            self.indices[allocation], allocation.name, allocation.is_shared = len(self.buffers), name, True
            if allocation.is_freed:
                self.buffers.append(DeviceBuffer(name, 0, None, no_ranges(), instead="freed"))
                return self.indices[allocation]
            if allocation.side == "both":
                take_from_host(self._host, allocation)
            data = allocation.data
            self.buffers.append(buffer := DeviceBuffer(name, allocation.n_bytes, data, allocation.unset, dtype=dtype))
            if data is not None and len(data) <= _LARGEST_TABLE_BYTES:
                self.buffers[self.indices[allocation]] = buffer._replace(pointers=self._pointers(data, f"{name}_item"))
        return self.indices[allocation]
