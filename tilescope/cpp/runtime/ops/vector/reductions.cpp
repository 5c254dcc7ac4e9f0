// Reductions. Sums are kept in double and rounded once, so they are a little more exact than the device's.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <vector>

#include "../../machine/made_up.h"
#include "lane_iterator.h"
#include "numbers.h"
#include "vector_call.h"

namespace tilescope {
namespace {

// A stretch of a tensor, widened.
template <typename W>
struct Numbers {
    std::vector<W> values;
    std::vector<uint8_t> unset;

    Numbers(VectorCall& vector, const Operand& tensor, int64_t offset, int64_t count) {
        const Cells cells = vector.Read(tensor, offset, count * tensor.size);
        values.resize(count);
        unset.resize(count);
        Widen({tensor.type, cells.data}, 0, count, values.data());
        for (int64_t lane = 0; vector.read_unset && lane < count; ++lane) {
            unset[lane] = static_cast<uint8_t>(AnyUnset(cells.shadow + (lane * tensor.size), tensor.size));
        }
    }
};

template <typename W>
struct Total {
    W value{};
    int64_t index = -1;  // of the first extreme
    bool unset = false;

    void Add(Fold fold, W next, int64_t at, bool is_unset) {
        using Wrapping = std::conditional_t<std::is_integral_v<W>, uint64_t, W>;
        unset |= is_unset;
        const bool seeks_least = fold == Fold::kMin || fold == Fold::kAll;
        const bool is_extreme = (seeks_least ? next < value : next > value) || (next != next && value == value);
        if (index >= 0 && (fold == Fold::kSum || fold == Fold::kMean)) {
            value = static_cast<W>(static_cast<Wrapping>(value) + static_cast<Wrapping>(next));
        } else if (index >= 0 && fold == Fold::kProduct) {
            value = static_cast<W>(static_cast<Wrapping>(value) * static_cast<Wrapping>(next));
        } else if (index < 0 || is_extreme) {
            value = next;
            index = at;
        }
    }

    void Put(Cells cells, const Operand& tensor) const {
        Narrow({tensor.type, cells.data}, 0, 1, &value);
        MarkAll(cells, tensor.size, unset);
    }
};

template <typename Work>
void WithTotal(Type type, Work work) {
    if (IsInteger(type)) {
        work(int64_t{});
    } else {
        work(double{});
    }
}

// Where a reduction's results go. An index has the width of an element, or 4 B when it comes alone.
struct Layout {
    int64_t group_lanes;
    int64_t groups_per_repeat;
    int64_t result_bytes;
    int64_t repeat_stride;  // in repeats' worth of results

