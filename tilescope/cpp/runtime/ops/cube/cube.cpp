#include "cube.h"

#include <algorithm>

#include "../vector/vector_call.h"

namespace tilescope::cube {

State& Cube() {
    if (core->cube_state == nullptr) {
        core->cube_state = std::make_shared<State>();
    }
    return *core->cube_state;
}

LoadRegisters& LoadSettings() { return Cube().loads; }
FixpipeRegisters& FixpipeSettings() { return Cube().fixpipe; }
bool HasVectorCores() { return run.request.vector_cores > 0; }

int64_t InRange(int site, const char* name, UncheckedInt asked, int64_t least, int64_t most) {
    const int64_t value = NarrowOrReport(site, name, asked);
    if (value == asked.value && (value < least || value > most)) {
        Report("device_rule", site, OperationAt(site), "'s ", name, " is ", value, ", but must be from ", least, " to ",
               most, ".");
    }
    return std::clamp(value, least, most);
}

bool IsIn(int site, const char* role, const Place& place, std::initializer_list<Memory> memories) {
    if (SlotOf(place) == nullptr) {
        CheckInsideBuffer(site, place, 0, 1, "uses");
        return false;
    }
    if (std::find(memories.begin(), memories.end(), MemoryOf(place)) != memories.end()) {
        return true;
    }
    std::string wanted;
    for (const Memory memory : memories) {
        wanted += Text(wanted.empty() ? "" : " or ", kMemoryNames[static_cast<int>(memory)]);
    }
    Report("device_rule", site, OperationAt(site), "'s ", role, " is in ",
           kMemoryNames[static_cast<int>(MemoryOf(place))], ", but must be in ", wanted, ".");
    run.skipped_work = true;
    return false;
}

// Whole fractals often pass the size stated for a tensor that is placed by hand. That harms only a neighbour.
void CheckRoom(int site, const Place& place, int64_t offset, int64_t bytes, const char* verb) {
    if (InsideBuffer(place, offset, bytes)) {
        return;
    }
    const Slot* own = SlotOf(place);
    const int64_t stop = place.at + offset + bytes;
    const auto is_own = [&](const auto& placed) { return placed.second == place.slot; };
    const auto is_hit = [&](const Slot& other) {
        return other.memory == own->memory && other.at >= own->at + own->bytes && other.at < stop;
    };
    if (std::none_of(core->placed_slots.begin(), core->placed_slots.end(), is_own) || place.at + offset < own->at ||
        stop > run.request.memory_bytes[static_cast<int>(own->memory)] ||
        std::any_of(core->slots.begin(), core->slots.end(), is_hit)) {
        CheckInsideBuffer(site, place, offset, bytes, verb);
    }
}

Cells Reach(int site, Use use, const Place& place, int64_t offset, int64_t bytes) {
    CheckRoom(site, place, offset, bytes, Writes(use) ? "writes" : "reads");
    return WithValues() ? Touch(site, use, place, offset, bytes) : Cells{};
}

int64_t Note(Row row, const Place& place, Pipe pipe) {
    const Row placed = RowIn(place, row.kind, static_cast<int>(row.site));
    row.buffer = placed.buffer;
    row.at = placed.at;
    row.pitch = row.length;
    row.flags |= kFractalFlag;
    const int64_t index = AddRow(row);
    Issue(pipe);
    return index;
}

int64_t NoteMove(int site, const Place& place, Pipe pipe, int64_t bursts, int64_t length, int64_t flags) {
    Row row{0, Kind::kMove, site, -1, 0, bursts, length};
    row.flags = flags;
    return Note(row, place, pipe);
}

int64_t NoteLoad(int site, Spot from, const Place& into, int64_t bursts, int64_t length, int64_t stride) {
    ++run.progress;
    if (from.tensor == nullptr) {
        return NoteMove(site, into, Pipe::kLoad, bursts, length);
    }
    return Note({0, Kind::kLoad, site, from.tensor->loaded_as, from.offset, bursts, length, bursts > 1 ? stride : 0},
                into, Pipe::kLoad);
}

void NoteProduct(int site, const Place& sums, Factor factor, int64_t m, int64_t n, int64_t k) {
    Row row{0, Kind::kMmad, site, -1, 0, m, n * kSumBytes, k};
    row.pad = static_cast<int64_t>(factor);
    Note(row, sums, Pipe::kCube);
}

void PassOrigin(const Place& to, int source) {
    if (Slot* slot = SlotOf(to); slot != nullptr && (source >= 0 || to.at == slot->at)) {
        slot->unset_source = source;
    }
}

int OriginOf(const Place& place) { return SlotOf(place) == nullptr ? -1 : SlotOf(place)->unset_source; }

}  // namespace tilescope::cube
