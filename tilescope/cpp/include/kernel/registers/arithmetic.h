// Calls from registers to registers, each under its present name and any earlier one.
#ifndef TILESCOPE_KERNEL_REGISTER_ARITHMETIC_H
#define TILESCOPE_KERNEL_REGISTER_ARITHMETIC_H

#include <cstdint>

#include "types.h"

namespace AscendC::Reg {

#define TILESCOPE_ON(op, ...) ComputeRegister(TILESCOPE_CALL, tilescope::Op::op, TILESCOPE_MASKED, dst, __VA_ARGS__)

#define TILESCOPE_SPECIFIC(Name, ...)                   \
    struct Name##SpecificMode {                         \
        MaskMergeMode mrgMode = MaskMergeMode::ZEROING; \
        __VA_ARGS__ Name##Algo algo{};                  \
    };
TILESCOPE_SPECIFIC(Exp)
TILESCOPE_SPECIFIC(Ln)
TILESCOPE_SPECIFIC(Log)
TILESCOPE_SPECIFIC(Log2)
TILESCOPE_SPECIFIC(Log10)
TILESCOPE_SPECIFIC(Div, bool precisionMode = false;)
TILESCOPE_SPECIFIC(Sqrt, bool precisionMode = false;)
#undef TILESCOPE_SPECIFIC

#define TILESCOPE_UNARY(Name, op)                                                                  \
    template <TILESCOPE_TYPE(T), TILESCOPE_MODE>                                                   \
    void Name(tilescope::Vector dst, tilescope::Vector src, const MaskReg& mask, TILESCOPE_SITE) { \
        TILESCOPE_ON(op, src);                                                                     \
    }
TILESCOPE_UNARY(Abs, kAbs)
TILESCOPE_UNARY(Relu, kRelu)
TILESCOPE_UNARY(Neg, kNeg)
TILESCOPE_UNARY(Not, kNot)
TILESCOPE_UNARY(Exp, kExp)
TILESCOPE_UNARY(Sqrt, kSqrt)
TILESCOPE_UNARY(Ln, kLn)
TILESCOPE_UNARY(Log, kLn)
TILESCOPE_UNARY(Log2, kLog2)
TILESCOPE_UNARY(Log10, kLog10)
#undef TILESCOPE_UNARY

#define TILESCOPE_BINARY(Name, op, ...)                                                                   \
    template <TILESCOPE_TYPE(T), TILESCOPE_MODE>                                                          \
    void Name(tilescope::Vector dst, tilescope::Vector src0, tilescope::Vector src1, const MaskReg& mask, \
              TILESCOPE_SITE) {                                                                           \
        TILESCOPE_ON(op, __VA_ARGS__);                                                                    \
    }
TILESCOPE_BINARY(Add, kAdd, src0, src1)
TILESCOPE_BINARY(Sub, kSub, src0, src1)
TILESCOPE_BINARY(Mul, kMul, src0, src1)
TILESCOPE_BINARY(Div, kDiv, src0, src1)
TILESCOPE_BINARY(Max, kMax, src0, src1)
TILESCOPE_BINARY(Min, kMin, src0, src1)
TILESCOPE_BINARY(And, kAnd, src0, src1)
TILESCOPE_BINARY(Or, kOr, src0, src1)
TILESCOPE_BINARY(Xor, kXor, src0, src1)
TILESCOPE_BINARY(MaskAnd, kAnd, src0, src1)
TILESCOPE_BINARY(MaskOr, kOr, src0, src1)
TILESCOPE_BINARY(MaskXor, kXor, src0, src1)
TILESCOPE_BINARY(Prelu, kLeakyRelu, src0, src1)
TILESCOPE_BINARY(AbsSub, kAbsSub, src0, src1)
TILESCOPE_BINARY(FusedAbsSub, kAbsSub, src0, src1)
TILESCOPE_BINARY(MulAddDst, kMulAdd, src0, src1, dst)
TILESCOPE_BINARY(MulDstAdd, kMulAdd, dst, src0, src1)
TILESCOPE_BINARY(FusedMulDstAdd, kMulAdd, dst, src0, src1)
#undef TILESCOPE_BINARY

