// Quantising and its reverse, with one scale for a tensor or one for each channel.
#ifndef TILESCOPE_KERNEL_QUANTISATION_H
#define TILESCOPE_KERNEL_QUANTISATION_H

#include <cstdint>

#include "high_level.h"

namespace tilescope {

inline Matrix InChannels(int64_t count, int64_t channels) {
    return {channels == 0 ? 0 : count / channels, channels, channels};
}

}  // namespace tilescope

namespace AscendC {

struct AscendQuantConfig {
    uint32_t calcCount = 0;
    uint32_t offsetCount = 0;
    uint32_t scaleCount = 0;
    uint32_t workLocalSize = 0;
};
inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG{};

// A config that is filled in only repeats the arguments, as constants. The 950 may also name the destination's type.
#define TILESCOPE_QUANT_FORM(head, Target, parameters, count, channels)                                             \
    TILESCOPE_WITH_OR_WITHOUT_BUFFER(                                                                               \
        AscendQuant, head, (const LocalTensor<Target>& dst, const LocalTensor<T>& src), parameters,                 \
        const tilescope::Matrix shape =                                                                             \
            tilescope::InChannels(config.calcCount != 0 ? config.calcCount : count, channels);                      \
        ScaleRows(TILESCOPE_CALL_ON("", {}, shared, tilescope::scratch::Quant(0)), shape, shape.pitch, dst, src,    \
                  {tilescope::TensorOrScalar<float>(scale), tilescope::TensorOrScalar<float>(offset), INT32_MAX, 1, \
                   false, true}))
#define TILESCOPE_OPTIONS bool isReuseSource = false, const AscendQuantConfig &config = ASCEND_QUANT_DEFAULT_CFG
#define TILESCOPE_QUANT(...)                                                   \
    TILESCOPE_QUANT_FORM((typename T, TILESCOPE_OPTIONS), int8_t, __VA_ARGS__) \
    TILESCOPE_QUANT_FORM((typename D, typename T, TILESCOPE_OPTIONS), tilescope::Same<D>, __VA_ARGS__)
#define TILESCOPE_ALL_CHANNELS config.scaleCount != 0 ? config.scaleCount : scale.GetSize()
TILESCOPE_QUANT((float scale, float offset, uint32_t count), count, config.calcCount != 0 ? config.calcCount : count)
TILESCOPE_QUANT((float scale, float offset), src.GetSize(), config.calcCount != 0 ? config.calcCount : src.GetSize())
TILESCOPE_QUANT((const LocalTensor<T>& scale, tilescope::Same<T> offset, uint32_t channels, uint32_t count), count,
                channels)
TILESCOPE_QUANT((const LocalTensor<T>& scale, const LocalTensor<T>& offset, uint32_t channels, uint32_t /*offsets*/,
                 uint32_t count),
                count, channels)
TILESCOPE_QUANT((const LocalTensor<T>& scale, tilescope::Same<T> offset), src.GetSize(), TILESCOPE_ALL_CHANNELS)
TILESCOPE_QUANT((const LocalTensor<T>& scale, const LocalTensor<T>& offset), src.GetSize(), TILESCOPE_ALL_CHANNELS)
#undef TILESCOPE_ALL_CHANNELS
#undef TILESCOPE_QUANT
#undef TILESCOPE_OPTIONS
#undef TILESCOPE_QUANT_FORM

enum class DeQuantMode : uint8_t { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };
struct DequantParams {
    uint32_t m = 0;
    uint32_t n = 0;
    uint32_t calCount = 0;
};

struct AntiQuantShapeInfo {
    uint32_t offsetHeight = 0;
    uint32_t offsetWidth = 0;
    uint32_t scaleHeight = 0;
    uint32_t scaleWidth = 0;
};

}  // namespace AscendC

namespace tilescope {

inline void Dequantise(const Call& call, AscendC::DeQuantMode mode, const AscendC::DequantParams& params,
                       const Operand& dst, const Operand& src, Operand scale) {
    const int64_t per_block = 32 / dst.size;
    const bool folds = mode == AscendC::DeQuantMode::DEQUANT_WITH_SINGLE_ROW && params.m == 1 && params.calCount != 0 &&
                       params.calCount % per_block == 0 && params.n % params.calCount == 0;
    const Matrix shape = folds ? InChannels(params.n, params.calCount) : Matrix{params.m, params.calCount, params.n};
    if (scale.type == Type::kU64) {
        scale.type = Type::kFloat;  // in each element's low half
    }
    ScaleRows(call, shape, (shape.pitch + per_block - 1) / per_block * per_block, dst, src, {scale});
}

template <typename T>
void Antiquantise(const Call& call, bool transposed, int64_t k, const AscendC::AntiQuantShapeInfo& given,
                  const Operand& dst, const AscendC::LocalTensor<T>& src, const Operand& offset, const Operand& scale,
                  const AscendC::ShapeInfo& own = {}) {
    Scaling scaling{scale, offset, INT32_MAX, 1, true, dst.type == Type::kHalf};
    if (scale.kind != Operand::Kind::kTensor) {
        ScaleRows(call, {1, src.GetSize(), 0}, 0, dst, src, scaling);
        return;
    }
    const bool is_given = given.scaleHeight != 0 && given.scaleWidth != 0;
    const int64_t height = is_given ? given.scaleHeight : own.shape[0];
    const int64_t width = is_given ? given.scaleWidth : own.shape[1];
    const int64_t groups = transposed ? width : height;
    if (groups == 0 || k == 0 || k % groups != 0) {
        Lacks(call, "AscendAntiQuant without a scale whose shape divides k");
    }
    scaling.patch_rows = transposed ? 1 : k / groups;
    scaling.patch_columns = transposed ? k / groups : 1;
    const Matrix shape = transposed ? Matrix{height, k, k} : Matrix{k, width, width};
    ScaleRows(call, shape, shape.pitch, dst, src, scaling);
}

}  // namespace tilescope

