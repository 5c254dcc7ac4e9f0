"""All that a reader may know of a kernel, whichever kind it is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.errors import Rejected
from tilescope.base.families import FAMILIES, VECTOR_ONLY, Memory, Mix
from tilescope.base.translation import phrase
from tilescope.model.diagnostics import Finding
from tilescope.model.job import Job
from tilescope.model.premises import Reason
from tilescope.model.unwritten import POISON, Unwritten
from tilescope.schedule.coverage import Coverage
from tilescope.schedule.events import Events, Groups, Kind, Site, Transfer
from tilescope.schedule.graph import CallGraph
from tilescope.schedule.steps import Tracer
from tilescope.schedule.strided import Blocks
from tilescope.values.inputs import Tensors


class UbBuffer(NamedTuple):
    name: str
    n_bytes: int  # of each half
    depth: int
    source: str | None = None  # the line that reserves it
    callers: tuple[str, ...] = ()
    memory: Memory = Memory.UB


class Slot(NamedTuple):
    """A buffer, or one half of it, at its place in its memory."""

    buffer: UbBuffer
    half: int
    address: int

    @property
    def label(self) -> str:
        if self.buffer.depth == 1:
            return self.buffer.name
        return f"{self.buffer.name} {('ping', 'pong')[self.half] if self.buffer.depth == 2 else self.half}"


class Lead(NamedTuple):
    """The transfers by which a tile is measured: most often the output's stores, but a sum's loads."""

    kind: Kind
    tensor: str


class Owners(NamedTuple):
    """For each element asked about: the last tile that moves it (-1 if none), and the first."""

    last: Array
    first: Array
    sampled: bool = False  # only some tiles were looked at


class Schedule(ABC):
    """What one launch does. A tile is known by its number in the launch; `tile_at` and `core_and_number` convert."""

    core_first: Array  # [launched_cores + 1]: each core's first tile, and then the number of tiles
    sites: Sequence[Site]
    model_sites: Sequence[Site] = ()  # the same, with full paths, in a built-in model, at which no finding points
    mix: Mix = VECTOR_ONLY
    buffers: Sequence[UbBuffer]  # in every memory
    slots: Sequence[Slot]  # in UB
    cube_slots: Sequence[Slot] = ()  # in a Cube core's memories
    ub_bytes_used: int
    lead: Lead
    tile_capacity: int  # the leading tensor's elements that one tile has room for
    estimated: bool  # `groups` and `summary` rest on a sample
    unchecked: Mapping[str, Reason]  # faults that the events cannot rule out, and why
    faults: Sequence[Finding]  # those that the events do not show, such as a crash
    source: str | None  # where the kernel begins
    printed: Mapping[int, str]  # what each block printed

    def __init__(self, job: Job) -> None:
        self.case, self.block_dim, self.tensors = job.case, job.block_dim, job.tensors
        self.names = list(self.tensors)
        # The last entry serves the events that have no tensor.
        self.itemsizes = np.array([*(tensor.itemsize for tensor in self.tensors.values()), 1])

    @property
    @abstractmethod
    def groups(self) -> Groups: ...

    @property
    @abstractmethod
    def summary(self) -> Events:
        """Every event of the launch, with like ones folded into runs."""

    @property
    def evidence(self) -> Events:
        """Rows that are certain, on which a fault may rest: the summary or, if that is a guess, some real tiles."""
        return self.summary

    @abstractmethod
    def events(self, tiles: Array, kind: Kind | None = None) -> Events:
        """These tiles' events one by one, each tile's in program order. `group` is the tile's position in `tiles`."""

    @abstractmethod
    def transfers(self, core: int, start: int = 0) -> Iterator[Transfer]:
        """A block's copy calls in program order, from one of its tiles on."""

    @abstractmethod
    def tiles_of(self, groups: Array, nth: Array) -> Array:
        """The nth tile of each of these groups."""

    def first_tile(self, rows: Events, holds: Callable[[Array, Array], Array]) -> int:
        """The first tile of one site's runs of evidence for whose start and stop `holds`, as it does in every run."""
        return int(rows.tile.min())

    @abstractmethod
    def owners(self, tensor: str, elements: Array) -> Owners:
        """The tiles that write these flat elements or, of an input, that read them."""

    def times_loaded(self, tensor: str, elements: Array) -> Array:
        """How often each of these flat elements is loaded. This serves where the summary has no runs."""
        events, itemsize = self.summary, self.tensors[tensor].itemsize
        mine = events.of(Kind.LOAD) & (events.tensor == self.names.index(tensor))
        forms = np.array([column[mine] for column in (events.start, events.bursts, events.burst_bytes, events.stride)])
        (start, bursts, length, stride), repeats = np.unique(forms, axis=1, return_counts=True)
        blocks = Blocks(start, start * itemsize, np.array([bursts, length]), np.array([stride, np.ones_like(stride)]))
        counts = np.zeros(len(elements), np.int64)
        for held in blocks.holding(elements * itemsize):
            np.add.at(counts, held.asked, repeats[held.block])
        return counts

    @abstractmethod
    def coverage(self, tensor: str) -> Coverage:
        """How an output, or the workspace, is written."""

    @property
    def graph(self) -> CallGraph | None:
        return None

    def lanes(self, tile: int) -> dict[int, Array]:
        """The recording.LANE_RUN entries of each vector function or launch of threads, by its place in the tile."""
        return {}

    def reads_field(self, name: str) -> bool:
        """False only if the kernel is known not to depend on this tiling field."""
        return True

    def slots_in(self, memory: Memory) -> list[Slot]:
        return [slot for slot in (*self.slots, *self.cube_slots) if slot.buffer.memory == memory]

    def bytes_used(self, memory: Memory) -> int:
        return max((slot.address + slot.buffer.n_bytes for slot in self.slots_in(memory)), default=0)

    @property
    def was_run_in_part(self) -> bool:
        """Only some blocks were recorded, or a limit stopped them, so a core with no tiles may not be idle."""
        return self.estimated and self.case.operator.is_recorded

    def depth_in(self, memory: Memory) -> int:
        return min((buffer.depth for buffer in self.buffers if buffer.memory == memory), default=1)

    @property
    def multiplies(self) -> bool:
        """Whether a Cube core makes a matrix product."""
        return bool(self.mix.cube and self.summary.of(Kind.MMAD).any())

    @property
    def launched_cores(self) -> int:
        """What the events' `core` counts: the blocks, times the cores of each."""
        return self.block_dim * self.mix.cores

    @property
    def cores_at_once(self) -> int:
        """The chip's cores of the kinds that a block has. Core n of the launch runs on the one at n modulo this."""
        return self.mix.blocks_at_once(FAMILIES[self.case.chip.family], self.case.cores) * self.mix.cores

    @property
    def takes_turns(self) -> bool:
        return self.launched_cores > self.cores_at_once

    def core_name(self, core: int) -> str:
        """With the number that GetBlockIdx gives on it."""
        if not self.mix.cube:
            return phrase("block {n}", n=core) if self.takes_turns else phrase("core {n}", n=core)
        n = self.mix.index_in_kind(core)
        return phrase("Cube core {n}", n=n) if self.mix.is_cube(core) else phrase("vector core {n}", n=n)

    @property
    def n_tiles(self) -> int:
        return int(self.core_first[-1])

    @property
    def tiles_per_core(self) -> Array:
        return np.asarray(self.core_first[1:] - self.core_first[:-1])

    def core_of(self, tiles: Array) -> Array:
        return np.asarray(np.searchsorted(self.core_first, tiles, "right") - 1)

    def tile_at(self, core: int, number: int) -> int:
        if not (0 <= core < self.launched_cores and 0 <= number < self.core_first[core + 1] - self.core_first[core]):
            raise Rejected(f"{'Block' if self.takes_turns else 'Core'} {core} has no tile {number}.")
        return int(self.core_first[core]) + number

    def core_and_number(self, tile: int) -> tuple[int, int]:
        core = int(self.core_of(np.asarray(tile)))
        return core, tile - int(self.core_first[core])

    def leads(self, events: Events) -> Array:
        return np.asarray(events.of(self.lead.kind) & (events.tensor == self.names.index(self.lead.tensor)))


class Observed(NamedTuple):
    outputs: dict[str, Array]
    schedule: Schedule  # the kernel's own, unless this run did something else


class Kernel(Protocol):
    """One launch of a kernel."""

    @property
    def schedule(self) -> Schedule: ...

    @property
    def tracer(self) -> Tracer | None:
        """Only loop nests can trace an output to its inputs."""

    @property
    def has_shadows(self) -> bool:
        """Whether one run tells every read of memory that nothing wrote."""

    def past_limit(self, elements: int) -> str | None:
        """Why it is not run on values, if a tensor may have that many elements."""

    def run(self, inputs: Tensors) -> dict[str, Array]:
        """The outputs, by name."""

    def first_inputs(self) -> Tensors:
        """Those of the run that the schedule shows: the user's data, or else the first probe."""

    def observe(self, inputs: Tensors, unwritten: Unwritten = POISON) -> Observed:
        """A run, and what it did."""

    def accesses(self, inputs: Tensors) -> Array | None:
        """Every read and write of the run on `first_inputs`, as rows of ACCESS, if they can all be told."""
