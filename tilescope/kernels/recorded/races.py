"""Finds the accesses to one tensor that meet with nothing to order them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array, expand_counts
from tilescope.base.errors import TooLarge
from tilescope.kernels.recorded.happens_before import HappensBefore
from tilescope.schedule.intervals import intersection, no_ranges, shared, union

_MOST_PIECES = 2**24
_MOST_COMPARED = 2**28


class Ranges(NamedTuple):
    """Bytes of a tensor, each range with the row that touches it."""

    start: Array
    stop: Array
    row: Array

    def take(self, chosen: Array) -> "Ranges":
        return Ranges(*(column[chosen] for column in self))


class Race(NamedTuple):
    ranges: Array  # the bytes concerned
    rows: tuple[int, ...] = ()  # of two accesses to the first of them


def race_between(some: Ranges, others: Ranges, relation: HappensBefore) -> Race:
    """Where one of `some` and one of `others` may overlap in time. Raises TooLarge if there are too many to compare."""
    if not len(contested := _contested(some, others, relation)):
        return Race(no_ranges())
    # Cut at every end, so that an access has all of a segment or none of it.
    cuts = np.unique(np.r_[some.start, some.stop, others.start, others.stop])
    inside = np.searchsorted(contested.ravel(), cuts[:-1], "right") % 2 == 1
    starts, stops = cuts[:-1][inside], cuts[1:][inside]
    racy, first = np.zeros(len(starts), bool), (len(starts), 0, 0)
    for segments, mine, theirs in _unordered(_pieces(some, starts), _pieces(others, starts), relation, racy):
        racy[segments] = True
        at = segments.argmin()
        first = min(first, (int(segments[at]), int(mine[at]), int(theirs[at])), key=lambda pair: pair[0])
    return Race(union(starts[racy], stops[racy]), first[1:] if racy.any() else ())


def _contested(some: Ranges, others: Ranges, relation: HappensBefore) -> Array:
    """The bytes that both touch, from more than one lane. Most tensors have none."""
    if not len(some.row) or not len(others.row):
        return no_ranges()
    in_both = intersection(union(some.start, some.stop), union(others.start, others.stop))
    if not len(in_both):
        return in_both
    start, stop, row = map(np.concatenate, zip(some, others, strict=True))
    return intersection(in_both, shared(start, stop, relation.lane[row]))


def _pieces(ranges: Ranges, starts: Array) -> tuple[Array, Array]:
    """Each pair of a segment and a row that touches it."""
    first = np.searchsorted(starts, ranges.start)
    counts = np.maximum(np.searchsorted(starts, ranges.stop) - first, 0)
    if counts.sum() > _MOST_PIECES:
        raise TooLarge("The accesses that meet are too many to compare.")
    which, within = expand_counts(counts)
    return first[which] + within, ranges.row[which]


def _unordered(
    some: tuple[Array, Array], others: tuple[Array, Array], relation: HappensBefore, racy: Array
) -> Iterator[tuple[Array, Array, Array]]:
    """Segments, and the two rows that race in each. Those that the caller marks as `racy` are left out from then on.

    A lane keeps its order, so of its accesses to a segment only the nearest before and the nearest after matter.
    Each turn takes one more lane of every segment.
    """
    order = np.lexsort([relation.time[others[1]], relation.lane[others[1]], others[0]])
    segments, rows = others[0][order], others[1][order]
    begins = np.r_[True, (np.diff(segments) != 0) | (np.diff(relation.lane[rows]) != 0)]
    group, count = np.cumsum(begins) - 1, len(relation.time)  # a group is one lane's accesses to one segment
    keys = group * count + relation.time[rows]
    first_group = np.searchsorted(segments[begins], np.arange(len(racy) + 1))
    (segment, mine), compared = some, 0
    for turn in range(int(np.diff(first_group).max())):
        left = (first_group[segment] + turn < first_group[segment + 1]) & ~racy[segment]
        segment, mine = segment[left], mine[left]
        if (compared := compared + len(mine)) > _MOST_COMPARED and not racy.any():
            raise TooLarge("The accesses that meet are too many to compare.")
        wanted = first_group[segment] + turn
        after = np.searchsorted(keys, wanted * count + relation.time[mine])
        for is_after in (False, True):
            nearest = after - (not is_after)
            there = np.flatnonzero(np.r_[group, -1][nearest] == wanted)
            pair = mine[there], rows[nearest[there]]
            if (bad := ~relation.orders(*(pair if is_after else pair[::-1]))).any():
                yield segment[there[bad]], pair[0][bad], pair[1][bad]
