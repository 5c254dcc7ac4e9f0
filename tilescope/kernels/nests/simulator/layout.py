"""Where rows lie in UB, which matters to a plain copy and to a computation of a stated length.

Eight rows of 100 floats are loaded 104 apart. A copy that stores 800 in a row takes the padding with it, and a
computation of 800 places stops short of the last 28 values.
"""

from collections.abc import Sequence

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.kernels.nests.access import Access
from tilescope.kernels.nests.schedule import NestSchedule


def is_padded(schedule: NestSchedule, access: Access) -> bool:
    """In any of its tiles."""
    if len(access.sizes) == 1:
        return False
    rows, length, pitch = access.ub_rows(schedule.block_elements(access))
    return bool(np.any((rows > 1) & (pitch > length)))


def places(schedule: NestSchedule, access: Access) -> Array:
    """Of one tile's elements, from the buffer's start."""
    rows, length, pitch = map(int, access.ub_rows(schedule.block_elements(access)))
    return np.asarray(np.arange(rows)[:, None] * pitch + np.arange(length)).ravel()


def copied(schedule: NestSchedule, load: Access, store: Access, start: int) -> Array:
    """For each element that one tile's copy stores, its position among those loaded; one past them for padding."""
    _, length, pitch = map(int, load.ub_rows(schedule.block_elements(load)))
    taken, loaded = places(schedule, store), int(load.elements)
    if not loaded or not is_padded(schedule, load):
        return np.asarray(start + taken)
    row, column = np.divmod(start // length * pitch + start % length + taken, pitch)
    return np.asarray(np.where(column < length, row * length + column, loaded))


def not_computed(schedule: NestSchedule, store: Access, loads: Sequence[Access]) -> Array | None:
    """The elements of one tile's store that lie past `computed`, in its buffer or in that of one of these loads."""
    width = int(store.elements)
    if store.computed is None:
        return None
    padded = [one for one in (store, *loads) if one.elements == width and is_padded(schedule, one)]
    if not padded and store.computed >= width:
        return None
    return np.asarray(np.max([np.arange(width), *(places(schedule, one) for one in padded)], axis=0) >= store.computed)
