// Each pair of pipes has a few event ids, which queues and AllocEventID take from one stock.
#ifndef TILESCOPE_RUNTIME_EVENTS_H
#define TILESCOPE_RUNTIME_EVENTS_H

#include <cstdint>

#include "../machine/launch.h"

namespace tilescope {

// The id that a queued or a freed buffer holds, until it is taken out again.
struct HeldEvent {
    Route route{};
    int id = -1;
};

HeldEvent HoldEvent(Route route);
void GiveBack(HeldEvent& event);
void CheckEventId(int site, Route route, int64_t event);
void CheckQueueBuffers();  // as a queue is made

}  // namespace tilescope

#endif
