"""Completes a case of which little is said: from the user's arrays, and else from the operator's first example."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from tilescope.base.dtypes import dtype_name
from tilescope.base.errors import BadInput
from tilescope.model import case_parts
from tilescope.model.case import KEYS, Case, can_have, examples
from tilescope.model.declaration import Operator
from tilescope.model.registry import find_operator

_READ_HERE = ("inputs", "attrs", "dtypes", "values", "outputs", "initial")


def case_or_first(given: Case | Mapping[str, Any] | str, arrays: object = None) -> Case:
    """`given` may be just an operator's name. `arrays` gives the shapes and dtypes that it leaves unsaid."""
    if isinstance(given, str):
        given = {"op": given}
    if isinstance(given, Case) or not isinstance(given, Mapping) or "op" not in given:
        return Case.from_dict(given)
    operator, parts = find_operator(given["op"]), dict(given)
    first, inputs = next(iter(operator.inputs), None), parts.get("inputs")
    has_first_shape = first and not first.optional and type(inputs) is dict and first.name in inputs
    if has_first_shape and arrays is None and "values" not in parts:  # as nearly always, there is nothing to add
        return Case.from_dict(parts)
    if parts.keys() - {"id", *KEYS} or not all(isinstance(parts.get(one) or {}, Mapping) for one in _READ_HERE):
        return Case.from_dict(parts)  # so that the mistake gets its message
    parts = _with_arrays(operator, parts, arrays if isinstance(arrays, Mapping) else {})
    if values := parts.get("values"):  # an input that is given only values, and not as many as usual, is a list of them
        usual, inputs = _completed(operator, parts | {"values": None}).inputs, parts.get("inputs") or {}
        counts = {name: len(case_parts.numbers(held)) for name, held in values.items() if held is not None}
        lists = {name: [n] for name, n in counts.items() if name in usual and math.prod(usual[name]) != n}
        parts["inputs"] = lists | dict(inputs)
    return _completed(operator, parts)


def _completed(operator: Operator, parts: Mapping[str, Any]) -> Case:
    """From the first example, unless the first shape is given, which the others then follow."""
    said = {str(name).strip().lower() for part in ("inputs", "attrs") for name in parts.get(part) or ()}
    needed = [item.name for item in operator.inputs if not item.optional]
    needed = needed or [attr.name for attr in operator.attrs if attr.default is None]
    if not needed or needed[0].lower() in said:
        return Case.from_dict(parts)
    first = next(iter(examples(operator).values()))
    return first.stating(
        **{part: value for part, value in parts.items() if part not in ("op", "id") and value is not None}
    )


def _with_arrays(operator: Operator, parts: dict[str, Any], arrays: Mapping[str, Any]) -> dict[str, Any]:
    declared = {item.name: item for item in operator.inputs}
    shaped = {name: array for name, array in arrays.items() if name in declared and hasattr(array, "shape")}
    inputs = dict(parts.get("inputs") or {})
    if not (unsaid := {name: array for name, array in shaped.items() if name not in inputs}):
        return parts
    parts = parts | {"inputs": inputs | {name: tuple(array.shape) for name, array in unsaid.items()}}
    if on_host := {name: array.tolist() for name, array in shaped.items() if declared[name].on_host}:
        parts["values"] = on_host | dict(parts.get("values") or {})
    for name, array in () if parts.get("dtype") else shaped.items():
        with suppress(BadInput):
            dtypes = {name: dtype_name(array.dtype)} | dict(parts.get("dtypes") or {})
            parts |= {"dtypes": dtypes} if takes_dtypes(operator, dtypes) else {}  # or else the array is converted
    return parts


def takes_dtypes(operator: Operator, dtypes: Mapping[str, str]) -> bool:
    first = (operator.inputs or operator.results)[0].name
    return any(dtypes.get(first, dtype) == dtype and can_have(operator, dtype, dtypes) for dtype in operator.dtypes)
