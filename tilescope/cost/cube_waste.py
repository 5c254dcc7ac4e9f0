"""What wastes a matmul's time. Reading A and B many times, leaving UB empty and having tails do not."""

import math
from collections.abc import Iterator

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array
from tilescope.base.families import Memory
from tilescope.cost.rates import LAUNCH_NS
from tilescope.cost.work import least_multiplying_ns, multiply_adds
from tilescope.model.diagnostics import Finding
from tilescope.schedule.events import Flag, Kind
from tilescope.schedule.places import Place, at_first
from tilescope.schedule.protocol import Schedule
from tilescope.schedule.stats import Stats

WORTH_SHARING_NS = 4 * LAUNCH_NS  # of multiplying, on one core
IDLE_SHARE = 0.25
LEAST_BALANCE = 0.7
REFETCH_FACTOR = 2.5  # over what square blocks that fill L0C would load
WORTH_SAVING_BYTES = 2**18  # on each core
_SUM_BYTES = 4


def _busy_ns(schedule: Schedule) -> Array:
    cores = schedule.cores_at_once
    return np.bincount(schedule.summary.core % cores, least_multiplying_ns(schedule), cores)


def _at_product(schedule: Schedule, core: int) -> Place:
    events = schedule.summary
    return at_first(schedule, events, events.of(Kind.MMAD) & (events.core % schedule.cores_at_once == core))


def idle_cube_cores(schedule: Schedule, stats: Stats) -> Iterator[Finding]:
    offered, busy = schedule.case.cube_cores, _busy_ns(schedule)
    if (idle := offered - stats.cube_cores_used) >= IDLE_SHARE * offered and busy.max() > WORTH_SHARING_NS:
        tiles = words.count(int(schedule.tiles_per_core[busy.argmax()]), "block")
        yield Finding.of(
            "idle_cores",
            f"{idle} of the {offered} Cube cores have no work, while the busiest computes {tiles} of C.",
            idle,
            "cores",
            advice="Launch a block for every Cube core, each with a share of C. If C is too small for that, split K.",
            **_at_product(schedule, int(busy.argmax())),
        )


def uneven_cube_cores(schedule: Schedule, stats: Stats) -> Iterator[Finding]:
    busy = _busy_ns(schedule)
    core, mean = int(busy.argmax()), busy[busy > 0].mean()
    if mean < LEAST_BALANCE * busy[core] and busy[core] - mean > WORTH_SHARING_NS:
        balance = mean / busy[core]
        yield Finding.of(
            "imbalance",
            f"The average Cube core multiplies only {words.percent(balance)} as much as {schedule.core_name(core)}.",
            int(stats.shares.max() * (1 - balance)),
            "bytes",
            advice="Choose shares, or a smaller base block, so that the last cores are not left with small tails.",
            **_at_product(schedule, core),
        )


def small_blocks(schedule: Schedule, stats: Stats) -> Iterator[Finding]:
    """A block of m x n loads (m + n) k elements for m n k multiply-adds, so a large square one loads least."""
    events = schedule.summary
    loads = events.of(Kind.LOAD) & schedule.mix.is_cube(events.core) & (events.tensor >= 0)
    if not loads.any():
        return
    n_bytes = events.transfers.astype(float) * events.call_bytes
    m, n, _ = (int(side[multiply_adds(events).argmax()]) for side in events.mnk)
    itemsize = schedule.itemsizes[np.bincount(events.tensor[loads], n_bytes[loads]).argmax()]
    share = (events.times * events.elements)[events.flagged(Flag.FIXPIPE)].sum() / stats.cube_cores_used
    side = math.sqrt(max(1, min(schedule.case.cube_bytes[Memory.L0C.name] / _SUM_BYTES, share)))
    once = sum(schedule.tensors[schedule.names[one]].n_bytes for one in np.unique(events.tensor[loads]).tolist())
    loaded, least = n_bytes[loads].sum(), max(once, multiply_adds(events).sum() * itemsize * 2 / side)
    if loaded > REFETCH_FACTOR * least and loaded - least > WORTH_SAVING_BYTES * stats.cube_cores_used:
        yield Finding.of(
            "refetched_data",
            f"With base blocks of {m:,} × {n:,}, the matrices are fetched {loaded / once:,.1f} times over. "
            f"With blocks as large as L0C and the shares allow, it would be about {least / once:,.1f}.",
            int(loaded - least),
            "bytes",
            advice="Make the base block larger and nearer a square, or keep a strip of A or B in L1 between blocks.",
            **at_first(schedule, events, loads),
        )