    int64_t Offset(int64_t group) const {
        return ((group / groups_per_repeat * repeat_stride * groups_per_repeat) + (group % groups_per_repeat)) *
               result_bytes;
    }
};

Layout LayoutOf(int site, Group group, Result result, const Lanes& lanes, const LaneIterator& iterator,
                const Operand& dst) {
    const int64_t pair_bytes = result == Result::kIndex ? 4 : 2 * dst.size;
    const int64_t bytes = result == Result::kValue ? dst.size : pair_bytes;
    if (group == Group::kEverything) {
        return {INT64_MAX, 1, bytes, 0};
    }
    const int64_t part = group == Group::kBlock ? iterator.per_repeat / 8 : 2;
    const int64_t group_lanes = group == Group::kRepeat ? iterator.per_repeat : part;
    return {group_lanes, iterator.per_repeat / group_lanes, bytes,
            iterator.end > iterator.per_repeat ? NarrowOrReport(site, "dstRepStride", lanes.strides[0].repeat) : 0};
}

template <typename W>
void PutResult(Cells cells, const Total<W>& total, Result result, const Operand& dst) {
    if (result != Result::kIndex) {
        total.Put(cells + (result == Result::kIndexValue ? dst.size : 0), dst);
    }
    if (result != Result::kValue) {
        const Cells index = cells + (result == Result::kValueIndex ? dst.size : 0);
        const int64_t bytes = result == Result::kIndex ? 4 : dst.size;
        std::memcpy(index.data, &total.index, bytes);
        MarkAll(index, bytes, total.unset);
    }
}

// Whether a tree of sums over a stretch leaves half's range on its way to a total that lies within it.
bool OverflowsInPairs(const Numbers<double>& numbers, int64_t first, int64_t group_lanes) {
    constexpr double kLargest = 65504;
    const auto count = static_cast<int64_t>(numbers.values.size());
    const auto is_large = [&](double value) { return std::abs(value) * static_cast<double>(group_lanes) > kLargest; };
    if (std::none_of(numbers.values.begin(), numbers.values.end(), is_large)) {
        return false;
    }
    for (int64_t start = -(first % group_lanes); start < count; start += group_lanes) {
        std::array<double, kRepeatBytes / 2> sums{};
        for (int64_t lane = std::max<int64_t>(start, 0); lane < std::min(start + group_lanes, count); ++lane) {
            sums[lane - start] = numbers.unset[lane] != 0 ? NAN : numbers.values[lane];
        }
        bool overflows = false;
        for (int64_t width = group_lanes / 2; width > 0; width /= 2) {
            for (int64_t pair = 0; pair < width; ++pair) {
                sums[pair] = sums[2 * pair] + sums[(2 * pair) + 1];
                overflows |= std::abs(sums[pair]) > kLargest;
            }
        }
        if (overflows && std::abs(sums[0]) <= kLargest) {
            return true;
        }
    }
    return false;
}

// What the 950 and the 310B write for a block or a pair that the mask leaves out. The others write nothing.
double EmptyResult(Fold fold, Type type) {
    const double largest = Is310B() && type == Type::kHalf ? 65504 : INFINITY;
    const double extreme = fold == Fold::kMax ? -largest : largest;
    return fold == Fold::kSum ? 0 : extreme;
}

int64_t SharedBytes(Fold fold, const Lanes& lanes, const LaneIterator& iterator, int64_t size) {
    const bool sums_in_register = fold == Fold::kSum && lanes.by_count && IsA2();
    return Is950() || sums_in_register
               ? 0
               : CeilDiv(iterator.end, iterator.per_repeat) * size * (fold == Fold::kSum ? 1 : 2);
}

}  // namespace

void Reduce(const Call& call, Fold fold, Group group, Result result, const Lanes& lanes, const Operand& dst,
            const Operand& src, const Operand* shared) {
    VectorCall vector(call);
    vector.NeedNumbers(src);
    const LaneIterator iterator(vector.site, lanes, {0, src.size, 0});
    const Layout layout = LayoutOf(vector.site, group, result, lanes, iterator, dst);
    const bool fills =
        (Is950() || Is310B()) && group >= Group::kBlock && !core->counter_mode && iterator.LastLane() >= 0;
    const int64_t last_lane = fills ? iterator.end - 1 : iterator.LastLane();
    vector.use.by_count = lanes.by_count;
    vector.use.mode = group == Group::kRepeat && fold != Fold::kSum ? NameIn(kResultNames, result) : "";
    vector.dst_alignment = group == Group::kBlock ? 8 * dst.size : dst.size;
    vector.dst_alignment = group == Group::kPair ? kBlock : vector.dst_alignment;
    const int64_t bytes = last_lane < 0 ? 0 : layout.Offset(last_lane / layout.group_lanes) + layout.result_bytes;
    vector.Run(dst, bytes, {&src}, [&] {
        WithTotal(src.type, [&](auto wide) {
            using W = decltype(wide);
            std::vector<Total<W>> totals;
            iterator.ForEach([&](int64_t first, int64_t count) {
                const Numbers<W> numbers(vector, src, iterator.Offset(1, first), count);
                if constexpr (std::is_floating_point_v<W>) {
                    if (fold == Fold::kSum && src.type == Type::kHalf && dst.type == Type::kHalf &&
                        OverflowsInPairs(numbers, first,
                                         std::min({layout.group_lanes, iterator.per_repeat, kRepeatBytes / 2}))) {
                        Report("half_sum_overflow", vector.site, "A partial sum of ", call.operation,
                               " passes 65,504, though the total does not.");
                    }
                }
                totals.resize(((first + count - 1) / layout.group_lanes) + 1);
                for (int64_t lane = first; lane < first + count;) {
                    const int64_t start = lane - (lane % layout.group_lanes);
                    const int64_t stop = start + std::min(layout.group_lanes, first + count - start);
                    Total<W> total = totals[lane / layout.group_lanes];
                    for (; lane < stop; ++lane) {
                        total.Add(fold, numbers.values[lane - first], lane - start, numbers.unset[lane - first] != 0);
                    }
                    totals[start / layout.group_lanes] = total;
                }
            });
            if (shared != nullptr) {
                UseForResults(vector.site, *shared, SharedBytes(fold, lanes, iterator, src.size));
            }
            totals.resize(fills ? iterator.end / layout.group_lanes : totals.size());
            Total<W> overall;
            for (int64_t index = 0; index < static_cast<int64_t>(totals.size()); ++index) {
                if (totals[index].index >= 0) {
                    PutResult(vector.Write(dst, layout.Offset(index), layout.result_bytes), totals[index], result, dst);
                    overall.Add(fold, totals[index].value, (index * layout.group_lanes) + totals[index].index, false);
                } else if (fills) {
                    Total<double>{EmptyResult(fold, dst.type)}.Put(vector.Write(dst, layout.Offset(index), dst.size),
                                                                   dst);
                }
            }
            Narrow({dst.type, &core->reduce_register}, 0, 1, &overall.value);
            core->reduce_index = overall.index;
        });
    });
    if (group == Group::kEverything && (IsA2() || Is310P())) {  // there, the scalar pipe writes the result
        Join(Pipe::kScalar, Snapshot(Pipe::kVector));
    }
}

void ReadReduceRegister(const Call& call, const Operand& element, void* value, void* index) {
    NoteUse(Enter(call), element.type);
    if (!WithValues()) {
        MakeUp(&core->reduce_register, sizeof(core->reduce_register));
        MakeUp(&core->reduce_index, sizeof(core->reduce_index));
    }
    Join(Pipe::kScalar, Snapshot(Pipe::kVector));
    std::memcpy(value, &core->reduce_register, element.size);
    if (index != nullptr) {
        std::memcpy(index, &core->reduce_index, element.size);
    }
}

void ReduceAxis(const Call& call, Fold fold, bool along_rows, Matrix shape, const Operand& dst, const Operand& src) {
    VectorCall vector(call);
    vector.NeedNumbers(src);
    const int64_t results = along_rows ? shape.rows : shape.columns;
    const int64_t terms = along_rows ? shape.columns : shape.rows;
    vector.Run(dst, results * dst.size, {&src}, [&] {
        const Cells into = vector.Write(dst, 0, results * dst.size);
        WithTotal(src.type, [&](auto wide) {
            using W = decltype(wide);
            std::vector<Total<W>> totals(results);
            for (int64_t row = 0; row < shape.rows && terms > 0; ++row) {
                const Numbers<W> numbers(vector, src, row * shape.pitch * src.size, shape.columns);
                for (int64_t column = 0; column < shape.columns; ++column) {
                    totals[along_rows ? row : column].Add(fold, numbers.values[column], 0, numbers.unset[column] != 0);
                }
            }
            for (int64_t index = 0; index < results && terms > 0; ++index) {
                totals[index].value /= fold == Fold::kMean ? terms : 1;
                totals[index].Put(into + (index * dst.size), dst);
            }
        });
    });
}

void RunningSums(const Call& call, bool along_rows, Matrix shape, const Operand& dst, const Operand& last_row,
                 const Operand& src) {
    VectorCall vector(call);
    vector.NeedNumbers(src);
    const int64_t row_bytes = shape.columns * dst.size;
    vector.Run(dst, shape.rows * row_bytes, {&src, &last_row}, [&] {
        std::vector<Total<double>> totals;
        for (int64_t row = 0; row < shape.rows && shape.columns > 0; ++row) {
            const Numbers<double> numbers(vector, src, row * row_bytes, shape.columns);
            const Cells into = vector.Write(dst, row * row_bytes, row_bytes);
            totals.resize(shape.columns);
            Total<double> of_row;
            for (int64_t column = 0; column < shape.columns; ++column) {
                Total<double>& total = along_rows ? of_row : totals[column];
                total.Add(Fold::kSum, numbers.values[column], 0, numbers.unset[column] != 0);
                total.Put(into + (column * dst.size), dst);
            }
            if (row + 1 == shape.rows && IsTensor(last_row)) {
                Move(vector.WriteElsewhere(last_row, 0, row_bytes), into, row_bytes);
            }
        }
    });
}

}  // namespace tilescope
