"""Scalar stores go through each core's own cache, so cores that share a line of it can undo each other's."""

from collections.abc import Iterator

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import ceil_div, expand_counts
from tilescope.model.diagnostics import Finding
from tilescope.schedule.events import Flag, Kind
from tilescope.schedule.intervals import shared
from tilescope.schedule.places import at_row
from tilescope.schedule.protocol import Schedule

LINE_BYTES = 64


def cache_line_findings(schedule: Schedule) -> Iterator[Finding]:
    events = schedule.evidence
    scalar = events.of(Kind.SCALAR_STORE) & (events.flags & Flag.THREADS == 0)  # threads' stores go straight out
    for index in np.unique(events.tensor[scalar]).tolist() if scalar.any() else ():
        mine, itemsize = np.flatnonzero(scalar & (events.tensor == index)), int(schedule.itemsizes[index])
        row, burst = expand_counts(events.bursts[mine])
        row = mine[row]
        start = events.low[row] * itemsize + burst * events.stride[row]
        first, stop = start // LINE_BYTES, ceil_div(start + events.burst_bytes[row], LINE_BYTES)
        if len(lines := shared(first, stop, events.core[row] % schedule.cores_at_once)):
            amount = int(np.diff(lines).sum())
            yield Finding.of(
                "shared_cache_line",
                f"Several cores write single values into {words.count(amount, f'{LINE_BYTES}-byte line')} of "
                f"{schedule.names[index]}. Each writes its whole line back, so on a device some values can be lost.",
                amount,
                "lines",
                **at_row(schedule, events, int(row[(first <= lines[0, 0]) & (lines[0, 0] < stop)][0])),
            )
