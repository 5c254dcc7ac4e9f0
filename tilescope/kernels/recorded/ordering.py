"""How a recording writes one tensor, given that barriers order the cores and that atomic stores may meet."""

from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import BLOCK_BYTES, Array, ceil_div
from tilescope.model.tensors import Tensor
from tilescope.schedule.coverage import Coverage
from tilescope.schedule.events import Flag, Kind
from tilescope.schedule.intervals import complement, intersection, no_ranges, shared, union
from tilescope.schedule.strided import Blocks

_MOST_RANGES = 2**23


class _Ranges(NamedTuple):
    """Bytes. Each stretch between barriers has an address range of its own, so that only its own ranges meet."""

    start: Array
    stop: Array
    core: Array
    tile: Array

    def take(self, chosen: Array) -> "_Ranges":
        return _Ranges(*(column[chosen] for column in self))

    def holding(self, byte: int) -> "_Ranges":
        return self.take((self.start <= byte) & (byte < self.stop))


def blocks_of(rows: Array) -> Blocks:
    """In bytes."""
    steps = np.array([rows["stride"], np.ones(len(rows), np.int64)])
    return Blocks(rows["core"], rows["offset"], np.array([rows["bursts"], rows["length"]]), steps)


def coverage_of_rows(rows: Array, tiles: Array, phases: Array, tensor: Tensor) -> Coverage:
    """`rows` are all that touch the tensor, with their tiles and the barriers before them."""
    size = tensor.n_bytes
    runs = blocks_of(rows).runs()
    if runs.n_ranges > _MOST_RANGES or (int(phases.max(initial=0)) + 1) * (size + 1) >= 2**63:
        return Coverage(False, located=False)
    start, stop, row = runs.ranges(size)
    writes = np.isin(rows["kind"], (Kind.STORE, Kind.SCALAR_STORE))[row]
    atomic = (rows["flags"] & Flag.ATOMIC != 0)[row] & writes
    written = union(start[writes], stop[writes])
    if tensor.role == "updated":  # what a whole-block load takes only by its rounding is dropped, whoever writes it
        rounded = ~writes & (rows["flags"] & Flag.WHOLE_BLOCKS != 0)[row]
        stop = np.where(rounded, np.maximum(start, stop - BLOCK_BYTES + 1), stop)
    shift = phases[row] * (size + 1)
    ranges = _Ranges(start + shift, stop + shift, rows["core"][row], tiles[row])
    once = int((stop - start)[writes].sum()) == int(np.diff(written).sum())
    overlaps, overlapping = (
        (no_ranges(), ()) if once else _conflicts(ranges.take(writes & ~atomic), ranges.take(writes))
    )
    races, racing = _conflicts(ranges.take(~writes), ranges.take(writes))

    def in_elements(found: Array) -> Array:
        found = found % (size + 1)
        return union(found[:, 0] // tensor.itemsize, ceil_div(found[:, 1], tensor.itemsize))

    gaps = in_elements(complement(written, size))
    return Coverage(once and not len(gaps), True, gaps, in_elements(overlaps), overlapping, in_elements(races), racing)


def _conflicts(some: _Ranges, others: _Ranges) -> tuple[Array, tuple[int, ...]]:
    """Where one of `some` meets one of `others` from another core, and the two tiles at the first such byte."""
    if not len(some.start) or not len(others.start):
        return no_ranges(), ()
    both = _Ranges(*map(np.concatenate, zip(some, others, strict=True)))
    in_both = intersection(union(some.start, some.stop), union(others.start, others.stop))
    found = intersection(in_both, shared(both.start, both.stop, both.core)) if len(in_both) else in_both
    if not len(found):
        return found, ()
    first = int(found[(found[:, 0]).argmin(), 0])
    mine, theirs = some.holding(first), others.holding(first)
    one = int((mine.core != theirs.core[0]).argmax()) if (theirs.core == theirs.core[0]).all() else 0
    other = int((theirs.core != mine.core[one]).argmax())
    return found, (int(mine.tile[one]), int(theirs.tile[other]))
