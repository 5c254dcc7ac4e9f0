// float4 and its kin: a few elements that a thread loads and stores as one.
#ifndef TILESCOPE_KERNEL_SHORT_VECTORS_H
#define TILESCOPE_KERNEL_SHORT_VECTORS_H

#include <cstdint>

#include "../core/short_floats.h"

namespace tilescope {

template <typename T, int count>
struct ShortVector;
template <typename T>
struct alignas(2 * sizeof(T)) ShortVector<T, 2> {
    T x, y;
};
template <typename T>
struct ShortVector<T, 3> {
    T x, y, z;
};
template <typename T>
struct alignas(sizeof(T) == 8 ? 8 : 4 * sizeof(T)) ShortVector<T, 4> {
    T x, y, z, w;
};

template <typename T>
inline constexpr bool kIsPair = false;
template <typename T>
inline constexpr bool kIsPair<ShortVector<T, 2>> = true;

#define TILESCOPE_PAIRWISE(sign)                                                        \
    template <typename T>                                                               \
    ShortVector<T, 2> operator sign(ShortVector<T, 2> a, ShortVector<T, 2> b) {         \
        return {static_cast<T>(a.x sign b.x), static_cast<T>(a.y sign b.y)};            \
    }                                                                                   \
    template <typename T>                                                               \
    ShortVector<T, 2>& operator sign## = (ShortVector<T, 2> & a, ShortVector<T, 2> b) { \
        return a = a sign b;                                                            \
    }
TILESCOPE_PAIRWISE(+)
TILESCOPE_PAIRWISE(-)
TILESCOPE_PAIRWISE(*)
TILESCOPE_PAIRWISE(/)
#undef TILESCOPE_PAIRWISE

}  // namespace tilescope

#define TILESCOPE_SHORT_VECTORS(name, T)                               \
    using name##2 = tilescope::ShortVector<T, 2>;                      \
    using name##3 = tilescope::ShortVector<T, 3>;                      \
    using name##4 = tilescope::ShortVector<T, 4>;                      \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; }         \
    inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
TILESCOPE_SHORT_VECTORS(char, int8_t)
TILESCOPE_SHORT_VECTORS(uchar, uint8_t)
TILESCOPE_SHORT_VECTORS(short, int16_t)
TILESCOPE_SHORT_VECTORS(ushort, uint16_t)
TILESCOPE_SHORT_VECTORS(int, int32_t)
TILESCOPE_SHORT_VECTORS(uint, uint32_t)
TILESCOPE_SHORT_VECTORS(long, int64_t)
TILESCOPE_SHORT_VECTORS(ulong, uint64_t)
TILESCOPE_SHORT_VECTORS(longlong, long long)
TILESCOPE_SHORT_VECTORS(ulonglong, unsigned long long)
TILESCOPE_SHORT_VECTORS(float, float)
#undef TILESCOPE_SHORT_VECTORS

using half2 = tilescope::ShortVector<half, 2>;
using bfloat16x2_t = tilescope::ShortVector<bfloat16_t, 2>;
inline half2 make_half2(half x, half y) { return {x, y}; }
inline bfloat16x2_t make_bfloat162(bfloat16_t x, bfloat16_t y) { return {x, y}; }

#endif
