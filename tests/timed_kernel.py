"""One C++ kernel for y = 2x whose tiling data says how it goes about it."""

from cpp_operators import probe

import tilescope

STYLES = ("queues", "barriers", "scalar", "tanh", "exp", "meeting", "sum", "rereading")
_KERNEL = """GET_TILING_DATA_WITH_STRUCT(Data, data, tiling);
KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
const int64_t share = data.total / GetBlockNum(), n = data.tile, style = data.style;
GlobalTensor<float> from, to;
from.SetGlobalBuffer((__gm__ float*)x + share * GetBlockIdx()); to.SetGlobalBuffer((__gm__ float*)y + share * GetBlockIdx());
if (data.past_l2) from.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
TPipe pipe; TQue<TPosition::VECIN, 1> in; TQue<TPosition::VECOUT, 1> out; TBuf<> work;
pipe.InitBuffer(in, data.buffers, 4 * n); pipe.InitBuffer(out, data.buffers, 4 * n); pipe.InitBuffer(work, 4 * n);
for (int64_t i = 0; style == 2 && i < share; ++i) to.SetValue(i, 2 * from.GetValue(i));  // scalar
for (int64_t at = 0; style != 2 && at < share; at += n) {
    auto a = in.AllocTensor<float>();  // alloc
    for (int64_t pass = data.passes - 1; pass >= 0; --pass) {
        DataCopy(a, from[style == 7 ? (at + pass * data.apart) % share : at], n);  // load
        if (style == 7) PipeBarrier<PIPE_MTE2>();
    }
    in.EnQue(a); a = in.DeQue<float>();  // dequeue
    auto b = out.AllocTensor<float>();
    if (style == 3) Tanh(b, a, n);
    if (style == 4) Exp(b, a, n);
    if (style == 6) ReduceSum(b, a, work.Get<float>(), n);
    PipeBarrier<PIPE_V>();
    for (int turn = 0; turn < (GetBlockIdx() == 1 ? data.turns : 1); ++turn) { Adds(b, a, 0.0f, n); PipeBarrier<PIPE_V>(); }  // adds
    Add(b, b, a, n);
    out.EnQue(b); in.FreeTensor(a); b = out.DeQue<float>();
    DataCopy(to[at], b, n);
    out.FreeTensor(b);
    if (style == 1) PipeBarrier<PIPE_ALL>();  // barrier
    if (style == 5) SyncAll();  // meeting
}"""  # noqa: E501
_USUAL = {"tile": 4096, "buffers": 2, "turns": 1, "passes": 1, "apart": 0, "past_l2": 0}


def load(folder):
    tiling = f"struct Data {{ int64_t total, style, {', '.join(_USUAL)}; }};"
    body = "*context->GetTilingData<Data>() = {total, 0, 8, 1, 1, 1, 0, 0}; context->SetBlockDim(1);"
    tilescope.load_operators(probe(folder / "probe", tiling, body=body, kernel=_KERNEL))


def source_of(mark):
    line = next(number for number, text in enumerate(_KERNEL.splitlines(), 5) if text.endswith(f"// {mark}"))
    return f"op_kernel/probe.cpp:{line}"


def plan_of(elements=2**18, style="queues", cores=1, **fields):
    edit = _USUAL | fields | {"style": STYLES.index(style), "block_dim": cores}
    return tilescope.plan({"op": "probe", "inputs": {"x": [elements]}}, edit)
