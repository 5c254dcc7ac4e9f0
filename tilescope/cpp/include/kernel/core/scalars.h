// Facts of the launch, constants, type traits and scalar helpers.
#ifndef TILESCOPE_KERNEL_SCALARS_H
#define TILESCOPE_KERNEL_SCALARS_H

#include <cstdint>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../vector/arithmetic.h"
#include "language.h"
#include "runtime_calls.h"

namespace AscendC {

constexpr int32_t AIC = 1;
constexpr int32_t AIV = 2;
constexpr uint16_t ONE_BLK_SIZE = 32;
constexpr uint32_t ONE_BLOCK_SIZE = 32;
constexpr uint32_t VECTOR_REG_WIDTH = 256;
constexpr int32_t DEFAULT_C0_SIZE = 32;
constexpr int32_t BLOCK_CUBE = 16;
constexpr uint16_t ONE_REPEAT_BYTE_SIZE = 256;
constexpr uint8_t ONE_BYTE_BIT_SIZE = 8;
constexpr uint8_t MAX_REPEAT_TIMES = 255;
constexpr int32_t DEFAULT_BLK_NUM = 8;
constexpr uint8_t DEFAULT_BLK_STRIDE = 1;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;
constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4;
constexpr uint8_t ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr uint32_t B16_DATA_NUM_PER_BLOCK = 16;
constexpr uint32_t B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128;
constexpr int32_t B32_DATA_NUM_PER_REPEAT = 64;
constexpr uint32_t ONE_BLK_FLOAT_NUM = 8;
constexpr uint32_t ONE_BLK_HALF_NUM = 16;
constexpr uint32_t ONE_REPEAT_FLOAT_SIZE = 64;
constexpr uint32_t ONE_REPEAT_HALF_SIZE = 128;
constexpr uint64_t FULL_MASK = UINT64_MAX;

inline int64_t GetBlockIdx() {
    return (tilescope::BlockIndex() * tilescope::SubBlockCount()) + tilescope::SubBlockIndex();
}
inline int64_t GetBlockNum() { return tilescope::BlockCount(); }
inline int64_t GetSubBlockIdx() { return tilescope::SubBlockIndex(); }
inline int64_t GetSubBlockNum() { return tilescope::SubBlockCount(); }
inline int64_t GetTaskRatio() { return GetSubBlockNum(); }
inline int64_t GetTaskRation() { return GetSubBlockNum(); }
inline int64_t GetSystemCycle() { return 0; }
inline uint32_t GetRuntimeUBSize() { return tilescope::UbBytes(); }
constexpr uint32_t GetUBSizeInBytes() { return 248 * 1024; }  // only the 950 has this call
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
constexpr uint32_t GetVecLen() { return ONE_REPEAT_BYTE_SIZE; }

// The workspace argument already points past the system's part.
inline uint8_t* GetUserWorkspace(uint8_t* /*workspace*/) { return tilescope::Workspace(); }
inline uint8_t* GetSysWorkSpacePtr() { return tilescope::Workspace(); }
inline void SetSysWorkspace(uint8_t* /*workspace*/) {}
inline void SetSysWorkspaceForce(uint8_t* /*workspace*/) {}
inline void OOMCheckAddrRange(const void* /*address*/, uint64_t /*bytes*/) {}
inline void Trap(TILESCOPE_SITE) { tilescope::Abort(TILESCOPE_CALL, "The kernel calls Trap."); }

constexpr int32_t CeilDivision(int32_t number, int32_t by) {
    return by == 0 ? 0 : static_cast<int32_t>((int64_t{number} + by - 1) / by);
}
constexpr uint32_t DivCeil(uint32_t number, uint32_t by) { return by == 0 ? 0 : (number + by - 1) / by; }
constexpr uint32_t Ceil(uint32_t number, uint32_t by) { return DivCeil(number, by); }
constexpr uint32_t AlignUp(uint32_t number, uint32_t to) { return DivCeil(number, to) * to; }

template <typename T>
constexpr float ToFloat(const T& value) {
    return static_cast<float>(value);
}
constexpr bfloat16_t ToBfloat16(float value) { return value; }
constexpr bfloat16_t Cast(float value) { return value; }
constexpr float Cast(bfloat16_t value) { return value; }

template <typename T, typename U = float,
          typename = std::enable_if_t<tilescope::kTypeOf<T> == tilescope::Type::kBFloat16>>
constexpr U Cast(const T& value) {
    return value;
}
template <typename T, typename U, RoundMode mode>
U Cast(T value) {
    U result;
    ConvertScalar(static_cast<tilescope::Rounding>(mode), tilescope::Scalar(value), tilescope::kTypeOf<U>, &result);
    return result;
}
template <typename T, typename U, RoundMode mode>
U ScalarCast(T value) {
    return Cast<T, U, mode>(value);
}
template <typename T>
uint64_t GetScalarBitcodeValue(T value) {
    return tilescope::Scalar(value).bits;
}

template <int bit>
int64_t GetBitCount(uint64_t word) {
    return __builtin_popcountll(bit == 0 ? ~word : word);
}
template <int bit>
int64_t GetSFFValue(uint64_t word) {
    return __builtin_ffsll(static_cast<int64_t>(bit == 0 ? ~word : word)) - 1;
}
inline int64_t CountLeadingZero(uint64_t word) { return word == 0 ? 64 : __builtin_clzll(word); }
inline int64_t CountBitsCntSameAsSignBit(int64_t word) {
    return word == 0 || word == -1 ? -1 : __builtin_clrsbll(word);
}
template <int bit>
int64_t ScalarGetCountOfValue(uint64_t word) {
    return GetBitCount<bit>(word);
}
template <int bit>
int64_t ScalarGetSFFValue(uint64_t word) {
    return GetSFFValue<bit>(word);
}
inline int64_t ScalarCountLeadingZero(uint64_t word) { return CountLeadingZero(word); }

template <typename T>
struct NumericLimits {
#define TILESCOPE_LIMIT(Name, value)            \
    static constexpr T Name() { return value; } \
    static void Name(const LocalTensor<T>& dst, int64_t count, TILESCOPE_SITE) { Duplicate(dst, Name(), count, site); }
    TILESCOPE_LIMIT(Max, std::numeric_limits<T>::max())
    TILESCOPE_LIMIT(Min, std::numeric_limits<T>::min())
    TILESCOPE_LIMIT(Lowest, std::numeric_limits<T>::lowest())
    TILESCOPE_LIMIT(Infinity, std::numeric_limits<T>::infinity())
    TILESCOPE_LIMIT(NegativeInfinity, -std::numeric_limits<T>::infinity())
    TILESCOPE_LIMIT(QuietNaN, std::numeric_limits<T>::quiet_NaN())
    TILESCOPE_LIMIT(DeNormMin, std::numeric_limits<T>::denorm_min())
#undef TILESCOPE_LIMIT
};

template <typename T>
using PrimT = T;
template <typename T, typename U>
struct IsSameType : std::is_same<T, U> {};
template <bool condition, typename T, typename U>
struct Conditional : std::conditional<condition, T, U> {};
template <typename T, typename... Allowed>
constexpr bool SupportType() {
    return (std::is_same_v<T, Allowed> || ...);
}

namespace Std {
// clang-format off
using std::conditional, std::conditional_t, std::enable_if, std::enable_if_t, std::integral_constant,
      std::bool_constant, std::true_type, std::false_type, std::is_same, std::is_same_v, std::is_base_of,
      std::is_base_of_v, std::is_convertible, std::is_convertible_v, std::is_integral, std::is_integral_v,
      std::is_const, std::is_const_v, std::is_pointer, std::is_pointer_v, std::is_void, std::is_void_v,
      std::remove_cv, std::remove_cv_t, std::remove_const, std::remove_const_t, std::remove_reference,
      std::remove_reference_t, std::remove_pointer, std::remove_pointer_t, std::tuple, std::tuple_size,
      std::tuple_size_v, std::tuple_element, std::make_tuple, std::get, std::tie, std::forward, std::move,
      std::is_array, std::is_array_v, std::is_reference, std::is_reference_v, std::remove_volatile,
      std::remove_volatile_t, std::add_const, std::add_const_t, std::add_cv, std::add_cv_t, std::add_volatile,
      std::add_volatile_t, std::add_pointer, std::add_pointer_t, std::add_lvalue_reference, std::add_lvalue_reference_t,
      std::add_rvalue_reference, std::add_rvalue_reference_t, std::forward_as_tuple, std::make_integer_sequence,
      std::index_sequence_for, std::declval,
      std::index_sequence, std::make_index_sequence, std::integer_sequence, std::sqrt, std::abs, ::min, ::max;
// clang-format on

template <typename T, typename U>
using IsSame = is_same<T, U>;
template <typename T, typename... Others>
inline constexpr bool is_one_of_v = SupportType<T, Others...>();
template <typename T>
struct is_floating_point : bool_constant<is_one_of_v<remove_cv_t<T>, half, bfloat16_t, float, double>> {};
template <typename T>
inline constexpr bool is_floating_point_v = is_floating_point<T>::value;

template <typename T, typename U>
constexpr auto ceil_div(T number, U by) {
    return (number + by - 1) / by;
}
template <typename T, typename U>
constexpr auto ceil_align(T number, U to) {
    return ceil_div(number, to) * to;
}
}  // namespace Std

}  // namespace AscendC

constexpr int32_t g_coreType = AscendC::AIV;

// The helpers that CANN's operator repositories share.
namespace Ops::Base {

constexpr uint32_t GetUbBlockSize() { return AscendC::ONE_BLK_SIZE; }
constexpr uint32_t GetVRegSize() { return AscendC::ONE_REPEAT_BYTE_SIZE; }

template <typename T>
constexpr T FloorDiv(T number, T by) {
    return by == 0 ? number : number / by;
}
template <typename T>
constexpr T CeilDiv(T number, T by) {
    return by == 0 ? number : (number + by - 1) / by;
}
template <typename T>
constexpr T FloorAlign(T number, T to) {
    return FloorDiv(number, to) * to;
}
template <typename T>
constexpr T CeilAlign(T number, T to) {
    return CeilDiv(number, to) * to;
}

}  // namespace Ops::Base

#endif
