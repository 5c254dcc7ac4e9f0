// UB is real memory, poisoned only as far as a block reaches into it.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "../record/recorder.h"
#include "core.h"
#include "guards.h"

namespace tilescope {
namespace {

constexpr int64_t kPoisonStep = 4096;

int64_t UbMappingBytes(int64_t capacity) {
    return (2 * capacity) + (kTimedUses * capacity / kBlock * int64_t{sizeof(uint32_t)});
}

void Poison(Ub& ub, int64_t end) {
    const int64_t bytes = RoundUp(end, kPoisonStep) - ub.ready;
    std::memset(ub.cells.data + ub.ready, poison, bytes);
    std::memset(ub.cells.shadow + ub.ready, kUnset, bytes);
    for (uint32_t* times : ub.times) {
        std::fill_n(times + (ub.ready / kBlock), bytes / kBlock, 0);
    }
    ub.ready += bytes;
}

}  // namespace

void MapUb(Ub& ub, int64_t capacity) {
    if (ub.capacity == capacity) {
        return;
    }
    if (ub.capacity != 0) {
        munmap(ub.cells.data, UbMappingBytes(ub.capacity));
    }
    ub = {};
    void* memory = mmap(nullptr, UbMappingBytes(capacity), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
        Stop(Ending::kNoMemory);
    }
    ub.capacity = capacity;
    ub.cells = {static_cast<uint8_t*>(memory), static_cast<uint8_t*>(memory) + capacity};
    for (int use = 0; use < kTimedUses; ++use) {
        ub.times[use] = reinterpret_cast<uint32_t*>(ub.cells.shadow + capacity) + (use * capacity / kBlock);
    }
}

bool InsideBuffer(const Place& place, int64_t offset, int64_t bytes) {
    const Slot* slot = SlotOf(place);
    const int64_t at = place.at + offset;
    return bytes == 0 || (slot != nullptr && at >= slot->at && at + bytes <= slot->at + slot->bytes);
}

void CheckInsideBuffer(int site, const Place& place, int64_t offset, int64_t bytes, const char* verb) {
    if (InsideBuffer(place, offset, bytes)) {
        return;
    }
    const Slot* slot = SlotOf(place);
    // A buffer that is too short is overrun by call after call, and that is one fault.
    const int first_site = recorder.overrun_sites.try_emplace(slot == nullptr ? -1 : slot->buffer, site).first->second;
    if (slot == nullptr) {
        Report("buffer_overrun", first_site, OperationAt(site), " ", verb,
               " a tensor that has no buffer: InitBuffer was not called for it, or it was never assigned.");
        return;
    }
    const int64_t start = place.at + offset - slot->at;
    Report("buffer_overrun", first_site, OperationAt(site), " ", verb, " bytes ", start, " to ", start + bytes,
           " of a buffer of ", slot->bytes, " B.");
}

void CheckAligned(int site, const Place& place, int64_t alignment) {
    if (place.at % alignment != 0) {
        const int64_t past = ((place.at % alignment) + alignment) % alignment;
        Report("misaligned_ub", site, OperationAt(site), " is given a tensor that starts ", past,
               " B past a multiple of ", alignment, " B in UB.");
    }
}

Cells Touch(int site, Use use, const Place& place, int64_t offset, int64_t bytes) {
    StopIfOutOfTime();
    Ub& ub = core->ub;
    const int64_t at = place.at + offset;
    if (at < 0 || bytes < 0 || at + bytes > ub.capacity) {
        run.skipped_work = true;
        return {};
    }
    if (at + bytes > ub.ready) {
        Poison(ub, at + bytes);
    }
    // What strays into a neighbour is an overrun, and is not also a missing wait.
    const Slot* slot = SlotOf(place);
    const int64_t start = slot == nullptr ? at : std::max(at, slot->at);
    const int64_t stop = slot == nullptr ? at + bytes : std::min(at + bytes, slot->at + slot->bytes);
    if (start < stop) {
        Order(site, use, start, stop - start);
    }
    return ub.cells + at;
}

bool AnyUnset(const uint8_t* shadow, int64_t bytes) {
    // The C library compares with the processor's widest registers.
    return bytes > 0 && (shadow[0] != 0 || std::memcmp(shadow, shadow + 1, bytes - 1) != 0);
}

uint8_t* AddressOf(const Place& place) { return core->ub.cells.data + place.at; }

Place PlaceOf(uint64_t address) {
    // Kernels may keep an address in 32 bits, which is plenty on the device.
    const int64_t at = static_cast<uint32_t>(address - reinterpret_cast<uint64_t>(core->ub.cells.data));
    for (auto slot = static_cast<int32_t>(core->slots.size()) - 1; slot >= 0; --slot) {
        if (InsideBuffer({at, slot}, 0, 1)) {
            return {at, slot};
        }
    }
    return {at};
}

}  // namespace tilescope
