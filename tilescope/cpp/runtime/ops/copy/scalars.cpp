// Single elements: through GetValue and SetValue, and through raw pointers.
#include <algorithm>
#include <array>
#include <cstring>

#include "../../machine/core.h"
#include "../../machine/gm.h"
#include "../../machine/guards.h"
#include "../../machine/made_up.h"
#include "../../record/recorder.h"
#include "../../rules/data_cache.h"
#include "../../rules/scratch.h"
#include "../vector/numbers.h"
#include "scalars.h"

namespace tilescope {
namespace {

// A word of mask bits is often only partly set, and rightly so.
bool AllUnset(const uint8_t* shadow, int64_t bytes) {
    return std::all_of(shadow, shadow + bytes, [](uint8_t bits) { return bits == kUnset; });
}

Cells ReadUb(int site, const Place& place, int64_t offset, int64_t bytes) {
    if (!WithValues()) {
        DrainPipes();  // as for a write
        const Cells cells = Touch(site, Use::kScalarRead, place, offset, bytes);
        cells.data == nullptr ? Stop(Ending::kNeedsValues) : MakeUp(cells.data, bytes);
        return cells;
    }
    const Cells cells = Touch(site, Use::kScalarRead, place, offset, bytes);
    const Slot* slot = SlotOf(place);
    const bool overruns = slot != nullptr && !InsideBuffer(place, offset, bytes);
    if (cells.data != nullptr && !overruns && AllUnset(cells.shadow, bytes)) {
        ReportUnsetRead(site, "UB", slot == nullptr ? -1 : slot->unset_source);
    }
    return cells;
}

Cells WriteUb(int site, const Place& place, int64_t offset, int64_t bytes) {
    if (!WithValues()) {  // then nothing tells which pipe the compiler makes this wait for
        DrainPipes();
    }
    const Cells cells = Touch(site, Use::kScalarWrite, place, offset, bytes);
    if (cells.data != nullptr) {
        std::memset(cells.shadow, 0, bytes);
    }
    return cells;
}

int64_t CheckedOffset(int site, const Operand& tensor, uint32_t index, const char* verb) {
    const int64_t offset = int64_t{static_cast<int32_t>(index)} * tensor.size;
    CheckInsideBuffer(site, tensor.place, offset, tensor.size, verb);
    CheckAligned(site, tensor.place, std::min(tensor.size & -tensor.size, 8));
    return offset;
}

void NoteGm(int site, Kind kind, Spot spot, int64_t bytes, int64_t flags = 0) {
    const Tensor& tensor = *spot.tensor;
    const bool loads = kind == Kind::kScalarLoad;
    Row row{0, kind, site, loads ? tensor.loaded_as : tensor.stored_as, spot.offset, 1, bytes};
    row.flags = flags;
    const bool is_progress = AddScalarRow(row, IsInside(spot, bytes));
    run.progress += is_progress ? 1 : 0;
    run.polls = is_progress || !loads ? 0 : run.polls + 1;
    if (run.polls > run.request.max_events && OthersMayWrite(tensor)) {
        Lacks(recorder.sites[site].call, kPolling);
    }
}

// The element, or null if it is outside its tensor.
const uint8_t* ReadGm(int site, Spot spot, int64_t bytes, bool is_cached = true) {
    const Tensor& tensor = *spot.tensor;
    NoteGm(site, Kind::kScalarLoad, spot, bytes);
    if (!WithValues() && (tensor.data == nullptr || tensor.stored_to)) {
        static std::array<uint8_t, kBlock> element;
        bytes > kBlock ? Stop(Ending::kNeedsValues) : MakeUp(element.data(), bytes);
        return element.data();
    }
    if (!IsInside(spot, bytes)) {
        return nullptr;
    }
    CheckSetInGm(site, spot, bytes);
    (is_cached ? ThroughCache : PastCaches)(site, spot, bytes, false);
    return (WithValues() ? tensor.address : tensor.data) + spot.offset;
}

void WriteGm(int site, Spot spot, int64_t bytes, bool is_cached = true) {
    NoteGm(site, Kind::kScalarStore, spot, bytes);
    (is_cached ? ThroughCache : PastCaches)(site, spot, bytes, true);
    spot.tensor->MarkSet(spot.offset, spot.offset + bytes);
}

void CopyOrZero(void* value, const uint8_t* from, int64_t bytes) {
    if (from == nullptr) {
        std::memset(value, 0, bytes);
    } else {
        std::memcpy(value, from, bytes);
    }
}

}  // namespace

void ReportUnsetRead(int site, const char* memory, int source) {
    if (run.skipped_work || BlameScratch(source, site)) {
        return;
    }
    Fault& fault = FaultAt("uninitialised_read", site);
    if (fault.message.empty()) {
        fault.message = Text(
            OperationAt(site), " reads a value from ", memory, " that nothing had written",
            source < 0 ? "." : Text(", or that comes from such bytes by way of ", OperationAt(source), " at {other}."));
        fault.other_site = source;
    }
}

void CheckSetInGm(int site, Spot spot, int64_t bytes) {
    const Tensor& tensor = *spot.tensor;
    const auto unset = tensor.unset.upper_bound(spot.offset);
    if (unset != tensor.unset.end() && unset->second.start <= spot.offset && unset->first >= spot.offset + bytes) {
        ReportUnsetRead(site, "GM", unset->second.source);
    }
}

Operand ScalarOperand(Type type, int32_t size, const void* value) {
    Operand operand{Operand::Kind::kScalar, type, size};
    std::memcpy(&operand.bits, value, std::min<size_t>(size, sizeof(operand.bits)));
    return operand;
}

// Only its bounds are checked here: the access itself is a raw one.
void* LocalElement(const Call& call, const Operand& tensor, uint32_t index) {
    const int64_t at = tensor.place.at + CheckedOffset(Enter(call), tensor, index, "uses");
    alignas(kBlock) static std::array<uint8_t, kRepeatBytes> nowhere;
    return at >= 0 && at + tensor.size <= core->Ub().capacity ? core->Ub().cells.data + at : nowhere.data();
}

void ReadLocal(const Call& call, const Operand& tensor, uint32_t index, void* value) {
    const int site = Enter(call);
    if (!IsOwn(tensor.place)) {
        CopyOrZero(value, nullptr, tensor.size);
        return;
    }
    CopyOrZero(value, ReadUb(site, tensor.place, CheckedOffset(site, tensor, index, "reads"), tensor.size).data,
               tensor.size);
}

void WriteLocal(const Call& call, const Operand& tensor, uint32_t index, const void* value) {
    const int site = Enter(call);
    if (!IsOwn(tensor.place)) {
        return;
    }
    const Cells cells = WriteUb(site, tensor.place, CheckedOffset(site, tensor, index, "writes"), tensor.size);
    if (cells.data != nullptr) {
        std::memcpy(cells.data, value, tensor.size);
    }
}

void ReadGlobal(const Call& call, Global from, int64_t size, void* value, bool is_cached) {
    const int site = Enter(call);
    const Spot spot = Locate(site, from, size);
    CopyOrZero(
        value,
        spot.tensor == nullptr ? reinterpret_cast<const uint8_t*>(spot.offset) : ReadGm(site, spot, size, is_cached),
        size);
}

void WriteGlobal(const Call& call, Global to, int64_t size, const void* value, bool is_cached) {
    const int site = Enter(call);
    const Spot spot = LocateStore(site, to);
    WriteGm(site, spot, size, is_cached);
    if (WithValues() && IsInside(spot, size)) {
        std::memcpy(spot.tensor->address + spot.offset, value, size);
    }
}

void CombineGlobal(const Call& call, Atomic atomic, void* address, const Operand& value, void* earlier) {
    const int site = Enter(call);
    const Spot spot = LocateStore(site, {static_cast<uint8_t*>(address)});
    NoteGm(site, Kind::kScalarStore, spot, value.size, kAtomicFlag);
    NoteUse(site, value.type);
    PastCaches(site, spot, value.size, false);
    if (!WithValues()) {
        Stop(Ending::kNeedsValues);
    }
    CopyOrZero(earlier, IsInside(spot, value.size) ? static_cast<uint8_t*>(address) : nullptr, value.size);
    if (IsInside(spot, value.size)) {
        CheckSetInGm(site, spot, value.size);
        uint64_t bits = value.bits;
        Apply(OpOf(atomic), 1, {value.type, address}, {{{value.type, address}, {value.type, &bits}, {}}});
    }
}

void NoteRawAccess(void* address, int64_t bytes, bool writes) {
    const int site = Enter(Unplaced(writes ? "a write through a pointer" : "a read through a pointer"));
    if (!InGm(address)) {
        const Place place = PlaceOf(reinterpret_cast<uint64_t>(address));
        if (place.slot < 0 && core->reserved_bytes > 0) {
            Report("buffer_overrun", site, OperationAt(site), " is at byte ", place.at,
                   " of UB, which is in no buffer.");
        }
        writes ? WriteUb(site, place, 0, bytes) : ReadUb(site, place, 0, bytes);
        return;
    }
    if (!WithValues()) {
        Stop(Ending::kNeedsValues);
    }
    const Global place{static_cast<uint8_t*>(address)};
    if (writes) {
        WriteGm(site, LocateStore(site, place), bytes);
    } else {
        ReadGm(site, Locate(site, place, bytes), bytes);
    }
}

}  // namespace tilescope
