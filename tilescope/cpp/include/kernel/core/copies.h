// DataCopy and DataCopyPad. Their "strides" are gaps, from one burst's end to the next one's start.
#ifndef TILESCOPE_KERNEL_COPIES_H
#define TILESCOPE_KERNEL_COPIES_H

#include <cstdint>

#include "refusals.h"
#include "runtime_calls.h"
#include "tensors.h"

namespace AscendC {

enum class PaddingMode : uint8_t { Normal, Compact };

struct DataCopyParams {
    tilescope::Field<uint16_t> blockCount{1};
    tilescope::Field<uint16_t> blockLen;
    union {
        tilescope::Field<uint16_t> srcStride{0};
        tilescope::Field<uint16_t> srcGap;
    };
    union {
        tilescope::Field<uint16_t> dstStride{0};
        tilescope::Field<uint16_t> dstGap;
    };

    constexpr DataCopyParams() : srcStride(0), dstStride(0) {}
    TILESCOPE_LATE
    constexpr DataCopyParams(TILESCOPE_DECLARED(uint16_t) count, TILESCOPE_DECLARED(uint16_t) length,
                             TILESCOPE_DECLARED(uint16_t) src_gap, TILESCOPE_DECLARED(uint16_t) dst_gap)
        : blockCount(count), blockLen(length), srcStride(src_gap), dstStride(dst_gap) {}
};

struct DataCopyExtParams {
    tilescope::Field<uint16_t> blockCount{1};
    tilescope::Field<uint32_t> blockLen;
    tilescope::Field<uint32_t> srcStride;
    tilescope::Field<uint32_t> dstStride;
    uint32_t rsv = 0;

    constexpr DataCopyExtParams() = default;
    TILESCOPE_LATE
    constexpr DataCopyExtParams(TILESCOPE_DECLARED(uint16_t) count, TILESCOPE_DECLARED(uint32_t) length,
                                TILESCOPE_DECLARED(uint32_t, int64_t) src_gap,
                                TILESCOPE_DECLARED(uint32_t, int64_t) dst_gap, uint32_t reserved)
        : blockCount(count), blockLen(length), srcStride(src_gap), dstStride(dst_gap), rsv(reserved) {}
};

template <typename T>
struct DataCopyPadExtParams {
    bool isPad = false;
    tilescope::Field<uint8_t> leftPadding;
    tilescope::Field<uint8_t> rightPadding;
    T paddingValue{};

    constexpr DataCopyPadExtParams() = default;
    TILESCOPE_LATE
    constexpr DataCopyPadExtParams(bool pads, TILESCOPE_DECLARED(uint8_t) left, TILESCOPE_DECLARED(uint8_t) right,
                                   T value)
        : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(value) {}
};

// Its value is the bits of an element.
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
    using DataCopyPadExtParams::DataCopyPadExtParams;
};

}  // namespace AscendC

namespace tilescope {

inline Transfer Elements(int64_t count) { return {Transfer::Unit::kElements, {1}, As<uint32_t>(count)}; }

template <typename Params>
Transfer Bursts(Transfer::Unit unit, const Params& params, AscendC::PaddingMode mode = AscendC::PaddingMode::Normal) {
    return {unit,
            params.blockCount.Unchecked(),
            params.blockLen.Unchecked(),
            params.srcStride.Unchecked(),
            params.dstStride.Unchecked(),
            mode == AscendC::PaddingMode::Compact};
}

template <typename T>
Padding PaddingOf(const AscendC::DataCopyPadExtParams<T>& params) {
    return {params.isPad, params.leftPadding.Unchecked(), params.rightPadding.Unchecked(), Scalar(params.paddingValue)};
}

template <typename T>
T Combine(const Call& call, Atomic atomic, T* address, Same<T> value) {
    T earlier;
    CombineGlobal(call, atomic, address, Scalar(value), &earlier);
    return earlier;
}

}  // namespace tilescope

namespace AscendC {

#define TILESCOPE_DATA_COPY(Target, Source, Move)                                                                 \
    template <typename T>                                                                                         \
    void DataCopy(const Target<T>& dst, const Source<T>& src, int64_t count, TILESCOPE_SITE) {                    \
        tilescope::Move(TILESCOPE_CALL, dst, src, tilescope::Elements(count / tilescope::kSharing<T>));           \
    }                                                                                                             \
    template <typename T>                                                                                         \
    void DataCopy(const Target<T>& dst, const Source<T>& src, const DataCopyParams& params, TILESCOPE_SITE) {     \
        tilescope::Move(TILESCOPE_CALL, dst, src, tilescope::Bursts(tilescope::Transfer::Unit::kBlocks, params)); \
    }
TILESCOPE_DATA_COPY(LocalTensor, GlobalTensor, Load)
TILESCOPE_DATA_COPY(GlobalTensor, LocalTensor, Store)
TILESCOPE_DATA_COPY(LocalTensor, LocalTensor, MoveBlocks)
#undef TILESCOPE_DATA_COPY

#define TILESCOPE_DATA_COPY_PAD(Params, PadParams)                                                                    \
    template <typename T, PaddingMode mode = PaddingMode::Normal>                                                     \
    void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& params,                     \
                     const PadParams& padding, TILESCOPE_SITE) {                                                      \
        tilescope::Load(TILESCOPE_CALL, dst, src, tilescope::Bursts(tilescope::Transfer::Unit::kBytes, params, mode), \
                        tilescope::PaddingOf(padding));                                                               \
    }
