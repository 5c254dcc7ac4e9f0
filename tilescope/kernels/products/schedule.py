"""The schedule of a BlockProduct. A tile is one base block of C, and a core has at most four kinds of them."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tilescope.base import limits
from tilescope.base.arithmetic import Array, Ints, ceil_div
from tilescope.base.blame import blaming, source_line_of
from tilescope.base.errors import Rejected, TooLarge
from tilescope.base.families import CUBE_ONLY, Memory
from tilescope.base.lazy import lazy
from tilescope.kernels.fractals import FRACTAL_BYTES, SUM_BYTES, padded
from tilescope.kernels.launch import Launch
from tilescope.kernels.products.program import BlockProduct, Stage
from tilescope.model.job import Job
from tilescope.schedule.coverage import Accessor, Coverage, coverage_of
from tilescope.schedule.events import MMAD_DTYPES, Events, Flag, Groups, Kind, Site, Transfer
from tilescope.schedule.protocol import Lead, Owners, Schedule, Slot, UbBuffer
from tilescope.schedule.strided import Blocks, last_and_first

_OPERATIONS = ("DataCopy", "DataCopy", "LoadData", "LoadData", "Mmad", "Fixpipe")
_MEMORIES = (Memory.L1, Memory.L1, Memory.L0A, Memory.L0B, Memory.L0C)
_LISTED_STEPS = 2**12  # of all the tiles that are asked about together
_MOST_WRAPS = 64
_MOST_BYTES = 2**60


class _Boxes(NamedTuple):
    """Rectangles of like blocks, each with its first block's corner in C and its size."""

    core: Array
    tile: Array
    row: Array
    column: Array
    m: Array
    n: Array
    down: Array
    across: Array

    def take(self, which: Array) -> "_Boxes":
        return _Boxes(*(column[which] for column in self))


def _places(rectangles: Blocks, elements: Array, stride: int) -> Iterator[tuple[Array, Array, Array, Array]]:
    """Elements, each with a core, a row and a column. A row that is too long runs on into the next ones."""
    for asked, block, (down, across) in rectangles.holding(elements):
        for back in range(_MOST_WRAPS):
            if not (held := (down >= back) & (across + back * stride < rectangles.extent[1, block])).any():
                break
            yield asked[held], rectangles.core[block[held]], down[held] - back, across[held] + back * stride


