// Blocks take turns on one thread. A coroutine runs block after block, and only a wait makes it give way to another.
#include "blocks.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <new>
#include <tuple>
#include <vector>

#include "../record/recorder.h"
#include "core.h"

namespace tilescope {
namespace {

constexpr int64_t kStackBytes = 1 << 20;
constexpr int64_t kDeviceStackBytes = 1 << 15;
constexpr int64_t kStackGuardBytes = 1 << 20;

struct Coroutine {
    Core state;
    ucontext_t context{};
    uint8_t* stack = nullptr;
    int waits_at = -1;  // a site
    const Round* awaited = nullptr;
    bool is_at_barrier = false;
};

struct Turns {
    std::vector<std::unique_ptr<Coroutine>> coroutines;  // kept from run to run, with their memory
    ucontext_t scheduler{};
    Coroutine* running = nullptr;
    int64_t started = 0;
    std::map<std::tuple<Channel::Kind, int64_t, int64_t>, Channel> channels;
} turns;

int64_t BlocksToRun() {
    return run.request.chosen_blocks == nullptr ? run.request.block_dim : run.request.chosen_count;
}

void RunBlockAfterBlock() {
    try {
        while (turns.started < BlocksToRun()) {
            const int64_t* chosen = run.request.chosen_blocks;
            Core fresh;
            fresh.block = chosen == nullptr ? turns.started : chosen[turns.started];
            fresh.first_row = static_cast<int64_t>(recorder.rows.size());
            fresh.stack = core->stack;
            fresh.memories = core->memories;
            for (OnChipMemory& memory : fresh.memories) {
                memory.ready = 0;
            }
            *core = std::move(fresh);
            ++turns.started;
            ++run.progress;
            run.request.entry(run.request.arguments, run.request.argument_sizes, run.request.argument_count);
            EndScalarWork();
            CheckFlagsAreTaken();
        }
    } catch (const std::bad_alloc&) {
        run.ending = Ending::kNoMemory;
    }
    if (run.ending == Ending::kNoMemory) {
        Stop(Ending::kNoMemory);
    }
}

void Resume(Coroutine& coroutine) {
    turns.running = &coroutine;
    core = &coroutine.state;
    coroutine.waits_at = -1;
    swapcontext(&turns.scheduler, &coroutine.context);
}

Coroutine& Launch(size_t index) {
    if (index == turns.coroutines.size()) {
        turns.coroutines.push_back(std::make_unique<Coroutine>());
    }
    Coroutine& coroutine = *turns.coroutines[index];
    core = &coroutine.state;
    if (coroutine.stack == nullptr) {
        void* memory = mmap(nullptr, kStackGuardBytes + kStackBytes, PROT_NONE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (memory == MAP_FAILED ||
            mprotect(static_cast<uint8_t*>(memory) + kStackGuardBytes, kStackBytes, PROT_READ | PROT_WRITE) != 0) {
            Stop(Ending::kNoMemory);
        }
        coroutine.stack = static_cast<uint8_t*>(memory) + kStackGuardBytes;
    }
    const auto stack = reinterpret_cast<uintptr_t>(coroutine.stack);
    core->stack = {stack, stack + kStackBytes - (2 * sizeof(void*))};
    for (int memory = 0; memory < kMemories; ++memory) {
        core->memories[memory].Map(run.request.memory_bytes[memory]);
    }
    // A kernel that forgets to set a variable should go wrong in the same way each time.
    std::memset(coroutine.stack + kStackBytes - kDeviceStackBytes, 0, kDeviceStackBytes);
    getcontext(&coroutine.context);
    coroutine.context.uc_stack = {coroutine.stack, 0, kStackBytes};
    coroutine.context.uc_link = &turns.scheduler;
    makecontext(&coroutine.context, RunBlockAfterBlock, 0);
    Resume(coroutine);
    return coroutine;
}

// A barrier lets go only when nothing else can run, so that all who are on their way to it take part.
bool ResumeThoseReady(const std::vector<Coroutine*>& waiting, bool at_barriers) {
    std::vector<Coroutine*> ready;
    for (Coroutine* coroutine : waiting) {
        const bool is_sampled_barrier = coroutine->is_at_barrier && run.request.chosen_blocks != nullptr;
        if (coroutine->is_at_barrier == at_barriers && (coroutine->awaited->IsComplete() || is_sampled_barrier)) {
            ready.push_back(coroutine);
        }
    }
    for (Coroutine* coroutine : ready) {
        Resume(*coroutine);
    }
    return !ready.empty();
}

[[noreturn]] void HangInWait(const std::vector<Coroutine*>& waiting) {
    const auto is_earlier = [](const Coroutine* one, const Coroutine* other) {
        return !one->is_at_barrier && other->is_at_barrier;  // those at a barrier may only be waiting for it
    };
    Coroutine& stuck = **std::min_element(waiting.begin(), waiting.end(), is_earlier);
    const Round& round = *stuck.awaited;
    core = &stuck.state;
    if (stuck.is_at_barrier) {
        Report("hang", stuck.waits_at, "SyncAll never returns: it waits for ", round.senders, " blocks, but only ",
               round.signals, " of them come to it. The others have ended.");
    } else {
        Report("hang", stuck.waits_at, OperationAt(stuck.waits_at), " never returns: ",
               round.signals == 0
                   ? "no block sets the flag that it waits for."
                   : Text("all ", round.senders, " blocks must set its flag, but only ", round.signals, " do."));
    }
    Stop(Ending::kFault);
}

}  // namespace

void HangForCores(int site) {
    Report("hang", site, OperationAt(site), " never returns: it waits for all ", run.request.block_dim,
           " blocks, but only ", run.request.cores, " cores can run at once.");
    Stop(Ending::kFault);
}

Channel& ChannelOf(Channel::Kind kind, int64_t event, int64_t owner) { return turns.channels[{kind, event, owner}]; }

void GiveWay(int site, const Round& round, bool is_barrier) {
    turns.running->waits_at = site;
    turns.running->awaited = &round;
    turns.running->is_at_barrier = is_barrier;
    swapcontext(&turns.running->context, &turns.scheduler);
    recorder.site_in_progress = site;
}

void RunBlocks() {
    turns.started = 0;
    turns.channels.clear();
    std::vector<Coroutine*> waiting;
    while (turns.started < BlocksToRun()) {
        Coroutine& coroutine = Launch(waiting.size());
        if (coroutine.waits_at >= 0) {
            waiting.push_back(&coroutine);
        }
        if (static_cast<int64_t>(waiting.size()) > run.request.cores) {
            HangForCores(coroutine.waits_at);
        }
    }
    while (!waiting.empty()) {
        if (!ResumeThoseReady(waiting, false) && !ResumeThoseReady(waiting, true)) {
            HangInWait(waiting);
        }
        const auto has_ended = [](const Coroutine* coroutine) { return coroutine->waits_at < 0; };
        waiting.erase(std::remove_if(waiting.begin(), waiting.end(), has_ended), waiting.end());
    }
}

int64_t BlockIndex() { return core->block; }
int64_t BlockCount() { return run.request.block_dim; }

}  // namespace tilescope
