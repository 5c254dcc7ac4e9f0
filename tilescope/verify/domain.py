"""Keeps made-up inputs where the definition is defined: no zero divisors, and no roots of negative numbers."""

from collections.abc import Collection

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import is_float, numpy_dtype
from tilescope.base.errors import Rejected
from tilescope.model.case import Case
from tilescope.model.registry import is_built_in
from tilescope.values.inputs import Inputs, Tensors, free_inputs
from tilescope.values.probes import FIRST_PROBE
from tilescope.verify.definition import results_of

# Applied in turn to the first probe, for what is still undefined: as it is, below 1 for asin, and above 1 for acosh.
_SCALES_AND_SHIFTS = ((1, 0), (1, 0), (0.25, 0), (1, 1))


def inside_domain(case: Case, inputs: Tensors, kept: Collection[str] = ()) -> Tensors:
    """With plain values in place of those on which the definition has no result, if that gives it one."""
    return inside_domain_with_results(case, inputs, kept)[0]


def inside_domain_with_results(case: Case, inputs: Tensors, kept: Collection[str] = ()) -> tuple[Tensors, Tensors]:
    """Also the definition's results on them, or none if it did not give them on the way."""
    free = [name for name in free_inputs(case) if name not in kept]
    if not free or is_built_in(case.operator) or not case.operator.definition:
        return inputs, {}
    undefined, results = _undefined(case, inputs)
    if undefined is None:
        return inputs, results
    plain, mended = Inputs(case, FIRST_PROBE).whole(), dict(inputs)
    for attempt, (scale, shift) in enumerate(_SCALES_AND_SHIFTS):
        for name in free:
            values = mended[name]
            where = _behind(undefined, values) & (values == 0 if attempt == 0 else True)  # zeros are the likeliest
            other = plain[name] * scale + shift if is_float(values.dtype) else plain[name]
            mended[name] = np.where(where, other, values).astype(values.dtype)
        undefined, results = _undefined(case, mended)
        if undefined is None:
            return mended, results
    return inputs, {}


def _undefined(case: Case, inputs: Tensors) -> tuple[Array | None, Tensors]:
    """Where an output has no value, or simply True if that is not known. An infinity is a value, if it is a float."""
    are_whole = not any(is_float(numpy_dtype(case.dtype_of(name))) for name in case.output_shapes)
    try:
        results = results_of(case, inputs)
        if not any(is_float(one.dtype) for one in (*results.values(), *inputs.values())):
            results_of(case, inputs, on_division_by_zero="raise")  # NumPy makes it 0
    except Rejected:
        return np.array(True), {}
    for result in results.values():
        if is_float(result.dtype) and (lacking := ~np.isfinite(result) if are_whole else np.isnan(result)).any():
            is_meant = not all(np.isfinite(values).all() for values in inputs.values())
            return None if is_meant else np.asarray(lacking), results
    return None, results


def _behind(undefined: Array, values: Array) -> Array:
    """The elements of an input that may have gone into those of the output."""
    extra = undefined.ndim - values.ndim
    if extra < 0 or any(own not in (1, full) for own, full in zip(values.shape, undefined.shape[extra:], strict=True)):
        return np.array(True)
    spread = tuple(axis for axis, length in enumerate(values.shape) if length == 1)
    return np.asarray(np.any(np.any(undefined, tuple(range(extra))), spread, keepdims=True))
