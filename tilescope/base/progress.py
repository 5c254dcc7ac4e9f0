"""Lets long work tell whoever is waiting how far it is. The listener may raise to stop it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(task: str, done: float) -> None:
    if listener := _listener.get():
        listener(task, done)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def step(task: str, done: float) -> Iterator[None]:
    """One step of longer work. What the step itself reports is told as this, so that the bar only moves forward."""
    report(task, done)
    outer = _listener.get()
    with listening(lambda *_: outer(task, done) if outer else None):
        yield
