"""What each event costs on a core that has the memory to itself."""

from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import BLOCK_BYTES, Array, ceil_div
from tilescope.base.families import Memory, Pipe
from tilescope.base.translation import phrase
from tilescope.cost import rates
from tilescope.cost.rates import rates_of
from tilescope.schedule.events import MMAD_DTYPES, Events, Flag, Kind
from tilescope.schedule.protocol import Schedule


class Lane(NamedTuple):
    name: str  # as Estimate.busy and Estimate.limit have it
    label: str


# In the order in which data passes through them.
LANES = {
    Pipe.S: Lane(phrase("scalar"), phrase("Scalar")),
    Pipe.MTE2: Lane(phrase("load"), phrase("Load (MTE2)")),
    Pipe.MTE1: Lane(phrase("L1 to L0"), phrase("L1 to L0 (MTE1)")),
    Pipe.M: Lane(phrase("Cube"), phrase("Cube (M)")),
    Pipe.FIX: Lane(phrase("Fixpipe"), phrase("Fixpipe (FIX)")),
    Pipe.V: Lane(phrase("vector"), phrase("Vector")),
    Pipe.MTE3: Lane(phrase("store"), phrase("Store (MTE3)")),
}
_PIPES = {Kind.LOAD: Pipe.MTE2, Kind.STORE: Pipe.MTE3, Kind.VECTOR: Pipe.V, Kind.MOVE: Pipe.MTE1, Kind.MMAD: Pipe.M}
_PIPE_OF_KIND = np.array([_PIPES.get(kind, Pipe.S) for kind in Kind])
_MULTIPLY_ADDS, _DEPTH = (
    np.array([by[name] for name in MMAD_DTYPES]) for by in (rates.MULTIPLY_ADDS, rates.FRACTAL_DEPTH)
)


class Costs(NamedTuple):
    """Of one event of each row, in nanoseconds."""

    pipe: Array
    busy: Array
    fixed: Array  # the part of a copy's `busy` that is not moving bytes
    n_bytes: Array  # that cross to or from global memory


def costs_of(schedule: Schedule, events: Events, stretch: Array | float = 1) -> Costs:
    """`stretch` multiplies the bytes of each copy."""
    chip, is_load, is_copy = schedule.case.chip, events.of(Kind.LOAD), events.is_copy
    own, pipe, cycle = rates_of(chip), _PIPE_OF_KIND[events.kind], 1000 / chip.mhz
    moved = np.ceil(events.burst_bytes / BLOCK_BYTES) * BLOCK_BYTES * events.bursts * events.calls * is_copy * stretch
    moving = moved / np.where(is_load, own.load.bytes_per_ns, own.store.bytes_per_ns)
    if schedule.mix.cube:
        least = events.bursts * events.calls * float(rates.LEAST_CUBE_BURST_BYTES)
        to_l1 = np.maximum(moved, least) / own.cube_load_bytes_per_ns
        moving = np.where(is_load & schedule.mix.is_cube(events.core), to_l1, moving)
    latency = np.where(is_load, own.load.latency_ns, own.store.latency_ns)
    copying = latency + np.maximum(moving, (events.calls - 1.0) * own.interval_ns)
    computing = np.ceil(events.burst_bytes / rates.VECTOR_BYTES) * (own.vector_cycles * cycle)
    # A barrier is taken to cost what a flag's way through memory would.
    meeting = own.load.latency_ns + own.store.latency_ns
    scalar = np.where(events.of(Kind.BARRIER), meeting, events.elements * rates.SCALAR_ACCESS_NS)
    busy = np.where(is_copy, copying, np.where(pipe == Pipe.S, scalar, computing))
    if schedule.mix.cube:
        pipe = np.where(events.flagged(Flag.FIXPIPE), Pipe.FIX, pipe)
        busy = np.where(events.kind >= Kind.MOVE, _cube_cycles(schedule, events) * cycle, busy)
    return Costs(pipe, busy, (copying - moving) * is_copy, moved)


def _cube_cycles(schedule: Schedule, events: Events) -> Array:
    (m, n, k), dtype = events.mnk, events.pad * events.of(Kind.MMAD)
    fractals = ceil_div(m, rates.FRACTAL) * ceil_div(n, rates.FRACTAL) * ceil_div(k, _DEPTH[dtype]).astype(float)
    multiplying = fractals * rates.FRACTAL**2 * _DEPTH[dtype] / _MULTIPLY_ADDS[dtype]
    memories = [*(buffer.memory for buffer in schedule.buffers), Memory.UB]
    moving = events.call_bytes / np.array([rates.MOVED_IN_A_CYCLE[memory] for memory in memories])[events.buffer]
    return np.asarray((rates.START_CYCLES + np.where(events.of(Kind.MMAD), multiplying, moving)) * events.calls)


def multiply_adds(events: Events) -> Array:
    """Of each row's whole run."""
    m, n, k = events.mnk
    return np.asarray(m.astype(float) * n * k * events.times * events.calls * events.of(Kind.MMAD))


def least_multiplying_ns(schedule: Schedule) -> Array:
    """Of each row of the summary, on one Cube core with no padding and no pause."""
    events = schedule.summary
    cycles = multiply_adds(events) / _MULTIPLY_ADDS[events.pad * events.of(Kind.MMAD)]
    return np.asarray(cycles * 1000 / schedule.case.chip.mhz)


def is_double_buffered(schedule: Schedule) -> bool:
    """Judged by the buffer that most data passes through: a small single one, for weights say, hardly stalls."""
    events = schedule.summary
    copies = events.is_copy & (events.buffer >= 0)
    if schedule.mix.cube:
        copies &= ~events.flagged(Flag.FIXPIPE)
    traffic = np.bincount(events.buffer[copies], (events.times * events.elements)[copies])
    return bool(len(traffic)) and schedule.buffers[int(traffic.argmax())].depth > 1
