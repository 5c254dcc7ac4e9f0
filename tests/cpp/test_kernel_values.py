"""Each element-wise call of the stand-in Ascend C, in each form, against values worked out from the API reference."""

import math

import numpy as np
import pytest
from ml_dtypes import bfloat16
from native_kernels import Snippets

pytestmark = pytest.mark.cpp

N = 128
RANDOM = np.random.default_rng(13)
REALS = RANDOM.uniform(-3, 3, 2 * N).astype(np.float32)
WHOLES = RANDOM.integers(-3000, 3000, 2 * N)
A, B = REALS[:N].astype(float), REALS[N:].astype(float)
TYPES = {"float": np.float32, "half": np.float16, "int32_t": np.int32, "int16_t": np.int16, "uint16_t": np.uint16}
TYPES |= {"bfloat16_t": bfloat16, "int8_t": np.int8, "uint8_t": np.uint8, "int64_t": np.int64}


def logistic(x):
    return 1 / (1 + np.exp(-x))


def gelu(x):
    return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


def relu(x):
    return np.maximum(x, 0)


def digamma(x):
    return (math.lgamma(x + 1e-6) - math.lgamma(x - 1e-6)) / 2e-6


# The destination d starts as a copy of b.
BASIC = {
    "Abs(d, a": lambda a, b: abs(a),
    "Exp(d, a": lambda a, b: np.exp(a),
    "Ln(d, a": lambda a, b: np.log(a),
    "Neg(d, a": lambda a, b: -a,
    "Reciprocal(d, a": lambda a, b: 1 / a,
    "Relu(d, a": lambda a, b: relu(a),
    "Rsqrt(d, a": lambda a, b: a**-0.5,
    "Sqrt(d, a": lambda a, b: a**0.5,
    "Add(d, a, b": np.add,
    "Add(d, d, d": lambda a, b: 2 * b,
    "Sub(d, a, b": np.subtract,
    "Mul(d, a, b": np.multiply,
    "Div(d, a, b": np.divide,
    "Max(d, a, b": np.maximum,
    "Min(d, a, b": np.minimum,
    "AddRelu(d, a, b": lambda a, b: relu(a + b),
    "SubRelu(d, a, b": lambda a, b: relu(a - b),
    "AbsSub(d, a, b": lambda a, b: abs(a - b),
    "ExpSub(d, a, b": lambda a, b: np.exp(a - b),
    "Prelu(d, a, b": lambda a, b: np.where(a > 0, a, a * b),
    "FusedMulAdd(d, a, a": lambda a, b: a * b + a,
    "MulAddRelu(d, a, a": lambda a, b: relu(a * b + a),
    "MulAddDst(d, a, a": lambda a, b: a * a + b,
    "Axpy(d, a, 1.5": lambda a, b: 1.5 * a + b,
    "Adds(d, a, 1.5": lambda a, b: a + 1.5,
    "Subs(d, 1.5, a": lambda a, b: 1.5 - a,
    "Muls(d, a, 1.5": lambda a, b: a * 1.5,
    "Divs(d, a, 4": lambda a, b: a / 4,
    "Maxs(d, a, 1.5": lambda a, b: np.maximum(a, 1.5),
    "Mins(d, a, 1.5": lambda a, b: np.minimum(a, 1.5),
    "LeakyRelu(d, a, 0.25": lambda a, b: np.where(a > 0, a, a / 4),
}
LANES = np.arange(N)
FORMS = {
    "count": ("", "100", LANES < 100),
    "mask": ("", "40, 2, {}", LANES % 64 < 40),
    "bits": ("uint64_t bits[2] = {0x5555555555555555, 0};", "bits, 2, {}", LANES % 2 == 0),
    "counter": ("SetMaskCount();", "70, 0, {}", LANES < 70),
}
UNARY = {
    **{name: getattr(np, name.lower()) for name in ("Ceil", "Cos", "Cosh", "Floor", "Log", "Log2", "Log10", "Rint")},
    **{name: getattr(np, name.lower()) for name in ("Sign", "Sin", "Sinh", "Tan", "Tanh", "Trunc")},
    **{f"A{name}": getattr(np, f"arc{name}") for name in ("cos", "cosh", "sin", "sinh", "tan", "tanh")},
    **{name: np.vectorize(getattr(math, name.lower())) for name in ("Erf", "Erfc", "Lgamma")},
    "Digamma": np.vectorize(digamma),
    "Round": np.rint,
    "FasterGeluV2": lambda a: a * (np.sign(a) * (0.5 - 0.1444 * (abs(0.7071 * a).clip(0, 1.769) - 1.769) ** 2) + 0.5),
    "Frac": lambda a: a - np.trunc(a),
    "Sigmoid": logistic,
    "Silu": lambda a: a * logistic(a),
    "Gelu": gelu,
    "FasterGelu": lambda a: a * logistic(1.702 * a),
}
with np.errstate(invalid="ignore"):
    HIGH_LEVEL = {f"{name}(d, a": formula(A) for name, formula in UNARY.items()} | {
        "Fmod(d, a, b": np.fmod(A, B),
        "Hypot(d, a, b": np.hypot(A, B),
        "Power(d, a, b": A**B,
        "Power(d, a, 3.0f": A**3,
        "Power(d, 2.0f, a": 2**A,
        "Fma(d, a, b, a": A * B + A,
        "GeGLU(d, a, b": A * gelu(B),
        "ReGlu(d, a, b": A * relu(B),
        "SwiGLU(d, a, b, 2.0f": A * B * logistic(2 * B),
    }
