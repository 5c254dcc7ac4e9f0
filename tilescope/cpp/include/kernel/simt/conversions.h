// A thread's casts, in each rounding mode, and its views of a number's bits.
#ifndef TILESCOPE_KERNEL_SIMT_CONVERSIONS_H
#define TILESCOPE_KERNEL_SIMT_CONVERSIONS_H

#include <cmath>
#include <cstdint>
#include <limits>

#include "../vector/arithmetic.h"
#include "short_vectors.h"
#include "thread_calls.h"

namespace tilescope {

// Integers always saturate.
template <typename To, typename From>
To Rounded(Rounding rounding, From value, bool saturates = false) {
    To result;
    ConvertScalar(rounding, Scalar(value), kTypeOf<To>, &result);
    if (saturates) {
        SaturateFloats(kTypeOf<To>, &result, 1);
    }
    return result;
}

}  // namespace tilescope

// Templates, so that those which a kernel never calls cost nothing to compile.
#define TILESCOPE_CAST(name, From, To, rounding)                                   \
    template <typename = void>                                                     \
    To name(From value) {                                                          \
        return tilescope::Rounded<To>(tilescope::Rounding::rounding, value);       \
    }                                                                              \
    template <typename = void>                                                     \
    To name##_sat(From value) {                                                    \
        return tilescope::Rounded<To>(tilescope::Rounding::rounding, value, true); \
    }
#define TILESCOPE_CASTS(name, From, To)         \
    TILESCOPE_CAST(name##_rn, From, To, kEven)  \
    TILESCOPE_CAST(name##_rz, From, To, kTrunc) \
    TILESCOPE_CAST(name##_rd, From, To, kFloor) \
    TILESCOPE_CAST(name##_ru, From, To, kCeil)  \
    TILESCOPE_CAST(name##_rna, From, To, kAway)
#define TILESCOPE_BOTH_WAYS(one, One, other, Other) \
    TILESCOPE_CASTS(__##one##2##other, One, Other)  \
    TILESCOPE_CASTS(__##other##2##one, Other, One)
#define TILESCOPE_CASTS_OF(name, Float)              \
    TILESCOPE_CASTS(__##name##2##name, Float, Float) \
    TILESCOPE_BOTH_WAYS(name, Float, int, int32_t)   \
    TILESCOPE_BOTH_WAYS(name, Float, uint, uint32_t) \
    TILESCOPE_BOTH_WAYS(name, Float, ll, long long)  \
    TILESCOPE_BOTH_WAYS(name, Float, ull, unsigned long long)
TILESCOPE_CASTS_OF(float, float)
TILESCOPE_CASTS_OF(half, half)
TILESCOPE_CASTS_OF(bfloat16, bfloat16_t)
TILESCOPE_BOTH_WAYS(half, half, bfloat16, bfloat16_t)
TILESCOPE_CASTS(__float2half, float, half)
TILESCOPE_CASTS(__float2bfloat16, float, bfloat16_t)
TILESCOPE_CAST(__float2half_ro, float, half, kOdd)
#undef TILESCOPE_CASTS_OF
#undef TILESCOPE_BOTH_WAYS
#undef TILESCOPE_CASTS
#undef TILESCOPE_CAST

#define TILESCOPE_SHORT_FLOAT(name, Short, Pair)                                                \
    inline Short __float2##name(float value) { return value; }                                  \
    inline float __##name##2float(Short value) { return value; }                                \
    inline Short __ushort_as_##name(uint16_t bits) { return tilescope::FromBits<Short>(bits); } \
    inline uint16_t __##name##_as_ushort(Short value) { return tilescope::Scalar(value).bits; } \
    inline Pair __floats2##name##2_rn(float x, float y) { return {Short(x), Short(y)}; }        \
    inline Pair __float22##name##2_rn(float2 pair) { return {Short(pair.x), Short(pair.y)}; }   \
    inline float2 __##name##22float2(Pair pair) { return {pair.x, pair.y}; }                    \
    inline Pair __halves2##name##2(Short x, Short y) { return {x, y}; }                         \
    inline Short __low2##name(Pair pair) { return pair.x; }                                     \
    inline Short __high2##name(Pair pair) { return pair.y; }                                    \
    inline float __low2float(Pair pair) { return pair.x; }                                      \
    inline float __high2float(Pair pair) { return pair.y; }
TILESCOPE_SHORT_FLOAT(half, half, half2)
TILESCOPE_SHORT_FLOAT(bfloat16, bfloat16_t, bfloat16x2_t)
#undef TILESCOPE_SHORT_FLOAT

constexpr float __int_as_float(int32_t bits) { return tilescope::FloatOf(bits); }
constexpr float __uint_as_float(uint32_t bits) { return tilescope::FloatOf(bits); }
constexpr int32_t __float_as_int(float value) { return static_cast<int32_t>(tilescope::BitsOf(value)); }
constexpr uint32_t __float_as_uint(float value) { return tilescope::BitsOf(value); }

namespace AscendC::Simt {

enum class SatMode : uint8_t { NO_SAT, SAT };
template <typename To, typename From, RoundMode rounding, SatMode saturation = SatMode::NO_SAT>
To Cast(From value) {
    return tilescope::Rounded<To>(static_cast<tilescope::Rounding>(rounding), value, saturation == SatMode::SAT);
}

}  // namespace AscendC::Simt

#endif
