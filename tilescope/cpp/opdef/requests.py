"""A case in the words that driver/call.cpp reads."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tilescope.base.arithmetic import Shape
from tilescope.base.dtypes import numpy_dtype
from tilescope.base.errors import BadInput, Rejected
from tilescope.base.families import FAMILIES
from tilescope.cpp.opdef.codes import DTYPE_CODES, FORMAT_CODES
from tilescope.cpp.opdef.prototype import Column, Parameter, Prototype
from tilescope.model import matmul_plans
from tilescope.model.case import Case

_MOST_AXES = 25
_STORED_AS = {"Int": "int64", "Float": "float32", "Bool": "bool"}


def request(
    prototype: Prototype, case: Case, column: Column, outputs: Mapping[str, Shape | None], attrs: Sequence[Any]
) -> str:
    """An output's shape is None if it is to be inferred. `attrs` are the values in their declared order."""
    budget = case.chip if None in outputs.values() else case  # so that one inference serves every budget
    parts = [prototype.op_type, FAMILIES[case.chip.family].npu_arch, budget.cores, budget.ub_bytes]
    parts += _tensors(prototype.inputs, column, case.inputs, case.values)
    parts += _tensors(prototype.outputs, column, outputs, {})
    parts.append(len(attrs))
    for attr, value in zip(prototype.attrs, attrs, strict=True):
        parts += _attr(attr.name, attr.kind, value)
    return " ".join(map(str, [*parts, *matmul_plans.for_host(case.matmul_plan)]))


def _tensors(
    parameters: Sequence[Parameter],
    column: Column,
    shapes: Mapping[str, Shape | None],
    values: Mapping[str, Sequence[Any]],
) -> Iterator[object]:
    yield len(parameters)
    for item in parameters:
        present, dtype = [name for name in item.members if name in shapes], column.dtypes[item.name]
        yield len(present)
        for name in present:
            yield from (DTYPE_CODES[dtype], FORMAT_CODES[column.formats[item.name]])
            yield from _shape(name, shapes[name])
            yield _bytes(name, values[name], dtype) if name in values else "-"


def _shape(name: str, shape: Shape | None) -> Sequence[int]:
    if shape is None:
        return [-1]
    if len(shape) > _MOST_AXES or max(math.prod(shape), *shape, 0) >= 2**63:
        raise Rejected(f"{name}: a shape in CANN has up to {_MOST_AXES} axes, and fewer than 2^63 elements.", name)
    return [len(shape), *shape]


def _attr(name: str, kind: str, value: Any) -> list[object]:
    if kind == "String":
        return [0, "x" + value.encode(errors="replace").hex()]
    dtype = _STORED_AS[kind.replace("List", "")]
    if kind.startswith("ListList"):
        return [2, len(value), *(part for row in value for part in (len(row), _bytes(name, row, dtype)))]
    if kind.startswith("List"):
        return [1, len(value), _bytes(name, value, dtype)]
    return [0, _bytes(name, [value], dtype)]


def _bytes(name: str, values: Sequence[Any], dtype: str) -> str:
    try:
        with np.errstate(over="ignore"):
            return "x" + np.array(values, numpy_dtype(dtype)).tobytes().hex()
    except (OverflowError, ValueError):
        raise BadInput(f"{name}: a value does not fit {dtype}.", name) from None