EXACT_CALLS = {  # the element type, the statements, and what they make of a and b
    "ClampMax": ("float", "ClampMax(d, a, t, 1.0f, 128); ClampMin(d, d, -2.0f, 128);", lambda a, b: a.clip(-2, 1)),
    "Clamp": ("float", "Clamp(d, a, -1, 2, 128);", lambda a, b: a.clip(-1, 2)),
    "operators": ("float", "d = a + b; d = d * a;", lambda a, b: (a + b) * a),
    "half rounds after each call": ("half", "Mul(d, a, b, 128); Add(d, d, a, 128);", lambda a, b: a * b + a),
    "a sigmoid rounds each step": (
        "half",
        "Sigmoid(d, a, t, 128);",
        lambda a, b: 1 / (1 + np.exp(-a.astype(np.float32)).astype(np.float16)),
    ),
    "bfloat16": ("bfloat16_t", "Mul(d, a, b, 128);", np.multiply),
    "integers wrap": ("int16_t", "Mul(d, a, b, 128);", np.multiply),
    "int64": ("int64_t", "Muls(d, a, 1LL << 50, 128); Adds(d, d, 1, 128);", lambda a, b: (a << 50) + 1),
    "And": ("int16_t", "And(d, a, b, 128);", np.bitwise_and),
    "Or": ("int16_t", "Or(d, a, b, 128, 1, {});", np.bitwise_or),
    "And of int32 counts half-words": ("int32_t", "And(d, a, b, 256);", np.bitwise_and),
    "Not": ("uint16_t", "Not(d, a, 128);", lambda a, b: ~a),
    "Xor": ("int16_t", "Xor(d, a, b, t, 128);", np.bitwise_xor),
    "ShiftLeft": ("uint16_t", "ShiftLeft(d, a, 5, 128);", lambda a, b: a << 5),
    "ShiftLeft keeps the sign": ("int16_t", "ShiftLeft(d, a, 5, 128);", lambda a, b: a << 5 & 0x7FFF | a & -0x8000),
    "ShiftRight": ("int32_t", "ShiftRight(d, a, 3, 128);", lambda a, b: a >> 3),
    "ShiftRight, logical": ("uint16_t", "ShiftRight(d, a, 3, 128);", lambda a, b: a >> 3),
    "ShiftRight, rounded": ("int16_t", "ShiftRight(d, a, 3, 128, 1, {}, true);", lambda a, b: a + 4 >> 3),
    "Power of integers": ("int32_t", "Power(d, a, 2, 128);", lambda a, b: a * a),
    "LogicalNot": ("int16_t", "Relu(a, a, 128); LogicalNot(d, a, 128);", lambda a, b: a <= 0),
    "IsNan": ("float", "Sqrt(a, a, 128); IsNan(d, a, 128);", lambda a, b: a < 0),
    "Duplicate": ("half", "Duplicate(d, 0.1, 100);", lambda a, b: np.where(LANES < 100, np.float16(0.1), b)),
    "Duplicate, strided": (
        "float",
        "Duplicate(d, 7, 12, 2, 2, 8);",
        lambda a, b: np.where(np.isin(LANES % 64, [*range(8), *range(16, 20)]), 7, b),
    ),
    "a source with no strides": (
        "float",
        "Add(d, a, b, 64, 2, {1, 1, 0, 8, 8, 0});",
        lambda a, b: a + np.tile(b[:8], 16),
    ),
    "a block for each repeat": (
        "float",
        "Sub(d, a, b, 64, 2, {1, 1, 0, 8, 8, 1});",
        lambda a, b: a - np.r_[np.tile(b[:8], 8), np.tile(b[8:16], 8)],
    ),
    "repeats accumulate": (
        "int32_t",
        "Add(d, a, d, 64, 2, {1, 1, 1, 0, 8, 0});",
        lambda a, b: np.r_[b[:64] + a[:64] + a[64:], b[64:]],
    ),
    "the mask register": (
        "float",
        "SetVectorMask<float>(0, 0xF0); Abs<float, false>(d, a, MASK_PLACEHOLDER, 2, {});",
        lambda a, b: np.where(LANES % 64 // 4 == 1, abs(a), b),
    ),
    "the register counts": (
        "float",
        "SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(90); Adds<float, false>(d, a, 1, 1);",
        lambda a, b: np.where(LANES < 90, a + 1, b),
    ),
    "Copy": ("float", "Copy(d, a, 64, 2, {1, 1, 8, 0});", lambda a, b: np.tile(a[:64], 2)),
    "Copy counts each repeat": (
        "float",
        "SetMaskCount(); Copy(d, a, 12, 3, {1, 1, 2, 0});",
        lambda a, b: np.where((LANES < 48) & (LANES % 16 < 12), a[LANES % 16], b),
    ),
    "Duplicate a tensor": ("float", "Duplicate(d, a, 128);", lambda a, b: a[LANES * 0]),
    "a precision": (
        "float",
        "static constexpr DivConfig exact{DivAlgo::PRECISION_0ULP_FTZ_TRUE}; Div<float, exact>(d, a, b, 128);",
        np.divide,
    ),
    "CreateVecIndex": ("int32_t", "CreateVecIndex(d, -5, 128);", lambda a, b: LANES - 5),
    "ArithProgression": ("float", "ArithProgression(d, 1.5f, 0.25f, 128);", lambda a, b: 1.5 + LANES / 4),
}
MODES = ["RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD"]
STEP = 2.0**-10  # between halves near 1
CASTS = {  # the values, and what each of MODES makes of them
    ("float", "int32_t"): (
        [0.5, 1.5, -2.5, 2.7, 3e9, -3e9],
        [
            [*row, 2**31 - 1, -(2**31)]
            for row in ([0, 2, -2, 3], [0, 1, -3, 2], [1, 2, -2, 3], [1, 2, -3, 3], [0, 1, -2, 2])
        ],
    ),
    ("float", "float"): ([0.5, -2.5], [[0, -2], [0, -3], [1, -2], [1, -3], [0, -2]]),
    ("float", "half"): (
        [1 + STEP / 2, -1 - 1.5 * STEP, 1 + STEP / 4],
        [
            [1 + a * STEP, -1 - b * STEP, 1 + c * STEP]
            for a, b, c in ((0, 2, 0), (0, 2, 0), (1, 1, 1), (1, 2, 0), (0, 1, 0), (1, 1, 1))
        ],
    ),
    ("float", "bfloat16_t"): ([257, -259], [[256, -260], [256, -260], [258, -258], [258, -260], [256, -258]]),
    ("int32_t", "float"): ([2**24 + 1], [[2**24], [2**24], [2**24 + 2], [2**24 + 2], [2**24]]),
    ("int64_t", "float"): ([2**60 + 1], [[2**60], [2**60], [2**60 + 2**37]]),
    ("half", "int8_t"): ([127.5, -300, 2.5], [[127, -128, 2]]),
    ("half", "uint8_t"): ([-1, 255.5, 3.5], [[0, 255, 4]]),
    ("int64_t", "int32_t"): ([2**40, -7], [[2**31 - 1, -7]]),
    ("int8_t", "half"): ([-128, 5], [[-128, 5]]),
    ("int32_t", "half"): ([4, -6], [[2, -3]]),  # by the scale of 0.5
}


def around(element, statements):
    return f"""auto a = In<{element}>(x, 128), b = In<{element}>(x, 128, 128), d = In<{element}>(x, 128, 128);
auto t = Ub<uint8_t>(32);
{statements}
Out(y, d, 128);"""


def one_of(statements):
    return "".join(f"if (n == {number}) {{ {statement} }}\n" for number, statement in enumerate(statements))


def cast(source, target):
    return f"""auto a = In<{source}>(x, n / 8); auto d = Ub<{target}>(n / 8); SetDeqScale(0.5);
Cast(d, a, static_cast<RoundMode>(n % 8), n / 8); Out(y, d, n / 8);"""


BODIES = {
    **{call: around("float", one_of(f"{up} {call}, {end});" for up, end, _ in FORMS.values())) for call in BASIC},
    **{
        call: around("float", one_of(f"{call}{end});" for end in ("", ", t", ", 100", ", t, 100")))
        for call in HIGH_LEVEL
    },
    **{name: around(element, statements) for name, (element, statements, _) in EXACT_CALLS.items()},
    **{pair: cast(*pair) for pair in (*CASTS, ("half", "float"))},
    "Swish": around("float", "Swish(d, a, 128, 2.0f);"),
    "Cast in repeats": """auto a = In<half>(x, 128); auto d = Ub<float>(128);
Cast(d, a, RoundMode::CAST_NONE, 64, 2, {1, 1, 8, 4}); Out(y, d, 128);""",
    "scalars": """auto out = Gm<float>(y); half h = 0.1f; int at = 0;
for (float value : {float(h * h), float(-h), ToFloat(ToBfloat16(257.0f)), float(std::numeric_limits<half>::max()),
     float(ScalarCast<float, int32_t, RoundMode::CAST_ROUND>(2.5f)), float(ScalarGetCountOfValue<1>(0x0B)),
     float(ScalarGetSFFValue<0>(0x0B)), float(CountLeadingZero(1)), float(AlignUp(33, 32)), float(Ceil(33, 32)),
     float(min(3, 2u)), float(Std::max(1.5f, 1))}) out.SetValue(at++, value);""",
}


@pytest.fixture(scope="module")
def snippets():
    return Snippets(BODIES)


def values(snippets, name, x, count=N, dtype=np.float32, n=0):
    result = snippets.run(name, x, count, dtype, n)
    assert result.faults == []
    return result.y


@pytest.mark.parametrize("call", BASIC)
def test_a_basic_call_in_each_form(snippets, call):
    with np.errstate(invalid="ignore"):
        computed = BASIC[call](A, B)
    for number, (form, (_, _, active)) in enumerate(FORMS.items()):
        made = values(snippets, call, REALS, n=number)
        np.testing.assert_allclose(made, np.where(active, computed, B), rtol=1e-5, atol=1e-6, err_msg=form)


@pytest.mark.parametrize("call", HIGH_LEVEL)
def test_a_high_level_call_with_and_without_a_buffer_and_a_count(snippets, call):
    for number, count in enumerate((N, N, 100, 100)):
        expected = np.where(count > LANES, HIGH_LEVEL[call], B)
        np.testing.assert_allclose(values(snippets, call, REALS, n=number), expected, rtol=2e-5, atol=1e-6)


@pytest.mark.parametrize("name", EXACT_CALLS)
def test_a_call_with_an_exact_result(snippets, name):
    element, _, formula = EXACT_CALLS[name]
    dtype = TYPES[element]
    x = (WHOLES if "int" in element else REALS).astype(dtype)
    assert values(snippets, name, x, dtype=dtype).tolist() == formula(x[:N], x[N:]).astype(dtype).tolist()


def test_swish_takes_its_beta_last(snippets):
    np.testing.assert_allclose(values(snippets, "Swish", REALS), A * logistic(2 * A), rtol=1e-5)


@pytest.mark.parametrize("pair", CASTS, ids=" to ".join)
def test_cast_rounds_by_its_mode(snippets, pair):
    given, by_mode = CASTS[pair]
    for mode, expected in enumerate(by_mode, 1):
        made = values(
            snippets, pair, np.array(given, TYPES[pair[0]]), len(given), TYPES[pair[1]], 8 * len(given) + mode
        )
        assert made.astype(float).tolist() == expected, MODES[mode - 1]


def test_conversions_of_half_are_numpys(snippets):
    for halves in np.arange(2**16, dtype=np.uint16).view(np.float16).reshape(4, -1):
        widened = values(snippets, ("half", "float"), halves, halves.size, n=8 * halves.size)
        np.testing.assert_array_equal(widened, halves.astype(np.float32))
        with np.errstate(all="ignore"):
            for floats in (widened, widened * np.float32(1.0003), (widened + np.roll(widened, 1)) / 2):
                narrowed = values(snippets, ("float", "half"), floats, floats.size, np.float16, 8 * floats.size)
                np.testing.assert_array_equal(narrowed, floats.astype(np.float16))


def test_a_nan_is_converted_alike_with_and_without_the_processor_s_instructions(snippets):
    """They take eight at a time, so the ninth is left to the class."""
    halves, floats = np.full(9, 0xFC55, np.uint16), np.full(9, 0xFFD54000, np.uint32)
    widened = values(snippets, ("half", "float"), halves, 9, np.uint32, 8 * 9)
    narrowed = values(snippets, ("float", "half"), floats, 9, np.uint16, 8 * 9)
    assert (widened.tolist(), narrowed.tolist()) == ([0xFF8AA000] * 9, [0xFE00] * 9)


def test_a_repeat_of_cast_is_256_bytes_of_the_wider_operand(snippets):
    x = REALS[:N].astype(np.float16)
    assert values(snippets, "Cast in repeats", x).tolist() == x.tolist()


def test_scalar_helpers(snippets):
    tenth = np.float16(0.1)
    expected = [float(tenth * tenth), -float(tenth), 256, 65504, 3, 3, 2, 63, 64, 2, 2, 1.5]
    assert values(snippets, "scalars", [], 12).tolist() == expected
