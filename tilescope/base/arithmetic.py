"""Integer rounding and index algebra, for Python integers and NumPy arrays alike."""

from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]
Shape: TypeAlias = tuple[int, ...]
Ints: TypeAlias = int | Array  # one value for all tiles, or one for each
_N = TypeVar("_N", int, Array)

BLOCK_BYTES = 32
REGISTER_BYTES = 256  # what the vector unit takes at once


def ceil_div(value: _N, divisor: int | _N) -> _N:
    return -(-value // divisor)


def round_up(value: _N, multiple: int) -> _N:
    return ceil_div(value, multiple) * multiple


def round_down(value: int, multiple: int) -> int:
    return value // multiple * multiple


def row_major_strides(shape: Sequence[int]) -> list[int]:
    strides = [1] * len(shape)
    for axis in range(len(shape) - 1, 0, -1):
        strides[axis - 1] = strides[axis] * shape[axis]
    return strides


def unravel(flat: _N, shape: Sequence[int]) -> list[_N]:
    """Row-major indices. The outermost is not wrapped, so an offset past the end stays visible."""
    indices: list[_N] = []
    for size in reversed(shape[1:]):
        if not isinstance(size, np.ndarray) and size == 1:
            indices.append(flat * 0)
            continue
        outer = flat // size
        indices.append(flat - outer * size)  # NumPy's // by a scalar is several times faster than its %
        flat = outer
    indices.append(flat)
    return indices[::-1] if shape else []


def strided_positions(sizes: Sequence[int], strides: Sequence[int]) -> Array:
    """Every offset that nested loops of these sizes and strides visit, in order."""
    positions = np.zeros(1, np.int64)
    for size, stride in zip(sizes, strides, strict=True):
        positions = (positions[:, None] + np.arange(size) * stride).ravel()
    return positions


def expand_counts(counts: Array) -> tuple[Array, Array]:
    """Row r repeated counts[r] times, and 0, 1, 2, ... within each row."""
    rows = np.repeat(np.arange(len(counts)), counts)
    return rows, np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]


def runs_of(elements: Array) -> Array:
    """Sorted, distinct integers as rows of [start, stop)."""
    if not len(elements):
        return np.empty((0, 2), np.int64)
    breaks = np.flatnonzero(np.diff(elements) != 1)
    return np.column_stack([elements[np.r_[0, breaks + 1]], elements[np.r_[breaks, -1]] + 1])


def ranges_where(flags: Array) -> Array:
    """The runs of true values, as rows of [start, stop)."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def equal_rows(columns: Sequence[Array]) -> list[Array]:
    """Row numbers, grouped by their values in all the columns."""
    order = np.lexsort(columns)
    changes = np.any([np.diff(column[order]) != 0 for column in columns], axis=0)
    return np.split(order, np.flatnonzero(changes) + 1)
