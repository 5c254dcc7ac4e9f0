"""One launch of a loop-nest kernel."""

from collections.abc import Mapping, Sequence

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import numpy_dtype, poison
from tilescope.base.errors import TooLarge
from tilescope.kernels.nests.contents import ub_at
from tilescope.kernels.nests.schedule import NestSchedule
from tilescope.kernels.nests.simulator import past_limit, simulate
from tilescope.kernels.nests.simulator.batches import groups_of
from tilescope.kernels.nests.simulator.trace import Traced, trace
from tilescope.kernels.nests.value_checks import check_values
from tilescope.model.diagnostics import Finding, Report
from tilescope.model.job import Job
from tilescope.schedule.protocol import Judge
from tilescope.schedule.steps import Contents, Ingredient, Phase, Stored
from tilescope.values.inputs import Inputs

_LONGEST_STEPPED_TILE = 2**22


class NestKernel:
    def __init__(self, job: Job) -> None:
        self.schedule = NestSchedule(job)
        self.tracer = NestTracer(self.schedule)

    def past_limit(self, elements: int) -> str | None:
        return past_limit(self.schedule, elements)

    def run(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        return simulate(self.schedule, inputs)

    def check_values(self, elements: int, known: Sequence[Finding], judge: Judge) -> Report:
        return check_values(self.schedule, elements, known)


class NestTracer:
    """Simulates one tile at any size, making only the data that it touches."""

    def __init__(self, schedule: NestSchedule) -> None:
        self._schedule = schedule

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
