// Comparing, and choosing by the bits that it gives.
#ifndef TILESCOPE_KERNEL_SELECTION_H
#define TILESCOPE_KERNEL_SELECTION_H

#include <cstdint>

#include "../core/runtime_calls.h"
#include "../core/tensors.h"
#include "repeats.h"

namespace AscendC {

enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };  // in the order of tilescope::Relation
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

#define TILESCOPE_COMPARE(Name, Params, head, First, Second, ...)                                                     \
    template <TILESCOPE_UNWRAP head>                                                                                  \
    void Name(const LocalTensor<U>& dst, const First& src0, const Second& src1, CMPMODE mode, int64_t count,          \
              TILESCOPE_SITE) {                                                                                       \
        tilescope::CompareLanes(TILESCOPE_CALL, static_cast<tilescope::Relation>(mode), tilescope::Count(count), dst, \
                                __VA_ARGS__);                                                                         \
    }                                                                                                                 \
    template <TILESCOPE_UNWRAP head>                                                                                  \
    void Name(const LocalTensor<U>& dst, const First& src0, const Second& src1, CMPMODE mode, tilescope::Mask mask,   \
              int64_t repeatTime, const Params& params, TILESCOPE_SITE) {                                             \
        tilescope::CompareLanes(TILESCOPE_CALL, static_cast<tilescope::Relation>(mode),                               \
                                tilescope::Repeats(isSetMask, mask, repeatTime, params), dst, __VA_ARGS__);           \
    }
#define TILESCOPE_WITH_SCALAR(Name, ...)                                                            \
    TILESCOPE_COMPARE(Name, UnaryRepeatParams,                                                      \
                      (TILESCOPE_NAMED, typename = BinaryDefaultType, bool isSetMask = true,        \
                       const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename T, typename U), \
                      __VA_ARGS__)
TILESCOPE_COMPARE(Compare, BinaryRepeatParams, (typename T, typename U, bool isSetMask = true), LocalTensor<T>,
                  LocalTensor<T>, src0, src1)
TILESCOPE_WITH_SCALAR(CompareScalar, LocalTensor<T>, TILESCOPE_SCALAR, src0, tilescope::Scalar(src1.value))
TILESCOPE_WITH_SCALAR(Compares, LocalTensor<T>, TILESCOPE_SCALAR, src0, tilescope::Scalar(src1.value))
TILESCOPE_WITH_SCALAR(Compares, tilescope::Same<T>, LocalTensor<T>, tilescope::Scalar(src0), src1)
TILESCOPE_WITH_SCALAR(Compares, LocalTensor<T>, LocalTensor<T>, TILESCOPE_SIDE(0), TILESCOPE_SIDE(1))
#undef TILESCOPE_WITH_SCALAR
#undef TILESCOPE_COMPARE

#define TILESCOPE_SELECT(First, Second, ...)                                                                        \
    template <TILESCOPE_NAMED, typename = BinaryDefaultType, typename T, typename U>                                \
    void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const First& src0, const Second& src1,    \
                SELMODE mode, int64_t count, TILESCOPE_SITE) {                                                      \
        tilescope::SelectLanes(TILESCOPE_CALL, static_cast<int>(mode), tilescope::Count(count), dst, selMask,       \
                               __VA_ARGS__);                                                                        \
    }                                                                                                               \
    template <TILESCOPE_NAMED, typename = BinaryDefaultType, bool isSetMask = true, typename T, typename U>         \
    void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const First& src0, const Second& src1,    \
                SELMODE mode, tilescope::Mask mask, int64_t repeatTime, const BinaryRepeatParams& params,           \
                TILESCOPE_SITE) {                                                                                   \
        tilescope::SelectLanes(TILESCOPE_CALL, static_cast<int>(mode),                                              \
                               tilescope::Repeats(isSetMask, mask, repeatTime, params), dst, selMask, __VA_ARGS__); \
    }
TILESCOPE_SELECT(LocalTensor<T>, LocalTensor<T>, src0, src1)
TILESCOPE_SELECT(LocalTensor<T>, TILESCOPE_SCALAR, src0, tilescope::Scalar(src1.value))
TILESCOPE_SELECT(tilescope::Same<T>, LocalTensor<T>, tilescope::Scalar(src0), src1)
#undef TILESCOPE_SELECT

// The forms that use the compare register. It holds the bits, the scalar or the address of the bits, by the mode.
template <typename T, bool isSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode, tilescope::Mask mask,
             const BinaryRepeatParams& params, TILESCOPE_SITE) {
    tilescope::CompareLanes(TILESCOPE_CALL_ON("to register"), static_cast<tilescope::Relation>(mode),
                            tilescope::Repeats(isSetMask, mask, 1, params), {}, src0, src1);
}
template <typename T, SELMODE mode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int64_t repeatTime,
            const BinaryRepeatParams& params, TILESCOPE_SITE) {
    tilescope::SelectLanes(TILESCOPE_CALL, static_cast<int>(mode), tilescope::Repeats(false, {}, repeatTime, params),
                           dst, {}, src0, src1);
}
template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0, int64_t repeatTime,
            const BinaryRepeatParams& params, TILESCOPE_SITE) {
    tilescope::SelectLanes(TILESCOPE_CALL, 1, tilescope::Repeats(false, {}, repeatTime, params), dst, selMask, src0,
                           {});
}
template <typename T>
void GetCmpMask(const LocalTensor<T>& dst, TILESCOPE_SITE) {
    tilescope::ReadCompareRegister(TILESCOPE_CALL, dst);
}
template <typename T>
void SetCmpMask(const LocalTensor<T>& src, TILESCOPE_SITE) {
    tilescope::WriteCompareRegister(TILESCOPE_CALL, src);
}

