// The happens-before relation. The CPU runs calls in order, but a device runs each pipe of each core on its own.
#ifndef TILESCOPE_RUNTIME_CLOCKS_H
#define TILESCOPE_RUNTIME_CLOCKS_H

#include <array>
#include <cstdint>

#include "launch.h"

namespace tilescope {

constexpr int kPipes = static_cast<int>(Pipe::kAll);
constexpr int Number(Pipe pipe) { return static_cast<int>(pipe); }
constexpr std::array<const char*, kPipes + 1> kPipeNames{"S", "V", "MTE2", "MTE3", "M", "MTE1", "FIX", "ALL"};

// A count of rows: row r is over at time r + 1.
using Time = uint32_t;

// A vector clock: up to which time each pipe's calls are known to be over.
struct Clock {
    std::array<Time, kPipes> pipes{};  // of this core
    int32_t cores = 0;                 // the same for every core, as an index into Graph::clocks. 0 knows nothing
};

struct PipeState {
    Clock clock;
    std::array<Time, kPipes> recorded{};  // how much of the clock the graph's edges tell already
    std::array<int32_t, kPipes> waits{};  // the site of the wait that last moved each part of the clock
    Time settled = 0;                     // up to which its own calls are over, and not only started
};

// Puts the row that was just added on a pipe, after all that the pipe has waited for.
void Issue(Pipe pipe, int64_t work = 0);
// What a signal from this pipe tells. A pipe that joins it has waited, at the call in progress.
Clock Snapshot(Pipe pipe);
void Join(Pipe pipe, const Clock& clock);
void DrainPipes();
Time Settled(Pipe pipe);

// A clock that signals from several cores add to, and that other cores then join.
int32_t NewSharedClock();
void Publish(int32_t shared, const Clock& clock);
void JoinShared(Pipe pipe, int32_t shared);

}  // namespace tilescope

#endif
