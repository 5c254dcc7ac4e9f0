// What the two halves of a program's host process share.
#pragma once

namespace tilescope::program {

// Safe in a signal handler.
[[noreturn]] void SayDeath(int signal, const void* address);

}  // namespace tilescope::program
