"""The estimated timeline in the JSON trace format that Perfetto and chrome://tracing open."""

import json
from collections.abc import Iterator
from typing import Any

from tilescope.base import words
from tilescope.cost.model import CAVEAT, Estimate, estimate
from tilescope.cost.spans import Lanes, Span, Window
from tilescope.cost.timeline import MOST_TILES
from tilescope.cost.work import LANES
from tilescope.formats.links import link
from tilescope.host.planning import Plan

TILES_A_CORE = 64
_MOST_SPANS = 8 * MOST_TILES
_THREADS_A_CORE = 100
Event = dict[str, Any]


def trace(plan: Plan, core: int | None = None, first: int = 0, count: int = TILES_A_CORE) -> str:
    """A process for each core and a thread for each lane. The window shrinks to keep the trace within MOST_TILES."""
    whole = estimate(plan)
    lanes, cores = Lanes(plan, whole), range(plan.schedule.launched_cores) if core is None else [core]
    events = list(_critical_path(plan, whole))
    for each in cores:
        window = lanes.window(each, first, min(count, max(1, MOST_TILES // len(cores))), _MOST_SPANS // len(cores))
        events += _core(each, window, whole, int(plan.schedule.tiles_per_core[each]))
    about = {"case": str(plan.case), "link": link(plan.case, plan.edit), "time": f"{whole}. {CAVEAT}"}
    return json.dumps({"traceEvents": events, "displayTimeUnit": "ns", "otherData": about}, separators=(",", ":"))


def _slice(thread: int, name: str, start: float, end: float, **details: Any) -> Event:
    # Both ends are rounded to the viewers' nanosecond, or neighbours could seem to overlap.
    start, end = round(float(start), 3), round(float(end), 3)
    timing = {"ts": start, "dur": round(end - start, 3)}
    return {"ph": "X", "pid": thread // _THREADS_A_CORE, "tid": thread, "name": name, **timing, "args": details}


def _named(kind: str, thread: int, name: str) -> Event:
    return {"ph": "M", "pid": thread // _THREADS_A_CORE, "tid": thread, "name": f"{kind}_name", "args": {"name": name}}


def _core(core: int, window: Window, whole: Estimate, total: int) -> Iterator[Event]:
    kernel = (core + 1) * _THREADS_A_CORE  # viewers keep 0 for the idle task
    number = str(core).zfill(len(str(len(whole.finishes) - 1)))  # Perfetto sorts processes by name
    yield _named("process", kernel, f"Core {number} (estimated)")
    yield _named("thread", kernel, "Kernel")
    tiles = window.tiles
    listed = "" if len(tiles) == total and not window.is_cut else f" ({words.span(tiles.start, tiles.stop)} listed)"
    yield _slice(kernel, words.count(total, "tile") + listed, whole.starts[core], whole.finishes[core])
    used = sorted({(span.thread, span.pipe) for span in window.spans}, key=lambda one: (one[0], [*LANES].index(one[1])))
    threads = {lane: kernel + index for index, lane in enumerate(used, 1)}
    yield from (_named("thread", thread, LANES[pipe].label) for (_, pipe), thread in threads.items())
    yield from (_of_span(threads[span.thread, span.pipe], span) for span in window.spans)


def _of_span(thread: int, span: Span) -> Event:
    if span.site is None:
        return _slice(thread, LANES[span.pipe].name, span.start, span.end, tile=span.tile, elements=span.elements)
    name, place = span.site.operation, {"tile": span.tile, "source": span.site.source}
    if span.awaits is None:
        return _slice(thread, name, span.start, span.end, **place, calls=span.calls)
    return _slice(thread, f"stall: {name}", span.start, span.end, **place, waits_for=span.awaits.name)


def _critical_path(plan: Plan, whole: Estimate) -> Iterator[Event]:
    """Each line's share, the largest first, laid end to end over the time of the core that finishes last."""
    if whole.path is None:
        return
    thread, start = (len(whole.finishes) + 1) * _THREADS_A_CORE, float(whole.starts[whole.finishes.argmax()])
    yield _named("process", thread, "Critical path (estimated)")
    yield _named("thread", thread, "Share of each line")
    running = whole.microseconds - start
    for number, share in sorted(whole.path.by_site.items(), key=lambda item: -item[1]):
        site, end = plan.schedule.sites[number], start + share * running
        yield _slice(thread, f"{site.operation} {site.source}", start, end, source=site.source, share=round(share, 4))
        start = end
