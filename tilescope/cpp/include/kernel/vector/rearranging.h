// Gathering, scattering, broadcasting and transposing within UB.
#ifndef TILESCOPE_KERNEL_REARRANGING_H
#define TILESCOPE_KERNEL_REARRANGING_H

#include <cstdint>

#include "../core/runtime_calls.h"
#include "../core/tensors.h"
#include "terms.h"

namespace AscendC {

// Offsets and the base are in bytes.
template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
            int64_t count, TILESCOPE_SITE) {
    tilescope::GatherLanes(TILESCOPE_CALL_ON("", tilescope::scratch::kUnpromised), tilescope::Count(count), dst, src,
                           offsets, base);
}
template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
            tilescope::Mask mask, int64_t repeatTime, int64_t dstRepStride, TILESCOPE_SITE) {
    const tilescope::Strides strides{{1}, tilescope::As<uint16_t>(dstRepStride)};
    tilescope::GatherLanes(TILESCOPE_CALL_ON("", tilescope::scratch::kUnpromised),
                           Repeats(true, mask, tilescope::As<uint8_t>(repeatTime), strides), dst, src, offsets, base);
}
template <typename T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
             int64_t count, TILESCOPE_SITE) {
    tilescope::ScatterLanes(TILESCOPE_CALL, tilescope::Count(count), dst, src, offsets, base);
}
template <typename T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
             tilescope::Mask mask, int64_t repeatTime, int64_t srcRepStride, TILESCOPE_SITE) {
    const tilescope::Strides strides{{1}, tilescope::As<uint8_t>(srcRepStride)};
    tilescope::ScatterLanes(TILESCOPE_CALL, Repeats(true, mask, tilescope::As<uint8_t>(repeatTime), strides), dst, src,
                            offsets, base);
}

struct BrcbRepeatParams {
    tilescope::Field<uint16_t> dstBlkStride{1};
    tilescope::Field<uint16_t> dstRepStride{8};

    constexpr BrcbRepeatParams() = default;
    TILESCOPE_LATE
    constexpr BrcbRepeatParams(TILESCOPE_DECLARED(uint16_t) dst_block, TILESCOPE_DECLARED(uint16_t) dst_repeat)
        : dstBlkStride(dst_block), dstRepStride(dst_repeat) {}
};
using GatherRepeatParams = BrcbRepeatParams;

template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeatTime, const BrcbRepeatParams& params,
          TILESCOPE_SITE) {
    tilescope::Demand(TILESCOPE_CALL, params.dstBlkStride != 0, "takes no dstBlkStride of 0");
    FillBlocks(TILESCOPE_CALL_ON("", repeatTime > 1 ? tilescope::scratch::kHarmsAll : tilescope::scratch::kUnpromised),
               tilescope::As<uint8_t>(repeatTime), {params.dstBlkStride.Unchecked(), params.dstRepStride.Unchecked()},
               dst, src);
}
template <typename T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
             int64_t repeatTime, const GatherRepeatParams& params, TILESCOPE_SITE) {
    FillBlocks(TILESCOPE_CALL_ON("", tilescope::scratch::kUnpromised), tilescope::As<uint8_t>(repeatTime),
               {params.dstBlkStride.Unchecked(), params.dstRepStride.Unchecked()}, dst, src, offsets);
}

#define TILESCOPE_BROADCAST(Name)                                                                    \
    template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false>                     \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t dstShape[],       \
              const uint32_t srcShape[], const LocalTensor<uint8_t>& shared, TILESCOPE_SITE) {       \
        tilescope::BroadcastAlong(TILESCOPE_CALL, dim, axis, dstShape, srcShape, dst, src, &shared); \
    }                                                                                                \
    template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false>                     \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t dstShape[],       \
              const uint32_t srcShape[], TILESCOPE_SITE) {                                           \
        tilescope::BroadcastAlong(TILESCOPE_CALL, dim, axis, dstShape, srcShape, dst, src, nullptr); \
    }
TILESCOPE_BROADCAST(Broadcast)
TILESCOPE_BROADCAST(BroadCast)
#undef TILESCOPE_BROADCAST

struct BroadcastTiling {
    uint32_t rank = 0;
};
template <typename T, int constRank = -1, uint32_t*... shapes>
void GetBroadcastTilingInfo(uint32_t rank, const uint32_t* /*dstShape*/, const uint32_t* /*srcShape*/,
                            bool /*srcInnerPad*/, BroadcastTiling& tiling) {
    tiling.rank = rank;
}
template <typename T, int constRank = -1, auto... reserved>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape, const uint32_t* srcShape,
               const BroadcastTiling* tiling, TILESCOPE_SITE) {
    tilescope::BroadcastTo(TILESCOPE_CALL, tiling->rank, dstShape, srcShape, dst, src);
}

template <typename T>
void Interleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                const LocalTensor<T>& src1, int64_t count, TILESCOPE_SITE) {
    tilescope::InterleaveLanes(TILESCOPE_CALL_ON("", tilescope::scratch::kUnpromised), true, count, {dst0, dst1},
                               {src0, src1});
}
template <typename T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                  const LocalTensor<T>& src1, int64_t count, TILESCOPE_SITE) {
    tilescope::InterleaveLanes(TILESCOPE_CALL_ON("", tilescope::scratch::kUnpromised), false, count, {dst0, dst1},
                               {src0, src1});
}
template <typename T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src, int64_t count,
                  TILESCOPE_SITE) {
    DeInterleave(dst0, dst1, src, src[count / 2], count / 2, site);
}
template <typename T>
void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, TILESCOPE_SITE) {
    const uint32_t one = 1;
    tilescope::BroadcastTo(TILESCOPE_CALL_ON("from tensor"), 1, &count, &one, dst, src);
}

