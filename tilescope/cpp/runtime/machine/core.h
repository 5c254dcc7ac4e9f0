// One core: its memories, its pipes, its queues and its registers.
#ifndef TILESCOPE_RUNTIME_CORE_H
#define TILESCOPE_RUNTIME_CORE_H

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "../rules/events.h"
#include "../rules/overtaking.h"
#include "clocks.h"
#include "launch.h"
#include "memory.h"

namespace tilescope {

// One half of a buffer.
struct Slot {
    int64_t at = 0;
    int64_t bytes = 0;
    int buffer = -1;
    Memory memory = Memory::kUb;
    bool in_use = false;
    Pipe freed_for = Pipe::kScalar;
    Clock freed{};
    int32_t tag = 0;
    int unset_source = -1;  // the site at which its unset bytes, if it has any, were first read
    HeldEvent event{};      // while it is freed
};

struct Queue {
    struct Entry {
        Place place;
        Pipe to;
        Clock filled;
        HeldEvent event;
    };
    int first_slot = -1;
    int halves = 0;
    int depth = 0;
    Route route{};
    int site = -1;
    int next_half = 0;
    std::vector<Entry> entries;
};

// A SetFlag that nothing has waited for yet.
struct RaisedFlag {
    Clock clock;
    int site;
};

struct EventIds {  // a bit for each
    uint32_t allocated = 0;
    uint32_t of_queues = 0;
};

namespace cube {
struct State;  // of ops/cube/, which is built apart
}

struct MutexState {
    Clock unlocked;
    int locked_at = -1;  // a site
    Pipe holder = Pipe::kAll;
    bool is_allocated = false;
};

struct RegisterState;  // of ops/registers/, which is built apart
using Watcher = void (*)(void* address, int64_t bytes, bool writes);

// What each core of each block starts afresh.
struct Core {
    int64_t block = 0;
    int64_t number = 0;  // in the launch: block by block, with a block's Cube core first
    int64_t thread = 0;
    bool is_cube = false;
    int64_t first_row = 0;
    int64_t last_row = -1;
    AddressRange stack;
    std::array<OnChipMemory, kMemories> memories;

    std::array<Arena, kMemories> arenas{Arena{INT64_MAX, 64}};  // of the TPipe
    int64_t reserved_bytes = 0;                                 // of UB
    void* pipe_object = nullptr;
    int live_pipe_site = -1;  // or -1 once it has ended
    int second_pipe_site = -1;
    const void* pipe_in_use = nullptr;  // the last to hand out a buffer
    std::vector<Slot> slots;
    std::vector<Queue> queues;
    std::vector<int> live_queues;  // those that no Reset has ended
    std::map<std::tuple<Memory, int64_t, int64_t>, int> placed_slots;

    std::array<PipeState, kPipes> pipes{};
    std::map<std::array<int64_t, 3>, std::vector<RaisedFlag>> flags;  // by pipes and event
    std::array<std::array<EventIds, kPipes + 1>, kPipes + 1> event_ids{};
    std::array<Flights, kPipes> flights;
    bool is_vector_only = false;  // by its kernel type
    bool has_type_of_key = false;
    int64_t turns_had = 0;  // as NotifyNextBlock counts them

    std::vector<MutexState> mutexes;

    std::shared_ptr<RegisterState> registers;
    std::map<const void*, int64_t> static_arrays;  // where each declaration's lies in UB
    // While a vector function or threads run, these are told of raw accesses, which are then not the scalar pipe's.
    Watcher ub_watcher = nullptr;
    Watcher gm_watcher = nullptr;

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
    std::optional<float> dequant_scale;
    uint64_t control = kFirstControl;
    int atomic_site = -1;  // these three last set their modes
    int counter_site = -1;
    int loops_site = -1;
    std::shared_ptr<cube::State> cube_state;
    uint8_t own_flags_taken = 0;  // a bit for each of those that a Cube core's TPipe sets

    // Both kinds of core run a mixed kernel's entry, and each passes over the calls that are meant for the other.
    bool Has(Memory memory) const { return (memory != Memory::kUb) == is_cube; }
    bool Has(Pipe pipe) const {
        return pipe == Pipe::kAll ||
               (((is_cube ? run.request.cube_pipes : run.request.pipes) >> Number(pipe)) & 1) != 0;
    }
    OnChipMemory& Own(Memory memory) { return memories[static_cast<int>(memory)]; }
    OnChipMemory& Ub() { return Own(Memory::kUb); }
};

extern Core idle_core;           // for the constructors that run as a kernel is loaded
inline Core* core = &idle_core;  // the one whose turn it is

inline Slot* SlotOf(const Place& place) {
    return static_cast<size_t>(place.slot) < core->slots.size() ? &core->slots[place.slot] : nullptr;
}

// A raw address that lies in no buffer is taken to be in UB.
inline Memory MemoryOf(const Place& place) {
    const Slot* slot = SlotOf(place);
    return slot == nullptr ? Memory::kUb : slot->memory;
}

inline bool IsOwn(const Place& place) { return SlotOf(place) == nullptr || core->Has(MemoryOf(place)); }

// As a block ends
void CheckFlagsAreTaken();
void CheckMutexesAreFree();

}  // namespace tilescope

#endif
