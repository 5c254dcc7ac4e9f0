"""The order in which a schedule lists a recording's rows."""

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.kernels.recorded.recording import Recording
from tilescope.schedule.events import Flag


def by_core(recording: Recording, numbers: Array) -> Array:
    """A Cube core may work for two vector cores in turn, so each row goes with the next Fixpipe of its own thread."""
    rows = recording.rows
    block = np.zeros(len(numbers), np.int64)
    if recording.graph and recording.mix.cube and recording.mix.vector:
        thread = recording.graph.ops["thread"][numbers]
        keys = thread * len(rows) + numbers
        ends = np.r_[np.sort(keys[rows["flags"][numbers] & Flag.FIXPIPE != 0]), np.iinfo(np.int64).max]
        block = np.minimum(ends[np.searchsorted(ends, keys)] - thread * len(rows), len(rows))
    return np.asarray(numbers[np.lexsort((block, rows["core"][numbers]))])
