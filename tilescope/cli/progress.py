"""A line of progress on standard error, where that is a terminal."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tilescope.base import progress

_CLEAR = "\r\033[K"
_EVERY_SECONDS = 0.1


@contextmanager
def progress_line() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    due = time.monotonic() + _EVERY_SECONDS

    def show(task: str, done: float) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + _EVERY_SECONDS
            print(f"{_CLEAR}{done:4.0%} {task}", end="", file=sys.stderr, flush=True)

    try:
        with progress.listening(show):
            yield
    finally:
        print(_CLEAR, end="", file=sys.stderr, flush=True)
