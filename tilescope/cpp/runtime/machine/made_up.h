// What a scalar read gives in a run without values. Runs on different ones show whether values steer the kernel.
#ifndef TILESCOPE_RUNTIME_MADE_UP_H
#define TILESCOPE_RUNTIME_MADE_UP_H

#include <cstdint>
#include <cstring>

#include "launch.h"

namespace tilescope {

enum class MadeUp : uint8_t { kNothing, kOnes, kZeros, kNoise };  // as in launch.py

// A kernel that reads more than this works element by element, and would take too long.
constexpr int64_t kMostMadeUp = 1 << 20;

inline void MakeUp(void* value, int64_t bytes) {
    const auto kind = static_cast<MadeUp>(run.request.made_up);
    if (kind == MadeUp::kNothing || ++run.made_up > kMostMadeUp) {
        Stop(Ending::kNeedsValues);
    }
    auto* into = static_cast<uint8_t*>(value);
    std::memset(into, 0, bytes);
    into[0] = kind == MadeUp::kOnes ? 1 : 0;
    uint64_t noise = run.made_up;
    for (int64_t at = 0; at < bytes && kind == MadeUp::kNoise; ++at) {
        noise = (noise ^ (noise >> 29U)) * 0x9E3779B97F4A7C15U;
        into[at] = noise >> 56U;
    }
}

}  // namespace tilescope

#endif
