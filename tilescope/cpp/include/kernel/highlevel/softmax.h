// SoftMax and its kin, over the last axis. Their tilings only divide the work on a device, and are not read here.
#ifndef TILESCOPE_KERNEL_SOFTMAX_H
#define TILESCOPE_KERNEL_SOFTMAX_H

#include <cstdint>

#include "high_level.h"

namespace AscendC {

struct SoftMaxShapeInfo {
    uint32_t srcM = 0;
    uint32_t srcK = 0;
    uint32_t oriSrcM = 0;
    uint32_t oriSrcK = 0;
};

enum class SoftmaxMode : uint8_t { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };
struct SoftmaxConfig {
    bool isCheckTiling = true;
    uint32_t oriSrcM = 0;
    uint32_t oriSrcK = 0;
    SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL;
};
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG{};

}  // namespace AscendC

namespace tilescope {

inline Matrix SoftmaxShape(const Call& call, bool is_nz, const AscendC::SoftMaxShapeInfo& given,
                           const AscendC::ShapeInfo& own) {
    if (is_nz) {
        Lacks(call, "SoftMax in the NZ format");
    }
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

#define TILESCOPE_OPTIONS                                                               \
    bool isReuseSource = false, bool isBasicBlock = false, bool isDataFormatNZ = false, \
         const SoftmaxConfig &config = SOFTMAX_DEFAULT_CFG, typename U
#define TILESCOPE_TILING (const SoftMaxTiling& /*tiling*/, const SoftMaxShapeInfo& shape = {})
#define TILESCOPE_SHAPE(is_nz) TILESCOPE_CALL, SoftmaxShape(TILESCOPE_CALL, is_nz, shape, src.GetShapeInfo())

TILESCOPE_WITH_OR_WITHOUT_BUFFER(SoftMax, (typename T, TILESCOPE_OPTIONS),
                                 (const LocalTensor<T>& dst, const LocalTensor<U>& sums, const LocalTensor<U>& peaks,
                                  const LocalTensor<T>& src),
                                 TILESCOPE_TILING,
                                 SoftmaxRows(TILESCOPE_SHAPE(isDataFormatNZ), dst, src,
                                             {tilescope::Shares::kPlain, {sums, peaks}}))
TILESCOPE_WITH_OR_WITHOUT_BUFFER(SoftMax,
                                 (typename T, bool isReuseSource = false, bool isBasicBlock = false,
                                  TILESCOPE_ANY_CONFIG),
                                 (const LocalTensor<T>& dst, const LocalTensor<T>& src), TILESCOPE_TILING,
                                 SoftmaxRows(TILESCOPE_SHAPE(false), dst, src, {}))
TILESCOPE_WITH_OR_WITHOUT_BUFFER(SimpleSoftMax, (typename T, TILESCOPE_OPTIONS),
                                 (const LocalTensor<T>& dst, const LocalTensor<U>& sums, const LocalTensor<U>& peaks,
                                  const LocalTensor<T>& src),
                                 TILESCOPE_TILING,
                                 SoftmaxFrom(TILESCOPE_SHAPE(isDataFormatNZ), dst, src, {sums, peaks}))

// Its logarithm is to base 10, as both the reference's formula and its example have it.
TILESCOPE_WITH_OR_WITHOUT_BUFFER(LogSoftMax, (typename T, bool isReuseSource = false, bool isDataFormatNZ = false),
                                 (const LocalTensor<T>& dst, const LocalTensor<T>& sums, const LocalTensor<T>& peaks,
                                  const LocalTensor<T>& src),
                                 TILESCOPE_TILING,
                                 SoftmaxRows(TILESCOPE_SHAPE(isDataFormatNZ), dst, src,
                                             {tilescope::Shares::kLog10, {sums, peaks}}))

TILESCOPE_WITH_OR_WITHOUT_BUFFER(SoftmaxFlashV2, (typename T, bool isUpdate = false, TILESCOPE_OPTIONS),
                                 (const LocalTensor<T>& dst, const LocalTensor<U>& sums, const LocalTensor<U>& peaks,
                                  const LocalTensor<T>& src, const LocalTensor<T>& rescales,
                                  const LocalTensor<U>& earlier_sums, const LocalTensor<U>& earlier_peaks),
                                 TILESCOPE_TILING,
                                 const bool packed = config.mode == SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC;
                                 SoftmaxRows(TILESCOPE_SHAPE(isDataFormatNZ), dst, src,
                                             {tilescope::Shares::kUndivided,
                                              {sums, peaks, packed},
                                              {If(isUpdate, earlier_sums), If(isUpdate, earlier_peaks), packed},
                                              If(isUpdate, rescales)}))

TILESCOPE_WITH_OR_WITHOUT_BUFFER(SoftmaxGrad, (typename T, bool isReuseSource = false, bool isDataFormatNZ = false),
                                 (const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src),
                                 (const SoftMaxTiling& /*tiling*/, bool isFront = false,
                                  const SoftMaxShapeInfo& shape = {}),
                                 SoftmaxGradient(TILESCOPE_SHAPE(isDataFormatNZ), isFront, dst, grad, src))
TILESCOPE_WITH_OR_WITHOUT_BUFFER(SoftmaxGradFront, (typename T, bool isBasicBlock = false, bool isDataFormatNZ = false),
                                 (const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src),
                                 TILESCOPE_TILING,
                                 SoftmaxGradient(TILESCOPE_SHAPE(isDataFormatNZ), true, dst, grad, src))

#undef TILESCOPE_SHAPE
#undef TILESCOPE_TILING
#undef TILESCOPE_OPTIONS

constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t /*srcSize*/,
                                                 uint32_t /*sumSize*/, uint32_t /*scratch*/, bool /*isUpdate*/ = false,
                                                 bool /*isBasicBlock*/ = false, bool /*isDataFormatNZ*/ = false,
                                                 bool /*isFlashOutputBrc*/ = false) {
    return {shape.srcM, shape.srcK, shape.srcM * shape.srcK};
}

}  // namespace AscendC

#endif
