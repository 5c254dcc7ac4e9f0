"""The one relation by which races are judged: whether a row of a recording is sure to be over when another begins."""

from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.families import Pipe
from tilescope.base.lazy import lazy
from tilescope.kernels.recorded.recording import EDGE, Recording
from tilescope.schedule.events import Kind


class _Timing(NamedTuple):
    """For each row of the recording."""

    time: Array  # its place in an order in which the rows could have run
    pipe: Array
    clock: Array  # indexes `clocks`
    clocks: Array  # [clock, lane]: the rows of that lane before this time are over
    edges: Array


class HappensBefore:
    """A lane is one pipe of one thread. Each keeps its own order, and only a wait orders it after another."""

    def __init__(self, recording: Recording, block_dim: int) -> None:
        graph, self._count = recording.graph, len(recording.rows)
        self._thread = recording.rows["core"] if graph is None else graph.ops["thread"]
        if graph is None:
            timing = _by_barriers(recording.rows, block_dim * recording.mix.cores * len(Pipe))
        else:
            timing = _Timing(np.arange(self._count), graph.ops["pipe"], graph.ops["clock"], graph.clocks, graph.edges)
        self.time, self.pipe, self._clock, self._clocks, self._edges = timing
        self.lane = self._thread * len(Pipe) + self.pipe

    def orders(self, earlier: Array, later: Array) -> Array:
        """For pairs of rows, each in the order of their `time`."""
        lane, time = self.lane[earlier], self.time[earlier]
        known = self._clocks[self._clock[later], lane] if len(self._clocks) else np.zeros_like(time)
        ordered = (time < known) | (lane == self.lane[later])
        here = np.flatnonzero(~ordered & (self._thread[earlier] == self._thread[later]))
        # The vendor's compiler adds the waits that involve the scalar pipe.
        is_scalar = (self.pipe[earlier[here]] == Pipe.S) | (self.pipe[later[here]] == Pipe.S)
        ordered[here] = is_scalar | (self._last_awaited(later[here], self.pipe[earlier[here]]) >= earlier[here])
        return np.asarray(ordered)

    def _last_awaited(self, rows: Array, pipes: Array) -> Array:
        """The latest row on one of its own core's pipes that each row's lane has waited for, or -1."""
        keys, signals = self._waits
        wanted = (self.lane[rows] * len(Pipe) + pipes) * self._count
        found = np.searchsorted(keys, wanted + rows, "right") - 1
        return np.where(keys[found] >= wanted, signals[found], -1)

    @lazy
    def _waits(self) -> tuple[Array, Array]:
        """The edges by waiting lane, awaited pipe and waiting row, after one that matches none."""
        signal, wait = self._edges["signal"], self._edges["wait"]
        keys = (self.lane[wait] * len(Pipe) + self.pipe[signal]) * self._count + wait
        order = np.argsort(keys)
        return np.r_[-1, keys[order]], np.r_[-1, signal[order]]


def _by_barriers(rows: Array, lanes: int) -> _Timing:
    """For a recording with no graph: each core is one lane, and all cores meet at each barrier."""
    by_core = np.argsort(rows["core"], kind="stable")
    cores, barriers = rows["core"][by_core], rows["kind"][by_core] == Kind.BARRIER
    before = np.cumsum(barriers) - barriers
    passed, time = np.empty((2, len(rows)), np.int64)
    passed[by_core] = before - before[np.searchsorted(cores, cores)]
    time[np.argsort(passed, kind="stable")] = np.arange(len(rows))
    starts = np.r_[0, np.cumsum(np.bincount(passed))]
    clocks = np.broadcast_to(starts[:, None], (len(starts), lanes))
    return _Timing(time, np.zeros(len(rows), np.int64), passed, clocks, np.zeros(0, EDGE))
