"""Whether the stores cover the output exactly once, worked out without the output."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from tilescope.base.arithmetic import Array, expand_counts
from tilescope.kernels.nests.footprint import Footprint

_LISTED_AT_ONCE = 4096  # ranges: past this the fingerprint is cheaper
_LISTED_AT_MOST = 2**21
_PRIME = 2**127 - 1
_POINT = 0x5851F42D4C957F2D14057B7EF767814F


def _no_ranges() -> Array:
    return np.empty((0, 2), np.int64)


@dataclass(frozen=True)
class Coverage:
    """`gaps` and `overlaps` are rows of [start, stop) in the flat output. They are complete only if `located`."""

    exactly_once: bool
    located: bool = True
    gaps: Array = field(default_factory=_no_ranges)
    overlaps: Array = field(default_factory=_no_ranges)
    least_unwritten: int = 0  # proven by counting, where the gaps could not be located


def coverage_of(footprint: Footprint, size: int, verified: bool) -> Coverage:
    if not verified:
        return Coverage(False, located=False)
    length, count, step = _contiguous_runs(footprint)
    n_ranges = count.astype(float).prod(axis=0).sum()
    if n_ranges > _LISTED_AT_ONCE and _fingerprint(footprint.low, length, count, step) == _series(size, 1):
        return Coverage(True)
    if n_ranges > _LISTED_AT_MOST:
        stored = int((length * count.prod(axis=0)).sum())
        # Stores that do not tile the output, and are no more than it, must leave some of it out.
        return Coverage(False, located=False, least_unwritten=max(size - stored, int(stored == size)))
    start, block = footprint.low, np.arange(len(length))
    for counts, steps in zip(count, step, strict=True):
        parent, within = expand_counts(counts[block])
        block = block[parent]
        start = start[parent] + within * steps[block]
    stop = start + length[block]
    stored = int(length[block].sum())
    start, stop, core = np.clip(start, 0, size), np.clip(stop, 0, size), footprint.core[block]
    written = _union(start, stop)
    edges = np.r_[0, written.ravel(), size].reshape(-1, 2)
    gaps = edges[edges[:, 0] < edges[:, 1]]
    if int((stop - start).sum()) == int(np.diff(written).sum()):
        return Coverage(not len(gaps) and stored == size, gaps=gaps)
    return Coverage(False, gaps=gaps, overlaps=_shared_between_cores(start, stop, core))


def _contiguous_runs(footprint: Footprint) -> tuple[Array, Array, Array]:
    """Each block as a run of elements and the loops that repeat it."""
    count, step = footprint.blocks.extent.copy(), np.abs(footprint.blocks.step)
    length = np.ones(count.shape[1], np.int64)
    for _ in count:
        for counts, steps in zip(count, step, strict=True):
            continues = steps == length
            length = np.where(continues, length * counts, length)
            counts[continues] = 1
        if (count == 1).all():
            break
    return length, count, step


def _union(start: Array, stop: Array) -> Array:
    real = start < stop
    order = np.argsort(start[real], kind="stable")
    start, reach = start[real][order], np.maximum.accumulate(stop[real][order])
    if not len(start):
        return _no_ranges()
    breaks = np.flatnonzero(start[1:] > reach[:-1])
    return np.column_stack([start[np.r_[0, breaks + 1]], reach[np.r_[breaks, -1]]])


def _shared_between_cores(start: Array, stop: Array, core: Array) -> Array:
    by_core = np.argsort(core, kind="stable")
    shares = np.split(by_core, np.flatnonzero(np.diff(core[by_core])) + 1)
    owned = np.concatenate([_union(start[share], stop[share]) for share in shares])
    start, stop = owned[np.argsort(owned[:, 0], kind="stable")].T
    return _union(start[1:], np.minimum(stop[1:], np.maximum.accumulate(stop)[:-1]))


def _fingerprint(start: Array, length: Array, count: Array, step: Array) -> int:
    """The sum of x^e over every stored element e, at one x modulo a prime.

    A strided block is a product of geometric series, so this costs nothing per element. Two different polynomials
    of degree under 2^57 agree at no more than one point in 2^70.
    """
    total = 0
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
