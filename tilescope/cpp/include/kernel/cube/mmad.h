// Mmad, and the ways out of L0C.
#ifndef TILESCOPE_KERNEL_CUBE_MMAD_H
#define TILESCOPE_KERNEL_CUBE_MMAD_H

#include <cstdint>

#include "../core/tensors.h"
#include "cube_calls.h"

enum QuantMode_t : uint8_t { NoQuant, F322F16, F322BF16, DEQF16, VDEQF16, QF322B8_PRE, VQF322B8_PRE, REQ8, VREQ8 };

namespace AscendC {

using ::QuantMode_t;

template <typename T>
struct GetMmDstType {
    using Type = std::conditional_t<tilescope::cube::FactorOf<T>() < tilescope::cube::Factor::kInt8, float, int32_t>;
};

struct MmadParams {
    tilescope::Field<uint16_t> m, n, k;
    bool isBias = false;
    int32_t fmOffset = 0;
    bool enSsparse = false, enWinogradA = false, enWinogradB = false;
    uint8_t unitFlag = 0;
    bool kDirectionAlign = false;
    bool cmatrixSource = false;
    bool cmatrixInitVal = true;

    constexpr MmadParams() = default;
    constexpr MmadParams(int64_t rows, int64_t columns, int64_t depth, bool adds_on, int32_t /*offset*/,
                         bool /*sparse*/, bool /*winograd_a*/, bool /*winograd_b*/)
        : m(rows), n(columns), k(depth), isBias(adds_on) {}
    constexpr MmadParams(int64_t rows, int64_t columns, int64_t depth, uint8_t unit_flag, bool from_bias, bool clears)
        : m(rows), n(columns), k(depth), unitFlag(unit_flag), cmatrixSource(from_bias), cmatrixInitVal(clears) {}
};

// HF32 gives up bits of a float for speed. All are kept here, so it gets a warning.
enum class HF32Mode : uint8_t { ENABLE, DISABLE };
enum class HF32TransMode : uint8_t { NEAREST_ZERO, NEAREST_EVEN };
template <typename Mode>
void SetHF32Mode(Mode mode, TILESCOPE_SITE) {
    if (std::is_enum_v<Mode> ? static_cast<HF32Mode>(mode) == HF32Mode::ENABLE : static_cast<bool>(mode)) {
        tilescope::NoteHf32(TILESCOPE_CALL);
    }
}
template <typename Mode>
void SetHF32TransMode(Mode /*mode*/) {}
inline void SetMMLayoutTransform(bool /*by_rows*/) {}
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };
struct FixpipeConfig {
    CO2Layout format;
    bool isToUB = false;
};
inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ};
inline constexpr FixpipeConfig CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};

struct FixpipeParamsV220 {
    tilescope::Field<uint16_t> nSize, mSize, srcStride;
    tilescope::Field<uint32_t> dstStride;
    bool reluEn = false;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    tilescope::Field<uint16_t> ndNum{1}, srcNdStride, dstNdStride;
    uint8_t unitFlag = 0;
    bool isChannelSplit = false;

    constexpr FixpipeParamsV220() = default;
    constexpr FixpipeParamsV220(int64_t n, int64_t m, int64_t src_stride, int64_t dst_stride, bool relu,
                                QuantMode_t mode = NoQuant, int64_t scale = 0, int64_t matrices = 1,
                                int64_t src_matrix_stride = 0, int64_t dst_matrix_stride = 0, uint8_t unit_flag = 0,
                                bool splits = false)
        : nSize(n),
          mSize(m),
          srcStride(src_stride),
          dstStride(dst_stride),
          reluEn(relu),
          quantPre(mode),
          deqScalar(scale),
          ndNum(matrices),
          srcNdStride(src_matrix_stride),
          dstNdStride(dst_matrix_stride),
          unitFlag(unit_flag),
          isChannelSplit(splits) {}
};

struct DataCopyCO12DstParams {
    tilescope::Field<uint16_t> nSize, mSize;
    tilescope::Field<uint32_t> dstStride;
    tilescope::Field<uint16_t> srcStride;
    QuantMode_t quantPre = NoQuant;
    uint8_t reluPre = 0;
    bool channelSplit = false, nz2ndEn = false;
    uint8_t sid = 0, unitFlag = 0, clipReluPre = 0, eltWiseOp = 0;

    constexpr DataCopyCO12DstParams() = default;
    constexpr DataCopyCO12DstParams(int64_t n, int64_t m, int64_t dst_stride, int64_t src_stride, QuantMode_t mode,
                                    uint8_t relu, bool splits, bool to_nd)
        : nSize(n),
          mSize(m),
          dstStride(dst_stride),
          srcStride(src_stride),
          quantPre(mode),
          reluPre(relu),
          channelSplit(splits),
          nz2ndEn(to_nd) {}
};

}  // namespace AscendC

