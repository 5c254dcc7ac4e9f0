#include "events.h"

#include "../machine/core.h"
#include "../record/recorder.h"

namespace tilescope {
namespace {

constexpr int kEventIds = 8;

EventIds& IdsOf(Route route) { return core->event_ids[Number(route.from)][Number(route.to)]; }
int LowestFree(Route route) { return __builtin_ctz(~(IdsOf(route).allocated | IdsOf(route).of_queues) | (1U << 31U)); }
std::string NameOf(Route route) { return Text(kPipeNames[Number(route.from)], "_", kPipeNames[Number(route.to)]); }

// At the InitBuffer of the buffer that is one too many, if there is one.
Fault* ReportQueueBuffers(Route route) {
    int buffers = 0;
    for (const int index : core->live_queues) {
        const Queue& queue = core->queues[index];
        const bool is_alike = (queue.route.from == route.from && queue.route.to == route.to) ||
                              (queue.route.from == route.to && queue.route.to == route.from);
        buffers += is_alike && route.from != route.to ? queue.halves : 0;
        if (buffers > kEventIds) {
            Fault& fault =
                Report("queue_buffers", queue.site, "With this queue, ", buffers, " buffers pass between ",
                       kPipeNames[Number(queue.route.from)], " and ", kPipeNames[Number(queue.route.to)], ".");
            fault.amount = buffers;
            fault.unit = "buffers";
            return &fault;
        }
    }
    return nullptr;
}

void ReportUsedUp(int site, Route route) {
    Report("event_ids_used_up", site, OperationAt(site), " finds every event id of ", NameOf(route), " taken.");
}

void ReportIdOfQueue(int site, Route route, int64_t event) {
    Report("event_id_of_queue", site, "Flag ", event, " of ", NameOf(route), " is set while a queue uses it too.");
}

}  // namespace

HeldEvent HoldEvent(Route route) {
    if (route.from == route.to) {
        return {};
    }
    const int id = LowestFree(route);
    if (id >= kEventIds) {
        if (Fault* fault = ReportQueueBuffers(route)) {
            fault->severity = "error";
        } else {
            ReportUsedUp(recorder.site_in_progress, route);
        }
        return {};
    }
    const auto raised = core->flags.find({Number(route.from), Number(route.to), id});
    if (raised != core->flags.end() && !raised->second.empty()) {
        ReportIdOfQueue(raised->second.back().site, route, id);
    }
    IdsOf(route).of_queues |= 1U << id;
    return {route, id};
}

void GiveBack(HeldEvent& event) {
    if (event.id >= 0) {
        IdsOf(event.route).of_queues &= ~(1U << event.id);
    }
    event = {};
}

void CheckEventId(int site, Route route, int64_t event) {
    if (event < 0 || event >= kEventIds) {
        Report("event_id_range", site, OperationAt(site), " is given the event id ", event, ".");
    } else if (((IdsOf(route).of_queues >> event) & 1U) != 0) {
        ReportIdOfQueue(site, route, event);
    }
}

// Only a warning, until the ids do run out.
void CheckQueueBuffers() {
    const size_t known = recorder.faults.size();
    Fault* fault = ReportQueueBuffers(core->queues.back().route);
    if (recorder.faults.size() > known) {
        fault->severity = "warning";
    }
}

int FreeEvent(const Call& call, Route route, bool takes) {
    const int id = LowestFree(route);
    if (id >= kEventIds) {
        ReportUsedUp(Enter(call), route);
        return kEventIds - 1;
    }
    IdsOf(route).allocated |= takes ? 1U << id : 0U;
    return id;
}

void ReleaseEvent(Route route, int64_t event) { IdsOf(route).allocated &= ~(1U << (event & 31)); }

}  // namespace tilescope
