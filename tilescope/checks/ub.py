"""Faults in the use of on-chip memory: its size, and the ends of its buffers."""

from collections.abc import Iterator

import numpy as np

from tilescope.base import words
from tilescope.base.families import FAMILIES
from tilescope.model.diagnostics import Finding
from tilescope.model.registry import is_built_in
from tilescope.schedule.events import Events, Flag
from tilescope.schedule.places import Place, at_first, at_tile
from tilescope.schedule.protocol import Schedule


def ub_findings(schedule: Schedule) -> Iterator[Finding]:
    yield from _overflow(schedule)
    yield from _cube_overflows(schedule)
    yield from _overruns(schedule)


def _overflow(schedule: Schedule) -> Iterator[Finding]:
    used, budget = schedule.ub_bytes_used, schedule.case.ub_bytes
    if used <= budget:
        return
    message = f"The buffers take {used:,} B, which is {used - budget:,} B more than the {budget:,} B of UB."
    place: Place = at_tile(schedule, 0) if schedule.n_tiles else {"core": 0}
    touched = True
    if outside := [slot for slot in schedule.slots if slot.address + slot.buffer.n_bytes > budget]:
        message += f" The first that does not fit is {outside[0].label}."
        if outside[0].buffer.source:
            place |= {"source": outside[0].buffer.source, "callers": list(outside[0].buffer.callers)}
            touched = _reaches_past(schedule, budget)
            message += (
                " The kernel uses that part." if touched else " No copy or result reaches that part in this case."
            )
    held_back = FAMILIES[schedule.case.chip.family].held_back
    if budget == schedule.case.chip.ub_bytes and used <= budget + held_back:
        message += f" The chip has {budget + held_back:,} B, but CANN holds back the last {held_back}."
        # InitBuffer checks against the whole, so it runs as it is.
        if not (touched or is_built_in(schedule.case.operator)):
            place |= {"severity": "warning"}
    yield Finding.of("ub_overflow", message, used - budget, "bytes", **place)


def _cube_overflows(schedule: Schedule) -> Iterator[Finding]:
    family = FAMILIES[schedule.case.chip.family]
    for memory, size in family.whole_cube_memories.items() if schedule.cube_slots else ():
        if (used := schedule.bytes_used(memory)) > size:
            slot = next(slot for slot in schedule.slots_in(memory) if slot.address + slot.buffer.n_bytes > size)
            message = (
                f"The buffers take {used:,} B, which is {used - size:,} B more than the {size:,} B of {memory.label}. "
                f"The first that does not fit is {slot.label}."
            )
            place: Place = {"core": 0, "source": slot.buffer.source, "callers": list(slot.buffer.callers)}
            yield Finding.of("cube_overflow", message, used - size, "bytes", **place)


def _reaches_past(schedule: Schedule, budget: int) -> bool:
    """A core's second tile takes a buffer's second half, and so on."""
    events = schedule.evidence.take(schedule.evidence.buffer >= 0)
    n_bytes, depth = np.array([(buffer.n_bytes, buffer.depth) for buffer in schedule.buffers]).T[:, events.buffer]
    half, in_ub = (events.tile - schedule.core_first[events.core]) % depth, ~schedule.mix.is_cube(events.core)
    return bool((in_ub & (events.address + half * n_bytes + events.span > budget)).any())


def _overruns(schedule: Schedule) -> Iterator[Finding]:
    events = schedule.evidence
    outside = (events.at + events.span > events.room) | (events.at < 0)
    crowded = (events.calls * events.bursts > 1) & (events.pitch < events.burst_bytes) & (events.span > 0)
    over = (outside | (crowded & events.is_copy)) & (events.buffer >= 0) & ~events.flagged(Flag.FRACTAL)
    for buffer in dict.fromkeys(events.buffer[over].tolist()):
        mine = over & (events.buffer == buffer)
        mine &= events.site == events.site[mine.argmax()]
        yield Finding.of(
            "buffer_overrun",
            _overrun_message(schedule, events.take(mine), schedule.buffers[buffer].name),
            int(events.times[mine].sum()),
            "tiles",
            **at_first(schedule, events, mine),
        )


def _overrun_message(schedule: Schedule, events: Events, buffer: str) -> str:
    first, needed = events.row(0), int((events.at + events.span).max())
    size, unit = (int(schedule.itemsizes[first.tensor]), "element") if first.tensor >= 0 else (1, "byte")
    if needed > first.room:
        amount = words.count(-(-needed // size), unit)
        return f"A tile needs {amount} of the buffer {buffer}, which holds {first.room // size:,}."
    if events.at.min() < 0:
        return f"An access begins {-events.at.min():,} B before the start of the buffer {buffer}."
    return (
        f"Rows of {events.burst_bytes.max() // size:,} elements lie {events.pitch.max() // size:,} apart "
        f"in the buffer {buffer}, and run into each other."
    )
