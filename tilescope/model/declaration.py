"""What an operator declares about itself. Forms, flags, validation and help all come from this."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array, Shape
from tilescope.base.blame import folder_of_caller, place_of_caller
from tilescope.base.chips import find_chip
from tilescope.base.dtypes import FLOATS, dtype_name
from tilescope.base.lazy import lazy
from tilescope.base.translation import phrase
from tilescope.model.constants import Constants
from tilescope.model.matmul_plans import AssumedPlan
from tilescope.model.tensors import WORKSPACE, AnyCase, Golden, Input, Output, Workspace, first_input_shape, own_dtypes

AttrKind = Literal["int", "float", "bool", "number", "shape", "choice", "text", "ints", "floats", "rows"]
NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
# Tensors and attributes go by their names in links and CSV files, beside these.
RESERVED = ("op", "operator", "dtype", "soc", "chip", "cores", "ub", "ub_bytes", "edit", "id")
_YES, _NO = phrase("yes"), phrase("no")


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
    offset: int | None = None  # in bytes, where the struct's own compiler has said

    def __post_init__(self) -> None:
        if self.ctype is not None and (not isinstance(self.ctype, str) or np.dtype(self.ctype).kind not in "biuf"):
            raise TypeError("a field's ctype is the name of a NumPy number type, such as 'uint32'")


class LaterStruct(NamedTuple):
    """A shorter struct in which a later version of the operator sends the same plan."""

    n_bytes: int
    fields: Callable[[bytes, int | None], Sequence[Field] | None]  # of these bytes and key; None if they are not it
    derive: Callable[[Mapping[str, Any]], dict[str, Any]]  # the plan's other fields, as that kernel works them out


class Leeway(NamedTuple):
    """A tolerance as contests state it. It takes the place of the operator's own."""

    relative: float | None = None
    absolute: float | None = None
    bad_share: float = 0  # of an output's elements, which may be off by any amount
    is_independent: bool = False  # the definition is another implementation, with roundings of its own


class Decision(NamedTuple):
    question: str
    numbers: str
    answer: str


class Why:
    """Collects a tiling's decisions as it takes them. Any `values` fill the {names} in `numbers`."""

    def __init__(self) -> None:
        self._taken: list[tuple[str, str, dict[str, object], object]] = []

    @property
    def decisions(self) -> list[Decision]:
        """Made only when asked for: a sweep plans thousands of cases and reads the decisions of a few."""
        return [
            Decision(
                phrase(str(question)),
                phrase(str(numbers), **values),
                f"{answer:,}" if type(answer) is int else str(answer),
            )
            for question, numbers, values, answer in self._taken
        ]

    def ask(self, question: str, holds: bool, numbers: str = "", **values: object) -> bool:
        """Record a branch, and return `holds` so that the call can stand in an `if`."""
        self._taken.append((question, numbers, values, _YES if holds else _NO))
        return holds

    def note(self, question: str, answer: object, numbers: str = "", **values: object) -> None:
        """Record a computed value and how it came about."""
        self._taken.append((question, numbers, values, answer))


class Tiling(NamedTuple):
    """What a tiling function returns. `mode` is the branch taken, in a few plain words."""

    block_dim: int
    fields: dict[str, Any]
    key: int = 0
    mode: str = "one mode"
    workspace_bytes: int = 0
    assumed_plans: tuple[AssumedPlan, ...] = ()  # of a matmul in C++; the first is the one in `fields`


