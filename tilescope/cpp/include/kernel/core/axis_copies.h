// The 950's load of up to five axes, each with its own strides and padding.
#ifndef TILESCOPE_KERNEL_AXIS_COPIES_H
#define TILESCOPE_KERNEL_AXIS_COPIES_H

#include <cstdint>

#include "runtime_calls.h"
#include "tensors.h"

namespace AscendC {

struct NdDmaConfig {
    static constexpr uint16_t unsetPad = 0xFFFF;
    bool isNearestValueMode = false;
    uint16_t loopLpSize = unsetPad;
    uint16_t loopRpSize = unsetPad;
    bool ascOptimize = false;
};
inline constexpr NdDmaConfig kDefaultNdDmaConfig{};

template <uint8_t dim>
struct NdDmaLoopInfo {
    uint64_t loopSrcStride[dim] = {};
    uint32_t loopDstStride[dim] = {};
    uint32_t loopSize[dim] = {};
    uint8_t loopLpSize[dim] = {};
    uint8_t loopRpSize[dim] = {};
};

template <typename T, uint8_t dim>
struct NdDmaParams {
    NdDmaLoopInfo<dim> loopInfo;
    T constantValue;
};

// Their earlier names.
using MultiCopyConfig = NdDmaConfig;
inline constexpr MultiCopyConfig kDefaultMultiCopyConfig{};
template <uint8_t dim>
using MultiCopyLoopInfo = NdDmaLoopInfo<dim>;
template <typename T, uint8_t dim>
using MultiCopyParams = NdDmaParams<T, dim>;

inline void NdDmaDci() {}

template <typename T, uint8_t dim, const NdDmaConfig& config = kDefaultNdDmaConfig>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const NdDmaParams<T, dim>& params,
              TILESCOPE_SITE) {
    static_assert(dim <= tilescope::CopyAxes::kMost);
    tilescope::CopyAxes copy{
        {}, config.isNearestValueMode ? tilescope::Operand() : tilescope::Scalar(params.constantValue)};
    const NdDmaLoopInfo<dim>& loops = params.loopInfo;
    for (int axis = 0; axis < dim; ++axis) {
        copy.axes[axis] = {loops.loopSize[axis], static_cast<int64_t>(loops.loopSrcStride[axis]),
                           loops.loopDstStride[axis],
                           config.loopLpSize == NdDmaConfig::unsetPad ? loops.loopLpSize[axis] : config.loopLpSize,
                           config.loopRpSize == NdDmaConfig::unsetPad ? loops.loopRpSize[axis] : config.loopRpSize};
    }
    LoadAxes(TILESCOPE_CALL, dst, src, copy);
}

}  // namespace AscendC

#endif
