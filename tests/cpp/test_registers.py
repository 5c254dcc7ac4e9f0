"""The 950's register API, against values worked out from its reference."""

import numpy as np
import pytest

from tests.native_kernels import Snippets
from tilescope.base.errors import Lacking
from tilescope.base.families import Pipe
from tilescope.lessons import course
from tilescope.schedule.events import Kind

pytestmark = pytest.mark.cpp

_HEAD = """using namespace AscendC::Reg;
using L = LoadDist; using S = StoreDist; using P = MaskPattern;
constexpr auto kUpdate = PostLiteral::POST_MODE_UPDATE;
constexpr auto kZero = MaskMergeMode::ZEROING;
constexpr auto kHigh = HighLowPart::HIGHEST;
constexpr CastTrait kEven{RegLayout::ZERO, SatMode::NO_SAT, kZero, RoundMode::CAST_RINT};
constexpr CastTrait kOdd{RegLayout::ONE, SatMode::SAT, kZero, RoundMode::CAST_FLOOR};
constexpr CastTrait kLast{RegLayout::THREE, SatMode::UNKNOWN, kZero, RoundMode::UNKNOWN};
constexpr DivSpecificMode kKeeping{MaskMergeMode::MERGING, true};
constexpr DivSpecificMode kFlushing{kZero, false, DivAlgo::PRECISION_1ULP_FTZ_TRUE};
template <typename T> __simd_vf__ void Doubled(T* to, T* from, uint32_t count) {
    RegTensor<T> value;
    for (uint16_t i = 0, repeats = CeilDivision(count, 64); i < repeats; ++i) {
        MaskReg mask = UpdateMask<T>(count);
        LoadAlign(value, from + i * 64);
        Add(value, value, value, mask);
        StoreAlign(to + i * 64, value, mask);
    }
}
"""
_TYPES = {"f4": "float", "f2": "half", "i1": "int8_t", "u1": "uint8_t", "i2": "int16_t", "u2": "uint16_t"}
_TYPES |= {"i4": "int32_t", "u4": "uint32_t", "i8": "int64_t"}
# `a` and `b` are the input's first two registers, and `c` is stored unless the case stores through `out` itself.
_FRAME = """using T = {0}; using U = {1};
auto input = In<T>(x, 1024 / sizeof(T)); auto output = Ub<U>(1024 / sizeof(U));
Duplicate(output.ReinterpretCast<int32_t>(), 0, 256);
T* in = (T*)input.GetPhyAddr(); U* out = (U*)output.GetPhyAddr();
{3}
__VEC_SCOPE__ {{
    RegTensor<T> a, b; RegTensor<U> c, d; MaskReg m, k; UnalignReg u;
    MaskReg all = CreateMask<T>(), bytes = CreateMask<uint8_t>();
    uint32_t five = 5; MaskReg first5 = UpdateMask<T>(five);
    LoadAlign(a, in); LoadAlign(b, in + 256 / sizeof(T));
    {2}
}}
Out(y, output, 1024 / sizeof(U));"""


def _input(kind):
    rng, dtype = np.random.default_rng(26), np.dtype(kind)
    count = 1024 // dtype.itemsize
    if dtype.kind == "f":
        return (rng.integers(-400, 400, count) / 8 + 1 / 16).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, count, dtype)


def _woven(*arrays):
    return np.stack(np.broadcast_arrays(*arrays), axis=1).ravel()


def _first5(values, others=0):
    return np.where(np.arange(len(values)) < 5, values, others)


def _tree(values):
    return values[0] if len(values) == 1 else _tree(values[::2] + values[1::2])


def _bits(flags):
    return np.packbits(np.asarray(flags, bool), bitorder="little")


def _wide(values):
    return values.astype(np.int64)


