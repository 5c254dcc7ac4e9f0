// SetFlag and WaitFlag, between the pipes of one core.
#include "../record/recorder.h"
#include "core.h"

namespace tilescope {
namespace {

// Null if the flag is one of the block's other kind of core.
std::vector<RaisedFlag>* RaisedOn(const Call& call, Route route, int64_t event) {
    if (core->Has(route.from) && core->Has(route.to)) {
        return &core->flags[{Number(route.from), Number(route.to), event}];
    }
    if (run.request.cube_cores == 0) {
        Lacks(call, CubeGap());
    }
    return nullptr;
}

// A Cube core's TPipe sets flags 0 to 2 of M_MTE1 as it begins, and waits for them as it ends.
uint8_t OwnFlag(Route route, int64_t event) {
    const bool is_one = route.from == Pipe::kCube && route.to == Pipe::kLoadL0 && event >= 0 && event <= 2;
    return is_one && core->pipe_object != nullptr ? 1U << event : 0;
}

}  // namespace

void Signal(const Call& call, Route route, int64_t event) {
    const int site = Enter(call);
    std::vector<RaisedFlag>* raised = RaisedOn(call, route, event);
    if (raised == nullptr) {
        return;
    }
    std::vector<RaisedFlag>& pending = *raised;
    CheckEventId(site, route, event);
    if (!pending.empty()) {
        Report("queue_misuse", site, "Flag ", event, " of ", kPipeNames[Number(route.from)], "_",
               kPipeNames[Number(route.to)], " is set again before anything waits for it, which may hang a device.")
            .severity = "warning";
    }
    if (pending.size() < 64) {
        pending.push_back({Snapshot(route.from), site});
    }
}

void Await(const Call& call, Route route, int64_t event) {
    const int site = Enter(call);
    std::vector<RaisedFlag>* raised = RaisedOn(call, route, event);
    if (raised == nullptr) {
        return;
    }
    std::vector<RaisedFlag>& pending = *raised;
    if (pending.empty() && (OwnFlag(route, event) & ~core->own_flags_taken) != 0) {
        core->own_flags_taken |= OwnFlag(route, event);
        return;
    }
    if (pending.empty()) {
        Report("queue_misuse", site, call.operation, " waits for flag ", event, " of ", kPipeNames[Number(route.from)],
               "_", kPipeNames[Number(route.to)], ", which nothing has set. A device would wait for ever.");
        Join(route.to, Snapshot(route.from));  // so that one mistake is one finding
        return;
    }
    Join(route.to, pending.front().clock);
    pending.erase(pending.begin());
}

void CheckFlagsAreTaken() {
    for (const auto& [key, pending] : core->flags) {
        const auto [from, to, event] = key;
        const uint8_t own = OwnFlag({static_cast<Pipe>(from), static_cast<Pipe>(to)}, event);
        if (pending.size() > ((own & core->own_flags_taken) != 0 ? 1 : 0)) {
            Report(
                "queue_misuse", pending.back().site, "Flag ", event, " of ", kPipeNames[from], "_", kPipeNames[to],
                " is still set when the kernel ends. Without its WaitFlag, it may upset the next kernel on a device.")
                .severity = "warning";
        }
    }
}

}  // namespace tilescope
