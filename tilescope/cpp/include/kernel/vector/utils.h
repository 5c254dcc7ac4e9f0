// The vendor's own helpers for masks, which its guide for contributors shows.
#ifndef TILESCOPE_KERNEL_UTILS_H
#define TILESCOPE_KERNEL_UTILS_H

#include <cstdint>

#include "../core/control.h"
#include "repeats.h"

namespace AscendC {

struct AscendCUtils {
    template <typename T, bool isSetMask = true>
    static void SetMask(uint64_t high, uint64_t low, TILESCOPE_SITE) {
        if constexpr (isSetMask) {
            SetVectorMask<T>(high, low, site);
        }
    }
    template <typename T, bool isSetMask = true>
    static void SetMask(int32_t lanes, TILESCOPE_SITE) {
        if constexpr (isSetMask) {
            SetVectorMask<T>(lanes, site);
        }
    }
    static void ResetMask(TILESCOPE_SITE) { AscendC::ResetMask(site); }
    static void SetOverflow(uint64_t toInfinity) { SetSaturationFlag<SaturationMode::FLOAT>(toInfinity != 1); }
};

}  // namespace AscendC

#endif
