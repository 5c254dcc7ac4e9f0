"""The least time that the model allows for a case's bytes and Cube's arithmetic, whatever the tiling."""

from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.cost.memory import representative_cores
from tilescope.cost.rates import launch_ns, rates_of
from tilescope.cost.work import least_multiplying_ns
from tilescope.host.planning import Plan
from tilescope.schedule.events import Kind, totals

_TILES = 2.0 ** np.arange(0, 24, 0.25)[:, None]  # on each core; more overlap better, and each pays the latency


class Ideal(NamedTuple):
    """A kernel that moves each byte once, shared out evenly. Times are nanoseconds, for 1 core, 2 cores and so on."""

    launch: Array
    alone: Array  # what each core would take if it had the memory to itself
    memory: float  # what the memory needs for all the bytes

    def microseconds(self, extra: Array | float = 0) -> Array:
        """If each core has `extra` nanoseconds more to do."""
        return np.asarray((self.launch + np.hypot(self.alone + extra, self.memory)) / 1000)


def ideal_for(plan: Plan) -> Ideal:
    schedule = plan.schedule
    rates, cores, mix = rates_of(plan.case.chip), np.arange(1, schedule.cores_at_once + 1), schedule.mix
    loader = rates.load._replace(bytes_per_ns=rates.cube_load_bytes_per_ns) if mix.cube else rates.load
    loaded, stored = _needed_bytes(plan, Kind.LOAD), _needed_bytes(plan, Kind.STORE)
    # The largest tensor is moved in every tile. A smaller one may stay in UB, and so pays the latency only once.
    load, store = (
        pipe.latency_ns * np.count_nonzero(n_bytes == n_bytes.max(initial=1))
        + n_bytes.sum() / (pipe.bytes_per_ns * cores * _TILES)
        for pipe, n_bytes in ((loader, loaded), (rates.store, stored))
    )
    alone = (_TILES * np.maximum(load, store) + np.minimum(load, store)).min(axis=0)
    if mix.cube:
        multiplying = (cores_behind_rows(plan) * least_multiplying_ns(schedule)).sum()
        alone = np.maximum(alone, multiplying * mix.cores / cores)
    return Ideal(launch_ns(cores), alone, float(loaded.sum() + stored.sum()) / rates.memory_bytes_per_ns)


def cores_behind_rows(plan: Plan) -> Array:
    """The cores for which each row of the summary stands."""
    cores = np.bincount(representative_cores(plan), minlength=plan.schedule.launched_cores).astype(float)
    return np.asarray(cores[plan.schedule.summary.core])


def _needed_bytes(plan: Plan, kind: Kind) -> Array:
    """Of each tensor: all, or as much as the kernel touches. ZerosLike reads none of x, and no workspace counts."""
    schedule, events = plan.schedule, plan.schedule.summary
    mine, each = events.of(kind), cores_behind_rows(plan) * events.transfers * events.call_bytes
    moved = totals(events.tensor[mine], each[mine], len(schedule.tensors))
    whole = [0 if tensor.role == "workspace" else tensor.n_bytes for tensor in schedule.tensors.values()]
    return np.asarray(np.minimum(moved, np.array(whole, float)))
