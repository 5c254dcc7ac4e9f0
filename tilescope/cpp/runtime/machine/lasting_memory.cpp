// A program's device memory outlasts a launch, so its shadows are handed in before a run and taken out after it.
#include <array>
#include <cstring>
#include <vector>

#include "gm.h"

namespace tilescope {
namespace {

using Range = std::array<int64_t, 2>;

struct TensorState {  // abi.py mirrors this
    const Range* unset;
    int64_t unset_count;
    int64_t stored_to;
    int64_t element;
};

}  // namespace

extern "C" void tilescope_mark_unset(int64_t index, const Range* ranges, int64_t count) {
    Tensor& tensor = gm.tensors[index];
    tensor.data = nullptr;  // it is no mere input, so a loop that reads it may be waiting for another core
    for (const Range* range = ranges; range != ranges + count; ++range) {
        const auto [start, stop] = *range;
        std::memset(tensor.address + start, poison, stop - start);
        tensor.unset[stop] = {start};
    }
}

extern "C" void tilescope_mark_unwanted(int64_t index, const Range* ranges, int64_t count) {
    gm.tensors[index].unwanted.assign(ranges, ranges + count);
}

extern "C" void tilescope_tensor_state(int64_t index, TensorState* state) {
    static std::vector<Range> unset;
    const Tensor& tensor = gm.tensors[index];
    unset.clear();
    for (const auto& [stop, stretch] : tensor.unset) {
        unset.push_back({stretch.start, stop});
    }
    *state = {unset.data(), static_cast<int64_t>(unset.size()), tensor.stored_to ? 1 : 0,
              static_cast<int64_t>(tensor.element)};
}

void NoteElement(const void* address, Type element) {
    if (InGm(address)) {
        Tensor& tensor = *Locate(-1, {static_cast<uint8_t*>(const_cast<void*>(address))}, 0).tensor;
        tensor.element = tensor.element == Type::kOther ? element : tensor.element;
    }
}

}  // namespace tilescope
