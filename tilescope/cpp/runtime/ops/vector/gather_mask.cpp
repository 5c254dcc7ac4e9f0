// GatherMask, Interleave and DeInterleave.
#include <algorithm>

#include "vector_call.h"

namespace tilescope {
namespace {

bool PatternKeeps(uint64_t pattern, int64_t lane) {
    return pattern <= 2 ? lane % 2 == static_cast<int64_t>(pattern) - 1
                        : pattern == 7 || lane % 4 == static_cast<int64_t>(pattern) - 3;
}

}  // namespace

uint64_t KeepLanes(const Call& call, const Operand& dst, const Operand& src, const MaskedGather& gather) {
    VectorCall vector(call);
    const int site = vector.site;
    const bool is_given = IsTensor(gather.pattern);
    if (is_given && !WithValues()) {
        Stop(Ending::kNeedsValues);
    }
    const int64_t lanes = gather.counts ? NarrowOrReport(site, "mask", gather.lanes) : kRepeatBytes / src.size;
    // In counter mode, the 310P takes the mask as the whole count.
    const int64_t repeats = gather.counts && Is310P() ? 1 : NarrowOrReport(site, "repeatTimes", gather.repeats);
    const int64_t block_stride = NarrowOrReport(site, "src0BlockStride", gather.source.block) * kBlock;
    const int64_t repeat_stride =
        repeats > 1 ? NarrowOrReport(site, "src0RepeatStride", gather.source.repeat) * kBlock : 0;
    const int64_t pattern_stride =
        repeats > 1 && is_given ? NarrowOrReport(site, "src1RepeatStride", gather.pattern_stride) * kBlock : 0;
    int64_t kept = 0;
    for (int64_t lane = 0; !WithValues() && lane < 4; ++lane) {
        kept += PatternKeeps(gather.pattern.bits, lane) ? repeats * ((lanes + 3 - lane) / 4) : 0;
    }
    vector.Run(dst, kept * dst.size, {}, [&] {
        CheckAligned(site, dst.place, kBlock);
        CheckAligned(site, src.place, kBlock);
        for (int64_t repeat = 0; repeat < repeats; ++repeat) {
            const Cells bits =
                is_given ? vector.Read(gather.pattern, repeat * pattern_stride, CeilDiv(lanes, 8)) : Cells{};
            for (int64_t lane = 0; lane < lanes; ++lane) {
                if (!(is_given ? BitAt(bits.data, lane) : PatternKeeps(gather.pattern.bits, lane))) {
                    continue;
                }
                const int64_t byte = lane * src.size;
                const Cells from = vector.Read(
                    src, (repeat * repeat_stride) + (byte / kBlock * block_stride) + (byte % kBlock), src.size);
                recorder.rows.back().length = recorder.rows.back().pitch = (kept + 1) * dst.size;  // known only now
                const Cells into = vector.Write(dst, kept++ * dst.size, dst.size);
                Move(into, from, dst.size);
                if (is_given && BitAt(bits.shadow, lane)) {
                    MarkAll(into, dst.size, true);
                }
            }
        }
    });
    core->counter_mode = false;
    return kept;
}

void InterleaveLanes(const Call& call, bool merges, int64_t count, const Operand (&targets)[2],
                     const Operand (&sources)[2]) {
    VectorCall vector(call);
    const int64_t each = static_cast<uint32_t>(NarrowOrReport(vector.site, "count", As<int32_t>(count)));
    const int64_t size = targets[0].size;
    vector.Run(targets[0], each * size, {&targets[1], &sources[0]}, [&] {
        const Cells from[2] = {vector.Read(sources[0], 0, each * size), vector.Read(sources[1], 0, each * size)};
        const Cells into[2] = {vector.Write(targets[0], 0, each * size),
                               vector.WriteElsewhere(targets[1], 0, each * size)};
        for (int64_t index = 0; index < 2 * each; ++index) {
            const auto merged = [&](const Cells* halves) { return halves[index / each] + (index % each * size); };
            const auto apart = [&](const Cells* sides) { return sides[index % 2] + (index / 2 * size); };
            Move(merges ? merged(into) : apart(into), merges ? apart(from) : merged(from), size);
        }
    });
}

}  // namespace tilescope
