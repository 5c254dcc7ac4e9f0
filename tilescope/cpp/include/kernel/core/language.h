// What the vendor's compiler and build add to C++: qualifiers, type codes, tiling macros and a few global names.
#ifndef TILESCOPE_KERNEL_LANGUAGE_H
#define TILESCOPE_KERNEL_LANGUAGE_H

#include <cassert>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <type_traits>
#include <utility>

#include "runtime_calls.h"

#define __global__
#define __aicore__
#define __vector__
#define __cube__
#define __mix__(...)
#define __schedmode__(...)
#define __simd_vf__
#define __simd_callee__
#define __simt_vf__
#define __simt_callee__
#define __host__
#define __host_aicore__
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __kfc_workspace__
#define __local_mem__
#define __tiling_data_ptr__
#define __BLOCK_LOCAL__
#define __forceinline__ inline
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define bfloat16_t bfloat16_t  // kernels ask #ifndef before they declare their own
#define __bf16 bfloat16_t
#define __fp16 half
#define GM_ADDR uint8_t*

#define ASCEND_IS_AIV constexpr(true)
#define ASCEND_IS_AIC constexpr(false)
#define ASCEND_IS_NOT_AIV constexpr(false)
#define ASCEND_IS_NOT_AIC constexpr(true)
#define KERNEL_TASK_TYPE_DEFAULT(type) TILESCOPE_KERNEL_TYPE(__COUNTER__, type, true, true)
#define KERNEL_TASK_TYPE(key, type) TILESCOPE_KERNEL_TYPE(__COUNTER__, type, false, TILING_KEY_VAR == (key))
#define TILESCOPE_KERNEL_TYPE(number, ...) TILESCOPE_KERNEL_TYPE_AS(number, __VA_ARGS__)
#define TILESCOPE_KERNEL_TYPE_AS(number, type, ...) \
    [[maybe_unused]] const bool tilescope_kernel_type_##number = ::tilescope::NoteKernelType(#type, __VA_ARGS__);
#ifndef likely
#define likely(condition) (condition)
#define unlikely(condition) (condition)
#endif

// The innermost TilescopeTilingData is the struct that GET_TILING_DATA reads.
#define REGISTER_TILING_DEFAULT(Struct) using TilescopeTilingData [[maybe_unused]] = Struct
#define REGISTER_TILING_FOR_TILINGKEY(condition, Struct)
#define REGISTER_NONE_TILING
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, tiling) \
    Struct name;                                          \
    ::tilescope::ReadTiling(&name, tiling, sizeof(name));
