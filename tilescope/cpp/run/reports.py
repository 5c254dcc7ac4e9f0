"""Reads what runtime/record/report.cpp says of a run, and puts its places in the operator's own files and names."""

import json
import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from pathlib import Path
from typing import Any

from tilescope.base.arithmetic import Array
from tilescope.base.errors import Lacking, OperatorError, TooLarge
from tilescope.base.families import Pipe
from tilescope.cpp.build import text
from tilescope.cpp.rules import calls
from tilescope.cpp.rules.automatic_waits import lacks_automatic_waits
from tilescope.cpp.rules.table import RULES, Breach
from tilescope.cpp.run.launch import NO_MEMORY, Launch
from tilescope.cpp.run.source_lines import lines_of
from tilescope.kernels.recorded.recording import LiveFault, RecordedBuffer, RecordedGraph, Recording
from tilescope.model.finding_kinds import NEED_VALUES
from tilescope.model.premises import Cause, Reason
from tilescope.schedule.events import Site

Ending = IntEnum(
    "Ending", "FINISHED FAULT TOO_MANY_EVENTS TOO_SLOW LACKING NEEDS_VALUES WRONG_ARGUMENTS NO_MEMORY", start=0
)

_BUFFER_NAME = re.compile(
    r"__ubuf__[^;=(\[]*?(\w+)\s*[\[;]|InitBuffer\s*\(\s*(?:this->)?([^,]+?)\s*,|(\w+)\s*(?:=.*\bAlloc\b|[({]\s*[\w:]*Position::)"
)
_SKIPPED_WORK = Reason(Cause.STOPPED, "An access lay too far outside UB to be made.")
_NO_VALUES = Reason(Cause.HUGE, "It takes a run with values.")


