"""GmAlloc's memory, which the host fills with no call of ACL. What it has left as it was still counts as unwritten."""

import numpy as np

from tilescope.base.arithmetic import Array, ranges_where, round_up
from tilescope.cpp.programs.allocations import Allocation
from tilescope.cpp.programs.process import HostProcess
from tilescope.model.unwritten import Junk

_MARK = np.frombuffer(bytes.fromhex("a7ffc5ffe3ff91ff"), np.uint8)  # NaN in every float type, and unlike any data


def hand_to_host(host: HostProcess, allocation: Allocation, fill: Junk = "poison") -> None:
    data = np.zeros(allocation.n_bytes, np.uint8) if allocation.data is None else allocation.data
    if fill == "poison" and len(allocation.unset):
        data = np.where(_unset_flags(allocation)[: len(data)], _marks(len(data)), data)
    allocation.data = data
    host.write(allocation.address, data)


def take_from_host(host: HostProcess, allocation: Allocation) -> None:
    before, allocation.data = allocation.data, host.read(allocation.address, allocation.n_bytes)
    if before is not None and len(allocation.unset):
        unset = _unset_flags(allocation)
        changed = unset & np.pad(allocation.data != before, (0, len(unset) - len(before)))
        words = unset.reshape(-1, len(_MARK)) & ~changed.reshape(-1, len(_MARK)).any(axis=1, keepdims=True)
        allocation.unset = ranges_where(words.ravel())


def _marks(n_bytes: int) -> Array:
    return np.tile(_MARK, n_bytes // len(_MARK) + 1)[:n_bytes]


def _unset_flags(allocation: Allocation) -> Array:
    """For each byte, in whole words."""
    ends = np.r_[0, allocation.unset.ravel(), round_up(allocation.n_bytes, len(_MARK))]
    return np.repeat(np.arange(len(ends) - 1) % 2 == 1, np.diff(ends))
