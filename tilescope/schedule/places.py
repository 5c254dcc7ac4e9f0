"""Where a finding first happens, as the keyword arguments of a Finding."""

from typing import Any

import numpy as np

from tilescope.base.arithmetic import Array, ranges_where
from tilescope.model.diagnostics import MOST_MARKS
from tilescope.schedule.events import Events
from tilescope.schedule.protocol import Schedule

Place = dict[str, Any]


def at_row(schedule: Schedule, events: Events, row: int) -> Place:
    """A row's first event. Its tile is marked, as far as `events` holds it."""
    event = events.row(row)
    marked = schedule.leads(events) & (events.tile == event.tile)
    place: Place = {
        "core": event.core,
        "tile": event.tile - int(schedule.core_first[event.core]),
        **schedule.sites[event.site].place,
        "marks": np.column_stack([events.start[marked], events.stop[marked]]),
        "marked": schedule.lead.tensor,
    }
    if event.tensor >= 0:
        place |= {"tensor": schedule.names[event.tensor], "start": event.start, "stop": event.stop}
    return place


def at_first(schedule: Schedule, events: Events, concerned: Array) -> Place:
    """The earliest of the rows for which `concerned` is true."""
    rows = np.flatnonzero(concerned)
    return at_row(schedule, events, int(rows[events.tile[rows].argmin()]))


def at_tile(schedule: Schedule, tile: int) -> Place:
    """A tile, at its first leading transfer."""
    events = schedule.events(np.array([tile]))
    if not len(events.tile):
        return dict(zip(("core", "tile"), schedule.core_and_number(tile), strict=True))
    return at_row(schedule, events, int(schedule.leads(events).argmax()))


def at_ranges(schedule: Schedule, tensor: str, ranges: Array, tile: int | None = None, reading: bool = False) -> Place:
    """Some elements of a tensor, at the event that writes the first of them, or else one beside it."""
    start, stop = ranges[0].tolist()
    place: Place = {"tensor": tensor, "start": start, "stop": stop, "marks": ranges[:MOST_MARKS], "marked": tensor}
    if tile is None:
        near = schedule.owners(tensor, np.array([start, start - 1, stop])).last
        tile = next((one for one in near.tolist() if one >= 0), None)
    if tile is None:
        return place
    events = schedule.events(np.array([tile]))
    rows = np.flatnonzero((events.tensor == schedule.names.index(tensor)) & (events.is_write != reading))
    if not len(rows):
        return at_tile(schedule, tile) | place
    distance = np.maximum(events.start[rows] - start, start - events.stop[rows] + 1)
    return at_row(schedule, events, int(rows[np.maximum(distance, 0).argmin()])) | place


def at_flags(schedule: Schedule, tensor: str, flags: Array) -> Place:
    """The elements of a tensor that are flagged, with their number as the finding's amount."""
    place = at_ranges(schedule, tensor, ranges_where(flags.reshape(-1)))
    return place | {"amount": int(np.count_nonzero(flags)), "unit": "elements"}
