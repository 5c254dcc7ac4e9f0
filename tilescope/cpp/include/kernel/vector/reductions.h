// Sums, extremes and the calls that work along an axis.
#ifndef TILESCOPE_KERNEL_REDUCTIONS_H
#define TILESCOPE_KERNEL_REDUCTIONS_H

#include <cstdint>

#include "../core/runtime_calls.h"
#include "../core/tensors.h"
#include "terms.h"

namespace tilescope {

// The destination's repeat stride counts results, not blocks.
inline Lanes Folds(bool sets_mask, Mask mask, UncheckedInt times, int64_t dst_repeat, int64_t src_block,
                   int64_t src_repeat) {
    return Repeats(sets_mask, mask, times, {{1}, As<uint16_t>(dst_repeat)},
                   {As<uint16_t>(src_block), As<uint16_t>(src_repeat)});
}

template <typename T>
Matrix MatrixOf(const uint32_t shape[], bool padded) {
    const int64_t per_block = padded ? 32 / sizeof(T) : 1;
    return {shape[0], shape[1], (shape[1] + per_block - 1) / per_block * per_block};
}

inline void ReduceByAxis(const Call& call, Fold fold, bool along_rows, Matrix shape, const Operand& dst,
                         const Operand& src, const Operand* shared, bool reuses) {
    using scratch::Reduction;
    Reduction kind = src.size == 1 ? Reduction::kBytes : Reduction::kExtreme;
    kind = fold == Fold::kSum || fold == Fold::kMean ? Reduction::kSum : kind;
    kind = fold == Fold::kProduct ? Reduction::kProduct : kind;
    const scratch::Size need = scratch::Reduce(kind, along_rows, shape.rows, shape.columns, src.size, reuses);
    ReduceAxis(With(call, {"by axis", scratch::kUnpromised, shared, need}), fold, along_rows, shape, dst, src);
}

}  // namespace tilescope

namespace AscendC {

// In the orders of tilescope::Fold and tilescope::Result.
enum class ReduceType : uint8_t { SUM, MAX, MIN };
enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

#define TILESCOPE_EXTREME(Name, fold)                                                                                  \
    template <typename T>                                                                                              \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& shared, int64_t count,       \
              bool calIndex = false, TILESCOPE_SITE) {                                                                 \
        tilescope::Reduce(TILESCOPE_CALL, tilescope::Fold::fold, tilescope::Group::kEverything,                        \
                          calIndex ? tilescope::Result::kValueIndex : tilescope::Result::kValue,                       \
                          tilescope::Count(count), dst, src, &shared);                                                 \
    }                                                                                                                  \
    template <typename T>                                                                                              \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& shared,                      \
              tilescope::Mask mask, int64_t repeatTime, int64_t srcRepStride, bool calIndex = false, TILESCOPE_SITE) { \
        tilescope::Reduce(TILESCOPE_CALL, tilescope::Fold::fold, tilescope::Group::kEverything,                        \
                          calIndex ? tilescope::Result::kValueIndex : tilescope::Result::kValue,                       \
                          Folds(true, mask, tilescope::As<int32_t>(repeatTime), 0, 1, srcRepStride), dst, src,         \
                          &shared);                                                                                    \
    }
TILESCOPE_EXTREME(ReduceMax, kMax)
TILESCOPE_EXTREME(ReduceMin, kMin)
#undef TILESCOPE_EXTREME

template <typename T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& shared, int64_t count,
               TILESCOPE_SITE) {
    tilescope::Reduce(TILESCOPE_CALL, tilescope::Fold::kSum, tilescope::Group::kEverything, tilescope::Result::kValue,
                      tilescope::Count(count, isSetMask), dst, src, &shared);
}
template <typename T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& shared, tilescope::Mask mask,
               int64_t repeatTime, int64_t srcRepStride, TILESCOPE_SITE) {
    tilescope::Reduce(TILESCOPE_CALL, tilescope::Fold::kSum, tilescope::Group::kEverything, tilescope::Result::kValue,
                      Folds(true, mask, tilescope::As<int32_t>(repeatTime), 0, 1, srcRepStride), dst, src, &shared);
}

