// The normalisations, and Welford's running mean and variance.
#ifndef TILESCOPE_KERNEL_NORMS_H
#define TILESCOPE_KERNEL_NORMS_H

#include <cstdint>

#include "high_level.h"

namespace AscendC {

TILESCOPE_WITH_OR_WITHOUT_BUFFER(
    RmsNorm, (typename T, bool isBasicBlock = false),
    (const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gamma),
    (tilescope::Same<T> epsilon, const RmsNormTiling& tiling),
    NormaliseRows(TILESCOPE_CALL_ON("", {}, shared,
                                    tilescope::scratch::RmsNorm(int64_t{tiling.bLength} * tiling.sLength,
                                                                tiling.hLength, sizeof(T))),
                  {tiling.bLength * tiling.sLength, tiling.originalHLength, tiling.hLength}, dst, src,
                  {static_cast<float>(epsilon), gamma}))

#define TILESCOPE_TENSORS(Figure, Weight)                                                         \
    const LocalTensor<T>&dst, const LocalTensor<Figure>&means, const LocalTensor<Figure>&spreads, \
        const LocalTensor<T>&src, const LocalTensor<Weight>&gamma, const LocalTensor<Weight>&beta

TILESCOPE_WITH_OR_WITHOUT_BUFFER(
    LayerNorm, (typename T, bool isReuseSource = false), (TILESCOPE_TENSORS(T, T)),
    (tilescope::Same<T> epsilon, const LayerNormTiling& tiling),
    NormaliseRows(TILESCOPE_CALL_ON("", {}, shared,
                                    tilescope::scratch::LayerNorm(int64_t{tiling.bLength} * tiling.sLength,
                                                                  tiling.hLength, sizeof(T), isReuseSource)),
                  {tiling.bLength * tiling.sLength, tiling.originalHLength, tiling.hLength}, dst, src,
                  {static_cast<float>(epsilon), gamma, beta, means, spreads}))

TILESCOPE_WITH_OR_WITHOUT_BUFFER(
    GroupNorm, (typename T, bool isReuseSource = false), (TILESCOPE_TENSORS(T, T)),
    (tilescope::Same<T> epsilon, const GroupNormTiling& tiling), const uint32_t group = tiling.d * tiling.hw;
    NormaliseRows(TILESCOPE_CALL_ON("", {}, shared, tilescope::kUnknownSize, tilescope::kUnknownSize),
                  {tiling.n * tiling.g, group, group}, dst, src,
                  {static_cast<float>(epsilon), gamma, beta, means, spreads, {}, false, tiling.hw, tiling.g}))

#define TILESCOPE_ROWS                                                                     \
    TILESCOPE_CALL_ON("", {}, shared, tilescope::kUnknownSize, tilescope::kUnknownSize), { \
        tiling.bLength *tiling.sLength, tiling.originalHLength, tiling.hLength             \
    }

// Its third result is the variance, though the reference calls it rstd.
TILESCOPE_WITH_OR_WITHOUT_BUFFER(DeepNorm, (typename T, bool isReuseSource = false, bool isBasicBlock = false),
                                 (const LocalTensor<T>& dst, const LocalTensor<T>& means,
                                  const LocalTensor<T>& variances, const LocalTensor<T>& src,
                                  const LocalTensor<T>& residual, const LocalTensor<T>& beta,
                                  const LocalTensor<T>& gamma),
                                 (tilescope::Same<T> alpha, tilescope::Same<T> epsilon, const DeepNormTiling& tiling),
                                 NormaliseRows(TILESCOPE_ROWS, dst, src,
                                               {static_cast<float>(epsilon),
                                                gamma,
                                                beta,
                                                means,
                                                variances,
                                                {},
                                                false,
                                                1,
                                                1,
                                                residual,
                                                static_cast<float>(alpha)}))

struct LayerNormGradShapeInfo {
    DataFormat dataFormat = DataFormat::ND;
};

TILESCOPE_WITH_OR_WITHOUT_BUFFER(
    LayerNormGrad, (typename T, bool isReuseSource = false),
    (const LocalTensor<T>& dst, const LocalTensor<T>& normalised, const LocalTensor<T>& grad, const LocalTensor<T>& src,
     const LocalTensor<T>& variances, const LocalTensor<T>& means, const LocalTensor<T>& gamma),
    (tilescope::Same<T> epsilon, const LayerNormGradTiling& tiling, const LayerNormGradShapeInfo& /*shape*/ = {}),
    NormGradient(TILESCOPE_ROWS, dst, normalised, grad, src,
                 {static_cast<float>(epsilon), gamma, {}, means, variances}))

TILESCOPE_WITH_OR_WITHOUT_BUFFER(LayerNormGradBeta, (typename T, bool isReuseSource = false),
                                 (const LocalTensor<T>& ofGamma, const LocalTensor<T>& ofBeta,
                                  const LocalTensor<T>& normalised, const LocalTensor<T>& grad),
                                 (const LayerNormGradBetaTiling& tiling),
                                 NormWeightGradients(TILESCOPE_ROWS, ofGamma, ofBeta, normalised, grad))
#undef TILESCOPE_ROWS

struct LayerNormConfig {
    bool isNoBeta = false;
    bool isNoGamma = false;
    bool isOnlyOutput = false;
    bool isOutputRstd = true;
};
inline constexpr LayerNormConfig LNCFG_NORM{};
struct LayerNormPara {
    uint32_t aLength = 0;
    uint32_t rLength = 0;
    uint32_t rLengthWithPadding = 0;
};

TILESCOPE_WITH_OR_WITHOUT_BUFFER(
    LayerNorm, (typename U, typename T, bool isReuseSource = false, const LayerNormConfig& config = LNCFG_NORM),
    (TILESCOPE_TENSORS(float, U), float epsilon),
    (const LayerNormPara& para, const LayerNormSeparateTiling& /*tiling*/),
    NormaliseRows(TILESCOPE_CALL_ON("", tilescope::scratch::kUnpromised, shared,
                                    tilescope::scratch::Normalize(para.aLength, para.rLengthWithPadding, sizeof(U))),
                  {para.aLength, para.rLength, para.rLengthWithPadding}, dst, src,
                  {epsilon, If(!config.isNoGamma, gamma), If(!config.isNoBeta, beta), means,
                   If(!config.isOutputRstd, spreads), If(config.isOutputRstd, spreads)}))
#undef TILESCOPE_TENSORS

struct NormalizeConfig {
    ReducePattern reducePattern = ReducePattern::AR;
    int32_t aLength = -1;
    bool isNoBeta = false;
    bool isNoGamma = false;
    bool isOnlyOutput = false;
};
inline constexpr NormalizeConfig NLCFG_NORM{};
using NormalizePara = LayerNormPara;

TILESCOPE_WITH_OR_WITHOUT_BUFFER(
    Normalize, (typename U, typename T, bool isReuseSource = false, const NormalizeConfig& config = NLCFG_NORM),
    (const LocalTensor<T>& dst, const LocalTensor<float>& reciprocals, const LocalTensor<float>& means,
     const LocalTensor<float>& variances, const LocalTensor<T>& src, const LocalTensor<U>& gamma,
     const LocalTensor<U>& beta),
    (float epsilon, const NormalizePara& para),
    NormaliseRows(TILESCOPE_CALL_ON("", tilescope::scratch::kUnpromised, shared,
                                    tilescope::scratch::Normalize(para.aLength, para.rLengthWithPadding, sizeof(U))),
                  {para.aLength, para.rLength, para.rLengthWithPadding}, dst, src,
                  {epsilon, If(!config.isNoGamma, gamma), If(!config.isNoBeta, beta), means, variances, reciprocals,
                   true}))

struct WelfordUpdateConfig {
    bool isInplace = false;
};
inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG{};
struct WelfordUpdateParam {
    uint32_t rnLength = 1;
    uint32_t abLength = 0;
    uint32_t abComputeLength = 0;
    float nRec = 0;
};

TILESCOPE_WITH_OR_WITHOUT_BUFFER(
    WelfordUpdate,
    (typename T, typename U, bool isReuseSource = false, const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG),
    (const LocalTensor<U>& means, const LocalTensor<U>& squares, const LocalTensor<U>& earlier_means,
     const LocalTensor<U>& earlier_squares, const LocalTensor<T>& src),
    (const WelfordUpdateParam& para),
    if (config.isInplace && para.abComputeLength < para.abLength) {
        CopyLanes(TILESCOPE_CALL, tilescope::Count(para.abLength), means, earlier_means);
        CopyLanes(TILESCOPE_CALL, tilescope::Count(para.abLength), squares, earlier_squares);
    } Demand(TILESCOPE_CALL, para.rnLength == 1 && para.abLength * sizeof(T) % 32 == 0,
             "takes one row, which fills whole blocks of 32 B");
    UpdateMoments(TILESCOPE_CALL_ON("", {}, shared,
                                    tilescope::scratch::WelfordUpdate(para.abComputeLength, sizeof(T), isReuseSource)),
                  para.abComputeLength, para.nRec, {means, squares}, {earlier_means, earlier_squares}, src))

struct WelfordFinalizeConfig {
    bool isCorrection = false;
};
inline constexpr WelfordFinalizeConfig WFFINALIZE_DEFAULT_CFG{};
struct WelfordFinalizePara {
    uint32_t rnLength = 0;
    uint32_t abLength = 0;
    uint32_t headCount = 0;
    uint32_t headCountLength = 0;
    uint32_t tailCount = 0;
    uint32_t tailCountLength = 0;
    float abRec = 0;
    float rRec = 0;
    float rRecWithCorrection = 0;
};

#define TILESCOPE_FINALIZE(more, pooling)                                                                            \
    TILESCOPE_WITH_OR_WITHOUT_BUFFER(                                                                                \
        WelfordFinalize, (bool isReuseSource = false, const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG), \
        (const LocalTensor<float>& mean, const LocalTensor<float>& variance, const LocalTensor<float>& means,        \
         TILESCOPE_UNWRAP more),                                                                                     \
        (const WelfordFinalizePara& para),                                                                           \
        Demand(TILESCOPE_CALL, para.abLength % 8 == 0, "needs an abLength that is a multiple of 8");                 \
        PoolMoments(                                                                                                 \
            TILESCOPE_CALL_ON("", {}, shared, tilescope::scratch::WelfordFinalize(para.abLength)),                   \
            {para.abLength, TILESCOPE_UNWRAP pooling, config.isCorrection ? para.rRecWithCorrection : para.rRec},    \
            mean, variance, {means, squares}))
TILESCOPE_FINALIZE((const LocalTensor<float>& squares, const LocalTensor<int32_t>& counts),
                   (para.abLength, counts, counts, para.rRec))
TILESCOPE_FINALIZE((const LocalTensor<float>& squares),
                   (para.abLength - para.tailCountLength,
                    tilescope::Scalar(para.tailCountLength == 0 ? para.rnLength : para.headCount),
                    tilescope::Scalar(para.tailCount),
                    para.tailCountLength == 0 ? para.abRec / para.rnLength : para.rRec))
#undef TILESCOPE_FINALIZE

}  // namespace AscendC

#endif
