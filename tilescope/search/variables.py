"""What can vary in a case, and what must move along with it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal

from tilescope.base import words
from tilescope.base.arithmetic import Shape
from tilescope.base.blame import blaming
from tilescope.base.errors import BadInput, Rejected
from tilescope.host.planning import plan
from tilescope.model.case import Case

SizeAt = tuple[str, int]  # a key of `numbers_of`, and a position in its numbers
_VALUES, _SET = "values:", "set:"
_SYNONYMS = {"ub": "ub_bytes", "core": "cores"}
_INDEXED = re.compile(r"(\w+?)[\[(.:](-?\d{1,3})[\])]?")


@dataclass(frozen=True)
class Variable:
    name: str  # such as x[1], decimals or cores
    kind: Literal["size", "int", "float", "choice"]
    choices: tuple[Any, ...] = ()
    places: tuple[SizeAt, ...] = ()  # a size is written to all of these
    followers: tuple[str, ...] = ()  # inputs whose shapes are then worked out again
    linked: tuple[str, ...] = ()  # the names of the other sizes that move
    axis: str = ""  # the operator's name for it, such as C
    least: int | None = None  # a size is never made smaller
    names_outputs: bool = False  # a stated output moves only if it is among the places, and not by an equal shape
    follows: tuple[SizeAt, ...] = ()  # axes of stated outputs, which grow by `slope` for each step of this size
    slope: Fraction = Fraction(1)
    is_constant: bool = False  # of the C++, so that each value costs a build

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def label(self) -> str:
        return " = ".join([self.name, *self.linked]) + (f" ({self.axis})" if self.axis else "")

    def value_in(self, case: Case) -> Any:
        if self.is_constant:
            return case.constant(self.name.removeprefix(_SET))
        if self.places:
            name, axis = self.places[0]
            return _numbers(case, name)[axis]
        return case.attrs[self.name] if self.name in case.attrs else getattr(case, self.name)


def shapes_of(case: Case) -> dict[str, Shape]:
    """The inputs' shapes, and the attributes that are shapes."""
    return case.inputs | {attr.name: case.attrs[attr.name] for attr in case.operator.attrs if attr.kind == "shape"}


def numbers_of(case: Case) -> dict[str, tuple[int, ...]]:
    """All that may be a size: the shapes, stated outputs included, and the integers in attributes and stated values."""
    numbers = shapes_of(case) | case.outputs
    for attr in case.operator.attrs:
        if attr.kind in ("int", "ints"):
            numbers[attr.name] = (case.attrs[attr.name],) if attr.kind == "int" else case.attrs[attr.name]
    whole = {name: values for name, values in case.values.items() if all(type(value) is int for value in values)}
    return numbers | {_VALUES + name: values for name, values in whole.items()}


def _numbers(case: Case, name: str) -> tuple[int, ...]:
    return case.inputs.get(name) or numbers_of(case)[name]


def with_shapes(case: Case, shapes: Mapping[str, Any], **changes: Any) -> Case:
    """`shapes` may name inputs and attributes alike."""
    inputs = {name: shapes.get(name, shape) for name, shape in case.stated_inputs.items()}
    attrs = {name: shapes.get(name, value) for name, value in case.attrs.items()}
    return case.replace(inputs=inputs, attrs=attrs, **changes)


def assign(case: Case, values: Mapping[Variable, Any]) -> Case:
    named: dict[str, Any] = {
        name: list(_numbers(case, name)) for size in values for name, _ in size.places + size.follows
    }
    changes: dict[str, Any] = {}
    for variable, asked in values.items():
        value = asked if variable.least is None else max(asked - asked % variable.slope.denominator, variable.least)
        for name, axis in variable.places:
            named[name][axis] = value
        for name, axis in variable.follows:
            named[name][axis] += int(variable.slope * (value - variable.value_in(case)))
        for name in variable.followers:
            named[name] = None
        if variable.is_constant:
            changes["constants"] = changes.get("constants", case.constants) | {variable.name.removeprefix(_SET): value}
        elif not variable.places:
            (named if variable.name in case.attrs else changes)[variable.name] = value
    for attr in case.operator.attrs:
        if attr.kind == "int" and isinstance(named.get(attr.name), list):
            named[attr.name] = named[attr.name][0]
    if case.outputs and any(size.names_outputs for size in values):
        changes["outputs"] = {name: named.get(name, shape) for name, shape in case.outputs.items()}
    if case.values and any(name.startswith(_VALUES) for name in named):
        changes["values"] = {name: named.get(_VALUES + name, held) for name, held in case.values.items()}
    return with_shapes(case, named, **changes)


