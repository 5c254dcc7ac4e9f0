"""Sets of flat elements, as sorted rows of [start, stop)."""

import numpy as np

from tilescope.base.arithmetic import Array, expand_counts


def no_ranges() -> Array:
    return np.empty((0, 2), np.int64)


def union(start: Array, stop: Array) -> Array:
    real = start < stop
    order = np.argsort(start[real], kind="stable")
    start, reach = start[real][order], np.maximum.accumulate(stop[real][order])
    if not len(start):
        return no_ranges()
    breaks = np.flatnonzero(start[1:] > reach[:-1])
    return np.column_stack([start[np.r_[0, breaks + 1]], reach[np.r_[breaks, -1]]])


def complement(ranges: Array, size: int) -> Array:
    edges = np.r_[0, ranges.ravel(), size].reshape(-1, 2)
    return np.asarray(edges[edges[:, 0] < edges[:, 1]])


def intersection(one: Array, other: Array) -> Array:
    first = np.searchsorted(other[:, 1], one[:, 0], "right")
    mine, within = expand_counts(np.searchsorted(other[:, 0], one[:, 1]) - first)
    theirs = first[mine] + within
    return np.column_stack([np.maximum(one[mine, 0], other[theirs, 0]), np.minimum(one[mine, 1], other[theirs, 1])])


def shared(start: Array, stop: Array, owner: Array) -> Array:
    """Where ranges of different owners meet."""
    real = start < stop
    edges, owners = np.r_[start[real], stop[real]], np.tile(owner[real], 2)
    change = np.repeat([1, -1], np.count_nonzero(real))
    order = np.lexsort([-change, edges, owners])
    edges, change = edges[order], change[order]
    # An owner's own ranges join where its count of open ones leaves 0 and returns to it.
    open_ranges = np.cumsum(change)
    start, stop = edges[(open_ranges == 1) & (change == 1)], edges[open_ranges == 0]
    order = np.argsort(start, kind="stable")
    start, stop = start[order], stop[order]
    return union(start[1:], np.minimum(stop[1:], np.maximum.accumulate(stop)[:-1]))
