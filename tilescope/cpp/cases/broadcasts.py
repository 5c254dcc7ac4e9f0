"""An aclnn call may broadcast an argument before the launch, so an example's shape need not be the kernel's."""

import math
from contextlib import suppress

from tilescope.base.arithmetic import Shape, ceil_div
from tilescope.base.errors import Rejected
from tilescope.cpp.opdef.host import Host
from tilescope.cpp.opdef.recorder import NativeRecorder
from tilescope.kernels.recorded.kernel import RecordedKernel
from tilescope.model.case import Case
from tilescope.model.declaration import Why
from tilescope.model.job import Job

_TELLING_ELEMENTS = 2**13  # far more than any rounding adds


def broadcast_inputs(host: Host, case: Case) -> dict[str, Shape]:
    """Those that the kernel reads as far as the largest input, with that shape."""
    full = max(case.inputs.values(), key=math.prod, default=())
    short = [name for name, shape in case.inputs.items() if _widens(shape, full)]
    found: dict[str, Shape] = {}
    for name in short if not case.outputs else ():
        with suppress(Rejected):
            if _excess(host, _grown(case, full, case.inputs[name]), name) > _TELLING_ELEMENTS // 2:
                found[name] = full
    return found


def _widens(shape: Shape, full: Shape) -> bool:
    pairs = zip(reversed(shape), reversed(full), strict=False)
    is_smaller = len(shape) <= len(full) and math.prod(shape) < math.prod(full)
    return is_smaller and all(length in (1, other) for length, other in pairs)


def _grown(case: Case, full: Shape, short: Shape) -> Case:
    """Along an axis that the short input lacks."""
    padded = (1,) * (len(full) - len(short)) + short
    axis = next(axis for axis, length in enumerate(full) if length != padded[axis])
    large = list(full)
    large[axis] *= 1 + ceil_div(_TELLING_ELEMENTS, math.prod(full))
    return case.replace(inputs={name: large if shape == full else shape for name, shape in case.inputs.items()})


def _excess(host: Host, case: Case, name: str) -> int:
    """How many elements past its end the kernel reads an input."""
    tiling = host.tiling(case, Why())
    job = Job(case, tiling.key, tiling.block_dim, tiling.fields, tiling.workspace_bytes)
    schedule = RecordedKernel(job, NativeRecorder(host)).schedule
    events = schedule.evidence
    return int(events.high[events.tensor == schedule.names.index(name)].max(initial=0)) - case.sizes[name]
