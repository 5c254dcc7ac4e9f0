"""What an operator declares about itself. Forms, flags, validation and help all come from this."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from tilescope.arithmetic import Array, Shape
from tilescope.dtypes import FLOATS

if TYPE_CHECKING:
    from tilescope.case import Case
    from tilescope.schedule.program import Launch, Program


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
    kind: Literal["int", "float", "bool", "number", "shape", "choice"]
    default: Any = None
    help: str = ""
    choices: tuple[str, ...] = ()
    on_device: bool = False  # the kernel may read it, as Fill reads its value from global memory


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


class Decision(NamedTuple):
    question: str
    numbers: str
    answer: str


class Why:
    """Collects a tiling's decisions as it takes them."""

    def __init__(self) -> None:
        self.decisions: list[Decision] = []

    def ask(self, question: str, holds: bool, numbers: str = "") -> bool:
        """Record a branch, and return `holds` so that the call can stand in an `if`."""
        self.decisions.append(Decision(question, numbers, "yes" if holds else "no"))
        return holds

    def note(self, question: str, answer: object, numbers: str = "") -> None:
        """Record a computed value and how it came about."""
        self.decisions.append(Decision(question, numbers, f"{answer:,}" if type(answer) is int else str(answer)))


class Tiling(NamedTuple):
    """What a tiling function returns. `mode` is the branch taken, in a few plain words."""

    block_dim: int
    fields: dict[str, Any]
    key: int = 0
    mode: str = "one mode"
    workspace_bytes: int = 0


def first_input_shape(case: Case) -> Shape:
    return next(iter(case.inputs.values()))


@dataclass(frozen=True, eq=False, kw_only=True)
class Operator:
    """An operator, built in or a user's own. docs/own-operator.md describes each argument."""

    name: str
    tiling: Callable[[Case, Why], Tiling]
    kernel: Callable[[Launch], Program]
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

    @property
    def label(self) -> str:
        return self.title or self.name

    def fields_of(self, key: int) -> Sequence[Field]:
        return self.fields.get(key, ()) if isinstance(self.fields, Mapping) else self.fields