_MASK = "StoreAlign(out, m);"
_LANE = np.arange(64)
# fmt: off
CASES = {
    # Arithmetic, and what a mask does to it
    "Add(c, a, b, first5);": ("f4", "f4", lambda a, b, x: _first5(a + b)),
    "Move(c, b); Sub<T, MaskMergeMode::MERGING>(c, a, b, first5);": ("f4", "f4", lambda a, b, x: _first5(a - b, b)),
    "Copy(c, b); Div<T, &kKeeping>(c, a, b, first5);": ("f4", "f4", lambda a, b, x: _first5(a / b, b)),
    "Duplicate(b, 1e-39f); Duplicate(a, 1e-30f); Div<T, &kFlushing>(c, b, a, all);": ("f4", "f4", lambda a, b, x: [0]),
    "Move(c, b); Move(c, a, first5);": ("i2", "i2", lambda a, b, x: _first5(a, b)),
    "Mul(c, a, b, all);": ("i4", "i4", lambda a, b, x: a * b),
    "Max(c, a, b, all); Mins(c, c, 3, all);": ("f2", "f2", lambda a, b, x: np.minimum(np.maximum(a, b), 3)),
    "Min(c, a, b, all); Maxs(c, c, -3, all);": ("i8", "i8", lambda a, b, x: np.maximum(np.minimum(a, b), -3)),
    "Adds(c, a, 2, all); Muls(c, c, 0.5f, all);": ("f2", "f2", lambda a, b, x: (a + 2) / 2),
    "Abs(c, a, all); Sqrt(c, c, all); Neg(c, c, all);": ("f4", "f4", lambda a, b, x: -np.sqrt(abs(a))),
    "Abs(c, a, all); Ln(c, c, all); Exp(c, c, all);": ("f4", "f4", lambda a, b, x: abs(a)),
    "Abs(c, a, all); Log2(d, c, all); Log10(c, c, all); Sub(c, d, c, all);":
        ("f4", "f4", lambda a, b, x: np.log2(abs(a)) - np.log10(abs(a))),
    "Relu(c, a, all); LeakyRelu(d, b, 0.5, all); Add(c, c, d, all);":
        ("f4", "f4", lambda a, b, x: np.maximum(a, 0) + np.where(b > 0, b, b / 2)),
    "Duplicate(a, -0.0f); Duplicate(b, 0); Min((RegTensor<float>&)c, a, b, first5);":
        ("f4", "u4", lambda a, b, x: [2**31] * 5),
    "Prelu(c, a, b, all);": ("f4", "f4", lambda a, b, x: np.where(a > 0, a, a * b)),
    "AbsSub(c, a, b, all); Axpy(c, a, 2, all);": ("f4", "f4", lambda a, b, x: abs(a - b) + 2 * a),
    "Move(c, a); MulDstAdd(c, b, a, all);": ("f4", "f4", lambda a, b, x: a * b + a),
    "Muls(a, a, 1.1f, all); Mul(c, a, a, all); Neg(c, c, all); MulAddDst(c, a, a, all);":  # what rounding lost
        ("f4", "f4", lambda a, b, x: (a * np.float32(1.1)).astype(float) ** 2 - (a * np.float32(1.1)) ** 2),
    "And(c, a, b, all); Not(d, a, all); Xor(c, c, d, all); Or(c, c, b, first5);":
        ("u2", "u2", lambda a, b, x: _first5((a & b) ^ ~a | b)),
    "ShiftRights(c, a, int16_t(3), all);": ("i4", "i4", lambda a, b, x: a >> 3),
    "ShiftLefts(c, a, int16_t(3), all);": ("u1", "u1", lambda a, b, x: a << 3),
    "RegTensor<int32_t> by; Arange(by, 0); ShiftRight(c, a, by, all);": ("u4", "u4", lambda a, b, x: _wide(a) >> _LANE),
    "Mull(d, c, a, b, all);": ("i4", "i4", lambda a, b, x: _wide(a) * b >> 32),
    "Add(m, d, a, b, all); AddC(k, c, a, a, m, all);": ("u4", "u4", lambda a, b, x: a + a + (_wide(a) + b >> 32)),
    "Sub(m, d, a, b, all); SubC(k, c, a, a, m, all);": ("u4", "u4", lambda a, b, x: -_wide(a < b)),
    "Duplicate(c, 7, first5);": ("i2", "i2", lambda a, b, x: [7] * 5),
    "Duplicate(c, a, all);": ("f4", "f4", lambda a, b, x: [a[0]] * 64),
    "Arange(c, 120);": ("i1", "i1", lambda a, b, x: np.arange(120, 376)),
    "Arange<T, IndexOrder::DECREASE_ORDER>(c, 2);": ("f4", "f4", lambda a, b, x: _LANE[::-1] + 2),
    # Casts do not pack
    "Cast<U, T, kEven>(c, a, all);": ("f4", "f2", lambda a, b, x: _woven(a, 0)),
    "Cast<U, T, kOdd>(c, a, first5);": ("f4", "i2", lambda a, b, x: _woven(0, _first5(np.floor(a)))),
    "Cast<U, T, kOdd>(c, a, first5);  // by source": ("f2", "f4", lambda a, b, x: a[[1, 3]]),
    "Cast<U, T, kLast>(c, a, all);": ("i1", "i4", lambda a, b, x: a[3::4]),
    "Cast<U, T, kEven>(c, a, all);  // saturates": ("i4", "i2", lambda a, b, x: _woven(a.clip(-2**15, 2**15 - 1), 0)),
    "Cast<U, T, kEven>(c, a, all);  // control": ("i4", "i2", lambda a, b, x: _woven(a.astype("i2"), 0)),
    "Truncate<T, RoundMode::CAST_CEIL>(c, a, all);": ("f4", "f4", lambda a, b, x: np.ceil(a)),
    "MulsCast(c, a, 2.0f, all);": ("f4", "f2", lambda a, b, x: _woven(2 * a, 0)),
    "ExpSub<U, T, RegLayout::ONE>(c, a, b, first5);":
        ("f2", "f4", lambda a, b, x: np.exp(a.astype("f4") - b)[[1, 3]]),
    # Masks have a bit for each byte
    f"m = first5; {_MASK}": ("f4", "u1", lambda a, b, x: _bits(_woven([1] * 5, 0, 0, 0))),
    f"m = CreateMask<int16_t, P::M3>(); {_MASK}": ("f4", "u1", lambda a, b, x: _bits(np.arange(256) % 6 == 0)),
    f"m = CreateMask<int8_t, P::Q>(); {_MASK}": ("f4", "u1", lambda a, b, x: [255] * 8),
    "m = CreateMask<float, P::VL2>(); Adds(c, a, 0, m);": ("f2", "f2", lambda a, b, x: [a[0], 0, a[2]]),
    "uint32_t left = 70; m = UpdateMask<T>(left); m = UpdateMask<T>(left); Adds(c, a, left, m);":
        ("f4", "f4", lambda a, b, x: a[:6]),
    "Compare<T, CMPMODE::GT>(m, a, b, all); Select(c, a, b, m);": ("i8", "i8", lambda a, b, x: np.maximum(a, b)),
    "CompareScalar<T, CMPMODE::LE>(m, a, 0, all); MaskNot(m, m, first5); Select(c, a, b, m);":
        ("f2", "f2", lambda a, b, x: np.where(_first5(a > 0), a, b)),
    "Compares<T, CMPMODE::LT>(m, a, 0, all); Xor(m, m, first5, all); StoreAlign<U, MaskDist::DIST_PACK>(out, m);":
        ("i2", "u1", lambda a, b, x: _bits((a < 0) ^ (np.arange(128) < 5))),
    f"Pack<kHigh>(m, first5); {_MASK}": ("i2", "u1", lambda a, b, x: [0] * 16 + [31]),
    f"MaskUnPack(m, first5); {_MASK}": ("i1", "u1", lambda a, b, x: _bits(_woven([1] * 5, 0))),
    f"Interleave<int16_t>(m, k, first5, first5); {_MASK}": ("i2", "u1", lambda a, b, x: _bits(_woven([1] * 10, 0))),
    f"LoadAlign<T, MaskDist::DIST_US>(m, in); {_MASK}":
        ("u1", "u1", lambda a, b, x: _bits(np.unpackbits(a[:16], bitorder="little").repeat(2))),
    f"MaskGenWithRegTensor<T, 2>(m, a); {_MASK}":
        ("u4", "u1", lambda a, b, x: _bits(np.unpackbits(a[4:6].view("u1"), bitorder="little").repeat(4))),
    # Distributions
    "LoadAlign<T, L::DIST_BRC_B32>(c, in + 3);": ("f4", "f4", lambda a, b, x: [a[3]] * 64),
    "DataCopy<T, L::DIST_UNPACK_B16>((RegTensor<T>&)c, in);": ("i2", "u4", lambda a, b, x: a[:64].view("u2")),
    "LoadAlign<T, L::DIST_UNPACK4_B8>((RegTensor<T>&)c, in);": ("u1", "u4", lambda a, b, x: a[:64]),
    "LoadAlign<T, L::DIST_US_B16>(c, in);": ("i2", "i2", lambda a, b, x: a[:64].repeat(2)),
    "LoadAlign<T, L::DIST_DS_B8>(c, in);": ("u1", "u1", lambda a, b, x: x[:512:2]),
    "LoadAlign<T, L::DIST_BLK>(c, in);": ("f4", "f4", lambda a, b, x: np.tile(a[:8], 8)),
    "LoadAlign<T, L::DIST_E2B_B32>(c, in);": ("f4", "f4", lambda a, b, x: a[:8].repeat(8)),
    "LoadAlign<T, L::DIST_DINTLV_B32>(d, c, in);": ("f4", "f4", lambda a, b, x: x[1:128:2]),
    "LoadAlign<T, kUpdate>(c, in, 16); LoadAlign(c, in, CreateAddrReg<T>(1, 8, 2, 16));":
        ("f4", "f4", lambda a, b, x: x[56:120]),
    "LoadAlign<T, DataCopyMode::DATA_BLOCK_COPY>(c, in, 2, CreateMask<T, P::VL16>());":
        ("f4", "f4", lambda a, b, x: [*a[:8], *a[16:24]]),
    "StoreAlign<U, S::DIST_PACK_B32>(out, (RegTensor<U>&)a, first5);": ("i4", "i2", lambda a, b, x: a[:5]),
    "DataCopy<U, S::DIST_PACK4_B32>(out, (RegTensor<U>&)a, all);": ("i4", "u1", lambda a, b, x: a),
    "StoreAlign<U, S::DIST_FIRST_ELEMENT_B32>(out + 1, a, CreateMask<T, P::ALLF>());":
        ("f4", "f4", lambda a, b, x: [0, a[0]]),
    "StoreAlign<U, S::DIST_INTLV_B16>(out, a, b, first5);": ("i2", "i2", lambda a, b, x: _woven(a, b)),
    "DataCopy<U, kUpdate>(out, a, 8, first5); StoreAlign(out, b, first5);":
        ("f4", "f4", lambda a, b, x: [*a[:5], 0, 0, 0, *b[:5]]),
    "StoreAlign<U, DataCopyMode::DATA_BLOCK_COPY>(out, a, 2, all);":
        ("f4", "f4", lambda a, b, x: np.pad(a.reshape(8, 8), ((0, 0), (0, 8))).ravel()),
    # Unaligned, and by index
    "in += 3; LoadUnAlignPre(u, in); LoadUnAlign(c, u, in, 64); DataCopyUnAlign(c, u, in, 64);":
        ("f4", "f4", lambda a, b, x: x[67:131]),
    "out += 1; StoreUnAlign(out, a, u, 3); DataCopyUnAlign(out, b, u, 9); StoreUnAlignPost(out, u, 0);":
        ("f4", "f4", lambda a, b, x: [0, *a[:3], *b[:9]]),
    "Load(a, in + 1); Store(out + 2, a, 3);": ("i2", "i2", lambda a, b, x: [0, 0, *a[1:4]]),
    "Compares<T, CMPMODE::GT>(m, a, 0, all); StoreUnAlign(out, m, u); StoreUnAlignPost(out, u, 0);":
        ("i4", "u4", lambda a, b, x: _bits(a > 0).view("u4")),
    "RegTensor<uint16_t> i; Arange((RegTensor<int16_t>&)i, 9); Gather(c, in, i, bytes);":
        ("i1", "i2", lambda a, b, x: x[9:137].view("u1")),
    "RegTensor<int32_t> i; Arange(i, 0); Muls(i, i, 64, all); GatherB(c, in, (RegTensor<uint32_t>&)i, all);":
        ("f4", "f4", lambda a, b, x: x[:128].reshape(8, 16)[:, :8].ravel()),
    "RegTensor<int32_t> i; Arange(i, 0); Muls(i, i, 2, all); DataCopyScatter(out, a, (RegTensor<uint32_t>&)i, first5);":
        ("f4", "f4", lambda a, b, x: _woven(a[:5], 0)),
    # Across lanes
    "Interleave(d, c, a, b);": ("i2", "i2", lambda a, b, x: _woven(a, b)[128:]),
    "DeInterleave(a, b, a, b); Move(c, b);": ("f4", "f4", lambda a, b, x: x[1:128:2]),
    "Pack<U, T, kHigh>(c, a);": ("i4", "u2", lambda a, b, x: [0] * 64 + list(a)),
    "UnPack<U, T, kHigh>(c, a);": ("i2", "i4", lambda a, b, x: a[64:]),
    "RegTensor<int32_t> i; Arange<int32_t, IndexOrder::DECREASE_ORDER>(i, 0); Gather(c, a, (RegTensor<uint32_t>&)i);":
        ("f4", "f4", lambda a, b, x: a[::-1]),
    "ClearSpr<SpecialPurposeReg::AR>(); for (auto* r : {&a, &b}) { Compares<T, CMPMODE::GT>(m, *r, 0, all);"
    "Squeeze<T, Reg::GatherMaskMode::STORE_REG>(c, *r, m); StoreUnAlign(out, c, u); } StoreUnAlignPost(out, u);":
        ("f4", "f4", lambda a, b, x: x[:128][x[:128] > 0]),
    "Unsqueeze(c, first5);": ("i4", "i4", lambda a, b, x: np.minimum(_LANE, 5)),
    "Reduce<ReduceType::SUM>(c, a, all);": ("f2", "f2", lambda a, b, x: [_tree(a)]),
    "ReduceSum(c, a, first5);": ("i2", "i4", lambda a, b, x: [_wide(a[:5]).sum()]),
    "Reduce<ReduceType::MIN>(c, a, all);": ("i4", "i4", lambda a, b, x: [a.min(), a.argmin()]),
    "ReduceDataBlock<ReduceType::MAX>(c, a, all);": ("f4", "f4", lambda a, b, x: a.reshape(8, 8).max(axis=1)),
    "PairReduceElem(c, a, first5);": ("f4", "f4", lambda a, b, x: [a[0] + a[1], a[2] + a[3], a[4]]),
    "Duplicate(c, 1); Histograms<T, U, HistogramsBinType::BIN1, HistogramsType::ACCUMULATE>(c, a, all);":
        ("u1", "u2", lambda a, b, x: 1 + np.bincount(a, minlength=256).cumsum()[128:]),
    # Two registers as one
    "RegTensor<T, RegTraitNumTwo> two; LoadAlign(two, in); Move(c, (RegTensor<U>&)two.reg[1]);":
        ("i8", "i4", lambda a, b, x: x[:64] >> 32),
    "RegTensor<U, RegTraitNumTwo> two; Cast<U, T, kEven>(two, a, all); Adds(two, two, -1, all);"
    "StoreAlign(out, two, CreateMask<U, P::H, RegTraitNumTwo>());": ("i4", "i8", lambda a, b, x: _wide(a[:32]) - 1),
}
# fmt: on


