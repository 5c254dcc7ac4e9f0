"""The values on which a plan is judged. No one kind shows every fault, so there are several."""

from typing import Any

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import is_float

PROBES = {
    "positive": "positive values near 1",  # inside nearly every domain, so it comes first
    "mixed": "values near 1 of either sign",
    "negative": "values that are all negative",  # far enough below 0 for one zero of padding to outweigh a long row
    "wide": "values of every size",  # so that no scale or threshold in the arithmetic goes untried
}
FIRST_PROBE = next(iter(PROBES))


def probe_values(kind: str, bits: Array, dtype: np.dtype[Any]) -> Array:
    """From 32 random bits for a float, or else 64. Only the wide kind has zeros, which may be no divisors."""
    if dtype.kind == "b":
        return bits < 0
    return np.asarray(_floats(kind, bits) if is_float(dtype) else _integers(kind, bits, dtype)).astype(
        dtype, copy=False
    )


def _floats(kind: str, bits: Array) -> Array:
    values = np.asarray(bits >> 8, np.float32)  # from -2^23 to 2^23
    if kind == "wide":
        values *= (((bits & 0x78) + (100 << 3)) << 20).view(np.float32)  # by 2^-27 to 2^-12, so up to 2^11
        return values
    np.abs(values, out=values)
    scale, least = (-4, -8) if kind == "negative" else (1.75, 0.25)
    values *= np.float32(scale * 2**-23)
    values += np.float32(least)
    if kind == "mixed":
        values.view(np.int32)[...] |= bits & np.int32(-(2**31))
    return values


def _integers(kind: str, bits: Array, dtype: np.dtype[Any]) -> Array:
    width = 8 * dtype.itemsize
    if kind == "wide":
        return np.asarray(bits >> (64 - width + ((bits >> 20) & (width // 2 - 1))))
    small = 1 + ((bits >> 20) & 0xFFFFFF) % 127
    return np.asarray(
        small if kind == "positive" else -small if kind == "negative" else np.where(bits < 0, -small, small)
    )
