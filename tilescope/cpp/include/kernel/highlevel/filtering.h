// DropOut, and padding and trimming rows within UB.
#ifndef TILESCOPE_KERNEL_FILTERING_H
#define TILESCOPE_KERNEL_FILTERING_H

#include <cstdint>

#include "high_level.h"

namespace AscendC {

struct DropOutShapeInfo {
    uint32_t firstAxis = 0;
    uint32_t srcLastAxis = 0;
    uint32_t maskLastAxis = 0;
};

// Modes 3 and 4 have a mask of bits, and in mode 3 its rows follow each other with no padding.
TILESCOPE_WITH_OR_WITHOUT_BUFFER(
    DropOut, (typename T, bool isInitBitMode = false, uint32_t dropOutMode = 0),
    (const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& mask),
    (float keepProb, const DropOutShapeInfo& info),
    const bool by_bits = dropOutMode > 2 || (dropOutMode == 0 && info.maskLastAxis < info.srcLastAxis);
    DropByMask(TILESCOPE_CALL_ON("", {}, shared, tilescope::scratch::DropOut(info.srcLastAxis)),
               {info.firstAxis, info.srcLastAxis, info.srcLastAxis}, by_bits,
               dropOutMode == 3 ? info.srcLastAxis : info.maskLastAxis * (by_bits ? 8 : 1), keepProb, dst, src, mask))

struct PadParams {
    uint16_t leftPad = 0;
    uint16_t rightPad = 0;
    int32_t padValue = 0;

    PadParams() = default;
    PadParams(uint16_t left, uint16_t right, int32_t value) : leftPad(left), rightPad(right), padValue(value) {}
};
struct UnPadParams {
    uint16_t leftPad = 0;  // reserved
    uint16_t rightPad = 0;

    UnPadParams() = default;
    UnPadParams(uint16_t left, uint16_t right) : leftPad(left), rightPad(right) {}
};

TILESCOPE_WITH_OR_WITHOUT_BUFFER(
    Pad, (typename T), (const LocalTensor<T>& dst, const LocalTensor<T>& src, const PadParams& params),
    (const PadTiling& tiling),
    if ((params.leftPad + tiling.columns + params.rightPad) * sizeof(T) % 32 != 0) {
        Lacks(TILESCOPE_CALL, "Pad to rows that do not fill whole blocks");
    } PadRows(TILESCOPE_CALL_ON("", {}, shared,
                                tiling.columns == tiling.pitch ? tilescope::scratch::Pad(tiling.pitch)
                                                               : tilescope::scratch::Size()),
              {tiling.rows, tiling.columns, tiling.pitch}, params.leftPad, params.rightPad, params.padValue, dst, src))
TILESCOPE_WITH_OR_WITHOUT_BUFFER(UnPad, (typename T),
                                 (const LocalTensor<T>& dst, const LocalTensor<T>& src, const UnPadParams& params),
                                 (const UnPadTiling& tiling),
                                 PadRows(TILESCOPE_CALL_ON("", {}, shared),
                                         {tiling.rows, tiling.pitch - params.rightPad, tiling.pitch}, 0, 0, 0, dst,
                                         src))

}  // namespace AscendC

#endif
