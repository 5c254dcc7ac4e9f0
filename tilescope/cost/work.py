"""What tiles cost on a core that has the memory to itself."""

from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import BLOCK_BYTES, Array
from tilescope.cost.rates import VECTOR_BYTES, rates_of
from tilescope.host.planning import Plan
from tilescope.schedule.events import Events, Kind
from tilescope.schedule.protocol import Schedule


class Work(NamedTuple):
    """Nanoseconds in each lane, and the bytes that cross to or from global memory."""

    load: Array
    vector: Array
    store: Array
    waiting: Array  # the part of `load` and `store` that is fixed cost, not moving bytes
    n_bytes: Array


def work_of(schedule: Schedule, events: Events, groups: int) -> Work:
    """The cost of each group that the events fall into."""
    chip = schedule.case.chip
    rates, is_load = rates_of(chip), events.of(Kind.LOAD)
    moved = np.ceil(events.burst_bytes / BLOCK_BYTES) * BLOCK_BYTES * events.bursts * events.calls
    moving = moved / np.where(is_load, rates.load.bytes_per_ns, rates.store.bytes_per_ns)
    latency = np.where(is_load, rates.load.latency_ns, rates.store.latency_ns)
    busy = latency + np.maximum(moving, (events.calls - 1.0) * rates.interval_ns)
    computing = np.ceil(events.burst_bytes / VECTOR_BYTES) * (rates.vector_cycles * 1000 / chip.mhz)

    times = events.times.astype(float)
    loads, copies = times * is_load, times * events.is_copy

    def total(each: Array, counts: Array) -> Array:
        return np.bincount(events.group, each * counts, groups).astype(float, copy=False)

    return Work(
        load=total(busy, loads),
        vector=total(computing, times * events.of(Kind.VECTOR)),
        store=total(busy, copies - loads),
        waiting=total(busy - moving, copies),
        n_bytes=total(moved, copies),
    )


def is_double_buffered(schedule: Schedule) -> bool:
    """Judged by the buffer that most data passes through: a small single one, for weights say, hardly stalls."""
    events = schedule.summary
    copies = events.is_copy & (events.buffer >= 0)
    traffic = np.bincount(events.buffer[copies], (events.times * events.elements)[copies])
    return bool(len(traffic)) and schedule.buffers[int(traffic.argmax())].depth > 1


def stand_ins(plan: Plan) -> Array:
    """For each block, the one whose work it is taken to have: itself, unless a recording ran only a few of them."""
    schedule, blocks = plan.schedule, np.arange(plan.schedule.launched_cores)
    if not (plan.is_recorded and schedule.estimated and schedule.n_tiles):
        return blocks
    ran = np.unique(schedule.groups.core)
    return np.asarray(ran[np.maximum(np.searchsorted(ran, blocks, "right") - 1, 0)])
