"""Lets a search give each of its many runs less than one run on its own would get."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tilescope.base import limits

_seconds: ContextVar[float] = ContextVar("kernel_seconds", default=limits.KERNEL_SECONDS)


def kernel_seconds() -> float:
    """Of CPU time, for one launch of a compiled kernel."""
    return _seconds.get()


@contextmanager
def at_most(seconds: float) -> Iterator[None]:
    token = _seconds.set(seconds)
    try:
        yield
    finally:
        _seconds.reset(token)
