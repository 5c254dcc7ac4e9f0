// The vendor's compiler adds the waits between vector calls, and all that involve the scalar pipe.
#include "memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "../record/recorder.h"
#include "core.h"
#include "guards.h"

namespace tilescope {
namespace {

constexpr int64_t kPoisonStep = 4096;
constexpr int64_t kLeastCapacity = 2 << 20;

int64_t MappingBytes(int64_t capacity) { return (2 * capacity) + (kUses * capacity / kBlock * int64_t{sizeof(Time)}); }

template <typename Visit>
void ForEachUseSeen(const OnChipMemory& memory, Visit visit) {
    for (uint32_t left = memory.uses_seen; left != 0; left &= left - 1) {
        visit(static_cast<Use>(__builtin_ctz(left)), memory.times[__builtin_ctz(left)]);
    }
}

Time Latest(const Time* times, int64_t count) {
    Time latest = 0;
    for (int64_t block = 0; block < count; ++block) {
        latest = std::max(Time{latest}, Time{times[block]});  // of copies, which -O1 can vectorise
    }
    return latest;
}

void ReportRace(int site, Memory memory, Use mine, Use theirs, Time time) {
    const auto other = static_cast<int>(recorder.rows[time - 1].site);
    const char* waiting = kPipeNames[Number(PipeOf(mine))];
    const char* awaited = kPipeNames[Number(PipeOf(theirs))];
    Fault& fault =
        Report("missing_sync", site, OperationAt(site), Writes(mine) ? " writes" : " reads", " bytes of ",
               kMemoryNames[static_cast<int>(memory)], " that ", OperationAt(other), " at {other} may still be ",
               Writes(theirs) ? "writing" : "reading", ". Nothing makes the ", waiting, " pipe wait for ", awaited,
               ": that takes a queue between them, or SetFlag and WaitFlag of ", awaited, "_", waiting, ".");
    if (fault.other_site < 0) {
        fault.other_site = other;
    }
}

void Order(int site, Memory which, Use mine, int64_t at, int64_t bytes) {
    OnChipMemory& memory = core->Own(which);
    const Clock& known = core->pipes[Number(PipeOf(mine))].clock;
    const int64_t first = at / kBlock;
    const int64_t count = CeilDiv(at + bytes, kBlock) - first;
    ForEachUseSeen(memory, [&](Use theirs, const Time* times) {
        const int pipe = Number(PipeOf(theirs));
        const Clock& other = core->pipes[pipe].clock;
        if ((!Writes(mine) && !Writes(theirs)) || known.pipes[pipe] == other.pipes[pipe]) {
            return;
        }
        const Time latest = Latest(times + first, count);
        if (latest > known.pipes[pipe] && PipeOf(mine) == Pipe::kScalar) {
            Join(Pipe::kScalar, other);
        } else if (latest > known.pipes[pipe]) {
            ReportRace(site, which, mine, theirs, latest);
        }
    });
    if (PipeOf(mine) != Pipe::kScalar) {
        memory.uses_seen |= 1U << static_cast<unsigned>(mine);
        std::fill_n(memory.times[static_cast<int>(mine)] + first, count, known.pipes[Number(PipeOf(mine))]);
    }
}

}  // namespace

void OnChipMemory::Map(int64_t bytes) {
    const int64_t wanted = RoundUp(2 * bytes, kLeastCapacity);
    if (capacity == wanted) {
        return;
    }
    if (capacity != 0) {
        munmap(cells.data, MappingBytes(capacity));
    }
    *this = {};
    if (wanted == 0) {
        return;
    }
    void* start =
        mmap(nullptr, MappingBytes(wanted), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) {
        Stop(Ending::kNoMemory);
    }
    capacity = wanted;
    cells = {static_cast<uint8_t*>(start), static_cast<uint8_t*>(start) + capacity};
    for (int use = 0; use < kUses; ++use) {
        times[use] = reinterpret_cast<Time*>(cells.shadow + capacity) + (use * capacity / kBlock);
    }
}

// Memory is poisoned only as far as a block reaches into it.
Cells OnChipMemory::Reach(int64_t at, int64_t bytes) {
    if (at < 0 || bytes < 0 || at + bytes > capacity) {
        return {};
    }
    if (at + bytes > ready) {
        const int64_t fresh = RoundUp(at + bytes, kPoisonStep) - ready;
        std::memset(cells.data + ready, poison, fresh);
        std::memset(cells.shadow + ready, kUnset, fresh);
        ForEachUseSeen(*this, [&](Use, Time* of_use) { std::fill_n(of_use + (ready / kBlock), fresh / kBlock, 0); });
        ready += fresh;
    }
    return cells + at;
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
               " B past a multiple of ", alignment, " B in ", kMemoryNames[static_cast<int>(MemoryOf(place))], ".");
    }
}

