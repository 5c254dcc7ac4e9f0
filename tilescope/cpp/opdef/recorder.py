"""Runs a job on a C++ operator's kernel: builds the kernel for its key and dtypes, and launches it in the worker."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from tilescope.base import effort, limits
from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import numpy_dtype
from tilescope.base.errors import TooLarge
from tilescope.cpp.build import text
from tilescope.cpp.opdef.host import Host
from tilescope.cpp.opdef.host_program import HostLine
from tilescope.cpp.opdef.kernel_variants import KernelVariants
from tilescope.cpp.opdef.keys import NO_KEY, UndeclaredKey
from tilescope.cpp.opdef.prototype import COMPUTED_SHAPES, Prototype
from tilescope.cpp.opdef.wrapping import wrapped_sizes
from tilescope.cpp.run.launch import Argument, BytesArgument, Launch, Outcome, TensorArgument
from tilescope.cpp.run.process import Died, Worker
from tilescope.cpp.run.worker import launch_in_worker, worker_for
from tilescope.kernels.recorded.kernel import Recorded
from tilescope.kernels.recorded.recording import ROW, LiveFault, Recording
from tilescope.model.case import Case
from tilescope.model.job import Job
from tilescope.model.premises import Cause, Reason
from tilescope.model.tensors import WORKSPACE
from tilescope.schedule.events import Site
from tilescope.values.inputs import Inputs, before_launch
from tilescope.values.probes import FIRST_PROBE

_QUICK_EVENTS = 2**19
_SMALL_ELEMENTS = 2**16
_JUNK_BYTES = {"poison": 0xFF, "zero": 0x00, "highest": 0x7B, "lowest": 0xFB}  # so in every signed type


class NativeRecorder:
    def __init__(self, host: Host) -> None:
        self._host, self._variants = host, KernelVariants(host)
        self.folder = host.folder.path

    def record(self, job: Job, inputs: Mapping[str, Array] | None) -> Recorded:
        host, case = self._host, job.case
        reply, data, layout = host.tiled(case)
        family, worker = case.chip.family, worker_for(self.folder)
        worker.warm()
        try:
            kernel = self._variants.built(family, job.key, host.column(case))
        except UndeclaredKey as cause:
            place = host.build(family).program.place(reply.answer["key_place"])
            fault = HostLine("undeclared_key", *place, f"The tiling sets key {job.key}, which has no kernel: {cause}.")
            is_told = job.key == NO_KEY and any(line.kind == fault.kind for line in reply.faults)
            return _not_run(job, inputs, reply.faults if is_told else [*reply.faults, fault])
        tiling = BytesArgument(layout.written(data, job.tiling), in_gm=True)
        arguments: list[Argument] = [*_arguments(host.prototype, job, inputs), tiling]
        if host.prototype.updates_inputs:  # so that its outputs come after all that the kernel takes
            arguments.sort(key=lambda item: isinstance(item, TensorArgument) and item.output)
        launch = Launch(kernel, job.block_dim, arguments, case.cores, case.ub_bytes, family)
        launch = replace(launch, cpu_seconds=effort.kernel_seconds(), poison=_JUNK_BYTES[job.unwritten.junk])
        try:
            if inputs is None:
                outcome = _without_values(worker, replace(launch, values=False))
            else:
                outcome = launch_in_worker(worker, launch)
        except TooLarge:
            if faults := [*reply.faults, *wrapped_sizes(host, job)]:  # which the tiling has, whatever the kernel does
                return _not_run(job, inputs, faults)
            raise
        except Died as died:
            file, line = kernel.entry
            fault = HostLine(died.fault, text.relative(self.folder, file), line, f"The kernel {died.cause}.")
            return _not_run(job, inputs, [*reply.faults, fault])
        names = _declared(job)
        made = [(job.tensors[names[launch.tensors[at].tensor]], array) for at, array in outcome.outputs.items()]
        outputs = {item.name: array.view(numpy_dtype(item.dtype)).reshape(item.shape) for item, array in made}
        recording = outcome.recording
        if host.prototype.computed_shapes:
            why = Reason(Cause.COMPUTED_SHAPE, "The kernel itself decides how much of its output there is.")
            recording = replace(recording, unchecked={**recording.unchecked, "unwritten_output": why})
        return Recorded(outputs, _with_faults(recording, [*reply.faults, *wrapped_sizes(host, job)]))


def _without_values(worker: Worker, launch: Launch) -> Outcome:
    """The first block and the last two are run alone, if all of them would make too many events."""
    ends = sorted({0, max(0, launch.block_dim - 2), launch.block_dim - 1})
    outcome = launch_in_worker(worker, replace(launch, blocks=ends))
    expected = len(outcome.recording.rows) * launch.block_dim // len(ends)
    if outcome.recording.sampled and outcome.recording.finished and expected <= _QUICK_EVENTS:
        with suppress(TooLarge):
            whole = launch_in_worker(worker, launch)
            outcome = outcome if whole.recording.limit else whole
    if outcome.needs_values:
        raise TooLarge(
            "What this kernel does depends on its values, and those are simulated for up to "
            f"{limits.SIMULATED_ELEMENTS:,} elements in each tensor."
        )
    return outcome


def _arguments(prototype: Prototype, job: Job, inputs: Mapping[str, Array] | None) -> Iterator[TensorArgument]:
    """In the order of the kernel's parameters."""
    case, declared = job.case, _declared(job)
    contents = _small_inputs(case) if inputs is None else dict(inputs)
    for output in case.operator.results if inputs is not None else ():
        if output.name in case.output_shapes and case.initial_of(output.name) is not None:
            contents[output.name] = before_launch(case, output.name, contents)
    placed: list[str] = []
    for is_output, parameters in ((False, prototype.inputs), (True, prototype.outputs)):
        for item in parameters:
            present = [name for name in item.members if name in (case.output_shapes if is_output else case.inputs)]
            if not present:
                placed.append("")
                yield TensorArgument(item.name, -1, 0)
            for name in present:
                tensor, alias = job.tensors[name], placed.index(name) if name in placed else -1
                data = contents.get(name) if alias < 0 else None
                placed.append(name)
                yield TensorArgument(
                    item.name, declared.index(name), tensor.n_bytes, data, is_output, alias, item.is_list, tensor.shape
                )
    if prototype.computed_shapes:
        name = COMPUTED_SHAPES
        yield TensorArgument(name, declared.index(name), job.tensors[name].n_bytes, contents.get(name), output=True)
    yield TensorArgument(WORKSPACE, len(declared), job.tensors[WORKSPACE].n_bytes, is_workspace=True)


