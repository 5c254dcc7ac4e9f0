"""The marks that make a function a plain kernel."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from tilescope.base import limits
from tilescope.base.arithmetic import Array
from tilescope.base.errors import TooLarge
from tilescope.base.families import CUBE_ONLY, VECTOR_ONLY, Mix
from tilescope.kernels.python.core import Core
from tilescope.kernels.python.cube import CubeCore
from tilescope.kernels.python.log import print_by_core
from tilescope.kernels.python.reached_lines import noting
from tilescope.kernels.python.scheduler import Scheduler
from tilescope.kernels.recorded.kernel import Recorded
from tilescope.kernels.watching import AccessLog
from tilescope.model.job import Job
from tilescope.values.inputs import past_size


@dataclass(frozen=True)
class PlainKernel:
    program: Callable[[Any], object]
    mix: Mix = VECTOR_ONLY

    def __call__(self, core: Core | CubeCore) -> None:
        """So that one kernel can hand its core on to another."""
        self.program(core)

    def record(self, job: Job, inputs: Mapping[str, Array] | None) -> Recorded:
        if inputs is None:
            too_large = past_size(job.tensors, limits.SIMULATED_ELEMENTS)
            raise TooLarge(f"{too_large} A plain kernel is known only by running it; loop nests go to any size.")
        with noting(self.program, job.case.operator.folder):
            return Scheduler(self.program, self.mix, job, inputs).run()

    def accesses(self, job: Job, inputs: Mapping[str, Array]) -> Array | None:
        if self.mix.cube:  # whose calls are not followed element by element
            return None
        log = AccessLog()
        return log.table() if Scheduler(self.program, self.mix, job, inputs, log).run().recording.finished else None


def plain_kernel(program: Callable[[Core], object]) -> PlainKernel:
    """Marks a function as one core's program. Every core runs it, and is recorded."""
    return _marked(program, VECTOR_ONLY)


def cube_kernel(program: Callable[[CubeCore], object]) -> PlainKernel:
    """The same for a Cube core."""
    return _marked(program, CUBE_ONLY)


def _marked(program: Callable[[Any], object], mix: Mix) -> PlainKernel:
    if not inspect.isfunction(program) or inspect.isgeneratorfunction(program) or inspect.iscoroutinefunction(program):
        raise TypeError("a plain kernel is an ordinary function of one core, with no yield")
    program.__globals__.setdefault("print", print_by_core)
    return PlainKernel(program, mix)