#define TILESCOPE_MIXED(Name, Second, op, ...)                                                                    \
    template <TILESCOPE_TYPE(T), TILESCOPE_TYPE(U), TILESCOPE_MODE>                                               \
    void Name(tilescope::Vector dst, tilescope::Vector src, Second second, const MaskReg& mask, TILESCOPE_SITE) { \
        TILESCOPE_ON(op, src, __VA_ARGS__);                                                                       \
    }
TILESCOPE_MIXED(ShiftLeft, tilescope::Vector, kShiftLeft, second)
TILESCOPE_MIXED(ShiftRight, tilescope::Vector, kShiftRight, second)
TILESCOPE_MIXED(ShiftLefts, tilescope::LaneScalar, kShiftLeft, Spread(second, dst))
TILESCOPE_MIXED(ShiftRights, tilescope::LaneScalar, kShiftRight, Spread(second, dst))
TILESCOPE_MIXED(Adds, tilescope::LaneScalar, kAdd, Spread(second, dst))
TILESCOPE_MIXED(Muls, tilescope::LaneScalar, kMul, Spread(second, dst))
TILESCOPE_MIXED(Maxs, tilescope::LaneScalar, kMax, Spread(second, dst))
TILESCOPE_MIXED(Mins, tilescope::LaneScalar, kMin, Spread(second, dst))
TILESCOPE_MIXED(LeakyRelu, tilescope::LaneScalar, kLeakyRelu, Spread(second, dst))
TILESCOPE_MIXED(Axpy, tilescope::LaneScalar, kMulAdd, Spread(second, dst), dst)
#undef TILESCOPE_MIXED

template <TILESCOPE_TYPE(T)>
void Mull(tilescope::Vector low, tilescope::Vector high, tilescope::Vector src0, tilescope::Vector src1,
          const MaskReg& mask, TILESCOPE_SITE) {
    MultiplyWide(TILESCOPE_CALL, *mask.reg, low, high, src0, src1);
}

#define TILESCOPE_CARRY(Name, WithCarry, subtracts)                                                       \
    template <TILESCOPE_TYPE(T)>                                                                          \
    void Name(MaskReg& carry, tilescope::Vector dst, tilescope::Vector src0, tilescope::Vector src1,      \
              const MaskReg& mask, TILESCOPE_SITE) {                                                      \
        AddWithCarry(TILESCOPE_CALL, subtracts, *mask.reg, *carry.reg, dst, src0, src1, nullptr);         \
    }                                                                                                     \
    template <TILESCOPE_TYPE(T)>                                                                          \
    void WithCarry(MaskReg& carry, tilescope::Vector dst, tilescope::Vector src0, tilescope::Vector src1, \
                   const MaskReg& carrySrc, const MaskReg& mask, TILESCOPE_SITE) {                        \
        AddWithCarry(TILESCOPE_CALL, subtracts, *mask.reg, *carry.reg, dst, src0, src1, carrySrc.reg);    \
    }
TILESCOPE_CARRY(Add, AddC, false)
TILESCOPE_CARRY(Sub, SubC, true)
TILESCOPE_CARRY(AddCarryOut, AddCarryOuts, false)
TILESCOPE_CARRY(SubCarryOut, SubCarryOuts, true)
#undef TILESCOPE_CARRY

// Casts

inline constexpr CastTrait kPlainCast{};

template <TILESCOPE_TYPE(T), TILESCOPE_TYPE(U), const CastTrait& trait = kPlainCast>
void Cast(tilescope::Vector dst, tilescope::Vector src, const MaskReg& mask, TILESCOPE_SITE) {
    constexpr tilescope::CastMode mode{trait.layoutMode == RegLayout::UNKNOWN ? 0 : static_cast<int>(trait.layoutMode),
                                       trait.satMode != SatMode::NO_SAT,
                                       trait.roundMode > RoundMode::CAST_ODD
                                           ? tilescope::Rounding::kNone
                                           : static_cast<tilescope::Rounding>(trait.roundMode)};
    CastRegister(TILESCOPE_CALL, mode, {mask.reg, trait.mrgMode == MaskMergeMode::MERGING}, dst, src);
}

