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
        Lacks(call, "the Cube unit's pipes");
    }
    return nullptr;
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
        if (!pending.empty()) {
            const auto [from, to, event] = key;
            Report(
                "queue_misuse", pending.back().site, "Flag ", event, " of ", kPipeNames[from], "_", kPipeNames[to],
                " is still set when the kernel ends. Without its WaitFlag, it may upset the next kernel on a device.")
                .severity = "warning";
        }
    }
}

}  // namespace tilescope
