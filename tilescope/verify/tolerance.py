"""The one rule by which values are compared. An element is right if

    |got - expected| <= absolute + relative * (|expected| + usual + terms)

`terms` is how far the definition moves when the inputs do, over that step: a difference of large numbers can be no more
exact than they are. `usual` stands for terms that are no inputs, like the 1 in 1 + tanh(x).
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice, product
from typing import NamedTuple

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array, Shape
from tilescope.base.dtypes import float_edges, is_float
from tilescope.model.case import Case
from tilescope.model.registry import is_built_in
from tilescope.values.inputs import Inputs, Tensors
from tilescope.values.probes import FIRST_PROBE
from tilescope.verify.definition import expected_outputs

_MOST_INPUTS_SHOWN = 4
# A few units in the last place, and more in float32, in which long sums are carried.
ROUNDING = {"float64": 2**-45, "float32": 2**-18, "float16": 2**-9, "bfloat16": 2**-6}
# Against another implementation, which has roundings of its own.
BETWEEN_IMPLEMENTATIONS = {"float64": 1e-9, "float32": 1e-4, "float16": 4e-3, "bfloat16": 3e-2}
TIPPED_SHARE = 0.01  # if more of an output of integers differs, rounding at jumps is not the cause
_AT_ONCE = 2**16
_DRAWS, _DRAWS_IF_LARGE, _LARGE = 7, 2, 2**22
_MOST_REVERSED = 3


class Tolerance(NamedTuple):
    relative: float  # an integer is allowed only the terms' part of it, since rounding can tip it over a jump
    absolute: float = 0
    bad_share: float = 0  # of the elements, which may be off by any amount
    stated: bool = False  # by the operator; otherwise it is only the usual rounding
    plain: bool = False  # `relative` is a share of the expected value alone, as contests have it


def tolerance_of(case: Case, output: str, unstated: Mapping[str, float] | None = None) -> Tolerance:
    """What the operator states, or else `unstated`: by default the dtype's rounding, and none for a built-in."""
    leeway = case.operator.leeway
    if leeway.relative is None and leeway.absolute is None:
        unstated = unstated or (BETWEEN_IMPLEMENTATIONS if leeway.is_independent else None)
        return _by_dtype(case, output, unstated)._replace(bad_share=leeway.bad_share)
    relative = leeway.relative if case.dtype_of(output) in ROUNDING else 0
    return Tolerance(relative or 0, leeway.absolute or 0, leeway.bad_share, stated=True, plain=True)


def _by_dtype(case: Case, output: str, unstated: Mapping[str, float] | None) -> Tolerance:
    operator, dtype = case.operator, case.dtype_of(output)
    relative, absolute = (
        stated.get(dtype, stated.get(case.dtype) if dtype in ROUNDING else None)
        for stated in (operator.tolerance, operator.absolute_tolerance)
    )
    if relative is not None or absolute is not None:
        return Tolerance((relative or 0) if dtype in ROUNDING else 0, absolute or 0, stated=True)
    rounding = {} if is_built_in(operator) else ROUNDING
    if dtype in ROUNDING:
        return Tolerance((unstated or rounding).get(dtype, 0))
    return Tolerance(max((rounding.get(case.dtype_of(name), 0) for name in case.inputs), default=0))


def differences(
    case: Case,
    name: str,
    got: Array,
    expected: Array,
    inputs: Tensors | None = None,
    tolerance: Tolerance | None = None,
    usual: float | None = None,
) -> Array:
    """True where an output breaks the rule. Without the inputs, or without a definition, there are no terms."""
    tolerance = tolerance or tolerance_of(case, name)
    differs, allowed = beyond(got, expected, tolerance), tolerance.bad_share * got.size
    if not differs.any():
        return differs
    if tolerance.plain:
        return differs if np.count_nonzero(differs) > allowed else np.zeros_like(differs)
    # Each part of the size costs runs of the definition, and is worked out only while it is needed.
    if tolerance.relative and allowed < np.count_nonzero(differs) <= got.size * (is_float(got.dtype) or TIPPED_SHARE):
        usual = _usual(case, name, expected) if usual is None else usual
        differs &= beyond(got, expected, tolerance, usual)
        moves = _terms(case, name, inputs, tolerance.relative) if inputs and case.operator.definition else iter(())
        while np.count_nonzero(differs) > allowed and (terms := next(moves, None)) is not None:
            differs &= beyond(got, expected, tolerance, usual, terms)
    return differs if np.count_nonzero(differs) > allowed else np.zeros_like(differs)


