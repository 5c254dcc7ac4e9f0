// A scalar loop may make millions of accesses. Until the core's next other call their order decides nothing, so each
// site keeps only the set of bytes that it has touched, which then becomes a few rows.
#include <algorithm>

#include "../machine/core.h"
#include "../machine/guards.h"
#include "recorder.h"

namespace tilescope {
namespace {

bool IsLike(const ScalarWork& work, const Row& row) {
    const Row& own = work.row;
    return own.site == row.site && own.kind == row.kind && own.tensor == row.tensor && own.buffer == row.buffer;
}

ScalarWork& WorkLike(const Row& row) {
    std::vector<ScalarWork>& open = recorder.scalar_work;
    size_t& index = recorder.sites[row.site].scalar_work;
    if (index >= open.size() || !IsLike(open[index], row)) {
        index =
            std::find_if(open.begin(), open.end(), [&](const auto& work) { return IsLike(work, row); }) - open.begin();
    }
    if (index == open.size()) {
        open.push_back({row});
    }
    ++open[index].count;
    return open[index];
}

}  // namespace

bool AddScalarRow(const Row& row, bool is_inside) {
    WorkLike(row).spans.Add(row.offset, row.length);
    SourcePlace::Reach& reach = recorder.sites[row.site].reach;
    if (!is_inside) {
        return false;
    }
    if (reach.core != core->number || reach.tensor != row.tensor) {
        reach = {core->number, row.tensor, row.offset, row.offset};
        return true;
    }
    const bool is_farther = row.offset < reach.low || row.offset > reach.high;
    reach.low = std::min(reach.low, row.offset);
    reach.high = std::max(reach.high, row.offset);
    return is_farther;
}

void AddScalarAccess(int site, Use use, const Place& place, int64_t at, int64_t bytes) {
    const Access access = AccessOf(use, place);
    Row row{0, Kind::kScalarWork, site};
    row.buffer = access.buffer;
    ScalarWork& work = WorkLike(row);
    work.access = access;
    work.spans.Add(at, bytes);
}

void EndScalarWork() {
    recorder.graph.EndOp();
    for (ScalarWork& work : recorder.scalar_work) {
        if (work.row.kind == Kind::kScalarWork) {
            work.access.op = static_cast<int32_t>(AppendRow(work.row));
            Issue(Pipe::kScalar, work.count);
            recorder.graph.AddAccesses(work.access, work.spans);
            continue;
        }
        for (const Spans::Strided& part : work.spans.Folded()) {
            Row row = work.row;
            row.offset = part.offset;
            row.bursts = part.bursts;
            row.length = part.length;
            row.stride = part.stride;
            AppendRow(row);
            Issue(Pipe::kScalar, std::exchange(work.count, 0));
        }
    }
    recorder.scalar_work.clear();
}

}  // namespace tilescope
