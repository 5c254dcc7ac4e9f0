"""Runs a job on a C++ operator's kernel: builds the kernel for its key and dtypes, and launches it in the worker."""

from collections.abc import Iterable, Iterator, Mapping

from tilescope.base.arithmetic import Array
from tilescope.base.errors import TooLarge
from tilescope.cpp.opdef.computed_shapes import held_to_computed_shapes
from tilescope.cpp.opdef.dynamic_ub import dynamic_ub_faults
from tilescope.cpp.opdef.host import Host
from tilescope.cpp.opdef.host_program import HostLine
from tilescope.cpp.opdef.kernel_variants import KernelVariants
from tilescope.cpp.opdef.keys import NO_KEY, UndeclaredKey
from tilescope.cpp.opdef.narrow_fields import wrapped_numbers
from tilescope.cpp.opdef.prototype import COMPUTED_SHAPES, Prototype
from tilescope.cpp.run.jobs import HostFault, contents_at_launch, declared_tensors, not_run, record_launch, with_faults
from tilescope.cpp.run.launch import Argument, BytesArgument, TensorArgument
from tilescope.cpp.run.worker import worker_for
from tilescope.kernels.recorded.kernel import Recorded
from tilescope.model.job import Job
from tilescope.model.tensors import WORKSPACE
from tilescope.schedule.events import Site


class NativeRecorder:
    def __init__(self, host: Host) -> None:
        self._host, self._variants = host, KernelVariants()
        self.folder = host.folder.path

    def record(self, job: Job, inputs: Mapping[str, Array] | None) -> Recorded:
        host, case = self._host.for_case(job.case), job.case
        reply, data, layout = host.tiled(case)
        family = case.chip.family
        worker_for(self.folder).warm()
        try:
            kernel = self._variants.built(host, family, job.key, host.column(case))
        except UndeclaredKey as cause:
            place = host.build(family).program.place(reply.answer["key_place"])
            fault = HostLine("undeclared_key", *place, f"The tiling sets key {job.key}, which has no kernel: {cause}.")
            is_told = job.key == NO_KEY and any(line.kind == fault.kind for line in reply.faults)
            return not_run(job, inputs, _of_tiling(reply.faults if is_told else [*reply.faults, fault]))
        tiling = BytesArgument(layout.written(data, job.tiling), in_gm=True)
        arguments: list[Argument] = [*_arguments(host.prototype, job, inputs), tiling]
        if host.prototype.updates_inputs:  # so that its outputs come after all that the kernel takes
            arguments.sort(key=lambda item: isinstance(item, TensorArgument) and item.output)
        faults = _of_tiling([*reply.faults, *wrapped_numbers(host, job)])
        try:
            outputs, recording = record_launch(job, kernel, arguments, inputs)
        except TooLarge:
            if faults:  # which the tiling has, whatever the kernel does
                return not_run(job, inputs, faults)
            raise
        asked_at = Site(*host.build(family).program.place(reply.answer["dynamic_ub_place"]), "tiling")
        faults += dynamic_ub_faults(recording, reply.answer["dynamic_ub"], asked_at, case.ub_bytes)
        if host.prototype.computed_shapes:
            recording = held_to_computed_shapes(Recorded(outputs, recording), host.prototype, job)
        return Recorded(outputs, with_faults(recording, faults))


def _of_tiling(faults: Iterable[HostLine]) -> list[HostFault]:
    return [HostFault(fault.kind, fault.text, Site(fault.file, fault.line, "tiling")) for fault in faults]


def _arguments(prototype: Prototype, job: Job, inputs: Mapping[str, Array] | None) -> Iterator[TensorArgument]:
    """In the order of the kernel's parameters."""
    case, declared, contents = job.case, declared_tensors(job), contents_at_launch(job.case, inputs)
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
    yield TensorArgument(WORKSPACE, len(declared) - 1, job.tensors[WORKSPACE].n_bytes, is_workspace=True)
