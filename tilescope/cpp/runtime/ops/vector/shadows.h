// How unset bits pass from the sources of an element-wise call to its result.
#ifndef TILESCOPE_RUNTIME_SHADOWS_H
#define TILESCOPE_RUNTIME_SHADOWS_H

#include <array>
#include <cstdint>
#include <cstring>

#include "../../machine/memory.h"
#include "numbers.h"

namespace tilescope {

// A stretch of one source.
struct Input {
    Array values;
    const uint8_t* shadow = nullptr;  // only if any of it is unset
    int64_t size = 0;

    uint64_t Bits(int64_t lane) const { return Word(values.data, values.is_scalar ? 0 : lane); }
    uint64_t UnsetBits(int64_t lane) const { return shadow == nullptr ? 0 : Word(shadow, lane); }
    bool IsSetZero(int64_t lane) const { return size != 0 && (Bits(lane) | UnsetBits(lane)) == 0; }

    uint64_t Word(const void* array, int64_t lane) const {
        uint64_t word = 0;
        if (size != 0) {
            std::memcpy(&word, static_cast<const uint8_t*>(array) + (lane * size), size);
        }
        return word;
    }
};
using Inputs = std::array<Input, 3>;

// Before the values, which an operation in place would overwrite.
void CarryShadow(Op op, const Inputs& inputs, int64_t count, Cells dst, int64_t size);

}  // namespace tilescope

#endif
