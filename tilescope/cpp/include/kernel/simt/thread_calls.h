// What the runtime does for SIMT. Threads' plain accesses reach it through the compiler's hooks.
#ifndef TILESCOPE_KERNEL_THREAD_CALLS_H
#define TILESCOPE_KERNEL_THREAD_CALLS_H

#include <cstdint>

#include "../core/runtime_calls.h"

struct dim3 {
    uint32_t x;
    uint32_t y;
    uint32_t z;

    constexpr dim3(uint32_t along_x = 1, uint32_t along_y = 1, uint32_t along_z = 1) noexcept
        : x(along_x), y(along_y), z(along_z) {}
};

// Of the thread whose turn it is.
extern dim3 threadIdx;
extern dim3 blockIdx;
extern dim3 blockDim;
extern dim3 gridDim;
constexpr int32_t warpSize = 32;

namespace tilescope {

// `grid` gives the blocks their coordinates.
void RunThreads(const Call& call, dim3 grid, dim3 threads, void (*body)(const void* context), const void* context);
void CheckLaunchBound(const Call& call, int64_t most_threads);
// An array that is declared to lie in UB. All threads of a block share it.
void* StaticUb(const Call& call, const void* declaration, int64_t bytes);

void SetDynamicUb(int64_t bytes);  // for the next launch

void AwaitThreads(const Call& call);
void FenceThread();
void PassCacheOfThreads(bool passes);

struct WarpValues {
    uint64_t of_lane[warpSize];  // that of an inactive lane is junk
    uint32_t active;
    int own_lane;
};
// Waits for the other active threads of the warp, and gives what each brought.
const WarpValues& Exchange(const Call& call, uint64_t bits);
int LaneOfThread();

enum class Update : uint8_t { kAdd, kSub, kMax, kMin, kAnd, kOr, kXor, kExchange, kIncrement, kDecrement, kSwap };
// Gives the bits that were there. `expected` is for kSwap.
uint64_t UpdateAtomically(const Call& call, Update update, const volatile void* address, const Operand& value,
                          uint64_t expected);

template <typename T>
T FromBits(uint64_t bits) {
    T value;
    __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof(T));
    return value;
}

}  // namespace tilescope

#endif
