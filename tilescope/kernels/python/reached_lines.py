"""Notes the lines of a plain kernel that run, for a search that asks."""

import dis
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from types import CodeType, FrameType, FunctionType
from typing import Any

from tilescope.base import reach


@contextmanager
def noting(program: Callable[..., object], folder: Path | None) -> Iterator[None]:
    """Tracing is slow, so it ends once every line has run. A debugger keeps its own."""
    if not (search := reach.current()) or sys.gettrace():
        yield
        return
    lines = {code: _lines_in(code) for code in _functions_of(program)}
    every = set().union(*lines.values())
    path = Path(program.__code__.co_filename)
    file = path.relative_to(folder).as_posix() if folder and path.is_relative_to(folder) else str(path)
    seen = search.marks(program, partial(_as_lines, file, every))

    def trace(frame: FrameType, event: str, argument: object) -> Any:
        if event == "line":
            seen.add(frame.f_lineno)
        elif frame.f_code.co_filename != filename or seen.issuperset(lines.get(frame.f_code, ())):
            return None
        return trace

    filename = program.__code__.co_filename
    sys.settrace(None if seen >= every else trace)
    try:
        yield
    finally:
        sys.settrace(None)


@lru_cache(maxsize=16)
def _functions_of(program: Callable[..., object]) -> list[CodeType]:
    """The kernel, and the functions of its file that it names or holds."""
    found = [program.__code__]
    for code in found:  # which grows as it goes
        named = [
            program.__globals__.get(one.argval) for one in dis.get_instructions(code) if one.opname == "LOAD_GLOBAL"
        ]
        inner = [*code.co_consts, *(one.__code__ for one in named if isinstance(one, FunctionType))]
        own = [one for one in inner if isinstance(one, CodeType) and one.co_filename == code.co_filename]
        found += [one for one in dict.fromkeys(own) if one not in found]
    return found


def _lines_in(code: CodeType) -> set[int]:
    return {line for _, _, line in code.co_lines() if line and line > code.co_firstlineno}


def _as_lines(file: str, every: set[int], seen: set[int]) -> reach.Lines:
    return reach.Lines({(file, line) for line in every}, {(file, line) for line in seen})
