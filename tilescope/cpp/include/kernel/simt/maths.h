// A thread's arithmetic. The C library has most of it; these are the functions themselves, not the device's estimates.
#ifndef TILESCOPE_KERNEL_SIMT_MATHS_H
#define TILESCOPE_KERNEL_SIMT_MATHS_H

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "short_vectors.h"
#include "thread_calls.h"

#define ASCRT_INF_F __builtin_inff()
#define ASCRT_NAN_F __builtin_nanf("")
#define ASCRT_MAX_NORMAL_F 0x1.fffffep127F
#define ASCRT_MIN_DENORM_F 0x1p-149F
#define ASCRT_NEG_ZERO_F (-0.0F)
#define ASCRT_ZERO_F 0.0F
#define ASCRT_ONE_F 1.0F
#define ASCRT_PI_F 3.14159265F
#define ASCRT_PIO2_F 1.57079633F
#define ASCRT_PIO4_F 0.785398163F
#define ASCRT_SQRT_TWO_F 1.41421356F
#define ASCRT_SQRT_HALF_F 0.707106781F
#define ASCRT_LN2_F 0.693147181F
#define ASCRT_L2E_F 1.44269504F

using std::isfinite;
using std::isinf;
using std::isnan;
using std::signbit;

namespace tilescope {

float InverseErfc(double value);
float SinOfHalfTurns(double turns);
constexpr float Negative(float a) { return -a; }
constexpr float Reciprocal(float a) { return 1 / a; }
constexpr float Sum(float a, float b) { return a + b; }
constexpr float Difference(float a, float b) { return a - b; }
constexpr float Product(float a, float b) { return a * b; }

template <typename T>
T HighProduct(T a, T b) {
    using Wide = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;
    return static_cast<T>((static_cast<Wide>(a) * b) >> (8 * sizeof(T)));
}

template <typename T>
T Reversed(T bits) {
    std::make_unsigned_t<T> reversed = 0;
    for (size_t bit = 0; bit < 8 * sizeof(T); ++bit) {
        reversed = (reversed << 1U) | ((bits >> bit) & 1U);
    }
    return reversed;
}

}  // namespace tilescope

// The empty pack lets the C library's function win, where it has one, and a kernel's own too.
#define TILESCOPE_FUNCTION(Result, name, result, ...) \
    template <typename... None>                       \
    Result name(__VA_ARGS__, None... /*unused*/) {    \
        return result;                                \
    }
TILESCOPE_FUNCTION(float, rsqrtf, 1 / sqrtf(x), float x)
TILESCOPE_FUNCTION(float, rcbrtf, 1 / cbrtf(x), float x)
TILESCOPE_FUNCTION(float, rhypotf, 1 / hypotf(x, y), float x, float y)
TILESCOPE_FUNCTION(float, fdividef, x / y, float x, float y)
TILESCOPE_FUNCTION(float, norm3df, hypotf(hypotf(x, y), z), float x, float y, float z)
TILESCOPE_FUNCTION(float, sinpif, tilescope::SinOfHalfTurns(x), float x)
TILESCOPE_FUNCTION(float, cospif, tilescope::SinOfHalfTurns(0.5 - std::fmod(x, 2.0)), float x)
TILESCOPE_FUNCTION(float, tanpif, sinpif(x) / cospif(x), float x)
TILESCOPE_FUNCTION(void, sincospif, void((*sine = sinpif(x), *cosine = cospif(x))), float x, float* sine, float* cosine)
TILESCOPE_FUNCTION(float, erfcinvf, tilescope::InverseErfc(x), float x)
TILESCOPE_FUNCTION(float, erfinvf, copysignf(tilescope::InverseErfc(1.0 - fabsf(x)), x), float x)
TILESCOPE_FUNCTION(float, normcdff, erfcf(-x* ASCRT_SQRT_HALF_F) / 2, float x)
TILESCOPE_FUNCTION(float, normcdfinvf, -ASCRT_SQRT_TWO_F* erfcinvf(2 * x), float x)
TILESCOPE_FUNCTION(float, __saturatef, fminf(fmaxf(x, 0), 1), float x)
TILESCOPE_FUNCTION(uint32_t, umax, x < y ? y : x, uint32_t x, uint32_t y)
TILESCOPE_FUNCTION(uint32_t, umin, y < x ? y : x, uint32_t x, uint32_t y)
TILESCOPE_FUNCTION(int64_t, llmax, x < y ? y : x, int64_t x, int64_t y)
TILESCOPE_FUNCTION(int64_t, llmin, y < x ? y : x, int64_t x, int64_t y)
TILESCOPE_FUNCTION(uint64_t, ullmax, x < y ? y : x, uint64_t x, uint64_t y)
TILESCOPE_FUNCTION(uint64_t, ullmin, y < x ? y : x, uint64_t x, uint64_t y)
TILESCOPE_FUNCTION(int64_t, clz, x == 0 ? 64 : __builtin_clzll(x), uint64_t x)
TILESCOPE_FUNCTION(int64_t, bcnt1, __builtin_popcountll(x), uint64_t x)
TILESCOPE_FUNCTION(int32_t, __mulhi, tilescope::HighProduct(x, y), int32_t x, int32_t y)
TILESCOPE_FUNCTION(uint32_t, __umulhi, tilescope::HighProduct(x, y), uint32_t x, uint32_t y)
TILESCOPE_FUNCTION(int64_t, __mul64hi, tilescope::HighProduct(x, y), int64_t x, int64_t y)
TILESCOPE_FUNCTION(uint64_t, __umul64hi, tilescope::HighProduct(x, y), uint64_t x, uint64_t y)
#undef TILESCOPE_FUNCTION

