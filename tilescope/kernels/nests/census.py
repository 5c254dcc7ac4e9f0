"""Sorts a launch's tiles into boxes of like tiles, so that any size is counted from a few samples.

A box is a stretch of each loop of one nest. All its tiles have the same lengths, and its stores advance evenly.

A core that runs range(1000) has three boxes: first=0, count=1; first=1, count=998; and first=999, count=1. The body is
run at a few tiles of each. If the middle box stores at 64 and then at 128, its step is 64, and `high` is 64 * 998.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from tilescope.base import limits
from tilescope.base.arithmetic import Array, Ints, expand_counts
from tilescope.base.errors import Rejected, TooLarge
from tilescope.base.lazy import lazy
from tilescope.kernels.nests.access import Access
from tilescope.kernels.nests.order import Places, TileOrder
from tilescope.kernels.nests.program import Marked

_LISTED_ALWAYS = 1024  # tiles: listing this many costs no more than sampling them
_SAMPLED_TILES = 2**15
_MOST_ELEMENTS = 2.0**57  # moved in all, so that sums of bytes stay inside int64

TileBody = Callable[[Places], list[Access]]


@dataclass(frozen=True)
class Census:
    nest: Array  # [boxes]
    core: Array  # [boxes]
    first: Array  # [loops, boxes]: the first tile's position along each loop
    count: Array  # [loops, boxes]
    accesses: Sequence[Access]  # at each box's first tile
    steps: Sequence[Array]  # for each access [loops, boxes]: how its offset grows along each loop
    low: Sequence[Array]  # for each access [boxes]: its least offset
    high: Sequence[Array]  # and its greatest
    times: Sequence[Array]  # for each access [boxes]: in how many of the box's tiles it happens
    even: Sequence[bool]  # for each access: `steps` gives all its offsets
    verified: bool  # False if the kernel may be irregular and is too long to list, so that boxes are only a guess
    sampled: bool  # conditional loads were counted on a sample

    @lazy
    def tiles(self) -> Array:
        return np.asarray(self.count.prod(axis=0))

    @property
    def stored(self) -> Array:
        """The elements that one tile of each box stores."""
        return stored_elements(self.accesses, len(self.nest))

    def of_kind(self, *kinds: str) -> list[tuple[int, Access]]:
        return [(index, access) for index, access in enumerate(self.accesses) if access.kind in kinds]

    def places(self, boxes: Array, nth: Array) -> Places:
        """The nth tile of each of these boxes."""
        positions = []
        for first, count in zip(self.first[::-1, boxes], self.count[::-1, boxes], strict=True):
            nth, within = np.divmod(nth, count)
            positions.append(first + within)
        return Places(self.nest[boxes], positions[::-1])


def stored_elements(accesses: Sequence[Access], n_tiles: int) -> Array:
    stores = (access.elements * access.happens for access in accesses if access.kind == "store")
    return np.zeros(n_tiles, np.int64) + sum(stores)


def take_census(order: TileOrder, body: TileBody, regular: bool) -> Census:
    """Unless the kernel is known to be `regular`, every tile is looked at, if there are few enough."""
    can_list = order.total <= limits.LISTED_TILES
    if order.total > _LISTED_ALWAYS:
        nest, first, count, stands_for = _boxes(order)
        census = _probed(order, body, nest, first, count, stands_for)
        if not can_list:
            return refusing_nonsense(replace(census, verified=census.verified and regular))
        if census.verified and (regular or (stands_for is None and _fits_every_tile(census, body))):
            return refusing_nonsense(census)
    return refusing_nonsense(listed(order, body, np.arange(order.total)))


def listed(order: TileOrder, body: TileBody, tiles: Array) -> Census:
    """A box for each of these tiles."""
    if not len(tiles):
        no_loops = np.zeros((order.n_loops, 0), np.int64)
        return Census(tiles, tiles, no_loops, no_loops, [], [], [], [], [], [], True, False)
    places = order.places(tiles)
    accesses = body(places)
    nest, first = np.broadcast_to(places.nest, tiles.shape), np.array(places.positions)
    count = np.ones_like(first)
    steps, even = [count - 1] * len(accesses), [True] * len(accesses)
    offsets = [steps[0][0] + access.offset for access in accesses]
    times = [count[0] * access.happens for access in accesses]
    return Census(nest, order.core[nest], first, count, accesses, steps, offsets, offsets, times, even, True, False)


def sample_of(census: Census, order: TileOrder) -> Array:
    """Tiles that are likely to show a fault: the ends of each box, both sides of each core's end, and some anywhere."""
    random = np.random.default_rng(0)
    boxes = random.permutation(len(census.nest))[:_SAMPLED_TILES]
    ends = [order.tiles(census.places(boxes, nth)) for nth in (0 * boxes, census.tiles[boxes] - 1)]
    width = max(1, _SAMPLED_TILES // len(order.core_first) // 2)
    borders = (order.core_first[:, None] + np.arange(-width, width)).ravel()
    tiles = np.concatenate([*ends, borders, random.integers(order.total, size=_SAMPLED_TILES)])
    return np.unique(np.clip(tiles, 0, order.total - 1))


def _fits_every_tile(census: Census, body: TileBody) -> bool:
    boxes, nth = expand_counts(census.tiles)
    places = census.places(boxes, nth)
    shift = np.array(places.positions) - census.first[:, boxes]
    seen = _same_calls(census.accesses, body(places))
    for access, steps, actual in zip(census.accesses, census.steps, seen, strict=True):
        expected = access.rows(boxes)
        misplaced = actual.offset != expected.offset + (steps[:, boxes] * shift).sum(axis=0)
        if not _alike(expected, actual) or np.any(
            (misplaced | (actual.computed != expected.computed)) & actual.happens
        ):
            return False
        if any(np.any((size < 0) & actual.when) for size in actual.sizes):
            return False
    return True


def _same_calls(expected: Sequence[Access], seen: list[Access]) -> list[Access]:
    calls = [[(one.kind, one.tensor, one.buffer, one.strides, one.pitch) for one in side] for side in (expected, seen)]
    if calls[0] != calls[1]:
        raise ValueError("the tile body must make the same calls for every tile; use when= for a condition")
    return seen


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


def _probed(
    order: TileOrder,
    body: TileBody,
    nest: Array,
    first: Array,
    count: Array,
    stands_for: Array | None,
) -> Census:
    """Run the body at each box's first tile, a step along each loop, a tile inside, and the last."""
    accesses = body(Places(nest, list(first)))
    offsets = [np.broadcast_to(access.offset, nest.shape) for access in accesses]
    steps = [np.zeros_like(first) for _ in accesses]
    low, high = list(offsets), list(offsets)
    verified, all_even = True, [stands_for is None or access.when is True for access in accesses]

    def probe(shift: Array) -> list[Ints]:
        nonlocal verified
        seen = _same_calls(accesses, body(Places(nest, list(first + shift))))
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
            all_even[index] &= bool(np.all(even | np.logical_not(accesses[index].happens)))
            verified &= all_even[index] or accesses[index].kind != "store"
            # Along a loop that runs backwards the extremes are at other corners, which even steps predict.
            backwards = np.where(even & (shift == count - 1).all(axis=0), np.minimum(spans, 0).sum(axis=0), 0)
            low[index] = np.minimum(low[index], np.minimum(moved, offsets[index] + backwards))
            high[index] = np.maximum(high[index], moved - backwards)

    tiles = count.prod(axis=0)
    loading = tiles if stands_for is None else tiles * stands_for
    times = [(tiles if access.when is True else loading) * access.happens for access in accesses]
    marked = (loop for loops in order.nests for loop in loops if isinstance(loop, Marked))
    sampled = stands_for is not None and any(loop.estimated for loop in marked)
    return Census(nest, order.core[nest], first, count, accesses, steps, low, high, times, all_even, verified, sampled)


def _alike(one: Access, other: Access) -> bool:
    if np.any(one.happens != other.happens):
        return False
    pairs = zip((*one.sizes, one.pad), (*other.sizes, other.pad), strict=True)
    return not any(np.any((a != b) & one.happens) for a, b in pairs)


def refusing_nonsense(census: Census) -> Census:
    for access, least, most in zip(census.accesses, census.low, census.high, strict=True):
        moved, extent = census.tiles * (access.when * 1.0), 0.0
        for size, stride in zip(access.sizes, access.strides, strict=True):
            shortest, longest = (size, size) if isinstance(size, int) else (size.min(), size.max())
            if shortest < 0 and np.any((size < 0) & access.when):
                raise Rejected(
                    f"a {access.kind} of {access.tensor} would have the length {shortest:,}. "
                    "The device reads a negative length as a huge unsigned one."
                )
            moved, extent = moved * size, extent + longest * float(abs(stride))
        if max(moved.sum(), -float(least.min()), float(most.max()), extent / 8) > _MOST_ELEMENTS:
            raise TooLarge(f"The kernel's transfers of {access.tensor} reach past 2^57 elements, too far to count.")
    return census
