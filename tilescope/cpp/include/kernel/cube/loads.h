// Copies into L1 and the L0s. A fractal is 16 lines of 32 B.
#ifndef TILESCOPE_KERNEL_CUBE_LOADS_H
#define TILESCOPE_KERNEL_CUBE_LOADS_H

#include <cstdint>

#include "../core/buffers.h"
#include "../core/copies.h"
#include "cube_calls.h"

namespace AscendC {

constexpr int32_t PAD_SIZE = 4;
constexpr int32_t BYTE_PER_FRACTAL = 512;
constexpr int32_t CUBE_MAX_SIZE = 256;
constexpr uint32_t TOTAL_L1_SIZE = (512 * 1024) - 256;
constexpr uint32_t TOTAL_L0A_SIZE = 64 * 1024;
constexpr uint32_t TOTAL_L0B_SIZE = 64 * 1024;
constexpr uint32_t TOTAL_L0C_SIZE = 128 * 1024;

template <TPosition from, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<from, TPosition::TSCM, depth, mask>;

struct Nd2NzParams {
    tilescope::Field<uint16_t> ndNum, nValue, dValue, srcNdMatrixStride, srcDValue, dstNzC0Stride, dstNzNStride,
        dstNzMatrixStride;

    constexpr Nd2NzParams() = default;
    constexpr Nd2NzParams(int64_t matrices, int64_t rows, int64_t columns, int64_t src_matrix_stride, int64_t src_pitch,
                          int64_t column_stride, int64_t row_stride, int64_t dst_matrix_stride)
        : ndNum(matrices),
          nValue(rows),
          dValue(columns),
          srcNdMatrixStride(src_matrix_stride),
          srcDValue(src_pitch),
          dstNzC0Stride(column_stride),
          dstNzNStride(row_stride),
          dstNzMatrixStride(dst_matrix_stride) {}
};

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params, TILESCOPE_SITE) {
    tilescope::cube::LoadNdToNz(
        TILESCOPE_CALL, dst, src,
        {params.ndNum.Unchecked(), params.nValue.Unchecked(), params.dValue.Unchecked(),
         params.srcNdMatrixStride.Unchecked(), params.srcDValue.Unchecked(), params.dstNzC0Stride.Unchecked(),
         params.dstNzNStride.Unchecked(), params.dstNzMatrixStride.Unchecked()});
}

// Halves widen on their way into the bias table.
inline void DataCopy(const LocalTensor<float>& dst, const LocalTensor<half>& src, const DataCopyParams& params,
                     TILESCOPE_SITE) {
    MoveBlocks(TILESCOPE_CALL, dst, src, Bursts(tilescope::Transfer::Unit::kBlocks, params));
}

struct LoadData2DParams {
    tilescope::Field<uint16_t> startIndex, srcStride, dstGap;
    tilescope::Field<uint8_t> repeatTimes;
    bool ifTranspose = false;
    uint8_t sid = 0;
    uint8_t addrMode = 0;

    constexpr LoadData2DParams() = default;
    constexpr LoadData2DParams(int64_t first, int64_t repeats, int64_t src_stride, uint8_t stream, int64_t dst_gap,
                               bool transposes, uint8_t steps_back)
        : startIndex(first),
          srcStride(src_stride),
          dstGap(dst_gap),
          repeatTimes(repeats),
          ifTranspose(transposes),
          sid(stream),
          addrMode(steps_back) {}
};
using LoadData2dParams = LoadData2DParams;

#define TILESCOPE_LOAD_DATA(Source)                                                                                  \
    template <typename T>                                                                                            \
    void LoadData(const LocalTensor<T>& dst, const Source<T>& src, const LoadData2DParams& params, TILESCOPE_SITE) { \
        tilescope::cube::LoadFractals(TILESCOPE_CALL, dst, src,                                                      \
                                      {params.startIndex.Unchecked(),                                                \
                                       params.repeatTimes.Unchecked(),                                               \
                                       params.srcStride.Unchecked(),                                                 \
                                       params.dstGap.Unchecked(),                                                    \
                                       {},                                                                           \
                                       params.ifTranspose,                                                           \
                                       params.addrMode != 0});                                                       \
    }
TILESCOPE_LOAD_DATA(LocalTensor)
TILESCOPE_LOAD_DATA(GlobalTensor)
#undef TILESCOPE_LOAD_DATA

struct LoadData2dTransposeParams {
    tilescope::Field<uint16_t> startIndex, srcStride, dstGap, dstFracGap;
    tilescope::Field<uint8_t> repeatTimes;
    uint8_t addrMode = 0;

    constexpr LoadData2dTransposeParams() = default;
    constexpr LoadData2dTransposeParams(int64_t first, int64_t repeats, int64_t src_stride, int64_t dst_gap,
                                        int64_t fractal_gap, uint8_t steps_back = 0)
        : startIndex(first),
          srcStride(src_stride),
          dstGap(dst_gap),
          dstFracGap(fractal_gap),
          repeatTimes(repeats),
          addrMode(steps_back) {}
};

template <typename T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                           const LoadData2dTransposeParams& params, TILESCOPE_SITE) {
    tilescope::cube::LoadSquares(
        TILESCOPE_CALL, dst, src, tilescope::cube::kBitsOf<T>,
        {params.startIndex.Unchecked(), params.repeatTimes.Unchecked(), params.srcStride.Unchecked(),
         params.dstGap.Unchecked(), params.dstFracGap.Unchecked(), true, params.addrMode != 0});
}

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

