"""What a hunt may choose besides sizes: attributes and dtypes."""

import random
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from tilescope.base.dtypes import is_float, numpy_dtype
from tilescope.model.case import Case
from tilescope.model.declaration import Attr
from tilescope.model.registry import is_compiled
from tilescope.search.hunt.relations import is_a_code, is_a_position, names_axes
from tilescope.search.hunt.starts import Start
from tilescope.search.variables import shapes_of


def free_attrs(start: Start) -> list[Attr]:
    """None where an output's shape is stated, since nothing would make it follow."""
    case = start.case
    held = {
        *start.bounds.attrs,
        *case.operator.undefined_attrs,
        *(name for size in start.free for name, _ in size.places),
    }
    kinds = ("int", "float", "bool", "number") + (("text", "ints", "floats", "rows") * start.is_declared)
    if not is_compiled(case.op):
        kinds += ("choice",)  # a compiled operator's only choice is the format, which gives its axes another meaning
    return [] if case.outputs else [a for a in case.operator.attrs if a.kind in kinds and a.name not in held]


def known_values(attr: Attr, case: Case, starts: Sequence[Start]) -> list[Any]:
    """What starting cases of the same ranks use, and any unused choice."""
    used = [(_ranks(start.case), start.case.attrs[attr.name]) for start in starts]
    choices: Sequence[object] = (False, True) if attr.kind == "bool" else attr.choices
    unused = [choice for choice in choices if all(choice != value for _, value in used)]
    return [value for ranks, value in used if ranks == _ranks(case)] + unused * 2


def made_up_values(attr: Attr, start: Start) -> list[Any]:
    """Axes and nearby numbers. A definition refuses those that are illegal; without one, only the name can tell."""
    known = start.case.attrs[attr.name]
    rank = len(next(iter(start.case.inputs.values()), ()))
    axes = [*range(-rank, rank)]
    if start.case.operator.admit:
        if attr.kind == "ints" and known and set(known) <= set(axes):
            return [*((axis,) for axis in axes), *combinations(range(rank), 2), known[::-1], (*known[1:], known[0])]
        return [*axes, *_near(known)] if attr.kind == "int" else [known / 2, 2 * known] if attr.kind == "float" else []
    if attr.kind != "int" or is_a_code(attr.name) or is_a_position(attr.name):
        return []
    return axes if names_axes(attr.name) else _near(known)


def _near(known: int) -> list[int]:
    near = [known - 1, known + 1, 2 * known, known // 2, 1, 2, 3, 5, 7, 8, 16, 17, 33, 64, 100]
    return [value for value in dict.fromkeys(near) if value >= min(known, 1)]


def drawn_dtypes(case: Case, dtype: str, draw: random.Random) -> dict[str, str]:
    """For each tensor that has one of its own: a legal combination with `dtype` first."""
    operator = case.operator
    if not operator.dtype_columns:
        return {name: draw.choice(own) for name, own in operator.own_dtypes.items() if len(own) > 1}
    first = (operator.inputs or operator.results)[0].name
    columns = [column for column in operator.dtype_columns if column[first] == dtype]
    return dict(draw.choice(columns) if len(columns) > 1 else columns[0])


def retyped(case: Case, dtype: str, dtypes: dict[str, str]) -> Case:
    """Stated values are rounded to fit. An attribute that names a dtype would be left behind, so then that stays."""
    if dtype == case.dtype and dtypes == case.dtypes:
        return case
    other = case.replace(dtype=dtype, dtypes=dtypes)
    names_one = any("type" in attr.name.lower() and attr.kind in ("int", "text") for attr in case.operator.attrs)
    if names_one and any(other.dtype_of(item.name) != case.dtype_of(item.name) for item in case.operator.results):
        return case
    if not case.values:
        return other
    return other.replace(values={name: _held(values, other.dtype_of(name)) for name, values in case.values.items()})


def _held(values: Sequence[Any], dtype: str) -> list[Any]:
    if is_float(kind := numpy_dtype(dtype)):
        return list(values)
    whole = [int(value) if abs(value) < 2**63 else 1 for value in values]
    return [min(abs(value), 1) if dtype == "bool" else abs(value) if kind.kind == "u" else value for value in whole]


def _ranks(case: Case) -> list[int]:
    return [len(shape) for shape in shapes_of(case).values()]
