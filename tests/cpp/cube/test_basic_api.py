"""Mmad and the copies round it, and the flags between a block's cores. All snippets are one mixed kernel."""

import numpy as np
import pytest
from native_kernels import Snippets

from tilescope.base.errors import Lacking
from tilescope.base.families import MIXED, Memory, Pipe
from tilescope.schedule.events import Flag, Kind

pytestmark = pytest.mark.cpp
M, K, N = 24, 40, 48
RANDOM = np.random.default_rng(0)
A, B, BIAS = (RANDOM.integers(-4, 5, shape) for shape in ((M, K), (K, N), N))
ON_CUBE = """if ASCEND_IS_AIV { return; }
    LocalTensor<T> a1(TPosition::A1, 0, 4096), b1(TPosition::B1, 16384, 4096), a2(TPosition::A2, 0, 4096), b2(TPosition::B2, 0, 4096);
    LocalTensor<GetMmDstType<T>::Type> c(TPosition::CO1, 0, 32 * 64);
    constexpr int M = 24, K = 40, N = 48, C0 = 32 / sizeof(T), KF = (K + C0 - 1) / C0;
    auto wait = [](pipe_t from, pipe_t to) { set_flag(from, to, 3); wait_flag(from, to, 3); };
    DataCopy(a1, Gm<T>(x), Nd2NzParams(1, M, K, 0, K, 32, 1, 0));
"""  # noqa: E501
# B comes as N x K, which needs no transpose.
LOADS = """DataCopy(b1, Gm<T>(x)[M * K], Nd2NzParams(1, N, K, 0, K, N, 1, 0));
    if (n != 1) wait(PIPE_MTE2, PIPE_MTE1);
    for (int i = 0; i < 2; ++i) LoadData(a2[i * KF * 16 * C0], a1[i * 16 * C0], LoadData2DParams(0, KF, 2, 0, 0, false, 0));
    LoadData(b2, b1, LoadData2DParams(0, KF * 3, 1, 0, 0, false, 0));
    if (n != 2) wait(PIPE_MTE1, PIPE_M);
"""  # noqa: E501
MMAD = "Mmad(c, a2, b2, MmadParams(M, N, K, 0, false, true));\nif (n != 3) wait(PIPE_M, PIPE_FIX);\n"
OUT = "Fixpipe(Gm<GetMmDstType<T>::Type>(y), c, FixpipeParamsV220(N, M, 32, N, false));\n"
PLAIN_B = "DataCopy(b1, Gm<T>(x)[M * K], Nd2NzParams(1, K, N, 0, N, 64, 1, 0));\nwait(PIPE_MTE2, PIPE_MTE1);\n"
WINDOWS = """LoadData3DParamsV2<T> window;
    window.l1H = 1; window.l1W = 32; window.mExtension = M; window.channelSize = window.kExtension = KF * C0;
    LoadData(a2, a1, window);
    window.l1W = 64; window.mExtension = K; window.channelSize = window.kExtension = N;
    LoadData(b2, b1, window);
    wait(PIPE_MTE1, PIPE_M);
"""
CONSUMER = """if ASCEND_IS_AIV {
    if (n != 4) CrossCoreWaitFlag(5);
    Out(y, In<float>(w, 576, 576 * GetSubBlockIdx()), 576, 576 * GetSubBlockIdx());
}
"""


def on_cube(dtype, *parts):
    return f"using T = {dtype};\n{ON_CUBE}{''.join(parts)}"


def by_object(left, right, result, *steps):
    """MatmulImpl on the Cube core, with a tiling filled by hand. Each type is a position, a format and so on."""
    types = ", ".join(
        "MatmulType<TPosition::{}, CubeFormat::{}>".format(*one.split(" ", 1)) for one in (left, right, result)
    )
    return f"""if ASCEND_IS_AIV {{ return; }}
    TCubeTiling t; t.M = t.singleCoreM = 32; t.N = t.singleCoreN = 64; t.Ka = t.Kb = t.singleCoreK = 128;
    t.baseM = 16; t.baseN = t.baseK = 64; t.depthA1 = t.depthB1 = t.stepM = t.stepN = t.stepKa = t.stepKb = 1;
    MatmulImpl<{types}> mm; mm.Init(&t, GetTPipePtr()); {" ".join(steps)}"""


