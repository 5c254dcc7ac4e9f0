// The lanes of a vector call, resolved from its count or its mask and repeats into stretches that are contiguous.
#ifndef TILESCOPE_RUNTIME_LANE_ITERATOR_H
#define TILESCOPE_RUNTIME_LANE_ITERATOR_H

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "../../machine/launch.h"

namespace tilescope {

// Compare ignores the mask on some chips. In counter mode, Copy's mask counts the lanes of each repeat, not of all.
enum class Masking : uint8_t { kUsual, kIgnored, kCountsEachRepeat };

// What the unit went through for the latest call, masked lanes included. A call's time follows this, not its result.
struct LanesPassed {
    int64_t call = -1;
    int64_t bytes = 0;
};
inline LanesPassed lanes_passed;

// Lanes are numbered through all the repeats. Operand 0 is the destination.
class LaneIterator {
  public:
    // `sizes` are those of the operands' elements, and 0 for any that is not stepped through by strides.
    LaneIterator(int site, const Lanes& lanes, std::array<int64_t, 3> sizes, Masking masking = Masking::kUsual);

    // Bytes from an operand's start to a lane, and to the end of its farthest lane.
    int64_t Offset(int operand, int64_t lane) const;
    int64_t Extent(int operand) const;

    int64_t LastLane() const;  // or -1
    // Whether an operand goes lane for lane with the destination, or one of them stays put, as a running total does.
    bool KeepsStep(int operand) const;

    // Calls `visit(first lane, count)` for each stretch, in order.
    template <typename Visit>
    void ForEach(Visit visit) const {
        if (is_dense_) {
            if (end > 0) {
                visit(0, end);
            }
            return;
        }
        for (int64_t start = 0; start < end && !stretches_.empty(); start += per_repeat) {
            for (const Stretch& stretch : stretches_) {
                if (start + stretch.first < end) {
                    visit(start + stretch.first, std::min(stretch.count, end - start - stretch.first));
                }
            }
        }
    }

    int64_t per_repeat = 0;
    int64_t end = 0;  // past the last lane

  private:
    struct Stretch {
        int64_t first;
        int64_t count;
    };
    void Resolve(int site, const Lanes& lanes, Masking masking);
    void FindStretches(int64_t longest, bool takes_all);

    std::array<int64_t, 3> sizes_;
    std::array<int64_t, 3> block_strides_{};
    std::array<int64_t, 3> repeat_strides_{};
    std::vector<Stretch> stretches_;  // of one repeat
    bool is_dense_ = true;
};

}  // namespace tilescope

#endif
