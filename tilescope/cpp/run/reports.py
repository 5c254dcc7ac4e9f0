"""Reads what runtime/record/report.cpp says of a run, and puts its places in the operator's own files and names."""

import json
import re
import shutil
import subprocess
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from pathlib import Path
from typing import Any

from tilescope.base.arithmetic import Array
from tilescope.cpp.build import text
from tilescope.cpp.build.kernel_build import BuiltKernel
from tilescope.cpp.build.toolchain import INCLUDE
from tilescope.kernels.recorded.recording import LiveFault, RecordedBuffer, Recording
from tilescope.model.premises import Cause, Reason
from tilescope.schedule.events import Site

Ending = IntEnum(
    "Ending", "FINISHED FAULT TOO_MANY_EVENTS TOO_SLOW LACKING NEEDS_VALUES WRONG_ARITY NO_MEMORY", start=0
)

_BUFFER_NAME = re.compile(r"InitBuffer\s*\(\s*(?:this->)?([^,]+?)\s*,|(\w+)\s*(?:=.*\bAlloc\b|[({]\s*[\w:]*Position::)")
_SKIPPED_WORK = Reason(Cause.STOPPED, "An access lay too far outside UB to be made.")


class RuntimeReport:
    def __init__(self, said: bytes, kernel: BuiltKernel) -> None:
        parts = json.loads(said.decode(errors="replace"))
        self.ending = Ending(parts[0])
        self.reason, self.reason_site, self._skipped_work = parts[1:4]
        sites, self._buffers, self._faults, self._printed = parts[4:]
        self._kernel = kernel
        self.sites: list[Site] = []
        for site in sites:
            self.sites.append(self._site(*site))

    def recording(self, rows: Array, unchecked: dict[str, Reason], sampled: bool) -> Recording:
        file, line = self._kernel.entry
        return Recording(
            rows=rows,
            sites=[*self.sites, Site(_relative(self._kernel.folder, file), line, "kernel")],
            buffers=[RecordedBuffer(self._buffer_name(buffer[-1]), *buffer) for buffer in self._buffers],
            faults=[self._fault(*fault) for fault in self._faults],
            finished=self.ending == Ending.FINISHED,
            printed=dict(self._printed),
            unchecked=unchecked | ({"uninitialised_read": _SKIPPED_WORK} if self._skipped_work else {}),
            sampled=sampled,
            entry=len(self.sites),
        )

    def _site(self, file: str, line: int, operation: str, code: Sequence[int], near: int) -> Site:
        """The innermost place that is the operator's own, or else that of the call before."""
        for path, number in [(file, line)] if file else _lines_of(self._kernel.library, tuple(code)):
            if number and _is_operators(path):
                return Site(_relative(self._kernel.folder, path), number, operation)
        if near >= 0:
            return self.sites[near]._replace(operation=operation)
        return Site(_relative(self._kernel.folder, self._kernel.entry[0]), self._kernel.entry[1], operation)

    def _buffer_name(self, site: int) -> str:
        file, line, _ = self.sites[site]
        return _name_at(self._kernel.library, self._kernel.folder, file, line)

    def _fault(self, other_site: int, name: str, message: str, *rest: Any) -> LiveFault:
        if other_site >= 0:
            other = self.sites[other_site]
            message = message.replace("{other}", f"{other.file}:{other.line}")
        return LiveFault(name, message[0].upper() + message[1:], *rest)


@lru_cache(maxsize=1024)
def _relative(folder: str, file: str) -> str:
    return text.relative(Path(folder), file)


@lru_cache(maxsize=1024)
def _is_operators(file: str) -> bool:
    return not Path(file).resolve().is_relative_to(INCLUDE) and "/include/c++/" not in file and Path(file).is_file()


@lru_cache(maxsize=4096)
def _name_at(library: str, folder: str, file: str, line: int) -> str:
    """What the source calls the buffer that this line reserves. `library` stands for the source's version."""
    lines = text.code_of(Path(folder, file)).split("\n")
    found = _BUFFER_NAME.search(" ".join(lines[line - 1 : line + 1]))
    return (found[1] or found[2]) if found else f"buffer of line {line}"


@lru_cache(maxsize=4096)
def _lines_of(library: str, offsets: tuple[int, ...]) -> list[tuple[str, int]]:
    """The source lines of machine code. The program that finds them comes with the linker."""
    program = shutil.which("addr2line") or shutil.which("llvm-addr2line")
    if not program or not offsets:
        return []
    found = subprocess.run([program, "-e", library, *map(hex, offsets)], capture_output=True, check=False)
    places = re.findall(r"^(.+):(\d+)", found.stdout.decode(errors="replace"), re.MULTILINE)
    return [(file, int(line)) for file, line in places]