// The C library's own would write through their pointers unseen.
inline void TilescopeSincos(float x, float* sine, float* cosine) { *sine = sinf(x), *cosine = cosf(x); }
template <auto function, typename Part, typename... Numbers>
float TilescopeWithPart(Part* part, Numbers... numbers) {
    Part own{};
    const float result = function(numbers..., &own);
    *part = own;
    return result;
}
#define sincosf TilescopeSincos
#define modff(x, whole) TilescopeWithPart<modff>(whole, x)
#define frexpf(x, exponent) TilescopeWithPart<frexpf>(exponent, x)
#define remquof(x, y, quotient) TilescopeWithPart<remquof>(quotient, x, y)

template <typename T>
auto __mul_i32toi64(T x, tilescope::Same<T> y) {
    return static_cast<std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>(x) * y;
}

#define TILESCOPE_ON_BITS(name, Name, Result, result)         \
    template <typename T>                                     \
    Result name(T value) {                                    \
        const uint64_t bits = std::make_unsigned_t<T>(value); \
        return result;                                        \
    }                                                         \
    namespace AscendC::Simt {                                 \
    template <typename T>                                     \
    Result Name(T value) {                                    \
        return name(value);                                   \
    }                                                         \
    }
TILESCOPE_ON_BITS(__popc, Popc, int32_t, __builtin_popcountll(bits))
TILESCOPE_ON_BITS(__ffs, Ffs, int32_t, __builtin_ffsll(bits))
TILESCOPE_ON_BITS(__clz, Clz, int32_t, (bits == 0 ? 64 : __builtin_clzll(bits)) - 64 + (8 * sizeof(T)))
TILESCOPE_ON_BITS(__brev, Brev, T, tilescope::Reversed(static_cast<T>(bits)))
#undef TILESCOPE_ON_BITS

// For half and bfloat16_t, and pairs of them. They compute in float, and round once.
#define TILESCOPE_SHORT(name, pairs, function)                       \
    template <typename T, typename... More>                          \
    T name(T x, More... more) {                                      \
        return static_cast<T>(function(float(x), float(more)...));   \
    }                                                                \
    template <typename T, typename... More>                          \
    T pairs(T first, More... more) {                                 \
        return {name(first.x, more.x...), name(first.y, more.y...)}; \
    }
#define TILESCOPE_NAMED(name) TILESCOPE_SHORT(h##name, h2##name, name##f)
#define TILESCOPE_MARKED(name, function) TILESCOPE_SHORT(__h##name, __h##name##x2, function)
#define TILESCOPE_EACH(DEFINE, a, b, c, d) DEFINE(a) DEFINE(b) DEFINE(c) DEFINE(d)
TILESCOPE_EACH(TILESCOPE_NAMED, sin, cos, tanh, sqrt)
TILESCOPE_EACH(TILESCOPE_NAMED, exp, exp2, exp10, rsqrt)
TILESCOPE_EACH(TILESCOPE_NAMED, log, log2, log10, rint)
TILESCOPE_NAMED(floor)
TILESCOPE_NAMED(ceil)
TILESCOPE_NAMED(trunc)
TILESCOPE_SHORT(hrcp, h2rcp, tilescope::Reciprocal)
TILESCOPE_MARKED(abs, fabsf)
TILESCOPE_MARKED(neg, tilescope::Negative)
TILESCOPE_MARKED(max, fmaxf)
TILESCOPE_MARKED(min, fminf)
TILESCOPE_MARKED(fma, fmaf)
TILESCOPE_MARKED(add, tilescope::Sum)
TILESCOPE_MARKED(sub, tilescope::Difference)
TILESCOPE_MARKED(mul, tilescope::Product)
TILESCOPE_MARKED(div, fdividef)
#undef TILESCOPE_EACH
#undef TILESCOPE_MARKED
#undef TILESCOPE_NAMED
#undef TILESCOPE_SHORT

#define TILESCOPE_TEST(name, result, ...) \
    template <typename T>                 \
    bool name(__VA_ARGS__) {              \
        return result;                    \
    }
