"""Many transfers as a few strided blocks, and the way back from an element to its place in one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array, expand_counts

_PAIRS_AT_ONCE = 2**17


class Runs(NamedTuple):
    """Each block as a contiguous run, and the loops that repeat it."""

    start: Array  # [blocks]
    length: Array  # [blocks]
    repeats: Array  # [loops, blocks]
    step: Array  # [loops, blocks], never negative

    @property
    def n_ranges(self) -> float:
        return float(self.repeats.astype(float).prod(axis=0).sum())

    def ranges(self, size: int) -> tuple[Array, Array, Array]:
        """Every run's start, stop and block, cut to a tensor of `size`."""
        start, block = self.start, np.arange(len(self.start))
        for counts, steps in zip(self.repeats, self.step, strict=True):
            parent, within = expand_counts(counts[block])
            block = block[parent]
            start = start[parent] + within * steps[block]
        return np.clip(start, 0, size), np.clip(start + self.length[block], 0, size), block


class Held(NamedTuple):
    """Pairs of an element and a block that holds it."""

    asked: Array  # [pairs]: the element's position among those asked about
    block: Array  # [pairs]
    positions: Array  # [loops, pairs]


class Blocks:
    """Block b holds `offset[b] + sum(i[loop] * step[loop, b])` for every i below `extent[:, b]`.

    With offset 10, extents (3, 4) and steps (100, 1) that is 10-13, 110-113 and 210-213. To place 112, divide 102 by
    the widest step and then by the next, which gives the positions (1, 2).
    """

    def __init__(self, core: Array, offset: Array, extent: Array, step: Array) -> None:
        self.core, self.extent, self.step = core, extent, step
        spans = (extent - 1) * step
        self.low = offset + np.minimum(spans, 0).sum(axis=0)
        self.high = offset + np.maximum(spans, 0).sum(axis=0) + 1

    def runs(self) -> Runs:
        count, step = self.extent.copy(), np.abs(self.step)
        length = np.ones(count.shape[1], np.int64)
        for _ in count:
            for counts, steps in zip(count, step, strict=True):
                continues = steps == length
                length = np.where(continues, length * counts, length)
                counts[continues] = 1
            if (count == 1).all():
                break
        return Runs(self.low, length, count, step)

    def holding(self, elements: Array) -> Iterator[Held]:
        """Every pair, a part at a time."""
        by_size, begin, inside = self._candidates(elements)
        ordered = elements[by_size]
        cuts = np.flatnonzero(np.diff(np.cumsum(inside) // _PAIRS_AT_ONCE)) + 1
        for some in np.split(np.arange(len(inside)), cuts):
            which, within = expand_counts(inside[some])
            if len(which):
                asked = begin[some][which] + within
                found, which, positions = self._placed(some, which, ordered[asked])
                yield Held(by_size[asked[found]], some[which], positions)

    def _candidates(self, elements: Array) -> tuple[Array, Array, Array]:
        """An order of the elements, and for each block where in it those that it may hold begin, and how many."""
        order = np.argsort(elements, kind="stable")
        begin, end = np.searchsorted(elements[order], (self.low, self.high))
        if (end - begin).sum() < 4 * len(elements) or not len(elements):
            return order, begin, end - begin
        # Interleaved blocks span nearly everything, but each has a narrow place within their common period.
        steps = np.abs(self.step) * (self.extent > 1)
        period = max(1, int(steps.max()))
        low = self.low % period
        high = low + ((self.extent - 1) * (steps % period)).sum(axis=0) + 1
        in_period = np.argsort(elements % period, kind="stable")
        first, last = np.searchsorted(elements[in_period] % period, (low, high)) + len(elements)
        fewer = (high <= period) & (last - first < end - begin)
        return np.r_[order, in_period], np.where(fewer, first, begin), np.where(fewer, last - first, end - begin)

    def _placed(self, some: Array, which: Array, elements: Array) -> tuple[Array, Array, Array]:
        """Of the pairs (block some[which], element): those that hold, their `which`, and the element's positions."""
        extent, signed = self.extent[:, some], self.step[:, some]
        widths = np.abs(signed) * (extent > 1)
        widest_first = np.argsort(-widths, axis=0, kind="stable")
        width, count = (np.take_along_axis(values, widest_first, axis=0) for values in (widths, extent))
        found = np.flatnonzero((elements >= self.low[some][which]) & (elements < self.high[some][which]))
        which = which[found]
        rest = elements[found] - self.low[some][which]
        spans = (count - 1) * width
        inner = spans.sum(axis=0) - np.cumsum(spans, axis=0)
        taken: list[Array] = []
        for level in range(int((width > 0).sum(axis=0).max())):
            step = width[level][which]
            position = np.minimum(rest // np.maximum(step, 1), count[level][which] - 1)
            rest = rest - position * step
            taken.append(position)
            if not (keep := rest <= inner[level][which]).all():
                which, rest, found, taken = which[keep], rest[keep], found[keep], [one[keep] for one in taken]
        positions = np.zeros((len(width), len(which)), np.int64)
        for level, position in enumerate(taken):
            positions[widest_first[level][which], np.arange(len(which))] = position
        if (backwards := signed < 0).any():
            positions = np.where(backwards[:, which], extent[:, which] - 1 - positions, positions)
        return found, which, positions


def last_and_first(count: int, pairs: Iterator[tuple[Array, Array]]) -> tuple[Array, Array]:
    """For each of `count` elements, the greatest and least tile that it is paired with, or -1."""
    last, first = np.full(count, -1), np.full(count, np.iinfo(np.int64).max)
    for asked, tiles in pairs:
        np.maximum.at(last, asked, tiles)
        np.minimum.at(first, asked, tiles)
    return last, np.minimum(first, last)
