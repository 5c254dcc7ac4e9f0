// Cast, in each of its rounding modes. An integer that is out of range saturates, and a float becomes infinite.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <type_traits>

#include "numbers.h"

namespace tilescope {
namespace {

template <typename W>
W ToWhole(Rounding rounding, W value) {
    switch (rounding) {
        case Rounding::kFloor:
            return std::floor(value);
        case Rounding::kCeil:
            return std::ceil(value);
        case Rounding::kAway:
            return std::round(value);
        case Rounding::kTrunc:
            return std::trunc(value);
        default:
            return std::rint(value);
    }
}

// Chooses between the two floats either side of `exact`, whose bits are neighbours too.
template <typename To, typename W>
To ToNarrower(Rounding rounding, W exact) {
    using Bits = std::conditional_t<sizeof(To) == 2, uint16_t, std::conditional_t<sizeof(To) == 4, uint32_t, uint64_t>>;
    const auto nearest = static_cast<To>(exact);
    if (rounding <= Rounding::kEven || static_cast<W>(nearest) == exact || std::isnan(exact)) {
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

// W holds every value of the source exactly.
template <typename W, typename To>
void CastChunk(Rounding rounding, bool keeps_type, const W* values, int64_t count, To* results) {
    for (int64_t lane = 0; lane < count; ++lane) {
        if constexpr (std::is_integral_v<To>) {
            results[lane] = Converted<To>(ToWhole(rounding, values[lane]));
        } else if (keeps_type) {
            results[lane] =
                static_cast<To>(rounding == Rounding::kNone ? values[lane] : ToWhole(rounding, values[lane]));
        } else if constexpr (sizeof(To) > sizeof(W)) {
            results[lane] = values[lane];
        } else {
            results[lane] = ToNarrower<To>(rounding, values[lane]);
        }
    }
}

template <typename W>
void CastThrough(Rounding rounding, int64_t count, const Array& dst, const Array& src) {
    WithType(dst.type, [&](auto kind) {
        using To = decltype(kind);
        std::array<W, kChunk> values;
        std::array<To, kChunk> results;
        for (int64_t first = 0; first < count; first += kChunk) {
            const int64_t lanes = std::min(kChunk, count - first);
            Widen(src, first, lanes, values.data());
            CastChunk(rounding, dst.type == src.type, values.data(), lanes, results.data());
            std::memcpy(static_cast<uint8_t*>(dst.data) + (first * sizeof(To)), results.data(), lanes * sizeof(To));
        }
    });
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
