"""From a kernel's launch, as test files and profiles describe one, to a case."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from tilescope.base import words
from tilescope.base.arithmetic import Shape
from tilescope.base.dtypes import USUAL, dtype_name
from tilescope.base.errors import BadInput
from tilescope.formats.case_files.rows import NotOurs
from tilescope.model.declaration import Operator
from tilescope.model.registry import find_operator

_ATTR_SPELLINGS = {"scales_h": "scale_h", "scales_w": "scale_w", "exact_mode": "exact"}


class Tensor(NamedTuple):
    shape: Shape
    dtype: str  # as the file spells it
    format: str = "ND"


def launched_operator(name: str) -> Operator:
    """In these files a name that we lack is another operator, never a slip, so no other is suggested."""
    if not name.strip():
        raise BadInput("The row names no operator.")
    try:
        return find_operator(name)
    except BadInput:
        raise NotOurs(f"Tilescope has no operator {words.quoted(name)}.") from None


def known_dtype(spelled: str, asked_for: Sequence[str] = ()) -> str:
    if not spelled.strip():
        raise BadInput("A tensor has no dtype.")
    with suppress(BadInput):
        if (name := dtype_name(spelled)) in USUAL or name in asked_for:
            return name
    raise NotOurs(f"Tilescope has no dtype {words.quoted(spelled)}.")


def launch_case(
    operator: Operator, inputs: Sequence[Tensor], output: Tensor | None, attrs: Mapping[str, Any]
) -> dict[str, Any]:
    """The case, without a platform. Attributes that the operator does not declare are dropped."""
    names = [item.name for item in operator.inputs]
    if len(inputs) < len(names):
        raise BadInput(f"{operator.label} has {words.count(len(names), 'input')}, but the row gives {len(inputs)}.")
    shapes = {name: tensor.shape for name, tensor in zip(names, inputs, strict=False)}
    given = {_ATTR_SPELLINGS.get(name, name): value for name, value in attrs.items()}
    if operator.name == "fill" and output:
        given = {"dims": output.shape or (1,)} | given
    elif operator.name == "prelu" and sum(size != 1 for size in shapes["weight"]) <= 1:
        shapes["weight"] = (math.prod(shapes["weight"]),)  # CANN's built-in PRelu takes [1,C,1,...]
    elif operator.name == "upsample_nearest":
        given = _image_attrs(inputs[0], output) | given
    return {
        "op": operator.name,
        "dtype": _one_dtype(operator, inputs[: len(names)] or ([output] if output else [])),
        "inputs": {name: list(shape) for name, shape in shapes.items()},
        "attrs": {attr.name: given[attr.name] for attr in operator.attrs if attr.name in given},
    }


def _one_dtype(operator: Operator, tensors: Sequence[Tensor]) -> str:
    dtypes = list(dict.fromkeys(known_dtype(tensor.dtype, operator.dtypes) for tensor in tensors))
    if not dtypes:
        raise BadInput(f"{operator.label} takes its dtype from its output, which the row does not give.")
    if len(dtypes) > 1:
        raise NotOurs(f"The inputs differ in dtype ({words.listed(dtypes)}), and a case has one.")
    if dtypes[0] not in operator.dtypes:
        raise NotOurs(f"Tilescope's {operator.label} does not take {dtypes[0]}.")
    return dtypes[0]


def _image_attrs(x: Tensor, y: Tensor | None) -> dict[str, Any]:
    layout = "NLC" if len(x.shape) == 3 else "NCHW" if x.format.upper().endswith("NCHW") else "NHWC"
    size = {"output_size": y.shape[2:] if layout == "NCHW" else y.shape[1:-1]} if y else {}
    return {"format": layout, **size}