class RuntimeReport:
    def __init__(self, said: bytes, launch: Launch) -> None:
        parts = json.loads(said.decode(errors="replace"))
        self.ending = Ending(parts[0])
        self._reason, self._reason_site, self._skipped_work, self._has_all_accesses = parts[1:5]
        sites, self._buffers, self._faults, self._printed = parts[5:]
        self._launch, self._lines = launch, lines_of(launch.entry)
        self._lines.look_up(offset for site in sites for offset in site[3])
        file, line = launch.entry.entry
        self._entry = Site(*self._lines.own(file, line) or (file, line), "kernel")
        self._sites: list[Site] = []
        for site in sites:
            self._sites.append(self._site(*site[:-1]))
        self._uses = [site[-1] for site in sites]
        self._unjudged: dict[str, Reason] = {}

    def recording(self, tables: Sequence[Array]) -> Recording:
        """Raises what stopped the run, if that leaves nothing to judge."""
        self._refuse_if_stopped()
        launch, (rows, ops, edges, clocks, accesses, lanes) = self._launch, tables
        unchecked = {} if launch.values else dict.fromkeys((*NEED_VALUES, "device_rule"), _NO_VALUES)
        accesses = accesses if self._has_all_accesses else accesses[:0]
        if lacks_automatic_waits(Path(launch.entry.folder), launch.family, rows):
            self._judged(
                Breach("no_automatic_waits", "CMakeLists.txt turns automatic waits off."), LiveFault("", "", -1, -1, -1)
            )
        faults = [*self._of_code(), *self._of_uses(), *(one for told in self._faults for one in self._fault(*told))]
        return Recording(
            rows=rows,
            sites=[*self._sites, self._entry],
            buffers=[RecordedBuffer(name or self._buffer_name(parts[3]), *parts) for *parts, name in self._buffers],
            faults=faults,
            finished=self.ending == Ending.FINISHED,
            printed=dict(self._printed),
            unchecked=unchecked
            | self._unjudged
            | ({"uninitialised_read": _SKIPPED_WORK} if self._skipped_work else {}),
            sampled=launch.blocks is not None and len(set(launch.blocks)) < launch.block_dim,
            entry=len(self._sites),
            graph=RecordedGraph(
                ops, edges, clocks.reshape(-1, launch.block_dim * launch.mix.threads * len(Pipe)), accesses, lanes
            ),
            limit=self._limit(),
            mix=launch.mix,
        )

    def _limit(self) -> TooLarge | None:
        events, seconds = self._launch.max_events, self._launch.cpu_seconds
        if self.ending == Ending.TOO_MANY_EVENTS:
            return TooLarge(f"This case makes more than {events:,} events, which is all that are recorded.", "events")
        if self.ending == Ending.TOO_SLOW:
            return TooLarge(f"The kernel is still at work after {seconds:g} s of CPU time. Try a smaller case.", "time")
        return None

    def _refuse_if_stopped(self) -> None:
        match self.ending:
            case Ending.NO_MEMORY:
                raise TooLarge(NO_MEMORY, "memory")
            case Ending.LACKING:
                site = self._sites[self._reason_site]
                raise Lacking(self._reason, site.source or "", site.operation)
            case Ending.WRONG_ARGUMENTS:
                raise OperatorError(self._reason)

    def _site(self, file: str, line: int, operation: str, code: Sequence[int], near: int) -> Site:
        """The innermost place that is the operator's own, or else that of the call before."""
        stack = self._lines.of(code)
        if own := self._lines.own(file, line):  # which is exact, where a call spans several lines
            stack[:1] = [own]
        if not stack:
            return (self._sites[near] if near >= 0 else self._entry)._replace(operation=operation)
        own_stack = [place for place in stack if not self._lines.is_of_library(place)] or stack
        callers = tuple(dict.fromkeys(f"{path}:{number}" for path, number in own_stack[1:]))
        return Site(*own_stack[0], operation, callers, "" if own_stack[0] == stack[0] else "{}:{}".format(*stack[0]))

    def _buffer_name(self, site: int) -> str:
        kernel, place = self._launch.entry, self._sites[site]
        file, _, line = (place.within or f"{place.file}:{place.line}").rpartition(":")
        return _name_at(kernel.library, kernel.folder, file, int(line))

    def _fault(self, other_site: int, name: str, message: str, *rest: Any) -> list[LiveFault]:
        if other_site >= 0:
            message = message.replace("{other}", self._sites[other_site].told)
        fault = LiveFault(name, message if message.startswith("asc_") else message[0].upper() + message[1:], *rest)
        if fault.site >= 0 and (within := self._sites[fault.site].within):
            fault = fault._replace(message=f"{fault.message} The call is the library's, at {within}.")
        if name not in RULES:
            return [fault]
        page = ""
        if fault.site >= 0:
            form = next((use[3] for use in self._uses[fault.site]), "")
            page = calls.page_of(self._sites[fault.site].operation, form)
        return self._judged(Breach(name, fault.message, page), fault)

    def _of_uses(self) -> Iterator[LiveFault]:
        """One for each line, however many stacks lead there."""
        told = set()
        for site, uses in enumerate(self._uses):
            place = self._sites[site]
            for core, row, count, *use in uses:
                breach = calls.breach_of(calls.CallUse(place.operation, *use), self._launch.family)
                if breach and (key := (breach.rule, place.file, place.line)) not in told:
                    told.add(key)
                    yield from self._judged(breach, LiveFault("", "", core, row, site, count))

    def _of_code(self) -> Iterator[LiveFault]:
        for rule, seen, file, line in self._launch.entry.refusals:
            own = self._lines.own(file, line)
            self._sites.append(Site(*own, "kernel") if own else self._entry)
            yield from self._judged(Breach(rule, seen), LiveFault("", "", -1, -1, len(self._sites) - 1, 1, "lines"))

    def _judged(self, breach: Breach, where: LiveFault) -> list[LiveFault]:
        """No fault where the rule does not hold, or cannot be checked. The runtime may have made it a warning."""
        rule, severity = RULES[breach.rule], breach.severity(self._launch.family)
        if severity == "unchecked":
            self._unjudged[rule.finding] = Reason(Cause.LACKING, breach.message)
        if severity is None or severity == "unchecked":
            return []
        severity = severity if where.severity == "error" else where.severity
        return [where._replace(name=rule.finding, message=breach.message, severity=severity, advice=rule.cure)]


@lru_cache(maxsize=4096)
def _name_at(library: str, folder: str, file: str, line: int) -> str:
    """What the source calls the buffer that this line reserves. `library` stands for the source's version."""
    lines = text.code_of(Path(folder, file)).split("\n")
    found = _BUFFER_NAME.search(" ".join(lines[line - 1 : line + 1]))
    return next(filter(None, found.groups())) if found else f"buffer of line {line}"
