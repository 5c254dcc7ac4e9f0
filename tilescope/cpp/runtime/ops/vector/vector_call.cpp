#include "vector_call.h"

#include <algorithm>
#include <utility>

#include "lane_iterator.h"

namespace tilescope {

Row RowIn(const Place& place, Kind kind, int site) {
    Row row{0, kind, site};
    if (const Slot* slot = SlotOf(place)) {
        row.buffer = slot->buffer;
        row.at = place.at - slot->at;
    }
    return row;
}

void VectorCall::Note(const Operand& dst, int64_t bytes, std::initializer_list<const Operand*> sources) {
    Row row = RowIn(dst.place, Kind::kVector, site);
    row.length = row.pitch = bytes;
    const Operand& first = sources.size() == 0 ? dst : **sources.begin();
    row.pad = std::max(dst.size, first.size);
    AddRow(row);
    Issue(Pipe::kVector, std::exchange(lanes_passed.call, -1) == recorder.calls ? lanes_passed.bytes : bytes);
    use.form = *use.form == 0 && first.kind == Operand::Kind::kScalar ? "scalar first" : use.form;
    use.source = *use.source == 0 ? NameIn(kTypeNames, first.type) : use.source;
    use.target = *use.target == 0 ? NameIn(kTypeNames, dst.type) : use.target;
    NoteUse(site, use);
    if (bytes == 0) {
        return;
    }
    workings_.CheckRoom(first, bytes / std::max(dst.size, 1));
    if (IsTensor(dst) && row.buffer < 0) {
        CheckInsideBuffer(site, dst.place, 0, bytes, "writes");
    }
    CheckAligned(site, dst.place, dst_alignment);
    for (const Operand* source : sources) {
        CheckAligned(site, source->place, source_alignment);
    }
}

Cells VectorCall::Read(const Operand& tensor, int64_t offset, int64_t bytes) {
    CheckInsideBuffer(site, tensor.place, offset, bytes, "reads");
    const Cells cells = Touch(site, Use::kVectorRead, tensor.place, offset, bytes);
    if (cells.data == nullptr) {
        throw OutOfReach{};
    }
    workings_.Note(tensor, offset, bytes, false);
    read_unset = AnyUnset(cells.shadow, bytes);
    if (read_unset && unset_source_ < 0) {
        const Slot* slot = SlotOf(tensor.place);
        unset_source_ = slot != nullptr && slot->unset_source >= 0 ? slot->unset_source : site;
    }
    return cells;
}

Cells VectorCall::Write(const Operand& tensor, int64_t offset, int64_t bytes) {
    const Cells cells = Touch(site, Use::kVectorWrite, tensor.place, offset, bytes);
    if (cells.data == nullptr) {
        throw OutOfReach{};
    }
    workings_.Note(tensor, offset, bytes, true);
    Slot* slot = SlotOf(tensor.place);
    if (slot != nullptr && (unset_source_ >= 0 || tensor.place.at + offset == slot->at)) {
        slot->unset_source = unset_source_;
    }
    return cells;
}

Cells VectorCall::WriteElsewhere(const Operand& tensor, int64_t offset, int64_t bytes) {
    CheckInsideBuffer(site, tensor.place, offset, bytes, "writes");
    return Write(tensor, offset, bytes);
}

void VectorCall::NeedNumbers(const Operand& operand) const {
    if (operand.kind != Operand::Kind::kNone && operand.type == Type::kOther) {
        Lacks(recorder.sites[site].call, "arithmetic on this element type");
    }
}

}  // namespace tilescope
