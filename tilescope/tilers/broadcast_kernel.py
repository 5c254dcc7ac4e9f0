"""The broadcast tiler's kernels. Each tile brings in x1 and x2, computes, and stores one contiguous stretch."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from tilescope.base.arithmetic import BLOCK_BYTES, Array, Ints, ceil_div, round_up, row_major_strides, unravel
from tilescope.base.errors import Rejected
from tilescope.kernels.launch import Launch
from tilescope.kernels.nests.access import Operand, TileIO
from tilescope.kernels.nests.program import Buffer, Marked, Nest, Program, rectangles
from tilescope.tilers import Graph
from tilescope.tilers.broadcast import KEY_OF_MODE, MOST_AXES, NDDMA, NDDMA_LOOPED, NDDMA_LOOPS, ONE_AXIS
from tilescope.tilers.elementwise import temporaries
from tilescope.tilers.tile_counter import TileCounter

INPUTS = ("x1", "x2")
KEYS_PER_DTYPE = 65536  # some operators add a multiple of this to the mode's key
_MODE_OF_KEY = {key: mode for mode, key in KEY_OF_MODE.items()}


def program(launch: Launch, graph: Graph, compute: Callable[..., Any]) -> Program:
    mode = _MODE_OF_KEY[launch.key % KEYS_PER_DTYPE]
    return _one_axis(launch, graph, compute) if mode == ONE_AXIS else _SeveralAxes(launch, mode, compute).program(graph)


def _buffers(graph: Graph, length: int, depth: int = 2, expanded: bool = False) -> list[Buffer]:
    slot = length * graph.widest
    doubled = [Buffer(name, slot, depth, holds=length) for name in (*INPUTS, "y")]
    single = [Buffer(f"{name} expanded", slot, holds=length) for name in INPUTS if expanded]
    return [*doubled, *single, *temporaries(graph.buffers - 2 * len(doubled), slot)]


def _one_axis(launch: Launch, graph: Graph, compute: Callable[..., Any]) -> Program:
    total, length, blocks, scalars = (launch.tiling[name] for name in ("dimLen", "tileNum", "blockNum", "scalarFlag"))
    tiles = ceil_div(total, length)
    per_core = ceil_div(tiles, blocks)
    counts = [tiles - core * per_core if core == blocks - 1 else per_core for core in range(launch.block_dim)]
    if min(counts) < 1:
        raise Rejected("a core would have under one tile, so its loop would never end.")

    def tile(io: TileIO, index: Array) -> None:
        at = index * length
        n = np.where((io.core == blocks - 1) & (index == tiles - 1), total - at, length)
        operands = [io.scalar(name) if scalars >> bit & 1 else io.load(name, at, n) for bit, name in enumerate(INPUTS)]
        io.store("y", at, n, compute, *operands)

    # This mode reserves nothing, so a launch of single tiles never touches the pong slots.
    buffers = _buffers(graph, length, depth=min(2, max(counts)))
    return Program(buffers, lambda core: [range(core * per_core, core * per_core + counts[core])], tile, pooled=True)


class _SeveralAxes:
    """A tile is some rows of the split axis. Its two loops are the outer axes, flattened, and the piece."""

    def __init__(self, launch: Launch, mode: int, compute: Callable[..., Any]) -> None:
        self.data, self.mode, self.compute = launch.tiling, mode, compute
        self.in_ub = mode not in (NDDMA, NDDMA_LOOPED)
        self.rank, self.axis = self.data["shapeLen"], self.data["ubSplitAxis"]
        if not 0 <= self.axis < self.rank <= MOST_AXES:
            raise Rejected(f"it needs 0 <= ubSplitAxis < shapeLen <= {MOST_AXES}, or it reads outside its lists.")
        if not self.in_ub and (self.rank - self.axis > NDDMA_LOOPS) != (mode == NDDMA_LOOPED):
            raise Rejected("the kernel that this key selects is not built for tiles with that many axes.")
        self.dims, self.strides = self._row(self.data["outputDims"]), self._row(self.data["outputStrides"])
        self.input_strides = [self._row(row) for row in self.data["inputBrcStrides"]]
        self.input_dims = [self._row(row) for row in self.data["inputBrcDims"]] if self.in_ub else []
        self.pieces, self.full_rows, self.tail_rows = (self.data[name] for name in ("ubOuter", "ubFormer", "ubTail"))
        if min(self.pieces, *self.dims) < 0:
            raise Rejected("an axis would have a negative size.")

        per_core, on_last = self.data["blockFormer"], self.data["blockTail"]
        counts = [per_core] * (launch.block_dim - 1) + [on_last]
        self.shares = [range(core * per_core, core * per_core + count) for core, count in enumerate(counts)]
        tiles, limits = self.data["dimProductBeforeUbInner"], [*self.dims[: self.axis], self.pieces]
        in_step = tiles == math.prod(limits) and all(0 <= s.start <= s.stop <= tiles for s in self.shares)
        self.counter = None if in_step else TileCounter(self.shares, tiles, limits)

    def _row(self, values: Sequence[int]) -> list[int]:
        return [*values, *[0] * MOST_AXES][: self.rank]

    def program(self, graph: Graph) -> Program:
        buffers = _buffers(graph, self.data["elemNum"], expanded=self.in_ub)
        pool = round_up(sum(buffer.n_bytes * buffer.depth for buffer in buffers), BLOCK_BYTES)
        regular = not self.counter and self.strides == row_major_strides(self.dims)
        regular &= min(map(min, self.input_strides)) >= 0
        return Program(buffers, self.loops, self.tile, regular, pooled=True, ub_bytes=pool, undefined=self._undefined())

    def _undefined(self) -> str | None:
        if self.counter and self.counter.overflows:
            return (
                "The tile counter runs past its outermost axis and overwrites the word before it. Here it wraps to 0."
            )
        if self.mode == NDDMA_LOOPED and max(self.tail_rows, self.full_rows * (self.pieces > 1)) > self.dims[self.axis]:
            return "A looped load is given more rows than its axis has."
        return None

    def loops(self, core: int) -> list[Nest]:
        # A resident input is loaded for the second tile too, and its offset peaks just before an outer axis wraps.
        spans = row_major_strides(self.dims[: self.axis])[:-1]
        return [
            (
                Marked(outer, [outer.start + 1, *(outer[-1] // span * span - 1 for span in spans if span)]),
                Marked(piece, [piece.start + 1]),
            )
            for outer, piece in rectangles(self.shares[core], self.pieces)
        ]

    def tile(self, io: TileIO, outer: Array, turn: Array) -> None:
        axis = self.axis
        if self.counter:
            *indices, piece = self.counter.digits(io.core, io.number)
        else:
            indices, piece = unravel(outer, self.dims[:axis]), turn
        rows = np.where(piece == self.pieces - 1, self.tail_rows, self.full_rows)

        def offset(strides: Sequence[int]) -> Array:
            start: Array = piece * (self.full_rows * strides[axis])
            return sum((index * stride for index, stride in zip(indices, strides, strict=False)), start)

        bring = self._expand_in_ub if self.in_ub else self._expand_in_load
        operands = [bring(io, which, offset(self.input_strides[which]), rows, turn) for which in (0, 1)]
        io.store("y", offset(self.strides), rows * self.strides[axis], self.compute, *operands)

    def _expand_in_load(self, io: TileIO, which: int, at: Array, rows: Array, turn: Array) -> Operand:
        name, strides = INPUTS[which], self.input_strides[which][self.axis :]
        when = True if strides[0] else (io.number <= 1) | (turn <= 1)  # ping and pong each need a copy
        if strides[0] == self.strides[self.axis]:
            return io.load(name, at, rows * strides[0], when=when)
        spare = NDDMA_LOOPS - len(strides)
        sizes: list[Ints] = [*[1] * spare, rows, *self.dims[self.axis + 1 :]]
        return io.load_nd(name, at, sizes, [strides[0]] * spare + strides, call_loops=max(0, -spare), when=when)

    def _expand_in_ub(self, io: TileIO, which: int, at: Array, rows: Array, turn: Array) -> Operand:
        name, row_stride = INPUTS[which], self.input_strides[which][self.axis]
        own_rows, *inner = self.input_dims[which][self.axis :]
        if row_stride:
            loaded = io.load(name, at, rows * row_stride)
        else:
            kept_rows = 1 if own_rows == 1 else np.where(turn == self.pieces - 1, self.tail_rows, self.full_rows)
            loaded = io.load(name, at, kept_rows * math.prod(inner), when=(io.number == 0) | (turn == 0))
        loaded = loaded.via(f"{name} expanded")
        whole = self.dims[self.axis + 1 :]
        if 0 in whole or (inner == whole and (own_rows != 1 or self.full_rows == self.tail_rows == 1)):
            return loaded
        return loaded.gather(partial(self._expansion, [own_rows, *inner]), rows)

    def _expansion(self, own_dims: list[int], rows: int) -> Array:
        at = np.arange(rows * self.strides[self.axis])
        return repeated_from(at, [rows, *self.dims[self.axis + 1 :]], own_dims)


def repeated_from(at: Array, dims: Sequence[int], own_dims: Sequence[int]) -> Array:
    """Which elements of a tensor of `own_dims` stand at flat positions `at` once it is broadcast to `dims`."""
    axes = zip(unravel(at, dims), own_dims, row_major_strides(own_dims), strict=True)
    return sum((index * stride for index, size, stride in axes if size != 1), np.zeros_like(at))
