// DataCopy of slices. The device makes these of plain copies too.
#ifndef TILESCOPE_KERNEL_SLICED_COPIES_H
#define TILESCOPE_KERNEL_SLICED_COPIES_H

#include <cstdint>

#include "copies.h"

namespace AscendC {

constexpr int32_t K_MAX_DIM = 8;

// One axis, the innermost first. `endIndex` is included, `stride` is a gap, and `burstLen` is in blocks of 32 B.
struct SliceInfo {
    uint32_t startIndex = 0;
    uint32_t endIndex = 31;
    uint32_t stride = 0;
    uint32_t burstLen = 32;
    uint32_t shapeValue = 0;

    SliceInfo() = default;
    SliceInfo(uint32_t start, uint32_t end, uint32_t gap, uint32_t blocks, uint32_t length = 0)
        : startIndex(start), endIndex(end), stride(gap), burstLen(blocks), shapeValue(length) {}
};

}  // namespace AscendC

namespace tilescope {

class Slices {
  public:
    Slices(const AscendC::SliceInfo* axes, uint32_t rank, int64_t burst, const AscendC::ShapeInfo& own)
        : axes_(axes), rank_(rank), burst_(burst), own_(own) {}

    int64_t Count() const {
        int64_t count = 1;
        for (uint32_t axis = 0; axis < rank_; ++axis) {
            count *= CountOn(axis);
        }
        return count;
    }

    // In elements.
    int64_t Start(int64_t burst) const {
        int64_t start = 0;
        int64_t pitch = 1;
        for (uint32_t axis = 0; axis < rank_; ++axis) {
            start += (axes_[axis].startIndex + (burst % CountOn(axis) * StepOn(axis))) * pitch;
            burst /= CountOn(axis);
            pitch *= axes_[axis].shapeValue != 0 ? axes_[axis].shapeValue : own_.shape[axis];
        }
        return start;
    }

  private:
    int64_t StepOn(uint32_t axis) const { return (axis == 0 ? burst_ : 1) + axes_[axis].stride; }
    int64_t CountOn(uint32_t axis) const {
        const AscendC::SliceInfo& slice = axes_[axis];
        return (int64_t{slice.endIndex} + 1 + slice.stride - slice.startIndex) / StepOn(axis);
    }

    const AscendC::SliceInfo* axes_;
    uint32_t rank_;
    int64_t burst_;
    AscendC::ShapeInfo own_;
};

template <typename Target, typename Source>
void CopySlices(const Call& call, const Target& dst, const Source& src, const AscendC::SliceInfo* to,
                const AscendC::SliceInfo* from, uint32_t rank) {
    const int64_t burst = uint64_t{from[0].burstLen} * 32 / sizeof(typename Source::PrimType);
    if (burst == 0 || rank == 0 || rank > AscendC::K_MAX_DIM) {
        return;
    }
    const Slices targets(to, rank, burst, dst.GetShapeInfo());
    const Slices sources(from, rank, burst, src.GetShapeInfo());
    if (to[0].burstLen != from[0].burstLen || targets.Count() != sources.Count()) {
        Lacks(call, "a DataCopy between slices that differ in their bursts");
    }
    for (int64_t index = 0; index < sources.Count(); ++index) {
        AscendC::DataCopy(dst[targets.Start(index)], src[sources.Start(index)], burst, call.site);
    }
}

}  // namespace tilescope

namespace AscendC {

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const SliceInfo* dstSliceInfo,
              const SliceInfo* srcSliceInfo, uint32_t dimValue = 1, TILESCOPE_SITE) {
    tilescope::CopySlices(TILESCOPE_CALL, dst, src, dstSliceInfo, srcSliceInfo, dimValue);
}
template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const SliceInfo* dstSliceInfo,
              const SliceInfo* srcSliceInfo, uint32_t dimValue = 1, TILESCOPE_SITE) {
    tilescope::CopySlices(TILESCOPE_CALL, dst, src, dstSliceInfo, srcSliceInfo, dimValue);
}

}  // namespace AscendC

#endif
