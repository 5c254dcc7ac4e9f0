"""Level inputs in which some elements stand out, which shows one that a long sum or maximum drops or takes twice."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import is_float, numpy_dtype
from tilescope.host.planning import Plan
from tilescope.model.case import Case
from tilescope.values.inputs import Tensors, free_floats, free_inputs, range_of
from tilescope.verify.definition import expected_outputs
from tilescope.verify.tolerance import Tolerance, beyond, differences, tolerance_of
from tilescope.verify.use_counts import unevenly_used, use_counts

_Contrast = tuple[float, float]  # a level and a spike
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


def aimed(plan: Plan, first: Tensors) -> Iterator[Spiked]:
    """At what the kernel uses less or more than the rest. The definition decides, so a gather or a halo passes."""
    case, sizes = plan.case, plan.case.sizes
    contrasts = {
        name: own for name in case.inputs if sizes[name] >= _LEAST_ELEMENTS and (own := _contrasts(case, name))
    }
    most = max(map(sizes.__getitem__, contrasts), default=0)
    reduces = most > min(sizes[output] for output in case.output_shapes)
    if not (mixed := [name for name in contrasts if sizes[name] == most and (reduces or _spreads(case, first, name))]):
        return
    counts = use_counts(plan.kernel.accesses(first), list(plan.schedule.tensors.values()))
    for name, own in contrasts.items():
        for at, how in unevenly_used(counts[name]):
            told = f"values that stand out where the kernel uses {name} {how}, first at element {at.argmax():,}"
            yield from (Spiked(first, {name: contrast}, at, told) for contrast in own)
            # Beside ordinary values of y, a spike is lost in a sum of (x - y)^2.
            if others := {one: (0, 1) for one in free_floats(case) if one != name and sizes[one] == at.size}:
                yield Spiked(first, {**others, name: own[0]}, at, told)
    # A value in a scalar is out of the table's sight, and mistakes there are most often at the ends.
    for name in mixed:
        row, told = case.inputs[name][-1], f"values that stand out at the ends of rows of {name}"
        for ends in ([0, row % most], [row - 1, most - 1]) if reduces else ([0, most - 1],):
            yield from (Spiked(first, {name: one}, np.array(ends), told) for one in contrasts[name][: 1 + reduces])


def differing(case: Case, inputs: Tensors, name: str, got: Array, expected: Array) -> Array:
    """Nearly all terms are level, so the largest result is the measure of the usual one."""
    tolerance, finite = tolerance_of(case, name), np.isfinite(expected)
    if is_float(got.dtype):
        floor = tolerance.relative * min(1, float(np.abs(expected[finite]).max(initial=0)))
        tolerance = Tolerance(max(tolerance.relative, _COARSE), tolerance.absolute + floor, tolerance.bad_share)
    return np.asarray(differences(case, name, got, expected, inputs, tolerance, usual=0) & finite)


def _contrasts(case: Case, name: str) -> tuple[_Contrast, ...]:
    if name in free_inputs(case):
        return _FLOATS if is_float(numpy_dtype(case.dtype_of(name))) else _INTEGERS
    bounds = None if name in case.values else range_of(case, name)
    return (bounds, bounds[::-1]) if isinstance(bounds, tuple) else ()


def _spreads(case: Case, first: Tensors, name: str) -> bool:
    """Whether two elements change more than two results, as they do through a softmax's sum."""
    level = np.full_like(first[name], 2, order="C")
    poked = level.copy()
    poked.reshape(-1)[:2] = (2**15, -(2**14)) if is_float(level.dtype) else (120, 0)
    before, after = (expected_outputs(case, {**first, name: values}) for values in (level, poked))
    return any(np.count_nonzero(beyond(after[one], before[one], Tolerance(0))) > 2 for one in before)
