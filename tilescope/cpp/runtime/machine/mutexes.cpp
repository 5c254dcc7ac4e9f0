// The 950's mutexes. Unlocking keeps the pipe's clock, and the pipe that locks next waits for it.
#include "../record/recorder.h"
#include "core.h"

namespace tilescope {
namespace {

constexpr int kMutexes = 32;
constexpr int kMutexesForKernels = 28;

MutexState& MutexOf(int site, int id) {
    if (!Is950()) {
        Report("call_missing", site, "Only the 950 has mutexes.");
    } else if (id >= kMutexes) {
        Report("queue_misuse", site, "There is no mutex ", id, ": a core has ", kMutexes, ".");
    }
    core->mutexes.resize(kMutexes);
    return core->mutexes[id % kMutexes];
}

}  // namespace

void LockMutex(const Call& call, Pipe pipe, int id) {
    const int site = Enter(call);
    MutexState& mutex = MutexOf(site, id);
    if (mutex.locked_at >= 0) {
        Report("queue_misuse", site, "Mutex ", id, " is locked again before the Lock at {other} has its Unlock.")
            .other_site = mutex.locked_at;
        Join(pipe, Snapshot(mutex.holder));  // so that one mistake is one finding
    }
    Join(pipe, mutex.unlocked);
    mutex.locked_at = site;
    mutex.holder = pipe;
}

void UnlockMutex(const Call& call, Pipe pipe, int id) {
    const int site = Enter(call);
    MutexState& mutex = MutexOf(site, id);
    if (mutex.locked_at < 0 || mutex.holder != pipe) {
        Report("queue_misuse", site, "The ", kPipeNames[Number(pipe)], " pipe unlocks mutex ", id,
               ", which it has not locked.");
    }
    mutex.unlocked = Snapshot(pipe);
    mutex.locked_at = -1;
}

int TakeMutex(const Call& call) {
    const int site = Enter(call);
    for (int id = 0; id < kMutexesForKernels; ++id) {
        if (!std::exchange(MutexOf(site, id).is_allocated, true)) {
            return id;
        }
    }
    Report("queue_misuse", site, "AllocMutexID finds all ", kMutexesForKernels, " mutexes taken.");
    return 0;
}

void GiveMutexBack(int id) {
    if (static_cast<size_t>(id) < core->mutexes.size()) {
        core->mutexes[id].is_allocated = false;
    }
}

void CheckMutexesAreFree() {
    for (const MutexState& mutex : core->mutexes) {
        if (mutex.locked_at >= 0) {
            Report("queue_misuse", mutex.locked_at, "This mutex is still locked when the kernel ends.");
        }
    }
}

}  // namespace tilescope
