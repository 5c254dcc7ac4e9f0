// A blocked product. Its inner loop keeps 6 x 16 sums in vector registers.
#include "product.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "../../machine/guards.h"

namespace tilescope::cube {
namespace {

constexpr int64_t kRows = Lines::kRowsInPanel;
constexpr int64_t kColumns = Lines::kColumnsInPanel;
constexpr int64_t kDepth = 256;  // so a panel stays in the nearest cache, and float sums of int8 products are exact

using Eight [[gnu::vector_size(32)]] = float;
using Patch = std::array<float, kRows * kColumns>;

[[gnu::always_inline]] inline void PatchOf(const float* a, const float* b, int64_t depth, Patch& patch) {
    Eight sums[kRows][2] = {};
    for (int64_t k = 0; k < depth; ++k, a += kRows, b += kColumns) {
        Eight low;
        Eight high;
        std::memcpy(&low, b, sizeof(low));
        std::memcpy(&high, b + (kColumns / 2), sizeof(high));
#pragma GCC unroll 6
        for (int row = 0; row < kRows; ++row) {
            sums[row][0] += a[row] * low;
            sums[row][1] += a[row] * high;
        }
    }
#pragma GCC unroll 6
    for (int row = 0; row < kRows; ++row) {
        const Eight low = sums[row][0];
        const Eight high = sums[row][1];
        std::memcpy(&patch[row * kColumns], &low, sizeof(low));
        std::memcpy(&patch[(row * kColumns) + (kColumns / 2)], &high, sizeof(high));
    }
}

[[gnu::always_inline]] inline void AddPanels(Sums& c, const Lines& a, const Lines& b, int64_t k, int64_t column) {
    for (int64_t first = 0; first < c.m; first += kRows) {
        Patch patch;
        PatchOf(a.At(first, k), b.At(column, k), std::min(kDepth, a.Depth() - k), patch);
        for (int64_t row = 0; row < std::min(kRows, c.m - first); ++row) {
            uint32_t* sums = &c.bits[((first + row) * c.pitch) + column];
            const float* parts = &patch[row * kColumns];
            if (c.type == Type::kFloat) {
                for (int64_t at = 0; at < kColumns; ++at) {
                    sums[at] = BitsOf(__builtin_bit_cast(float, sums[at]) + parts[at]);
                }
            } else {
                for (int64_t at = 0; at < kColumns; ++at) {
                    sums[at] += static_cast<uint32_t>(static_cast<int32_t>(parts[at]));
                }
            }
        }
    }
}

void AddPanelsPlainly(Sums& c, const Lines& a, const Lines& b, int64_t k, int64_t column) {
    AddPanels(c, a, b, k, column);
}

#ifdef __x86_64__
[[gnu::target("avx2,fma")]] void AddPanelsWidely(Sums& c, const Lines& a, const Lines& b, int64_t k, int64_t column) {
    AddPanels(c, a, b, k, column);
}
auto BestAddPanels() {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? AddPanelsWidely : AddPanelsPlainly;
}
#else
auto BestAddPanels() { return AddPanelsPlainly; }
#endif

const float* EveryHalf() {
    static const std::vector<float> values = [] {
        std::vector<float> all(UINT16_MAX + 1);
        for (size_t bits = 0; bits < all.size(); ++bits) {
            all[bits] = half::FromBits(bits);
        }
        return all;
    }();
    return values.data();
}

template <typename T>
T ItemAt(const uint8_t* data, int64_t index) {
    T item;
    std::memcpy(&item, data + (index * sizeof(T)), sizeof(T));
    return item;
}

void Decode(Factor factor, const uint8_t* data, int64_t count, float* to, int64_t step) {
    const auto each = [&](auto value) {
        for (int64_t index = 0; index < count; ++index) {
            to[index * step] = value(index);
        }
    };
    switch (factor) {
        case Factor::kHalf:
            return each([data, values = EveryHalf()](int64_t at) { return values[ItemAt<uint16_t>(data, at)]; });
        case Factor::kBFloat16:
            return each(
                [data](int64_t at) { return __builtin_bit_cast(float, uint32_t{ItemAt<uint16_t>(data, at)} << 16U); });
        case Factor::kFloat:
            return each([data](int64_t at) { return ItemAt<float>(data, at); });
        case Factor::kInt4:
            return each(
                [data](int64_t at) { return static_cast<float>((((data[at / 2] >> (at % 2 * 4)) & 15) ^ 8) - 8); });
        default:
            return each([data](int64_t at) { return static_cast<float>(ItemAt<int8_t>(data, at)); });
    }
}

}  // namespace

void Lines::Resize(int64_t lines, int64_t depth) {
    depth_ = depth;
    values_.resize(RoundUp(lines, panel_) * depth);
    if (lines % panel_ != 0) {
        std::fill(values_.end() - (panel_ * depth), values_.end(), 0.0F);
    }
    unset_.assign(lines, 0);
}

void Lines::Put(Factor factor, const uint8_t* data, const uint8_t* shadow, int64_t line, int64_t k, int64_t count,
                bool along_k) {
    const int64_t bits = WidthOf(factor);
    if (along_k) {
        Decode(factor, data, count, &values_[Index(line, k)], panel_);
    }
    for (int64_t done = 0; !along_k && done < count;) {
        const int64_t part = std::min(count - done, panel_ - ((line + done) % panel_));
        Decode(factor, data + (done * bits / 8), part, &values_[Index(line + done, k)], 1);
        done += part;
    }
    if (shadow != nullptr && AnyUnset(shadow, CeilDiv(count * bits, 8))) {
        for (int64_t at = 0; at < count; ++at) {
            unset_[along_k ? line : line + at] |= AnyUnset(shadow + (at * bits / 8), CeilDiv(bits, 8)) ? kUnset : 0;
        }
    }
}

void Sums::Clear(Type of, int64_t rows, int64_t columns) {
    type = of;
    m = rows;
    n = columns;
    pitch = RoundUp(n, kColumns);
    bits.assign(m * pitch, 0);
    unset.assign(m * pitch, 0);
}

void Sums::StartFrom(Cells bias) {
    for (int64_t column = 0; column < n; ++column) {
        unset[column] = AnyUnset(bias.shadow + (column * kSumBytes), kSumBytes) ? kUnset : 0;
    }
    for (int64_t row = 0; row < m; ++row) {
        std::memcpy(&bits[row * pitch], bias.data, n * kSumBytes);
        std::copy_n(unset.begin(), row == 0 ? 0 : n, &unset[row * pitch]);
    }
}

void Sums::AddProduct(const Lines& a, const Lines& b) {
    const auto add_panels = BestAddPanels();
    for (int64_t k = 0; k < a.Depth(); k += kDepth) {
        StopIfOutOfTime();
        for (int64_t column = 0; column < n; column += kColumns) {
            add_panels(*this, a, b, k, column);
        }
    }
    for (int64_t row = 0; row < m; ++row) {
        std::fill_n(&unset[row * pitch], a.IsUnset(row) ? n : 0, kUnset);
    }
    for (int64_t column = 0; column < n; ++column) {
        for (int64_t row = 0; b.IsUnset(column) && row < m; ++row) {
            unset[(row * pitch) + column] = kUnset;
        }
    }
}

void Sums::ReadFrom(Cells l0c, int64_t first_column) {
    const bool has_unset = AnyUnset(l0c.shadow, m * kSumLine);
    for (int64_t row = 0; row < m; ++row) {
        const int64_t first = (row * pitch) + first_column;
        std::memcpy(&bits[first], l0c.data + (row * kSumLine), kSumLine);
        for (int64_t at = 0; has_unset && at < kLines; ++at) {
            unset[first + at] = ItemAt<uint32_t>(l0c.shadow, (row * kLines) + at) == 0 ? 0 : kUnset;
        }
    }
}

void Sums::WriteTo(Cells l0c, int64_t first_column) const {
    for (int64_t row = 0; row < m; ++row) {
        const int64_t first = (row * pitch) + first_column;
        std::memcpy(l0c.data + (row * kSumLine), &bits[first], kSumLine);
        std::array<uint32_t, kLines> shadow{};
        std::transform(&unset[first], &unset[first] + kLines, shadow.begin(),
                       [](uint8_t bits) { return bits == 0 ? 0 : UINT32_MAX; });
        std::memcpy(l0c.shadow + (row * kSumLine), shadow.data(), kSumLine);
    }
}

}  // namespace tilescope::cube
