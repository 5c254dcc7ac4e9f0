// SoftMax over the last axis. Its tiling only divides the work on a device, and is not read here.
#ifndef TILESCOPE_KERNEL_SOFTMAX_H
#define TILESCOPE_KERNEL_SOFTMAX_H

#include <cstdint>

#include "runtime_calls.h"
#include "tensors.h"

namespace AscendC {

struct SoftMaxShapeInfo {
    uint32_t srcM = 0;
    uint32_t srcK = 0;
    uint32_t oriSrcM = 0;
    uint32_t oriSrcK = 0;
};

namespace tiling {
struct SoftMaxTiling {
    uint32_t srcM = 0, srcK = 0, srcSize = 0, outMaxM = 0, outMaxK = 0, outMaxSize = 0, splitM = 0, splitK = 0;
    uint32_t splitSize = 0, reduceM = 0, reduceK = 0, reduceSize = 0, rangeM = 0, tailM = 0, tailSplitSize = 0;
    uint32_t tailReduceSize = 0;
};
}  // namespace tiling

}  // namespace AscendC

using AscendC::tiling::SoftMaxTiling;

namespace tilescope {

inline Matrix SoftmaxShape(const Call& call, const AscendC::SoftMaxShapeInfo& given, const AscendC::ShapeInfo& own) {
    if (given.srcM != 0 && given.srcK != 0) {
        return {given.srcM, given.oriSrcK != 0 ? given.oriSrcK : given.srcK, given.srcK};
    }
    if (own.shapeDim == 0 || own.originalShapeDim == 0) {
        Lacks(call, "SoftMax without a SoftMaxShapeInfo");
    }
    int64_t rows = 1;
    for (int axis = 0; axis + 1 < own.shapeDim; ++axis) {
        rows *= own.shape[axis];
    }
    return {rows, own.originalShape[own.originalShapeDim - 1], own.shape[own.shapeDim - 1]};
}

}  // namespace tilescope

namespace AscendC {

using ::SoftMaxTiling;

template <typename T, bool isReuseSource = false, bool isBasicBlock = false, typename U = T>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<U>& sums, const LocalTensor<U>& peaks,
             const LocalTensor<T>& src, const SoftMaxTiling& /*tiling*/, const SoftMaxShapeInfo& shape = {},
             TILESCOPE_SITE) {
    SoftmaxRows(TILESCOPE_CALL, SoftmaxShape(TILESCOPE_CALL, shape, src.GetShapeInfo()), dst, sums, peaks, src);
}
template <typename T, bool isReuseSource = false, bool isBasicBlock = false, typename U = T>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<U>& sums, const LocalTensor<U>& peaks,
             const LocalTensor<T>& src, const LocalTensor<uint8_t>& /*shared*/, const SoftMaxTiling& tiling,
             const SoftMaxShapeInfo& shape = {}, TILESCOPE_SITE) {
    SoftMax(dst, sums, peaks, src, tiling, shape, site);
}
template <typename T, bool isReuseSource = false, bool isBasicBlock = false>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const SoftMaxTiling& /*tiling*/,
             const SoftMaxShapeInfo& shape = {}, TILESCOPE_SITE) {
    SoftmaxRows(TILESCOPE_CALL, SoftmaxShape(TILESCOPE_CALL, shape, src.GetShapeInfo()), dst, {}, {}, src);
}
template <typename T, bool isReuseSource = false, bool isBasicBlock = false>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& /*shared*/,
             const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {}, TILESCOPE_SITE) {
    SoftMax(dst, src, tiling, shape, site);
}

}  // namespace AscendC

#endif
