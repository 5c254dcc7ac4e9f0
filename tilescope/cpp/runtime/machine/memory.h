// A core's own memory, such as UB: real bytes, their shadows, and when each pipe last used them.
#ifndef TILESCOPE_RUNTIME_MEMORY_H
#define TILESCOPE_RUNTIME_MEMORY_H

#include <array>
#include <cstdint>

#include "clocks.h"

namespace tilescope {

constexpr std::array<const char*, kMemories> kMemoryNames{
    "UB", "L1", "L0A", "L0B", "L0C", "the bias table", "the Fixpipe buffer"};

// Bytes, and their shadows.
struct Cells {
    uint8_t* data = nullptr;
    uint8_t* shadow = nullptr;

    Cells operator+(int64_t bytes) const { return {data + bytes, shadow + bytes}; }
};

// Twice a pipe's number, and one more if it writes.
// clang-format off
enum class Use : uint8_t {
    kScalarRead, kScalarWrite, kVectorRead, kVectorWrite, kLoadWrite = 5, kStoreRead, kMmadRead = 8, kMmadWrite,
    kMoveRead, kMoveWrite, kFixRead, kFixWrite
};
// clang-format on
constexpr int kUses = 2 * kPipes;
constexpr Pipe PipeOf(Use use) { return static_cast<Pipe>(static_cast<int>(use) / 2); }
constexpr bool Writes(Use use) { return static_cast<int>(use) % 2 == 1; }

struct OnChipMemory {
    Cells cells;
    std::array<Time*, kUses> times{};  // of each 32 B block's last use of that kind
    uint32_t uses_seen = 0;            // a bit for each of those that is not all zero
    int64_t capacity = 0;              // far more than the chip has, so that a run goes on past an overflow
    int64_t ready = 0;                 // bytes that have been poisoned for this block

    void Map(int64_t bytes);
    // Null if the bytes lie too far outside.
    Cells Reach(int64_t at, int64_t bytes);
};

bool InsideBuffer(const Place& place, int64_t offset, int64_t bytes);
void CheckInsideBuffer(int site, const Place& place, int64_t offset, int64_t bytes, const char* verb);
void CheckAligned(int site, const Place& place, int64_t alignment);
// The cells from `offset` bytes into a tensor, or null. The access is recorded, and held against the other pipes'.
// The graph tells a call's operands apart by the addresses of their `place`.
Cells Touch(int site, Use use, const Place& place, int64_t offset, int64_t bytes);
// The same for scratch space, which is no operand, and so is not recorded.
Cells Overwrite(int site, const Place& place, int64_t bytes);
// Marks in a copy of these bytes' shadow those of UB that another pipe may still be writing.
void UnsetWhatIsInFlight(Pipe reader, int64_t at, int64_t bytes, uint8_t* shadow);
// Of the buffers in UB that hold this byte, the one that goes on furthest.
Place WidestPlaceAt(int64_t at);
bool AnyUnset(const uint8_t* shadow, int64_t bytes);

}  // namespace tilescope

#endif
