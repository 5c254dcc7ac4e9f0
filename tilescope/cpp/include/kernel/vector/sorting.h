// Sorting, from the greatest down. A sorted element is a record of 8 B: its score and its index.
#ifndef TILESCOPE_KERNEL_SORTING_H
#define TILESCOPE_KERNEL_SORTING_H

#include <cstdint>

#include "../core/runtime_calls.h"
#include "../core/tensors.h"
#include "terms.h"

namespace AscendC {

template <typename T>
struct MrgSortSrcList {
    LocalTensor<T> src1, src2, src3, src4;

    MrgSortSrcList() = default;
    MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second, const LocalTensor<T>& third,
                   const LocalTensor<T>& fourth)
        : src1(first), src2(second), src3(third), src4(fourth) {}
};

struct MrgSort4Info {
    uint16_t elementLengths[4] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0;
    uint16_t repeatTimes = 1;

    MrgSort4Info() = default;
    MrgSort4Info(const uint16_t lengths[], bool stops_early, uint16_t valid_bits, uint16_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
          ifExhaustedSuspension(stops_early),
          validBit(valid_bits),
          repeatTimes(repeats) {}
};

template <typename T>
constexpr uint32_t GetSortLen(uint32_t count) {
    return count * (8 / sizeof(T));
}
template <typename T>
constexpr uint32_t GetSortOffset(uint32_t offset) {
    return GetSortLen<T>(offset);
}

// Scores need no preparing for records of 8 B, so `concat` becomes another name for `src`.
template <typename T>
void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>& /*shared*/,
            int32_t /*repeatTime*/) {
    concat = src;
}
template <typename T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
            int32_t repeatTime, TILESCOPE_SITE) {
    tilescope::SortRecords(TILESCOPE_CALL, int64_t{repeatTime} * 32, 32, dst, scores, indices);
}
template <typename T, bool isFullSort>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
          const LocalTensor<T>& shared, int32_t repeatTime, TILESCOPE_SITE) {
    const int64_t count = int64_t{repeatTime} * 32;
    const tilescope::scratch::Size need{isFullSort && repeatTime > 1 ? count * 8 : 0};
    tilescope::SortRecords(TILESCOPE_CALL_ON("", {}, &shared, need, need), count, isFullSort ? count : 32, dst, scores,
                           indices);
}
template <typename T>
void Extract(const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices, const LocalTensor<T>& sorted,
             int32_t repeatTime, TILESCOPE_SITE) {
    tilescope::SplitRecords(TILESCOPE_CALL, int64_t{repeatTime} * 32, scores, indices, sorted);
}

template <typename T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params, TILESCOPE_SITE) {
    const uint16_t* lengths = params.elementLengths;
    tilescope::MergeRecords(TILESCOPE_CALL_ON("", tilescope::scratch::kHarmsAll), dst,
                            {{src.src1, src.src2, src.src3, src.src4},
                             {lengths[0], lengths[1], lengths[2], lengths[3]},
                             params.validBit,
                             params.ifExhaustedSuspension,
                             params.repeatTimes});
}
template <typename T, bool isExhaustedSuspension = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const uint16_t lengths[4], uint32_t sortedNum[4],
             uint16_t validBit, int32_t repeatTime, TILESCOPE_SITE) {
    MrgSort(dst, src, MrgSort4Info(lengths, isExhaustedSuspension, validBit, repeatTime), site);
    for (int run = 0; isExhaustedSuspension && run < 4; ++run) {
        sortedNum[run] = tilescope::MergedFrom(TILESCOPE_CALL, run);
    }
}
inline void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth, TILESCOPE_SITE) {
    first = tilescope::MergedFrom(TILESCOPE_CALL, 0);
    second = tilescope::MergedFrom(TILESCOPE_CALL, 1);
    third = tilescope::MergedFrom(TILESCOPE_CALL, 2);
    fourth = tilescope::MergedFrom(TILESCOPE_CALL, 3);
}

}  // namespace AscendC

#endif
