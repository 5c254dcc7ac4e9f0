"""A tensor that is placed by address reserves nothing, and kernels often give it far too great a length."""

import numpy as np

from tilescope.base.arithmetic import BLOCK_BYTES, ceil_div
from tilescope.base.families import Memory
from tilescope.kernels.recorded.recording import Recording


def sizes_in_use(recording: Recording, ub_bytes: int) -> list[int]:
    """Each buffer's bytes. One that is placed past the end of UB, or over the next, has only those written."""
    buffers = recording.buffers
    placed = [number for number, one in enumerate(buffers) if one.is_placed and one.memory == Memory.UB]
    sizes = [buffer.n_bytes for buffer in buffers]
    if not placed:
        return sizes
    rows = recording.rows[recording.rows["buffer"] >= 0]
    addresses, reach = np.array([buffer.address for buffer in buffers]), np.zeros(len(buffers), np.int64)
    np.maximum.at(reach, rows["buffer"], rows["at"] + (rows["bursts"] - 1) * rows["pitch"] + rows["length"])
    if recording.graph:
        written = recording.graph.accesses[
            recording.graph.accesses["writes"] & (recording.graph.accesses["buffer"] >= 0) > 0
        ]
        ends = written["offset"] + (written["bursts"] - 1) * written["stride"] + written["length"]
        np.maximum.at(reach, written["buffer"], ends - addresses[written["buffer"]])
    starts = np.unique(np.r_[addresses[placed], ub_bytes])
    for number in placed:
        following = starts[min(np.searchsorted(starts, addresses[number], "right"), len(starts) - 1)]
        if addresses[number] + sizes[number] > min(following, ub_bytes):
            sizes[number] = min(sizes[number], ceil_div(int(reach[number]), BLOCK_BYTES) * BLOCK_BYTES)
    return sizes