template <typename T, typename First, typename Second, typename V>
void Where(const LocalTensor<T>& dst, const First& src0, const Second& src1, const LocalTensor<V>& condition,
           int64_t count, TILESCOPE_SITE) {
    tilescope::SelectByBytes(TILESCOPE_CALL_ON("", tilescope::scratch::kUnpromised), count, dst, condition,
                             tilescope::TensorOrScalar<T>(src0), tilescope::TensorOrScalar<T>(src1));
}

struct SelectWithBytesMaskShapeInfo {
    uint32_t firstAxis = 0;
    uint32_t srcLastAxis = 0;
    uint32_t maskLastAxis = 0;
};

// Here it is a byte of 0 that takes the first source.
#define TILESCOPE_SELECT_ROWS(Name, First, Second, first_row, second_row)                                     \
    template <typename T, typename U, bool isReuseMask = true>                                                \
    void Name(const LocalTensor<T>& dst, const First& src0, const Second& src1, const LocalTensor<U>& mask,   \
              const LocalTensor<uint8_t>& shared, const SelectWithBytesMaskShapeInfo& info, TILESCOPE_SITE) { \
        const tilescope::Terms terms{                                                                         \
            "by bytes", {}, &shared, tilescope::scratch::Select(int64_t{info.firstAxis} * info.srcLastAxis)}; \
        for (uint32_t row = 0; row < info.firstAxis; ++row) {                                                 \
            const uint32_t at = row * info.srcLastAxis;                                                       \
            tilescope::SelectByBytes(With(TILESCOPE_CALL, terms), info.srcLastAxis, dst[at],                  \
                                     mask[row * info.maskLastAxis], second_row, first_row);                   \
        }                                                                                                     \
    }
TILESCOPE_SELECT_ROWS(Select, LocalTensor<T>, tilescope::Same<T>, src0[at], tilescope::Scalar(src1))
TILESCOPE_SELECT_ROWS(Select, tilescope::Same<T>, LocalTensor<T>, tilescope::Scalar(src0), src1[at])
TILESCOPE_SELECT_ROWS(SelectWithBytesMask, LocalTensor<T>, tilescope::Same<T>, src0[at], tilescope::Scalar(src1))
TILESCOPE_SELECT_ROWS(SelectWithBytesMask, tilescope::Same<T>, LocalTensor<T>, tilescope::Scalar(src0), src1[at])
#undef TILESCOPE_SELECT_ROWS

struct GatherMaskParams {
    tilescope::Field<uint8_t> src0BlockStride{1};
    tilescope::Field<uint16_t> repeatTimes;
    tilescope::Field<uint16_t> src0RepeatStride{8};
    tilescope::Field<uint8_t> src1RepeatStride{8};

    constexpr GatherMaskParams() = default;
    TILESCOPE_LATE
    constexpr GatherMaskParams(TILESCOPE_DECLARED(uint8_t) src0_block, TILESCOPE_DECLARED(uint16_t) repeats,
                               TILESCOPE_DECLARED(uint16_t) src0_repeat, TILESCOPE_DECLARED(uint8_t) src1_repeat)
        : src0BlockStride(src0_block),
          repeatTimes(repeats),
          src0RepeatStride(src0_repeat),
          src1RepeatStride(src1_repeat) {}
};

enum class GatherMaskMode : uint8_t {};  // reserved
constexpr GatherMaskMode defaultGatherMaskMode{};

#define TILESCOPE_GATHER_MASK(Pattern, ...)                                                                        \
    template <__VA_ARGS__, GatherMaskMode = defaultGatherMaskMode>                                                 \
    void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Pattern& pattern, bool reduceMode, \
                    int64_t mask, const GatherMaskParams& params, uint64_t& kept, TILESCOPE_SITE) {                \
        kept = tilescope::KeepLanes(TILESCOPE_CALL, dst, src,                                                      \
                                    {tilescope::TensorOrScalar<uint8_t>(pattern),                                  \
                                     reduceMode,                                                                   \
                                     tilescope::As<uint32_t>(mask),                                                \
                                     params.repeatTimes.Unchecked(),                                               \
                                     {params.src0BlockStride.Unchecked(), params.src0RepeatStride.Unchecked()},    \
                                     params.src1RepeatStride.Unchecked()});                                        \
    }
TILESCOPE_GATHER_MASK(uint8_t, typename T)
TILESCOPE_GATHER_MASK(LocalTensor<U>, typename T, typename U)
#undef TILESCOPE_GATHER_MASK

}  // namespace AscendC

#endif
