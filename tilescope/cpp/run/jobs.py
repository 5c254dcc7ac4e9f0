"""Runs an operator's job on a C++ kernel, with values or without, once its arguments are known."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tilescope.base import effort
from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import numpy_dtype
from tilescope.cpp.build import text
from tilescope.cpp.build.kernel_build import BuiltKernel
from tilescope.cpp.run.huge_runs import without_values
from tilescope.cpp.run.launch import JUNK_BYTES, NO_RECORDING, Argument, Launch
from tilescope.cpp.run.process import Died
from tilescope.cpp.run.worker import launch_in_worker, worker_for
from tilescope.kernels.recorded.kernel import Recorded
from tilescope.kernels.recorded.recording import LiveFault, Recording
from tilescope.model.case import Case
from tilescope.model.finding_kinds import Severity
from tilescope.model.job import Job
from tilescope.model.tensors import WORKSPACE
from tilescope.schedule.events import Site
from tilescope.values.inputs import Inputs, before_launch
from tilescope.values.probes import FIRST_PROBE

_SMALL_ELEMENTS = 2**16


class HostFault(NamedTuple):
    """One that arose outside the launch, such as in the tiling."""

    name: str
    message: str
    site: Site
    severity: Severity = "error"


def record_launch(
    job: Job, kernel: BuiltKernel, arguments: Sequence[Argument], inputs: Mapping[str, Array] | None
) -> Recorded:
    case, worker = job.case, worker_for(Path(kernel.folder))
    launch = Launch(kernel, job.block_dim, arguments, case.cores, case.ub_bytes, case.chip.family)
    launch = replace(launch, cpu_seconds=effort.kernel_seconds(), poison=JUNK_BYTES[job.unwritten.junk])
    try:
        if inputs is None:
            outcome = without_values(worker, launch, [job.tensors.get(name) for name in declared_tensors(job)])
        else:
            outcome = launch_in_worker(worker, launch)
    except Died as died:
        return not_run(job, inputs, [death_of(kernel, died)])
    names = declared_tensors(job)
    made = [(job.tensors[names[launch.tensors[at].tensor]], array) for at, array in outcome.outputs.items()]
    outputs = {item.name: array.view(numpy_dtype(item.dtype)).reshape(item.shape) for item, array in made}
    return Recorded(outputs, outcome.recording)


def declared_tensors(job: Job) -> list[str]:
    """As a recording numbers them: those that are absent count too."""
    operator = job.case.operator
    return [*(item.name for item in operator.inputs), *(item.name for item in operator.results), WORKSPACE]


def contents_at_launch(case: Case, inputs: Mapping[str, Array] | None) -> dict[str, Array]:
    """Even a run without values has the small inputs, since kernels read such things as a scalar factor from them."""
    if inputs is None:
        made, sizes = Inputs(case, FIRST_PROBE), case.sizes
        return {name: made.at(name, np.arange(sizes[name])) for name in case.inputs if sizes[name] <= _SMALL_ELEMENTS}
    contents = dict(inputs)
    for name in case.output_shapes:
        if case.initial_of(name) is not None:
            contents[name] = before_launch(case, name, contents)
    return contents


def death_of(kernel: BuiltKernel, died: Died) -> HostFault:
    file, line = kernel.entry
    site = Site(text.relative(Path(kernel.folder), file), line, "kernel")
    return HostFault(died.fault, f"The kernel {died.cause}.", site)


def not_run(job: Job, inputs: Mapping[str, Array] | None, faults: Iterable[HostFault]) -> Recorded:
    outputs = {} if inputs is None else {name: before_launch(job.case, name, inputs) for name in job.case.output_shapes}
    return Recorded(outputs, only_faults(faults))


def only_faults(faults: Iterable[HostFault]) -> Recording:
    return with_faults(NO_RECORDING, faults)


def with_faults(recording: Recording, faults: Iterable[HostFault]) -> Recording:
    sites, live = list(recording.sites), []
    for fault in faults:
        live.append(LiveFault(fault.name, fault.message, -1, -1, len(sites), severity=fault.severity))
        sites.append(fault.site)
    return replace(recording, sites=sites, faults=[*live, *recording.faults]) if live else recording
