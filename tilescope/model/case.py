"""A case: an operator, its shapes, dtype and attributes, and a core and UB budget."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from tilescope.base import limits, parse, words
from tilescope.base.arithmetic import Shape
from tilescope.base.blame import blaming
from tilescope.base.chips import Chip, chip_with, find_chip
from tilescope.base.dtypes import ITEMSIZE, dtype_name
from tilescope.base.errors import BadInput, Rejected
from tilescope.base.families import CUBE_ONLY, FAMILIES
from tilescope.base.lazy import lazy
from tilescope.base.translation import phrase
from tilescope.model import case_parts
from tilescope.model.case_parts import bounded
from tilescope.model.declaration import Operator
from tilescope.model.matmul_plans import read_matmul_plan
from tilescope.model.registry import find_operator
from tilescope.model.tensors import Role, Tensor, fitting_column

_RECORDED = ("op", "dtype", "inputs", "attrs", "cores", "ub_bytes")
KEYS = (*_RECORDED, "soc", "dtypes", "outputs", "values", "constants", "initial", "assumed", "matmul_plan")
_KEY_SET = set(KEYS)
_VOUCHING = ("inputs", "attrs", "outputs", "values")
_BY_NAME = (*_VOUCHING, "dtypes", "constants", "initial")
_parts_of = attrgetter(*KEYS)


@dataclass(frozen=True, init=False)
class Case:
    """Values may be given as people type them. What is left out takes its default; what is unreadable raises."""

    op: str
    dtype: str
    inputs: dict[str, Shape]
    attrs: dict[str, Any]
    cores: int
    ub_bytes: int
    soc: str | None  # set only where the budget alone would suggest another chip
    dtypes: dict[str, str]  # of the tensors that do not have the one that follows from `dtype`
    outputs: dict[str, Shape]  # the shapes that are stated, not inferred
    values: dict[str, tuple[Any, ...]]  # of small inputs, flat
    constants: dict[str, int]  # of its C++, those that are not to have the value in the source
    initial: dict[str, float | str]  # what the caller leaves in an output: a number, an input's name, or "none"
    assumed: tuple[str, ...]  # the tensors and attributes that Tilescope made up, and nobody has vouched for
    matmul_plan: str  # the answer of GetTiling, if it is stated; see matmul_plans.py
    operator: Operator = field(repr=False, compare=False)

    def __init__(
        self,
        op: str | Operator,
        dtype: object = None,
        inputs: Mapping[str, Any] | None = None,
        attrs: Mapping[str, Any] | None = None,
        cores: int | str | None = None,
        ub_bytes: int | str | None = None,
        soc: str | None = None,
        dtypes: Mapping[str, Any] | None = None,
        outputs: Mapping[str, Any] | None = None,
        values: Mapping[str, Any] | None = None,
        initial: Mapping[str, Any] | None = None,
        assumed: Iterable[str] | None = None,
        constants: Mapping[str, Any] | None = None,
        matmul_plan: object = None,
    ) -> None:
        operator = find_operator(op)
        changed = operator.constants.read(constants, operator.label) if constants else {}
        if changed and operator.with_constants:
            operator = operator.with_constants(changed)
        chip = find_chip(operator.chip if soc is None else soc)
        shapes = case_parts.read_inputs(operator, inputs)
        n_cores = chip.cores if cores is None else bounded("cores", parse.integer, cores, limits.CORES)
        n_bytes = (
            chip.ub_bytes if ub_bytes is None else bounded("ub_bytes", parse.byte_count, ub_bytes, limits.UB_BYTES)
        )
        suggested = chip_with(n_cores, n_bytes) or find_chip(operator.chip)
        stated = case_parts.read_dtypes(operator, dtypes) if dtypes else {}
        if dtype is None:
            dtype = stated.get(_first_tensor(operator), default_dtype(operator)) if stated else default_dtype(operator)
        dtype = dtype_name(dtype)
        vars(self).update(
            op=operator.name,
            dtype=dtype,
            inputs=shapes,
            attrs=case_parts.read_attrs(operator, attrs, shapes),
            cores=n_cores,
            ub_bytes=n_bytes,
            soc=None if soc is None or chip is suggested else chip.name,
            dtypes=stated and _unusual(operator, dtype, stated),
            outputs=case_parts.read_outputs(operator, outputs) if outputs else {},
            values=case_parts.read_values(operator, values, shapes) if values else {},
            initial=case_parts.read_initial(operator, initial) if initial else {},
            assumed=case_parts.read_assumed(operator, assumed, inputs) if assumed or operator.first_guesses else (),
            constants=changed,
            matmul_plan=read_matmul_plan(matmul_plan) if matmul_plan else "",
            operator=operator,
            _unlisted=op if isinstance(op, Operator) else None,
        )

    @classmethod
    def from_dict(cls, given: Case | Mapping[str, Any]) -> Case:
        if isinstance(given, Case):
            return given
        if not isinstance(given, Mapping):
            raise BadInput('A case is an object like {"op": "round", "inputs": {"x": [1024]}}.')
        if "op" in given and given.keys() <= _KEY_SET:
            return cls(**given)
        values = {str(key).lower(): value for key, value in given.items() if key != "id"}
        if unknown := [key for key in values if key not in KEYS]:
            raise BadInput(f"A case has no key {words.quoted(unknown[0])}. Its keys are {words.listed(KEYS)}.")
        if "op" not in values:
            raise BadInput("The case names no operator: add op.", "op")
        return cls(**values)

    def to_dict(self) -> dict[str, Any]:
        """The case as records hold it."""
        parts = {key: getattr(self, key) for key in _RECORDED} | {"inputs": self.inputs | self.stated_inputs}
        more: dict[str, Any] = {"dtypes": self._recorded_dtypes, "outputs": self.outputs, "values": self.values}
        more |= {"initial": self.initial, "assumed": self.assumed, "matmul_plan": self.matmul_plan}
        more["constants"] = self.constants
        return {key: parse.as_json(part) for key, part in (parts | {k: v for k, v in more.items() if v}).items()}

    def replace(self, **changes: Any) -> Case:
        """What is stated about one part and no longer fits follows the change, unless it is given anew."""
        parts: dict[str, Any] = dict(zip(KEYS, _parts_of(self), strict=True))
        parts |= changes if "inputs" in changes else {"inputs": self.stated_inputs, **changes}
        parts["op"] = changes.get("op") or vars(self)["_unlisted"] or self.op
        if self.operator.is_program and parts["constants"] != self.constants and parts["inputs"] == self.stated_inputs:
            del parts["inputs"], parts["outputs"]  # its sizes follow its constants
            return Case(**parts)
        if not (self.dtypes or self.outputs or self.values):
            return Case(**parts)
        bare = Case(**{key: part for key, part in parts.items() if key not in ("dtypes", "outputs", "values")})
        moved = {old: bare.inputs[name] for name, old in reversed(self.inputs.items()) if name in bare.inputs}
        kept: dict[str, Any] = {
            "dtypes": self.dtypes if can_have(self.operator, bare.dtype, self.dtypes) else None,
            "outputs": {name: moved.get(shape, shape) for name, shape in self.outputs.items()},
            "values": {
                name: values for name, values in self.values.items() if bare.inputs.get(name) == self.inputs[name]
            },
        }
        return Case(**parts | kept | changes)

    def assuming(self, *names: str) -> Case:
        """With these tensors or attributes marked as made up, so that an error which needs them is a doubt."""
        return self.replace(assumed=(*self.assumed, *names))

    def stating(self, **parts: Any) -> Case:
        """With what the user says of some tensors and attributes, which is then no longer assumed."""
        by_name = {part: parts.pop(part, None) or {} for part in _BY_NAME}
        said = {str(name).strip().lower() for part in _VOUCHING for name in by_name[part]}
        held = {part: self.stated_inputs if part == "inputs" else getattr(self, part) for part in _BY_NAME}
        changes = {part: held[part] | dict(given) for part, given in by_name.items() if given}
        budget = {"cores": None, "ub_bytes": None} if parts.get("soc") else {}
        return self.replace(
            **budget | parts | changes, assumed=[one for one in self.assumed if one.lower() not in said]
        )

    def constant(self, name: str) -> int:
        """Its value in this case's build."""
        return self.constants.get(name, self.operator.constants[name].value)

    def initial_of(self, output: str) -> float | str | None:
        """What an output holds at the launch: a number, the values of the input so named, or nothing."""
        if (stated := self.initial.get(output)) is not None:
            return None if stated == case_parts.LEFT_OUT else stated
        return next(item.initial for item in self.operator.results if item.name == output)

    @property
    def stated_inputs(self) -> dict[str, Any]:
        """An optional input that would otherwise follow the others must be left out in so many words."""
        if self.operator.is_program:  # only those that are not as it launches them
            follows = {item.name: item.follows(self.inputs) for item in self.operator.inputs if item.follows}
            return {name: shape for name, shape in self.inputs.items() if shape != follows[name]}
        optional = [item.name for item in self.operator.inputs if item.optional and item.follows]
        return self.inputs | {name: case_parts.LEFT_OUT for name in optional if name not in self.inputs}

    @property
    def _recorded_dtypes(self) -> dict[str, str]:
        if not self.operator.own_dtypes or not can_have(self.operator, self.dtype, self.dtypes):
            return self.dtypes
        implied = "y" if self.operator.output_dtype else None  # as records have always left it
        names = [name for name in self.operator.own_dtypes if name != implied]
        return {name: self.dtype_of(name) for name in names if self.dtype_of(name) != self.dtype} | self.dtypes

    def __hash__(self) -> int:
        return hash((self.op, self.dtype, tuple(self.inputs.values()), self.cores, self.ub_bytes))

    def __str__(self) -> str:
        parts = [self.operator.label, self.dtype]
        parts += [f"{name}={words.shape(shape)}" for name, shape in self.inputs.items()]
        parts += [
            f"{attr.name}={words.shape(value) if attr.kind == 'shape' else parse.as_text(value)}"
            for attr in self.operator.attrs
            if (value := self.attrs[attr.name]) != attr.default
        ]
        parts += [f"{name}={words.shape(shape)}" for name, shape in self.outputs.items()]
        parts += [f"{name}:{dtype}" for name, dtype in self.dtypes.items()]
        parts += [f"{name} holds {words.shape(values)}" for name, values in self.values.items()]
        parts += [f"{name}={value}" for name, value in self.constants.items()]
        parts += [f"{name} starts as {parse.as_text(held)}" for name, held in self.initial.items()]
        if self.matmul_plan:
            parts.append(f"matmul plan {self.matmul_plan if self.matmul_plan.isdigit() else 'as given'}")
        return " ".join(parts)

    @property
    def itemsize(self) -> int:
        return ITEMSIZE[self.dtype]

    @property
    def chip(self) -> Chip:
        """The chip that was named, else the preset with this budget, else the operator's own."""
        return (None if self.soc else chip_with(self.cores, self.ub_bytes)) or find_chip(self.soc or self.operator.chip)

    @property
    def cube_cores(self) -> int:
        """They follow from `cores`, the vector cores, by the chip's ratio."""
        return CUBE_ONLY.blocks_at_once(FAMILIES[self.chip.family], self.cores)

    @property
    def cube_bytes(self) -> dict[str, int]:
        """The size of each of a Cube core's memories, by names such as "L1" and "L0C"."""
        return {memory.name: size for memory, size in FAMILIES[self.chip.family].cube.memories.items()}

    @property
    def what_if(self) -> str | None:
        """Why no real chip runs this case as shown, if that is so."""
        chip, families = self.chip, self.operator.families
        if families and chip.family not in families:
            return phrase(
                "What-if: this tiling ships on {families} chips, and {name} does not run it.",
                families=words.listed(families),
                name=chip.name,
            )
        if (self.cores, self.ub_bytes) != (chip.cores, chip.ub_bytes):
            return phrase(
                "What-if: {name} has {cores} and {ub_bytes:,} B of UB.",
                name=chip.name,
                cores=words.count(chip.cores, "core"),
                ub_bytes=chip.ub_bytes,
            )
        return None

    @lazy
    def output_shapes(self) -> dict[str, Shape]:
        shapes: dict[str, Shape] = {}
        for item in self.operator.results:
            if item.name in self.outputs or item.name in self.inputs:
                shapes[item.name] = (self.outputs | self.inputs)[item.name]
            elif item.shape is None:
                raise BadInput(f"{item.name}: {self.operator.label} cannot infer this shape, so give it.", item.name)
            else:
                # The function sees a case with only the earlier outputs, so that it can ask for `sizes`.
                with blaming(item.shape):
                    if (shape := item.shape(self.with_output_shapes(shapes))) is not None or not item.optional:
                        shapes[item.name] = tuple(map(int, shape))
        return shapes

    def with_output_shapes(self, shapes: Mapping[str, Shape]) -> Case:
        """For a function that helps to work them out, and so must not ask for them in turn."""
        shown = object.__new__(Case)
        vars(shown).update(vars(self), output_shapes=dict(shapes))
        return shown

    @property
    def output_name(self) -> str:
        """Of the first output."""
        return self.operator.results[0].name

    @property
    def output_shape(self) -> Shape:
        return self.output_shapes[self.output_name]

    @property
    def axis_names(self) -> Sequence[str]:
        if self.operator.axes:
            with blaming(self.operator.axes):
                return self.operator.axes(self)
        return [f"axis {axis}" for axis in range(len(self.output_shape))]

    def shape_of(self, tensor: str) -> Shape:
        return self.inputs[tensor] if tensor in self.inputs else self.output_shapes[tensor]

    def dtype_of(self, tensor: str) -> str:
        return self.own_dtypes.get(tensor, self.dtype)

    @lazy
    def own_dtypes(self) -> dict[str, str]:
        """Of the tensors that need not have `dtype`. Raises Rejected for a combination that the operator lacks."""
        return _resolved(self.operator, self.dtype, self.dtypes)

    @property
    def sizes(self) -> dict[str, int]:
        """The elements of each input and output."""
        return {name: math.prod(shape) for name, shape in (self.inputs | self.output_shapes).items()}

    @property
    def tensors(self) -> dict[str, Tensor]:
        """The inputs that are present, and then the outputs."""
        roles: dict[str, Role] = dict.fromkeys(self.inputs, "input")
        filled = [*roles, *(name for name in self.output_shapes if self.initial_of(name) is not None)]
        roles |= {name: "updated" if name in filled else "output" for name in self.output_shapes}
        return {name: Tensor(name, role, self.shape_of(name), self.dtype_of(name)) for name, role in roles.items()}


