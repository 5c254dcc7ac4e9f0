"""Runs a job on a C++ operator's kernel: builds the kernel for its key and dtypes, and launches it in the worker."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tilescope.base import limits
from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import numpy_dtype
from tilescope.base.errors import TooLarge
from tilescope.kernels.native import text
from tilescope.kernels.native.host import Host
from tilescope.kernels.native.host_program import Line
from tilescope.kernels.native.kernel_variants import KernelVariants
from tilescope.kernels.native.kernel_worker import launch_in_worker, worker_for
from tilescope.kernels.native.keys import NO_KEY, UndeclaredKey
from tilescope.kernels.native.launching import Argument, Launch
from tilescope.kernels.native.process import Died
from tilescope.kernels.recorded.kernel import Recorded
from tilescope.kernels.recorded.recording import ROW, LiveFault, Recording
from tilescope.model.job import Job
from tilescope.model.tensors import WORKSPACE
from tilescope.schedule.events import Site
from tilescope.values.inputs import before_launch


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
            fault = Line("undeclared_key", *place, f"The tiling sets key {job.key}, which has no kernel: {cause}.")
            is_told = job.key == NO_KEY and any(line.kind == fault.kind for line in reply.faults)
            return _not_run(job, inputs, reply.faults if is_told else [*reply.faults, fault])
        arguments = list(self._arguments(job, inputs))
        launch = Launch(
            arguments,
            layout.written(data, job.tiling),
            job.block_dim,
            case.cores,
            case.ub_bytes,
            family,
            max_events=limits.RECORDED_EVENTS,
            values=inputs is not None,
        )
        try:
            outcome = launch_in_worker(worker, kernel, launch)
        except Died as died:
            entry = host.folder.entry(family)
            fault = Line(died.fault, text.relative(self.folder, entry.file), entry.line, f"The kernel {died.cause}.")
            return _not_run(job, inputs, [*reply.faults, fault])
        if outcome.needs_values:
            raise TooLarge(
                f"What this kernel does depends on its values, and those are simulated for up to "
                f"{limits.SIMULATED_ELEMENTS:,} elements in each tensor."
            )
        names = list(job.tensors)
        outputs = {}
        for position, made in outcome.outputs.items():
            if (tensor := job.tensors[names[arguments[position].tensor]]).is_output:
                outputs[tensor.name] = made.view(numpy_dtype(tensor.dtype)).reshape(tensor.shape)
        return Recorded(outputs, _with_faults(outcome.recording, reply.faults))

    def _arguments(self, job: Job, inputs: Mapping[str, Array] | None) -> Iterator[Argument]:
        """In the order of the kernel's parameters."""
        prototype, case = self._host.prototype, job.case
        index = {name: number for number, name in enumerate(job.tensors)}
        initial = {item.name for item in case.operator.results if item.initial is not None}
        positions: list[str] = []
        for parameters, shapes in ((prototype.inputs, case.inputs), (prototype.outputs, case.output_shapes)):
            is_output = parameters is prototype.outputs
            for item in parameters:
                present = [name for name in item.members if name in shapes]
                if not present:
                    positions.append("")
                    yield Argument(item.name, -1, 0)
                for name in present:
                    alias = positions.index(name) if name in positions else -1
                    data = None
                    if inputs is not None and not is_output:
                        data = inputs[name]
                    elif inputs is not None and name in initial and alias < 0:
                        data = before_launch(case, name, inputs)
                    positions.append(name)
                    yield Argument(
                        item.name, index[name], job.tensors[name].n_bytes, data, is_output, alias, item.is_list
                    )
        yield Argument(WORKSPACE, index[WORKSPACE], job.tensors[WORKSPACE].n_bytes)


def _not_run(job: Job, inputs: Mapping[str, Array] | None, faults: Sequence[Line]) -> Recorded:
    recording = _with_faults(Recording(np.zeros(0, ROW), [], [], finished=False), faults)
    if inputs is None:
        return Recorded({}, recording)
    return Recorded({name: before_launch(job.case, name, inputs) for name in job.case.output_shapes}, recording)


def _with_faults(recording: Recording, faults: Sequence[Line]) -> Recording:
    """With those that arose outside the launch, such as in the tiling."""
    sites = [Site(fault.file, fault.line, "tiling") for fault in faults]
    live = [LiveFault(fault.kind, fault.text, -1, -1, len(recording.sites) + n) for n, fault in enumerate(faults)]
    return replace(recording, sites=[*recording.sites, *sites], faults=[*live, *recording.faults])
