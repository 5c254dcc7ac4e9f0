"""Collects one run's recording."""

import builtins
import io
import struct
import sys
from collections.abc import Iterable
from contextvars import ContextVar
from pathlib import Path
from traceback import walk_stack
from types import CodeType, FrameType
from typing import Any

import numpy as np
from greenlet import getcurrent

from tilescope.base import limits
from tilescope.base.arithmetic import Array
from tilescope.base.blame import source_of
from tilescope.kernels.recorded.recording import ROW, LiveFault, RecordedBuffer, Recording
from tilescope.schedule.events import Site

_COLUMNS = ROW.names or ()
_pack = struct.Struct(f"{len(_COLUMNS)}q").pack
_pack_into = struct.Struct("4q").pack_into  # length, stride, buffer and at
_FROM_LENGTH = 8 * (len(_COLUMNS) - _COLUMNS.index("length"))


def hand_back(at_barrier: bool) -> None:
    """Let the scheduler go on, until it resumes this block."""
    if (scheduler := getcurrent().parent) is not None:
        scheduler.switch(at_barrier)


class Log:
    def __init__(self, entry: CodeType) -> None:
        self.block = 0  # the one that is running
        self.count = 0  # of events
        self.pause_at = 0  # the count at which the running block lets the scheduler look in
        self.sites: dict[Site, int] = {}
        self.buffers: dict[RecordedBuffer, int] = {}
        self.faults: dict[tuple[str, int], LiveFault] = {}
        self._calls: dict[tuple[object, ...], int] = {}
        self._entry_code = entry
        self._rows = bytearray()
        self._printed: dict[int, list[str]] = {}
        self._room_to_print = limits.PRINTED_CHARACTERS
        # A helper from elsewhere has no name here, so its events belong to the line that calls it.
        self._files = {entry.co_filename: source_of(entry.co_filename) or Path(entry.co_filename).name}
        self.entry = self._site_at(self._files[entry.co_filename], entry.co_firstlineno, "kernel")

    def _site_at(self, file: str, line: int, operation: str, callers: tuple[str, ...] = ()) -> int:
        return self.sites.setdefault(Site(file, line, operation, callers), len(self.sites))

    def _file(self, frame: FrameType) -> str:
        path = frame.f_code.co_filename
        if (file := self._files.get(path)) is None:
            file = self._files[path] = source_of(path)
        return file

    def site(self, operation: str) -> int:
        """The line of the operator's own code that is running."""
        frame: FrameType | None = sys._getframe(2)
        while frame is not None and self._files.get(frame.f_code.co_filename) == "":
            frame = frame.f_back
        if frame is None:
            return self.entry
        # Working out a line is slow, so a site is remembered by its frames' instructions.
        call: tuple[object, ...] = operation, frame.f_code.co_filename, id(frame.f_code), frame.f_lasti
        outer = frame
        while outer.f_code is not self._entry_code and outer.f_back:
            outer = outer.f_back
            call += id(outer.f_code), outer.f_lasti
        if (site := self._calls.get(call)) is None:
            site = self.site_among(walk_stack(frame), operation)
            if self._file(frame):
                self._calls[call] = site
        return site

    def site_among(self, frames: Iterable[tuple[FrameType, int]], operation: str) -> int:
        """The first of these lines that is the operator's own, with the others as its callers."""
        own = [(file, line) for frame, line in frames if (file := self._file(frame))]
        callers = tuple(dict.fromkeys(f"{file}:{line}" for file, line in own[1:] if (file, line) != own[0]))
        return self._site_at(*own[0], operation, callers) if own else self.entry

    def site_waiting(self, frame: FrameType | None, operation: str) -> int:
        return self.site_among(walk_stack(frame), operation) if frame else self.entry

    def event(self, kind: int, operation: str, *columns: int) -> None:
        """`columns` are those of ROW from `tensor` on."""
        if self.count >= self.pause_at:
            hand_back(at_barrier=False)
        self._rows += _pack(self.block, kind, self.site(operation), *columns)
        self.count += 1

    def place_last(self, buffer: int, at: int, length: int) -> None:
        """Say where the last vector work left its result."""
        _pack_into(self._rows, len(self._rows) - _FROM_LENGTH, length, 0, buffer, at)

    def fault(self, name: str, message: str, site: int, advice: str = "", block: int | None = None) -> None:
        first = self.faults.get((name, site))
        self.faults[name, site] = (
            first._replace(amount=first.amount + 1)
            if first
            else LiveFault(name, message, self.block if block is None else block, self.count - 1, site, advice=advice)
        )

    def print(self, text: str) -> None:
        if self._room_to_print > 0:
            cut = "\n(The rest is left out.)" if len(text) >= self._room_to_print else ""
            self._printed.setdefault(self.block, []).append(text[: self._room_to_print] + cut)
            self._room_to_print -= len(text)

    def rows_so_far(self) -> Array:
        """No event can be added while this view lives."""
        return np.frombuffer(self._rows, ROW)

    def recording(self, finished: bool) -> Recording:
        return Recording(
            self.rows_so_far(),
            list(self.sites),
            list(self.buffers),
            list(self.faults.values()),
            finished,
            {block: "".join(parts) for block, parts in self._printed.items()},
            entry=self.entry,
        )


running: ContextVar[Log | None] = ContextVar("running", default=None)


def print_by_core(*values: object, **options: Any) -> None:
    """Stands for `print` in a kernel's file. Redirecting stdout instead would catch other threads' output too."""
    if (log := running.get()) is None or options.get("file") is not None:
        builtins.print(*values, **options)
        return
    text = io.StringIO()
    options["file"] = text
    builtins.print(*values, **options)
    log.print(text.getvalue())
