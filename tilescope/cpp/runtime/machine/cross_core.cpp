// Barriers and flags between cores. Each orders only the cores that take part, and only the pipes that it names.
#include <algorithm>
#include <cstring>

#include "../../include/kernel/core/group_barrier.h"
#include "../record/recorder.h"
#include "../rules/scratch.h"
#include "../rules/sync_flags.h"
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

// As GetBlockIdx gives it.
int64_t IndexInKind() { return (core->block * SubBlockCount()) + SubBlockIndex(); }
int64_t CountOfKind() { return run.request.block_dim * SubBlockCount(); }

Round& Post(Channel& channel, Pipe pipe, int64_t senders) {
    EndScalarWork();
    Round& round = NextRound(channel, channel.signals, senders > 1 ? core->number : kAnyCore, senders);
    Publish(round.clock, Snapshot(pipe));
    ++round.signals;
    return round;
}

// A core's flags count up in the order in which they are first set, whatever their modes.
Round& NextFlag(int64_t flag, int64_t receiver, bool waits) {
    Channel& channel = ChannelOf(Channel::Kind::kFlagGot, flag, receiver);
    const size_t turn = (waits ? channel.waits : channel.signals)[kAnyCore]++;
    channel.rounds.resize(std::max(channel.rounds.size(), turn + 1));
    return channel.rounds[turn];
}

void NoteBarrier(int site) {
    AddRow({0, Kind::kBarrier, site});
    Issue(Pipe::kScalar);
}

void Take(int site, const Round& round, Pipe pipe) {
    if (run.request.chosen_blocks != nullptr && CoresInBlock() == 1) {  // the sender may be among those left out
        Stop(Ending::kNeedsValues);
    }
    NoteBarrier(site);
    if (!round.IsComplete()) {
        GiveWay(site, round, false);
    }
    const Round& setters = round.awaits == nullptr ? round : *round.awaits;
    if (!setters.IsComplete()) {
        GiveWay(site, setters, false);
    }
    JoinShared(pipe, setters.clock);
}

// These flags are kept in GM by copies, before which the core drains its pipes. One wait takes one signal.
void TakeFromOne(int site, Channel& channel) {
    DrainPipes();
    Take(site, NextRound(channel, channel.waits, kAnyCore, 1), Pipe::kScalar);
}

void CheckHardwareWait(int site) {
    if (Is310P()) {
        Report("sync_missing", site, OperationAt(site), " needs hardware that the 310P lacks.");
    } else if (core->is_vector_only && run.request.block_dim > 1) {
        Report("sync_kernel_type", site, OperationAt(site), " is called in a kernel that is declared vector-only.");
    }
}

// Both sides must name the same flag in GM.
Channel& ChannelAt(Global flag) {
    return ChannelOf(Channel::Kind::kBlockFlag,
                     reinterpret_cast<int64_t>(flag.home) + static_cast<int64_t>(flag.offset));
}

Channel& OwnTurns() { return ChannelOf(Channel::Kind::kTurn, 0, IndexInKind()); }

void Meet(int site, int64_t count, bool of_both_kinds) {
    const bool is_mixed = of_both_kinds && CoresInBlock() > 1;
    const int64_t all = is_mixed ? LaunchedCores() : CountOfKind();
    const int64_t senders = count > 0 ? count : all;
    DrainPipes();
    NoteBarrier(site);
    if (std::min(senders, all) > run.request.cores * (all / run.request.block_dim)) {
        HangForCores(site);
    }
    Channel& channel = ChannelOf(Channel::Kind::kBarrier, is_mixed ? 1 : 0, core->is_cube && !is_mixed ? 1 : 0);
    Round& round = NextRound(channel, channel.waits, core->number, senders);
    Publish(round.clock, Snapshot(Pipe::kScalar));
    ++round.signals;
    GiveWay(site, round, true);
    JoinShared(Pipe::kScalar, round.clock);
}

}  // namespace

bool NoteKernelType(const char* type, bool is_default, bool applies) {
    if (applies && !(is_default && core->has_type_of_key)) {
        core->is_vector_only = std::strstr(type, "AIV_ONLY") != nullptr;
        core->has_type_of_key = !is_default;
    }
    return applies;
}

void WaitForCores(const Call& call, bool of_both_kinds) {
    const int site = Enter(call);
    CheckHardwareWait(site);
    Meet(site, 0, of_both_kinds);
}