def inputs_of(dtype, transposed="false"):
    return f"mm.SetTensorA(Gm<{dtype}>(x), {transposed}); mm.SetTensorB(Gm<{dtype}>(x)[32 * 128], {transposed});"


BODIES = {
    "hf32": "if ASCEND_IS_AIC { SetHF32Mode(n ? HF32Mode::ENABLE : HF32Mode::DISABLE); SetHF32Mode(false); }",
    "transposed": by_object(
        "GM ND, float, true",
        "GM ND, float, true",
        "GM ND, float",
        inputs_of("float", "true"),
        "mm.IterateAll(Gm<float>(y));",
    ),
    "all nz": by_object(
        "GM NZ, half", "GM NZ, half", "GM NZ, float", inputs_of("half"), "mm.IterateAll(Gm<float>(y));"
    ),
    "nibbles": by_object(
        "GM ND, int4b_t",
        "GM ND, int4b_t",
        "GM ND, half",
        inputs_of("int4b_t"),
        "mm.SetQuantScalar(0x3F000000); mm.IterateAll(Gm<half>(y));",
    ),
    "split k": by_object(
        "GM ND, half",
        "GM ND, half",
        "GM ND, float",
        "for (int k = 0; k < 128; k += 64) { mm.SetTail(-1, -1, 64); mm.SetTensorA(Gm<half>(x)[k]);",
        "mm.SetTensorB(Gm<half>(x)[32 * 128 + 64 * k]); while (mm.Iterate()) mm.GetTensorC(Gm<float>(y), k > 0); }",
    ),
    "held in l1": by_object(
        "TSCM NZ, half",
        "GM ND, half",
        "GM ND, float",
        "TSCM<TPosition::GM> queue; GetTPipePtr()->InitBuffer(queue, 1, 8192); auto a = queue.AllocTensor<half>();",
        "DataCopy(a, Gm<half>(x), Nd2NzParams(1, 32, 128, 0, 128, 32, 1, 0)); queue.EnQue(a); queue.DeQue<half>();",
        inputs_of("half"),
        "mm.SetTensorA(a); mm.IterateAll(Gm<float>(y));",
    ),
    "type": "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);",
    **{dtype: on_cube(dtype, LOADS, MMAD, OUT) for dtype in ("half", "float", "int8_t")},
    **{f"windows of {dtype}": on_cube(dtype, PLAIN_B, WINDOWS, MMAD, OUT) for dtype in ("half", "float")},
    "squares": on_cube(
        "int8_t",
        PLAIN_B,
        """for (int i = 0; i < 2; ++i) LoadData(a2[i * 1024], a1[i * 512], LoadData2DParams(0, 2, 2, 0, 0, false, 0));
        for (int i = 0; i < 2; ++i) LoadDataWithTranspose(b2[i * 2048], b1[i * 1024], LoadData2dTransposeParams(0, 2, 2, 1, 0));
        wait(PIPE_MTE1, PIPE_M); Mmad(c, a2, b2, MmadParams(M, 64, K, 0, false, true)); wait(PIPE_M, PIPE_FIX);""",  # noqa: E501
        OUT,
    ),
    "bias": on_cube(
        "half",
        """LocalTensor<half> bias1(TPosition::C1, 32768, 64); LocalTensor<float> bias2(TPosition::C2, 0, 64);
        DataCopy(bias1, Gm<half>(x)[M * K + K * N], N); wait(PIPE_MTE2, PIPE_MTE1);
        DataCopy(bias2, bias1, DataCopyParams(1, 2, 0, 0));""",
        LOADS,
        """Mmad(c, a2, b2, bias2, MmadParams(M, N, K, 0, true, false)); wait(PIPE_M, PIPE_FIX);
        FixpipeParamsV220 params(N, M, 32, N, true, n == 5 ? NoQuant : F322F16);
        Fixpipe(Gm<half>(y), c, params);""",
    ),
    "twice": on_cube(
        "half",
        LOADS,
        """Mmad(c, a2, b2, MmadParams(M, N, K, 2, false, n != 6)); if (n != 7) PipeBarrier<PIPE_M>();
        Mmad(c, a2, b2, MmadParams(M, N, K, n == 8 ? 2 : 3, false, false));
        FixpipeParamsV220 params(N, M, 32, N, false); params.unitFlag = 3;
        Fixpipe(Gm<float>(y), c, params);""",
    ),
    "scaled": on_cube(
        "int8_t", LOADS, MMAD, "Fixpipe(Gm<half>(y), c, FixpipeParamsV220(N, M, 32, N, false, DEQF16, 0x3F000000));"
    ),
    "nz": on_cube(
        "half",
        LOADS,
        MMAD,
        "Fixpipe<float, float, CFG_NZ>(Gm<float>(y), c, FixpipeParamsV220(N, M, 32, 2 * M, false));",
    ),
    "earlier forms": CONSUMER.replace("CrossCoreWaitFlag", "WaitEvent")
    + on_cube(
        "half",
        LOADS.replace("false, 0", "false, inc"),
        MMAD,
        """FixpipeParams<float> params(N / 16, 2 * M, 0, n == 1000 ? N : 0); params.reluEn = true;
        if (n == 1000) params.nz2ndParams = {true, 1, 0, 0, N};
        Fixpipe(Gm<float>(w), c, params); NotifyEvent<PIPE_FIX>(5);""",
    ),
    "unset rows": on_cube(
        "half",
        LOADS,
        "Mmad(c, a2, b2, MmadParams(32, N, K, 0, false, true)); wait(PIPE_M, PIPE_FIX);",
        "Fixpipe(Gm<float>(y), c, FixpipeParamsV220(N, n, 32, N, false));",
    ),
    "too long": on_cube("half", "DataCopy(a1, Gm<T>(x), Nd2NzParams(1, 2, 16, 0, 65536 + 16, 32, 1, 0));"),
    "neighbour": on_cube("half", "DataCopy(a1[n], Gm<T>(x), Nd2NzParams(1, 16, 16, 0, 16, 16, 1, 0));"),
    "wrong memory": on_cube("half", LOADS, "Mmad(c, a1, b2, MmadParams(M, N, K, 0, false, true));"),
    "convolution": on_cube("half", PLAIN_B, WINDOWS.replace("window.l1H = 1;", "window.l1H = 1; window.filterW = 3;")),
    "fused": CONSUMER + on_cube("half", LOADS, MMAD, OUT.replace("(y)", "(w)"), "CrossCoreSetFlag<2, PIPE_FIX>(5);"),
    "queues": """TQue<TPosition::A1, 1> l1; TQue<TPosition::B2, 1> l0; TQue<TPosition::VECIN, 1> ub;
        GetTPipePtr()->InitBuffer(l1, 2, 1024); GetTPipePtr()->InitBuffer(l0, 1, 512); GetTPipePtr()->InitBuffer(ub, 1, 64);
        for (int i = 0; i < 3; ++i) {
            auto in = l1.AllocTensor<half>(); DataCopy(in, Gm<half>(x), 256); l1.EnQue(in); in = l1.DeQue<half>();
            auto out = l0.AllocTensor<half>(); if (i == 0) LoadData(out, in, LoadData2DParams(0, 1, 1, 0, 0, true, 0));
            l1.FreeTensor(in); l0.FreeTensor(out);
        }""",  # noqa: E501
    "indices": """if ASCEND_IS_AIC { CrossCoreWaitFlag(1); CrossCoreSetFlag<0, PIPE_FIX>(2); CrossCoreWaitFlag(2); }
        if ASCEND_IS_AIV { CrossCoreSetFlag<1, PIPE_MTE3>(0); CrossCoreWaitFlag(0); if (n == 0 || GetSubBlockIdx() == 0) CrossCoreSetFlag<2, PIPE_MTE3>(1); }
        SyncAll<false>();
        auto ub = Ub<int32_t>(8); Duplicate(ub, (int32_t)(100 * GetBlockNum() + 10 * GetTaskRatio() + GetSubBlockIdx()), 8);
        Out(y, ub, 1, GetBlockIdx());""",  # noqa: E501
    "fill": "if ASCEND_IS_AIC { InitGlobalMemory(Gm<float>(y), 8, 0.0F); }",
    "pairs": """if ASCEND_IS_AIC { CrossCoreSetFlag<2, PIPE_FIX>(0); CrossCoreWaitFlag(1); }
        if ASCEND_IS_AIV { CrossCoreWaitFlag(0); CrossCoreSetFlag<2, PIPE_MTE3>(1); }""",
}


