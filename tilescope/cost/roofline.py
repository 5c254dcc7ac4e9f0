"""A matmul's estimated speed against the chip's bounds: Cube's arithmetic, and the bytes that memory can deliver."""

from typing import NamedTuple

from tilescope.cost.floor import cores_behind_rows
from tilescope.cost.model import estimate
from tilescope.cost.rates import L2_BYTES_PER_NS, rates_of
from tilescope.cost.work import least_multiplying_ns, multiply_adds
from tilescope.host.planning import Plan


class Roofline(NamedTuple):
    """An operation is a multiplication or an addition. Rates are 10^12 a second."""

    peak: float  # operations, of all Cube cores on this dtype
    memory: float  # bytes
    l2: float
    speed: float  # operations, of this plan
    intensity: float  # its operations for each byte that it moves
    most_intensity: float  # if it moved each byte once


def roofline_of(plan: Plan) -> Roofline:
    schedule, weight = plan.schedule, cores_behind_rows(plan)
    events, memory = schedule.summary, rates_of(plan.case.chip).memory_bytes_per_ns
    operations = 2 * float((weight * multiply_adds(events)).sum())
    moved = max(1, float((weight * events.transfers * events.call_bytes).sum()))
    once = sum(tensor.n_bytes for tensor in schedule.tensors.values() if tensor.role != "workspace")
    return Roofline(
        peak=plan.case.cube_cores * operations / float((weight * least_multiplying_ns(schedule)).sum()) / 1000,
        memory=memory / 1000,
        l2=max(memory, L2_BYTES_PER_NS) / 1000,
        speed=operations / estimate(plan).microseconds / 1e6,
        intensity=operations / moved,
        most_intensity=operations / max(1, min(moved, once)),
    )
