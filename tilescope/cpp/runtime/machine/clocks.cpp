#include "clocks.h"

#include <algorithm>

#include "../record/recorder.h"
#include "core.h"
#include "guards.h"

namespace tilescope {
namespace {

constexpr size_t kMostSharedTimes = size_t{1} << 26U;

int64_t SharedWidth() { return run.request.block_dim * ThreadsInBlock() * kPipes; }
Time* SharedTimes(int32_t shared) { return &recorder.graph.clocks[shared * SharedWidth()]; }

bool Covers(int32_t one, int32_t other) {
    return std::equal(SharedTimes(one), SharedTimes(one) + SharedWidth(), SharedTimes(other), std::greater_equal<>());
}

void Raise(Time* times, const Time* to, int64_t count) {
    std::transform(times, times + count, to, times, [](Time one, Time other) { return std::max(one, other); });
}

// After a barrier all cores have the same clock, so a new one is seldom needed.
int32_t Merged(int32_t one, int32_t other) {
    if (one == other || one == 0 || other == 0) {
        return std::max(one, other);
    }
    const auto [entry, is_new] = recorder.graph.merged_clocks.try_emplace({one, other}, one);
    if (is_new && Covers(other, one)) {
        entry->second = other;
    } else if (is_new && !Covers(one, other)) {
        entry->second = NewSharedClock();
        for (const int32_t part : {one, other}) {
            Raise(SharedTimes(entry->second), SharedTimes(part), SharedWidth());
        }
    }
    return entry->second;
}

// The scalar pipe issues every call, so each pipe knows what it knows.
PipeState& AsIssued(Pipe pipe) {
    PipeState& state = core->pipes[Number(pipe)];
    const PipeState& scalar = core->pipes[Number(Pipe::kScalar)];
    for (int other = 0; other < kPipes; ++other) {
        if (scalar.clock.pipes[other] > state.clock.pipes[other]) {
            state.clock.pipes[other] = scalar.clock.pipes[other];
            state.waits[other] = other == Number(Pipe::kScalar) ? -1 : scalar.waits[other];
        }
    }
    state.clock.cores = Merged(state.clock.cores, scalar.clock.cores);
    return state;
}

}  // namespace

void Issue(Pipe pipe, int64_t work) {
    PipeState& state = AsIssued(pipe);
    const auto row = static_cast<int32_t>(recorder.rows.size()) - 1;
    for (int other = 0; other < kPipes; ++other) {
        if (other != Number(pipe) && state.clock.pipes[other] > state.recorded[other]) {
            state.recorded[other] = state.clock.pipes[other];
            recorder.graph.edges.push_back({static_cast<int32_t>(state.recorded[other]) - 1, row, state.waits[other]});
        }
    }
    state.clock.pipes[Number(pipe)] = row + 1;
    recorder.graph.ops.push_back({Number(pipe), state.clock.cores, work, core->thread});
}

Clock Snapshot(Pipe pipe) {
    if (pipe == Pipe::kAll) {
        DrainPipes();
    }
    return AsIssued(pipe == Pipe::kAll ? Pipe::kScalar : pipe).clock;
}

void Join(Pipe pipe, const Clock& clock) {
    PipeState& state = core->pipes[Number(pipe == Pipe::kAll ? Pipe::kScalar : pipe)];
    state.settled = std::max(state.settled, pipe == Pipe::kAll ? 0 : clock.pipes[Number(pipe)]);
    if (const int32_t cores = Merged(state.clock.cores, clock.cores); cores != state.clock.cores) {
        EndScalarWork();  // which came before this news of other cores
        state.clock.cores = cores;
    }
    for (int other = 0; other < kPipes; ++other) {
        if (clock.pipes[other] > state.clock.pipes[other]) {
            state.clock.pipes[other] = clock.pipes[other];
            state.waits[other] = recorder.site_in_progress;
        }
    }
}

void DrainPipes() {
    for (const PipeState& state : core->pipes) {
        Join(Pipe::kScalar, state.clock);
    }
}

void DrainPipes(const Call& call) {
    Enter(call);
    DrainPipes();
}

void DrainPipe(Pipe pipe) { core->pipes[Number(pipe)].settled = core->pipes[Number(pipe)].clock.pipes[Number(pipe)]; }

Time Settled(Pipe pipe) {
    return std::max(core->pipes[Number(pipe)].settled, core->pipes[Number(Pipe::kScalar)].clock.pipes[Number(pipe)]);
}

int32_t NewSharedClock() {
    std::vector<Time>& clocks = recorder.graph.clocks;
    if (clocks.size() > kMostSharedTimes) {
        StopAtLimit(Ending::kTooManyEvents);
    }
    clocks.resize(std::max<size_t>(clocks.size(), SharedWidth()) + SharedWidth());
    return static_cast<int32_t>(clocks.size() / SharedWidth()) - 1;
}

void Publish(int32_t shared, const Clock& clock) {
    Raise(SharedTimes(shared), SharedTimes(clock.cores), SharedWidth());
    Raise(SharedTimes(shared) + (core->thread * kPipes), clock.pipes.data(), kPipes);
}

void JoinShared(Pipe pipe, int32_t shared) {
    Clock clock{{}, shared};
    std::copy_n(SharedTimes(shared) + (core->thread * kPipes), kPipes, clock.pipes.begin());
    Join(pipe, clock);
}

}  // namespace tilescope