inline void SetFmatrix(uint16_t l1H, uint16_t l1W, const uint8_t padList[PAD_SIZE], FmatrixMode /*mode*/) {
    tilescope::cube::LoadSettings().map_rows = int64_t{l1H} * l1W;
    tilescope::cube::LoadSettings().is_padded =
        padList[0] != 0 || padList[1] != 0 || padList[2] != 0;  // below is past the end
}
inline void SetLoadDataBoundary(uint32_t bytes) { tilescope::cube::LoadSettings().boundary = bytes; }
template <typename T>
void SetLoadDataPaddingValue(T /*value*/) {}

struct LoadDataRepeatParam {
    uint16_t repeatStride = 0;
    uint8_t repeatTime = 1;
    uint8_t repeatMode = 0;
    uint8_t reserved = 0;
};

inline void SetLoadDataRepeat(const LoadDataRepeatParam& params) {
    tilescope::cube::LoadRegisters& settings = tilescope::cube::LoadSettings();
    settings.repeats = params.repeatTime;
    settings.repeat_stride = params.repeatStride;
    settings.repeats_across = params.repeatMode != 0;
}

struct IsResetLoad3dConfig {
    bool isSetFMatrix = true;
    bool isSetPadding = true;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG{};

template <typename T>
struct LoadData3DParamsV2 {
    uint8_t padList[PAD_SIZE] = {};
    tilescope::Field<uint16_t> l1H, l1W, channelSize, kExtension, mExtension, kStartPt, mStartPt;
    uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1, dilationFilterW = 1, dilationFilterH = 1;
    bool enTranspose = false;
    bool enSmallK = false;
    std::conditional_t<std::is_same_v<T, int4b_t>, int8_t, T> padValue{};
    bool filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;

    constexpr LoadData3DParamsV2() = default;
    constexpr LoadData3DParamsV2(const uint8_t pads[PAD_SIZE], int64_t height, int64_t width, int64_t channels,
                                 int64_t columns, int64_t rows, int64_t first_column, int64_t first_row,
                                 uint8_t stride_w, uint8_t stride_h, uint8_t filter_w, uint8_t filter_h,
                                 uint8_t dilation_w, uint8_t dilation_h, bool transposes, bool small_k,
                                 decltype(padValue) pad, bool wider = false, bool higher = false, bool of_right = false)
        : padList{pads[0], pads[1], pads[2], pads[3]},
          l1H(height),
          l1W(width),
          channelSize(channels),
          kExtension(columns),
          mExtension(rows),
          kStartPt(first_column),
          mStartPt(first_row),
          strideW(stride_w),
          strideH(stride_h),
          filterW(filter_w),
          filterH(filter_h),
          dilationFilterW(dilation_w),
          dilationFilterH(dilation_h),
          enTranspose(transposes),
          enSmallK(small_k),
          padValue(pad),
          filterSizeW(wider),
          filterSizeH(higher),
          fMatrixCtrl(of_right) {}
};

template <typename T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, typename U = T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& params,
              TILESCOPE_SITE) {
    if (config.isSetFMatrix) {
        SetFmatrix(params.l1H, params.l1W, params.padList, FmatrixMode::FMATRIX_LEFT);
    }
    const bool is_plain = params.strideW <= 1 && params.strideH <= 1 && params.filterW == 1 && params.filterH == 1 &&
                          !params.filterSizeW && !params.filterSizeH;
    tilescope::cube::LoadWindow(
        TILESCOPE_CALL, dst, src, tilescope::cube::kBitsOf<T>,
        {params.channelSize.Unchecked(), params.kExtension.Unchecked(), params.mExtension.Unchecked(),
         params.kStartPt.Unchecked(), params.mStartPt.Unchecked(), params.enTranspose, is_plain});
}

struct LoadData3DParamsV2Pro {
    uint16_t channelSize = 0;
    bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
    uint64_t extConfig = 0;
    uint64_t filterConfig = 0x10101010101;
};

template <typename T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2Pro& params,
              TILESCOPE_SITE) {
    const auto part = [&](unsigned nth) {
        return tilescope::UncheckedInt{static_cast<uint16_t>(params.extConfig >> (16 * nth))};
    };
    const bool is_plain =
        static_cast<uint32_t>(params.filterConfig) == 0x01010101 && !params.filterSizeW && !params.filterSizeH;
    tilescope::cube::LoadWindow(
        TILESCOPE_CALL, dst, src, tilescope::cube::kBitsOf<T>,
        {{params.channelSize}, part(0), part(1), part(2), part(3), params.enTranspose, is_plain});
}

template <typename T>
struct InitConstValueParams {
    tilescope::Field<uint16_t> repeatTimes, blockNum, dstGap;
    T initValue{};

    constexpr InitConstValueParams() = default;
    constexpr InitConstValueParams(int64_t repeats, int64_t blocks, int64_t gap, T value)
        : repeatTimes(repeats), blockNum(blocks), dstGap(gap), initValue(value) {}
    constexpr InitConstValueParams(int64_t repeats, T value) : InitConstValueParams(repeats, 1, 0, value) {}
};

#define TILESCOPE_FILL(Name)                                                                      \
    template <typename T, typename U = T>                                                         \
    void Name(const LocalTensor<T>& dst, const InitConstValueParams<U>& params, TILESCOPE_SITE) { \
        tilescope::cube::FillCubeMemory(TILESCOPE_CALL, dst, params.repeatTimes.Unchecked(),      \
                                        params.blockNum.Unchecked(), params.dstGap.Unchecked(),   \
                                        tilescope::Scalar(params.initValue));                     \
    }
TILESCOPE_FILL(Fill)
TILESCOPE_FILL(InitConstValue)
#undef TILESCOPE_FILL

}  // namespace AscendC

#endif
