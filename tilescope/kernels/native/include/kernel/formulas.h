// The high-level element-wise calls. They need no scratch memory here, so a shared buffer is accepted and left alone.
#ifndef TILESCOPE_KERNEL_FORMULAS_H
#define TILESCOPE_KERNEL_FORMULAS_H

#include <cstdint>

#include "repeats.h"
#include "runtime_calls.h"
#include "tensors.h"

namespace AscendC {

// Declares a call with and without a shared buffer, and with and without a count, which is then `whole`'s size.
#define TILESCOPE_FOUR_FORMS(Name, op, types, parameters, operands, whole)                                          \
    template <TILESCOPE_UNWRAP types, int... options>                                                               \
    void Name(TILESCOPE_UNWRAP parameters, int64_t count, TILESCOPE_SITE) {                                         \
        tilescope::Compute(TILESCOPE_CALL, tilescope::Op::op, tilescope::Count(count), TILESCOPE_UNWRAP operands);  \
    }                                                                                                               \
    template <TILESCOPE_UNWRAP types, int... options>                                                               \
    void Name(TILESCOPE_UNWRAP parameters, const LocalTensor<uint8_t>& /*shared*/, int64_t count, TILESCOPE_SITE) { \
        tilescope::Compute(TILESCOPE_CALL, tilescope::Op::op, tilescope::Count(count), TILESCOPE_UNWRAP operands);  \
    }                                                                                                               \
    template <TILESCOPE_UNWRAP types, int... options>                                                               \
    void Name(TILESCOPE_UNWRAP parameters, TILESCOPE_SITE) {                                                        \
        tilescope::Compute(TILESCOPE_CALL, tilescope::Op::op, tilescope::Count((whole).GetSize()),                  \
                           TILESCOPE_UNWRAP operands);                                                              \
    }                                                                                                               \
    template <TILESCOPE_UNWRAP types, int... options>                                                               \
    void Name(TILESCOPE_UNWRAP parameters, const LocalTensor<uint8_t>& /*shared*/, TILESCOPE_SITE) {                \
        tilescope::Compute(TILESCOPE_CALL, tilescope::Op::op, tilescope::Count((whole).GetSize()),                  \
                           TILESCOPE_UNWRAP operands);                                                              \
    }

#define TILESCOPE_UNARY(Name, op)                                                                                    \
    TILESCOPE_FOUR_FORMS(Name, op, (typename T), (const LocalTensor<T>& dst, const LocalTensor<T>& src), (dst, src), \
                         src)
TILESCOPE_UNARY(Acos, kAcos)
TILESCOPE_UNARY(Acosh, kAcosh)
TILESCOPE_UNARY(Asin, kAsin)
TILESCOPE_UNARY(Asinh, kAsinh)
TILESCOPE_UNARY(Atan, kAtan)
TILESCOPE_UNARY(Atanh, kAtanh)
TILESCOPE_UNARY(BitwiseNot, kNot)
TILESCOPE_UNARY(Ceil, kCeil)
TILESCOPE_UNARY(Cos, kCos)
TILESCOPE_UNARY(Cosh, kCosh)
TILESCOPE_UNARY(Digamma, kDigamma)
TILESCOPE_UNARY(Erf, kErf)
TILESCOPE_UNARY(Erfc, kErfc)
TILESCOPE_UNARY(FasterGelu, kFasterGelu)
TILESCOPE_UNARY(FasterGeluV2, kFasterGeluV2)
TILESCOPE_UNARY(Floor, kFloor)
TILESCOPE_UNARY(Frac, kFrac)
TILESCOPE_UNARY(Gelu, kGelu)
TILESCOPE_UNARY(Lgamma, kLgamma)
TILESCOPE_UNARY(Log, kLn)
TILESCOPE_UNARY(Log10, kLog10)
TILESCOPE_UNARY(Log2, kLog2)
TILESCOPE_UNARY(Rint, kRint)
TILESCOPE_UNARY(Round, kRint)
TILESCOPE_UNARY(Sigmoid, kSigmoid)
TILESCOPE_UNARY(Sign, kSign)
TILESCOPE_UNARY(Silu, kSilu)
TILESCOPE_UNARY(Sin, kSin)
TILESCOPE_UNARY(Sinh, kSinh)
TILESCOPE_UNARY(Tan, kTan)
TILESCOPE_UNARY(Tanh, kTanh)
TILESCOPE_UNARY(Trunc, kTrunc)
#undef TILESCOPE_UNARY

#define TILESCOPE_BINARY(Name, op)                                                                            \
    TILESCOPE_FOUR_FORMS(Name, op, (typename T),                                                              \
                         (const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1), \
                         (dst, src0, src1), src0)
TILESCOPE_BINARY(BitwiseAnd, kAnd)
TILESCOPE_BINARY(BitwiseOr, kOr)
TILESCOPE_BINARY(BitwiseXor, kXor)
TILESCOPE_BINARY(Fmod, kFmod)
TILESCOPE_BINARY(GeGLU, kGeGlu)
TILESCOPE_BINARY(Hypot, kHypot)
TILESCOPE_BINARY(Power, kPower)
TILESCOPE_BINARY(ReGlu, kReGlu)
TILESCOPE_BINARY(Xor, kXor)
#undef TILESCOPE_BINARY

#define TILESCOPE_TEST(Name, op)                                                                                     \
    TILESCOPE_FOUR_FORMS(Name, op, (typename T, typename U), (const LocalTensor<T>& dst, const LocalTensor<U>& src), \
                         (dst, src), src)
TILESCOPE_TEST(IsInf, kIsInf)
TILESCOPE_TEST(IsNan, kIsNan)
TILESCOPE_TEST(LogicalNot, kLogicalNot)
#undef TILESCOPE_TEST

#define TILESCOPE_LOGICAL(Name, op)                                                                           \
    TILESCOPE_FOUR_FORMS(Name, op, (typename T, typename U),                                                  \
                         (const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1), \
                         (dst, src0, src1), src0)
TILESCOPE_LOGICAL(LogicalAnd, kLogicalAnd)
TILESCOPE_LOGICAL(LogicalOr, kLogicalOr)
TILESCOPE_LOGICAL(LogicalXor, kLogicalXor)
#undef TILESCOPE_LOGICAL

TILESCOPE_FOUR_FORMS(IsFinite, kIsFinite, (typename T, typename U),
                     (const LocalTensor<U>& dst, const LocalTensor<T>& src), (dst, src), src)
TILESCOPE_FOUR_FORMS(Power, kPower, (typename T),
                     (const LocalTensor<T>& dst, const LocalTensor<T>& base, tilescope::Same<T> exponent),
                     (dst, base, tilescope::Scalar(exponent)), base)
TILESCOPE_FOUR_FORMS(Power, kPower, (typename T),
                     (const LocalTensor<T>& dst, tilescope::Same<T> base, const LocalTensor<T>& exponent),
                     (dst, tilescope::Scalar(base), exponent), exponent)
TILESCOPE_FOUR_FORMS(SwiGLU, kSwiGlu, (typename T),
                     (const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, float beta),
                     (dst, src0, src1, tilescope::Scalar(beta)), src0)
TILESCOPE_FOUR_FORMS(Fma, kMulAdd, (typename T),
                     (const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                      const LocalTensor<T>& src2),
                     (dst, src0, src1, src2), src0)
#undef TILESCOPE_FOUR_FORMS

#define TILESCOPE_CLAMP(Name, op)                                                                            \
    template <typename T, bool isReuseSource = false>                                                        \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, tilescope::Same<T> bound, int64_t count, \
              TILESCOPE_SITE) {                                                                              \
        tilescope::Compute(TILESCOPE_CALL, tilescope::Op::op, tilescope::Count(count), dst, src,             \
                           tilescope::Scalar(bound));                                                        \
    }                                                                                                        \
    template <typename T, bool isReuseSource = false>                                                        \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& /*shared*/,  \
              tilescope::Same<T> bound, int64_t count, TILESCOPE_SITE) {                                     \
        Name(dst, src, bound, count, site);                                                                  \
    }
