"""Sorts a launch's tiles into boxes of like tiles, so that any size is counted from a few samples.

A box is a stretch of each loop of one nest. All its tiles have the same lengths, and its stores advance evenly.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tilescope.base.arithmetic import Array, Ints, expand_counts
from tilescope.base.errors import Rejected, TooLarge
from tilescope.kernels.nests.access import Access
from tilescope.kernels.nests.order import Places, TileOrder
from tilescope.kernels.nests.program import Marked

_LISTED_ALWAYS = 1024  # tiles: listing this many costs no more than sampling them
_LISTED_IF_IRREGULAR = 2**19
_MOST_ELEMENTS = 2.0**57  # moved in all, so that sums of bytes stay inside int64

Evaluate = Callable[[Places], list[Access]]


@dataclass(frozen=True)
class Census:
    """Arrays have one entry for each box; `first`, `count` and each of `steps` have a row of them for each loop."""

    nest: Array
    core: Array
    first: Array
    count: Array
    accesses: Sequence[Access]  # at each box's first tile
    steps: Sequence[Array]  # for each access, how its offset grows along each loop
    low: Sequence[Array]  # for each access, its least and greatest offset
    high: Sequence[Array]
    times: Sequence[Array]  # for each access, in how many of the box's tiles it happens
    verified: bool  # False if the kernel is irregular and too long to list, so that boxes are only approximate
    sampled: bool  # conditional loads were counted on a sample

    @property
    def tiles(self) -> Array:
        return np.asarray(self.count.prod(axis=0))

    @property
    def stored(self) -> Array:
        """The elements that one tile of each box stores."""
        return stored_elements(self.accesses, len(self.nest))

    def of_kind(self, *kinds: str) -> list[tuple[int, Access]]:
        return [(index, access) for index, access in enumerate(self.accesses) if access.kind in kinds]

    def per_core(self, values: Ints, block_dim: int) -> Array:
        totals = np.zeros(block_dim, np.result_type(values, np.int64))
        np.add.at(totals, self.core, values)
        return totals

    def corner(self, boxes: Array, last: bool = False) -> Places:
        return Places(self.nest[boxes], list(self.first[:, boxes] + last * (self.count[:, boxes] - 1)))


def stored_elements(accesses: Sequence[Access], n_tiles: int) -> Array:
    stores = (access.elements * access.happens for access in accesses if access.kind == "store")
    return np.zeros(n_tiles, np.int64) + sum(stores)


def take_census(order: TileOrder, evaluate: Evaluate, regular: bool) -> Census:
    if order.total == 0:
        nothing, no_loops = np.zeros(0, np.int64), np.zeros((1, 0), np.int64)
        return Census(nothing, nothing, no_loops, no_loops, [], [], [], [], [], True, False)
    can_list = order.total <= _LISTED_IF_IRREGULAR
    if order.total > _LISTED_ALWAYS and (regular or not can_list):
        census = _survey(order, evaluate, *_boxes(order), regular)
        if census.verified or not can_list:
            return census
    nest, positions = order.places(np.arange(order.total))
    first = np.array(positions)
    return _survey(order, evaluate, np.broadcast_to(nest, order.total), first, np.ones_like(first), None, True)


def _boxes(order: TileOrder) -> tuple[Array, Array, Array, Array | None]:
    """Each box's nest, first positions and counts, and for how many each of its conditional loads stands."""
    nest = np.arange(len(order.nests))
    chosen: list[Array] = []
    for loop in range(order.n_loops):
        stretches = [_stretches(loops[loop]) for loops in order.nests]
        lengths = np.array([stretch.shape[1] for stretch in stretches])
        parent, within = expand_counts(lengths[nest])
        nest = nest[parent]
        table = np.concatenate(stretches, axis=1)[:, (np.cumsum(lengths) - lengths)[nest] + within]
        chosen = [*(earlier[:, parent] for earlier in chosen), table]
    first, count, stands_for = np.stack(chosen, axis=1)
    return nest, first, count, None if (stands_for == 1).all() else stands_for.prod(axis=0)


