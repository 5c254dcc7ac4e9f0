// Arrays whose element type is known only at run time. They may lie at any address.
#ifndef TILESCOPE_RUNTIME_NUMBERS_H
#define TILESCOPE_RUNTIME_NUMBERS_H

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "../../machine/launch.h"

namespace tilescope {

struct Array {
    Type type = Type::kOther;
    void* data = nullptr;
    bool is_scalar = false;  // one element that stands for them all
};

constexpr bool IsInteger(Type type) { return type < Type::kHalf; }

constexpr Op OpOf(Atomic atomic) {
    const Op extreme = atomic == Atomic::kMax ? Op::kMax : Op::kMin;
    return atomic == Atomic::kAdd ? Op::kAdd : extreme;
}

// Calls `work` with a value of the C++ type.
template <typename Work>
void WithType(Type type, Work work) {
    // clang-format off
    switch (type) {
        case Type::kU8: return work(uint8_t{});
        case Type::kI8: return work(int8_t{});
        case Type::kU16: return work(uint16_t{});
        case Type::kI16: return work(int16_t{});
        case Type::kU32: return work(uint32_t{});
        case Type::kI32: return work(int32_t{});
        case Type::kU64: return work(uint64_t{});
        case Type::kI64: return work(int64_t{});
        case Type::kHalf: return work(half{});
        case Type::kBFloat16: return work(bfloat16_t{});
        case Type::kFloat: return work(float{});
        case Type::kDouble: return work(double{});
        case Type::kOther: return;
    }
    // clang-format on
}

// Calls `work` with a value of the type in which such elements are computed.
template <typename Work>
void WithWide(Type type, Work work) {
    if (type == Type::kU64) {
        work(uint64_t{});
    } else if (IsInteger(type)) {
        work(int64_t{});
    } else if (type == Type::kDouble) {
        work(double{});
    } else {
        work(float{});
    }
}

// A float that becomes an integer is rounded to the nearest and saturates. An integer wraps.
template <typename To, typename From>
inline To Converted(From value) {
    if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
        using Limits = std::numeric_limits<To>;
        if (value >= static_cast<From>(Limits::max())) {
            return Limits::max();
        }
        return value <= static_cast<From>(Limits::min()) ? Limits::min()
                                                         : static_cast<To>(std::isnan(value) ? 0 : std::rint(value));
    } else {
        return static_cast<To>(value);
    }
}

// numbers.cpp. Elements `first` to `first + count` of an array, to and from a type that holds them all.
template <typename Wide>
void Widen(const Array& array, int64_t first, int64_t count, Wide* values);
template <typename Wide>
void Narrow(const Array& array, int64_t first, int64_t count, const Wide* values);

constexpr int64_t kChunk = 256;  // elements that are widened at a time

// formulas.cpp. Each result is rounded once, to the destination's type.
bool HasFormula(Op op, Type type);
void Apply(Op op, int64_t count, const Array& dst, const std::array<Array, 3>& sources);

// rounding.cpp
void CastArray(Rounding rounding, int64_t count, const Array& dst, const Array& src);

}  // namespace tilescope

#endif
