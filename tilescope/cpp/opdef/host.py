"""An operator's host code at work: it infers a case's output shapes and tiles it."""

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Shape
from tilescope.base.chips import find_chip
from tilescope.base.errors import BadInput, OperatorError, Rejected
from tilescope.base.lazy import lazy
from tilescope.cpp.build import text
from tilescope.cpp.build.constants import constants_in, with_values
from tilescope.cpp.build.toolchain import CompileError
from tilescope.cpp.opdef.folders import Folder
from tilescope.cpp.opdef.host_build import Options, build_host
from tilescope.cpp.opdef.host_program import HostProgram, Reply
from tilescope.cpp.opdef.keys import Keys
from tilescope.cpp.opdef.prototype import Column, Parameter, Prototype
from tilescope.cpp.opdef.requests import request
from tilescope.cpp.opdef.tiling_struct import Described, FieldsByKey, StructLayout
from tilescope.model import matmul_plans
from tilescope.model.case import Case
from tilescope.model.constants import Constants
from tilescope.model.declaration import Tiling, Why

FORMAT = "format"  # the attribute that Tilescope adds where an OpDef allows several
_LEVELS = {"D": "debug", "I": "info", "W": "warning", "E": "error"}


class ValuesNeeded(BadInput):
    """The host reads an input's values, and the case states none."""


class Tiled(NamedTuple):
    reply: Reply
    data: bytes
    layout: StructLayout


class Build:
    """The host as it is built for one family of chips. Most operators have the same files for all."""

    def __init__(self, folder: Folder, family: str, options: Options) -> None:
        built = build_host(folder, family, options)
        self.sources, self.dropped, self.is_whole = built.sources, built.dropped, built.is_whole
        self.program = HostProgram(built.program, folder.path)
        reply = self.program.ask("The OpDef", "describe")
        if reply.death:
            raise self.cause_of(OperatorError(str(reply.death)))
        operators = {item["name"]: item for item in reply.answer["operators"]}
        self.described: dict[str, Any] = operators.get(folder.op_type, {})
        if not self.described:
            raise OperatorError(f"OP_ADD({folder.op_type}) is not compiled: is it under an #if? --define sets a macro.")
        if not self.described["has_tiling"]:
            untiled = f"{folder.op_type} has no tiling: no IMPL_OP_OPTILING or SetTiling gives it one."
            raise self.dropped or OperatorError(untiled)
        self.keys = Keys(reply.answer["keys"])
        self._announced: list[dict[str, Any]] = reply.answer["structs"]

    def cause_of(self, death: Rejected) -> Rejected:
        """With part of the host left out, a crash cannot be put down to the operator."""
        return (death if self.is_whole or self.dropped is None else self.dropped).with_traceback(None)

    def structs(self, owner: str) -> list[Described]:
        """Those registered for this name. Under "-" are all that macros declare, and under "" those stored whole."""
        return [item["struct"] for item in self._announced if item["owner"] == owner]

    def tiling_structs(self) -> list[Described]:
        owners = {item["owner"] for item in self._announced}
        registered = [owner for owner in sorted(owners) if owner.partition("_")[0] == self.described["name"]]
        found = [struct for owner in ("", *registered) for struct in self.structs(owner)]
        return list({struct["name"]: struct for struct in found}.values())


