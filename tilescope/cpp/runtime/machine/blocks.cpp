// Cores take turns on one thread. A coroutine runs block after block, and only a wait makes it give way to another.
#include "blocks.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <map>
#include <memory>
#include <new>
#include <set>
#include <tuple>
#include <vector>

#include "../record/recorder.h"
#include "../rules/data_cache.h"
#include "../rules/states.h"
#include "core.h"

namespace tilescope {
namespace {

constexpr int64_t kStackBytes = 1 << 20;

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
    int64_t started = 0;  // cores
    std::map<std::tuple<Channel::Kind, int64_t, int64_t>, Channel> channels;
} turns;

int64_t CoresToRun() {
    return (run.request.chosen_blocks == nullptr ? run.request.block_dim : run.request.chosen_count) * CoresInBlock();
}

void RunNextCore() {
    const Request& request = run.request;
    const int64_t turn = request.backwards == 0 ? turns.started++ : CoresToRun() - ++turns.started;
    const int64_t nth = turn / CoresInBlock();
    const int64_t position = turn % CoresInBlock();
    Core fresh;
    fresh.block = request.chosen_blocks == nullptr ? nth : request.chosen_blocks[nth];
    fresh.number = (fresh.block * CoresInBlock()) + position;
    fresh.thread = (fresh.block * ThreadsInBlock()) + position;
    fresh.is_cube = position < request.cube_cores;
    fresh.first_row = static_cast<int64_t>(recorder.rows.size());
    fresh.stack = core->stack;
    fresh.memories = core->memories;
    for (OnChipMemory& memory : fresh.memories) {
        memory.ready = 0;
    }
    *core = std::move(fresh);
    ++run.progress;
    const Request::Entry entry = core->is_cube && request.cube_entry != nullptr ? request.cube_entry : request.entry;
    entry(request.arguments, request.argument_sizes, request.argument_count);
    EndScalarWork();
    CheckFlagsAreTaken();
    CheckMutexesAreFree();
    CheckModesAreReset();
    CleanCache();
}

// The cores of a mixed block wait for each other, so the scheduler gets its turn after each.
void RunBlockAfterBlock() {
    try {
        RunNextCore();
        while (CoresInBlock() == 1 && turns.started < CoresToRun()) {
            RunNextCore();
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

Coroutine& Launch(const std::vector<Coroutine*>& waiting) {
    size_t index = 0;
    while (index < turns.coroutines.size() &&
           std::find(waiting.begin(), waiting.end(), turns.coroutines[index].get()) != waiting.end()) {
        ++index;
    }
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
    getcontext(&coroutine.context);
    coroutine.context.uc_stack = {coroutine.stack, 0, kStackBytes};
    coroutine.context.uc_link = &turns.scheduler;
    makecontext(&coroutine.context, RunBlockAfterBlock, 0);
    Resume(coroutine);
    return coroutine;
}

// A barrier lets go only when nothing else can run, so that all who are on their way to it take part.
bool ResumeThoseReady(std::vector<Coroutine*>& waiting, bool at_barriers) {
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
    const auto has_ended = [](const Coroutine* coroutine) { return coroutine->waits_at < 0; };
    waiting.erase(std::remove_if(waiting.begin(), waiting.end(), has_ended), waiting.end());
    return !ready.empty();
}

int64_t BlocksOf(const std::vector<Coroutine*>& waiting) {
    std::set<int64_t> blocks;
    for (const Coroutine* coroutine : waiting) {
        blocks.insert(coroutine->state.block);
    }
    return static_cast<int64_t>(blocks.size());
}

[[noreturn]] void HangInWait(const std::vector<Coroutine*>& waiting) {
    if (run.request.chosen_blocks != nullptr) {  // what they wait for may be left out
        Stop(Ending::kNeedsValues);
    }
    const auto is_earlier = [](const Coroutine* one, const Coroutine* other) {
        return !one->is_at_barrier && other->is_at_barrier;  // those at a barrier may only be waiting for it
    };
    Coroutine& stuck = **std::min_element(waiting.begin(), waiting.end(), is_earlier);
    const Round& round = *stuck.awaited;
    core = &stuck.state;
    const char* unit = CoresInBlock() == 1 ? "block" : "core";
    if (stuck.is_at_barrier) {
        Report("hang", stuck.waits_at, "SyncAll never returns: it waits for ", round.senders, " ", unit, "s, but only ",
               round.signals, " of them come to it. The others have ended.");
    } else {
        Report("hang", stuck.waits_at, OperationAt(stuck.waits_at), " never returns: ",
               round.signals == 0
                   ? Text("no ", unit, " sets the flag that it waits for.")
                   : Text("all ", round.senders, " ", unit, "s must set its flag, but only ", round.signals, " do."));
    }
    Stop(Ending::kFault);
}

}  // namespace

Core idle_core;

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

void LetOthersRun(int site) {
    static constexpr Round kOver{0};
    EndScalarWork();
    GiveWay(site, kOver, false);
}

void RunBlocks() {
    turns.started = 0;
    turns.channels.clear();
    DropCaches();
    std::vector<Coroutine*> waiting;
    while (turns.started < CoresToRun()) {
        Coroutine& coroutine = Launch(waiting);
        if (coroutine.waits_at >= 0) {
            waiting.push_back(&coroutine);
        }
        const bool ends_mixed_block = CoresInBlock() > 1 && turns.started % CoresInBlock() == 0;
        while (ends_mixed_block && ResumeThoseReady(waiting, false)) {
        }
        if ((ends_mixed_block || CoresInBlock() == 1) && BlocksOf(waiting) > run.request.cores) {
            core = &waiting.back()->state;
            HangForCores(waiting.back()->waits_at);
        }
    }
    while (!waiting.empty()) {
        if (!ResumeThoseReady(waiting, false) && !ResumeThoseReady(waiting, true)) {
            HangInWait(waiting);
        }
    }
}

bool OnCube() { return core->is_cube; }
int64_t BlockIndex() { return core->block; }
int64_t BlockCount() { return run.request.block_dim; }
int64_t SubBlockIndex() {
    return core->is_cube || CoresInBlock() <= 1 ? 0 : (core->number % CoresInBlock()) - run.request.cube_cores;
}
int64_t SubBlockCount() { return core->is_cube ? 1 : std::max<int64_t>(run.request.vector_cores, 1); }

}  // namespace tilescope
