"""What each of a core's lanes does in a window of its tiles, as figures and traces show it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.families import Pipe
from tilescope.cost.critical import stalls, wait_sites
from tilescope.cost.cube_steps import play_steps
from tilescope.cost.longest_path import Played
from tilescope.cost.model import Estimate
from tilescope.cost.timeline import timeline_within, window_of
from tilescope.host.planning import Plan
from tilescope.schedule.events import Site
from tilescope.schedule.graph import CallGraph
from tilescope.schedule.protocol import Schedule


class Span(NamedTuple):
    """Times are microseconds from the launch."""

    pipe: Pipe
    start: float
    end: float
    tile: int  # on its core
    elements: int = 0  # of the leading tensor, in a span that is a whole tile's
    site: Site | None = None  # of the calls or, in a stall, of the wait
    calls: int = 1  # made back to back
    awaits: Pipe | None = None  # only a stall has one
    thread: int = 0  # a Cube core has one for each vector core that it serves


class Window(NamedTuple):
    tiles: range
    spans: list[Span]
    is_cut: bool = False  # the last tile goes on


class Lanes:
    def __init__(self, plan: Plan, whole: Estimate) -> None:
        self._plan, self._whole, graph = plan, whole, plan.schedule.graph
        self._calls = _Calls(plan.schedule, graph, whole.played) if graph and whole.played else None

    def window(self, core: int, first: int, count: int, most_spans: int) -> Window:
        """`count` tiles from `first` on, or the core's last `count` where fewer are left."""
        if self._calls:
            tiles = window_of(self._plan, core, first, count)
            return self._calls.window(core, tiles, float(self._whole.starts[core]), most_spans)
        if self._plan.schedule.mix.is_cube(core):
            return self._steps(core, window_of(self._plan, core, first, count), most_spans)
        line, pipes = timeline_within(self._plan, self._whole, core, first, count), (Pipe.MTE2, Pipe.V, Pipe.MTE3)
        spans = [
            Span(pipe, start, end, tile, elements)
            for pipe, starts, ends in zip(pipes, line.starts.tolist(), line.ends.tolist(), strict=True)
            for tile, start, end, elements in zip(line.tiles, starts, ends, line.elements.tolist(), strict=True)
            if end > start
        ]
        return Window(line.tiles, spans)

    def _steps(self, core: int, tiles: range, most_spans: int) -> Window:
        schedule, spans = self._plan.schedule, list[Span]()
        for step in play_steps(schedule, self._whole, core, tiles):
            if step is None or len(spans) >= most_spans:
                return Window(range(tiles.start, (spans[-1].tile if spans else tiles.start) + 1), spans, is_cut=True)
            spans.append(Span(step.pipe, step.start, step.end, step.tile, site=schedule.sites[step.site]))
        return Window(tiles, spans)


class _Calls:
    def __init__(self, schedule: Schedule, graph: CallGraph, played: Played) -> None:
        self._schedule, self._graph, self._played = schedule, graph, played
        self._stalls, self._wait_sites = stalls(graph, played), wait_sites(graph, played)
        self._by_tile = np.argsort(graph.tile, kind="stable")
        self._tiles = graph.tile[self._by_tile]

    def window(self, core: int, tiles: range, start: float, most_spans: int) -> Window:
        base = int(self._schedule.core_first[core])
        low, high = np.searchsorted(self._tiles, [base + tiles.start, base + tiles.stop])
        spans: list[Span] = []
        for span in self._spans(self._by_tile[low:high], base, start):
            if len(spans) >= most_spans:
                return Window(range(tiles.start, spans[-1].tile + 1), spans, is_cut=True)
            spans.append(span)
        return Window(tiles, spans)

    def _spans(self, calls: Array, base: int, start: float) -> Iterator[Span]:
        graph, played, sites = self._graph, self._played, self._schedule.sites
        calls = calls[played.lengths[calls] > 0]
        calls = calls[np.argsort(graph.lane[calls], kind="stable")]
        keys = (np.diff(column[calls], prepend=-1) != 0 for column in (graph.lane, graph.site, graph.tile))
        firsts = np.flatnonzero(np.any([*keys, self._stalls[calls] > 0], axis=0))
        counts, opening = np.diff(firsts, append=len(calls)), (played.ends - played.lengths)[calls].min(initial=np.inf)
        for run in np.argsort(calls[firsts]).tolist():
            call, last = calls[firsts[run]], calls[firsts[run] + counts[run] - 1]
            begins = played.ends[call] - played.lengths[call]
            thread, pipe = divmod(int(graph.lane[call]), len(Pipe))
            free = max(opening, begins - self._stalls[call])
            idle, busy, over = (start + float(ns) / 1000 for ns in (free, begins, played.ends[last]))
            span = Span(Pipe(pipe), busy, over, int(graph.tile[call]) - base, thread=thread)
            if idle < busy:
                wait, awaited = sites[self._wait_sites[call]], Pipe(graph.pipe[played.cause[call]])
                yield span._replace(start=idle, end=busy, site=wait, awaits=awaited)
            yield span._replace(site=sites[graph.site[call]], calls=int(counts[run]))
