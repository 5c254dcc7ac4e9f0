"""Which of the user's constants are worth a build, and with what values. The plan tells what each one seems to be."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np

from tilescope.base.families import Pipe
from tilescope.cost import estimate
from tilescope.cost.critical import stalls, wait_sites
from tilescope.host.planning import Plan
from tilescope.model.constants import Constant, Role
from tilescope.schedule.events import Kind

Setting = dict[str, int]
Knob = list[Setting]  # alternatives, the likeliest first. The first that stands up is kept
_MOST_VALUES = 3  # of one constant
_NAMES = {
    Role.BLOCKS: "core|block_?(dim|num|c)|num_?blocks|blocks$",
    Role.BUFFERS: "buf|depth|stage|ping",
}
_TILE_NAMES, _BASE_NAMES = "tile|loop|chunk|len|size|row", "base|tile|block"
_GOOD_BASE_BLOCK = (128, 256, 64)  # m, n and k: it fills A2's L0C and, double buffered, its L0B


def best_blocks(plan: Plan) -> int:
    return int(estimate(plan).ideal.microseconds().argmin()) // plan.schedule.mix.cores + 1


def room_to_grow(plan: Plan) -> int:
    """The largest power of two by which tiles could grow, leaving two on each core."""
    schedule = plan.schedule
    most = min(plan.case.ub_bytes // max(1, schedule.ub_bytes_used), int(schedule.tiles_per_core.max()) // 2)
    return 1 << max(0, most.bit_length() - 1)


def _with_role(plan: Plan, role: Role, value: int) -> list[Constant]:
    constants = (one for one in plan.case.operator.constants.values() if one.is_settable and _is(one, role))
    return [one for one in constants if plan.case.constant(one.name) == value]


def block_counts(plan: Plan) -> list[Constant]:
    return _with_role(plan, Role.BLOCKS, plan.block_dim)


def _matching(plan: Plan, values: set[int], names: str) -> list[Constant]:
    """Those with one of these values and, if any has such a name, only those."""
    equal = [one for one in plan.case.operator.constants.settable if plan.case.constant(one.name) in values]
    named = [one for one in equal if re.search(names, one.name, re.IGNORECASE)]
    return named or [one for one in equal if not any(_is(one, role) for role in _NAMES)]


def _is(constant: Constant, role: Role) -> bool:
    return constant.role is role or bool(re.search(_NAMES[role], constant.name, re.IGNORECASE))


def _knob(name: str, values: Iterator[int]) -> Knob:
    return [{name: value} for value in islice(values, _MOST_VALUES)]


def _cores(plan: Plan) -> Iterator[Knob]:
    """After the best count come powers of two, as many kernels need their length to divide evenly."""
    own, floors = plan.block_dim, estimate(plan).ideal.microseconds()[:: plan.schedule.mix.cores]
    counts = {best_blocks(plan), *(2**power for power in range(len(floors).bit_length()))}
    worth_trying = (count for count in counts if count > own or floors[count - 1] < 0.9 * floors[:own][-1])
    better = sorted(worth_trying, key=lambda count: floors[count - 1])
    for constant in block_counts(plan):
        yield _knob(constant.name, iter(better))


def _buffers(plan: Plan) -> Iterator[Knob]:
    if plan.schedule.tiles_per_core.max() > 1 and any(buffer.depth == 1 for buffer in plan.schedule.buffers):
        for constant in _with_role(plan, Role.BUFFERS, 1):
            yield [{constant.name: 2}]


def _barriers(plan: Plan) -> Iterator[Knob]:
    """Those that stall a pipe: all at once, or else each, the costliest first. A run then shows which were needed."""
    graph, played, sites = plan.schedule.graph, estimate(plan).played, plan.schedule.sites
    # The scalar pipe's waits are taken on trust, so no run would show that one of those barriers is missed.
    if graph is None or played is None or (graph.pipe == Pipe.S).sum() > plan.schedule.summary.of(Kind.BARRIER).sum():
        return
    waits = wait_sites(graph, played)
    idle = np.bincount(waits[waits >= 0], stalls(graph, played)[waits >= 0])
    barriers = {one.source: one.name for one in plan.case.operator.constants.values() if one.role is Role.BARRIER}
    sources = (sites[site].source for site in np.argsort(-idle).tolist() if idle[site])
    names = [*dict.fromkeys(barriers[source] for source in sources if source in barriers)]
    if len(names) > 1:
        yield [dict.fromkeys(names, 0)]
    yield from ([{name: 0}] for name in names)


def _tiles(plan: Plan) -> Iterator[Knob]:
    schedule, most = plan.schedule, room_to_grow(plan)
    factors = [most >> shift for shift in range(most.bit_length() - 1)]
    depths = {1, *(buffer.depth for buffer in schedule.buffers)}
    sizes = {plan.stats.largest_tile, schedule.tile_capacity, *(buffer.n_bytes for buffer in schedule.buffers)}
    for constant in _matching(plan, {size * depth for size in sizes for depth in depths}, _TILE_NAMES):
        value = plan.case.constant(constant.name)
        yield _knob(constant.name, (value * factor for factor in factors))
    tiles = int(schedule.tiles_per_core.max())
    for constant in _matching(plan, {tiles // depth for depth in depths}, _TILE_NAMES):
        value = plan.case.constant(constant.name)
        yield _knob(constant.name, (value // factor for factor in factors if value >= factor))


def _base_blocks(plan: Plan) -> Iterator[Knob]:
    events = plan.schedule.summary
    is_mmad = events.of(Kind.MMAD)
    for axis, sizes, good in zip("mnk", events.mnk, _GOOD_BASE_BLOCK, strict=True):
        own = int(sizes[is_mmad].max(initial=0))
        for constant in _matching(plan, {own}, f"({_BASE_NAMES})_?{axis}") if 0 < own < good else ():
            yield _knob(constant.name, (value for value in (good, good // 2, good // 4) if value > own))


def _the_rest(plan: Plan) -> Iterator[Knob]:
    """A size that the plan does not show, such as a number of rows, may still be named as one."""
    for constant in plan.case.operator.constants.settable:
        value = plan.case.constant(constant.name)
        if value and constant.name not in plan.case.constants and re.search(_TILE_NAMES, constant.name, re.IGNORECASE):
            yield _knob(constant.name, filter(None, (value * max(2, min(8, room_to_grow(plan))), value // 2)))


# Each looks at the plan as those before it have left it.
STAGES: Sequence[Callable[[Plan], Iterator[Knob]]] = (_cores, _buffers, _barriers, _tiles, _base_blocks, _the_rest)
