"""Inputs with zeros, halves and equal values. Random values never land where `>` and `>=` part."""

from contextlib import suppress
from itertools import product

import numpy as np

from tilescope.base.arithmetic import Array, ceil_div
from tilescope.base.blame import MISTAKES
from tilescope.base.dtypes import is_float, numpy_dtype
from tilescope.base.errors import OperatorError
from tilescope.model.case import Case
from tilescope.values.inputs import Inputs, Tensors, free_floats, free_inputs
from tilescope.verify.definition import expected_outputs, results_of
from tilescope.verify.tolerance import differences, tolerance_of

TOLD = "zeros, halves and equal values"
_FLOATS = (0, 0, 0.5, -0.5, 1, -1, 1.5, -2.5, 2, 2.5)
_INTEGERS = (0, 0, 1, -1, 2, -2, 3)
_MANY = 2**15


def tied_inputs(case: Case, seed: int) -> dict[str, Array]:
    """With zeros, unless the definition would divide by one."""
    inputs = _drawn(case, seed, zeros=True)
    with suppress(*MISTAKES):
        results_of(case, inputs, on_division_by_zero="raise")
        return inputs
    return _drawn(case, seed, zeros=False)


def _drawn(case: Case, seed: int, zeros: bool) -> dict[str, Array]:
    random, given = np.random.default_rng(seed), {}
    for name in free_inputs(case):
        dtype = numpy_dtype(case.dtype_of(name))
        values = np.array(_FLOATS if is_float(dtype) else _INTEGERS)
        values = values[((values != 0) | zeros) & ((values >= 0) | (dtype.kind not in "ub"))].astype(dtype)
        given[name] = _draws(random, values, case.sizes[name]).reshape(case.inputs[name])
    return Inputs(case, "positive", seed, given).whole()


def _draws(random: np.random.Generator, values: Array, count: int) -> Array:
    """Many are quicker to draw four at a time, from a table of every four."""
    if count <= _MANY:
        return np.asarray(values[random.integers(0, len(values), count, np.uint8)])
    fours = np.stack(np.meshgrid(*[values] * 4), axis=-1).reshape(-1, 4)
    return fours.take(random.integers(0, len(fours), ceil_div(count, 4)), axis=0).reshape(-1)[:count]


def ignores_order(case: Case, name: str, inputs: Tensors, expected: Array) -> bool:
    """False if the definition may settle a tie by position, as a sort does. Another choice is then as right."""
    free = free_inputs(case)
    mirrored = {one: np.array(np.flip(values)) if one in free else values for one, values in inputs.items()}
    again = np.array(np.flip(expected_outputs(case, mirrored)[name]))
    return not differences(case, name, again, expected).any()


def beyond_rounding(case: Case, name: str, inputs: Tensors, got: Array, expected: Array) -> Array:
    """Rounding can tip a half to either integer, unless the definition jumps at the tie itself."""
    tolerance = tolerance_of(case, name)
    if tolerance.relative and not is_float(got.dtype):
        tolerance = tolerance._replace(absolute=1)
    return _at_jumps(case, name, inputs, expected) | differences(case, name, got, expected, inputs, tolerance)


def _at_jumps(case: Case, name: str, inputs: Tensors, expected: Array) -> Array:
    """A jump that is merely near a tie may fall to either side."""
    wide = {one: inputs[one].astype(np.float64) for one in free_floats(case)}

    def defined(changed: Tensors) -> Array:
        return expected_outputs(case, {**inputs, **wide, **changed})[name]

    jumps = np.zeros(expected.shape, bool)
    with suppress(OperatorError):  # a definition may insist on its dtype
        steady = ~differences(case, name, defined({}), expected)
        for (one, tie), away in product(wide.items(), (-np.inf, np.inf)):
            # A definition that works in float32 sees the tie end half way to the next float32.
            half_way = (tie + np.nextafter(tie.astype(np.float32), np.float32(away))) / 2
            for last, beyond in ((tie, tie), (np.nextafter(half_way, -away), half_way)):
                before, after = defined({one: last}), defined({one: np.nextafter(beyond, away)})
                jumps |= steady & differences(case, name, after, before)
    return jumps
