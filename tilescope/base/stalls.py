"""Clocks by which work is judged endless, and a watch that stops a user's Python function that is."""

import ctypes
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

TICK_SECONDS = 0.1
_LONGEST_TICK = 1  # a longer one means that the process was suspended
_IDLE_SHARE = 0.1  # of the time on the wall, which counts even when the thread sleeps


class Stalled(BaseException):
    """Raised within the user's code, which `except Exception` does not catch."""


class Stopwatch:
    """Seconds on the wall, less those spent suspended, as by Ctrl-Z. It must be read several times a second."""

    def __init__(self) -> None:
        self._read, self._seconds, self._lock = time.monotonic(), 0.0, threading.Lock()

    def __call__(self) -> float:
        with self._lock:
            before, self._read = self._read, time.monotonic()
            self._seconds += min(self._read - before, _LONGEST_TICK)
            return self._seconds


def clock_of(thread: int) -> Callable[[], float]:
    """Seconds that any thread may read. CPU time where there is such a clock, so that a busy machine is no hang."""
    wall = Stopwatch()
    if not hasattr(time, "pthread_getcpuclockid"):
        return wall
    clock = time.pthread_getcpuclockid(thread)
    return lambda: time.clock_gettime(clock) + _IDLE_SHARE * wall()


def interrupt(thread: int) -> None:
    """Raises Stalled in it. Signals would reach only the main thread, and tracing would slow every line."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Stalled))


@dataclass(eq=False)
class Deadline:
    """Its block gets Stalled after so many seconds. All deadlines share a thread, so a quick call costs little."""

    seconds: float
    is_past: bool = False
    _thread: int = 0
    _clock: Callable[[], float] | None = None
    _began: float = 0

    def __enter__(self) -> None:
        self._thread = threading.get_ident()
        with _lock:
            _running.add(self)
            if not any(thread.is_alive() for thread in _watchers):
                _watchers[:] = [threading.Thread(target=_watch, name="tilescope-deadlines", daemon=True)]
                _watchers[0].start()

    def __exit__(self, *_: object) -> None:
        with _lock:
            _running.discard(self)
        if self.is_past:
            # One that has not arrived yet is replaced and caught here. To withdraw it would leave Python 3.11
            # looking for it for ever, which hangs the next function that is traced.
            with suppress(Stalled):
                interrupt(self._thread)
                while True:
                    time.sleep(0)

    def check(self) -> None:
        if self._clock is None:
            self._clock = clock_of(self._thread)
            self._began = self._clock()
        elif self._clock() - self._began > self.seconds:
            self.is_past, self._began = True, self._began + 1  # again later, should the code swallow it
            interrupt(self._thread)


_lock = threading.Lock()
_running: set[Deadline] = set()
_watchers: list[threading.Thread] = []  # at most one


def _watch() -> None:
    while True:
        time.sleep(TICK_SECONDS)
        with _lock:
            if not _running:
                _watchers.clear()
                return
            for deadline in _running:
                deadline.check()
