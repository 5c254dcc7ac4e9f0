// The first values of each row in order, with their indices.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "rows.h"

namespace tilescope {
namespace {

constexpr int64_t kMergedElement = 8;

std::vector<int64_t> RankedPositions(const Ranking& ranking, const Array& row, int64_t count) {
    std::vector<long double> keys(count);  // which hold any int64
    Widen(row, 0, count, keys.data());
    std::vector<int64_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](int64_t one, int64_t other) {
        if (std::isnan(keys[one]) != std::isnan(keys[other])) {
            return std::isnan(keys[one]) == ranking.nan_first;
        }
        return ranking.descends ? keys[one] > keys[other] : keys[one] < keys[other];
    });
    return order;
}

int64_t ResultPitch(const Ranking& ranking, const Operand& tensor) {
    return RoundUp(ranking.kept * tensor.size, ranking.pads_rows ? kBlock : 1);
}

void PutIndices(RowCall& rows, const Ranking& ranking, int64_t row, const std::vector<int64_t>& order,
                const Operand& indices, bool unset) {
    const auto length = static_cast<int64_t>(order.size());
    const bool is_finished = rows.Get(ranking.finished, row, 1)[0].value != 0;
    const Cells into = rows.WriteElsewhere(indices, row * ResultPitch(ranking, indices), ranking.kept * indices.size);
    MarkAll(into, ranking.kept * indices.size, unset && !is_finished);
    for (int64_t rank = 0; rank < ranking.kept; ++rank) {
        const Cells index = into + (rank * indices.size);
        if (IsTensor(ranking.given_indices) && !is_finished && !unset) {
            const int64_t position = (row * ranking.given_pitch) + order[rank];
            Move(index, rows.Read(ranking.given_indices, position * indices.size, indices.size), indices.size);
        } else {
            std::memcpy(index.data, is_finished ? &length : &order[rank], indices.size);
        }
    }
}

}  // namespace

void RankRows(const Call& call, Matrix shape, const Ranking& ranking, const Operand& values, const Operand& indices,
              const Operand& src) {
    RowCall rows(call, values, src);
    if (ranking.kept < 0 || ranking.kept > shape.columns) {
        Lacks(call, "TopK with a k that is not within its row");
    }
    const int64_t size = src.size;
    rows.Run(values, SpanOf(shape.rows, ranking.kept * size, ResultPitch(ranking, values)), {&src, &indices}, [&] {
        for (int64_t row = 0; row < shape.rows && ranking.kept > 0; ++row) {
            const Cells from = rows.Read(src, row * shape.pitch * size, shape.columns * size);
            const bool unset = rows.read_unset;  // which might have had any rank
            const std::vector<int64_t> order = RankedPositions(ranking, {src.type, from.data}, shape.columns);
            const std::vector<uint8_t> held(from.data, from.data + (shape.columns * size));
            if (ranking.merges) {
                const int64_t bytes = ranking.kept * kMergedElement;
                MarkAll(rows.WriteElsewhere(values, 0, bytes), bytes, true);
            }
            const Cells into = rows.Write(values, row * ResultPitch(ranking, values), ranking.kept * size);
            for (int64_t rank = 0; rank < ranking.kept; ++rank) {
                std::memcpy(into.data + (rank * size), &held[order[rank] * size], size);
            }
            MarkAll(into, ranking.kept * size, unset);
            if (IsTensor(indices)) {
                PutIndices(rows, ranking, row, order, indices, unset);
            }
        }
    });
}

}  // namespace tilescope
