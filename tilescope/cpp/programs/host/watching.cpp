// Tells Tilescope when the host's code touches memory that it has asked about, such as that of a copy under way.
// The compiler's hooks see the program's own accesses, and the functions here those that it leaves to a library.
#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <mutex>
#include <utility>
#include <vector>

#include "program/acl.h"
#include "requests.h"

namespace tilescope::program {
namespace {

using SetWatcher = void (*)(void (*)(void*, int64_t, bool));

SetWatcher set_watcher = nullptr;
std::atomic<bool> is_watching{false};
std::mutex watch_turn;
std::vector<Watched> watched;

void Touch(void* address, int64_t bytes, bool writes) {
    if (!is_watching || bytes == 0) {
        return;
    }
    const auto is_hit = [&, at = Number(address)](const Watched& range) {
        return at < range.stop && range.start < at + bytes && (writes || range.reads_too != 0);
    };
    std::unique_lock<std::mutex> lock(watch_turn);
    if (std::any_of(watched.begin(), watched.end(), is_hit)) {
        lock.unlock();
        Call("touch", address, bytes, writes);
    }
}

void Read(const void* address, size_t bytes) { Touch(const_cast<void*>(address), static_cast<int64_t>(bytes), false); }

void Watch(std::vector<Watched> ranges) {
    const std::lock_guard<std::mutex> lock(watch_turn);
    watched = std::move(ranges);
    is_watching = !watched.empty();
    if (set_watcher != nullptr) {
        set_watcher(is_watching ? Touch : nullptr);
    }
}

}  // namespace

void BeginWatching(void* library) {
    set_watcher = reinterpret_cast<SetWatcher>(dlsym(library, "tilescope_watch_host"));
    on_watch = Watch;
}

// Takes the place of a library's function, and then calls it.
#define TILESCOPE_READER(Name, symbol, Result, parameters, arguments, ...)                    \
    extern "C" Result Name parameters __asm__(symbol);                                        \
    extern "C" Result Name parameters {                                                       \
        static const auto next = reinterpret_cast<decltype(&Name)>(dlsym(RTLD_NEXT, symbol)); \
        __VA_ARGS__;                                                                          \
        return next arguments;                                                                \
    }
TILESCOPE_READER(OnWrite, "write", ssize_t, (int file, const void* from, size_t bytes), (file, from, bytes),
                 Read(from, file == Socket() ? 0 : bytes))
TILESCOPE_READER(OnFileWrite, "fwrite", size_t, (const void* from, size_t size, size_t count, FILE* file),
                 (from, size, count, file), Read(from, size* count))
TILESCOPE_READER(OnStreamWrite, "_ZNSo5writeEPKcl", void*, (void* stream, const void* from, size_t bytes),
                 (stream, from, bytes), Read(from, bytes))
TILESCOPE_READER(OnCompare, "memcmp", int, (const void* one, const void* other, size_t bytes), (one, other, bytes),
                 Read(one, bytes), Read(other, bytes))

}  // namespace tilescope::program
