// Blocks take turns on one thread. A coroutine runs block after block, and only SyncAll makes it give way to another.
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>
#include <vector>

#include "core.h"
#include "recorder.h"

namespace tilescope {
namespace {

constexpr int64_t kStackBytes = 1 << 20;
constexpr int64_t kDeviceStackBytes = 1 << 15;
constexpr int64_t kStackGuardBytes = 1 << 20;
constexpr int64_t kLeastUbCapacity = 2 << 20;

struct Coroutine {
    Core state;
    ucontext_t context{};
    uint8_t* stack = nullptr;
    int waits_at = -1;  // a site
    int64_t waits_for = 0;
};

struct Turns {
    std::vector<std::unique_ptr<Coroutine>> coroutines;  // kept from run to run, with their memory
    ucontext_t scheduler{};
    Coroutine* running = nullptr;
    int64_t started = 0;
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
            fresh.first_row = recorder.scalar_rows_from = static_cast<int64_t>(recorder.rows.size());
            fresh.ub = core->ub;
            fresh.ub.ready = 0;
            *core = std::move(fresh);
            ++turns.started;
            ++run.gm_accesses;  // a new block is progress too
            run.request.entry(run.request.arguments, run.request.argument_count);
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
    MapUb(coroutine.state.ub, RoundUp(2 * run.request.ub_bytes, kLeastUbCapacity));
    // A kernel that forgets to set a variable should go wrong in the same way each time.
    std::memset(coroutine.stack + kStackBytes - kDeviceStackBytes, 0, kDeviceStackBytes);
    getcontext(&coroutine.context);
    coroutine.context.uc_stack = {coroutine.stack, 0, kStackBytes};
    coroutine.context.uc_link = &turns.scheduler;
    makecontext(&coroutine.context, RunBlockAfterBlock, 0);
    Resume(coroutine);
    return coroutine;
}

[[noreturn]] void HangForCores(int site) {
    Report("hang", site, "SyncAll never returns: it waits for all ", run.request.block_dim, " blocks, but only ",
           run.request.cores, " cores can run at once.");
    Stop(Ending::kFault);
}

}  // namespace

void RunBlocks() {
    turns.started = 0;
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
        const Coroutine& first = *waiting.front();
        const auto arrived = static_cast<int64_t>(waiting.size());
        if (arrived < first.waits_for) {
            core = &waiting.front()->state;
            Report("hang", first.waits_at, "SyncAll never returns: it waits for ", first.waits_for,
                   " blocks, but only ", arrived, " of them come to it. The others have ended.");
            Stop(Ending::kFault);
        }
        for (Coroutine* coroutine : waiting) {
            Resume(*coroutine);
        }
        const auto has_ended = [](const Coroutine* coroutine) { return coroutine->waits_at < 0; };
        waiting.erase(std::remove_if(waiting.begin(), waiting.end(), has_ended), waiting.end());
    }
}

void WaitForBlocks(const Call& call, int64_t blocks) {
    const int site = Enter(call);
    AddRow({0, Kind::kBarrier, site});
    DrainPipes();
    const int64_t wanted = blocks > 0 ? blocks : run.request.block_dim;
    if (std::min(wanted, run.request.block_dim) > run.request.cores) {
        HangForCores(site);
    }
    if (run.request.chosen_blocks == nullptr) {
        turns.running->waits_at = site;
        turns.running->waits_for = wanted;
        swapcontext(&turns.running->context, &turns.scheduler);
        recorder.scalar_rows_from = static_cast<int64_t>(recorder.rows.size());
    }
}

int64_t BlockIndex() { return core->block; }
int64_t BlockCount() { return run.request.block_dim; }

}  // namespace tilescope
