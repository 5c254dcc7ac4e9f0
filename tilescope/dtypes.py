"""The element types, and the many names that they go by."""

from typing import Any

import ml_dtypes
import numpy as np

from tilescope import words
from tilescope.errors import BadInput

FLOATS = ("float32", "float16", "bfloat16")
NUMPY: dict[str, np.dtype[Any]] = {
    name: np.dtype(ml_dtypes.bfloat16 if name == "bfloat16" else name)
    for name in (*FLOATS, "int8", "uint8", "int32", "int64", "bool")
}
_ALIASES = {
    "float32": "fp32 f32 float single",
    "float16": "fp16 f16 half",
    "bfloat16": "bf16",
    "int8": "i8 s8",
    "uint8": "u8",
    "int32": "i32 s32 int",
    "int64": "i64 s64 long",
    "bool": "boolean bool_",
}
_NAMES = {alias: name for name, aliases in _ALIASES.items() for alias in (name, *aliases.split())}
_PREFIXES = ("torch.", "numpy.", "np.", "mindspore.", "ms.", "tf.", "ge::", "dt_", "acl_")


def dtype_name(given: object) -> str:
    """The usual name of `fp16`, `half`, `DT_FLOAT16`, `torch.float16` or a NumPy type."""
    text = (given.__name__ if isinstance(given, type) else str(given)).strip().strip("'\"").lower()
    for prefix in _PREFIXES:
        text = text.removeprefix(prefix)
    if name := _NAMES.get(text.removesuffix("_t")):
        return name
    raise BadInput(
        f"{words.quoted(given)} is not a dtype that Tilescope has. Use {words.listed(NUMPY, 'or')}.", "dtype"
    )


def is_float(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "f" or dtype == NUMPY["bfloat16"]


def float_edges(dtype: np.dtype[Any]) -> tuple[float, float]:
    """The least positive value and the greatest finite one."""
    info = ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]
    return float(info.smallest_subnormal), float(info.max)


def poison(dtype: np.dtype[Any]) -> Any:
    """What memory holds before anything is written to it."""
    return dtype.type(np.nan if is_float(dtype) else int.from_bytes(b"\x5a" * dtype.itemsize))
