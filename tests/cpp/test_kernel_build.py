"""Building a kernel's entry and passing it its arguments; and the health of our own C++."""

import os
import shutil
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest

from tilescope.base.errors import Lacking, OperatorError
from tilescope.cpp.build import toolchain
from tilescope.cpp.build.cache import folder_of
from tilescope.cpp.build.kernel_build import KernelSource, build_kernel
from tilescope.cpp.build.runtime_build import RUNTIME
from tilescope.cpp.run.launch import BytesArgument, Launch, TensorArgument
from tilescope.cpp.run.runner import run_launch
from tilescope.schedule.events import Kind

pytestmark = pytest.mark.cpp

HERE = Path(__file__).parent
ENTRY = """#include "kernel_operator.h"
#include "lib/math/some_vendor_header.h"
using namespace AscendC;
{before} __global__ __aicore__ void {name}(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {{
    {body}
}}
"""
OUTPUT, WORKSPACE = TensorArgument("y", 1, 16, output=True), TensorArgument("workspace", 9, 0, is_workspace=True)


def build(body, name="probe", before='extern "C"', **options):
    folder = folder_of({"op_kernel/probe.cpp": ENTRY.format(body=body, name=name, before=before)})
    return build_kernel(KernelSource(folder, folder / "op_kernel/probe.cpp", name, **options))


def run(kernel, arguments=(TensorArgument("x", -1, 0), OUTPUT), tiling=b""):  # noqa: B008
    return deepcopy(
        run_launch(Launch(kernel, 1, [*arguments, WORKSPACE, BytesArgument(tiling, in_gm=True)], 8, 196352))
    )


def test_an_entry_gets_its_template_arguments_defines_key_and_tiling():
    body = """GET_TILING_DATA(data, tiling); auto* out = (__gm__ T*)y;
    out[0] = mode + data.size; out[1] = sizeof(DTYPE_X); out[2] = x == nullptr;
    #if ORIG_DTYPE_X == DT_FLOAT16 && __CCE_AICORE__ == 220
    if constexpr (TILING_KEY_IS(5)) { out[3] = sqrt(16.0f); }
    #endif"""
    kernel = build(
        body,
        name="sqrt",
        before="template <typename T, int mode>",
        key=5,
        template_arguments=("int32_t", "3"),
        defines=("DTYPE_X=half", "ORIG_DTYPE_X=1"),
        prelude="struct Sizes { uint32_t size; }; using TilescopeTilingData = Sizes;",
    )
    outputs, recording, *_ = run(kernel, tiling=np.uint32(40).tobytes())
    assert outputs[1].view(np.int32).tolist() == [43, 2, 1, 4]
    assert recording.sites[recording.entry][:2] == ("op_kernel/probe.cpp", 4)


@pytest.mark.parametrize(("defines", "expected"), [((), 1), (("HIGH_PRECISION=1",), 2)])
def test_a_kernel_is_built_for_high_performance_unless_precision_is_asked_for(defines, expected):
    body = """auto* out = (__gm__ int32_t*)y; out[0] = DETERMINISTIC_MODE;
    #if defined(HIGH_PERFORMANCE) && HIGH_PERFORMANCE == 1
    out[0] += 1;
    #endif
    #if defined(HIGH_PRECISION)
    out[0] += 2;
    #endif"""
    assert run(build(body, defines=defines)).outputs[1].view(np.int32)[0] == expected


def test_an_entry_may_have_a_name_of_the_c_library_and_a_key_that_nothing_matches_is_a_fault():
    recording = run(
        build("if (TILING_KEY_IS(1)) { *y = 1; }", name="floor", key=2, prelude="AscendC::TPipe made_on_loading;")
    ).recording
    assert [(fault.name, recording.sites[fault.site].line) for fault in recording.faults] == [("undeclared_key", 5)]


def test_a_launcher_beside_the_entry_is_passed_over_and_lines_stay():
    launcher = (
        "void probe(GM_ADDR, GM_ADDR, GM_ADDR, GM_ADDR); void Go(GM_ADDR p) { probe<<<8,\n p, p>>>(p, p, p, p); }"
    )
    recording = run(build("Trap();", before=launcher)).recording
    assert recording.sites[recording.faults[0].site][:2] == ("op_kernel/probe.cpp", 6)


@pytest.mark.skipif(not shutil.which("clang++"), reason="it takes over where g++ crashes")
def test_a_class_templates_own_constant_serves_as_a_calls_trait():
    before = """struct Trait { int value; }; template <const Trait& trait> __aicore__ int Of() { return trait.value; }
    template <typename T> struct Kernel { static constexpr Trait own{7}; __aicore__ T Get() { return Of<own>(); } };"""
    assert run(build("*y = Kernel<uint8_t>().Get();", before=before)).outputs[1].view(np.uint8)[0] == 7


