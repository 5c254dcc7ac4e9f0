"""A Cube core's calls on its four pipes, where the kernel's own waits are not known and are taken to be right."""

from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tilescope.base.families import Memory, Pipe
from tilescope.cost.model import Estimate
from tilescope.cost.work import costs_of
from tilescope.schedule.protocol import Schedule

_WAY = (Pipe.MTE2, Pipe.MTE1, Pipe.M, Pipe.FIX)
_READER = dict(pairwise(_WAY))
_SOURCE = {reader: writer for writer, reader in _READER.items()}


class CubeStep(NamedTuple):
    """Times are microseconds from the launch."""

    pipe: Pipe
    start: float
    end: float
    tile: int  # on its core
    site: int


def play_steps(schedule: Schedule, whole: Estimate, core: int, tiles: range) -> Iterator[CubeStep | None]:
    """A call waits for its pipe, for the pipe that feeds it, and for a half of its buffer that has been read.

    Ends with None at a run of steps that the schedule does not list one by one.
    """
    # Earlier tiles are not played: they are taken to have gone at the core's average pace.
    done = tiles.start / max(1, schedule.tiles_per_core[core])
    opening = float(whole.starts[core] + (whole.finishes[core] - whole.starts[core]) * done)
    ends = dict.fromkeys(Pipe, opening)
    depths = [_depth(one.memory, one.depth, whole.double_buffered) for one in schedule.buffers]
    read: defaultdict[int, deque[float]] = defaultdict(deque)  # when each earlier filling of a buffer had been read
    for tile in tiles:
        events = schedule.events(np.array([schedule.tile_at(core, tile)]))
        costs, summing = costs_of(schedule, events), set[int]()
        lengths = costs.busy * np.where(events.is_copy, whole.slowdown[core], 1) / 1000
        columns = (costs.pipe, lengths, events.buffer, events.site, events.calls)
        for number, length, buffer, site, calls in zip(*(column.tolist() for column in columns), strict=True):
            if calls > 1:
                yield None
                return
            pipe = Pipe(number)
            start = max(ends[pipe], ends[_SOURCE.get(pipe, pipe)])
            if pipe in _READER and buffer >= 0 and buffer not in summing:
                read[buffer].append(ends[_READER[pipe]])
                if len(read[buffer]) >= depths[buffer]:
                    start = max(start, read[buffer].popleft())
            if pipe == Pipe.M:  # later steps add to the same half
                summing.add(buffer)
            ends[pipe] = start + length
            yield CubeStep(pipe, start, ends[pipe], tile, site)


def _depth(memory: Memory, own: int, double_buffered: bool) -> int:
    """A what-if changes only L1."""
    return own if memory != Memory.L1 else max(own, 2) if double_buffered else 1