template <TILESCOPE_TYPE(T), RoundMode rounding = RoundMode::CAST_RINT, TILESCOPE_MODE>
void Truncate(tilescope::Vector dst, tilescope::Vector src, const MaskReg& mask, TILESCOPE_SITE) {
    CastRegister(TILESCOPE_CALL, {0, false, static_cast<tilescope::Rounding>(rounding)}, TILESCOPE_MASKED, dst, src);
}

#define TILESCOPE_FUSED(Old)                                                                                           \
    template <TILESCOPE_TYPE(T), TILESCOPE_TYPE(U), TILESCOPE_TYPE(S), RegLayout layout = RegLayout::ZERO>             \
    void Old##MulsCast(tilescope::Vector dst, tilescope::Vector src, tilescope::LaneScalar scale, const MaskReg& mask, \
                       TILESCOPE_SITE) {                                                                               \
        const RegTensor<float> product;                                                                                \
        ComputeRegister(TILESCOPE_CALL, tilescope::Op::kMul, {}, product, src, Spread(scale, src));                    \
        CastRegister(TILESCOPE_CALL, {layout == RegLayout::ONE, true, tilescope::Rounding::kAway}, {mask.reg}, dst,    \
                     product);                                                                                         \
    }                                                                                                                  \
    template <TILESCOPE_TYPE(T), TILESCOPE_TYPE(U), RegLayout layout = RegLayout::ZERO, TILESCOPE_MODE>                \
    void Old##ExpSub(tilescope::Vector dst, tilescope::Vector src0, tilescope::Vector src1, const MaskReg& mask,       \
                     TILESCOPE_SITE) {                                                                                 \
        const tilescope::CastMode widening{layout == RegLayout::ONE, false, {}};                                       \
        const RegTensor<float> wide[2];                                                                                \
        CastRegister(TILESCOPE_CALL, widening, {}, wide[0], src0);                                                     \
        CastRegister(TILESCOPE_CALL, widening, {}, wide[1], src1);                                                     \
        MaskReg lanes = mask;                                                                                          \
        if (src0.size == 2 && layout == RegLayout::ONE) { /* the mask's bits for the odd halves */                     \
            ComputeRegister(                                                                                           \
                TILESCOPE_CALL, tilescope::Op::kShiftRight, {}, reinterpret_cast<RegTensor<uint32_t>&>(lanes),         \
                reinterpret_cast<RegTensor<uint32_t>&>(lanes), tilescope::Spread(16, RegTensor<uint32_t>()));          \
        }                                                                                                              \
        ComputeRegister(TILESCOPE_CALL, tilescope::Op::kExpSub, {lanes.reg}, dst, wide[0], wide[1]);                   \
    }
TILESCOPE_FUSED()
TILESCOPE_FUSED(Fused)
#undef TILESCOPE_FUSED

// Comparing and choosing

template <TILESCOPE_TYPE(T), CMPMODE mode = CMPMODE::EQ>
void Compare(MaskReg& dst, tilescope::Vector src0, tilescope::Vector src1, const MaskReg& mask, TILESCOPE_SITE) {
    CompareRegisters(TILESCOPE_CALL, static_cast<tilescope::Relation>(mode), *mask.reg, *dst.reg, src0, src1);
}

#define TILESCOPE_CHOOSING(Compares, Select, Move)                                                          \
    template <TILESCOPE_TYPE(T), CMPMODE mode = CMPMODE::EQ>                                                \
    void Compares(MaskReg& dst, tilescope::Vector src, tilescope::LaneScalar scalar, const MaskReg& mask,   \
                  TILESCOPE_SITE) {                                                                         \
        CompareRegisters(TILESCOPE_CALL, static_cast<tilescope::Relation>(mode), *mask.reg, *dst.reg, src,  \
                         Spread(scalar, src));                                                              \
    }                                                                                                       \
    template <TILESCOPE_TYPE(T)>                                                                            \
    void Select(tilescope::Vector dst, tilescope::Vector src0, tilescope::Vector src1, const MaskReg& mask, \
                TILESCOPE_SITE) {                                                                           \
        SelectRegister(TILESCOPE_CALL, *mask.reg, dst, src0, src1);                                         \
    }                                                                                                       \
    template <TILESCOPE_TYPE(T), MaskMergeMode mode = MaskMergeMode::MERGING>                               \
    void Move(tilescope::Vector dst, tilescope::Vector src, const MaskReg& mask, TILESCOPE_SITE) {          \
        MoveRegister(TILESCOPE_CALL, TILESCOPE_MASKED, dst, src);                                           \
    }                                                                                                       \
    template <TILESCOPE_TYPE(T)>                                                                            \
    void Move(tilescope::Vector dst, tilescope::Vector src, TILESCOPE_SITE) {                               \
        MoveRegister(TILESCOPE_CALL, {}, dst, src);                                                         \
    }
