// Turning a kernel's crashes and endless loops into findings.
#ifndef TILESCOPE_RUNTIME_GUARDS_H
#define TILESCOPE_RUNTIME_GUARDS_H

#include <csignal>
#include <cstdint>

#include "launch.h"

namespace tilescope {

// Runs the blocks with signal handlers and a limit on CPU time, until they end or something calls Stop.
void RunGuarded();

// Stops a run that has passed a limit: as a hang if it has stopped getting anywhere, and else with `ending`.
[[noreturn]] void StopAtLimit(Ending ending);

// The timer cannot leave the runtime half-way through a change, so there it only sets this.
inline volatile std::sig_atomic_t out_of_time = 0;

inline void StopIfOutOfTime() {
    if (out_of_time != 0) {
        StopAtLimit(Ending::kTooSlow);
    }
}

// The kernel's library as it is loaded: its code and its constants.
inline AddressRange kernel_image;
inline bool InKernelImage(uintptr_t address) { return kernel_image.Holds(address); }

// stalls.cpp: the first of the rows with which the current block only repeats itself, or -1 if it is getting on.
int64_t StalledSince();
bool PollsGm(int64_t first_row);
constexpr const char* kPolling = "waiting for another core by polling GM";

}  // namespace tilescope

#endif
