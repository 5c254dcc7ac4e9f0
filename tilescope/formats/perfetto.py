"""The estimated timeline in the JSON trace format that Perfetto and chrome://tracing open."""

import json
from collections.abc import Iterator
from typing import Any

from tilescope.base import words
from tilescope.cost.model import CAVEAT, Estimate, estimate
from tilescope.cost.timeline import LANES, MOST_TILES, Timeline, timeline_within
from tilescope.formats.links import link
from tilescope.host.planning import Plan

TILES_A_CORE = 64
Event = dict[str, Any]


def trace(plan: Plan, core: int | None = None, first: int = 0, count: int = TILES_A_CORE) -> str:
    """A process for each core and a thread for each lane. The window shrinks to keep the trace within MOST_TILES."""
    whole = estimate(plan)
    cores = range(plan.schedule.launched_cores) if core is None else [core]
    events: list[Event] = []
    for each in cores:
        line = timeline_within(plan, whole, each, first, min(count, MOST_TILES // len(cores)))
        events += _events(line, whole, int(plan.schedule.tiles_per_core[each]))
    about = {"case": str(plan.case), "link": link(plan.case, plan.edit), "time": f"{whole}. {CAVEAT}"}
    return json.dumps({"traceEvents": events, "displayTimeUnit": "ns", "otherData": about}, separators=(",", ":"))


def _events(line: Timeline, whole: Estimate, total: int) -> Iterator[Event]:
    process = line.core + 1  # viewers keep 0 for the idle task
    threads = [process * 10 + row for row in range(1, len(LANES) + 2)]

    def span(thread: int, name: str, start: float, end: float, **details: Any) -> Event:
        # Both ends are rounded to the viewers' nanosecond, or neighbours could seem to overlap.
        start, end = round(float(start), 3), round(float(end), 3)
        timing = {"ts": start, "dur": round(end - start, 3)}
        return {"ph": "X", "pid": process, "tid": thread, "name": name, **timing, "args": details}

    number = str(line.core).zfill(len(str(len(whole.finishes) - 1)))  # Perfetto sorts processes by name
    yield {"ph": "M", "pid": process, "name": "process_name", "args": {"name": f"Core {number} (estimated)"}}
    for thread, name in zip(threads, ("Kernel", *LANES.values()), strict=True):
        yield {"ph": "M", "pid": process, "tid": thread, "name": "thread_name", "args": {"name": name}}
    listed = "" if len(line.tiles) == total else f" ({words.span(line.tiles.start, line.tiles.stop)} listed)"
    yield span(threads[0], words.count(total, "tile") + listed, whole.starts[line.core], whole.finishes[line.core])
    for thread, lane, starts, ends in zip(threads[1:], LANES, line.starts, line.ends, strict=True):
        for tile, start, end, elements in zip(line.tiles, starts, ends, line.elements.tolist(), strict=True):
            if end > start:
                yield span(thread, lane, start, end, tile=tile, elements=elements)
