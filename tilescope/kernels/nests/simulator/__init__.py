"""Runs a schedule: real values, moved by its transfers through bounded UB buffers, many tiles at a time."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from tilescope.base import limits, words
from tilescope.base.arithmetic import Array
from tilescope.kernels.nests.schedule import NestSchedule
from tilescope.kernels.nests.simulator.batches import all_groups
from tilescope.kernels.nests.simulator.memory import FlatTensor
from tilescope.model.registry import is_built_in
from tilescope.values.inputs import before_launch, past_size

_SMALL_WORK = 2**24  # elements that any plan may move
_WORK_PER_ELEMENT = 4
_REREADS = 32
_SCRATCH_BYTES = 2**22


def past_limit(schedule: NestSchedule, elements: int = limits.SIMULATED_ELEMENTS) -> str | None:
    """Why this schedule is not simulated, if it is not."""
    if too_large := past_size(schedule.tensors, elements):
        return too_large
    size = max(schedule.sizes.values())
    census, allowed = schedule.census, max(min(_SMALL_WORK, elements), _WORK_PER_ELEMENT * size)
    sound = all(schedule.coverage(output).exactly_once for output in schedule.case.output_shapes)
    demands = [(schedule.order.total, allowed)]
    for times, access in zip(census.times, census.accesses, strict=True):
        # A sound kernel may well fetch its inputs over and over, but an edit can ask for any amount of anything.
        rereads = access.kind == "load" and sound
        demands += [(int((times * access.elements).sum()), _REREADS * elements if rereads else allowed)]
        demands += [(int(np.max(access.elements)), allowed)]
    if work := max((amount for amount, most in demands if amount > most), default=0):
        return (
            f"The kernel makes {words.large(work)} moves on tensors of at most {size:,} elements: too many to simulate."
        )
    return None


def simulate(schedule: NestSchedule, inputs: Mapping[str, Array]) -> dict[str, Array]:
    outputs = {name: _fresh_output(schedule, name, inputs) for name in schedule.case.output_shapes}
    lent = is_built_in(schedule.case.operator)  # a user's function may change its operands in place
    sources = {name: FlatTensor(values.reshape(-1), lent) for name, values in inputs.items()}
    targets = {name: FlatTensor(values.reshape(-1)) for name, values in outputs.items()}
    _keep_scratch_memory()
    with np.errstate(all="ignore"):
        for group in all_groups(schedule):
            target = targets[group.store.tensor]
            for part in group.parts("Simulating the kernel", lent):
                operands = [feed.read(sources[feed.tensor], part) for feed in group.feeds]
                into = target.in_place(group.offsets[part], group.store, apart=True)
                if (rows := group.result(operands, part, into)) is not into:
                    target.write(group.offsets[part], group.store, rows)
    return outputs


@cache
def _keep_scratch_memory() -> None:
    """Make each batch's temporaries, a user's own included, reuse the last batch's pages.

    glibc returns freed blocks to the system unless it has seen a larger one freed, which cost 30,000 page faults a run.
    """
    np.empty(_SCRATCH_BYTES, np.uint8)


def _fresh_output(schedule: NestSchedule, name: str, inputs: Mapping[str, Array]) -> Array:
    if schedule.coverage(name).exactly_once:  # every element is proven to be overwritten
        return np.empty(schedule.tensors[name].shape, schedule.dtypes[name])
    return before_launch(schedule.case, name, inputs)