Cells Touch(int site, Use use, const Place& place, int64_t offset, int64_t bytes) {
    StopIfOutOfTime();
    const int64_t at = place.at + offset;
    const Cells cells = core->Own(MemoryOf(place)).Reach(at, bytes);
    run.skipped_work |= cells.data == nullptr;
    if (cells.data == nullptr || bytes == 0) {
        return cells;
    }
    if (PipeOf(use) == Pipe::kScalar) {
        AddScalarAccess(site, use, place, at, bytes);
    } else {
        recorder.graph.AddAccess(use, place, at, bytes);
    }
    // What strays into a neighbour is an overrun, and is not also a missing wait.
    const Slot* slot = SlotOf(place);
    const int64_t start = slot == nullptr ? at : std::max(at, slot->at);
    const int64_t stop = slot == nullptr ? at + bytes : std::min(at + bytes, slot->at + slot->bytes);
    if (start < stop) {
        Order(site, MemoryOf(place), use, start, stop - start);
    }
    return cells;
}

Cells Overwrite(int site, const Place& place, int64_t bytes) {
    const Cells cells = core->Own(MemoryOf(place)).Reach(place.at, bytes);
    if (cells.data != nullptr && bytes > 0) {
        Order(site, MemoryOf(place), Use::kVectorWrite, place.at, bytes);
    }
    return cells;
}

void UnsetWhatIsInFlight(Pipe reader, int64_t at, int64_t bytes, uint8_t* shadow) {
    const Clock& known = core->pipes[Number(reader)].clock;
    ForEachUseSeen(core->Ub(), [&](Use theirs, const Time* times) {
        for (int64_t block = at / kBlock; Writes(theirs) && block * kBlock < at + bytes; ++block) {
            if (times[block] > known.pipes[Number(PipeOf(theirs))]) {
                const int64_t start = std::max(block * kBlock, at);
                std::memset(shadow + (start - at), kUnset, std::min((block + 1) * kBlock, at + bytes) - start);
            }
        }
    });
}

Place WidestPlaceAt(int64_t at) {
    Place widest{at};
    int64_t end = at;
    for (auto index = static_cast<int32_t>(core->slots.size()) - 1; index >= 0; --index) {
        const Slot& slot = core->slots[index];
        if (slot.memory == Memory::kUb && slot.at <= at && slot.at + slot.bytes > end) {
            widest.slot = index;
            end = slot.at + slot.bytes;
        }
    }
    return widest;
}

bool AnyUnset(const uint8_t* shadow, int64_t bytes) {
    // The C library compares with the processor's widest registers.
    return bytes > 0 && (shadow[0] != 0 || std::memcmp(shadow, shadow + 1, bytes - 1) != 0);
}

uint8_t* AddressOf(const Place& place) { return core->Own(MemoryOf(place)).cells.data + place.at; }

Place PlaceOf(uint64_t address) {
    // Kernels may keep an address in 32 bits, which is plenty on the device.
    const int64_t at = static_cast<uint32_t>(address - reinterpret_cast<uint64_t>(core->Ub().cells.data));
    for (auto slot = static_cast<int32_t>(core->slots.size()) - 1; slot >= 0; --slot) {
        if (core->slots[slot].memory == Memory::kUb && InsideBuffer({at, slot}, 0, 1)) {
            return {at, slot};
        }
    }
    return {at};
}

}  // namespace tilescope
