// The CPU runs calls in order; the device runs each pipe on its own. Vector clocks tell which orders are guaranteed.
// The vendor's compiler adds the waits between vector calls, and all that involve the scalar pipe.
#include <algorithm>
#include <array>

#include "../record/recorder.h"
#include "core.h"

namespace tilescope {
namespace {

struct UseTraits {
    Pipe pipe;
    bool writes;
};
constexpr std::array<UseTraits, 6> kUses{{{Pipe::kLoad, true},
                                          {Pipe::kVector, true},
                                          {Pipe::kVector, false},
                                          {Pipe::kStore, false},
                                          {Pipe::kScalar, false},
                                          {Pipe::kScalar, true}}};
constexpr std::array<const char*, 5> kPipeNames{"S", "V", "MTE2", "MTE3", "other"};

constexpr int Number(Pipe pipe) { return static_cast<int>(pipe); }

uint32_t Latest(const uint32_t* times, int64_t count) {
    uint32_t latest = 0;
    for (int64_t block = 0; block < count; ++block) {
        latest = std::max(latest, times[block]);
    }
    return latest;
}

void ReportRace(int site, const char* memory, UseTraits mine, UseTraits theirs, uint32_t time) {
    const auto other = static_cast<int>(recorder.rows[time - 1].site);
    Fault& fault =
        Report("missing_sync", site, OperationAt(site), mine.writes ? " writes" : " reads", " bytes of ", memory,
               " that ", OperationAt(other), " at {other} may still be ", theirs.writes ? "writing" : "reading",
               ". Nothing makes the ", kPipeNames[Number(mine.pipe)], " pipe wait for ",
               kPipeNames[Number(theirs.pipe)], ": that takes a queue between them, or SetFlag and WaitFlag of ",
               kPipeNames[Number(theirs.pipe)], "_", kPipeNames[Number(mine.pipe)], ".");
    if (fault.other_site < 0) {
        fault.other_site = other;
    }
}

}  // namespace

Clock Snapshot(Pipe pipe) {
    Join(pipe, core->clocks[Number(Pipe::kScalar)]);  // the scalar pipe issues every call
    return pipe == Pipe::kOther ? Clock{} : core->clocks[Number(pipe)];
}

void Join(Pipe pipe, const Clock& clock) {
    for (size_t other = 0; pipe != Pipe::kOther && other < clock.size(); ++other) {
        uint32_t& known = core->clocks[Number(pipe)][other];
        known = std::max(known, clock[other]);
    }
}

void Issue(Pipe pipe) {
    Join(pipe, core->clocks[Number(Pipe::kScalar)]);
    core->clocks[Number(pipe)][Number(pipe)] = recorder.rows.size();
}

void Order(int site, Use use, int64_t at, int64_t bytes) {
    const UseTraits mine = kUses[static_cast<int>(use)];
    const Clock& known = core->clocks[Number(mine.pipe)];
    const int64_t first = at / kBlock;
    const int64_t count = CeilDiv(at + bytes, kBlock) - first;
    for (int other = 0; other < kTimedUses; ++other) {
        const UseTraits theirs = kUses[other];
        const int pipe = Number(theirs.pipe);
        if ((!mine.writes && !theirs.writes) || known[pipe] == core->clocks[pipe][pipe]) {
            continue;
        }
        const uint32_t latest = Latest(core->ub.times[other] + first, count);
        if (latest > known[pipe] && mine.pipe == Pipe::kScalar) {
            Join(Pipe::kScalar, core->clocks[pipe]);
        } else if (latest > known[pipe]) {
            ReportRace(site, "UB", mine, theirs, latest);
        }
    }
    if (mine.pipe != Pipe::kScalar) {
        std::fill_n(core->ub.times[static_cast<int>(use)] + first, count, known[Number(mine.pipe)]);
    }
}

void OrderAfterStores(int site, int64_t stored_as) {
    constexpr int64_t kRowsLookedBack = 256;
    const Row& load = recorder.rows.back();
    const int64_t settled = core->clocks[Number(Pipe::kLoad)][Number(Pipe::kStore)];
    const int64_t last = core->clocks[Number(Pipe::kStore)][Number(Pipe::kStore)];
    for (int64_t time = last; time > std::max(settled, last - kRowsLookedBack); --time) {
        const Row& store = recorder.rows[time - 1];
        if (store.kind != Kind::kStore || store.core != core->block || store.tensor != stored_as) {
            continue;
        }
        // Only where the load starts: an overlap of rounded tails does no harm.
        const int64_t into = load.offset - store.offset;
        const int64_t burst = store.stride > 0 ? std::min(into / store.stride, store.bursts - 1) : 0;
        if (into >= 0 && into - (burst * store.stride) < store.length) {
            ReportRace(site, "GM", {Pipe::kLoad, false}, {Pipe::kStore, true}, time);
            return;
        }
    }
}

void DrainPipes() {
    for (const Pipe pipe : {Pipe::kVector, Pipe::kLoad, Pipe::kStore}) {
        Join(Pipe::kScalar, core->clocks[Number(pipe)]);
    }
}

void Signal(const Call& call, Route route, int64_t event) {
    const int site = Enter(call);
    std::vector<RaisedFlag>& pending = core->flags[{Number(route.from), Number(route.to), event}];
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
    std::vector<RaisedFlag>& pending = core->flags[{Number(route.from), Number(route.to), event}];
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

int FreeEvent(Route route, bool takes) {
    uint32_t& taken = core->events_taken[Number(route.from)][Number(route.to)];
    const int event = __builtin_ctz(~taken | (1U << 31U));
    taken |= takes ? 1U << event : 0U;
    return event;
}

void ReleaseEvent(Route route, int64_t event) {
    core->events_taken[Number(route.from)][Number(route.to)] &= ~(1U << (event & 31));
}

}  // namespace tilescope
