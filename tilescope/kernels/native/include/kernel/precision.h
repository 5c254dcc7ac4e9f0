// The 950's choices of algorithm. Every one of them gives the function itself here.
#ifndef TILESCOPE_KERNEL_PRECISION_H
#define TILESCOPE_KERNEL_PRECISION_H

#include <cstdint>

#include "arithmetic.h"
#include "formulas.h"

namespace AscendC {

#define TILESCOPE_CONFIG(Name, ...)               \
    enum class Name##Algo : uint8_t{__VA_ARGS__}; \
    struct Name##Config {                         \
        Name##Algo algo{};                        \
    };

#define TILESCOPE_BASIC(Name)                                                                   \
    TILESCOPE_CONFIG(Name, INTRINSIC, FAST_INVERSE, DIFF_COMPENSATION, PRECISION_0ULP_FTZ_TRUE, \
                     PRECISION_0ULP_FTZ_FALSE, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
#define TILESCOPE_UNARY(Name)                                                                        \
    TILESCOPE_BASIC(Name)                                                                            \
    template <typename T, const Name##Config& config>                                                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, TILESCOPE_SITE) { \
        Name(dst, src, count, site);                                                                 \
    }
TILESCOPE_UNARY(Exp)
TILESCOPE_UNARY(Ln)
TILESCOPE_UNARY(Reciprocal)
TILESCOPE_UNARY(Rsqrt)
TILESCOPE_UNARY(Sqrt)
TILESCOPE_BASIC(Div)
#undef TILESCOPE_UNARY
#undef TILESCOPE_BASIC

template <typename T, const DivConfig& config>
void Div(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int64_t count,
         TILESCOPE_SITE) {
    Div(dst, src0, src1, count, site);
}

#define TILESCOPE_HIGH_LEVEL(Name, ...)                                                                     \
    TILESCOPE_CONFIG(Name, __VA_ARGS__)                                                                     \
    template <typename T, bool isReuseSource, const Name##Config& config>                                   \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, TILESCOPE_SITE) {        \
        Name(dst, src, count, site);                                                                        \
    }                                                                                                       \
    template <typename T, bool isReuseSource, const Name##Config& config>                                   \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& /*shared*/, \
              int64_t count, TILESCOPE_SITE) {                                                              \
        Name(dst, src, count, site);                                                                        \
    }
TILESCOPE_HIGH_LEVEL(Atan, TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION)
TILESCOPE_HIGH_LEVEL(Cos, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
TILESCOPE_HIGH_LEVEL(Erf, PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION)
TILESCOPE_HIGH_LEVEL(Sin, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
TILESCOPE_HIGH_LEVEL(Tanh, INTRINSIC, SUBSECTION_COMPENSATION)
#undef TILESCOPE_HIGH_LEVEL
#undef TILESCOPE_CONFIG

}  // namespace AscendC

#endif
