// What Python asks for, and the state of the one run in progress.
#ifndef TILESCOPE_RUNTIME_LAUNCH_H
#define TILESCOPE_RUNTIME_LAUNCH_H

#include <cstdint>
#include <string>

#include "../../include/kernel/core/runtime_calls.h"

namespace tilescope {

constexpr int64_t kBlock = 32;
constexpr int64_t kRepeatBytes = 256;
constexpr uint8_t kUnset = 0xFF;  // in a shadow, each set bit stands for a bit that nothing has written

constexpr int64_t CeilDiv(int64_t number, int64_t by) { return (number + by - 1) / by; }
constexpr int64_t RoundUp(int64_t number, int64_t to) { return CeilDiv(number, to) * to; }

struct AddressRange {
    uintptr_t start = 0;
    uintptr_t stop = 0;

    bool Holds(uintptr_t address) const { return address >= start && address < stop; }
};

// abi.py mirrors this struct, field for field.
struct Request {
    using Entry = void (*)(const void* const* arguments, const int64_t* sizes, int64_t count);
    Entry entry;
    Entry cube_entry;              // or null, if Cube cores run the same code
    const void* const* arguments;  // where the bytes of each lie
    const int64_t* argument_sizes;
    int64_t argument_count;
    uint8_t* workspace;
    const uint8_t* constants;  // the arguments that lie in GM but are no tensors, such as tiling data
    int64_t constant_bytes;
    const int64_t* chosen_blocks;  // or null, for all
    int64_t chosen_count;
    int64_t block_dim;
    int64_t cube_cores;  // in each block
    int64_t vector_cores;
    int64_t cores;                    // blocks that can run at once
    int64_t memory_bytes[kMemories];  // 0 for one that no core of the launch has
    int64_t pipes;                    // a bit for each that a vector core has
    int64_t cube_pipes;
    int64_t architecture;  // as __CCE_AICORE__ gives it
    int64_t max_events;
    int64_t cpu_milliseconds;
    int64_t with_values;
    int64_t made_up;  // see made_up.h
    int64_t backwards;
};

enum class Ending : uint8_t {
    kFinished,
    kFault,
    kTooManyEvents,
    kTooSlow,
    kLacking,
    kNeedsValues,
    kWrongArguments,
    kNoMemory
};

struct Run {
    Request request{};
    Ending ending = Ending::kFinished;
    std::string reason;  // for kLacking and kWrongArguments
    int reason_site = -1;
    bool skipped_work = false;  // an access lay too far out to be made, so the shadows cannot be trusted
    int32_t fenced_clock = 0;   // of the last launch of threads that ordered cores by a fence and an atomic
    int64_t made_up = 0;        // values, so far
    int key_site = -1;
    bool key_tested = false;
    bool key_matched = false;
    int64_t progress = 0;  // grows with each block, each copy, and each scalar access to a new part of a tensor
    int64_t polls = 0;     // scalar loads since then, or since the last store
};

inline Run run;
inline uint8_t poison = 0;  // what fresh memory holds

inline bool WithValues() { return run.request.with_values != 0; }
inline int64_t CoresInBlock() { return run.request.cube_cores + run.request.vector_cores; }
inline int64_t LaunchedCores() { return run.request.block_dim * CoresInBlock(); }
// Each core is a thread, and so is a Cube core's work for each of its vector cores, as either may ask first.
inline int64_t ThreadsInBlock() { return CoresInBlock() + (run.request.cube_cores * run.request.vector_cores); }
inline bool IsA2() { return run.request.architecture == 220; }
inline bool Is950() { return run.request.architecture == 310; }
inline bool Is310P() { return run.request.architecture == 200; }
inline bool Is310B() { return run.request.architecture == 300; }

inline const char* CubeGap() {
    if (IsA2()) {
        return "Cube work in a kernel for vector cores alone";
    }
    return Is950() ? "the 950's Cube" : "the 310's Cube";
}

// Leaves the kernel for good.
[[noreturn]] void Stop(Ending ending);

}  // namespace tilescope

#endif
