#include "lanes.h"

#include <algorithm>

#include "../vector/numbers.h"

namespace tilescope {

Elements::Elements(std::nullptr_t, const Vector& like) : type(like.type), size(like.size), lanes(LanesOf(like)) {
    std::memset(data_, 0, int64_t{lanes} * size);
    std::memset(shadow_, 0, int64_t{lanes} * size);
}

Elements::Elements(const Vector& vector)
    : type(vector.type), size(vector.size), lanes(size == 0 ? 0 : LanesOf(vector)) {
    if (vector.parts == nullptr) {
        std::memset(shadow_, 0, int64_t{lanes} * size);
        for (int lane = 0; lane < lanes; ++lane) {
            CopyElement(At(lane).data, reinterpret_cast<const uint8_t*>(&vector.bits), size);
        }
        return;
    }
    source = vector.parts[0].unset_source;
    operands_load = std::max(operands_load, vector.parts->load);
    if (vector.count == 1) {
        std::memcpy(data_, vector.parts->bytes, kRegisterBytes);
        std::memcpy(shadow_, vector.parts->shadow, kRegisterBytes);
        return;
    }
    const int half = size / 2;
    for (int piece = 0; piece < 2 * lanes; ++piece) {
        const int from = piece / 2 * half;
        const int to = piece * half;
        CopyElement(&data_[to], &vector.parts[piece % 2].bytes[from], half);
        CopyElement(&shadow_[to], &vector.parts[piece % 2].shadow[from], half);
    }
}

int64_t Elements::Integer(int lane) const {
    const int spare = 64 - (8 * size);
    const bool is_signed = IsInteger(type) && static_cast<int>(type) % 2 == 1;
    return is_signed ? static_cast<int64_t>(Bits(lane) << spare) >> spare : static_cast<int64_t>(Bits(lane));
}

void Elements::Set(int lane, uint64_t bits, bool is_unset) {
    const uint64_t unset = is_unset ? UINT64_MAX : 0;
    CopyElement(At(lane).data, reinterpret_cast<const uint8_t*>(&bits), size);
    CopyElement(At(lane).shadow, reinterpret_cast<const uint8_t*>(&unset), size);
}

void Elements::Take(int lane, Elements& from, int their_lane) {
    CopyElement(At(lane).data, from.At(their_lane).data, std::min(size, from.size));
    CopyElement(At(lane).shadow, from.At(their_lane).shadow, std::min(size, from.size));
    Inherit(from.source);
}

Input Elements::AsInput() {
    return {{type, data_}, AnyUnset(shadow_, int64_t{lanes} * size) ? shadow_ : nullptr, size};
}

void Elements::WriteTo(const Vector& dst, LaneMask mask, int step, int first_bit) {
    step = step == 0 ? MaskStep(dst) : step;
    for (int lane = 0; mask.bits != nullptr && lane < lanes; ++lane) {
        const int bit = first_bit + (lane * step);
        if (IsUnset(*mask.bits, bit)) {
            Set(lane, Bits(lane), true);
            Inherit(mask.bits->unset_source);
        } else if (!IsOn(*mask.bits, bit) && !mask.merges) {
            Set(lane, 0, false);
        }
    }
    if (mask.bits != nullptr && mask.merges) {
        Elements before(dst);
        for (int lane = 0; lane < lanes; ++lane) {
            if (const int bit = first_bit + (lane * step); !IsOn(*mask.bits, bit) && !IsUnset(*mask.bits, bit)) {
                Take(lane, before, lane);
            }
        }
    }
    dst.parts->load = operands_load;
    dst.parts->unset_source = source >= 0 && AnyUnset(shadow_, int64_t{lanes} * size) ? source : -1;
    if (dst.count == 1) {
        std::memcpy(dst.parts->bytes, data_, kRegisterBytes);
        std::memcpy(dst.parts->shadow, shadow_, kRegisterBytes);
        return;
    }
    const int half = size / 2;
    for (int piece = 0; piece < 2 * lanes; ++piece) {
        const int from = piece * half;
        const int to = piece / 2 * half;
        CopyElement(&dst.parts[piece % 2].bytes[to], &data_[from], half);
        CopyElement(&dst.parts[piece % 2].shadow[to], &shadow_[from], half);
    }
}

// As a cast in C++ would convert it.
Vector Spread(const LaneScalar& scalar, const Vector& like) {
    Vector spread = like;
    spread.parts = nullptr;
    uint64_t bits = spread.bits = scalar.value.bits;
    const Type given = scalar.value.type;
    if (given == like.type || given == Type::kOther || (IsInteger(given) && IsInteger(like.type) && like.size < 8)) {
        return spread;
    }
    if (like.type == Type::kOther) {  // a real number as a complex one, or the bits of a byte
        spread.bits = 0;
        CastArray(Rounding::kEven, 1,
                  {like.size == 1 ? Type::kU8 : (like.size == 4 ? Type::kHalf : Type::kFloat), &spread.bits},
                  {given, &bits});
    } else if (IsInteger(given) && IsInteger(like.type)) {
        Widen({given, &bits}, 0, 1, &spread.bits);
    } else {
        CastArray(IsInteger(like.type) ? Rounding::kTrunc : Rounding::kEven, 1, {like.type, &spread.bits},
                  {given, &bits});
    }
    return spread;
}

}  // namespace tilescope
