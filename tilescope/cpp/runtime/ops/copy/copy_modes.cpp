// The registers that change how copies work, and the fill of GM that needs no buffer.
#include <algorithm>
#include <cstring>

#include "../../machine/core.h"
#include "../../machine/gm.h"
#include "../../record/recorder.h"
#include "copies.h"

namespace tilescope {
namespace {

// Calls `copy(tensor in UB, place in GM)` for each turn of the 950's two loops.
template <typename Copy>
void ForEachTurn(const CopyLoops& loops, const Operand& local, Global global, Copy copy) {
    for (uint64_t outer = 0; outer < loops.outer.turns; ++outer) {
        for (uint64_t inner = 0; inner < loops.inner.turns; ++inner) {
            Operand part = local;
            part.place.at += static_cast<uint32_t>((outer * loops.outer.ub_stride) + (inner * loops.inner.ub_stride));
            Global place = global;
            place.offset += (outer * loops.outer.gm_stride) + (inner * loops.inner.gm_stride);
            copy(part, place);
        }
    }
}

}  // namespace

void Load(const Call& call, const Operand& dst, Global src, const Transfer& transfer, const Padding& padding) {
    ForEachTurn(core->load_loops, dst, src,
                [&](const Operand& into, Global from) { LoadOnce(call, into, from, transfer, padding); });
}

void Store(const Call& call, Global dst, const Operand& src, const Transfer& transfer) {
    ForEachTurn(core->store_loops, src, dst,
                [&](const Operand& from, Global into) { StoreOnce(call, into, from, transfer); });
}

void SetCopyLoops(const Call& call, bool of_loads, const CopyLoops& loops) {
    core->loops_site = Enter(call);
    NoteUse(core->loops_site, Type::kOther);
    (of_loads ? core->load_loops : core->store_loops) = loops;
}

void ResetCopyLoops(bool of_loads) { (of_loads ? core->load_loops : core->store_loops) = {}; }

void FillGlobal(const Call& call, Global dst, const Operand& value, int64_t count) {
    const int site = Enter(call);
    if (count == 0) {
        return;
    }
    const Spot spot = LocateStore(site, dst);
    constexpr int64_t kFarthest = int64_t{1} << 56;
    const int64_t bytes = (count < 0 ? kFarthest : std::min(count, kFarthest)) * value.size;
    // It has no buffer of the user's and no limit on its length, so it is noted as a run of scalar stores.
    AddRow({0, Kind::kScalarStore, site, spot.tensor->stored_as, spot.offset, 1, bytes});
    Issue(Pipe::kScalar);
    ++run.progress;
    const int64_t stop = WithValues() ? std::min(spot.offset + bytes, spot.tensor->bytes) : 0;
    for (int64_t at = std::max<int64_t>(spot.offset, 0); at + value.size <= stop; at += value.size) {
        std::memcpy(spot.tensor->address + at, &value.bits, value.size);
    }
    spot.tensor->MarkSet(spot.offset, spot.offset + bytes);
}

void SetAtomic(const Call& call, Atomic atomic, const Operand& element) {
    core->atomic_site = Enter(call);
    NoteUse(core->atomic_site, element.type);
    core->atomic = atomic;
    core->atomic_element = element;
}

void ResetAtomic() { core->atomic = Atomic::kNone; }
void SetAtomicElement(const Operand& element) { core->atomic_element = element; }
void SetFiller(const Call& call, const Operand& value) {
    NoteUse(Enter(call), value.type);
    core->filler = value;
}

}  // namespace tilescope
