"""Copies, masks, reductions, rearranging and sorting, against values worked out from the API reference."""

import numpy as np
import pytest
from native_kernels import Snippets

pytestmark = pytest.mark.cpp

X = np.random.default_rng(14).permutation(512).astype(np.float32)  # distinct, and exact as halves and in sums
A, B = X[:256], X[256:]
ROWS = A.reshape(4, 64)
LANES = np.arange(256)
GRID = A[:48].reshape(3, 16)
ORDER = np.argsort(-A[:128])


def index_bits(indices):
    return np.asarray(indices, np.uint32).view(np.float32)


def pairs(first, second):
    return np.stack([first, second], -1).ravel()


def softmax(rows):
    raised = np.exp((rows - rows.max(1, keepdims=True)).astype(float))
    return raised / raised.sum(1, keepdims=True)


# `g` is the input in GM, `a` and `b` are its halves in UB, and `d` starts as -1. Each gives the start of d.
CALLS = {
    "DataCopy in blocks": ("DataCopy(d, g[3], {2, 1, 2, 1});", [*X[3:11], *[-1] * 8, *X[27:35], -1]),
    "DataCopy within UB": ("DataCopy(d, a, {2, 1, 1, 0}); DataCopy(d[16], b, 8);", [*A[:8], *A[16:24], *B[:8], -1]),
    "filler is the first element": (
        "DataCopyPad(d, g[1], {2, 12, 8, 0, 0}, {true, 0, 0, 9});",
        [*X[1:4], *[X[1]] * 5, *X[6:9], *[X[6]] * 5, -1],
    ),
    "padding": ("DataCopyPad(d, g, {1, 12, 0, 0, 0}, {true, 2, 1, 9});", [9, 9, *X[:3], 9, 9, 9, -1]),
    "padding by bits": (
        "DataCopyPad(d, g, DataCopyParams{1, 28, 0, 0}, DataCopyPadParams{true, 0, 1, 0x40000000});",
        [*X[:7], 2],
    ),
    "SetPadValue": ("SetPadValue(5.0f); DataCopyPad(d, g, {1, 28, 0, 0, 0}, {false, 0, 1, 0});", [*X[:7], 5]),
    "compact": (
        "DataCopyPad<float, PaddingMode::Compact>(d, g, {2, 12, 4, 0, 0}, {});",
        [*X[:3], *X[4:7]],
    ),
    "loop mode": (
        """SetLoopModePara({2, 2, 64, 32, 400, 64}, DataCopyMVType::OUT_TO_UB); DataCopy(d, g, 8);
        ResetLoopModePara(DataCopyMVType::OUT_TO_UB); DataCopy(d[32], g, 8);""",
        [*X[:8], *X[16:24], *X[100:108], *X[116:124], *X[:8], -1],
    ),
    "NumericLimits": ("NumericLimits<float>::NegativeInfinity(d, 1);", [-np.inf, -1]),
    "stores": (
        """auto spare = Gm<float>(w); InitGlobalMemory(spare, 32, 0); DataCopyPad(spare, a, {2, 8, 1, 4, 0});
        DataCopy(spare[8], b, {2, 1, 0, 1}); PipeBarrier<PIPE_ALL>(); DataCopy(d, spare, 32);""",
        [*A[:2], 0, *A[16:18], 0, 0, 0, *B[:8], *[0] * 8, *B[8:16]],
    ),
    "atomics": (
        """auto spare = Gm<float>(w); DataCopy(spare, a, 24); PipeBarrier<PIPE_MTE3>();
        SetAtomicAdd<float>(); DataCopy(spare, b, 8);
        SetAtomicMax<float>(); DataCopy(spare[8], b, 8); SetAtomicMin<float>(); DataCopy(spare[16], b, 8);
        SetAtomicNone(); PipeBarrier<PIPE_ALL>(); DataCopy(d, spare, 24);""",
        [*A[:8] + B[:8], *np.maximum(A[8:16], B[:8]), *np.minimum(A[16:24], B[:8])],
    ),
    **{
        f"Compare {mode}": (
            f"""Mins(a, a, 300, 256); Mins(b, b, 300, 256); Compare(m, a, b, CMPMODE::{mode}, 256);
            Duplicate(d, 1, 256); Select(d, m, d, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 256);""",
            relation(A.clip(0, 300), B.clip(0, 300)),
        )
        for mode, relation in zip(
            ("LT", "GT", "EQ", "LE", "GE", "NE"),
            (np.less, np.greater, np.equal, np.less_equal, np.greater_equal, np.not_equal),
            strict=True,
        )
    },
    "bits go lowest first": (
        "CompareScalar(m, a, 200, CMPMODE::GT, 64, 4, {}); for (int i = 0; i < 32; ++i) d(i) = m.GetValue(i);",
        np.packbits(A > 200, bitorder="little"),
    ),
    "Compare leaves a part of a repeat": (
        """Duplicate(m.ReinterpretCast<uint16_t>(), 0, 16); Compares(m, a, -1, CMPMODE::GT, 100);
        Select(d, m, a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, 64, 4, {});""",
        np.where(LANES < 64, A, B),
    ),
    "Select mode 0 reuses its bits": (
        "Compare(m, a, b, CMPMODE::GT, 256); Select(d, m, a, b, SELMODE::VSEL_CMPMASK_SPR, 256);",
        np.where(np.tile((A > B)[:64], 4), A, B),
    ),
    "the compare register": (
        """Compare(a, b, CMPMODE::GT, 64, {}); GetCmpMask(m); Compare(a, b, CMPMODE::LT, 64, {}); SetCmpMask(m);
        Select<float, SELMODE::VSEL_CMPMASK_SPR>(d, a, b, 1, {});""",
        np.maximum(A, B)[:64],
    ),
    "Where": ("for (int i = 0; i < 4; ++i) m(i) = i % 2; Where(d, a, 7, m, 4);", [7, A[1], 7, A[3], -1]),
    "Select by bytes": (
        "auto flags = i.ReinterpretCast<uint16_t>(); Duplicate(flags, 256, 32);"
        "Select(d, a, 7.0f, i.ReinterpretCast<uint8_t>(), m, {2, 8, 32});",
        pairs(A[:16:2], [7] * 8),
    ),
    "Interleave": ("Interleave(d, d[8], a, b, 8);", pairs(A[:8], B[:8])),
    "DeInterleave": ("DeInterleave(d, d[8], a, 16);", [*A[:16:2], *A[1:16:2]]),
    "SinCos": ("SinCos(d, d[8], a, m, 8);", [*np.sin(A[:8]), *np.cos(A[:8])]),
    "AscendQuant": (
        "auto q = m.ReinterpretCast<int8_t>(); AscendQuant(q, a, 0.5f, -100.0f, 8); Cast(d, q, {}, 8);",
        np.rint(A[:8] / 2 - 100).clip(-128, 127),
    ),
    "scalar atomics": (
        "WriteGmByPassDCache((int*)w, 5); d(0) = AtomicAdd((int*)w, 2); d(1) = ReadGmByPassDCache((int*)w);",
        [5, 7],
    ),
    "a user's tag": ("a.SetUserTag(3); d(0) = a[8].GetUserTag();", [3]),
    "RepeatReduceSum": ("RepeatReduceSum(d, a, 4, 64, 0, 1, 1, 8);", ROWS.sum(1)),
    "GetReduceMaxMinCount": (
        "WholeReduceMax(b, a, 64, 4, 1, 1, 8); float top, at; GetReduceMaxMinCount(top, at); d(0) = top; d(1) = at;",
        [A.max(), *index_bits([A.argmax()])],
    ),
    "GatherMask, odd": ("GatherMask(d, a, 2, false, 0, {1, 4, 8, 0}, kept); d(128) = kept;", [*A[1::2], 128]),
    "GatherMask, counted": ("GatherMask(d, a, 5, true, 12, {1, 2, 8, 0}, kept);", [*ROWS[:2, 2:12:4].ravel(), -1]),
    "GatherMask by bits": (
        """Compare(m, a, b, CMPMODE::GT, 256);
        GatherMask(d, a, m.ReinterpretCast<uint32_t>(), true, 200, {1, 1, 0, 0}, kept); d(kept) = -2;""",
        [*A[:200][(A > B)[:200]], -2],
    ),
    "ReduceSum": (
        "ReduceSum(d[1], a, b, 100); ReduceSum(d[2], a, b, 10, 3, 8);",
        [-1, A[:100].sum(), ROWS[:3, :10].sum(), -1],
    ),
    "ReduceMax": ("ReduceMax(d, a, b, 200, true);", [A[:200].max(), *index_bits([A[:200].argmax()]), -1]),
    "ReduceMin": ("ReduceMin(d, a, b, 30, 2, 8);", [ROWS[:2, :30].min(), -1]),
    "WholeReduceSum": ("WholeReduceSum(d, a, 50, 4, 2, 1, 8);", pairs(ROWS[:, :50].sum(1), [-1] * 4)),
    "WholeReduceMax": ("WholeReduceMax(d, a, 64, 4, 1, 1, 8);", pairs(ROWS.max(1), index_bits(ROWS.argmax(1)))),
    "ReduceRepeat": (
        "ReduceRepeat<ReduceType::MIN>(d, a, 64, 4, 1, 1, 8, ReduceOrder::ORDER_ONLY_INDEX);",
        index_bits(ROWS.argmin(1)),
    ),
    "BlockReduceSum": ("BlockReduceSum(d, a, 4, 64, 1, 1, 8);", A.reshape(-1, 8).sum(1)),
    "BlockReduceMax": ("BlockReduceMax(d, a, 1, 12, 1, 1, 8);", [A[:8].max(), A[8:12].max(), -1]),
    "PairReduceSum": ("PairReduceSum(d, a, 4, 64, 1, 1, 8);", A.reshape(-1, 2).sum(1)),
    "GetAccVal": ("ReduceSum(b, a, b, 64); d(0) = GetAccVal<float>();", [A[:64].sum()]),
    "Sum": (
        "Sum(d, a, {3, 16, 10}); Mean(d[8], a, m, {3, 16, 8});",
        [*GRID[:, :10].sum(1), *[-1] * 5, *GRID[:, :8].mean(1)],
    ),
    "along rows": (
        "uint32_t s[] = {3, 10}; ReduceMax<float, Pattern::Reduce::AR>(d, a, m, s, true);",
        GRID[:, :10].max(1),
    ),
    "along columns": ("uint32_t s[] = {3, 16}; ReduceSum<float, Pattern::Reduce::RA>(d, a, s, true);", GRID.sum(0)),
    "ReduceProd": ("uint32_t s[] = {2, 16}; ReduceProd<float, Pattern::Reduce::RA>(d, a, s, true);", GRID[:2].prod(0)),
    "CumSum": ("CumSum(d, d[48], a, {3, 16});", [*GRID.cumsum(1).ravel(), *GRID[2].cumsum()]),
    "SoftMax": (
        "Muls(a, a, 1.0f / 128, 48); SoftMax(d, b, d[48], a, m, SoftMaxTiling(), {3, 16, 3, 16});",
        [*softmax(GRID / 128).ravel(), *np.repeat(GRID.max(1) / 128, 8)],
    ),
    "Gather": (
        "ArithProgression(i.ReinterpretCast<int32_t>(), 396, -4, 100); Gather(d, a, i, 8, 100);",
        [*A[101:1:-1], -1],
    ),
    "Scatter": (
        "ArithProgression(i.ReinterpretCast<int32_t>(), 0, 8, 3); Scatter(d, a, i, 4, 3);",
        pairs([-1] * 3, A[:3]),
    ),
    "Gatherb": (
        "ArithProgression(i.ReinterpretCast<int32_t>(), 224, -32, 8); Gatherb(d, a, i, 1, {1, 8});",
        A[:64].reshape(8, 8)[::-1].ravel(),
    ),
    "Brcb": ("Brcb(d, a, 2, {1, 8});", np.repeat(A[:16], 8)),
    "Broadcast a column": (
        "uint32_t to[] = {3, 5}, of[] = {3, 1}; BroadCast<float, 2, 1>(d, a, to, of);",
        np.repeat(A[:3], 5),
    ),
    "Broadcast a row": (
        "uint32_t to[] = {3, 8}, of[] = {1, 8}; Broadcast<float, 2, 0>(d, a, to, of, m);",
        np.tile(A[:8], 3),
    ),
    "Transpose": (
        """auto h = Ub<half>(256); Cast(h, a, RoundMode::CAST_NONE, 256); Transpose(h, h);
        Cast(d, h, RoundMode::CAST_NONE, 256);""",
        A.reshape(16, 16).T.ravel(),
    ),
    "Transpose to NHWC": (
        "Transpose(d, a, m, {2, 3, 2, 4, TransposeType::TRANSPOSE_NCHW2NHWC});",
        A[:48].reshape(2, 3, 2, 4).transpose(0, 2, 3, 1).ravel(),
    ),
    "TransDataTo5HD": (
        """uint64_t to[16], of[16];
        for (int k = 0; k < 16; ++k) { to[k] = d[8 * k].GetPhyAddr(); of[k] = a[16 * k].GetPhyAddr(); }
        TransDataTo5HD<float>(to, of, {false, false, 2, 16, 1});""",
        A.reshape(16, 16).T.ravel(),
    ),
    "Sort": (
        """CreateVecIndex(i.ReinterpretCast<int32_t>(), 0, 128); LocalTensor<float> scores; Concat(scores, a, b, 8);
        Sort<float, true>(b, scores, i, d, 4); Extract(d, d[128].ReinterpretCast<uint32_t>(), b, 4);""",
        [*A[ORDER], *index_bits(ORDER)],
    ),
    "Sort32 and MrgSort": (
        """CreateVecIndex(i.ReinterpretCast<int32_t>(), 0, 128); Sort32(b, a, i, 4); uint16_t n[] = {32, 32, 32, 32};
        MrgSort(d, MrgSortSrcList<float>(b, b[64], b[128], b[192]), MrgSort4Info(n, false, 15, 1));""",
        pairs(A[ORDER], index_bits(ORDER)),
    ),
}
BODIES = {
    name: f"""auto g = Gm<float>(x); auto a = In<float>(x, 256), b = In<float>(x, 256, 256), d = Ub<float>(256);
auto m = Ub<uint8_t>(32); auto i = Ub<uint32_t>(128); uint64_t kept; Duplicate(d, -1, 256); PipeBarrier<PIPE_ALL>();
{{ {statements} }}
Out(y, d, {len(expected)});"""
    for name, (statements, expected) in CALLS.items()
}


@pytest.fixture(scope="module")
def snippets():
    return Snippets(BODIES)


@pytest.mark.parametrize("name", CALLS)
def test_a_call_gives_the_documented_values(snippets, name):
    expected = np.array(CALLS[name][1], np.float32)
    result = snippets.run(name, X, len(expected), workspace=128)
    assert result.faults == []
    np.testing.assert_allclose(result.y, expected, rtol=1e-6)
