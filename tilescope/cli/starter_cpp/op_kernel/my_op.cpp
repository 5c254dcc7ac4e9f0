// The kernel of z = x + y. Each core runs it on its own part of the tensors, a tile at a time.
#include "kernel_operator.h"
#include "my_op_tiling.h"

using namespace AscendC;

template <typename T>
class Kernel {
  public:
    __aicore__ void Init(GM_ADDR x, GM_ADDR y, GM_ADDR z, const MyOpTilingData& tiling) {
        const uint64_t start = GetBlockIdx() * tiling.coreLength;
        const uint64_t left = tiling.totalLength - start;
        length = left < tiling.coreLength ? left : tiling.coreLength;
        tileLength = tiling.tileLength;
        xGm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x) + start, length);
        yGm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y) + start, length);
        zGm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(z) + start, length);
        pipe.InitBuffer(xQueue, 2, tileLength * sizeof(T));
        pipe.InitBuffer(yQueue, 2, tileLength * sizeof(T));
        pipe.InitBuffer(zQueue, 2, tileLength * sizeof(T));
    }

    __aicore__ void Process() {
        for (uint64_t done = 0; done < length; done += tileLength) {
            const uint32_t count = length - done < tileLength ? length - done : tileLength;
            CopyIn(done, count);
            Compute(count);
            CopyOut(done, count);
        }
    }

  private:
    // DataCopyPad moves any number of bytes, where DataCopy moves only whole 32-byte blocks.
    __aicore__ static DataCopyExtParams Exactly(uint32_t count) {
        return {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    }

    __aicore__ void CopyIn(uint64_t offset, uint32_t count) {
        const LocalTensor<T> x = xQueue.AllocTensor<T>();
        const LocalTensor<T> y = yQueue.AllocTensor<T>();
        const DataCopyPadExtParams<T> noPadding{false, 0, 0, 0};
        DataCopyPad(x, xGm[offset], Exactly(count), noPadding);
        DataCopyPad(y, yGm[offset], Exactly(count), noPadding);
        xQueue.EnQue(x);
        yQueue.EnQue(y);
    }

    __aicore__ void Compute(uint32_t count) {
        LocalTensor<T> x = xQueue.DeQue<T>();
        LocalTensor<T> y = yQueue.DeQue<T>();
        const LocalTensor<T> z = zQueue.AllocTensor<T>();
        Add(z, x, y, count);
        zQueue.EnQue(z);
        xQueue.FreeTensor(x);
        yQueue.FreeTensor(y);
    }

    __aicore__ void CopyOut(uint64_t offset, uint32_t count) {
        LocalTensor<T> z = zQueue.DeQue<T>();
        DataCopyPad(zGm[offset], z, Exactly(count));
        zQueue.FreeTensor(z);
    }

    TPipe pipe;
    TQue<QuePosition::VECIN, 2> xQueue;
    TQue<QuePosition::VECIN, 2> yQueue;
    TQue<QuePosition::VECOUT, 2> zQueue;
    GlobalTensor<T> xGm;
    GlobalTensor<T> yGm;
    GlobalTensor<T> zGm;
    uint64_t length = 0;
    uint64_t tileLength = 0;
};

extern "C" __global__ __aicore__ void my_op(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR /*workspace*/, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(MyOpTilingData);
    GET_TILING_DATA(data, tiling);
    Kernel<DTYPE_X> kernel;
    kernel.Init(x, y, z, data);
    kernel.Process();
}
