// The scratch space of the high-level calls, in bytes, by the vendor's formulas. Hosts ask for it, and kernels need it.
#pragma once

#include <algorithm>
#include <cstdint>

namespace tilescope::scratch {

constexpr int64_t kRepeat = 256;

// With `minimum` a call works piece by piece, and with `maximum` all at once.
struct Size {
    int64_t minimum = 0;
    int64_t maximum = minimum;
};

constexpr int64_t Up(int64_t number, int64_t to) { return (number + to - 1) / to * to; }

// Which sources an element-wise call must not share with its destination. The reference forbids nearly all of them;
// `kHarms...` marks those for which the vendor's header also gives wrong results.
enum InPlace : uint8_t { kAllowed, kUnpromised, kHarmsFloats, kHarmsFirstFloat, kHarmsSecondFloat, kHarmsAll };

// An element-wise call needs some multiples of its operand's bytes, counted as one repeat at least.
struct Formula {
    int of_float = 0;
    int of_half = 0;
    InPlace in_place = kUnpromised;
    int reusing_float = of_float;  // with isReuseSource
    bool floats_write = true;      // some only divide by the size
    int float_on_950 = 0;          // bytes for each element, where the 950 needs any
    int half_on_950 = 0;
    int least = 0;  // if it works in less than Least would say

