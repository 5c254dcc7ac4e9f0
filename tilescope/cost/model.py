"""When each core finishes, from groups of like tiles, so that the cost is the same at any size."""

from dataclasses import dataclass, field

import numpy as np

from tilescope.base.arithmetic import Array, ceil_div
from tilescope.base.lazy import lazy
from tilescope.base.translation import phrase
from tilescope.cost.floor import Ideal, ideal_for
from tilescope.cost.rates import launch_ns, rates_of
from tilescope.cost.work import is_double_buffered, stand_ins, work_of
from tilescope.host.planning import Plan

CAVEAT = phrase("An estimate for comparing plans, not a prediction of a profile.")
LIMITS = {
    phrase("launch"): phrase("Starting the kernel takes longer than its work."),
    phrase("memory"): phrase("The cores together ask for more than global memory can deliver."),
    phrase("small transfers"): phrase(
        "Most of the busiest core's time is the fixed cost of its transfers, not moving bytes."
    ),
    phrase("load"): phrase("The busiest core loads as fast as one core can, and global memory has bandwidth to spare."),
    phrase("vector"): phrase("The busiest core's vector unit takes longer than its transfers."),
    phrase("store"): phrase(
        "The busiest core stores as fast as one core can, and global memory has bandwidth to spare."
    ),
}


@dataclass(frozen=True, eq=False)
class Estimate:
    """Times are microseconds from the launch. Arrays have an entry for each core."""

    microseconds: float
    limit: str  # a key of LIMITS
    double_buffered: bool
    starts: Array = field(repr=False)
    finishes: Array = field(repr=False)
    busy: dict[str, Array] = field(repr=False)  # for the lanes load, vector and store
    slowdown: Array = field(repr=False)  # of a core's transfers, from sharing the memory
    _plan: Plan = field(repr=False)
    _alone_ns: float = field(repr=False)  # the mean used core's time, if it had the memory to itself

    @lazy
    def ideal(self) -> Ideal:
        return ideal_for(self._plan)

    @property
    def floor(self) -> float:
        """The least time for moving the case's bytes once, on the best number of its cores."""
        return min(self.microseconds, float(self.ideal.microseconds().min()))

    @property
    def against_floor(self) -> str:
        return phrase(
            "{number:,.2f} times its floor of {floor}",
            number=self.microseconds / self.floor,
            floor=duration(self.floor),
        )

    def floor_on(self, cores: int) -> float:
        return float(self.ideal.microseconds()[cores - 1])

    def share_on_more_cores(self, used: int) -> float:
        """Of this time, what would be left if the same work were spread over the best larger number of cores."""
        ideal = self.ideal
        wasted = max(0, self._alone_ns - ideal.alone[used - 1]) * used
        times = ideal.microseconds(wasted / np.arange(1, len(ideal.alone) + 1))
        return float(times[used - 1 :].min() / times[used - 1])

    @property
    def reason(self) -> str:
        return LIMITS[self.limit]

    def __str__(self) -> str:
        return phrase("about {value}", value=duration(self.microseconds))


def unit_for(microseconds: float) -> tuple[float, str]:
    """The unit to tell a time in, and how many microseconds it has."""
    return next((pair for pair in ((1e6, "s"), (1e3, "ms")) if microseconds >= pair[0]), (1, "µs"))


def duration(microseconds: float) -> str:
    """Three figures, which is already more than the model knows."""
    scale, unit = unit_for(microseconds)
    value = float(f"{microseconds / scale:.3g}")
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:g} {unit}"


def estimate(plan: Plan, double_buffered: bool | None = None) -> Estimate:
    """`double_buffered` overrides the kernel's own buffering and keeps its tiles."""
    schedule = plan.schedule
    groups, blocks, cores = schedule.groups, schedule.launched_cores, schedule.cores_at_once
    double = is_double_buffered(schedule) if double_buffered is None else double_buffered
    work, tiles = work_of(schedule, schedule.summary, len(groups.core)), groups.tiles

    like = stand_ins(plan)

    def total(of_groups: Array) -> Array:
        return np.bincount(groups.core, of_groups, blocks).astype(float, copy=False)[like]

    def pipelined(pace: Array, all_lanes: Array) -> Array:
        """Tiles follow each other at `pace`; what they overlap shows once, as the pipeline fills and drains."""
        once = np.zeros(blocks)
        np.maximum.at(once, groups.core, (all_lanes - pace) / tiles)
        return np.asarray(total(pace) + once[like])

    # Even with one buffer for each tensor, a store overlaps the next load.
    copying, copies = np.maximum(work.load, work.store), work.load + work.store

    def running_time(slow: Array | float) -> Array:
        pace = np.maximum(copying * slow, work.vector) if double else copying * slow + work.vector
        return pipelined(pace, copies * slow + work.vector)

    waves = ceil_div(blocks, cores)
    memory = _fair_share(total(work.n_bytes)) / (rates_of(plan.case.chip).memory_bytes_per_ns * waves)
    # Queues grow before the memory is full, so the two bounds meet in a curve, not a corner.
    alone = running_time(1)
    copies_alone = pipelined(copying, copies)
    slowdown = 1 + (np.hypot(alone, memory) - alone) / np.maximum(copies_alone, 1)
    # Vector work that hides the transfers cannot make them faster than they would be without it.
    running = np.maximum(running_time(slowdown[groups.core]), np.hypot(copies_alone, memory))

    launch = launch_ns(min(blocks, cores))
    finishes = launch + _in_turn(running, cores, waves)
    last = int(finishes.argmax())
    load, vector, store = total(work.load), total(work.vector), total(work.store)
    lane, longest = max(("load", load[last]), ("vector", vector[last]), ("store", store[last]), key=lambda p: p[1])
    if launch >= finishes[last] / 2:
        limit = "launch"
    elif memory[last] > longest:
        limit = "memory"
    elif lane != "vector" and total(work.waiting)[last] > (load[last] + store[last]) * 2 / 3:
        limit = "small transfers"
    else:
        limit = lane
    busy = {"load": load * slowdown / 1000, "vector": vector / 1000, "store": store * slowdown / 1000}
    starts = (finishes - running) / 1000
    ends, mean_alone = finishes / 1000, float(alone.sum()) / max(1, min(cores, int(np.count_nonzero(alone))))
    return Estimate(float(ends[last]), limit, double, starts, ends, busy, slowdown, plan, mean_alone)


def _fair_share(n_bytes: Array) -> Array:
    """The bytes that memory has delivered by the time each core has its own, if it serves all cores alike."""
    ordered = np.sort(n_bytes)
    delivered = ordered.cumsum() + ordered * np.arange(len(ordered))[::-1]
    return np.asarray(delivered[ordered.searchsorted(n_bytes)])


def _in_turn(running: Array, cores: int, waves: int) -> Array:
    """When each block ends. Where a launch has more blocks than there are cores, they queue."""
    if waves == 1:
        return running
    padded = np.zeros(waves * cores)
    padded[: len(running)] = running
    return padded.reshape(waves, cores).cumsum(axis=0).ravel()[: len(running)]
