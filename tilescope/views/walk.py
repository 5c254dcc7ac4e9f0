"""A tile that cannot be traced element by element, event by event."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tilescope.base import parse, words
from tilescope.base.errors import BadInput
from tilescope.base.lazy import lazy
from tilescope.base.translation import tr
from tilescope.host.planning import Plan
from tilescope.schedule.events import Events, Flag, Kind, Site
from tilescope.schedule.protocol import UbBuffer
from tilescope.schedule.steps import Contents, Stretch
from tilescope.views.lanes import LaneMap, lane_maps
from tilescope.views.source import Remarks, SourceFile
from tilescope.views.stepping import event_text, tile_does

_LISTED = 12  # events around the present one
_TILES_BACK = 64  # looked at for what the buffers hold, beside the core's first
_MOST_BUFFERS = 24
_MOST_LANE_MAPS = 6


@dataclass(frozen=True)
class Walk:
    plan: Plan
    core: int
    tile: int
    at: int = 0  # the present event

    def _events_of(self, *tiles: int) -> Events:
        return self.plan.schedule.events(np.array([self.plan.schedule.tile_at(self.core, tile) for tile in tiles]))

    @lazy
    def _events(self) -> Events:
        return self._events_of(self.tile)

    @property
    def length(self) -> int:
        return len(self._events.kind)

    def position(self, text: str) -> int:
        if not 0 <= (position := parse.integer(text)) < self.length:
            raise BadInput(
                tr(
                    "This tile has the events {span}, and no event {position:,}.",
                    span=words.span(0, self.length),
                    position=position,
                )
            )
        return position

    def beside(self, direction: int) -> tuple[int, int] | None:
        """The tile and event one step on (1) or back (-1) on the same core, if there is one."""
        if 0 <= self.at + direction < self.length:
            return self.tile, self.at + direction
        if not 0 <= (tile := self.tile + direction) < self.plan.schedule.tiles_per_core[self.core]:
            return None
        return tile, 0 if direction > 0 else len(self._events_of(tile).kind) - 1

    def _site(self, event: Events) -> Site:
        return self.plan.schedule.sites[int(event.site)]

    def _told(self, event: Events) -> str:
        schedule = self.plan.schedule
        buffer = schedule.buffers[int(event.buffer)].name if event.buffer >= 0 else None
        if event.kind == Kind.BARRIER:
            return tr("waits for every core")
        if event.flags & Flag.THREADS:
            return self._of_threads(event)
        if event.kind in (Kind.MOVE, Kind.MMAD):
            return self._told_on_cube(event)
        if event.kind == Kind.VECTOR or event.tensor < 0:
            size = words.size(int(event.burst_bytes))
            text = tr("runs {operation} on {size}", operation=self._site(event).operation, size=size)
            return tr("{does}, into the buffer {buffer}", does=text, buffer=buffer) if buffer else text
        text = event_text(schedule, event)
        if event.bursts > 1:
            text = tr("{does} in {bursts:,} bursts", does=text, bursts=event.bursts)
        if event.flags & Flag.ATOMIC:
            text = tr("{does} atomically", does=text)
        if buffer and event.is_write:
            return tr("{does} from the buffer {buffer}", does=text, buffer=buffer)
        return tr("{does} into the buffer {buffer}", does=text, buffer=buffer) if buffer else text

    def _of_threads(self, event: Events) -> str:
        if event.tensor < 0:
            return tr("launches threads")
        where = f"{self.plan.schedule.names[event.tensor]} {tr(words.span(int(event.start), int(event.stop)))}"
        if event.flags & Flag.ATOMIC:
            return tr("has its threads update {where} atomically", where=where)
        if event.is_write:
            return tr("has its threads write {where}", where=where)
        return tr("has its threads read {where}", where=where)

    @property
    def lanes(self) -> list[LaneMap]:
        """Those of the tile's next vector function or launch of threads, from the present event on, or of its last."""
        schedule = self.plan.schedule
        runs = schedule.lanes(schedule.tile_at(self.core, self.tile))
        if not runs:
            return []
        maps = lane_maps(schedule, runs[min((at for at in runs if at >= self.at), default=max(runs))])
        return maps[-_MOST_LANE_MAPS:]

    def _told_on_cube(self, event: Events) -> str:
        size = words.size(int(event.call_bytes))
        buffer = self.plan.schedule.buffers[int(event.buffer)].name if event.buffer >= 0 else "?"
        if event.kind == Kind.MMAD:
            m, n, k = event.mnk
            text = tr(
                "multiplies {m:,} × {k:,} by {k:,} × {n:,}, into the buffer {buffer}", m=m, n=n, k=k, buffer=buffer
            )
        elif event.flags & Flag.FIXPIPE:
            text = tr("passes on {size} of sums from the buffer {buffer}", size=size, buffer=buffer)
        else:
            text = tr("moves {size} into the buffer {buffer}", size=size, buffer=buffer)
        return (
            tr("{does}, in each of {steps}", does=text, steps=words.count(int(event.calls), "step"))
            if event.calls > 1
            else text
        )

    @property
    def sentence(self) -> str:
        event = self._events.row(self.at)
        does, source = self._told(event), self._site(event).source
        does = tr("{does}, at {line}", does=does, line=source) if source else does
        return tile_does(self.plan.schedule, self.core, self.tile, [does])

    @property
    def rows(self) -> list[dict[str, str]]:
        first = max(0, min(self.at - _LISTED // 2, self.length - _LISTED))
        events = {number: self._events.row(number) for number in range(first, min(first + _LISTED, self.length))}
        several_files = len({self._site(event).file for event in events.values()}) > 1
        return [
            {
                tr("Event"): f"{'▶ ' if number == self.at else ''}{number}",
                tr("Line"): f"{Path(site.file).name}:{site.line}" if several_files else str(site.line),
                tr("The core"): self._told(event),
            }
            for number, event in events.items()
            for site in [self._site(event)]
        ]

    @property
    def source(self) -> SourceFile | None:
        """The present event's file, with only its line marked."""
        site = self._site(self._events.row(self.at))
        path = (self.plan.case.operator.folder or Path()) / site.file
        return SourceFile(site.file, path, {site.line: Remarks(in_tile=True)}) if site.file else None

    @property
    def contents(self) -> list[Contents]:
        """What was last put in each buffer. A recording does not say in which half."""
        earlier = sorted({0, *range(max(0, self.tile - _TILES_BACK), self.tile)} - {self.tile})
        events = self._events_of(*earlier, self.tile)
        events = events.take(slice(len(events.kind) - self.length + self.at + 1))
        buffers = self.plan.schedule.buffers
        shown = np.unique(events.buffer[events.buffer >= 0]).tolist() if len(buffers) > _MOST_BUFFERS else None
        return [
            self._held(
                buffers[number],
                events.take((events.buffer == number) & ~events.is_write & ~events.flagged(Flag.FIXPIPE)),
            )
            for number in (range(len(buffers)) if shown is None else shown[:_MOST_BUFFERS])
        ]

    def _held(self, buffer: UbBuffer, filled: Events) -> Contents:
        if not len(filled.kind):
            note = (
                tr("nothing yet")
                if self.tile <= _TILES_BACK
                else tr("nothing new in the last {number} tiles", number=_TILES_BACK)
            )
            return Contents(buffer.name, buffer.n_bytes, [], note)
        last, schedule = filled.row(len(filled.kind) - 1), self.plan.schedule
        start, stop = max(0, last.at), last.at + last.span
        spans = [Stretch("data", start, min(stop, buffer.n_bytes))]
        if last.pad and last.kind == Kind.LOAD and last.bursts == 1:
            spans.append(Stretch("padding", stop, stop + last.pad))
        if (reach := min(int((filled.at + filled.span).max()), buffer.n_bytes)) > stop:
            spans.insert(0, Stretch("stale", stop, reach))
        if stop > buffer.n_bytes:
            spans.append(Stretch("past the end", buffer.n_bytes, stop))
        site, tile = self._site(last), schedule.core_and_number(last.tile)[1]
        what = tr("the result of {operation}", operation=site.operation)
        if last.tensor >= 0:
            what = f"{schedule.names[last.tensor]} {tr(words.span(last.start, last.stop))}"
        note = tr("{what}, from line {line}", what=what, line=site.line)
        if tile != self.tile:
            note = tr("{what}, in tile {tile:,}", what=note, tile=tile)
        return Contents(buffer.name, buffer.n_bytes, spans, note)
