#include "graph.h"

#include <algorithm>

#include "../machine/core.h"
#include "recorder.h"

namespace tilescope {
namespace {

constexpr int kMostInOrder = 512;  // accesses of one operand: two for each repeat
constexpr int kMostLaneRunsOfALine = 64;
constexpr size_t kMostLaneRuns = 1 << 17;
constexpr int64_t kAccessesForEachEvent = 2;

bool Lengthen(Access& access, int64_t at, int64_t bytes) {
    const int64_t distance = at - access.offset;
    if (access.bursts == 1 && distance == access.length) {
        access.length += static_cast<int32_t>(bytes);
        return true;
    }
    if (bytes != access.length || distance < 0 ||
        (access.bursts > 1 && distance != int64_t{access.bursts} * access.stride)) {
        return false;
    }
    access.stride = static_cast<int32_t>(distance / access.bursts++);
    return true;
}

}  // namespace

Access AccessOf(Use use, const Place& place) {
    const Slot* slot = SlotOf(place);
    return {static_cast<int32_t>(recorder.rows.size()) - 1, static_cast<int32_t>(MemoryOf(place)),
            slot == nullptr ? -1 : slot->buffer, 0, Writes(use) ? 1 : 0};
}

void Graph::AddAccess(Use use, const Place& place, int64_t at, int64_t bytes) {
    has_all_accesses &= static_cast<int64_t>(accesses.size()) < kAccessesForEachEvent * run.request.max_events;
    if (!has_all_accesses) {
        return;
    }
    Access access = AccessOf(use, place);
    const auto known = std::find_if(open.begin(), open.end(), [&](const OpenOperand& operand) {
        const Access& last = accesses[operand.last];
        return operand.place == &place && last.writes == access.writes && last.buffer == access.buffer;
    });
    access.operand = static_cast<int32_t>(known - open.begin());
    if (known == open.end()) {
        open.push_back({&place, accesses.size(), 1, {}});
    } else if (known->count == kMostInOrder) {
        known->scattered.Add(at, bytes);
        return;
    } else if (Lengthen(accesses[known->last], at, bytes)) {
        return;
    } else {
        known->last = accesses.size();
        ++known->count;
    }
    access.offset = static_cast<int32_t>(at);
    access.length = static_cast<int32_t>(bytes);
    accesses.push_back(access);
}

void Graph::AddAccesses(Access like, Spans& spans) {
    for (const Spans::Strided& part : spans.Folded()) {
        like.offset = static_cast<int32_t>(part.offset);
        like.bursts = static_cast<int32_t>(part.bursts);
        like.length = static_cast<int32_t>(part.length);
        like.stride = static_cast<int32_t>(part.stride);
        accesses.push_back(like);
    }
}

void LaneNotes::Add(LaneRun lanes) {
    std::vector<LaneRun>& all = recorder.graph.lanes;
    if (entries_ > kMostLaneRunsOfALine || (entries_ == 0 && all.size() >= kMostLaneRuns)) {
        return;
    }
    if (entries_ > 0) {
        LaneRun& last = all[last_];
        const int64_t distance = lanes.offset - last.offset;
        const bool is_alike = lanes.lane == last.lane && lanes.lanes == last.lanes && lanes.stride == last.stride &&
                              lanes.buffer == last.buffer && lanes.step == last.step + last.steps;
        if (is_alike && (last.steps == 1 || distance == last.steps * last.step_stride)) {
            last.step_stride = distance / last.steps++;
            return;
        }
    }
    lanes.steps = entries_++ == kMostLaneRunsOfALine ? 0 : lanes.steps;
    last_ = all.size();
    all.push_back(lanes);
}

void Graph::EndOp() {
    for (OpenOperand& operand : open) {
        if (operand.count == kMostInOrder) {
            AddAccesses(accesses[operand.last], operand.scattered);
        }
    }
    open.clear();
}

void Graph::KeepOps(int64_t count) {
    ops.resize(count);
    while (!edges.empty() && edges.back().wait >= count) {
        edges.pop_back();
    }
    while (!accesses.empty() && accesses.back().op >= count) {
        accesses.pop_back();
    }
}

}  // namespace tilescope
