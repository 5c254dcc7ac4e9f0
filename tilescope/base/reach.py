"""Lets a search learn which of a kernel's lines its runs reach. A run on its own is not slowed by it."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from itertools import groupby
from typing import NamedTuple

from tilescope.base.context import setting

Line = tuple[str, int]  # its file is relative to the operator's folder


class Lines(NamedTuple):
    """Of one build of a kernel."""

    compiled: set[Line]
    reached: set[Line]
    blocks: Sequence[set[Line]] = ()  # of its text. One that no build compiles is a template's, or is never called


class LineRange(NamedTuple):
    file: str
    first: int
    last: int

    def __str__(self) -> str:
        return f"{self.file}:{self.first}" + (f"-{self.last}" if self.last > self.first else "")


class Reach:
    def __init__(self) -> None:
        self._builds: dict[Hashable, tuple[set[int], Callable[[set[int]], Lines | None]]] = {}

    def marks(self, build: Hashable, lines_of: Callable[[set[int]], Lines | None]) -> set[int]:
        """Where a build's runs note what they reach, as numbers that `lines_of` makes lines of."""
        return self._builds.setdefault(build, (set(), lines_of))[0]

    def unreached(self) -> list[LineRange] | None:
        """None if the lines could not be followed."""
        found = [lines_of(marks) for marks, lines_of in self._builds.values()]
        if not (builds := [lines for lines in found if lines]) or len(builds) < len(found):
            return None
        compiled = {line for lines in builds for line in lines.compiled}
        reached = {line for lines in builds for line in lines.reached}
        unbuilt = {line for lines in builds for block in lines.blocks if not block & compiled for line in block}
        runs = groupby(sorted(compiled | unbuilt), lambda line: (line[0], line in reached))
        missed = ([*run] for (_, is_reached), run in runs if not is_reached)
        return [LineRange(*run[0], run[-1][1]) for run in missed]


_current: ContextVar[Reach | None] = ContextVar("reach", default=None)


def current() -> Reach | None:
    return _current.get()


def noted_in(reach: Reach) -> AbstractContextManager[None]:
    return setting(_current, reach)
