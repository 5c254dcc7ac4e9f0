// Get...TmpSize and Get...TmpBufferFactorSize, which tell a tiling the scratch space of high-level calls.
#pragma once

#include <algorithm>
#include <cstdint>

#include "call_tilings.h"
#include "platform.h"
#include "scratch_sizes.h"
#include "shape.h"
#include "types.h"

namespace tilescope::host {

inline bool On950() { return Platform().arch == NpuArch::DAV_3510; }
inline bool On310P() { return Platform().arch == NpuArch::DAV_2002; }

inline bool Answer(scratch::Size size, uint32_t& most, uint32_t& least) {
    most = static_cast<uint32_t>(size.maximum);
    least = static_cast<uint32_t>(size.minimum);
    return true;
}

inline int64_t Columns(const ge::Shape& shape) { return std::max<int64_t>(shape.GetDim(shape.GetDimNum() - 1), 1); }
inline int64_t Rows(const ge::Shape& shape) { return shape.GetShapeSize() / Columns(shape); }

// Only some of the calls whose needs differ on the 950 say so.
inline scratch::Size SizeOf(const scratch::Formula& formula, const ge::Shape& shape, uint32_t element, bool reuses) {
    const bool differs = On950() && formula.half_on_950 != 0;
    return differs ? formula.On950(shape.GetShapeSize(), element) : formula.Of(shape.GetShapeSize(), element, reuses);
}

inline scratch::Size SoftmaxSize(const ge::Shape& shape, uint32_t element) {
    return On950() ? scratch::SoftmaxOn950(Rows(shape), Columns(shape), element)
                   : scratch::Softmax(Rows(shape), Columns(shape), element);
}

}  // namespace tilescope::host

#define TILESCOPE_SHAPE const ge::Shape& shape
#define TILESCOPE_CHIP const platform_ascendc::PlatformAscendC& /*platform*/

// Each takes the parameters that follow `size`, and then the two results.
#define TILESCOPE_QUERY(Name, size, ...) \
    inline bool Name(__VA_ARGS__, uint32_t& most, uint32_t& least) { return Answer(size, most, least); }
#define TILESCOPE_TWO_QUERIES(Most, Least, size, ...)            \
    inline uint32_t Most(__VA_ARGS__) { return (size).maximum; } \
    inline uint32_t Least(__VA_ARGS__) { return (size).minimum; }
#define TILESCOPE_FACTORS(Name, factor, ...)                                                   \
    inline void Get##Name##TmpBufferFactorSize(__VA_ARGS__, uint32_t& live, uint32_t& extra) { \
        live = factor;                                                                         \
        extra = 0;                                                                             \
    }
