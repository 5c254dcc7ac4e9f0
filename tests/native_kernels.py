"""Builds many small kernels as one library, and launches any of them by name."""

import os
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from tilescope.cpp.build.cache import folder_of
from tilescope.cpp.build.kernel_build import KernelSource, build_kernel
from tilescope.cpp.build.runtime_build import build_runtime
from tilescope.cpp.run.launch import BytesArgument, Launch, TensorArgument
from tilescope.cpp.run.runner import run_launch

# `x` and `y` are the input and the output, `w` the workspace and `n` the tiling's one number.
_HEAD = """#include "kernel_operator.h"
using namespace AscendC;
struct Tiling { int64_t snippet, n; };
template <typename T> GlobalTensor<T> Gm(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}
template <typename T> LocalTensor<T> Ub(uint32_t count) {
    TBuf<> buffer;
    GetTPipePtr()->InitBuffer(buffer, count * sizeof(T));
    return buffer.Get<T>();
}
template <typename T> LocalTensor<T> In(GM_ADDR x, uint32_t count, uint32_t first = 0) {
    LocalTensor<T> tensor = Ub<T>(count);
    DataCopyPad(tensor, Gm<T>(x)[first], DataCopyExtParams(1, count * sizeof(T), 0, 0, 0), {});
    PipeBarrier<PIPE_ALL>();
    return tensor;
}
template <typename T> void Out(GM_ADDR y, const LocalTensor<T>& tensor, uint32_t count, uint32_t first = 0) {
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(Gm<T>(y)[first], tensor, DataCopyExtParams(1, count * sizeof(T), 0, 0, 0));
    PipeBarrier<PIPE_ALL>();
}
"""


def _runtime():
    return build_runtime(os.environ.get("TILESCOPE_TEST_RUNTIME_FLAGS", "").split())


@dataclass
class Result:
    y: np.ndarray
    recording: object
    needs_values: bool

    @property
    def faults(self):
        """But for the device's rules, since most snippets try the calls of every chip on one."""
        return sorted({fault.name for fault in self.recording.faults} - {"unsupported_call", "device_rule"})

    def fault(self, name):
        return next(fault for fault in self.recording.faults if fault.name == name)


class Snippets:
    def __init__(self, bodies, family="A2", head=""):
        self.names, self.family = list(bodies), family
        functions = "".join(
            f"void Snippet{number}(GM_ADDR x, GM_ADDR y, GM_ADDR w, int64_t n) {{\n{body}\n}}\n"
            for number, body in enumerate(bodies.values())
        )
        table = ", ".join(f"Snippet{number}" for number in range(len(bodies)))
        self.text = f"""{_HEAD}{head}{functions}
extern "C" __global__ __aicore__ void snippets(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {{
    GET_TILING_DATA_WITH_STRUCT(Tiling, data, tiling);
    TPipe pipe;
    void (*table[])(GM_ADDR, GM_ADDR, GM_ADDR, int64_t) = {{{table}}};
    table[data.snippet](x, y, workspace, data.n);
}}
"""
        folder = folder_of({"snippets.cpp": self.text})
        self.kernel = build_kernel(KernelSource(folder, folder / "snippets.cpp", "snippets", family=family), _runtime())

    def run(self, name, x=(), y=0, dtype=np.float32, n=0, workspace=0, block_dim=1, **options):
        """`y` is the output's number of elements. Without values, `x` is the input's."""
        size = np.dtype(dtype).itemsize
        if options.get("values", True):
            data = np.asarray(x, getattr(x, "dtype", np.float32))
            first = TensorArgument("x", 0, data.nbytes, data)
        else:
            first = TensorArgument("x", 0, x * size)
        arguments = [
            first,
            TensorArgument("y", 1, y * size, output=True),
            TensorArgument("workspace", 2, workspace, is_workspace=True),
        ]
        tiling = np.array([self.names.index(name), n], np.int64).tobytes()
        arguments.append(BytesArgument(tiling, in_gm=True))
        job = Launch(
            self.kernel, block_dim, arguments, **{"cores": 8, "ub_bytes": 196352, "family": self.family} | options
        )
        outputs, recording, needs_values, *_ = run_launch(job)
        if recording.limit:
            raise recording.limit
        outputs, recording = deepcopy((outputs, recording))
        return Result(outputs[1].view(dtype) if outputs else None, recording, needs_values)

    def line(self, result, fault_name):
        """The text of the line that a fault names."""
        site = result.recording.sites[result.fault(fault_name).site]
        assert site.file == "snippets.cpp"
        return self.text.split("\n")[site.line - 1]
