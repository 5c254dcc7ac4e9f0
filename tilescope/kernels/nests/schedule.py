"""The schedule of a loop-nest kernel, which is counted by boxes of like tiles and so costs the same at any size."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from numbers import Integral

import numpy as np

from tilescope.base import limits
from tilescope.base.arithmetic import BLOCK_BYTES, Array, round_up
from tilescope.base.blame import blaming, source_line_of, source_of
from tilescope.base.dtypes import numpy_dtype
from tilescope.base.errors import Rejected
from tilescope.base.lazy import lazy
from tilescope.kernels.launch import Launch
from tilescope.kernels.nests import listing
from tilescope.kernels.nests.access import Access, TileIO
from tilescope.kernels.nests.census import Census, listed, refusing_nonsense, sample_of, take_census
from tilescope.kernels.nests.footprint import Footprint
from tilescope.kernels.nests.order import Places, TileOrder
from tilescope.kernels.nests.program import Buffer, Program
from tilescope.kernels.nests.table import Statement, events_of
from tilescope.model.diagnostics import Finding
from tilescope.model.finding_kinds import ADDRESS_FAULTS
from tilescope.model.job import Job
from tilescope.model.premises import Cause, Reason
from tilescope.model.registry import is_built_in
from tilescope.schedule.coverage import Accessor, Coverage, coverage_of
from tilescope.schedule.events import Events, Groups, Kind, Site, Transfer
from tilescope.schedule.protocol import Lead, Owners, Schedule, Slot, UbBuffer

_READERS_LISTED = 2**17  # tiles


class NestSchedule(Schedule):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        operator = job.case.operator
        self.sizes = {name: tensor.size for name, tensor in self.tensors.items()}
        self.dtypes = {name: numpy_dtype(tensor.dtype) for name, tensor in self.tensors.items()}
        self._launch, self._built_in = Launch.of(job), is_built_in(operator)
        with blaming(operator.kernel):
            self.program: Program = operator.kernel(self._launch)
            self.declared = _reserved(self.program)
        self._lay_out_ub()
        with blaming(self.program.loops):
            self.order = TileOrder(self.program, job.block_dim)
        self.core_first = self.order.core_first
        with blaming(self.program.tile):
            self.census = take_census(self.order, self.accesses_at, self._built_in and self.program.regular)
            self._sample = None if self.census.verified else self._listed(sample_of(self.census, self.order))
        self._coverage: dict[str, Coverage] = {}
        self._footprints: dict[str, Footprint] = {}
        self._describe()

    def _lay_out_ub(self) -> None:
        self.buffers = [UbBuffer(one.name, int(one.n_bytes), int(one.depth)) for one in self.declared.values()]
        halves = [(buffer, half) for buffer in self.buffers for half in range(buffer.depth)]
        if self.program.pooled:
            halves.sort(key=lambda item: item[1])
        self.slots, address = [], 0
        for buffer, half in halves:
            self.slots.append(Slot(buffer, half, address))
            address += buffer.n_bytes
        self.ub_bytes_used = address if self.program.ub_bytes is None else self.program.ub_bytes

    def _describe(self) -> None:
        census = self.census
        self.source = None if self._built_in else source_line_of(self.case.operator.kernel)
        self.sites = [self._site(one.line, name) for one in census.accesses for name in ("compute", one.kind)]
        if self._built_in:
            self.model_sites = [Site(*one.line, name) for one in census.accesses for name in ("compute", one.kind)]
        self.lead = self._lead()
        self._leading = [
            one for one in census.accesses if (one.kind, one.tensor) == (self.lead.kind.verb, self.lead[1])
        ]
        self.tile_capacity = sum(map(self.capacity, self._leading))
        self.estimated, self.printed, self.faults, self.unchecked = census.sampled or not census.verified, {}, [], {}
        if self._sample:
            why = f"The kernel has over {limits.LISTED_TILES:,} tiles, so only {len(self._sample.nest):,} were checked."
            self.unchecked = dict.fromkeys(ADDRESS_FAULTS, Reason(Cause.SAMPLED, why))
        if self.program.undefined:
            self.faults = [Finding.of("undefined_behaviour", self.program.undefined, 1, "launches")]

    def _site(self, line: tuple[str, int], operation: str) -> Site:
        file = "" if self._built_in else source_of(line[0])
        return Site(file, line[1] if file else 0, operation)

    def _lead(self) -> Lead:
        """The largest output, unless it is made of sums over a larger input."""
        accesses = self.census.accesses
        output = max(self.case.output_shapes, key=self.sizes.__getitem__)
        summed = [accesses[one.load] for store in accesses for one in store.operands if one.is_whole]
        larger = [
            load.tensor for load in summed if load.kind == "load" and self.sizes[load.tensor] > self.sizes[output]
        ]
        return Lead(Kind.LOAD, larger[0]) if larger else Lead(Kind.STORE, output)

    def accesses_at(self, places: Places, tiles: Array | None = None) -> list[Access]:
        tiles = self.order.tiles(places) if tiles is None else tiles
        core = self.order.core[places.nest]
        number = tiles - self.order.core_first[core]
        core = core if core.ndim else np.broadcast_to(core, tiles.shape)
        io = TileIO(core, number, self.tensors, self.declared)
        with blaming(self.program.tile), np.errstate(divide="raise"):
            self.program.tile(io, *self.order.indices(places))
        return io.accesses

    def accesses(self, tiles: Array) -> list[Access]:
        """What the tile body does in these tiles, of which there is at least one."""
        return self.accesses_at(self.order.places(tiles), tiles)

    def itemsize(self, access: Access) -> int:
        return self.dtypes[access.tensor].itemsize

    def block_elements(self, access: Access) -> int:
        return BLOCK_BYTES // self.itemsize(access)

    def capacity(self, access: Access) -> int:
        """The elements that fit in the buffer that an access uses."""
        if access.kind == "scalar":
            return 1
        buffer = self.declared[access.buffer]
        return int(buffer.n_bytes // self.itemsize(access) if buffer.holds is None else buffer.holds)

    @lazy
    def groups(self) -> Groups:
        census = self.census
        elements = np.zeros_like(census.tiles) + sum(one.elements * one.happens for one in self._leading)
        return Groups(census.core, self._first_tiles(census), census.tiles, elements)

    @lazy
    def summary(self) -> Events:
        return self._events(self.census, self.groups.tile)

    @lazy
    def evidence(self) -> Events:
        return self._events(self._sample, self._first_tiles(self._sample)) if self._sample else self.summary

    def events(self, tiles: Array, kind: Kind | None = None) -> Events:
        return self._events(listed(self.order, lambda places: self.accesses_at(places, tiles), tiles), tiles, kind)

    def _events(self, census: Census, first_tiles: Array, kind: Kind | None = None) -> Events:
        return events_of(census, self._statements, first_tiles, self.tiles_per_core, kind)

    @lazy
    def _statements(self) -> list[Statement]:
        buffers = {name: number for number, name in enumerate(self.declared)}
        return [
            Statement(
                self.names.index(access.tensor),
                self.itemsize(access),
                buffers.get(access.buffer, -1),
                self.capacity(access),
                [slot.address for slot in self.slots if slot.buffer.name == access.buffer],
            )
            for access in self.census.accesses
        ]

    def _first_tiles(self, census: Census) -> Array:
        return self.order.tiles(Places(census.nest, list(census.first))) if len(census.nest) else census.nest

    def _listed(self, tiles: Array) -> Census:
        return refusing_nonsense(listed(self.order, self.accesses_at, tiles))

    def transfers(self, core: int, start: int = 0) -> Iterator[Transfer]:
        if core < self.block_dim:
            yield from listing.transfers(self.accesses, range(*self.core_first[core : core + 2].tolist()), start)

    def tiles_of(self, groups: Array, nth: Array) -> Array:
        return self.order.tiles(self.census.places(groups, nth))

    def first_tile(self, rows: Events, holds: Callable[[Array, Array], Array]) -> int:
        """Bisects each loop in turn, in the boxes of the first core concerned."""
        if self._sample:
            return super().first_tile(rows, holds)
        census, index, boxes = self.census, int(rows.site[0]) // 2, rows.group[rows.core == rows.core.min()]
        nest, first = census.nest[boxes], census.first[:, boxes]

        def holds_at(positions: Array) -> Array:
            access = self.accesses_at(Places(nest, list(positions)))[index]
            return holds(*(np.asarray(access.offset + end) for end in access.reach))

        found = np.where(holds_at(first), first, first + census.count[:, boxes] - 1)
        for loop, low in enumerate(first):
            while (low < found[loop]).any():
                trial = found.copy()
                trial[loop] = (low + found[loop]) // 2
                still = holds_at(trial)
                low, found[loop] = np.where(still, low, trial[loop] + 1), np.where(still, trial[loop], found[loop])
        return int(self.order.tiles(Places(nest, list(found))).min())

    def owners(self, tensor: str, elements: Array) -> Owners:
        if tensor not in self._footprints:
            self._footprints[tensor] = Footprint(self._census_for(tensor), self.order, self._moving(tensor))
        sampled = self._sample is not None or (self._is_uneven(tensor) and self.n_tiles > _READERS_LISTED)
        return self._footprints[tensor].owners(elements)._replace(sampled=sampled)

    def _moving(self, tensor: str) -> list[int]:
        """The accesses that write a tensor or, if it is an input, that read it."""
        kinds = ("load", "scalar") if self.tensors[tensor].role == "input" else ("store",)
        return [index for index, access in self.census.of_kind(*kinds) if access.tensor == tensor]

    def _is_uneven(self, tensor: str) -> bool:
        return self.tensors[tensor].role == "input" and not all(self.census.even[one] for one in self._moving(tensor))

    def _census_for(self, tensor: str) -> Census:
        """Loads need not advance evenly, and then their boxes do not say where they lie."""
        if not self._is_uneven(tensor):
            return self.census
        return self._listed(np.arange(0, self.n_tiles, -(-self.n_tiles // _READERS_LISTED)))

    def coverage(self, tensor: str) -> Coverage:
        if tensor not in self._coverage:
            footprint = Footprint(self._sample or self.census, self.order, self._moving(tensor))
            found = coverage_of(footprint.blocks, self.sizes[tensor])
            if self._sample:
                found = Coverage(False, located=False, overlaps=found.overlaps)
            else:
                self._footprints[tensor] = footprint
            if len(found.overlaps):
                last, first, _ = footprint.owners(found.overlaps[0, :1])
                found = replace(found, overlapping=tuple(Accessor(max(0, int(one[0]))) for one in (first, last)))
            self._coverage[tensor] = found
        return self._coverage[tensor]

    def reads_field(self, name: str) -> bool:
        return name in self._launch.tiling.read


def _reserved(program: Program) -> Mapping[str, Buffer]:
    """The buffers by name. InitBuffer rounds each up to whole blocks; a pool is cut as it is told."""
    for buffer in program.buffers:
        if not all(isinstance(number, Integral) for number in (buffer.n_bytes, buffer.depth)):
            raise TypeError(f"the size and depth of the buffer {buffer.name} are whole numbers; use // for /")
        if buffer.n_bytes < 0 or buffer.depth < 1:
            raise Rejected("a UB buffer would have a negative size.")
        if buffer.depth > limits.BUFFER_DEPTH:
            raise Rejected(
                f"the buffer {buffer.name} would be {buffer.depth:,} deep, past the limit of {limits.BUFFER_DEPTH}."
            )
    if len({buffer.name for buffer in program.buffers}) < len(program.buffers):
        raise ValueError("two buffers have the same name")
    return {
        one.name: one if program.pooled or not one.n_bytes % BLOCK_BYTES else _rounded(one) for one in program.buffers
    }


def _rounded(buffer: Buffer) -> Buffer:
    return replace(buffer, n_bytes=round_up(int(buffer.n_bytes), BLOCK_BYTES))
