"""A case: an operator, its shapes, dtype and attributes, and a core and UB budget."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from tilescope.base import limits, parse, words
from tilescope.base.arithmetic import Shape
from tilescope.base.blame import blaming
from tilescope.base.chips import Chip, chip_with, find_chip
from tilescope.base.dtypes import ITEMSIZE, dtype_name
from tilescope.base.errors import BadInput
from tilescope.model.declaration import Attr, Input, Operator
from tilescope.model.registry import find_operator

OUTPUT = "y"
_KEYS = ("op", "dtype", "inputs", "attrs", "cores", "ub_bytes", "soc")
_KEY_SET = set(_KEYS)
_READERS: dict[str, Callable[[object], Any]] = {
    "int": parse.integer,
    "float": parse.real,
    "bool": parse.boolean,
    "number": parse.number,
    "shape": parse.shape,
}
_T = TypeVar("_T")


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
    operator: Operator = field(repr=False, compare=False)

    def __init__(
        self,
        op: str,
        dtype: object = None,
        inputs: Mapping[str, Any] | None = None,
        attrs: Mapping[str, Any] | None = None,
        cores: int | str | None = None,
        ub_bytes: int | str | None = None,
        soc: str | None = None,
    ) -> None:
        operator = find_operator(op)
        chip = find_chip(operator.chip if soc is None else soc)
        shapes = _read_inputs(operator, inputs)
        n_cores = chip.cores if cores is None else _bounded("cores", parse.integer, cores, limits.CORES)
        n_bytes = (
            chip.ub_bytes if ub_bytes is None else _bounded("ub_bytes", parse.byte_count, ub_bytes, limits.UB_BYTES)
        )
        suggested = chip_with(n_cores, n_bytes) or find_chip(operator.chip)
        vars(self).update(
            op=operator.name,
            dtype=default_dtype(operator) if dtype is None else dtype_name(dtype),
            inputs=shapes,
            attrs=_read_attrs(operator, attrs, shapes),
            cores=n_cores,
            ub_bytes=n_bytes,
            soc=None if soc is None or chip is suggested else chip.name,
            operator=operator,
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
        if unknown := [key for key in values if key not in _KEYS]:
            raise BadInput(f"A case has no key {words.quoted(unknown[0])}. Its keys are {words.listed(_KEYS)}.")
        if "op" not in values:
            raise BadInput("The case names no operator: add op.", "op")
        return cls(**values)

    def to_dict(self) -> dict[str, Any]:
        """The case as records hold it."""
        return {key: parse.as_json(getattr(self, key)) for key in _KEYS if key != "soc"}

    def replace(self, **changes: Any) -> Case:
        return Case(**{key: getattr(self, key) for key in _KEYS} | changes)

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
        return " ".join(parts)

    @property
    def itemsize(self) -> int:
        return ITEMSIZE[self.dtype]

    @property
    def chip(self) -> Chip:
        """The chip that was named, else the preset with this budget, else the operator's own."""
        return (None if self.soc else chip_with(self.cores, self.ub_bytes)) or find_chip(self.soc or self.operator.chip)

    @property
    def what_if(self) -> str | None:
        """Why no real chip runs this case as shown, if that is so."""
        chip, families = self.chip, self.operator.families
        if families and chip.family not in families:
            return f"What-if: this tiling ships on {words.listed(families)} chips, and {chip.name} does not run it."
        if (self.cores, self.ub_bytes) != (chip.cores, chip.ub_bytes):
            return f"What-if: {chip.name} has {words.count(chip.cores, 'core')} and {chip.ub_bytes:,} B of UB."
        return None

    @property
    def output_shape(self) -> Shape:
        with blaming(self.operator.output_shape):
            return tuple(map(int, self.operator.output_shape(self)))

    @property
    def axis_names(self) -> Sequence[str]:
        if self.operator.axes:
            with blaming(self.operator.axes):
                return self.operator.axes(self)
        return [f"axis {axis}" for axis in range(len(self.output_shape))]

    def shape_of(self, tensor: str) -> Shape:
        return self.output_shape if tensor == OUTPUT else self.inputs[tensor]

    def dtype_of(self, tensor: str) -> str:
        return (self.operator.output_dtype if tensor == OUTPUT else None) or self.dtype

    @property
    def sizes(self) -> dict[str, int]:
        """The elements of each input and of the output."""
        return {name: math.prod(self.shape_of(name)) for name in (*self.inputs, OUTPUT)}


def default_dtype(operator: Operator) -> str:
    return "float32" if "float32" in operator.dtypes else operator.dtypes[0]


def examples(operator: Operator) -> dict[str, Case]:
    """An operator's named examples. Between them they reach each of its modes."""
    return {name: Case.from_dict({"op": operator.name, **given}) for name, given in operator.examples.items()}


def _read(name: str, reader: Callable[[object], _T], value: object) -> _T:
    try:
        return reader(value)
    except BadInput as error:
        raise BadInput(f"{name}: {error}", name) from None


def _bounded(name: str, reader: Callable[[object], int], value: object, most: int) -> int:
    if not 0 <= (number := _read(name, reader, value)) <= most:
        raise BadInput(f"{name}: {number:,} is outside the range from 1 to {most:,}.", name)
    return number


def _by_name(operator: Operator, kind: str, declared: Sequence[Input | Attr], given: object) -> Mapping[str, Any]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise BadInput(f"The {kind}s of a case map names to values.")
    if given.keys() <= {item.name for item in declared}:
        return given
    names = {item.name.lower(): item.name for item in declared}
    try:
        return {names[str(name).strip().lower()]: value for name, value in given.items()}
    except KeyError as unknown:
        has = words.listed(names.values())
        raise BadInput(f"{operator.label} has no {kind} {words.quoted(unknown.args[0])}. It has {has}.") from None


def _read_inputs(operator: Operator, inputs: object) -> dict[str, Shape]:
    given = _by_name(operator, "input", operator.inputs, inputs)
    shapes: dict[str, Shape] = {}
    for item in operator.inputs:
        if (value := given.get(item.name)) is not None:
            shapes[item.name] = _read(item.name, parse.shape, value)
        elif item.follows:
            with blaming(item.follows):
                shapes[item.name] = tuple(item.follows(shapes))
        else:
            raise BadInput(f"{item.name}: give a shape like 8,64,56, or [] for a scalar.", item.name)
    return shapes


def _read_attrs(operator: Operator, attrs: object, shapes: Mapping[str, Shape]) -> dict[str, Any]:
    given = _by_name(operator, "attribute", operator.attrs, attrs)
    values = {}
    for attr in operator.attrs:
        if (value := given.get(attr.name)) is None:
            if attr.default is None:
                raise BadInput(f"{attr.name}: {operator.label} needs this attribute. {attr.help}".strip(), attr.name)
            values[attr.name] = attr.default(shapes) if callable(attr.default) else attr.default
        elif attr.kind != "choice":
            values[attr.name] = _read(attr.name, _READERS[attr.kind], value)
        elif choice := [choice for choice in attr.choices if choice.lower() == str(value).strip().lower()]:
            values[attr.name] = choice[0]
        else:
            raise BadInput(f"{attr.name}: {words.quoted(value)} is not {words.listed(attr.choices, 'or')}.", attr.name)
    return values
