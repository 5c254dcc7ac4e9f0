// A block that has passed a limit is either slow or endless. An endless one has long since moved anything new.
#include <algorithm>
#include <array>
#include <set>

#include "../record/recorder.h"
#include "core.h"
#include "gm.h"
#include "guards.h"

namespace tilescope {
namespace {

constexpr int64_t kFewestStalledRows = 10000;

const Tensor* TensorOf(const Row& row) {
    for (const Tensor& tensor : gm.tensors) {
        if (row.tensor >= 0 && (row.tensor == tensor.loaded_as || row.tensor == tensor.stored_as)) {
            return &tensor;
        }
    }
    return nullptr;
}

}  // namespace

int64_t StalledSince() {
    const auto count = static_cast<int64_t>(recorder.rows.size());
    std::set<std::array<int64_t, 4>> seen;
    int64_t since = 0;
    for (int64_t index = 0; index < count; ++index) {
        const Row& row = recorder.rows[index];
        const Tensor* tensor = TensorOf(row);
        const bool is_inside = tensor != nullptr && row.offset >= 0 && row.offset < tensor->bytes;
        const bool is_earlier = index < core->first_row;
        if (is_earlier || (is_inside && seen.insert({row.core, row.site, row.tensor, row.offset}).second)) {
            since = index + 1;
        }
        if (since > count / 2) {
            return -1;
        }
    }
    return count - since >= kFewestStalledRows ? since : -1;
}

bool PollsGm(int64_t first_row) {
    bool reads_what_others_write = false;
    bool stores = false;
    for (auto row = recorder.rows.begin() + first_row; row != recorder.rows.end(); ++row) {
        const Tensor* tensor = TensorOf(*row);
        stores |= row->kind == Kind::kStore || row->kind == Kind::kScalarStore;
        reads_what_others_write |= tensor != nullptr && OthersMayWrite(*tensor);
    }
    return reads_what_others_write && !stores;
}

}  // namespace tilescope
