// half and bfloat16_t as two-byte classes, since not every compiler has them built in. They compute in float.
#ifndef TILESCOPE_KERNEL_SHORT_FLOATS_H
#define TILESCOPE_KERNEL_SHORT_FLOATS_H

#include <cstdint>
#include <limits>
#include <type_traits>

#include "refusals.h"

namespace tilescope {

constexpr uint32_t BitsOf(float value) { return __builtin_bit_cast(uint32_t, value); }
constexpr float FloatOf(uint32_t bits) { return __builtin_bit_cast(float, bits); }

// Both formats round to the nearest value, and a tie to the even one.
struct HalfFormat {
    static constexpr int kFractionBits = 10;

    static constexpr float Widen(uint16_t bits) {
        const uint32_t size = bits & 0x7FFFU;
        const uint32_t finite = BitsOf(FloatOf(size << 13U) * 0x1p112F);  // the product moves the exponent's bias
        const uint32_t special = size >= 0x7C00U ? 0x7F800000U : 0U;
        return FloatOf(finite | special | ((bits & 0x8000U) << 16U));
    }

    static constexpr uint16_t Narrow(float value) {
        const uint32_t size = BitsOf(value) & 0x7FFFFFFFU;
        const uint32_t sign = (BitsOf(value) >> 16U) & 0x8000U;
        if (size >= BitsOf(0x1p16F)) {
            return sign | (size > 0x7F800000U ? 0x7E00U : 0x7C00U);
        }
        if (size < BitsOf(0x1p-14F)) {  // floats near 0.5 are as far apart as subnormal halves, so the sum rounds
            return sign | (BitsOf(FloatOf(size) + 0.5F) - BitsOf(0.5F));
        }
        return sign | ((size - (112U << 23U) + 0xFFFU + ((size >> 13U) & 1U)) >> 13U);
    }
};

struct BrainFormat {
    static constexpr int kFractionBits = 7;

    static constexpr float Widen(uint16_t bits) { return FloatOf(static_cast<uint32_t>(bits) << 16U); }

    static constexpr uint16_t Narrow(float value) {
        const uint32_t bits = BitsOf(value);
        const bool is_nan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
        return is_nan ? (bits >> 16U) | 0x40U : (bits + 0x7FFFU + ((bits >> 16U) & 1U)) >> 16U;
    }
};

template <typename Format>
struct ShortFloat {
    uint16_t bits;

    ShortFloat() = default;
    template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, float>>>
    constexpr ShortFloat(T value) : bits(Format::Narrow(static_cast<float>(value))) {
        if constexpr (std::is_same_v<Format, BrainFormat>) {
            refused::bfloat16_cast();
        } else if constexpr (std::is_unsigned_v<T>) {
            refused::unsigned_float_cast();
        }
    }
    constexpr operator float() const {
        if constexpr (std::is_same_v<Format, BrainFormat>) {
            refused::bfloat16_cast();
        }
        return Format::Widen(bits);
    }

    static constexpr ShortFloat FromBits(unsigned bits) {
        ShortFloat value{};
        value.bits = bits;
        return value;
    }
    constexpr ShortFloat operator-() const { return FromBits(bits ^ 0x8000U); }
};

// The type in which an operand of a short float computes. It has none unless it is a number.
template <typename T>
struct Promotion : std::enable_if<std::is_arithmetic_v<T>, T> {};
template <typename Format>
struct Promotion<ShortFloat<Format>> : std::enable_if<true, float> {};
template <typename T>
using Promoted = typename Promotion<T>::type;

// Two of a kind give a third. Any other pair computes as float does.
#define TILESCOPE_OPERATOR(sign, Result)                                                           \
    template <typename A, typename B, typename Wide = decltype(Promoted<A> {} sign Promoted<B>{})> \
    constexpr Result operator sign(A first, B second) {                                            \
        refused::half_arithmetic();                                                                \
        return static_cast<Promoted<A>>(first) sign static_cast<Promoted<B>>(second);              \
    }
#define TILESCOPE_ARITHMETIC(sign, assignment)                                                \
    TILESCOPE_OPERATOR(sign, TILESCOPE_RESULT)                                                \
    template <typename A, typename B, typename = decltype(Promoted<A> {} sign Promoted<B>{})> \
    constexpr A& operator assignment(A& first, B second) {                                    \
        refused::half_arithmetic();                                                           \
        return first = static_cast<A>(first sign second);                                     \
    }
#define TILESCOPE_RESULT std::conditional_t<std::is_same_v<A, B>, A, Wide>
TILESCOPE_ARITHMETIC(+, +=)
TILESCOPE_ARITHMETIC(-, -=)
TILESCOPE_ARITHMETIC(*, *=)
TILESCOPE_ARITHMETIC(/, /=)
TILESCOPE_OPERATOR(<, bool)
TILESCOPE_OPERATOR(>, bool)
TILESCOPE_OPERATOR(<=, bool)
TILESCOPE_OPERATOR(>=, bool)
TILESCOPE_OPERATOR(==, bool)
TILESCOPE_OPERATOR(!=, bool)
#undef TILESCOPE_RESULT
#undef TILESCOPE_ARITHMETIC
#undef TILESCOPE_OPERATOR

}  // namespace tilescope

#ifdef TILESCOPE_BUILTIN_HALF  // a second try, for the few expressions that no class can serve: `chosen ? value : 0`
using half = _Float16;
#else
using half = tilescope::ShortFloat<tilescope::HalfFormat>;
#endif
using bfloat16_t = tilescope::ShortFloat<tilescope::BrainFormat>;
using float16_t = half;
using float32_t = float;

template <typename Format>
struct std::numeric_limits<tilescope::ShortFloat<Format>> {
    using Value = tilescope::ShortFloat<Format>;
    static constexpr bool is_specialized = true;
    static constexpr bool is_signed = true;
    static constexpr bool is_integer = false;
    static constexpr bool has_infinity = true;
    static constexpr bool has_quiet_NaN = true;
    static constexpr int digits = Format::kFractionBits + 1;

    static constexpr Value infinity() { return numeric_limits<float>::infinity(); }
    static constexpr Value quiet_NaN() { return numeric_limits<float>::quiet_NaN(); }
    static constexpr Value max() { return Value::FromBits(infinity().bits - 1U); }
    static constexpr Value lowest() { return -max(); }
    static constexpr Value min() { return Value::FromBits(1U << Format::kFractionBits); }
    static constexpr Value denorm_min() { return Value::FromBits(1U); }
    static constexpr Value epsilon() { return 1.0F / (1U << Format::kFractionBits); }
};

#endif
