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
    """From 64 random bits for each element. Only the wide kind has zeros, which some kernels may not divide by."""
    if dtype.kind == "b":
        return bits < 0
    return np.asarray(_floats(kind, bits) if is_float(dtype) else _integers(kind, bits, dtype)).astype(dtype)


def _floats(kind: str, bits: Array) -> Array:
    signed = (bits >> 40).astype(np.float32)  # from -2^23 to 2^23
    if kind == "wide":
        return np.asarray(np.ldexp(signed, ((bits >> 35) & 15).astype(np.int32) - 27))  # up to 2^11
    share = np.abs(signed) * np.float32(2**-23)
    if kind == "negative":
        return np.asarray(-8 - 4 * share)
    near_one = 0.25 + 1.75 * share
    return np.asarray(near_one if kind == "positive" else np.copysign(near_one, signed))


def _integers(kind: str, bits: Array, dtype: np.dtype[Any]) -> Array:
    width = 8 * dtype.itemsize
    if kind == "wide":
        return np.asarray(bits >> (64 - width + ((bits >> 20) & (width // 2 - 1))))
    small = 1 + ((bits >> 20) & 0xFFFFFF) % 127
    return np.asarray(
        small if kind == "positive" else -small if kind == "negative" else np.where(bits < 0, -small, small)
    )
