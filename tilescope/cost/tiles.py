"""Time from groups of like tiles, each loaded, computed and stored in turn. It costs the same at any size."""

from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.families import Memory, Pipe
from tilescope.cost.memory import delivery_ns, pressure, representative_cores, slowdown_of
from tilescope.cost.work import Costs, costs_of
from tilescope.host.planning import Plan
from tilescope.schedule.events import Events, Kind
from tilescope.schedule.protocol import Schedule


class Timing(NamedTuple):
    """Nanoseconds, for each core."""

    alone: Array  # if it had the memory to itself
    running: Array
    slowdown: Array  # of its transfers, from sharing the memory
    delivery: Array  # what memory needs for its bytes
    busy: Array  # [pipe, core], before the slowdown
    fixed: Array  # the part of its transfers' time that is not moving bytes


def busy_by_pipe(events: Events, costs: Costs, groups: int) -> Array:
    """[pipe, group]"""
    busy = np.bincount(costs.pipe * groups + events.group, costs.busy * events.times, len(Pipe) * groups)
    return busy.astype(float, copy=False).reshape(len(Pipe), groups)


def stages(schedule: Schedule, busy: Array) -> tuple[Array, Array, Array]:
    """Loading, computing and storing."""
    computing, storing = busy[Pipe.V] + busy[Pipe.S], busy[Pipe.MTE3]
    if schedule.mix.cube:
        feeds_ahead = min(schedule.depth_in(Memory.L0A), schedule.depth_in(Memory.L0B)) > 1
        computing = computing + (np.maximum if feeds_ahead else np.add)(busy[Pipe.MTE1], busy[Pipe.M])
        if schedule.depth_in(Memory.L0C) > 1:
            storing = storing + busy[Pipe.FIX]
        else:
            computing += busy[Pipe.FIX]
    return busy[Pipe.MTE2], computing, storing


def time_tiles(plan: Plan, double: bool) -> Timing:
    schedule, like = plan.schedule, representative_cores(plan)
    groups, events, cores = schedule.groups, schedule.summary, schedule.launched_cores
    costs = costs_of(schedule, events)
    busy, n_bytes, steps = busy_by_pipe(events, costs, len(groups.core)), costs.n_bytes * events.times, groups.tiles
    if schedule.mix.cube:  # whose tiles go in steps along K, and read the same data many times
        steps = np.maximum(steps, np.bincount(events.group, events.times * events.of(Kind.MMAD), len(steps)))
        n_bytes = pressure(plan, like, n_bytes)
    load, computing, store = stages(schedule, busy)

    def total(each: Array, core: Array = groups.core) -> Array:
        return np.bincount(core, each, cores).astype(float, copy=False)[like]

    def pipelined(pace: Array, all_stages: Array) -> Array:
        """Tiles follow each other at `pace`; what they overlap shows once, as the pipeline fills and drains."""
        once = np.zeros(cores)
        np.maximum.at(once, groups.core, (all_stages - pace) / steps)
        return np.asarray(total(pace) + once[like])

    # Even with one buffer for each tensor, a store overlaps the next load.
    copying, copies = np.maximum(load, store), load + store

    def running_time(slow: Array | float) -> Array:
        pace = np.maximum(copying * slow, computing) if double else copying * slow + computing
        if schedule.mix.cube and not double:  # L1 is free again as soon as its block has moved on to L0
            pace = np.where(busy[Pipe.M] > 0, np.maximum(copying * slow + busy[Pipe.MTE1], computing), pace)
        return pipelined(pace, copies * slow + computing)

    alone, copies_alone = running_time(1), pipelined(copying, copies)
    delivery = delivery_ns(schedule, total(n_bytes, events.core))
    slowdown = slowdown_of(alone, copies_alone, delivery)
    # Computing that hides the transfers cannot make them faster than they would be without it.
    running = np.maximum(running_time(slowdown[groups.core]), np.hypot(copies_alone, delivery))
    by_core = np.array([total(of_pipe) if of_pipe.any() else np.zeros(cores) for of_pipe in busy])
    return Timing(alone, running, slowdown, delivery, by_core, total(costs.fixed * events.times, events.core))
