"""Tells whether a scalar read of unwritten bytes matters.

The shadow is lost in a C++ scalar, and kernels often read a padded tail and then drop it. So the kernel is run again
with other bytes in fresh memory.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.errors import TooLarge
from tilescope.cpp.run.launching import Launch, Outcome
from tilescope.cpp.run.process import Died
from tilescope.kernels.recorded.recording import LiveFault

_OTHER_POISONS = (0x7B, 0xFB, 0x00)  # in any signed type: large, far below zero, and zero
_HARMLESS = " On these inputs, other values there change no output and no address."


def judged(outcome: Outcome, launch: Launch, run: Callable[[Launch], Outcome]) -> Outcome:
    """With such reads as warnings, if nothing depends on what they give."""
    recording = outcome.recording
    if not recording.finished or not any(map(_is_scalar_read, recording.faults)):
        return outcome
    try:
        if not all(_is_same(outcome, run(replace(launch, poison=poison))) for poison in _OTHER_POISONS):
            return outcome
    except (Died, TooLarge):
        return outcome
    faults = [
        fault._replace(severity="warning", message=fault.message + _HARMLESS) if _is_scalar_read(fault) else fault
        for fault in recording.faults
    ]
    return outcome._replace(recording=replace(recording, faults=faults))


def _is_scalar_read(fault: LiveFault) -> bool:
    return fault.name == "uninitialised_read" and fault.tensor < 0


def _is_same(one: Outcome, other: Outcome) -> bool:
    """Vector work may differ, as where a mask of padding decides whether to compute on it."""
    names = [{fault.name for fault in outcome.recording.faults} for outcome in (one, other)]
    pairs = [(_accesses(one), _accesses(other)), *((one.outputs[at], other.outputs[at]) for at in one.outputs)]
    return other.recording.finished and names[1] <= names[0] and all(np.array_equal(*pair) for pair in pairs)


def _accesses(outcome: Outcome) -> Array:
    rows = outcome.recording.rows
    return rows[rows["tensor"] >= 0][["core", "kind", "tensor", "offset", "bursts", "length", "stride"]]
