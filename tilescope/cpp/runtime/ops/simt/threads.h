// One launch of threads on one core.
#ifndef TILESCOPE_RUNTIME_THREADS_H
#define TILESCOPE_RUNTIME_THREADS_H

#include <cstdint>

#include "../../../include/kernel/simt/thread_calls.h"

namespace tilescope {

constexpr int kMostThreads = 2048;

struct ThreadLaunch {
    int site = -1;
    int count = 0;
    int running = 0;  // the thread whose turn it is
    bool has_fence = false;
    bool passes_cache = false;  // for the load in progress
};
inline ThreadLaunch thread_launch;

// A thread's stack begins at the launch, so the launch's callers are added to its sites.
int EnterInThread(const Call& call);
// For a thread that reads one place over and over: it may be waiting for another.
void LetOtherThreadsRun(int site);

// accesses.cpp
void BeginThreadAccesses();
void WatchThread(void* address, int64_t bytes, bool writes);
void RecordThreadAccesses();

// races.cpp
enum class Touching : uint8_t { kRead, kWrite, kAtomic };
void NoteForRaces(int site, const uint8_t* address, int64_t bytes, Touching how);  // before the access is made
void SettleLastWrite();                                                            // before another thread runs
void OrderAllThreads();
void OrderWarp(int warp);
void OrderThread();
inline int64_t changes_made = 0;  // writes that changed a value

}  // namespace tilescope

#endif
