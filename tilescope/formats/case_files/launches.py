"""From a kernel's launch, as test files and profiles describe one, to a case."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from tilescope.base import words
from tilescope.base.arithmetic import Shape
from tilescope.base.dtypes import USUAL, dtype_name
from tilescope.base.errors import BadInput, Rejected
from tilescope.formats.case_files.rows import NotOurs
from tilescope.model.case import Case
from tilescope.model.case_parts import LEFT_OUT
from tilescope.model.declaration import Operator
from tilescope.model.registry import find_operator, is_built_in

_ATTR_SPELLINGS = {"scales_h": "scale_h", "scales_w": "scale_w", "exact_mode": "exact"}


class Described(NamedTuple):
    shape: Shape
    dtype: str  # as the file spells it
    format: str = "ND"

    @property
    def is_absent(self) -> bool:
        """How files mark the place of an optional tensor that was not given."""
        return self.dtype.strip().upper() in ("", "NONE", "DT_UNDEFINED", "UNDEFINED")


def launched_operator(name: str) -> Operator:
    """In these files a name that we lack is another operator, never a typo, so no other is suggested."""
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
    operator: Operator, inputs: Sequence[Described], outputs: Sequence[Described], attrs: Mapping[str, Any]
) -> dict[str, Any]:
    """The case, without a platform. Attributes that the operator does not declare are dropped."""
    needed = [item.name for item in operator.inputs if not item.optional]
    if len(inputs) < len(needed):
        raise BadInput(f"{operator.label} has {words.count(len(needed), 'input')}, but the row gives {len(inputs)}.")
    paired = zip(operator.inputs, inputs, strict=False)
    tensors = {item.name: tensor for item, tensor in paired if not (item.optional and tensor.is_absent)}
    shapes = {name: tensor.shape for name, tensor in tensors.items()}
    given = {_ATTR_SPELLINGS.get(name, name) if is_built_in(operator) else name: value for name, value in attrs.items()}
    built_in, output = operator.name if is_built_in(operator) else None, next(iter(outputs), None)
    if built_in == "fill" and output:
        given = {"dims": output.shape or (1,)} | given
    elif built_in == "prelu" and sum(size != 1 for size in shapes["weight"]) <= 1:
        shapes["weight"] = (math.prod(shapes["weight"]),)  # CANN's built-in PRelu takes [1,C,1,...]
    elif built_in == "upsample_nearest":
        given = _image_attrs(inputs[0], output) | given
    results = dict(zip(operator.results, outputs, strict=False))
    own = [*operator.own_dtypes.keys() - [*tensors][:1]]  # the first input's dtype is the case's
    alike = [tensor for name, tensor in tensors.items() if name not in own]
    more = {
        "dtypes": _own_dtypes(operator, {item.name: tensor for item, tensor in results.items()} | tensors),
        "outputs": {item.name: list(tensor.shape) for item, tensor in results.items() if item.shape is None},
    }
    return {
        "op": operator.name,
        "dtype": _one_dtype(operator, alike or outputs[:1]),
        "inputs": {item.name: list(shapes[item.name]) if item.name in shapes else LEFT_OUT for item in operator.inputs},
        "attrs": {attr.name: given[attr.name] for attr in operator.attrs if attr.name in given},
    } | {key: part for key, part in more.items() if part}


def _own_dtypes(operator: Operator, tensors: Mapping[str, Described]) -> dict[str, str]:
    """Of the inputs that have a dtype of their own, and of the outputs that have a choice."""
    inputs = [item.name for item in operator.inputs]
    return {
        name: known_dtype(tensors[name].dtype, choices)
        for name, choices in operator.own_dtypes.items()
        if name in tensors and (name in inputs or len(choices) > 1)
    }


def output_mismatch(given: Mapping[str, Any], outputs: Sequence[Described]) -> str | None:
    """How the outputs that a row states differ from the operator's, if they do."""
    try:
        case = Case.from_dict(given)
        own = [(name, shape, case.dtype_of(name)) for name, shape in case.output_shapes.items()]
    except Rejected:
        return None  # planning will say why
    for (name, shape, dtype), stated in zip(own, outputs, strict=False):
        if stated.is_absent and not stated.shape:
            continue
        label = f"{case.operator.label}'s {name}"
        if min(stated.shape, default=0) >= 0 and (stated.shape or (1,)) != (shape or (1,)):
            return f"The row's output is {words.shape(stated.shape)}, but {label} would be {words.shape(shape)}."
        if stated.dtype.strip() and not _is_dtype(stated.dtype, dtype):
            return f"The row's output is {words.quoted(stated.dtype)}, but {label} would be {dtype}."
    return None


def _is_dtype(spelled: str, dtype: str) -> bool:
    try:
        return dtype_name(spelled) in ((dtype, "int8") if dtype == "bool" else (dtype,))  # kernels hold bool as int8
    except BadInput:
        return False


def _one_dtype(operator: Operator, tensors: Sequence[Described]) -> str:
    dtypes = list(dict.fromkeys(known_dtype(tensor.dtype, operator.dtypes) for tensor in tensors))
    if not dtypes:
        raise BadInput(f"{operator.label} takes its dtype from its output, which the row does not give.")
    if len(dtypes) > 1:
        raise NotOurs(f"The inputs differ in dtype ({words.listed(dtypes)}), and a case has one.")
    if dtypes[0] not in operator.dtypes:
        raise NotOurs(f"Tilescope's {operator.label} does not take {dtypes[0]}.")
    return dtypes[0]


def _image_attrs(x: Described, y: Described | None) -> dict[str, Any]:
    layout = "NLC" if len(x.shape) == 3 else "NCHW" if x.format.upper().endswith("NCHW") else "NHWC"
    size = {"output_size": y.shape[2:] if layout == "NCHW" else y.shape[1:-1]} if y else {}
    return {"format": layout, **size}
