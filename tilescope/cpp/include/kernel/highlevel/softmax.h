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
#define TILESCOPE_ON_ROWS(is_nz, need, on_950, Work, ...)                                          \
    const tilescope::Matrix rows = SoftmaxShape(TILESCOPE_CALL, is_nz, shape, src.GetShapeInfo()); \
    Work(TILESCOPE_CALL_ON("", {}, shared, need, on_950), rows, __VA_ARGS__)
#define TILESCOPE_NEED(Size, ...) tilescope::scratch::Size(rows.rows, rows.pitch, __VA_ARGS__)
#define TILESCOPE_SOFTMAX(is_nz, ...)                                                                                  \
    TILESCOPE_ON_ROWS(is_nz, TILESCOPE_NEED(Softmax, sizeof(T)), TILESCOPE_NEED(SoftmaxOn950, sizeof(T)), SoftmaxRows, \
                      dst, src, __VA_ARGS__)

TILESCOPE_WITH_OR_WITHOUT_BUFFER(SoftMax, (typename T, TILESCOPE_OPTIONS),
                                 (const LocalTensor<T>& dst, const LocalTensor<U>& sums, const LocalTensor<U>& peaks,
                                  const LocalTensor<T>& src),
                                 TILESCOPE_TILING,
                                 TILESCOPE_SOFTMAX(isDataFormatNZ, {tilescope::Shares::kPlain, {sums, peaks}}))
TILESCOPE_WITH_OR_WITHOUT_BUFFER(
    SoftMax, (typename T, bool isReuseSource = false, bool isBasicBlock = false, TILESCOPE_ANY_CONFIG),
    (const LocalTensor<T>& dst, const LocalTensor<T>& src), TILESCOPE_TILING, TILESCOPE_SOFTMAX(false, {}))
TILESCOPE_WITH_OR_WITHOUT_BUFFER(
    SimpleSoftMax, (typename T, TILESCOPE_OPTIONS),
    (const LocalTensor<T>& dst, const LocalTensor<U>& sums, const LocalTensor<U>& peaks, const LocalTensor<T>& src),
    TILESCOPE_TILING,
    TILESCOPE_ON_ROWS(isDataFormatNZ, sizeof(T) == 2 ? TILESCOPE_NEED(Softmax, sizeof(T)) : tilescope::scratch::Size(),
                      {}, SoftmaxFrom, dst, src, {sums, peaks}))

// Its logarithm is to base 10, as both the reference's formula and its example have it.
TILESCOPE_WITH_OR_WITHOUT_BUFFER(LogSoftMax, (typename T, bool isReuseSource = false, bool isDataFormatNZ = false),
                                 (const LocalTensor<T>& dst, const LocalTensor<T>& sums, const LocalTensor<T>& peaks,
                                  const LocalTensor<T>& src),
                                 TILESCOPE_TILING,
                                 TILESCOPE_SOFTMAX(isDataFormatNZ, {tilescope::Shares::kLog10, {sums, peaks}}))

TILESCOPE_WITH_OR_WITHOUT_BUFFER(
    SoftmaxFlashV2, (typename T, bool isUpdate = false, TILESCOPE_OPTIONS),
    (const LocalTensor<T>& dst, const LocalTensor<U>& sums, const LocalTensor<U>& peaks, const LocalTensor<T>& src,
     const LocalTensor<T>& rescales, const LocalTensor<U>& earlier_sums, const LocalTensor<U>& earlier_peaks),
    TILESCOPE_TILING, const bool packed = config.mode == SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC;
    TILESCOPE_ON_ROWS(isDataFormatNZ, TILESCOPE_NEED(SoftmaxFlash, sizeof(T), sizeof(U)), {}, SoftmaxRows, dst, src,
                      {tilescope::Shares::kUndivided,
                       {sums, peaks, packed},
                       {If(isUpdate, earlier_sums), If(isUpdate, earlier_peaks), packed},
                       If(isUpdate, rescales)}))

TILESCOPE_WITH_OR_WITHOUT_BUFFER(SoftmaxGrad, (typename T, bool isReuseSource = false, bool isDataFormatNZ = false),
                                 (const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src),
                                 (const SoftMaxTiling& /*tiling*/, bool isFront = false,
                                  const SoftMaxShapeInfo& shape = {}),
                                 TILESCOPE_ON_ROWS(isDataFormatNZ, TILESCOPE_NEED(SoftmaxGrad, sizeof(T), isFront), {},
                                                   SoftmaxGradient, isFront, dst, grad, src))
TILESCOPE_WITH_OR_WITHOUT_BUFFER(SoftmaxGradFront, (typename T, bool isBasicBlock = false, bool isDataFormatNZ = false),
                                 (const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src),
                                 TILESCOPE_TILING,
                                 TILESCOPE_ON_ROWS(isDataFormatNZ, TILESCOPE_NEED(SoftmaxGrad, sizeof(T), true), {},
                                                   SoftmaxGradient, true, dst, grad, src))

#undef TILESCOPE_SOFTMAX
#undef TILESCOPE_NEED
#undef TILESCOPE_ON_ROWS
#undef TILESCOPE_TILING
#undef TILESCOPE_OPTIONS

template <typename T1, typename T2, bool isDataFormatNZ = false, uint8_t stepSizeMode = 0>
bool AdjustSoftMaxRes(const LocalTensor<T1>& dst, const LocalTensor<T2>& peaks, uint32_t from, tilescope::Same<T1> to,
                      const SoftMaxShapeInfo& shape, TILESCOPE_SITE) {
    const tilescope::Matrix rows = SoftmaxShape(TILESCOPE_CALL, isDataFormatNZ, shape, dst.GetShapeInfo());
    return ReplaceRows(TILESCOPE_CALL, rows, dst, {{}, peaks, stepSizeMode != 0}, from, tilescope::Scalar(to));
}

constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t /*srcSize*/,
                                                 uint32_t /*sumSize*/, uint32_t /*scratch*/, bool /*isUpdate*/ = false,
                                                 bool /*isBasicBlock*/ = false, bool /*isDataFormatNZ*/ = false,
                                                 bool /*isFlashOutputBrc*/ = false) {
    return {shape.srcM, shape.srcK, shape.srcM * shape.srcK};
}

}  // namespace AscendC

#endif