@pytest.fixture(scope="module")
def snippets():
    return Snippets(BODIES)


def operands(dtype, right=B.T, *more):
    return np.concatenate([part.ravel() for part in (A, right, *more)]).astype(dtype)


@pytest.mark.parametrize(
    ("name", "dtype", "right"),
    [
        ("half", np.float16, B.T),
        ("float", np.float32, B.T),
        ("int8_t", np.int8, B.T),
        ("windows of half", np.float16, B),
        ("windows of float", np.float32, B),
        ("squares", np.int8, B),
    ],
)
def test_a_product_with_tails_on_all_three_axes(snippets, name, dtype, right):
    result = snippets.run(name, operands(dtype, right), M * N, np.int32 if dtype == np.int8 else np.float32)
    assert not result.recording.faults
    assert (result.y.reshape(M, N) == A @ B).all()


def test_the_object_takes_each_layout(snippets):
    a, b = (RANDOM.integers(-4, 5, shape) for shape in ((32, 128), (128, 64)))

    def nz(matrix):
        return np.array(np.hsplit(matrix, matrix.shape[1] // 16))

    def flat(left, right, dtype=np.float16):
        return np.r_[left.ravel(), right.ravel()].astype(dtype)

    nibbles = flat(a, b, np.int8).view(np.uint8) & 15
    for name, x, expected in (
        ("transposed", flat(a.T, b.T, np.float32), a @ b),
        ("all nz", flat(nz(a), nz(b)), nz(a @ b)),
        ("nibbles", nibbles[::2] | nibbles[1::2] << 4, a @ b / 2),
        ("split k", flat(a, b), a @ b),
        ("held in l1", flat(a, b), a @ b),
    ):
        result = snippets.run(name, x, 32 * 64, np.float16 if name == "nibbles" else np.float32)
        assert not result.recording.faults, name
        assert (result.y == expected.ravel()).all(), name


def test_the_rows_tell_each_memory_and_pipe(snippets):
    recording = snippets.run("half", operands(np.float16), M * N).recording
    rows, memories = recording.rows, [Memory(buffer.memory) for buffer in recording.buffers]
    told = [
        (Kind(row["kind"]), memories[row["buffer"]], Pipe(op["pipe"]))
        for row, op in zip(rows, recording.graph.ops, strict=True)
    ]
    assert told == [
        *[(Kind.LOAD, Memory.L1, Pipe.MTE2)] * 2,
        *[(Kind.MOVE, memory, Pipe.MTE1) for memory in (Memory.L0A, Memory.L0A, Memory.L0B)],
        (Kind.MMAD, Memory.L0C, Pipe.M),
        (Kind.STORE, Memory.L0C, Pipe.FIX),
    ]
    assert rows[["bursts", "length", "stride"]][-2].tolist() == (M, 4 * N, K)
    assert (recording.mix, rows["flags"][-1]) == (MIXED, Flag.FRACTAL | Flag.FIXPIPE)


def test_fixpipe_converts_on_the_way_out(snippets):
    biased = snippets.run("bias", operands(np.float16, B.T, BIAS), M * N, np.float16)
    scaled = snippets.run("scaled", operands(np.int8), M * N, np.float16)
    fractals = snippets.run("nz", operands(np.float16), M * N)
    assert not (*biased.recording.faults, *scaled.recording.faults, *fractals.recording.faults)
    assert (biased.y.reshape(M, N) == np.maximum(A @ B + BIAS, 0)).all()
    assert (scaled.y.reshape(M, N) == A @ B / 2).all()
    assert (np.hstack(fractals.y.reshape(-1, M, 16)) == A @ B).all()


def test_the_earlier_forms_of_fixpipe_and_of_flags(snippets):
    x = operands(np.float16)
    rows, fractals = (snippets.run("earlier forms", x, M * N, n=n, workspace=4 * M * N) for n in (1000, 0))
    assert not (*rows.recording.faults, *fractals.recording.faults)
    assert (rows.y.reshape(M, N) == np.maximum(A @ B, 0)).all()
    assert (np.hstack(fractals.y.reshape(-1, M, 16)) == np.maximum(A @ B, 0)).all()


def test_unit_flags_stand_for_the_wait_before_fixpipe(snippets):
    result = snippets.run("twice", operands(np.float16), M * N)
    assert not result.recording.faults
    assert (result.y.reshape(M, N) == 2 * A @ B).all()


@pytest.mark.parametrize(
    ("name", "n", "fault", "line"),
    [
        ("half", 1, "missing_sync", "LoadData"),
        ("half", 2, "missing_sync", "Mmad"),
        ("half", 3, "missing_sync", "Fixpipe"),
        ("bias", 5, "device_rule", "Fixpipe"),
        ("twice", 6, "uninitialised_read", "Fixpipe"),
        ("twice", 7, "missing_sync", "Mmad"),
        ("twice", 8, "queue_misuse", "Fixpipe"),
        ("unset rows", M + 1, "uninitialised_read", "Fixpipe"),
        ("too long", 0, "integer_overflow", "65536"),
        ("neighbour", 8000, "buffer_overrun", "a1[n]"),
        ("neighbour", 4, "misaligned_ub", "a1[n]"),
        ("wrong memory", 0, "device_rule", "Mmad"),
    ],
)
def test_a_mistake_is_found_at_its_line(snippets, name, n, fault, line):
    result = snippets.run(name, operands(np.float16, B.T, BIAS), 32 * N, n=n)
    assert {one.name for one in result.recording.faults} == {fault}
    assert line in snippets.line(result, fault)


@pytest.mark.parametrize(("name", "n"), [("unset rows", M), ("neighbour", 4000), ("queues", 0)])
def test_what_harms_nothing_is_no_fault(snippets, name, n):
    assert not snippets.run(name, operands(np.float16), M * N, n=n).recording.faults


def test_each_kind_of_core_has_only_its_own_buffers(snippets):
    recording = snippets.run("queues", operands(np.float16), 0).recording
    assert [(one.memory, one.address) for one in recording.buffers] == [(Memory.L1, 0), (Memory.L0B, 0), (Memory.UB, 0)]
    assert set(recording.rows["core"]) == {0}


def test_a_cube_cores_flag_releases_both_its_vector_cores(snippets):
    result = snippets.run("fused", operands(np.float16), M * N, workspace=4 * M * N)
    assert (result.y.reshape(M, N) == A @ B).all()
    graph, rows = result.recording.graph, result.recording.rows
    loads = np.flatnonzero((rows["kind"] == Kind.LOAD) & (rows["core"] > 0))
    (store,) = np.flatnonzero(rows["flags"] & Flag.FIXPIPE)
    assert (graph.clocks[graph.ops["clock"][loads], Pipe.FIX] > store).tolist() == [True, True]


def test_a_block_is_three_cores(snippets):
    result = snippets.run("indices", [0], 8, np.int32, block_dim=4)
    assert not result.recording.faults
    assert result.y.tolist() == [420, 421] * 4
    assert "all 2 cores must set its flag" in snippets.run("indices", [0], 8, n=1, block_dim=1).fault("hang").message
    assert "only 4 cores" in snippets.run("indices", [0], 10, block_dim=5).fault("hang").message


def test_blocks_that_wait_only_within_themselves_take_turns(snippets):
    assert snippets.run("pairs", [0], 0, block_dim=30).recording.finished


def test_a_cube_core_cannot_fill_gm(snippets):
    assert np.isnan(snippets.run("fill", [0], 8).y).all()


def test_hf32_is_a_warning_since_its_rounding_is_left_out(snippets):
    assert snippets.run("hf32", n=1).fault("device_rule").severity == "warning"
    assert not snippets.run("hf32").recording.faults


def test_convolution_is_refused_by_name(snippets):
    with pytest.raises(Lacking, match="convolution"):
        snippets.run("convolution", operands(np.float16), 0)
