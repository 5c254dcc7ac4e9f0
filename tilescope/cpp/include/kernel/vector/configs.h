// The 950's choices of algorithm, which its calls take as template arguments. Each gives the function itself here.
#ifndef TILESCOPE_KERNEL_CONFIGS_H
#define TILESCOPE_KERNEL_CONFIGS_H

#include <cstdint>

#include "terms.h"

namespace tilescope {
inline constexpr int kNoConfig = 0;
}

// A template parameter that takes any of these.
#define TILESCOPE_ANY_CONFIG const auto& config = ::tilescope::kNoConfig

// `src0` or `src1`, or its first element if the config makes that side the scalar.
#define TILESCOPE_SIDE(n) \
    (config.scalarTensorIndex == n ? FirstElement(TILESCOPE_CALL, src##n) : tilescope::Operand(src##n))

namespace AscendC {

#define TILESCOPE_ALGORITHMS(Name, usual, ...)    \
    enum class Name##Algo : uint8_t{__VA_ARGS__}; \
    struct Name##Config {                         \
        Name##Algo algo{};                        \
    };                                            \
    inline constexpr Name##Config usual{};
#define TILESCOPE_BASIC(Name, NAME)                                                                  \
    TILESCOPE_ALGORITHMS(Name, DEFAULT_##NAME##_CONFIG, INTRINSIC, FAST_INVERSE, DIFF_COMPENSATION,  \
                         PRECISION_0ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE, PRECISION_1ULP_FTZ_TRUE, \
                         PRECISION_1ULP_FTZ_FALSE)
TILESCOPE_BASIC(Div, DIV)
TILESCOPE_BASIC(Exp, EXP)
TILESCOPE_BASIC(Ln, LN)
TILESCOPE_BASIC(Reciprocal, RECIPROCAL)
TILESCOPE_BASIC(Rsqrt, RSQRT)
TILESCOPE_BASIC(Sqrt, SQRT)
TILESCOPE_ALGORITHMS(Atan, defaultAtanConfig, TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION)
TILESCOPE_ALGORITHMS(Cos, defaultCosConfig, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
TILESCOPE_ALGORITHMS(Erf, defaultErfConfig, PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION)
TILESCOPE_ALGORITHMS(Power, defaultPowerConfig, INTRINSIC, DOUBLE_FLOAT_TECH)
TILESCOPE_ALGORITHMS(Sin, defaultSinConfig, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
TILESCOPE_ALGORITHMS(Tanh, DEFAULT_TANH_CONFIG, INTRINSIC, SUBSECTION_COMPENSATION)
#undef TILESCOPE_BASIC
#undef TILESCOPE_ALGORITHMS

constexpr uint32_t FMOD_ITERATION_NUM_MAX = 11;
enum class FmodAlgo : uint8_t { NORMAL, ITERATION_COMPENSATION };
struct FmodConfig {
    FmodAlgo algo{};
    uint32_t iterationNum = FMOD_ITERATION_NUM_MAX;
};
inline constexpr FmodConfig DEFAULT_FMOD_CONFIG{};

#define TILESCOPE_REUSING(Name, NAME) \
    struct Name##Config {             \
        bool isReuseSource = false;   \
        int8_t scalarTensorIndex = 1; \
    };                                \
    inline constexpr Name##Config DEFAULT_##NAME##_CONFIG{};
TILESCOPE_REUSING(BitwiseAnd, BITWISE_AND)
TILESCOPE_REUSING(BitwiseNot, BITWISE_NOT)
TILESCOPE_REUSING(BitwiseOr, BITWISE_OR)
TILESCOPE_REUSING(BitwiseXor, BITWISE_XOR)
TILESCOPE_REUSING(Clamp, CLAMP)
TILESCOPE_REUSING(Fma, FMA)
TILESCOPE_REUSING(IsInf, IS_INF)
TILESCOPE_REUSING(IsNan, IS_NAN)
TILESCOPE_REUSING(LogicalAnd, LOGICAL_AND)
TILESCOPE_REUSING(LogicalAnds, LOGICAL_ANDS)
TILESCOPE_REUSING(LogicalNot, LOGICAL_NOT)
TILESCOPE_REUSING(LogicalOr, LOGICAL_OR)
TILESCOPE_REUSING(LogicalOrs, LOGICAL_ORS)
TILESCOPE_REUSING(LogicalXor, LOGICAL_XOR)
TILESCOPE_REUSING(Rint, RINT)
TILESCOPE_REUSING(SinCos, SINCOS)
#undef TILESCOPE_REUSING

// Which of two tensors stands for a scalar.
struct BinaryConfig {
    int8_t scalarTensorIndex = 1;
};
inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG{};
using BinaryDefaultType = tilescope::Deduced;

}  // namespace AscendC

#endif
