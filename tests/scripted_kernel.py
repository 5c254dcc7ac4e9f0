"""One C++ kernel that does whatever steps its tiling data lists, so that many kernels need only one build."""

from typing import NamedTuple

from cpp_operators import probe

import tilescope

CORES, ELEMENTS, MOST_STEPS = 3, 192, 160
X, Y, WORKSPACE = range(3)
S, V, MTE2, MTE3 = range(4)
OPS = ("load", "store", "double", "set", "wait", "drain", "barrier", "ib set", "ib wait", "cross set", "cross wait")
_KERNEL = """GET_TILING_DATA_WITH_STRUCT(Data, data, tiling);
KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
GlobalTensor<float> gm[3]; GlobalTensor<int32_t> flags;
gm[0].SetGlobalBuffer((__gm__ float*)x); gm[1].SetGlobalBuffer((__gm__ float*)y);
gm[2].SetGlobalBuffer((__gm__ float*)workspace);
flags.SetGlobalBuffer((__gm__ int32_t*)tiling);  // which is not followed, so that no step need zero it
auto ub = [](int buffer) { return LocalTensor<float>(TPosition::VECCALC, 1024 * buffer, 192); };
LocalTensor<int32_t> scratch(TPosition::VECCALC, 8192, 8);
for (int step = 0; step < data.count; ++step) {
    const int32_t* part = &data.steps[6 * step];
    const int a = part[2], b = part[3], at = part[4], n = part[5];
    switch (part[0] == GetBlockIdx() ? part[1] : -1) {
        case 0: DataCopyPad(ub(a), gm[b][at], DataCopyExtParams(1, 4 * n, 0, 0, 0), {}); break;
        case 1: DataCopyPad(gm[b][at], ub(a), DataCopyExtParams(1, 4 * n, 0, 0, 0)); break;
        case 2: Muls(ub(a), ub(b), 2.0f, n); break;
        case 3: set_flag(pipe_t(a), pipe_t(b), at); break;
        case 4: wait_flag(pipe_t(a), pipe_t(b), at); break;
        case 5: PipeBarrier<PIPE_ALL>(); break;
        case 6: SyncAll(); break;
        case 7: IBSet(flags, scratch, a, at); break;
        case 8: IBWait(flags, scratch, a, at); break;
        case 9: a == 1 ? CrossCoreSetFlag<0, PIPE_V>(1) : a == 2 ? CrossCoreSetFlag<0, PIPE_MTE2>(1)
                                                                 : CrossCoreSetFlag<0, PIPE_MTE3>(1); break;
        case 10: CrossCoreWaitFlag(1); break;
    }
}"""


class Step(NamedTuple):
    """A copy is between buffer `a` and tensor `b`. A flag is from pipe `a` to pipe `b`, with the event `at`."""

    core: int
    op: str
    a: int = 0
    b: int = 0
    at: int = 0
    n: int = 0


def load(folder):
    """The operator probe, whose definition is y = 2x."""
    body = f"""*context->GetTilingData<Data>() = {{}}; context->SetBlockDim({CORES});
    context->GetWorkspaceSizes(1)[0] = (16 << 20) + 8192;"""
    tiling = f"struct Data {{ int32_t count; int32_t steps[{6 * MOST_STEPS}]; }};"
    probe(folder / "probe", tiling, body=body, kernel=_KERNEL)
    (folder / "probe.tilescope.py").write_text("def definition(case, x):\n    return 2 * x\n")
    tilescope.load_operators(folder / "probe")


def plan_of(steps):
    numbers = [number for step in steps for number in step._replace(op=OPS.index(step.op))]
    return tilescope.plan({"op": "probe", "inputs": {"x": [ELEMENTS]}}, {"count": len(steps), "steps": numbers})
