"""Core 0's transfers as a table, which says so when it is not all of them."""

import itertools
import math
from typing import NamedTuple

from tilescope.base import words
from tilescope.base.translation import tr
from tilescope.host.planning import Plan
from tilescope.schedule.events import Transfer

_MOST_ROWS = 24


class Listing(NamedTuple):
    caption: str
    rows: list[dict[str, int | str]]


def listing(plan: Plan) -> Listing:
    total = int(plan.stats.traffic.transfers[0])
    copies = itertools.islice(plan.schedule.transfers(0), _MOST_ROWS)
    rows = [_row(number, copy) for number, copy in enumerate(copies, 1)]
    every = words.count(total, "transfer")
    if len(rows) == total:
        return Listing(tr("All {transfers} of core 0", transfers=every), rows)
    return Listing(tr("The first {number} of the {transfers} of core 0", number=len(rows), transfers=every), rows)


def stop_of(copy: Transfer) -> int:
    """Just past the last element that it touches in GM."""
    loops = zip(copy.sizes, copy.strides or (copy.stride, 1), strict=True)
    return copy.offset + sum((size - 1) * stride for size, stride in loops) + 1


def _row(number: int, copy: Transfer) -> dict[str, int | str]:
    in_gm = words.span(copy.offset, stop_of(copy))
    if copy.strides is None and copy.sizes[0] > 1:
        in_gm = tr(
            "{bursts:,} bursts of {length:,}, {stride:,} apart, from {offset:,}",
            bursts=copy.sizes[0],
            length=copy.sizes[1],
            stride=copy.stride,
            offset=copy.offset,
        )
    return {
        tr("No."): number,
        tr("Tile"): copy.tile,
        tr("Transfer"): f"{tr(copy.kind)} {copy.tensor}",
        tr("Elements in GM"): in_gm,
        tr("Count in UB"): math.prod(copy.sizes),
    }
