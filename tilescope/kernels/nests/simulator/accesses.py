"""Simulation on watched arrays: which of the elements that it is given each computation reads."""

from collections.abc import Mapping

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.blame import MISTAKES
from tilescope.kernels.nests.schedule import NestSchedule
from tilescope.kernels.nests.simulator.batches import all_groups
from tilescope.kernels.nests.simulator.trace import trace
from tilescope.kernels.watching import AccessLog, Watched, at_elements, watching


def accesses_of(schedule: NestSchedule, inputs: Mapping[str, Array]) -> Array | None:
    watching.set(log := AccessLog())

    def in_gm(tensor: str, elements: Array) -> list[tuple[int, ...]]:
        return at_elements(schedule.names.index(tensor), schedule.tensors[tensor].itemsize, elements)

    for group, _, at, sources in trace(all_groups(schedule)):
        operands = []
        for feed, elements in zip(group.feeds, sources, strict=True):
            values = inputs[feed.tensor].reshape(-1)
            inside = elements.clip(0, values.size - 1)
            operands.append((values[inside] if values.size else np.zeros(inside.shape, values.dtype)).view(Watched))
            log.note([in_gm(feed.tensor, inside)], log.runs(operands[-1]))
        compute = group.store.compute or (lambda operand: operand)
        try:
            with np.errstate(all="ignore"):
                result = compute(*operands)
        except MISTAKES:  # it has run on plain arrays, so it is the watching that it cannot bear
            return None
        log.note([log.runs(result)] if isinstance(result, np.ndarray) else [], in_gm(group.store.tensor, at))
    return log.table()
