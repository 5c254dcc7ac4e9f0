// The high-level element-wise calls. Their scratch space, and what they may do in place, are in scratch_sizes.h.
#ifndef TILESCOPE_KERNEL_FORMULAS_H
#define TILESCOPE_KERNEL_FORMULAS_H

#include <cstdint>

#include "../core/runtime_calls.h"
#include "../core/tensors.h"
#include "../vector/repeats.h"

namespace AscendC {

// Declares a call with and without a shared buffer, and with and without a count, which is then `whole`'s size.
#define TILESCOPE_FOUR_FORMS(Name, op, head, terms, parameters, operands, whole)                             \
    TILESCOPE_WITH_OR_WITHOUT_BUFFER(Name, head, parameters, (int64_t count),                                \
                                     tilescope::Compute(With(TILESCOPE_CALL, terms), tilescope::Op::op,      \
                                                        tilescope::Count(count), TILESCOPE_UNWRAP operands)) \
    TILESCOPE_WHOLE_FORM(Name, op, head, terms, parameters, operands, whole, nullptr, TILESCOPE_SITE)        \
    TILESCOPE_WHOLE_FORM(Name, op, head, terms, parameters, operands, whole, &sharedTmpBuffer,               \
                         const LocalTensor<uint8_t>& sharedTmpBuffer, TILESCOPE_SITE)
#define TILESCOPE_WHOLE_FORM(Name, op, head, terms, parameters, operands, whole, buffer, ...)                   \
    template <TILESCOPE_UNWRAP head>                                                                            \
    void Name(TILESCOPE_UNWRAP parameters, __VA_ARGS__) {                                                       \
        const tilescope::Operand* const shared = buffer;                                                        \
        tilescope::Compute(With(TILESCOPE_CALL, terms), tilescope::Op::op, tilescope::Count((whole).GetSize()), \
                           TILESCOPE_UNWRAP operands);                                                          \
    }

// The older calls take their types first, and the 950's own take a config first and need no scratch space.
#define TILESCOPE_OLDER(Name)                                       \
    (typename T, bool isReuseSource = false, TILESCOPE_ANY_CONFIG), \
        TermsOf(tilescope::scratch::k##Name, shared, isReuseSource)
#define TILESCOPE_GELU(Name) \
    (typename T, bool highPrecision = false, bool highPerformance = false), TermsOf(tilescope::scratch::k##Name, shared)
#define TILESCOPE_NEWER(Name) (TILESCOPE_ANY_CONFIG, typename T), TILESCOPE_NO_SCRATCH
#define TILESCOPE_NO_SCRATCH TermsOf(tilescope::scratch::kNone, shared)
// Lets one of those three stand for two arguments.
#define TILESCOPE_FORMS(...) TILESCOPE_FOUR_FORMS(__VA_ARGS__)

#define TILESCOPE_UNARY(Name, op, head)                                                                       \
    TILESCOPE_FORMS(Name, op, TILESCOPE_##head(Name), (const LocalTensor<T>& dst, const LocalTensor<T>& src), \
                    (dst, src), src)
TILESCOPE_UNARY(Acos, kAcos, OLDER)
TILESCOPE_UNARY(Acosh, kAcosh, OLDER)
TILESCOPE_UNARY(Asin, kAsin, OLDER)
TILESCOPE_UNARY(Asinh, kAsinh, OLDER)
TILESCOPE_UNARY(Atan, kAtan, OLDER)
TILESCOPE_UNARY(Atanh, kAtanh, OLDER)
TILESCOPE_UNARY(BitwiseNot, kNot, NEWER)
TILESCOPE_UNARY(Ceil, kCeil, OLDER)
TILESCOPE_UNARY(Cos, kCos, OLDER)
TILESCOPE_UNARY(Cosh, kCosh, OLDER)
TILESCOPE_UNARY(Digamma, kDigamma, OLDER)
TILESCOPE_UNARY(Erf, kErf, OLDER)
TILESCOPE_UNARY(Erfc, kErfc, OLDER)
TILESCOPE_UNARY(FasterGelu, kFasterGelu, GELU)
TILESCOPE_UNARY(FasterGeluV2, kFasterGeluV2, GELU)
TILESCOPE_UNARY(Floor, kFloor, OLDER)
TILESCOPE_UNARY(Frac, kFrac, OLDER)
TILESCOPE_UNARY(Gelu, kGelu, GELU)
TILESCOPE_UNARY(Lgamma, kLgamma, OLDER)
TILESCOPE_UNARY(Log, kLn, OLDER)
TILESCOPE_UNARY(Log10, kLog10, OLDER)
TILESCOPE_UNARY(Log2, kLog2, OLDER)
TILESCOPE_UNARY(Rint, kRint, NEWER)
TILESCOPE_UNARY(Round, kRint, OLDER)
TILESCOPE_UNARY(Sigmoid, kSigmoid, OLDER)
TILESCOPE_UNARY(Sign, kSign, OLDER)
TILESCOPE_UNARY(Silu, kSilu, OLDER)
TILESCOPE_UNARY(Sin, kSin, OLDER)
TILESCOPE_UNARY(Sinh, kSinh, OLDER)
TILESCOPE_UNARY(Tan, kTan, OLDER)
TILESCOPE_UNARY(Tanh, kTanh, OLDER)
TILESCOPE_UNARY(Trunc, kTrunc, OLDER)
#undef TILESCOPE_UNARY

#define TILESCOPE_BINARY(Name, op, head)                                                                 \
    TILESCOPE_FORMS(Name, op, TILESCOPE_##head(Name),                                                    \
                    (const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1), \
                    (dst, src0, src1), src0)
TILESCOPE_BINARY(BitwiseAnd, kAnd, NEWER)
TILESCOPE_BINARY(BitwiseOr, kOr, NEWER)
TILESCOPE_BINARY(BitwiseXor, kXor, NEWER)
TILESCOPE_BINARY(Fmod, kFmod, OLDER)
TILESCOPE_BINARY(GeGLU, kGeGlu, OLDER)
TILESCOPE_BINARY(Hypot, kHypot, OLDER)
TILESCOPE_BINARY(Power, kPower, OLDER)
TILESCOPE_BINARY(ReGlu, kReGlu, OLDER)
TILESCOPE_BINARY(Xor, kXor, OLDER)
#undef TILESCOPE_BINARY

#define TILESCOPE_TEST(Name, op)                                                                    \
    TILESCOPE_FORMS(Name, op, (TILESCOPE_ANY_CONFIG, typename T, typename U), TILESCOPE_NO_SCRATCH, \
                    (const LocalTensor<T>& dst, const LocalTensor<U>& src), (dst, src), src)
TILESCOPE_TEST(IsInf, kIsInf)
TILESCOPE_TEST(IsNan, kIsNan)
TILESCOPE_TEST(LogicalNot, kLogicalNot)
#undef TILESCOPE_TEST

#define TILESCOPE_LOGICAL(Name, op)                                                                      \
    TILESCOPE_FORMS(Name, op, (TILESCOPE_ANY_CONFIG, typename T, typename U), TILESCOPE_NO_SCRATCH,      \
                    (const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1), \
                    (dst, src0, src1), src0)
TILESCOPE_LOGICAL(LogicalAnd, kLogicalAnd)
TILESCOPE_LOGICAL(LogicalOr, kLogicalOr)
TILESCOPE_LOGICAL(LogicalXor, kLogicalXor)
#undef TILESCOPE_LOGICAL

TILESCOPE_FORMS(IsFinite, kIsFinite, (typename T, typename U), TILESCOPE_NO_SCRATCH,
                (const LocalTensor<U>& dst, const LocalTensor<T>& src), (dst, src), src)
TILESCOPE_FORMS(Power, kPower, TILESCOPE_OLDER(Power),
                (const LocalTensor<T>& dst, const LocalTensor<T>& base, tilescope::Same<T> exponent),
                (dst, base, tilescope::Scalar(exponent)), base)
TILESCOPE_FORMS(Power, kPower, TILESCOPE_OLDER(Power),
                (const LocalTensor<T>& dst, tilescope::Same<T> base, const LocalTensor<T>& exponent),
                (dst, tilescope::Scalar(base), exponent), exponent)
TILESCOPE_FORMS(SwiGLU, kSwiGlu, TILESCOPE_OLDER(SwiGLU),
                (const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, float beta),
                (dst, src0, src1, tilescope::Scalar(beta)), src0)
TILESCOPE_FORMS(Fma, kMulAdd, TILESCOPE_NEWER(Fma),
                (const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                 const LocalTensor<T>& src2),
                (dst, src0, src1, src2), src0)
#undef TILESCOPE_FORMS
#undef TILESCOPE_NO_SCRATCH
#undef TILESCOPE_WHOLE_FORM
#undef TILESCOPE_GELU
#undef TILESCOPE_NEWER
#undef TILESCOPE_OLDER
#undef TILESCOPE_FOUR_FORMS

#define TILESCOPE_LOGICAL_FORM(Name, op, first, second, ...)                                                   \
    TILESCOPE_COUNT_FORM(Name, op, (const auto& config = DEFAULT_BINARY_CONFIG, typename T, typename U), true, \
                         (const LocalTensor<T>& dst, first, second), (dst, __VA_ARGS__))
#define TILESCOPE_LOGICAL(Name, op)                                                                             \
    TILESCOPE_LOGICAL_FORM(Name, op, const LocalTensor<U>& src, tilescope::Same<U> scalar, src,                 \
                           tilescope::Scalar(scalar))                                                           \
    TILESCOPE_LOGICAL_FORM(Name, op, tilescope::Same<U> scalar, const LocalTensor<U>& src, src,                 \
                           tilescope::Scalar(scalar))                                                           \
    TILESCOPE_LOGICAL_FORM(Name, op, const LocalTensor<U>& src0, const LocalTensor<U>& src1, TILESCOPE_SIDE(0), \
                           TILESCOPE_SIDE(1))
TILESCOPE_LOGICAL(LogicalAnds, kLogicalAnd)
TILESCOPE_LOGICAL(LogicalOrs, kLogicalOr)
#undef TILESCOPE_LOGICAL
#undef TILESCOPE_LOGICAL_FORM

#define TILESCOPE_CLAMP(Name, op)                                                                               \
    TILESCOPE_WITH_OR_WITHOUT_BUFFER(                                                                           \
        Name, (TILESCOPE_NAMED, bool isReuseSource = false, typename T),                                        \
        (const LocalTensor<T>& dst, const LocalTensor<T>& src),                                                 \
        (tilescope::ExactScalar<T, Named> bound, int64_t count),                                                \
        tilescope::Compute(With(TILESCOPE_CALL, TermsOf(tilescope::scratch::kNone, shared)), tilescope::Op::op, \
                           tilescope::Count(count), dst, src, tilescope::Scalar(bound.value)))
TILESCOPE_CLAMP(ClampMax, kMin)
TILESCOPE_CLAMP(ClampMin, kMax)
#undef TILESCOPE_CLAMP

template <TILESCOPE_ANY_CONFIG, typename T, typename Low, typename High>
void Clamp(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Low& low, const High& high, int64_t count,
           TILESCOPE_SITE) {
    tilescope::Compute(TILESCOPE_CALL, tilescope::Op::kClamp, tilescope::Count(count), dst, src,
                       tilescope::TensorOrScalar<T>(low), tilescope::TensorOrScalar<T>(high));
}

TILESCOPE_WITH_OR_WITHOUT_BUFFER(SinCos, (TILESCOPE_ANY_CONFIG, typename T),
                                 (const LocalTensor<T>& sines, const LocalTensor<T>& cosines,
                                  const LocalTensor<T>& src),
                                 (int64_t count),
                                 Compute(With(TILESCOPE_CALL, TermsOf(tilescope::scratch::kSinCos, shared)),
                                         tilescope::Op::kSin, tilescope::Count(count), sines, src);
                                 Compute(With(TILESCOPE_CALL, TermsOf(tilescope::scratch::kSinCos, shared)),
                                         tilescope::Op::kCos, tilescope::Count(count), cosines, src))

template <TILESCOPE_NAMED, bool isReuseSource = false, typename T>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, tilescope::ExactScalar<T, Named> beta,
           TILESCOPE_SITE) {
    Compute(With(TILESCOPE_CALL, tilescope::TermsOf(tilescope::scratch::kSwish, nullptr)), tilescope::Op::kSwish,
            tilescope::Count(count), dst, src, tilescope::Scalar(beta.value));
}

TILESCOPE_WITH_OR_WITHOUT_BUFFER(Exp, (typename T, uint8_t taylorExpandLevel, bool isReuseSource = false),
                                 (const LocalTensor<T>& dst, const LocalTensor<T>& src), (int64_t count),
                                 Compute(With(TILESCOPE_CALL, TermsOf(taylorExpandLevel == 0 ? tilescope::scratch::kNone
                                                                                             : tilescope::scratch::kExp,
                                                                      shared, isReuseSource, "high level")),
                                         tilescope::Op::kExp, tilescope::Count(count), dst, src))

template <typename T, typename U, bool isReuseSource = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, tilescope::Same<U> scalar,
          const LocalTensor<uint8_t>& shared, int64_t count, TILESCOPE_SITE) {
    Compute(With(TILESCOPE_CALL, TermsOf(tilescope::scratch::kAxpy, &shared, false, "high level")),
            tilescope::Op::kMulAdd, tilescope::Count(count), dst, src, tilescope::Scalar(scalar), dst);
}

}  // namespace AscendC

#endif
