"""C++ that the device's compiler refuses is found in device code, and nowhere else, by either compiler."""

import re
import shutil

import pytest

from tilescope.cpp.build import toolchain
from tilescope.cpp.build.cache import folder_of
from tilescope.cpp.build.kernel_build import KernelSource, build_kernel
from tilescope.cpp.build.runtime_build import build_runtime

pytestmark = pytest.mark.cpp

# A line that breaks a rule names it after "// !".
KERNEL = """#include "kernel_operator.h"
using namespace AscendC;
inline double OnTheHost(unsigned n) { return std::exp(n * 0.5) + *new float(n); }
inline int Unmarked(int n) { return n + 1; } // ! host_function
constexpr int Twice(int n) { return 2 * n; }
__aicore__ inline int Deep(int n) {
    return n > 0 ? Deep(n - 1) + 1 : 0; // ! recursion
}
__aicore__ inline float Large(int n) {
    float kept[9000]; // ! stack_frame
    kept[n] = 1;
    return kept[n];
}
template <typename T> struct Nothing { __aicore__ inline void SetGlobalBuffer(T* y) {} };
__aicore__ inline float First(const float* values) { return values[0]; }
__aicore__ inline void Take(const float* one, int n, const float* other) {}
template <typename... Rest> __aicore__ inline void Take(float f, Rest... rest) {}
__aicore__ inline float Spaces(GM_ADDR y, uint64_t address) {
    __ubuf__ float* near = (__ubuf__ float*)address;
    auto bits = reinterpret_cast<__ubuf__ uint32_t*>(near + 8);
    float own[2] = {near[0], *near};
    float* plain = own;
    float* lost = near + 1; // ! address_space
    plain = (float*)bits; // ! address_space
    near = (__gm__ float*)y; // ! address_space
    near = (__ubuf__ float*)bits + 1;
    Take(own, 0, own); Take(1.0f, y, y);
    own[1] = First(own) + First(plain);
    return First(near); // ! address_space
}
template <typename T>
__aicore__ inline void Work(GM_ADDR y, uint32_t count, int n) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    TQue<TPosition::VECIN, 0> in_place;
    GlobalTensor<float> out;
    out.SetGlobalBuffer((float*)y); // ! address_space
    out.SetGlobalBuffer((__gm__ float*)y);
    LocalTensor<T> a = queue.AllocTensor<T>();
    const LocalTensor<T> b = in_place.AllocTensor<T>(); // ! queue_depth
    queue.FreeTensor(a);
    queue.FreeTensor(b); // ! free_const_tensor
    float f = static_cast<float>(n) * 0.5f + Large(n) + Spaces(y, count) + Deep(Unmarked(n) + Twice(n));
    f = f * 0.5; // ! double
    f = static_cast<float>(0.3) + 1.0f / 3;
    f = static_cast<float>(count * count); // ! unsigned_float_cast
    f = f * count;
    a.SetValue(0, static_cast<T>(f / count));
    f = static_cast<float>(8U) + static_cast<float>(static_cast<int32_t>(count));
    f = std::exp(f); // ! library_call
    f = sqrt(f);
    n = std::min(n, 3); // ! library_constexpr
    a.SetValue(0, a.GetValue(0) + a.GetValue(1)); // ! half_arithmetic
    a.SetValue(0, static_cast<T>(static_cast<float>(a.GetValue(0)) + f));
    f = static_cast<float>(a.template ReinterpretCast<bfloat16_t>().GetValue(0)); // ! bfloat16_cast
    f = ToFloat(a.template ReinterpretCast<bfloat16_t>().GetValue(0));
    Muls(a, a, 2.0f, n); // ! older_scalar_type
    Muls<T>(a, a, 2.0f, n);
    Duplicate(a, 0, n); // ! scalar_type
    DataCopyExtParams wide{1, count * sizeof(T), 0, 0, 0}; // ! narrowing
    DataCopyExtParams exact{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    exact.blockLen += wide.blockLen;
    PipeBarrier<PIPE_S>(); // ! scalar_barrier
    out.SetValue(*new int(n), f); // ! heap
}
extern "C" __global__ __aicore__ void refused(GM_ADDR y, uint32_t count, int n) { Work<half>(y, count, n); }
"""


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_each_refusal_is_found_on_its_line_and_no_other(compiler):
    if not shutil.which(compiler):
        pytest.skip(f"there is no {compiler}")
    folder, runtime = folder_of({"refused.cpp": KERNEL}), build_runtime()
    with toolchain.using(compiler):
        kernel = build_kernel(KernelSource(folder, folder / "refused.cpp", "refused"), runtime)
    lines = enumerate(KERNEL.split("\n"), 1)
    marked = {(found[1], number) for number, line in lines if (found := re.search(r"// ! (\w+)", line))}
    assert {(rule, line) for rule, _, _, line in kernel.refusals} == marked
