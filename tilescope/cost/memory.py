"""What the cores share: global memory, and L2 in front of it."""

import numpy as np

from tilescope.base.arithmetic import Array, ceil_div
from tilescope.cost.rates import rates_of
from tilescope.host.planning import Plan
from tilescope.schedule.events import Events, Flag, Kind
from tilescope.schedule.protocol import Schedule


def representative_cores(plan: Plan) -> Array:
    """For each core, the one whose work it is taken to have: itself, unless a recording ran only a few blocks."""
    schedule, cores = plan.schedule, np.arange(plan.schedule.launched_cores)
    if not (schedule.was_run_in_part and schedule.n_tiles):
        return cores
    (block, position), ran = np.divmod(cores, schedule.mix.cores), np.unique(schedule.groups.core // schedule.mix.cores)
    return np.asarray(ran[np.maximum(np.searchsorted(ran, block, "right") - 1, 0)] * schedule.mix.cores + position)


def waves_of(schedule: Schedule) -> int:
    return ceil_div(schedule.launched_cores, schedule.cores_at_once)


def delivery_ns(schedule: Schedule, n_bytes: Array) -> Array:
    """When each core has its bytes, if memory serves all cores alike."""
    ordered = np.sort(n_bytes)
    delivered = ordered.cumsum() + ordered * np.arange(len(ordered))[::-1]
    rate = rates_of(schedule.case.chip).memory_bytes_per_ns * waves_of(schedule)
    return np.asarray(delivered[ordered.searchsorted(n_bytes)] / rate)


def slowdown_of(alone: Array, copying: Array, delivery: Array) -> Array:
    """Of a core's transfers. Queues grow before the memory is full, so the two bounds meet in a curve, not a corner."""
    return np.asarray(1 + (np.hypot(alone, delivery) - alone) / np.maximum(copying, 1))


def misalignment(schedule: Schedule, events: Events) -> Array:
    """The lines of L2 that each row's bursts touch, over those that they would if they began at a line."""
    line = rates_of(schedule.case.chip).line_bytes
    is_whole = (events.bursts == 1) | (events.stride == events.burst_bytes)
    length = np.maximum(np.where(is_whole, events.call_bytes, events.burst_bytes), 1)
    step = np.where(is_whole, line, np.gcd(events.stride, line))
    past = events.start * schedule.itemsizes[events.tensor] % step
    return np.asarray((1 + (past + length - 1) // step * step / line) / ceil_div(length, line))


def pressure(plan: Plan, like: Array, n_bytes: Array, missed_again: Array | None = None) -> Array:
    """The bytes of each row of the summary, less what L2 spares the memory.

    A tensor's first reading misses. `missed_again` is, for each tensor, how many further readings miss too; by
    default, that share of them which L2 cannot hold of all tensors.
    """
    schedule, events = plan.schedule, plan.schedule.summary
    own, is_load = rates_of(schedule.case.chip), events.of(Kind.LOAD)
    sizes = np.array([tensor.n_bytes for tensor in schedule.tensors.values()], float)
    weight = np.bincount(like, minlength=len(like))[events.core] * events.calls.astype(float) * events.times
    loaded, stored = (
        np.bincount(events.tensor[mine], (weight * events.call_bytes)[mine], len(sizes))
        for mine in (is_load, events.of(Kind.STORE))
    )
    first = np.minimum(loaded, sizes)
    if missed_again is None:
        missed_again = (loaded / np.maximum(first, 1) - 1) * max(0, 1 - own.l2_bytes / max(first.sum(), 1))
    missed = np.r_[np.minimum(1, first * (1 + missed_again) / np.maximum(loaded, 1)), 1]
    # L2 keeps what is stored until loads push it out.
    is_kept = is_load.any() and events.flagged(Flag.PAST_L2)[is_load].all() and stored.sum() <= own.l2_bytes
    return np.asarray(n_bytes * np.where(is_load, missed[events.tensor], not is_kept))


def missed_again(plan: Plan) -> Array:
    """How often a core reads its part of each tensor again after more has passed through L2 than that holds."""
    schedule = plan.schedule
    is_load, sizes = schedule.summary.of(Kind.LOAD), np.array([one.n_bytes for one in schedule.tensors.values()], float)
    everything, room = sizes[np.unique(schedule.summary.tensor[is_load])].sum(), rates_of(schedule.case.chip).l2_bytes
    if everything <= room:
        return np.zeros(len(sizes))
    n_bytes = (loads := schedule.summary.take(is_load)).call_bytes
    order = np.lexsort((loads.start, loads.tensor, loads.core))
    is_repeat = np.all([np.diff(column[order]) == 0 for column in (loads.start, loads.tensor, loads.core)], axis=0)
    again, between = order[1:][is_repeat], np.diff(n_bytes.cumsum()[order])[is_repeat]
    # While one core goes through a share of what it reads, all of them go through that share of everything.
    own = np.bincount(loads.core, n_bytes) - np.bincount(loads.core[again], n_bytes[again], loads.core.max() + 1)
    is_far = between / own[loads.core[again]] * everything > room
    far, repeated, whole = (
        np.bincount(loads.tensor[rows], n_bytes[rows], len(sizes)) for rows in (again[is_far], again, order)
    )
    return np.asarray(far / np.maximum(whole - repeated, 1))
