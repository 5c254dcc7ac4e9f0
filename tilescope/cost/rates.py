"""The cost model's constants for each chip. docs/timing.md gives the source of every one."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from tilescope.base.chips import Chip
from tilescope.base.families import Memory
from tilescope.base.translation import phrase

VECTOR_BYTES = 256  # what the vector unit takes in one repeat
LAUNCH_NS = 1100  # these two are fitted to profiles of very small kernels on A2
LAUNCH_NS_PER_CORE = 80
START_CYCLES = 22  # of each call on the vector unit, on Cube, or between Cube's memories
SCALAR_ACCESS_NS = 6.1
L2_BYTES_PER_NS = 5200  # shared by all cores
LEAST_CUBE_BURST_BYTES = 256  # a Cube core takes no less time for a shorter row
FRACTAL = 16  # Cube pads m and n to this
MULTIPLY_ADDS = {"float16": 4096, "bfloat16": 4096, "float32": 1024, "int8": 8192, "int4": 16384}  # in a cycle
FRACTAL_DEPTH = {"float16": 16, "bfloat16": 16, "float32": 8, "int8": 32, "int4": 64}  # and k to this
MOVED_IN_A_CYCLE = dict.fromkeys(Memory, 128) | {Memory.L0A: 256}  # bytes, by destination

# Cycles for a repeat of elements of up to 2 bytes, and of wider ones. A second tensor operand adds a cycle, since
# buffers laid end to end are read from the same banks.
# fmt: off
_CALLS_BY_CYCLES = {
    (1, 1): "Abs Adds Arange ArithProgression Brcb Cast CompareScalar Compares Copy CreateVecIndex DataCopy "
            "DataCopyPad Duplicate LeakyRelu Maxs Mins Muls Not PairReduceSum ReducePairElem Reciprocal Relu Rsqrt "
            "ShiftLeft ShiftRight TransDataTo5HD Transpose",
    (2, 2): "Add AddRelu AddReluCast And Axpy Compare FusedMulAdd FusedMulAddRelu GatherMask Max Min Mul MulAddRelu "
            "MulCast Or Select Sub SubRelu SubReluCast",
    (3, 3): "Gatherb MulAddDst",
    (4, 2): "Exp Ln Sqrt",
    (5, 3): "Div",
    (7, 1): "BlockReduceMax BlockReduceMin BlockReduceSum ReduceDataBlock",
    (7, 7): "ReduceMax ReduceMin ReduceRepeat ReduceSum RepeatReduceSum WholeReduceMax WholeReduceMin WholeReduceSum",
    (26, 13): "Gather",
}
# fmt: on
REPEAT_CYCLES = {call: cycles for cycles, calls in _CALLS_BY_CYCLES.items() for call in calls.split()}


class Copier(NamedTuple):
    """One core's load or store unit. A byte per nanosecond is a GB/s."""

    latency_ns: float
    bytes_per_ns: float


@dataclass(frozen=True)
class Rates:
    load: Copier
    store: Copier
    interval_ns: float  # between copy calls issued back to back
    vector_cycles: float  # for each VECTOR_BYTES, where the call is not known
    memory_bytes_per_ns: float  # shared by all cores
    line_bytes: int  # of L2
    l2_bytes: int
    cube_load_bytes_per_ns: float = 175
    borrowed: str | None = None  # says so where no timing of the chip is published


_MIB = 2**20
_A2 = Rates(Copier(110, 100), Copier(80, 140), 11, 2.4, memory_bytes_per_ns=1550, line_bytes=512, l2_bytes=192 * _MIB)
_950 = Rates(Copier(165, 100), Copier(150, 125), 24, 2.6, memory_bytes_per_ns=1600, line_bytes=128, l2_bytes=128 * _MIB)
_TIMED_DDR_RATE, _FEWEST_TIMED_CORES = 16, 56  # of the 950PR parts that have that memory rate
_OTHER_L2_MIB = {"910B4": 96, "910_9362": 168, "910_9363": 168, "310P": 16, "310B": 4}  # by name, or by family


def launch_ns(cores: Any) -> Any:
    return LAUNCH_NS + LAUNCH_NS_PER_CORE * cores


@cache
def rates_of(chip: Chip) -> Rates:
    rates = _950 if chip.family == "950" else _A2
    if mib := _OTHER_L2_MIB.get(chip.name, _OTHER_L2_MIB.get(chip.family)):
        rates = replace(rates, l2_bytes=mib * _MIB)
    if chip.family in ("A2", "A3"):
        return rates
    if chip.family == "950":
        share = chip.ddr_rate / _TIMED_DDR_RATE * min(1, chip.cores / _FEWEST_TIMED_CORES)
        if share == 1:
            return rates
        like, memory = "950PR", rates.memory_bytes_per_ns * share
    else:
        like, memory = "A2", chip.ddr_rate * chip.cores * chip.mhz / 1000
    borrowed = phrase(
        "No timing of {name} was available: it has the constants of {like}, with its own memory rate.",
        name=chip.name,
        like=like,
    )
    return replace(rates, memory_bytes_per_ns=memory, borrowed=borrowed)