TILESCOPE_CHOOSING(Compares, Select, Move)
TILESCOPE_CHOOSING(CompareScalar, MaskSel, Copy)
#undef TILESCOPE_CHOOSING

// Filling

template <TILESCOPE_TYPE(T), TILESCOPE_TYPE(U)>
void Duplicate(tilescope::Vector dst, tilescope::LaneScalar scalar, TILESCOPE_SITE) {
    MoveRegister(TILESCOPE_CALL, {}, dst, Spread(scalar, dst));
}
template <TILESCOPE_TYPE(T), MaskMergeMode mode = MaskMergeMode::ZEROING, TILESCOPE_TYPE(U)>
void Duplicate(tilescope::Vector dst, tilescope::LaneScalar scalar, const MaskReg& mask, TILESCOPE_SITE) {
    MoveRegister(TILESCOPE_CALL, TILESCOPE_MASKED, dst, Spread(scalar, dst));
}
template <TILESCOPE_TYPE(T), HighLowPart part = HighLowPart::LOWEST, TILESCOPE_MODE>
void Duplicate(tilescope::Vector dst, tilescope::Vector src, const MaskReg& mask, TILESCOPE_SITE) {
    SpreadLane(TILESCOPE_CALL, part == HighLowPart::HIGHEST, TILESCOPE_MASKED, dst, src);
}

enum class IndexOrder : uint8_t { INCREASE_ORDER, DECREASE_ORDER };
template <TILESCOPE_TYPE(T), IndexOrder order = IndexOrder::INCREASE_ORDER, TILESCOPE_TYPE(U)>
void Arange(tilescope::Vector dst, tilescope::LaneScalar start, TILESCOPE_SITE) {
    CountFrom(TILESCOPE_CALL, order == IndexOrder::DECREASE_ORDER, dst, Spread(start, dst));
}

// Rearranging

template <TILESCOPE_TYPE(T)>
void Interleave(tilescope::Vector dst0, tilescope::Vector dst1, tilescope::Vector src0, tilescope::Vector src1,
                TILESCOPE_SITE) {
    tilescope::InterleaveRegisters(TILESCOPE_CALL, true, dst0.size, {dst0, dst1}, {src0, src1});
}
template <TILESCOPE_TYPE(T)>
void DeInterleave(tilescope::Vector dst0, tilescope::Vector dst1, tilescope::Vector src0, tilescope::Vector src1,
                  TILESCOPE_SITE) {
    tilescope::InterleaveRegisters(TILESCOPE_CALL, false, dst0.size, {dst0, dst1}, {src0, src1});
}
template <TILESCOPE_TYPE(T), TILESCOPE_TYPE(U), HighLowPart part = HighLowPart::LOWEST>
void Pack(tilescope::Vector dst, tilescope::Vector src, TILESCOPE_SITE) {
    PackRegister(TILESCOPE_CALL, part == HighLowPart::HIGHEST, dst, src);
}
template <TILESCOPE_TYPE(T), TILESCOPE_TYPE(U), HighLowPart part = HighLowPart::LOWEST>
void UnPack(tilescope::Vector dst, tilescope::Vector src, TILESCOPE_SITE) {
    UnpackRegister(TILESCOPE_CALL, part == HighLowPart::HIGHEST, dst, src);
}
template <TILESCOPE_TYPE(T), TILESCOPE_TYPE(U)>
void Gather(tilescope::Vector dst, tilescope::Vector src, tilescope::Vector indices, TILESCOPE_SITE) {
    PickLanes(TILESCOPE_CALL, dst, src, indices);
}

