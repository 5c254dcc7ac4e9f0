// The 950's load of several axes. It is noted as the bursts of GM that it reads, each once.
#include <algorithm>
#include <cstring>
#include <vector>

#include "../vector/vector_call.h"
#include "copies.h"

namespace tilescope {
namespace {

int64_t PaddedSize(const CopyAxis& axis) { return axis.before + axis.size + axis.after; }

// The axes that move through GM, from the shortest stride up. The first is contiguous, and there are at least two.
std::vector<CopyAxis> AxesInGm(const CopyAxes& copy) {
    std::vector<CopyAxis> sorted(std::begin(copy.axes), std::end(copy.axes));
    std::sort(sorted.begin(), sorted.end(),
              [](const CopyAxis& a, const CopyAxis& b) { return a.gm_stride < b.gm_stride; });
    std::vector<CopyAxis> merged{{1, 1}};
    for (const CopyAxis& axis : sorted) {
        if (axis.gm_stride == merged.back().size * merged.back().gm_stride) {
            merged.back().size *= axis.size;
        } else if (axis.size > 1 && axis.gm_stride != 0) {
            merged.push_back(axis);
        }
    }
    merged.resize(std::max<size_t>(merged.size(), 2));
    return merged;
}

void NoteAxes(Row row, const std::vector<CopyAxis>& axes, size_t axis, int64_t element) {
    constexpr int64_t kMostBursts = 4095;  // of a row, though this load has no such limit
    const int64_t step = axis == 1 ? kMostBursts : 1;
    for (int64_t index = 0; index < axes[axis].size; index += step) {
        if (axis == 1) {
            row.bursts = std::min(step, axes[1].size - index);
            AddRow(row);
            Issue(Pipe::kLoad);
        } else {
            NoteAxes(row, axes, axis - 1, element);
        }
        row.offset += step * axes[axis].gm_stride * element;
    }
}

struct AxisLoad {
    int site;
    const Operand& dst;
    Tensor* tensor;
    const CopyAxes& copy;
    bool takes_unset = false;

    // Offsets are in bytes.
    void Fill(int level, int64_t ub_offset, int64_t gm_offset, bool is_padding) {
        const CopyAxis& axis = copy.axes[level];
        for (int64_t index = 0; index < PaddedSize(axis); ++index) {
            const int64_t nearest = std::clamp<int64_t>(index - axis.before, 0, axis.size - 1);
            const bool pads = is_padding || nearest != index - axis.before;
            const int64_t at = ub_offset + (index * axis.ub_stride * dst.size);
            const int64_t from = gm_offset + (nearest * axis.gm_stride * dst.size);
            if (level > 0) {
                Fill(level - 1, at, from, pads);
                continue;
            }
            const int64_t count = !pads && axis.ub_stride == 1 && axis.gm_stride == 1 ? axis.size : 1;
            const Cells into = Touch(site, Use::kLoadWrite, dst.place, at, count * dst.size);
            if (into.data == nullptr) {
                return;
            }
            if (pads && copy.filler.kind == Operand::Kind::kScalar) {
                std::memcpy(into.data, &copy.filler.bits, std::min<size_t>(dst.size, sizeof(copy.filler.bits)));
                MarkAll(into, dst.size, false);
            } else {
                takes_unset |= LoadBurst(into, {tensor, from}, count * dst.size);
            }
            index += count - 1;
        }
    }
};

}  // namespace

void LoadAxes(const Call& call, const Operand& dst, Global src, const CopyAxes& copy) {
    const int site = Enter(call);
    int64_t ub_elements = 1;
    for (const CopyAxis& axis : copy.axes) {
        if (axis.size == 0) {
            return;
        }
        const bool strides_fit = axis.ub_stride < 1 << 20 && static_cast<uint64_t>(axis.gm_stride) >> 40U == 0;
        if (axis.size >= 1 << 20 || (PaddedSize(axis) > 1 && !strides_fit)) {
            Lacks(call, "a load whose axes are beyond their documented ranges");
        }
        ub_elements += (PaddedSize(axis) - 1) * axis.ub_stride;
    }
    const Spot spot = Locate(site, src, dst.size);
    if (spot.tensor == nullptr) {
        Lacks(call, "a load of several axes from the tiling data");
    }
    const std::vector<CopyAxis> axes = AxesInGm(copy);
    Row row = RowIn(dst.place, Kind::kLoad, site);
    row.tensor = spot.tensor->loaded_as;
    row.offset = spot.offset;
    row.length = row.pitch = axes[0].size * dst.size;
    row.stride = axes[1].gm_stride * dst.size;
    row.flags = kManyAxesFlag;
    NoteAxes(row, axes, axes.size() - 1, dst.size);
    ++run.progress;
    CheckInsideBuffer(site, dst.place, 0, ub_elements * dst.size, "writes");
    AxisLoad load{site, dst, spot.tensor, copy};
    if (WithValues()) {
        load.Fill(CopyAxes::kMost - 1, 0, spot.offset, false);
    }
    if (Slot* slot = SlotOf(dst.place)) {
        slot->unset_source = load.takes_unset ? site : -1;
    }
}

}  // namespace tilescope
