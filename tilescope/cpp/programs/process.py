"""The process in which a program's host code runs. host/requests.cpp is the other end of its socket."""

import json
import os
import socket
import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple, Self, TypeVar

import numpy as np

from tilescope.base import progress
from tilescope.base.arithmetic import Array
from tilescope.base.errors import TooLarge
from tilescope.base.families import FAMILIES
from tilescope.base.stalls import Stopwatch
from tilescope.cpp.children import Child
from tilescope.cpp.programs.building import BuiltProgram
from tilescope.model import matmul_plans

_ANSWER, _READ, _WRITE, _WATCH = range(4)
_POLL_SECONDS = 0.1
_T = TypeVar("_T")


class AclRequest(NamedTuple):
    verb: str
    values: Sequence[Any]
    stack: Sequence[int]  # return addresses, innermost first


class Surroundings(NamedTuple):
    """By default a program has Tilescope's own folder and standard streams, and all the time that it wants."""

    arguments: Sequence[str] = ()
    folder: Path | None = None
    output: IO[bytes] | None = None  # for both of its streams. Then it has no input
    seconds: float = float("inf")
    matmul_plan: str = ""


class BadAddress(Exception):
    """The program asked for a copy to or from memory that it does not have, and has ended."""


class HostProcess:
    def __init__(self, built: BuiltProgram, surroundings: Surroundings) -> None:
        chip, self._seconds, self._task = (
            built.program.chip,
            surroundings.seconds,
            f"Running {built.program.files[0].name}",
        )
        platform = f"{FAMILIES[chip.family].npu_arch} {chip.cores} {chip.ub_bytes} "
        platform += " ".join(map(str, matmul_plans.for_host(surroundings.matmul_plan)))
        name = os.path.join(surroundings.folder or os.getcwd(), built.program.files[0].stem)
        self._socket, theirs = socket.socketpair()
        with theirs, open(os.devnull) as nothing:
            self._child = Child(
                [built.starter, built.library.library, platform, name, *surroundings.arguments],
                [theirs.fileno()],
                cwd=surroundings.folder,
                env=os.environ | {"TILESCOPE_SOCKET": str(theirs.fileno()), "TILESCOPE_SOC": f"Ascend{chip.name}"},
                stdin=surroundings.output and nothing,
                stdout=surroundings.output,
                stderr=surroundings.output,
            )
        self._socket.settimeout(_POLL_SECONDS)
        self._elapsed = Stopwatch()
        self._watched: Sequence[tuple[int, int, bool]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._socket.close()
        self._child.end()

    def next_request(self) -> AclRequest | None:
        """None once the program has ended. Nothing follows a request until it is answered."""
        line = b""
        while not line.endswith(b"\n"):
            if not (more := self._patiently(lambda: self._socket.recv(2**16))):
                return None
            line += more
        return AclRequest(*json.loads(line.decode(errors="replace")))

    def answer(self, number: int) -> None:
        with suppress(BadAddress):
            self._order(_ANSWER, number, 0)

    def read(self, address: int, n_bytes: int) -> Array:
        data = np.empty(n_bytes, np.uint8)
        self._order(_READ, address, n_bytes)
        self._move(self._socket.recv_into, data.data)
        return data

    def write(self, address: int, data: Array) -> None:
        self._order(_WRITE, address, len(data))
        self._move(self._socket.send, data.data)

    def watch(self, ranges: Sequence[tuple[int, int, bool]]) -> None:
        """From now on it asks before it writes any of these bytes, or reads those of a range that ends in True."""
        if ranges != self._watched:
            self._watched, table = ranges, np.array(ranges, np.int64).tobytes()
            with suppress(BadAddress):
                self._order(_WATCH, len(ranges), len(table))
                self._move(self._socket.send, memoryview(table))

    @property
    def status(self) -> int:
        """Negative for a signal. It waits for the end."""
        return self._child.wait()

    def _order(self, kind: int, number: int, n_bytes: int) -> None:
        self._move(self._socket.send, memoryview(struct.pack("qqq", kind, number, n_bytes)))

    def _move(self, move: Callable[[memoryview], int], left: memoryview) -> None:
        while left:
            if not (moved := self._patiently(lambda: move(left))):  # noqa: B023
                raise BadAddress
            left = left[moved:]

    def _patiently(self, attempt: Callable[[], _T]) -> _T | None:
        while True:
            if (elapsed := self._elapsed()) > self._seconds:
                raise TooLarge(f"The program has not ended after {self._seconds:g} s. `tilescope exec` waits.", "time")
            has_ended = self._child.poll() is not None
            try:
                return attempt()
            except ConnectionError:
                return None
            except TimeoutError:
                if has_ended:  # and something that it started still holds the socket
                    return None
            progress.report(self._task, elapsed / (elapsed + 2))
