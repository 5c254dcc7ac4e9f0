"""`tilescope exec` on programs with planted bugs, nearly all of which still print their own PASS."""

import re
from pathlib import Path

import pytest

from tests.cpp_operators import write
from tilescope.cli import main

pytestmark = pytest.mark.cpp
PLANTED = Path(__file__).with_name("planted.asc")
LINES = {line.rpartition("// ")[2]: number for number, line in enumerate(PLANTED.read_text().split("\n"), 1)}


@pytest.fixture
def execute(capfd, monkeypatch, tmp_path):
    def run(*words, folder=tmp_path):
        monkeypatch.chdir(folder)
        status = main(["exec", *map(str, words)])
        return status, *capfd.readouterr()

    return run


@pytest.fixture
def planted(execute):
    return lambda words, *options: execute("planted.asc", *options, "--", *words.split(), folder=PLANTED.parent)


def found(err):
    return [(int(line), *rest) for line, *rest in re.findall(r"(?m)^[\w./]+:(\d+): (error|warning): (\w+): ", err)]


@pytest.mark.parametrize(("words", "first"), [("once", 6), ("chain", 12), ("event", 6), ("part 1", 6)])
def test_a_sound_program_passes(planted, words, first):
    status, out, err = planted(words)
    assert (status, out) == (0, f"before\nPASS {first:3}\n")
    assert re.fullmatch(r"tilescope: \d launch(es)? on 910B2: no faults.\n", err)


@pytest.mark.parametrize(
    ("words", "name", "line"),
    [
        ("once 1", "unwritten_output", "back"),
        ("once 2", "write_overlap", "store"),
        ("once 3", "read_out_of_bounds", "load"),
        ("once 4", "missing_sync", "store"),
        ("once 5", "uninitialised_read", "store"),
        ("chain 1", "uninitialised_read", "store"),
        ("short-input", "uninitialised_read", "store"),
        ("no-sync", "missing_sync", "back"),
        ("no-room", "host_error", "back"),
        ("too-much", "read_out_of_bounds", "much"),
    ],
)
def test_a_bug_is_found_though_the_program_passes_itself(planted, words, name, line):
    status, out, err = planted(words)
    assert (status, found(err)) == (1, [(LINES[line], "error", name)]) and "PASS" in out


@pytest.mark.parametrize(
    ("words", "line", "said"),
    [
        ("host-pointer", "load", "x, which is not device memory"),
        ("freed", "load", "x, which is freed"),
        ("peek", "peek", "The host uses y directly"),
        ("asserts", "assert", "The host aborts"),
    ],
)
def test_a_crash_ends_the_program_at_its_line(planted, words, line, said):
    status, out, err = planted(words)
    assert (status, out, found(err)) == (1, "before\n", [(LINES[line], "error", "crash")]) and said in err


@pytest.mark.parametrize(
    ("what", "name", "line"),
    [
        *((what, "missing_sync", what) for what in ("streams", "halves", "copy", "read", "save", "refill")),
        ("shared", "unwritten_output", "shared"),
        ("shared-input", "uninitialised_read", ""),
    ],
)
def test_work_that_overlaps_the_hosts_needs_a_wait_and_shared_memory_must_be_filled(planted, what, name, line):
    status, _, err = planted(f"two-{what} 0")
    assert (status, found(err)) == (1, [(LINES[f"two-{line}" if line else "store"], "error", name)])
    status, _, err = planted(f"two-{what}")
    assert (status, found(err)) == (0, [])


def test_what_a_kernel_prints_comes_in_its_place_and_a_gap_beside_a_result_is_a_warning(planted):
    status, out, err = planted("first")
    assert (status, out) == (0, "before\nfirst is 3\nfirst is 3\nPASS   3\n")
    assert found(err) == [(LINES["back"], "warning", "unwritten_output")]


def test_fill_changes_what_fresh_memory_holds_and_hides_no_gap(planted):
    status, out, err = planted("no-blocks", "--fill", "zero")
    assert (status, out) == (1, "before\nPASS   0\n")
    assert found(err) == [(LINES["launch"], "error", "host_error"), (LINES["back"], "error", "unwritten_output")]