// The older names put the repeats before the mask, but for the whole-repeat calls.
#define TILESCOPE_BY_GROUP(Name, fold, group, default_order, first, second, ...)                                       \
    template <__VA_ARGS__, bool isSetMask = true>                                                                      \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, first, second, int64_t dstRepStride,               \
              int64_t srcBlkStride, int64_t srcRepStride, ReduceOrder order = ReduceOrder::default_order,              \
              TILESCOPE_SITE) {                                                                                        \
        tilescope::Reduce(                                                                                             \
            TILESCOPE_CALL, static_cast<tilescope::Fold>(fold), tilescope::Group::group,                               \
            static_cast<tilescope::Result>((fold) == ReduceType::SUM ? ReduceOrder::ORDER_ONLY_VALUE : order),         \
            Folds(isSetMask, mask, tilescope::As<uint8_t>(repeatTime), dstRepStride, srcBlkStride, srcRepStride), dst, \
            src);                                                                                                      \
    }
#define TILESCOPE_MASK_FIRST(Name, fold, group, order, ...) \
    TILESCOPE_BY_GROUP(Name, fold, group, order, tilescope::Mask mask, int64_t repeatTime, __VA_ARGS__)
#define TILESCOPE_MASK_SECOND(Name, fold, group) \
    TILESCOPE_BY_GROUP(Name, fold, group, ORDER_ONLY_VALUE, int64_t repeatTime, tilescope::Mask mask, typename T)
TILESCOPE_MASK_FIRST(ReduceRepeat, type, kRepeat, ORDER_VALUE_INDEX, ReduceType type, typename T, typename U = T)
TILESCOPE_MASK_FIRST(ReduceDataBlock, type, kBlock, ORDER_ONLY_VALUE, ReduceType type, typename T, typename U = T)
TILESCOPE_MASK_FIRST(ReducePairElem, type, kPair, ORDER_ONLY_VALUE, ReduceType type, typename T, typename U = T)
TILESCOPE_MASK_FIRST(WholeReduceSum, ReduceType::SUM, kRepeat, ORDER_ONLY_VALUE, typename T)
TILESCOPE_MASK_FIRST(WholeReduceMax, ReduceType::MAX, kRepeat, ORDER_VALUE_INDEX, typename T)
TILESCOPE_MASK_FIRST(WholeReduceMin, ReduceType::MIN, kRepeat, ORDER_VALUE_INDEX, typename T)
TILESCOPE_MASK_SECOND(BlockReduceSum, ReduceType::SUM, kBlock)
TILESCOPE_MASK_SECOND(BlockReduceMax, ReduceType::MAX, kBlock)
TILESCOPE_MASK_SECOND(BlockReduceMin, ReduceType::MIN, kBlock)
TILESCOPE_MASK_SECOND(PairReduceSum, ReduceType::SUM, kPair)
#undef TILESCOPE_MASK_SECOND
#undef TILESCOPE_MASK_FIRST
#undef TILESCOPE_BY_GROUP

template <typename T>
T GetAccVal(TILESCOPE_SITE) {
    T sum;
    tilescope::ReadReduceRegister(TILESCOPE_CALL, tilescope::Scalar(T{}), &sum);
    return sum;
}
template <typename T>
T GetReduceRepeatSumSpr(TILESCOPE_SITE) {
    return GetAccVal<T>(site);
}

template <typename T>
void GetReduceMaxMinCount(T& value, T& index, TILESCOPE_SITE) {
    tilescope::ReadReduceRegister(TILESCOPE_CALL, tilescope::Scalar(T{}), &value, &index);
}
template <typename T>
void GetReduceMaxMinCount(T& value, TILESCOPE_SITE) {
    value = GetAccVal<T>(site);
}
template <typename T, typename... Index>
void GetReduceRepeatMaxMinSpr(T& value, Index&... index) {
    GetReduceMaxMinCount(value, index...);
}

