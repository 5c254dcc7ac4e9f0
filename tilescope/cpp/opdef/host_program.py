"""Talks to the program that an operator's host files were built into. driver/main.cpp is the other end."""

import json
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from tilescope.base import limits
from tilescope.base.errors import HostDied
from tilescope.cpp.build import text, toolchain
from tilescope.cpp.run.process import Died, Worker, cause_of_exit

_MARK = b"\x1e"
_KEPT_LINES = 200
_WAITED_SECONDS = 10 * limits.TILING_SECONDS  # for a call that sleeps, and so uses no CPU time


class HostLine(NamedTuple):
    """One that the host logged or printed, or a fault of its arithmetic."""

    kind: str  # D, I, W or E for a log's level; nothing for plain printing; or the name of a fault
    file: str
    line: int
    text: str

    @property
    def source(self) -> str:
        return f"{self.file}:{self.line}" if self.file else ""


@dataclass
class Reply:
    answer: Any = None
    lines: list[HostLine] = field(default_factory=list)
    faults: list[HostLine] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)
    missing: list[int] = field(default_factory=list)  # positions of the inputs whose values it asked for in vain
    death: HostDied | None = None
    matmuls: list[tuple[str, list[list[int]]]] = field(default_factory=list)  # each GetTiling's line and plans


class HostProgram:
    def __init__(self, program: Path, folder: Path) -> None:
        self._program, self._folder = program, folder
        self._worker = Worker([program, str(limits.TILING_SECONDS), str(limits.TILING_MEMORY_BYTES)])
        self.ask = lru_cache(maxsize=128)(self._ask)  # each call starts afresh, so the same words get the same reply
        self._relative = lru_cache(maxsize=None)(lambda file: file and text.relative(folder, file))
        self._source_of = lru_cache(maxsize=64)(self._find_source)

    def _ask(self, subject: str, request: str) -> Reply:
        """`subject` names the code that will run, such as "The tiling"."""
        reply, last_words = Reply(), {}
        try:
            with self._worker.exchange(f"{subject} is running", _WAITED_SECONDS) as channel:
                channel.send(f"{request}\n".encode())
                while "end" not in last_words:
                    last_words.update(self._take(channel.line(), reply))
            status = os.waitstatus_to_exitcode(last_words["end"]) if last_words["end"] >= 0 else 1
            died = Died("crash", cause_of_exit(status))
        except Died as error:
            died = error
        if reply.answer is None:
            reply.death = self._death(subject, died, last_words, reply)
        return reply

    def _take(self, line: bytes, reply: Reply) -> dict[str, Any]:
        """Add a line to the reply, or return it if it is about how the call ended."""
        said = line.decode(errors="replace")
        kind = "printed"
        body: Any = said
        if line.startswith(_MARK):
            with suppress(ValueError):
                kind, body = json.loads(said[1:])
        if kind == "answer":
            reply.answer = body
        elif kind == "fault":
            reply.faults.append(self._line(body["name"], body))
        elif kind == "matmul":
            reply.matmuls.append((":".join(map(str, self.place(body["place"]))), body["plans"]))
        elif kind in ("assumed", "missing"):
            getattr(reply, kind).append(body)
        elif kind not in ("log", "printed"):
            return {kind: body}
        elif said.strip():
            del reply.lines[_KEPT_LINES:]  # the last line often says why the call failed, so there is room for it
            reply.lines.append(HostLine("", "", 0, said.strip()[:500]) if kind == "printed" else self._line("", body))
        return {}

    def _line(self, kind: str, body: dict[str, Any]) -> HostLine:
        file, line = body["place"]
        return HostLine(kind or body["level"], self._relative(file), line, body["text"].strip()[:500])

    def place(self, place: Sequence[Any]) -> tuple[str, int]:
        return self._relative(place[0]), place[1]

    def _death(self, subject: str, died: Died, last_words: dict[str, Any], reply: Reply) -> HostDied:
        fault, cause, source = died.fault, died.cause, None
        if divided := last_words.get("divided"):
            cause, source = "divides by zero", text.place_in(self._folder, *divided)
        elif death := last_words.get("death"):
            cause, source = cause_of_exit(-death["signal"]), self._source_of(tuple(death["frames"]))
            if death["signal"] == signal.SIGPROF:
                fault, cause = "hang", f"has not ended after {limits.TILING_SECONDS} s of CPU time"
            elif "threw" in last_words:
                cause = f"throws {last_words['threw']}"
        where = f" at {source}" if source else ""
        before = "".join(f" Before that, at {line.source}: {line.text}" for line in reply.faults[:1])
        if not source and reply.lines:
            before += f" Its last line was: {reply.lines[-1].text}"
        verb = "crashes" if fault == "crash" else "hangs"
        return HostDied(f"{subject} {verb}{where} ({fault}): it {cause}.{before}", fault, source)

    def _find_source(self, frames: Sequence[int]) -> str | None:
        """The innermost frame that is in the operator's own files."""
        # Frames are: none, the handler, its trampoline, the instruction that was stopped, and then return addresses.
        addresses = [hex(address - (index > 3)) for index, address in enumerate(frames) if address]
        with suppress(OSError, subprocess.SubprocessError):
            command = [_addr2line(), "-e", str(self._program), *addresses]
            places = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=20).stdout
            for file, line in re.findall(r"^(.+?):([1-9]\d*)", places, re.MULTILINE):
                if Path(file).resolve().is_relative_to(self._folder):
                    return text.place_in(self._folder, file, int(line))
        return None


def _addr2line() -> str:
    """It comes with the linker, so a compiler has one somewhere."""
    command = [*toolchain.compiler().command, "-print-prog-name=addr2line"]
    named = subprocess.run(command, capture_output=True, text=True, timeout=20).stdout.strip()
    return shutil.which(named) or shutil.which("llvm-addr2line") or "addr2line"
