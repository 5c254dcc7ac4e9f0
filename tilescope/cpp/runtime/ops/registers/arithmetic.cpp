// Calls in which each lane of a register comes from the same lane of others.
#include <algorithm>
#include <array>

#include "../vector/numbers.h"
#include "function.h"
#include "lanes.h"

namespace tilescope {
namespace {

constexpr unsigned kGlobalSaturationBit = 60;
constexpr unsigned kIntegerOverflowBit = 59;

bool ControlBit(unsigned bit) { return ((core->control >> bit) & 1U) != 0; }

Vector AsUnsigned(Vector vector) {
    vector.type = vector.size == 0 ? vector.type : static_cast<Type>(2 * __builtin_ctz(vector.size));
    return vector;
}

void NeedNumbers(const Call& call, const Vector& vector) {
    if (vector.type == Type::kOther) {
        Lacks(call, vector.size == 1 ? "8-bit and 4-bit floats, and int4x2_t" : "complex arithmetic in registers");
    }
}

template <typename Number>
bool Holds(Relation relation, Number first, Number second) {
    // clang-format off
    switch (relation) {
        case Relation::kLess: return first < second;
        case Relation::kGreater: return first > second;
        case Relation::kEqual: return first == second;
        case Relation::kAtMost: return first <= second;
        case Relation::kAtLeast: return first >= second;
        default: return first != second;
    }
    // clang-format on
}

// A mask in which only the first bit of each lane may be on.
class MaskResult {
  public:
    MaskResult(const Register& mask, int step) : mask_(mask), step_(step) {}

    void Set(int lane, bool value, bool is_unset) {
        const int bit = lane * step_;
        cells_.bytes[bit] = IsOn(mask_, bit) && value ? 1 : 0;
        cells_.shadow[bit] = IsUnset(mask_, bit) || (IsOn(mask_, bit) && is_unset) ? 1 : 0;
    }
    void WriteTo(RegisterCells& dst, int source) {
        cells_.unset_source = source < 0 ? mask_.unset_source : source;
        dst = cells_;
    }

