// The control register. Of its bits, only those for saturation have an effect.
#ifndef TILESCOPE_KERNEL_CONTROL_H
#define TILESCOPE_KERNEL_CONTROL_H

#include <cstdint>

#include "runtime_calls.h"

namespace AscendC {

template <int8_t startBit, int8_t endBit>
int64_t GetCtrlSpr() {
    return static_cast<int64_t>(tilescope::ControlRegister() << (63 - endBit) >> (63 - endBit + startBit));
}
template <int8_t startBit, int8_t endBit>
void SetCtrlSpr(int64_t value, TILESCOPE_SITE) {
    if (value != 0 && (startBit <= 10 || startBit == 53)) {
        tilescope::Lacks(TILESCOPE_CALL, "atomics or saturating integer arithmetic by way of SetCtrlSpr");
    }
    constexpr uint64_t bits = UINT64_MAX >> (63 - endBit + startBit) << startBit;
    tilescope::ControlRegister() =
        (tilescope::ControlRegister() & ~bits) | ((static_cast<uint64_t>(value) << startBit) & bits);
}
template <int8_t startBit, int8_t endBit>
void ResetCtrlSpr() {
    SetCtrlSpr<startBit, endBit>(
        static_cast<int64_t>(tilescope::kFirstControl << (63 - endBit) >> (63 - endBit + startBit)));
}

enum class SaturationMode : uint8_t { FLOAT = 48, CAST = 59 };  // the bit that turns each off

template <SaturationMode mode>
void SetSaturationFlag(bool enableSat) {
    SetCtrlSpr<static_cast<int8_t>(mode), static_cast<int8_t>(mode)>(enableSat ? 0 : 1);
}
template <SaturationMode mode>
bool GetSaturationFlag() {
    return GetCtrlSpr<static_cast<int8_t>(mode), static_cast<int8_t>(mode)>() == 0;
}

}  // namespace AscendC

#endif