def _first_tensor(operator: Operator) -> str:
    return (operator.inputs or operator.results)[0].name


def _resolved(operator: Operator, dtype: str, stated: Mapping[str, str]) -> dict[str, str]:
    if stated.get(first := _first_tensor(operator), dtype) != dtype and operator.inputs:
        raise Rejected(f"The case's dtype is that of {first}, but they are {dtype} and {stated[first]}.", "dtype")
    if operator.dtype_columns:
        return dict(fitting_column(operator.dtype_columns, {first: dtype, **stated}))
    for name, wanted in stated.items():
        if wanted not in (allowed := operator.own_dtypes.get(name, (dtype,))):
            raise Rejected(f"{name} cannot be {wanted}. It is {words.listed(allowed, 'or')}.", "dtype")
    return {name: stated.get(name, allowed[0]) for name, allowed in operator.own_dtypes.items()}


def can_have(operator: Operator, dtype: str, stated: Mapping[str, str]) -> bool:
    try:
        _resolved(operator, dtype, stated)
    except Rejected:
        return False
    return True


def _unusual(operator: Operator, dtype: str, stated: dict[str, str]) -> dict[str, str]:
    """The fewest of the stated dtypes that mean the same, so that equal cases are equal."""
    if not can_have(operator, dtype, stated):
        return stated
    meant = _resolved(operator, dtype, stated)
    for name in reversed(list(stated)):
        fewer = {other: value for other, value in stated.items() if other != name}
        stated = fewer if _resolved(operator, dtype, fewer) == meant else stated
    return stated


def default_dtype(operator: Operator) -> str:
    return "float32" if "float32" in operator.dtypes else operator.dtypes[0]


def examples(operator: Operator) -> dict[str, Case]:
    """An operator's named examples. Between them they reach each of its modes."""
    return {name: Case.from_dict({"op": operator.name, **given}) for name, given in operator.examples.items()}
