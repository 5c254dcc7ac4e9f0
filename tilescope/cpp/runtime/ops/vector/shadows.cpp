#include "shadows.h"

#include <algorithm>
#include <vector>

#include "vector_call.h"

namespace tilescope {
namespace {

// Kernels clear unset bits with masks and shifts, so those are followed bit by bit.
uint64_t UnsetResult(Op op, const Inputs& inputs, int64_t lane) {
    const auto& [a, b, c] = inputs;
    const uint64_t unset_a = a.UnsetBits(lane);
    const uint64_t unset_b = b.UnsetBits(lane);
    const bool shifts = (op == Op::kShiftLeft || op == Op::kShiftRight) && unset_b == 0;
    if (op == Op::kAnd || op == Op::kOr) {
        const uint64_t flip = op == Op::kOr ? UINT64_MAX : 0;
        return (unset_a & unset_b) | (unset_a & (b.Bits(lane) ^ flip)) | (unset_b & (a.Bits(lane) ^ flip));
    }
    if ((op == Op::kSub || op == Op::kXor) && IsInteger(a.values.type) && a.values.data == b.values.data) {
        return 0;  // a way to make zeros
    }
    if (op == Op::kXor || op == Op::kNot) {
        return unset_a | unset_b;
    }
    if (shifts) {
        uint64_t shifted = unset_a;
        Apply(op, 1, {a.values.type, &shifted},
              {{{a.values.type, &shifted},
                {b.values.type, static_cast<uint8_t*>(b.values.data) + (b.values.is_scalar ? 0 : lane * b.size)},
                {}}});
        return shifted;
    }
    if (op == Op::kMul && IsInteger(a.values.type) && (a.IsSetZero(lane) || b.IsSetZero(lane))) {
        return 0;
    }
    return (unset_a | unset_b | c.UnsetBits(lane)) == 0 ? 0 : UINT64_MAX;
}

}  // namespace

void CarryShadow(Op op, const Inputs& inputs, int64_t count, Cells dst, int64_t size) {
    if (std::all_of(inputs.begin(), inputs.end(), [](const Input& input) { return input.shadow == nullptr; })) {
        MarkAll(dst, count * size, false);
        return;
    }
    std::vector<uint8_t> shadow(count * size);
    for (int64_t lane = 0; lane < count; ++lane) {
        const uint64_t unset = UnsetResult(op, inputs, lane);
        std::memcpy(&shadow[lane * size], &unset, size);
    }
    std::memcpy(dst.shadow, shadow.data(), shadow.size());
}

}  // namespace tilescope
