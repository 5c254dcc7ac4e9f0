"""Where an output differs from the definition by more than rounding.

An element may be off by the relative tolerance times the size of its terms, and not only of itself: a difference of
large numbers can be no more exact than they are. That size is found by moving the inputs by the tolerance and seeing
how far the definition moves.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice, product
from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array, Shape, ceil_div
from tilescope.base.dtypes import float_edges, is_float
from tilescope.model.case import Case
from tilescope.model.registry import ships
from tilescope.values.inputs import Inputs
from tilescope.verify.definition import expected_outputs

# A few units in the last place, and more in float32, in which long sums are carried.
ROUNDING = {"float64": 2**-45, "float32": 2**-18, "float16": 2**-9, "bfloat16": 2**-6}
_AT_ONCE = 2**16
_DRAWS, _DRAWS_IF_LARGE, _LARGE = 7, 2, 2**22
_MOST_REVERSED = 3
_FEW = 100  # if more than one element in so many differs, rounding at jumps is not the cause


class Tolerance(NamedTuple):
    relative: float
    absolute: float
    stated: bool  # by the operator; otherwise it is only the usual rounding


def tolerance_of(case: Case, output: str) -> Tolerance:
    operator, dtype = case.operator, case.dtype_of(output)
    relative, absolute = (
        stated.get(dtype, stated.get(case.dtype) if dtype in ROUNDING else None)
        for stated in (operator.tolerance, operator.absolute_tolerance)
    )
    if relative is None and absolute is None:
        return Tolerance(0 if ships(operator) else ROUNDING.get(dtype, 0), 0, False)
    return Tolerance((relative or 0) if dtype in ROUNDING else 0, absolute or 0, True)


def differences(
    case: Case,
    name: str,
    output: Array,
    expected: Array,
    inputs: Mapping[str, Array] | None = None,
    sparse: bool = False,
) -> Array:
    """True where the two differ. NaN equals NaN and -0 equals +0. Without the inputs, the terms are not known."""
    relative, absolute, stated = tolerance_of(case, name)
    with np.errstate(all="ignore"):
        differs = np.asarray(output != expected).reshape(-1)
        if not (is_float(output.dtype) or absolute):
            is_rare = 0 < np.count_nonzero(differs) <= differs.size // _FEW
            if is_rare and inputs is not None and not (stated or ships(case.operator)):
                # Rounding on the way to an integer or a truth value tips the odd one to its neighbour's result.
                for moved, _ in _moved(case, name, inputs, 0):
                    differs &= output.reshape(-1) != moved
            return differs.reshape(output.shape)
        got, want = output.reshape(-1), expected.reshape(-1)
        least, most = float_edges(output.dtype) if relative else (0, np.inf)
        absolute = max(absolute, least)

        def excuse(absolute: float, moved: Array | None = None, weight: float = 0) -> bool:
            for start in range(0, differs.size, _AT_ONCE):
                if differs[part := slice(start, start + _AT_ONCE)].any():
                    ours, theirs = got[part].astype(np.float64), want[part].astype(np.float64)
                    terms = 0 if moved is None else weight * np.nan_to_num(np.abs(moved[part] - theirs), posinf=0)
                    # An overflow may round to the largest finite value, as a cast towards zero does.
                    ours, theirs = np.clip([ours, theirs], -most, most)
                    differs[part] &= ~np.isclose(ours, theirs, relative, absolute + terms, equal_nan=True)
            return not differs.any()

        if not excuse(absolute) and relative:
            absolute += 0 if sparse else _floor(case, name, want, relative)
            if not excuse(absolute) and inputs is not None:
                any(excuse(absolute, *moved) for moved in _moved(case, name, inputs, relative))
                if 0 < np.count_nonzero(differs) <= ceil_div(differs.size, _FEW):
                    any(excuse(absolute, *moved) for moved in _moved(case, name, inputs, relative, finely=True))
        return differs.reshape(output.shape)


def _floor(case: Case, name: str, expected: Array, relative: float) -> float:
    """Terms that are no inputs, like the 1 in 1 + tanh(x), are taken to be as large as a usual result, up to 1."""
    usual = [expected]
    if case.operator.definition:
        usual.append(expected_outputs(case, Inputs(case, "positive").whole())[name].reshape(-1))
    samples = [np.abs(values[:: max(1, len(values) // _AT_ONCE)].astype(np.float64)) for values in usual]
    size = min(1.0, max(float(np.mean(np.nan_to_num(sample, posinf=0))) for sample in samples))
    return max(relative * size, min(2**-24, size * 2**-10))


def _moved(
    case: Case, name: str, inputs: Mapping[str, Array], relative: float, finely: bool = False
) -> Iterator[tuple[Array, float]]:
    """The definition on moved inputs, and the weight of its change.

    The remainder of a huge quotient wraps round within the usual step, and shows its terms only when moved finely.
    """
    floats = {one: values for one, values in inputs.items() if is_float(values.dtype) and one not in case.values}
    if not floats:
        return
    step = max(relative, *(ROUNDING[values.dtype.name] for values in floats.values()))  # so that the dtype shows it
    draws = _DRAWS if max(case.sizes.values()) <= _LARGE else _DRAWS_IF_LARGE
    if finely:
        if any(values.itemsize < 4 for values in floats.values()):
            return
        step, draws = 2 * max(float(np.finfo(values.dtype).eps) for values in floats.values()), 1
    for number, directions in enumerate(_directions([values.shape for values in floats.values()], draws)):
        moved = dict(inputs)
        for (one, values), signs in zip(floats.items(), directions, strict=True):
            wide = values if values.itemsize >= 4 else values.astype(np.float32)
            moved[one] = np.asarray(wide + np.abs(wide) * wide.dtype.type(step) * signs).astype(values.dtype)
        # Random moves partly cancel, so they count double.
        yield expected_outputs(case, moved)[name].reshape(-1), (2 if number else 1) * relative / step


def _directions(shapes: Sequence[Shape], draws: int) -> Iterator[list[Array]]:
    """First all up, and then each way at random.

    The last draw comes again with each choice of inputs reversed, so that an element meets every direction. Among
    millions, chance alone would miss the one that shows a jump, such as floor's.
    """
    random, signs = np.random.default_rng(0), [np.ones((), np.int8) for _ in shapes]
    yield signs
    for _ in range(draws):
        signs = [2 * random.integers(0, 2, shape, np.int8) - 1 for shape in shapes]
        yield signs
    for turns in islice(product((1, -1), repeat=min(len(shapes), _MOST_REVERSED)), 1, None):
        yield [one * turn for one, turn in zip(signs, cycle(turns))]
