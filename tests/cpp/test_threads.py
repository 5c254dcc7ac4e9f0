"""The 950's SIMT and mutexes, against values worked out from the reference."""

import math

import numpy as np
import pytest

from tests.native_kernels import Snippets
from tilescope.base.errors import Lacking
from tilescope.base.families import Pipe
from tilescope.cli import main
from tilescope.model.premises import Cause
from tilescope.schedule.events import Flag, Kind

pytestmark = pytest.mark.cpp

T = np.arange(64)
X = (T * 37 % 64 - 20).astype(np.int32)
F = X / 32
WARPS = X.reshape(2, 32)
# What each of 64 threads stores, where `t` is its number, `v` its element of X and `f` that over 32.
# fmt: off
VALUES = {
    "asc_shfl(v, 3, 8)": X[T // 8 * 8 + 3],
    "asc_shfl_up(v, 2, 16)": X[np.where(T % 16 < 2, T, T - 2)],
    "Simt::WarpShflDownSync(v, 2)": X[np.where(T % 32 > 29, T, T + 2)],
    "asc_shfl_xor(v, 5)": X[T ^ 5],
    "asc_reduce_add(v)": WARPS.sum(axis=1).repeat(32),
    "asc_reduce_max(f) + asc_reduce_min(f)": (WARPS.max(axis=1) + WARPS.min(axis=1)).repeat(32) / 32,
    "__popc(asc_ballot(v > 0))": (WARPS > 0).sum(axis=1).repeat(32),
    "asc_all(t < 40) + 2 * asc_any(t == 33)": [1] * 32 + [2] * 32,
    "asc_reduce_add(t % 4 == 0 ? __popc(asc_activemask()) : 0)": [64] * 64,  # the warp splits, and meets again
    "__popc(lanemask_lt()) + laneid()": 2 * (T % 32),
    "__half2float(__float2half_ru(1 + f / 4096))":
        1 + np.ceil(np.where(F > 0, F / 4, F / 2)) / np.where(F > 0, 1024, 2048),
    "__half2float(__float2half_rn_sat(1e6f))": [65504] * 64,
    "__float2int_rd(f) + __float2int_rna(f)": np.floor(F) + np.trunc(F + np.copysign(0.5, F)),
    "__bfloat162float(__float2bfloat16(257.0f))": [256] * 64,
    "Simt::Cast<int32_t, float, RoundMode::CAST_CEIL>(f)": np.ceil(F),
    "__uint_as_float(__float_as_uint(f) & 0x7FFFFFFF)": abs(F),
    "__high2float(__haddx2(__floats2half2_rn(0, f), make_half2(1, 1)))": F + 1,
    "__hmax(hfloor(half(f)), half(0))": np.maximum(np.floor(F), 0),
    "sinpif(f) + Simt::Cos(f) + rsqrtf(4) + cospif(f)": np.sin(np.pi * F) + np.cos(F) + 0.5 + np.cos(np.pi * F),
    "erff(erfinvf(f / 2))": F / 2,
    "normcdff(f)": [(1 + math.erf(f / math.sqrt(2))) / 2 for f in F],
    "__clz(t) + __ffs(t)": [32 - t.bit_length() + (t & -t).bit_length() for t in range(64)],
    "__umulhi(1U << 31, t) + (__brev(uint32_t(t)) >> 31)": T // 2 + T % 2,
    "Divided<uint32_t>(1000 * t, 7) + Divided<uint64_t>(t + (1ULL << 40), 3ULL << 38)": 1000 * T // 7 + 1,
    "asc_ldcg((int4*)x + t / 4).w": X[3::4].repeat(4),
}
ATOMICS = {
    "add(y, v)": 5 + X.sum(), "sub(y, v)": 5 - X.sum(), "max(y, v)": X.max(), "min(y, v)": X.min(),
    "and(y, 6)": 4, "or(y, t)": 63, "xor(y, t + 1)": 69, "exch(y, 9)": 9, "cas(y, 5, 8)": 8,
    "inc((uint32_t*)y, 9)": (5 + 64) % 10, "dec((uint32_t*)y, 9)": (5 - 64) % 10,
}
_SHARED = "__ubuf__ int32_t shared[64]; shared[t] = v;\n"
BODIES = {
    **{text: f"((float*)y)[t] = {text};" for text in VALUES},
    **{text: f"if (t == 0) {{ *y = 5; }} asc_syncthreads(); asc_atomic_{text};" for text in ATOMICS},
    "strided": "for (int i = blockIdx.x * blockDim.x + t; i < n; i += gridDim.x * blockDim.x) { y[i] = x[i] + 1; }",
    "gather": "for (int i = t; i < n; i += 64) { y[i] = x[x[i]]; }",
    "reversed": _SHARED + "asc_syncthreads(); y[t] = shared[63 - t];",
    "one variable": "__ubuf__ int32_t last; if (t == 63) { last = v; } asc_syncthreads(); y[t] = last;",
    "by pointer": "float cosine; sincosf(0, (float*)y + t, &cosine);",
    "no barrier": _SHARED + "y[t] = shared[t / 2];",
    "overwritten": "y[t] = v; asc_syncthreads();\ny[t] = y[t < 63 ? t + 1 : t] + 1;",
    "one place": "y[0] = v;",
    "same value": "y[0] = 7;",
    "halves": "((half*)y)[0] = ((half*)x)[2 * t];",
    "bytes": "((int8_t*)y)[t] = t;",
    "early return": "y[t] = v; if (t > 40) { return; }\nasc_syncthreads();",
    "past the array": _SHARED + "y[t] = 0; asc_syncthreads();\nshared[t + 1] = 0;",
    "unset": "__ubuf__ int32_t shared[64];\ny[t] = shared[t];",
    "handed on": "if (t == 0) { y[1] = 0; } asc_syncthreads(); while (asc_atomic_add(y + 1, 0) != 63 - t) {}"
                 "y[0] = t; asc_threadfence(); asc_atomic_add(y + 1, 1);",
    "fence alone": "if (t == 0) { y[0] = 1; asc_threadfence(); }\nif (t == 40) { y[1] = y[0]; }",
    "counted": "if (t == 0) { asc_threadfence(); asc_atomic_add(x, 1); }",
    "cached": "y[t] = n == 1 ? asc_ldcg(x + t) : x[t];",
    "for ever": "while (asc_ldcg(x) != 1) {}",
}
_LAUNCH = "asc_vf_call<Threads{}>(dim3({}), (int32_t*)x, (int32_t*)y, n);"
_PING = """auto in = Ub<int32_t>(64); MutexID id = AllocMutexID();
Mutex::Lock<PIPE_MTE2>(id); DataCopy(in, Gm<int32_t>(x), 64); Mutex::Unlock<PIPE_MTE2>(id);
{} DataCopy(Gm<int32_t>(y), in, 64); {}"""
_PLAIN = list(BODIES).index("strided")
KERNELS = {
    "too many": _LAUNCH.format(_PLAIN, "64, 33"),
    "past the bound": _LAUNCH.format(_PLAIN, 256),
    "no cache": "Ub<uint8_t>(196352 - 32736);" + _LAUNCH.format(_PLAIN, 64),
    "changed by a copy": "auto own = In<int32_t>(x, 128); for (int turn = 0; turn < 2; ++turn) {"
                         "Out(w, own[64 * turn], 64);"
                         f"{_LAUNCH.format(list(BODIES).index('cached'), 64).replace('*)x', '*)w')} }}",
    "axes": "Simt::VF_CALL<Axes>(Simt::Dim3{4, 2, 8}, (int32_t*)y);",
    "from UB": "auto in = Ub<int32_t>(64); DataCopy(in, Gm<int32_t>(x), 64); if (n) { PipeBarrier<PIPE_ALL>(); }"
               f"asc_vf_call<Threads{_PLAIN}>(dim3(64), (int32_t*)in.GetPhyAddr(), (int32_t*)y, 64);",
    "mutex": _PING.format("Mutex::Lock<PIPE_MTE3>(id);", "Mutex::Unlock<PIPE_MTE3>(id);"),
    "other mutex": _PING.format("Mutex::Lock<PIPE_MTE3>(9);", "Mutex::Unlock<PIPE_MTE3>(9);"),
    "left locked": _PING.format("Mutex::Lock<PIPE_MTE3>(id);", ""),
}
# fmt: on
_HEAD = """template <typename T> __simt_callee__ T Divided(T number, T by) {
    T magic, shift;
    GetUintDivMagicAndShift(magic, shift, by);
    return Simt::UintDiv(number, magic, shift);
}
__simt_vf__ void Axes(int32_t* y) {
    y[threadIdx.x + blockDim.x * (Simt::GetThreadIdx<1>() + Simt::GetThreadNum<1>() * threadIdx.z)] = threadIdx.y;
}
""" + "".join(
    f"__simt_vf__ LAUNCH_BOUND(128) void Threads{number}(int32_t* x, int32_t* y, int64_t n) {{\n"
    f"const int t = threadIdx.x, v = n > 0 ? 0 : x[t]; const float f = v / 32.0f;\n{body}\n}}\n"
    for number, body in enumerate(BODIES.values())
)


@pytest.fixture(scope="module")
def snippets():
    return Snippets({name: _LAUNCH.format(number, 64) for number, name in enumerate(BODIES)} | KERNELS, "950", _HEAD)


@pytest.mark.parametrize("text", VALUES)
def test_a_call_gives_the_references_values(snippets, text):
    result = snippets.run(text, X, 64)
    assert not result.faults
    np.testing.assert_allclose(result.y, VALUES[text], rtol=1e-6, atol=3e-7)


@pytest.mark.parametrize("text", ATOMICS)
def test_atomics_do_not_race(snippets, text):
    result = snippets.run(text, X, 1, np.int32)
    assert (result.faults, result.y[0]) == ([], ATOMICS[text])


@pytest.mark.parametrize(
    ("name", "expected"),
    [("reversed", X[::-1]), ("axes", T // 4 % 2), ("mutex", X), ("same value", [7]), ("handed on", [0, 64]),
     ("one variable", [X[63]] * 64), ("by pointer", [0] * 64), ("bytes", T.astype(np.int8).view(np.int32))],
)  # fmt: skip
def test_sound_kernels(snippets, name, expected):
    result = snippets.run(name, X, len(expected), np.int32)
    assert not result.faults
    np.testing.assert_array_equal(result.y, expected)


@pytest.mark.parametrize(
    ("name", "fault", "line"),
    [
        ("no barrier", "thread_race", "shared[t / 2]"),
        ("overwritten", "thread_race", "t + 1"),
        ("one place", "thread_race", "y[0]"),
        ("halves", "thread_race", "half*"),
        ("fence alone", "thread_race", "t == 40"),
        ("early return", "hang", "asc_syncthreads"),
        ("unset", "uninitialised_read", "y[t]"),
        ("past the array", "buffer_overrun", "t + 1"),
        ("too many", "device_rule", "64, 33"),
        ("past the bound", "device_rule", "LAUNCH_BOUND"),
        ("no cache", "ub_overflow", "asc_vf_call"),
        ("from UB", "missing_sync", "x[i]"),
        ("other mutex", "missing_sync", "DataCopy"),
        ("left locked", "queue_misuse", "Lock<PIPE_MTE3>"),
    ],
)
def test_a_fault_names_its_line(snippets, name, fault, line):
    result = snippets.run(name, np.resize(X, 256), 64, np.int32)
    assert {one.name for one in result.recording.faults if one.name != "not_device_code"} == {fault}
    assert line in snippets.line(result, fault)


@pytest.mark.parametrize(
    ("name", "blocks", "left"),
    [("handed on", 1, ["thread_race"]), ("counted", 2, ["missing_sync"]), ("counted", 1, [])],
)
def test_an_order_that_rests_on_a_fence_is_unchecked(snippets, name, blocks, left):
    recording = snippets.run(name, X, 2, np.int32, block_dim=blocks).recording
    assert [name for name, why in recording.unchecked.items() if why.cause is Cause.LACKING] == left


@pytest.mark.parametrize(("n", "severities"), [(0, {"warning"}), (1, set())], ids=["plain", "asc_ldcg"])
def test_a_thread_may_read_a_stale_line(snippets, n, severities):
    faults = snippets.run("changed by a copy", np.arange(128, dtype=np.int32), 64, n=n, workspace=256).recording.faults
    assert {fault.severity for fault in faults if fault.name == "device_rule"} == severities


def test_a_wait_orders_threads_after_a_copy(snippets):
    assert not snippets.run("from UB", X, 64, np.int32, n=1).faults


def test_a_launch_is_a_few_rows_on_the_vector_pipe(snippets):
    n = 100_000
    result = snippets.run("strided", np.arange(n, dtype=np.int32), n, np.int32, n=n, block_dim=2)
    rows, graph = result.recording.rows, result.recording.graph
    np.testing.assert_array_equal(result.y, np.arange(n) + 1)
    assert len(rows) <= 10
    assert (graph.ops["pipe"] == Pipe.V).all()
    assert (rows["flags"] & Flag.THREADS).all()
    assert graph.ops["work"][rows["kind"] == Kind.SCALAR_STORE].sum() == n
    stores = graph.lanes[graph.lanes["writes"] == 1][["steps", "lanes", "offset", "stride", "step_stride"]]
    assert stores.tolist() == [(781, 64, 0, 4, 512), (1, 32, 781 * 512, 4, 0), (781, 64, 256, 4, 512)]


def test_a_gather_is_kept_as_its_extent_unless_it_strays(snippets):
    indices = np.random.default_rng(0).integers(0, 5000, 5000, np.int32)
    result = snippets.run("gather", indices, 5000, np.int32, n=5000)
    np.testing.assert_array_equal(result.y, indices[indices])
    assert len(result.recording.rows) == 4
    assert len(result.recording.graph.lanes) < 80
    indices[77] = 5003
    rows = snippets.run("gather", indices, 5000, np.int32, n=5000).recording.rows
    assert (rows["offset"] + (rows["bursts"] - 1) * rows["stride"] + rows["length"]).max() == 4 * 5004


_PROGRAM = """#include "acl/acl.h"
__global__ void mirror(int32_t* y, uint64_t offset) {
    extern __ubuf__ int32_t shared[];
    shared[threadIdx.x] = threadIdx.x + offset;
    asc_syncthreads();
    y[(blockIdx.y * gridDim.x + blockIdx.x) * 32 + threadIdx.x] = shared[31 - threadIdx.x] + 100 * blockIdx.y;
}
int main() {
    int32_t *device, host[128];
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtMalloc((void**)&device, 512, ACL_MEM_MALLOC_HUGE_FIRST);
    mirror<<<dim3(2, 2), 32, 128, nullptr>>>(device, 1000);
    aclrtSynchronizeDevice();
    aclrtMemcpy(host, 512, device, 512, ACL_MEMCPY_DEVICE_TO_HOST);
    return host[97] != 1130;
}
"""


def test_a_program_launches_a_whole_kernel_of_threads(tmp_path):
    (tmp_path / "mirror.asc").write_text(_PROGRAM)
    assert main(["exec", str(tmp_path / "mirror.asc"), "--soc", "950PR_9589"]) == 0


def test_polling_for_another_core_is_a_gap_and_no_fault(snippets):
    with pytest.raises(Lacking, match="polling"):
        snippets.run("for ever", X, 1)
