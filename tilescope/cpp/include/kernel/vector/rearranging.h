// Gathering, scattering, broadcasting and transposing within UB.
#ifndef TILESCOPE_KERNEL_REARRANGING_H
#define TILESCOPE_KERNEL_REARRANGING_H

#include <cstdint>

#include "../core/runtime_calls.h"
#include "../core/tensors.h"

namespace AscendC {

// Offsets and the base are in bytes.
template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
            int64_t count, TILESCOPE_SITE) {
    tilescope::GatherLanes(TILESCOPE_CALL, tilescope::Count(count), dst, src, offsets, base);
}
template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
            tilescope::Mask mask, int64_t repeatTime, int64_t dstRepStride, TILESCOPE_SITE) {
    const tilescope::Strides strides{{1}, tilescope::As<uint16_t>(dstRepStride)};
    tilescope::GatherLanes(TILESCOPE_CALL, Repeats(true, mask, tilescope::As<uint8_t>(repeatTime), strides), dst, src,
                           offsets, base);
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
    constexpr BrcbRepeatParams(int64_t dst_block, int64_t dst_repeat)
        : dstBlkStride(dst_block), dstRepStride(dst_repeat) {}
};
using GatherRepeatParams = BrcbRepeatParams;

template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeatTime, const BrcbRepeatParams& params,
          TILESCOPE_SITE) {
    FillBlocks(TILESCOPE_CALL, tilescope::As<uint8_t>(repeatTime),
               {params.dstBlkStride.asked, params.dstRepStride.asked}, dst, src);
}
template <typename T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
             int64_t repeatTime, const GatherRepeatParams& params, TILESCOPE_SITE) {
    FillBlocks(TILESCOPE_CALL, tilescope::As<uint8_t>(repeatTime),
               {params.dstBlkStride.asked, params.dstRepStride.asked}, dst, src, offsets);
}

#define TILESCOPE_BROADCAST(Name)                                                                       \
    template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false>                        \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t dstShape[],          \
              const uint32_t srcShape[], const LocalTensor<uint8_t>& /*shared*/ = {}, TILESCOPE_SITE) { \
        tilescope::BroadcastTo(TILESCOPE_CALL, dim, dstShape, srcShape, dst, src);                      \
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
    tilescope::Deal(TILESCOPE_CALL, true, count, {dst0, dst1}, {src0, src1});
}
template <typename T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                  const LocalTensor<T>& src1, int64_t count, TILESCOPE_SITE) {
    tilescope::Deal(TILESCOPE_CALL, false, count, {dst0, dst1}, {src0, src1});
}
template <typename T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src, int64_t count,
                  TILESCOPE_SITE) {
    DeInterleave(dst0, dst1, src, src[count / 2], count / 2, site);
}
template <typename T>
void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, TILESCOPE_SITE) {
    const uint32_t one = 1;
    tilescope::BroadcastTo(TILESCOPE_CALL, 1, &count, &one, dst, src);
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
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& /*shared*/,
               const TransposeParamsExt& params, TILESCOPE_SITE) {
    const int64_t pixels = int64_t{params.hSize} * params.wSize;
    if (params.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC) {
        tilescope::TransposeMatrices(TILESCOPE_CALL, params.nSize, {params.cSize, pixels, pixels}, dst, src);
    } else if (params.transposeType == TransposeType::TRANSPOSE_NHWC2NCHW) {
        tilescope::TransposeMatrices(TILESCOPE_CALL, params.nSize, {pixels, params.cSize, params.cSize}, dst, src);
    } else {
        Transpose(dst, src, site);
    }
}

constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;

struct TransDataTo5HDParams {
    bool dstHighHalf = false;
    bool srcHighHalf = false;
    tilescope::Field<uint8_t> repeatTimes{1};
    tilescope::Field<uint16_t> dstRepStride;
    tilescope::Field<uint16_t> srcRepStride;

    constexpr TransDataTo5HDParams() = default;
    constexpr TransDataTo5HDParams(bool dst_high, bool src_high, int64_t repeats, int64_t dst_repeat,
                                   int64_t src_repeat)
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
                                params.repeatTimes.asked,
                                params.dstRepStride.asked,
                                params.srcRepStride.asked};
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
