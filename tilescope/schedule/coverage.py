"""Whether the stores cover the output exactly once, worked out without the output."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.families import Pipe
from tilescope.schedule.intervals import complement, no_ranges, shared, union
from tilescope.schedule.strided import Blocks, Runs

_LISTED_AT_ONCE = 4096  # ranges: past this the fingerprint is cheaper
_RANGES_PER_TERM = 16  # and past this many for each block
MOST_RANGES = 2**21  # that are listed
_PRIME = 2**127 - 1
_POINT = 0x5851F42D4C957F2D14057B7EF767814F


class Accessor(NamedTuple):
    """One side of a conflict. Only a recording knows its site, its pipe and its time."""

    tile: int
    site: int = -1
    pipe: Pipe = Pipe.S
    time: int = 0


@dataclass(frozen=True)
class Coverage:
    """Ranges are rows of [start, stop) in the flat tensor. They are complete only if `located`."""

    exactly_once: bool
    located: bool = True
    gaps: Array = field(default_factory=no_ranges)
    overlaps: Array = field(default_factory=no_ranges)  # that two cores write, with nothing to order them
    overlapping: tuple[Accessor, ...] = ()  # two that write the first such element
    races: Array = field(default_factory=no_ranges)  # that one core or pipe reads and another writes, likewise
    racing: tuple[Accessor, ...] = ()  # one that reads the first such element, and one that writes it
    compared: bool = True  # False if the accesses that meet were too many to tell whether all are ordered
    least_unwritten: int = 0  # proven by counting, where the gaps could not be located


def coverage_of(blocks: Blocks, size: int) -> Coverage:
    """For stores that nothing orders."""
    runs = blocks.runs()
    n_ranges = runs.n_ranges
    worth_it = n_ranges > min(MOST_RANGES, max(_LISTED_AT_ONCE, _RANGES_PER_TERM * len(runs.start)))
    if worth_it and _fingerprint(runs) == _series(size, 1):
        return Coverage(True)
    stored = int((runs.length * runs.repeats.prod(axis=0)).sum())
    if n_ranges > MOST_RANGES:
        # Stores that do not tile the output, and are no more than it, must leave some of it out.
        return Coverage(False, located=False, least_unwritten=max(size - stored, int(stored == size)))
    start, stop, block = runs.ranges(size)
    written = union(start, stop)
    gaps = complement(written, size)
    if int((stop - start).sum()) == int(np.diff(written).sum()):
        return Coverage(not len(gaps) and stored == size, gaps=gaps)
    return Coverage(False, gaps=gaps, overlaps=shared(start, stop, blocks.core[block]))


def _fingerprint(runs: Runs) -> int:
    """The sum of x^e over every stored element e, at one x modulo a prime.

    A strided block is a product of geometric series, so this costs nothing per element. Two different polynomials
    of degree under 2^57 agree at no more than one point in 2^70.
    """
    total = 0
    start, length, count, step = runs
    for first, run, counts, steps in zip(
        start.tolist(), length.tolist(), count.T.tolist(), step.T.tolist(), strict=True
    ):
        term = pow(_POINT, first, _PRIME) * _series(run, 1)
        for loop in zip(counts, steps, strict=True):
            term = term * _series(*loop) % _PRIME
        total += term
    return total % _PRIME


@lru_cache(maxsize=4096)
def _series(count: int, step: int) -> int:
    if step == 0 or count <= 1:
        return count
    ratio = pow(_POINT, step, _PRIME)
    return (pow(ratio, count, _PRIME) - 1) * pow(ratio - 1, -1, _PRIME) % _PRIME
