// Linked into a kernel whose lines are followed. The compiler calls the hook at the start of each basic block.
#include <cstdint>

extern "C" {

extern const char image_start __asm__("__ehdr_start");

// A byte for each offset in the library. Only the pages that are touched take memory.
[[gnu::visibility("default")]] uint8_t tilescope_entered[1 << 25];
[[gnu::visibility("default")]] uint64_t tilescope_entered_end;

[[gnu::visibility("hidden")]] void EnterBlock() __asm__("__sanitizer_cov_trace_pc");
void EnterBlock() {
    const uint64_t offset = static_cast<const char*>(__builtin_return_address(0)) - &image_start;
    if (offset < sizeof(tilescope_entered) && tilescope_entered[offset] == 0) {
        tilescope_entered[offset] = 1;
        tilescope_entered_end = offset < tilescope_entered_end ? tilescope_entered_end : offset + 1;
    }
}
}
