"""Round: to `decimals` places, ties to even. Nine variants on the elementwise tiler."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import partial
from typing import Any

import numpy as np

from tilescope.authoring import (
    Array,
    Attr,
    Case,
    Field,
    Graph,
    Input,
    LaterStruct,
    Launch,
    Operator,
    Program,
    Tiling,
    Why,
    elementwise,
)

INT32_MIN, INT32_MAX = -(2**31), 2**31 - 1
FLOAT32_DIGITS = 38
FLOAT64_DIGITS = 308  # past this NumPy's scale is infinite and its integers become INT32_MIN, which CANN imitates


class Variant(IntEnum):
    """Each value is the tiling key."""

    COPY = 3
    WHOLE = 5
    SCALE_UP = 7
    SCALE_DOWN = 9
    NAN = 11
    CONSTANT = 13
    EVEN_POWER = 15
    ODD_POWER = 17
    BILLIONS = 19


_WORDS = {
    Variant.COPY: "copy",
    Variant.WHOLE: "round to whole numbers",
    Variant.SCALE_UP: "scale up, round, scale back",
    Variant.SCALE_DOWN: "scale down, round, scale back",
    Variant.NAN: "NaN everywhere",
    Variant.CONSTANT: "one constant",
    Variant.EVEN_POWER: "round to an even power of ten",
    Variant.ODD_POWER: "round to an odd power of ten",
    Variant.BILLIONS: "round to billions",
}


def _graph(variant: Variant, size: int) -> Graph:
    match variant:
        case Variant.WHOLE:
            return Graph(4, size, size)
        case Variant.SCALE_UP | Variant.SCALE_DOWN:
            return Graph(7, size, 4)
        case Variant.NAN:
            return Graph(3 if size == 4 else 4, size, 4)
        case Variant.COPY | Variant.CONSTANT:
            return Graph(2, 4, 4)
    # These hold comparison masks, which are typed as bytes.
    return Graph({Variant.EVEN_POWER: 7, Variant.ODD_POWER: 8, Variant.BILLIONS: 10}[variant], 1, 4)


def _float_variant(places: int, why: Why) -> tuple[Variant, dict[str, Any]]:
    numbers = f"decimals = {places}"
    if why.ask("Are whole numbers wanted?", places == 0, numbers):
        return Variant.WHOLE, {}
    if why.ask(
        "Does the scale overflow float32?",
        abs(places) > FLOAT32_DIGITS,
        "10^{places} against 10^38",
        places=abs(places),
    ):
        return Variant.NAN, {"decimals": float("inf")}
    up = why.ask("Are places after the point kept?", places > 0, numbers)
    return Variant.SCALE_UP if up else Variant.SCALE_DOWN, {"decimals": float(np.float32(10.0 ** abs(places)))}


def _integer_variant(places: int, why: Why) -> tuple[Variant, dict[str, Any]]:
    numbers = f"decimals = {places}"
    if why.ask("Are the integers already rounded?", places >= 0, numbers):
        return Variant.COPY, {}
    if why.ask("Is the step larger than any int32?", places < -9, numbers):
        return Variant.CONSTANT, {"num": INT32_MIN if places < -FLOAT64_DIGITS else 0}
    if why.ask("Is the step a billion?", places == -9, numbers):
        return Variant.BILLIONS, {}
    step = 10**-places
    if not why.ask("Can a result overflow int32? It can for odd powers of ten.", places % 2 == 1, numbers):
        return Variant.EVEN_POWER, {"power": step, "num": round(INT32_MIN, places)}
    tie = INT32_MAX // step * step + step // 2
    return Variant.ODD_POWER, {"power": step, "num": tie - (round(tie, places) > INT32_MAX)}


def tiling(case: Case, why: Why) -> Tiling:
    integers = why.ask("Is x made of integers?", case.dtype == "int32", case.dtype)
    variant, scalars = (_integer_variant if integers else _float_variant)(case.attrs["decimals"], why)
    base = elementwise.split(case.inputs["x"], "x", _graph(variant, case.itemsize), case, why)
    fields = base | {"decimals": 0.0, "power": 0, "num": 0} | scalars
    return Tiling(base["blockNum"], fields, int(variant), _WORDS[variant])


def _nearest_multiple(x: Array, step: int) -> Array:
    quotient, rest = np.divmod(x.astype(np.int64), step)
    return np.asarray((quotient + (2 * rest + quotient % 2 > step)) * step)


def _arithmetic(variant: Variant, launch: Launch) -> Callable[..., Any] | None:
    match variant:
        case Variant.COPY:
            return None
        case Variant.WHOLE:
            return np.rint
        case Variant.NAN:
            return lambda: np.nan
        case Variant.CONSTANT:
            return partial(int, launch.tiling["num"])
        case Variant.BILLIONS:
            return partial(_nearest_multiple, step=10**9)
        case Variant.SCALE_UP | Variant.SCALE_DOWN:
            scale = np.float32(launch.tiling["decimals"])
            there, back = (np.multiply, np.divide) if variant == Variant.SCALE_UP else (np.divide, np.multiply)
            return lambda x: back(np.rint(there(x.astype(np.float32, copy=False), scale)), scale)
    step, edge = launch.tiling["power"], launch.tiling["num"]
    if step == 0:
        raise ZeroDivisionError
    if variant == Variant.EVEN_POWER:
        return lambda x: np.where(x == INT32_MIN, edge, _nearest_multiple(x, step))
    return lambda x: np.where(np.abs(x.astype(np.int64)) > edge, INT32_MIN, _nearest_multiple(x, step))


def kernel(launch: Launch) -> Program:
    variant = Variant(launch.key)
    loads = variant not in (Variant.NAN, Variant.CONSTANT)
    return elementwise.program(launch, _graph(variant, launch.itemsize), _arithmetic(variant, launch), loads=loads)


def definition(case: Case, x: Array) -> Array:
    """NumPy's round: through float32 for floats, and with x86's INT32_MIN for an integer result out of range."""
    places = max(-FLOAT64_DIGITS - 1, min(FLOAT64_DIGITS + 1, case.attrs["decimals"]))
    if case.dtype != "int32":
        return np.round(x.astype(np.float32, copy=False), places)
    rounded = np.round(x.astype(np.float64), min(places, 0))
    return np.where(np.abs(rounded) <= INT32_MAX, rounded, INT32_MIN)


_SCALE = Field("decimals", "For floats, the scale 10^|decimals|, not the attribute itself.", "float32")
_POWER = Field("power", "For int32, the power of ten to round to.", "int32")
_NUM = Field("num", "For int32: the largest safe input, the result for the least input, or the constant.", "int32")
_SCALARS: dict[int, tuple[Field, ...]] = {
    Variant.SCALE_UP: (_SCALE,),
    Variant.SCALE_DOWN: (_SCALE,),
    Variant.CONSTANT: (_NUM,),
    Variant.EVEN_POWER: (_POWER, _NUM),
    Variant.ODD_POWER: (_POWER, _NUM),
}


def _short_fields(data: bytes, key: int | None) -> Sequence[Field] | None:
    """Since ops-math 6d0de35db: the compact fields, then only the variant's own scalars, in 16 bytes.

    Without the key, the first scalar tells which they are, as no value is possible for two variants.
    """
    whole, real = (np.frombuffer(data, kind, 1, 16)[0] for kind in ("<i4", "<f4"))
    if key is not None:
        scalars = _SCALARS.get(key, ())
    elif real in (10.0 ** np.arange(1, FLOAT32_DIGITS + 1)).astype(np.float32):
        scalars = (_SCALE,)
    elif whole in 10 ** np.arange(1, 9) and any(data[20:24]):
        scalars = (_POWER, _NUM)
    elif whole in (0, INT32_MIN):
        scalars = (_NUM,) if whole else ()
    else:
        return None
    return (*elementwise.COMPACT_FIELDS, *scalars)


def _example(dtype: str, shape: list[int], places: int) -> dict[str, Any]:
    return {"dtype": dtype, "inputs": {"x": shape}, "attrs": {"decimals": places}}


ROUND = Operator(
    name="round",
    title="Round",
    summary="Rounds to a number of decimal places, with ties to even.",
    group="Main",
    rank=2,
    inputs=(Input("x", "The input, of any shape."),),
    attrs=(Attr("decimals", "int", 0, "Places to keep after the point; -2 rounds to hundreds."),),
    dtypes=("float32", "float16", "bfloat16", "int32"),
    families=("950",),
    fields=(*elementwise.FULL_FIELDS, _SCALE, _POWER, _NUM),
    later_struct=LaterStruct(32, _short_fields, elementwise.derived),
    tiling=tiling,
    kernel=kernel,
    definition=definition,
    sources=elementwise.same_element,
    control_notes=elementwise.control_notes,
    examples={
        "Two places, with tails": _example("float32", [1200, 1200], 2),
        "One more element, 21 idle cores": _example("float32", [65537], 0),
        "Small enough to read": _example("float32", [6, 10], 1),
        "To tens, in float16": _example("float16", [1000, 1000], -1),
        "Past float32's range": _example("float32", [500, 500], 39),
        "Integers, copied": _example("int32", [500, 500], 0),
        "Integers to tens": _example("int32", [1000, 1000], -1),
        "Integers to hundreds": _example("int32", [1000, 1000], -2),
        "Integers to billions": _example("int32", [1000, 1000], -9),
        "Integers, all to zero": _example("int32", [500, 500], -10),
    },
)
