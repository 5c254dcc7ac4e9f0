// Threads run one after another, each until it ends or must wait. Only one that waits keeps a stack of its own.
#include "threads.h"

#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <new>
#include <utility>
#include <vector>

#include "../../machine/core.h"
#include "../../record/recorder.h"

dim3 threadIdx;
dim3 blockIdx;
dim3 blockDim;
dim3 gridDim;

namespace tilescope {
namespace {

constexpr int64_t kThreadStackBytes = 1 << 17;
constexpr int64_t kThreadGuardBytes = 1 << 16;
constexpr int64_t kLeastCacheBytes = 32 << 10;
constexpr int kMostIdleRounds = 64;

// swapcontext makes a system call at each switch, so it only starts a coroutine, and jumps do the rest.
struct ThreadStack {
    uint8_t* stack;
    jmp_buf start;
    jmp_buf resume;
};

enum class State : uint8_t { kReady, kAtWarpCall, kAtBarrier, kPolling, kEnded };

struct Thread {
    State state = State::kReady;
    ThreadStack* own = nullptr;
    int site = -1;  // of its wait
    uint64_t brought = 0;
};

struct Scheduler {
    void (*body)(const void*) = nullptr;
    const void* context = nullptr;
    jmp_buf back{};
    std::vector<Thread> threads;
    std::deque<ThreadStack> stacks;  // kept from launch to launch
    std::vector<ThreadStack*> idle;
    size_t taken = 0;  // of the stacks, in this launch
    WarpValues exchanged{};
    int64_t dynamic_ub = 0;
} scheduler;  // NOLINT(bugprone-throwing-static-initialization,cert-err58-cpp): an empty deque needs only a few bytes

Thread& Running() { return scheduler.threads[thread_launch.running]; }

// NOLINTBEGIN(cert-err52-cpp): no destructor lies between these jumps
void RunThreadAfterThread() {
    if (_setjmp(scheduler.stacks.back().start) != 0) {
        try {
            scheduler.body(scheduler.context);
        } catch (const std::bad_alloc&) {
            run.ending = Ending::kNoMemory;
        }
        Running().state = State::kEnded;
    }
    _longjmp(scheduler.back, 1);
}

[[gnu::noinline]] void AddCoroutine() {
    void* memory = mmap(nullptr, kThreadGuardBytes + kThreadStackBytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED || mprotect(memory, kThreadGuardBytes, PROT_NONE) != 0) {
        Stop(Ending::kNoMemory);
    }
    scheduler.stacks.push_back({static_cast<uint8_t*>(memory) + kThreadGuardBytes, {}, {}});
    ucontext_t context{};
    getcontext(&context);
    context.uc_stack = {scheduler.stacks.back().stack, 0, kThreadStackBytes};
    makecontext(&context, RunThreadAfterThread, 0);
    if (_setjmp(scheduler.back) == 0) {
        setcontext(&context);
    }
}

[[gnu::noinline]] void SwitchTo(jmp_buf place) {
    if (_setjmp(scheduler.back) == 0) {
        _longjmp(place, 1);
    }
}

[[gnu::noinline]] void Wait(State state, int site) {
    Running().state = state;
    Running().site = site;
    if (_setjmp(Running().own->resume) == 0) {
        _longjmp(scheduler.back, 1);
    }
}
// NOLINTEND(cert-err52-cpp)

ThreadStack* IdleCoroutine() {
    if (!scheduler.idle.empty()) {
        ThreadStack* coroutine = scheduler.idle.back();
        scheduler.idle.pop_back();
        return coroutine;
    }
    if (scheduler.taken == scheduler.stacks.size()) {
        AddCoroutine();
    }
    return &scheduler.stacks[scheduler.taken++];
}

dim3 Coordinates(uint32_t number, dim3 sizes) {
    return {number % sizes.x, number / sizes.x % sizes.y, number / sizes.x / sizes.y};
}

void GiveTurn(int number) {
    Thread& thread = scheduler.threads[thread_launch.running = number];
    const bool is_new = thread.own == nullptr;
    if (is_new) {
        thread.own = IdleCoroutine();
        ++run.progress;
    }
    threadIdx = Coordinates(number, blockDim);
    scheduler.exchanged.own_lane = number % warpSize;
    const auto stack = reinterpret_cast<uintptr_t>(thread.own->stack);
    core->stack = {stack, stack + kThreadStackBytes - (2 * sizeof(void*))};
    SwitchTo(is_new ? thread.own->start : thread.own->resume);
    SettleLastWrite();
    if (run.ending == Ending::kNoMemory) {
        Stop(Ending::kNoMemory);
    }
    if (thread.state == State::kEnded) {
        scheduler.idle.push_back(thread.own);
    }
}

// Where a warp has split, the part that is earlier in the code goes on first, so that it can catch the other up.
bool ComesEarlier(int one, int other) {
    const std::vector<const void*>& first = recorder.sites[one].code;
    const std::vector<const void*>& second = recorder.sites[other].code;
    return std::lexicographical_compare(first.rbegin(), first.rend(), second.rbegin(), second.rend());
}

// Readies the threads of the warp that wait at one call. False if none waits at any.
bool MeetInWarp(int first, int stop) {
    int site = -1;
    for (int number = first; number < stop; ++number) {
        const Thread& thread = scheduler.threads[number];
        if (thread.state == State::kPolling) {
            return false;  // it may be on its way
        }
        if (thread.state == State::kAtWarpCall && thread.site != site &&
            (site < 0 || ComesEarlier(thread.site, site))) {
            site = thread.site;
        }
    }
    if (site < 0) {
        return false;
    }
    WarpValues& exchanged = scheduler.exchanged;
    std::memset(exchanged.of_lane, poison, sizeof(exchanged.of_lane));
    exchanged.active = 0;
    for (int number = first; number < stop; ++number) {
        if (Thread& thread = scheduler.threads[number]; thread.state == State::kAtWarpCall && thread.site == site) {
            exchanged.of_lane[number - first] = thread.brought;
            exchanged.active |= 1U << (number - first);
            thread.state = State::kReady;
        }
    }
    OrderWarp(first / warpSize);
    return true;
}

void RunWarps() {
    for (int first = 0; first < thread_launch.count; first += warpSize) {
        const int stop = std::min(first + warpSize, thread_launch.count);
        do {
            for (int number = first; number < stop; ++number) {
                if (scheduler.threads[number].state == State::kReady) {
                    GiveTurn(number);
                }
            }
        } while (MeetInWarp(first, stop));
    }
}

Thread* FirstThat(State state) {
    const auto found = std::find_if(scheduler.threads.begin(), scheduler.threads.end(),
                                    [=](const Thread& thread) { return thread.state == state; });
    return found == scheduler.threads.end() ? nullptr : &*found;
}

int64_t Release(State state) {
    int64_t released = 0;
    for (Thread& thread : scheduler.threads) {
        released += thread.state == state ? 1 : 0;
        thread.state = thread.state == state ? State::kReady : thread.state;
    }
    return released;
}

void RunToTheEnd() {
    for (int idle_rounds = 0;;) {
        const int64_t changes = changes_made + run.progress;
        RunWarps();
        if (const Thread* polling = FirstThat(State::kPolling)) {
            idle_rounds = changes == changes_made + run.progress ? idle_rounds + 1 : 0;
            if (idle_rounds > kMostIdleRounds) {
                run.reason = "threads that wait for another core or pipe by polling";
                run.reason_site = polling->site;
                Stop(Ending::kLacking);
            }
            Release(State::kPolling);
            continue;
        }
        const Thread* waiting = FirstThat(State::kAtBarrier);
        if (waiting == nullptr) {
            return;
        }
        if (const int64_t arrived = Release(State::kAtBarrier); arrived < thread_launch.count) {
            RecordThreadAccesses();
            Report("hang", waiting->site, OperationAt(waiting->site), " never returns: it waits for all ",
                   thread_launch.count, " threads, but only ", arrived, " of them come to it. The others have ended.");
            Stop(Ending::kFault);
        }
        OrderAllThreads();
    }
}

void NeedThread(const Call& call) {
    if (core->gm_watcher == nullptr) {
        Abort(call, "Only a thread can make this call, and no threads have been launched.");
    }
}

void CheckRoomForCache(int site) {
    const int64_t used = PipeArena(Memory::kUb).next;
    if (const int64_t left = UbBytes() - used; left >= 0 && left < kLeastCacheBytes) {
        Fault& fault = Report("ub_overflow", site, "The buffers take ", used, " B of UB and leave ", left,
                              " B, but a launch of threads needs ", kLeastCacheBytes, " B for its data cache.");
        fault.amount = kLeastCacheBytes - left;
        fault.unit = "bytes";
    }
}

}  // namespace

int EnterInThread(const Call& call) {
    const size_t known = recorder.sites.size();
    const int site = Enter(call);
    if (recorder.sites.size() > known) {
        const std::vector<const void*>& outer = recorder.sites[thread_launch.site].code;
        recorder.sites[site].code.insert(recorder.sites[site].code.end(), outer.begin(), outer.end());
    }
    return site;
}

void RunThreads(const Call& call, dim3 grid, dim3 threads, void (*body)(const void*), const void* context) {
    const int site = Enter(call);
    const double count = static_cast<double>(threads.x) * threads.y * threads.z;
    if (core->is_cube || count == 0) {
        return;
    }
    if (count > kMostThreads) {
        Report("thread_count", site, "The launch asks for ", threads.x, " x ", threads.y, " x ", threads.z,
               " threads.");
        Stop(Ending::kFault);
    }
    if (!WithValues()) {
        Stop(Ending::kNeedsValues);
    }
    thread_launch = {site, static_cast<int>(count)};
    gridDim = grid;
    blockDim = threads;
    blockIdx = Coordinates(BlockIndex(), grid);
    scheduler.body = body;
    scheduler.context = context;
    scheduler.threads.assign(thread_launch.count, {});
    scheduler.idle.clear();
    scheduler.taken = 0;

    const AddressRange stack = core->stack;
    BeginThreadAccesses();
    OrderAllThreads();
    core->ub_watcher = core->gm_watcher = WatchThread;
    RunToTheEnd();
    core->ub_watcher = core->gm_watcher = nullptr;
    core->stack = stack;
    scheduler.dynamic_ub = 0;
    RecordThreadAccesses();
    CheckRoomForCache(site);  // by now the threads have declared their arrays
}

void CheckLaunchBound(const Call& call, int64_t most_threads) {
    if (core->gm_watcher != nullptr && thread_launch.running == 0 && thread_launch.count > most_threads) {
        Report("thread_count", EnterInThread(call), "The launch has ", thread_launch.count,
               " threads, but this function's launch bound is ", most_threads, ".");
    }
}

void* StaticUb(const Call& call, const void* declaration, int64_t bytes) {
    const auto [entry, is_new] = core->static_arrays.try_emplace(declaration);
    if (is_new) {
        Arena& arena = PipeArena(Memory::kUb);
        entry->second = arena.next = std::max(arena.next, std::min(core->reserved_bytes, UbBytes()));
        bytes = bytes == 0 ? scheduler.dynamic_ub : bytes;
        bytes = bytes == 0 ? std::max<int64_t>(UbBytes() - kLeastCacheBytes - arena.next, 0) : bytes;
        Reserve(call, Memory::kUb, arena, {1}, {bytes});
    }
    return core->Ub().cells.data + entry->second;
}

void SetDynamicUb(int64_t bytes) { scheduler.dynamic_ub = bytes; }

void AwaitThreads(const Call& call) {
    NeedThread(call);
    Wait(State::kAtBarrier, EnterInThread(call));
}

void LetOtherThreadsRun(int site) {
    const bool passes_cache = std::exchange(thread_launch.passes_cache, false);
    Wait(State::kPolling, site);
    thread_launch.passes_cache = passes_cache;
}

const WarpValues& Exchange(const Call& call, uint64_t bits) {
    NeedThread(call);
    Running().brought = bits;
    Wait(State::kAtWarpCall, EnterInThread(call));
    return scheduler.exchanged;
}

int LaneOfThread() { return thread_launch.running % warpSize; }

void PassCacheOfThreads(bool passes) { thread_launch.passes_cache = passes; }

void FenceThread() {
    thread_launch.has_fence = true;
    OrderThread();
}

}  // namespace tilescope
