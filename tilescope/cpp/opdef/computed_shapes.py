"""With OutputShapeDependOnCompute, an output must be filled as far as the kernel itself says that it goes."""

import math
from dataclasses import replace

from tilescope.cpp.opdef.prototype import COMPUTED_SHAPES, Prototype
from tilescope.cpp.run.jobs import declared_tensors
from tilescope.kernels.recorded.kernel import Recorded
from tilescope.kernels.recorded.recording import LiveFault, Recording
from tilescope.model.job import Job
from tilescope.model.premises import Cause, Reason

_WORDS = 9  # a rank and 8 sizes
_RANK_BITS = 2**31 - 1  # the next one only says that the words have 64 bits
_UNTOLD = Reason(Cause.COMPUTED_SHAPE, "The kernel decides how much of its output there is, and this run did not tell.")


def held_to_computed_shapes(recorded: Recorded, prototype: Prototype, job: Job) -> Recording:
    outputs, recording = recorded
    names = [name for item in prototype.outputs if item.shape_computed for name in item.members if name in job.tensors]
    told = outputs[COMPUTED_SHAPES].reshape(-1, _WORDS).tolist() if outputs else []
    shapes = [sizes[: rank & _RANK_BITS] for rank, *sizes in told if 0 < rank & _RANK_BITS < _WORDS]
    if len(shapes) != len(names):
        return replace(recording, unchecked={**recording.unchecked, "unwritten_output": _UNTOLD})
    sizes, faults = dict(zip(names, map(math.prod, shapes), strict=True)), list(recording.faults)
    for name, size in sizes.items():
        if size > (room := job.tensors[name].size):
            message = f"The kernel says that {name} has {size:,} elements, but there is room for only {room:,}."
            faults.append(LiveFault("unwritten_output", message, -1, -1, recording.entry, size - room, "elements"))
    declared = declared_tensors(job)
    lengths = {declared.index(name): min(size, job.tensors[name].size) for name, size in sizes.items()}
    return replace(recording, faults=faults, lengths=lengths)
