"""Tensors: as an operator declares them, and as a case makes them definite."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from tilescope.base import words
from tilescope.base.arithmetic import Array, Shape
from tilescope.base.dtypes import ITEMSIZE, dtype_name
from tilescope.base.errors import Rejected

AnyCase: TypeAlias = Any  # Case is built on the declarations, so it cannot be named in them
Role = Literal["input", "output", "updated", "workspace"]  # an output is updated if it has values beforehand
WORKSPACE = "workspace"


def first_input_shape(case: AnyCase) -> Shape:
    shape: Shape = next(iter(case.inputs.values()))
    return shape


@dataclass(frozen=True)
class Input:
    """An input tensor. `follows` gives its shape from the earlier inputs' shapes when it is left out."""

    name: str
    help: str = ""
    follows: Callable[[Mapping[str, Shape]], Shape] | None = None
    dtype: str | Sequence[str] | None = None  # its own, or those that a case may choose from; by default the case's
    within: Callable[[AnyCase], range | tuple[float, float]] | None = None  # an index's values, or a domain's ends
    optional: bool = False
    on_host: bool = False  # the tiling reads its values, so the case states them
    guessed_within: bool = False  # nobody has vouched for `within`


@dataclass(frozen=True)
class Output:
    """An output tensor. With None for `shape`, each case states it."""

    name: str
    help: str = ""
    shape: Callable[[AnyCase], Any] | None = first_input_shape
    dtype: str | Sequence[str] | None = None
    optional: bool = False  # it is absent where `shape` gives None
    initial: float | None = None  # what the framework fills it with before the launch
    # What a C++ host makes of its shape, or None if nothing. That is no promise: many only copy the input's.
    inferred: Callable[[AnyCase], Shape | None] | None = None


@dataclass(frozen=True)
class Workspace:
    """Global memory that the cores share. Its size is the tiling's `workspace_bytes`, less what the system reserves."""

    dtype: str | None = None
    reserved_bytes: int = 0


class Tensor(NamedTuple):
    name: str
    role: Role
    shape: Shape
    dtype: str

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        return ITEMSIZE[self.dtype]

    @property
    def n_bytes(self) -> int:
        return self.size * self.itemsize

    @property
    def is_output(self) -> bool:
        return self.role in ("output", "updated")


class Out(NamedTuple):
    """An argument of a launch that the kernel must fill."""

    array: Any


class Golden(NamedTuple):
    """The user's own inputs, and the right values of some outputs for them."""

    inputs: Mapping[str, Array]
    outputs: Mapping[str, Array]


def is_elementwise(case: AnyCase) -> bool:
    """Inputs of one shape and dtype, with outputs of that shape. Such a case is no guess."""
    inputs = {(shape, case.dtype_of(name)) for name, shape in case.inputs.items()}
    return len(inputs) == 1 and set(case.output_shapes.values()) == {first_input_shape(case)}


def own_dtypes(tensor: Input | Output) -> tuple[str, ...]:
    """Those that it may have, the default first. None at all means the case's."""
    return tuple(map(dtype_name, [tensor.dtype] if isinstance(tensor.dtype, str) else tensor.dtype or ()))


def fitting_column(columns: Sequence[Mapping[str, str]], wanted: Mapping[str, str]) -> Mapping[str, str]:
    """The first of an operator's legal combinations of dtypes that has all those wanted."""
    for column in columns:
        if wanted.items() <= column.items():
            return column
    legal = dict.fromkeys(", ".join(column[name] for name in wanted) for column in columns)
    raise Rejected(
        f"{words.listed(wanted)} cannot be {words.listed(wanted.values())}. The operator takes: {'; '.join(legal)}.",
        "dtype",
    )
