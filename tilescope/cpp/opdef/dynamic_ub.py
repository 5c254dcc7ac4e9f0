"""Holds a kernel that launches threads to the UB that its tiling asks for. Their data cache takes the rest."""

from collections.abc import Iterator

from tilescope.base.families import Memory
from tilescope.cpp.run.jobs import HostFault
from tilescope.kernels.recorded.recording import Recording
from tilescope.schedule.accesses import ends
from tilescope.schedule.events import Flag, Site

_LEAST_CACHE_BYTES = 2**15
_STATIC = "an array in UB"  # as include/kernel/simt/threads.h calls it


def dynamic_ub_faults(recording: Recording, asked: int, site: Site, ub_bytes: int) -> Iterator[HostFault]:
    """`asked` is what the tiling gave SetLocalMemorySize, at `site`."""
    if not (site.file and recording.graph and (recording.rows["flags"] & Flag.THREADS).any()):
        return
    static = {one.site: one.n_bytes for one in recording.buffers if recording.sites[one.site].operation == _STATIC}
    own, accesses = asked + sum(static.values()), recording.graph.accesses
    written = int(ends(accesses[(accesses["writes"] == 1) & (accesses["memory"] == Memory.UB)]).max(initial=0))
    if ub_bytes - own < _LEAST_CACHE_BYTES:
        left = f"which leaves {max(ub_bytes - own, 0):,} B, but a launch of threads needs {_LEAST_CACHE_BYTES:,} B"
        yield HostFault("ub_overflow", f"The tiling asks for {asked:,} B of UB, {left} for its data cache.", site)
    elif written > own:
        beyond = f"but the kernel writes up to byte {written:,}, where the threads' data cache may lie"
        yield HostFault("ub_overflow", f"The tiling asks for {asked:,} B of UB, {beyond}.", site)
