"""Tells whether a kernel depends on memory that nothing wrote, by running it again with other junk there.

Poison alone would not do: integers have no NaN, and a maximum or a comparison can swallow one.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tilescope.base import progress, words
from tilescope.base.errors import TooLarge
from tilescope.model.diagnostics import Finding, Report
from tilescope.model.finding_kinds import STOPPING_FAULTS
from tilescope.model.premises import Cause, Reason
from tilescope.model.unwritten import Junk, Region, Unwritten
from tilescope.schedule.events import Kind
from tilescope.schedule.places import Place, at_flags
from tilescope.schedule.protocol import Kernel, Observed, Schedule
from tilescope.values.inputs import Tensors
from tilescope.verify.tolerance import Tolerance, beyond

_NAME = "uninitialised_read"
_OTHER_JUNK: tuple[Junk, ...] = ("zero", "highest", "lowest")
_ADDRESS = ("core", "kind", "tensor", "start", "stop", "bursts", "stride")
_ERRATIC = Reason(Cause.INCONCLUSIVE, "The kernel gives another result each time that it runs on the same memory.")
_HARMLESS = " On these inputs, other values there change no output and no address."
_ATOMIC_ADVICE = "An atomic store adds to what is there: declare Output(..., initial=0), or write it before a barrier."


class _Change(NamedTuple):
    what: str  # the subject of a sentence, with its verb
    place: Callable[[], Place]  # with the amount; it takes long to find, and is seldom wanted


def is_scalar_read(finding: Finding) -> bool:
    """A shadow is lost in a C++ scalar, and kernels often read a padded tail and then drop it."""
    return finding.name == _NAME and finding.tensor is None


def settled(kernel: Kernel, findings: Sequence[Finding], inputs: Tensors | None = None) -> list[Finding]:
    """With scalar reads of unwritten bytes as warnings, if nothing depends on what they give."""
    if any(map(is_scalar_read, findings)):
        inputs = inputs or kernel.first_inputs()
        first = kernel.observe(inputs)
        if not _has(first, *STOPPING_FAULTS) and not _first_change(kernel, inputs, first):
            harmless = partial(replace, severity="warning")
            return [harmless(one, message=one.message + _HARMLESS) if is_scalar_read(one) else one for one in findings]
    return list(findings)


def uninitialised_reads(kernel: Kernel) -> Report:
    """For a kernel with no shadows. The regions to blame are found by poisoning one at a time."""
    if (why := kernel.schedule.unchecked.get(_NAME)) and why.cause is Cause.LIMIT:
        return Report([], {_NAME: why})  # the outputs that the run never reached hold junk
    inputs = kernel.first_inputs()
    first = kernel.observe(inputs)
    if not (found := _first_change(kernel, inputs, first)):
        return Report([], {})
    (change, junk, other), regions = found, []
    if other and not _has(first, "hang") and not _has(other, "hang"):  # each hang takes seconds
        if _change(other, kernel.observe(inputs, Unwritten(junk))):
            return Report([], {_NAME: _ERRATIC})
        suspects = _regions(first.schedule)
        regions = [one for one in suspects if _change(other, kernel.observe(inputs, Unwritten(junk, one)))]
    where = f", in {words.listed(map(str, regions))}" if regions else ""
    in_output = any(one.kind == "tensor" and one.name in first.outputs for one in regions)
    place: Place = change.place() | ({"advice": _ATOMIC_ADVICE} if in_output else {})
    return Report([Finding.of(_NAME, f"{change.what} on memory that nothing has written{where}.", **place)], {})


def _first_change(kernel: Kernel, inputs: Tensors, first: Observed) -> tuple[_Change, Junk, Observed | None] | None:
    for number, junk in enumerate(_OTHER_JUNK[:1] if _has(first, "hang") else _OTHER_JUNK):
        with progress.step("Running again on other junk", number / len(_OTHER_JUNK)):
            try:
                other = kernel.observe(inputs, Unwritten(junk))
            except TooLarge:
                return _at("How much the kernel does depends"), junk, None
        if not (_has(first, "hang") and _has(other, *STOPPING_FAULTS)) and (change := _change(first, other)):
            return change, junk, other
    return None


def _has(run: Observed, *faults: str) -> bool:
    return any(fault.name in faults for fault in run.schedule.faults)


def _regions(schedule: Schedule) -> Iterator[Region]:
    events = schedule.summary
    yield from (Region("buffer", buffer.name) for buffer in schedule.buffers)
    for number, (name, tensor) in enumerate(schedule.tensors.items()):
        if tensor.role in ("output", "workspace"):
            yield Region("tensor", name)
        if ((events.tensor == number) & ((events.start < 0) | (events.stop > tensor.size))).any():
            yield Region("outside", name)


def _change(one: Observed, other: Observed) -> _Change | None:
    schedule = one.schedule
    if schedule is not other.schedule and (moved := _moved(one, other)):
        return moved
    for name, output in () if _has(one, *STOPPING_FAULTS) else one.outputs.items():
        differs = beyond(output, other.outputs[name], Tolerance(0)).reshape(-1)
        if differs.any() and (coverage := schedule.coverage(name)).located:
            for start, stop in coverage.gaps.tolist() if schedule.tensors[name].role == "output" else ():
                differs[start:stop] = False  # a gap is a fault of its own
            if amount := int(np.count_nonzero(differs)):
                what = f"{words.count(amount, 'element')} of {name} depend{'s' if amount == 1 else ''}"
                return _Change(what, partial(at_flags, schedule, name, differs))
    return None


def _moved(one: Observed, other: Observed) -> _Change | None:
    """The line at which only one run fails, or else the first access to GM that they do not share."""
    faults = [fault for fault in other.schedule.faults if fault.accuses and not _has(one, fault.name)]
    faults += [fault for fault in one.schedule.faults if fault.name in STOPPING_FAULTS and not _has(other, fault.name)]
    if faults:
        return _at("Whether the kernel gets past this line depends", faults[0].core, faults[0].source)
    ours, theirs = (run.schedule.summary.take(~run.schedule.summary.of(Kind.VECTOR)) for run in (one, other))
    shared = min(len(ours.core), len(theirs.core))
    differs = np.any([getattr(ours, name)[:shared] != getattr(theirs, name)[:shared] for name in _ADDRESS], axis=0)
    if len(ours.core) == len(theirs.core) and not differs.any():
        return None
    row = int(np.argmax(np.r_[differs, True]))
    run, event = (one, ours.row(row)) if row < len(ours.core) else (other, theirs.row(row))
    return _at("Whether or where this access is made depends", event.core, run.schedule.sites[event.site].source)


def _at(what: str, core: int | None = None, source: str | None = None) -> _Change:
    return _Change(what, lambda: {"core": core, "source": source, "amount": 1, "unit": "calls"})
