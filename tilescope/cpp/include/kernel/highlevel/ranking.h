// TopK, and the 950's Sort of plain values. Of equal values, the earlier comes first.
#ifndef TILESCOPE_KERNEL_RANKING_H
#define TILESCOPE_KERNEL_RANKING_H

#include <cstdint>

#include "high_level.h"

namespace AscendC {

struct TopKInfo {
    int32_t outter = 1;
    int32_t inner = 0;
    int32_t n = 0;
};
inline constexpr TopKConfig defaultTopKConfig{};

TILESCOPE_WITH_OR_WITHOUT_BUFFER(
    TopK,
    (typename T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false,
     TopKMode mode = TOPK_NORMAL, const TopKConfig& config = defaultTopKConfig),
    (const LocalTensor<T>& values, const LocalTensor<int32_t>& indices, const LocalTensor<T>& src,
     const LocalTensor<int32_t>& given, const LocalTensor<bool>& finished),
    (int32_t k, const TopkTiling& /*tiling*/, const TopKInfo& info, bool isLargest = true),
    Demand(TILESCOPE_CALL, info.inner % 32 == 0, "needs an inner that is a multiple of 32");
    const bool descends = config.order == TopKOrder::UNSET ? isLargest : config.order == TopKOrder::LARGEST;
    RankRows(TILESCOPE_CALL_ON("", tilescope::scratch::kUnpromised, shared,
                               tilescope::scratch::TopK(info.outter, info.inner, isInitIndex, mode != TOPK_NORMAL,
                                                        descends)),
             {info.outter, info.n, info.inner},
             {k, descends, true, mode == TOPK_NORMAL, If(isInitIndex, given), mode == TOPK_NORMAL ? 0 : info.inner,
              If(isHasfinish, finished)},
             values, indices, src))

inline constexpr SortConfig DEFAULT_SORT_CONFIG{};

#define TILESCOPE_SORT(types, tensors, indices, given)                                                                 \
    TILESCOPE_WITH_OR_WITHOUT_BUFFER(                                                                                  \
        Sort, (TILESCOPE_UNWRAP types, bool isReuseSource = false, const SortConfig& config = DEFAULT_SORT_CONFIG),    \
        (const LocalTensor<T>& dst, TILESCOPE_UNWRAP tensors), (uint32_t count),                                       \
        constexpr bool merges = config.type == SortType::MERGE_SORT;                                                   \
        Demand(TILESCOPE_CALL, !merges || count % 32 == 0, "needs a count that is a multiple of 32 for MERGE_SORT");   \
        RankRows(TILESCOPE_CALL_ON("plain values", tilescope::scratch::kUnpromised, shared, {}, {int64_t{count} * 5}), \
                 {1, count, count}, {count, config.isDescend, config.isDescend, false, given, 0, {}, merges}, dst,     \
                 indices, src))
TILESCOPE_SORT((typename T), (const LocalTensor<T>& src), {}, {})
TILESCOPE_SORT((typename T), (const LocalTensor<uint32_t>& indices, const LocalTensor<T>& src), indices, {})
TILESCOPE_SORT((typename T, typename U),
               (const LocalTensor<U>& indices, const LocalTensor<T>& src, const LocalTensor<U>& given), indices, given)
#undef TILESCOPE_SORT

}  // namespace AscendC

#endif