#define GET_TILING_DATA(name, tiling) GET_TILING_DATA_WITH_STRUCT(TilescopeTilingData, name, tiling)
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, tiling) Struct* name = reinterpret_cast<Struct*>(tiling);
#define GET_TILING_DATA_MEMBER(Struct, member, name, tiling) auto& name = reinterpret_cast<Struct*>(tiling)->member;
#define COPY_TILING_WITH_STRUCT(Struct, source, name)                                   \
    Struct name##Copy;                                                                  \
    ::tilescope::ReadTiling(&name##Copy, ::tilescope::Pointer(source), sizeof(Struct)); \
    Struct* name = &name##Copy;
#define COPY_TILING_WITH_ARRAY(Element, count, source, name) \
    using name##Array = Element[count];                      \
    COPY_TILING_WITH_STRUCT(name##Array, source, name)
#define TILING_KEY_IS(key) (::tilescope::KeyTest(TILING_KEY_VAR == (key)))
#define TILING_KEY_LIST(one, other) (::tilescope::KeyTest(TILING_KEY_VAR == (one) || TILING_KEY_VAR == (other)))

// A build for the device leaves these out, arguments and all.
#define ASSERT(...)
#define ASCENDC_ASSERT(...)
#define ASCENDC_DEBUG_ASSERT(...)
#define KERNEL_LOG(...)
#undef assert
#define assert(...) ascendc_assert(__VA_ARGS__)
#define ascendc_assert(...) TILESCOPE_ASSERT(__VA_ARGS__, 0)
#define TILESCOPE_ASSERT(condition, ...) \
    TilescopeAssert(static_cast<bool>(condition), "The assertion " #condition " fails.")

// Macros, not an enum: kernels compare them in #if.
#define DT_FLOAT 0
#define DT_FLOAT16 1
#define DT_INT8 2
#define DT_INT32 3
#define DT_UINT8 4
#define DT_INT16 6
#define DT_UINT16 7
#define DT_UINT32 8
#define DT_INT64 9
#define DT_UINT64 10
#define DT_DOUBLE 11
#define DT_BOOL 12
#define DT_COMPLEX64 16
#define DT_COMPLEX128 17
#define DT_BF16 27
#define DT_UNDEFINED 28
#define DT_INT4 29
#define DT_COMPLEX32 33
#define DT_HIFLOAT8 34
#define DT_FLOAT8_E5M2 35
#define DT_FLOAT8_E4M3FN 36
#define DT_FLOAT8_E8M0 37
#define DT_FLOAT4_E2M1 40
#define DT_FLOAT4_E1M2 41
#define FORMAT_NCHW 0
#define FORMAT_NHWC 1
#define FORMAT_ND 2
#define FORMAT_NC1HWC0 3
#define FORMAT_FRACTAL_Z 4
#define FORMAT_HWCN 16
#define FORMAT_NDHWC 27
#define FORMAT_FRACTAL_NZ 29
#define FORMAT_NCDHW 30
#define FORMAT_NDC1HWC0 32
#define FORMAT_NCL 47

namespace tilescope {

constexpr bool KeyTest(bool matches, TILESCOPE_SITE) {
    return __builtin_is_constant_evaluated() ? matches : NoteKeyTest({site, "TILING_KEY_IS"}, matches);
}

// The reference asks for a pointer, and its example gives the member itself.
template <typename T>
const void* Pointer(const T& source) {
    if constexpr (std::is_pointer_v<T>) {
        return source;
    } else {
        return &source;
    }
}

// Each block has its own copy of an argument, which it may change.
template <typename... Parameters, size_t... positions>
void Spread(void (*entry)(Parameters...), const void* const* arguments, std::index_sequence<positions...> /*unused*/) {
    entry(*static_cast<const std::decay_t<Parameters>*>(arguments[positions])...);
}

template <typename... Parameters>
void CallEntry(void (*entry)(Parameters...), const void* const* arguments, const int64_t* sizes, int64_t count) {
    const int64_t taken[] = {sizeof(Parameters)..., 0};
    CheckArguments(taken, sizeof...(Parameters), sizes, count);
    Spread(entry, arguments, std::index_sequence_for<Parameters...>());
}

}  // namespace tilescope

// A function, since kernels may write AscendC:: before the macro.
constexpr void TilescopeAssert(bool holds, const char* why, TILESCOPE_SITE) {
    if (!holds) {
        tilescope::Abort({site, "assert"}, why);
    }
}
namespace AscendC {
using ::TilescopeAssert;
}

using std::abs;
using std::sqrt;

// The empty pack lets a kernel's own min or max win.
template <typename A, typename B, typename... None>
constexpr std::common_type_t<A, B> min(A first, B second, None... /*unused*/) {
    return second < first ? second : first;
}
template <typename A, typename B, typename... None>
constexpr std::common_type_t<A, B> max(A first, B second, None... /*unused*/) {
    return first < second ? second : first;
}
inline int64_t get_block_idx() { return tilescope::BlockIndex(); }
inline int64_t get_subblockid() { return tilescope::SubBlockIndex(); }
inline int64_t get_subblockdim() { return tilescope::SubBlockCount(); }
inline int64_t get_block_num() { return tilescope::BlockCount(); }

// Built-in variables. They are objects and no macros, so that a kernel's own of these names can hide them.
template <int64_t (*value)()>
struct TilescopeBuiltIn {
    operator int64_t() const { return value(); }
};
inline constexpr TilescopeBuiltIn<get_block_idx> block_idx{};
inline constexpr TilescopeBuiltIn<get_block_num> block_num{};

#endif