def _stretches(loop: range | Marked) -> Array:
    if isinstance(loop, range):
        return _cut_at(len(loop), (), ())
    marks = tuple((int(mark) - loop.indices.start) // loop.indices.step for mark in loop.marks)
    return _cut_at(len(loop.indices), marks, tuple(loop.stands_for))


@lru_cache(maxsize=256)
def _cut_at(extent: int, marks: tuple[int, ...], stands_for: tuple[int, ...]) -> Array:
    """Rows of first position, count, and weight of conditional loads, with the ends and each mark on their own."""
    cuts = sorted({cut for mark in (0, *marks, extent - 1) if 0 <= mark < extent for cut in (mark, mark + 1)})
    weights = dict(zip(marks, stands_for, strict=False))
    return np.array([cuts[:-1], np.diff(cuts), [weights.get(cut, 0 if weights else 1) for cut in cuts[:-1]]])


def _survey(
    order: TileOrder,
    evaluate: Evaluate,
    nest: Array,
    first: Array,
    count: Array,
    stands_for: Array | None,
    regular: bool,
) -> Census:
    """Run the body at each box's first tile, a step along each loop, a tile inside, and the last."""
    accesses = evaluate(Places(nest, list(first)))
    offsets = [np.broadcast_to(access.offset, nest.shape) for access in accesses]
    steps = [np.zeros_like(first) for _ in accesses]
    low, high = list(offsets), list(offsets)
    verified = regular

    def probe(shift: Array) -> list[Ints]:
        nonlocal verified
        seen = evaluate(Places(nest, list(first + shift)))
        if [(a.kind, a.tensor) for a in seen] != [(a.kind, a.tensor) for a in accesses]:
            raise ValueError("the tile body must make the same calls for every tile; use when= for a condition")
        pairs = zip(accesses, seen, strict=True)
        verified &= all(_alike(a, b) for a, b in pairs if stands_for is None or a.when is True)
        return [access.offset for access in seen]

    long_loops = np.flatnonzero((count > 1).any(axis=1))
    for loop in long_loops:
        shift = np.zeros_like(first)
        shift[loop] = count[loop] > 1
        for step, offset, moved in zip(steps, offsets, probe(shift), strict=True):
            step[loop] = moved - offset
    for shift in ((count - 1) // 8 * 5 + (count > 3) * 2, count - 1) if len(long_loops) else ():
        for index, moved in enumerate(probe(shift)):
            spans = steps[index] * shift
            even = moved == offsets[index] + spans.sum(axis=0)
            if accesses[index].kind == "store":
                verified &= bool(np.all(even | np.logical_not(accesses[index].happens)))
            # Along a loop that runs backwards the extremes are at other corners, which even steps predict.
            backwards = np.where(even & (shift == count - 1).all(axis=0), np.minimum(spans, 0).sum(axis=0), 0)
            low[index] = np.minimum(low[index], np.minimum(moved, offsets[index] + backwards))
            high[index] = np.maximum(high[index], moved - backwards)

    tiles = count.prod(axis=0)
    loading = tiles if stands_for is None else tiles * stands_for
    times = [(tiles if access.when is True else loading) * access.happens for access in accesses]
    _refuse_nonsense(accesses, tiles, low, high)
    marked = (loop for loops in order.nests for loop in loops if isinstance(loop, Marked))
    sampled = stands_for is not None and any(loop.estimated for loop in marked)
    return Census(nest, order.core[nest], first, count, accesses, steps, low, high, times, verified, sampled)


def _alike(one: Access, other: Access) -> bool:
    if np.any(one.happens != other.happens):
        return False
    pairs = zip((*one.sizes, one.pad), (*other.sizes, other.pad), strict=True)
    return not any(np.any((a != b) & one.happens) for a, b in pairs)


def _refuse_nonsense(accesses: Sequence[Access], tiles: Array, low: Sequence[Array], high: Sequence[Array]) -> None:
    for access, least, most in zip(accesses, low, high, strict=True):
        moved = tiles.astype(float)
        for size in access.sizes:
            if np.any((size < 0) & access.when):
                raise Rejected(
                    f"a {access.kind} of {access.tensor} would have the length {np.min(size):,}. "
                    "The device reads a negative length as a huge unsigned one."
                )
            moved = moved * size
        extent = sum(np.max(size) * float(abs(step)) for size, step in zip(access.sizes, access.strides, strict=True))
        if max(np.sum(moved * access.when), -float(least.min()), float(most.max()), extent / 8) > _MOST_ELEMENTS:
            raise TooLarge(f"The kernel's transfers of {access.tensor} reach past 2^57 elements, too far to count.")
