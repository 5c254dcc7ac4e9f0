"""Finds what a kernel takes from memory that nothing wrote, by running it again with other junk there.

Poison alone would not do: integers have no NaN, and a maximum or a comparison can swallow one.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from tilescope.base import progress, words
from tilescope.base.arithmetic import Array, ranges_where
from tilescope.base.errors import TooLarge
from tilescope.kernels.python.memory import Junk, Unwritten, beyond, in_buffer, within
from tilescope.kernels.recorded.kernel import Recorded
from tilescope.kernels.recorded.recording import Recording
from tilescope.model.diagnostics import Finding, Report
from tilescope.model.finding_kinds import KINDS
from tilescope.model.premises import Cause, Reason
from tilescope.schedule.events import Kind
from tilescope.schedule.places import Place, at_ranges
from tilescope.schedule.protocol import Schedule

_NAME = "uninitialised_read"
_OTHER_JUNK: tuple[Junk, ...] = ("zero", "highest", "lowest")
_ADDRESS = ["core", "kind", "tensor", "offset", "bursts", "length", "stride"]
_ERRATIC = Reason(Cause.INCONCLUSIVE, "The kernel gives another result each time that it runs on the same memory.")


class _Change(NamedTuple):
    what: str  # the subject of a sentence, with its verb
    amount: int
    unit: str
    place: Callable[[], Place]


def check_unfilled(schedule: Schedule, first: Recorded, run: Callable[[Unwritten], Recorded]) -> Report:
    """`first` is the run that the schedule shows, in which all junk is poison."""
    hangs = any(fault.name == "hang" for fault in first.recording.faults)
    for number, junk in enumerate(_OTHER_JUNK[:1] if hangs else _OTHER_JUNK):  # each hang takes seconds
        with progress.step("Running again on other junk", number / len(_OTHER_JUNK)):
            try:
                other = run(Unwritten(junk))
            except TooLarge:
                return _found(_Change("How much the kernel does depends", 1, "launches", dict), [])
            if hangs and not other.recording.finished:
                break
            if not (change := _change(schedule, first, other)):
                continue
            if hangs or any(fault.name == "hang" for fault in other.recording.faults):
                return _found(change, [])
            if _change(schedule, other, run(Unwritten(junk))):
                return Report([], {_NAME: _ERRATIC})
            return _found(change, [one for one in _places(schedule) if _matters(schedule, other, run, junk, one)])
    return Report([], {})


def _matters(schedule: Schedule, other: Recorded, run: Callable[[Unwritten], Recorded], junk: Junk, place: str) -> bool:
    return _change(schedule, other, run(Unwritten(junk, place))) is not None


def _places(schedule: Schedule) -> list[str]:
    events, places = schedule.summary, [in_buffer(buffer.name) for buffer in schedule.buffers]
    for number, (name, tensor) in enumerate(schedule.tensors.items()):
        if tensor.role in ("output", "workspace"):
            places.append(within(name))
        if ((events.tensor == number) & ((events.start < 0) | (events.stop > tensor.size))).any():
            places.append(beyond(name))
    return places


def _found(change: _Change, places: list[str]) -> Report:
    where = f", in {words.listed(places)}" if places else ""
    message = f"{change.what} on memory that nothing has written{where}."
    advice = KINDS[_NAME].advice
    if any(place.startswith(within("")) for place in places):
        advice = "An atomic store adds to what is there: declare Output(..., initial=0), or write it before a barrier."
    return Report([Finding(_NAME, "error", message, advice, change.amount, change.unit, **change.place())], {})


def _change(schedule: Schedule, one: Recorded, other: Recorded) -> _Change | None:
    if moved := _moved(one.recording, other.recording):
        return moved
    for name, output in one.outputs.items() if one.recording.finished else ():
        differs = _differs(output.reshape(-1), other.outputs[name].reshape(-1))
        coverage = schedule.coverage(name) if differs.any() else None
        if coverage and coverage.located:
            if schedule.tensors[name].role == "output":  # a gap is a fault of its own
                differs &= ~_flags(coverage.gaps, len(differs))
            if amount := int(np.count_nonzero(differs)):
                what = f"{words.count(amount, 'element')} of {name} depend{'s' if amount == 1 else ''}"
                return _Change(what, amount, "elements", partial(at_ranges, schedule, name, ranges_where(differs)))
    return None


def _differs(one: Array, other: Array) -> Array:
    with np.errstate(all="ignore"):
        differs = np.asarray(one != other)
        return differs & ~(np.isnan(one) & np.isnan(other)) if differs.any() else differs


def _flags(ranges: Array, size: int) -> Array:
    edges = np.zeros(size + 1, np.int8)
    edges[ranges[:, 0]] += 1
    edges[ranges[:, 1]] -= 1
    return np.asarray(np.cumsum(edges[:-1], dtype=np.int8) > 0)


def _moved(one: Recording, other: Recording) -> _Change | None:
    """The first access to GM that the two runs do not share, or else the line at which only one of them stops."""
    ours, theirs = (recording.rows[recording.rows["kind"] != Kind.VECTOR] for recording in (one, other))
    shared = min(len(ours), len(theirs))
    differing = np.flatnonzero(ours[_ADDRESS][:shared] != theirs[_ADDRESS][:shared])
    if len(differing):
        row = ours[differing[0]]
        return _at(one, "Where this access goes, or whether it is made, depends", row["core"], row["site"])
    if len(ours) == len(theirs) and one.finished == other.finished:
        return None
    shorter, longer = (one, other) if (len(ours), one.finished) < (len(theirs), other.finished) else (other, one)
    if not shorter.finished:
        stop = shorter.faults[-1]
        return _at(shorter, "Whether the kernel gets past this line depends", stop.core, stop.site)
    row = max(ours, theirs, key=len)[shared]
    return _at(longer, "Whether this access is made depends", row["core"], row["site"])


def _at(recording: Recording, what: str, core: int, site: int) -> _Change:
    return _Change(what, 1, "calls", lambda: {"core": int(core), "source": recording.sites[site].source})
