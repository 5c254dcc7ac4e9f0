"""Lets a search give each of its many runs less than one run on its own would get."""

from contextlib import AbstractContextManager
from contextvars import ContextVar

from tilescope.base import limits
from tilescope.base.context import setting

_seconds: ContextVar[float] = ContextVar("kernel_seconds", default=limits.KERNEL_SECONDS)


def kernel_seconds() -> float:
    """Of CPU time, for one launch of a compiled kernel."""
    return _seconds.get()


def at_most(seconds: float) -> AbstractContextManager[None]:
    return setting(_seconds, seconds)