def _framed(body, source, target):
    stores = "(out" in body
    before = "SetCtrlSpr<60, 60>(0);" if "// control" in body else ""
    return _FRAME.format(
        _TYPES[source], _TYPES[target], body + ("" if stores else "\nStoreAlign(out, c, bytes);"), before
    )


_TAIL = """auto input = In<float>(x, n); auto output = Ub<float>(n); auto neighbour = Ub<float>(64);
float* in = (float*)input.GetPhyAddr(); float* out = (float*)output.GetPhyAddr();
{}
Out(y, output, n);"""
_SCOPE = "__VEC_SCOPE__ {{ RegTensor<float> a, b; UnalignReg u; MaskReg all = CreateMask<float>();\n{}\n}}"
_CLEARED = "LoadAlign(a, in); Duplicate(b, 0); {}\nStore(in, b, n);\nStore(out, a, n);"
FAULTS = {
    "announced": "asc_vf_call<Doubled<float>>(out, in, n);",
    "direct": "Doubled(out, in, n);",
    "no mask": _SCOPE.format("for (int i = 0; i < n; i += 64) { LoadAlign(a, in + i);\nStoreAlign(out + i, a, all); }"),
    "sum of all": _SCOPE.format("LoadAlign(a, in); Reduce(b, a, all); Duplicate(a, b, all); Store(out, a, n);"),
    "misaligned": _SCOPE.format("LoadAlign(a, in + 1); Store(out, a, 1); Duplicate(a, 0); "
                                "LocalMemBar<MemType::VEC_ALL, MemType::VEC_ALL>(); Store(out, a, n);"),
    "far": _SCOPE.format("LoadAlign(a, in); LoadAlign(b, in + 60000); Store(out, a, n);"),
    "past ub": _SCOPE.format("LoadAlign(a, in); LoadAlign(b, in + 65536); Store(out, a, n);"),
    "no post": _SCOPE.format("LoadAlign(a, in); StoreUnAlign(out, a, u, n);"),
    "no pre": _SCOPE.format("LoadUnAlign(a, u, in + 1); Duplicate(b, a, all); Store(out, b, n);"),
    "no barrier": _SCOPE.format("LoadAlign(a, in); Store(out, a, n); LoadAlign(b, out);"),
    "barrier": _SCOPE.format("LoadAlign(a, in); Store(out, a, n); "
                             "LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>(); LoadAlign(b, out);"),
    "cleared": _SCOPE.format(_CLEARED.format("")),
    "cleared later": _SCOPE.format(_CLEARED.format("LocalMemBar<MemType::VEC_LOAD, MemType::VEC_STORE>();")),
    "in place": _SCOPE.format("LoadAlign(a, in); Abs(b, a, all); Store(in, b, n); Store(out, a, n);"),
    "chosen in place": _SCOPE.format("LoadAlign(a, in); Store(out, a, n); MaskReg m; Compares(m, a, 0, all);"
                                     "Duplicate(b, 1); Select(b, b, b, m); Store(in, b, n);"),
    "other dtypes": _SCOPE.format("RegTensor<bfloat16_t> c; RegTensor<int8_t> d; Duplicate(a, 1); Store(out, a, n);\n"
                                  "Cast<bfloat16_t, float, kEven>(c, a, all); Add(c, c, c, all);\nDiv(c, c, c, all);\n"
                                  "Cast<int8_t, float, kEven>(d, a, all);"),
    "one register": _SCOPE.format("LoadAlign(a, in); Store(out, a, n); LoadAlign(a, out);"),
    "stepped": "uint32_t left = n; float* to = out;\n" + 2 * _SCOPE.format(
        "LoadAlign(a, in); Add(a, a, a, all); StoreAlign<float, kUpdate>(to, a, 64, UpdateMask<float>(left));"
    ) + "if (to != out || left != n) Trap();",
    "two functions": "Doubled(out, in, n); Doubled(in, out, n);",
    "no wait": "DataCopy(input, Gm<float>(x), 8); Doubled(out, in, n);",
    "busy neighbour": "DataCopy(neighbour, Gm<float>(x), 8); Doubled(out, in, n); Doubled(out, out, n);",
    "philox": "PhiloxRandom<10>(output.ReinterpretCast<uint32_t>(), {0, 0}, {0, 0, 0, 0}, n);",
    "float8": _SCOPE.format("RegTensor<fp8_e5m2_t> narrow; Cast<fp8_e5m2_t, float, kEven>(narrow, a, all);"),
}  # fmt: skip
LESSON = course().lessons["masked-tail"]
TAUGHT = LESSON.facts({"length": "735", "dtype": "float32"})
FAULTS["lesson"] = _SCOPE.format("float *x = in, *y = out; RegTensor<float> value;\n" + LESSON.code_for(TAUGHT))


