"""Makes an operator of one launch, so that it gets all the checks and pictures that an operator gets."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array, Shape
from tilescope.base.dtypes import ITEMSIZE, numpy_dtype
from tilescope.base.errors import Rejected
from tilescope.base.translation import phrase
from tilescope.cpp.programs.calls import KernelCall, Ran, is_only_padding
from tilescope.cpp.programs.roles import Roles
from tilescope.cpp.run.jobs import HostFault, declared_tensors, with_faults
from tilescope.cpp.run.launch import JUNK_BYTES
from tilescope.kernels.recorded.kernel import Recorded
from tilescope.kernels.recorded.recording import LiveFault, Recording
from tilescope.model.case import Case
from tilescope.model.declaration import Operator, Tiling, Why
from tilescope.model.job import Job
from tilescope.model.tensors import Input, Output, Workspace
from tilescope.model.unwritten import POISON
from tilescope.schedule.events import Kind
from tilescope.schedule.intervals import complement, intersection, union

_NO_OUTPUT = "nothing"  # an operator must have one


class Replayed(NamedTuple):
    """A launch, with what is known of the run that it was part of."""

    roles: Roles
    faults: Sequence[HostFault] = ()  # of the host, which hold only as long as the launch is left as it was
    notes: Sequence[tuple[str, str]] = ()  # questions and answers


def operator_name(kernel: str) -> str:
    return re.sub(r"^[^A-Za-z]+|\W", "", kernel, flags=re.ASCII) or "kernel"


def operator_of(
    name: str, first: Replayed, for_case: Callable[[Case], Replayed] | None = None, **more: Any
) -> Operator:
    """`for_case` gives the launch that the program makes on a case's chip."""
    roles, launched = first.roles, first.roles.launched
    replayer = _Replayer(for_case or (lambda case: first))
    inputs = [_input(roles, at) for at in roles.inputs]
    outputs = [_output(roles, at) for at in roles.outputs] or [
        Output(_NO_OUTPUT, shape=lambda case: (0,), dtype="uint8")
    ]
    return Operator(
        name=name,
        title=name,
        inputs=inputs,
        outputs=outputs,
        workspace=None if roles.workspace is None else Workspace(launched.dtypes[roles.workspace]),
        dtypes=[str((inputs or outputs)[0].dtype)],
        fields=roles.tiling.layout.fields,
        chip=launched.call.chip.name,
        tiling=replayer.tiling,
        kernel=replayer,
        examples={phrase("As launched"): {}},
        own_inputs={roles.names[at]: roles.contents(at) for at in roles.inputs},
        folder=Path(launched.call.kernel.folder),
        **more,
    )


def _input(roles: Roles, at: int) -> Input:
    return Input(roles.names[at], follows=partial(_shape, roles, at), dtype=roles.launched.dtypes[at])


def _output(roles: Roles, at: int) -> Output:
    initial = None if roles.must_be_filled(at) or at in roles.inputs else 0
    dtype = roles.launched.dtypes[at]
    return Output(roles.names[at], shape=lambda case: _shape(roles, at, case.inputs), dtype=dtype, initial=initial)


def _shape(roles: Roles, at: int, stated: Mapping[str, Shape]) -> Shape:
    """Flat, unless it has a shape of its own, or an earlier input of its size has."""
    if (own := roles.launched.call.buffers[at].shape) is not None:
        return own
    earlier = [roles.names[other] for other in roles.inputs[: roles.inputs.index(at) if at in roles.inputs else None]]
    alike = (stated[name] for name in earlier if name in stated and math.prod(stated[name]) == roles.size(at))
    return next(alike, (roles.size(at),))