def variables(case: Case) -> list[Variable]:
    """Everything that a sweep of this case can vary."""
    found = [_described(case, size) for size in sizes(case)]
    for attr in case.operator.attrs:
        if attr.kind in ("bool", "choice"):
            found.append(Variable(attr.name, "choice", attr.choices or (False, True)))
        elif attr.kind in ("int", "float", "number"):
            found.append(Variable(attr.name, "float" if isinstance(case.attrs[attr.name], float) else "int"))
    platform = [Variable("cores", "int"), Variable("ub_bytes", "int")]
    found += [*platform, Variable("dtype", "choice", tuple(case.operator.dtypes))]
    taken = {variable.name for variable in found}
    names = (constant.name for constant in case.operator.constants.settable)
    return found + [Variable(_SET * (name in taken) + name, "int", is_constant=True) for name in names]


def find_variable(case: Case, name: object) -> Variable:
    """By `x[1]`, `x.1` or `x[-1]`, by `x` alone if it has one axis, or by an axis name such as `C`."""
    text = "".join(str(name).lower().split())
    text = _SYNONYMS.get(text, text)
    ranks = {tensor.lower(): len(shape) for tensor, shape in shapes_of(case).items()}
    if (indexed := _INDEXED.fullmatch(text)) and indexed[1] in ranks:
        text = f"{indexed[1]}[{int(indexed[2]) + ranks[indexed[1]] * indexed[2].startswith('-')}]"
    elif ranks.get(text) == 1:
        text += "[0]"
    known = variables(case)
    by_axis = {variable.axis.lower().replace(" ", ""): variable for variable in known if variable.axis}
    by_name = {alias.lower(): variable for variable in known for alias in (variable.name, *variable.linked)}
    by_name |= {_SET + one.name.removeprefix(_SET).lower(): one for one in known if one.is_constant}
    exact = next((variable for variable in known if variable.name == str(name).strip()), None)
    if found := exact or by_name.get(text) or by_axis.get(text):
        return found
    choices = words.listed((variable.label for variable in known), "or")
    raise BadInput(f"This case has no {words.quoted(name)} to vary. Choose {choices}.", "vary")


def sizes(case: Case) -> list[Variable]:
    """One variable for each axis, or for each set of axes that the inputs share."""
    following = tuple(followers(case))
    free = {
        (name, axis): size
        for name, shape in shapes_of(case).items()
        if name not in following
        for axis, size in enumerate(shape)
    }
    found: list[Variable] = []
    for place in free:
        taken = {other for variable in found for other in variable.places}
        if place not in taken:
            equal = [other for other in free if other not in {place, *taken} and free[other] == free[place]]
            found.append(_linked(case, place, equal, following))
    return found


def is_accepted(case: Case) -> bool:
    try:
        plan(case)
    except Rejected:
        return False
    return True


def followers(case: Case) -> Iterator[str]:
    """The inputs whose shapes are the ones that they would take if they were left out."""
    for item in case.operator.inputs:
        if item.follows:
            with blaming(item.follows):
                if tuple(item.follows(case.inputs)) == case.inputs[item.name]:
                    yield item.name


def _linked(case: Case, place: SizeAt, equal: list[SizeAt], followers: tuple[str, ...]) -> Variable:
    """Equal axes that line up from the right move together, unless the tiling accepts only another linking."""

    def from_right(name: str, axis: int) -> int | None:
        return axis - len(case.inputs[name]) if name in case.inputs else None

    aligned = [other for other in equal if from_right(*other) == (from_right(*place) or 0)]
    linkings = [aligned, [], *([other] for other in equal), equal] if equal else [[]]
    options = [Variable(_name(place), "size", places=(place, *others), followers=followers) for others in linkings]
    size = options[0].value_in(case)
    if equal and 0 < size < 2**60:
        for option in options:
            if all(is_accepted(assign(case, {option: size * factor})) for factor in (2, 3)):
                return option
    return options[0]


def _described(case: Case, size: Variable) -> Variable:
    """Move the size by one, to see what else moves and which axis of the output it is."""
    value = size.value_in(case)
    moved = assign(case, {size: value + 1 if value < 2**62 else value - 1})
    before, after = shapes_of(case), shapes_of(moved)
    changed = [_name((name, axis)) for name in before for axis in _changed_axes(before[name], after[name])]
    size = replace(size, linked=tuple(name for name in changed if name != size.name))
    if not case.operator.axes or not is_accepted(case):
        return size
    (name, axis), names = size.places[0], case.axis_names
    if name == next(iter(case.inputs), None) and len(before[name]) == len(names):
        return replace(size, axis=names[axis])
    output_axes = _changed_axes(case.output_shape, moved.output_shape) if is_accepted(moved) else []
    return replace(size, axis=f"output {names[output_axes[0]]}") if len(output_axes) == 1 else size


def _changed_axes(before: Shape, after: Shape) -> list[int]:
    return [axis for axis, (one, other) in enumerate(zip(before, after, strict=False)) if one != other]


def _name(place: SizeAt) -> str:
    return "{}[{}]".format(*place)
