"""Level inputs in which some elements stand out, which shows one that a long sum or maximum drops or takes twice."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import is_float, numpy_dtype
from tilescope.model.case import Case
from tilescope.values.inputs import Tensors, free_floats, range_of
from tilescope.verify.definition import expected_outputs
from tilescope.verify.tolerance import Tolerance, beyond, differences, tolerance_of
from tilescope.verify.use_counts import unevenly_used

_Contrast = tuple[float, float | list[float]]  # a level, and one height for all spikes or one for each
# For sums and maxima, for minima and products, for sums of exp(x), and for those of exp(-x).
_FLOATS = ((0, 10), (1, 2**-7), (-10, 10), (10, -10))
_INTEGERS = ((0, 120), (120, 0))
_LEAST_ELEMENTS = 32  # among fewer, ordinary values show every one
_COARSE = 2**-5  # a spike changes a result by more, and the roundings of many equal terms, which add up, by less


class Spiked(NamedTuple):
    ordinary: Tensors
    contrasts: Mapping[str, _Contrast]  # for the inputs that are replaced
    at: Array
    told: str

    def inputs(self, spikes: bool = True) -> Tensors:
        made = dict(self.ordinary)
        for name, (level, spike) in self.contrasts.items():
            made[name] = np.full_like(made[name], level, order="C")
            made[name].reshape(-1)[self.at] = spike if spikes else level
        return made


def mixed_inputs(case: Case, first: Tensors) -> list[str]:
    """Those of the largest inputs of which one result takes many elements."""
    sizes = {name: case.sizes[name] for name in case.inputs if _contrasts(case, name)}
    largest = [name for name, size in sizes.items() if size == max(sizes.values())]
    return [name for name in largest if _reduces(case, name) or _spreads(case, first, name)]


def aimed(case: Case, first: Tensors, counts: Tensors) -> Iterator[Spiked]:
    """At what the kernel uses less or more than the rest. The definition decides, so a gather or a halo passes."""
    for name in case.inputs:
        for at, how in unevenly_used(counts[name]) if (contrasts := _contrasts(case, name)) else ():
            told = f"values that stand out where the kernel uses {name} {how}, first at element {at.argmax():,}"
            yield from (Spiked(first, {name: contrast}, at, told) for contrast in contrasts)
            # Beside ordinary values of y, a spike is lost in a sum of (x - y)^2.
            if others := {one: (0, 1) for one in free_floats(case) if one != name and case.sizes[one] == at.size}:
                yield Spiked(first, {**others, name: contrasts[0]}, at, told)


def at_ends(case: Case, first: Tensors, name: str) -> Iterator[Spiked]:
    """A value in a scalar cannot be followed, and mistakes there are most often at the ends."""
    row, size, contrasts = case.inputs[name][-1], case.sizes[name], np.array(_contrasts(case, name))
    low, high, told = contrasts.min(), contrasts.max(), f"values that stand out at the ends of rows of {name}"
    for heights in ([high, low] * 2, [low, high] * 2)[: 1 + _reduces(case, name)]:
        yield Spiked(first, {name: ((low + high) / 2, heights)}, np.array([0, row - 1, row % size, size - 1]), told)


def at_element(case: Case, first: Tensors, name: str, element: int) -> Iterator[Spiked]:
    told = f"a value that stands out at element {element:,} of {name}"
    return (Spiked(first, {name: contrast}, np.array([element]), told) for contrast in _contrasts(case, name))


def hidden_tiles(case: Case, first: Tensors, name: str, loaded_at: Array) -> list[Spiked]:
    """One for each tile, if ordinary values would not show a tile that is lost whole, as in a maximum.

    A high and a low spike go into the same tile of every row. `loaded_at` has the first element of each load.
    """
    shape, size, results = case.inputs[name], case.sizes[name], min(map(case.sizes.__getitem__, case.output_shapes))
    row = size // results if results in np.cumprod(shape) else size
    starts = np.unique(loaded_at % row).tolist()
    tiles, usual = list(pairwise([*starts, row])), expected_outputs(case, first)

    def is_hidden(start: int, stop: int) -> bool:
        values = first[name].reshape(-1, row).copy()
        values[:, start:stop] = np.sort(values[0, :_LEAST_ELEMENTS])[min(row, _LEAST_ELEMENTS) // 2]
        changed = expected_outputs(case, {**first, name: values.reshape(shape)})
        return all(np.array_equal(changed[one], usual[one], equal_nan=True) for one in usual)

    if not any(is_hidden(*tile) for tile in tiles[:: max(1, len(tiles) // 3)]):
        return []
    contrasts, rows = np.array(_contrasts(case, name)), np.arange(0, size, row)[:, None]
    low, high = contrasts.min(), contrasts.max()
    return [
        Spiked(
            first,
            {name: ((low + high) / 2, [high, low] * len(rows))},
            (rows + np.array([start, stop - 1])).reshape(-1),
            f"values that stand out at the ends of the tile that begins at element {start:,} of {name}",
        )
        for start, stop in tiles
    ]


def is_long_reduction(case: Case, name: str) -> bool:
    return case.sizes[name] >= _LEAST_ELEMENTS * min(case.sizes[output] for output in case.output_shapes)


def is_long_row(case: Case, name: str) -> bool:
    """For an input that is mixed with no reduction, as by a softmax."""
    return not _reduces(case, name) and max(case.inputs[name]) >= _LEAST_ELEMENTS


def differing(case: Case, inputs: Tensors, name: str, got: Array, expected: Array) -> Array:
    """Nearly all terms are level, so the largest result is the measure of the usual one."""
    tolerance, finite = tolerance_of(case, name), np.isfinite(expected)
    if is_float(got.dtype):
        floor = tolerance.relative * min(1, float(np.abs(expected[finite]).max(initial=0)))
        tolerance = Tolerance(max(tolerance.relative, _COARSE), tolerance.absolute + floor, tolerance.bad_share)
    return np.asarray(differences(case, name, got, expected, inputs, tolerance, usual=0) & finite)


def _contrasts(case: Case, name: str) -> tuple[tuple[float, float], ...]:
    if case.sizes[name] < _LEAST_ELEMENTS or name in case.values:
        return ()
    if (bounds := range_of(case, name)) is None:
        return _FLOATS if is_float(numpy_dtype(case.dtype_of(name))) else _INTEGERS
    return (bounds, bounds[::-1]) if isinstance(bounds, tuple) else ()


def _reduces(case: Case, name: str) -> bool:
    return case.sizes[name] > min(case.sizes[output] for output in case.output_shapes)


def _spreads(case: Case, first: Tensors, name: str) -> bool:
    """Whether two elements change more than two results, as they do through a softmax's sum."""
    level = np.full_like(first[name], 2, order="C")
    poked = level.copy()
    poked.reshape(-1)[:2] = (2**15, -(2**14)) if is_float(level.dtype) else (120, 0)
    before, after = (expected_outputs(case, {**first, name: values}) for values in (level, poked))
    return any(np.count_nonzero(beyond(after[one], before[one], Tolerance(0))) > 2 for one in before)
