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

// launching.py mirrors this struct, field for field.
struct Request {
    void (*entry)(uint8_t** arguments, int64_t count);
    uint8_t** arguments;
    int64_t argument_count;
    uint8_t* workspace;
    const uint8_t* constants;  // the tiling data, then the tables of dynamic lists
    int64_t constant_bytes;
    const int64_t* chosen_blocks;  // or null, for all
    int64_t chosen_count;
    int64_t block_dim;
    int64_t cores;
    int64_t ub_bytes;
    int64_t architecture;  // as __CCE_AICORE__ gives it
    int64_t max_events;
    int64_t cpu_milliseconds;
    int64_t with_values;
};

enum class Ending : uint8_t {
    kFinished,
    kFault,
    kTooManyEvents,
    kTooSlow,
    kLacking,
    kNeedsValues,
    kWrongArity,
    kNoMemory
};

struct Run {
    Request request{};
    Ending ending = Ending::kFinished;
    std::string reason;  // for kLacking and kWrongArity
    int reason_site = -1;
    bool skipped_work = false;  // an access lay too far out to be made, so the shadows cannot be trusted
    int key_site = -1;
    bool key_tested = false;
    bool key_matched = false;
    int64_t gm_accesses = 0;
};

inline Run run;
inline uint8_t poison = 0;  // what fresh memory holds

inline bool WithValues() { return run.request.with_values != 0; }
inline bool IsA2() { return run.request.architecture == 220; }
inline bool Is950() { return run.request.architecture == 310; }
inline bool Is310P() { return run.request.architecture == 200; }
inline bool Is310B() { return run.request.architecture == 300; }

// Leaves the kernel for good.
[[noreturn]] void Stop(Ending ending);

}  // namespace tilescope

#endif
