"""The cost model's constants for each chip. docs/timing.md gives the source of every one."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from tilescope.base.chips import Chip
from tilescope.base.translation import phrase

VECTOR_BYTES = 256  # what the vector unit takes in one go
LAUNCH_NS = 1100  # these two are fitted to profiles of very small kernels on A2
LAUNCH_NS_PER_CORE = 80


class Pipe(NamedTuple):
    """One core's load or store unit. A byte per nanosecond is a GB/s."""

    latency_ns: float
    bytes_per_ns: float


@dataclass(frozen=True)
class Rates:
    load: Pipe
    store: Pipe
    interval_ns: float  # between copy calls issued back to back
    vector_cycles: float  # for each VECTOR_BYTES
    memory_bytes_per_ns: float  # shared by all cores
    borrowed: str | None = None  # says so where no timing of the chip is published


_A2 = Rates(Pipe(110, 100), Pipe(80, 140), interval_ns=11, vector_cycles=2.4, memory_bytes_per_ns=1550)
_950PR = Rates(Pipe(165, 100), Pipe(150, 125), interval_ns=24, vector_cycles=2.6, memory_bytes_per_ns=1600)
_TIMED_DDR_RATE, _FEWEST_TIMED_CORES = 16, 56  # of the 950PR parts that have that memory rate


def launch_ns(cores: Any) -> Any:
    return LAUNCH_NS + LAUNCH_NS_PER_CORE * cores


@cache
def rates_of(chip: Chip) -> Rates:
    if chip.family in ("A2", "A3"):
        return _A2
    if chip.family == "950":
        share = chip.ddr_rate / _TIMED_DDR_RATE * min(1, chip.cores / _FEWEST_TIMED_CORES)
        if share == 1:
            return _950PR
        like, memory = "950PR", _950PR.memory_bytes_per_ns * share
    else:
        like, memory = "A2", chip.ddr_rate * chip.cores * chip.mhz / 1000
    borrowed = phrase(
        "No timing of {name} was available: it has the constants of {like}, with its own memory rate.",
        name=chip.name,
        like=like,
    )
    return replace(_950PR if chip.family == "950" else _A2, memory_bytes_per_ns=memory, borrowed=borrowed)
