"""Works on a hunt's next few cases in threads. A kernel runs in another process, so that keeps two cores busy."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from tilescope.base import limits, progress

_AHEAD = 3  # the same on every machine, since results steer later draws
_Key = TypeVar("_Key")
_Result = TypeVar("_Result")
Work = tuple[_Key, Callable[[], _Result]]


def one_by_one(
    works: Iterable[Work[_Key, _Result]], wanted: Callable[[], int]
) -> Generator[Work[_Key, _Result], None, None]:
    """`wanted` tells how many more results are of use."""
    for work in works:
        yield work
        if not wanted():
            return


def working_ahead(
    works: Iterable[Work[_Key, _Result]], wanted: Callable[[], int]
) -> Generator[Work[_Key, _Result], None, None]:
    """The same, in the same order, but begun early. Every work that has begun is given, so that no finding is lost."""
    begun: deque[tuple[_Key, Future[_Result]]] = deque()
    is_abandoned = threading.Event()

    def stoppable(work: Callable[[], _Result]) -> _Result:
        with progress.until(is_abandoned.is_set):
            return work()
        raise CancelledError

    def oldest() -> Work[_Key, _Result]:
        key, future = begun.popleft()
        return key, future.result

    with ThreadPoolExecutor(limits.WORKERS_OF_AN_OPERATOR) as pool:
        try:
            for key, work in works:
                begun.append((key, pool.submit(copy_context().run, stoppable, work)))
                while 0 < wanted() <= len(begun) or (wanted() and len(begun) > _AHEAD):
                    yield oldest()
                if not wanted():
                    break
            while begun:
                while begun and not wanted() and begun[-1][1].cancel():
                    begun.pop()
                if begun:
                    yield oldest()
        finally:
            is_abandoned.set()
            pool.shutdown(cancel_futures=True)
