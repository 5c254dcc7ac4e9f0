// A register's elements in order, whether it is one register or two.
#ifndef TILESCOPE_RUNTIME_REGISTER_LANES_H
#define TILESCOPE_RUNTIME_REGISTER_LANES_H

#include <cstdint>
#include <cstring>

#include "../../../include/kernel/registers/register_calls.h"
#include "../../machine/memory.h"
#include "../vector/shadows.h"

namespace tilescope {

inline int LanesOf(const Vector& vector) { return kRegisterBytes * vector.count / vector.size; }
inline int MaskStep(const Vector& vector) { return vector.size / vector.count; }  // bits from lane to lane

// An element obeys the bit of its first byte.
inline bool IsOn(const Register& mask, int bit) { return (mask.bytes[bit] & 1U) != 0; }
inline bool IsUnset(const Register& mask, int bit) { return (mask.shadow[bit] & 1U) != 0; }

// The latest of the loads that the operands of the instruction in progress come from.
inline uint32_t operands_load = 0;

// A copy, so that a call's destination may be one of its sources.
class Elements {
  public:
    explicit Elements(const Vector& vector);
    static Elements Zeros(const Vector& like) { return Elements({}, like); }

    Cells At(int lane) { return Cells{data_, shadow_} + (int64_t{lane} * size); }
    uint64_t Bits(int lane) const { return Word(data_, lane); }
    uint64_t UnsetBits(int lane) const { return Word(shadow_, lane); }
    int64_t Integer(int lane) const;
    void Set(int lane, uint64_t bits, bool is_unset);
    void Take(int lane, Elements& from, int their_lane);  // as many low bytes as both have
    Input AsInput();
    void Inherit(int other_source) { source = source < 0 ? other_source : source; }

    // Puts the lanes that the mask has on into the register. Lane i obeys the bit `first_bit + i * step`.
    void WriteTo(const Vector& dst, LaneMask mask = {}, int step = 0, int first_bit = 0);

    Type type;
    int size;
    int lanes;
    int source = -1;  // as Register::unset_source

  private:
    Elements(std::nullptr_t, const Vector& like);
    uint64_t Word(const uint8_t* array, int lane) const {
        uint64_t word = 0;
        CopyElement(reinterpret_cast<uint8_t*>(&word), array + (int64_t{lane} * size), size);
        return word;
    }
    static void CopyElement(uint8_t* to, const uint8_t* from, int bytes) {
        // clang-format off
        switch (bytes) {  // a copy of a known size is one instruction
            case 1: *to = *from; break;
            case 2: std::memcpy(to, from, 2); break;
            case 4: std::memcpy(to, from, 4); break;
            default: std::memcpy(to, from, 8);
        }
        // clang-format on
    }

    alignas(kBlock) uint8_t data_[2 * kRegisterBytes];
    alignas(kBlock) uint8_t shadow_[2 * kRegisterBytes];
};

}  // namespace tilescope

#endif
