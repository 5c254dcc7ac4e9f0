#include "guards.h"

#include <execinfo.h>
#include <link.h>
#include <setjmp.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <vector>

#include "../record/recorder.h"
#include "../rules/globals.h"
#include "blocks.h"
#include "core.h"
#include "gm.h"

namespace tilescope {
namespace {

constexpr std::array<int, 7> kSignals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGVTALRM};
constexpr int64_t kTickMilliseconds = 20;
constexpr int64_t kRowsKeptOfALoop = 200;

// What a handler saw. It is put into words only after the jump, where memory may be allocated.
struct Scene {
    int signal = 0;
    uintptr_t address = 0;
    uintptr_t stack = 0;
    std::array<void*, 32> frames{};
    int frame_count = 0;
    bool at_limit = false;
};

struct Watchdog {
    sigjmp_buf way_out{};
    Scene scene;
    int64_t deadline = 0;
    int64_t progress_seen = 0;
    int64_t last_progress_time = 0;
} watchdog;

int64_t CpuMilliseconds() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (now.tv_sec * 1000) + (now.tv_nsec / 1000000);
}

struct Registers {
    uintptr_t code;
    uintptr_t stack;
};

Registers RegistersOf(const void* context) {
    const mcontext_t& machine = static_cast<const ucontext_t*>(context)->uc_mcontext;
#ifdef __x86_64__
    return {static_cast<uintptr_t>(machine.gregs[REG_RIP]), static_cast<uintptr_t>(machine.gregs[REG_RSP])};
#else
    return {machine.pc, machine.sp};
#endif
}

void NoteFrames(uintptr_t code) {
    Scene& scene = watchdog.scene;
    scene.frames[0] = reinterpret_cast<void*>(code + 1);  // as a return address would be
    scene.frame_count = 1;
    scene.frame_count += backtrace(&scene.frames[1], static_cast<int>(scene.frames.size()) - 1);
}

void OnSignal(int signal, siginfo_t* information, void* context) {
    const Registers registers = RegistersOf(context);
    Scene& scene = watchdog.scene;
    if (signal == SIGVTALRM) {
        const int64_t now = CpuMilliseconds();
        if (watchdog.progress_seen != run.progress) {
            watchdog.progress_seen = run.progress;
            watchdog.last_progress_time = now;
        }
        out_of_time = now >= watchdog.deadline ? 1 : 0;
        if (out_of_time == 0 || !InKernelImage(registers.code)) {
            return;
        }
        run.ending = Ending::kTooSlow;
        scene.at_limit = true;
    } else if (scene.signal == 0 && !scene.at_limit) {
        run.ending = Ending::kFault;
        scene = {signal, reinterpret_cast<uintptr_t>(information->si_addr), registers.stack};
    }
    if (scene.frame_count == 0) {  // or else walking a spoilt stack has brought us here again
        NoteFrames(registers.code);
    }
    siglongjmp(watchdog.way_out, 1);
}

int SiteOfScene() {
    std::vector<const void*> code;
    for (int frame = 0; frame < watchdog.scene.frame_count; ++frame) {
        const char* address = static_cast<const char*>(watchdog.scene.frames[frame]);
        if (InKernelImage(reinterpret_cast<uintptr_t>(address))) {
            code.push_back(address - 1);
        }
    }
    return SiteOfFrames(code);
}

const char* CauseOfCrash(const Scene& scene) {
    constexpr uintptr_t kNear = 1 << 20;
    if (scene.signal != SIGSEGV && scene.signal != SIGBUS) {
        return scene.signal == SIGFPE ? "The kernel divides an integer by zero." : "The kernel aborts.";
    }
    if (InGm(reinterpret_cast<const void*>(scene.address))) {
        return "The kernel uses a pointer that is far outside its tensor.";
    }
    if (scene.address - scene.stack + kNear < 2 * kNear) {
        return "The kernel runs out of stack.";
    }
    return "The kernel uses a pointer that is null or leads nowhere.";
}

