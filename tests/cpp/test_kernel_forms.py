"""The rarer forms of calls, the waits of one core for another, and operators' own names."""

import shutil

import numpy as np
import pytest
from cpp_operators import case, errors, load_probe
from native_kernels import Snippets

import tilescope

pytestmark = pytest.mark.cpp

X = np.random.default_rng(7).uniform(1, 3, 128).astype(np.float32)
A, B = X[:64], X[64:]
LEFT = "static constexpr BinaryConfig left{0};"
CHOOSE = "Select(d, t, a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, 64);"
FORMS = {
    "Muls<float, float>(d, a, 2, 64);": 2 * A,
    "Adds<float, float, true>(d, a, 2, 64, 1, {});": A + 2,
    "Subs(d, a, b[3], 64);": A - B[3],
    f"{LEFT} Subs<BinaryDefaultType, true, left>(d, a[1], b, 64);": A[1] - B,
    f"Compares(t, 2.0f, a, CMPMODE::LT, 64); {CHOOSE}": np.where(A > 2, A, B),
    f"Compares(t, a, b[5], CMPMODE::LT, 64); {CHOOSE}": np.where(B[5] > A, A, B),
    "Exp<float, 0>(d, a, 40);": np.r_[np.exp(A[:40]), B[40:]],
    "Exp<float, 1, false>(d, a, 64);": np.exp(A),
    "Exp<float, true, DEFAULT_EXP_CONFIG>(d, a, 64, 1, {});": np.exp(A),
    "Sin<float, false, defaultSinConfig>(d, a, t);": np.sin(A),
    "Power<float, false, defaultPowerConfig>(d, a, 2, 64);": A * A,
    "Gelu<float, true, false>(d, a, 0);": B,
    "Rint<DEFAULT_RINT_CONFIG, float>(d, a, 64);": np.rint(A),
    "Clamp<DEFAULT_CLAMP_CONFIG>(d, a, 2, b, 64);": np.minimum(np.maximum(A, 2), B),
    "Floor(a, a); Adds(a, a, -1, 64); LogicalAnds(d, a, 5, 64);": A >= 2,
    "LogicalOrs<DEFAULT_LOGICAL_ORS_CONFIG>(d, a, b, 64);": np.ones(64),
    "DataCopy(d, Gm<float>(x), NdDmaParams<float, 2>{{{1, 16}, {4, 1}, {16, 4}}});": A.reshape(4, 16).T.ravel(),
    "DataCopy(d, Gm<float>(x), NdDmaParams<float, 2>{{{1, 0}, {1, 8}, {5, 6}, {1, 2}, {2, 0}}, 7});": np.pad(
        np.tile(A[:5], (6, 1)), ((2, 0), (1, 2)), constant_values=7
    ).ravel(),
    """static constexpr NdDmaConfig nearest{true, 1, 2};
    DataCopy<float, 2, nearest>(d, Gm<float>(x), {{{1, 8}, {1, 8}, {5, 5}}});""": np.pad(
        A.reshape(8, 8)[:5, :5], (1, 2), "edge"
    ).ravel(),
    "DataCopyParams gaps; gaps.blockCount = 2; gaps.blockLen = 1; gaps.srcGap = 1; DataCopy(d, a, gaps);": np.r_[
        A[:8], A[16:24], B[16:]
    ],
    """Muls(a, a, 100, 64); auto bytes = t.ReinterpretCast<int8_t>(); SetSaturationFlag<SaturationMode::CAST>(false);
    Cast(bytes, a, RoundMode::CAST_TRUNC, 64); Cast(d, bytes, RoundMode::CAST_NONE, 64);""": (A * 100)
    .astype(int)
    .astype(np.int8),
}
SCALARS = {
    "GetCtrlSpr<60, 60>()": 1,
    "(SetCtrlSpr<60, 60>(0), GetCtrlSpr<60, 60>())": 0,
    "(ResetCtrlSpr<60, 60>(), GetCtrlSpr<59, 60>())": 2,
    "CountBitsCntSameAsSignBit(0x0100000000000020)": 6,
    "queue.AllocTensor<float>().GetPosition() == int(TPosition::VECOUT)": 1,
    "(*word = 4, AtomicCas(word, 5, 1))": 4,
    "AtomicCas(word, 4, 1)": 4,
    "AtomicExch(word, 9)": 1,
    "*word": 9,
    "copied->n + (*pair)[1]": 6,
}
PASS_ON = "Gm<float>(y).SetValue(me, me == first ? 1 : 2 * Gm<float>(y).GetValue(from));"
CORES = "int me = GetBlockIdx(); auto flags = Gm<int32_t>(w); auto own = Ub<int32_t>(40);"
WAITS = {
    "IBWait": (
        f"int first = 3, from = me + 1; if (me < 3) IBWait(flags, own, from, 0); {PASS_ON} IBSet(flags, own, me, n);"
        "SyncAll(); Gm<float>(y).GetValue(0);",
        [8, 4, 2, 1],
    ),
    "WaitPreBlock": (
        f"""int first = 0, from = me - 1; InitDetermineComputeWorkspace(flags, own); WaitPreBlock(flags, own);
        {PASS_ON} NotifyNextBlock(flags, own);""",
        [1, 2, 4, 8],
    ),
    "CrossCoreWaitFlag": (
        f"""int first = me, from = 3; if (me > 0) {PASS_ON} CrossCoreSetFlag<0, PIPE_MTE3>(5);
        if (me == 0) {{ CrossCoreWaitFlag(5); first = 3; {PASS_ON} }}""",
        [2, 1, 1, 1],
    ),
}
BODIES = {
    form: f"""auto a = In<float>(x, 64), b = In<float>(x, 64, 64), d = In<float>(x, 64, 64); auto t = Ub<uint8_t>(64);
    {form} Out(y, d, 64);"""
    for form in FORMS
}
BODIES[
    "scalars"
] = f"""TQue<TPosition::VECOUT, 1> queue; GetTPipePtr()->InitBuffer(queue, 1, 32); auto word = (uint32_t*)w;
struct {{ Tiling inner{{1, 2}}; int both[2] = {{3, 4}}; }} outer;
COPY_TILING_WITH_STRUCT(Tiling, outer.inner, copied); COPY_TILING_WITH_ARRAY(int, 2, outer.both, pair);
{"".join(f"Gm<float>(y).SetValue({at}, {value});" for at, value in enumerate(SCALARS))}"""
BODIES |= {name: CORES + statements for name, (statements, _) in WAITS.items()}


