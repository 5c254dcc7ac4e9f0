// The basic element-wise calls, casts and fills.
#ifndef TILESCOPE_KERNEL_ARITHMETIC_H
#define TILESCOPE_KERNEL_ARITHMETIC_H

#include <cstdint>

#include "../core/runtime_calls.h"
#include "../core/tensors.h"
#include "../highlevel/row_calls.h"
#include "repeats.h"

namespace AscendC {

#define TILESCOPE_UNARY(Name, op)                                   \
    TILESCOPE_BOTH_FORMS(Name, op, UnaryRepeatParams, (typename T), \
                         (const LocalTensor<T>& dst, const LocalTensor<T>& src), (dst, src))
TILESCOPE_UNARY(Abs, kAbs)
TILESCOPE_UNARY(Exp, kExp)
TILESCOPE_UNARY(Ln, kLn)
TILESCOPE_UNARY(Neg, kNeg)
TILESCOPE_UNARY(Not, kNot)
TILESCOPE_UNARY(Reciprocal, kReciprocal)
TILESCOPE_UNARY(Relu, kRelu)
TILESCOPE_UNARY(Rsqrt, kRsqrt)
TILESCOPE_UNARY(Sqrt, kSqrt)
#undef TILESCOPE_UNARY

#define TILESCOPE_BINARY(Name, op, ...)                                                                       \
    TILESCOPE_BOTH_FORMS(Name, op, BinaryRepeatParams, (typename T),                                          \
                         (const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1), \
                         (dst, __VA_ARGS__))
TILESCOPE_BINARY(Add, kAdd, src0, src1)
TILESCOPE_BINARY(Sub, kSub, src0, src1)
TILESCOPE_BINARY(Mul, kMul, src0, src1)
TILESCOPE_BINARY(Div, kDiv, src0, src1)
TILESCOPE_BINARY(Max, kMax, src0, src1)
TILESCOPE_BINARY(Min, kMin, src0, src1)
TILESCOPE_BINARY(And, kAnd, src0, src1)
TILESCOPE_BINARY(Or, kOr, src0, src1)
TILESCOPE_BINARY(AddRelu, kAddRelu, src0, src1)
TILESCOPE_BINARY(SubRelu, kSubRelu, src0, src1)
TILESCOPE_BINARY(AbsSub, kAbsSub, src0, src1)
TILESCOPE_BINARY(Prelu, kLeakyRelu, src0, src1)
TILESCOPE_BINARY(FusedMulAdd, kScaleAdd, src0, src1, dst)
TILESCOPE_BINARY(FusedMulAddRelu, kScaleAddRelu, src0, src1, dst)
TILESCOPE_BINARY(MulAddRelu, kScaleAddRelu, src0, src1, dst)
#undef TILESCOPE_BINARY

#define TILESCOPE_MIXED(Name, op, ...)                                                                        \
    TILESCOPE_BOTH_FORMS(Name, op, BinaryRepeatParams, (typename T, typename U),                              \
                         (const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1), \
                         (dst, __VA_ARGS__))
TILESCOPE_MIXED(AddReluCast, kAddRelu, src0, src1)
TILESCOPE_MIXED(SubReluCast, kSubRelu, src0, src1)
TILESCOPE_MIXED(MulCast, kMul, src0, src1)
TILESCOPE_MIXED(ExpSub, kExpSub, src0, src1)
TILESCOPE_MIXED(MulAddDst, kMulAdd, src0, src1, dst)
#undef TILESCOPE_MIXED

// With a scalar, even the count form may leave the mask to SetVectorMask.
#define TILESCOPE_SCALAR_FORMS(Name, op, head, first, second, ...)                                                  \
    TILESCOPE_COUNT_FORM(Name, op, head, isSetMask, (const LocalTensor<T>& dst, first, second), (dst, __VA_ARGS__)) \
    TILESCOPE_REPEAT_FORM(Name, op, UnaryRepeatParams, head, (const LocalTensor<T>& dst, first, second),            \
                          (dst, __VA_ARGS__))
#define TILESCOPE_SCALAR_HEAD \
    (TILESCOPE_NAMED, bool isSetMask = true, const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename T)
#define TILESCOPE_SCALAR_LAST(Name, op)                                                                              \
    TILESCOPE_SCALAR_FORMS(Name, op, TILESCOPE_SCALAR_HEAD, const LocalTensor<T>& src, TILESCOPE_SCALAR scalar, src, \
                           tilescope::Scalar(scalar.value))                                                          \
    TILESCOPE_SCALAR_FORMS(Name, op, (typename T, typename U, bool isSetMask = true), const LocalTensor<T>& src,     \
                           tilescope::Same<T> scalar, src, tilescope::Scalar(scalar))
// On the 950 the scalar may come first, and may be a tensor's first element.
#define TILESCOPE_SCALAR_ANYWHERE(Name, op)                                                                         \
    TILESCOPE_SCALAR_LAST(Name, op)                                                                                 \
    TILESCOPE_SCALAR_FORMS(Name, op, TILESCOPE_SCALAR_HEAD, tilescope::Same<T> scalar, const LocalTensor<T>& src,   \
                           tilescope::Scalar(scalar), src)                                                          \
    TILESCOPE_SCALAR_FORMS(Name, op, TILESCOPE_SCALAR_HEAD, const LocalTensor<T>& src0, const LocalTensor<T>& src1, \
                           TILESCOPE_SIDE(0), TILESCOPE_SIDE(1))
TILESCOPE_SCALAR_ANYWHERE(Adds, kAdd)
TILESCOPE_SCALAR_ANYWHERE(Subs, kSub)
TILESCOPE_SCALAR_ANYWHERE(Muls, kMul)
TILESCOPE_SCALAR_ANYWHERE(Divs, kDiv)
TILESCOPE_SCALAR_ANYWHERE(Maxs, kMax)
TILESCOPE_SCALAR_ANYWHERE(Mins, kMin)
TILESCOPE_SCALAR_ANYWHERE(Ands, kAnd)
TILESCOPE_SCALAR_ANYWHERE(Ors, kOr)
TILESCOPE_SCALAR_LAST(LeakyRelu, kLeakyRelu)
TILESCOPE_SCALAR_LAST(ShiftLeft, kShiftLeft)
TILESCOPE_SCALAR_LAST(ShiftRight, kShiftRight)
#undef TILESCOPE_SCALAR_ANYWHERE
#undef TILESCOPE_SCALAR_LAST
#undef TILESCOPE_SCALAR_HEAD
#undef TILESCOPE_SCALAR_FORMS

template <TILESCOPE_NAMED, bool isSetMask = true, typename T>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, tilescope::ScalarArgument<T, Named> scalar,
                tilescope::Mask mask, int64_t repeatTime, const UnaryRepeatParams& params, bool roundEn,
                TILESCOPE_SITE) {
    tilescope::Compute(TILESCOPE_CALL, roundEn ? tilescope::Op::kShiftRightRounded : tilescope::Op::kShiftRight,
                       tilescope::Repeats(isSetMask, mask, repeatTime, params), dst, src,
                       tilescope::Scalar(scalar.value));
}
template <typename T, typename U>
void ShiftLeft(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& by, int64_t count,
               TILESCOPE_SITE) {
    tilescope::Compute(TILESCOPE_CALL_ON("by tensor"), tilescope::Op::kShiftLeft, tilescope::Count(count), dst, src,
                       by);
}
template <typename T, typename U>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& by, int64_t count,
                TILESCOPE_SITE) {
    tilescope::Compute(TILESCOPE_CALL_ON("by tensor"), tilescope::Op::kShiftRight, tilescope::Count(count), dst, src,
                       by);
}

