"""When each call of a graph ends, if it begins as soon as its lane and its waits allow."""

from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.schedule.graph import CallGraph


class Played(NamedTuple):
    """For each call. Times are nanoseconds from its core's start."""

    lengths: Array
    ends: Array
    cause: Array  # the call at whose end it began, or -1
    wait: Array  # the wait that held it until then, or -1 if only its lane did

    def path_to(self, call: int) -> Array:
        """The critical path: the chain of calls, last first, that decides when this one ends."""
        cause, path = self.cause.tolist(), []
        while call >= 0:
            path.append(call)
            call = cause[call]
        return np.array(path, int)


def play(graph: CallGraph, lengths: Array) -> Played:
    first_wait = np.searchsorted(graph.waiter, np.arange(len(lengths) + 1))
    if graph.meetings:
        return Played(lengths, *_walk(graph.lane, lengths, first_wait, graph.awaited, graph.meetings))
    return Played(lengths, *_walk_each_core(graph, lengths, first_wait))


def _walk_each_core(graph: CallGraph, lengths: Array, first_wait: Array) -> tuple[Array, Array, Array]:
    """Cores that never meet are independent, and most do just what another does."""
    ends, (cause, wait) = np.zeros(len(lengths)), np.zeros((2, len(lengths)), int)
    order, by_core = np.argsort(graph.core, kind="stable"), np.argsort(graph.core[graph.waiter], kind="stable")
    starts = np.flatnonzero(np.diff(graph.core[order], prepend=-1))[1:]
    wait_starts = np.searchsorted(graph.core[graph.waiter[by_core]], graph.core[order[starts]])
    counts, walked = np.diff(first_wait), {}
    for calls, waits in zip(np.split(order, starts), np.split(by_core, wait_starts), strict=True):
        lanes = graph.lane[calls] - graph.lane[calls[:1]]
        own = lanes, lengths[calls], np.r_[0, counts[calls].cumsum()], np.searchsorted(calls, graph.awaited[waits])
        if (key := tuple(column.tobytes() for column in own)) not in walked:
            walked[key] = _walk(*own, [])
        ends[calls], causes, held = walked[key]
        cause[calls], wait[calls] = np.append(calls, -1)[causes], np.append(waits, -1)[held]
    return ends, cause, wait


def _walk(
    lanes: Array, lengths: Array, first_wait: Array, waits: Array, meetings: list[Array]
) -> tuple[Array, Array, Array]:
    count, awaited = len(lengths), waits.tolist()
    ends, causes, held = [0.0] * (count + 1), [-1] * count, [-1] * count  # the last of `ends` is the start, for -1
    last_on: dict[int, int] = {}
    last_of: dict[int, int] = {}
    wait = 0
    for call, (lane, length, stop) in enumerate(
        zip(lanes.tolist(), lengths.tolist(), first_wait[1:].tolist(), strict=True)
    ):
        cause = last_on.get(lane, -1)
        while wait < stop:
            if (other := awaited[wait]) >= count:
                if other not in last_of:
                    last_of[other] = max(meetings[other - count].tolist(), key=ends.__getitem__, default=-1)
                other = last_of[other]
            if ends[other] > ends[cause]:
                cause, held[call] = other, wait
            wait += 1
        ends[call], causes[call], last_on[lane] = ends[cause] + length, cause, call
    return np.array(ends[:-1]), np.array(causes, int), np.array(held, int)