@pytest.fixture(scope="module")
def snippets():
    return Snippets(BODIES)


@pytest.mark.parametrize("form", FORMS, ids=range(len(FORMS)))
def test_a_form(snippets, form):
    result = snippets.run(form, X, 64)
    assert result.faults == []
    np.testing.assert_allclose(result.y, FORMS[form], rtol=1e-5)


def test_registers_atomics_and_copies_of_the_tiling(snippets):
    result = snippets.run("scalars", y=len(SCALARS), workspace=32)
    assert (result.faults, result.y.tolist()) == ([], list(SCALARS.values()))


@pytest.mark.parametrize("name", WAITS)
def test_a_core_waits_for_another(snippets, name):
    result = snippets.run(name, y=4, workspace=256, block_dim=4)
    assert (result.faults, result.y.tolist()) == ([], WAITS[name][1])


def test_a_wait_for_a_flag_that_nothing_sets_is_a_hang(snippets):
    result = snippets.run("IBWait", y=4, n=1, workspace=256, block_dim=4)
    assert "IBWait never returns" in result.fault("hang").message


def test_flags_order_the_cores_for_the_check_of_races(tmp_path):
    kernel = """GlobalTensor<int32_t> flags; GlobalTensor<float> out; out.SetGlobalBuffer((__gm__ float*)y);
    int me = GetBlockIdx(); LocalTensor<int32_t> own(TPosition::VECCALC, 0, 8);
    flags.SetGlobalBuffer((__gm__ int32_t*)workspace);
    Duplicate(own, 0, 8); PipeBarrier<PIPE_ALL>(); DataCopy(flags[8 * me], own, 8); SyncAll();
    if (me > 0) IBWait(flags, own, me - 1, 0);
    out.SetValue(0, me); IBSet(flags, own, me, 0);"""
    load_probe(tmp_path, body="context->SetBlockDim(4); context->GetWorkspaceSizes(1)[0] = 17 << 20;", kernel=kernel)
    assert not errors(tilescope.run(case([1])))


def test_an_operators_own_names_win_over_the_stand_ins(tmp_path):
    head = """struct RmsNorm { int n = 1; }; struct PadTiling { int n = 2; }; using complex64 = uint64_t;
    constexpr float gamma = 32; constexpr float M_PI = 64;
    constexpr int ONE_BLK_SIZE = 4; inline int GetShapeSize(const ShapeInfo&) { return 8; }"""
    kernel = """RmsNorm norm; PadTiling pad;
    *(__gm__ float*)y = norm.n + pad.n + ONE_BLK_SIZE + GetShapeSize(ShapeInfo()) + complex64(16) + gamma + M_PI;"""
    load_probe(tmp_path, head=head, kernel=kernel)
    assert tilescope.run(case([1])).outputs["y"].tolist() == [127]


@pytest.mark.skipif(not shutil.which("clang++"), reason="needs clang++")
def test_what_only_clang_allows_is_built_with_it(tmp_path):
    head = "struct Sizes { template <typename T> int Of(); template <> int Of<half>() { return 2; } };"
    load_probe(tmp_path, head=head, kernel="*(__gm__ float*)y = Sizes().Of<half>();")
    assert tilescope.run(case([1])).outputs["y"].tolist() == [2]


def test_a_load_of_several_axes_is_checked_where_it_reads(tmp_path):
    kernel = """TPipe pipe; TBuf<> buffer; pipe.InitBuffer(buffer, 256); GlobalTensor<float> in; *(__gm__ float*)y = 0;
    in.SetGlobalBuffer((__gm__ float*)x); NdDmaParams<float, 3> turned{{{9, 1, 0}, {1, 3, 15}, {3, 5, 2}}, 0};
    DataCopy(buffer.Get<float>(), in, turned);"""
    load_probe(tmp_path, kernel=kernel, soc="ascend950")
    assert not errors(tilescope.run(case([23], outputs={"y": [1]})))
    assert list(errors(tilescope.run(case([8], outputs={"y": [1]})))) == ["read_out_of_bounds"]


def test_setters_reach_the_buffer_that_set_data_ptr_names(tmp_path):
    before = "BEGIN_TILING_DATA_DEF(Own) TILING_DATA_FIELD_DEF(uint32_t, total); END_TILING_DATA_DEF;"
    body = """optiling::Own own; auto raw = context->GetRawTilingData(); own.SetDataPtr(raw->GetData());
    raw->SetDataSize(own.GetDataSize()); own.set_total(total); context->SetBlockDim(1);"""
    load_probe(tmp_path, before=before, body=body)
    assert tilescope.plan(case([5])).tiling["total"] == 5
