// The 950's random numbers.
#ifndef TILESCOPE_KERNEL_PHILOX_H
#define TILESCOPE_KERNEL_PHILOX_H

#include <cstdint>

#include "../core/tensors.h"

namespace AscendC {

using PhiloxKey = uint32_t[2];
using PhiloxCounter = uint32_t[4];
struct PhiloxRandomParams {
    uint32_t stride;
    uint32_t row;
    uint32_t column;
};

}  // namespace AscendC

namespace tilescope {
void FillRandom(const Call& call, int rounds, const Operand& dst, const uint32_t* key, const uint32_t* counter,
                AscendC::PhiloxRandomParams rows);
}

namespace AscendC {

template <uint16_t rounds = 7, typename T>
void PhiloxRandom(const LocalTensor<T>& dst, const PhiloxKey& key, const PhiloxCounter& counter,
                  const PhiloxRandomParams& params, TILESCOPE_SITE) {
    FillRandom(TILESCOPE_CALL, rounds, dst, key, counter, params);
}
template <uint16_t rounds = 7, typename T>
void PhiloxRandom(const LocalTensor<T>& dst, const PhiloxKey& key, const PhiloxCounter& counter, uint16_t count,
                  TILESCOPE_SITE) {
    FillRandom(TILESCOPE_CALL, rounds, dst, key, counter, {0, 1, count});
}

}  // namespace AscendC

#endif