def test_the_status_tells_a_failing_program_and_one_that_launches_nothing(planted):
    status, _, err = planted("fails")
    assert status == 1 and "program_fails: The program ends with status 7." in err
    status, _, err = planted("idle")
    assert status == 3 and "launched no kernel" in err and "no faults" not in err


def test_a_constant_is_set_in_the_build_alone(planted):
    before = PLANTED.read_bytes()
    status, _, err = planted("once", "--set", "TOTAL=1025")
    assert (status, found(err)) == (1, [(LINES["back"], "error", "unwritten_output")])
    assert "1 of the 1,025 output elements" in err and PLANTED.read_bytes() == before


_SPLIT = {
    "CMakeLists.txt": 'set(SOC_VERSION "Ascend910B3" CACHE STRING "")\nset(STEP 5 CACHE STRING "")\n'
    "target_compile_definitions(demo PRIVATE STEP=${STEP})\n",
    "tiling.h": "#pragma once\nstruct Tiling { unsigned count; };\n",
    "launch.h": "#define LAUNCH(name, T) name##_by<T><<<1, nullptr, stream>>>((T*)x)\n",
    "kernel.cpp": """#include "kernel_operator.h"
#include "tiling.h"
#include "launch.h"
extern "C" __global__ __aicore__ void count(GM_ADDR x, Tiling tiling, int32_t first) {
    for (unsigned i = 0; i < tiling.count; ++i) ((__gm__ int32_t*)x)[i] = first + STEP * i;
}
template <typename T> __global__ __aicore__ void raise_by(__gm__ T* x) { x[1] += 100; }
void raise_do(void* stream, void* x) { LAUNCH(raise, int32_t); }
""",
    "main.cpp": """#include <cstdio>
#include "tiling.h"
#ifdef ASCENDC_CPU_DEBUG
#include "tikicpulib.h"
extern "C" __global__ __aicore__ void count(GM_ADDR x, Tiling tiling, int32_t first);
#else
#include "acl/acl.h"
#include "aclrtlaunch_count.h"
#include "tiling/platform/platform_ascendc.h"
void raise_do(void* stream, void* x);
#endif
int main() {
    Tiling tiling{2};
#ifdef ASCENDC_CPU_DEBUG
    int32_t* got = (int32_t*)AscendC::GmAlloc(8);
    ICPU_RUN_KF(count, 1, (uint8_t*)got, tiling, 7);
#else
    int32_t got[2];
    void* x;
    aclrtMalloc(&x, 8, ACL_MEM_MALLOC_NORMAL_ONLY);
    ACLRT_LAUNCH_KERNEL(count)(1, nullptr, x, &tiling, platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAiv());
    raise_do(nullptr, x);
    aclrtMemcpyAsync(got, 8, x, 8, ACL_MEMCPY_DEVICE_TO_HOST, nullptr);
    aclrtSynchronizeDevice();
#endif
    printf("%d %d\\n", got[0], got[1]);
}
""",  # noqa: E501
}


def test_several_sources_and_each_way_to_launch(execute, tmp_path):
    write(tmp_path, _SPLIT)
    assert execute("main.cpp", "kernel.cpp") == (
        0,
        "40 145\n",
        "tilescope: CMakeLists.txt gives the chip 910B3 and STEP=5.\ntilescope: 2 launches on 910B3: no faults.\n",
    )
    assert execute(".", "--define", "ASCENDC_CPU_DEBUG")[:2] == (0, "7 12\n")


@pytest.mark.parametrize(
    ("text", "status", "said"),
    [
        ("__global__ __aicore__ void k() {}", 2, "launch k from Python"),
        ("int main() { return missing; }", 2, "missing"),
        ("int main() { aclnnAddGetWorkspaceSize(); }", 3, "Open that operator's folder"),
        ("#include <torch/extension.h>\nint main() {}", 3, "PyTorch host code"),
    ],
)
def test_what_cannot_run_is_named(execute, tmp_path, text, status, said):
    write(tmp_path, {"a.asc": text})
    got, _, err = execute("a.asc")
    assert got == status and said in err


