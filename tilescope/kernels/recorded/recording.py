"""The one format that every recorder writes, whether the kernel is Python or C++.

A recorder keeps each access safe and notes it as it was asked for, in bounds or not. Address faults are decided later,
from the rows. It reports only what needs live memory, as `faults`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.errors import TooLarge
from tilescope.base.families import VECTOR_ONLY, Memory, Mix
from tilescope.model.finding_kinds import Severity
from tilescope.model.premises import Reason
from tilescope.schedule.events import Site

# A row for each event. A core's rows are in program order; those of different cores may interleave.
# An MMAD of m x k by k x n has m bursts of 4n bytes in L0C, k as its stride, and an index of MMAD_DTYPES as its pad.
ROW = np.dtype(
    [
        (name, np.int64)
        for name in (
            "core",  # its number in the launch (see Mix), which is the block's index if a block has one core
            "kind",  # an events.Kind
            "site",  # indexes Recording.sites
            "tensor",  # indexes the inputs as declared, then the outputs, then the workspace; -1 for none
            "offset",  # bytes from the tensor's start, and negative before it
            "bursts",  # of a copy; or of scalar accesses, which are merged into the bytes that they touch
            "length",  # payload bytes of each burst; for vector work, the bytes of its destination
            "stride",  # bytes from one burst's start to the next in the tensor; 0 for one burst
            "buffer",  # indexes Recording.buffers; -1 for none
            "at",  # bytes from the start of the buffer's half that is in use
            "pitch",  # bytes from one burst's start to the next in UB
            "pad",  # bytes of padding asked for, on the side that has more; of vector work, its widest element's
            "flags",  # events.Flag bits
        )
    ]
)

# What a row does not tell of its call. `work` counts the accesses that a scalar row stands for, the bytes that a
# vector call goes through, or those that a load pads on the left. A thread keeps its order on each pipe (Mix.threads).
OP = np.dtype([("pipe", np.int32), ("clock", np.int32), ("work", np.int64), ("thread", np.int64)])
# On one core, the row `wait` begins only when the row `signal`, of another pipe, is over. `site` is the wait that says
# so, or -1 if it is only issued later. Each row has an edge for every pipe of which it is the first to know more.
EDGE = np.dtype([(name, np.int32) for name in ("signal", "wait", "site")])
ON_CHIP_ACCESS = np.dtype(
    [
        (name, np.int32)
        for name in (
            "op",  # the row's index
            "memory",  # a families.Memory
            "buffer",  # indexes Recording.buffers; -1 for none
            "operand",  # tells one op's operands apart. Each has its lanes in order, but for a gather's or a scalar's
            "writes",
            "offset",  # bytes from the start of the core's memory
            "bursts",
            "length",
            "stride",
        )
    ]
)
# Which lanes of a vector function's store, or which threads of a launch, moved which elements. A lane's nth access from
# a line is its step n. Lane `lane + i` moves at step `step + j` what is at `offset + i * stride + j * step_stride`.
LANE_RUN = np.dtype(
    [
        *((name, np.int32) for name in ("op", "site", "of_threads", "writes")),
        *((name, np.int32) for name in ("tensor", "buffer")),  # as a row's; one of them is -1
        ("step", np.int32),
        ("steps", np.int32),  # 0 says that the line has more entries, which were not kept
        *((name, np.int32) for name in ("lane", "lanes", "width")),  # `width` counts all the lanes, on or off
        ("size", np.int32),  # of an element; 0 where the places are not kept, as of a scatter
        *((name, np.int64) for name in ("offset", "stride", "step_stride")),  # bytes, in the tensor or the buffer
    ]
)
TABLES = (ROW, OP, EDGE, np.dtype(np.int32), ON_CHIP_ACCESS, LANE_RUN)  # the rows, and then those of a graph


class RecordedGraph(NamedTuple):
    """What ran, on which pipe, and after what."""

    ops: Array  # of OP, one for each row
    edges: Array  # of EDGE
    clocks: Array  # [clock, thread * pipes + pipe]: how many of the rows that pipe is known to have got past
    accesses: Array  # of ON_CHIP_ACCESS, by op. Empty without values, or if there are too many
    lanes: Array = np.zeros(0, LANE_RUN)


class RecordedBuffer(NamedTuple):
    """A part of an on-chip memory that a kernel reserved. Cores that reserve it at the same site share an entry."""

    name: str
    n_bytes: int  # of each half, rounded up to 32 B
    depth: int
    address: int  # of its first half; the others follow
    site: int
    memory: int = Memory.UB
    is_placed: bool = False  # by address, with a length that nothing holds the kernel to


class LiveFault(NamedTuple):
    """What only a run can see. A recorder gives one for each name and site: the first, with the amount of them all."""

    name: str
    message: str  # a whole sentence
    core: int
    row: int  # of the event at which it was seen, or of the block's last one before; -1 if there is none
    site: int  # -1 if unknown
    amount: int = 1
    unit: str = "calls"
    tensor: int = -1
    start: int = 0  # bytes of the tensor, up to `stop`
    stop: int = 0
    severity: Severity = "error"
    advice: str = ""  # by default, the usual one for its name


@dataclass(frozen=True)
class Recording:
    rows: Array  # of ROW
    sites: Sequence[Site]
    buffers: Sequence[RecordedBuffer]
    faults: Sequence[LiveFault] = ()
    finished: bool = True  # False after a crash or a hang, when the rows are those so far
    printed: Mapping[int, str] = field(default_factory=dict)  # what each block printed
    unchecked: Mapping[str, Reason] = field(default_factory=dict)  # faults that this run could not see, and why
    sampled: bool = False  # only some of the blocks were run
    entry: int = -1  # the site at which the kernel begins
    graph: RecordedGraph | None = None  # without one, each core keeps its order and only barriers order the cores
    limit: TooLarge | None = None  # that stopped the run
    mix: Mix = VECTOR_ONLY
    lengths: Mapping[int, int] = field(default_factory=dict)  # in elements, of outputs whose shapes the kernel decides

    def is_like(self, other: "Recording") -> bool:
        """Whether two runs did the same, in the same order."""
        ours, theirs = ([one.rows, *(one.graph[:3] if one.graph else ())] for one in (self, other))
        is_alike = (*self.faults, self.finished, len(ours)) == (*other.faults, other.finished, len(theirs))
        is_alike &= self.lengths == other.lengths
        return is_alike and all(
            a is b or np.array_equal(_words(a), _words(b)) for a, b in zip(ours, theirs, strict=True)
        )


def _words(table: Array) -> Array:
    return np.ascontiguousarray(table).reshape(-1).view(np.int32)
