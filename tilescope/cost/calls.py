"""Time from the calls that a kernel made and its own waits: the longest path through their graph."""

from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array, ceil_div
from tilescope.base.families import Pipe
from tilescope.cost import rates
from tilescope.cost.longest_path import Played, play
from tilescope.cost.memory import delivery_ns, misalignment, missed_again, pressure, representative_cores, slowdown_of
from tilescope.cost.tiles import Timing
from tilescope.cost.work import costs_of
from tilescope.host.planning import Plan
from tilescope.schedule.events import Kind
from tilescope.schedule.graph import CallGraph
from tilescope.schedule.protocol import Schedule


class TimedCalls(NamedTuple):
    timing: Timing
    played: Played
    untimed: tuple[str, ...]  # calls for which no rate is published. Each counts as the quickest would


def time_calls(plan: Plan, graph: CallGraph) -> TimedCalls:
    schedule, like = plan.schedule, representative_cores(plan)
    events, cores = schedule.summary, schedule.launched_cores
    costs = costs_of(schedule, events, misalignment(schedule, events))
    lengths, fixed = np.r_[costs.busy, 0][graph.event], np.r_[costs.fixed, 0][graph.event]
    kind, is_copy = np.r_[events.kind, -1][graph.event], fixed > 0
    follows = is_copy & _follows_its_like(graph, np.r_[events.tensor, -1][graph.event])
    moving = lengths - fixed
    lengths[follows] = np.maximum(moving[follows], rates.rates_of(plan.case.chip).interval_ns)
    fixed = lengths - moving
    is_scalar, is_vector = (graph.pipe == Pipe.S) & (kind != Kind.BARRIER), graph.pipe == Pipe.V
    lengths[is_scalar] = graph.work[is_scalar] * rates.SCALAR_ACCESS_NS
    lengths[is_vector], untimed = _vector_ns(schedule, graph, is_vector)

    def by_pipe(each: Array) -> Array:
        return np.bincount(graph.pipe * cores + graph.core, each, len(Pipe) * cores).reshape(len(Pipe), cores)[:, like]

    def finishes(played: Played) -> Array:
        last = np.zeros(cores)
        np.maximum.at(last, graph.core, played.ends)
        return np.asarray(last[like])

    played = play(graph, lengths)
    alone, copying = finishes(played), by_pipe(lengths * is_copy).max(axis=0)
    n_bytes = np.bincount(events.core, pressure(plan, like, costs.n_bytes, missed_again(plan)), cores)[like]
    delivery = delivery_ns(schedule, n_bytes)
    slowdown = slowdown_of(alone, copying, delivery)
    played = play(graph, lengths * np.where(is_copy, slowdown[graph.core], 1))
    # Computing that hides the transfers cannot make them faster than they would be without it.
    least, running = np.hypot(copying, delivery), finishes(played)
    slowdown = np.where(running < least * 0.999, least / np.maximum(copying, 1), slowdown)
    # The threads of a Cube core were played side by side, but share its pipes.
    crowding = np.maximum(1, by_pipe(played.lengths).max(axis=0) / np.maximum(running, 1)).round(3)
    if (running < least * 0.999).any() or (crowding > 1).any():
        played = play(graph, lengths * np.where(is_copy, slowdown[graph.core], 1) * crowding[graph.core])
    timing = Timing(alone, finishes(played), slowdown, delivery, by_pipe(lengths), by_pipe(fixed).sum(axis=0))
    return TimedCalls(timing, played, untimed)


def _follows_its_like(graph: CallGraph, tensor: Array) -> Array:
    """The copies of a loop, issued back to back, pay the latency once."""
    previous = graph.previous_on_lane()
    follows: Array = (previous >= 0) & (graph.site[previous] == graph.site) & (tensor[previous] == tensor)
    follows[graph.waiter] = False
    return follows


def _vector_ns(schedule: Schedule, graph: CallGraph, calls: Array) -> tuple[Array, tuple[str, ...]]:
    names, site = [one.operation for one in schedule.sites], graph.site[calls]
    events, event = schedule.summary, graph.event[calls]
    is_wide, n_bytes = (
        np.r_[events.pad, 0][event] > 2,
        np.maximum(graph.work[calls], np.r_[events.call_bytes, 0][event]),
    )
    per_repeat = np.array([*(rates.REPEAT_CYCLES.get(name, (1, 1)) for name in names), (1, 1)])[site, is_wide * 1]
    cycles = rates.START_CYCLES + ceil_div(n_bytes, rates.VECTOR_BYTES) * per_repeat
    untimed = {names[one] for one in np.flatnonzero(np.bincount(site)).tolist()} - rates.REPEAT_CYCLES.keys()
    return cycles * 1000 / schedule.case.chip.mhz, tuple(sorted(untimed))
