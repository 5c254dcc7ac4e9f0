"""A launch as a value. An operator's tiling, a program and a call from Python each make one, for the one runner."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from tilescope.base import limits
from tilescope.base.arithmetic import Array
from tilescope.base.families import Mix
from tilescope.cpp.build.kernel_build import BuiltKernel
from tilescope.kernels.recorded.recording import ROW, Recording

NO_MEMORY = "There is not enough memory to run this case."
NO_RECORDING = Recording(np.zeros(0, ROW), [], [], finished=False)
JUNK_BYTES = {"poison": 0xFF, "zero": 0x00, "highest": 0x7B, "lowest": 0xFB}  # so in every signed type
Pointer = tuple[int, int, int]  # where it lies in some bytes, the position of its tensor, and its offset in that


class Lasting(NamedTuple):
    """Of a tensor that outlasts the launch. It is no parameter itself: pointers lead to it. Ranges are of bytes."""

    unset: Array
    unwanted: Array  # of an output, the parts that may rightly be left unset
    pointers: Sequence[Pointer] = ()  # in its contents


class TensorState(NamedTuple):
    """A lasting tensor, after the launch."""

    data: Array | None  # None if nothing was stored to it
    unset: Array
    dtype: str  # of the first GlobalTensor that was given it, if any was


class TensorArgument(NamedTuple):
    name: str
    tensor: int  # the recording's index for it; -1 for an optional one that is absent
    n_bytes: int
    data: Array | None = None  # what it holds at the start; without values, only GetValue reads it
    output: bool = False
    alias: int = -1  # the position of the input whose memory this output shares
    member: bool = False  # of a dynamic list, with its neighbours of the same name
    shape: Sequence[int] = ()  # of a member
    is_workspace: bool = False  # it is what GetUserWorkspace gives
    lasting: Lasting | None = None


class BytesArgument(NamedTuple):
    """A scalar or a struct. In GM, as tiling data is, the kernel gets a pointer to it."""

    content: bytes
    in_gm: bool = False
    pointers: Sequence[Pointer] = ()


Argument = TensorArgument | BytesArgument


class MadeUp(IntEnum):
    """What a scalar read gives in a run without values. With nothing, the run stops there."""

    NOTHING = 0
    ONES = 1
    ZEROS = 2
    NOISE = 3


@dataclass(frozen=True)
class Launch:
    entry: BuiltKernel
    block_dim: int
    arguments: Sequence[Argument]  # in the order of the entry's parameters
    cores: int  # vector cores; the Cube cores follow by the chip's ratio
    ub_bytes: int
    family: str = "A2"
    max_events: int = limits.RECORDED_EVENTS
    cpu_seconds: float = limits.KERNEL_SECONDS
    values: bool = True
    blocks: Sequence[int] | None = None  # run only these, which takes a run without values
    poison: int = 0xFF  # each byte of fresh memory; this one is NaN in every float type
    made_up: int = MadeUp.NOTHING.value
    backwards: bool = False  # the cores start from the last
    known_digest: str = ""  # of a recording that the caller has, which is then not sent again

    @property
    def mix(self) -> Mix:
        return self.entry.mix

    @property
    def tensors(self) -> dict[int, TensorArgument]:
        """By their positions among the arguments."""
        return {at: item for at, item in enumerate(self.arguments) if isinstance(item, TensorArgument)}


class Outcome(NamedTuple):
    outputs: dict[int, Array]  # the bytes of each output, by its position. Those that nothing wrote hold the poison
    recording: Recording
    needs_values: bool  # a run without values was stopped where the kernel read one
    states: dict[int, TensorState]  # by position
    entered: Sequence[Sequence[int]] = ()  # the basic blocks of each library, if it was built to note them
    digest: str = ""  # of the recording
