"""Scalar stores go through each core's own cache, so cores that share a line of it can undo each other's."""

from collections.abc import Iterator

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import ceil_div
from tilescope.model.diagnostics import Finding
from tilescope.schedule.events import Kind
from tilescope.schedule.intervals import shared
from tilescope.schedule.places import at_first
from tilescope.schedule.protocol import Schedule

LINE_BYTES = 64


def cache_line_findings(schedule: Schedule) -> Iterator[Finding]:
    events = schedule.evidence
    scalar = events.of(Kind.SCALAR_STORE)
    for index in np.unique(events.tensor[scalar]).tolist() if scalar.any() else ():
        mine, per_line = scalar & (events.tensor == index), LINE_BYTES // int(schedule.itemsizes[index])
        first, stop = events.low // per_line, ceil_div(events.high, per_line)
        if len(lines := shared(first[mine], stop[mine], events.core[mine] % schedule.case.cores)):
            amount = int(np.diff(lines).sum())
            yield Finding.of(
                "shared_cache_line",
                f"Several cores write single values into {words.count(amount, f'{LINE_BYTES}-byte line')} of "
                f"{schedule.names[index]}. Each writes its whole line back, so on a device some values can be lost.",
                amount,
                "lines",
                **at_first(schedule, events, mine & (first <= lines[0, 0]) & (lines[0, 0] < stop)),
            )
