"""From a call of CANN's aclnn interface to the launch that it makes."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tilescope.base import parse, words
from tilescope.base.dtypes import FLOATS
from tilescope.base.errors import BadInput
from tilescope.formats.case_files.launches import Described, known_dtype, launch_case, launched_operator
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
_WITH_A_SCALAR = {"eqscalar": "equal", "ltscalar": "less", "gtscalar": "greater", "gescalar": "greater_equal"}
_CASTING = ("minimum", "prelu")


def _short(call: str) -> str:
    return call.strip().lower().removeprefix("aclnn").removeprefix("inplace")


def operator_called(call: str) -> str:
    short = _short(call)
    try:
        return launched_operator((_OPERATORS | _WITH_A_SCALAR).get(short, short)).name
    except NotOurs:
        raise NotOurs(f"Tilescope does not know which operators {words.quoted(call)} launches.") from None


def call_case(
    call: str, tensors: Sequence[Described], attrs: Mapping[str, Any], scalar_dtypes: Sequence[str]
) -> tuple[dict[str, Any], str | None]:
    """The case, and a note on what aclnn changed. `tensors` are the call's, in order, with or without its output."""
    op = operator_called(call)
    if not tensors:
        raise BadInput("The call has no tensor.")
    if any(0 in tensor.shape for tensor in tensors):
        raise NotOurs("A tensor is empty, so aclnn launches nothing.")
    if op in ("add", "sub") and not _is_one(attrs.get("alpha", 1)):
        raise NotOurs("Unless alpha is fixed at 1, the call is not one launch of this operator.")
    if _short(call) in _WITH_A_SCALAR:
        return _against_scalar(op, tensors[0], scalar_dtypes[0] if scalar_dtypes else tensors[0].dtype)
    if op == "fill":
        return launch_case(launched_operator(op), [], tensors[:1], {}), None
    if op == "upsample_nearest":
        return _resize(tensors, attrs)
    note = None
    if op in _CASTING:
        dtypes = list(dict.fromkeys(known_dtype(tensor.dtype) for tensor in tensors[:2]))
        tensors = [tensor._replace(dtype=_common_dtype(dtypes)) for tensor in tensors]
        note = f"aclnn casts {words.listed(dtypes)} to {tensors[0].dtype}." if len(dtypes) > 1 else None
        if op == "minimum" and dtypes == ["bool"]:
            op, note = "logical_and", "aclnn runs a bool Minimum as LogicalAnd."
    return launch_case(launched_operator(op), tensors, [], attrs), note


def _is_one(value: Any) -> bool:
    """A list is the range from which a test draws the value."""
    return all(parse.real(end) == 1 for end in (value if isinstance(value, list | tuple) else [value]))


def _against_scalar(op: str, x: Described, scalar_dtype: str) -> tuple[dict[str, Any], str | None]:
    """As PyTorch promotes: the scalar takes the tensor's dtype, unless it is of a higher kind."""
    own, scalar = known_dtype(x.dtype), scalar_dtype.lower()
    if own not in FLOATS and re.search("float|fp|bf16|half|double", scalar):
        dtype = "float32"
    elif own == "bool":
        dtype = known_dtype(scalar) if "bool" not in scalar else "bool" if op == "equal" else "uint8"
    else:
        dtype = own
    note = None if dtype == own else f"aclnn casts {own} to {dtype}."
    return launch_case(launched_operator(op), [Described(x.shape, dtype), Described((), dtype)], [], {}), note


def _common_dtype(dtypes: Sequence[str]) -> str:
    """As PyTorch promotes: any float outranks any integer."""
    floats = [name for name in dtypes if name in FLOATS]
    return "float32" if len(floats) > 1 else floats[0] if floats else np.result_type(*dtypes).name


def _resize(tensors: Sequence[Described], attrs: Mapping[str, Any]) -> tuple[dict[str, Any], str | None]:
    x, note = tensors[0], None
    if len(x.shape) not in (3, 4):
        raise BadInput(f"The input has {len(x.shape)} axes, and this call takes 3 or 4.")
    channels_last = x.format.upper() in ("NHWC", "NLC")
    if not channels_last:
        x = Described((x.shape[0], *x.shape[2:], x.shape[1]), x.dtype)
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
    return launch_case(launched_operator("upsample_nearest"), [x], [], declared), note


def _scale(factor: float) -> float:
    """The operator's scale is input over output, the reciprocal of the caller's factor."""
    with np.errstate(over="ignore"):
        return float(np.float32(1 / factor)) if factor > 0 else 0.0
