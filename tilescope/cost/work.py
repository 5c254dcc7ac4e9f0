"""What tiles cost on a core that has the memory to itself."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import BLOCK_BYTES, Array
from tilescope.cost.rates import VECTOR_BYTES, rates_of
from tilescope.kernels.nests.access import Access
from tilescope.kernels.nests.schedule import Schedule


class Work(NamedTuple):
    """Nanoseconds in each lane, and the bytes that cross to or from global memory."""

    load: Array
    vector: Array
    store: Array
    waiting: Array  # the part of `load` and `store` that is fixed cost, not moving bytes
    n_bytes: Array


def work_of(schedule: Schedule, accesses: Sequence[Access], times: Sequence[Array | bool], rows: int) -> Work:
    """The cost of `rows` tiles, or boxes of tiles, in which each access happens `times` times."""
    chip = schedule.case.chip
    rates = rates_of(chip)
    load, vector, store, waiting, n_bytes = np.zeros((5, rows))
    for access, count in zip(accesses, times, strict=True):
        if access.kind == "scalar":
            continue
        itemsize, calls, bursts = schedule.itemsize(access), access.calls, access.bursts
        burst_bytes = access.call_elements / np.maximum(bursts, 1) * itemsize
        moved = np.ceil(burst_bytes / BLOCK_BYTES) * BLOCK_BYTES * bursts * calls
        pipe, lane = (rates.load, load) if access.kind == "load" else (rates.store, store)
        moving = moved / pipe.bytes_per_ns
        busy = pipe.latency_ns + np.maximum(moving, (calls - 1.0) * rates.interval_ns)
        lane += count * busy
        waiting += count * (busy - moving)
        n_bytes += count * moved
        if access.kind == "store" and (access.compute or not access.operands[0].is_plain):
            computed = access.elements if access.computed is None else access.computed
            for operand in access.operands:
                if operand.is_whole:  # a sum reads far more than it stores
                    computed = np.maximum(computed, accesses[operand.load].elements)
            vector += count * np.ceil(computed * (itemsize / VECTOR_BYTES)) * (rates.vector_cycles * 1000 / chip.mhz)
    return Work(load, vector, store, waiting, n_bytes)


def is_double_buffered(schedule: Schedule) -> bool:
    """Judged by the buffer that most data passes through: a small single one, for weights say, hardly stalls."""
    census = schedule.census
    traffic = {
        access.buffer: (census.times[index] * access.elements).sum()
        for index, access in census.of_kind("load", "store")
    }
    return bool(traffic) and schedule.buffers[max(traffic, key=traffic.__getitem__)].depth > 1
