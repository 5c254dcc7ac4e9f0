"""One launch of a loop-nest kernel."""

from collections.abc import Sequence
from contextvars import copy_context

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import numpy_dtype, poison
from tilescope.base.errors import TooLarge
from tilescope.base.lazy import lazy
from tilescope.kernels.nests.contents import ub_at
from tilescope.kernels.nests.schedule import NestSchedule
from tilescope.kernels.nests.simulator import past_limit, simulate
from tilescope.kernels.nests.simulator.accesses import accesses_of
from tilescope.kernels.nests.simulator.batches import groups_of
from tilescope.kernels.nests.simulator.trace import Traced, trace
from tilescope.kernels.nests.traced_faults import sources_cover, traced_faults
from tilescope.model.diagnostics import Finding, Report
from tilescope.model.job import Job
from tilescope.model.registry import is_built_in
from tilescope.model.unwritten import POISON, Unwritten
from tilescope.schedule.protocol import Observed
from tilescope.schedule.steps import Contents, Ingredient, Phase, Stored
from tilescope.values.inputs import Inputs, Tensors
from tilescope.values.probes import FIRST_PROBE

_LONGEST_STEPPED_TILE = 2**22


class NestKernel:
    has_shadows = True

    def __init__(self, job: Job) -> None:
        self.schedule = NestSchedule(job)
        self.tracer = NestTracer(self.schedule)

    def past_limit(self, elements: int) -> str | None:
        return past_limit(self.schedule, elements)

    def run(self, inputs: Tensors) -> dict[str, Array]:
        return simulate(self.schedule, inputs)

    def first_inputs(self) -> Tensors:
        return Inputs(self.schedule.case, FIRST_PROBE).whole()

    def observe(self, inputs: Tensors, unwritten: Unwritten = POISON) -> Observed:
        """Tracing follows unwritten memory, so it always holds poison."""
        return Observed(self.run(inputs), self.schedule)

    def accesses(self, inputs: Tensors) -> Array | None:
        return copy_context().run(accesses_of, self.schedule, inputs)


class NestTracer:
    """Simulates one tile at any size, making only the data that it touches."""

    def __init__(self, schedule: NestSchedule) -> None:
        self._schedule = schedule

    @lazy
    def covers_sources(self) -> bool:
        return sources_cover(self._schedule)

    @property
    def only_copies(self) -> bool:
        """A user's sources may disagree with their definition, which only a probe would show."""
        schedule = self._schedule
        return is_built_in(schedule.case.operator) and not any(access.compute for access in schedule.census.accesses)

    def faults(self, elements: int, known: Sequence[Finding]) -> Report:
        return traced_faults(self._schedule, elements, known)

    def stores(self, tile: int, inputs: Inputs) -> list[Stored]:
        if any(np.max(one.elements) > _LONGEST_STEPPED_TILE for one in self._schedule.accesses(np.array([tile]))):
            raise TooLarge(
                f"This tile moves over {_LONGEST_STEPPED_TILE:,} elements at once, too many to step through."
            )
        return [_stored(traced, inputs) for traced in trace(groups_of(self._schedule, [tile]))]

    def contents(self, tile: int, phase: Phase) -> list[Contents]:
        return ub_at(self._schedule, tile, phase)

    def kept(self, tile: int) -> list[str]:
        accesses = self._schedule.accesses(np.array([tile]))
        return [access.tensor for access in accesses if access.kind == "load" and not np.all(access.when)]


def _stored(traced: Traced, inputs: Inputs) -> Stored:
    group, part, at, elements = traced
    values = [_values_at(inputs, feed.tensor, some) for feed, some in zip(group.feeds, elements, strict=True)]
    sources = []
    for feed, some, value in zip(group.feeds, elements, values, strict=True):
        mixed = feed.width is None and feed.loaded > 1
        shape = some.shape if mixed else at.shape
        first_rows = np.broadcast_to(some, shape)[0], np.broadcast_to(value, shape)[0].copy()
        sources.append(Ingredient(feed.tensor, *first_rows, mixed))
    with np.errstate(all="ignore"):
        return Stored(group.store.tensor, at[0], group.result(values, part)[0], sources)


def _values_at(inputs: Inputs, tensor: str, elements: Array) -> Array:
    inside = (elements >= 0) & (elements < inputs.case.sizes[tensor])
    values = np.full(elements.shape, poison(numpy_dtype(inputs.case.dtype_of(tensor))))
    values[inside] = inputs.at(tensor, elements[inside])
    return values
