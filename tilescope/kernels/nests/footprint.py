"""Where the stores land, as a few strided blocks, and the way back from an output element to its tile."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array, expand_counts
from tilescope.kernels.nests.access import Access
from tilescope.kernels.nests.census import Census
from tilescope.kernels.nests.order import Places, TileOrder

_PAIRS_AT_ONCE = 2**17


class Blocks(NamedTuple):
    """One entry for each block. `extent` and `step` have a row for each loop of the nest, then two for the store."""

    nest: Array
    offset: Array
    first: Array
    extent: Array
    step: Array

    def take(self, chosen: Array) -> Blocks:
        return Blocks(*(values[..., chosen] for values in self))


class Writers(NamedTuple):
    """For each element asked about: the last tile that stores it (-1 if none), and the first."""

    last: Array
    first: Array


class Footprint:
    def __init__(self, census: Census, order: TileOrder) -> None:
        self._order = order
        parts = [_merged(_blocks_of(census, index, access)) for index, access in census.of_kind("store")]
        nothing = np.zeros((order.n_loops + 2, 0), np.int64)
        parts.append(Blocks(nothing[0], nothing[0], nothing[2:], nothing, nothing))
        self.blocks = Blocks(*(np.concatenate(values, axis=-1) for values in zip(*parts, strict=True)))
        spans = (self.blocks.extent - 1) * self.blocks.step
        self.core = order.core[self.blocks.nest]
        self.low = self.blocks.offset + np.minimum(spans, 0).sum(axis=0)
        self.high = self.blocks.offset + np.maximum(spans, 0).sum(axis=0) + 1

    def writers(self, elements: Array) -> Writers:
        """Which tiles store these flat elements of the output."""
        by_size, begin, inside = self._candidates(elements)
        ordered = elements[by_size]
        last = np.full(len(elements), -1)
        first = np.full(len(elements), np.iinfo(np.int64).max)
        cuts = np.flatnonzero(np.diff(np.cumsum(inside) // _PAIRS_AT_ONCE)) + 1
        for some in np.split(np.arange(len(inside)), cuts):
            which, within = expand_counts(inside[some])
            asked = begin[some][which] + within
            found, tiles = self._tiles_storing(some, which, ordered[asked])
            np.maximum.at(last, by_size[asked[found]], tiles)
            np.minimum.at(first, by_size[asked[found]], tiles)
        return Writers(last, np.minimum(first, last))

    def _candidates(self, elements: Array) -> tuple[Array, Array, Array]:
        """An order of the elements, and for each block where in it those that it may hold begin, and how many."""
        order = np.argsort(elements, kind="stable")
        begin, end = np.searchsorted(elements[order], (self.low, self.high))
        if (end - begin).sum() < 4 * len(elements):
            return order, begin, end - begin
        # Interleaved blocks span nearly everything, but each has a narrow place within their common period.
        steps = np.abs(self.blocks.step) * (self.blocks.extent > 1)
        period = max(1, int(steps.max()))
        low = self.low % period
        high = low + ((self.blocks.extent - 1) * (steps % period)).sum(axis=0) + 1
        in_period = np.argsort(elements % period, kind="stable")
        first, last = np.searchsorted(elements[in_period] % period, (low, high)) + len(elements)
        fewer = (high <= period) & (last - first < end - begin)
        return np.r_[order, in_period], np.where(fewer, first, begin), np.where(fewer, last - first, end - begin)

    def _tiles_storing(self, some: Array, which: Array, elements: Array) -> tuple[Array, Array]:
        """Of the pairs (block some[which], element), those in which the block holds the element, and in which tile."""
        blocks = self.blocks.take(some)
        if not len(which):
            return which, which
        widths = np.abs(blocks.step) * (blocks.extent > 1)
        widest_first = np.argsort(-widths, axis=0, kind="stable")
        width, count = (np.take_along_axis(values, widest_first, axis=0) for values in (widths, blocks.extent))
        found = np.flatnonzero((elements >= self.low[some][which]) & (elements < self.high[some][which]))
        which = which[found]
        rest = elements[found] - self.low[some][which]
        spans = (count - 1) * width
        inner = spans.sum(axis=0) - np.cumsum(spans, axis=0)
        levels = int((width > 0).sum(axis=0).max())
        taken: list[Array] = []
        for level in range(levels):
            step = width[level][which]
            position = np.minimum(rest // np.maximum(step, 1), count[level][which] - 1)
            rest = rest - position * step
            taken.append(position)
            if not (keep := rest <= inner[level][which]).all():
                which, rest, found, taken = which[keep], rest[keep], found[keep], [one[keep] for one in taken]
        positions = np.zeros((len(width), len(which)), np.int64)
        for level, position in enumerate(taken):
            positions[widest_first[level][which], np.arange(len(which))] = position
        loops = self._order.n_loops
        positions = positions[:loops]
        if (backwards := blocks.step[:loops] < 0).any():
            positions = np.where(backwards[:, which], blocks.extent[:loops, which] - 1 - positions, positions)
        return found, self._order.tiles(Places(blocks.nest[which], list(blocks.first[:, which] + positions)))


def _blocks_of(census: Census, index: int, store: Access) -> Blocks:
    n_boxes = len(census.nest)
    sizes, strides = (1, *store.sizes)[-2:], (0, *store.strides)[-2:]
    count = np.vstack([census.count, *(np.broadcast_to(size, n_boxes) for size in sizes)])
    step = np.vstack([census.steps[index], *(np.full(n_boxes, stride) for stride in strides)])
    blocks = Blocks(census.nest, np.broadcast_to(store.offset, n_boxes), census.first, count, step)
    return blocks.take(np.flatnonzero(np.broadcast_to(store.happens, n_boxes)))


def _merged(blocks: Blocks) -> Blocks:
    """Join neighbouring blocks that continue one another, innermost loop first."""
    for loop in reversed(range(len(blocks.first))):
        if len(blocks.nest) < 2:
            break
        others = np.delete(blocks.first, loop, axis=0)
        if loop < len(blocks.first) - 1:
            blocks = blocks.take(np.lexsort([blocks.first[loop], *others, blocks.nest]))
        form = np.vstack(
            [blocks.nest, *(np.delete(v, loop, axis=0) for v in (blocks.first, blocks.extent, blocks.step))]
        )
        count, step = blocks.extent[loop], blocks.step[loop]
        gap = blocks.offset[1:] - (blocks.offset + (count - 1) * step)[:-1]
        joins = (form[:, 1:] == form[:, :-1]).all(axis=0) & (np.diff(blocks.first[loop]) == count[:-1])
        joins &= ((count[:-1] == 1) | (step[:-1] == gap)) & ((count[1:] == 1) | (step[1:] == gap))
        joins[1:] &= ~(joins[:-1] & (gap[1:] != gap[:-1]))
        heads = np.flatnonzero(np.r_[True, ~joins])
        new_step = np.where(np.r_[joins, False], np.r_[gap, 0], step)[heads]
        blocks = blocks.take(heads)
        blocks.extent[loop], blocks.step[loop] = np.add.reduceat(count, heads), new_step
    return blocks
