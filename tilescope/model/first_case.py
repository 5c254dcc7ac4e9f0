"""Completes a case of which little is said: from the user's arrays, and else from the operator's first example."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from tilescope.base.dtypes import dtype_name
from tilescope.base.errors import BadInput
from tilescope.model import case_parts
from tilescope.model.case import KEYS, Case, can_have, examples
from tilescope.model.declaration import Operator
from tilescope.model.registry import find_operator


def case_or_first(given: Case | Mapping[str, Any] | str, arrays: object = None) -> Case:
    """`given` may be just an operator's name. `arrays` gives the shapes and dtypes that it leaves unsaid."""
    if isinstance(given, str):
        given = {"op": given}
    if isinstance(given, Case) or not isinstance(given, Mapping) or "op" not in given:
        return Case.from_dict(given)
    operator, parts = find_operator(given["op"]), dict(given)
    if isinstance(parts.get("inputs") or {}, Mapping):
        parts = _with_arrays(operator, _with_lengths(parts), arrays if isinstance(arrays, Mapping) else {})
    if not _lacks_shapes(operator, parts):
        return Case.from_dict(parts)
    first = next(iter(examples(operator).values()))
    return first.stating(**{part: value for part, value in parts.items() if part not in ("op", "id") and value})


def _lacks_shapes(operator: Operator, parts: Mapping[str, Any]) -> bool:
    """Whether not even the first is given, from which the others could follow."""
    if parts.keys() - {"id", *KEYS} or not all(isinstance(parts.get(p) or {}, Mapping) for p in ("inputs", "attrs")):
        return False  # so that the mistake gets its message
    said = {str(name).strip().lower() for part in ("inputs", "attrs") for name in parts.get(part) or ()}
    needed = [item.name for item in operator.inputs if not item.optional]
    needed = needed or [attr.name for attr in operator.attrs if attr.default is None]
    return bool(needed) and needed[0].lower() not in said


def _with_lengths(parts: dict[str, Any]) -> dict[str, Any]:
    """An input that is given only its values is a list of them, if the case has no first shape to follow."""
    inputs, values = parts.get("inputs") or {}, parts.get("values")
    if not isinstance(values, Mapping) or not _lacks_shapes(operator := find_operator(parts["op"]), parts):
        return parts
    usual = next(iter(examples(operator).values())).sizes
    lengths = {name: len(case_parts.numbers(held)) for name, held in values.items() if name not in inputs}
    return parts | {"inputs": {name: [n] for name, n in lengths.items() if usual.get(name) != n} | dict(inputs)}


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
