// The host's process: it loads a program's library, describes it, and calls its main().
//
// The runtime stops a kernel by a jump that only the kernels' process has prepared. So this program has functions of
// its own for those that do, and they hide the runtime's.
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <sstream>

#include "../../opdef/driver/driver.h"
#include "kernel/core/runtime_calls.h"
#include "program/acl.h"
#include "requests.h"

namespace tilescope {

void Abort(const Call& /*call*/, const char* why) {
    static_cast<void>(std::fprintf(stderr, "%s\n", why));
    std::abort();
}

void Lacks(const Call& /*call*/, const char* what) {
    host::Say("lacks", what);
    std::abort();
}

extern "C" void OnDivision() __asm__("__wrap___ubsan_handle_divrem_overflow");
extern "C" void OnDivision() { program::SayDeath(SIGFPE, nullptr); }

namespace {

void OnSignal(int signal, siginfo_t* information, void* /*context*/) {
    program::SayDeath(signal, information->si_addr);
}

void WatchForDeath() {
    static std::array<char, 1 << 17> spare;  // so that an overflow of the stack can be told too
    const stack_t stack{spare.data(), 0, spare.size()};
    sigaltstack(&stack, nullptr);
    struct sigaction action{};
    action.sa_sigaction = OnSignal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND;
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP}) {
        sigaction(signal, &action, nullptr);
    }
    const rlimit no_core_file{0, 0};
    setrlimit(RLIMIT_CORE, &no_core_file);
    void* frame = nullptr;
    backtrace(&frame, 1);  // its first call loads a library, which a signal handler must not
}

}  // namespace
}  // namespace tilescope

// The arguments are the library, the platform, and then the program's own, from its name on.
int main(int count, char** arguments) {
    using namespace tilescope;  // NOLINT(google-build-using-namespace)
    WatchForDeath();
    uint32_t arch = 0;
    std::istringstream platform(arguments[2]);
    platform >> arch >> host::Platform().vectorCores >> host::Platform().ubBytes;
    host::ReadMatmulPlans(platform);
    host::Platform().arch = static_cast<NpuArch>(arch);
    void* library = dlopen(arguments[1], RTLD_NOW);
    link_map* loaded = nullptr;
    if (library == nullptr || dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) != 0) {
        Abort(Unplaced(""), dlerror());
    }
    program::BeginWatching(library);
    host::Say("describe", host::Object({{"base", loaded->l_addr}, {"layouts", host::DescribeLayouts()}}));
    const auto own_main = reinterpret_cast<int (*)(int, char**, char**)>(dlsym(library, "tilescope_main"));
    return own_main == nullptr ? 0 : own_main(count - 3, arguments + 3, environ);
}
