"""Runs a schedule: real values, moved by its transfers through bounded UB buffers, many tiles at a time."""

from collections.abc import Mapping

import numpy as np

from tilescope.base import limits, words
from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import poison
from tilescope.kernels.nests.schedule import Schedule
from tilescope.kernels.nests.simulator.batches import all_groups
from tilescope.kernels.nests.simulator.memory import Tensor
from tilescope.model.case import OUTPUT

_SMALL_WORK = 2**24  # elements that any plan may move
_WORK_PER_ELEMENT = 4
_REREADS = 32


def past_limit(schedule: Schedule, elements: int = limits.SIMULATED_ELEMENTS) -> str | None:
    """Why this schedule is not simulated, if it is not."""
    name, size = max(schedule.sizes.items(), key=lambda item: item[1])
    if size > elements:
        return f"{name} has {size:,} elements, and values are simulated for up to {elements:,} in each tensor."
    census, allowed = schedule.census, max(min(_SMALL_WORK, elements), _WORK_PER_ELEMENT * size)
    demands = [(schedule.order.total, allowed)]
    for times, access in zip(census.times, census.accesses, strict=True):
        # A sound kernel may well fetch its inputs over and over, but an edit can ask for any amount of anything.
        rereads = access.kind == "load" and schedule.coverage.exactly_once
        demands += [(int((times * access.elements).sum()), _REREADS * elements if rereads else allowed)]
        demands += [(int(np.max(access.elements)), allowed)]
    if work := max((amount for amount, most in demands if amount > most), default=0):
        return (
            f"The kernel makes {words.large(work)} moves on tensors of at most {size:,} elements: too many to simulate."
        )
    return None


def simulate(schedule: Schedule, inputs: Mapping[str, Array]) -> Array:
    dtype = schedule.dtypes[OUTPUT]
    output = np.empty(schedule.sizes[OUTPUT], dtype)
    if not schedule.coverage.exactly_once:  # otherwise every element is proven to be overwritten
        output.fill(poison(dtype))
    memory = {name: Tensor(values.reshape(-1)) for name, values in inputs.items()}
    target = Tensor(output)
    with np.errstate(all="ignore"):
        for group in all_groups(schedule):
            for part in group.parts("Simulating the kernel"):
                operands = [feed.read(memory[feed.tensor], part) for feed in group.feeds]
                target.write(group.offsets[part], group.store, group.result(operands, part))
    return output.reshape(schedule.case.output_shape)
