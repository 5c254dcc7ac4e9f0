// What the stand-ins take and the device's compiler does not. Such a stand-in calls one of these, and
// rules/device_code.py reports the line that calls it, if that is device code. Each is named as its rule in rules.toml.
#ifndef TILESCOPE_KERNEL_REFUSALS_H
#define TILESCOPE_KERNEL_REFUSALS_H

#include <cstdint>
#include <type_traits>

namespace tilescope {

// NOLINTBEGIN(readability-identifier-naming)
namespace refused {
constexpr void bfloat16_cast() {}
constexpr void free_const_tensor() {}
constexpr void half_arithmetic() {}
constexpr void older_scalar_type() {}
constexpr void queue_depth() {}
constexpr void scalar_barrier() {}
constexpr void scalar_type() {}
constexpr void unsigned_float_cast() {}
}  // namespace refused
// NOLINTEND(readability-identifier-naming)

// A constructor's parameter is wide in a run, to see what does not fit. While device code is judged, it has the type
// that the vendor declares for the chip, so that the compiler tells what narrows in braces.
template <typename Late>
inline constexpr int kJudgedArchitecture = 0;
template <typename Late, typename T, typename On950 = T>
using Declared = std::conditional_t<kJudgedArchitecture<Late> == 0, int64_t,
                                    std::conditional_t<kJudgedArchitecture<Late> == 3510, On950, T>>;

}  // namespace tilescope

// Before such a constructor, and for each such parameter.
#define TILESCOPE_LATE template <typename Late = void>
#define TILESCOPE_DECLARED(...) ::tilescope::Declared<Late, __VA_ARGS__>

#endif
