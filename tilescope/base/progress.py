"""Lets long work tell whoever is waiting how far it is. The listener may raise to stop it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar

from tilescope.base.context import setting

Listener = Callable[[str, float], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_is_over: ContextVar[Callable[[], bool]] = ContextVar("is_over", default=bool)


class _Over(BaseException):
    """No handler of an operator's mistakes must take it for one."""


def report(task: str, done: float) -> None:
    if _is_over.get()():
        raise _Over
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


@contextmanager
def until(is_over: Callable[[], bool]) -> Iterator[None]:
    """The block is left at its first report after that comes true, whoever listens."""
    with setting(_is_over, is_over), suppress(_Over):
        yield
