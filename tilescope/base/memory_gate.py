"""Work on large tensors takes turns, so that many browser tabs need no more memory than a few.

There are two queues, and so a case of middling size never waits for a huge one. Small cases wait for nothing.
"""

import bisect
import itertools
import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tilescope.base import limits, progress, words
from tilescope.base.context import setting
from tilescope.base.translation import phrase

_TELL_EVERY_SECONDS = 0.25
_thread, _numbers = threading.local(), itertools.count()
_has_turn = ContextVar("has_turn", default=False)


class _Queue:
    """First come, first served. It caches the last run's tensors, by key."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._tickets: list[int] = []  # the first has the turn
        self._key: Hashable = None
        self._cache: dict[Any, Any] = {}
        self._clearing: threading.Timer | None = None

    @contextmanager
    def turn(self, key: Hashable) -> Iterator[dict[Any, Any]]:
        # A tab that checks a case and then draws it keeps its place, so that it does not wait for everyone twice.
        ticket = vars(_thread).setdefault("ticket", next(_numbers))
        with self._changed:
            bisect.insort(self._tickets, ticket, lo=min(1, len(self._tickets)))
        try:
            while ahead := self._ahead_of(ticket):
                # The listener may raise, which gives up the place.
                progress.report(
                    phrase("Waiting for {cases} ahead of this one", cases=words.count(ahead, "large case")), 0
                )
            if key is None or key != self._key:
                self._key, self._cache = key, {}
            try:
                yield self._cache
            finally:
                self._clear_later()
        finally:
            with self._changed:
                self._tickets.remove(ticket)
                self._changed.notify_all()

    def _ahead_of(self, ticket: int) -> int:
        with self._changed:
            self._changed.wait_for(lambda: self._tickets[0] == ticket, _TELL_EVERY_SECONDS)
            return self._tickets.index(ticket)

    def _clear_later(self) -> None:
        if self._clearing:
            self._clearing.cancel()
        self._clearing = threading.Timer(limits.KEPT_SECONDS, self._clear) if self._cache else None
        if self._clearing:
            self._clearing.daemon = True
            self._clearing.start()

    def _clear(self) -> None:
        with self._changed:
            if not self._tickets:
                self._cache = {}


_MIDDLING, _HUGE = _Queue(), _Queue()


@contextmanager
def admitted(elements: int, key: Hashable = None) -> Iterator[dict[Any, Any]]:
    """For work on so many elements in all. Tensors must not outlive the turn, except in the cache that it gives."""
    if elements <= limits.UNQUEUED_ELEMENTS or _has_turn.get():
        yield {}
        return
    with (_HUGE if elements > limits.MIDDLING_ELEMENTS else _MIDDLING).turn(key) as cache, setting(_has_turn, True):
        yield cache
