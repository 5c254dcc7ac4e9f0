"""A call of a kernel with all that it is given, so that it can be run again, as it was or changed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tilescope.base import effort
from tilescope.base.arithmetic import BLOCK_BYTES, Array
from tilescope.base.chips import Chip
from tilescope.base.dtypes import ITEMSIZE
from tilescope.base.lazy import lazy
from tilescope.cpp.build.kernel_build import BuiltKernel
from tilescope.cpp.opdef.tiling_struct import Described
from tilescope.cpp.programs.sources import Signature
from tilescope.cpp.run.jobs import HostFault, death_of, only_faults
from tilescope.cpp.run.launch import (
    JUNK_BYTES,
    Argument,
    BytesArgument,
    Lasting,
    Launch,
    Pointer,
    TensorArgument,
    TensorState,
)
from tilescope.cpp.run.process import Died
from tilescope.cpp.run.worker import launch_in_worker, worker_for
from tilescope.kernels.recorded.coverage import blocks_of
from tilescope.kernels.recorded.recording import Recording
from tilescope.model.unwritten import Junk
from tilescope.schedule.events import Kind, Site
from tilescope.schedule.intervals import complement, no_ranges, union

_READS, _WRITES = (Kind.LOAD, Kind.SCALAR_LOAD), (Kind.STORE, Kind.SCALAR_STORE)


class KernelParameter(NamedTuple):
    """As the compiler describes it. For a pointer, `member` is what it points to."""

    name: str
    is_pointer: bool
    member: Described

    @property
    def n_bytes(self) -> int:
        return 8 if self.is_pointer else int(self.member["item_bytes"])

    @property
    def ctype(self) -> str:
        return str(self.member["name"]).partition("T = ")[2].removesuffix("]")

    @property
    def dtype(self) -> str:
        return dtype_of(self.member)


def dtype_of(member: Described) -> str:
    """Empty for what is no number."""
    kind, size = member["kind"], member["item_bytes"]
    return "bfloat16" if kind == "E" else np.dtype(f"{kind}{size}").name if kind in "biuf" and size <= 8 else ""


def parameters_of(site: Described, signature: Signature | None) -> list[KernelParameter]:
    """Names come from the text, and where that fails, from positions."""
    written = signature.names if signature else []
    parameters = []
    for position, member in enumerate(site["members"]):
        name = written[position] if position < len(written) else ""
        is_pointer = bool(re.search(r"\*\s*(?:__restrict\w*\s*)?\]$", member["name"]))
        parameters.append(KernelParameter(name or f"argument{position + 1}", is_pointer, member))
    return parameters


class DeviceBuffer(NamedTuple):
    """A piece of device memory, as a launch finds it."""

    name: str
    n_bytes: int
    data: Array | None  # its bytes; None if nothing has ever been put there
    unset: Array  # ranges of bytes
    pointers: Sequence[Pointer] = ()  # that it holds, to others
    dtype: str = ""  # if that is known beforehand
    shape: tuple[int, ...] | None = None
    instead: str = ""  # what the address is, if it is no device memory

    @property
    def is_blank(self) -> bool:
        return int(np.diff(self.unset).sum()) == self.n_bytes


class Ran(NamedTuple):
    """The recording numbers tensors as the call does its buffers."""

    recording: Recording
    states: Mapping[int, TensorState]

    @property
    def printed(self) -> str:
        return "".join(text for _, text in sorted(self.recording.printed.items()))

    def unset(self, index: int) -> Array:
        return self.states[index].unset.reshape(-1).view(np.int64).reshape(-1, 2)

    def rows(self, index: int, writes: bool) -> Array:
        rows = self.recording.rows
        return np.asarray(rows[(rows["tensor"] == index) & np.isin(rows["kind"], _WRITES if writes else _READS)])

    def extent(self, index: int, writes: bool) -> range:
        """From the first byte that the kernel reads, or writes, to the last."""
        rows = self.rows(index, writes)
        stops = rows["offset"] + (rows["bursts"] - 1) * rows["stride"] + rows["length"]
        return range(int(rows["offset"].min()), int(stops.max())) if len(rows) else range(0)

    def touched(self, index: int, writes: bool, n_bytes: int) -> Array:
        """The ranges that it reads, or writes, of the first bytes."""
        return union(*blocks_of(self.rows(index, writes)).runs().ranges(n_bytes)[:2])


@dataclass(frozen=True)
class KernelCall:
    name: str
    kernel: BuiltKernel
    site: int  # its number in the library
    blocks: int
    parameters: Sequence[KernelParameter]
    values: Sequence[BytesArgument]  # one for each parameter
    buffers: Sequence[DeviceBuffer]
    chip: Chip
    structs: Sequence[Described] = ()  # any of which a buffer may hold
    fill: Junk = "poison"

    def run(self, wanted: Mapping[int, Array]) -> Ran:
        """`wanted` has the ranges of some buffers that are results. Elsewhere nothing counts as lost."""
        tensors = [
            TensorArgument(
                buffer.name,
                index,
                buffer.n_bytes,
                buffer.data,
                output=index in wanted,
                is_workspace=index == self.workspace,
                lasting=Lasting(
                    no_ranges() if buffer.data is None else buffer.unset,
                    complement(wanted[index], buffer.n_bytes) if index in wanted else no_ranges(),
                    buffer.pointers,
                ),
            )
            for index, buffer in enumerate(self.buffers)
        ]
        arguments: list[Argument] = [*tensors, BytesArgument(np.int64(self.site).tobytes()), *self.values]
        launch = Launch(self.kernel, self.blocks, arguments, self.chip.cores, self.chip.ub_bytes, self.chip.family)
        launch = replace(launch, cpu_seconds=effort.kernel_seconds(), poison=JUNK_BYTES[self.fill])
        try:
            outcome = launch_in_worker(worker_for(Path(self.kernel.folder)), launch)
        except Died as died:
            states = {at: TensorState(None, one.unset, "") for at, one in enumerate(self.buffers)}
            return Ran(only_faults([death_of(self.kernel, died)]), states)
        return Ran(self._without_stray_addresses(outcome.recording), outcome.states)

    @property
    def workspace(self) -> int | None:
        named = (at for at, one in enumerate(self.buffers) if "workspace" in one.name.lower() and not one.instead)
        return next(named, None)

    def _without_stray_addresses(self, recording: Recording) -> Recording:
        """Such an argument is harmless until it is used. The device would stop there."""
        strays = [at for at, buffer in enumerate(self.buffers) if buffer.instead]
        if not len(used := np.flatnonzero(np.isin(recording.rows["tensor"], strays))):
            return recording
        row = recording.rows[used[0]]
        buffer, site = self.buffers[row["tensor"]], recording.sites[row["site"]]
        fault = HostFault("crash", f"The kernel uses {buffer.name}, which is {buffer.instead}.", site)
        return only_faults([fault])


@dataclass(eq=False)
class Launched:
    """A call that has run, and what the host has since copied back: that is what makes a buffer an output."""

    call: KernelCall
    ran: Ran
    wanted: dict[int, Array] = field(default_factory=dict)
    copied_at: dict[int, Site] = field(default_factory=dict)
    ran_as_wanted: bool = False  # `ran` has the faults of what is lost

    @lazy
    def dtypes(self) -> list[str]:
        """Those that the kernel uses, where the parameters are byte pointers."""
        found = []
        for index, buffer in enumerate(self.call.buffers):
            dtype = buffer.dtype or self.ran.states[index].dtype or "uint8"
            found.append(dtype if buffer.n_bytes % ITEMSIZE[dtype] == 0 else "uint8")
        return found


def is_only_padding(lost: Array, copied: Array) -> bool:
    """Whether every block that is copied has a short result at its start and nothing after, as a reduction leaves."""
    starts, stops = lost.T
    is_beside = (starts % BLOCK_BYTES != 0) & (starts // BLOCK_BYTES == (stops - 1) // BLOCK_BYTES)
    blocks = int(((copied[:, 1] - 1) // BLOCK_BYTES - copied[:, 0] // BLOCK_BYTES + 1).sum())
    return bool(is_beside.all()) and len(lost) == blocks and not np.isin(starts, copied[:, 0]).any()
