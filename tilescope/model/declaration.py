"""What an operator declares about itself. Forms, flags, validation and help all come from this."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array, Shape
from tilescope.base.blame import place_of_caller
from tilescope.base.chips import find_chip
from tilescope.base.dtypes import FLOATS, dtype_name

Case: TypeAlias = Any  # the class is built on this module, so it cannot be named here
AttrKind = Literal["int", "float", "bool", "number", "shape", "choice"]
NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
# Inputs and attributes go by their names in links and CSV files, beside these.
_RESERVED = ("y", "op", "operator", "dtype", "soc", "chip", "cores", "ub", "ub_bytes", "edit", "id")


@dataclass(frozen=True)
class Input:
    """An input tensor. `follows` gives its shape from the earlier inputs' shapes when it is left out."""

    name: str
    help: str = ""
    follows: Callable[[Mapping[str, Shape]], Shape] | None = None


@dataclass(frozen=True)
class Attr:
    """An attribute. With no default it is required; a callable default is given the inputs' shapes."""

    name: str
    kind: AttrKind
    default: Any = None
    help: str = ""
    choices: tuple[str, ...] = ()
    on_device: bool = False  # the kernel may read it, as Fill reads its value from global memory

    def __post_init__(self) -> None:
        if self.kind not in get_args(AttrKind):
            raise ValueError(f"an attribute's kind is {words.listed(map(repr, get_args(AttrKind)), 'or')}")
        if self.kind == "choice" and not self.choices:
            raise ValueError("a choice needs its choices")


@dataclass(frozen=True)
class Field:
    """One field of the tiling data. `ctype` is a NumPy type name; None marks a value that is shown but not stored."""

    name: str
    help: str = ""
    ctype: str | None = "int64"
    shape: Shape = ()
    shown: bool = True  # False for bytes of the struct that no plan sets
    length: str | None = None  # the field that says how many entries of each row are in use
    is_block_dim: bool = False  # it repeats the block count, which is otherwise no part of the struct

    def __post_init__(self) -> None:
        if self.ctype is not None and (not isinstance(self.ctype, str) or np.dtype(self.ctype).kind not in "biuf"):
            raise TypeError("a field's ctype is the name of a NumPy number type, such as 'uint32'")


class Decision(NamedTuple):
    question: str
    numbers: str
    answer: str


class Why:
    """Collects a tiling's decisions as it takes them."""

    def __init__(self) -> None:
        self._taken: list[tuple[str, str, object]] = []

    @property
    def decisions(self) -> list[Decision]:
        """Made only when asked for: a sweep plans thousands of cases and reads the decisions of a few."""
        return [
            Decision(question, numbers, f"{answer:,}" if type(answer) is int else str(answer))
            for question, numbers, answer in self._taken
        ]

    def ask(self, question: str, holds: bool, numbers: str = "") -> bool:
        """Record a branch, and return `holds` so that the call can stand in an `if`."""
        self._taken.append((question, numbers, "yes" if holds else "no"))
        return holds

    def note(self, question: str, answer: object, numbers: str = "") -> None:
        """Record a computed value and how it came about."""
        self._taken.append((question, numbers, answer))


class Tiling(NamedTuple):
    """What a tiling function returns. `mode` is the branch taken, in a few plain words."""

    block_dim: int
    fields: dict[str, Any]
    key: int = 0
    mode: str = "one mode"
    workspace_bytes: int = 0


def first_input_shape(case: Case) -> Shape:
    shape: Shape = next(iter(case.inputs.values()))
    return shape


@dataclass(frozen=True, eq=False, kw_only=True)
class Operator:
    """An operator, built in or a user's own. docs/own-operator.md describes each argument."""

    name: str
    tiling: Callable[[Case, Why], Tiling]
    kernel: Callable[[Any], Any]
    definition: Callable[..., Array]
    examples: Mapping[str, Mapping[str, Any]]
    inputs: Sequence[Input] = (Input("x"),)
    attrs: Sequence[Attr] = ()
    dtypes: Sequence[str] = FLOATS
    fields: Sequence[Field] | Mapping[int, Sequence[Field]] = ()
    output_shape: Callable[[Case], Shape] = first_input_shape
    output_dtype: str | None = None
    axes: Callable[[Case], Sequence[str]] | None = None
    sources: Callable[[Case, Array], Mapping[str, Array]] | None = None
    tolerance: Mapping[str, float] = field(default_factory=dict)
    title: str = ""
    summary: str = ""
    group: str = "Your own"
    rank: int = 100  # place in the operator picker
    chip: str = "950PR_9589"
    families: Sequence[str] = ()
    control_notes: Callable[[Case], Mapping[str, str]] | None = None
    picture_axes: Callable[[Case], tuple[int, int] | None] | None = None
    place: str = field(default_factory=place_of_caller, init=False, repr=False)  # the file and line that declare it

    def __post_init__(self) -> None:
        """Raising here puts a mistake down to the line that declares the operator."""
        for name in ("tiling", "kernel", "definition", "output_shape"):
            if not callable(getattr(self, name)):
                raise TypeError(f"{name} must be a function")
        for name, kind in (("name", str), ("title", str), ("summary", str), ("rank", int), ("tolerance", Mapping)):
            if not isinstance(getattr(self, name), kind):
                raise TypeError(f"{name} must be of type {kind.__name__}")
        _require_list("inputs", self.inputs, Input)
        _require_list("attrs", self.attrs, Attr)
        _require_list("dtypes", self.dtypes, str)
        _require_list("families", self.families, str)
        for fields in self.fields.values() if isinstance(self.fields, Mapping) else [self.fields]:
            _require_list("fields", fields, Field)
        parameters = [*(item.name for item in self.inputs), *(attr.name for attr in self.attrs)]
        for name in (self.name, *parameters):
            if not NAME.fullmatch(name):
                raise ValueError(f"{name!r} is not a name: use letters, digits and _, and begin with a letter")
        taken = [*_RESERVED, *map(str.lower, parameters)]
        if clashing := [name for name in parameters if taken.count(name.lower()) > 1]:
            raise ValueError(f"the name {clashing[0]!r} is taken: call this input or attribute something else")
        if not self.dtypes:
            raise ValueError("dtypes needs at least one dtype")
        find_chip(self.chip)
        output_dtype = self.output_dtype and dtype_name(self.output_dtype)
        vars(self).update(dtypes=tuple(map(dtype_name, self.dtypes)), output_dtype=output_dtype)

    @property
    def label(self) -> str:
        return self.title or self.name

    def fields_of(self, key: int) -> Sequence[Field]:
        return self.fields.get(key, ()) if isinstance(self.fields, Mapping) else self.fields


def _require_list(name: str, items: object, kind: type) -> None:
    if not isinstance(items, list | tuple) or not all(isinstance(item, kind) for item in items):
        raise TypeError(f"{name} must be a list of {kind.__name__} values")
