#include "function.h"

#include <algorithm>
#include <memory>

#include "../../machine/gm.h"
#include "../../machine/guards.h"
#include "../../record/recorder.h"
#include "../copy/scalars.h"

namespace tilescope {
namespace {

constexpr int64_t kLongestStep = int64_t{4} * kRegisterBytes;  // from one access of a loop to its next
constexpr int64_t kWholeUb = int64_t{256} * 1024;              // with what CANN holds back

int live_registers = 0;
std::vector<uint32_t> store_numbers;  // of the last store to each byte of UB
uint32_t next_store = 1;
uint32_t loads_made = 0;

void ForgetStores(RegisterState& state) {
    state.stores.clear();
    state.loads.clear();
    state.first_store = next_store;
    state.over_for_loads = state.over_for_stores = next_store - 1;
}

void OpenRow(RegisterState& state) {
    state.row = AddRow({0, Kind::kVector, state.site});
    Issue(Pipe::kVector, 0);
    state.streams.clear();
}

// A function's own scalar accesses are made by the vector pipe too.
void WatchScalars(void* address, int64_t bytes, bool writes) {
    const Call call = Unplaced(writes ? "a write through a pointer" : "a read through a pointer");
    if (!WithValues()) {
        Stop(Ending::kNeedsValues);
    }
    UbAccess access(call, address, 1, nullptr);
    std::vector<uint8_t> data(bytes);
    std::vector<uint8_t> shadow(bytes);
    if (writes) {
        access.Write(0, bytes, {static_cast<uint8_t*>(address), shadow.data()}, -1);
    } else {
        access.Read(0, bytes, bytes, {data.data(), shadow.data()});
    }
    if (std::all_of(shadow.begin(), shadow.end(), [](uint8_t bits) { return bits == kUnset; })) {
        ReportUnsetRead(access.site, "UB", access.source == access.site ? -1 : access.source);
    }
}

Stream& StreamAt(int site, int64_t at) {
    RegisterState& state = VectorUnit();
    Stream& stream = state.streams[site];
    state.calls_seen = recorder.calls;
    const Slot* home = SlotOf(stream.place);
    if (home == nullptr || at < home->at || at > std::max(stream.reach + kLongestStep, home->at + home->bytes - 1)) {
        stream.place = WidestPlaceAt(at);
        stream.reach = at;
    }
    ++stream.repeats;
    return stream;
}

bool HasRaced(int site) {
    return std::any_of(recorder.faults.begin(), recorder.faults.end(), [&](const Fault& fault) {
        return fault.site == site && fault.name == "missing_sync" && fault.severity == std::string_view("error");
    });
}

int EnterAccess(const Call& call) {
    Instruction(call);
    return Enter(call);
}

}  // namespace

Register::Register() : RegisterCells{} {
    std::memset(bytes, poison, sizeof(bytes));
    std::memset(shadow, kUnset, sizeof(shadow));
    unset_source = -1;
    ++live_registers;
}

Register::Register(const Register& other) : RegisterCells(other) { ++live_registers; }

Register::~Register() {
    if (--live_registers == 0 && VectorUnit().depth == 0) {
        ForgetStores(VectorUnit());
        for (auto& [site, stream] : VectorUnit().streams) {
            stream.place = {};
        }
    }
}

RegisterState& VectorUnit() {
    if (core->registers == nullptr) {
        core->registers = std::make_shared<RegisterState>();
        loads_made = loads_made > UINT32_MAX / 2 ? 0 : loads_made;
        if (next_store > UINT32_MAX / 2) {
            store_numbers.clear();
            next_store = 1;
        }
        store_numbers.resize(std::max<size_t>(store_numbers.size(), core->Ub().capacity));
        ForgetStores(*core->registers);
    }
    return *core->registers;
}

void BeginVectorFunction(const Call& call, const void* callers) {
    if (RegisterState& state = VectorUnit(); state.depth++ == 0) {
        state.site = Enter(call);
        state.callers = reinterpret_cast<uintptr_t>(callers);
        OpenRow(state);
        ForgetStores(state);
        core->ub_watcher = WatchScalars;
    }
}

void BeforeStepping(void* variable, int bytes) {
    RegisterState& state = VectorUnit();
    const auto address = reinterpret_cast<uintptr_t>(variable);
    const auto is_it = [&](const RegisterState::Variable& kept) { return kept.address == variable; };
    if (state.depth > 0 && address >= state.callers && core->stack.Holds(address) &&
        std::none_of(state.stepped.begin(), state.stepped.end(), is_it)) {
        state.stepped.push_back({variable, bytes, 0});
        std::memcpy(&state.stepped.back().value, variable, bytes);
    }
}

void EndVectorFunction() {
    if (RegisterState& state = VectorUnit(); --state.depth == 0) {
        state.row = -1;
        for (const RegisterState::Variable& kept : state.stepped) {
            std::memcpy(kept.address, &kept.value, kept.bytes);
        }
        state.stepped.clear();
        ForgetStores(state);
        core->ub_watcher = nullptr;
    }
}

bool Instruction(const Call& call) {
    RegisterState& state = VectorUnit();
    // A function that was called directly is taken to last until the core's next other call.
    const bool is_open = state.row >= 0 && state.row + 1 == static_cast<int64_t>(recorder.rows.size());
    if (state.depth == 0 && (!is_open || state.calls_seen != recorder.calls)) {
        state.site = Enter({call.site, "a vector function"});
        state.calls_seen = recorder.calls;
        OpenRow(state);
    } else if (!is_open) {
        OpenRow(state);
    }
    ++recorder.graph.ops.back().work;
    operands_load = 0;
    return WithValues();
}

bool Instruction(const Call& call, Type source, Type target) {
    const bool has_values = Instruction(call);
    RegisterState& state = VectorUnit();
    if (state.uses_noted.insert({call.site.file, call.site.line, call.operation, source, target}).second) {
        NoteUse(Enter(call), {"register", NameIn(kTypeNames, source), NameIn(kTypeNames, target)});
        state.calls_seen = recorder.calls;
    }
    return has_values;
}

void AwaitLoads() { VectorUnit().loads.clear(); }

void AwaitStores(const Call& call, bool before_loads, bool before_stores) {
    Instruction(call);
    RegisterState& state = VectorUnit();
    state.over_for_loads = before_loads ? next_store - 1 : state.over_for_loads;
    state.over_for_stores = before_stores ? next_store - 1 : state.over_for_stores;
}

int64_t& SqueezedBytes(const Call& /*call*/) { return VectorUnit().squeezed_bytes; }

int64_t UbOffsetOf(const Call& call, Address address) {
    const void* plain = const_cast<const void*>(address);
    if (InGm(plain) || core->stack.Holds(reinterpret_cast<uintptr_t>(plain))) {
        Abort(call, "A register's load or store is given an address that is not in UB.");
    }
    // A small number is an address as the device has it. Kernels may also keep one of ours in 32 bits.
    const auto number = reinterpret_cast<uintptr_t>(plain);
    const auto offset = static_cast<int32_t>(number - reinterpret_cast<uintptr_t>(core->Ub().cells.data));
    return number < static_cast<uintptr_t>(UbBytes()) && (offset < 0 || offset >= UbBytes())
               ? static_cast<int64_t>(number)
               : offset;
}

UbAccess::UbAccess(const Call& call, Address address, int64_t alignment, const Register* with)
    : site(EnterAccess(call)), at(UbOffsetOf(call, address)), stream_(StreamAt(site, at)), register_(with) {
    if (at % alignment != 0) {
        Report("misaligned_ub", site, call.operation, " is given an address ",
               ((at % alignment) + alignment) % alignment, " B past a multiple of ", alignment, " B in UB.");
    }
}

// Accesses that use one register keep their order by themselves.
void UbAccess::CheckStoresAreOver(int64_t start, int64_t bytes, bool writes) const {
    const RegisterState& state = VectorUnit();
    const uint32_t latest = *std::max_element(&store_numbers[start], &store_numbers[start] + bytes);
    if (register_ == nullptr || latest <= (writes ? state.over_for_stores : state.over_for_loads)) {
        return;
    }
    const RegisterState::Stored& stored = state.stores[latest - state.first_store];
    if (stored.from != register_ && stored.from != nullptr) {
        Fault& fault = Report("missing_sync", site, OperationAt(site), writes ? " writes" : " reads",
                              " bytes of UB that ", OperationAt(stored.site),
                              " at {other} may still be writing from another register. Within a vector function, that "
                              "takes LocalMemBar<VEC_STORE, ",
                              writes ? "VEC_STORE" : "VEC_LOAD", "> between them.");
        if (fault.other_site < 0) {
            fault.other_site = stored.site;
            fault.severity = "warning";
        }
    }
}

// A store of what comes from that load, or from a later one, must wait for it anyway.
void UbAccess::CheckLoadsAreOver(int64_t start, int64_t bytes) const {
    const RegisterState& state = VectorUnit();
    for (auto entry = state.loads.lower_bound(start);
         register_ != nullptr && entry != state.loads.end() && entry->first < start + bytes; ++entry) {
        const RegisterState::Loaded& loaded = entry->second;
        if (loaded.into != register_ &&
            loaded.number > std::max({operands_load, register_->load, state.compared_load})) {
            Fault& fault = Report("store_after_load", site, OperationAt(site), " writes bytes of UB that ",
                                  OperationAt(loaded.site), " at {other} may still be reading into another register.");
            fault.other_site = fault.other_site < 0 ? loaded.site : fault.other_site;
        }
    }
}

void UbAccess::Read(int64_t offset, int64_t bytes, int64_t meant, Cells into) {
    if (!WithValues()) {
        return;
    }
    const Slot* slot = SlotOf(stream_.place);
    const int64_t first = at + offset;
    operands_load = ++loads_made;
    if (register_ != nullptr && meant > 0) {
        VectorUnit().loads[first] = {site, register_, loads_made};
    }
    stream_.reach = std::max(stream_.reach, first + bytes);
    if (const int64_t end = std::max(UbBytes(), kWholeUb); first + bytes > end) {
        Report("buffer_overrun", site, OperationAt(site), " reads up to byte ", first + bytes, " of UB, which ends at ",
               end, ". That faults even if no lane of it is used.");
    }
    const Cells cells = core->Ub().Reach(first, bytes);
    const int64_t start = slot == nullptr ? first : std::max(first, slot->at);
    const int64_t stop = slot == nullptr ? first + bytes : std::min(first + bytes, slot->at + slot->bytes);
    std::memset(into.shadow, kUnset, bytes);
    if (cells.data == nullptr) {
        std::memset(into.data, poison, bytes);
    } else {
        std::memcpy(into.data, cells.data, bytes);
    }
    if (cells.data != nullptr && start < stop) {
        std::memcpy(into.shadow + (start - first), cells.shadow + (start - first), stop - start);
        const int64_t sure = std::clamp(first + meant, start, stop);
        Touch(site, Use::kVectorRead, stream_.place, start - stream_.place.at, sure - start);
        if (start < sure) {
            CheckStoresAreOver(start, std::min<int64_t>(sure - start, sizeof(uint16_t)), false);
        }
        if (sure < stop) {
            recorder.graph.AddAccess(Use::kVectorRead, stream_.place, sure, stop - sure);
        }
        if (sure < stop && !HasRaced(site)) {  // so that one mistake is one finding
            UnsetWhatIsInFlight(Pipe::kVector, sure, stop - sure, into.shadow + (sure - first));
        }
    }
    if (source < 0 && AnyUnset(into.shadow, bytes)) {
        source = slot != nullptr && slot->unset_source >= 0 ? slot->unset_source : site;
    }
}

void UbAccess::Write(int64_t offset, int64_t bytes, Cells from, int unset_source) {
    Slot* slot = SlotOf(stream_.place);
    const int64_t first = at + offset;
    const int64_t into_place = first - stream_.place.at;
    stream_.reach = std::max(stream_.reach, first + bytes);
    if (slot != nullptr) {
        CheckInsideBuffer(site, stream_.place, into_place, bytes, "writes");
        WidenRow(recorder.rows[VectorUnit().row], stream_.place, into_place, bytes);
    } else if (core->reserved_bytes > 0 || first < 0 || first + bytes > UbBytes()) {
        Report("buffer_overrun", site, OperationAt(site), " writes byte ", first, " of UB, which is in no buffer.");
    }
    const Cells cells = WithValues() ? Touch(site, Use::kVectorWrite, stream_.place, into_place, bytes) : Cells{};
    if (cells.data == nullptr) {
        return;
    }
    CheckStoresAreOver(first, bytes, true);
    CheckLoadsAreOver(first, bytes);
    VectorUnit().stores.push_back({site, register_});
    std::fill_n(&store_numbers[first], bytes, next_store++);
    std::memmove(cells.data, from.data, bytes);
    std::memcpy(cells.shadow, from.shadow, bytes);
    const bool is_unset = unset_source >= 0 && AnyUnset(from.shadow, bytes);
    if (slot != nullptr && (is_unset || first == slot->at)) {
        slot->unset_source = is_unset ? unset_source : -1;
    }
}

void UbAccess::NoteLanes(int first, int count, int width, int size, int64_t offset) {
    const Slot* slot = SlotOf(stream_.place);
    stream_.notes.Add({static_cast<int32_t>(VectorUnit().row), site, 0, 1, -1, slot == nullptr ? -1 : slot->buffer,
                       stream_.repeats - 1, 1, first, count, width, size,
                       at + offset - (slot == nullptr ? 0 : slot->at), size, 0});
}

}  // namespace tilescope
