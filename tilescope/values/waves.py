"""Smooth values through zero, on which a picture shows what an operator does: a bend, a step or a seam."""

import math
from typing import Any

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import is_float
from tilescope.model.case import Case

_HEIGHT = 3.5
_WHOLE_HEIGHT = 100  # fits int8


def waves(case: Case, name: str, elements: Array, dtype: np.dtype[Any]) -> Array:
    """Each input's wave runs in another direction. One that holds a factor for each channel is a gentle slope."""
    shape, nth = case.inputs[name], list(case.inputs).index(name)
    size, follows = math.prod(shape), next(item.follows for item in case.operator.inputs if item.name == name)
    if is_float(dtype) and follows and shape not in (case.output_shape, *list(case.inputs.values())[:nth]):
        return np.asarray(0.1 + 0.4 * elements / size)
    width = _row_length(shape)
    row, column = np.divmod(elements, width)
    down, across = (row + 0.5) * (width / size), (column + 0.5) / width
    wave = np.sin((2 * np.pi * (across + (-1) ** nth * 0.75 * down) + nth).astype(np.float32))
    if dtype.kind in "ub":
        return np.asarray(wave > 0 if dtype.kind == "b" else _WHOLE_HEIGHT * (1 + wave))
    return np.asarray(wave * (_HEIGHT if is_float(dtype) else _WHOLE_HEIGHT))


def _row_length(shape: tuple[int, ...]) -> int:
    """As the pictures lay a tensor out at first: cut between two axes, as square as can be, or else wrapped."""
    size = math.prod(shape)
    cuts = [width for cut in range(1, len(shape)) if 1 < (width := math.prod(shape[cut:])) < size]
    if cuts:
        return min(cuts, key=lambda width: abs(math.log(size / width**2)))
    return max(1, size) if size <= 32 else int(2 ** math.ceil(math.log2(size) / 2 + 0.5))