#define TILESCOPE_AXPY                                                                               \
    (const LocalTensor<T>& dst, const LocalTensor<U>& src, tilescope::ExactScalar<U, Named> scalar), \
        (dst, src, tilescope::Scalar(scalar.value), dst)
#define TILESCOPE_EXPANDED(Form, ...) Form(__VA_ARGS__)
TILESCOPE_EXPANDED(TILESCOPE_COUNT_FORM, Axpy, kMulAdd, (typename = void, TILESCOPE_NAMED, typename T, typename U),
                   true, TILESCOPE_AXPY)
TILESCOPE_EXPANDED(TILESCOPE_REPEAT_FORM, Axpy, kMulAdd, UnaryRepeatParams,
                   (typename = void, TILESCOPE_NAMED, bool isSetMask = true, typename T, typename U), TILESCOPE_AXPY)
#undef TILESCOPE_EXPANDED
#undef TILESCOPE_AXPY

// In the order of tilescope::Rounding.
enum class RoundMode : uint8_t {
    CAST_NONE,
    CAST_RINT,
    CAST_FLOOR,
    CAST_CEIL,
    CAST_ROUND,
    CAST_TRUNC,
    CAST_ODD,
    CAST_HYBRID,
    UNKNOWN
};

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, int64_t count, TILESCOPE_SITE) {
    if constexpr (tilescope::kSharing<T> != tilescope::kSharing<U>) {
        tilescope::ConvertNibbles(TILESCOPE_CALL, static_cast<tilescope::Rounding>(mode), count, dst, src);
    } else {
        tilescope::Convert(TILESCOPE_CALL, static_cast<tilescope::Rounding>(mode), tilescope::Count(count), dst, src);
    }
}
template <typename T, typename U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, tilescope::Mask mask,
          int64_t repeatTime, const UnaryRepeatParams& params, TILESCOPE_SITE) {
    constexpr bool kHasNibbles = tilescope::kSharing<T> != tilescope::kSharing<U>;
    (kHasNibbles ? tilescope::ConvertRepeatedNibbles : tilescope::Convert)(
        TILESCOPE_CALL, static_cast<tilescope::Rounding>(mode), tilescope::Repeats(isSetMask, mask, repeatTime, params),
        dst, src);
}
template <typename T, RoundMode mode>
void Truncate(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, TILESCOPE_SITE) {
    tilescope::Convert(TILESCOPE_CALL, static_cast<tilescope::Rounding>(mode), tilescope::Count(count), dst, src);
}

