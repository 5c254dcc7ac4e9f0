#include "overtaking.h"

#include <algorithm>
#include <cstring>

#include "../machine/core.h"
#include "../record/recorder.h"

namespace tilescope {
namespace {

constexpr size_t kMostRecent = 16;
constexpr size_t kMostOlderBursts = 1 << 20;

int64_t FlightBytes(const Flight& flight) { return ((flight.bursts - 1) * flight.stride) + flight.length; }

bool HasRaceAt(int site) {
    return std::any_of(recorder.faults.begin(), recorder.faults.end(),
                       [&](const Fault& fault) { return fault.site == site && fault.name == "missing_sync"; });
}

}  // namespace

// A burst takes the place of those that it meets, which have been held against it already.
void Flights::Age(int site) {
    const Flight flight = recent.front();
    recent.erase(recent.begin());
    newest_older = flight.time;
    for (int64_t burst = 0; WithValues() && flight.length > 0 && burst < flight.bursts; ++burst) {
        if (older.size() >= kMostOlderBursts) {
            Report("copies_unfollowed", site, "Over ", kMostOlderBursts, " bursts are under way on one pipe.");
            return;
        }
        const uintptr_t start = flight.start + (burst * flight.stride);
        const uintptr_t stop = start + flight.length;
        auto entry = older.upper_bound(start);
        while (entry != older.end() && entry->second.start < stop) {
            Flight& met = entry->second;
            if (met.start < start) {
                older.emplace_hint(entry, start, met)->second.length = static_cast<int64_t>(start - met.start);
            }
            met.start = stop;
            met.length = static_cast<int64_t>(entry->first - stop);
            entry = met.length > 0 ? entry : older.erase(entry);
        }
        older.emplace_hint(entry, stop, Flight{flight.site, start, 1, flight.length, 0, flight.is_atomic, flight.time});
    }
}

Overtaking::Overtaking(Pipe pipe, Flight flight)
    : flight_(flight), flights_(core->flights[Number(pipe)]), settled_(Settled(pipe)) {
    std::vector<Flight>& recent = flights_.recent;
    const auto is_flying = [&](const Flight& earlier) { return earlier.time > settled_; };
    recent.erase(recent.begin(), std::find_if(recent.begin(), recent.end(), is_flying));
    if (flights_.newest_older <= settled_) {
        flights_.older.clear();
    }
    if (recent.size() == kMostRecent) {
        flights_.Age(flight.site);
    }
    if (flight.bursts == 0 || flight.stride < 0 || flight.stride > INT32_MAX) {
        return;
    }
    for (const Flight& earlier : flights_.recent) {
        const auto distance = static_cast<int64_t>(flight.start - earlier.start);
        if (distance < FlightBytes(earlier) && distance > -FlightBytes(flight) &&
            !(earlier.is_atomic && flight.is_atomic)) {
            rivals_.push_back(earlier);
        }
    }
    flight.time = recorder.rows.size();
    flights_.recent.push_back(flight);
}

void Overtaking::CheckAgainstOlder(const uint8_t* into, const uint8_t* from, int64_t bytes) const {
    const auto start = reinterpret_cast<uintptr_t>(into);
    for (auto entry = flights_.older.upper_bound(start);
         entry != flights_.older.end() && entry->second.start < start + bytes; ++entry) {
        if (const Flight& earlier = entry->second;
            earlier.time > settled_ && !(earlier.is_atomic && flight_.is_atomic)) {
            CheckAgainst(earlier, into, from, bytes);
        }
    }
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
