// Loads and stores of registers and masks.
#include <algorithm>
#include <array>

#include "../../record/recorder.h"
#include "../copy/scalars.h"
#include "function.h"
#include "lanes.h"

namespace tilescope {
namespace {

using Form = Distribution::Form;
constexpr int kBlocksOfARegister = kRegisterBytes / kBlock;

struct Bytes {
    std::array<uint8_t, size_t{2} * kRegisterBytes> data;
    std::array<uint8_t, size_t{2} * kRegisterBytes> shadow;

    Cells At(int64_t offset) { return Cells{data.data(), shadow.data()} + offset; }
};

void CopyCells(Cells to, Cells from, int64_t bytes) {
    for (int64_t byte = 0; byte < bytes; ++byte) {  // few, so that a call would cost more
        to.data[byte] = from.data[byte];
        to.shadow[byte] = from.shadow[byte];
    }
}

void RefuseUnknown(const Call& call, Distribution how) {
    if (how.form == Form::kUnknown) {
        Lacks(call, "the distributions that split or merge channels");
    }
}

int64_t BytesInUb(Distribution how, const Vector& vector) {
    // clang-format off
    switch (how.form) {
        case Form::kFirst: return how.size;
        case Form::kTwice: return kRegisterBytes / 2;
        case Form::kEveryOther: case Form::kDealt: return int64_t{2} * kRegisterBytes;
        case Form::kWidened: return int64_t{kRegisterBytes} * vector.count / how.factor;
        case Form::kBlock: return kBlock;
        case Form::kToBlocks: return int64_t{kBlocksOfARegister} * how.size;
        default: return int64_t{kRegisterBytes} * vector.count;
    }
    // clang-format on
}

// Which element in UB a lane of the distribution's size is loaded from, or -1 for none.
int ElementOfLane(Distribution how, int lane, int which_register) {
    // clang-format off
    switch (how.form) {
        case Form::kFirst: return 0;
        case Form::kTwice: return lane / 2;
        case Form::kEveryOther: case Form::kDealt: return (2 * lane) + which_register;
        case Form::kWidened: return lane % how.factor == 0 ? lane / how.factor : -1;
        case Form::kBlock: return lane % static_cast<int>(kBlock);
        default: return lane * how.size / static_cast<int>(kBlock);
    }
    // clang-format on
}

// Calls `visit` with the first lane and the count of each run of lanes that are on, or whose bit is unset.
template <typename Visit>
void ForEachRun(const Register& mask, int first, int stop, int step, Visit visit) {
    while (first < stop) {
        const bool is_unset = IsUnset(mask, first * step);
        const bool is_on = is_unset || IsOn(mask, first * step);
        int next = first + 1;
        while (next < stop && IsUnset(mask, next * step) == is_unset &&
               (is_unset || IsOn(mask, next * step) == is_on)) {
            ++next;
        }
        if (is_on) {
            visit(first, next - first, is_unset);
        }
        first = next;
    }
}

// Lanes `first` to `stop` lie in a row in `from`, each of `size` bytes, and go to `offset`.
void WriteMasked(UbAccess& access, const Register& mask, int first, int stop, int step, int size, int64_t offset,
                 Cells from, int source) {
    ForEachRun(mask, first, stop, step, [&](int lane, int count, bool is_unset) {
        const int64_t skipped = int64_t{lane - first} * size;
        if (is_unset && !WithValues()) {
            return;
        }
        if (is_unset) {  // nothing tells whether the device stores these
            std::memset(from.shadow + skipped, kUnset, int64_t{count} * size);
        }
        access.Write(offset + skipped, int64_t{count} * size, from + skipped, is_unset ? mask.unset_source : source);
        access.NoteLanes(lane, count, kRegisterBytes / step, size, offset + skipped);
    });
}

// One bit for each `256 / (8 * bytes)` of the mask's.
Bytes PackedMask(const Register& mask, int bytes) {
    Bytes packed{};
    const int step = kRegisterBytes / (8 * bytes);
    for (int bit = 0; bit < 8 * bytes; ++bit) {
        packed.data[bit / 8] |= (IsOn(mask, bit * step) ? 1U : 0U) << (bit % 8);
        packed.shadow[bit / 8] |= (IsUnset(mask, bit * step) ? 1U : 0U) << (bit % 8);
    }
    return packed;
}

// The bytes land at once. But those of a last partial block count as unset until the device would store them.
void WriteUnaligned(UbAccess& access, PartBlock& part, int64_t bytes, Cells from, int source) {
    if (bytes == 0) {
        return;
    }
    access.Write(0, bytes, from, source);
    const int64_t end = access.at + bytes;
    const bool goes_on = part.held > 0 && part.held_at + part.held == access.at;
    const int64_t first = goes_on ? part.held_at : access.at;
    const Cells cells = WithValues() ? core->Ub().Reach(first, end - first) : Cells{};
    if (cells.data == nullptr) {
        return;
    }
    std::memcpy(cells.shadow, part.shadow, access.at - first);
    part.held_at = std::max(first, end / kBlock * kBlock);
    part.held = end - part.held_at;
    std::memcpy(part.shadow, cells.shadow + (part.held_at - first), part.held);
    std::memset(cells.shadow + (part.held_at - first), kUnset, part.held);
}

}  // namespace

void LoadRegister(const Call& call, Distribution how, Address src, const Vector& dst, const Vector& other) {
    RefuseUnknown(call, how);
    const int64_t bytes = BytesInUb(how, dst);
    UbAccess access(call, src, std::min(bytes, kBlock), dst.parts);
    if (!WithValues()) {
        return;
    }
    Bytes loaded;
    Elements first = Elements::Zeros(dst);
    access.Read(0, bytes, kBlock, how.form == Form::kPlain ? first.At(0) : loaded.At(0));
    first.source = access.source;
    for (int which = 0; which < (other.parts == nullptr ? 1 : 2); ++which) {
        for (int lane = 0; how.form != Form::kPlain && lane * how.size < first.lanes * first.size; ++lane) {
            if (const int element = ElementOfLane(how, lane, which); element >= 0) {
                CopyCells(first.At(0) + (int64_t{lane} * how.size), loaded.At(int64_t{element} * how.size), how.size);
            }
        }
        first.WriteTo(which == 0 ? dst : other);
    }
}

void StoreRegister(const Call& call, Distribution how, Address dst, const Register& mask, const Vector& src,
                   const Vector& other) {
    RefuseUnknown(call, how);
    const int64_t bytes = BytesInUb(how, src);
    UbAccess access(call, dst, std::min(bytes, kBlock), src.parts);
    Elements first(src);
    const int size = how.size == 0 || (how.form == Form::kPlain && src.size == 8) ? src.size : how.size;
    const int step = size * how.factor / src.count;
    Bytes stored;
    if (how.form == Form::kFirst) {
        access.Write(0, size, first.At(0), first.source);
        access.NoteLanes(0, 1, kRegisterBytes / size, size, 0);
    } else if (how.form == Form::kDealt) {
        Elements second(other);
        for (int64_t element = 0; element * size < bytes; ++element) {
            CopyCells(stored.At(element * size), (element % 2 == 0 ? first : second).At(0) + (element / 2 * size),
                      size);
        }
        access.Write(0, bytes, stored.At(0), std::max(first.source, second.source));
        access.NoteLanes(0, kRegisterBytes / size, kRegisterBytes / size, 2 * size, 0);
    } else {
        for (int64_t offset = 0; how.factor > 1 && offset < bytes; offset += size) {
            CopyCells(stored.At(offset), first.At(0) + (offset * how.factor), size);
        }
        WriteMasked(access, mask, 0, kRegisterBytes / step, step, size, 0, how.factor > 1 ? stored.At(0) : first.At(0),
                    first.source);
    }
}

void LoadBlocks(const Call& call, Address src, int64_t stride, const Register& mask, const Vector& dst) {
    UbAccess access(call, src, kBlock, dst.parts);
    Elements loaded = Elements::Zeros(dst);
    for (int64_t block = 0; block < kBlocksOfARegister; ++block) {
        const uint8_t* bits = &mask.bytes[block * kBlock];
        if (std::any_of(bits, bits + kBlock, [](uint8_t bit) { return (bit & 1U) != 0; })) {
            access.Read(block * stride * kBlock, kBlock, block == 0 ? kBlock : 0, loaded.At(0) + (block * kBlock));
        }
    }
    loaded.source = access.source;
    loaded.WriteTo(dst);
}

void StoreBlocks(const Call& call, Address dst, int64_t stride, const Register& mask, const Vector& src) {
    UbAccess access(call, dst, kBlock, src.parts);
    Elements stored(src);
    const int lanes = static_cast<int>(kBlock) / src.size;
    for (int block = 0; block < kBlocksOfARegister; ++block) {
        WriteMasked(access, mask, block * lanes, (block + 1) * lanes, src.size, src.size, block * stride * kBlock,
                    stored.At(block * lanes), stored.source);
    }
}

void GatherElements(const Call& call, Address base, int size, const Vector& indices, const Register& mask,
                    const Vector& dst) {
    UbAccess access(call, base, size, dst.parts);
    const Elements places(indices);
    Elements loaded = Elements::Zeros(dst);
    for (int lane = 0; WithValues() && lane < std::min(loaded.lanes, places.lanes); ++lane) {
        if (places.UnsetBits(lane) != 0) {
            loaded.Set(lane, 0, true);
            loaded.Inherit(places.source);
        } else if (IsOn(mask, lane * MaskStep(dst))) {
            const int64_t index = static_cast<int32_t>(places.Bits(lane));
            access.Read(index * size, size, lane == 0 ? size : 0, loaded.At(lane));
        }
    }
    loaded.Inherit(access.source);
    loaded.WriteTo(dst, {&mask});
}

void GatherBlocks(const Call& call, Address base, const Vector& offsets, const Register& mask, const Vector& dst) {
    UbAccess access(call, base, kBlock, dst.parts);
    const Elements places(offsets);
    Elements loaded = Elements::Zeros(dst);
    for (int block = 0; WithValues() && block < kBlocksOfARegister; ++block) {
        const Cells cells = loaded.At(0) + (block * kBlock);
        if (places.UnsetBits(block) != 0) {
            std::memset(cells.shadow, kUnset, kBlock);
        } else if (IsOn(mask, block * MaskStep(offsets))) {  // a block obeys the bit of its offset
            access.Read(places.Integer(block), kBlock, block == 0 ? kBlock : 0, cells);
        }
    }
    loaded.source = std::max(access.source, places.source);
    loaded.WriteTo(dst);
}

void ScatterElements(const Call& call, Address base, const Vector& indices, const Register& mask, const Vector& src) {
    UbAccess access(call, base, src.size, src.parts);
    const Elements places(indices);
    Elements stored(src);
    const int spacing = src.size == 1 ? 2 : 1;  // of bytes, only the even ones are stored
    const int lanes = std::min(stored.lanes / spacing, places.lanes);
    for (int lane = 0; WithValues() && lane < lanes; ++lane) {
        const int bit = lane * spacing * MaskStep(src);
        if (!IsOn(mask, bit) && !IsUnset(mask, bit)) {
            continue;
        }
        if (places.UnsetBits(lane) != 0 || IsUnset(mask, bit)) {
            ReportUnsetRead(access.site, "its indices or its mask", std::max(places.source, mask.unset_source));
            continue;
        }
        const int64_t offset = int64_t{static_cast<int32_t>(places.Bits(lane))} * src.size;
        access.Write(offset, src.size, stored.At(lane * spacing), stored.source);
    }
    ForEachRun(mask, 0, lanes, spacing * MaskStep(src),
               [&](int lane, int count, bool /*is_unset*/) { access.NoteLanes(lane, count, lanes, 0, 0); });
}

void LoadMask(const Call& call, Address src, int bytes, Register& mask) {
    UbAccess access(call, src, std::min<int64_t>(bytes, kBlock), &mask);
    Bytes packed{};
    packed.shadow.fill(kUnset);
    access.Read(0, bytes, kBlock, packed.At(0));
    for (int bit = 0; bit < kRegisterBytes; ++bit) {
        const int from = bit * bytes / static_cast<int>(kBlock);
        mask.bytes[bit] = (packed.data[from / 8] >> (from % 8)) & 1U;
        mask.shadow[bit] = (packed.shadow[from / 8] >> (from % 8)) & 1U;
    }
    mask.unset_source = access.source;
}

void StoreMask(const Call& call, Address dst, int bytes, const Register& mask) {
    UbAccess(call, dst, bytes, &mask).Write(0, bytes, PackedMask(mask, bytes).At(0), mask.unset_source);
}

void PrepareUnaligned(const Call& call, PartBlock& part, Address src) {
    Instruction(call);
    part.loaded[0] = part.loaded[1] = UbOffsetOf(call, src) / kBlock;
}

void LoadUnaligned(const Call& call, PartBlock& part, Address src, int64_t step, const Vector& dst) {
    UbAccess access(call, src, 1, dst.parts);
    Elements loaded = Elements::Zeros(dst);
    const int64_t bytes = int64_t{kRegisterBytes} * dst.count;
    access.Read(0, bytes, dst.size, loaded.At(0));
    loaded.source = access.source;
    const int64_t block = access.at / kBlock;
    if (access.at % kBlock != 0 && block != part.loaded[0] && block != part.loaded[1]) {
        std::memset(loaded.At(0).shadow, kUnset, kBlock - (access.at % kBlock));  // they come from `part`
        loaded.source = access.site;
    }
    part.loaded[0] = (access.at + step) / kBlock;
    part.loaded[1] = (access.at + bytes) / kBlock;
    loaded.WriteTo(dst);
}

void StoreUnaligned(const Call& call, PartBlock& part, Address dst, int64_t bytes, const Vector& src) {
    UbAccess access(call, dst, 1, src.parts);
    Elements stored(src);
    const int lanes = static_cast<int>(std::min<int64_t>(bytes / src.size, stored.lanes));
    WriteUnaligned(access, part, int64_t{lanes} * src.size, stored.At(0), stored.source);
    access.NoteLanes(0, lanes, stored.lanes, src.size, 0);
}

void StoreSqueezed(const Call& call, PartBlock& part, Address base, bool advances, const Vector& src) {
    RegisterState& state = VectorUnit();
    StoreUnaligned(call, part, static_cast<const volatile uint8_t*>(base) + state.squeezed_bytes, state.last_squeezed,
                   src);
    state.squeezed_bytes += advances ? state.last_squeezed : 0;
}

void StoreMaskUnaligned(const Call& call, PartBlock& part, Address dst, int bytes, const Register& mask) {
    UbAccess access(call, dst, bytes, &mask);
    WriteUnaligned(access, part, bytes, PackedMask(mask, bytes).At(0), mask.unset_source);
}

void FinishUnaligned(const Call& call, PartBlock& part) {
    if (Instruction(call) && part.held > 0) {
        std::memcpy(core->Ub().Reach(part.held_at, part.held).shadow, part.shadow, part.held);
    }
    part.held = 0;
}

}  // namespace tilescope
