"""Numbers every tile of a launch, core after core in program order, without listing any."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array, unravel
from tilescope.base.errors import TooLarge
from tilescope.kernels.nests.program import Marked, Program

_MOST_TILES = 2**60
_MOST_NESTS = 2**18  # four for each of the most blocks


class Places(NamedTuple):
    """Tiles by their nest and their position, from 0, along each of its loops."""

    nest: Array | int
    positions: Sequence[Array]


def _unpacked(nest: Sequence[range | Marked]) -> tuple[list[int], int]:
    """Each loop's start, step and extent, and the nest's tiles."""
    row, count = [], 1
    for given in nest:
        loop = given.indices if type(given) is Marked else given
        if type(loop) is not range:
            raise TypeError("loops(core) must give a list of ranges, or of tuples of ranges")
        row += [loop.start, loop.step, len(loop)]
        count *= len(loop)
    return row, count


class TileOrder:
    def __init__(self, program: Program, block_dim: int) -> None:
        self.segments = program.segments
        self.nests: list[Sequence[range | Marked]] = []
        cores: list[int] = []
        table: list[int] = []  # start, step and extent of each loop of each nest
        counts = []
        for core in range(block_dim):
            for given in program.loops(core):
                nest: Sequence[range | Marked]
                if type(given) is range:  # by far the commonest, and a sweep comes here for each core of each case
                    nest, count = (given,), len(given)
                    row = [given.start, given.step, count]
                else:
                    nest = (given,) if isinstance(given, Marked) else given
                    row, count = _unpacked(nest)
                if count:
                    self.nests.append(nest)
                    cores.append(core)
                    counts.append(count)
                    table += row
                if len(counts) > _MOST_NESTS:
                    raise ValueError(f"there are over {_MOST_NESTS:,} loop nests; let a range do the repeating")
        if sum(counts) > _MOST_TILES:
            raise TooLarge("The kernel has more than 2^60 tiles, which is past what can be counted.")
        self.n_loops = len(self.nests[0]) if self.nests else 0
        if len({*map(len, self.nests)}) > 1:
            raise ValueError("every nest must have the same number of loops")
        self.core = np.array(cores, np.int64)
        self.start, self.step, self.extent = np.array(table, np.int64).reshape(len(cores), self.n_loops, 3).T
        self.nest_first = np.array([0, *counts]).cumsum()
        self.core_first = self.nest_first[self.core.searchsorted(np.arange(block_dim + 1))]
        self.total = sum(counts)
        self._unit_steps = bool((self.step == 1).all())

    def places(self, tiles: Array) -> Places:
        """Where tiles lie, given their numbers in the launch."""
        ends = self.nest_first.searchsorted((tiles.min(), tiles.max()), "right") - 1
        nest: Array | int = int(ends[0]) if ends[0] == ends[1] else self.nest_first.searchsorted(tiles, "right") - 1
        rest = tiles - self.nest_first[nest]
        extents = [extent[nest] for extent in self.extent]
        bases = {}
        for loop, length in self.segments:
            per_segment = np.minimum(length, extents[loop]) * math.prod(extents[:loop] + extents[loop + 1 :])
            segment = rest // per_segment
            if np.ndim(per_segment) == 0 and segment.min() == segment.max():  # the rest then divides by scalars
                segment = segment[0]
            rest = rest - segment * per_segment
            bases[loop] = segment * length
            extents[loop] = np.minimum(length, extents[loop] - bases[loop])
        positions = unravel(rest, extents)
        for loop, base in bases.items():
            positions[loop] = positions[loop] + base
        return Places(nest, positions)

    def tiles(self, places: Places) -> Array:
        """The inverse of `places`."""
        extents = [extent[places.nest] for extent in self.extent]
        positions = list(places.positions)
        before = self.nest_first[places.nest]
        for loop, length in self.segments:
            base = positions[loop] // length * length
            before = before + base * math.prod(extents[:loop] + extents[loop + 1 :])
            positions[loop] = positions[loop] - base
            extents[loop] = np.minimum(length, extents[loop] - base)
        within = positions[0]
        for position, extent in zip(positions[1:], extents[1:], strict=True):
            within = within * extent + position
        return np.asarray(before + within)

    def indices(self, places: Places) -> list[Array]:
        """The loop indices that the tile body is given."""
        loops = zip(self.start, self.step, places.positions, strict=True)
        return [start[places.nest] + (at if self._unit_steps else step[places.nest] * at) for start, step, at in loops]

    def core_of(self, tiles: Array) -> Array:
        return np.asarray(np.searchsorted(self.core_first, tiles, "right") - 1)
