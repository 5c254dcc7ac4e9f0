// Blocks take turns on one thread. A coroutine runs block after block, and only a wait makes it give way to another.
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cstring>
#include <deque>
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
constexpr int64_t kLeastUbCapacity = 2 << 20;

// For each signal that nothing has taken yet, how many barriers its sender had passed.
using Posts = std::deque<int64_t>;

struct Coroutine {
    Core state;
    ucontext_t context{};
    uint8_t* stack = nullptr;
    int waits_at = -1;  // a site
    int64_t waits_for = 0;
    const Posts* awaited = nullptr;  // null at SyncAll
};

struct Turns {
    std::vector<std::unique_ptr<Coroutine>> coroutines;  // kept from run to run, with their memory
    ucontext_t scheduler{};
    Coroutine* running = nullptr;
    int64_t started = 0;
    int64_t most_barriers = 0;  // of the blocks that SyncAll has just let go
    std::map<std::tuple<Channel::Kind, int64_t, int64_t, int64_t>, Posts> posts;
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
    Report("hang", site, OperationAt(site), " never returns: it waits for all ", run.request.block_dim,
           " blocks, but only ", run.request.cores, " cores can run at once.");
    Stop(Ending::kFault);
}

Posts& PostsOn(const Channel& channel) { return turns.posts[{channel.kind, channel.event, channel.from, channel.to}]; }

// Two blocks' accesses are taken to be in order if they have passed different numbers of barriers.
void PassBarriers(int site, int64_t total) {
    for (; core->barriers < total; ++core->barriers) {
        AddRow({0, Kind::kBarrier, site});
    }
}

void GiveWay(int site, int64_t blocks, const Posts* awaited) {
    turns.running->waits_at = site;
    turns.running->waits_for = blocks;
    turns.running->awaited = awaited;
    swapcontext(&turns.running->context, &turns.scheduler);
    recorder.scalar_rows_from = static_cast<int64_t>(recorder.rows.size());
}

bool ResumeThoseSignalled(const std::vector<Coroutine*>& waiting) {
    bool any = false;
    for (Coroutine* coroutine : waiting) {
        if (coroutine->awaited != nullptr && !coroutine->awaited->empty()) {
            Resume(*coroutine);
            any = true;
        }
    }
    return any;
}

void ResumeThoseAtSyncAll(const std::vector<Coroutine*>& waiting) {
    std::vector<Coroutine*> arrived;
    Coroutine* unsignalled = nullptr;
    turns.most_barriers = 0;
    for (Coroutine* coroutine : waiting) {
        if (coroutine->awaited == nullptr) {
            arrived.push_back(coroutine);
            turns.most_barriers = std::max(turns.most_barriers, coroutine->state.barriers);
        } else if (unsignalled == nullptr) {
            unsignalled = coroutine;
        }
    }
    const auto count = static_cast<int64_t>(arrived.size());
    if (count > 0 && count >= arrived.front()->waits_for) {
        for (Coroutine* coroutine : arrived) {
            Resume(*coroutine);
        }
        return;
    }
    Coroutine& stuck = unsignalled != nullptr ? *unsignalled : *waiting.front();
    core = &stuck.state;
    if (unsignalled != nullptr) {
        Report("hang", stuck.waits_at, OperationAt(stuck.waits_at),
               " never returns: no block sets the flag that it waits for.");
    } else {
        Report("hang", stuck.waits_at, "SyncAll never returns: it waits for ", stuck.waits_for, " blocks, but only ",
               count, " of them come to it. The others have ended.");
    }
    Stop(Ending::kFault);
}

}  // namespace

void RunBlocks() {
    turns.started = 0;
    turns.posts.clear();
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
        if (!ResumeThoseSignalled(waiting)) {
            ResumeThoseAtSyncAll(waiting);
        }
        const auto has_ended = [](const Coroutine* coroutine) { return coroutine->waits_at < 0; };
        waiting.erase(std::remove_if(waiting.begin(), waiting.end(), has_ended), waiting.end());
    }
}

void WaitForBlocks(const Call& call, int64_t blocks) {
    const int site = Enter(call);
    PassBarriers(site, core->barriers + 1);
    DrainPipes();
    const int64_t wanted = blocks > 0 ? blocks : run.request.block_dim;
    if (std::min(wanted, run.request.block_dim) > run.request.cores) {
        HangForCores(site);
    }
    if (run.request.chosen_blocks == nullptr) {
        GiveWay(site, wanted, nullptr);
        PassBarriers(site, turns.most_barriers);
    }
}

void Post(const Channel& channel) {
    constexpr size_t kMostPosts = 1 << 16;
    DrainPipes();
    if (Posts& posts = PostsOn(channel); posts.size() < kMostPosts) {
        posts.push_back(core->barriers);
    }
}

void WaitForPost(const Call& call, const Channel& channel) {
    const int site = Enter(call);
    DrainPipes();
    Posts& posts = PostsOn(channel);
    if (run.request.chosen_blocks != nullptr) {  // the sender may be among those left out
        Stop(Ending::kNeedsValues);
    }
    while (posts.empty()) {
        GiveWay(site, 0, &posts);
    }
    PassBarriers(site, posts.front() + 1);
    posts.pop_front();
}

int64_t BlockIndex() { return core->block; }
int64_t BlockCount() { return run.request.block_dim; }

}  // namespace tilescope