GROUPS = """#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
__global__ __vector__ void pass_on(GM_ADDR x, GM_ADDR flags, bool waits, bool polls) {
    TPipe pipe; TBuf<> buffer; pipe.InitBuffer(buffer, 32);
    auto ub = buffer.Get<float>();
    GlobalTensor<float> gm; gm.SetGlobalBuffer((__gm__ float*)x);
    if (polls) {
        if (GetBlockIdx() == 0) WriteGmByPassDCache<int32_t>((__gm__ int32_t*)flags, 1);
        while (ReadGmByPassDCache<int32_t>((__gm__ int32_t*)flags) != 1 && waits) {}
        return;
    }
    GroupBarrier<PipeMode::MTE3_MODE> barrier(flags, 2, 1);
    if (GetBlockIdx() == 0) {
        if (waits) barrier.Wait(0);
        DataCopy(ub, gm[16], 8);
    } else {
        Duplicate(ub, 3.0f, 8);
    }
    PipeBarrier<PIPE_ALL>();
    DataCopy(gm[8 * GetBlockIdx()], ub, 8);
    if (GetBlockIdx() > 0) barrier.Arrive(GetBlockIdx() - 1);
}
int main(int argc, char**) {
    uint8_t *x, *flags; float first;
    aclrtMalloc((void**)&x, 96, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc((void**)&flags, 1024, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemset(flags, 1024, 0, 1024); aclrtMemset(x, 96, 0, 96);
    pass_on<<<3, nullptr, nullptr>>>(x, flags, argc % 2, argc > 2);
    aclrtSynchronizeStream(nullptr); aclrtMemcpy(&first, 4, x, 4, ACL_MEMCPY_DEVICE_TO_HOST);
    printf("%g\\n", first);
}
"""


def test_a_group_barrier_orders_cores(execute, tmp_path):
    write(tmp_path, {"a.asc": GROUPS})
    assert execute("a.asc")[:2] == (0, "3\n")
    assert execute("a.asc", "--", "hasty")[0] == 1


def test_a_poll_that_succeeds_at_once_is_no_race(execute, tmp_path):
    write(tmp_path, {"a.asc": GROUPS})
    status, _, err = execute("a.asc", "--", "by", "polling")
    assert status == 3 and "polling GM" in err
    status, _, err = execute("a.asc", "--", "by", "one", "look")
    assert status == 1 and "missing_sync" in err


def test_the_rules_of_device_code_hold_for_kernels_and_not_for_the_host(execute, tmp_path):
    text = """#include <cmath>
    #include "kernel_operator.h"
    float on_the_host(float x) { return std::sqrt(double(x)); }
    __global__ __aicore__ void k(float x) { AscendC::printf("%f", on_the_host(x)); }
    int main() { k<<<1, nullptr, nullptr>>>(on_the_host(16)); }"""
    write(tmp_path, {"a.asc": text})
    status, _, err = execute("a.asc")
    assert (status, found(err)) == (1, [(3, "error", "not_device_code")])


def test_a_pool_of_the_kernels_own_places_its_buffers(execute, tmp_path):
    text = """#include "kernel_operator.h"
    using namespace AscendC;
    struct Pool { EXTERN_IMPL_BUFPOOL(Pool, TPosition::VECCALC, 4); };
    __global__ __aicore__ void k(int count) {
        TPipe pipe; Pool pool; TBuf<> buffer; pipe.InitBufPool(pool, 256);
        buffer.InitStartBufHandle(pool.GetBufHandle(0), 1, 64);
        buffer.InitBufHandle(&pool, 0, pool.GetBufHandle(0), pool.GetCurAddr() + 32, 64);
        Duplicate(buffer.Get<float>(), 1.0f, count);
    }
    int main(int argc, char**) { k<<<1, nullptr, nullptr>>>(16 * argc); }"""
    write(tmp_path, {"a.asc": text})
    assert execute("a.asc")[0] == 0
    assert found(execute("a.asc", "--", "more")[2]) == [(8, "error", "buffer_overrun")]
