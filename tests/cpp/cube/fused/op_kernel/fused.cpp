#include "data.h"
#include "kernel_operator.h"
#include "lib/matmul_intf.h"
using namespace AscendC;

template <typename T, TPosition position = TPosition::GM>
using Nd = matmul::MatmulType<position, CubeFormat::ND, T>;

template <typename T>
__aicore__ inline GlobalTensor<T> Gm(GM_ADDR address, int offset) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address + offset);
    return tensor;
}

template <typename Object>
__aicore__ inline void TakeBlocks(Object& mm, const Data& data, int m, int n, GlobalTensor<float> c, TPipe& pipe) {
    const TCubeTiling& t = data.cube;
    TQue<TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 1, t.baseM * t.baseN * sizeof(float));
    const int down = (m + t.baseM - 1) / t.baseM, across = (n + t.baseN - 1) / t.baseN;
    const bool waits = data.way != kThroughWorkspace;
    for (int nth = 0; waits ? mm.template Iterate<true>() : mm.template Iterate<false>(); ++nth) {
        const bool is_down = data.way == kAssumesOrder || t.iterateOrder == 0;
        const int band = data.way == kAssumesOrder ? 1 : is_down ? t.stepN : t.stepM;
        const int length = is_down ? down : across, first = nth / (band * length) * band;
        const int width = min(band, (is_down ? across : down) - first), within = nth - first * length;
        int row = is_down ? within / width : first + within % width;
        const int column = is_down ? first + within % width : within / width;
        row = data.way == kSwapsBlocks ? down - 1 - row : row;
        const int rows = min(t.baseM, m - row * t.baseM), columns = min(t.baseN, n - column * t.baseN);
        LocalTensor<float> block = queue.AllocTensor<float>();
        mm.GetTensorC(block, 0, true);
        Abs(block, block, rows * columns);
        queue.EnQue(block);
        block = queue.DeQue<float>();
        DataCopyExtParams copy(rows, columns * 4, 0, (t.N - columns) * 4, 0);
        DataCopyPad(c[row * t.baseM * t.N + column * t.baseN], block, copy);
        queue.FreeTensor(block);
    }
}

extern "C" __global__ __aicore__ void fused(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR c, GM_ADDR workspace,
                                            GM_ADDR tiling) {
    GET_TILING_DATA_WITH_STRUCT(Data, data, tiling);
    const TCubeTiling& t = data.cube;
    TPipe pipe;
    Matmul<Nd<half>, Nd<half>, Nd<float>, Nd<float>> to_gm;
    Matmul<Nd<half>, Nd<half>, Nd<float, TPosition::VECIN>, Nd<float>> to_ub;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), to_gm, &t, to_ub, &t);
    const int index = data.way == kDoubledIndex ? 2 * GetBlockIdx() + GetSubBlockIdx() : GetBlockIdx();
    if (index >= t.usedCoreNum) {
        return;
    }
    const int parts = (t.M + t.singleCoreM - 1) / t.singleCoreM;
    const int row = index % parts * t.singleCoreM, column = index / parts * t.singleCoreN;
    const int m = min(t.singleCoreM, t.M - row), n = min(t.singleCoreN, t.N - column);
    GlobalTensor<float> result = Gm<float>(c, data.way == kSameOffset ? 0 : row * t.N + column);
    const auto prepare = [&](auto& mm) __aicore__ {
        mm.SetTensorA(Gm<half>(a, row * t.Ka), data.way == kUndeclaredTranspose);
        mm.SetTensorB(Gm<half>(b, column));
        mm.SetBias(Gm<float>(bias, column));
        if (data.way != kNoTail) {
            mm.SetTail(m, n, data.way == kDroppedKTail ? t.Ka / 16 * 16 : -1);
        }
    };
    if (data.way >= kThroughUb) {
        prepare(to_ub);
        to_ub.SetWorkspace(Gm<float>(workspace, index * (t.M + 64) * (t.N + 64)));
        TakeBlocks(to_ub, data, m, n, result, pipe);
        return;
    }
    prepare(to_gm);
    if (data.way < kAwaited) {
        to_gm.IterateAll(result);
        return;
    }
    to_gm.IterateAll<false>(result, 0, false, true);
    if (data.way == kAwaited) {
        to_gm.WaitIterateAll();
    }
    TBuf<> buffer;
    pipe.InitBuffer(buffer, 32);
    DataCopy(buffer.Get<float>(), result, 8);
}
