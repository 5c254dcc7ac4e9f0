// Element types that kernels name for dtypes that Tilescope lacks. They can be moved, and only int4b_t can be cast.
#ifndef TILESCOPE_KERNEL_OTHER_TYPES_H
#define TILESCOPE_KERNEL_OTHER_TYPES_H

#include <cstdint>

#include "short_floats.h"

namespace tilescope {

template <int kind>
struct OpaqueByte {
    uint8_t bits;
};

template <typename T>
struct Complex {
    T real;
    T imag;

    Complex() = default;
    constexpr Complex(T real_part, T imaginary_part = 0) : real(real_part), imag(imaginary_part) {}
};

}  // namespace tilescope

using int4b_t = tilescope::OpaqueByte<0>;
using int4x2_t = tilescope::OpaqueByte<1>;
using hifloat8_t = tilescope::OpaqueByte<2>;
using fp8_e4m3fn_t = tilescope::OpaqueByte<3>;
using fp8_e5m2_t = tilescope::OpaqueByte<4>;
using fp8_e8m0_t = tilescope::OpaqueByte<5>;
using fp4x2_e1m2_t = tilescope::OpaqueByte<6>;
using fp4x2_e2m1_t = tilescope::OpaqueByte<7>;
using complex32 = tilescope::Complex<half>;
using complex64 = tilescope::Complex<float>;

namespace AscendC {
using ::complex32;
using ::complex64;
using ::int4b_t;
}  // namespace AscendC

namespace tilescope {

// How many elements share one T. Counts and offsets of int4b_t are in half bytes.
template <typename T>
inline constexpr int kSharing = 1;
template <>
inline constexpr int kSharing<int4b_t> = 2;

}  // namespace tilescope

#endif