void JudgeLimit() {
    const bool is_idle = run.ending == Ending::kTooSlow &&
                         CpuMilliseconds() - watchdog.last_progress_time > run.request.cpu_milliseconds / 2;
    const int64_t stalled = StalledSince();
    if (!is_idle && stalled < 0) {
        return;
    }
    const int site = SiteOfScene();
    if (stalled >= 0 && PollsGm(stalled)) {
        run.ending = Ending::kLacking;
        run.reason = kPolling;
        run.reason_site = site;
        return;
    }
    if (stalled >= 0) {
        const int64_t kept = stalled + kRowsKeptOfALoop;
        recorder.rows.resize(kept);
        recorder.graph.KeepOps(kept);
        core->last_row = kept - 1;
        for (Fault& fault : recorder.faults) {
            fault.row = std::min(fault.row, kept - 1);
        }
    }
    run.ending = Ending::kFault;
    Report(
        "hang", site,
        "The kernel shows no sign of ending: it goes round a loop here, and has long moved no new part of a tensor.");
}

int FindImage(dl_phdr_info* library, size_t /*size*/, void* writable) {
    kernel_image = {library->dlpi_addr, library->dlpi_addr};
    for (int index = 0; index < library->dlpi_phnum; ++index) {
        const auto& segment = library->dlpi_phdr[index];
        kernel_image.stop =
            std::max<uintptr_t>(kernel_image.stop, library->dlpi_addr + segment.p_vaddr + segment.p_memsz);
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0) {
            const uintptr_t start = library->dlpi_addr + segment.p_vaddr;
            *static_cast<AddressRange*>(writable) = {start, start + segment.p_memsz};
        }
    }
    return InKernelImage(reinterpret_cast<uintptr_t>(run.request.entry)) ? 1 : 0;
}

// Our handlers, on a stack of their own, and a timer for this thread's CPU time: for as long as the object lives.
class Handlers {
  public:
    Handlers() {
        static std::array<char, 1 << 18> stack;
        const stack_t ours{stack.data(), 0, stack.size()};
        sigaltstack(&ours, &earlier_stack_);
        struct sigaction action{};
        action.sa_sigaction = OnSignal;
        action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
        sigaddset(&action.sa_mask, SIGVTALRM);
        for (size_t index = 0; index < kSignals.size(); ++index) {
            sigaction(kSignals[index], &action, &earlier_[index]);
        }
        sigevent event{};
        event.sigev_notify = SIGEV_THREAD_ID;
        event.sigev_signo = SIGVTALRM;
        event._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));
        const timespec tick{0, kTickMilliseconds * 1000000};
        const itimerspec ticks{tick, tick};
        has_timer_ = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_) == 0;
        if (has_timer_) {
            timer_settime(timer_, 0, &ticks, nullptr);
        }
    }
    Handlers(const Handlers&) = delete;
    Handlers& operator=(const Handlers&) = delete;

    ~Handlers() {
        if (has_timer_) {
            timer_delete(timer_);
        }
        static_cast<void>(std::signal(SIGVTALRM, SIG_IGN));  // which drops a tick that is on its way
        for (size_t index = 0; index < kSignals.size(); ++index) {
            sigaction(kSignals[index], &earlier_[index], nullptr);
        }
        sigaltstack(&earlier_stack_, nullptr);
    }

  private:
    std::array<struct sigaction, kSignals.size()> earlier_{};
    stack_t earlier_stack_{};
    timer_t timer_{};
    bool has_timer_ = false;
};

}  // namespace

void Stop(Ending ending) {
    run.ending = ending;
    siglongjmp(watchdog.way_out, 1);
}

void StopAtLimit(Ending ending) {
    watchdog.scene.at_limit = true;
    NoteFrames(0);
    Stop(ending);
}

void RunGuarded() {
    AddressRange writable;
    dl_iterate_phdr(FindImage, &writable);
    KeepGlobals(writable);
    watchdog = {};
    backtrace(watchdog.scene.frames.data(), 1);  // its first call loads a library, which no handler may do
    watchdog.last_progress_time = CpuMilliseconds();
    watchdog.deadline = watchdog.last_progress_time + run.request.cpu_milliseconds;
    out_of_time = 0;
    {
        const Handlers handlers;
        if (sigsetjmp(watchdog.way_out, 1) == 0) {
            RunBlocks();
        }
    }
    EndScalarWork();
    CheckGlobals();
    recorder.rows.resize(recorder.graph.ops.size());  // a crash may have come between a row and its pipe
    if (watchdog.scene.at_limit) {
        JudgeLimit();
    } else if (watchdog.scene.signal != 0) {
        Report("crash", SiteOfScene(), CauseOfCrash(watchdog.scene));
    }
}

}  // namespace tilescope
