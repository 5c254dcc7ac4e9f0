"""From a call of CANN's aclnn interface to the launch that it makes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tilescope.base import parse, words
from tilescope.base.dtypes import FLOATS
from tilescope.base.errors import BadInput
from tilescope.formats.case_files.launches import Tensor, known_dtype, launch_case, launched_operator
from tilescope.formats.case_files.rows import NotOurs

# Any other call has its operator's name.
_OPERATORS = {
    "div": "real_div",
    "eqtensor": "equal",
    "lttensor": "less",
    "gttensor": "greater",
    "getensor": "greater_equal",
    "zero": "zeros_like",
    "one": "ones_like",
    "fillscalar": "fill",
    "filltensor": "fill",
    "rounddecimals": "round",
    "upsamplenearestexact1d": "upsample_nearest",
    "upsamplenearestexact2d": "upsample_nearest",
}
_CASTING = ("minimum", "prelu")


def operator_called(call: str) -> str:
    short = call.strip().lower().removeprefix("aclnn").removeprefix("inplace")
    try:
        return launched_operator(_OPERATORS.get(short, short)).name
    except NotOurs:
        raise NotOurs(f"{words.quoted(call)} launches none of Tilescope's operators.") from None


def call_case(op: str, tensors: Sequence[Tensor], attrs: Mapping[str, Any]) -> tuple[dict[str, Any], str | None]:
    """The case, and a note on what aclnn changed. `tensors` are the call's, in order, with or without its output."""
    if not tensors:
        raise BadInput("The call has no tensor.")
    if any(0 in tensor.shape for tensor in tensors):
        raise NotOurs("A tensor is empty, so aclnn launches nothing.")
    if op in ("add", "sub") and parse.real(attrs.get("alpha", 1)) != 1:
        raise NotOurs("With an alpha other than 1, the call is not one launch of this operator.")
    if op == "fill":
        return launch_case(launched_operator(op), [], tensors[0], {}), None
    if op == "upsample_nearest":
        return _resize(tensors, attrs)
    note = None
    if op in _CASTING:
        dtypes = list(dict.fromkeys(known_dtype(tensor.dtype) for tensor in tensors[:2]))
        tensors = [tensor._replace(dtype=_common_dtype(dtypes)) for tensor in tensors]
        note = f"aclnn casts {words.listed(dtypes)} to {tensors[0].dtype}." if len(dtypes) > 1 else None
        if op == "minimum" and dtypes == ["bool"]:
            op, note = "logical_and", "aclnn runs a bool Minimum as LogicalAnd."
    return launch_case(launched_operator(op), tensors, None, attrs), note


def _common_dtype(dtypes: Sequence[str]) -> str:
    """As PyTorch promotes: any float outranks any integer."""
    floats = [name for name in dtypes if name in FLOATS]
    return "float32" if len(floats) > 1 else floats[0] if floats else np.result_type(*dtypes).name


def _resize(tensors: Sequence[Tensor], attrs: Mapping[str, Any]) -> tuple[dict[str, Any], str | None]:
    x, note = tensors[0], None
    if len(x.shape) not in (3, 4):
        raise BadInput(f"The input has {len(x.shape)} axes, and this call takes 3 or 4.")
    channels_last = x.format.upper() in ("NHWC", "NLC")
    if not channels_last:
        x = Tensor((x.shape[0], *x.shape[2:], x.shape[1]), x.dtype)
        note = f"aclnn moves the channels of {words.shape(tensors[0].shape)} to the last axis."
    if given := [attrs[name] for name in ("size", "outputSize", "output_size") if attrs.get(name) is not None]:
        size = parse.shape(given[0])
    elif len(tensors) > 1:
        size = tensors[1].shape[1:-1] if channels_last else tensors[1].shape[2:]
    else:
        raise BadInput("The call gives no output size.")
    factors = {"scale_h": attrs.get("scalesH", attrs.get("scales")), "scale_w": attrs.get("scalesW")}
    scales = {name: _scale(parse.real(factor or 0)) for name, factor in factors.items()}
    size = size * (len(x.shape) - 2) if len(size) == 1 else size
    declared = {"output_size": size, **scales, "exact": True}
    return launch_case(launched_operator("upsample_nearest"), [x], None, declared), note


def _scale(factor: float) -> float:
    """The operator's scale is input over output, the reciprocal of the caller's factor."""
    with np.errstate(over="ignore"):
        return float(np.float32(1 / factor)) if factor > 0 else 0.0
