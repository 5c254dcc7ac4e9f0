#include "fixpipe.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "../copy/copies.h"
#include "../vector/vector_call.h"
#include "unit_flags.h"

namespace tilescope::cube {
namespace {

constexpr int64_t kMostColumns = 4095;
constexpr int64_t kMostNdRows = 8192;

// A scale is a float of 19 bits, a shift at bit 32 that bit 36 turns on, an offset at 37, and at 46 the result's sign.
float Scaled(uint32_t bits, Type from, const Outgoing& block, uint64_t scale) {
    const auto sum = static_cast<int32_t>(bits);
    const bool shifts = ((scale >> 36U) & 1U) != 0;
    const int32_t shifted = shifts ? std::clamp(sum >> (1 + ((scale >> 32U) & 15U)), -32768, 32767) : sum;
    const float value = from == Type::kFloat ? __builtin_bit_cast(float, bits) : static_cast<float>(shifted);
    const float product =
        block.relu && value < 0 ? 0 : value * __builtin_bit_cast(float, static_cast<uint32_t>(scale) & 0xFFFFE000U);
    if (block.element.size != 1) {
        return product;
    }
    const auto offset = static_cast<float>(static_cast<int>(((scale >> 37U) & 511U) ^ 256U) - 256);
    const float result = std::clamp(std::rint(product), -256.0F, 255.0F) + offset;
    const bool is_signed = ((scale >> 46U) & 1U) != 0;
    return is_signed ? std::clamp(result, -128.0F, 127.0F) : std::clamp(result, 0.0F, 255.0F);
}

void ConvertRun(const Outgoing& block, const Sums& sums, int64_t row, int64_t first, int64_t count, Cells to) {
    const int64_t size = block.element.size;
    const uint32_t* bits = &sums.bits[(row * sums.pitch) + first];
    const uint8_t* unset = &sums.unset[(row * sums.pitch) + first];
    const auto scale_at = [&](int64_t at) { return block.scales + ((first + at) * int64_t{sizeof(uint64_t)}); };
    static std::vector<uint32_t> changed;
    if (block.scaling != Scaling::kNone || block.relu) {
        changed.resize(count);
        for (int64_t at = 0; at < count; ++at) {
            uint64_t scale = block.scale;
            if (block.scaling == Scaling::kByColumn) {
                std::memcpy(&scale, scale_at(at).data, sizeof(scale));
            }
            const uint32_t positive = static_cast<int32_t>(bits[at]) < 0 ? 0 : bits[at];
            changed[at] =
                block.scaling == Scaling::kNone ? positive : BitsOf(Scaled(bits[at], sums.type, block, scale));
        }
        bits = changed.data();
    }
    if (size == kSumBytes) {
        std::memcpy(to.data, bits, count * size);
    } else if (size == 1) {
        std::transform(bits, bits + count, to.data,
                       [](uint32_t one) { return Converted<int32_t>(__builtin_bit_cast(float, one)); });
    } else {
        CastArray(Rounding::kEven, count, {block.element.type, to.data}, {Type::kFloat, const_cast<uint32_t*>(bits)});
    }
    const bool may_be_unset = block.scaling == Scaling::kByColumn || AnyUnset(unset, count);
    for (int64_t at = 0; may_be_unset && at < count; ++at) {
        const bool lacks_scale = block.scaling == Scaling::kByColumn && AnyUnset(scale_at(at).shadow, sizeof(uint64_t));
        MarkAll(to + (at * size), size, unset[at] != 0 || lacks_scale);
    }
}

bool Converts(int site, const Operand& element, const Operand& sums, Conversion conversion) {
    const bool is_byte = element.type == Type::kI8 || element.type == Type::kU8;
    const bool keeps = conversion.from == Type::kOther && element.type == sums.type && element.size == kSumBytes;
    if (keeps || (conversion.from == sums.type && conversion.to == (is_byte ? Type::kI8 : element.type))) {
        return true;
    }
    Report("device_rule", site, OperationAt(site),
           "'s quantPre does not lead from the type in L0C to the destination's. It is never "
           "inferred: float to half, for one, needs F322F16.");
    run.skipped_work = true;
    return false;
}

}  // namespace

Cells Outgoing::Converted(const Sums& sums) const {
    static std::vector<uint8_t> bytes;
    bytes.assign(2 * Bursts() * Length(), 0);
    const Cells cells{bytes.data(), bytes.data() + (bytes.size() / 2)};
    const int64_t run_length = width == 0 ? n : width;
    for (int64_t first = 0; first < std::min(n, sums.n); first += run_length) {
        for (int64_t row = 0; row < std::min(m, sums.m); ++row) {
            ConvertRun(*this, sums, row, first, std::min(run_length, sums.n - first),
                       cells + (((first * m) + (row * run_length)) * element.size));
        }
    }
    return cells;
}

Spot NoteStore(int site, const Place& sums, Global to, const Outgoing& block) {
    const Spot spot = LocateStore(site, to);
    Row row{0,           Kind::kStore,   site,           spot.tensor->stored_as,
            spot.offset, block.Bursts(), block.Length(), block.Bursts() > 1 ? block.stride : 0};
    row.flags = kFixpipeFlag | (core->atomic == Atomic::kNone ? 0 : kAtomicFlag);
    Note(row, sums, Pipe::kFix);
    ++run.progress;
    return spot;
}

void StoreBlock(Spot to, const Outgoing& block, const Sums& sums) {
    const Cells cells = block.Converted(sums);
    for (int64_t burst = 0; burst < block.Bursts(); ++burst) {
        StoreBurst({to.tensor, to.offset + (burst * block.stride)}, cells + (burst * block.Length()), block.Length(),
                   {0, core->last_row, block.origin});
    }
}

void WriteBlock(int site, Use use, const Place& to, int64_t offset, const Outgoing& block, const Sums& sums) {
    const Cells cells = WithValues() ? block.Converted(sums) : Cells{};
    for (int64_t burst = 0; burst < block.Bursts(); ++burst) {
        if (const Cells into = Reach(site, use, to, offset + (burst * block.stride), block.Length());
            into.data != nullptr) {
            Move(into, cells + (burst * block.Length()), block.Length());
        }
    }
    PassOrigin(to, block.origin);
}

void DrainSums(const Call& call, const Anywhere& dst, const Operand& element, const Operand& src, const Drain& drain) {
    const int site = Enter(call);
    if (!core->is_cube || !IsIn(site, "source", src.place, {Memory::kL0C}) ||
        !Converts(site, element, src, drain.conversion) ||
        (!dst.in_gm && !IsIn(site, "destination", dst.place, {Memory::kL1}))) {
        return;
    }
    Outgoing block{element, InRange(site, "mSize", drain.m, 0, drain.to_nd ? kMostNdRows : UINT16_MAX),
                   InRange(site, "nSize", drain.n, 0, kMostColumns)};
    const int64_t matrices = drain.to_nd ? NarrowOrReport(site, "ndNum", drain.matrices) : 1;
    if (block.m * block.n == 0) {
        return;
    }
    block.width = drain.to_nd ? 0 : NzWidth(element.size, drain.splits_channels);
    block.stride = NarrowOrReport(site, "dstStride", drain.target_stride) * (drain.to_nd ? element.size : kBlock);
    block.relu = drain.relu;
    block.scaling = drain.conversion.scaling;
    block.scale = drain.scale;
    block.origin = OriginOf(src.place);
    CheckAligned(site, src.place, kSumLine);
    const int64_t columns = CeilDiv(block.n, kLines);
    const int64_t stride = columns == 1 ? 0 : NarrowOrReport(site, "srcStride", drain.source_stride) * kSumLine;
    const int64_t source_step =
        matrices < 2 ? 0 : NarrowOrReport(site, "srcNdStride", drain.source_matrix_stride) * kLines * kSumLine;
    const int64_t target_step =
        matrices < 2 ? 0 : NarrowOrReport(site, "dstNdStride", drain.target_matrix_stride) * element.size;
    // Of bytes, pairs of fractals are merged, and one that is left over stays 16 wide.
    const int64_t left_over = block.width > kLines && columns % 2 == 1 ? block.n - ((columns - 1) * kLines) : 0;
    static Sums sums;
    const auto drain_part = [&](Outgoing part, int64_t first_column, int64_t from, int64_t to) {
        const UnitFlags flags{site,
                              drain.unit_flag,
                              src.place.at + from + (first_column / kLines * stride),
                              CeilDiv(part.n, kLines),
                              part.m * kSumLine,
                              stride};
        flags.AwaitFull();
        const Spot spot =
            dst.in_gm ? NoteStore(site, src.place, {dst.global.home, dst.global.offset + to}, part) : Spot{};
        if (!dst.in_gm) {
            NoteMove(site, src.place, Pipe::kFix, part.Bursts(), part.Length(), kFixpipeFlag);
        }
        flags.HandBack();
        bool is_in_reach = true;
        sums.Clear(src.type, part.m, part.n);
        for (int64_t column = 0; column < part.n; column += kLines) {
            const Cells cells = Reach(site, Use::kFixRead, src.place,
                                      from + ((first_column + column) / kLines * stride), part.m * kSumLine);
            is_in_reach &= cells.data != nullptr;
            if (is_in_reach) {
                sums.ReadFrom(cells, column);
            }
        }
        if (part.scaling == Scaling::kByColumn) {
            const bool has_scales = IsIn(site, "tensor of scales", drain.scales, {Memory::kL1, Memory::kFixpipe});
            part.scales = has_scales ? Reach(site, Use::kFixRead, drain.scales, first_column * 8, part.n * 8) : Cells{};
            is_in_reach &= part.scales.data != nullptr;
        }
        if (is_in_reach && dst.in_gm) {
            StoreBlock(spot, part, sums);
        } else if (is_in_reach) {
            WriteBlock(site, Use::kFixWrite, dst.place, to, part, sums);
        }
    };
    Outgoing last = block;
    last.n = left_over;
    last.width = kLines;
    block.n -= left_over;
    for (int64_t matrix = 0; matrix < matrices && block.n > 0; ++matrix) {
        drain_part(block, 0, matrix * source_step, matrix * target_step);
    }
    if (left_over > 0) {
        drain_part(last, block.n, 0, block.Bursts() * block.stride);
    }
}

}  // namespace tilescope::cube
