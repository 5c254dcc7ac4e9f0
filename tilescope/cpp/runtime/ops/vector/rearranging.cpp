// Calls that move elements to other places in UB. Their shadows go with them.
#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "lane_iterator.h"
#include "vector_call.h"

namespace tilescope {
namespace {

// A copy of a source, since the destination may overlap it.
class Held {
  public:
    Held(Cells from, int64_t bytes) : data_(from.data, from.data + bytes), shadow_(from.shadow, from.shadow + bytes) {}
    Cells At(int64_t byte) { return {data_.data() + byte, shadow_.data() + byte}; }

  private:
    std::vector<uint8_t> data_;
    std::vector<uint8_t> shadow_;
};

// The entry of a tensor of byte offsets, or -1 if it is unset.
int64_t OffsetAt(Cells offsets, int64_t index) {
    uint32_t offset = 0;
    uint32_t unset = 0;
    std::memcpy(&offset, offsets.data + (index * 4), 4);
    std::memcpy(&unset, offsets.shadow + (index * 4), 4);
    return unset != 0 ? -1 : int64_t{offset};
}

// An offset may lead anywhere in UB, into another buffer too, and lanes that are never stored often do. So one that
// leaves its buffer only gives what is there, and is a fault if that is unset and is used, or if it leaves UB.
void Fetch(VectorCall& vector, Cells into, const Operand& src, int64_t offset, int64_t bytes) {
    const int64_t at = src.place.at + offset;
    if (offset >= 0 && (InsideBuffer(src.place, offset, bytes) || at + bytes > RoundUp(UbBytes(), 1024))) {
        Move(into, vector.Read(src, offset, bytes), bytes);
        return;
    }
    const Cells stray = offset < 0 ? Cells{} : Touch(vector.site, Use::kVectorRead, src.place, offset, bytes);
    if (stray.data != nullptr) {
        Move(into, stray, bytes);
    } else {
        std::memset(into.data, poison, bytes);
        MarkAll(into, bytes, true);
    }
}

void TransposeOnce(VectorCall& vector, const BlockLists& lists, int64_t dst_offset, int64_t src_offset) {
    const int64_t size = lists.src[0].size;
    std::vector<Held> rows;
    for (const Operand& src : lists.src) {
        CheckAligned(vector.site, src.place, kBlock);
        rows.emplace_back(vector.Read(src, src_offset, kBlock), kBlock);
    }
    // The 16 blocks are a matrix of 16 rows. Bytes take half of each block; 32-bit columns fill two blocks each.
    const int64_t per_block = std::min<int64_t>(kBlock / size, 16);
    const int64_t src_start = size == 1 && lists.src_high ? 16 : 0;
    const int64_t dst_start = size == 1 && lists.dst_high ? 16 : 0;
    for (int64_t block = 0; block < 16; ++block) {
        CheckAligned(vector.site, lists.dst[block].place, kBlock);
        const Cells into = vector.WriteElsewhere(lists.dst[block], dst_offset + dst_start, per_block * size);
        for (int64_t index = 0; index < per_block; ++index) {
            const int64_t position = (block * per_block) + index;
            Move(into + (index * size), rows[position % 16].At(src_start + (position / 16 * size)), size);
        }
    }
}

}  // namespace

void GatherLanes(const Call& call, const Lanes& lanes, const Operand& dst, const Operand& src, const Operand& offsets,
                 uint32_t base) {
    VectorCall vector(call);
    const LaneIterator iterator(vector.site, lanes, {dst.size, 0, 0});
    vector.use.by_count = lanes.by_count;
    Demand(call, base % dst.size == 0, "needs a base that is a multiple of the element's size");
    vector.Run(dst, iterator.Extent(0), {&src, &offsets}, [&] {
        iterator.ForEach([&](int64_t lane, int64_t count) {
            const Cells from = vector.Read(offsets, lane * 4, count * 4);
            const Cells into = vector.Write(dst, iterator.Offset(0, lane), count * dst.size);
            for (int64_t done = 0; done < count; done += iterator.per_repeat) {  // each is read before it is written
                std::array<uint8_t, 2 * kRepeatBytes> held;
                const Cells repeat{held.data(), held.data() + kRepeatBytes};
                const int64_t part = std::min(count - done, iterator.per_repeat);
                for (int64_t index = 0; index < part; ++index) {
                    const int64_t offset = OffsetAt(from, done + index);
                    const int64_t at = static_cast<uint32_t>(offset + base) / dst.size * int64_t{dst.size};
                    const int64_t into_dst = src.place.at + at - dst.place.at - iterator.Offset(0, lane);
                    if (offset >= 0 && into_dst >= 0 && into_dst < done * dst.size &&
                        src.place.slot == dst.place.slot) {
                        Report("partial_overlap", vector.site, "Gather reads bytes that its earlier repeats write.");
                    }
                    Fetch(vector, repeat + (index * dst.size), src, offset < 0 ? -1 : at, dst.size);
                }
                Move(into + (done * dst.size), repeat, part * dst.size);
            }
        });
    });
}

void ScatterLanes(const Call& call, const Lanes& lanes, const Operand& dst, const Operand& src, const Operand& offsets,
                  uint32_t base) {
    VectorCall vector(call);
    const LaneIterator iterator(vector.site, lanes, {src.size, 0, 0});
    vector.Run(dst, iterator.end > 0 ? dst.size : 0, {&src, &offsets}, [&] {
        iterator.ForEach([&](int64_t lane, int64_t count) {
            const Cells to = vector.Read(offsets, lane * 4, count * 4);
            const Cells from = vector.Read(src, iterator.Offset(0, lane), count * src.size);
            for (int64_t index = 0; index < count; ++index) {
                const int64_t offset = OffsetAt(to, index);
                if (offset < 0) {
                    Report("uninitialised_read", vector.site, "Scatter writes at offsets that nothing had written.");
                } else {
                    Move(vector.WriteElsewhere(dst, offset + base, dst.size), from + (index * src.size), src.size);
                }
            }
        });
    });
}

void FillBlocks(const Call& call, UncheckedInt repeats, Strides strides, const Operand& dst, const Operand& src,
                const Operand& offsets) {
    VectorCall vector(call);
    const int64_t blocks = 8 * NarrowOrReport(vector.site, "repeatTime", repeats);
    const int64_t block_stride = std::max<int64_t>(NarrowOrReport(vector.site, "dstBlkStride", strides.block), 1);
    const int64_t repeat_stride = blocks > 8 ? NarrowOrReport(vector.site, "dstRepStride", strides.repeat) : 0;
    const auto start_of = [&](int64_t block) {
        return ((block / 8 * repeat_stride) + (block % 8 * block_stride)) * kBlock;
    };
    vector.Run(dst, blocks == 0 ? 0 : start_of(blocks - 1) + kBlock, {&src, &offsets}, [&] {
        const Operand& table = IsTensor(offsets) ? offsets : src;
        Held entries(vector.Read(table, 0, blocks * table.size), blocks * table.size);
        for (int64_t block = 0; block < blocks; ++block) {
            const Cells into = vector.Write(dst, start_of(block), kBlock);
            if (IsTensor(offsets)) {
                Fetch(vector, into, src, OffsetAt(entries.At(0), block), kBlock);
            }
            for (int64_t at = 0; !IsTensor(offsets) && at + src.size <= kBlock; at += src.size) {
                Move(into + at, entries.At(block * src.size), src.size);
            }
        }
    });
}

void BroadcastTo(const Call& call, int rank, const uint32_t* dst_shape, const uint32_t* src_shape, const Operand& dst,
                 const Operand& src) {
    VectorCall vector(call);
    constexpr int64_t kMostElements = int64_t{1} << 30;
    int64_t count = 1;
    int64_t src_count = 1;
    for (int axis = 0; axis < rank; ++axis) {
        if (src_shape[axis] != 1 && src_shape[axis] != dst_shape[axis]) {
            Lacks(call, "Broadcast between these shapes");
        }
        count = std::min(count * dst_shape[axis], kMostElements);
        src_count = std::min(src_count * src_shape[axis], count);
    }
    const int64_t size = dst.size;
    vector.Run(dst, count * size, {&src}, [&] {
        Held from(vector.Read(src, 0, src_count * size), src_count * size);
        const Cells into = vector.Write(dst, 0, count * size);
        const int64_t columns = rank > 0 ? dst_shape[rank - 1] : 1;
        const int64_t piece = rank > 0 ? src_shape[rank - 1] : 1;
        for (int64_t start = 0; start < count; start += columns) {
            int64_t source = 0;
            int64_t stride = piece;
            int64_t row = start / columns;
            for (int axis = rank - 2; axis >= 0; --axis) {
                source += row % src_shape[axis] * stride;
                stride *= src_shape[axis];
                row /= dst_shape[axis];
            }
            for (int64_t column = 0; column < columns; column += piece) {
                Move(into + ((start + column) * size), from.At(source * size), piece * size);
            }
        }
    });
}

void BroadcastAlong(const Call& call, int rank, int axis, const uint32_t* dst_shape, const uint32_t* src_shape,
                    const Operand& dst, const Operand& src, const Operand* shared) {
    Terms terms{"", scratch::kUnpromised, shared};
    if (!Is950()) {
        const int64_t rows = rank == 2 ? dst_shape[0] : 1;
        const int64_t columns = dst_shape[rank - 1];
        const int64_t given = int64_t{src_shape[rank - 1]} * (rank == 2 ? src_shape[0] : 1);
        const int64_t width = std::max(dst.size, 2);  // bytes go by way of half
        const bool spreads = given != 1 && given != rows * columns;
        Demand(call, rank <= 2 && axis < 2, "takes only one or two axes");
        Demand(call, !spreads || axis != 0 || columns * width % kBlock == 0,
               "along axis 0 needs rows that fill whole blocks of 32 B");
        Demand(call, !spreads || axis != 1 || !Is310P() || rows * width % kBlock == 0,
               "along axis 1 needs a source that fills whole blocks of 32 B");
        terms.need = scratch::Broadcast(given, rows, columns, axis == 1, dst.size);
    }
    BroadcastTo(With(call, terms), rank, dst_shape, src_shape, dst, src);
}

void TransposeMatrices(const Call& call, int64_t count, Matrix shape, const Operand& dst, const Operand& src) {
    VectorCall vector(call);
    const int64_t each = shape.rows * shape.columns;
    const int64_t bytes = count * std::min<int64_t>(each, UINT32_MAX) * dst.size;
    vector.Run(dst, bytes, {&src}, [&] {
        Held from(vector.Read(src, 0, bytes), bytes);
        const Cells into = vector.Write(dst, 0, bytes);
        for (int64_t index = 0; index < count * each; ++index) {
            const int64_t within = index % each;
            const int64_t source = index - within + (within % shape.rows * shape.columns) + (within / shape.rows);
            Move(into + (index * dst.size), from.At(source * dst.size), dst.size);
        }
    });
}

void TransposeBlocks(const Call& call, const BlockLists& lists) {
    VectorCall vector(call);
    if (lists.src[0].size > 4) {
        Lacks(call, "this call for this element type");
    }
    const int64_t repeats = NarrowOrReport(vector.site, "repeatTimes", lists.repeats);
    const int64_t dst_stride = NarrowOrReport(vector.site, "dstRepStride", lists.dst_stride) * kBlock;
    const int64_t src_stride = NarrowOrReport(vector.site, "srcRepStride", lists.src_stride) * kBlock;
    vector.Run(lists.dst[0], repeats == 0 ? 0 : kBlock, {}, [&] {
        for (int64_t repeat = 0; repeat < repeats; ++repeat) {
            const int64_t step = repeats == 1 ? 1 : repeat;  // a lone repeat starts one stride in
            TransposeOnce(vector, lists, step * dst_stride, step * src_stride);
        }
    });
}

}  // namespace tilescope
