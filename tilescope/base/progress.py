"""Lets long work tell whoever is waiting how far it is. The listener may raise to stop it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

from tilescope.base.context import setting

Listener = Callable[[str, float], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(task: str, done: float) -> None:
    if listener := _listener.get():
        listener(task, done)


def listening(listener: Listener) -> AbstractContextManager[None]:
    return setting(_listener, listener)


@contextmanager
def step(task: str, done: float) -> Iterator[None]:
    """One step of longer work. What the step itself reports is told as this, so that the bar only moves forward."""
    report(task, done)
    outer = _listener.get()
    with listening(lambda *_: outer(task, done) if outer else None):
        yield
