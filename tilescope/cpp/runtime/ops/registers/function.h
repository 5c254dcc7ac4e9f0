// A vector function is one row of the recording, however many instructions it has. All its accesses pass through here.
#ifndef TILESCOPE_RUNTIME_VECTOR_FUNCTION_H
#define TILESCOPE_RUNTIME_VECTOR_FUNCTION_H

#include <cstdint>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "../../machine/core.h"
#include "../../record/graph.h"
#include "lanes.h"

namespace tilescope {

// What one line has done in the function so far.
struct Stream {
    Place place;         // of the buffer that it began in
    int64_t reach = -1;  // the end of its furthest access
    int32_t repeats = 0;
    LaneNotes notes;
};

struct RegisterState {
    struct Stored {
        int site;
        const Register* from;
    };
    struct Loaded {
        int site;
        const Register* into;
        uint32_t number;
    };

    struct Variable {
        void* address;
        int bytes;
        uint64_t value;
    };

    int depth = 0;  // of the functions that were announced. At 0 one was called directly
    int site = -1;
    int64_t row = -1;
    int64_t calls_seen = -1;
    std::map<int, Stream> streams;  // by site
    uintptr_t callers = 0;
    std::vector<Variable> stepped;  // the caller's, as they were

    // Stores are numbered as they come, and those before a barrier or an earlier function are over.
    std::vector<Stored> stores;
    uint32_t first_store = 1;
    uint32_t over_for_loads = 0;
    uint32_t over_for_stores = 0;

    std::map<int64_t, Loaded> loads;  // that no barrier has followed, by their first bytes
    uint32_t compared_load = 0;       // any mask may come from it
    std::set<std::tuple<const char*, int, const char*, Type, Type>> uses_noted;

    int64_t squeezed_bytes = 0;
    int64_t last_squeezed = 0;
};

RegisterState& VectorUnit();

// Counts an instruction. False in a run without values, which leaves arithmetic out.
bool Instruction(const Call& call);
// The same for one that the chip has for only some types.
bool Instruction(const Call& call, Type source, Type target);

// One load or store. Offsets count bytes from its address.
class UbAccess {
  public:
    UbAccess(const Call& call, Address address, int64_t alignment, const Register* with);

    // A load has no mask, so it is normal for it to pass the end of its data. What it finds there is unset.
    // Only the first `meant` bytes are surely wanted, so only they can race.
    void Read(int64_t offset, int64_t bytes, int64_t meant, Cells into);
    void Write(int64_t offset, int64_t bytes, Cells from, int unset_source);
    // For the picture of the function: this store has these lanes on, out of `width`.
    void NoteLanes(int first, int count, int width, int size, int64_t offset);

    const int site;
    const int64_t at;
    int source = -1;  // of the unset bytes that it has read

  private:
    void CheckStoresAreOver(int64_t start, int64_t bytes, bool writes) const;
    void CheckLoadsAreOver(int64_t start, int64_t bytes) const;

    Stream& stream_;
    const Register* register_;
};

int64_t UbOffsetOf(const Call& call, Address address);

}  // namespace tilescope

#endif
