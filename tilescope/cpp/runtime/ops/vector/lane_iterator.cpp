#include "lane_iterator.h"

#include "../../machine/core.h"
#include "../../record/recorder.h"

namespace tilescope {
namespace {

void LoadMask(int site, Mask mask, int64_t most_lanes) {
    if (mask.bits != nullptr) {
        const bool has_high = most_lanes > 64;  // else the array may have one word only
        core->mask = {mask.bits[0], has_high ? mask.bits[1] : 0, 0, 0};
        return;
    }
    if (core->counter_mode) {
        core->mask = {static_cast<uint64_t>(mask.count), 0, 0, 0};
        return;
    }
    if (mask.count < 0 || mask.count > std::max<int64_t>(most_lanes, 128)) {
        Report("integer_overflow", site, OperationAt(site), "'s mask is ", mask.count, ", but a repeat has only ",
               most_lanes, " lanes.");
    } else if (mask.count > most_lanes) {
        Report("mask_too_long", site, OperationAt(site), "'s mask is ", mask.count, ", but a repeat has only ",
               most_lanes, " lanes.");
    }
    for (size_t word = 0; word < core->mask.size(); ++word) {
        const int64_t lanes = std::clamp<int64_t>(mask.count - static_cast<int64_t>(64 * word), 0, 64);
        core->mask[word] = lanes == 64 ? UINT64_MAX : (uint64_t{1} << lanes) - 1;
    }
}

}  // namespace

void SetCounterMode(const Call& call, bool counts) {
    core->counter_site = counts ? Enter(call) : -1;
    core->counter_mode = counts;
}
void SetLaneMask(const Call& call, Mask mask) { LoadMask(Enter(call), mask, 128); }

LaneIterator::LaneIterator(int site, const Lanes& lanes, std::array<int64_t, 3> sizes, Masking masking)
    : sizes_(sizes) {
    Resolve(site, lanes, masking);
    lanes_passed = {recorder.calls, end * *std::max_element(sizes.begin(), sizes.end())};
}

void LaneIterator::Resolve(int site, const Lanes& lanes, Masking masking) {
    const std::array<int64_t, 3>& sizes = sizes_;
    const bool ignores_mask = masking == Masking::kIgnored;
    const int64_t widest = std::clamp<int64_t>(*std::max_element(sizes.begin(), sizes.end()), 1, kBlock);
    per_repeat = kRepeatBytes / widest;
    if (lanes.by_count && (lanes.sets_mask || Is950() || Is310B())) {
        end = static_cast<uint32_t>(NarrowOrReport(site, "count", lanes.times));
        core->counter_mode = false;  // such a call leaves the mask register as it was at the start
        core->mask.fill(UINT64_MAX);
        return;
    }
    if (lanes.sets_mask && (core->counter_mode || !ignores_mask)) {
        LoadMask(site, lanes.mask, per_repeat);
    }
    const int64_t counted = static_cast<uint32_t>(core->mask[0]);
    if (!core->counter_mode) {
        end = per_repeat * (lanes.by_count ? 1 : std::max<int64_t>(NarrowOrReport(site, "repeatTime", lanes.times), 0));
    } else if (masking == Masking::kCountsEachRepeat && !lanes.by_count && counted > 0) {
        per_repeat = std::min(counted, core->Ub().capacity);
        end = per_repeat * NarrowOrReport(site, "repeatTime", lanes.times);
        is_dense_ = per_repeat * widest % kBlock == 0;
    } else {
        end = counted;
    }
    bool skips_blocks = false;
    for (size_t operand = 0; operand < sizes.size(); ++operand) {
        const int64_t blocks = CeilDiv(per_repeat * sizes[operand], kBlock);
        const bool is_strided = sizes[operand] != 0 && !lanes.by_count;
        block_strides_[operand] = is_strided ? NarrowOrReport(site, "block stride", lanes.strides[operand].block) : 1;
        repeat_strides_[operand] = is_strided && end > per_repeat
                                       ? NarrowOrReport(site, "repeat stride", lanes.strides[operand].repeat)
                                       : blocks;
        skips_blocks |= block_strides_[operand] != 1;
        is_dense_ &= repeat_strides_[operand] == blocks;
    }
    FindStretches(skips_blocks ? kBlock / widest : per_repeat, core->counter_mode || ignores_mask);
    is_dense_ &= stretches_.size() == 1 && stretches_[0].count == per_repeat;
}

void LaneIterator::FindStretches(int64_t longest, bool takes_all) {
    if (takes_all && longest == per_repeat) {
        stretches_.push_back({0, per_repeat});
        return;
    }
    for (int64_t lane = 0; lane < per_repeat; ++lane) {
        if (!takes_all && ((core->mask[lane / 64] >> (lane % 64)) & 1U) == 0) {
            continue;
        }
        if (!stretches_.empty() && stretches_.back().first + stretches_.back().count == lane && lane % longest != 0) {
            ++stretches_.back().count;
        } else {
            stretches_.push_back({lane, 1});
        }
    }
}

int64_t LaneIterator::Offset(int operand, int64_t lane) const {
    if (is_dense_) {
        return lane * sizes_[operand];
    }
    const int64_t byte = lane % per_repeat * sizes_[operand];
    const int64_t blocks = (lane / per_repeat * repeat_strides_[operand]) + (byte / kBlock * block_strides_[operand]);
    return (blocks * kBlock) + (byte % kBlock);
}

bool LaneIterator::KeepsStep(int operand) const {
    const int64_t own = repeat_strides_[operand];
    return sizes_[operand] == sizes_[0] && block_strides_[operand] == block_strides_[0] &&
           (own == repeat_strides_[0] || own == 0 || repeat_strides_[0] == 0);
}

int64_t LaneIterator::LastLane() const {
    if (is_dense_ || end == 0) {
        return end - 1;
    }
    const int64_t start = (end - 1) / per_repeat * per_repeat;
    return stretches_.empty() ? -1 : std::min(start + stretches_.back().first + stretches_.back().count, end) - 1;
}

int64_t LaneIterator::Extent(int operand) const {
    if (is_dense_) {
        return end * sizes_[operand];
    }
    int64_t extent = 0;  // the last repeat may be cut short, so the one before it can reach farther
    for (int64_t start = std::max<int64_t>(CeilDiv(end, per_repeat) - 2, 0) * per_repeat; start < end;
         start += per_repeat) {
        for (const Stretch& stretch : stretches_) {
            const int64_t stop = std::min(start + stretch.first + stretch.count, end);
            extent =
                stop > start + stretch.first ? std::max(extent, Offset(operand, stop - 1) + sizes_[operand]) : extent;
        }
    }
    return extent;
}

}  // namespace tilescope
