#include "overtaking.h"

#include <algorithm>
#include <cstring>

#include "../machine/core.h"
#include "../record/recorder.h"

namespace tilescope {
namespace {

constexpr size_t kMostInFlight = 16;  // a pipe's queue is not endless, and this bounds the work

int64_t FlightBytes(const Flight& flight) { return ((flight.bursts - 1) * flight.stride) + flight.length; }

bool HasRaceAt(int site) {
    return std::any_of(recorder.faults.begin(), recorder.faults.end(),
                       [&](const Fault& fault) { return fault.site == site && fault.name == "missing_sync"; });
}

}  // namespace

Overtaking::Overtaking(Pipe pipe, Flight flight) : flight_(flight) {
    std::vector<Flight>& flights = core->flights[Number(pipe)];
    const Time settled = Settled(pipe);
    const auto is_flying = [&](const Flight& earlier) { return earlier.time > settled; };
    flights.erase(flights.begin(),
                  std::find_if(flights.begin() + (flights.size() == kMostInFlight ? 1 : 0), flights.end(), is_flying));
    if (flight.bursts == 0 || flight.stride < 0 || flight.stride > INT32_MAX) {
        return;
    }
    for (const Flight& earlier : flights) {
        const auto distance = static_cast<int64_t>(flight.start - earlier.start);
        if (distance < FlightBytes(earlier) && distance > -FlightBytes(flight) &&
            !(earlier.is_atomic && flight.is_atomic)) {
            rivals_.push_back(earlier);
        }
    }
    flight.time = recorder.rows.size();
    flights.push_back(flight);
}

void Overtaking::CheckAgainst(const Flight& earlier, const uint8_t* into, const uint8_t* from, int64_t bytes) const {
    const auto at = static_cast<int64_t>(reinterpret_cast<uintptr_t>(into) - earlier.start);
    const int64_t stride = std::max<int64_t>(earlier.stride, 1);
    const int64_t bursts = earlier.stride == 0 ? 1 : earlier.bursts;
    for (int64_t burst = std::max<int64_t>((at - earlier.length) / stride, 0);
         burst < bursts && burst * stride < at + bytes; ++burst) {
        const int64_t first = std::max<int64_t>((burst * stride) - at, 0);
        const int64_t shared = std::min((burst * stride) + earlier.length - at, bytes) - first;
        if (shared <= 0 || std::memcmp(into + first, from + first, shared) == 0 || HasRaceAt(flight_.site)) {
            continue;
        }
        const bool is_tail = shared < kBlock && shared < earlier.length && !flight_.is_atomic;
        Fault& fault =
            Report(is_tail ? "same_pipe_tail" : "same_pipe", flight_.site, OperationAt(flight_.site), " writes ",
                   shared, " B that ", OperationAt(earlier.site), " at {other} may still be writing.");
        fault.other_site = fault.other_site < 0 ? earlier.site : fault.other_site;
        return;
    }
}

}  // namespace tilescope