def test_a_use_of_half_that_no_class_serves_is_never_the_users_error():
    try:
        kernel = build("half value = 1.5f; *(__gm__ half*)y = x == nullptr ? value : 0;")
    except Lacking as gap:  # with a compiler that has no half of its own
        assert "op_kernel/probe.cpp:5" in str(gap)
    else:
        assert run(kernel).outputs[1].view(np.float16)[0] == 1.5


def test_a_dynamic_list_is_a_table_and_an_output_may_be_made_in_place():
    body = """ListTensorDesc list(x); uint64_t sizes[8]; TensorDesc<int32_t> second; second.SetShapeAddr(sizes);
    list.GetDesc(second, 1); auto* out = (__gm__ int32_t*)y;
    out[0] += list.GetSize(); out[1] = second.GetShape(1); out[2] = second.GetDataObj().GetValue(5);"""
    kernel = build(body)
    members = [np.zeros(2, np.int32), np.arange(6, dtype=np.int32).reshape(2, 3)]
    listed = [
        TensorArgument("x", index, data.nbytes, data, member=True, shape=data.shape)
        for index, data in enumerate(members)
    ]
    started = TensorArgument("y", 2, 16, np.full(4, 10, np.int32), output=True)
    outputs, recording, *_ = run(kernel, [*listed, started])
    assert (outputs[2].view(np.int32).tolist(), list(recording.faults)) == ([12, 3, 5, 10], [])

    given = TensorArgument("x", 0, 16, np.arange(4, dtype=np.int32))
    outputs, recording, *_ = run(build("y[0] = x[4];"), [given, TensorArgument("x", 1, 16, output=True, alias=0)])
    assert outputs[1].view(np.int32).tolist() == [1, 1, 2, 3]
    assert recording.rows[["kind", "tensor"]].tolist() == [(Kind.SCALAR_LOAD, 0), (Kind.SCALAR_STORE, 1)]


@pytest.mark.parametrize(
    ("body", "lacked"),
    [
        ("AscendC::PhiloxRandom(x);", "AscendC::PhiloxRandom"),
        ("LoadData3DParamsV1<half> window;", "convolution"),
        ("MicroAPI::RegTensor<float> lanes;", "the register API"),
    ],
)
def test_what_we_lack_is_named_with_its_line(body, lacked):
    with pytest.raises(Lacking, match=rf"Tilescope lacks {lacked}.*op_kernel/probe.cpp:5"):
        build(body)


def test_the_kernels_own_error_is_shown_as_the_compiler_gave_it():
    with pytest.raises(OperatorError, match=r"probe.cpp:5:\d+: error: expected") as caught:
        build("int length = 3 int width;")
    assert not isinstance(caught.value, Lacking)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_our_cpp_has_no_warnings(compiler):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    files = [*sorted(RUNTIME.rglob("*.cpp")), toolchain.INCLUDE / "kernel" / "stand_in.h"]
    unit = "".join(f'#include "{file}"\n' for file in files)
    command = [compiler, "-std=c++17", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-xc++", "-"]
    assert subprocess.run(command, input=unit, capture_output=True, text=True, check=False).stderr == ""


def run_the_snippet_tests(environment, *runtime_flags):
    environment |= {"TILESCOPE_TEST_RUNTIME_FLAGS": " ".join(["-O0", *runtime_flags])}  # which builds quickly
    files = [HERE / f"test_kernel_{topic}.py" for topic in ("values", "moves", "faults")]
    command = [sys.executable, "-m", "pytest", "-qxs", "-p", "no:cacheprovider", *files]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[:3000]


def test_the_runtime_is_clean_under_the_sanitizers():
    if not shutil.which("g++"):
        pytest.skip("needs g++")
    names = [f"-print-file-name={library}.so" for library in ("libasan", "libstdc++")]
    libraries = [subprocess.check_output(["g++", name], text=True).strip() for name in names]
    environment = {"CXX": "g++", "LD_PRELOAD": " ".join(libraries), "ASAN_OPTIONS": "detect_leaks=0"}
    # ASan cannot follow jumps between stacks, so arrays on a stack are left to the library's own assertions.
    checks = "-fsanitize=address,undefined", "--param=asan-stack=0", "-D_GLIBCXX_ASSERTIONS"
    run_the_snippet_tests(environment, "-g1", *checks, "-fno-sanitize-recover=all")


def test_the_other_compiler_gives_the_same_results():
    other = "g++" if toolchain.compiler().is_clang else "clang++"
    if not shutil.which(other):
        pytest.skip(f"needs {other}")
    run_the_snippet_tests({"CXX": other})