enum class GatherMaskMode : uint8_t { NO_STORE_REG, STORE_REG };
#define TILESCOPE_SQUEEZING(Squeeze, Unsqueeze)                                                       \
    template <TILESCOPE_TYPE(T), GatherMaskMode store = GatherMaskMode::NO_STORE_REG>                 \
    void Squeeze(tilescope::Vector dst, tilescope::Vector src, const MaskReg& mask, TILESCOPE_SITE) { \
        SqueezeRegister(TILESCOPE_CALL, store == GatherMaskMode::STORE_REG, *mask.reg, dst, src);     \
    }                                                                                                 \
    template <TILESCOPE_TYPE(T)>                                                                      \
    void Unsqueeze(tilescope::Vector dst, const MaskReg& mask, TILESCOPE_SITE) {                      \
        CountLanesBefore(TILESCOPE_CALL, *mask.reg, dst);                                             \
    }
TILESCOPE_SQUEEZING(Squeeze, Unsqueeze)
TILESCOPE_SQUEEZING(GatherMask, PrefixSum)
#undef TILESCOPE_SQUEEZING

// Reducing

enum class HistogramsBinType : uint8_t { BIN0, BIN1 };
enum class HistogramsType : uint8_t { FREQUENCY, ACCUMULATE };
template <TILESCOPE_TYPE(T), TILESCOPE_TYPE(U), HistogramsBinType bin, HistogramsType type>
void Histograms(tilescope::Vector dst, tilescope::Vector src, const MaskReg& mask, TILESCOPE_SITE) {
    CountValues(TILESCOPE_CALL, static_cast<int>(bin), type == HistogramsType::ACCUMULATE, *mask.reg, dst, src);
}

enum class PairReduce : uint8_t { SUM };
#define TILESCOPE_REDUCING(Name, fold, group, ...)                                                                  \
    template <__VA_ARGS__ TILESCOPE_TYPE(T), TILESCOPE_TYPE(U), TILESCOPE_MODE>                                     \
    void Name(tilescope::Vector dst, tilescope::Vector src, const MaskReg& mask, TILESCOPE_SITE) {                  \
        ReduceRegister(TILESCOPE_CALL, static_cast<tilescope::Fold>(fold), tilescope::Group::group, *mask.reg, dst, \
                       src);                                                                                        \
    }                                                                                                               \
    template <__VA_ARGS__ TILESCOPE_TYPE(T), MaskMergeMode mode>                                                    \
    void Name(tilescope::Vector dst, tilescope::Vector src, const MaskReg& mask, TILESCOPE_SITE) {                  \
        ReduceRegister(TILESCOPE_CALL, static_cast<tilescope::Fold>(fold), tilescope::Group::group, *mask.reg, dst, \
                       src);                                                                                        \
    }
TILESCOPE_REDUCING(Reduce, type, kRepeat, ReduceType type = ReduceType::SUM, )
TILESCOPE_REDUCING(ReduceDataBlock, type, kBlock, ReduceType type = ReduceType::SUM, )
TILESCOPE_REDUCING(PairReduceElem, type, kPair, PairReduce type = PairReduce::SUM, )
TILESCOPE_REDUCING(ReduceSum, ReduceType::SUM, kRepeat, )
TILESCOPE_REDUCING(ReduceMax, ReduceType::MAX, kRepeat, )
TILESCOPE_REDUCING(ReduceMin, ReduceType::MIN, kRepeat, )
TILESCOPE_REDUCING(ReduceSumWithDataBlock, ReduceType::SUM, kBlock, )
TILESCOPE_REDUCING(ReduceMaxWithDataBlock, ReduceType::MAX, kBlock, )
TILESCOPE_REDUCING(ReduceMinWithDataBlock, ReduceType::MIN, kBlock, )
#undef TILESCOPE_REDUCING

#undef TILESCOPE_ON

}  // namespace AscendC::Reg

#endif
