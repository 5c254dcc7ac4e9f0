// Barriers and flags between cores. Each orders only the cores that take part, and only the pipes that it names.
#include <algorithm>

#include "../record/recorder.h"
#include "blocks.h"
#include "core.h"

namespace tilescope {
namespace {

constexpr int64_t kAnyCore = -1;

// The round that this core's next signal, or wait, belongs to.
Round& NextRound(Channel& channel, std::map<int64_t, size_t>& turns, int64_t taker, int64_t senders) {
    const size_t turn = turns[taker]++;
    while (channel.rounds.size() <= turn) {
        channel.rounds.push_back({senders, 0, NewSharedClock()});
    }
    return channel.rounds[turn];
}

void Post(Channel& channel, Pipe pipe, int64_t senders) {
    EndScalarWork();
    Round& round = NextRound(channel, channel.signals, senders > 1 ? core->block : kAnyCore, senders);
    Publish(round.clock, Snapshot(pipe));
    ++round.signals;
}

void NoteBarrier(int site) {
    AddRow({0, Kind::kBarrier, site});
    Issue(Pipe::kScalar);
}

void Take(int site, const Round& round, Pipe pipe) {
    if (run.request.chosen_blocks != nullptr) {  // the sender may be among those left out
        Stop(Ending::kNeedsValues);
    }
    NoteBarrier(site);
    if (!round.IsComplete()) {
        GiveWay(site, round, false);
    }
    JoinShared(pipe, round.clock);
}

// These flags are kept in GM by copies, before which the core drains its pipes. One wait takes one signal.
void TakeFromOne(int site, Channel& channel) {
    DrainPipes();
    Take(site, NextRound(channel, channel.waits, kAnyCore, 1), Pipe::kScalar);
}

}  // namespace

void WaitForBlocks(const Call& call, int64_t blocks) {
    const int site = Enter(call);
    const int64_t senders = blocks > 0 ? blocks : run.request.block_dim;
    DrainPipes();
    NoteBarrier(site);
    if (std::min(senders, run.request.block_dim) > run.request.cores) {
        HangForCores(site);
    }
    Channel& channel = ChannelOf(Channel::Kind::kBarrier);
    Round& round = NextRound(channel, channel.waits, core->block, senders);
    Publish(round.clock, Snapshot(Pipe::kScalar));
    ++round.signals;
    GiveWay(site, round, true);
    JoinShared(Pipe::kScalar, round.clock);
}

void SignalBlockFlag(const Call& call, int64_t block, int64_t event) {
    Enter(call);
    Post(ChannelOf(Channel::Kind::kBlockFlag, event, block), Pipe::kAll, 1);
}

void AwaitBlockFlag(const Call& call, int64_t block, int64_t event) {
    TakeFromOne(Enter(call), ChannelOf(Channel::Kind::kBlockFlag, event, block));
}

void SignalAllCores(const Call& call, Pipe pipe, int64_t flag) {
    Enter(call);
    Post(ChannelOf(Channel::Kind::kCrossCore, flag), pipe, run.request.block_dim);
}

void AwaitAllCores(const Call& call, Pipe pipe, int64_t flag) {
    Channel& channel = ChannelOf(Channel::Kind::kCrossCore, flag);
    const int site = Enter(call);
    // Only the 950 can hold up one pipe alone. The others stop issuing calls, but drain nothing.
    Take(site, NextRound(channel, channel.waits, core->block, run.request.block_dim), Is950() ? pipe : Pipe::kScalar);
}

void PassTurn(const Call& call) {
    Enter(call);
    Post(ChannelOf(Channel::Kind::kTurn, 0, core->block), Pipe::kAll, 1);
}

void AwaitTurn(const Call& call) {
    const int site = Enter(call);
    const bool has_had_one = !ChannelOf(Channel::Kind::kTurn, 0, core->block).signals.empty();
    if (core->block == 0 && !has_had_one) {
        DrainPipes();
        return;
    }
    const int64_t before = (core->block + run.request.block_dim - 1) % run.request.block_dim;
    TakeFromOne(site, ChannelOf(Channel::Kind::kTurn, 0, before));
}

}  // namespace tilescope
