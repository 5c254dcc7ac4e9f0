// Copies between GM and UB. Each is noted as it was asked for, and made as far as it lies inside its tensor.
#include "copies.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "../../machine/core.h"
#include "../../machine/gm.h"
#include "../../record/recorder.h"
#include "../../rules/data_cache.h"
#include "../../rules/overtaking.h"
#include "../vector/numbers.h"
#include "../vector/vector_call.h"

namespace tilescope {
namespace {

// A copy's sizes, in bytes.
struct Shape {
    int64_t bursts = 0;
    int64_t length = 0;
    int64_t dropped = 0;  // by rounding a count down
    int64_t left = 0;
    int64_t right = 0;
    int64_t gm_stride = 0;
    int64_t ub_row = 0;  // with its padding and filler
    int64_t ub_pitch = 0;
    bool whole_blocks = false;
};

Shape Measure(int site, const Transfer& transfer, const Padding& padding, int64_t element, bool loads) {
    Shape shape;
    shape.whole_blocks = transfer.unit != Transfer::Unit::kBytes;
    shape.bursts = NarrowOrReport(site, "blockCount", transfer.bursts);
    if (transfer.unit == Transfer::Unit::kElements) {
        const int64_t asked = NarrowOrReport(site, "count", transfer.length) * element;
        shape.dropped = asked % kBlock;
        shape.length = asked - shape.dropped;
    } else {
        shape.length = NarrowOrReport(site, "blockLen", transfer.length) * (shape.whole_blocks ? kBlock : 1);
    }
    if (!transfer.compact && shape.bursts > 0 && shape.length > 0) {
        shape.left = NarrowOrReport(site, "leftPadding", padding.left) * element;
        shape.right = NarrowOrReport(site, "rightPadding", padding.right) * element;
    }
    shape.ub_row = transfer.compact ? shape.length : RoundUp(shape.left + shape.length + shape.right, kBlock);
    shape.ub_pitch = shape.ub_row;
    if (shape.bursts > 1) {  // one burst has no gaps, whatever the fields hold
        const auto gap = [&](const char* name, UncheckedInt asked) {
            constexpr int64_t kWidest = int64_t{1} << 40;
            const bool is_wide = Is950() && asked.type == Type::kU32;  // there, DataCopyExtParams has 64-bit gaps
            return is_wide ? std::clamp(asked.value, -kWidest, kWidest) : NarrowOrReport(site, name, asked);
        };
        const int64_t source_gap = gap("srcStride", transfer.source_gap);
        const int64_t target_gap = gap("dstStride", transfer.target_gap);
        shape.gm_stride = shape.length + ((loads ? source_gap : target_gap) * (shape.whole_blocks ? kBlock : 1));
        shape.ub_pitch += transfer.compact ? 0 : (loads ? target_gap : source_gap) * kBlock;
    }
    return shape;
}

int64_t NoteCopy(int site, Kind kind, Spot spot, const Operand& local, const Shape& shape) {
    const Place& place = local.place;
    const bool loads = kind == Kind::kLoad;
    Row row = RowIn(place, kind, site);
    if (spot.tensor != nullptr) {
        row.tensor = loads ? spot.tensor->loaded_as : spot.tensor->stored_as;
        row.offset = spot.offset;
    } else {
        row.kind = Kind::kVector;  // a load of the tiling data is only work in UB
    }
    row.bursts = shape.bursts;
    row.length = shape.length;
    row.stride = shape.gm_stride;
    row.pitch = shape.ub_pitch;
    row.pad = std::max(shape.left, shape.right);
    row.flags =
        (shape.whole_blocks ? kWholeBlocksFlag : 0) | (!loads && core->atomic != Atomic::kNone ? kAtomicFlag : 0);
    const int64_t index = AddRow(row);
    Issue(loads ? Pipe::kLoad : Pipe::kStore, shape.left);
    NoteUse(site, local.type);
    ++run.progress;
    if (row.buffer < 0) {
        CheckInsideBuffer(site, place, 0, shape.length, loads ? "writes" : "reads");
    }
    return index;
}

void CheckPadding(int site, const Shape& shape, const Padding& padding, const Operand& dst) {
    if (!shape.whole_blocks && shape.length % dst.size != 0) {
        Report("pad_length", site, "DataCopyPad loads ", shape.length, " B of elements of ", dst.size, " B.");
    }
    if (dst.size == 8 && padding.has_value && padding.value.bits != 0 && shape.left + shape.right > 0 && !Is950()) {
        Report("argument", site, "DataCopyPad pads 64-bit elements only with 0.");
    }
}

// Where a copy should have written, an earlier tile's values may lie, and would hide the loss.
void Forget(const Place& place, int64_t offset, int64_t bytes) {
    OnChipMemory& memory = core->Own(MemoryOf(place));
    if (InsideBuffer(place, offset, bytes) && place.at + offset + bytes <= memory.ready) {
        std::memset(memory.cells.shadow + place.at + offset, kUnset, bytes);
    }
}

void NoteDropped(int site, Spot spot, const Place& place, const Shape& shape, bool is_store) {
    if (shape.dropped == 0 || spot.tensor == nullptr || !WithValues()) {
        return;
    }
    const int64_t start = spot.offset + shape.length;
    const int64_t stop = std::min(start + shape.dropped, spot.tensor->bytes);
    if (start < 0 || start >= stop) {
        return;
    }
    gm.dropped.push_back(
        {core->last_row, core->number, site, spot.tensor, start, stop, shape.length + shape.dropped, is_store});
    if (!is_store) {
        Forget(place, shape.length, stop - start);
    }
}

void PadRow(Cells row, const Shape& shape, const Padding& padding, int64_t element) {
    const bool repeats_first = shape.left == 0 && shape.right == 0;
    const Operand& value = padding.has_value ? padding.value : core->filler;
    const auto fill = [&](int64_t start, int64_t stop) {
        for (int64_t at = start; at < stop; ++at) {
            const bool has_value = value.kind == Operand::Kind::kScalar;
            const uint8_t byte = has_value ? value.bits >> (at % std::min<int64_t>(element, 8) * 8) : poison;
            row.data[at] = repeats_first ? row.data[at % element] : byte;
            const uint8_t unset = has_value ? 0 : kUnset;
            row.shadow[at] = repeats_first ? row.shadow[at % element] : unset;
        }
    };
    fill(0, shape.left);
    fill(shape.left + shape.length, shape.ub_row);
}

void StoreAtomically(Tensor& tensor, int64_t start, Cells from, int64_t bytes, const Unset& cause) {
    std::vector<uint8_t> shadow(bytes);
    tensor.ReadShadow(start, bytes, shadow.data());
    for (int64_t at = 0; at < bytes; ++at) {
        shadow[at] |= from.shadow[at];
    }
    const Operand& element = core->atomic_element;
    Apply(OpOf(core->atomic), bytes / element.size, {element.type, tensor.address + start},
          {{{element.type, tensor.address + start}, {element.type, from.data}, {}}});
    tensor.MarkStored(start, bytes, shadow.data(), cause);
}

}  // namespace

void StoreBurst(Spot to, Cells from, int64_t bytes, const Unset& cause) {
    Tensor& tensor = *to.tensor;
    const int64_t start = std::clamp<int64_t>(to.offset, 0, tensor.bytes);
    const int64_t count = std::clamp<int64_t>(to.offset + bytes, 0, tensor.bytes) - start;
    if (count == 0) {
        return;
    }
    const Cells inside = from + (start - to.offset);
    if (core->atomic != Atomic::kNone) {
        StoreAtomically(tensor, start, inside, count, cause);
        return;
    }
    std::memcpy(tensor.address + start, inside.data, count);
    if (AnyUnset(inside.shadow, count)) {
        tensor.MarkStored(start, count, inside.shadow, cause);
    } else {
        tensor.MarkSet(start, start + count);
    }
}

bool LoadBurst(Cells into, Spot from, int64_t bytes) {
    if (from.tensor == nullptr) {
        std::memcpy(into.data, reinterpret_cast<const void*>(from.offset), bytes);
        std::memset(into.shadow, 0, bytes);
        return false;
    }
    const int64_t start = std::clamp<int64_t>(from.offset, 0, from.tensor->bytes);
    const int64_t stop = std::clamp<int64_t>(from.offset + bytes, 0, from.tensor->bytes);
    if (stop - start < bytes) {
        // A rounded tail is only a note, so its bytes must not reach an output. Farther out is an error already.
        const bool is_tail = from.offset >= 0 && from.offset + bytes <= RoundUp(from.tensor->bytes, kBlock) + kBlock;
        std::memset(into.data, poison, bytes);
        std::memset(into.shadow, is_tail ? kUnset : 0, bytes);
    }
    if (start == stop) {
        return false;
    }
    const Cells inside = into + (start - from.offset);
    std::memcpy(inside.data, from.tensor->address + start, stop - start);
    return from.tensor->ReadShadow(start, stop - start, inside.shadow);
}

void LoadOnce(const Call& call, const Operand& dst, Global src, const Transfer& transfer, const Padding& padding) {
    const int site = Enter(call);
    const Shape shape = Measure(site, transfer, padding, dst.size, true);
    const bool moves = shape.bursts > 0 && shape.length > 0;
    if ((!moves && shape.dropped == 0) || !IsOwn(dst.place)) {
        return;
    }
    const Spot spot = Locate(site, src, ((shape.bursts - 1) * shape.gm_stride) + shape.length);
    if (moves) {
        const int64_t row = NoteCopy(site, Kind::kLoad, spot, dst, shape);
        recorder.rows[row].flags |= src.reads_past_l2 ? kPastL2Flag : 0;
        CheckPadding(site, shape, padding, dst);
    }
    const auto start = reinterpret_cast<uintptr_t>(core->Own(MemoryOf(dst.place)).cells.data) + dst.place.at;
    const Overtaking overtaking(Pipe::kLoad, {site, start, moves ? shape.bursts : 0, shape.ub_row, shape.ub_pitch});
    bool takes_unset = false;
    for (int64_t burst = 0; moves && WithValues() && burst < shape.bursts; ++burst) {
        const Cells row = Touch(site, Use::kLoadWrite, dst.place, burst * shape.ub_pitch, shape.ub_row);
        if (row.data == nullptr) {
            break;
        }
        const Spot from{spot.tensor, spot.offset + (burst * shape.gm_stride)};
        if (IsInside(from, shape.length) && InsideBuffer(dst.place, burst * shape.ub_pitch, shape.ub_row)) {
            overtaking.Check(row.data + shape.left, from.tensor->address + from.offset, shape.length);
        }
        PastCaches(site, from, shape.length, false);
        takes_unset |= LoadBurst(row + shape.left, from, shape.length);
        PadRow(row, shape, padding, dst.size);
    }
    if (Slot* slot = SlotOf(dst.place)) {
        slot->unset_source = takes_unset ? site : -1;
    }
    NoteDropped(site, spot, dst.place, shape, false);
}

void StoreOnce(const Call& call, Global dst, const Operand& src, const Transfer& transfer) {
    const int site = Enter(call);
    const Shape shape = Measure(site, transfer, {}, src.size, false);
    const bool moves = shape.bursts > 0 && shape.length > 0;
    if ((!moves && shape.dropped == 0) || !IsOwn(src.place)) {
        return;
    }
    const Spot spot = LocateStore(site, dst);
    const Slot* slot = SlotOf(src.place);
    const Unset cause{0, moves ? NoteCopy(site, Kind::kStore, spot, src, shape) : -1,
                      slot == nullptr ? -1 : slot->unset_source};
    const auto start = reinterpret_cast<uintptr_t>(spot.tensor->address) + spot.offset;
    const Overtaking overtaking(Pipe::kStore, {site, start, moves ? shape.bursts : 0, shape.length, shape.gm_stride,
                                               core->atomic != Atomic::kNone});
    for (int64_t burst = 0; moves && WithValues() && burst < shape.bursts; ++burst) {
        const Cells row = Touch(site, Use::kStoreRead, src.place, burst * shape.ub_pitch, shape.length);
        if (row.data == nullptr) {
            break;
        }
        const Spot to{spot.tensor, spot.offset + (burst * shape.gm_stride)};
        if (IsInside(to, shape.length)) {
            overtaking.Check(to.tensor->address + to.offset, row.data, shape.length);
        }
        PastCaches(site, to, shape.length, core->atomic == Atomic::kNone);
        StoreBurst(to, row, shape.length, cause);
    }
    NoteDropped(site, spot, src.place, shape, true);
}

void MoveBlocks(const Call& call, const Operand& dst, const Operand& src, const Transfer& transfer) {
    if (MemoryOf(dst.place) != Memory::kUb || MemoryOf(src.place) != Memory::kUb) {
        move_on_cube(call, dst, src, transfer);
        return;
    }
    VectorCall vector(call);
    const Shape shape = Measure(vector.site, transfer, {}, dst.size, true);
    vector.Run(dst, shape.bursts == 0 ? 0 : ((shape.bursts - 1) * shape.ub_pitch) + shape.length, {&src}, [&] {
        for (int64_t burst = 0; burst < shape.bursts; ++burst) {
            const Cells from = vector.Read(src, burst * shape.gm_stride, shape.length);
            Move(vector.Write(dst, burst * shape.ub_pitch, shape.length), from, shape.length);
        }
        if (shape.dropped > 0) {
            gm.dropped.push_back(
                {core->last_row, core->number, vector.site, nullptr, 0, 0, shape.length + shape.dropped, false});
            Forget(dst.place, shape.length, shape.dropped);
        }
    });
}

}  // namespace tilescope