namespace tilescope::cube {

template <typename A, typename B>
Product ProductOf(const AscendC::MmadParams& params, Product::Start start) {
    return {FactorOf<A>(),        FactorOf<B>(), params.m.Unchecked(), params.n.Unchecked(),
            params.k.Unchecked(), start,         params.unitFlag,      params.kDirectionAlign};
}

constexpr Conversion ConversionOf(QuantMode_t mode) {
    constexpr Conversion kModes[] = {
        {},
        {Type::kFloat, Type::kHalf},
        {Type::kFloat, kTypeOf<bfloat16_t>},
        {Type::kI32, Type::kHalf, Scaling::kScalar},
        {Type::kI32, Type::kHalf, Scaling::kByColumn},
        {Type::kFloat, Type::kI8, Scaling::kScalar},
        {Type::kFloat, Type::kI8, Scaling::kByColumn},
        {Type::kI32, Type::kI8, Scaling::kScalar},
        {Type::kI32, Type::kI8, Scaling::kByColumn},
    };
    return kModes[mode <= VREQ8 ? mode : NoQuant];
}

inline Drain DrainOf(const AscendC::FixpipeParamsV220& params, AscendC::CO2Layout layout, const Place& scales = {}) {
    return {params.mSize.Unchecked(),
            params.nSize.Unchecked(),
            params.srcStride.Unchecked(),
            params.dstStride.Unchecked(),
            ConversionOf(params.quantPre),
            layout != AscendC::CO2Layout::NZ,
            params.isChannelSplit,
            params.reluEn,
            params.unitFlag,
            params.deqScalar,
            params.ndNum.Unchecked(),
            params.srcNdStride.Unchecked(),
            params.dstNdStride.Unchecked(),
            scales};
}

inline Drain DrainOf(const AscendC::DataCopyCO12DstParams& params) {
    const FixpipeRegisters& settings = FixpipeSettings();
    return {params.mSize.Unchecked(),
            params.nSize.Unchecked(),
            params.srcStride.Unchecked(),
            params.dstStride.Unchecked(),
            ConversionOf(params.quantPre),
            params.nz2ndEn,
            params.channelSplit,
            params.reluPre != 0,
            params.unitFlag,
            settings.scale,
            settings.matrices,
            settings.source_matrix_stride,
            settings.target_matrix_stride,
            settings.scales};
}

template <typename T>
constexpr Operand ElementOf() {
    return {Operand::Kind::kScalar, kTypeOf<T>, sizeof(T)};
}

}  // namespace tilescope::cube

namespace AscendC {

template <typename T, typename A, typename B>
void Mmad(const LocalTensor<T>& c, const LocalTensor<A>& a, const LocalTensor<B>& b, const MmadParams& params,
          TILESCOPE_SITE) {
    using Start = tilescope::cube::Product::Start;
    const Start kept = params.cmatrixSource ? Start::kBias : Start::kSums;
    tilescope::cube::Multiply(
        TILESCOPE_CALL, c, a, b, {},
        tilescope::cube::ProductOf<A, B>(params, params.cmatrixInitVal && !params.isBias ? Start::kZero : kept));
}
template <typename T, typename A, typename B, typename Bias>
void Mmad(const LocalTensor<T>& c, const LocalTensor<A>& a, const LocalTensor<B>& b, const LocalTensor<Bias>& bias,
          const MmadParams& params, TILESCOPE_SITE) {
    using Start = tilescope::cube::Product::Start;
    tilescope::cube::Multiply(
        TILESCOPE_CALL, c, a, b, bias,
        tilescope::cube::ProductOf<A, B>(params, params.cmatrixInitVal ? Start::kZero : Start::kBias));
}

#define TILESCOPE_FIXPIPE(Target)                                                                                    \
    template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR>                                   \
    void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const FixpipeParamsV220& params, TILESCOPE_SITE) { \
        tilescope::cube::DrainSums(TILESCOPE_CALL, dst, tilescope::cube::ElementOf<T>(), src,                        \
                                   tilescope::cube::DrainOf(params, config.format));                                 \
    }                                                                                                                \
    template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR>                                   \
    void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& scales,               \
                 const FixpipeParamsV220& params, TILESCOPE_SITE) {                                                  \
        tilescope::cube::DrainSums(TILESCOPE_CALL, dst, tilescope::cube::ElementOf<T>(), src,                        \
                                   tilescope::cube::DrainOf(params, config.format, scales.place));                   \
    }                                                                                                                \
    template <typename T, typename U>                                                                                \
    void DataCopy(const Target<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& params,              \
                  TILESCOPE_SITE) {                                                                                  \
        tilescope::cube::DrainSums(TILESCOPE_CALL, dst, tilescope::cube::ElementOf<T>(), src,                        \
                                   tilescope::cube::DrainOf(params));                                                \
    }
TILESCOPE_FIXPIPE(GlobalTensor)
TILESCOPE_FIXPIPE(LocalTensor)
#undef TILESCOPE_FIXPIPE

inline void SetFixpipePreQuantFlag(uint64_t scale) { tilescope::cube::FixpipeSettings().scale = scale; }
inline void SetFixpipeNz2ndFlag(int64_t ndNum, int64_t srcNdStride, int64_t dstNdStride) {
    tilescope::cube::FixpipeRegisters& settings = tilescope::cube::FixpipeSettings();
    settings.matrices = tilescope::As<uint16_t>(ndNum);
    settings.source_matrix_stride = tilescope::As<uint16_t>(srcNdStride);
    settings.target_matrix_stride = tilescope::As<uint16_t>(dstNdStride);
}
template <typename T, bool setRelu = false>
void SetFixPipeConfig(const LocalTensor<T>& scales, bool /*isUnitFlag*/ = false) {
    if (!setRelu) {
        tilescope::cube::FixpipeSettings().scales = scales.place;
    }
}
template <typename T>
void SetFixPipeConfig(const LocalTensor<T>& /*slopes*/, const LocalTensor<T>& scales, bool isUnitFlag = false) {
    SetFixPipeConfig(scales, isUnitFlag);
}

}  // namespace AscendC

#endif