class Host:
    def __init__(self, folder: Folder, options: Options) -> None:
        self.folder, self.options = folder, options
        self._builds: dict[object, Build | OperatorError] = {}
        self.build = lru_cache(maxsize=None)(self._build)
        self._layout = lru_cache(maxsize=64)(_layout)
        self._with_constants = lru_cache(maxsize=8)(self._rebuilt)
        first = self._first_build()
        self.prototype = Prototype(first.described, folder.tested_formats())
        self._columns_on = lru_cache(maxsize=None)(self.prototype.columns_on)
        chips = [find_chip(name) for name in self.prototype.chips or ["910B2"]]
        chips.sort(key=lambda chip: folder.has_own_kernel(chip.family))
        self.chip = next((chip for chip in chips if self._has_host(chip.family)), chips[0])
        self.fields = FieldsByKey(first.tiling_structs())
        tensors = {name.lower() for item in self.prototype.parameters for name in item.members}
        self.attr_names = [
            f"{attr.name}_attr" if attr.name.lower() in tensors else attr.name for attr in self.prototype.attrs
        ]
        taken = tensors | {name.lower() for name in self.attr_names}
        self.chooses_format = len(self.prototype.formats) > 1 and FORMAT not in taken

    @lazy
    def constants(self) -> Constants:
        """Those in the operator's own folder, of host and kernel alike."""
        files = [file for side in ("op_host", "op_kernel") for file in self.folder.files(side)]
        included = text.follow_includes(files, [*self.options.include_folders, self.folder.path])[0]
        own = (file for file in included if file in files or file.is_relative_to(self.folder.path))
        return constants_in(own, self.folder.path, self.options.defines)

    def for_case(self, case: Case) -> "Host":
        """The host as it is built with the case's constants."""
        return self._with_constants(tuple(case.constants.items())) if case.constants else self

    def _rebuilt(self, values: tuple[tuple[str, int], ...]) -> "Host":
        rewritten = with_values(self.constants, dict(values), self.folder.path)
        host = Host(self.folder, self.options._replace(rewritten=rewritten))
        host.fields = self.fields
        return host

    def _first_build(self) -> Build:
        """Any chip's host gives the OpDef, so one that cannot be built stands in the way of no other."""
        refusals = []
        for family in self.folder.likely_families():
            try:
                return self.build(family)
            except OperatorError as error:
                refusals.append(error)
        raise refusals[0]

    def _has_host(self, family: str) -> bool:
        """One with a mistake in it counts, so that the mistake is shown."""
        try:
            self.build(family)
        except OperatorError as error:
            return isinstance(error, CompileError)
        return True

    def _build(self, family: str) -> Build:
        files = tuple(self.folder.host_sources(family)), self.folder.entry(family).file
        if files not in self._builds:
            try:
                self._builds[files] = Build(self.folder, family, self.options)
            except OperatorError as error:
                self._builds[files] = error
        if isinstance(built := self._builds[files], OperatorError):
            raise built.copied()
        return built

    def column(self, case: Case) -> Column:
        dtypes = {item.name: case.dtype_of(item.members[0]) for item in self.prototype.parameters}
        if not self._has(case.chip.family, dtypes):
            others = [chip for chip in map(find_chip, self.prototype.chips) if self._has(chip.family, dtypes)]
            where = f"the {others[0].family}: add --soc {others[0].name}" if others else "a chip that Tilescope lacks"
            raise Rejected(
                f"The OpDef declares {words.listed(dict.fromkeys(dtypes.values()))} only for {where}.", "dtype"
            )
        if not self.chooses_format:
            return self.prototype.column_for(dtypes, None)
        ranks = {name: len(shape) for name, shape in (case.outputs | case.inputs).items()}
        rank = next(map(len, case.inputs.values()), 0)
        alike = [item.name for item in self.prototype.parameters if ranks.get(item.members[0], rank) == rank]
        return self.prototype.column_for(dtypes, case.attrs[FORMAT], alike)

    def _has(self, family: str, dtypes: Mapping[str, str]) -> bool:
        return any(column.dtypes == dtypes for column in self._columns_on(family))

    def dtypes_on(self, family: str) -> set[str]:
        """Those of the first tensor."""
        return {column.dtypes[self.prototype.parameters[0].name] for column in self._columns_on(family)}

    def _ask(self, verb: str, subject: str, case: Case, outputs: Mapping[str, Shape | None]) -> Reply:
        attrs = [case.attrs[name] for name in self.attr_names]
        asked = f"{verb} {request(self.prototype, case, self.column(case), outputs, attrs)}"
        reply = self.build(case.chip.family).program.ask(subject, asked)
        if reply.missing and (reply.death or reply.answer["failed"]):
            name = list(case.inputs)[reply.missing[0]]
            raise ValuesNeeded(f"{subject} reads the values of {name}, so the case must state them.", name)
        if reply.death:
            raise self.build(case.chip.family).cause_of(reply.death)
        if reply.answer["failed"]:
            raise Rejected(f"{subject} refuses this case{_reason(reply)}")
        return reply

    def inferred(self, case: Case) -> dict[str, Shape | None]:
        """The shape of each output that exists, or None where the operator does not say."""
        names = self.output_names(case)
        try:
            shapes = self._ask("infer", "Shape inference", case, dict.fromkeys(names)).answer["shapes"]
        except OperatorError as error:
            if error is not self.build(case.chip.family).dropped:
                raise
            shapes = [None] * len(names)
        followed = {item.name: case.inputs.get(item.shape_of) for item in self.prototype.outputs}
        return {
            name: followed.get(name) if shape is None else tuple(shape)
            for name, shape in zip(names, shapes, strict=True)
        }

    def output_names(self, case: Case) -> list[str]:
        return [name for item in self.prototype.outputs for name in item.members[: self._count(item, case)]]

    def _count(self, output: Parameter, case: Case) -> int:
        """A list is as long as the case states, or as an attribute such as num_split says, or as a list of inputs."""
        if not output.is_list:
            return 1
        if stated := [n for n, name in enumerate(output.members, 1) if name in case.outputs]:
            return stated[-1]
        counts = [value for name, value in case.attrs.items() if name == "N" or "num" in name.lower()]
        counts += [len(case.inputs.keys() & item.members) for item in self.prototype.inputs if item.is_list]
        count = next((count for count in counts if type(count) is int and count > 0), 2)
        if count > len(output.members):
            raise Rejected(f"{output.name} would be {count:,} tensors, and a list holds up to {len(output.members)}.")
        return count

    def tiled(self, case: Case) -> Tiled:
        reply = self._ask("tile", "The tiling", case, case.output_shapes)
        data, stored = bytes.fromhex(reply.answer["data"]), reply.answer["structs"]
        if not stored and len(known := self.build(case.chip.family).tiling_structs()) == 1:
            stored = [{"offset": 0, "struct": known[0]}]
        return Tiled(reply, data, self._layout(json.dumps(stored), len(data)))

    def _guessed_output(self, case: Case) -> str | None:
        unstated = [name for name in self.output_names(case) if name not in case.outputs | case.inputs]
        with suppress(Rejected):  # the shapes came from Python beside the folder
            inferred = self.inferred(case) if unstated else {}
            return next((name for name in unstated if inferred[name] is None), None)
        return None

    def tiling(self, case: Case, why: Why) -> Tiling:
        reply, data, layout = self.tiled(case)
        key, blocks, build = reply.answer["key"], reply.answer["blocks"], self.build(case.chip.family)
        if blocks == 0:
            file, line = build.program.place(reply.answer["blocks_place"])
            cause = f"sets block_dim to 0 at {file}:{line}" if file else "does not call SetBlockDim"
            overflows = "".join(f" At {fault.source}: {fault.text}" for fault in reply.faults[:1])
            logged = f" It logs an error{_reason(reply)}" if any(line.kind == "E" for line in reply.lines) else ""
            raise Rejected(f"The tiling {cause}, so nothing is launched.{logged}{overflows}")
        for said in reply.lines:
            why.note(said.source or "Printed", said.text, _LEVELS.get(said.kind, ""))
        for assumed in dict.fromkeys(reply.assumed):
            why.note("What did Tilescope assume?", assumed, "CANN's own figure may differ, and so may the plan")
        if not case.operator.admit and (name := self._guessed_output(case)) is not None:
            guess = f"{name} has the shape {words.shape(case.output_shapes[name])}"
            why.note("What did Tilescope assume?", guess, "the operator does not infer it; state it if it has another")
        matmul_plans.check_was_taken(case.matmul_plan, reply.matmuls)
        plans = matmul_plans.assumed_plans(reply.matmuls)
        if plans:
            ours = plans[int(case.matmul_plan) - 1 if case.matmul_plan.isdigit() else 0]
            why.note("What did Tilescope assume?", f"GetTiling gives {ours}", "CANN's own planner may choose otherwise")
        if meaning := build.keys.meaning(key):
            why.note(f"What does key {key} mean?", meaning)
        self.fields.learn(key, layout.fields)
        return Tiling(
            blocks,
            layout.read(data),
            key,
            meaning or "as the tiling sets it",
            reply.answer["workspace"],
            () if case.matmul_plan.isdigit() else plans,
        )


def _layout(stored: str, n_bytes: int) -> StructLayout:
    return StructLayout([(item["offset"], item["struct"]) for item in json.loads(stored)], n_bytes)


def _reason(reply: Reply) -> str:
    """The first error is the cause; those after it come from each caller in turn."""
    errors = [line for line in reply.lines if line.kind == "E"] or [line for line in reply.lines if not line.kind][-1:]
    if not errors:
        return ", and logs no reason."
    where = f" at {errors[0].source}" if errors[0].source else ""
    return f"{where}: {errors[0].text.rstrip('.')}."


def broadcast_or_first(case: Case) -> Shape | None:
    """The likeliest shape of an output that the operator does not infer."""
    # A list of axes or of sizes, whose values the case states, is no operand.
    operands = [shape for n, (name, shape) in enumerate(case.inputs.items()) if n == 0 or name not in case.values]
    try:
        return tuple(np.broadcast_shapes(*operands)) if operands else None
    except ValueError:
        return next(iter(case.inputs.values()))
