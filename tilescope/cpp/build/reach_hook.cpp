// Linked into a kernel whose lines are followed. The compiler calls the hook at the start of each basic block.
#include <cstdint>
#include <cstdlib>

extern "C" {

extern const char image_start __asm__("__ehdr_start");

// A byte for each offset in the library. Only the pages that are touched take memory.
struct Entered {
    uint64_t end;
    uint8_t marks[1 << 25];
};

// On the heap, since a change in the library's own data would be taken for the kernel's.
[[gnu::visibility("default")]] Entered* tilescope_entered;
[[gnu::constructor(101)]] static void Allocate() {
    tilescope_entered = static_cast<Entered*>(std::calloc(1, sizeof(Entered)));
}

[[gnu::visibility("hidden")]] void EnterBlock() __asm__("__sanitizer_cov_trace_pc");
void EnterBlock() {
    const uint64_t offset = static_cast<const char*>(__builtin_return_address(0)) - &image_start;
    Entered* entered = tilescope_entered;
    if (entered != nullptr && offset < sizeof(entered->marks) && entered->marks[offset] == 0) {
        entered->marks[offset] = 1;
        entered->end = offset < entered->end ? entered->end : offset + 1;
    }
}
}