void WaitThroughFlags(const Call& call, Global flags, int64_t count) {
    const int site = Enter(call);
    Meet(site, count, false);
    if (const int64_t cores = count > 0 ? count : CountOfKind(); cores > 1) {
        CheckFlagsInGm(site, flags, cores);  // only now, since any core may have been the one to zero them
    }
}

void SignalBlockFlag(const Call& call, Global flag, const Operand& scratch) {
    if (const int site = Enter(call); !core->is_cube) {
        Post(ChannelAt(flag), Pipe::kAll, 1);
        CheckFlagsInGm(site, flag, 1);
        UseWhileDrained(site, scratch, kBlock, kBlock);
    }
}

void AwaitBlockFlag(const Call& call, Global flag, const Operand& scratch) {
    if (const int site = Enter(call); !core->is_cube) {
        TakeFromOne(site, ChannelAt(flag));
        UseWhileDrained(site, scratch, kBlock, kBlock);
    }
}

// Mode 0 joins all cores of a kind, 1 a block's vector cores, and 2 a block's cores of one kind with the other's.
void SignalCores(const Call& call, int mode, Pipe pipe, int64_t flag) {
    CheckHardwareWait(Enter(call));
    if (mode > 2 || (mode != 0 && CoresInBlock() == 1)) {
        Lacks(call, mode > 2 ? "flags of this mode" : "flags between the cores of a block that has only one");
    }
    // Those who set it together go by the first one's number, apart for each mode.
    const int64_t leader =
        (mode == 0 ? 0 : core->block * CoresInBlock()) + (core->is_cube ? 0 : run.request.cube_cores);
    const int64_t group = (3 * leader) + mode;
    const Round& round =
        Post(ChannelOf(Channel::Kind::kFlagSet, flag, group), pipe, mode == 0 ? CountOfKind() : SubBlockCount());
    const bool is_for_cube = core->is_cube != (mode == 2);
    const int64_t first = mode == 0 ? 0 : core->block * CoresInBlock();
    const int64_t stop = mode == 0 ? LaunchedCores() : first + CoresInBlock();
    for (int64_t receiver = first; round.signals == 1 && receiver < stop; ++receiver) {
        if ((receiver % CoresInBlock() < run.request.cube_cores) == is_for_cube) {
            NextFlag(flag, receiver, false) = {1, 1, 0, &round};
        }
    }
}

void AwaitCores(const Call& call, Pipe pipe, int64_t flag) {
    const int site = Enter(call);
    // Only the 950 can hold up one pipe alone. The others stop issuing calls, but drain nothing.
    Take(site, NextFlag(flag, core->number, true), Is950() ? pipe : Pipe::kScalar);
}

void ArriveInGroup(const Call& call, const void* barrier, int64_t arrivers) {
    Enter(call);
    Post(ChannelOf(Channel::Kind::kGroup, reinterpret_cast<int64_t>(barrier)), Pipe::kAll, arrivers);
}

void AwaitGroup(const Call& call, const void* barrier, int64_t arrivers) {
    const int site = Enter(call);
    Channel& channel = ChannelOf(Channel::Kind::kGroup, reinterpret_cast<int64_t>(barrier));
    Take(site, NextRound(channel, channel.waits, core->number, arrivers), Pipe::kScalar);
}

void PrepareTurns(const Call& call, Global flags, const Operand& scratch) {
    if (const int site = Enter(call); !core->is_cube) {
        DrainPipes();
        core->turns_had = 0;
        BeginTurns(site, flags, scratch);
    }
}

void PassTurn(const Call& call, Global flags, const Operand& scratch) {
    if (const int site = Enter(call); !core->is_cube) {
        Post(OwnTurns(), Pipe::kAll, 1);
        CheckTurn(site, flags, scratch, core->turns_had++, true);
    }
}

void AwaitTurn(const Call& call, Global flags, const Operand& scratch) {
    const int site = Enter(call);
    if (core->is_cube || (IndexInKind() == 0 && OwnTurns().signals.empty())) {
        DrainPipes();
    } else {
        TakeFromOne(site, ChannelOf(Channel::Kind::kTurn, 0, (IndexInKind() + CountOfKind() - 1) % CountOfKind()));
    }
    if (!core->is_cube) {
        CheckTurn(site, flags, scratch, core->turns_had, false);
    }
}

}  // namespace tilescope