namespace AscendC {

#define TILESCOPE_DEQUANT(Scale, ...)                                                                     \
    TILESCOPE_WITH_OR_WITHOUT_BUFFER(                                                                     \
        AscendDequant, (typename T, typename S, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW), \
        (const LocalTensor<T>& dst, const LocalTensor<int32_t>& src, const Scale& scale),                 \
        (const DequantParams& params),                                                                    \
        Dequantise(TILESCOPE_CALL_ON("", tilescope::scratch::kUnpromised, shared,                         \
                                     tilescope::scratch::Dequant(1, params.calCount)),                    \
                   mode, params, dst, src, __VA_ARGS__))
TILESCOPE_DEQUANT(LocalTensor<S>, scale)
TILESCOPE_DEQUANT(S, tilescope::Scalar(scale))
#undef TILESCOPE_DEQUANT

#define TILESCOPE_ANTIQUANT(factors, ...)                                                                              \
    TILESCOPE_WITH_OR_WITHOUT_BUFFER(AscendAntiQuant, (typename U, typename T, bool isTranspose),                      \
                                     (const LocalTensor<T>& dst, const LocalTensor<U>& src, TILESCOPE_UNWRAP factors), \
                                     (uint32_t k, const AntiQuantShapeInfo& shape = {}),                               \
                                     Antiquantise(TILESCOPE_CALL_ON("", tilescope::scratch::kUnpromised, shared,       \
                                                                    {std::is_same_v<T, half> ? 0 : 1024}),             \
                                                  isTranspose, k, shape, dst, src, __VA_ARGS__))
TILESCOPE_ANTIQUANT((const LocalTensor<T>& offset, const LocalTensor<T>& scale), offset, scale,
                    (scale.GetShapeInfo().shapeDim != 0 ? scale : offset).GetShapeInfo())
TILESCOPE_ANTIQUANT((const LocalTensor<T>& scale), {}, scale, scale.GetShapeInfo())
TILESCOPE_ANTIQUANT((tilescope::Same<T> offset, tilescope::Same<T> scale), tilescope::Scalar(offset),
                    tilescope::Scalar(scale))
TILESCOPE_ANTIQUANT((tilescope::Same<T> scale), {}, tilescope::Scalar(scale))
#undef TILESCOPE_ANTIQUANT

// These scale int32 to half by SetDeqScale's factor, as Cast does. Their forms for int16 are lacking.
inline void SetDeqScale(half scale) { tilescope::SetDequantScale(static_cast<float>(scale)); }

#define TILESCOPE_CAST(Name)                                                                                           \
    template <typename T = half, typename U = int32_t, bool... options>                                                \
    void Name(const LocalTensor<half>& dst, const LocalTensor<int32_t>& src, int64_t count, TILESCOPE_SITE) {          \
        Convert(TILESCOPE_CALL, tilescope::Rounding::kEven, tilescope::Count(count), dst, src);                        \
    }                                                                                                                  \
    template <typename T = half, typename U = int32_t, bool isSetMask = true, bool... options>                         \
    void Name(const LocalTensor<half>& dst, const LocalTensor<int32_t>& src, tilescope::Mask mask, int64_t repeatTime, \
              const UnaryRepeatParams& params, TILESCOPE_SITE) {                                                       \
        Convert(TILESCOPE_CALL, tilescope::Rounding::kEven, tilescope::Repeats(isSetMask, mask, repeatTime, params),   \
                dst, src);                                                                                             \
    }
TILESCOPE_CAST(CastDequant)
TILESCOPE_CAST(CastDeq)
#undef TILESCOPE_CAST

TILESCOPE_BOTH_FORMS(AddDeqRelu, kAddScaleRelu, BinaryRepeatParams, (typename T, typename U),
                     (const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1),
                     (dst, src0, src1, tilescope::Scalar(tilescope::DequantScale(TILESCOPE_CALL))))

}  // namespace AscendC

#endif
