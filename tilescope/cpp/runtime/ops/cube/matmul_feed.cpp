#include "matmul_feed.h"

#include <algorithm>

#include "../copy/copies.h"

namespace tilescope::cube {

Halves::Halves(const Call& call, const char* name, Memory memory, Arena& arena, int64_t count, int64_t bytes)
    : first_(Reserve(call, memory, arena, {count}, {bytes})), freed_(count) {
    recorder.buffer_names[SlotOf(first_)->buffer] = name;
}

Place Halves::At(int64_t half) const {
    return {first_.at + (half * first_.bytes), first_.slot + static_cast<int32_t>(half), first_.bytes};
}

int64_t Halves::TakeNext(Pipe writer) {
    const int64_t half = next_++ % Count();
    Join(writer, freed_[half]);
    return half;
}

Feed::Feed(const MatmulState& state, bool is_left, Arena& l1)
    : is_left_(is_left),
      loads_many_(state.loads_many),
      base_lines_(is_left ? state.tiling.baseM : state.tiling.baseN),
      base_depth_(state.tiling.baseK),
      input_(is_left ? state.a : state.b),
      values_(is_left ? Lines::kRowsInPanel : Lines::kColumnsInPanel) {
    const auto& tiling = state.tiling;
    const int64_t depth = is_left ? tiling.depthA1 : tiling.depthB1;
    const int64_t k_steps = std::clamp<int64_t>(is_left ? tiling.stepKa : tiling.stepKb, 1, depth);
    const bool holds_all_k = k_steps * base_depth_ >= tiling.singleCoreK;
    const int64_t steps = holds_all_k ? std::min<int64_t>(is_left ? tiling.stepM : tiling.stepN, depth / k_steps) : 1;
    const int64_t block_bytes = base_lines_ * base_depth_ * WidthOf(input_.factor) / 8;
    held_lines_ = steps * base_lines_;
    held_depth_ = k_steps * base_depth_;
    if (!input_.in_l1) {
        constexpr int64_t kMostHalves = 4096;
        l1_ = {state.made,
               is_left ? "A in L1" : "B in L1",
               Memory::kL1,
               l1,
               std::min(depth / (steps * k_steps), kMostHalves),
               steps * k_steps * block_bytes};
    }
    Arena l0;
    l0_ = {state.made, is_left ? "A's base block" : "B's base block",           is_left ? Memory::kL0A : Memory::kL0B,
           l0,         std::clamp(is_left ? tiling.dbL0A : tiling.dbL0B, 1, 2), block_bytes};
}

void Feed::Restart(const MatmulState& state) {
    input_ = is_left_ ? state.a : state.b;
    lines_ = is_left_ ? state.m : state.n;
    depth_ = state.k;
    whole_lines_ = is_left_ ? state.tiling.M : state.tiling.N;
    whole_depth_ = is_left_ ? state.tiling.Ka : state.tiling.Kb;
    if (input_.in_l1) {  // which holds the core's share alone
        whole_lines_ = lines_;
        whole_depth_ = depth_;
    }
    held_.assign(l1_.Count(), {});
    values_corner_ = {-1, -1};
}

// A burst of ND is part of a row, and one of NZ is part of a column of fractals.
Feed::Bursts Feed::BurstsOf(Extent lines, Extent depth) const {
    const int64_t bits = WidthOf(input_.factor);
    const auto [rows, columns] = LiesAlongK() ? std::pair(lines, depth) : std::pair(depth, lines);
    if (!input_.is_nz) {
        const int64_t pitch = LiesAlongK() ? whole_depth_ : whole_lines_;
        return {((rows.first * pitch) + columns.first) * bits / 8, rows.count, CeilDiv(columns.count * bits, 8),
                pitch * bits / 8};
    }
    const int64_t stride = RoundUp(LiesAlongK() ? whole_lines_ : whole_depth_, kLines) * kBlock;
    const int64_t first = columns.first / LineOf(bits);
    return {(first * stride) + (rows.first * kBlock), CeilDiv(columns.first + columns.count, LineOf(bits)) - first,
            rows.count * kBlock, stride};
}

void Feed::NoteLoads(int site, const Place& into, Extent lines, Extent depth) const {
    const int64_t line_step = loads_many_ ? lines.count : base_lines_;
    const int64_t depth_step = loads_many_ ? depth.count : base_depth_;
    for (int64_t line = 0; line < lines.count; line += line_step) {
        for (int64_t k = 0; k < depth.count; k += depth_step) {
            const Bursts bursts = BurstsOf({lines.first + line, std::min(line_step, lines.count - line)},
                                           {depth.first + k, std::min(depth_step, depth.count - k)});
            const Global from{input_.tensor.global.home, input_.tensor.global.offset + bursts.offset};
            NoteLoad(site, input_.tensor.in_gm ? Locate(site, from, 1) : Spot{}, into, bursts.count, bursts.length,
                     bursts.stride);
        }
    }
}

void Feed::Bring(int site, Extent lines, Extent depth) {
    const std::pair corner{lines.first / held_lines_ * held_lines_, depth.first / held_depth_ * held_depth_};
    int64_t half = std::find_if(held_.begin(), held_.end(), [&](const Held& held) { return held.corner == corner; }) -
                   held_.begin();
    if (!input_.in_l1 && half == l1_.Count()) {
        half = l1_.TakeNext(Pipe::kLoad);
        NoteLoads(site, l1_.At(half), {corner.first, std::min(held_lines_, lines_ - corner.first)},
                  {corner.second, std::min(held_depth_, depth_ - corner.second)});
        held_[half] = {corner, Snapshot(Pipe::kLoad)};
    }
    if (!input_.in_l1) {
        Join(Pipe::kLoadL0, held_[half].filled);
    }
    in_l0_ = l0_.TakeNext(Pipe::kLoadL0);
    NoteMove(site, l0_.At(in_l0_), Pipe::kLoadL0,
             CeilDiv(lines.count, kLines) * CeilDiv(depth.count, LineOf(WidthOf(input_.factor))), kFractal);
    if (input_.in_l1) {
        const Bursts bursts = BurstsOf(lines, depth);
        for (int64_t burst = 0; burst < bursts.count; ++burst) {
            Reach(site, Use::kMoveRead, input_.tensor.place, bursts.offset + (burst * bursts.stride), bursts.length);
        }
    } else {
        l1_.Release(half, Pipe::kLoadL0);
    }
    Join(Pipe::kCube, Snapshot(Pipe::kLoadL0));
}

const Lines& Feed::Values(int site, Extent lines, Extent depth) {
    if (std::exchange(values_corner_, {lines.first, depth.first}) == std::pair(lines.first, depth.first)) {
        return values_;
    }
    values_.Resize(lines.count, depth.count);
    origin_ = -1;
    const int64_t bits = WidthOf(input_.factor);
    const Bursts bursts = BurstsOf(lines, depth);
    const Extent columns = LiesAlongK() ? depth : lines;
    const auto put = [&](Cells cells, int64_t row, int64_t column, int64_t count) {
        values_.Put(input_.factor, cells.data, cells.shadow, LiesAlongK() ? row : column, LiesAlongK() ? column : row,
                    count, LiesAlongK());
    };
    std::vector<uint8_t> bytes(2 * bursts.length);
    for (int64_t burst = 0; burst < bursts.count; ++burst) {
        const int64_t offset = bursts.offset + (burst * bursts.stride);
        Cells cells{bytes.data(), bytes.data() + bursts.length};
        if (input_.tensor.in_gm) {
            const Spot spot =
                Locate(site, {input_.tensor.global.home, input_.tensor.global.offset + offset}, bursts.length);
            origin_ = LoadBurst(cells, spot, bursts.length) ? site : origin_;
        } else {
            const Place& place = input_.tensor.place;
            CheckInsideBuffer(site, place, offset, bursts.length, "reads");
            const Cells inside = core->Own(MemoryOf(place)).Reach(place.at + offset, bursts.length);
            cells = inside.data == nullptr ? cells : inside;
            origin_ = AnyUnset(cells.shadow, bursts.length) ? site : origin_;
        }
        if (!input_.is_nz) {
            put(cells, burst, 0, columns.count);
            continue;
        }
        const int64_t start = ((columns.first / LineOf(bits)) + burst) * LineOf(bits);
        const int64_t first = std::max(start, columns.first);
        const int64_t count = std::min(start + LineOf(bits), columns.first + columns.count) - first;
        for (int64_t row = 0; row < bursts.length / kBlock; ++row) {
            put(cells + ((row * kBlock) + ((first - start) * bits / 8)), row, first - columns.first, count);
        }
    }
    return values_;
}

}  // namespace tilescope::cube
