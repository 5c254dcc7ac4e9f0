// Calls that move values from lane to lane, or fold lanes together.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "../vector/numbers.h"
#include "function.h"
#include "lanes.h"

namespace tilescope {
namespace {

Vector WithSize(Vector vector, int size) {
    vector.size = size;
    return vector;
}

// As a binary tree, each sum rounded to the result's type. The total ends up in the first.
void AddUp(Type type, int size, uint8_t* values, int count) {
    std::array<uint8_t, kRegisterBytes> odd;
    for (int64_t left = count / 2; left > 0; left /= 2) {
        for (int64_t pair = 0; pair < left; ++pair) {
            std::memcpy(&odd[pair * size], values + (((2 * pair) + 1) * size), size);
            std::memmove(values + (pair * size), values + (2 * pair * size), size);
        }
        Apply(Op::kAdd, left, {type, values}, {{{type, values}, {type, odd.data()}, {}}});
    }
}

// The first NaN wins, and +0 counts as more than -0.
template <typename Number>
bool Beats(Fold fold, Number value, Number best) {
    if constexpr (std::is_floating_point_v<Number>) {
        if (std::isnan(best) || std::isnan(value)) {
            return !std::isnan(best);
        }
        if (value == best) {
            return std::signbit(value) != std::signbit(best) && std::signbit(value) == (fold == Fold::kMin);
        }
    }
    return fold == Fold::kMax ? value > best : value < best;
}

// What a lane that is off counts as.
uint64_t NeutralBits(Fold fold, Type type) {
    uint64_t bits = 0;
    WithType(type, [&](auto kind) {
        using Limits =
            std::numeric_limits<std::conditional_t<std::is_integral_v<decltype(kind)>, decltype(kind), float>>;
        const auto most = Limits::has_infinity ? Limits::infinity() : Limits::max();
        const auto least = Limits::has_infinity ? -most : Limits::lowest();
        kind = static_cast<decltype(kind)>(fold == Fold::kSum ? 0 : (fold == Fold::kMax ? least : most));
        std::memcpy(&bits, &kind, sizeof(kind));
    });
    return bits;
}

int BestLane(Fold fold, Elements& source, int first, int count) {
    int best = 0;
    WithWide(source.type, [&](auto wide) {
        std::array<decltype(wide), kRegisterBytes> numbers;
        Widen(source.AsInput().values, first, count, numbers.data());
        for (int lane = 1; lane < count; ++lane) {
            best = Beats(fold, numbers[lane], numbers[best]) ? lane : best;
        }
    });
    return first + best;
}

}  // namespace

void SpreadLane(const Call& call, bool takes_last, LaneMask mask, const Vector& dst, const Vector& src) {
    Instruction(call);
    Elements source(src);
    Elements result = Elements::Zeros(dst);
    for (int lane = 0; lane < result.lanes; ++lane) {
        result.Take(lane, source, takes_last ? source.lanes - 1 : 0);
    }
    result.WriteTo(dst, mask);
}

void InterleaveRegisters(const Call& call, bool merges, int size, const Vector (&targets)[2],
                         const Vector (&sources)[2]) {
    Instruction(call);
    std::array<Elements, 2> from{Elements(WithSize(sources[0], size)), Elements(WithSize(sources[1], size))};
    std::array<Elements, 2> to = from;
    const int lanes = from[0].lanes;
    for (int place = 0; place < 2 * lanes; ++place) {  // in the order in which they alternate
        if (merges) {
            to[place / lanes].Take(place % lanes, from[place % 2], place / 2);
        } else {
            to[place % 2].Take(place / 2, from[place / lanes], place % lanes);
        }
    }
    to[0].WriteTo(targets[0]);
    to[1].WriteTo(targets[1]);
}

void PackRegister(const Call& call, bool is_high, const Vector& dst, const Vector& src) {
    Instruction(call);
    Elements source(src);
    Elements result = Elements::Zeros(dst);
    for (int lane = 0; lane < source.lanes; ++lane) {
        result.Take((is_high ? result.lanes - source.lanes : 0) + lane, source, lane);
    }
    result.WriteTo(dst);
}

void UnpackRegister(const Call& call, bool is_high, const Vector& dst, const Vector& src) {
    Instruction(call);
    Elements source(src);
    Elements result = Elements::Zeros(dst);
    for (int lane = 0; lane < result.lanes; ++lane) {
        const int from = (is_high ? source.lanes - result.lanes : 0) + lane;
        result.Set(lane, source.Integer(from), static_cast<int>(src.type) % 2 == 1 && source.UnsetBits(from) != 0);
        result.Take(lane, source, from);
    }
    result.WriteTo(dst);
}

void PickLanes(const Call& call, const Vector& dst, const Vector& src, const Vector& indices) {
    Instruction(call);
    Elements source(src);
    const Elements places(indices);
    Elements result = Elements::Zeros(dst);
    for (int lane = 0; lane < std::min(result.lanes, places.lanes); ++lane) {
        result.Take(lane, source, static_cast<int>(places.Bits(lane) % source.lanes));
        if (places.UnsetBits(lane) != 0) {
            result.Set(lane, result.Bits(lane), true);
        }
    }
    result.Inherit(places.source);
    result.WriteTo(dst);
}

void SqueezeRegister(const Call& call, bool counts_bytes, const Register& mask, const Vector& dst, const Vector& src) {
    if (!Instruction(call) && counts_bytes) {
        Stop(Ending::kNeedsValues);
    }
    Elements source(src);
    Elements result = Elements::Zeros(dst);
    int kept = 0;
    bool is_doubtful = false;  // after an unset bit, nothing tells where a lane goes
    for (int lane = 0; lane < source.lanes; ++lane) {
        is_doubtful |= IsUnset(mask, lane * MaskStep(src));
        if (is_doubtful) {
            result.Set(kept, source.Bits(lane), true);
            result.Inherit(mask.unset_source);
        } else if (IsOn(mask, lane * MaskStep(src))) {
            result.Take(kept, source, lane);
        }
        kept += IsOn(mask, lane * MaskStep(src)) ? 1 : 0;
    }
    if (counts_bytes) {
        VectorUnit().last_squeezed = int64_t{kept} * src.size;
    }
    result.WriteTo(dst);
}

void CountLanesBefore(const Call& call, const Register& mask, const Vector& dst) {
    Instruction(call);
    Elements result = Elements::Zeros(dst);
    for (int lane = 1; lane < result.lanes; ++lane) {
        const int bit = (lane - 1) * MaskStep(dst);
        result.Set(lane, result.Bits(lane - 1) + (IsOn(mask, bit) ? 1 : 0),
                   result.UnsetBits(lane - 1) != 0 || IsUnset(mask, bit));
    }
    result.source = mask.unset_source;
    result.WriteTo(dst);
}

void CountValues(const Call& call, int bin, bool accumulates, const Register& mask, const Vector& dst,
                 const Vector& src) {
    Instruction(call);
    const Elements source(src);
    Elements result(dst);
    std::array<uint64_t, 256> counts{};
    bool is_unset = false;
    for (int lane = 0; lane < source.lanes; ++lane) {
        counts[source.Bits(lane) % counts.size()] += IsOn(mask, lane) ? 1 : 0;
        is_unset |= IsUnset(mask, lane) || (IsOn(mask, lane) && source.UnsetBits(lane) != 0);
    }
    for (size_t value = 1; accumulates && value < counts.size(); ++value) {
        counts[value] += counts[value - 1];
    }
    for (int lane = 0; lane < result.lanes; ++lane) {
        result.Set(lane, result.Bits(lane) + counts[(bin * result.lanes) + lane],
                   is_unset || result.UnsetBits(lane) != 0);
    }
    result.Inherit(source.source);
    result.WriteTo(dst);
}

void ReduceRegister(const Call& call, Fold fold, Group group, const Register& mask, const Vector& dst,
                    const Vector& src) {
    if (src.type == Type::kOther) {
        Lacks(call, "this call for this element type");
    }
    if (!Instruction(call, src.type, dst.type)) {
        return;
    }
    Elements source(src);
    const uint64_t neutral = NeutralBits(fold, src.type);
    for (int lane = 0; lane < source.lanes; ++lane) {
        if (const int bit = lane * MaskStep(src); !IsOn(mask, bit) || IsUnset(mask, bit)) {
            source.Set(lane, neutral, IsUnset(mask, bit));
        }
    }
    const int in_block = static_cast<int>(kBlock) / src.size;
    const int count = group == Group::kRepeat ? source.lanes : (group == Group::kBlock ? in_block : 2);
    Elements result = Elements::Zeros(dst);
    for (int first = 0; first < source.lanes; first += count) {
        const bool is_unset = AnyUnset(source.At(first).shadow, int64_t{count} * src.size);
        if (fold == Fold::kSum) {
            std::array<uint64_t, size_t{2} * kRegisterBytes / sizeof(uint64_t)> sums;
            CastArray(Rounding::kNone, count, {dst.type, sums.data()}, {src.type, source.At(first).data});
            AddUp(dst.type, dst.size, reinterpret_cast<uint8_t*>(sums.data()), count);
            result.Set(first / count, sums[0], is_unset);
            continue;
        }
        const int best = BestLane(fold, source, first, count);
        result.Set(first / count, source.Bits(best), is_unset);
        if (group == Group::kRepeat) {
            result.Set(1, best, is_unset);
        }
    }
    result.source = std::max(source.source, mask.unset_source);
    result.WriteTo(dst);
}

}  // namespace tilescope
