// How a call ends when it does not return, and the arithmetic that the compiler checks.
#include <execinfo.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>

#include "driver.h"

namespace tilescope::host {
namespace {

// It allocates nothing, as the heap may be what is broken.
void SayDeath(int signal) {
    void* frames[64];
    const int count = backtrace(frames, 64);
    std::printf("\n\x1e[\"death\",{\"signal\":%d,\"frames\":[0", signal);
    for (int frame = 0; frame < count; ++frame) {
        std::printf(",%zu", reinterpret_cast<size_t>(frames[frame]));
    }
    std::printf("]}]\n");
    static_cast<void>(std::fflush(stdout));
    _exit(1);
}

void SayException() {
    try {
        if (const std::exception_ptr thrown = std::current_exception()) {
            std::rethrow_exception(thrown);
        }
    } catch (const std::exception& error) {
        Say("threw", error.what());
    } catch (...) {
        Say("threw", "an exception");
    }
    std::abort();
}

struct CheckedPlace {
    const char* file;
    uint32_t line;
};

void Overflowed(const CheckedPlace* place, const char* operation) {
    Fault("integer_overflow", {place->file, static_cast<int>(place->line)},
          std::string("A signed ") + operation + " in the tiling overflows.");
}

}  // namespace

void WatchForDeath(int cpuSeconds) {
    static char spare[size_t{1} << 17U];  // so that an overflow of the stack can be told too
    stack_t stack{};
    stack.ss_sp = spare;
    stack.ss_size = sizeof spare;
    sigaltstack(&stack, nullptr);

    struct sigaction action{};
    action.sa_handler = SayDeath;
    action.sa_flags = SA_ONSTACK | SA_RESETHAND;
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGPROF}) {
        sigaction(signal, &action, nullptr);
    }
    std::set_terminate(SayException);

    itimerval timer{};
    timer.it_value.tv_sec = cpuSeconds;
    setitimer(ITIMER_PROF, &timer, nullptr);
}

}  // namespace tilescope::host

// Operators are compiled with -fsanitize=signed-integer-overflow,integer-divide-by-zero, which calls these.
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern "C" {
using tilescope::host::CheckedPlace;

void __ubsan_handle_add_overflow(const CheckedPlace* place) { Overflowed(place, "addition"); }
void __ubsan_handle_sub_overflow(const CheckedPlace* place) { Overflowed(place, "subtraction"); }
void __ubsan_handle_mul_overflow(const CheckedPlace* place) { Overflowed(place, "multiplication"); }
void __ubsan_handle_negate_overflow(const CheckedPlace* place) { Overflowed(place, "negation"); }

// The linker puts this in the place of any function that could not be built.
void tilescope_missing() { std::abort(); }

// On x86 the division would trap, and on ARM it would give 0.
void __ubsan_handle_divrem_overflow(const CheckedPlace* place) {
    tilescope::host::Say("divided", tilescope::host::Place{place->file, static_cast<int>(place->line)});
    static_cast<void>(std::fflush(stdout));
    _exit(1);
}
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
