"""A core may wait for another by polling a flag in GM. If the other has run first, that looks like a race."""

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.errors import TooLarge
from tilescope.cpp.run.launch import Launch
from tilescope.kernels.recorded.coverage import blocks_of
from tilescope.kernels.recorded.happens_before import HappensBefore
from tilescope.kernels.recorded.races import Ranges, race_between
from tilescope.kernels.recorded.recording import Recording
from tilescope.schedule.events import Kind

_FLAG_BYTES = 128
_FARTHEST = 2**62


def may_poll(recording: Recording, launch: Launch) -> bool:
    """Whether a load races with a store that is small enough for a flag. With the cores reversed, a poll never ends."""
    rows, block_dim = recording.rows, launch.block_dim
    if launch.backwards or not (launch.values and recording.finished) or block_dim * recording.mix.cores == 1:
        return False
    is_small = (rows["kind"] == Kind.STORE) & (rows["bursts"] * rows["length"] <= _FLAG_BYTES)
    flags, loads = is_small | (rows["kind"] == Kind.SCALAR_STORE), np.isin(rows["kind"], (Kind.LOAD, Kind.SCALAR_LOAD))

    def ranges(chosen: Array) -> Ranges:
        start, stop, row = blocks_of(rows[chosen]).runs().ranges(_FARTHEST)
        return Ranges(start, stop, np.flatnonzero(chosen)[row])

    for tensor in np.unique(rows["tensor"][flags]).tolist():
        if (loads & (mine := rows["tensor"] == tensor)).any():
            try:
                race = race_between(ranges(loads & mine), ranges(flags & mine), HappensBefore(recording, block_dim))
            except TooLarge:  # which the verdict will say
                continue
            if race.rows:
                return True
    return False
