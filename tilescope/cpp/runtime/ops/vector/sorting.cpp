// Sorting records of 8 B, from the greatest score down. Of equal scores, the earlier comes first.
#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "numbers.h"
#include "vector_call.h"

namespace tilescope {
namespace {

constexpr int64_t kRecordBytes = 8;
constexpr int64_t kIndexAt = 4;

struct Record {
    std::array<uint8_t, kRecordBytes> data{};
    std::array<uint8_t, kRecordBytes> shadow{};
    float score = 0;

    Cells AsCells() { return {data.data(), shadow.data()}; }
    void ReadScore(Type type) { Widen({type, data.data()}, 0, 1, &score); }
};

// NaN is the greatest, so an unset score comes to the front, where it is most likely to be seen.
bool GoesBefore(const Record& first, const Record& second) {
    return first.score > second.score || (std::isnan(first.score) && !std::isnan(second.score));
}

void PutRecords(Cells into, std::vector<Record>& records) {
    for (Record& record : records) {
        Move(into, record.AsCells(), kRecordBytes);
        into = into + kRecordBytes;
    }
}

void CheckSortable(const Call& call, const Operand& scores) {
    if (run.request.architecture == 200 || (scores.type != Type::kHalf && scores.type != Type::kFloat)) {
        Lacks(call, "sorting this element type, or the 310P's region proposals");
    }
}

std::vector<Record> Merge(const std::array<std::vector<Record>, 4>& runs, bool stops_early) {
    std::vector<Record> merged;
    core->merged = {};
    while (true) {
        int best = -1;
        for (int index = 0; index < 4; ++index) {
            const auto taken = static_cast<size_t>(core->merged[index]);
            if (taken < runs[index].size() &&
                (best < 0 || GoesBefore(runs[index][taken], runs[best][core->merged[best]]))) {
                best = index;
            }
        }
        if (best < 0) {
            return merged;
        }
        merged.push_back(runs[best][core->merged[best]++]);
        if (stops_early && static_cast<size_t>(core->merged[best]) == runs[best].size()) {
            return merged;
        }
    }
}

}  // namespace

void SortRecords(const Call& call, int64_t count, int64_t run_length, const Operand& dst, const Operand& scores,
                 const Operand& indices) {
    VectorCall vector(call);
    CheckSortable(call, scores);
    vector.Run(dst, count * kRecordBytes, {&scores, &indices}, [&] {
        const Cells from_scores = vector.Read(scores, 0, count * scores.size);
        const Cells from_indices = vector.Read(indices, 0, count * indices.size);
        std::vector<Record> records(count);
        for (int64_t index = 0; index < count; ++index) {
            Move(records[index].AsCells(), from_scores + (index * scores.size), scores.size);
            Move(records[index].AsCells() + kIndexAt, from_indices + (index * indices.size), indices.size);
            records[index].ReadScore(scores.type);
        }
        for (auto start = records.begin(); start != records.end(); start += run_length) {
            std::stable_sort(start, start + run_length, GoesBefore);
        }
        PutRecords(vector.Write(dst, 0, count * kRecordBytes), records);
    });
}

void MergeRecords(const Call& call, const Operand& dst, const SortedRuns& runs) {
    VectorCall vector(call);
    CheckSortable(call, dst);
    std::array<int64_t, 4> lengths{};
    int64_t bytes = 0;
    for (int index = 0; index < 4; ++index) {
        lengths[index] = ((runs.valid_bits >> index) & 1) != 0 ? runs.lengths[index] : 0;
        bytes += lengths[index] * kRecordBytes;
    }
    const int64_t repeats =
        runs.valid_bits == 15 && !runs.stops_early ? runs.repeats : std::min<int64_t>(runs.repeats, 1);
    vector.Run(dst, runs.stops_early ? kRecordBytes : repeats * bytes, {}, [&] {
        for (int64_t repeat = 0; repeat < repeats; ++repeat) {
            std::array<std::vector<Record>, 4> records;
            for (int index = 0; index < 4; ++index) {
                for (int64_t at = 0; at < lengths[index] * kRecordBytes; at += kRecordBytes) {
                    Record& record = records[index].emplace_back();
                    Move(record.AsCells(), vector.Read(runs.runs[index], (repeat * bytes) + at, kRecordBytes),
                         kRecordBytes);
                    record.ReadScore(dst.type);
                }
            }
            std::vector<Record> merged = Merge(records, runs.stops_early);
            const int64_t written = static_cast<int64_t>(merged.size()) * kRecordBytes;
            PutRecords(
                runs.stops_early ? vector.WriteElsewhere(dst, 0, written) : vector.Write(dst, repeat * bytes, written),
                merged);
        }
    });
}

int64_t MergedFrom(const Call& call, int run_index) {
    Enter(call);
    if (!WithValues()) {
        Stop(Ending::kNeedsValues);
    }
    Join(Pipe::kScalar, Snapshot(Pipe::kVector));
    return core->merged[run_index];
}

void SplitRecords(const Call& call, int64_t count, const Operand& scores, const Operand& indices, const Operand& src) {
    VectorCall vector(call);
    CheckSortable(call, scores);
    vector.Run(scores, count * scores.size, {&src, &indices}, [&] {
        const Cells from = vector.Read(src, 0, count * kRecordBytes);
        const Cells to_scores = vector.Write(scores, 0, count * scores.size);
        const Cells to_indices = vector.WriteElsewhere(indices, 0, count * indices.size);
        for (int64_t index = 0; index < count; ++index) {
            Move(to_scores + (index * scores.size), from + (index * kRecordBytes), scores.size);
            Move(to_indices + (index * indices.size), from + (index * kRecordBytes) + kIndexAt, indices.size);
        }
    });
}

}  // namespace tilescope
