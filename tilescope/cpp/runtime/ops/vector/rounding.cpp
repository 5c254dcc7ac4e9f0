// Cast, in each of its rounding modes. An integer that is out of range saturates, and a float becomes infinite.
#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>

#include "numbers.h"

namespace tilescope {
namespace {

template <typename W>
void MakeWhole(Rounding rounding, W* values, int64_t count) {
    const auto each = [&](auto whole) { std::transform(values, values + count, values, whole); };
    switch (rounding) {
        case Rounding::kFloor:
            return each([](W value) { return std::floor(value); });
        case Rounding::kCeil:
            return each([](W value) { return std::ceil(value); });
        case Rounding::kAway:
            return each([](W value) { return std::round(value); });
        case Rounding::kTrunc:
            return each([](W value) { return std::trunc(value); });
        default:
            return each([](W value) { return std::rint(value); });
    }
}

// Chooses between the two floats either side of `exact`, whose bits are neighbours too.
template <typename To, typename W>
To ToNarrower(Rounding rounding, W exact) {
    using Bits = std::conditional_t<sizeof(To) == 2, uint16_t, std::conditional_t<sizeof(To) == 4, uint32_t, uint64_t>>;
    const auto nearest = static_cast<To>(exact);
    if (static_cast<W>(nearest) == exact || std::isnan(exact)) {
        return nearest;
    }
    const Bits inner =
        __builtin_bit_cast(Bits, nearest) - (std::abs(static_cast<W>(nearest)) > std::abs(exact) ? 1 : 0);
    const auto toward_zero = __builtin_bit_cast(To, inner);
    const auto away = __builtin_bit_cast(To, static_cast<Bits>(inner + 1));
    switch (rounding) {
        case Rounding::kFloor:
            return exact < 0 ? away : toward_zero;
        case Rounding::kCeil:
            return exact > 0 ? away : toward_zero;
        case Rounding::kAway:
            return exact - static_cast<W>(toward_zero) == static_cast<W>(away) - exact ? away : nearest;
        case Rounding::kOdd:
            return inner % 2 == 0 ? away : toward_zero;
        default:
            return toward_zero;
    }
}

template <typename W>
void NarrowDirected(Rounding rounding, const Array& dst, int64_t first, int64_t count, const W* values) {
    WithType(dst.type, [&](auto kind) {
        if constexpr (!std::is_integral_v<decltype(kind)>) {
            for (int64_t lane = 0; lane < count; ++lane) {
                kind = ToNarrower<decltype(kind)>(rounding, values[lane]);
                std::memcpy(static_cast<uint8_t*>(dst.data) + ((first + lane) * sizeof(kind)), &kind, sizeof(kind));
            }
        }
    });
}

// W holds every value of the source exactly.
template <typename W>
void CastThrough(Rounding rounding, int64_t count, const Array& dst, const Array& src) {
    const bool is_whole = IsInteger(dst.type) || (dst.type == src.type && rounding != Rounding::kNone);
    std::array<W, kChunk> values;
    for (int64_t first = 0; first < count; first += kChunk) {
        const int64_t lanes = std::min(kChunk, count - first);
        Widen(src, first, lanes, values.data());
        if (is_whole) {
            MakeWhole(rounding, values.data(), lanes);
        }
        if (is_whole || rounding <= Rounding::kEven) {
            Narrow(dst, first, lanes, values.data());
        } else {
            NarrowDirected(rounding, dst, first, lanes, values.data());
        }
    }
}

}  // namespace

void CastArray(Rounding rounding, int64_t count, const Array& dst, const Array& src) {
    if (src.type == Type::kI64 || src.type == Type::kU64) {
        CastThrough<long double>(rounding, count, dst, src);
    } else if (src.type == Type::kI32 || src.type == Type::kU32 || src.type == Type::kDouble) {
        CastThrough<double>(rounding, count, dst, src);
    } else {
        CastThrough<float>(rounding, count, dst, src);
    }
}

void ConvertScalar(Rounding rounding, const Operand& value, Type type, void* result) {
    uint64_t bits = value.bits;
    CastArray(rounding, 1, {type, result}, {value.type, &bits});
}

}  // namespace tilescope