@pytest.fixture(scope="module")
def snippets():
    bodies = {body: _framed(body, source, target) for body, (source, target, _) in CASES.items()}
    return Snippets(bodies | {name: _TAIL.format(body) for name, body in FAULTS.items()}, "950", _HEAD)


@pytest.mark.parametrize("body", CASES)
def test_a_call_gives_the_references_values(snippets, body):
    source, target, expected = CASES[body]
    x, count = _input(source), 1024 // np.dtype(target).itemsize
    result = snippets.run(body, x, count, target)
    wanted = np.asarray(expected(*np.split(x, 4)[:2], x)).astype(target)
    assert not result.recording.faults
    if target[0] == "f":
        np.testing.assert_allclose(result.y, np.pad(wanted, (0, count - len(wanted))), rtol=2e-6)
    else:
        np.testing.assert_array_equal(result.y, np.pad(wanted, (0, count - len(wanted))))


def _run(snippets, name, n=20, **options):
    return snippets.run(name, np.arange(n, dtype=np.float32), n, n=n, **options)


@pytest.mark.parametrize("name", ["announced", "direct"])
def test_a_function_is_one_row_and_its_tail_is_masked(snippets, name):
    result = _run(snippets, name, 200)
    rows, graph = result.recording.rows, result.recording.graph
    assert not result.faults
    np.testing.assert_array_equal(result.y, 2 * np.arange(200))
    (row,) = np.flatnonzero(rows["kind"] == Kind.VECTOR)
    assert (graph.ops["pipe"][row], graph.ops["work"][row], rows["length"][row]) == (Pipe.V, 16, 800)
    assert graph.lanes[["op", "step", "steps", "lanes", "width"]].tolist() == [(row, 0, 3, 64, 64), (row, 3, 1, 8, 64)]


