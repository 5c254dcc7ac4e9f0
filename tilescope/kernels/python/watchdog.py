"""Tells an endless loop from long work."""

import threading
from types import TracebackType

import numpy as np

from tilescope.base import limits
from tilescope.base.stalls import TICK_SECONDS, clock_of, interrupt
from tilescope.kernels.python.log import Log
from tilescope.kernels.python.memory import GlobalMemory

_LOOKS = 3  # in the time that makes a stall


class Headway:
    """A loop that makes calls is endless if it runs out of new places in the tensors, and still goes on."""

    def __init__(self, log: Log, memory: GlobalMemory) -> None:
        self._log, self._clock = log, clock_of(threading.get_ident())
        self._sizes = np.zeros(max(tensor.number for tensor in memory.values()) + 2, np.int64)
        for tensor in memory.values():
            self._sizes[tensor.number] = tensor.values.nbytes
        self._began = self._looked = self._moved = self._clock()
        self._seen = 0  # events at the last look

    def since(self, event: int) -> bool:
        """Whether a block has since begun, or touched a place that it had not."""
        rows = self._log.rows_so_far()
        inside = (rows["offset"] >= 0) & (rows["offset"] < self._sizes[rows["tensor"]])
        places = np.where(inside, rows["offset"] * len(self._sizes) + rows["tensor"], -1)
        places = places * (limits.BLOCKS + 1) + rows["core"]
        return not np.isin(places[event:], places[:event]).all()

    def has_stalled(self) -> bool:
        """A kernel may pass over its data many times, so one that took long to reach it all is given longer."""
        if (now := self._clock()) - self._looked < limits.STALL_SECONDS / _LOOKS:
            return False
        if self.since(self._seen):
            self._moved = now
        self._seen, self._looked = self._log.count, self._clock()
        return now - self._moved > max(limits.STALL_SECONDS, 2 * (self._moved - self._began))


class Watchdog:
    """Asks the running block to pause now and then, and raises Stalled in one that makes no call for too long."""

    def __init__(self, log: Log) -> None:
        self.turn: object = None  # a new object whenever the kernel's code is entered, and None while it is not
        self._log, self._clock = log, clock_of(threading.get_ident())
        self._watched = threading.get_ident()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="tilescope-watchdog", daemon=True)

    def __enter__(self) -> "Watchdog":
        self._thread.start()
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self) -> None:
        turn, since = self.turn, self._clock()
        while not self._done.wait(TICK_SECONDS):
            self._log.pause_at = 0
            now = self._clock()
            if self.turn is None or self.turn is not turn:
                turn, since = self.turn, now
            elif now - since > limits.STALL_SECONDS:
                interrupt(self._watched)
                since = now - limits.STALL_SECONDS + TICK_SECONDS  # again soon, should the kernel swallow it
