"""Runs a program, and tells what it does as it does it."""

import signal
from collections.abc import Generator, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from tilescope.base.errors import Lacking, OperatorError
from tilescope.cpp.programs.building import BuiltProgram
from tilescope.cpp.programs.calls import Launched
from tilescope.cpp.programs.device import Device, Layouts
from tilescope.cpp.programs.process import AclRequest, BadAddress, HostProcess, Surroundings
from tilescope.cpp.run.jobs import HostFault
from tilescope.cpp.run.process import cause_of_exit
from tilescope.cpp.run.source_lines import lines_of
from tilescope.cpp.run.worker import worker_for
from tilescope.model.unwritten import Junk
from tilescope.schedule.events import Site

_MOST_LIBRARY_BYTES = 2**30
_REQUESTS = ("allocate", "note_host", "free", "free_host", "copy", "fill", "launch", "touch")
_ON_STREAMS = ("wait", "follow", "begin_graph", "end_graph", "run_graph")


class UnwrittenCopy(NamedTuple):
    """An earlier launch, of whose results the host has copied back bytes that hold nothing."""

    launched: Launched


class Assumed(NamedTuple):
    what: str


class Planned(NamedTuple):
    """A call of a matmul's GetTiling, with the plans that its setters allow."""

    source: str
    plans: Sequence[Sequence[int]]


Event = Launched | UnwrittenCopy | HostFault | Assumed | Planned


def run_program(built: BuiltProgram, surroundings: Surroundings, fill: Junk = "poison") -> Iterator[Event]:
    """The program waits while an event is looked at. A kernel that does not finish ends it."""
    with HostProcess(built, surroundings) as host:
        yield from _Session(built, host, fill).events()


def layouts_of(built: BuiltProgram, surroundings: Surroundings) -> Layouts:
    """Without a call of main()."""
    with HostProcess(built, surroundings) as host:
        while (request := host.next_request()) and request.verb != "describe":
            host.answer(0)
        if request is None:
            raise OperatorError(f"{built.program.files[0].name} {cause_of_exit(host.status)} as it is loaded.")
        return Layouts.of(request.values[0]["layouts"])


class _Session:
    def __init__(self, built: BuiltProgram, host: HostProcess, fill: Junk) -> None:
        self._built, self._host, self._device = built, host, Device(built, host, fill)
        self._base = 0  # of the library, in the host's process
        worker_for(built.program.folder).warm()

    def events(self) -> Iterator[Event]:
        device = self._device
        while request := self._host.next_request():
            if request.verb in ("launch", "death"):
                yield from self._unwritten_copies()
            try:
                answer = yield from self._answer(request)
            except BadAddress:
                yield HostFault("crash", "The host gives ACL memory that is not its own.", self._place(request.stack))
                return
            events, device.events = device.events, []
            yield from events
            if answer is None or any(isinstance(one, Launched) and not one.ran.recording.finished for one in events):
                return
            self._host.watch(device.watched())
            self._host.answer(answer)
        yield from self._unwritten_copies()
        if status := self._host.status:
            cause = f"ends with status {status}" if status > 0 else cause_of_exit(status)
            yield HostFault("program_fails", f"The program {cause}.", self._main)

    def _unwritten_copies(self) -> Iterator[UnwrittenCopy]:
        launches, self._device.with_unwritten_copies = self._device.with_unwritten_copies, {}
        return map(UnwrittenCopy, launches)

    def _answer(self, request: AclRequest) -> Generator[Event, None, int | None]:
        """None if the program has died."""
        place = partial(self._place, request.stack)
        match request.verb, request.values:
            case verb, numbers if verb in (*_REQUESTS, *_ON_STREAMS):
                return getattr(self._device, verb)(place, *numbers) or 0
            case "describe", [description]:
                self._base, self._device.layouts = description["base"], Layouts.of(description["layouts"])
            case "assumed", [what]:
                yield Assumed(what)
            case "matmul", [call]:
                yield Planned(place().source or "", call["plans"])
            case "fault", [fault]:
                yield HostFault(fault["name"], fault["text"], place())
            case "lacks", [what]:
                raise Lacking(what, place().source or "")
            case "death", [number, address]:
                yield HostFault("crash", self._cause_of_death(number, address), place())
                return None
        return 0

    def _cause_of_death(self, number: int, address: int) -> str:
        found = self._device.allocations.holding(address) if number == signal.SIGSEGV else None
        if found and found.side == "device":
            return f"The host uses {found} directly, but that is device memory. Copy it with aclrtMemcpy."
        return f"The host {cause_of_exit(-number)}."

    @property
    def _main(self) -> Site:
        library = self._built.library
        return Site(*lines_of(library).own(*library.entry) or library.entry, "main")

    def _place(self, stack: Sequence[int]) -> Site:
        """A return address is just past its call."""
        offsets = [offset for address in stack if 0 <= (offset := address - self._base - 1) < _MOST_LIBRARY_BYTES]
        lines = lines_of(self._built.library)
        lines.look_up(offsets)
        if not (found := list(dict.fromkeys(lines.of(offsets)))):
            return self._main
        return Site(*found[0], "the host", tuple(f"{file}:{line}" for file, line in found[1:]))