template <typename T, bool isSetMask = true>
void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeatTime, int64_t mask,
                     int64_t /*dstBlkStride*/, int64_t srcBlkStride, int64_t dstRepStride, int64_t srcRepStride,
                     TILESCOPE_SITE) {
    WholeReduceSum<T, isSetMask>(dst, src, mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride, {}, site);
}

namespace Pattern::Reduce {
struct AR {};
struct RA {};
}  // namespace Pattern::Reduce

#define TILESCOPE_BY_AXIS(Name, fold)                                                                          \
    TILESCOPE_WITH_OR_WITHOUT_BUFFER(                                                                          \
        Name, (typename T, typename Axes, bool isReuseSource = false),                                         \
        (const LocalTensor<T>& dst, const LocalTensor<T>& src), (const uint32_t srcShape[], bool srcInnerPad), \
        ReduceByAxis(TILESCOPE_CALL, tilescope::Fold::fold, std::is_same_v<Axes, Pattern::Reduce::AR>,         \
                     tilescope::MatrixOf<T>(srcShape, srcInnerPad), dst, src, shared, isReuseSource))
TILESCOPE_BY_AXIS(ReduceSum, kSum)
TILESCOPE_BY_AXIS(ReduceMax, kMax)
TILESCOPE_BY_AXIS(ReduceMin, kMin)
TILESCOPE_BY_AXIS(ReduceProd, kProduct)
TILESCOPE_BY_AXIS(ReduceMean, kMean)
TILESCOPE_BY_AXIS(ReduceAny, kAny)
TILESCOPE_BY_AXIS(ReduceAll, kAll)
#undef TILESCOPE_BY_AXIS

struct SumParams {
    uint32_t outter = 1;
    uint32_t inner = 0;
    uint32_t n = 0;
};
using MeanParams = SumParams;

#define TILESCOPE_BY_ROW(Name, fold, need, ...)                                                       \
    TILESCOPE_WITH_OR_WITHOUT_BUFFER(                                                                 \
        Name, (__VA_ARGS__, int... options), (const LocalTensor<T>& dst, const LocalTensor<T>& src),  \
        (const SumParams& params),                                                                    \
        tilescope::Demand(TILESCOPE_CALL, params.outter == 1 || params.inner * sizeof(T) % 32 == 0,   \
                          "needs rows that fill whole blocks of 32 B");                               \
        ReduceAxis(TILESCOPE_CALL_ON("", tilescope::scratch::kUnpromised, shared,                     \
                                     params.n * sizeof(T) > 256 ? need : tilescope::scratch::Size()), \
                   tilescope::Fold::fold, true, {params.outter, params.n, params.inner}, dst, src))
TILESCOPE_BY_ROW(Sum, kSum, tilescope::scratch::Sum(params.n, sizeof(T)), typename T)
TILESCOPE_BY_ROW(Mean, kMean, tilescope::scratch::Mean(params.n, sizeof(T), sizeof(Accumulator)), typename T,
                 typename Accumulator = T)
#undef TILESCOPE_BY_ROW

enum class CumSumAlgorithm : uint8_t { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };
struct CumSumConfig {
    bool isLastAxis = true;
    bool isReuseSource = false;
    bool outputLastRow = false;
    CumSumAlgorithm algorithm{};
};
struct CumSumInfo {
    uint32_t outter = 0;
    uint32_t inner = 0;
};
inline constexpr CumSumConfig defaultCumSumConfig{true, false, true};

TILESCOPE_WITH_OR_WITHOUT_BUFFER(
    CumSum, (typename T, const CumSumConfig& config = defaultCumSumConfig),
    (const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src), (const CumSumInfo& info),
    tilescope::Demand(TILESCOPE_CALL, info.inner * sizeof(T) % 32 == 0, "needs rows that fill whole blocks of 32 B");
    RunningSums(TILESCOPE_CALL_ON("", {}, shared,
                                  tilescope::scratch::CumSum(config.isLastAxis, info.outter, info.inner, sizeof(T))),
                config.isLastAxis, {info.outter, info.inner, info.inner}, dst,
                config.outputLastRow ? tilescope::Operand(lastRow) : tilescope::Operand(), src))

}  // namespace AscendC

#endif
