#include "overlap.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "../machine/memory.h"
#include "../record/recorder.h"

namespace tilescope {
namespace {

// The bytes of a destination that the repeats so far have written.
class Written {
  public:
    explicit Written(int64_t bytes) : marks_(bytes) {}

    void Add(int64_t offset, int64_t bytes) { Clip(offset, bytes), std::memset(marks_.data() + offset, 1, bytes); }
    bool HasAny(int64_t offset, int64_t bytes) const {
        Clip(offset, bytes);
        return std::memchr(marks_.data() + offset, 1, bytes) != nullptr;
    }

  private:
    void Clip(int64_t& offset, int64_t& bytes) const {
        const auto size = static_cast<int64_t>(marks_.size());
        const int64_t stop = std::clamp<int64_t>(offset + bytes, 0, size);
        offset = std::clamp<int64_t>(offset, 0, size);
        bytes = stop - offset;
    }

    std::vector<uint8_t> marks_;
};

using Piece = std::pair<int64_t, int64_t>;  // its first lane, and how many

// Calls `visit` with the pieces of each repeat.
template <typename Visit>
void ForEachRepeat(const LaneIterator& iterator, Visit visit) {
    std::vector<Piece> pieces;
    iterator.ForEach([&](int64_t first, int64_t count) {
        for (int64_t lane = first; lane < first + count; lane += pieces.back().second) {
            if (!pieces.empty() && pieces.back().first / iterator.per_repeat != lane / iterator.per_repeat) {
                visit(std::exchange(pieces, {}));
            }
            pieces.emplace_back(lane,
                                std::min(first + count - lane, iterator.per_repeat - (lane % iterator.per_repeat)));
        }
    });
    visit(pieces);
}

}  // namespace

void CheckOverlap(int site, const LaneIterator& iterator, const Operand& dst, int operand, const Operand& source) {
    const int64_t shift = source.place.at - dst.place.at;
    if (source.kind != Operand::Kind::kTensor || (shift == 0 && iterator.KeepsStep(operand))) {
        return;
    }
    const int64_t extent = iterator.Extent(0);
    const int64_t source_extent = iterator.Extent(operand);
    if (shift >= extent || -shift >= source_extent || !InsideBuffer(dst.place, 0, extent) ||
        !InsideBuffer(source.place, 0, source_extent)) {
        return;
    }
    Written written(extent);
    bool reads_earlier = false;
    bool reads_own = false;
    ForEachRepeat(iterator, [&](const std::vector<Piece>& pieces) {
        const auto is_written = [&](const Piece& piece) {
            return written.HasAny(shift + iterator.Offset(operand, piece.first), piece.second * source.size);
        };
        reads_earlier |= std::any_of(pieces.begin(), pieces.end(), is_written);
        for (const auto& [lane, count] : pieces) {
            written.Add(iterator.Offset(0, lane), count * dst.size);
        }
        reads_own |= shift != 0 && source.size == dst.size && std::any_of(pieces.begin(), pieces.end(), is_written);
    });
    if (reads_earlier) {
        Report("partial_overlap", site, OperationAt(site), " reads bytes that its earlier repeats write.");
    } else if (reads_own) {
        Report("shifted_overlap", site, OperationAt(site), "'s source overlaps its destination, ", std::abs(shift),
               " B apart.");
    }
}

}  // namespace tilescope