def _declared(job: Job) -> list[str]:
    """As a recording numbers them: those that are absent count too."""
    operator = job.case.operator
    return [item.name for item in operator.inputs] + [item.name for item in operator.results]


def _small_inputs(case: Case) -> dict[str, Array]:
    """Even a run without values has these, since kernels read such things as a scalar factor from them."""
    made, sizes = Inputs(case, FIRST_PROBE), case.sizes
    return {name: made.at(name, np.arange(sizes[name])) for name in case.inputs if sizes[name] <= _SMALL_ELEMENTS}


def _not_run(job: Job, inputs: Mapping[str, Array] | None, faults: Sequence[HostLine]) -> Recorded:
    recording = _with_faults(Recording(np.zeros(0, ROW), [], [], finished=False), faults)
    if inputs is None:
        return Recorded({}, recording)
    return Recorded({name: before_launch(job.case, name, inputs) for name in job.case.output_shapes}, recording)


def _with_faults(recording: Recording, faults: Sequence[HostLine]) -> Recording:
    """With those that arose outside the launch, such as in the tiling."""
    sites = [Site(fault.file, fault.line, "tiling") for fault in faults]
    live = [LiveFault(fault.kind, fault.text, -1, -1, len(recording.sites) + n) for n, fault in enumerate(faults)]
    return replace(recording, sites=[*recording.sites, *sites], faults=[*live, *recording.faults])
