"""24 everyday operators that only pick a graph by dtype and hand over to a shared tiler."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tilescope.authoring import (
    ITEMSIZE,
    Array,
    Formula,
    Graph,
    Operator,
    Variant,
    broadcast_operator,
    dtype_name,
    elementwise_operator,
    is_float,
)

ALL = "f32 f16 bf16 i8 u8 i32 i64 bool"
# Relative: a few float32 roundings, or one step of the narrow type.
APPROXIMATE: dict[str, Any] = {"tolerance": {"float32": 2**-16, "float16": 2**-10, "bfloat16": 2**-7}}


def on(
    dtypes: str, buffers: int, keys: int | Sequence[int] = 0, *, via: str | None = None, masks: bool = False
) -> dict[str, Variant]:
    """Variants for some dtypes. They are computed `via` a wider type, and comparison `masks` are one byte each."""
    names = [dtype_name(short) for short in dtypes.split()]
    working = dtype_name(via) if via else None
    return {
        name: Variant(Graph(buffers, 1 if masks else ITEMSIZE[name], ITEMSIZE[working or name]), key, working)
        for name, key in zip(names, [keys] * len(names) if isinstance(keys, int) else keys, strict=True)
    }


def _named(title: str, summary: str, group: str, rank: int) -> dict[str, Any]:
    name = "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in title)[1:]
    return {"name": name, "title": title, "summary": summary, "group": group, "rank": rank}


def binary(title: str, summary: str, formula: Formula, variants: dict[str, Variant], **more: Any) -> Operator:
    return broadcast_operator(formula, variants, **_named(title, summary, "Two inputs", 20), **more)


def comparison(title: str, summary: str, formula: Formula) -> Operator:
    named = _named(title, summary, "Comparison", 30)
    return broadcast_operator(formula, on(ALL, 9, masks=True), output_dtype="bool", **named)


def unary(
    title: str, summary: str, formula: Formula, variants: dict[str, Variant], compact: bool = True, **more: Any
) -> Operator:
    return elementwise_operator(formula, variants, compact=compact, **_named(title, summary, "One input", 40), **more)


def _sub(x1: Array, x2: Array) -> Array:
    return x1 ^ x2 if x1.dtype == bool else x1 - x2


def _maximum(x1: Array, x2: Array) -> Array:
    """Of +0 and -0 the larger is +0, in either order, which NumPy does not promise."""
    y = np.asarray(np.maximum(x1, x2))
    if is_float(y.dtype) and (zero := y == 0).any():
        y[zero & ~(np.signbit(x1) & np.signbit(x2))] = 0
    return y


def _tanh(x: Array) -> Array:
    """The kernel's polynomial gives +0 for -0."""
    return np.asarray(np.tanh(x) + 0)


def _gelu(x: Array) -> Array:
    return np.asarray(x / (1 + np.exp(-1.595769121 * (x + 0.044715 * x * x * x))))


def _widened_halves(f32_key: int, half_keys: Sequence[int]) -> dict[str, Variant]:
    return on("f32", 4, f32_key) | on("f16 bf16", 6, half_keys, via="f32")


_HALVES = on("f16 bf16", 9, via="f32")
_SUMS = on("f32", 6) | _HALVES | on("i8 u8 i32 i64", 6) | on("bool", 7)
_PRODUCTS = on("f32", 6) | _HALVES | on("i32 i64", 6) | on("i8 u8", 9, via="i32") | on("bool", 9, via="f16")
_KEYS_PER_DTYPE = 2**16
_GRADIENTS = on("f32 f16 bf16 i32 i64", 10, [_KEYS_PER_DTYPE * n for n in (3, 1, 2, 6, 6)], masks=True)
_GRADIENTS |= on("i8 u8", 11, [_KEYS_PER_DTYPE * n for n in (4, 5)], via="f16")
_ABS = on("f32 f16 i8 i32 i64", 4, 102) | on("bf16", 6, 101, via="f32")
_NEG = on("f32 f16 i8 i32 i64", 4, (7, 3, 9, 11, 13)) | on("bf16", 6, 5, via="f32")
_RELU = on("f32 f16 i32 i64", 4, (103, 101, 105, 106)) | on("bf16", 6, 102, via="f32") | on("i8", 6, 104, via="f16")
_ONES = on("f32 f16 bf16 i32 i8 bool u8", 2, (7, 3, 5, 9, 11, 13, 15))
_CURVES = _widened_halves(7, (3, 5))

FAMILY = [
    binary("Add", "x1 + x2; for bool, or.", np.add, _SUMS),
    binary("Sub", "x1 - x2; for bool, xor.", _sub, _SUMS),
    binary("Mul", "x1 × x2; for bool, and.", np.multiply, _PRODUCTS),
    binary("RealDiv", "x1 / x2.", np.divide, on("f32", 6) | _HALVES, **APPROXIMATE),
    binary("Maximum", "The larger of x1 and x2; NaN if either is.", _maximum, on(ALL.removesuffix("bool"), 6)),
    binary("LogicalAnd", "x1 and x2.", np.logical_and, on("bool", 6)),
    binary("ReluGrad", "The gradient x1, times 0 where x2 ≤ 0.", lambda x1, x2: x1 * ~(x2 <= 0), _GRADIENTS),
    comparison("Equal", "x1 == x2.", np.equal),
    comparison("Less", "x1 < x2.", np.less),
    comparison("Greater", "x1 > x2.", np.greater),
    comparison("GreaterEqual", "x1 ≥ x2.", np.greater_equal),
    unary("Abs", "The magnitude of x.", np.abs, _ABS),
    unary("Neg", "-x.", np.negative, _NEG),
    unary("Square", "x × x.", lambda x: x * x, on("f32 f16 bf16 i32 i64", 4, (3, 1, 2, 4, 5))),
    unary("Sqrt", "The square root of x.", np.sqrt, _CURVES, **APPROXIMATE),
    unary("Rsqrt", "1 / sqrt(x).", lambda x: 1 / np.sqrt(x), _widened_halves(103, (101, 102)), **APPROXIMATE),
    unary("Reciprocal", "1 / x.", lambda x: 1 / x, _CURVES, compact=False, workspace_bytes=32, **APPROXIMATE),
    unary("Ceil", "The least whole number not below x.", np.ceil, on("f32 f16 bf16", 4, (7, 3, 5))),
    unary("Tanh", "The hyperbolic tangent of x.", _tanh, _CURVES, compact=False, **APPROXIMATE),
    unary("Gelu", "GELU in its tanh form.", _gelu, _CURVES, **APPROXIMATE),
    unary("Relu", "max(x, 0); NaN stays.", lambda x: np.where(x <= 0, x.dtype.type(0), x), _RELU),
    unary("LogicalNot", "not x.", np.logical_not, on("bool", 6, 101, via="f16")),
    unary(
        "ZerosLike", "Zeros in the shape of x.", lambda: 0, on(ALL, 2, 1), compact=False, loads=False, workspace_bytes=0
    ),
    unary("OnesLike", "Ones in the shape of x.", lambda: 1, _ONES, compact=False, loads=False),
]
