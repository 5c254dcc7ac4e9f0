// What the two halves of a program's host process share.
#pragma once

#include <cstdint>
#include <vector>

namespace tilescope::program {

struct Watched {  // process.py mirrors this
    int64_t start;
    int64_t stop;
    int64_t reads_too;
};

// watching.cpp
inline void (*on_watch)(std::vector<Watched>) = nullptr;
void BeginWatching(void* library);

int Socket();

// Safe in a signal handler.
[[noreturn]] void SayDeath(int signal, const void* address);

}  // namespace tilescope::program
