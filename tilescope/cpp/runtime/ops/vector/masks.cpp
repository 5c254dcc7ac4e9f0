// Masks of one bit a lane, the lowest first. Each bit has a shadow of its own, and Select passes on only the chosen
// side.
#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "../../rules/overlap.h"
#include "lane_iterator.h"
#include "numbers.h"
#include "vector_call.h"

namespace tilescope {
namespace {

constexpr int64_t kSelectScratchBytes = 8192;

void SetBit(uint8_t* bits, int64_t index, bool value) {
    bits[index >> 3] = (bits[index >> 3] & ~(1U << (index & 7))) | (static_cast<unsigned>(value) << (index & 7));
}

// Writes a stretch of bits, given a byte for each.
void PackBits(uint8_t* bits, int64_t first, const uint8_t* flags, int64_t count) {
    int64_t done = 0;
    for (; first % 8 == 0 && done + 8 <= count; done += 8) {
        uint64_t eight = 0;
        std::memcpy(&eight, flags + done, sizeof(eight));
        bits[(first + done) / 8] = (eight * 0x0102040810204080U) >> 56U;  // the product gathers each byte's low bit
    }
    for (; done < count; ++done) {
        SetBit(bits, first + done, flags[done] != 0);
    }
}

// A stretch of a source, which a scalar fills with one element.
struct Side {
    Cells cells;
    int64_t step;
    bool has_unset;
};

Side SideOf(VectorCall& vector, const Operand& source, int64_t offset, int64_t count) {
    static std::array<uint8_t, kBlock> all_set{};
    if (source.kind == Operand::Kind::kNone) {
        return {{core->compare_register.data(), core->compare_shadow.data()}, 0, true};
    }
    if (!IsTensor(source)) {
        return {{reinterpret_cast<uint8_t*>(const_cast<uint64_t*>(&source.bits)), all_set.data()}, 0, false};
    }
    const Cells cells = vector.Read(source, offset, count * source.size);
    return {cells, source.size, vector.read_unset};
}

template <typename W>
void Relate(Relation relation, const W* first, const W* second, int64_t count, uint8_t* flags) {
    const bool if_less = relation == Relation::kLess || relation == Relation::kAtMost;
    const bool if_greater = relation == Relation::kGreater || relation == Relation::kAtLeast;
    const bool if_equal = relation >= Relation::kEqual;
    const bool inverts = relation == Relation::kUnequal;
    for (int64_t lane = 0; lane < count; ++lane) {
        const int less = static_cast<int>(if_less) & static_cast<int>(first[lane] < second[lane]);
        const int greater = static_cast<int>(if_greater) & static_cast<int>(first[lane] > second[lane]);
        const int equal = static_cast<int>(if_equal) & static_cast<int>(first[lane] == second[lane]);
        flags[lane] = (less | greater | equal) ^ static_cast<int>(inverts);
    }
}

void CompareStretch(Relation relation, Type type, const Side& first, const Side& second, int64_t count, Cells bits,
                    int64_t bit) {
    WithWide(type, [&](auto wide) {
        std::array<std::array<decltype(wide), kChunk>, 2> values;
        std::array<uint8_t, kChunk> flags;
        for (int64_t done = 0; done < count; done += kChunk) {
            const int64_t lanes = std::min(kChunk, count - done);
            Widen({type, first.cells.data, first.step == 0}, done, lanes, values[0].data());
            Widen({type, second.cells.data, second.step == 0}, done, lanes, values[1].data());
            Relate(relation, values[0].data(), values[1].data(), lanes, flags.data());
            std::array<uint8_t, kChunk> unset{};
            for (int64_t lane = 0; (first.has_unset || second.has_unset) && lane < lanes; ++lane) {
                unset[lane] =
                    static_cast<uint8_t>(AnyUnset(first.cells.shadow + ((done + lane) * first.step), first.step) ||
                                         AnyUnset(second.cells.shadow + ((done + lane) * second.step), second.step));
            }
            PackBits(bits.data, bit + done, flags.data(), lanes);
            PackBits(bits.shadow, bit + done, unset.data(), lanes);
        }
    });
}

template <size_t size>
void ChooseElements(uint8_t* into, const uint8_t* flags, const std::array<const uint8_t*, 2>& sides,
                    std::array<int64_t, 2> steps, int64_t count) {
    for (int64_t lane = 0; lane < count; ++lane) {
        std::memmove(into + (lane * size), sides[flags[lane]] + (lane * steps[flags[lane]]), size);
    }
}

// `flags` is 1 for each lane that takes `first`.
void Choose(Cells into, int64_t size, const std::vector<uint8_t>& flags, const Side& first, const Side& second) {
    constexpr std::array kBySize{ChooseElements<1>, ChooseElements<2>, ChooseElements<4>, ChooseElements<8>};
    const auto choose = kBySize[__builtin_ctzll(size)];
    const auto count = static_cast<int64_t>(flags.size());
    choose(into.data, flags.data(), {second.cells.data, first.cells.data}, {second.step, first.step}, count);
    if (first.has_unset || second.has_unset) {
        choose(into.shadow, flags.data(), {second.cells.shadow, first.cells.shadow}, {second.step, first.step}, count);
    } else {
        MarkAll(into, count * size, false);
    }
}

void CheckSelect(const Call& call, int site, int mode, const Operand& dst) {
    if (dst.size > 8 || (dst.size & (dst.size - 1)) != 0) {
        Lacks(call, "this call for this element type");
    }
    const int64_t left = RoundUp(UbBytes(), 1024) - core->reserved_bytes;  // the platform holds 256 B back
    if (mode != 0 && !Is950() && !Is310B() && left >= 0 && left < kSelectScratchBytes) {
        Report("ub_overflow", site, "Select needs ", kSelectScratchBytes,
               " B of UB left free in this mode, but the buffers leave only ", left, " B.")
            .severity = "warning";
    }
}

}  // namespace

void CompareLanes(const Call& call, Relation relation, const Lanes& lanes, const Operand& bits, const Operand& first,
                  const Operand& second) {
    VectorCall vector(call);
    vector.NeedNumbers(first);
    LaneIterator iterator(vector.site, lanes, {0, StridedSize(first), StridedSize(second)},
                          IsTensor(bits) && !Is950() && !Is310B() ? Masking::kIgnored : Masking::kUsual);
    vector.use.by_count = lanes.by_count;
    vector.use.mode = NameIn(kRelationNames, relation);
    if (lanes.by_count && !Is950() && iterator.end % iterator.per_repeat != 0) {
        Report("compare_count", vector.site, call.operation, " is given ", iterator.end * first.size, " B.");
        iterator.end -= Is310B() ? 0 : iterator.end % iterator.per_repeat;
    }
    vector.Run(bits, IsTensor(bits) ? CeilDiv(iterator.end, 8) : 0, {&first, &second}, [&] {
        iterator.ForEach([&](int64_t lane, int64_t count) {
            const Side left = SideOf(vector, first, iterator.Offset(1, lane), count);
            const Side right = SideOf(vector, second, iterator.Offset(2, lane), count);
            const int64_t bit = IsTensor(bits) ? lane % 8 : lane % iterator.per_repeat;
            const Cells into =
                IsTensor(bits) ? vector.Write(bits, lane / 8, CeilDiv(bit + count, 8)) : SideOf(vector, {}, 0, 0).cells;
            CompareStretch(relation, first.type, left, right,
                           IsTensor(bits) ? count : std::min(count, iterator.per_repeat - bit), into, bit);
        });
    });
}

void SelectLanes(const Call& call, int mode, const Lanes& lanes, const Operand& dst, const Operand& bits,
                 const Operand& first, const Operand& second) {
    if (mode == 1 && Is950() && IsTensor(bits) && IsTensor(first) && IsTensor(second)) {
        SelectLanes(call, mode, lanes, dst, bits, first, FirstElement(call, second));
        return;
    }
    VectorCall vector(call);
    CheckSelect(call, vector.site, mode, dst);
    Operand mask = bits;
    if (mode != 0 && !IsTensor(bits)) {
        uint32_t address = 0;
        std::memcpy(&address, core->compare_register.data(), sizeof(address));
        mask = {Operand::Kind::kTensor, Type::kU8, 1, PlaceOf(address)};
    }
    mask.size = 1;
    const LaneIterator iterator(vector.site, lanes, {dst.size, StridedSize(first), StridedSize(second)});
    const int64_t period = mode == 0 ? iterator.per_repeat : INT64_MAX;  // mode 0 uses the same bits for each repeat
    vector.use.by_count = lanes.by_count;
    CheckOverlap(vector.site, iterator, dst, 1, first);
    CheckOverlap(vector.site, iterator, dst, 2, second);
    vector.Run(dst, iterator.Extent(0), {&first, &second, &bits}, [&] {
        const Side choices = SideOf(vector, mask, 0, CeilDiv(std::min(iterator.end, period), 8));
        iterator.ForEach([&](int64_t lane, int64_t count) {
            const Side left = SideOf(vector, first, iterator.Offset(1, lane), count);
            const Side right = SideOf(vector, second, iterator.Offset(2, lane), count);
            const Cells into = vector.Write(dst, iterator.Offset(0, lane), count * dst.size);
            const int64_t wrap = mode == 0 ? period - 1 : -1;
            std::vector<uint8_t> flags(count);
            std::vector<int64_t> undecided;
            for (int64_t index = 0; index < count; ++index) {
                flags[index] = static_cast<uint8_t>(BitAt(choices.cells.data, (lane + index) & wrap));
            }
            for (int64_t index = 0; choices.has_unset && index < count; ++index) {
                if (BitAt(choices.cells.shadow, (lane + index) & wrap)) {
                    undecided.push_back(index);
                }
            }
            Choose(into, dst.size, flags, left, right);
            for (const int64_t index : undecided) {
                MarkAll(into + (index * dst.size), dst.size, true);
            }
        });
    });
}

void SelectByBytes(const Call& call, int64_t count, const Operand& dst, const Operand& conditions, const Operand& first,
                   const Operand& second) {
    VectorCall vector(call);
    CheckSelect(call, vector.site, 0, dst);
    const int64_t lanes = NarrowOrReport(vector.site, "count", As<uint32_t>(count));
    vector.Run(dst, lanes * dst.size, {&first, &second, &conditions}, [&] {
        const Cells choices = vector.Read(conditions, 0, lanes);
        const std::vector<uint8_t> undecided(choices.shadow, choices.shadow + lanes);
        std::vector<uint8_t> flags(lanes);
        std::transform(choices.data, choices.data + lanes, flags.begin(), [](uint8_t byte) { return byte != 0; });
        const Side left = SideOf(vector, first, 0, lanes);
        const Side right = SideOf(vector, second, 0, lanes);
        const Cells into = vector.Write(dst, 0, lanes * dst.size);
        Choose(into, dst.size, flags, left, right);
        for (int64_t lane = 0; lane < lanes; ++lane) {
            if (undecided[lane] != 0) {
                MarkAll(into + (lane * dst.size), dst.size, true);
            }
        }
    });
}

void ReadCompareRegister(const Call& call, const Operand& dst) {
    VectorCall vector(call);
    vector.dst_alignment = 16;
    vector.Run(dst, 16, {}, [&] { Move(vector.Write(dst, 0, 16), SideOf(vector, {}, 0, 0).cells, 16); });
}

void WriteCompareRegister(const Call& call, const Operand& src) {
    VectorCall vector(call);
    vector.Run({}, 0, {}, [&] { Move(SideOf(vector, {}, 0, 0).cells, vector.Read(src, 0, 16), 16); });
}

}  // namespace tilescope
