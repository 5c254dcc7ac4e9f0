// One vector core: its UB with the shadows, its pipes, its queues and its registers.
#ifndef TILESCOPE_RUNTIME_CORE_H
#define TILESCOPE_RUNTIME_CORE_H

#include <array>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "launch.h"

namespace tilescope {

// For each pipe, how many rows the recording had after the last of that pipe's calls that is known to be over.
using Clock = std::array<uint32_t, 4>;

// One half of a buffer.
struct Slot {
    int64_t at = 0;
    int64_t bytes = 0;
    int buffer = -1;
    bool in_use = false;
    Pipe freed_for = Pipe::kOther;
    Clock freed{};
    int32_t tag = 0;
    int unset_source = -1;  // the site at which its unset bytes, if it has any, were first read
};

struct Queue {
    struct Entry {
        Place place;
        Pipe to;
        Clock filled;
    };
    int first_slot = -1;
    int halves = 0;
    int depth = 0;
    Route route{};
    int next_half = 0;
    std::vector<Entry> entries;
};

// A SetFlag that nothing has waited for yet.
struct RaisedFlag {
    Clock clock;
    int site;
};

// Bytes of UB, and their shadows.
struct Cells {
    uint8_t* data = nullptr;
    uint8_t* shadow = nullptr;

    Cells operator+(int64_t bytes) const { return {data + bytes, shadow + bytes}; }
};

// The ways in which a pipe uses UB. For each, every 32 B block has the time of its last such use.
enum class Use : uint8_t { kLoadWrite, kVectorWrite, kVectorRead, kStoreRead, kScalarRead, kScalarWrite };
constexpr int kTimedUses = 4;

struct Ub {
    Cells cells;
    std::array<uint32_t*, kTimedUses> times{};
    int64_t capacity = 0;  // far more than the chip has, so that a run goes on past an overflow
    int64_t ready = 0;     // bytes that have been poisoned for this block
};

// What each block starts afresh.
struct Core {
    int64_t block = 0;
    int64_t first_row = 0;
    int64_t last_row = -1;
    int64_t barriers = 0;
    Ub ub;

    int64_t next_free_byte = 0;
    int64_t reserved_bytes = 0;
    void* pipe_object = nullptr;
    std::vector<Slot> slots;
    std::vector<Queue> queues;
    std::map<std::pair<int64_t, int64_t>, int> placed_slots;

    std::array<Clock, 4> clocks{};
    std::map<std::array<int64_t, 3>, std::vector<RaisedFlag>> flags;  // by pipes and event
    std::array<std::array<uint32_t, 5>, 5> events_taken{};

    Atomic atomic = Atomic::kNone;
    Operand atomic_element;
    CopyLoops load_loops;
    CopyLoops store_loops;
    Operand filler;
    bool counter_mode = false;
    std::array<uint64_t, 4> mask{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    std::array<uint8_t, kBlock> compare_register{};
    std::array<uint8_t, kBlock> compare_shadow{};
    uint64_t reduce_register = 0;
    int64_t reduce_index = 0;
    std::array<int64_t, 4> merged{};
    float dequant_scale = 1;
    uint64_t control = kFirstControl;
};

inline Core idle_core;           // for the constructors that run as a kernel is loaded
inline Core* core = &idle_core;  // the one whose turn it is

inline Slot* SlotOf(const Place& place) {
    return static_cast<size_t>(place.slot) < core->slots.size() ? &core->slots[place.slot] : nullptr;
}

// ub.cpp
void MapUb(Ub& ub, int64_t capacity);
bool InsideBuffer(const Place& place, int64_t offset, int64_t bytes);
void CheckInsideBuffer(int site, const Place& place, int64_t offset, int64_t bytes, const char* verb);
void CheckAligned(int site, const Place& place, int64_t alignment);
// The cells from `offset` bytes into a tensor, after checking the use against the other pipes'. Null if far outside UB.
Cells Touch(int site, Use use, const Place& place, int64_t offset, int64_t bytes);
bool AnyUnset(const uint8_t* shadow, int64_t bytes);

// pipes.cpp
void Issue(Pipe pipe);  // after its row is added
Clock Snapshot(Pipe pipe);
void Join(Pipe pipe, const Clock& clock);
void Order(int site, Use use, int64_t at, int64_t bytes);
void CheckFlagsAreTaken();  // as a block ends

// The load just noted must not overtake this block's own earlier store of the same bytes of GM.
void OrderAfterStores(int site, int64_t stored_as);

// blocks.cpp
void RunBlocks();

}  // namespace tilescope

#endif
