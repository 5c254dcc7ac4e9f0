"""Reads each part of a case as people type it, and fills in what is left out."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from tilescope.base import limits, parse, words
from tilescope.base.arithmetic import Shape
from tilescope.base.blame import blaming
from tilescope.base.dtypes import dtype_name
from tilescope.base.errors import BadInput
from tilescope.model.declaration import Attr, Operator
from tilescope.model.tensors import Input, Output

LEFT_OUT = "none"  # for the shape of an optional input
_T = TypeVar("_T")


def _read(name: str, reader: Callable[[object], _T], value: object) -> _T:
    try:
        return reader(value)
    except BadInput as error:
        raise BadInput(f"{name}: {error}", name) from None


def bounded(name: str, reader: Callable[[object], int], value: object, most: int) -> int:
    if not 0 <= (number := _read(name, reader, value)) <= most:
        raise BadInput(f"{name}: {number:,} is outside the range from 1 to {most:,}.", name)
    return number


def _by_name(
    operator: Operator, kind: str, declared: Sequence[Input | Output | Attr], given: object
) -> Mapping[str, Any]:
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


def read_inputs(operator: Operator, inputs: object) -> dict[str, Shape]:
    given = _by_name(operator, "input", operator.inputs, inputs)
    shapes: dict[str, Shape] = {}
    for item in operator.inputs:
        value = given.get(item.name)
        if item.optional and (not item.follows if value is None else str(value).strip().lower() == LEFT_OUT):
            continue
        if value is not None:
            shapes[item.name] = _read(item.name, parse.shape, value)
        elif item.follows:
            with blaming(item.follows):
                shapes[item.name] = tuple(item.follows(shapes))
        else:
            raise BadInput(f"{item.name}: give a shape like 8,64,56, or [] for a scalar.", item.name)
    return shapes


def read_attrs(operator: Operator, attrs: object, shapes: Mapping[str, Shape]) -> dict[str, Any]:
    given = _by_name(operator, "attribute", operator.attrs, attrs)
    values = {}
    for attr in operator.attrs:
        if (value := given.get(attr.name)) is None:
            if attr.default is None:
                raise BadInput(f"{attr.name}: {operator.label} needs this attribute. {attr.help}".strip(), attr.name)
            values[attr.name] = attr.default(shapes) if callable(attr.default) else attr.default
        else:
            values[attr.name] = read_attr(attr, value)
    return values


def read_attr(attr: Attr, value: object) -> Any:
    if attr.kind != "choice":
        return _read(attr.name, _READERS[attr.kind], value)
    if choice := [choice for choice in attr.choices if choice.lower() == str(value).strip().lower()]:
        return choice[0]
    raise BadInput(f"{attr.name}: {words.quoted(value)} is not {words.listed(attr.choices, 'or')}.", attr.name)


def read_outputs(operator: Operator, outputs: object) -> dict[str, Shape]:
    """The shapes that are stated. The operator infers the rest."""
    given = _by_name(operator, "output", operator.results, outputs)
    return {name: _read(name, parse.shape, shape) for name, shape in given.items() if shape is not None}


def read_dtypes(operator: Operator, dtypes: object) -> dict[str, str]:
    given = _by_name(operator, "tensor", [*operator.inputs, *operator.results], dtypes)
    return {name: _read(name, dtype_name, dtype) for name, dtype in given.items() if dtype is not None}


def read_values(operator: Operator, values: object, shapes: Mapping[str, Shape]) -> dict[str, tuple[Any, ...]]:
    """The flat values of small inputs, which are then part of the case."""
    read = {}
    for name, given in _by_name(operator, "input", operator.inputs, values).items():
        if given is None or name not in shapes:
            continue
        read[name] = _read(name, numbers, given)
        if len(read[name]) != (size := math.prod(shapes[name])):
            has = words.count(len(read[name]), "value")
            raise BadInput(f"{name} has {words.count(size, 'element')}, but the case gives it {has}.", name)
    return read


def read_initial(operator: Operator, initial: object) -> dict[str, float | str]:
    names = {item.name.lower(): item.name for item in operator.inputs} | {LEFT_OUT: LEFT_OUT}
    given = _by_name(operator, "output", operator.results, initial)
    return {
        name: names.get(str(held).strip().lower()) or _read(name, parse.number, held)
        for name, held in given.items()
        if held is not None
    }


def read_assumed(operator: Operator, assumed: Any, inputs: object) -> tuple[str, ...]:
    """A link gives each name with true. An input that is left to follow a guess is a guess too."""
    declared: list[Input | Output | Attr] = [*operator.inputs, *operator.results, *operator.attrs]
    flags = dict.fromkeys(map(str, assumed), True) if isinstance(assumed, list | tuple | set) else assumed
    given = _by_name(operator, "assumed name", declared, flags)
    names = {name for name, flag in given.items() if _read(name, parse.boolean, flag)}
    stated = _by_name(operator, "input", operator.inputs, inputs)
    following = [item.name for item in operator.inputs if item.follows and stated.get(item.name) is None]
    if following and operator.first_guesses:
        names.update(set(following).intersection(operator.first_guesses()))
    return tuple(dict.fromkeys(item.name for item in declared if item.name in names))


def _text(given: object) -> str:
    if not isinstance(given, str | int | float) or len(str(given)) > limits.TEXT_CHARACTERS:
        raise BadInput(f"give text of up to {limits.TEXT_CHARACTERS:,} characters.")
    return str(given).strip().strip("'\"")


def _integers(given: object) -> tuple[int, ...]:
    return tuple(parse.integer(int(item) if isinstance(item, bool) else item) for item in numbers(given))


def _rows(given: object) -> tuple[tuple[int, ...], ...]:
    rows = parse.integer_rows(given)
    if not all(isinstance(row, list) for row in rows):
        raise BadInput("give a list of lists, like [[1,2],[3,4]].")
    return tuple(map(tuple, rows))


def numbers(given: Any) -> tuple[Any, ...]:
    if isinstance(given, str):
        given = re.findall(r"[^\s,;()\[\]]+", unicodedata.normalize("NFKC", given))
    if len(items := np.asarray(given, object).ravel()) > limits.STATED_VALUES:
        raise BadInput(f"a case holds up to {limits.STATED_VALUES} values of an input. Give more as data.")
    return tuple(map(parse.number, items))


_READERS: dict[str, Callable[[object], Any]] = {
    "int": parse.integer,
    "float": parse.real,
    "bool": parse.boolean,
    "number": parse.number,
    "shape": parse.shape,
    "text": _text,
    "ints": _integers,
    "floats": lambda given: tuple(map(float, numbers(given))),
    "rows": _rows,
}
