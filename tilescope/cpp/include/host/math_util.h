// The small helpers that the operator repositories share: rounding, and facts about the chip.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "context.h"

namespace Ops::Base {

template <typename T>
bool IsFloatEqual(T left, T right) {
    return std::abs(left - right) <= std::numeric_limits<T>::epsilon();
}

// A divisor of 0 leaves the dividend as it is, and an alignment of 0 gives 0.
template <typename T>
std::enable_if_t<std::is_integral_v<T>, T> FloorDiv(T dividend, T divisor) {
    return divisor == 0 ? dividend : dividend / divisor;
}

template <typename T>
std::enable_if_t<std::is_integral_v<T>, T> CeilDiv(T dividend, T divisor) {
    if (divisor == 0) {
        return dividend;
    }
    const bool roundsUp = dividend % divisor != 0 && (dividend > 0) == (divisor > 0);
    return dividend / divisor + (roundsUp ? 1 : 0);
}

template <typename T>
std::enable_if_t<std::is_integral_v<T>, T> FloorAlign(T value, T unit) {
    return FloorDiv(value, unit) * unit;
}

template <typename T>
std::enable_if_t<std::is_integral_v<T>, T> CeilAlign(T value, T unit) {
    return CeilDiv(value, unit) * unit;
}

using AnyContext = const gert::ExtendedKernelContext*;

inline uint32_t GetUbBlockSize(AnyContext /*context*/) { return 32; }
inline uint32_t GetVRegSize(AnyContext /*context*/) { return 256; }
inline uint32_t GetCacheLineSize(AnyContext /*context*/) { return 256; }
inline uint32_t GetSectorCacheLineSize(AnyContext /*context*/) { return 128; }
inline uint32_t GetNddmaDcacheSize(AnyContext /*context*/) { return 8192; }
inline uint32_t GetSimtMaxThreadNum(AnyContext /*context*/) { return 2048; }
inline uint32_t GetSimtMaxDCacheSize(AnyContext /*context*/) { return 128 * 1024; }
inline uint32_t GetAivCoreNum(AnyContext /*context*/) { return tilescope::host::Platform().vectorCores; }
inline uint32_t GetAicCoreNum(AnyContext /*context*/) { return tilescope::host::Platform().GetCoreNumByType("AiCore"); }
inline uint32_t GetUbSize(AnyContext /*context*/) { return static_cast<uint32_t>(tilescope::host::Platform().ubBytes); }
inline uint32_t GetWorkspaceSize(AnyContext /*context*/) {
    return platform_ascendc::PlatformAscendC(nullptr).GetLibApiWorkSpaceSize();
}
inline bool IsRegbaseSocVersion(AnyContext /*context*/) {
    return tilescope::host::Platform().arch == NpuArch::DAV_3510;
}

}  // namespace Ops::Base