TILESCOPE_DATA_COPY_PAD(DataCopyExtParams, DataCopyPadExtParams<T>)
TILESCOPE_DATA_COPY_PAD(DataCopyParams, DataCopyPadParams)
#undef TILESCOPE_DATA_COPY_PAD

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& params,
                 TILESCOPE_SITE) {
    tilescope::Store(TILESCOPE_CALL, dst, src, tilescope::Bursts(tilescope::Transfer::Unit::kBytes, params, mode));
}
template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params, TILESCOPE_SITE) {
    tilescope::Store(TILESCOPE_CALL, dst, src, tilescope::Bursts(tilescope::Transfer::Unit::kBytes, params, mode));
}

enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };

struct LoopModeParams {
    uint32_t loop1Size = 0;
    uint32_t loop2Size = 0;
    uint64_t loop1SrcStride = 0;
    uint64_t loop1DstStride = 0;
    uint64_t loop2SrcStride = 0;
    uint64_t loop2DstStride = 0;
};

inline void SetLoopModePara(const LoopModeParams& params, DataCopyMVType type, TILESCOPE_SITE) {
    const bool loads = type == DataCopyMVType::OUT_TO_UB;
    const auto loop = [loads](uint64_t turns, uint64_t src, uint64_t dst) {
        return tilescope::CopyLoop{turns, loads ? src : dst, loads ? dst : src};
    };
    tilescope::SetCopyLoops(TILESCOPE_CALL, loads,
                            {loop(params.loop1Size, params.loop1SrcStride, params.loop1DstStride),
                             loop(params.loop2Size, params.loop2SrcStride, params.loop2DstStride)});
}
inline void ResetLoopModePara(DataCopyMVType type) { tilescope::ResetCopyLoops(type == DataCopyMVType::OUT_TO_UB); }

template <typename T, TPosition = TPosition::MAX>
void SetPadValue(T value, TILESCOPE_SITE) {
    tilescope::SetFiller(TILESCOPE_CALL, tilescope::Scalar(value));
}

// These three go through UB, so on a Cube core they do nothing.
template <typename T>
void InitGlobalMemory(const GlobalTensor<T>& dst, int64_t count, tilescope::Same<T> value, TILESCOPE_SITE) {
    tilescope::FillGlobal(TILESCOPE_CALL, dst, tilescope::Scalar(value), tilescope::OnCube() ? 0 : count);
}
template <typename T>
void Fill(const GlobalTensor<T>& dst, int64_t count, tilescope::Same<T> value, TILESCOPE_SITE) {
    tilescope::FillGlobal(TILESCOPE_CALL, dst, tilescope::Scalar(value), tilescope::OnCube() ? 0 : count);
}
template <typename T>
void InitOutput(const GlobalTensor<T>& dst, int64_t count, tilescope::Same<T> value = 0, TILESCOPE_SITE) {
    tilescope::FillGlobal(TILESCOPE_CALL, dst, tilescope::Scalar(value), tilescope::OnCube() ? 0 : count);
}

template <typename T>
void SetAtomicType() {
    tilescope::SetAtomicElement(tilescope::Scalar(T{}));
}
template <typename T>
void SetAtomicAdd(TILESCOPE_SITE) {
    tilescope::SetAtomic(TILESCOPE_CALL, tilescope::Atomic::kAdd, tilescope::Scalar(T{}));
}
template <typename T>
void SetAtomicMax(TILESCOPE_SITE) {
    tilescope::SetAtomic(TILESCOPE_CALL, tilescope::Atomic::kMax, tilescope::Scalar(T{}));
}
template <typename T>
void SetAtomicMin(TILESCOPE_SITE) {
    tilescope::SetAtomic(TILESCOPE_CALL, tilescope::Atomic::kMin, tilescope::Scalar(T{}));
}
#define TILESCOPE_SCALAR_ATOMIC(Name, atomic)                                                 \
    template <typename T>                                                                     \
    T Name(T* address, tilescope::Same<T> value, TILESCOPE_SITE) {                            \
        return tilescope::Combine(TILESCOPE_CALL, tilescope::Atomic::atomic, address, value); \
    }
TILESCOPE_SCALAR_ATOMIC(AtomicAdd, kAdd)
TILESCOPE_SCALAR_ATOMIC(AtomicMax, kMax)
TILESCOPE_SCALAR_ATOMIC(AtomicMin, kMin)
#undef TILESCOPE_SCALAR_ATOMIC

// These two take only unsigned types, whose sums wrap. No other block runs between their steps.
template <typename T>
T AtomicCas(T* address, tilescope::Same<T> expected, tilescope::Same<T> value, TILESCOPE_SITE) {
    const T earlier = tilescope::Combine(TILESCOPE_CALL, tilescope::Atomic::kAdd, address, 0);
    return tilescope::Combine(TILESCOPE_CALL, tilescope::Atomic::kAdd, address,
                              earlier == expected ? value - earlier : 0);
}
template <typename T>
T AtomicExch(T* address, tilescope::Same<T> value, TILESCOPE_SITE) {
    const T earlier = tilescope::Combine(TILESCOPE_CALL, tilescope::Atomic::kAdd, address, 0);
    return tilescope::Combine(TILESCOPE_CALL, tilescope::Atomic::kAdd, address, value - earlier);
}

template <typename T>
T ReadGmByPassDCache(T* address, TILESCOPE_SITE) {
    T value;
    tilescope::ReadGlobal(TILESCOPE_CALL, {reinterpret_cast<uint8_t*>(address)}, sizeof(T), &value, false);
    return value;
}
template <typename T>
void WriteGmByPassDCache(T* address, tilescope::Same<T> value, TILESCOPE_SITE) {
    tilescope::WriteGlobal(TILESCOPE_CALL, {reinterpret_cast<uint8_t*>(address)}, sizeof(T), &value, false);
}

inline void SetAtomicNone() { tilescope::ResetAtomic(); }
inline void DisableDmaAtomic() { SetAtomicNone(); }

}  // namespace AscendC

#endif