template <TILESCOPE_NAMED, typename T>
void Duplicate(const LocalTensor<T>& dst, tilescope::ExactScalar<T, Named> scalar, int64_t count, TILESCOPE_SITE) {
    tilescope::CopyLanes(TILESCOPE_CALL, tilescope::Count(count), dst, tilescope::Scalar(scalar.value));
}
template <TILESCOPE_NAMED, bool isSetMask = true, typename T>
void Duplicate(const LocalTensor<T>& dst, tilescope::ExactScalar<T, Named> scalar, tilescope::Mask mask,
               int64_t repeatTime, int64_t dstBlockStride, int64_t dstRepeatStride, TILESCOPE_SITE) {
    const tilescope::Strides strides{tilescope::As<uint16_t>(dstBlockStride), tilescope::As<uint8_t>(dstRepeatStride)};
    tilescope::CopyLanes(TILESCOPE_CALL, Repeats(isSetMask, mask, tilescope::As<uint8_t>(repeatTime), strides), dst,
                         tilescope::Scalar(scalar.value));
}

template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, TILESCOPE_SITE) {
    tilescope::CopyLanes(TILESCOPE_CALL_ON("count"), tilescope::Count(count, isSetMask), dst, src);
}
template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, tilescope::Mask mask, int64_t repeatTime,
          const CopyRepeatParams& params, TILESCOPE_SITE) {
    tilescope::Demand(TILESCOPE_CALL, params.dstRepeatSize <= 4095 && params.srcRepeatSize <= 4095,
                      "takes repeat strides of at most 4,095 blocks");
    const tilescope::Strides target{params.dstStride.Unchecked(), params.dstRepeatSize.Unchecked()};
    const tilescope::Strides source{params.srcStride.Unchecked(), params.srcRepeatSize.Unchecked()};
    tilescope::CopyLanes(TILESCOPE_CALL, Repeats(isSetMask, mask, tilescope::As<uint8_t>(repeatTime), target, source),
                         dst, src);
}