  private:
    RegisterCells cells_{};
    const Register& mask_;
    int step_;
};

void FlushSubnormals(Elements& numbers) {
    for (int lane = 0; numbers.type == Type::kFloat && lane < numbers.lanes; ++lane) {
        if ((numbers.Bits(lane) & 0x7F800000U) == 0) {
            numbers.Set(lane, numbers.Bits(lane) & 0x80000000U, numbers.UnsetBits(lane) != 0);
        }
    }
}

void Unknown(Register& mask) { std::memset(mask.shadow, kUnset, kRegisterBytes); }

// Each bit of `bits` becomes `step` of the mask's.
void SpreadBits(Register& mask, int step, const uint8_t* bits, const uint8_t* shadow) {
    for (int bit = 0; bit < kRegisterBytes; ++bit) {
        const int from = bit / step;
        mask.bytes[bit] = (bits[from / 8] >> (from % 8)) & 1U;
        mask.shadow[bit] = shadow == nullptr ? 0 : (shadow[from / 8] >> (from % 8)) & 1U;
    }
}

}  // namespace

void SetMaskLanes(const Call& call, Register& mask, int step, int64_t count, int period) {
    Instruction(call);
    static_cast<RegisterCells&>(mask) = {{}, {}, -1, 0};
    const int64_t stop = std::min<int64_t>(count * step, kRegisterBytes);
    for (int bit = 0; bit < stop; bit += step * period) {
        mask.bytes[bit] = 1;
    }
}

void MaskFromBits(const Call& call, Register& mask, int step, const Register& bits, int first_byte) {
    Instruction(call);
    SpreadBits(mask, step, bits.bytes + first_byte, bits.shadow + first_byte);
    mask.unset_source = bits.unset_source;
}

void MaskFromVectorMask(const Call& call, Register& mask, int step) {
    Instruction(call);
    SpreadBits(mask, step, reinterpret_cast<const uint8_t*>(core->mask.data()), nullptr);
}

void InvertMask(const Call& call, Register& dst, const Register& src, const Register& mask) {
    Instruction(call);
    MaskResult result(mask, 1);
    for (int bit = 0; bit < kRegisterBytes; ++bit) {
        result.Set(bit, !IsOn(src, bit), IsUnset(src, bit));
    }
    result.WriteTo(dst, src.unset_source);
}

void ComputeRegister(const Call& call, Op op, LaneMask mask, const Vector& dst, const Vector& first,
                     const Vector& second, const Vector& third) {
    const bool on_bits = op <= Op::kNot;
    if (!on_bits) {
        NeedNumbers(call, first);
    }
    const bool has_values = Instruction(call, first.type, dst.type);
    std::array<Elements, 3> sources{Elements(on_bits ? AsUnsigned(first) : first),
                                    Elements(on_bits ? AsUnsigned(second) : second), Elements(third)};
    if (!HasFormula(op, sources[0].type)) {
        Lacks(call, "this call for this element type");
    }
    if (!has_values && dst.size > 1) {  // masks are worked out even so
        return;
    }
    Elements result = Elements::Zeros(on_bits ? AsUnsigned(dst) : dst);
    if (mask.flushes) {
        std::for_each(sources.begin(), sources.end(), FlushSubnormals);
    }
    Inputs inputs{sources[0].AsInput(), sources[1].AsInput(), sources[2].AsInput()};
    if (first.parts == second.parts) {  // which tells that a difference is 0, whatever they hold
        inputs[1].values.data = inputs[0].values.data;
    }
    const int lanes = std::min(result.lanes, sources[0].lanes);
    CarryShadow(op, inputs, lanes, result.At(0), dst.size);
    std::array<double, kRegisterBytes / 2> exact;
    if (op == Op::kMulAdd && !IsInteger(first.type)) {  // it is fused: the product is not rounded
        Widen(inputs[0].values, 0, lanes, exact.data());
        inputs[0].values = {Type::kDouble, exact.data()};
    }
    Apply(op, lanes, {result.type, result.At(0).data}, {inputs[0].values, inputs[1].values, inputs[2].values});
    if (dst.type == Type::kHalf && !on_bits && ControlBit(kGlobalSaturationBit) && !ControlBit(kFloatOverflowBit)) {
        SaturateFloats(dst.type, result.At(0).data, lanes);
    }
    if (mask.flushes) {
        FlushSubnormals(result);
    }
    for (const Elements& source : sources) {
        result.Inherit(source.source);
    }
    result.WriteTo(dst, mask);
}

void MoveRegister(const Call& call, LaneMask mask, const Vector& dst, const Vector& src) {
    Instruction(call);
    Elements(src).WriteTo(dst, mask);
}

// The wider type sets the number of lanes, and the mask selects by the source's elements.
void CastRegister(const Call& call, CastMode mode, LaneMask mask, const Vector& dst, const Vector& src) {
    NeedNumbers(call, dst);
    NeedNumbers(call, src);
    if (!Instruction(call, src.type, dst.type)) {
        return;
    }
    Elements source(src);
    Elements result = mask.merges ? Elements(dst) : Elements::Zeros(dst);
    const int lanes = std::min(source.lanes, result.lanes);
    const int from_step = source.lanes / lanes;
    const int to_step = result.lanes / lanes;
    const int from = mode.place % from_step;
    Elements packed = Elements::Zeros(src);
    for (int lane = 0; lane < lanes; ++lane) {
        packed.Take(lane, source, (lane * from_step) + from);
    }

    const unsigned overflow_bit = IsInteger(dst.type) ? kIntegerOverflowBit : kFloatOverflowBit;
    const bool saturates = ControlBit(kGlobalSaturationBit) ? !ControlBit(overflow_bit) : mode.saturates;
    Elements cast = Elements::Zeros(dst);
    const Array values{dst.type, cast.At(0).data};
    CastArray(mode.rounding, lanes, values, {src.type, packed.At(0).data});
    if (saturates && dst.type != src.type) {
        SaturateFloats(dst.type, cast.At(0).data, lanes);
    } else if (IsInteger(dst.type) && (!IsInteger(src.type) || dst.size < src.size)) {
        std::array<int64_t, kRegisterBytes> wide;
        CastArray(mode.rounding, lanes, {Type::kI64, wide.data()}, {src.type, packed.At(0).data});
        for (int lane = 0; lane < lanes; ++lane) {  // the low bits are kept, but an infinity saturates
            if (IsInteger(src.type) || (wide[lane] != INT64_MAX && wide[lane] != INT64_MIN)) {
                cast.Set(lane, wide[lane], false);
            }
        }
    }

    for (int lane = 0; lane < lanes; ++lane) {
        const int bit = ((lane * from_step) + from) * MaskStep(src);
        const bool is_doubtful = mask.bits != nullptr && IsUnset(*mask.bits, bit);
        if (mask.bits == nullptr || IsOn(*mask.bits, bit) || is_doubtful) {
            result.Set((lane * to_step) + (mode.place % to_step), cast.Bits(lane),
                       is_doubtful || packed.UnsetBits(lane) != 0);
        }
    }
    result.Inherit(source.source);
    result.WriteTo(dst);
}

void CompareRegisters(const Call& call, Relation relation, const Register& mask, Register& dst, const Vector& first,
                      const Vector& second) {
    NeedNumbers(call, first);
    if (!Instruction(call)) {
        Unknown(dst);
        return;
    }
    Elements left(first);
    Elements right(second);
    MaskResult result(mask, MaskStep(first));
    WithWide(first.type, [&](auto wide) {
        std::array<std::array<decltype(wide), kRegisterBytes>, 2> numbers;
        Widen(left.AsInput().values, 0, left.lanes, numbers[0].data());
        Widen(right.AsInput().values, 0, left.lanes, numbers[1].data());
        for (int lane = 0; lane < left.lanes; ++lane) {
            result.Set(lane, Holds(relation, numbers[0][lane], numbers[1][lane]),
                       (left.UnsetBits(lane) | right.UnsetBits(lane)) != 0);
        }
    });
    result.WriteTo(dst, std::max(left.source, right.source));
    VectorUnit().compared_load = std::max(VectorUnit().compared_load, operands_load);
}

void SelectRegister(const Call& call, const Register& mask, const Vector& dst, const Vector& first,
                    const Vector& second) {
    Instruction(call);
    Elements result(second);
    Elements chosen(first);
    for (int lane = 0; lane < result.lanes; ++lane) {
        const int bit = lane * MaskStep(dst);
        if (IsUnset(mask, bit) && (chosen.Bits(lane) != result.Bits(lane) || chosen.UnsetBits(lane) != 0)) {
            result.Set(lane, (IsOn(mask, bit) ? chosen : result).Bits(lane), true);
            result.Inherit(mask.unset_source);
        } else if (IsOn(mask, bit) && !IsUnset(mask, bit)) {
            result.Take(lane, chosen, lane);
        }
    }
    result.WriteTo(dst);
}

void MultiplyWide(const Call& call, const Register& mask, const Vector& low, const Vector& high, const Vector& first,
                  const Vector& second) {
    Instruction(call, first.type, low.type);
    Elements lows(first);
    Elements highs(second);
    for (int lane = 0; lane < lows.lanes; ++lane) {
        const bool is_unset = (lows.UnsetBits(lane) | highs.UnsetBits(lane)) != 0;
        const uint64_t product = static_cast<uint64_t>(lows.Integer(lane)) * static_cast<uint64_t>(highs.Integer(lane));
        lows.Set(lane, product, is_unset);
        highs.Set(lane, product >> 32U, is_unset);
    }
    lows.source = highs.source = std::max(lows.source, highs.source);
    lows.WriteTo(low, {&mask});
    highs.WriteTo(high, {&mask});
}

// A difference is the sum with the complement, so its carry says that nothing was borrowed.
void AddWithCarry(const Call& call, bool subtracts, const Register& mask, Register& carry_out, const Vector& dst,
                  const Vector& first, const Vector& second, const Register* carry_in) {
    Instruction(call, first.type, dst.type);
    Elements sums(first);
    const Elements terms(second);
    MaskResult carries(mask, sums.size);
    for (int lane = 0; lane < sums.lanes; ++lane) {
        const int bit = lane * sums.size;
        const bool carries_in = carry_in == nullptr ? subtracts : IsOn(*carry_in, bit);
        const uint64_t sum = sums.Bits(lane) + (terms.Bits(lane) ^ (subtracts ? UINT32_MAX : 0)) + (carries_in ? 1 : 0);
        const bool is_unset =
            (sums.UnsetBits(lane) | terms.UnsetBits(lane)) != 0 || (carry_in != nullptr && IsUnset(*carry_in, bit));
        sums.Set(lane, sum, is_unset);
        carries.Set(lane, sum > UINT32_MAX, is_unset);
    }
    sums.Inherit(terms.source);
    sums.WriteTo(dst, {&mask});
    carries.WriteTo(carry_out, sums.source);
}

// A descending count ends at `start`.
void CountFrom(const Call& call, bool descends, const Vector& dst, const Vector& start) {
    Instruction(call);
    Elements result(start);
    std::array<int16_t, kRegisterBytes> steps;
    for (int lane = 0; lane < result.lanes; ++lane) {
        steps[lane] = static_cast<int16_t>(descends ? result.lanes - 1 - lane : lane);
    }
    const Array values{dst.type, result.At(0).data};
    Apply(Op::kAdd, result.lanes, values, {values, {Type::kI16, steps.data()}, {}});
    result.WriteTo(dst);
}

}  // namespace tilescope