#define TILESCOPE_FORMULA(Name)                                                                                  \
    TILESCOPE_QUERY(Get##Name##MaxMinTmpSize, SizeOf(scratch::k##Name, shape, element, reuses), TILESCOPE_SHAPE, \
                    uint32_t element, bool reuses)                                                               \
    TILESCOPE_FACTORS(Name, scratch::k##Name.Factor(element), uint32_t element)
#define TILESCOPE_NO_SCRATCH(Name)                                                                               \
    TILESCOPE_QUERY(Get##Name##MaxMinTmpSize, scratch::Size(), TILESCOPE_CHIP, const ge::Shape&, uint32_t, bool) \
    TILESCOPE_FACTORS(Name, 0, TILESCOPE_CHIP, uint32_t)
#define TILESCOPE_REDUCTION(Name, kind)                                                                              \
    TILESCOPE_QUERY(Get##Name##MaxMinTmpSize,                                                                        \
                    scratch::Reduce(type == ge::DT_UINT8 && scratch::Reduction::kind == scratch::Reduction::kExtreme \
                                        ? scratch::Reduction::kBytes                                                 \
                                        : scratch::Reduction::kind,                                                  \
                                    pattern == ReducePattern::AR, shape.GetDim(0), shape.GetDim(1),                  \
                                    std::max(ge::GetSizeByDataType(type), 1), reuses),                               \
                    TILESCOPE_SHAPE, ge::DataType type, ReducePattern pattern, bool /*padded*/, bool reuses)

// tmp_size.h gives them their names in AscendC.
namespace tilescope::host::known {

using AscendC::ReducePattern;

// clang-format off
TILESCOPE_FORMULA(Acos) TILESCOPE_FORMULA(Acosh) TILESCOPE_FORMULA(Asin) TILESCOPE_FORMULA(Asinh)
TILESCOPE_FORMULA(Atan) TILESCOPE_FORMULA(Atanh) TILESCOPE_FORMULA(Axpy) TILESCOPE_FORMULA(Ceil) TILESCOPE_FORMULA(Cos)
TILESCOPE_FORMULA(Cosh) TILESCOPE_FORMULA(Digamma) TILESCOPE_FORMULA(Erf) TILESCOPE_FORMULA(Erfc)
TILESCOPE_FORMULA(Floor) TILESCOPE_FORMULA(Fmod) TILESCOPE_FORMULA(Frac) TILESCOPE_FORMULA(GeGLU)
TILESCOPE_FORMULA(Hypot) TILESCOPE_FORMULA(Lgamma) TILESCOPE_FORMULA(Log) TILESCOPE_FORMULA(Log10)
TILESCOPE_FORMULA(Log2) TILESCOPE_FORMULA(Sigmoid) TILESCOPE_FORMULA(Sign) TILESCOPE_FORMULA(Sin)
TILESCOPE_FORMULA(Sinh) TILESCOPE_FORMULA(Tan) TILESCOPE_FORMULA(Tanh) TILESCOPE_FORMULA(Trunc) TILESCOPE_FORMULA(Xor)
TILESCOPE_NO_SCRATCH(BitwiseAnd) TILESCOPE_NO_SCRATCH(BitwiseNot) TILESCOPE_NO_SCRATCH(BitwiseOr)
TILESCOPE_NO_SCRATCH(BitwiseXor) TILESCOPE_NO_SCRATCH(Fma) TILESCOPE_NO_SCRATCH(IsInf) TILESCOPE_NO_SCRATCH(IsNan)
TILESCOPE_NO_SCRATCH(LogicalAnd) TILESCOPE_NO_SCRATCH(LogicalAnds) TILESCOPE_NO_SCRATCH(LogicalNot)
TILESCOPE_NO_SCRATCH(LogicalOr) TILESCOPE_NO_SCRATCH(LogicalOrs) TILESCOPE_NO_SCRATCH(LogicalXor)
TILESCOPE_NO_SCRATCH(Rint) TILESCOPE_NO_SCRATCH(Where)
TILESCOPE_REDUCTION(ReduceSum, kSum) TILESCOPE_REDUCTION(ReduceMean, kSum) TILESCOPE_REDUCTION(ReduceProd, kProduct)
TILESCOPE_REDUCTION(ReduceMax, kExtreme) TILESCOPE_REDUCTION(ReduceMin, kExtreme)
TILESCOPE_REDUCTION(ReduceAny, kExtreme) TILESCOPE_REDUCTION(ReduceAll, kExtreme)
    // clang-format on

    // These count their elements as floats, whatever they are.
    TILESCOPE_QUERY(GetExpMaxMinTmpSize,
                    scratch::Formula{scratch::kExp.Factor(element, reuses)}.Of(shape.GetShapeSize(), 4),
                    TILESCOPE_SHAPE, uint32_t element,
                    bool reuses) TILESCOPE_FACTORS(Exp, element == 4 ? 3 : 8, uint32_t element)
        TILESCOPE_QUERY(GetGeluMaxMinTmpSize, scratch::Formula{3}.Of(shape.GetShapeSize(), 4), TILESCOPE_SHAPE,
                        uint32_t)
            TILESCOPE_TWO_QUERIES(GetGeluMaxTmpSize, GetGeluMinTmpSize, scratch::Formula{3}.Of(shape.GetShapeSize(), 4),
                                  TILESCOPE_SHAPE, uint32_t)

                TILESCOPE_QUERY(GetSiluTmpSize, scratch::Size(), const ge::Shape&, uint32_t, bool)
                    TILESCOPE_QUERY(GetSwishTmpSize, scratch::Size(), const ge::Shape&, uint32_t, bool)
                        TILESCOPE_QUERY(GetReGluMaxMinTmpSize,
                                        element == 4 ? scratch::Size{scratch::kRepeat}
                                                     : SizeOf(scratch::kReGlu, shape, element, false),
                                        TILESCOPE_SHAPE, uint32_t element, bool)
                            TILESCOPE_FACTORS(SwiGLU, scratch::kSwiGLU.Factor(element),
                                              uint32_t element) inline void GetSwiGLUMaxMinTmpSize(TILESCOPE_SHAPE,
                                                                                                   uint32_t element,
                                                                                                   uint32_t& most,
                                                                                                   uint32_t& least,
                                                                                                   bool /*reuses*/) {
    Answer(scratch::kSwiGLU.Of(shape.GetShapeSize(), element), most, least);
}
TILESCOPE_QUERY(GetRoundMaxMinTmpSize,
                (On310P() ? scratch::Formula{1, 2} : scratch::kRound).Of(shape.GetShapeSize(), element), TILESCOPE_CHIP,
                TILESCOPE_SHAPE, uint32_t element, bool)
TILESCOPE_FACTORS(Round, scratch::kRound.Factor(element) + (On310P() ? 1 : 0), TILESCOPE_CHIP, uint32_t element)
TILESCOPE_QUERY(GetClampMaxMinTmpSize,
                (scratch::Size{256 / element, std::max<int64_t>(shape.GetShapeSize(), 256 / element)}), TILESCOPE_SHAPE,
                uint32_t element, bool)
TILESCOPE_FACTORS(Clamp, 1, uint32_t)
TILESCOPE_QUERY(GetPowerMaxMinTmpSize,
                On950() ? scratch::Size{of_integers ? 0 : 12 * std::max(base.GetShapeSize(), exponent.GetShapeSize())}
                        : scratch::Power(std::max(base.GetShapeSize(), exponent.GetShapeSize()), element, of_integers,
                                         std::min(base.GetShapeSize(), exponent.GetShapeSize()) == 1, On310P()),
                const ge::Shape& base, const ge::Shape& exponent, bool of_integers, uint32_t element, bool)

TILESCOPE_QUERY(GetSumMaxMinTmpSize, scratch::Sum(columns, element), uint32_t columns, uint32_t element, bool)
TILESCOPE_QUERY(GetMeanMaxMinTmpSize, scratch::Mean(columns, element, accumulator), uint32_t columns, uint32_t element,
                uint32_t accumulator, bool)
TILESCOPE_QUERY(GetCumSumMaxMinTmpSize, scratch::CumSum(along_rows, shape.GetDim(0), shape.GetDim(1), element),
                TILESCOPE_SHAPE, uint32_t element, bool along_rows, bool)
TILESCOPE_QUERY(GetBroadCastMaxMinTmpSize,
                scratch::Broadcast(given.GetShapeSize(), Rows(shape), Columns(shape), Columns(given) == 1, element),
                TILESCOPE_CHIP, const ge::Shape& given, TILESCOPE_SHAPE, uint32_t element, bool)
inline void GetArangeMaxMinTmpSize(uint32_t& most, uint32_t& least) { most = least = 0; }
inline void GetArithProgressionMaxMinTmpSize(uint32_t& most, uint32_t& least) { most = least = 0; }

TILESCOPE_TWO_QUERIES(GetSoftMaxMaxTmpSize, GetSoftMaxMinTmpSize, SoftmaxSize(shape, element), TILESCOPE_SHAPE,
                      uint32_t element, bool)
TILESCOPE_TWO_QUERIES(GetLogSoftMaxMaxTmpSize, GetLogSoftMaxMinTmpSize, SoftmaxSize(shape, element), TILESCOPE_SHAPE,
                      uint32_t element, bool)
TILESCOPE_TWO_QUERIES(GetSoftMaxGradMaxTmpSize, GetSoftMaxGradMinTmpSize,
                      scratch::SoftmaxGrad(Rows(shape), Columns(shape), element, is_front), TILESCOPE_SHAPE,
                      uint32_t element, bool is_front, bool)
inline bool GetRmsNormMaxMinTmpSize(TILESCOPE_SHAPE, uint32_t element, uint32_t& most, uint32_t& least,
                                    bool /*isBasicBlock*/ = false) {
    return Answer(scratch::RmsNorm(Rows(shape), Columns(shape), element), most, least);
}
TILESCOPE_QUERY(GetNormalizeMaxMinTmpSize,
                On950() ? scratch::Size()
                        : scratch::Normalize(Rows(shape), scratch::Up(Columns(shape), 32 / element), weight),
                TILESCOPE_SHAPE, uint32_t weight, uint32_t element, bool, bool, bool)
TILESCOPE_QUERY(GetLayerNormMaxMinTmpSize,
                scratch::LayerNorm(shape.GetDim(0) * shape.GetDim(1), shape.GetDim(2), element, reuses),
                TILESCOPE_SHAPE, uint32_t element, bool reuses)
TILESCOPE_QUERY(GetWelfordUpdateMaxMinTmpSize,
                On950() ? scratch::Size() : scratch::WelfordUpdate(shape.GetShapeSize(), element, reuses),
                TILESCOPE_SHAPE, uint32_t element, uint32_t, bool reuses, bool)
TILESCOPE_QUERY(GetWelfordFinalizeMaxMinTmpSize, scratch::WelfordFinalize(shape.GetDim(0)), TILESCOPE_SHAPE, uint32_t,
                bool)

TILESCOPE_QUERY(GetAscendQuantMaxMinTmpSize, scratch::Quant(shape.GetShapeSize()), TILESCOPE_SHAPE, uint32_t)
TILESCOPE_QUERY(GetAscendDequantMaxMinTmpSize, scratch::Dequant(Rows(shape), Columns(shape)), TILESCOPE_SHAPE, uint32_t)
TILESCOPE_QUERY(GetDropOutMaxMinTmpSize, scratch::DropOut(shape.GetShapeSize()), TILESCOPE_SHAPE, uint32_t, bool)
TILESCOPE_TWO_QUERIES(GetDropOutMaxTmpSize, GetDropOutMinTmpSize, scratch::DropOut(shape.GetShapeSize()),
                      TILESCOPE_SHAPE, uint32_t, bool)
TILESCOPE_QUERY(GetPadMaxMinTmpSize, scratch::Pad(shape.GetShapeSize()), TILESCOPE_SHAPE, uint32_t)
TILESCOPE_QUERY(GetUnPadMaxMinTmpSize, On310P() ? scratch::Pad(shape.GetShapeSize()) : scratch::Size(), TILESCOPE_CHIP,
                TILESCOPE_SHAPE, uint32_t)

// Records are 8 B, and the 310P's region proposals 8 elements.
inline uint32_t GetConcatTmpSize(TILESCOPE_CHIP, uint32_t count, uint32_t element) {
    return On310P() ? count * 8 * element : 0;
}
inline uint32_t GetSortTmpSize(TILESCOPE_CHIP, uint32_t count, uint32_t element) {
    return count * (On310P() ? 8 * element : 8);
}

}  // namespace tilescope::host::known

#undef TILESCOPE_REDUCTION
#undef TILESCOPE_NO_SCRATCH
#undef TILESCOPE_FORMULA
#undef TILESCOPE_FACTORS
#undef TILESCOPE_TWO_QUERIES
#undef TILESCOPE_QUERY
#undef TILESCOPE_CHIP
#undef TILESCOPE_SHAPE