def beyond(got: Array, expected: Array, tolerance: Tolerance, usual: float = 0, terms: Array | None = None) -> Array:
    """The formula. NaN equals NaN, -0 equals +0, and an overflow may round to the largest finite value."""
    floats, ours, theirs = is_float(got.dtype), got.reshape(-1), expected.reshape(-1)
    least, most = float_edges(got.dtype) if floats and tolerance.relative else (0, np.inf)
    with np.errstate(all="ignore"):
        differs = unequal(ours, theirs)
        for start in range(0, differs.size, _AT_ONCE):
            if differs[part := slice(start, start + _AT_ONCE)].any():
                one, other = (values[part].astype(np.float64).clip(-most, most) for values in (ours, theirs))
                size = (np.abs(other) + usual if floats else 0) + (0 if terms is None else terms[part])
                limit = max(tolerance.absolute, least) + tolerance.relative * size
                differs[part] &= ~((np.abs(one - other) <= limit) & (limit > 0) | np.isnan(one) & np.isnan(other))
    return differs.reshape(got.shape)


def unequal(one: Array, other: Array) -> Array:
    """As `!=`, but that a NaN may equal itself. NumPy is slow to compare short floats, and quick to compare bits."""
    if one.dtype == other.dtype and one.itemsize == 2 and not (differs := one.view("i2") != other.view("i2")).any():
        return np.asarray(differs)
    return np.asarray(one != other)


def median_size(values: Array) -> float:
    """Of a sample of those that are finite and not zero."""
    with np.errstate(all="ignore"):
        sizes = np.abs(values.reshape(-1)[:: 1 + values.size // _AT_ONCE].astype(np.float64))
    return float(np.median(sizes)) if len(sizes := sizes[np.isfinite(sizes) & (sizes > 0)]) else 0


def _usual(case: Case, name: str, expected: Array) -> float:
    """With no definition it stands for all the terms, and so is not held to 1."""
    if not case.operator.definition:
        return median_size(expected)
    near_one = expected_outputs(case, Inputs(case, FIRST_PROBE).whole())[name]
    return min(1, max(median_size(expected), median_size(near_one)))


def _terms(case: Case, name: str, inputs: Tensors, relative: float) -> Iterator[Array]:
    """For each way of moving the inputs. A remainder of a huge quotient wraps round, and needs the finer step."""
    floats = {one: values for one, values in inputs.items() if is_float(values.dtype) and one not in case.values}
    if not floats:
        return
    step = max(relative, *(ROUNDING[values.dtype.name] for values in floats.values()))  # so that the dtype shows it
    fine = max(2**-22 if values.itemsize >= 4 else step for values in floats.values())
    draws = {fine: 1} | {step: _DRAWS if max(case.sizes.values()) <= _LARGE else _DRAWS_IF_LARGE}
    unmoved = expected_outputs(case, inputs)[name]
    wide = np.float32 if is_float(unmoved.dtype) and unmoved.itemsize <= 4 else np.float64
    for share, count in reversed(draws.items()):
        for directions in _directions([values.shape for values in floats.values()], count):
            moved = dict(inputs)
            with np.errstate(all="ignore"):
                for (one, values), signs in zip(floats.items(), directions, strict=True):
                    exact = values if values.itemsize >= 4 else values.astype(np.float32)
                    moved[one] = np.asarray(exact + np.abs(exact) * exact.dtype.type(share) * signs, values.dtype)
                change = np.abs(expected_outputs(case, moved)[name].astype(wide) - unmoved).reshape(-1)
                change = np.nan_to_num(change, posinf=0) * (2 / share)  # twice, since random moves partly cancel
            yield change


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


def first_difference(name: str, got: Array, want: Array, inputs: Tensors, differs: Array) -> str:
    """With what the inputs hold at that place, if they have the output's shape or are one number."""
    at = tuple(map(int, np.unravel_index(differs.argmax(), want.shape)))
    first = f"First, {name}{words.shape(at)} is {words.value(got[at])}, not {words.value(want[at])}."
    there = {
        one: array.flat[0] if array.size == 1 else array[at]
        for one, array in inputs.items()
        if array.size == 1 or array.shape == want.shape
    }
    held = [f"{one} is {words.value(element)}" for one, element in there.items()]
    return f"{first} There {words.listed(held[:_MOST_INPUTS_SHOWN])}." if held else first