@pytest.mark.parametrize(
    ("name", "fault", "line"),
    [
        ("no mask", "buffer_overrun", "StoreAlign"),
        ("sum of all", "uninitialised_read", "DataCopyPad"),
        ("misaligned", "misaligned_ub", "in + 1"),
        ("past ub", "buffer_overrun", "in + 65536"),
        ("no post", "uninitialised_read", "DataCopyPad"),
        ("no pre", "uninitialised_read", "DataCopyPad"),
        ("no barrier", "missing_sync", "LoadAlign(b"),
        ("cleared", "missing_sync", "Store(in, b"),
        ("no wait", "missing_sync", "LoadAlign(value"),
    ],
)
def test_a_fault_names_its_line(snippets, name, fault, line):
    result = _run(snippets, name)
    assert result.faults == [fault]
    assert line in snippets.line(result, fault)
    assert result.fault(fault).severity == ("warning" if name in ("no barrier", "cleared") else "error")


@pytest.mark.parametrize(
    "name",
    [
        "barrier",
        "one register",
        "two functions",
        "busy neighbour",
        "cleared later",
        "in place",
        "chosen in place",
        "far",
    ],
)
def test_sound_code_has_no_fault(snippets, name):
    assert not _run(snippets, name).faults


def test_a_register_call_has_only_the_chips_dtypes(snippets):
    divided, cast = _run(snippets, "other dtypes").recording.faults
    assert {divided.name, cast.name} == {"unsupported_call"}
    assert "Reg::Div does not take bfloat16" in divided.message and "does not make int8 from float32" in cast.message


def test_a_store_that_starts_in_the_next_buffer_is_an_overrun(snippets):
    assert not _run(snippets, "no mask", 128).faults
    assert _run(snippets, "no mask", 136).faults == ["buffer_overrun"]


def test_what_a_vector_function_steps_is_its_own_copy(snippets):
    result = _run(snippets, "stepped")
    assert not result.faults
    np.testing.assert_array_equal(result.y, 2 * np.arange(20))


def test_stores_are_checked_without_values(snippets):
    assert snippets.run("no mask", 20, 20, n=20, values=False).faults == ["buffer_overrun"]


def test_the_lessons_code_has_the_mask_that_it_tells_of(snippets):
    result = _run(snippets, "lesson", TAUGHT["last_core_last_tile"])
    assert not result.faults
    assert result.recording.graph.lanes[["step", "lanes"]][-1].tolist() == (TAUGHT["repeats"] - 1, TAUGHT["last_lanes"])


def test_philox_gives_its_published_values(snippets):
    assert _run(snippets, "philox", 4).y.view(np.uint32).tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]


def test_eight_bit_floats_are_refused_by_name(snippets):
    with pytest.raises(Lacking, match="8-bit"):
        _run(snippets, "float8")
