// Mmad. L0A holds fractals along K and then down M, L0B along N and then down K, and L0C down M and then along N.
#include <algorithm>
#include <utility>

#include "cube.h"
#include "product.h"
#include "unit_flags.h"

namespace tilescope::cube {
namespace {

constexpr int64_t kMostExtent = 4095;
constexpr int64_t kFewestFractals = 10;  // of C, with which one Mmad cannot overtake the last
constexpr int64_t kSumFractal = kLines * kSumLine;

// False if it is out of reach. The steps count fractals.
bool ReadLines(int site, Lines& lines, const Place& place, Factor factor, int64_t line_step, int64_t k_step) {
    const int64_t width = LineOf(WidthOf(factor));
    for (int64_t first = 0; first < lines.Count(); first += kLines) {
        for (int64_t k = 0; k < lines.Depth(); k += width) {
            const Cells cells = Reach(site, Use::kMmadRead, place,
                                      ((first / kLines * line_step) + (k / width * k_step)) * kFractal, kFractal);
            if (cells.data == nullptr) {
                return false;
            }
            const bool has_unset = AnyUnset(cells.shadow, kFractal);
            for (int64_t line = 0; line < std::min(kLines, lines.Count() - first); ++line) {
                lines.Put(factor, cells.data + (line * kBlock), has_unset ? cells.shadow + (line * kBlock) : nullptr,
                          first + line, k, std::min(width, lines.Depth() - k), true);
            }
        }
    }
    return true;
}

// With one row, A is a plain vector.
bool ReadLeft(int site, Lines& lines, const Place& place, const Product& product) {
    const int64_t bits = WidthOf(product.left);
    if (lines.Count() > 1) {
        const int64_t depth = product.k_in_sixteens ? RoundUp(lines.Depth(), kLines) : lines.Depth();
        return ReadLines(site, lines, place, product.left, CeilDiv(depth, LineOf(bits)), 1);
    }
    const Cells cells = Reach(site, Use::kMmadRead, place, 0, CeilDiv(lines.Depth() * bits, 8));
    if (cells.data != nullptr) {
        lines.Put(product.left, cells.data, cells.shadow, 0, 0, lines.Depth(), true);
    }
    return cells.data != nullptr;
}

bool AreValid(int site, const Operand& c, const Operand& a, const Operand& b, const Product& product) {
    if (!IsIn(site, "left matrix", a.place, {Memory::kL0A}) || !IsIn(site, "right matrix", b.place, {Memory::kL0B}) ||
        !IsIn(site, "result", c.place, {Memory::kL0C})) {
        return false;
    }
    if (product.left == Factor::kNone || product.left != product.right || c.type != SumOf(product.left)) {
        Report("unsupported_call", site,
               "Mmad multiplies two matrices of half, bfloat16_t or float into float, or two of int8_t or int4b_t into "
               "int32_t.");
        run.skipped_work = true;
        return false;
    }
    CheckAligned(site, a.place, kFractal);
    CheckAligned(site, b.place, kFractal);
    CheckAligned(site, c.place, kSumFractal);
    return true;
}

void CheckLastIsOver(int site, const Place& sums, bool may_overtake) {
    const int64_t last = std::exchange(Cube().last_product, core->last_row);
    if (std::exchange(Cube().last_sums_at, sums.at) == sums.at && may_overtake && Settled(Pipe::kCube) <= last) {
        Report("small_mmad", site, "This Mmad adds to sums that the one before it may still be writing.");
    }
}

// Where no tensor is given, the bias is at the start of its table.
Cells ReadBias(int site, const Operand& bias, int64_t n) {
    Place place = bias.place;
    for (size_t slot = 0; bias.kind == Operand::Kind::kNone && slot < core->slots.size(); ++slot) {
        place.slot = core->slots[slot].memory == Memory::kBias && core->slots[slot].at == 0 ? static_cast<int32_t>(slot)
                                                                                            : place.slot;
    }
    return IsIn(site, "bias", place, {Memory::kBias}) ? Reach(site, Use::kMmadRead, place, 0, n * kSumBytes) : Cells{};
}

}  // namespace

void Multiply(const Call& call, const Operand& c, const Operand& a, const Operand& b, const Operand& bias,
              const Product& product) {
    const int site = Enter(call);
    if (!core->is_cube || !AreValid(site, c, a, b, product)) {
        return;
    }
    const int64_t m = InRange(site, "m", product.m, 0, kMostExtent);
    const int64_t n = InRange(site, "n", product.n, 0, kMostExtent);
    const int64_t k = InRange(site, "k", product.k, 0, kMostExtent);
    if (m * n * k == 0) {
        return;
    }
    const int64_t stride = RoundUp(m, kLines) * kSumLine;
    const UnitFlags flags{site, product.unit_flag, c.place.at, CeilDiv(n, kLines), stride, stride};
    flags.AwaitFree();
    NoteProduct(site, c.place, product.left, m, n, k);
    CheckLastIsOver(
        site, c.place,
        product.start == Product::Start::kSums && CeilDiv(m, kLines) * CeilDiv(n, kLines) < kFewestFractals);
    flags.HandOver();
    CheckRoom(site, c.place, 0, CeilDiv(n, kLines) * stride, "writes");

    static Lines left(Lines::kRowsInPanel);
    static Lines right(Lines::kColumnsInPanel);
    static Sums sums;
    left.Resize(m, k);
    right.Resize(n, k);
    if (!ReadLeft(site, left, a.place, product) ||
        !ReadLines(site, right, b.place, product.right, 1, CeilDiv(n, kLines))) {
        return;
    }
    const bool bias_is_sums = bias.kind == Operand::Kind::kTensor && MemoryOf(bias.place) == Memory::kL0C;
    const bool adds_on =
        product.start == Product::Start::kSums || (product.start == Product::Start::kBias && bias_is_sums);
    sums.Clear(c.type, m, n);
    if (product.start == Product::Start::kBias && !adds_on) {
        const Cells first = ReadBias(site, bias, n);
        if (first.data == nullptr) {
            return;
        }
        sums.StartFrom(first);
    }
    const Cells earlier = adds_on ? Touch(site, Use::kMmadRead, c.place, 0, CeilDiv(n, kLines) * stride) : Cells{};
    const Cells result = Touch(site, Use::kMmadWrite, c.place, 0, CeilDiv(n, kLines) * stride);
    for (int64_t column = 0; earlier.data != nullptr && column < n; column += kLines) {
        sums.ReadFrom(earlier + (column / kLines * stride), column);
    }
    sums.AddProduct(left, right);
    for (int64_t column = 0; result.data != nullptr && column < n; column += kLines) {
        sums.WriteTo(result + (column / kLines * stride), column);
    }
    if (AnyUnset(sums.unset.data(), static_cast<int64_t>(sums.unset.size()))) {
        const int known = std::max({OriginOf(a.place), OriginOf(b.place), adds_on ? OriginOf(c.place) : -1});
        PassOrigin(c.place, known >= 0 ? known : site);
    } else {
        PassOrigin(c.place, -1);
    }
}

}  // namespace tilescope::cube
