// Two-byte floats on the host, where tilings read them from value-dependent inputs.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace tilescope::host {

template <unsigned FractionBits>
struct ShortFloat {
    uint16_t val = 0;

    ShortFloat() = default;
    ShortFloat(uint16_t bits) : val(bits) {}

    template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
    ShortFloat(T number) {
        const auto value = static_cast<double>(number);
        double bits = kInfinity + (std::isnan(value) ? kOne / 2 : 0);
        if (std::isfinite(value)) {
            // Counted in units of the last place, a carry out of the fraction steps the exponent by itself.
            const int exponent = value == 0 ? kLeastExponent : std::max(std::ilogb(value), kLeastExponent);
            const double units = std::nearbyint(std::ldexp(std::fabs(value), kFraction - exponent));
            bits = std::fmin((exponent - kLeastExponent) * kOne + units, kInfinity);
        }
        val = static_cast<uint16_t>(static_cast<int>(bits) + (std::signbit(value) ? kSign : 0));
    }

    operator float() const {
        const int magnitude = val % kSign;
        float value = magnitude == kInfinity ? HUGE_VALF : std::numeric_limits<float>::quiet_NaN();
        if (magnitude < kInfinity) {
            const int steps = std::max(magnitude / kOne - 1, 0);
            value = std::ldexp(static_cast<float>(magnitude - steps * kOne), steps + kLeastExponent - kFraction);
        }
        return val >= kSign ? -value : value;
    }
    float toFloat() const { return *this; }

  private:
    static constexpr int kFraction = FractionBits;
    static constexpr int kSign = 0x8000;
    static constexpr int kOne = 1U << FractionBits;
    static constexpr int kInfinity = kSign - kOne;
    static constexpr int kLeastExponent = 2 - static_cast<int>(1U << (14 - FractionBits));
};

}  // namespace tilescope::host

namespace Ops::Base {
using fp16_t = tilescope::host::ShortFloat<10>;
using bfloat16 = tilescope::host::ShortFloat<7>;
}  // namespace Ops::Base
