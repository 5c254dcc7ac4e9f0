"""The element types, and the many names that they go by."""

from functools import cache
from typing import Any

import numpy as np

from tilescope.base import words
from tilescope.base.errors import BadInput

FLOATS = ("float32", "float16", "bfloat16")
ITEMSIZE = {
    "float32": 4,
    "float16": 2,
    "bfloat16": 2,
    "float64": 8,
    **{f"{sign}int{bits}": bits // 8 for bits in (8, 16, 32, 64) for sign in ("", "u")},
    "bool": 1,
}
# The rest are only for operators that ask for them.
USUAL = (*FLOATS, "int8", "uint8", "int32", "int64", "bool")
_ALIASES = {
    "float32": "fp32 f32 float single",
    "float16": "fp16 f16 half",
    "bfloat16": "bf16",
    "float64": "fp64 f64 double",
    "int8": "i8 s8",
    "uint8": "u8",
    "int16": "i16 s16 short",
    "uint16": "u16",
    "int32": "i32 s32 int",
    "uint32": "u32",
    "int64": "i64 s64 long",
    "uint64": "u64",
    "bool": "boolean bool_",
}
_NAMES = {alias: name for name, aliases in _ALIASES.items() for alias in (name, *aliases.split())}
_PREFIXES = ("torch.", "numpy.", "np.", "mindspore.", "ms.", "tf.", "ge::", "dt_", "acl_")


def dtype_name(given: object) -> str:
    """The usual name of `fp16`, `half`, `DT_FLOAT16`, `torch.float16` or a NumPy type."""
    if type(given) is str and given in ITEMSIZE:
        return given
    text = (given.__name__ if isinstance(given, type) else str(given)).strip().strip("'\"").lower()
    for prefix in _PREFIXES:
        text = text.removeprefix(prefix)
    if name := _NAMES.get(text.removesuffix("_t")):
        return name
    raise BadInput(
        f"{words.quoted(given)} is not a dtype that Tilescope has. Use {words.listed(ITEMSIZE, 'or')}.", "dtype"
    )


def numpy_dtype(name: str) -> np.dtype[Any]:
    if name != "bfloat16":
        return np.dtype(name)
    import ml_dtypes  # takes most of a second, which would be most of a command's time

    dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return dtype


def is_bfloat16(dtype: np.dtype[Any]) -> bool:
    return dtype.type.__name__ == "bfloat16"


def is_float(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "f" or is_bfloat16(dtype)


@cache
def float_edges(dtype: np.dtype[Any]) -> tuple[float, float]:
    """The least positive value and the greatest finite one, which are one bit from zero and from infinity."""
    ends = np.array([0, np.inf], dtype).view(f"i{dtype.itemsize}")
    least, most = (ends + np.array([1, -1], ends.dtype)).view(dtype)
    return float(least), float(most)


def poison(dtype: np.dtype[Any]) -> Any:
    """What memory holds before anything is written to it."""
    return dtype.type(np.nan if is_float(dtype) else int.from_bytes(b"\x5a" * dtype.itemsize))
