"""Makes an operator of a bare kernel, whose companion says how a case is launched."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array, Shape
from tilescope.base.blame import blaming, place_of
from tilescope.base.chips import Chip
from tilescope.base.dtypes import dtype_name
from tilescope.base.errors import BadInput, OperatorError
from tilescope.cpp.declaring import GROUP, RANK
from tilescope.cpp.programs.binding import OfferedKernel, require_dtype
from tilescope.cpp.programs.building import name_of
from tilescope.cpp.programs.calls import KernelCall, KernelParameter
from tilescope.cpp.programs.companion import ProgramCompanion
from tilescope.cpp.programs.roles import PackedArguments
from tilescope.cpp.programs.sources import ProgramSource
from tilescope.cpp.run.jobs import contents_at_launch, declared_tensors, record_launch
from tilescope.cpp.run.launch import Argument, BytesArgument, TensorArgument
from tilescope.kernels.recorded.kernel import Recorded
from tilescope.model.case import Case
from tilescope.model.declaration import Attr, Field, Operator, Tiling, Why
from tilescope.model.job import Job
from tilescope.model.tensors import WORKSPACE, Input, Output, Workspace, first_input_shape


def declare_kernel(program: ProgramSource, companion: ProgramCompanion, path: Path) -> Operator:
    """`path` is the companion's."""
    inputs, outputs = _dtypes(companion.inputs), _dtypes(companion.outputs)
    if not outputs or not companion.examples:
        raise OperatorError(f"{path} has a launch, so it needs inputs, outputs and examples too.")
    if isinstance(companion.entry, Mapping):
        entries = {dtype_name(dtype): entry for dtype, entry in companion.entry.items()}
    elif dtype := next(iter((inputs | outputs).values())):
        entries = {dtype: companion.entry or ""}
    else:
        raise OperatorError(f'{path} gives no dtype. Write inputs = {{"x": "float16"}}, or give entry by dtype.')
    launcher = _Launcher(program, companion, entries)
    first = launcher.kernel(program.chip, next(iter(entries)), ())
    return Operator(
        name=first.name,
        summary=f"{first.signature}, compiled from {program.files[0]}.",
        group=GROUP,
        rank=RANK,
        inputs=[
            Input(
                name,
                follows=_as_the_first if at else None,
                dtype=dtype if at else None,
                within=companion.within.get(name),
            )
            for at, (name, dtype) in enumerate(inputs.items())
        ],
        outputs=[
            Output(name, shape=companion.output_shapes.get(name, first_input_shape if inputs else None), dtype=dtype)
            for name, dtype in outputs.items()
        ],
        workspace=Workspace("uint8") if companion.workspace_bytes else None,
        attrs=[Attr(name, _ATTR_KINDS[type(value)], value) for name, value in companion.attrs.items()],
        dtypes=list(entries),
        fields=launcher.fields,
        chip=program.chip.name,
        tiling=launcher.tiling,
        kernel=launcher,
        definition=companion.definition,
        tolerance=companion.tolerance,
        absolute_tolerance=companion.absolute_tolerance,
        examples=companion.examples,
        constants=program.constants,
        folder=program.folder,
    )


_ATTR_KINDS: dict[type, Any] = {bool: "bool", int: "int", float: "float"}


def _dtypes(tensors: Sequence[str] | Mapping[str, Any]) -> dict[str, str | None]:
    """None stands for the case's."""
    stated = tensors if isinstance(tensors, Mapping) else dict.fromkeys(tensors)
    return {name: dtype and dtype_name(dtype) for name, dtype in stated.items()}


def _as_the_first(shapes: Mapping[str, Shape]) -> Shape:
    return next(iter(shapes.values()))


class _Launcher:
    """Each dtype's kernel has a tiling key of its own, since their parameters may differ."""

    def __init__(self, program: ProgramSource, companion: ProgramCompanion, entries: Mapping[str, str]) -> None:
        self._program, self._companion, self._entries = program, companion, entries
        self._built: dict[object, OfferedKernel | OperatorError] = {}
        self.fields: dict[int, Sequence[Field]] = {}
        self._call = lru_cache(maxsize=16)(self._call_of)

    def kernel(self, chip: Chip, dtype: str, constants: tuple[tuple[str, int], ...]) -> OfferedKernel:
        if (variant := (chip.family, dtype, constants)) not in self._built:
            try:
                program = replace(self._program, chip=chip, values=dict(constants))
                self._built[variant] = OfferedKernel(program, self._entries[dtype] or None)
            except (BadInput, OperatorError) as error:
                self._built[variant] = error if isinstance(error, OperatorError) else OperatorError(str(error))
        if isinstance(built := self._built[variant], OperatorError):
            raise built.copied()
        return built

    def _call_of(self, case: Case) -> tuple[KernelCall, dict[int, str]]:
        """With the name of the tensor that each pointer is given."""
        kernel, launch = self.kernel(case.chip, case.dtype, tuple(case.constants.items())), self._companion.launch
        names = [*case.tensors, *([WORKSPACE] if self._companion.workspace_bytes else [])]

        def tensor(parameter: KernelParameter, name: object) -> str:
            if not isinstance(name, str) or name not in names:
                raise BadInput(f"{parameter.name} is a pointer, so give {words.listed(map(repr, names), 'or')}.")
            if name != WORKSPACE:
                require_dtype(parameter, case.dtype_of(name))
            return name

        assert launch
        with blaming(launch):
            given = list(launch(case))
        try:
            blocks, parameters, values = kernel.bind(given, tensor)
        except BadInput as error:
            raise OperatorError(f"{place_of(launch)}: {error}") from None
        tensors = {at: value for at, value in enumerate(values) if isinstance(value, str)}
        plain = [BytesArgument(b"") if isinstance(value, str) else value for value in values]
        return KernelCall(kernel.name, kernel.library, kernel.site, blocks, parameters, plain, (), case.chip), tensors

    def tiling(self, case: Case, why: Why) -> Tiling:
        call, _ = self._call(case)
        data, key, workspace = (
            PackedArguments(call, {}),
            list(self._entries).index(case.dtype),
            self._companion.workspace_bytes,
        )
        self.fields[key] = data.layout.fields
        with blaming(workspace or self.tiling):
            n_bytes = workspace(case) if workspace else 0
        return Tiling(call.blocks, data.values, key, self._entries[case.dtype] or name_of(call.name), n_bytes)

    def record(self, job: Job, inputs: Mapping[str, Array] | None) -> Recorded:
        call, tensors = self._call(job.case)
        contents, declared = contents_at_launch(job.case, inputs), declared_tensors(job)
        arguments: list[Argument] = [BytesArgument(np.int64(call.site).tobytes())]
        placed: dict[str, int] = {}
        for at, value in enumerate(PackedArguments(call, {}).call_with(job.tiling).values):
            if (name := tensors.get(at)) is None:
                arguments.append(value)
            elif name in placed:
                arguments.append(BytesArgument(bytes(8), pointers=[(0, placed[name], 0)]))
            else:
                tensor, placed[name] = job.tensors[name], len(arguments)
                given = declared.index(name), tensor.n_bytes, contents.get(name), tensor.is_output
                arguments.append(TensorArgument(name, *given, is_workspace=name == WORKSPACE))
        return record_launch(job, call.kernel, arguments, inputs)