enum class TransposeType : uint8_t {
    TRANSPOSE_TYPE_NONE,
    TRANSPOSE_ND2ND_B16,
    TRANSPOSE_NCHW2NHWC,
    TRANSPOSE_NHWC2NCHW
};

struct TransposeParamsExt {
    uint16_t nSize = 0;
    uint16_t cSize = 0;
    uint16_t hSize = 0;
    uint16_t wSize = 0;
    TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;

    TransposeParamsExt() = default;
    TransposeParamsExt(uint16_t n, uint16_t c, uint16_t h, uint16_t w, TransposeType type)
        : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}
};

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, TILESCOPE_SITE) {
    tilescope::TransposeMatrices(TILESCOPE_CALL, 1, {16, 16, 16}, dst, src);
}
template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& shared,
               const TransposeParamsExt& params, TILESCOPE_SITE) {
    const bool to_last = params.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC;
    if (!to_last && params.transposeType != TransposeType::TRANSPOSE_NHWC2NCHW) {
        Transpose(dst, src, site);
        return;
    }
    const int64_t pixels = int64_t{params.hSize} * params.wSize;
    tilescope::Demand(TILESCOPE_CALL, params.cSize <= 4095 && pixels <= 4095 && pixels * sizeof(T) % 32 == 0,
                      "needs at most 4,095 channels and pixels, and the pixels in whole blocks of 32 B");
    const int64_t block = 32 / sizeof(T);
    const int64_t rows = to_last ? params.cSize + 2 : (2 * params.cSize) + 1;
    const int64_t columns = to_last ? pixels : params.cSize;
    tilescope::TransposeMatrices(TILESCOPE_CALL_ON("layouts", tilescope::scratch::kHarmsAll, &shared,
                                                   {rows * (sizeof(T) == 1 ? 32 : 16) * block * int64_t{sizeof(T)}}),
                                 params.nSize, {to_last ? params.cSize : pixels, columns, columns}, dst, src);
}

constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;

struct TransDataTo5HDParams {
    bool dstHighHalf = false;
    bool srcHighHalf = false;
    tilescope::Field<uint8_t> repeatTimes{1};
    tilescope::Field<uint16_t> dstRepStride;
    tilescope::Field<uint16_t> srcRepStride;

    constexpr TransDataTo5HDParams() = default;
    TILESCOPE_LATE
    constexpr TransDataTo5HDParams(bool dst_high, bool src_high, TILESCOPE_DECLARED(uint8_t) repeats,
                                   TILESCOPE_DECLARED(uint16_t) dst_repeat, TILESCOPE_DECLARED(uint16_t) src_repeat)
        : dstHighHalf(dst_high),
          srcHighHalf(src_high),
          repeatTimes(repeats),
          dstRepStride(dst_repeat),
          srcRepStride(src_repeat) {}
};

template <typename T>
void TransDataTo5HD(const LocalTensor<T> dstList[], const LocalTensor<T> srcList[], const TransDataTo5HDParams& params,
                    TILESCOPE_SITE) {
    tilescope::BlockLists lists{{},
                                {},
                                params.dstHighHalf,
                                params.srcHighHalf,
                                params.repeatTimes.Unchecked(),
                                params.dstRepStride.Unchecked(),
                                params.srcRepStride.Unchecked()};
    for (int entry = 0; entry < NCHW_CONV_ADDR_LIST_SIZE; ++entry) {
        lists.dst[entry] = dstList[entry];
        lists.src[entry] = srcList[entry];
    }
    TransposeBlocks(TILESCOPE_CALL, lists);
}
template <typename T>
void TransDataTo5HD(const uint64_t dstList[], const uint64_t srcList[], const TransDataTo5HDParams& params,
                    TILESCOPE_SITE) {
    LocalTensor<T> dst[NCHW_CONV_ADDR_LIST_SIZE];
    LocalTensor<T> src[NCHW_CONV_ADDR_LIST_SIZE];
    for (int entry = 0; entry < NCHW_CONV_ADDR_LIST_SIZE; ++entry) {
        dst[entry].place = tilescope::PlaceOf(dstList[entry]);
        src[entry].place = tilescope::PlaceOf(srcList[entry]);
    }
    TransDataTo5HD<T>(dst, src, params, site);
}
template <typename T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dstList, const LocalTensor<uint64_t>& srcList,
                    const TransDataTo5HDParams& params, TILESCOPE_SITE) {
    uint64_t dst[NCHW_CONV_ADDR_LIST_SIZE];
    uint64_t src[NCHW_CONV_ADDR_LIST_SIZE];
    for (int entry = 0; entry < NCHW_CONV_ADDR_LIST_SIZE; ++entry) {
        dst[entry] = dstList.GetValue(entry, site);
        src[entry] = srcList.GetValue(entry, site);
    }
    TransDataTo5HD<T>(dst, src, params, site);
}

}  // namespace AscendC

#endif
