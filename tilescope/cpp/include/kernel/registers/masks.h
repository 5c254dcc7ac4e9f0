// Making masks, and working on them. And, Or, Xor and Select take a mask as they take any register.
#ifndef TILESCOPE_KERNEL_REGISTER_MASKS_H
#define TILESCOPE_KERNEL_REGISTER_MASKS_H

#include <cstdint>

#include "types.h"

namespace AscendC::Reg {

enum class MaskPattern : uint8_t { ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF = 15 };

template <typename T, MaskPattern pattern = MaskPattern::ALL, const RegTrait& trait = RegTraitNumOne>
MaskReg CreateMask(TILESCOPE_SITE) {
    constexpr int step = sizeof(T) / trait.REG_NUM;
    constexpr int all = tilescope::kRegisterBytes / step;
    constexpr int counts[] = {all, 1, 2, 3, 4, 8, 16, 32, 64, 128, all, all, all / 2, all / 4, 0, 0};
    constexpr int period = pattern == MaskPattern::M3 ? 3 : (pattern == MaskPattern::M4 ? 4 : 1);
    MaskReg mask;
    SetMaskLanes(TILESCOPE_CALL, *mask.reg, step, counts[static_cast<int>(pattern)], period);
    return mask;
}

template <typename T, const RegTrait& trait = RegTraitNumOne>
MaskReg UpdateMask(uint32_t& left, TILESCOPE_SITE) {
    constexpr uint32_t step = sizeof(T) / trait.REG_NUM;
    constexpr uint32_t lanes = tilescope::kRegisterBytes / step;
    MaskReg mask;
    SetMaskLanes(TILESCOPE_CALL, *mask.reg, step, left);
    tilescope::BeforeStepping(&left, sizeof(left));
    left -= left < lanes ? left : lanes;
    return mask;
}

template <typename T>
MaskReg MoveMask(TILESCOPE_SITE) {
    MaskReg mask;
    MaskFromVectorMask(TILESCOPE_CALL, *mask.reg, sizeof(T));
    return mask;
}

template <TILESCOPE_TYPE(T), int16_t offset>
void MaskGenWithRegTensor(MaskReg& dst, tilescope::Vector src, TILESCOPE_SITE) {
    MaskFromBits(TILESCOPE_CALL, *dst.reg, src.size, *src.parts, offset * 32 / src.size);
}

#define TILESCOPE_MASK_CALLS(Old)                                                                                     \
    inline void Old##Not(MaskReg& dst, MaskReg& src, const MaskReg& mask, TILESCOPE_SITE) {                           \
        InvertMask(TILESCOPE_CALL, *dst.reg, *src.reg, *mask.reg);                                                    \
    }                                                                                                                 \
    template <typename T>                                                                                             \
    void Old##Interleave(MaskReg& dst0, MaskReg& dst1, MaskReg& src0, MaskReg& src1, TILESCOPE_SITE) {                \
        tilescope::InterleaveRegisters(TILESCOPE_CALL, true, sizeof(T), {dst0, dst1}, {src0, src1});                  \
    }                                                                                                                 \
    template <typename T>                                                                                             \
    void Old##DeInterleave(MaskReg& dst0, MaskReg& dst1, MaskReg& src0, MaskReg& src1, TILESCOPE_SITE) {              \
        tilescope::InterleaveRegisters(TILESCOPE_CALL, false, sizeof(T), {dst0, dst1}, {src0, src1});                 \
    }                                                                                                                 \
    template <HighLowPart part = HighLowPart::LOWEST>                                                                 \
    void Old##Pack(MaskReg& dst, MaskReg& src, TILESCOPE_SITE) {                                                      \
        PackRegister(TILESCOPE_CALL, part == HighLowPart::HIGHEST, dst, reinterpret_cast<RegTensor<uint16_t>&>(src)); \
    }                                                                                                                 \
    template <HighLowPart part = HighLowPart::LOWEST>                                                                 \
    void Old##UnPack(MaskReg& dst, MaskReg& src, TILESCOPE_SITE) {                                                    \
        UnpackRegister(TILESCOPE_CALL, part == HighLowPart::HIGHEST, reinterpret_cast<RegTensor<uint16_t>&>(dst),     \
                       src);                                                                                          \
    }
TILESCOPE_MASK_CALLS()
TILESCOPE_MASK_CALLS(Mask)
#undef TILESCOPE_MASK_CALLS

#define TILESCOPE_MASK_MOVE(Name)                                                       \
    inline void Name(MaskReg& dst, MaskReg& src, const MaskReg& mask, TILESCOPE_SITE) { \
        MoveRegister(TILESCOPE_CALL, {mask.reg}, dst, src);                             \
    }                                                                                   \
    inline void Name(MaskReg& dst, MaskReg& src, TILESCOPE_SITE) { MoveRegister(TILESCOPE_CALL, {}, dst, src); }
TILESCOPE_MASK_MOVE(Move)
TILESCOPE_MASK_MOVE(MaskMov)
#undef TILESCOPE_MASK_MOVE

}  // namespace AscendC::Reg

#endif