template <TILESCOPE_NAMED, typename T>
void CreateVecIndex(const LocalTensor<T>& dst, tilescope::ExactScalar<T, Named> first, int64_t count, TILESCOPE_SITE) {
    tilescope::FillSteps(TILESCOPE_CALL, tilescope::Count(count), dst, tilescope::Scalar(first.value),
                         tilescope::Scalar(1));
}
template <TILESCOPE_NAMED, typename T>
void CreateVecIndex(const LocalTensor<T>& dst, tilescope::ExactScalar<T, Named> first, tilescope::Mask mask,
                    int64_t repeatTime, int64_t dstBlkStride, int64_t dstRepStride, TILESCOPE_SITE) {
    const tilescope::Strides strides{tilescope::As<uint16_t>(dstBlkStride), tilescope::As<uint8_t>(dstRepStride)};
    tilescope::FillSteps(TILESCOPE_CALL, Repeats(true, mask, tilescope::As<uint8_t>(repeatTime), strides), dst,
                         tilescope::Scalar(first.value), tilescope::Scalar(1));
}
template <TILESCOPE_NAMED, typename T>
void ArithProgression(const LocalTensor<T>& dst, tilescope::ExactScalar<T, Named> first,
                      tilescope::ExactScalar<T, Named> step, int64_t count, TILESCOPE_SITE) {
    tilescope::FillSteps(TILESCOPE_CALL, tilescope::Count(count), dst, tilescope::Scalar(first.value),
                         tilescope::Scalar(step.value));
}
template <TILESCOPE_NAMED, typename T>
void Arange(const LocalTensor<T>& dst, tilescope::ExactScalar<T, Named> first, tilescope::ExactScalar<T, Named> step,
            int64_t count, TILESCOPE_SITE) {
    tilescope::FillSteps(TILESCOPE_CALL, tilescope::Count(count), dst, tilescope::Scalar(first.value),
                         tilescope::Scalar(step.value));
}

// `dst = src0 + src1` works on the whole of dst.
#define TILESCOPE_OPERATOR(sign, op)                                                                            \
    template <typename T>                                                                                       \
    tilescope::Expression<decltype(op)> operator sign(const LocalTensor<T>& src0, const LocalTensor<T>& src1) { \
        return {src0, src1, op};                                                                                \
    }
TILESCOPE_OPERATOR(+, tilescope::Op::kAdd)
TILESCOPE_OPERATOR(-, tilescope::Op::kSub)
TILESCOPE_OPERATOR(*, tilescope::Op::kMul)
TILESCOPE_OPERATOR(/, tilescope::Op::kDiv)
TILESCOPE_OPERATOR(&, tilescope::Op::kAnd)
TILESCOPE_OPERATOR(|, tilescope::Op::kOr)
TILESCOPE_OPERATOR(<, tilescope::Relation::kLess)
TILESCOPE_OPERATOR(>, tilescope::Relation::kGreater)
TILESCOPE_OPERATOR(<=, tilescope::Relation::kAtMost)
TILESCOPE_OPERATOR(>=, tilescope::Relation::kAtLeast)
TILESCOPE_OPERATOR(==, tilescope::Relation::kEqual)
TILESCOPE_OPERATOR(!=, tilescope::Relation::kUnequal)
#undef TILESCOPE_OPERATOR

}  // namespace AscendC

#endif
