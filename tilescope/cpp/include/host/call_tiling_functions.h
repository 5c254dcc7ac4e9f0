// The functions that fill the tilings of high-level calls. Each keeps the shape, and has no use for its other
// arguments.
#pragma once

#include "call_tilings.h"
#include "platform.h"
#include "shape.h"

namespace tilescope::host {

inline void KeepSoftmaxShape(const ge::Shape& shape, AscendC::tiling::SoftMaxTiling& tiling) {
    tiling.srcSize = shape.GetShapeSize();
    tiling.srcK = shape.GetDim(shape.GetDimNum() - 1);
    tiling.srcM = tiling.srcK == 0 ? 0 : tiling.srcSize / tiling.srcK;
}

}  // namespace tilescope::host

namespace AscendC {

#define TILESCOPE_SOFTMAX(Name, ...) \
    inline void Name(const ge::Shape& shape, __VA_ARGS__) { tilescope::host::KeepSoftmaxShape(shape, filled); }
TILESCOPE_SOFTMAX(SoftMaxTilingFunc, uint32_t, uint32_t, tiling::SoftMaxTiling& filled)
TILESCOPE_SOFTMAX(LogSoftMaxTilingFunc, uint32_t, uint32_t, tiling::LogSoftMaxTiling& filled)
TILESCOPE_SOFTMAX(SoftMaxGradTilingFunc, uint32_t, uint32_t, tiling::SoftMaxTiling& filled, bool = false)
TILESCOPE_SOFTMAX(SoftMaxFlashV2TilingFunc, uint32_t, uint32_t, uint32_t, tiling::SoftMaxTiling& filled, bool,
                  bool = false, bool = false)
#undef TILESCOPE_SOFTMAX

inline bool GetRmsNormTilingInfo(const ge::Shape& shape, const ge::Shape& original, uint32_t /*scratch*/,
                                 uint32_t /*typeSize*/, tiling::RmsNormTiling& filled, bool /*isBasicBlock*/ = false) {
    filled.bLength = shape.GetDim(0);
    filled.sLength = shape.GetDim(1);
    filled.hLength = shape.GetDim(2);
    filled.originalHLength = original.GetDim(2);
    filled.reciprocalOfHLength = 1 / static_cast<float>(filled.originalHLength);
    filled.mainBsLength = filled.bLength * filled.sLength;
    filled.mainBsLengthAlign = (filled.mainBsLength + 7) / 8 * 8;
    filled.mainBshLength = filled.inputTailPos = filled.mainBsLength * filled.hLength;
    filled.loopRound = 1;
    return true;
}

inline void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t /*scratch*/, uint32_t /*typeSize*/,
                                     bool /*isReuseSource*/, tiling::LayerNormTiling& filled) {
    filled.bLength = shape.GetDim(0);
    filled.sLength = shape.GetDim(1);
    filled.hLength = shape.GetDim(2);
    filled.originalHLength = shape.GetDim(shape.GetDimNum() - 1);
}
inline void GetLayerNormNDTillingInfo(const ge::Shape& shape, uint32_t scratch, uint32_t typeSize, bool isReuseSource,
                                      tiling::LayerNormTiling& filled) {
    GetLayerNormNDTilingInfo(shape, scratch, typeSize, isReuseSource, filled);
}
inline void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t /*scratch*/, uint32_t /*typeSize*/,
                                     bool /*isReuseSource*/, bool /*isComputeRstd*/,
                                     tiling::LayerNormSeparateTiling& filled) {
    filled.aLength = shape.GetDim(0);
    filled.rLength = shape.GetDim(1);
}

inline void GetLayerNormGradNDTilingInfo(const ge::Shape& shape, uint32_t scratch, uint32_t typeSize,
                                         bool isReuseSource, tiling::LayerNormGradTiling& filled) {
    GetLayerNormNDTilingInfo(shape, scratch, typeSize, isReuseSource, filled);
}
inline void GetLayerNormGradBetaNDTilingInfo(const ge::Shape& shape, uint32_t scratch, uint32_t typeSize,
                                             bool isReuseSource, tiling::LayerNormGradBetaTiling& filled) {
    GetLayerNormNDTilingInfo(shape, scratch, typeSize, isReuseSource, filled);
}
inline bool GetDeepNormTilingInfo(const ge::Shape& shape, const ge::Shape& original, uint32_t scratch,
                                  uint32_t typeSize, bool isReuseSource, bool /*isBasicBlock*/,
                                  tiling::DeepNormTiling& filled) {
    GetLayerNormNDTilingInfo(shape, scratch, typeSize, isReuseSource, filled);
    filled.originalHLength = original.GetDim(2);
    return true;
}

inline void GetGroupNormNDTilingInfo(const ge::Shape& shape, uint32_t /*scratch*/, uint32_t /*typeSize*/,
                                     bool /*isReuseSource*/, uint32_t groups, tiling::GroupNormTiling& filled) {
    filled.n = shape.GetDim(0);
    filled.c = shape.GetDim(1);
    filled.hw = shape.GetDim(2) * shape.GetDim(3);
    filled.g = groups;
    filled.d = groups == 0 ? 0 : filled.c / groups;
}

inline bool TopKTilingFunc(const platform_ascendc::PlatformAscendC& /*platform*/, int32_t /*inner*/, int32_t /*outer*/,
                           int32_t /*k*/, uint32_t /*typeSize*/, bool /*isInitIndex*/, TopKMode /*mode*/,
                           bool /*isLargest*/, tiling::TopkTiling& /*filled*/) {
    return true;
}

inline void PadTilingFunc(const ge::Shape& shape, const ge::Shape& original, uint32_t /*scratch*/,
                          uint32_t /*typeSize*/, tiling::PadTiling& filled) {
    filled.rows = shape.GetDim(0);
    filled.pitch = shape.GetDim(1);
    filled.columns = original.GetDim(1);
}
inline void UnPadTilingFunc(const ge::Shape& shape, uint32_t /*scratch*/, uint32_t /*typeSize*/,
                            tiling::UnPadTiling& filled) {
    filled.rows = shape.GetDim(0);
    filled.pitch = shape.GetDim(1);
}

}  // namespace AscendC
