"""Groups a recording's events into tiles. That is for display alone: no fault depends on it.

A *run* is one buffer's worth of a tensor: a transfer, and those that follow it row by row further into the same buffer.
The tensor with the most runs leads, and each of its runs makes a tile. On a Cube core a tile is one block of C:
its steps along K, and the Fixpipe that takes it out.
"""

import numpy as np

from tilescope.base.arithmetic import BLOCK_BYTES, Array
from tilescope.schedule.events import Flag, Kind

_COPIES = (Kind.STORE, Kind.LOAD)
_SCALARS = (Kind.SCALAR_STORE, Kind.SCALAR_LOAD)


def leading(rows: Array, workspace: int) -> tuple[Kind, int] | None:
    """The kind of event and the tensor by which tiles are counted. Rows are in order of block."""
    of_kind, tensors = np.ascontiguousarray(rows["kind"]), np.ascontiguousarray(rows["tensor"])
    multiplies = (of_kind == Kind.MMAD).any()
    for kinds in (*([(Kind.STORE,)] if multiplies else []), _COPIES, _SCALARS):
        ranked = [
            (_rank(rows.compress((of_kind == kind) & (tensors == tensor)), kind), -tensor, kind)
            for kind in kinds
            for tensor in np.unique(tensors[of_kind == kind]).tolist()
            if tensor not in (-1, workspace)
        ]
        if ranked:
            _, tensor, kind = max(ranked)
            return kind, -tensor
    return None


def _rank(mine: Array, kind: Kind) -> tuple[int, bool, int]:
    """Among equals a store leads, unless it is only a total: a single block, or one that is added atomically."""
    runs, n_bytes = int(_begins_run(mine).sum()), int((mine["bursts"] * mine["length"]).sum())
    is_total = n_bytes <= runs * BLOCK_BYTES or bool((mine["flags"] & Flag.ATOMIC).any())
    is_store = kind in (Kind.STORE, Kind.SCALAR_STORE)
    return runs, is_store and not is_total, n_bytes + is_store


def _begins_run(rows: Array) -> Array:
    """The rows of one launch of threads are one run, from whichever lines."""
    lines = np.where(rows["flags"] & Flag.THREADS, -1, rows["site"])
    same = [column[1:] == column[:-1] for column in (rows["core"], rows["buffer"], lines)]
    return np.asarray(np.r_[True, ~(np.all(same, axis=0) & (rows["at"][1:] > rows["at"][:-1]))][: len(rows)])


def tile_numbers(rows: Array, lead: tuple[Kind, int] | None) -> Array:
    """Each row's tile, numbered through the launch."""
    begins = np.diff(rows["core"], prepend=-1) != 0
    fixpipes = np.flatnonzero(rows["flags"] & Flag.FIXPIPE)
    begins[fixpipes[:-1][np.diff(rows["core"][fixpipes]) == 0] + 1] = True
    if lead:
        leads = np.flatnonzero((rows["kind"] == lead[0]) & (rows["tensor"] == lead[1]))
        leads = np.setdiff1d(leads, fixpipes, assume_unique=True) if len(fixpipes) else leads
        later = np.flatnonzero(_begins_run(rows.take(leads)))[1:]
        before, first = leads[later - 1], leads[later]
        on_one_core = rows["core"][before] == rows["core"][first]
        begins[_border(rows, before[on_one_core], first[on_one_core], lead[0])] = True
    return np.asarray(np.cumsum(begins) - 1)


def _border(rows: Array, before: Array, first: Array, kind: Kind) -> Array:
    """Where each tile begins, between the last leading row of one run and the first of the next."""
    if kind not in (Kind.STORE, Kind.SCALAR_STORE):
        return first
    # The stores that directly follow the leading one, of other outputs say, still belong to its tile.
    others = np.r_[np.flatnonzero(rows["kind"] != kind), len(rows)]
    return np.asarray(np.minimum(others[np.searchsorted(others, before)], first))