class ProductSchedule(Schedule):
    mix = CUBE_ONLY

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        kernel, self._launch = job.case.operator.kernel, Launch.of(job)
        with blaming(kernel.describe):
            self.product: BlockProduct = kernel(self._launch)
            self.shares = [self.product.share(core) for core in range(job.block_dim)]
        product = self.product
        self._stages = (product.load_a, product.load_b, product.move_a, product.move_b, product.mmad, product.fixpipe)
        self._itemsize = self.tensors[product.load_a.tensor].itemsize
        self._refuse_nonsense()
        corners = [(rows.start, columns.start, len(rows), len(columns)) for rows, columns in self.shares]
        self._row, self._column, self._rows, self._columns = np.array(corners, np.int64).T
        self._across = ceil_div(self._columns, product.base_n)
        self.core_first = np.r_[0, np.cumsum(ceil_div(self._rows, product.base_m) * self._across)]
        self.sites = [
            Site(stage.line[0], stage.line[1], name) for stage, name in zip(self._stages, _OPERATIONS, strict=True)
        ]
        self.lead, self.tile_capacity = Lead(Kind.STORE, product.fixpipe.tensor), product.base_m * product.base_n
        self.source, self.estimated = source_line_of(kernel.describe), False
        self.faults, self.unchecked, self.printed = [], {}, {}
        self._lay_out_buffers()

    def _refuse_nonsense(self) -> None:
        product = self.product
        if min(product.base_m, product.base_n, product.base_k, product.k_steps, product.depth) < 1:
            raise Rejected("a base block, or its loop along K, would be empty.")
        starts = [line.start for share in self.shares for line in share]
        if min(product.tail_k, *starts, *(stage.stride for stage in self._stages)) < 0:
            raise Rejected("a length, an offset or a stride would be negative.")
        if not all(1 <= stage.depth <= limits.BUFFER_DEPTH for stage in self._stages):
            raise Rejected(f"a buffer's depth is from 1 to {limits.BUFFER_DEPTH:,}.")
        base_m, base_n, deepest = product.base_m, product.base_n, max(product.base_k, product.tail_k)
        tiles = sum(ceil_div(len(rows), base_m) * ceil_div(len(columns), base_n) for rows, columns in self.shares)
        each = product.k_steps * (base_m + base_n + 32) * (deepest + 16) + (base_m + 16) * (base_n + 16)
        bottom, right = (max(line.stop for line in lines) for lines in zip(*self.shares, strict=True))
        ends = (bottom + 1) * max(product.load_a.stride, product.fixpipe.stride), product.depth * product.load_b.stride
        if SUM_BYTES * max(max(tiles, 1) * each, bottom, right, *ends) > _MOST_BYTES:
            raise TooLarge("This matmul moves more than 2^60 bytes, so there is a plan but no picture of its kernel.")

    def _sizes(self, m: Ints, n: Ints, k: Ints) -> list[Ints]:
        """The bytes that a step takes of each buffer."""
        shapes = ((m, k), (k, n), (m, k), (k, n), (m, n))
        sides = (padded(memory, *shape, self._itemsize) for memory, shape in zip(_MEMORIES, shapes, strict=True))
        return [
            rows * columns * (SUM_BYTES if memory == Memory.L0C else self._itemsize)
            for memory, (rows, columns) in zip(_MEMORIES, sides, strict=True)
        ]

    def _lay_out_buffers(self) -> None:
        product, ends = self.product, dict.fromkeys(Memory, 0)
        sizes = self._sizes(product.base_m, product.base_n, product.base_k)
        self.buffers, self._addresses, slots = [], [], []
        for stage, site, memory, size in zip(self._stages, self.sites, _MEMORIES, map(int, sizes), strict=False):
            buffer = UbBuffer(stage.buffer, size, stage.depth, site.source, (), memory)
            self.buffers.append(buffer)
            self._addresses.append(ends[memory])
            slots += [Slot(buffer, half, ends[memory] + half * size) for half in range(stage.depth)]
            ends[memory] += stage.depth * size
        self.slots, self.cube_slots, self.ub_bytes_used = [], slots, 0

    def _boxes_at(self, core: Array, i: Array, j: Array, down: Array, across: Array) -> _Boxes:
        """From the block that is the ith down and the jth across in its core's share."""
        base_m, base_n = self.product.base_m, self.product.base_n
        m, n = np.minimum(base_m, self._rows[core] - i * base_m), np.minimum(base_n, self._columns[core] - j * base_n)
        tile = self.core_first[core] + i * self._across[core] + j
        return _Boxes(core, tile, self._row[core] + i * base_m, self._column[core] + j * base_n, m, n, down, across)

    @lazy
    def _boxes(self) -> _Boxes:
        """Each core's whole blocks, and its tails to the right, below and in the corner."""
        core, corner = np.divmod(np.arange(4 * self.block_dim), 4)
        below, right = np.divmod(corner, 2)
        (down, rest_m), (across, rest_n) = (
            np.divmod(self._rows[core], self.product.base_m),
            np.divmod(self._columns[core], self.product.base_n),
        )
        counts = np.where(below, rest_m > 0, down), np.where(right, rest_n > 0, across)
        boxes = self._boxes_at(core, below * down, right * across, *counts)
        return boxes.take(boxes.down * boxes.across > 0)

    def _blocks(self, tiles: Array) -> _Boxes:
        core, one = self.core_of(tiles), np.ones_like(tiles)
        i, j = np.divmod(tiles - self.core_first[core], self._across[core])
        return self._boxes_at(core, i, j, one, one)

    @lazy
    def groups(self) -> Groups:
        boxes = self._boxes
        return Groups(boxes.core, boxes.tile, boxes.down * boxes.across, boxes.m * boxes.n)

    @lazy
    def summary(self) -> Events:
        return self._events(self._boxes, listed=0, as_calls=False)

    def events(self, tiles: Array, kind: Kind | None = None) -> Events:
        """Where the steps are too many to list, those in the middle of K come as one event of many calls."""
        listed = 0 if kind == Kind.STORE else _LISTED_STEPS // max(1, len(tiles))
        events = self._events(self._blocks(tiles), listed, as_calls=True)
        return events if kind is None else events.take(events.of(kind))

    def _events(self, boxes: _Boxes, listed: int, as_calls: bool) -> Events:
        """For each box: the first `listed` steps along K, a run of the others but the last, that one, and Fixpipe."""
        product, whole = self.product, self.product.k_steps - 1
        first = np.r_[np.arange(min(listed, whole) + 1), whole]
        steps, k = np.r_[np.diff(first), 1], np.r_[np.full(len(first) - 1, product.base_k), product.tail_k]
        first, steps, k = (column[steps * k > 0] for column in (first, steps, k))
        box = _Boxes(*(column[:, None] for column in boxes))
        *stepping, storing = self._stage_columns(box, first * product.base_k, steps, k, as_calls)
        table = np.zeros((len(Events._fields), len(boxes.core), len(stepping) * len(k) + 1), np.int64)
        shared = {"core": box.core, "tile": box.tile, "group": np.arange(len(boxes.core))[:, None]}
        for site, columns in enumerate((*stepping, storing)):
            rows = slice(-1, None) if columns is storing else slice(site, -1, len(stepping))
            buffer = min(site, len(self.buffers) - 1)
            held = {"buffer": buffer, "room": self.buffers[buffer].n_bytes, "address": self._addresses[buffer]}
            for name, values in (shared | held | {"site": site} | columns).items():
                table[Events._fields.index(name), :, rows] = values
        return Events(*table.reshape(len(table), -1))

    def _stage_columns(self, box: _Boxes, at: Array, steps: Array, k: Array, as_calls: bool) -> list[dict[str, Ints]]:
        product, tiles, sizes = self.product, box.down * box.across, self._sizes(box.m, box.n, k)
        calls, times = (steps, tiles) if as_calls else (np.ones_like(steps), tiles * steps)

        def copy(stage: Stage, rows: tuple[Ints, ...], columns: tuple[Ints, ...]) -> dict[str, Ints]:
            """Each axis gives its first index, a block's side, their spacing, and the blocks of an event and a run."""
            (row, height, apart, in_event, in_run), (column, width, beside, across_event, across_run) = rows, columns
            start, itemsize = row * stage.stride + column, self.tensors[stage.tensor].itemsize
            stop = start + (height - 1) * stage.stride + width
            return {
                "tensor": self.names.index(stage.tensor),
                "start": start,
                "stop": stop + (in_event - 1) * apart * stage.stride + (across_event - 1) * beside,
                "elements": height * width * in_event * across_event,
                "low": start,
                "high": stop + (in_run - 1) * apart * stage.stride + (across_run - 1) * beside,
                "step": np.gcd(apart * stage.stride * (in_run > 1), beside * (across_run > 1)),
                "bursts": height,
                "burst_bytes": width * itemsize,
                "stride": stage.stride * itemsize * (height > 1),
                "pitch": width * itemsize,
            }

        down, across = (box.row, box.m, product.base_m, 1, box.down), (box.column, box.n, product.base_n, 1, box.across)
        along = (at, k, product.base_k, calls, steps)
        load: dict[str, Ints] = {"kind": int(Kind.LOAD), "flags": int(Flag.FRACTAL)}
        # With no FRACTAL flag, the steps on the chip are held against their buffers.
        move: dict[str, Ints] = {"kind": int(Kind.MOVE), "tensor": -1, "burst_bytes": FRACTAL_BYTES}
        dtype = MMAD_DTYPES.index(self.tensors[product.load_a.tensor].dtype)
        mmad: dict[str, Ints] = {"kind": int(Kind.MMAD), "tensor": -1, "pad": dtype}
        stepping = [
            load | copy(product.load_a, down, along),
            load | copy(product.load_b, along, across),
            *(move | {"bursts": size // FRACTAL_BYTES} for size in sizes[2:4]),
            mmad | {"bursts": box.m, "burst_bytes": box.n * SUM_BYTES, "stride": k},
        ]
        store: dict[str, Ints] = {"kind": int(Kind.STORE), "flags": int(Flag.FRACTAL | Flag.FIXPIPE), "calls": 1}
        return [
            *(one | {"times": times, "calls": calls, "span": size} for one, size in zip(stepping, sizes, strict=True)),
            store | {"times": tiles, "span": sizes[-1]} | copy(product.fixpipe, down, across),
        ]

    def transfers(self, core: int, start: int = 0) -> Iterator[Transfer]:
        product = self.product

        def copy(tile: int, kind: str, stage: Stage, row: int, column: int, rows: int, columns: int) -> Transfer:
            offset, stride = row * stage.stride + column, stage.stride if rows > 1 else 0
            return Transfer(tile, kind, stage.tensor, offset, (rows, columns), stride, None)

        rows, columns = self.shares[core] if core < self.block_dim else (range(0), range(0))
        across = ceil_div(len(columns), product.base_n)
        for tile in range(start, ceil_div(len(rows), product.base_m) * across):
            row, column = rows[tile // across * product.base_m], columns[tile % across * product.base_n]
            m, n = min(product.base_m, rows.stop - row), min(product.base_n, columns.stop - column)
            for step in range(product.k_steps):
                if k := product.base_k if step < product.k_steps - 1 else product.tail_k:
                    yield copy(tile, "load", product.load_a, row, step * product.base_k, m, k)
                    yield copy(tile, "load", product.load_b, step * product.base_k, column, k, n)
            yield copy(tile, "store", product.fixpipe, row, column, m, n)

    def tiles_of(self, groups: Array, nth: Array) -> Array:
        boxes = self._boxes.take(groups)
        return np.asarray(boxes.tile + nth // boxes.across * self._across[boxes.core] + nth % boxes.across)

    def first_tile(self, rows: Events, holds: Callable[[Array, Array], Array]) -> int:
        """Offsets grow down and across a box, so its first row of blocks is found by their last, and then the block."""
        group = rows.group[rows.tile.argmin(), None]
        down, across = int(self._boxes.down[group[0]]), int(self._boxes.across[group[0]])

        def holds_at(nth: int) -> bool:
            events = self._events(self._blocks(self.tiles_of(group, np.array([nth]))), 0, as_calls=True)
            return bool((holds(events.start, events.stop) & (events.site == rows.site[0])).any())

        begin = across * bisect_left(range(down - 1), True, key=lambda i: holds_at((i + 1) * across - 1))
        nth = begin + bisect_left(range(begin, begin + across - 1), True, key=holds_at)
        return int(self.tiles_of(group, np.array([nth]))[0])

    def _footprints(self, tensor: str) -> Iterator[tuple[Stage, Blocks]]:
        """The rectangle of a tensor that each core with any work moves."""
        product, cores = self.product, np.flatnonzero(self.tiles_per_core)
        rows, columns = (self._row[cores], self._rows[cores]), (self._column[cores], self._columns[cores])
        along = np.zeros_like(cores), np.full_like(cores, product.depth)
        for stage, down, across in (
            (product.load_a, rows, along),
            (product.load_b, along, columns),
            (product.fixpipe, rows, columns),
        ):
            if stage.tensor == tensor:
                steps = np.outer((stage.stride, 1), np.ones_like(cores))
                yield stage, Blocks(cores, down[0] * stage.stride + across[0], np.array([down[1], across[1]]), steps)

    def _movers(self, tensor: str, elements: Array) -> Iterator[tuple[Array, Array, Array, Array]]:
        """Elements, each with a core's first and last tile that move it, and how many do."""
        product = self.product
        for stage, blocks in self._footprints(tensor):
            for asked, core, down, across in _places(blocks, elements, stage.stride):
                first, width = self.core_first[core], self._across[core]
                i, j = down // product.base_m * width, across // product.base_n
                if stage is product.load_a:
                    yield asked, first + i, first + i + width - 1, width
                elif stage is product.load_b:
                    yield asked, first + j, self.core_first[core + 1] - width + j, self.tiles_per_core[core] // width
                else:
                    yield asked, first + i + j, first + i + j, np.ones_like(core)

    def owners(self, tensor: str, elements: Array) -> Owners:
        pairs = ((asked, tiles) for asked, *ends, _ in self._movers(tensor, elements) for tiles in ends)
        return Owners(*last_and_first(len(elements), pairs))

    def times_loaded(self, tensor: str, elements: Array) -> Array:
        counts = np.zeros(len(elements), np.int64)
        for asked, _, _, tiles in self._movers(tensor, elements) if self.tensors[tensor].role == "input" else ():
            np.add.at(counts, asked, tiles)
        return counts

    @lazy
    def _coverage(self) -> Coverage:
        name = self.lead.tensor
        ((_, blocks),) = self._footprints(name)
        found = coverage_of(blocks, self.tensors[name].size)
        if not len(found.overlaps):
            return found
        last, first, _ = self.owners(name, found.overlaps[0, :1])
        return replace(found, overlapping=tuple(Accessor(max(0, int(one[0]))) for one in (first, last)))

    def coverage(self, tensor: str) -> Coverage:
        if tensor == self.lead.tensor:
            return self._coverage
        return Coverage(False, gaps=np.array([[0, self.tensors[tensor].size]]))

    def reads_field(self, name: str) -> bool:
        return name in self._launch.tiling.read