TILESCOPE_CLAMP(ClampMax, kMin)
TILESCOPE_CLAMP(ClampMin, kMax)
#undef TILESCOPE_CLAMP

template <typename T, typename Low, typename High>
void Clamp(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Low& low, const High& high, int64_t count,
           TILESCOPE_SITE) {
    tilescope::Compute(TILESCOPE_CALL, tilescope::Op::kClamp, tilescope::Count(count), dst, src,
                       tilescope::TensorOrScalar<T>(low), tilescope::TensorOrScalar<T>(high));
}

template <typename T>
void SinCos(const LocalTensor<T>& sines, const LocalTensor<T>& cosines, const LocalTensor<T>& src, int64_t count,
            TILESCOPE_SITE) {
    Sin(sines, src, count, site);
    Cos(cosines, src, count, site);
}
template <typename T>
void SinCos(const LocalTensor<T>& sines, const LocalTensor<T>& cosines, const LocalTensor<T>& src,
            const LocalTensor<uint8_t>& /*shared*/, int64_t count, TILESCOPE_SITE) {
    SinCos(sines, cosines, src, count, site);
}

template <typename T, bool isReuseSource = false>
void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src, float scale, float offset, int64_t count,
                 TILESCOPE_SITE) {
    tilescope::Compute(TILESCOPE_CALL, tilescope::Op::kMulAdd, tilescope::Count(count), dst, src,
                       tilescope::Scalar(scale), tilescope::Scalar(offset));
}
template <typename T, bool isReuseSource = false>
void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& /*shared*/,
                 float scale, float offset, int64_t count, TILESCOPE_SITE) {
    AscendQuant(dst, src, scale, offset, count, site);
}

template <typename T, bool isReuseSource = false>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, tilescope::Same<T> beta,
           TILESCOPE_SITE) {
    tilescope::Compute(TILESCOPE_CALL, tilescope::Op::kSwish, tilescope::Count(count), dst, src,
                       tilescope::Scalar(beta));
}

template <typename T, uint8_t taylorExpandLevel, bool isReuseSource = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& /*shared*/, int64_t count,
         TILESCOPE_SITE) {
    tilescope::Compute(TILESCOPE_CALL, tilescope::Op::kExp, tilescope::Count(count), dst, src);
}
template <typename T, uint8_t taylorExpandLevel, bool isReuseSource = false,
          typename = std::enable_if_t<(taylorExpandLevel > 1)>>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, TILESCOPE_SITE) {
    tilescope::Compute(TILESCOPE_CALL, tilescope::Op::kExp, tilescope::Count(count), dst, src);
}

template <typename T, typename U, bool isReuseSource = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, tilescope::Same<U> scalar,
          const LocalTensor<uint8_t>& /*shared*/, int64_t count, TILESCOPE_SITE) {
    tilescope::Compute(TILESCOPE_CALL, tilescope::Op::kMulAdd, tilescope::Count(count), dst, src,
                       tilescope::Scalar(scalar), dst);
}

}  // namespace AscendC

#endif
