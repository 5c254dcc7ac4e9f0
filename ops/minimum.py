"""Minimum: the smaller of two broadcast inputs, on the broadcast tiler."""

import numpy as np

from tilescope.authoring import ITEMSIZE, Array, Graph, Variant, broadcast_operator, is_float

_DTYPES = ("float32", "float16", "bfloat16", "int8", "uint8", "int32", "int64")


def minimum(x1: Array, x2: Array, *, out: Array | None = None) -> Array:
    y = np.asarray(np.minimum(x1, x2, out=out))
    if is_float(y.dtype) and (min(x1, x2, key=np.size) == 0).any():
        # Where both are zeros the device takes -0 to be less than +0, which NumPy does not promise.
        y[(y == 0) & (np.signbit(x1) | np.signbit(x2))] = -0.0
    return y


MINIMUM = broadcast_operator(
    minimum,
    {name: Variant(Graph(6, ITEMSIZE[name], ITEMSIZE[name])) for name in _DTYPES},
    name="minimum",
    title="Minimum",
    summary="The smaller of x1 and x2, which broadcast as in NumPy; NaN if either is.",
    group="Main",
    rank=3,
)
