// Calls in which each lane of the destination comes from the same lane of the sources, and so does its shadow.
#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <numeric>
#include <vector>

#include "../../rules/overlap.h"
#include "lane_iterator.h"
#include "numbers.h"
#include "shadows.h"
#include "vector_call.h"

namespace tilescope {
namespace {

Input InputOf(VectorCall& vector, const Operand& source, int64_t offset, int64_t count) {
    if (!IsTensor(source)) {
        return {{source.type, const_cast<uint64_t*>(&source.bits), true}, nullptr, source.size};
    }
    const Cells cells = vector.Read(source, offset, count * source.size);
    return {{source.type, cells.data}, vector.read_unset ? cells.shadow : nullptr, source.size};
}

// Without values nothing is read, so the sources' bounds are checked as wholes.
void CheckExtent(int site, const LaneIterator& iterator, int operand, const Operand& source) {
    if (!WithValues() && IsTensor(source)) {
        CheckInsideBuffer(site, source.place, 0, iterator.Extent(operand), "reads");
    }
}

// Logic works on the bits of any type. On A2 and A3, And and Or count in 16-bit lanes whatever the type.
Operand AsComputed(Op op, Operand operand, bool has_tensors) {
    if (op > Op::kNot || operand.size == 0 || operand.size > 8) {
        return operand;
    }
    if (op <= Op::kOr && IsA2() && has_tensors) {
        operand.size = std::min(operand.size, 2);
    }
    operand.type = static_cast<Type>(2 * __builtin_ctz(operand.size));
    return operand;
}

void Fill(Cells cells, const Operand& value, int64_t bytes) {
    std::memset(cells.data, 0, value.size);
    std::memcpy(cells.data, &value.bits, std::min<size_t>(value.size, sizeof(value.bits)));
    for (int64_t done = value.size; done < bytes; done *= 2) {
        std::memcpy(cells.data + done, cells.data, std::min(done, bytes - done));
    }
    MarkAll(cells, bytes, false);
}

template <typename Bits>
void SaturateBits(void* values, int64_t count, Bits infinity) {
    constexpr Bits kMagnitude = std::numeric_limits<Bits>::max() / 2;
    for (int64_t lane = 0; lane < count; ++lane) {
        Bits bits = 0;
        std::memcpy(&bits, static_cast<Bits*>(values) + lane, sizeof(bits));
        if ((bits & kMagnitude) >= infinity) {
            bits = (bits & kMagnitude) == infinity ? bits - 1 : 0;
        }
        std::memcpy(static_cast<Bits*>(values) + lane, &bits, sizeof(bits));
    }
}

// The 310s have no other mode, for float too.
void Saturate(const Operand& dst, Cells cells, int64_t count) {
    const bool always = Is310P() || Is310B();
    if (always && dst.type == Type::kFloat) {
        SaturateBits<uint32_t>(cells.data, count, 0x7F800000);
    } else if (always || ((core->control >> kFloatOverflowBit) & 1U) == 0) {
        SaturateFloats(dst.type, cells.data, count);
    }
}

float ScaleAt(int site) {
    if (!core->dequant_scale) {
        Report("deq_scale_unset", site, OperationAt(site), " comes before any SetDeqScale.");
    }
    return core->dequant_scale.value_or(1);
}

Terms TermsOfPower(Terms terms, int64_t count, const Operand& dst, bool has_scalar) {
    terms.need = scratch::Power(count, dst.size, IsInteger(dst.type), has_scalar, Is310P());
    return terms;
}

}  // namespace

void Compute(const Call& call, Op op, const Lanes& lanes, const Operand& target, const Operand& source0,
             const Operand& source1, const Operand& source2) {
    const bool has_tensors = IsTensor(source0) && source1.kind != Operand::Kind::kScalar;
    const Terms of_power =
        op == Op::kPower ? TermsOfPower(*call.terms, lanes.times.value, target, !has_tensors) : Terms();
    VectorCall vector(op == Op::kPower ? With(call, of_power) : call);
    vector.use.by_count = lanes.by_count;
    vector.use.target = NameIn(kTypeNames, target.type);
    // Before the 950 each step of a sigmoid is rounded, and tests that were written for the device expect that.
    op = op == Op::kSigmoid && target.type == Type::kHalf && !Is950() ? Op::kSigmoidInHalves : op;
    const Operand dst = AsComputed(op, target, has_tensors);
    const std::array<Operand, 3> sources{AsComputed(op, source0, has_tensors), AsComputed(op, source1, has_tensors),
                                         source2};
    if (!HasFormula(op, sources[0].type) || dst.type == Type::kOther) {
        Lacks(call, "this call for this element type");
    }
    // A third source has no strides of its own: it is the destination, or the call has a count.
    const std::array<int, 3> strided_as{1, 2, 0};
    const LaneIterator iterator(vector.site, lanes, {dst.size, StridedSize(sources[0]), StridedSize(sources[1])});
    vector.Run(dst, iterator.Extent(0), {&source0, &source1, &source2}, [&] {
        iterator.ForEach([&](int64_t lane, int64_t count) {
            Inputs inputs;
            for (size_t source = 0; source < inputs.size(); ++source) {
                inputs[source] = InputOf(vector, sources[source], iterator.Offset(strided_as[source], lane), count);
            }
            const Cells cells = vector.Write(dst, iterator.Offset(0, lane), count * dst.size);
            CarryShadow(op, inputs, count, cells, dst.size);
            Apply(op, count, {dst.type, cells.data}, {inputs[0].values, inputs[1].values, inputs[2].values});
            Saturate(dst, cells, count);
        });
    });
    for (size_t source = 0; source < sources.size(); ++source) {
        CheckExtent(vector.site, iterator, strided_as[source], sources[source]);
    }
    if (call.terms == nullptr || call.terms->in_place == scratch::kAllowed) {
        CheckOverlap(vector.site, iterator, dst, 1, sources[0]);
        CheckOverlap(vector.site, iterator, dst, 2, sources[1]);
    }
    if ((op == Op::kReciprocal || op == Op::kRsqrt) && iterator.end > 0) {
        Report("rough_reciprocal", vector.site, call.operation, " is only an estimate.");
    }
}

void Convert(const Call& call, Rounding rounding, const Lanes& lanes, const Operand& dst, const Operand& src) {
    VectorCall vector(call);
    vector.NeedNumbers(dst);
    vector.NeedNumbers(src);
    vector.use.by_count = lanes.by_count;
    vector.use.mode = NameIn(kRoundingNames, rounding);
    const LaneIterator iterator(vector.site, lanes, {dst.size, src.size, 0});
    vector.Run(dst, iterator.Extent(0), {&src}, [&] {
        iterator.ForEach([&](int64_t lane, int64_t count) {
            const Input input = InputOf(vector, src, iterator.Offset(1, lane), count);
            const Cells cells = vector.Write(dst, iterator.Offset(0, lane), count * dst.size);
            CarryShadow(Op::kAbs, {input}, count, cells, dst.size);
            if (src.type == Type::kI32 && dst.type == Type::kHalf) {  // this pair is always scaled
                float scale = ScaleAt(vector.site);
                std::vector<float> wide(count);
                Widen(input.values, 0, count, wide.data());
                Apply(Op::kMul, count, {dst.type, cells.data},
                      {{{Type::kFloat, wide.data()}, {Type::kFloat, &scale, true}, {}}});
            } else if (IsInteger(dst.type) && (core->control >> 59U) % 4 == 3) {  // keeps the low bits
                std::vector<int64_t> wide(count);
                CastArray(rounding, count, {Type::kI64, wide.data()}, input.values);
                Narrow({dst.type, cells.data}, 0, count, wide.data());
            } else {
                CastArray(rounding, count, {dst.type, cells.data}, input.values);
            }
            Saturate(dst, cells, count);
        });
    });
    CheckExtent(vector.site, iterator, 1, src);
    CheckOverlap(vector.site, iterator, dst, 1, src);
}

Operand FirstElement(const Call& call, const Operand& tensor) {
    VectorCall vector(call);
    Operand element{Operand::Kind::kScalar, tensor.type, tensor.size};
    vector.Run({}, 0, {&element},
               [&] { element = ScalarOperand(tensor.type, tensor.size, vector.Read(tensor, 0, tensor.size).data); });
    return element;
}

void CopyLanes(const Call& call, const Lanes& lanes, const Operand& dst, const Operand& src) {
    VectorCall vector(call);
    vector.use.by_count = lanes.by_count;
    const LaneIterator iterator(vector.site, lanes, {dst.size, StridedSize(src), 0},
                                IsTensor(src) ? Masking::kCountsEachRepeat : Masking::kUsual);
    vector.Run(dst, iterator.Extent(0), {&src}, [&] {
        iterator.ForEach([&](int64_t lane, int64_t count) {
            const int64_t bytes = count * dst.size;
            if (IsTensor(src)) {
                const Cells from = vector.Read(src, iterator.Offset(1, lane), bytes);
                Move(vector.Write(dst, iterator.Offset(0, lane), bytes), from, bytes);
            } else {
                Fill(vector.Write(dst, iterator.Offset(0, lane), bytes), src, bytes);
            }
        });
    });
    CheckExtent(vector.site, iterator, 1, src);
    CheckOverlap(vector.site, iterator, dst, 1, src);
}

void FillSteps(const Call& call, const Lanes& lanes, const Operand& dst, const Operand& start, const Operand& step) {
    VectorCall vector(call);
    vector.NeedNumbers(dst);
    const LaneIterator iterator(vector.site, lanes, {dst.size, 0, 0});
    vector.Run(dst, iterator.Extent(0), {}, [&] {
        iterator.ForEach([&](int64_t lane, int64_t count) {
            const Cells cells = vector.Write(dst, iterator.Offset(0, lane), count * dst.size);
            WithWide(IsInteger(dst.type) ? Type::kI64 : Type::kDouble, [&](auto wide) {
                std::vector<decltype(wide)> indices(count);
                std::iota(indices.begin(), indices.end(), lane);
                Apply(Op::kMulAdd, count, {dst.type, cells.data},
                      {{{kTypeOf<decltype(wide)>, indices.data()},
                        InputOf(vector, step, 0, 1).values,
                        InputOf(vector, start, 0, 1).values}});
            });
            MarkAll(cells, count * dst.size, false);
        });
    });
}

void SaturateFloats(Type type, void* values, int64_t count) {
    if (type == Type::kHalf || type == Type::kBFloat16) {
        SaturateBits<uint16_t>(values, count, type == Type::kHalf ? 0x7C00 : 0x7F80);
    }
}

void SetDequantScale(float scale) { core->dequant_scale = scale; }
float DequantScale(const Call& call) { return ScaleAt(Enter(call)); }
uint64_t& ControlRegister() { return core->control; }

}  // namespace tilescope