TILESCOPE_TEST(__hisnan, isnan(float(x)), T x)
TILESCOPE_TEST(__hisinf, isinf(float(x)), T x)
TILESCOPE_TEST(__heq, float(x) == float(y), T x, T y)
TILESCOPE_TEST(__hne, std::islessgreater(float(x), float(y)), T x, T y)
TILESCOPE_TEST(__hlt, float(x) < float(y), T x, T y)
TILESCOPE_TEST(__hle, float(x) <= float(y), T x, T y)
TILESCOPE_TEST(__hgt, float(x) > float(y), T x, T y)
TILESCOPE_TEST(__hge, float(x) >= float(y), T x, T y)

namespace AscendC {

// A division by `divisor` is then `(n + high half of n * magic) >> shift`.
template <typename T>
void GetUintDivMagicAndShift(T& magic, T& shift, tilescope::Same<T> divisor) {
    shift = divisor <= 1 ? 0 : 64 - __builtin_clzll(divisor - 1);
    const unsigned __int128 excess = (static_cast<unsigned __int128>(1) << shift) - divisor;
    magic = divisor == 0 ? 0 : static_cast<T>((excess << (8 * sizeof(T))) / divisor) + 1;
}

namespace Simt {

TILESCOPE_TEST(IsNan, isnan(float(x)), T x)
TILESCOPE_TEST(IsInf, isinf(float(x)), T x)
TILESCOPE_TEST(IsFinite, isfinite(float(x)), T x)
#undef TILESCOPE_TEST

template <typename T>
T MulHi(T x, tilescope::Same<T> y) {
    return tilescope::HighProduct(x, y);
}
template <typename T>
T UintDiv(T dividend, T magic, T shift) {
    return static_cast<T>(dividend + MulHi(dividend, magic)) >> shift;
}
template <typename T>
T Abs(T x) {
    return x > T(0) ? x : T(T(0) - x);
}
template <typename T>
T Max(T x, T y) {
    return x < y || x != x ? y : x;
}
template <typename T>
T Min(T x, T y) {
    return y < x || x != x ? y : x;
}
template <typename T>
void Sincos(T x, T& sine, T& cosine) {
    sine = sinf(x), cosine = cosf(x);
}

#define TILESCOPE_EARLIER(Name, name)               \
    template <typename T, typename... More>         \
    T Name(T x, More... more) {                     \
        return static_cast<T>(name##f(x, more...)); \
    }
// clang-format off
TILESCOPE_EARLIER(Sin, sin) TILESCOPE_EARLIER(Cos, cos) TILESCOPE_EARLIER(Tan, tan) TILESCOPE_EARLIER(Asin, asin)
TILESCOPE_EARLIER(Acos, acos) TILESCOPE_EARLIER(Atan, atan) TILESCOPE_EARLIER(Atan2, atan2)
TILESCOPE_EARLIER(Sinh, sinh) TILESCOPE_EARLIER(Cosh, cosh) TILESCOPE_EARLIER(Tanh, tanh)
TILESCOPE_EARLIER(Asinh, asinh) TILESCOPE_EARLIER(Acosh, acosh) TILESCOPE_EARLIER(Atanh, atanh)
TILESCOPE_EARLIER(Sinpi, sinpi) TILESCOPE_EARLIER(Cospi, cospi) TILESCOPE_EARLIER(Tanpi, tanpi)
TILESCOPE_EARLIER(Exp, exp) TILESCOPE_EARLIER(Exp2, exp2) TILESCOPE_EARLIER(Exp10, exp10)
TILESCOPE_EARLIER(Expm1, expm1) TILESCOPE_EARLIER(Log, log) TILESCOPE_EARLIER(Log2, log2)
TILESCOPE_EARLIER(Log10, log10) TILESCOPE_EARLIER(Log1p, log1p) TILESCOPE_EARLIER(Pow, pow)
TILESCOPE_EARLIER(Sqrt, sqrt) TILESCOPE_EARLIER(Rsqrt, rsqrt) TILESCOPE_EARLIER(Cbrt, cbrt)
TILESCOPE_EARLIER(Hypot, hypot) TILESCOPE_EARLIER(Erf, erf) TILESCOPE_EARLIER(Erfc, erfc)
TILESCOPE_EARLIER(Erfinv, erfinv) TILESCOPE_EARLIER(Lgamma, lgamma) TILESCOPE_EARLIER(Tgamma, tgamma)
TILESCOPE_EARLIER(Floor, floor) TILESCOPE_EARLIER(Ceil, ceil) TILESCOPE_EARLIER(Round, round)
TILESCOPE_EARLIER(Rint, rint) TILESCOPE_EARLIER(NearbyInt, nearbyint) TILESCOPE_EARLIER(Trunc, trunc)
TILESCOPE_EARLIER(Fma, fma) TILESCOPE_EARLIER(Mod, fmod) TILESCOPE_EARLIER(Remainder, remainder)
TILESCOPE_EARLIER(Fdim, fdim) TILESCOPE_EARLIER(CopySign, copysign) TILESCOPE_EARLIER(Ldexp, ldexp)
// clang-format on
#undef TILESCOPE_EARLIER

}  // namespace Simt
}  // namespace AscendC

#endif