class _Replayer:
    def __init__(self, for_case: Callable[[Case], Replayed]) -> None:
        self._for_case = for_case

    def tiling(self, case: Case, why: Why) -> Tiling:
        roles, _, notes = self._for_case(case)
        call = roles.launched.call
        sizes = {roles.names[at]: roles.size(at) for at in (*roles.inputs, *roles.outputs)}
        for name, size in case.sizes.items():
            if size != sizes.get(name, 0):
                raise Rejected(
                    f"The program gives {name} {words.count(sizes.get(name, 0), 'element')}, and this shape has "
                    f"{size:,}. To change its sizes, set one of its constants.",
                    name,
                )
        for question, answer in notes:
            why.note(question, answer)
        workspace = 0 if roles.workspace is None else call.buffers[roles.workspace].n_bytes
        return Tiling(call.blocks, roles.tiling.values, 0, phrase("as launched"), workspace)

    def record(self, job: Job, inputs: Mapping[str, Array] | None) -> Recorded:
        roles, faults, _ = self._for_case(job.case)
        launched = roles.launched
        call = _changed(roles, job, inputs or {})
        loses = any(len(intersection(launched.ran.unset(at), wanted)) for at, wanted in launched.wanted.items())
        is_as_run = call is launched.call and (launched.ran_as_wanted or not loses)
        ran = launched.ran if is_as_run else call.run(launched.wanted)
        recording = _renumbered(_with_unwritten_copies(roles, ran), roles, job)
        outputs = {
            name: np.empty(shape, np.uint8) for name, shape in job.case.output_shapes.items() if inputs is not None
        }
        for at in roles.outputs if inputs is not None else ():
            data = next((one for one in (ran.states[at].data, call.buffers[at].data) if one is not None), None)
            data = np.full(call.buffers[at].n_bytes, JUNK_BYTES[call.fill], np.uint8) if data is None else data
            tensor = job.tensors[roles.names[at]]
            outputs[tensor.name] = data.view(numpy_dtype(tensor.dtype)).reshape(tensor.shape)
        return Recorded(outputs, with_faults(recording, faults if call is launched.call else ()))


def _changed(roles: Roles, job: Job, inputs: Mapping[str, Array]) -> KernelCall:
    """The very call that was launched, if the job changes nothing."""
    call = roles.tiling.call_with(job.tiling)
    buffers = list(call.buffers)
    for at in roles.inputs if inputs else ():
        data = np.ascontiguousarray(inputs[roles.names[at]]).reshape(-1).view(np.uint8)
        if not np.array_equal(data, np.asarray(buffers[at].data)):
            buffers[at] = buffers[at]._replace(data=data, unset=buffers[at].unset[:0])
    chip = replace(job.case.chip, cores=job.case.cores, ub_bytes=job.case.ub_bytes)
    fill = call.fill if job.unwritten == POISON else job.unwritten.junk
    is_same = (job.block_dim, chip, fill) == (call.blocks, call.chip, call.fill)
    if is_same and all(one is other for one, other in zip(buffers, call.buffers, strict=True)):
        return call
    return replace(call, blocks=job.block_dim, buffers=buffers, chip=chip, fill=fill)


def _with_unwritten_copies(roles: Roles, ran: Ran) -> Recording:
    """With the gaps in what is copied back, where the usual check of a whole output would not find them."""
    launched, recording = roles.launched, ran.recording
    sites, faults = list(recording.sites), list(recording.faults)
    for at, wanted in launched.wanted.items() if recording.finished else ():
        if not len(lost := intersection(union(*ran.unset(at).T), wanted)):
            continue
        is_padding = is_only_padding(lost, wanted)
        if is_padding:
            beside = " They lie beside a result, in its 32-byte block."
            faults = [
                one._replace(severity="warning", message=one.message + beside)
                if one.name == "uninitialised_read" and one.tensor == at
                else one
                for one in faults
            ]
        gaps = intersection(lost, complement(ran.touched(at, True, int(wanted[-1, 1])), int(wanted[-1, 1])))
        if len(gaps) and not roles.must_be_filled(at):
            amount = math.ceil(int(np.diff(gaps).sum()) / ITEMSIZE[launched.dtypes[at]])
            message = f"The host copies back {words.count(amount, 'element')} of {roles.names[at]} that no core writes."
            site = len(sites) if at in launched.copied_at else -1
            sites += [launched.copied_at[at]] if at in launched.copied_at else []
            fault = LiveFault("unwritten_output", message, -1, -1, site, amount, "elements", at, *gaps[0].tolist())
            faults.append(fault._replace(severity="warning") if is_padding else fault)
    return replace(recording, sites=sites, faults=faults)


def _renumbered(recording: Recording, roles: Roles, job: Job) -> Recording:
    """Tensors as the operator declares them. Reads of tiling data are, as for any operator, only work on the chip."""
    declared, count = declared_tensors(job), len(roles.launched.call.buffers)
    numbers = np.array([*(declared.index(roles.names[at]) if at in roles.names else -1 for at in range(count)), -1])
    rows = recording.rows.copy()
    of_tiling = np.isin(rows["tensor"], list(roles.structs))
    rows["kind"][of_tiling] = np.where(rows["kind"][of_tiling] == Kind.LOAD, Kind.VECTOR, Kind.SCALAR_WORK)
    rows["tensor"] = numbers[rows["tensor"]]
    faults = [fault._replace(tensor=int(numbers[fault.tensor])) for fault in recording.faults]
    return replace(recording, rows=rows, faults=faults)
