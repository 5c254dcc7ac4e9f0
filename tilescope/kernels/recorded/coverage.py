"""How a recording writes one tensor: its gaps, and its accesses that nothing orders."""

from collections.abc import Callable

import numpy as np

from tilescope.base.arithmetic import BLOCK_BYTES, Array, ceil_div
from tilescope.base.errors import TooLarge
from tilescope.kernels.recorded.happens_before import HappensBefore
from tilescope.kernels.recorded.races import Race, Ranges, race_between
from tilescope.model.tensors import Tensor
from tilescope.schedule.coverage import Accessor, Coverage
from tilescope.schedule.events import Flag, Kind
from tilescope.schedule.intervals import complement, no_ranges, union
from tilescope.schedule.strided import Blocks

_MOST_RANGES = 2**23


def blocks_of(rows: Array) -> Blocks:
    """In bytes."""
    steps = np.array([rows["stride"], np.ones(len(rows), np.int64)])
    return Blocks(rows["core"], rows["offset"], np.array([rows["bursts"], rows["length"]]), steps)


def coverage_of_rows(
    rows: Array,
    numbers: Array,
    tensor: Tensor,
    relation: Callable[[], HappensBefore],
    accessor: Callable[[int], Accessor],
) -> Coverage:
    """`rows` are all that touch the tensor, and `numbers` their places in the recording."""
    size, runs = tensor.n_bytes, blocks_of(rows).runs()
    if runs.n_ranges > _MOST_RANGES:
        return Coverage(False, located=False)
    start, stop, row = runs.ranges(size)
    writes = np.isin(rows["kind"], (Kind.STORE, Kind.SCALAR_STORE))[row]
    atomic = (rows["flags"] & Flag.ATOMIC != 0)[row] & writes
    written = union(start[writes], stop[writes])
    once = int((stop - start)[writes].sum()) == int(np.diff(written).sum())
    if tensor.role == "updated":
        rounded = ~writes & (rows["flags"] & Flag.WHOLE_BLOCKS != 0)[row]
        stop = np.where(rounded, _without_rounding(start, stop), stop)
    ranges, overlap, race = Ranges(start, stop, numbers[row]), Race(no_ranges()), Race(no_ranges())
    try:
        if not once:
            overlap = race_between(ranges.take(writes & ~atomic), ranges.take(writes), relation())
        if not writes.all():
            race = race_between(ranges.take(~writes), ranges.take(writes), relation())
    except TooLarge:
        compared = False
    else:
        compared = True

    def in_elements(found: Array) -> Array:
        return union(found[:, 0] // tensor.itemsize, ceil_div(found[:, 1], tensor.itemsize))

    gaps = in_elements(complement(written, size))
    conflicts = (
        in_elements(overlap.ranges),
        tuple(map(accessor, sorted(overlap.rows))),
        in_elements(race.ranges),
        tuple(map(accessor, race.rows)),
    )
    return Coverage(once and not len(gaps), True, gaps, *conflicts, compared=compared)


def _without_rounding(start: Array, stop: Array) -> Array:
    """Where another access starts within a load's last block, the rest is only rounding, and is dropped."""
    starts = np.r_[np.unique(start), np.iinfo(np.int64).max]
    return np.asarray(np.minimum(stop, starts[np.searchsorted(starts, np.maximum(start, stop - BLOCK_BYTES), "right")]))