@dataclass(frozen=True, eq=False, kw_only=True)
class Operator:
    """An operator, built in or a user's own. docs/authoring.md describes each argument."""

    name: str
    tiling: Callable[[AnyCase, Why], Tiling]
    kernel: Any  # a function that gives loop nests, or a recorder
    definition: Callable[..., Any] | None = None
    examples: Mapping[str, Mapping[str, Any]]
    inputs: Sequence[Input] = (Input("x"),)
    outputs: Sequence[Output] = ()  # by default one, y, with output_shape and output_dtype
    workspace: Workspace | None = None
    attrs: Sequence[Attr] = ()
    dtypes: Sequence[str] = FLOATS
    dtype_columns: Sequence[Mapping[str, str]] = ()  # the legal combinations, each giving every tensor's dtype
    fields: Sequence[Field] | Mapping[int, Sequence[Field]] = ()
    later_struct: LaterStruct | None = None
    output_shape: Callable[[AnyCase], Shape] = first_input_shape
    output_dtype: str | None = None
    axes: Callable[[AnyCase], Sequence[str]] | None = None
    sources: Callable[[AnyCase, Array], Mapping[str, Array]] | None = None
    tolerance: Mapping[str, float] = field(default_factory=dict)
    absolute_tolerance: Mapping[str, float] = field(default_factory=dict)
    title: str = ""
    summary: str = ""
    group: str = "Your own"
    rank: int = 100  # place in the operator picker
    chip: str = "950PR_9589"
    families: Sequence[str] = ()
    control_notes: Callable[[AnyCase], Mapping[str, str]] | None = None
    picture_axes: Callable[[AnyCase], tuple[int, int] | None] | None = None
    # The rest is set by Tilescope, for C++ and for the user's own tests.
    first_guesses: Callable[[], Sequence[str]] | None = field(default=None, repr=False)  # in the first example
    first_is_guess: Callable[[], bool] | None = field(default=None, repr=False)  # no test of the user's gave it
    dtypes_on: Callable[[str], Collection[str]] | None = field(default=None, repr=False)  # a family of chips
    wrapper: str | None = field(default=None, repr=False)  # the file of an aclnn call that may broadcast
    admit: Callable[[AnyCase], object] | None = field(default=None, repr=False)  # raises if the definition refuses
    undefined_attrs: Sequence[str] = field(default=(), repr=False)  # those that the definition does not take
    golden_for: Callable[[AnyCase], Golden | None] | None = field(default=None, repr=False)  # from a data script
    loaded_by: Sequence[str] = field(default=(), repr=False)  # the options of a command that would load it alone
    leeway: Leeway = field(default_factory=Leeway, repr=False)
    constants: Constants = field(default_factory=Constants, repr=False)  # of its C++, which a case may set
    # Of a program's launch: what its inputs hold, flat, and the launch that it makes with other constants.
    own_inputs: Mapping[str, Array] | None = field(default=None, repr=False)
    with_constants: Callable[[Mapping[str, int]], Operator] | None = field(default=None, repr=False)
    folder: Path | None = field(default_factory=folder_of_caller, repr=False)  # that lines of source count from
    place: str = field(default_factory=place_of_caller, init=False, repr=False)  # the file and line that declare it
    # Every output, whether declared as such or by output_shape and output_dtype.
    results: Sequence[Output] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        """Raising here puts a mistake down to the line that declares the operator."""
        functions: dict[str, object] = {"tiling": self.tiling, "output_shape": self.output_shape}
        functions |= {} if self.definition is None else {"definition": self.definition}
        for name, function in (functions | {"kernel": getattr(self.kernel, "record", self.kernel)}).items():
            if not callable(function):
                raise TypeError(f"{name} must be a function")
        kinds: dict[str, Any] = {"name": str, "title": str, "summary": str, "rank": int}
        for name, kind in (kinds | dict.fromkeys(("tolerance", "absolute_tolerance"), Mapping)).items():
            if not isinstance(getattr(self, name), kind):
                raise TypeError(f"{name} must be of type {kind.__name__}")
        _require_list("inputs", self.inputs, Input)
        _require_list("outputs", self.outputs, Output)
        _require_list("attrs", self.attrs, Attr)
        _require_list("dtypes", self.dtypes, str)
        _require_list("families", self.families, str)
        for fields in self.fields.values() if isinstance(self.fields, Mapping) else [self.fields]:
            _require_list("fields", fields, Field)
        if not isinstance(self.workspace, Workspace | None):
            raise TypeError("workspace must be a Workspace(...)")
        if not self.dtypes:
            raise ValueError("dtypes needs at least one dtype")
        find_chip(self.chip)
        output_dtype = self.output_dtype and dtype_name(self.output_dtype)
        vars(self).update(
            dtypes=tuple(map(dtype_name, self.dtypes)),
            output_dtype=output_dtype,
            tolerance=_by_dtype(self.tolerance),
            absolute_tolerance=_by_dtype(self.absolute_tolerance),
            results=tuple(self.outputs) or (Output("y", "", self.output_shape, output_dtype),),
        )
        self._check_names()
        _ = self.own_dtypes

    def _check_names(self) -> None:
        inputs = [item.name for item in self.inputs]
        # A declared output may have an input's name, and then updates it in place.
        outputs = [item.name for item in self.results if not (self.outputs and item.name in inputs)]
        names = [*inputs, *outputs, *(attr.name for attr in self.attrs)]
        for name in (self.name, *names):
            if not NAME.fullmatch(name):
                raise ValueError(f"{name!r} is not a name: use letters, digits and _, and begin with a letter")
        taken = [*map(str.lower, names), *([WORKSPACE] if self.workspace else [])]
        if clashing := [name for name in names if taken.count(name.lower()) > 1]:
            advice = "" if self.outputs or clashing[0] != "y" else ", or name the output with outputs=[Output(...)]"
            raise ValueError(f"the name {clashing[0]!r} is taken: call this input or attribute something else{advice}")

    @lazy
    def own_dtypes(self) -> dict[str, tuple[str, ...]]:
        """For each tensor whose dtype need not be the case's: those that it may have, the default first."""
        tensors: list[Input | Output] = [*self.inputs, *self.results]
        if not self.dtype_columns:
            return {item.name: own for item in tensors if (own := own_dtypes(item))}
        first = tensors[0].name
        return {
            item.name: tuple(dict.fromkeys(column[item.name] for column in self.dtype_columns))
            for item in tensors
            if any(column[item.name] != column[first] for column in self.dtype_columns)
        }

    def but(self, **changes: Any) -> Operator:
        changed = replace(self, **changes)
        vars(changed)["place"] = self.place
        return changed

    @property
    def label(self) -> str:
        return self.title or self.name

    @property
    def is_recorded(self) -> bool:
        """Its kernel must run before anything is known of it, and what it does may depend on its data."""
        return hasattr(self.kernel, "record")

    @property
    def is_program(self) -> bool:
        """Whether it is a launch that was seen, so that its tensors' sizes and contents are facts."""
        return self.own_inputs is not None

    def fields_of(self, key: int) -> Sequence[Field]:
        return self.fields.get(key, ()) if isinstance(self.fields, Mapping) else self.fields


def _by_dtype(tolerances: Mapping[str, float]) -> dict[str, float]:
    return {dtype_name(dtype): float(tolerance) for dtype, tolerance in tolerances.items()}


def _require_list(name: str, items: object, kind: type) -> None:
    if not isinstance(items, list | tuple) or not all(isinstance(item, kind) for item in items):
        raise TypeError(f"{name} must be a list of {kind.__name__} values")
