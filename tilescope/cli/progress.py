"""A line of progress on standard error, where that is a terminal."""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tilescope.base import progress

_EVERY_SECONDS = 0.1


@contextmanager
def progress_line() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    due = time.monotonic() + _EVERY_SECONDS
    shown = ""

    def draw(line: str) -> None:
        """Over the last line, with spaces: an older Windows console prints an escape sequence as text."""
        nonlocal shown
        if line or shown:
            print(f"\r{line:<{len(shown)}}\r", end="", file=sys.stderr, flush=True)
        shown = line

    def show(task: str, done: float) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + _EVERY_SECONDS
            draw(f"{done:4.0%} {task}"[: shutil.get_terminal_size().columns - 1])

    try:
        with progress.listening(show):
            yield
    finally:
        draw("")
