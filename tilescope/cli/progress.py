"""A line of progress on standard error, where that is a terminal."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tilescope.search.options import Progress

_CLEAR = "\r\033[K"


@contextmanager
def progress_line() -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    shown = time.monotonic()

    def show(share: float, doing: str) -> None:
        nonlocal shown
        if time.monotonic() - shown > 0.1:
            shown = time.monotonic()
            print(f"{_CLEAR}{share:4.0%} {doing}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        print(_CLEAR, end="", file=sys.stderr, flush=True)
