#include "states.h"

#include <algorithm>
#include <array>

#include "../machine/core.h"
#include "../record/recorder.h"

namespace tilescope {

// The kernel's frames then take the place of this one.
[[gnu::noinline]] void MarkFreshStack() {
    std::array<uint32_t, (1 << 15) / sizeof(uint32_t)> words;
    words.fill(kUnsetWord);
    __asm__ volatile("" : : "r"(words.data()) : "memory");
}

void CheckVariable(const void* address, int64_t bytes) {
    auto* first = reinterpret_cast<uint32_t*>(reinterpret_cast<uintptr_t>(address) & ~uintptr_t{3});
    uint32_t* last = first + CeilDiv(bytes, sizeof(uint32_t));
    if (std::all_of(first, last, [](uint32_t word) { return word == kUnsetWord; })) {
        Report("unset_variable", Enter(Unplaced("a read")), "This line reads a variable that was never set.").unit =
            "times";
        std::fill(first, last, 0);
    }
}

void CheckModesAreReset() {
    const auto check = [](const char* rule, bool is_on, int site) {
        if (is_on) {
            ++recorder.calls;
            Report(rule, site, OperationAt(site), " is still in force when the kernel ends.").unit = "blocks";
        }
    };
    const auto repeats = [](const CopyLoops& loops) { return loops.inner.turns * loops.outer.turns != 1; };
    check("atomic_left_on", core->atomic != Atomic::kNone, core->atomic_site);
    check("counter_mode_left_on", core->counter_mode, core->counter_site);
    check("loop_mode_left_on", repeats(core->load_loops) || repeats(core->store_loops), core->loops_site);
}

}  // namespace tilescope
