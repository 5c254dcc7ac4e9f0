// Casts to and from int4b_t.
#include <algorithm>
#include <vector>

#include "../../machine/core.h"
#include "rows.h"

namespace tilescope {
namespace {

void PackNibbles(RowCall& rows, Rounding rounding, int64_t count, const Operand& dst, const Operand& src) {
    const Cells from = rows.Read(src, 0, count * src.size);
    std::vector<int8_t> wholes(count);
    CastArray(rounding, count, {Type::kI8, wholes.data()}, {src.type, from.data});
    const auto value = [&](int64_t lane) { return std::clamp<int>(wholes[lane], -8, 7) & 0xF; };
    const auto shadow = [&](int64_t lane) { return AnyUnset(from.shadow + (lane * src.size), src.size) ? 0xF : 0; };
    const Cells into = rows.Write(dst, 0, count / 2);
    for (int64_t lane = 0; lane < count; lane += 2) {
        into.data[lane / 2] = value(lane) | (value(lane + 1) << 4);
        into.shadow[lane / 2] = shadow(lane) | (shadow(lane + 1) << 4);
    }
}

void UnpackNibbles(RowCall& rows, int64_t count, const Operand& dst, const Operand& src) {
    const Cells from = rows.Read(src, 0, count / 2);
    Reals numbers;
    for (int64_t lane = 0; lane < count; ++lane) {
        const auto nibble = [lane](const uint8_t* bytes) { return (bytes[lane / 2] >> (lane % 2 * 4)) & 0xF; };
        numbers.emplace_back((nibble(from.data) ^ 8) - 8, nibble(from.shadow) != 0);
    }
    rows.Put(dst, 0, numbers);
}

}  // namespace

void ConvertNibbles(const Call& call, Rounding rounding, int64_t count, const Operand& dst, const Operand& src) {
    const bool packs = dst.type == Type::kOther;
    RowCall rows(call, packs ? src : dst, {});
    (packs ? rows.use.target : rows.use.source) = "int4b";
    rows.use.mode = NameIn(kRoundingNames, rounding);
    const int64_t lanes = NarrowOrReport(rows.site, "count", As<uint32_t>(count));
    if (lanes % 2 != 0) {
        Lacks(call, "a Cast of an odd number of int4b_t");
    }
    rows.Run(dst, packs ? lanes / 2 : lanes * dst.size, {&src},
             [&] { packs ? PackNibbles(rows, rounding, lanes, dst, src) : UnpackNibbles(rows, lanes, dst, src); });
}

void ConvertRepeatedNibbles(const Call& call, Rounding rounding, const Lanes& lanes, const Operand& dst,
                            const Operand& src) {
    const auto& [to, from, unused] = lanes.strides;
    if (!lanes.sets_mask || core->counter_mode || lanes.mask.bits != nullptr || to.block.value != 1 ||
        from.block.value != 1) {
        Lacks(call, "a Cast of int4b_t by a mask of bits, by SetVectorMask or with gaps between blocks");
    }
    const auto moved = [](Operand tensor, int64_t blocks) {
        tensor.place.at += blocks * kBlock;
        return tensor;
    };
    for (int64_t repeat = 0; repeat < lanes.times.value; ++repeat) {
        ConvertNibbles(call, rounding, lanes.mask.count, moved(dst, repeat * to.repeat.value),
                       moved(src, repeat * from.repeat.value));
    }
}

}  // namespace tilescope
