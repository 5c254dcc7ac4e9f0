"""The operator's plain definition, and where an output differs from it."""

from collections.abc import Mapping

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.blame import blaming
from tilescope.base.dtypes import float_edges, is_float, numpy_dtype
from tilescope.model.case import OUTPUT, Case

_AT_ONCE = 2**16


def expected_output(case: Case, inputs: Mapping[str, Array]) -> Array:
    with blaming(case.operator.definition), np.errstate(all="ignore"):
        expected = np.asarray(case.operator.definition(case, *inputs.values()))
        if expected.shape != case.output_shape:
            raise ValueError(f"the definition gives the shape {expected.shape}, but the output has {case.output_shape}")
        return expected.astype(numpy_dtype(case.dtype_of(OUTPUT)), copy=False)


def differences(case: Case, output: Array, expected: Array) -> Array:
    """True where the two differ. NaN equals NaN and -0 equals +0, and an approximate operator has its tolerance."""
    with np.errstate(all="ignore"):
        differs = np.asarray(output != expected)
        if not is_float(output.dtype):
            return differs
        relative = case.operator.tolerance.get(case.dtype, 0)
        # Results next to zero are only as fine as the dtype, or as float32 arithmetic on values near 1.
        absolute = max(float_edges(output.dtype)[0], 2**-24) if relative else 0
        flat, ours, theirs = differs.reshape(-1), output.reshape(-1), expected.reshape(-1)
        for start in range(0, flat.size, _AT_ONCE):
            if flat[part := slice(start, start + _AT_ONCE)].any():
                got, want = ours[part].astype(np.float64), theirs[part].astype(np.float64)
                flat[part] = ~np.isclose(got, want, relative, absolute, equal_nan=True)
        return flat.reshape(output.shape)