    constexpr int Factor(int64_t element, bool reuses = false) const {
        const int of_wide = reuses ? reusing_float : of_float;
        return element == 4 ? of_wide : of_half;
    }
    constexpr Size Of(int64_t count, int64_t element, bool reuses = false) const {
        return {Factor(element, reuses) * kRepeat, Factor(element, reuses) * std::max(count * element, kRepeat)};
    }
    // The vendor's headers work in less than they document, down to about this.
    constexpr int64_t Least(Size size, int64_t element) const {
        const int64_t usual = size.minimum / (element == 4 ? 2 : 4);
        return least > 0 ? std::min<int64_t>(least, usual) : usual;
    }
    constexpr Formula WorkingIn(int bytes) const {
        Formula frugal = *this;
        frugal.least = bytes;
        return frugal;
    }
    constexpr Size On950(int64_t count, int64_t element) const {
        return {count * (element == 4 ? float_on_950 : half_on_950)};
    }
};

// clang-format off
inline constexpr Formula
    kAcos{2, 6, kHarmsAll}, kAcosh{1, 2}, kAsin{2, 6, kHarmsAll}, kAsinh{3, 3}, kAtan{5, 12}, kAtanh{1, 4}, kAxpy{0, 4, kAllowed},
    kCeil{1, 2, kUnpromised, 1, false}, kCos{3, 8, kUnpromised, 2}, kCosh{2, 6},
    kDigamma{7, 16, kHarmsFloats, 6, true, 0, 8}, kErf{3, 8}, kErfc{7, 16}, kExp{3, 4, kUnpromised, 2}, kFloor{0, 2},
    kFmod{1, 8, kHarmsFloats, 1, false}, kFrac{0, 4, kHarmsFloats}, kLgamma{8, 26, kUnpromised, 7, true, 4, 4},
    kLog{}, kLog10{}, kLog2{0, 2}, kRound{0, 1, kAllowed}, kSign{3, 3, kHarmsAll}, kSin{3, 8, kUnpromised, 2},
    kSinh{1, 4}, kTan{4, 10}, kTanh{1, 4}, kTrunc{1, 2, kAllowed, 1, false}, kXor{1, 1, kHarmsAll},
    kPower{4, 7, kHarmsSecondFloat, 4, true, 12, 12},
    kGeGLU = Formula{0, 4, kHarmsFloats}.WorkingIn(128), kReGlu = Formula{0, 6, kHarmsFirstFloat}.WorkingIn(192),
    kSwiGLU = Formula{0, 6, kHarmsFloats}.WorkingIn(192), kSigmoid = Formula{1, 1}.WorkingIn(32),
    kGelu{2, 2, kAllowed}, kFasterGelu{1, 1, kAllowed}, kFasterGeluV2{3, 3, kAllowed},
    kSilu{0, 0, kHarmsAll}, kSwish{0, 0, kHarmsAll}, kSinCos{0, 0, kUnpromised, 0, true, 8, 8}, kHypot{}, kNone{};
// clang-format on

constexpr Size Power(int64_t count, int64_t element, bool of_integers, bool has_scalar, bool on_310p) {
    const int64_t extra = of_integers ? 0 : kRepeat;
    const int64_t wide = (of_integers ? 6 : 4) + (has_scalar ? 1 : 0) + (on_310p ? 1 : 0);
    const int64_t narrow = on_310p ? 16 : 14;
    const int64_t factor = element == 4 ? wide : narrow;
    return {(factor * 64 * element) + extra, (factor * std::max<int64_t>(count, 64) * element) + extra};
}

// The largest power of two that a tree of sums over `terms` starts from.
constexpr int64_t Folded(int64_t terms) {
    int64_t power = 1;
    while (power * 2 < terms) {
        power *= 2;
    }
    return power;
}

enum class Reduction : uint8_t { kSum, kExtreme, kProduct, kBytes };

constexpr Size Reduce(Reduction kind, bool along_rows, int64_t rows, int64_t columns, int64_t element, bool reuses) {
    if (!along_rows) {
        return {reuses ? 0 : Folded(rows) * Up(columns * element, 32)};
    }
    const int64_t folded = rows == 1 ? Folded(columns + 1) : Folded(columns);
    if (kind == Reduction::kBytes) {
        return {(2 * Up(columns, 32)) + (rows * 32)};
    }
    if (kind == Reduction::kProduct) {
        return {kRepeat + (reuses ? 0 : 4 * (std::max<int64_t>(folded, 8) + (rows * 8)))};
    }
    if (reuses || columns * element <= (kind == Reduction::kSum ? kRepeat : 32)) {
        return {};
    }
    const int64_t of_extremes = columns * element < kRepeat ? 32 : kRepeat;
    return {rows * (kind == Reduction::kSum ? folded * 4 : of_extremes)};
}

constexpr Size Sum(int64_t columns, int64_t element) {
    return {Up(Up(columns * element, kRepeat) / kRepeat * element, 32)};
}

constexpr Size Mean(int64_t columns, int64_t element, int64_t accumulator) {
    const int64_t widened = accumulator > element ? Up(columns, 16) * accumulator : 0;
    return {Up(Up(columns * accumulator, kRepeat) / kRepeat, 32) + widened};
}

constexpr Size CumSum(bool along_rows, int64_t rows, int64_t columns, int64_t element) {
    if (!along_rows) {
        return {element == 2 ? rows * columns * 4 : 0};
    }
    const int64_t row_bytes = columns * (element == 2 ? 6 : 8);
    return {16 * row_bytes, Up(rows, 16) * row_bytes};
}

// To `rows` by `columns`, from `given` elements.
constexpr Size Broadcast(int64_t given, int64_t rows, int64_t columns, bool along_rows, int64_t element) {
    const int64_t as_halves = element == 1 ? 2 * (Up(given, 16) + Up(rows * columns, 16)) : 0;
    if (given == 1 || given == rows * columns) {
        return {element == 1 ? as_halves + 32 : 0};
    }
    if (!along_rows) {
        return {as_halves + 32};
    }
    const int64_t width = std::max<int64_t>(element, 2);
    const int64_t padded = columns * width % 32 == 0 ? 0 : Up(columns * width, 32);
    return {as_halves + (32 / width * (32 + padded)), as_halves + (Up(rows, 8) * 32) + (rows * padded)};
}

// `rows_kept` and `blocks_kept` are the copies of a row, and the blocks, that it holds in float.
constexpr Size Softmax(int64_t rows, int64_t columns, int64_t element, int64_t rows_kept = 1, int64_t blocks_kept = 1) {
    const int64_t each = 4 * ((blocks_kept * 32 / element) + (rows_kept * columns) + 64);
    return {each, rows * each};
}
constexpr Size SoftmaxOn950(int64_t rows, int64_t columns, int64_t element) {
    const int64_t floor = (rows * (8 + columns)) + 256 + Up(rows, 8);
    return {4 * std::max(floor, rows * ((32 / element) + columns)),
            std::max(4 * floor, Softmax(rows, columns, element).maximum)};
}
constexpr Size SoftmaxGrad(int64_t rows, int64_t columns, int64_t element, bool is_front) {
    return Softmax(rows, columns, element, element == 2 ? 3 : 1, element == 4 && is_front ? 1 : 2);
}
constexpr Size SoftmaxFlash(int64_t rows, int64_t columns, int64_t element, int64_t figure) {
    return element == 2 ? Softmax(rows, columns, figure, 1, 2) : Softmax(rows, columns, figure, 0, 1);
}

constexpr Size RmsNorm(int64_t rows, int64_t columns, int64_t element) {
    const int64_t row_bytes = columns * (element == 2 ? 8 : 4);
    return {row_bytes + 32, (rows * row_bytes) + (4 * Up(rows, 32 / element))};
}
constexpr Size LayerNorm(int64_t rows, int64_t columns, int64_t element, bool reuses) {
    const int64_t copies = reuses && element == 4 ? 2 : 3;
    const int64_t figures = 2 * Up(4 * rows, 32);
    return {(copies * Up(4 * columns, 32)) + figures, (copies * Up(4 * rows * columns, 32)) + figures};
}
constexpr Size Normalize(int64_t rows, int64_t pitch, int64_t weight) {
    const int64_t row_bytes = Up(4 * pitch, 32);
    return {std::max(Up(4 * rows, 32), (weight == 4 ? 2 : 4) * row_bytes), 2 * row_bytes * (1 + Up(rows, 8))};
}
constexpr Size WelfordUpdate(int64_t count, int64_t element, bool reuses) {
    const int64_t of_floats = reuses ? kRepeat : 2 * kRepeat;
    const int64_t each = element == 2 ? 3 * kRepeat : of_floats;
    return {each, Up(count, 64) / 64 * each};
}
constexpr Size WelfordFinalize(int64_t count) {
    return {4 * kRepeat, (2 * kRepeat) + (8 * std::max<int64_t>(count, 64))};
}

constexpr Size Quant(int64_t count) { return {2 * kRepeat, Up(std::max(2 * count, 2 * kRepeat), 32)}; }
constexpr Size Dequant(int64_t rows, int64_t columns) {
    return {4 * (72 + (2 * columns)), 4 * (72 + ((rows + 1) * columns))};
}
constexpr Size DropOut(int64_t count) { return {2 * kRepeat, std::max(8 * count, 2 * kRepeat)}; }
constexpr Size Pad(int64_t count) { return {1024, Up(count, 16) * 64}; }
constexpr Size Select(int64_t count) {
    const auto of = [](int64_t lanes) { return std::max<int64_t>((2 * Up(lanes, 32)) + 512, 1024); };
    return {of(std::min<int64_t>(count, 4096)), of(count)};
}
constexpr Size TopK(int64_t rows, int64_t pitch, bool has_indices, bool rows_are_short, bool takes_largest) {
    const int64_t indices = has_indices ? 0 : 4;
    return {rows_are_short ? (rows * pitch * ((takes_largest ? 8 : 12) + indices)) + 64 : pitch * (16 + indices)};
}

}  // namespace tilescope::scratch
